/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "jobs/array_axes.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "file_types.h"
#include "jobs/drawing.h"
#include "jobs/output.h"

/* That of a stream's spectrum. */
#define MOST_HZ_ROWS (1 << 24)

struct labelled {
    struct array_job *job;
    const fftflow_array_info *array;
    uint64_t channels;
    double rate;            /* or 0 */
    fftflow_reader *reader; /* of the input, for its names and its tuning; or NULL */
    const fftflow_file_info *info;
};

/* An array has only its numbers. What cannot be read again as a signal has no more to say. */
static void reopen_input(struct labelled *self)
{
    fftflow_read_settings settings = args_read_settings(self->job->args, (fftflow_listener){0});

    settings.rate = self->rate > 0 ? self->rate : 1;
    if (file_is_stream(self->job->input) ||
        fftflow_reader_open(self->job->input, &settings, &self->reader) != FFTFLOW_OK)
        return;
    if (fftflow_reader_get_info(self->reader)->stream.channels == self->channels)
        self->info = fftflow_reader_get_info(self->reader);
}

static double centre_frequency(const struct labelled *self)
{
    return self->info ? self->info->stream.centre_frequency : 0;
}

/* Gives the first `bins` as a frame has them: (channels, bins). The caller frees it. */
static void *gather_bins(const struct labelled *self, uint64_t bins)
{
    const size_t size = 2 * (self->array->format == FFTFLOW_F32 ? sizeof(float) : sizeof(double));
    char *frame = calloc(bins * self->channels, size);

    for (uint64_t bin = 0; frame && bin < bins; bin++)
        for (uint64_t channel = 0; channel < self->channels; channel++)
            memcpy(frame + (channel * bins + bin) * size,
                   (const char *)self->array->data + (bin * self->channels + channel) * size, size);
    if (!frame)
        failure_out_of_memory(&self->job->failure);
    return frame;
}

static bool draw(const struct labelled *self, struct plot_request plot, const void *data,
                 uint64_t frames)
{
    struct array_job *job = self->job;
    struct drawing_request request = {job->args,
                                      job->input,
                                      job->output,
                                      self->info,
                                      .plot = plot,
                                      .rate = self->rate,
                                      .listener = job->listener};
    struct drawing *drawing = NULL;

    request.plot.format = self->array->format;
    if (!job->work->gives_signal)
        text_append(request.details, sizeof request.details, "%stransform of %" PRIu64 " samples",
                    self->rate > 0 ? ", " : "", job->input_rows);
    bool ok = drawing_open(&request, &drawing, &job->failure);
    if (ok)
        drawing_add(drawing, data, frames);
    ok = ok && drawing_commit(drawing, plot.seconds, NULL, &job->failure);
    drawing_close(drawing);
    return ok;
}

static bool draw_signal(const struct labelled *self)
{
    const fftflow_array_info *array = self->array;
    const fftflow_stream signal = {FFTFLOW_SIGNAL, array->format, self->channels, self->rate,
                                   array->is_complex};
    struct plot_request plot = {.seconds = (double)array->shape[0] / self->rate};

    return failure_check(&self->job->failure, fftflow_stream_get_shape(&signal, &plot.shape),
                         path_output_name(self->job->output)) &&
           draw(self, plot, array->data, array->shape[0]);
}

/* The negative frequencies of a real signal only mirror the others, and hold half of each tone. */
static bool draw_spectrum(const struct labelled *self)
{
    const bool is_iq = self->job->is_input_complex;
    const uint64_t length = self->job->input_rows, bins = is_iq ? length : length / 2 + 1;
    const double gain = 1 / ((double)length * (double)length);
    const struct plot_request plot = {
        .shape = {.period = {0, 1},
                  .start = {0, 1},
                  .quantity = "amplitude",
                  .unit = "",
                  .is_complex = true,
                  .axis_count = 2,
                  .axes = {{"channel", "", self->channels, 1, 1},
                           {"frequency", self->rate > 0 ? "Hz" : "cycles per sample", bins,
                            centre_frequency(self),
                            (self->rate > 0 ? self->rate : 1) / (double)length, is_iq}}},
        .tones = {is_iq ? gain : 4 * gain, gain, length % 2 == 0},
    };
    void *frame = gather_bins(self, bins);
    const bool ok = frame && draw(self, plot, frame, 1);

    free(frame);
    return ok;
}

/* To the writer, it is the transfer function of which the signal is the impulse response. */
static bool write_table(const struct labelled *self)
{
    struct array_job *job = self->job;
    const uint64_t length = job->input_rows, bins = self->array->shape[0];
    const char *type = args_output_type(job->args);
    const fftflow_write_settings settings = {
        .stream = {FFTFLOW_SPECTRUM, self->array->format, self->channels, self->rate,
                   .iq = !args_has(job->args, "half"), .values = FFTFLOW_VALUES_TRANSFER,
                   .window = FFTFLOW_WINDOW_RECTANGULAR, .bins = bins, .fft_size = length,
                   .hop = length, .average = FFTFLOW_UNKNOWN, .reference = 1,
                   .centre_frequency = centre_frequency(self)},
        .metadata_from = self->info ? self->reader : NULL,
        .listener = job->listener,
        .type = !type && !file_is_table(job->output) ? "csv" : type,
    };
    struct output *output = NULL;
    void *frame = gather_bins(self, bins);
    const bool ok = frame && output_open(job->output, &settings, &output, &job->failure) &&
                    failure_check(&job->failure, output_write(output, frame, 1), NULL) &&
                    failure_check(&job->failure, output_commit(output, length), NULL);

    output_close(output);
    free(frame);
    return ok;
}

bool array_save_with_axes(struct array_job *job, const fftflow_array *result)
{
    const fftflow_array_info *array = fftflow_array_get_info(result);
    const bool is_picture = args_has_picture(job->args, job->output);
    struct labelled self = {job, array,
                            (array->shape[1] ? array->shape[1] : 1) *
                                (array->shape[2] ? array->shape[2] : 1),
                            array->rate > 0 ? array->rate : args_number(job->args, "rate", 0)};

    job->format = array->format;
    if (self.rate == 0 && (!is_picture || job->work->gives_signal))
        return failure_set(&job->failure, FFTFLOW_ERROR_DATA,
                           "%s gives no sample rate, which %s needs; use --rate",
                           path_input_name(job->input), is_picture ? "an axis of time" : "--hz");
    if (!is_picture && (job->input_rows < 2 || job->input_rows > MOST_HZ_ROWS))
        return failure_set(&job->failure, FFTFLOW_ERROR_DATA,
                           "%s: --hz takes from 2 to %d samples, not %" PRIu64,
                           path_input_name(job->input), MOST_HZ_ROWS, job->input_rows);
    reopen_input(&self);

    const bool ok = !is_picture               ? write_table(&self)
                    : job->work->gives_signal ? draw_signal(&self)
                                              : draw_spectrum(&self);
    fftflow_reader_close(self.reader);
    return ok;
}
