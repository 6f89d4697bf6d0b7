/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/stream.h"
#include "io/bytes/system.h"
#include "io/encoding.h"
#include "io/formats/chunks.h"
#include "io/formats/id3.h"
#include "io/formats/links.h"
#include "io/formats/sound.h"
#include "io/formats/speakers.h"

#define PIECE_SAMPLES (16 * FFL_SOUND_MAX_CHANNELS)

#define LOG_SIZE 4096
#define MOST_PADDING 7 /* bytes, after the samples of a format with no chunks */
#define MPEG_FRAME 1152

typedef struct sound_state {
    ffl_input *input;
    ffl_buffer links; /* of ffl_link. Once they are measured, `frames` is each one's, or -1 */
    size_t next;      /* the link after the one that is open */

    SNDFILE *file; /* NULL between links */
    SF_INFO info;
    ffl_link link;
    ffl_speakers speakers;
    int64_t offset; /* libsndfile's, in the link */
    int64_t frame;  /* in the link */
    int cause;      /* errno, once a read has failed, which libsndfile would take for the end */
    int32_t piece[PIECE_SAMPLES];
} sound_state;

static ffl_link *link_at(const sound_state *state, size_t index)
{
    return index < state->links.size / sizeof(ffl_link) ? (ffl_link *)state->links.data + index
                                                        : NULL;
}

static sf_count_t io_size(void *user)
{
    const ffl_link *link = &((sound_state *)user)->link;

    return link->told_size ? link->told_size : link->end - link->start;
}

static sf_count_t io_tell(void *user)
{
    return ((sound_state *)user)->offset;
}

static sf_count_t io_seek(sf_count_t offset, int whence, void *user)
{
    sound_state *state = user;
    const int64_t target = ffl_sound_seek_target(offset, whence, state->offset, io_size(user));

    if (target >= 0)
        state->offset = target;
    return target;
}

static sf_count_t io_read(void *data, sf_count_t size, void *user)
{
    sound_state *state = user;
    const ffl_link *link = &state->link;
    int64_t position = link->start + state->offset;
    int64_t left = link->end - position;
    size_t got = 0;

    /* The decoder looks for ID3v1 at the end that it was told of. */
    if (link->told_size && !state->file && size == FFL_ID3V1_SIZE &&
        state->offset == link->told_size - FFL_ID3V1_SIZE) {
        position = ffl_max(0, state->input->size - FFL_ID3V1_SIZE);
        left = state->input->size - position;
    }
    /* libFLAC reads ahead. It gets the last byte only by asking again, which shows the need. */
    if ((state->info.format & SF_FORMAT_TYPEMASK) == SF_FORMAT_FLAC && left > 1)
        left--;
    size = ffl_min(size, left);
    if (size <= 0)
        return 0;
    ffl_input_seek(state->input, position);
    if (ffl_input_read(state->input, data, (size_t)size, 1, &got) != FFTFLOW_OK)
        state->cause = errno ? errno : EIO;
    state->offset += (int64_t)got;
    return (sf_count_t)got;
}

/* libsndfile gives 8 and 24 bits only at the top of an int. */
static int64_t read_narrow(sound_state *state, const fftflow_stream *stream, uint8_t *data,
                           int64_t room)
{
    const int64_t channels = state->info.channels;
    const int64_t frames =
        sf_readf_int(state->file, state->piece, ffl_min(room, PIECE_SAMPLES / channels));

    for (int64_t i = 0; i < frames * channels; i++) {
        if (stream->format == FFTFLOW_S24)
            memcpy(data + 3 * i, (uint8_t *)&state->piece[i] + !FFL_HOST_IS_BIG_ENDIAN, 3);
        else
            data[i] = (uint8_t)((uint32_t)state->piece[i] >> 24 ^
                                (stream->format == FFTFLOW_U8 ? 0x80U : 0));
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

/* Most of libsndfile's formats take a short file as it is, and tell only their log. */
static void report_logged_shortfall(fftflow_reader *reader)
{
    static const char *const sizes[] = {"SSND", "data", "riff", "Data Size"};
    char log[LOG_SIZE] = "";
    char *rest = NULL;

    sf_command(((sound_state *)reader->state)->file, SFC_GET_LOG_INFO, log, sizeof log);
    for (char *line = strtok_r(log, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        const char *colon = strchr(line, ':');
        const char *correction = strstr(line, "(should be ");
        const long long claimed = colon && correction ? strtoll(colon + 1, NULL, 10) : 0;
        const long long found = claimed ? strtoll(correction + strlen("(should be "), NULL, 10) : 0;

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
    const int64_t reached = state->link.start + state->offset;
    int64_t chunks_end = 0;
    int64_t end = state->input->size;

    if (state->link.is_walked)
        return FFTFLOW_OK;
    if ((state->info.format & SF_FORMAT_TYPEMASK) == SF_FORMAT_FLAC) {
        if (reached < state->link.end)
            FFL_WARN_INCOMPLETE(reader,
                                "the file is damaged or cut short, or its header is out of date: "
                                "what follows frame %" PRId64 " is not read",
                                position);
        return FFTFLOW_OK;
    }
    FFL_TRY(ffl_chunks_find_end(state->input, &chunks_end));
    FFL_TRY(ffl_trim_tags(state->input, reached, &end));
    if (end - ffl_max(reached, chunks_end) <= MOST_PADDING)
        return FFTFLOW_OK;
    if ((state->info.format & SF_FORMAT_TYPEMASK) == SF_FORMAT_MPEG)
        return FFL_REFUSE(reader,
                          "cannot be decoded past frame %" PRId64 ", with %" PRId64 " bytes left",
                          position, end - reached);
    ffl_reader_warn_unread(reader, end - ffl_max(reached, chunks_end));
    return FFTFLOW_OK;
}

/* `position` is the frame of the whole file at which the link has ended. */
static fftflow_status report_end(fftflow_reader *reader, int64_t position)
{
    const sound_state *state = reader->state;
    const int64_t missing = state->link.frames - state->frame;
    /* Encoders differ on whether an index counts itself. Free format has only an estimate. */
    const int64_t slack = (state->info.format & SF_FORMAT_TYPEMASK) != SF_FORMAT_MPEG ? 0
                          : state->link.is_walked                                     ? MPEG_FRAME
                                                  : state->link.frames / 20;

    if (missing > slack) {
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

    if (state->link.has_no_speakers)
        return (ffl_speakers){0};
    if (channels <= FFL_MAX_SPEAKERS &&
        sf_command(state->file, SFC_GET_CHANNEL_MAP_INFO, map, channels * (int)sizeof *map))
        return ffl_speakers_from_map(map, channels);
    return ffl_speakers_implied(state->info.format, channels);
}

/* A failure leaves libsndfile's reason in the last error. */
static bool open_link(sound_state *state, size_t index)
{
    SF_VIRTUAL_IO io = {io_size, io_seek, io_read, NULL, io_tell};

    close_link(state);
    state->link = *link_at(state, index);
    state->next = index + 1;
    state->offset = state->frame = 0;
    state->info = (SF_INFO){0};
    state->file = ffl_sound_open(&io, SFM_READ, &state->info, state);
    if (state->file)
        state->speakers = find_speakers(state);
    return state->file != NULL;
}

/* Opens a link after the first has given the stream its format. */
static fftflow_status open_same_link(fftflow_reader *reader, size_t index)
{
    sound_state *state = reader->state;
    const fftflow_stream *stream = &reader->info.stream;
    const int64_t channels = ffl_stream_frame_values(stream);

    if (!open_link(state, index))
        return FFL_REFUSE(reader, "the stream at byte %" PRId64 " cannot be read: %s",
                          state->link.start, fftflow_last_error());
    if (state->info.channels == channels && state->info.samplerate == stream->rate &&
        ffl_sound_sample_format(state->info.format) == stream->format)
        return FFTFLOW_OK;
    close_link(state);
    return FFL_REFUSE(reader,
                      "the file joins unlike streams: %d channels of %s at %g Hz, and from byte "
                      "%" PRId64 ", %d of %s at %d Hz. Convert it with ffmpeg first",
                      (int)channels, fftflow_format_name(stream->format), stream->rate,
                      state->link.start, state->info.channels,
                      fftflow_format_name(ffl_sound_sample_format(state->info.format)),
                      state->info.samplerate);
}

static fftflow_status read_sound(fftflow_reader *reader, void *data, int64_t room, int64_t *frames)
{
    sound_state *state = reader->state;
    const fftflow_stream *stream = &reader->info.stream;
    const int64_t frame_size = (int64_t)fftflow_stream_frame_size(stream);

    for (*frames = 0; *frames < room && (state->file || link_at(state, state->next));) {
        if (!state->file)
            FFL_TRY(open_same_link(reader, state->next));

        uint8_t *to = (uint8_t *)data + *frames * frame_size;
        const int64_t left = state->link.frames < 0 ? INT64_MAX : state->link.frames - state->frame;
        const int64_t wanted = ffl_min(ffl_min(room - *frames, left), FFL_MIB);
        const int64_t got = wanted > 0 ? ffl_max(0, read_some(state, stream, to, wanted)) : 0;
        if (state->cause) {
            errno = state->cause;
            return FFL_FAIL_SYSTEM(reader->input->name, "read");
        }
        ffl_speakers_reorder(&state->speakers, false, to, got,
                             (size_t)ffl_format_size(stream->format));
        *frames += got;
        state->frame += got;
        if (got == 0) {
            FFL_TRY(report_end(reader, reader->position + *frames));
            close_link(state);
        }
    }
    return FFTFLOW_OK;
}

static fftflow_status seek_sound(fftflow_reader *reader, int64_t frame)
{
    sound_state *state = reader->state;
    const ffl_link *link = NULL;
    size_t index = 0;

    while ((link = link_at(state, index)) && link->frames >= 0 && frame >= link->frames) {
        frame -= link->frames;
        index++;
    }
    if (!link) {
        close_link(state);
        state->next = index;
        return FFTFLOW_OK;
    }
    if (!state->file || state->next != index + 1)
        FFL_TRY(open_same_link(reader, index));
    if (frame != state->frame && sf_seek(state->file, frame, SF_SEEK_SET) != frame)
        return FFL_REFUSE(reader, "cannot seek: %s", sf_strerror(state->file));
    state->frame = frame;
    return FFTFLOW_OK;
}

static void free_sound(void *opaque)
{
    sound_state *state = opaque;

    close_link(state);
    ffl_buffer_clear(&state->links);
    free(state);
}

static const ffl_decoder sound_decoder = {read_sound, seek_sound, free_sound};

static const char *container_name(int format)
{
    static const struct {
        int format;
        const char *name;
    } names[] = {
        {SF_FORMAT_FLAC, "FLAC"},     {SF_FORMAT_VORBIS, "Ogg Vorbis"},
        {SF_FORMAT_OPUS, "Ogg Opus"}, {SF_FORMAT_MPEG_LAYER_III, "MP3"},
        {SF_FORMAT_AIFF, "AIFF"},     {SF_FORMAT_CAF, "CAF"},
        {SF_FORMAT_WAV, "WAV"},       {SF_FORMAT_WAVEX, "WAV"},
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
    return keep_tags(&reader->metadata, state->file);
}

/* The first link is open. */
static fftflow_status measure_links(fftflow_reader *reader, sound_state *state)
{
    int64_t total = 0;
    ffl_link *link = NULL;

    for (size_t index = 0; (link = link_at(state, index)); index++) {
        if (index > 0)
            FFL_TRY(open_same_link(reader, index));

        const int64_t frames = state->info.frames;
        if (link->frames == 0)
            link->frames = frames >= 0 && frames < SF_COUNT_MAX ? frames : -1;
        if (total < 0 || link->frames < 0 || __builtin_add_overflow(total, link->frames, &total))
            total = -1;
        state->link = *link;
    }
    if (total >= 0)
        reader->info.frames = (uint64_t)total;
    return state->next > 1 ? open_same_link(reader, 0) : FFTFLOW_OK;
}

/* Up to a second file, whose header libsndfile could take for samples. */
static fftflow_status add_whole_file(fftflow_reader *reader, ffl_buffer *links)
{
    ffl_input *input = reader->input;
    ffl_link whole = {.end = input->size};
    char magic[5] = "";
    int64_t chunks_end = 0;

    FFL_TRY(ffl_chunks_find_end(input, &chunks_end));
    if (chunks_end > 0 && chunks_end < input->size) {
        FFL_TRY(ffl_input_read_at(input, 0, magic, 4));
        FFL_TRY(ffl_input_peek_at(input, chunks_end, 4));
        whole.end = *magic && ffl_input_has(input, 0, magic) ? chunks_end : whole.end;
    }
    return ffl_buffer_append(links, &whole, sizeof whole);
}

static fftflow_status find_links(fftflow_reader *reader, int64_t mpeg_start, int64_t mpeg_end,
                                 ffl_buffer *links)
{
    FFL_TRY(ffl_flac_find_links(reader, links));
    if (links->size == 0)
        FFL_TRY(ffl_ogg_find_links(reader, links));
    if (links->size == 0 && mpeg_end > mpeg_start)
        FFL_TRY(ffl_mpeg_find_links(reader, mpeg_start, mpeg_end, links));
    return links->size == 0 ? add_whole_file(reader, links) : FFTFLOW_OK;
}

fftflow_status ffl_sound_open_decoder(fftflow_reader *reader, int64_t mpeg_start, int64_t mpeg_end)
{
    sound_state *state = ffl_reader_attach(reader, &sound_decoder, sizeof *state);

    if (!state)
        return FFL_OUT_OF_MEMORY();
    FFL_TRY(ffl_input_spool(reader->input));
    state->input = reader->input;
    FFL_TRY(find_links(reader, mpeg_start, mpeg_end, &state->links));
    if (!open_link(state, 0)) {
        free_sound(state);
        reader->state = NULL;
        return FFTFLOW_END;
    }
    FFL_TRY(describe(reader, state));
    return measure_links(reader, state);
}
