/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "stages/denoise/profile.h"

#include <fftflow/complex.h>
#include <inttypes.h>
#include <stdlib.h>

#include "base/array.h"
#include "stages/framing.h"

#define MOST_RATE_RATIO 64
#define BATCH_BINS (1 << 17)

/*
 * Frames of the noise go through the device a batch at a time, in f64, from host memory. At another
 * rate they last as long as the spectrum's, so that their bins are at the same frequencies.
 */
typedef struct meter {
    ffl_runtime *runtime;
    const fftflow_stream *spectrum;
    const fftflow_array_info *noise;
    int64_t size;
    int64_t bins;
    int64_t hop;
    int64_t frames;

    int64_t batch;
    ffl_ring ring;
    void *window;
    void *spectra;
    ffl_plan *plan;
} meter;

static double rate_ratio(const fftflow_array_info *noise, const fftflow_stream *spectrum)
{
    return noise->rate > 0 ? noise->rate / spectrum->rate : 1;
}

static int64_t window_size(const fftflow_array_info *noise, const fftflow_stream *spectrum)
{
    return ffl_max(2, llround((double)spectrum->fft_size * rate_ratio(noise, spectrum)));
}

fftflow_status ffl_profile_check(const fftflow_array_info *noise, const fftflow_stream *spectrum)
{
    const int64_t channels = ffl_array_columns(noise);
    const double ratio = rate_ratio(noise, spectrum);

    if (noise->is_complex != spectrum->iq)
        return FFL_FAIL(FFTFLOW_ERROR_DATA, "%s: the noise sample is %s, but the signal is %s",
                        noise->name, noise->is_complex ? "IQ" : "real",
                        spectrum->iq ? "IQ" : "real");
    if (channels != 1 && channels != (int64_t)spectrum->channels)
        return FFL_FAIL(FFTFLOW_ERROR_DATA,
                        "%s: the noise sample has %" PRId64 " channels, and the signal %" PRIu64,
                        noise->name, channels, spectrum->channels);
    if (ratio > MOST_RATE_RATIO || ratio < 1.0 / MOST_RATE_RATIO)
        return FFL_FAIL(FFTFLOW_ERROR_DATA,
                        "%s: the noise sample is at %.10g Hz and the signal at %.10g Hz, too far "
                        "apart",
                        noise->name, noise->rate, spectrum->rate);
    if ((int64_t)noise->shape[0] < window_size(noise, spectrum))
        return FFL_FAIL(FFTFLOW_ERROR_DATA,
                        "%s: the noise sample has %" PRIu64 " frames, and needs the %" PRId64
                        " of one window",
                        noise->name, noise->shape[0], window_size(noise, spectrum));
    return ffl_array_check_finite(noise, "frame");
}

static fftflow_status pin(const meter *self, int64_t doubles, void **memory)
{
    return FFL_CALL(self->runtime->context, allocate, FFL_PINNED, doubles * (int64_t)sizeof(double),
                    memory);
}

/* The spectrum's window, stretched to the meter's size with its sum kept. */
static fftflow_status fill_window(const meter *self)
{
    const int64_t size = (int64_t)self->spectrum->fft_size;
    const double step = (double)size / (double)self->size;
    double *window = ffl_window_values(self->spectrum);

    if (!window)
        return FFTFLOW_ERROR_MEMORY;
    for (int64_t i = 0; i < self->size; i++) {
        const int64_t below = i * size / self->size;
        const double share = (double)i * step - (double)below;
        ((double *)self->window)[i] =
            step * ((1 - share) * window[below] + share * window[(below + 1) % size]);
    }
    free(window);
    return FFTFLOW_OK;
}

static fftflow_status equip(meter *self)
{
    const int64_t channels = ffl_array_columns(self->noise);

    self->batch = ffl_clamp(BATCH_BINS / (channels * self->bins), 1, self->frames);
    self->ring.rows = channels * (self->spectrum->iq ? 2 : 1);
    self->ring.capacity = ffl_round_up(self->size + (self->batch - 1) * self->hop, 32);
    FFL_TRY(pin(self, self->ring.rows * self->ring.capacity, &self->ring.data));
    FFL_TRY(pin(self, 2 * self->batch * channels * self->bins, &self->spectra));
    FFL_TRY(pin(self, self->size, &self->window));
    FFL_TRY(fill_window(self));

    const ffl_plan_spec spec = {FFL_TRANSFORM_ANALYSE, FFTFLOW_F64, self->size, self->spectrum->iq,
                                self->batch * channels};
    return FFL_CALL(self->runtime->context, plan_new, &spec, &self->plan);
}

static fftflow_status analyse(const meter *self, int64_t first_frame, int64_t frames)
{
    const int64_t samples = self->size + (frames - 1) * self->hop;
    const int64_t first = first_frame * self->hop;
    const ffl_ring *ring = &self->ring;
    const ffl_op op = {FFL_OP_ANALYSE, FFTFLOW_F64,
                       .analyse = {.plan = self->plan,
                                   .from = {*ring, 0, samples},
                                   .hop = self->hop,
                                   .frames = frames,
                                   .window = self->window,
                                   .spectra = self->spectra}};

    for (int64_t row = 0; row < ring->rows; row++) {
        for (int64_t i = 0; i < samples; i++)
            ((double *)ring->data)[row * ring->capacity + i] =
                ffl_array_value(self->noise, (first + i) * ring->rows + row);
    }

    const fftflow_status ran = FFL_ON(self->runtime->queue, run, &op);
    const fftflow_status synced = ffl_queue_sync(self->runtime->queue);
    return ran == FFTFLOW_OK ? synced : ran;
}

/* Adds a row of the noise to that of the spectrum, as far as both have the frequencies. */
static void add_row(const meter *self, const fftflow_complex *row, double *powers)
{
    const int64_t bins = (int64_t)self->spectrum->bins;
    const int64_t shared = ffl_min(bins, self->bins);
    const int64_t negative = self->spectrum->iq ? shared / 2 : 0;

    for (int64_t i = 0; i < shared - negative; i++)
        powers[i] += fftflow_cnorm(row[i]) / (double)self->frames;
    for (int64_t i = 1; i <= negative; i++)
        powers[bins - i] += fftflow_cnorm(row[self->bins - i]) / (double)self->frames;
}

static fftflow_status measure(meter *self, double *powers)
{
    const int64_t channels = ffl_array_columns(self->noise);
    const int64_t bins = (int64_t)self->spectrum->bins;

    FFL_TRY(equip(self));
    for (int64_t first = 0; first < self->frames; first += self->batch) {
        const int64_t frames = ffl_min(self->batch, self->frames - first);
        const fftflow_complex *spectra = self->spectra;

        FFL_TRY(analyse(self, first, frames));
        for (int64_t row = 0; row < frames * channels; row++)
            add_row(self, spectra + row * self->bins, powers + row % channels * bins);
    }
    for (int64_t i = channels * bins; i < (int64_t)self->spectrum->channels * bins; i++)
        powers[i] = powers[i - bins];
    return FFTFLOW_OK;
}

fftflow_status ffl_profile_measure(const fftflow_array_info *noise, const fftflow_stream *spectrum,
                                   ffl_runtime *runtime, double *powers)
{
    const int64_t size = window_size(noise, spectrum);
    meter self = {
        runtime, spectrum, noise, size, ffl_bin_count(size, spectrum->iq), ffl_max(1, size / 4)};

    self.frames = 1 + ((int64_t)noise->shape[0] - size) / self.hop;
    if (size < (int64_t)spectrum->fft_size)
        ffl_notify(&runtime->listener, FFTFLOW_WARNING,
                   "%s: the noise sample is at %.10g Hz and the signal at %.10g Hz, so nothing is "
                   "removed above %.10g Hz",
                   noise->name, noise->rate, spectrum->rate, noise->rate / 2);

    const fftflow_status status = measure(&self, powers);
    ffl_plan_free(self.plan);
    ffl_release(runtime->context, FFL_PINNED, self.ring.data);
    ffl_release(runtime->context, FFL_PINNED, self.spectra);
    ffl_release(runtime->context, FFL_PINNED, self.window);
    return status;
}
