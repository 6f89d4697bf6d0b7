/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/stream.h"
#include "io/bytes/endian.h"
#include "io/encoding.h"
#include "io/formats/chunks.h"
#include "io/formats/flac.h"
#include "io/formats/id3.h"
#include "io/formats/joins.h"
#include "io/formats/links.h"
#include "io/formats/ogg.h"
#include "io/formats/sound.h"
#include "io/formats/sound_chunks.h"
#include "io/formats/speakers.h"

#define PIECE_SAMPLES (16 * FFL_SOUND_MAX_CHANNELS)

#define LOG_SIZE 4096
#define NIST_HEADER_SIZE 1024
#define AVR_LENGTH 26 /* in its header */
#define MAT_BYTE_ORDER 126
#define MAT_LENGTH 236 /* the columns of the second matrix, which follows the rate */
#define VOC_FIRST_BLOCK 26
#define VOC_SAMPLES 9  /* a type of block */
#define MOST_PADDING 7 /* bytes, after the samples of a format with no chunks */

typedef struct sound_state {
    ffl_links links;
    SNDFILE *file;
    SF_INFO info;
    bool is_flac; /* known before libsndfile reads, which may take a small file at once */
    ffl_speakers speakers;
    int32_t piece[PIECE_SAMPLES];
} sound_state;

static sf_count_t io_size(void *user)
{
    const ffl_links *links = user;

    return links->current.end - links->current.start;
}

static sf_count_t io_tell(void *user)
{
    return ((ffl_links *)user)->offset;
}

static sf_count_t io_seek(sf_count_t offset, int whence, void *user)
{
    return ffl_link_seek_bytes(user, offset, whence);
}

/* Makes the samples run to the link's end, in the `count` bytes that were read from `position`. */
static void correct_size(const ffl_link *link, int64_t position, uint8_t *bytes, int64_t count)
{
    const int64_t body = link->false_size + FFL_CAF_BODY - FFL_CAF_SIZE;

    for (int64_t at = ffl_max(position, link->false_size); at < ffl_min(position + count, body);
         at++)
        bytes[at - position] = (uint8_t)((link->end - body) >> 8 * (body - 1 - at));
}

static sf_count_t io_read(void *data, sf_count_t size, void *user)
{
    const int64_t left = io_size(user) - io_tell(user);
    const ffl_link *link = &((ffl_links *)user)->current;
    const int64_t position = link->end - left;
    /* libFLAC reads ahead. It gets the last byte only by asking again, which shows the need. */
    const int64_t got = ffl_link_read_bytes(
        user, data, ((sound_state *)user)->is_flac && left > 1 ? ffl_min(size, left - 1) : size);

    if (link->false_size)
        correct_size(link, position, data, got);
    return got;
}

/* libsndfile gives 8 and 24 bits only at the top of an int. */
static int64_t read_narrow(sound_state *state, const fftflow_stream *stream, uint8_t *data,
                           int64_t room)
{
    const int64_t channels = state->info.channels;
    const int64_t frames =
        sf_readf_int(state->file, state->piece, ffl_min(room, PIECE_SAMPLES / channels));

    const int64_t count = frames * channels;
    const uint32_t flip = stream->format == FFTFLOW_U8 ? 0x80 : 0;
    if (stream->format == FFTFLOW_S24) {
        for (int64_t i = 0; i < count; i++)
            memcpy(data + 3 * i, (uint8_t *)&state->piece[i] + !FFL_HOST_IS_BIG_ENDIAN, 3);
    } else {
        for (int64_t i = 0; i < count; i++)
            data[i] = (uint8_t)((uint32_t)state->piece[i] >> 24 ^ flip);
    }
    return frames;
}

static int64_t read_some(sound_state *state, const fftflow_stream *stream, void *data, int64_t room)
{
    switch (stream->format) {
    case FFTFLOW_S16:
        return sf_readf_short(state->file, data, room);
    case FFTFLOW_S32:
        return sf_readf_int(state->file, data, room);
    case FFTFLOW_F32:
        return sf_readf_float(state->file, data, room);
    case FFTFLOW_F64:
        return sf_readf_double(state->file, data, room);
    default:
        return read_narrow(state, stream, data, room);
    }
}

static int64_t read_link(fftflow_reader *reader, void *data, int64_t room)
{
    sound_state *state = reader->state;
    const fftflow_stream *stream = &reader->info.stream;
    const int64_t frames = ffl_max(0, read_some(state, stream, data, room));

    ffl_speakers_reorder(&state->speakers, false, data, frames,
                         (size_t)ffl_format_size(stream->format));
    return frames;
}

/* Most of libsndfile's formats take a short file as it is, and tell only their log. */
static void report_logged_shortfall(fftflow_reader *reader)
{
    static const char *const sizes[] = {"SSND", "data", "riff", "BODY", "Data Size"};
    char log[LOG_SIZE] = "";
    char *rest = NULL;

    sf_command(((sound_state *)reader->state)->file, SFC_GET_LOG_INFO, log, sizeof log);
    for (char *line = strtok_r(log, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        const char *colon = strchr(line, ':');
        const char *correction = strstr(line, "(should be ");
        const long long claimed = colon && correction ? strtoll(colon + 1, NULL, 10) : 0;
        const long long found = claimed ? strtoll(correction + strlen("(should be "), NULL, 10) : 0;

        if (strstr(line, " truncated")) {
            FFL_WARN_INCOMPLETE(reader, "the file is cut short");
            return;
        }
        for (size_t i = 0;
             i < FFL_COUNT(sizes) && claimed > found && claimed < FFL_LEAST_PLACEHOLDER; i++) {
            if (strstr(line, sizes[i])) {
                FFL_WARN_INCOMPLETE(
                    reader, "the file is cut short: its header gives %lld bytes, but it holds %lld",
                    claimed, found);
                return;
            }
        }
    }
}

/* Warns of bytes that are neither samples that were decoded, nor chunks, nor tags. */
static fftflow_status report_unread(fftflow_reader *reader, int64_t position)
{
    const sound_state *state = reader->state;
    const ffl_link *link = &state->links.current;
    const int64_t reached = link->start + state->links.offset;
    ffl_chunks_extent chunks;
    const ffl_link *next = ffl_link_at(&state->links, state->links.next);
    int64_t end = next ? next->start : reader->input->size;

    if (link->is_checked)
        return FFTFLOW_OK;
    if (state->is_flac) {
        bool is_whole = reached >= link->end;

        /* With no length to go by, libFLAC drops a last frame that is cut short in silence. */
        if (is_whole && link->frames < 0)
            FFL_TRY(ffl_flac_check_frames(reader, link, &is_whole));
        if (!is_whole)
            FFL_WARN_INCOMPLETE(reader,
                                "the file is damaged or cut short, or its header is out of date: "
                                "what follows frame %" PRId64 " is not read",
                                position);
        return FFTFLOW_OK;
    }
    FFL_TRY(ffl_chunks_measure(reader->input, link->start, end, &chunks));
    FFL_TRY(ffl_trim_tags(reader->input, reached, &end));
    if (end - ffl_max(reached, chunks.end) > MOST_PADDING)
        ffl_reader_warn_unread(reader, end - ffl_max(reached, chunks.end));
    return FFTFLOW_OK;
}

static fftflow_status check_end(fftflow_reader *reader, int64_t position)
{
    const sound_state *state = reader->state;
    const int64_t missing = state->links.current.frames - state->links.frame;

    if (missing > 0 && state->is_flac) {
        /* libFLAC reads ahead, so damage near the end looks like a cut. */
        const bool is_at_end =
            state->links.current.start + state->links.offset >= state->links.current.end;

        FFL_WARN_INCOMPLETE(
            reader,
            "the file is %s after frame %" PRId64 ", of the %" PRId64 " that its header gives",
            is_at_end ? "cut short or damaged" : "damaged", position, position + missing);
    } else if (missing > 0) {
        ffl_reader_warn_truncated(reader, position + missing, position);
    } else if (sf_error(state->file) != SF_ERR_NO_ERROR) {
        FFL_WARN_INCOMPLETE(reader, "the file is damaged after frame %" PRId64 ": %s", position,
                            sf_strerror(state->file));
    } else {
        report_logged_shortfall(reader);
        return report_unread(reader, position);
    }
    return FFTFLOW_OK;
}

static void close_link(sound_state *state)
{
    if (state->file)
        sf_close(state->file);
    state->file = NULL;
}

static ffl_speakers find_speakers(const sound_state *state)
{
    const int channels = state->info.channels;
    int map[FFL_MAX_SPEAKERS];
    uint64_t mask = 0;

    if (state->links.current.has_no_speakers)
        return (ffl_speakers){0};
    if (ffl_sound_find_layout(state->file, channels, &mask) && mask)
        return (ffl_speakers){.mask = mask};
    if (channels <= FFL_MAX_SPEAKERS &&
        sf_command(state->file, SFC_GET_CHANNEL_MAP_INFO, map, channels * (int)sizeof *map))
        return ffl_speakers_from_map(map, channels);
    return ffl_speakers_implied(state->info.format, channels);
}

/* The first link is opened before the reader has a format. */
static fftflow_status open_link(fftflow_reader *reader)
{
    SF_VIRTUAL_IO io = {io_size, io_seek, io_read, NULL, io_tell};
    sound_state *state = reader->state;
    const bool is_first = reader->info.stream.channels == 0;

    close_link(state);
    state->info = (SF_INFO){0};
    state->file = ffl_sound_open(&io, SFM_READ, &state->info, state);
    if (!state->file)
        return is_first ? FFTFLOW_END
                        : FFL_REFUSE(reader, "the stream at byte %" PRId64 " cannot be read: %s",
                                     state->links.current.start, fftflow_last_error());
    state->speakers = find_speakers(state);
    return is_first ? FFTFLOW_OK
                    : ffl_links_check_format(reader, ffl_sound_sample_format(state->info.format),
                                             state->info.channels, state->info.samplerate);
}

/* libsndfile's own seeking in Vorbis often lands beside the frame, so this decodes up to it. */
static fftflow_status decode_to(fftflow_reader *reader, int64_t frame)
{
    sound_state *state = reader->state;
    ffl_links *links = &state->links;

    if (frame < links->frame)
        FFL_TRY(ffl_links_open(reader, links->next - 1));
    for (int64_t got = 1; got > 0 && links->frame < frame; links->frame += got)
        got = sf_readf_int(state->file, state->piece,
                           ffl_min(frame - links->frame, PIECE_SAMPLES / state->info.channels));
    FFL_TRY(ffl_links_check_input(links));
    return links->frame == frame ? FFTFLOW_OK
                                 : FFL_REFUSE(reader, "cannot seek: the file is cut short");
}

static fftflow_status seek_link(fftflow_reader *reader, int64_t frame)
{
    const sound_state *state = reader->state;

    if ((state->info.format & SF_FORMAT_SUBMASK) == SF_FORMAT_VORBIS)
        return decode_to(reader, frame);
    return sf_seek(state->file, frame, SF_SEEK_SET) == frame
               ? FFTFLOW_OK
               : FFL_REFUSE(reader, "cannot seek: %s", sf_strerror(state->file));
}

static void free_sound(void *opaque)
{
    sound_state *state = opaque;

    close_link(state);
    ffl_buffer_clear(&state->links.all);
    free(state);
}

static const ffl_codec sound_codec = {open_link, read_link, seek_link, check_end};
static const ffl_decoder sound_decoder = {ffl_links_read, ffl_links_seek, free_sound};

static const char *container_name(int format)
{
    static const struct {
        int format;
        const char *name;
    } names[] = {
        {SF_FORMAT_FLAC, "FLAC"}, {SF_FORMAT_VORBIS, "Ogg Vorbis"}, {SF_FORMAT_OPUS, "Ogg Opus"},
        {SF_FORMAT_AIFF, "AIFF"}, {SF_FORMAT_CAF, "CAF"},           {SF_FORMAT_WAV, "WAV"},
        {SF_FORMAT_WAVEX, "WAV"},
    };
    SF_FORMAT_INFO info = {.format = format & SF_FORMAT_TYPEMASK};

    for (size_t i = 0; i < FFL_COUNT(names); i++) {
        if (names[i].format == info.format || names[i].format == (format & SF_FORMAT_SUBMASK))
            return names[i].name;
    }
    return sf_command(NULL, SFC_GET_FORMAT_INFO, &info, sizeof info) == 0 ? info.name : "sound";
}

static fftflow_status keep_tags(ffl_metadata *metadata, SNDFILE *file)
{
    uint32_t cues = 0;

    for (int tag = 0; tag < FFL_TAG_COUNT; tag++) {
        const char *text = sf_get_string(file, ffl_tag_names[tag].sndfile);
        if (text && !metadata->tags[tag])
            FFL_TRY(ffl_metadata_set_tag(metadata, tag, text, strlen(text)));
    }
    sf_command(file, SFC_GET_CUE_COUNT, &cues, sizeof cues);
    return cues && !metadata->wav_chunks.size ? ffl_metadata_note_unkept(metadata, "markers")
                                              : FFTFLOW_OK;
}

static fftflow_status describe(fftflow_reader *reader, const sound_state *state)
{
    fftflow_file_info *info = &reader->info;

    info->container = container_name(state->info.format);
    info->stream.format = ffl_sound_sample_format(state->info.format);
    info->stream.channels = (uint64_t)state->info.channels;
    info->stream.rate = state->info.samplerate;
    if (!reader->has_own_mask || __builtin_popcountll(info->channel_mask) > state->info.channels)
        info->channel_mask = state->speakers.mask;
    if (!info->channel_mask && state->info.channels > 2 &&
        ffl_sound_find_layout(state->file, state->info.channels, &(uint64_t){0}))
        FFL_READER_NOTIFY(
            reader, FFTFLOW_INFO,
            "its layout of speakers is not understood: the channels keep their order, "
            "and may be taken for other speakers");
    FFL_TRY(keep_tags(&reader->metadata, state->file));
    return (state->info.format & SF_FORMAT_TYPEMASK) == SF_FORMAT_AIFF
               ? ffl_sound_keep_id3(&reader->metadata, state->file)
               : FFTFLOW_OK;
}

/* The first link is open. */
static fftflow_status measure_links(fftflow_reader *reader, sound_state *state)
{
    int64_t total = 0;
    ffl_link *link = NULL;

    for (size_t index = 0; (link = ffl_link_at(&state->links, index)); index++) {
        if (index > 0)
            FFL_TRY(ffl_links_open(reader, index));

        const int64_t frames = state->info.frames;
        link->frames = frames >= 0 && frames < SF_COUNT_MAX ? frames : -1;
        if (total < 0 || link->frames < 0 || __builtin_add_overflow(total, link->frames, &total))
            total = -1;
        state->links.current = *link;
    }
    if (total >= 0)
        reader->info.frames = (uint64_t)total;
    return state->links.next > 1 ? ffl_links_open(reader, 0) : FFTFLOW_OK;
}

/* Up to a second file, whose header libsndfile could take for samples. */
static fftflow_status add_whole_file(fftflow_reader *reader, ffl_buffer *links)
{
    ffl_input *input = reader->input;
    ffl_link whole = {.end = input->size};
    char magic[5] = "";
    ffl_chunks_extent chunks;

    FFL_TRY(ffl_find_join(input, &whole.end));
    FFL_TRY(ffl_chunks_measure(input, 0, input->size, &chunks));
    if (chunks.end > 0 && chunks.end < input->size) {
        FFL_TRY(ffl_input_read_at(input, 0, magic, 4));
        FFL_TRY(ffl_input_peek_at(input, chunks.end, 4));
        whole.end = *magic && ffl_input_has(input, 0, magic) ? chunks.end : whole.end;
    }
    return ffl_buffer_append(links, &whole, sizeof whole);
}

static fftflow_status add_parts(ffl_input *input, ffl_buffer *links)
{
    ffl_buffer ends = {0};
    ffl_link link = {0};
    fftflow_status status = ffl_find_parts(input, &ends);

    for (size_t i = 0; status == FFTFLOW_OK && i < ends.size / sizeof link.end; i++) {
        link = (ffl_link){link.end, ((const int64_t *)ends.data)[i]};
        status = ffl_buffer_append(links, &link, sizeof link);
    }
    ffl_buffer_clear(&ends);
    return status;
}

/*
 * libsndfile takes whatever follows the samples of W64 and IFF for more of them, and reads no CAF
 * that went through a pipe. There FFmpeg gives no size, and SoX none that fits: it repeats the
 * header.
 */
static fftflow_status find_samples_end(ffl_input *input, bool is_one_of_many, ffl_link *link)
{
    ffl_chunks_extent chunks;

    FFL_TRY(ffl_chunks_measure(input, link->start, link->end, &chunks));
    FFL_TRY(ffl_input_peek_at(input, chunks.samples, 4));

    const bool is_iff = ffl_input_has(input, 0, "BODY");
    FFL_TRY(ffl_input_peek_at(input, link->start, 4));
    if ((is_iff || ffl_input_has(input, 0, "riff")) && chunks.samples_end)
        link->end = chunks.samples_end;
    if (!ffl_input_has(input, 0, "caff") || !chunks.samples)
        return FFTFLOW_OK;

    const int64_t first_sample = chunks.samples + FFL_CAF_SAMPLES;
    FFL_TRY(ffl_input_peek_at(input, chunks.samples + FFL_CAF_SIZE, 8));
    if (ffl_input_has(input, 0, "\xff\xff\xff\xff\xff\xff\xff\xff") ||
        (is_one_of_many && (chunks.samples_end == first_sample || link->end == first_sample)))
        link->false_size = chunks.samples + FFL_CAF_SIZE;
    return FFTFLOW_OK;
}

static fftflow_status find_links(fftflow_reader *reader, sound_state *state)
{
    ffl_buffer *links = &state->links.all;

    FFL_TRY(ffl_flac_find_links(reader, links));
    state->is_flac = links->size > 0;
    if (!state->is_flac)
        FFL_TRY(ffl_ogg_find_links(reader, links));
    if (links->size > 0)
        return FFTFLOW_OK;
    FFL_TRY(add_parts(reader->input, links));
    if (links->size == 0)
        FFL_TRY(add_whole_file(reader, links));

    const size_t count = links->size / sizeof(ffl_link);
    for (size_t i = 0; i < count; i++)
        FFL_TRY(find_samples_end(reader->input, count > 1, (ffl_link *)links->data + i));
    return FFTFLOW_OK;
}

/*
 * libsndfile takes the headers of VOC's later blocks for samples, and the two halves of a stereo
 * IFF for interleaved. The start of the file is ahead.
 */
static bool would_be_misread(const ffl_input *input, const sound_state *state)
{
    const SF_INFO *info = &state->info;
    const int64_t size = state->links.current.end;
    const uint8_t *block = input->ahead + VOC_FIRST_BLOCK;
    const int major = info->format & SF_FORMAT_TYPEMASK;

    if (major == SF_FORMAT_VOC && input->ahead_size >= VOC_FIRST_BLOCK + 4 && *block == VOC_SAMPLES)
        return size - VOC_FIRST_BLOCK - 4 - (ffl_get_le32(block) >> 8) > 2 * MOST_PADDING;
    return major == SF_FORMAT_SVX && info->channels > 1;
}

/* Or 0 where the header is not laid out as libsndfile's is. */
static int64_t mat_length(const uint8_t *header, int channels)
{
    const uint8_t *columns = header + MAT_LENGTH, *rows = columns - 4;

    if (header[MAT_BYTE_ORDER] == 'I')
        return ffl_get_le32(rows) == (uint32_t)channels ? ffl_get_le32(columns) : 0;
    return ffl_get_be(rows, 4) == (uint64_t)channels ? (int64_t)ffl_get_be(columns, 4) : 0;
}

/* For NIST, AVR and MAT, libsndfile goes by the size alone. The start of the file is ahead. */
static void heed_stated_length(const ffl_input *input, SF_INFO *info)
{
    static const char field[] = "\nsample_count -i ";
    const int major = info->format & SF_FORMAT_TYPEMASK;
    char header[NIST_HEADER_SIZE + 1] = "";

    memcpy(header, input->ahead, (size_t)ffl_min((int64_t)input->ahead_size, NIST_HEADER_SIZE));
    if (major == SF_FORMAT_MAT5) {
        const int64_t length = mat_length((const uint8_t *)header, info->channels);

        info->frames = length > 0 ? length : info->frames;
        return;
    }

    const char *found = major == SF_FORMAT_NIST ? strstr(header, field) : NULL;
    const int64_t count = found ? strtoll(found + strlen(field), NULL, 10)
                          : major == SF_FORMAT_AVR
                              ? (int64_t)ffl_get_be((const uint8_t *)header + AVR_LENGTH, 4)
                              : 0;
    /* Some programs count the samples of all channels. */
    if (count > 0 && count / info->channels != info->frames)
        info->frames = count;
}

fftflow_status ffl_sound_open_decoder(fftflow_reader *reader)
{
    sound_state *state = ffl_reader_attach(reader, &sound_decoder, sizeof *state);

    if (!state)
        return FFL_OUT_OF_MEMORY();
    FFL_TRY(ffl_input_spool(reader->input));
    state->links = (ffl_links){&sound_codec, reader->input};
    FFL_TRY(find_links(reader, state));

    const bool is_open = ffl_links_open(reader, 0) == FFTFLOW_OK;
    FFL_TRY(ffl_input_peek_at(reader->input, 0, NIST_HEADER_SIZE));
    if (!is_open || would_be_misread(reader->input, state)) {
        free_sound(state);
        reader->state = NULL;
        return FFTFLOW_END;
    }
    heed_stated_length(reader->input, &state->info);
    FFL_TRY(describe(reader, state));
    return measure_links(reader, state);
}
