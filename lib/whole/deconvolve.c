/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Deconvolution in f64, a channel at a time. The transforms are long enough that what precedes the
 * response, such as the harmonics of a sweep, does not wrap into it.
 *
 * Regularised division gives a response without the frequencies that the reference lacks, which
 * rings before time 0. Cutting that off would spoil the reference's own band, so the division is
 * only the first guess at the least-squares response among those that begin at time 0.
 */
#include <float.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "whole/coverage.h"
#include "whole/toeplitz.h"
#include "whole/trim.h"

/* Shares of the reference's highest power. Below the least, rounding would undo the solver. */
#define PLAIN_EPSILON 1e-24
#define LEAST_EPSILON 1e-12
#define MOST_EPSILON 1e-2
/* The median of the noise at negative times underestimates the whole noise by up to this. */
#define NOISE_MARGIN 16
#define NOISE_BINS 4096
/* This keeps what a misfit adds to the response under a sixteenth of its energy. */
#define MISFIT_MARGIN 4
#define NOTABLE_MISFIT 1e-3
/* The solver stops this far below what regularising costs anyway. */
#define TOLERANCE 1e-3
/* This whitens a sweep's band and raises nothing outside it, so the peak is the arrival. */
#define ARRIVAL_EPSILON 1e-3
#define USUAL_TRANSFORMS 16

typedef struct deconvolution {
    const fftflow_deconvolve_settings *settings;
    const fftflow_array_info *recording;
    const fftflow_array_info *reference;
    ffl_circle circle;
    int64_t solved_frames;
    fftflow_array_info response;
    void *taps;

    /* The spectra of a channel of each, which was first divided by its peak. */
    fftflow_array *sent;
    double sent_peak;
    double sent_energy;
    double highest_power;
    fftflow_array *heard;
    double heard_peak;
    double heard_energy;

    fftflow_array *estimate;
    double *powers;
    double *solution;
    bool is_incomplete; /* the recording lacks an end of the reference, and the user knows */
} deconvolution;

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

    FFL_TRY(FFL_CHECK_RESERVED(fftflow_deconvolve_settings, self->settings));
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

/* The longest response that the recording can hold whole. */
static int64_t default_length(const deconvolution *self)
{
    const int64_t recorded = (int64_t)self->recording->shape[0];
    const int64_t sounding = ffl_sounding_frames(self->reference);

    return recorded > sounding ? recorded - sounding + 1 : recorded;
}

/* Of a channel over its peak, so that no power overflows or vanishes. */
static fftflow_status find_spectrum(const ffl_circle *circle, const fftflow_array_info *signal,
                                    int64_t channel, double *peak, fftflow_array **spectrum)
{
    const int64_t parts = signal->is_complex ? 2 : 1;
    const int64_t width = ffl_array_columns(signal) * parts;
    double *padded = ffl_circle_zeros(circle);

    *peak = 0;
    if (!padded)
        return FFL_OUT_OF_MEMORY();
    for (int64_t frame = 0; frame < (int64_t)signal->shape[0]; frame++) {
        for (int64_t part = 0; part < parts; part++) {
            const double value = ffl_array_value(signal, frame * width + channel * parts + part);
            padded[frame * circle->parts + part] = value;
            *peak = fmax(*peak, fabs(value));
        }
    }
    for (int64_t i = 0; *peak > 0 && i < circle->size * circle->parts; i++)
        padded[i] /= *peak;
    return ffl_circle_transform(circle, padded, false, spectrum);
}

/* Near enough the energy of the signal. */
static double mean_power(const ffl_circle *circle, const fftflow_array *spectrum, double *highest)
{
    const fftflow_complex *bins = ffl_bins_of(spectrum);
    double sum = 0;

    *highest = 0;
    for (int64_t i = 0; i < circle->bins; i++) {
        sum += fftflow_cnorm(bins[i]);
        *highest = fmax(*highest, fftflow_cnorm(bins[i]));
    }
    return sum / (double)circle->bins;
}

static fftflow_status take_reference(deconvolution *self, int64_t channel)
{
    FFL_TRY(find_spectrum(&self->circle, self->reference, channel, &self->sent_peak, &self->sent));
    if (self->sent_peak == 0)
        return FFL_FAIL(FFTFLOW_ERROR_DATA, "%s: channel %" PRId64 " of the reference is silent",
                        self->reference->name, channel + 1);
    self->sent_energy = mean_power(&self->circle, self->sent, &self->highest_power);
    return FFTFLOW_OK;
}

static void regularise(deconvolution *self, double epsilon)
{
    const fftflow_complex *sent = ffl_bins_of(self->sent);

    for (int64_t i = 0; i < self->circle.bins; i++)
        self->powers[i] = fftflow_cnorm(sent[i]) + epsilon * self->highest_power;
}

/* Makes the estimate the correlation of the two signals, if need be divided by the powers. */
static fftflow_status correlate(deconvolution *self, bool divides)
{
    const fftflow_complex *sent = ffl_bins_of(self->sent);
    const fftflow_complex *heard = ffl_bins_of(self->heard);
    fftflow_complex *bins = ffl_circle_zeros(&self->circle);

    for (int64_t i = 0; bins && i < self->circle.bins; i++)
        bins[i] = fftflow_cdiv_real(fftflow_cmul(heard[i], fftflow_conj(sent[i])),
                                    divides ? self->powers[i] : 1);
    return ffl_circle_transform(&self->circle, bins, true, &self->estimate);
}

/* Replaces the estimate with the spectrum of its negative times, tapered so that none leaks. */
static fftflow_status keep_what_is_early(deconvolution *self)
{
    const int64_t first = (int64_t)self->recording->shape[0] * self->circle.parts;
    const int64_t count = self->circle.size * self->circle.parts - first;
    const double *estimate = ffl_samples_of(self->estimate);
    double *early = ffl_circle_zeros(&self->circle);

    for (int64_t i = 0; early && i < count; i++) {
        const double sine = sin(M_PI * ((double)i + 0.5) / (double)count);
        early[i] = estimate[first + i] * (sine * sine) * (sine * sine);
    }
    return ffl_circle_transform(&self->circle, early, false, &self->estimate);
}

static int compare_doubles(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Wiener's choice: the power of the noise over that of the response. */
static double epsilon_for(const deconvolution *self, double noise_power)
{
    const double response_power = self->heard_energy / self->sent_energy;

    return fmax(LEAST_EPSILON,
                fmin(noise_power / response_power / self->highest_power, MOST_EPSILON));
}

/* A response is causal, so what plain division puts at negative times measures the noise. */
static fftflow_status choose_epsilon(deconvolution *self, double *epsilon)
{
    const int64_t picked = ffl_min(NOISE_BINS, self->circle.bins);
    double noise[NOISE_BINS];

    regularise(self, PLAIN_EPSILON);
    FFL_TRY(correlate(self, true));
    FFL_TRY(keep_what_is_early(self));
    for (int64_t i = 0; i < picked; i++) {
        const int64_t bin = i * self->circle.bins / picked;
        noise[i] = fftflow_cnorm(
            fftflow_cmul(ffl_bins_of(self->estimate)[bin], ffl_bins_of(self->sent)[bin]));
    }
    qsort(noise, (size_t)picked, sizeof *noise, compare_doubles);
    *epsilon = epsilon_for(self, NOISE_MARGIN * noise[picked / 2]);
    return FFTFLOW_OK;
}

static fftflow_status solve(deconvolution *self, double epsilon)
{
    regularise(self, epsilon);
    FFL_TRY(correlate(self, true));
    memcpy(self->solution, ffl_samples_of(self->estimate),
           (size_t)(self->solved_frames * self->circle.parts) * sizeof(double));
    FFL_TRY(correlate(self, false));

    const ffl_toeplitz_system system = {&self->circle, self->powers, ffl_samples_of(self->estimate),
                                        self->solved_frames,
                                        TOLERANCE * epsilon * self->heard_energy};
    return ffl_toeplitz_solve(&system, self->solution);
}

/* The mean power of what the solution leaves unexplained in the recording. */
static fftflow_status measure_misfit(deconvolution *self, double *misfit)
{
    double *padded = ffl_circle_zeros(&self->circle);

    if (padded)
        memcpy(padded, self->solution,
               (size_t)(self->solved_frames * self->circle.parts) * sizeof *padded);
    FFL_TRY(ffl_circle_transform(&self->circle, padded, false, &self->estimate));

    const fftflow_complex *response = ffl_bins_of(self->estimate);
    const fftflow_complex *sent = ffl_bins_of(self->sent);
    const fftflow_complex *heard = ffl_bins_of(self->heard);
    *misfit = 0;
    for (int64_t i = 0; i < self->circle.bins; i++)
        *misfit += fftflow_cdist2(fftflow_cmul(response[i], sent[i]), heard[i]);
    *misfit /= (double)self->circle.bins;
    return FFTFLOW_OK;
}

/*
 * Distortion, or a recording that stops too soon, does not show as noise, and the solver would
 * chase it with huge values outside the band. So the misfit counts as noise too.
 */
static fftflow_status solve_unaided(deconvolution *self, int64_t channel)
{
    double epsilon = 0;
    double misfit = 0;

    FFL_TRY(choose_epsilon(self, &epsilon));
    FFL_TRY(solve(self, epsilon));
    FFL_TRY(measure_misfit(self, &misfit));
    if (misfit > NOTABLE_MISFIT * self->heard_energy && !self->is_incomplete)
        ffl_notify(&self->settings->listener, FFTFLOW_WARNING,
                   "%s: %.3g%% of the energy of channel %" PRId64
                   " is no response to the reference: the recording is noisy, distorted, started "
                   "late or cut short",
                   self->recording->name, 100 * fmin(misfit / self->heard_energy, 1), channel + 1);
    if (epsilon_for(self, misfit) <= 2 * epsilon)
        return FFTFLOW_OK;
    return solve(self, epsilon_for(self, MISFIT_MARGIN * misfit));
}

static void keep_solution(const deconvolution *self, int64_t channel)
{
    const int64_t parts = self->circle.parts;
    const int64_t width = ffl_array_columns(self->recording) * parts;
    const double most = self->response.format == FFTFLOW_F32 ? FLT_MAX : DBL_MAX;

    for (int64_t i = 0; i < (int64_t)self->response.shape[0] * parts; i++) {
        const int64_t place = i / parts * width + channel * parts + i % parts;
        const double tap =
            fmax(-most, fmin(self->solution[i] * self->heard_peak / self->sent_peak, most));

        if (self->response.format == FFTFLOW_F32)
            ((float *)self->taps)[place] = (float)tap;
        else
            ((double *)self->taps)[place] = tap;
    }
}

static fftflow_status check_coverage(deconvolution *self, int64_t channel)
{
    if (self->is_incomplete)
        return FFTFLOW_OK;
    regularise(self, ARRIVAL_EPSILON);
    FFL_TRY(correlate(self, true));
    self->is_incomplete = ffl_warn_of_coverage(
        self->recording, self->reference, channel,
        ffl_find_arrival(&self->circle, ffl_samples_of(self->estimate), self->recording),
        &self->settings->listener);
    return FFTFLOW_OK;
}

static fftflow_status solve_channel(deconvolution *self, int64_t channel)
{
    const double epsilon = self->settings->epsilon;
    double highest = 0;

    if (channel < ffl_array_columns(self->reference))
        FFL_TRY(take_reference(self, channel));
    FFL_TRY(
        find_spectrum(&self->circle, self->recording, channel, &self->heard_peak, &self->heard));
    if (self->heard_peak == 0) {
        ffl_notify(&self->settings->listener, FFTFLOW_WARNING, "%s: channel %" PRId64 " is silent",
                   self->recording->name, channel + 1);
        return FFTFLOW_OK;
    }
    self->heard_energy = mean_power(&self->circle, self->heard, &highest);
    FFL_TRY(check_coverage(self, channel));
    FFL_TRY(epsilon > 0 ? solve(self, fmax(epsilon, LEAST_EPSILON)) : solve_unaided(self, channel));
    keep_solution(self, channel);
    return FFTFLOW_OK;
}

static fftflow_status open_device(deconvolution *self)
{
    const fftflow_deconvolve_settings *settings = self->settings;
    const ffl_plan_spec spec = {FFL_TRANSFORM_ANALYSE, FFTFLOW_F64, self->circle.size,
                                self->response.is_complex, 1};
    const ffl_job_size one = ffl_transform_job(&spec, &settings->device_settings);
    const double count = USUAL_TRANSFORMS * (double)ffl_array_columns(self->recording);

    return ffl_transform_device(settings->device, &settings->device_settings,
                                (ffl_job_size){count * one.cpu_seconds, count * one.bytes},
                                &self->circle.device);
}

static fftflow_status run(deconvolution *self)
{
    const fftflow_deconvolve_settings *settings = self->settings;
    const fftflow_array_info *recording = self->recording;

    FFL_TRY(check(self));
    /* Solve for the whole length and cut afterwards, or the cut part would distort the rest. */
    self->solved_frames = ffl_max((int64_t)settings->length, default_length(self));
    self->response = (fftflow_array_info){
        .format = settings->precision ? settings->precision : FFTFLOW_F32,
        .is_complex = recording->is_complex || self->reference->is_complex,
        .shape = {settings->length && !settings->trim ? settings->length
                                                      : (uint64_t)self->solved_frames,
                  recording->shape[1]},
        .rate = fmax(recording->rate, self->reference->rate),
        .name = "the response",
    };
    self->circle = ffl_circle_of(NULL, self->response.is_complex ? 2 : 1,
                                 (int64_t)(recording->shape[0] + self->reference->shape[0]));
    self->taps = calloc((size_t)ffl_array_values(&self->response),
                        (size_t)ffl_format_size(self->response.format));
    self->powers = calloc((size_t)self->circle.bins, sizeof(double));
    self->solution = calloc((size_t)(self->solved_frames * self->circle.parts), sizeof(double));
    if (!self->taps || !self->powers || !self->solution)
        return FFL_OUT_OF_MEMORY();
    FFL_TRY(open_device(self));
    for (int64_t channel = 0; channel < ffl_array_columns(recording); channel++)
        FFL_TRY(solve_channel(self, channel));
    if (settings->trim)
        ffl_trim_response(&self->response, self->taps, (int64_t)settings->length,
                          ffl_sounding_frames(self->reference), &settings->listener);
    return FFTFLOW_OK;
}

fftflow_status fftflow_deconvolve(const fftflow_deconvolve_settings *settings,
                                  const fftflow_array *recording, const fftflow_array *reference,
                                  fftflow_array **response)
{
    static const fftflow_deconvolve_settings defaults = {0};

    FFL_REQUIRE(response);
    *response = NULL;
    FFL_REQUIRE(recording);
    FFL_REQUIRE(reference);
    FFL_TRY(ffl_array_require_host(recording, "deconvolution"));
    FFL_TRY(ffl_array_require_host(reference, "deconvolution"));

    deconvolution self = {settings ? settings : &defaults, fftflow_array_get_info(recording),
                          fftflow_array_get_info(reference)};
    fftflow_status status = run(&self);
    if (status == FFTFLOW_OK)
        status = ffl_array_adopt(&self.response, self.taps, response);
    else
        free(self.taps);
    if (status == FFTFLOW_OK && self.settings->used_device)
        *self.settings->used_device = fftflow_device_ref(self.circle.device);
    fftflow_array_unref(self.sent);
    fftflow_array_unref(self.heard);
    fftflow_array_unref(self.estimate);
    fftflow_device_unref(self.circle.device);
    free(self.powers);
    free(self.solution);
    return status;
}
