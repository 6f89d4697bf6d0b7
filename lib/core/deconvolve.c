/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Deconvolution by regularised division of whole spectra, in f64, a channel at a time. The
 * transforms are long enough that what precedes the response, such as the harmonics of a sweep,
 * does not wrap into it.
 */
#include <fftflow/complex.h>
#include <float.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "core/transform.h"

/* Shares of the reference's highest power. */
#define LEAST_EPSILON 1e-24
#define MOST_EPSILON 1e-2
/* The noise that falls before the response is only a part of it, and its median is low. */
#define NOISE_MARGIN 8
#define NOISE_BINS 4096
#define TRANSFORMS_PER_CHANNEL 4

typedef struct deconvolution {
    const fftflow_deconvolve_settings *settings;
    const fftflow_array_info *recording;
    const fftflow_array_info *reference;
    bool is_complex;
    int64_t length;
    int64_t size;
    int64_t bins;
    fftflow_device *device;
    fftflow_array_info response;
    void *taps;

    fftflow_array *sent;  /* the spectrum of the reference, */
    double sent_peak;     /* which was divided by this, */
    double highest_power; /* and has this in a bin */
    fftflow_array *heard; /* likewise the recording */
    double heard_peak;
    fftflow_array *estimate;
} deconvolution;

static const fftflow_complex *bins_of(const fftflow_array *spectrum)
{
    return fftflow_array_get_info(spectrum)->data;
}

static fftflow_status check_signal(const fftflow_array_info *signal)
{
    if (signal->shape[0] == 0)
        return FFL_FAIL(FFTFLOW_ERROR_DATA, "%s: there are no frames", signal->name);
    if (signal->shape[2])
        return FFL_FAIL(FFTFLOW_ERROR_DATA, "%s: a signal has one or two dimensions, not three",
                        signal->name);
    return ffl_array_check_finite(signal, "frame");
}

static fftflow_status check(const deconvolution *self)
{
    const fftflow_array_info *recording = self->recording;
    const fftflow_array_info *reference = self->reference;
    const int64_t channels = ffl_array_columns(reference);

    if (self->settings->precision && !ffl_format_is_float(self->settings->precision))
        return FFL_FAIL(FFTFLOW_ERROR_INVALID, "the precision must be f32 or f64");
    if (!(self->settings->epsilon >= 0 && self->settings->epsilon <= 1))
        return FFL_FAIL(FFTFLOW_ERROR_INVALID, "epsilon must be from 0 to 1, not %g",
                        self->settings->epsilon);
    FFL_TRY(check_signal(recording));
    FFL_TRY(check_signal(reference));
    if (recording->rate > 0 && reference->rate > 0 && recording->rate != reference->rate)
        return FFL_FAIL(FFTFLOW_ERROR_DATA, "%s is at %.10g Hz, but its reference %s at %.10g Hz",
                        recording->name, recording->rate, reference->name, reference->rate);
    if (channels != 1 && channels != ffl_array_columns(recording))
        return FFL_FAIL(FFTFLOW_ERROR_DATA,
                        "%s: the reference has %" PRId64 " channels, and the recording %" PRId64,
                        reference->name, channels, ffl_array_columns(recording));
    if (self->settings->length > recording->shape[0])
        return FFL_FAIL(FFTFLOW_ERROR_DATA,
                        "%s: %" PRIu64 " frames cannot hold a response with a length of %" PRIu64,
                        recording->name, recording->shape[0], self->settings->length);
    return FFTFLOW_OK;
}

/* The least even size from `least` on whose factors are 2, 3 and 5. */
static int64_t fast_size(int64_t least)
{
    int64_t best = INT64_MAX;

    for (int64_t fives = 2; fives < 5 * least; fives *= 5) {
        for (int64_t threes = fives; threes < 5 * least; threes *= 3)
            best = ffl_min(best, threes * ffl_ceil_pow2(ffl_ceil_div(least, threes)));
    }
    return best;
}

static int64_t default_length(const deconvolution *self)
{
    const int64_t recorded = (int64_t)self->recording->shape[0];
    int64_t values = ffl_array_values(self->reference);
    const int64_t width = values / (int64_t)self->reference->shape[0];

    while (values > 1 && ffl_array_value(self->reference, values - 1) == 0)
        values--;

    const int64_t sounding = ffl_ceil_div(values, width);
    return recorded > sounding ? recorded - sounding + 1 : recorded;
}

/* Takes `data`, which may be NULL for want of memory, and replaces `*result`. */
static fftflow_status transform(const deconvolution *self, void *data, bool inverse,
                                fftflow_array **result)
{
    const fftflow_transform_settings settings = {
        .inverse = inverse, .half = !self->is_complex, .device = self->device};
    const fftflow_array_info info = {.format = FFTFLOW_F64,
                                     .is_complex = inverse || self->is_complex,
                                     .shape = {(uint64_t)(inverse ? self->bins : self->size)},
                                     .name = self->recording->name};
    fftflow_array *input = NULL;

    fftflow_array_unref(*result);
    *result = NULL;
    if (!data)
        return FFL_OUT_OF_MEMORY();
    FFL_TRY(ffl_array_adopt(&info, data, &input));

    const fftflow_status status = fftflow_transform(&settings, input, result);
    fftflow_array_unref(input);
    return status;
}

static int64_t parts_of(const deconvolution *self)
{
    return self->is_complex ? 2 : 1;
}

/* Of a channel over its peak, so that no power overflows or vanishes. */
static fftflow_status find_spectrum(const deconvolution *self, const fftflow_array_info *signal,
                                    int64_t channel, double *peak, fftflow_array **spectrum)
{
    const int64_t parts = signal->is_complex ? 2 : 1;
    const int64_t width = ffl_array_columns(signal) * parts;
    const int64_t count = self->size * parts_of(self);
    double *padded = calloc((size_t)count, sizeof *padded);

    *peak = 0;
    if (!padded)
        return FFL_OUT_OF_MEMORY();
    for (int64_t frame = 0; frame < (int64_t)signal->shape[0]; frame++) {
        for (int64_t part = 0; part < parts; part++) {
            const double value = ffl_array_value(signal, frame * width + channel * parts + part);
            padded[frame * parts_of(self) + part] = value;
            *peak = fmax(*peak, fabs(value));
        }
    }
    for (int64_t i = 0; *peak > 0 && i < count; i++)
        padded[i] /= *peak;
    return transform(self, padded, false, spectrum);
}

static fftflow_status take_reference(deconvolution *self, int64_t channel)
{
    FFL_TRY(find_spectrum(self, self->reference, channel, &self->sent_peak, &self->sent));
    if (self->sent_peak == 0)
        return FFL_FAIL(FFTFLOW_ERROR_DATA, "%s: channel %" PRId64 " of the reference is silent",
                        self->reference->name, channel + 1);

    const fftflow_complex *sent = bins_of(self->sent);
    self->highest_power = 0;
    for (int64_t i = 0; i < self->bins; i++)
        self->highest_power = fmax(self->highest_power, fftflow_cnorm(sent[i]));
    return FFTFLOW_OK;
}

static fftflow_status divide(deconvolution *self, double epsilon)
{
    const fftflow_complex *sent = bins_of(self->sent);
    const fftflow_complex *heard = bins_of(self->heard);
    fftflow_complex *ratio = malloc((size_t)self->bins * sizeof *ratio);

    for (int64_t i = 0; ratio && i < self->bins; i++)
        ratio[i] = fftflow_cdiv_real(fftflow_cmul(heard[i], fftflow_conj(sent[i])),
                                     fftflow_cnorm(sent[i]) + epsilon * self->highest_power);
    return transform(self, ratio, true, &self->estimate);
}

static int compare_doubles(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/*
 * Wiener's choice: the power of the noise over that of the response. No room answers before it is
 * asked, so what plain division puts at negative times comes from the noise.
 */
static fftflow_status choose_epsilon(deconvolution *self, double *epsilon)
{
    const int64_t causal = (int64_t)self->recording->shape[0] * parts_of(self);
    const int64_t count = self->size * parts_of(self);
    const int64_t picked = ffl_min(NOISE_BINS, self->bins);
    double noise[NOISE_BINS];
    double sent_energy = 0;
    double heard_energy = DBL_MIN;

    FFL_TRY(divide(self, LEAST_EPSILON));

    const double *estimate = fftflow_array_get_info(self->estimate)->data;
    double *early = calloc((size_t)count, sizeof *early);
    if (early)
        memcpy(early + causal, estimate + causal, (size_t)(count - causal) * sizeof *early);
    FFL_TRY(transform(self, early, false, &self->estimate));

    const fftflow_complex *sent = bins_of(self->sent);
    const fftflow_complex *heard = bins_of(self->heard);
    for (int64_t i = 0; i < picked; i++) {
        const int64_t bin = i * self->bins / picked;
        noise[i] = fftflow_cnorm(fftflow_cmul(bins_of(self->estimate)[bin], sent[bin]));
    }
    qsort(noise, (size_t)picked, sizeof *noise, compare_doubles);
    for (int64_t i = 0; i < self->bins; i++) {
        sent_energy += fftflow_cnorm(sent[i]);
        heard_energy += fftflow_cnorm(heard[i]);
    }
    *epsilon = NOISE_MARGIN * noise[picked / 2] / heard_energy * sent_energy / self->highest_power;
    *epsilon = fmax(LEAST_EPSILON, fmin(*epsilon, MOST_EPSILON));
    return FFTFLOW_OK;
}

static void keep_estimate(const deconvolution *self, int64_t channel)
{
    const double *estimate = fftflow_array_get_info(self->estimate)->data;
    const int64_t parts = parts_of(self);
    const int64_t width = ffl_array_columns(self->recording) * parts;
    const double most = self->response.format == FFTFLOW_F32 ? FLT_MAX : DBL_MAX;

    for (int64_t i = 0; i < self->length * parts; i++) {
        const int64_t place = i / parts * width + channel * parts + i % parts;
        const double tap =
            fmax(-most, fmin(estimate[i] * self->heard_peak / self->sent_peak, most));

        if (self->response.format == FFTFLOW_F32)
            ((float *)self->taps)[place] = (float)tap;
        else
            ((double *)self->taps)[place] = tap;
    }
}

static fftflow_status solve_channel(deconvolution *self, int64_t channel)
{
    double epsilon = self->settings->epsilon;

    if (channel < ffl_array_columns(self->reference))
        FFL_TRY(take_reference(self, channel));
    FFL_TRY(find_spectrum(self, self->recording, channel, &self->heard_peak, &self->heard));
    if (self->heard_peak == 0)
        ffl_notify(&self->settings->listener, FFTFLOW_WARNING, "%s: channel %" PRId64 " is silent",
                   self->recording->name, channel + 1);
    if (epsilon == 0)
        FFL_TRY(choose_epsilon(self, &epsilon));
    FFL_TRY(divide(self, epsilon));
    keep_estimate(self, channel);
    return FFTFLOW_OK;
}

static fftflow_status open_device(deconvolution *self)
{
    const fftflow_deconvolve_settings *settings = self->settings;
    const ffl_plan_spec spec = {FFL_TRANSFORM_ANALYSE, FFTFLOW_F64, self->size, self->is_complex,
                                1};
    const ffl_job_size one = ffl_transform_job(&spec, &settings->device_settings);
    const double count = TRANSFORMS_PER_CHANNEL * (double)ffl_array_columns(self->recording) + 1;

    return ffl_transform_device(settings->device, &settings->device_settings,
                                (ffl_job_size){count * one.cpu_seconds, count * one.bytes},
                                &self->device);
}

static fftflow_status run(deconvolution *self)
{
    const fftflow_deconvolve_settings *settings = self->settings;

    FFL_TRY(check(self));
    self->is_complex = self->recording->is_complex || self->reference->is_complex;
    self->length = settings->length ? (int64_t)settings->length : default_length(self);
    self->size = fast_size((int64_t)(self->recording->shape[0] + self->reference->shape[0]));
    self->bins = ffl_bin_count(self->size, self->is_complex);
    self->response = (fftflow_array_info){
        .format = settings->precision ? settings->precision : FFTFLOW_F32,
        .is_complex = self->is_complex,
        .shape = {(uint64_t)self->length, self->recording->shape[1]},
        .rate = fmax(self->recording->rate, self->reference->rate),
        .name = "the response",
    };
    self->taps = calloc((size_t)ffl_array_values(&self->response),
                        (size_t)ffl_format_size(self->response.format));
    if (!self->taps)
        return FFL_OUT_OF_MEMORY();
    FFL_TRY(open_device(self));
    for (int64_t channel = 0; channel < ffl_array_columns(self->recording); channel++)
        FFL_TRY(solve_channel(self, channel));
    return FFTFLOW_OK;
}

fftflow_status fftflow_deconvolve(const fftflow_deconvolve_settings *settings,
                                  const fftflow_array *recording, const fftflow_array *reference,
                                  fftflow_array **response)
{
    static const fftflow_deconvolve_settings defaults = {0};
    deconvolution self = {settings ? settings : &defaults, fftflow_array_get_info(recording),
                          fftflow_array_get_info(reference)};
    const fftflow_status status = run(&self);

    *response = NULL;
    fftflow_array_unref(self.sent);
    fftflow_array_unref(self.heard);
    fftflow_array_unref(self.estimate);
    fftflow_device_unref(self.device);
    if (status == FFTFLOW_OK)
        return ffl_array_adopt(&self.response, self.taps, response);
    free(self.taps);
    return status;
}
