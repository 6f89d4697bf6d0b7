/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Samples in many "data" chunks, as KiwiSDR writes them, each after a chunk with its time. */
#include <stdlib.h>

#include "base/stream.h"
#include "io/formats/wav.h"

typedef struct segments_state {
    ffl_encoding encoding;
    int64_t frame_size; /* in the file */
    int64_t first_start, first_size;
    int64_t size, left; /* of the chunk at the input's position, in bytes */
    bool has_ended;
} segments_state;

static fftflow_status next_segment(fftflow_reader *reader, segments_state *state)
{
    if (state->left > 0)
        ffl_reader_warn_unread(reader, state->left);
    FFL_TRY(ffl_input_skip(reader->input, state->left));

    const fftflow_status status = ffl_wav_find_more_samples(reader, state->size % 2, &state->size);
    state->left = state->size;
    state->has_ended = status != FFTFLOW_OK;
    return status == FFTFLOW_END ? FFTFLOW_OK : status;
}

/* With no `data`, which is for a seekable input, it only counts. */
static fftflow_status pass_frames(fftflow_reader *reader, uint8_t *data, int64_t room,
                                  int64_t *frames)
{
    segments_state *state = reader->state;
    ffl_input *input = reader->input;

    for (*frames = 0; *frames < room && !state->has_ended;) {
        const int64_t wanted =
            ffl_min(room - *frames, state->left / state->frame_size) * state->frame_size;
        size_t got = (size_t)ffl_clamp(input->size - input->position, 0, wanted);

        if (*frames > 0 && input->ahead_size == 0 && !ffl_input_is_ready(input))
            break;
        if (wanted == 0) {
            FFL_TRY(next_segment(reader, state));
            continue;
        }
        if (data)
            FFL_TRY(ffl_input_read(input, data + *frames * state->frame_size, (size_t)wanted,
                                   (size_t)state->frame_size, &got));
        else
            FFL_TRY(ffl_input_skip(input, (int64_t)got));
        state->left -= (int64_t)got;
        *frames += (int64_t)got / state->frame_size;
        if ((int64_t)got < wanted) {
            state->has_ended = input->is_seekable || input->is_exhausted;
            if (state->has_ended)
                FFL_WARN_INCOMPLETE(reader, "the file is cut short, within a chunk of samples");
            break;
        }
    }
    return FFTFLOW_OK;
}

/* The first pass over a file has given the warnings. */
static fftflow_status pass_frames_again(fftflow_reader *reader, uint8_t *data, int64_t room,
                                        int64_t *frames)
{
    const fftflow_listener listener = reader->settings.listener;

    if (reader->input->is_seekable)
        reader->settings.listener = (fftflow_listener){0};

    const fftflow_status status = pass_frames(reader, data, room, frames);
    reader->settings.listener = listener;
    return status;
}

static fftflow_status read_segments(fftflow_reader *reader, void *data, int64_t room,
                                    int64_t *frames)
{
    const segments_state *state = reader->state;

    FFL_TRY(pass_frames_again(reader, data, room, frames));
    ffl_encoding_decode(&state->encoding, data,
                        (size_t)(*frames * ffl_stream_frame_values(&reader->info.stream)));
    return FFTFLOW_OK;
}

static fftflow_status seek_segments(fftflow_reader *reader, int64_t frame)
{
    segments_state *state = reader->state;
    int64_t passed = 0;

    ffl_input_seek(reader->input, state->first_start);
    state->left = state->size = state->first_size;
    state->has_ended = false;
    return pass_frames_again(reader, NULL, frame, &passed);
}

static const ffl_decoder segments_decoder = {read_segments, seek_segments, free};

fftflow_status ffl_wav_open_segments(fftflow_reader *reader, const ffl_encoding *encoding,
                                     int64_t size)
{
    segments_state *state = ffl_reader_attach(reader, &segments_decoder, sizeof *state);
    int64_t frames = 0;

    if (!state)
        return FFL_OUT_OF_MEMORY();
    reader->info.stream.format = encoding->format;
    state->encoding = *encoding;
    state->frame_size = ffl_stream_frame_values(&reader->info.stream) * ffl_encoding_size(encoding);
    state->first_start = reader->input->position;
    state->left = state->size = state->first_size = size;
    if (!reader->input->is_seekable)
        return FFTFLOW_OK;
    FFL_TRY(pass_frames(reader, NULL, INT64_MAX, &frames));
    reader->info.frames = (uint64_t)frames;
    return seek_segments(reader, 0);
}
