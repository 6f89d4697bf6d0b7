/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/stream.h"
#include "io/bytes/system.h"
#include "io/encoding.h"
#include "io/formats/sound.h"
#include "io/formats/speakers.h"
#include "io/reader.h"

#define PIECE_SAMPLES (16 * FFL_SOUND_MAX_CHANNELS)

#define OGG_LAST_PAGE 4
#define LOG_SIZE 4096
#define LEAST_PLACEHOLDER 0x7e000000 /* for a size that the writer did not know */

typedef struct sound_state {
    SNDFILE *file;
    ffl_input *input;
    int cause; /* errno, once a read has failed, which libsndfile would take for the end */
    bool has_ended;
    int64_t slack; /* how far off the length may be, where it is an estimate */
    ffl_speakers speakers;
    int32_t piece[PIECE_SAMPLES];
} sound_state;

static sf_count_t io_size(void *user)
{
    return ((sound_state *)user)->input->size;
}

static sf_count_t io_tell(void *user)
{
    return ((sound_state *)user)->input->position;
}

static sf_count_t io_seek(sf_count_t offset, int whence, void *user)
{
    ffl_input *input = ((sound_state *)user)->input;
    const int64_t target = ffl_sound_seek_target(offset, whence, input->position, input->size);

    if (target >= 0 && target != input->position)
        ffl_input_seek(input, target);
    return target;
}

static sf_count_t io_read(void *data, sf_count_t size, void *user)
{
    sound_state *state = user;
    size_t got = 0;

    if (size > 0 && ffl_input_read(state->input, data, (size_t)size, 1, &got) != FFTFLOW_OK)
        state->cause = errno ? errno : EIO;
    return (sf_count_t)got;
}

/* libsndfile gives 8 and 24 bits only at the top of an int. */
static int64_t read_narrow(sound_state *state, const fftflow_stream *stream, uint8_t *data,
                           int64_t room)
{
    const int64_t channels = (int64_t)stream->channels;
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
static void report_logged_shortfall(const fftflow_reader *reader)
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

        for (size_t i = 0; i < FFL_COUNT(sizes) && claimed > found && claimed < LEAST_PLACEHOLDER;
             i++) {
            if (strstr(line, sizes[i])) {
                FFL_READER_NOTIFY(
                    reader, FFTFLOW_WARNING,
                    "the file is cut short: its header gives %lld bytes, but it holds %lld",
                    claimed, found);
                return;
            }
        }
    }
}

static void report_early_end(fftflow_reader *reader, int64_t found)
{
    const sound_state *state = reader->state;

    if (reader->info.frames != FFTFLOW_UNKNOWN &&
        (uint64_t)(found + state->slack) < reader->info.frames)
        ffl_reader_warn_truncated(reader, (int64_t)reader->info.frames, found);
    else if (sf_error(state->file) != SF_ERR_NO_ERROR)
        FFL_READER_NOTIFY(reader, FFTFLOW_WARNING, "the file is damaged after frame %lld: %s",
                          (long long)found, sf_strerror(state->file));
    else
        report_logged_shortfall(reader);
}

static fftflow_status read_sound(fftflow_reader *reader, void *data, int64_t room, int64_t *frames)
{
    sound_state *state = reader->state;
    const fftflow_stream *stream = &reader->info.stream;
    const int64_t frame_size = (int64_t)fftflow_stream_frame_size(stream);

    for (*frames = 0; *frames < room && !state->has_ended;) {
        const int64_t got = read_some(state, stream, (uint8_t *)data + *frames * frame_size,
                                      ffl_min(room - *frames, FFL_MIB));
        if (state->cause) {
            errno = state->cause;
            return FFL_FAIL_SYSTEM(reader->input->name, "read");
        }
        *frames += ffl_max(got, 0);
        state->has_ended = got <= 0;
        if (state->has_ended)
            report_early_end(reader, reader->position + *frames);
    }
    ffl_speakers_reorder(&state->speakers, false, data, *frames,
                         (size_t)ffl_format_size(stream->format));
    return FFTFLOW_OK;
}

static fftflow_status seek_sound(fftflow_reader *reader, int64_t frame)
{
    sound_state *state = reader->state;

    state->has_ended = (uint64_t)frame == reader->info.frames;
    if (!state->has_ended && sf_seek(state->file, frame, SF_SEEK_SET) != frame)
        return FFL_REFUSE(reader, "cannot seek: %s", sf_strerror(state->file));
    return FFTFLOW_OK;
}

static void free_sound(void *opaque)
{
    sound_state *state = opaque;

    if (state->file)
        sf_close(state->file);
    free(state);
}

static const ffl_decoder sound_decoder = {read_sound, seek_sound, free_sound};

static ffl_speakers find_speakers(SNDFILE *file, const SF_INFO *info)
{
    int map[FFL_MAX_SPEAKERS];

    if (info->channels <= FFL_MAX_SPEAKERS &&
        sf_command(file, SFC_GET_CHANNEL_MAP_INFO, map, info->channels * (int)sizeof *map))
        return ffl_speakers_from_map(map, info->channels);
    return ffl_speakers_implied(info->format, info->channels);
}

static fftflow_status keep_tags(ffl_metadata *metadata, SNDFILE *file)
{
    for (int tag = 0; tag < FFL_TAG_COUNT; tag++) {
        const char *text = sf_get_string(file, ffl_tag_names[tag].sndfile);
        if (text)
            FFL_TRY(ffl_metadata_set_tag(metadata, tag, text, strlen(text)));
    }
    return FFTFLOW_OK;
}

/* Ogg has no length in its header, but flags its last page. */
static fftflow_status check_ogg_end(const fftflow_reader *reader, sound_state *state)
{
    const ffl_input *input = reader->input;
    const int64_t size = ffl_min(input->size, sizeof state->piece); /* the largest page fits */
    const uint8_t *tail = (const uint8_t *)state->piece;

    FFL_TRY(ffl_input_read_at(input, input->size - size, state->piece, (size_t)size));
    for (int64_t at = size - 6; at >= 0; at--) {
        if (memcmp(tail + at, "OggS", 5) == 0 && tail[at + 5] & OGG_LAST_PAGE)
            return FFTFLOW_OK;
    }
    FFL_READER_NOTIFY(reader, FFTFLOW_WARNING, "the file is cut short: its stream has no end");
    return FFTFLOW_OK;
}

fftflow_status ffl_sound_open_decoder(fftflow_reader *reader)
{
    SF_VIRTUAL_IO io = {io_size, io_seek, io_read, NULL, io_tell};
    SF_INFO info = {0};
    sound_state *state = ffl_reader_attach(reader, &sound_decoder, sizeof *state);

    if (!state)
        return FFL_OUT_OF_MEMORY();
    FFL_TRY(ffl_input_spool(reader->input));
    state->input = reader->input;
    state->file = ffl_sound_open(&io, SFM_READ, &info, state);
    if (!state->file)
        return FFL_REFUSE(reader, "cannot be read as sound (samples with no header need --raw): %s",
                          fftflow_last_error());
    state->speakers = find_speakers(state->file, &info);
    reader->info.stream.format = ffl_sound_sample_format(info.format);
    reader->info.stream.channels = (uint64_t)info.channels;
    reader->info.stream.rate = info.samplerate;
    reader->info.channel_mask = state->speakers.mask;
    if (info.frames >= 0 && info.frames < SF_COUNT_MAX)
        reader->info.frames = (uint64_t)info.frames;
    if ((info.format & SF_FORMAT_TYPEMASK) == SF_FORMAT_MPEG)
        state->slack = info.frames / 20 + info.samplerate / 10;
    if ((info.format & SF_FORMAT_TYPEMASK) == SF_FORMAT_OGG)
        FFL_TRY(check_ogg_end(reader, state));
    return keep_tags(&reader->metadata, state->file);
}
