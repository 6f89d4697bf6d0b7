/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "io/formats/plain.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/stream.h"

#define GATHER_SIZE (16 * FFL_KIB)

typedef struct plain_state {
    ffl_plain_layout layout;
    int64_t start;
    int64_t frame_size; /* in the file */
    int64_t frames;     /* to give, as far as is known */
    bool has_ended;
    bool has_join;
} plain_state;

static void warn_of_partial_frame(fftflow_reader *reader, int64_t bytes, int64_t frame_size)
{
    FFL_WARN_INCOMPLETE(
        reader, "the last frame has only %" PRId64 " of its %" PRId64 " bytes, and is left out",
        bytes, frame_size);
}

/* The input is at the end of the frames that the header gives. */
static fftflow_status report_rest(fftflow_reader *reader, const plain_state *state)
{
    const ffl_plain_layout *layout = &state->layout;

    /* Some writers count the byte that pads an odd size. */
    if (layout->spare_bytes > layout->frames * state->frame_size % 2)
        warn_of_partial_frame(reader, layout->spare_bytes, state->frame_size);
    FFL_TRY(ffl_input_skip(reader->input, layout->spare_bytes));
    return layout->report_rest ? layout->report_rest(reader, layout)
                               : ffl_reader_report_rest(reader);
}

/* Once only. */
static fftflow_status check_start(fftflow_reader *reader, plain_state *state)
{
    if (!state->layout.check_start)
        return FFTFLOW_OK;
    FFL_TRY(ffl_input_peek(reader->input, 1));
    state->layout.check_start(reader);
    state->layout.check_start = NULL;
    return FFTFLOW_OK;
}

static fftflow_status read_rows(fftflow_reader *reader, void *data, int64_t *frames)
{
    plain_state *state = reader->state;
    const int64_t wanted = *frames;
    size_t got = 0;

    FFL_TRY(ffl_input_read(reader->input, data, (size_t)(wanted * state->frame_size),
                           (size_t)state->frame_size, &got));
    *frames = (int64_t)got / state->frame_size;
    if (*frames == wanted || !reader->input->is_exhausted)
        return FFTFLOW_OK;

    const int64_t found = reader->position + *frames;
    if (state->frames != INT64_MAX)
        ffl_reader_warn_truncated(reader, state->frames, found);
    else if ((int64_t)got % state->frame_size != 0)
        warn_of_partial_frame(reader, (int64_t)got % state->frame_size, state->frame_size);
    state->frames = found;
    return FFTFLOW_OK;
}

/* How many of the first `most` frames, from the input's position, are surely samples. */
static int64_t count_before_trailer(const plain_state *state, const ffl_input *input, int64_t most)
{
    const int64_t size = (int64_t)input->ahead_size;
    const int64_t before = input->position - state->start;
    int64_t count = 0;

    for (int64_t at = 0; count < most && at + state->frame_size <= size; at += state->frame_size) {
        const bool is_lone_sample =
            input->is_exhausted && size - at == 1 && !state->layout.is_padded;
        if (state->layout.is_trailer(input->ahead + at, (size_t)(size - at), (before + at) % 2,
                                     input->is_exhausted) &&
            !is_lone_sample)
            break;
        count++;
    }
    return count;
}

static void end_at_trailer(fftflow_reader *reader, plain_state *state)
{
    const ffl_input *input = reader->input;
    const int64_t before = input->position - state->start;

    state->frames = before / state->frame_size;
    if (!state->layout.is_trailer(input->ahead, input->ahead_size, before % 2, true))
        warn_of_partial_frame(reader, (int64_t)input->ahead_size, state->frame_size);
}

/* On a pipe, only what looks like the start of a trailer is held back, until more tells. */
static fftflow_status read_until_trailer(fftflow_reader *reader, uint8_t *data, int64_t *frames)
{
    plain_state *state = reader->state;
    ffl_input *input = reader->input;
    const int64_t room = *frames;

    for (*frames = 0; *frames < room;) {
        const int64_t count = count_before_trailer(state, input, room - *frames);
        const size_t size = (size_t)(count * state->frame_size);

        memcpy(data + *frames * state->frame_size, input->ahead, size);
        FFL_TRY(ffl_input_skip(input, (int64_t)size));
        *frames += count;
        if (count > 0)
            continue;
        if (input->is_exhausted)
            end_at_trailer(reader, state);
        if (input->is_exhausted || (*frames > 0 && !ffl_input_is_ready(input)))
            break;
        FFL_TRY(ffl_input_peek(input, input->ahead_size + 1));
    }
    return FFTFLOW_OK;
}

static fftflow_status read_columns(fftflow_reader *reader, uint8_t *data, int64_t frames)
{
    const plain_state *state = reader->state;
    const ffl_plain_layout *layout = &state->layout;
    const int64_t width = (int64_t)ffl_encoding_size(&layout->encoding)
                          << layout->encoding.is_complex;
    const int64_t columns = state->frame_size / width;
    const int64_t inner = columns / layout->outer;
    uint8_t piece[GATHER_SIZE];

    for (int64_t first = 0; first < frames; first += GATHER_SIZE / width) {
        const int64_t count = ffl_min(frames - first, GATHER_SIZE / width);

        for (int64_t column = 0; column < columns; column++) {
            const int64_t place = column % layout->outer * inner + column / layout->outer;
            const int64_t element = column * layout->frames + reader->position + first;
            uint8_t *to = data + first * state->frame_size + place * width;

            FFL_TRY(ffl_input_read_at(reader->input, state->start + element * width, piece,
                                      (size_t)(count * width)));
            for (int64_t i = 0; i < count; i++)
                memcpy(to + i * state->frame_size, piece + i * width, (size_t)width);
        }
    }
    return FFTFLOW_OK;
}

/* Of the frames just read, as they lie in the file. */
static void warn_of_join(fftflow_reader *reader, const uint8_t *data, int64_t frames)
{
    plain_state *state = reader->state;
    const uint8_t *found =
        ffl_watch_for_join(&state->layout.joins, data, (size_t)(frames * state->frame_size));

    state->has_join = found != NULL;
    if (found)
        FFL_WARN_INCOMPLETE(reader,
                            "it gives no length, and a second header near frame %" PRId64
                            " is read as samples: give joined files one by one, or join them raw",
                            reader->position + (found - data) / state->frame_size);
}

static fftflow_status read_plain(fftflow_reader *reader, void *data, int64_t room, int64_t *frames)
{
    plain_state *state = reader->state;

    *frames = ffl_max(0, ffl_min(room, state->frames - reader->position));
    if (*frames == 0) {
        const bool is_due = !state->has_ended && !reader->input->is_seekable &&
                            state->frames == state->layout.frames;
        state->has_ended = true;
        return is_due ? report_rest(reader, state) : FFTFLOW_OK;
    }
    FFL_TRY(check_start(reader, state));
    if (state->layout.is_column_major)
        FFL_TRY(read_columns(reader, data, *frames));
    else if (state->layout.is_trailer && !reader->input->is_seekable)
        FFL_TRY(read_until_trailer(reader, data, frames));
    else
        FFL_TRY(read_rows(reader, data, frames));
    if (state->layout.is_trailer && !state->has_join)
        warn_of_join(reader, data, *frames);
    ffl_encoding_decode(&state->layout.encoding, data,
                        (size_t)(*frames * ffl_stream_frame_values(&reader->info.stream)));
    return FFTFLOW_OK;
}

static fftflow_status seek_plain(fftflow_reader *reader, int64_t frame)
{
    const plain_state *state = reader->state;

    ffl_input_seek(reader->input, state->start + frame * state->frame_size);
    return FFTFLOW_OK;
}

static const ffl_decoder plain_decoder = {read_plain, seek_plain, free};

static fftflow_status find_trailer(fftflow_reader *reader, plain_state *state)
{
    ffl_input *input = reader->input;
    const int64_t earliest = ffl_max(0, input->size - state->start - FFL_MAX_TRAILER_SIZE);

    ffl_input_seek(input, state->start + earliest / state->frame_size * state->frame_size);
    FFL_TRY(ffl_input_peek(input, SIZE_MAX));
    FFL_TRY(
        ffl_input_skip(input, count_before_trailer(state, input, INT64_MAX) * state->frame_size));
    end_at_trailer(reader, state);
    ffl_input_seek(input, state->start);
    return FFTFLOW_OK;
}

static fftflow_status fit_to_file(fftflow_reader *reader, plain_state *state)
{
    const int64_t size = ffl_max(0, reader->input->size - state->start);
    const int64_t found = size / state->frame_size;
    const int64_t promised = state->layout.frames;

    if (promised > found && state->layout.is_column_major)
        return FFL_REFUSE(reader,
                          "the file is cut short: its header gives %" PRId64
                          " frames, stored by column, but it has the bytes of %" PRId64,
                          promised, found);
    if (promised > found)
        ffl_reader_warn_truncated(reader, promised, found);
    else if (promised == FFL_TO_THE_END && size % state->frame_size != 0)
        warn_of_partial_frame(reader, size % state->frame_size, state->frame_size);
    state->frames = ffl_min(state->frames, found);
    if (state->frames == promised) {
        ffl_input_seek(reader->input, state->start + promised * state->frame_size);
        FFL_TRY(report_rest(reader, state));
        ffl_input_seek(reader->input, state->start);
    }
    return check_start(reader, state);
}

fftflow_status ffl_plain_open_decoder(fftflow_reader *reader, const ffl_plain_layout *layout)
{
    plain_state *state = ffl_reader_attach(reader, &plain_decoder, sizeof *state);

    if (!state)
        return FFL_OUT_OF_MEMORY();
    if (layout->is_column_major)
        FFL_TRY(ffl_input_spool(reader->input));
    reader->info.stream.format = layout->encoding.format;
    state->layout = *layout;
    state->start = reader->input->position;
    state->frame_size =
        ffl_stream_frame_values(&reader->info.stream) * ffl_encoding_size(&layout->encoding);
    state->frames = layout->frames == FFL_TO_THE_END ? INT64_MAX : layout->frames;
    if (reader->input->is_seekable)
        FFL_TRY(layout->is_trailer ? find_trailer(reader, state) : fit_to_file(reader, state));
    if (state->frames != INT64_MAX)
        reader->info.frames = (uint64_t)state->frames;
    return FFTFLOW_OK;
}
