/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Draws a job's results. */
#include <inttypes.h>
#include <math.h>

#include "file_types.h"
#include "jobs/drawing.h"
#include "jobs/sink.h"

struct picture {
    const struct sink_request *request;
    struct drawing *drawing;
    bool is_spectrogram;
};

static void describe(const struct sink_request *request, char *text, size_t size)
{
    const fftflow_stream *stream = &request->stream;
    const uint64_t origin = stream->reference ? request->channel_origins[stream->reference - 1] : 0;

    text_append(text, size, "%s", stream->iq ? " IQ" : "");
    if (stream->kind == FFTFLOW_SPECTRUM && stream->values != FFTFLOW_VALUES_CORRELATION)
        text_append(text, size, ", %s window of %" PRIu64, fftflow_window_name(stream->window),
                    stream->fft_size);
    if (stream->reference)
        text_append(text, size, ", against channel %" PRIu64, origin ? origin : stream->reference);
}

static double expect_seconds(const fftflow_file_info *input)
{
    const uint64_t frames =
        input->stream.kind == FFTFLOW_SIGNAL ? input->frames : input->signal_frames;

    return frames == FFTFLOW_UNKNOWN ? 0 : (double)frames / input->stream.rate;
}

static bool open_picture(void *state, const struct sink_request *request, fftflow_format *format,
                         struct failure *failure)
{
    struct picture *picture = state;
    const fftflow_stream *stream = &request->stream;
    const fftflow_file_info *input = fftflow_reader_get_info(request->reader);
    struct drawing_request wanted = {
        request->args,
        request->input,
        request->output,
        input,
        request->channel_origins,
        .plot = {.format = stream->format,
                 .seconds = expect_seconds(input),
                 .reference = stream->reference,
                 .is_windowed = stream->window != FFTFLOW_WINDOW_RECTANGULAR,
                 .is_spectrogram = picture->is_spectrogram},
        .rate = stream->rate,
        .listener = request->listener,
    };

    /* A real tone's power is half its amplitude squared, but at the ends it is all of that. */
    if (picture->is_spectrogram)
        wanted.plot.tones = stream->iq ? (struct tone_scaling){1, 1}
                                       : (struct tone_scaling){2, 1, stream->fft_size % 2 == 0};
    picture->request = request;
    *format = stream->format;
    describe(request, wanted.details, sizeof wanted.details);
    return failure_check(failure, fftflow_stream_get_shape(stream, &wanted.plot.shape), NULL) &&
           drawing_open(&wanted, &picture->drawing, failure);
}

static bool open_spectrogram(void *state, const struct sink_request *request,
                             fftflow_format *format, struct failure *failure)
{
    ((struct picture *)state)->is_spectrogram = true;
    return open_picture(state, request, format, failure);
}

static fftflow_status add_to_picture(void *state, const void *data, uint64_t frames)
{
    drawing_add(((struct picture *)state)->drawing, data, frames);
    return FFTFLOW_OK;
}

static bool commit_picture(void *state, uint64_t signal_frames, struct sink_level *level,
                           struct failure *failure)
{
    const struct picture *picture = state;
    const struct sink_request *request = picture->request;
    const double frames = signal_frames == FFTFLOW_UNKNOWN ? 0 : (double)signal_frames;
    double peak_db = 0;

    if (!drawing_commit(picture->drawing, frames / request->stream.rate,
                        picture->is_spectrogram ? &peak_db : NULL, failure))
        return false;
    if (picture->is_spectrogram)
        level->peak = pow(10, peak_db / 20);
    level->has_units = file_has_units(request->input) ||
                       (request->stream.kind != FFTFLOW_SIGNAL && !picture->is_spectrogram);
    return true;
}

static void close_picture(void *state)
{
    drawing_close(((struct picture *)state)->drawing);
}

const struct sink_type picture_sink = {sizeof(struct picture), open_picture, add_to_picture,
                                       commit_picture, close_picture};
const struct sink_type spectrogram_sink = {sizeof(struct picture), open_spectrogram, add_to_picture,
                                           commit_picture, close_picture};
