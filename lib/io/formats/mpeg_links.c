/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Walks the frame headers of MPEG audio (ISO 11172-3 and 13818-3). */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "io/bytes/endian.h"
#include "io/formats/id3.h"
#include "io/formats/links.h"
#include "io/formats/wav_chunks.h"

#define MAX_FRAME_SIZE 2881
#define FRAMES_TO_SYNC 3 /* in a row, since other bytes can look like one header */
#define LOOK_AHEAD (FRAMES_TO_SYNC * (int64_t)MAX_FRAME_SIZE)
#define HAS_FRAMES 1 /* among the flags of an index */
#define HAS_SIZE 2
#define MAX_LEADING_JUNK (64 * FFL_KIB)

typedef struct mpeg_frame {
    int size; /* 0 where there is no header */
    int samples;
    int kind;     /* the same for frames of one layer, rate and channel count */
    int index_at; /* where a Xing or Info index would be */
} mpeg_frame;

static mpeg_frame parse_header(const uint8_t *bytes, int64_t size)
{
    static const short kilobits[5][15] = {
        {0, 32, 64, 96, 128, 160, 192, 224, 256, 288, 320, 352, 384, 416, 448}, /* MPEG-1, I */
        {0, 32, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 384},    /* II */
        {0, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320},     /* III */
        {0, 32, 48, 56, 64, 80, 96, 112, 128, 144, 160, 176, 192, 224, 256},    /* MPEG-2, I */
        {0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160},         /* II and III */
    };
    static const int rates[] = {44100, 48000, 32000};

    if (size < 4 || bytes[0] != 0xff || bytes[1] < 0xe0)
        return (mpeg_frame){0};

    const int version = bytes[1] >> 3 & 3; /* 3 is MPEG-1, 2 is MPEG-2, and 0 is MPEG-2.5 */
    const int layer = 4 - (bytes[1] >> 1 & 3);
    const int bitrate = bytes[2] >> 4;
    const int rate = bytes[2] >> 2 & 3;
    if (version == 1 || layer == 4 || bitrate == 0 || bitrate == 15 || rate == 3)
        return (mpeg_frame){0};

    const bool is_first = version == 3;
    const bool is_mono = bytes[3] >> 6 == 3;
    const int samples = layer == 1 ? 384 : layer == 3 && !is_first ? 576 : 1152;
    const int slot = layer == 1 ? 4 : 1;
    const int slots = samples / slot * 125 *
                      kilobits[is_first ? layer - 1 : 3 + (layer > 1)][bitrate] /
                      (rates[rate] >> (is_first       ? 0
                                       : version == 2 ? 1
                                                      : 2));
    return (mpeg_frame){
        .size = (slots + (bytes[2] >> 1 & 1)) * slot,
        .samples = samples,
        .kind = (bytes[1] & 0x1e) << 2 | rate << 1 | is_mono,
        .index_at = 4 + (is_first ? (is_mono ? 17 : 32) : (is_mono ? 9 : 17)),
    };
}

/* `left` bytes remain in the stream, of which at least LOOK_AHEAD are at hand. */
static bool starts_stream(const uint8_t *bytes, int64_t left)
{
    const mpeg_frame first = parse_header(bytes, left);
    int64_t at = first.size;

    for (int count = 1; first.size && count < FRAMES_TO_SYNC && at != left; count++) {
        const mpeg_frame next = parse_header(bytes + at, left - at);
        if (!next.size || next.kind != first.kind)
            return false;
        at += next.size;
    }
    return first.size > 0;
}

fftflow_status ffl_mpeg_detect(ffl_input *input, bool *is_mpeg)
{
    FFL_TRY(ffl_input_peek(input, LOOK_AHEAD));
    *is_mpeg = starts_stream(input->ahead, (int64_t)input->ahead_size);
    return FFTFLOW_OK;
}

/* The frames that an index gives for those after it, 0 for none, or -1 if this is no index. */
static int64_t read_index(const ffl_input *input, const mpeg_frame *frame)
{
    const size_t at = (size_t)frame->index_at;

    if (frame->index_at + 16 > frame->size ||
        !(ffl_input_has(input, at, "Xing") || ffl_input_has(input, at, "Info")))
        return -1;
    return input->ahead[at + 7] & HAS_FRAMES ? (int64_t)ffl_get_be(input->ahead + at + 8, 4) : 0;
}

typedef struct mpeg_walk {
    ffl_input *input;
    int64_t position, end;
    int64_t lost; /* bytes that are neither frames nor tags */
    bool is_cut_short;
} mpeg_walk;

/* Passes tags and junk, up to the next stream or, failing that, to `limit`. */
static fftflow_status find_stream(mpeg_walk *walk, int64_t limit)
{
    ffl_input *input = walk->input;
    int64_t start = walk->position;
    bool is_blank = true;
    bool may_be_padding = start == 0;

    for (bool is_found = false; !is_found;) {
        FFL_TRY(ffl_input_peek_at(input, walk->position, LOOK_AHEAD));

        const int64_t left = walk->end - walk->position;
        const int64_t tag = ffl_id3_size(input->ahead, input->ahead_size);
        if ((int64_t)input->ahead_size < ffl_min(left, LOOK_AHEAD))
            return FFL_FAIL(FFTFLOW_ERROR_DATA, "%s: the file shrank while it was read",
                            input->name);
        is_found = walk->position >= limit || starts_stream(input->ahead, left);
        if (!is_found && !tag) {
            is_blank &= input->ahead[0] == 0;
            walk->position++;
            continue;
        }

        int64_t end = walk->position;
        FFL_TRY(ffl_trim_tags(input, start, &end));
        if (!is_blank || !(may_be_padding || tag || left <= 0))
            walk->lost += end - start;
        start = walk->position += is_found ? 0 : tag;
        is_blank = may_be_padding = true;
    }
    return FFTFLOW_OK;
}

/* Passes frames up to junk, a change of format, another index, or the end that the index gives. */
static fftflow_status pass_stream(mpeg_walk *walk, ffl_link *link)
{
    ffl_input *input = walk->input;
    mpeg_frame first = {0};
    const int64_t start = walk->position;
    int64_t indexed = -1;
    int64_t indexed_size = 0;
    int64_t count = 0;
    int64_t largest = 0;

    while (indexed <= 0 || count < indexed) {
        FFL_TRY(ffl_input_peek_at(input, walk->position, MAX_FRAME_SIZE));

        const int64_t left = ffl_min(walk->end - walk->position, (int64_t)input->ahead_size);
        const mpeg_frame frame = parse_header(input->ahead, left);
        if (!frame.size || (first.size && frame.kind != first.kind))
            break;
        if (frame.size > left) {
            walk->is_cut_short = true;
            walk->end = walk->position;
            break;
        }

        const int64_t index = read_index(input, &frame);
        if (first.size && index >= 0)
            break;
        if (!first.size) {
            first = frame;
            indexed = index;
            if (index > 0 && input->ahead[frame.index_at + 7] & HAS_SIZE)
                indexed_size = (int64_t)ffl_get_be(input->ahead + frame.index_at + 12, 4);
        }
        count += index < 0;
        largest = ffl_max(largest, frame.size);
        walk->position += frame.size;
    }
    link->end = walk->position;
    link->is_walked = true;
    if (indexed <= 0) {
        link->frames = count * first.samples;
        link->told_size = link->end - link->start + (count + 1) * largest + MAX_FRAME_SIZE;
    } else if (llabs(link->end - start - indexed_size) > indexed_size / 100 ||
               link->end != input->size) {
        link->told_size = indexed_size ? start - link->start + indexed_size : 0;
    }
    if (count < indexed)
        walk->is_cut_short = false; /* the decoder tells, with both lengths */
    if (count == 0)
        link->end = link->start;
    return FFTFLOW_OK;
}

static fftflow_status keep_id3(fftflow_reader *reader)
{
    ffl_input *input = reader->input;

    FFL_TRY(ffl_input_peek_at(input, 0, FFL_ID3_HEADER_SIZE));

    const int64_t size = ffl_id3_size(input->ahead, input->ahead_size);
    if (size == 0 || size > FFL_MAX_METADATA_SIZE || reader->is_for_array)
        return FFTFLOW_OK;
    FFL_TRY(ffl_input_peek(input, (size_t)size));
    return ffl_wav_chunk_append(&reader->metadata.wav_chunks, "id3 ", input->ahead,
                                (size_t)ffl_min(size, (int64_t)input->ahead_size));
}

fftflow_status ffl_mpeg_find_links(fftflow_reader *reader, int64_t start, int64_t end,
                                   ffl_buffer *links)
{
    mpeg_walk walk = {reader->input, start, ffl_min(end, reader->input->size)};
    int64_t tags_end = start;

    FFL_TRY(ffl_id3_skip(walk.input, &tags_end));
    FFL_TRY(ffl_trim_tags(walk.input, tags_end, &walk.end));

    const int64_t limit = ffl_min(walk.end, tags_end + MAX_LEADING_JUNK);
    FFL_TRY(find_stream(&walk, limit));
    if (walk.position >= limit)
        return FFTFLOW_OK;
    while (walk.position < walk.end) {
        /* libsndfile reads the tags that touch the stream. */
        ffl_link link = {.start = walk.position == tags_end ? start : walk.position};

        FFL_TRY(pass_stream(&walk, &link));
        if (link.end > link.start)
            FFL_TRY(ffl_buffer_append(links, &link, sizeof link));
        FFL_TRY(find_stream(&walk, walk.end));
    }
    if (walk.lost > 0)
        FFL_WARN_INCOMPLETE(
            reader, "the file is damaged: %" PRId64 " bytes are not MPEG audio, and are not read",
            walk.lost);
    if (walk.is_cut_short || walk.position > walk.end)
        FFL_WARN_INCOMPLETE(reader, "the file is cut short, within a frame");
    return keep_id3(reader);
}
