/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "io/formats/libav/decoder.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/module_path.h"
#include "base/util.h"
#include "io/ascii.h"
#include "io/formats/chunks.h"
#include "io/formats/comments.h"
#include "io/formats/id3.h"
#include "io/formats/joins.h"
#include "io/formats/libav/extent.h"
#include "io/formats/libav/module.h"

#define MAX_TAGS 1000
#define MOST_PADDING 7 /* bytes */

typedef struct libav_state {
    const ffl_libav *libav;
    ffl_libav_file file;
    ffl_libav_track *track; /* NULL after a seek has failed */
    ffl_libav_info info;
    ffl_buffer ends; /* an int64_t for each of the files that were joined, and at least one */
    size_t part;     /* the one that the track is in */
    int64_t frame;
} libav_state;

static fftflow_status load_module(const ffl_libav **libav)
{
    char path[PATH_MAX];

    FFL_TRY(ffl_find_module("libav", path));

    /* Never unloaded, so that a batch pays for it once. */
    void *module = dlopen(path, RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);
    if (!module)
        return FFL_FAIL(FFTFLOW_ERROR_DATA, "%s does not load: %s", path, dlerror());
    *libav = dlsym(module, FFL_LIBAV_SYMBOL);
    dlclose(module);
    return *libav ? FFTFLOW_OK
                  : FFL_FAIL(FFTFLOW_ERROR_DATA, "%s is not from this build of fftflow", path);
}

static void hear(void *user, fftflow_level level, const char *message)
{
    (void)level;
    FFL_WARN_INCOMPLETE((fftflow_reader *)user, "%s", message);
}

static fftflow_status explain(const fftflow_reader *reader, fftflow_status status)
{
    const libav_state *state = reader->state;

    if (status == FFTFLOW_OK)
        return status;
    return FFL_FAIL(status, "%s: cannot be read as %s: %s", reader->input->name,
                    reader->info.container,
                    status == FFTFLOW_ERROR_MEMORY ? "out of memory" : state->file.error);
}

static bool is_same_format(const ffl_libav_info *a, const ffl_libav_info *b)
{
    return a->format == b->format && a->channels == b->channels && a->rate == b->rate;
}

static fftflow_status open_part(const fftflow_reader *reader, size_t part)
{
    libav_state *state = reader->state;
    const int64_t *ends = (const int64_t *)state->ends.data;
    const int64_t start = part > 0 ? ends[part - 1] : 0;
    const ffl_libav_info *first = &state->info;
    ffl_libav_info info = {0};

    FFL_TRY(ffl_libav_is_unfinished(reader->input, start, &state->file.is_unfinished));
    state->libav->close(state->track);
    state->part = part;
    state->file.origin = reader->input->origin + start;
    state->file.size = ends[part] - start;

    fftflow_status status = state->libav->open(&state->file, &state->track, &info);
    if (status == FFTFLOW_OK && first->channels == 0)
        state->info = info;
    if (status == FFTFLOW_OK && !is_same_format(&info, first)) {
        snprintf(state->file.error, sizeof state->file.error,
                 "it joins unlike streams: %d channels of %s at %d Hz, and from byte %lld, %d of "
                 "%s at %d Hz. Split it there",
                 first->channels, fftflow_format_name(first->format), first->rate, (long long)start,
                 info.channels, fftflow_format_name(info.format), info.rate);
        status = FFTFLOW_ERROR_DATA;
    }
    if (status != FFTFLOW_OK) {
        state->libav->close(state->track);
        state->track = NULL;
    }
    return explain(reader, status);
}

static fftflow_status read_libav(fftflow_reader *reader, void *data, int64_t room, int64_t *frames)
{
    libav_state *state = reader->state;
    const int64_t frame_size = (int64_t)fftflow_stream_frame_size(&reader->info.stream);

    for (*frames = 0;;) {
        uint8_t *to = data ? (uint8_t *)data + *frames * frame_size : NULL;
        int64_t got = 0;
        const fftflow_status status =
            state->track ? state->libav->read(state->track, to, room - *frames, &got)
                         : FFTFLOW_ERROR_DATA;

        *frames += got;
        state->frame += got;
        if (status != FFTFLOW_OK || *frames == room ||
            state->part + 1 == state->ends.size / sizeof(int64_t))
            return explain(reader, status);
        FFL_TRY(open_part(reader, state->part + 1));
    }
}

/* A demuxer seeks to a time near the one that is asked for. Only decoding counts frames. */
static fftflow_status seek_libav(fftflow_reader *reader, int64_t frame)
{
    libav_state *state = reader->state;
    int64_t dropped = 0;

    if (frame < state->frame || !state->track) {
        state->frame = 0;
        FFL_TRY(open_part(reader, 0));
    }
    FFL_TRY(read_libav(reader, NULL, frame - state->frame, &dropped));
    if (state->frame < frame)
        return FFL_FAIL(FFTFLOW_ERROR_INVALID, "%s: frame %lld is past the end",
                        reader->input->name, (long long)frame);
    return FFTFLOW_OK;
}

static void free_libav(void *opaque)
{
    libav_state *state = opaque;

    if (state->libav)
        state->libav->close(state->track);
    ffl_buffer_clear(&state->ends);
    free(state);
}

static const ffl_decoder libav_decoder = {read_libav, seek_libav, free_libav};

/* The Vorbis name of one of FFmpeg's tags, or NULL for one that describes the container. */
static const char *comment_key(const char *key)
{
    static const char *const names[][2] = {
        {"album_artist", "albumartist"},
        {"track", "tracknumber"},
        {"disc", "discnumber"},
        {"major_brand", NULL},
        {"minor_version", NULL},
        {"compatible_brands", NULL},
        {"duration", NULL},
    };

    for (size_t i = 0; i < FFL_COUNT(names); i++) {
        if (ffl_is_word(key, names[i][0]))
            return names[i][1];
    }
    return key;
}

static fftflow_status keep_tags(ffl_metadata *metadata, const libav_state *state)
{
    const bool has_comments = metadata->comments.size > 0;
    const char *key = NULL;
    const char *value = NULL;

    for (int i = 0;
         !has_comments && i < MAX_TAGS && state->libav->get_tag(state->track, i, &key, &value);
         i++) {
        if (comment_key(key))
            FFL_TRY(ffl_comments_add(metadata, comment_key(key), value));
    }
    return state->info.has_picture ? ffl_metadata_note_unkept(metadata, "the picture") : FFTFLOW_OK;
}

/* A chunked format shows at once where a part ends. `*has_chunks` is false for any other. */
static fftflow_status check_chunks(fftflow_reader *reader, int64_t start, int64_t limit,
                                   bool *has_chunks)
{
    ffl_chunks_extent chunks;
    int64_t end = limit;

    FFL_TRY(ffl_chunks_measure(reader->input, start, limit, &chunks));
    *has_chunks = chunks.end > 0;
    if (!*has_chunks)
        return FFTFLOW_OK;
    FFL_TRY(ffl_trim_tags(reader->input, chunks.end, &end));
    if (chunks.end > limit + 1)
        FFL_WARN_INCOMPLETE(reader,
                            "the file is cut short: its header gives %lld bytes, but it holds %lld",
                            (long long)(chunks.end - start), (long long)(limit - start));
    else if (end - chunks.end > MOST_PADDING)
        ffl_reader_warn_unread(reader, end - chunks.end);
    return FFTFLOW_OK;
}

/* The module tells if it stops far short of this. */
static fftflow_status find_sound_end(fftflow_reader *reader, ffl_libav_file *file)
{
    int64_t end = reader->input->size;

    FFL_TRY(ffl_trim_tags(reader->input, 0, &end));
    FFL_TRY(ffl_find_join(reader->input, &file->sound_end));
    if (file->sound_end < end)
        ffl_reader_warn_unread(reader, end - file->sound_end);
    else
        file->sound_end = end;
    return ffl_libav_check_last_packet(reader, file->demuxer);
}

static fftflow_status find_parts(fftflow_reader *reader, libav_state *state)
{
    ffl_buffer *parts = &state->ends;
    bool has_chunks = false;

    FFL_TRY(ffl_libav_find_parts(reader, state->file.demuxer, parts));
    if (parts->size > 0)
        return FFTFLOW_OK;
    FFL_TRY(ffl_find_parts(reader->input, parts));
    if (parts->size == 0)
        FFL_TRY(ffl_buffer_append(parts, &reader->input->size, sizeof reader->input->size));

    const int64_t *ends = (const int64_t *)parts->data;
    const size_t count = parts->size / sizeof *ends;
    for (size_t i = 0; i < count; i++)
        FFL_TRY(check_chunks(reader, i > 0 ? ends[i - 1] : 0, ends[i], &has_chunks));
    return has_chunks || count > 1 ? FFTFLOW_OK : find_sound_end(reader, &state->file);
}

fftflow_status ffl_libav_open_decoder(fftflow_reader *reader, const ffl_signature *kind)
{
    libav_state *state = ffl_reader_attach(reader, &libav_decoder, sizeof *state);
    const ffl_input *input = reader->input;
    fftflow_file_info *info = &reader->info;

    if (!state)
        return FFL_OUT_OF_MEMORY();
    if (load_module(&state->libav) != FFTFLOW_OK)
        return FFL_REFUSE(reader,
                          "this %s file needs fftflow's FFmpeg module (libfftflow0-libav): install "
                          "that, or convert it with `ffmpeg -i FILE out.wav` (%s)",
                          kind->name, fftflow_last_error());
    FFL_TRY(ffl_input_spool(reader->input));
    info->container = kind->name;
    state->file =
        (ffl_libav_file){input->fd, input->origin, input->size, 0, kind->demuxer, {hear, reader}};
    FFL_TRY(find_parts(reader, state));
    FFL_TRY(open_part(reader, 0));
    info->stream.format = state->info.format;
    info->stream.channels = (uint64_t)state->info.channels;
    info->stream.rate = state->info.rate;
    info->channel_mask = state->info.channel_mask;
    return keep_tags(&reader->metadata, state);
}
