/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "stages/profile.h"

#include <fftflow/complex.h>
#include <inttypes.h>
#include <stdlib.h>

#include "base/array.h"
#include "stages/convolve/resample.h"
#include "stages/framing.h"

#define MOST_RATE_RATIO 64
#define BATCH_BINS (1 << 17)

/* Frames of the noise go through the device a batch at a time, in f64, from host memory. */
typedef struct meter {
    ffl_site *site;
    const fftflow_stream *spectrum;
    const fftflow_array_info *noise;
    int64_t first_sample;
    int64_t frames;
    double scale;

    int64_t hop;
    int64_t batch;
    ffl_ring ring;
    void *window;
    void *spectra;
    ffl_plan *plan;
} meter;

static double rate_ratio(const fftflow_array_info *noise, const fftflow_stream *spectrum)
{
    return noise->rate > 0 ? spectrum->rate / noise->rate : 1;
}

static int64_t resampled_length(const fftflow_array_info *noise, const fftflow_stream *spectrum)
{
    return (int64_t)((double)noise->shape[0] * rate_ratio(noise, spectrum));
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
                        "apart to resample",
                        noise->name, noise->rate, spectrum->rate);
    if (resampled_length(noise, spectrum) < (int64_t)spectrum->fft_size)
        return FFL_FAIL(FFTFLOW_ERROR_DATA,
                        "%s: the noise sample has %" PRId64
                        " frames at the signal's rate, and needs the %" PRIu64 " of one window",
                        noise->name, resampled_length(noise, spectrum), spectrum->fft_size);
    return ffl_array_check_finite(noise, "frame");
}

static fftflow_status pin(const meter *self, int64_t doubles, void **memory)
{
    return FFL_CALL(self->site->context, allocate, FFL_PINNED, doubles * (int64_t)sizeof(double),
                    memory);
}

static fftflow_status equip(meter *self)
{
    const int64_t size = (int64_t)self->spectrum->fft_size;
    const int64_t channels = ffl_array_columns(self->noise);
    const int64_t bins = channels * (int64_t)self->spectrum->bins;

    self->batch = ffl_clamp(BATCH_BINS / bins, 1, self->frames);
    self->ring.rows = channels * (self->spectrum->iq ? 2 : 1);
    self->ring.capacity = ffl_round_up(size + (self->batch - 1) * self->hop, 32);
    FFL_TRY(pin(self, self->ring.rows * self->ring.capacity, &self->ring.data));
    FFL_TRY(pin(self, 2 * self->batch * bins, &self->spectra));
    FFL_TRY(pin(self, size, &self->window));

    double *window = ffl_window_values(self->spectrum);
    if (!window)
        return FFTFLOW_ERROR_MEMORY;
    for (int64_t i = 0; i < size; i++)
        ((double *)self->window)[i] = window[i] * self->scale;
    free(window);

    const ffl_plan_spec spec = {FFL_TRANSFORM_ANALYSE, FFTFLOW_F64, size, self->spectrum->iq,
                                self->batch * channels};
    return FFL_CALL(self->site->context, plan_new, &spec, &self->plan);
}

static fftflow_status analyse(const meter *self, int64_t first_frame, int64_t frames)
{
    const int64_t samples = (int64_t)self->spectrum->fft_size + (frames - 1) * self->hop;
    const int64_t first = self->first_sample + first_frame * self->hop;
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

    const fftflow_status ran = FFL_ON(self->site->queue, run, &op);
    const fftflow_status synced = ffl_queue_sync(self->site->queue);
    return ran == FFTFLOW_OK ? synced : ran;
}

static fftflow_status measure(meter *self, double *powers)
{
    const int64_t noise_bins = ffl_array_columns(self->noise) * (int64_t)self->spectrum->bins;
    const int64_t all_bins = (int64_t)(self->spectrum->channels * self->spectrum->bins);

    FFL_TRY(equip(self));
    for (int64_t first = 0; first < self->frames; first += self->batch) {
        const int64_t frames = ffl_min(self->batch, self->frames - first);
        const fftflow_complex *spectra = self->spectra;

        FFL_TRY(analyse(self, first, frames));
        for (int64_t i = 0; i < frames * noise_bins; i++)
            powers[i % noise_bins] += fftflow_cnorm(spectra[i]) / (double)self->frames;
    }
    for (int64_t i = noise_bins; i < all_bins; i++)
        powers[i] = powers[i - noise_bins];
    return FFTFLOW_OK;
}

fftflow_status ffl_profile_measure(const fftflow_array_info *noise, const fftflow_stream *spectrum,
                                   ffl_site *site, double *powers)
{
    const int64_t size = (int64_t)spectrum->fft_size;
    /* The resampler keeps a filter's gain, which lowers a signal by this much. */
    meter self = {site, spectrum, noise, .scale = rate_ratio(noise, spectrum)};
    fftflow_array *resampled = NULL;

    self.hop = ffl_max(1, size / 4);
    self.frames = 1 + (resampled_length(noise, spectrum) - size) / self.hop;
    if (self.scale != 1) {
        FFL_TRY(ffl_resample_filter(noise, spectrum->rate, &resampled, &self.first_sample));
        self.noise = fftflow_array_get_info(resampled);
        ffl_notify(&site->listener, FFTFLOW_INFO, "%s: resampled from %.10g Hz to %.10g Hz",
                   noise->name, noise->rate, spectrum->rate);
    }

    const fftflow_status status = measure(&self, powers);
    ffl_plan_free(self.plan);
    ffl_release(site->context, FFL_PINNED, self.ring.data);
    ffl_release(site->context, FFL_PINNED, self.spectra);
    ffl_release(site->context, FFL_PINNED, self.window);
    fftflow_array_unref(resampled);
    return status;
}
