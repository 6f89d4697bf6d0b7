/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "io/formats/mpeg.h"

#include <inttypes.h>
#include <mpg123.h>
#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "io/formats/id3.h"
#include "io/formats/links.h"
#include "io/formats/mpeg_tags.h"

#define FRAMES_TO_DETECT 3
#define BYTES_TO_DETECT (12 * FFL_KIB)
#define MAX_LEADING_JUNK 65536
#define RESERVOIR_FRAMES 40 /* how far back the bits of a frame can lie, at low bit rates */
#define LEAST_SIDE_INFO 9   /* bytes */

#define TO_DECODE (MPG123_QUIET | MPG123_FORCE_FLOAT | MPG123_SKIP_ID3V2 | MPG123_GAPLESS)
#define TO_WALK (MPG123_QUIET | MPG123_FORCE_FLOAT | MPG123_SKIP_ID3V2 | MPG123_IGNORE_INFOFRAME)

/* A link is a run of whole frames, up to damage or to the next of joined files. */
typedef struct mpeg_state {
    ffl_links links;
    mpg123_handle *decoder;
    int64_t lost;    /* bytes that are neither frames nor tags */
    int64_t missing; /* frames that an index gives, and that are not there */
} mpeg_state;

static ssize_t io_read(void *links, void *data, size_t size)
{
    return ffl_link_read_bytes(links, data, (int64_t)size);
}

static off_t io_seek(void *links, off_t offset, int whence)
{
    return ffl_link_seek_bytes(links, offset, whence);
}

/* Says whether it found a first frame. From there on, damage stops the decoder. */
static bool open_range(mpeg_state *state, ffl_link range, long flags)
{
    mpg123_close(state->decoder);
    state->links.current = range;
    state->links.offset = 0;
    mpg123_param(state->decoder, MPG123_FLAGS, flags, 0);
    return mpg123_open_handle(state->decoder, &state->links) == MPG123_OK &&
           mpg123_getformat(state->decoder, NULL, NULL, NULL) == MPG123_OK &&
           mpg123_param(state->decoder, MPG123_ADD_FLAGS, MPG123_NO_RESYNC, 0) == MPG123_OK;
}

static fftflow_status refuse(const fftflow_reader *reader)
{
    const mpeg_state *state = reader->state;

    FFL_TRY(ffl_links_check_input(&state->links));
    return FFL_REFUSE(reader, "cannot be decoded near byte %" PRId64 ": %s",
                      state->links.current.start + state->links.offset,
                      mpg123_strerror(state->decoder));
}

static fftflow_status check_format(const fftflow_reader *reader)
{
    long rate = 0;
    int channels = 0;

    mpg123_getformat(((mpeg_state *)reader->state)->decoder, &rate, &channels, NULL);
    return ffl_links_check_format(reader, FFTFLOW_F32, channels, (int)rate);
}

static fftflow_status open_link(fftflow_reader *reader)
{
    mpeg_state *state = reader->state;

    return open_range(state, state->links.current, TO_DECODE) ? check_format(reader)
                                                              : refuse(reader);
}

static int64_t read_link(fftflow_reader *reader, void *data, int64_t room)
{
    const size_t frame_size = fftflow_stream_frame_size(&reader->info.stream);
    size_t size = 0;

    mpg123_read(((mpeg_state *)reader->state)->decoder, data, (size_t)room * frame_size, &size);
    return (int64_t)(size / frame_size);
}

static fftflow_status seek_link(fftflow_reader *reader, int64_t frame)
{
    return mpg123_seek(((mpeg_state *)reader->state)->decoder, frame, SEEK_SET) == frame
               ? FFTFLOW_OK
               : refuse(reader);
}

static fftflow_status check_end(fftflow_reader *reader, int64_t position)
{
    const ffl_links *links = reader->state;

    (void)position;
    return links->frame < links->current.frames ? refuse(reader) : FFTFLOW_OK;
}

static void free_mpeg(void *opaque)
{
    mpeg_state *state = opaque;

    mpg123_delete(state->decoder);
    ffl_buffer_clear(&state->links.all);
    free(state);
}

static const ffl_codec mpeg_codec = {open_link, read_link, seek_link, check_end};
static const ffl_decoder mpeg_decoder = {ffl_links_read, ffl_links_seek, free_mpeg};

/* An index, with a file's length and padding, is a silent frame with a name after its zeros. */
static bool is_at_index(mpg123_handle *decoder)
{
    unsigned char *body = NULL;
    size_t size = 0;
    size_t at = 2; /* past any checksum */

    mpg123_framedata(decoder, NULL, &body, &size);
    while (at < size && body[at] == 0)
        at++;
    return at >= LEAST_SIDE_INFO && at + 4 <= size &&
           (memcmp(body + at, "Xing", 4) == 0 || memcmp(body + at, "Info", 4) == 0);
}

/* Counts the bytes between two links, unless they are tags and their padding. */
static fftflow_status count_lost(mpeg_state *state, int64_t start, int64_t end)
{
    ffl_input *input = state->links.input;

    FFL_TRY(ffl_id3_skip(input, &start));
    FFL_TRY(ffl_trim_tags(input, start, &end));
    for (int64_t at = start; at < end; at++) {
        FFL_TRY(ffl_input_peek_at(input, at, 1));
        if (input->ahead_size == 0 || input->ahead[0] != 0) {
            state->lost += end - start;
            break;
        }
    }
    return FFTFLOW_OK;
}

/*
 * Finds the link that starts at the decoder's frame, and its length, without decoding. `next` is
 * where to look for another: past the tags that follow it, if those lead to a frame.
 */
static ffl_link measure_link(mpeg_state *state, int64_t *next)
{
    mpg123_handle *decoder = state->decoder;
    const int64_t origin = state->links.current.start;
    const bool has_index = is_at_index(decoder);
    ffl_link link = {.start = origin + mpg123_framepos(decoder)};
    struct mpg123_frameinfo first;
    struct mpg123_frameinfo frame;
    int64_t count = has_index ? -1 : 0;
    int result = MPG123_OK;

    mpg123_info(decoder, &first);
    do {
        link.end = origin + mpg123_tell_stream(decoder);
        count++;
        result = mpg123_framebyframe_next(decoder);
    } while (result == MPG123_OK && mpg123_info(decoder, &frame) == MPG123_OK &&
             frame.layer == first.layer && !is_at_index(decoder));
    *next = result == MPG123_OK || result == MPG123_NEW_FORMAT ? origin + mpg123_framepos(decoder)
                                                               : link.end;
    if (!open_range(state, link, TO_DECODE)) {
        state->lost += count > 0 ? link.end - link.start : 0;
        return link;
    }

    const int64_t promised = has_index ? mpg123_length(decoder) : 0;
    if (has_index && mpg123_framelength(decoder) == count) {
        link.frames = promised;
        return link;
    }
    /* mpg123_scan() would keep the padding at the start of a file that is cut short. */
    mpg123_seek_frame(decoder, count, SEEK_SET);
    link.frames = ffl_max(0, mpg123_tell(decoder));
    /* Encoders differ on whether an index counts itself. */
    if (promised - link.frames > mpg123_spf(decoder))
        state->missing += promised - link.frames;
    return link;
}

static fftflow_status find_links(fftflow_reader *reader, ffl_link rest)
{
    mpeg_state *state = reader->state;

    mpg123_param(state->decoder, MPG123_RESYNC_LIMIT, -1, 0);
    do {
        FFL_TRY(check_format(reader));

        const int64_t start = rest.start;
        const ffl_link link = measure_link(state, &rest.start);
        if (link.frames > 0)
            FFL_TRY(ffl_buffer_append(&state->links.all, &link, sizeof link));
        FFL_TRY(count_lost(state, start, link.start));
        reader->info.frames += (uint64_t)link.frames;
    } while (rest.start < rest.end && open_range(state, rest, TO_WALK));
    FFL_TRY(count_lost(state, rest.start, rest.end));

    const int64_t frames = (int64_t)reader->info.frames;
    if (state->missing > 0 && !(state->lost > 0 && ffl_link_at(&state->links, 1)))
        ffl_reader_warn_truncated(reader, frames + state->missing, frames);
    else if (state->lost > 0)
        FFL_WARN_INCOMPLETE(reader,
                            "the file is damaged or cut short: %" PRId64
                            " bytes are in no whole frame of MPEG audio, and are not read",
                            state->lost);
    return ffl_links_check_input(&state->links);
}

fftflow_status ffl_mpeg_open_decoder(fftflow_reader *reader, int64_t start, int64_t end)
{
    mpeg_state *state = ffl_reader_attach(reader, &mpeg_decoder, sizeof *state);
    long rate = 0;
    int channels = 0;

    if (!state || !(state->decoder = mpg123_new(NULL, NULL)))
        return FFL_OUT_OF_MEMORY();
    FFL_TRY(ffl_input_spool(reader->input));
    state->links = (ffl_links){&mpeg_codec, reader->input};
    mpg123_replace_reader_handle(state->decoder, io_read, io_seek, NULL);
    mpg123_param(state->decoder, MPG123_PREFRAMES, RESERVOIR_FRAMES, 0);
    mpg123_param(state->decoder, MPG123_RESYNC_LIMIT, MAX_LEADING_JUNK, 0);

    const ffl_link all = {start, ffl_min(end, reader->input->size)};
    if (!open_range(state, all, TO_WALK)) {
        FFL_TRY(ffl_links_check_input(&state->links));
        free_mpeg(state);
        reader->state = NULL;
        return FFL_FAIL(FFTFLOW_END, "it has no frames of MPEG audio");
    }
    mpg123_getformat(state->decoder, &rate, &channels, NULL);
    reader->info.container = "MP3";
    reader->info.stream = (fftflow_stream){
        .format = FFTFLOW_F32, .channels = (uint64_t)channels, .rate = (double)rate};
    reader->info.frames = 0;
    FFL_TRY(find_links(reader, all));
    return reader->is_for_array ? FFTFLOW_OK : ffl_mpeg_keep_tags(reader->input, &reader->metadata);
}

fftflow_status ffl_mpeg_detect(ffl_input *input, bool *is_mpeg)
{
    FFL_TRY(ffl_input_peek(input, BYTES_TO_DETECT));

    mpg123_handle *decoder = mpg123_new(NULL, NULL);
    int count = 0;

    if (!decoder)
        return FFL_OUT_OF_MEMORY();
    mpg123_param(decoder, MPG123_FLAGS, TO_WALK | MPG123_NO_RESYNC, 0);
    /* A header with no bit rate would match any samples that repeat. */
    if (input->ahead_size > 2 && input->ahead[2] >> 4 && mpg123_open_feed(decoder) == MPG123_OK &&
        mpg123_feed(decoder, input->ahead,
                    (size_t)ffl_min((int64_t)input->ahead_size, BYTES_TO_DETECT)) == MPG123_OK &&
        mpg123_getformat(decoder, NULL, NULL, NULL) == MPG123_OK && mpg123_framepos(decoder) == 0)
        count = 1;
    while (count > 0 && count < FRAMES_TO_DETECT && mpg123_framebyframe_next(decoder) == MPG123_OK)
        count++;
    *is_mpeg = count == FRAMES_TO_DETECT;
    mpg123_delete(decoder);
    return FFTFLOW_OK;
}
