/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Each job's data, chain and right answer. Data is a hash of its index, so none is kept. */
#include <complex.h>
#include <math.h>
#include <stdlib.h>

#include "bench.h"

#define TAP_SEED 0x5851f42d4c957f2dU
#define MEL_SIZE 400
#define MEL_HOP 160
#define MEL_BANDS 80
#define PSD_SIZE 4096
#define PSD_BINS (PSD_SIZE / 2 + 1)

static uint64_t paths_to_output(const workload *work)
{
    return work->is_matrix ? work->channels : 1;
}

/* Keeps the output well within full scale. */
static float tap_scale(const workload *work)
{
    return 1 / sqrtf((float)(work->taps * paths_to_output(work)));
}

static fftflow_stage *convolve_stage(const workload *work)
{
    const uint64_t columns = work->channels * paths_to_output(work);
    const float scale = tap_scale(work);
    float *taps = allocate(work->taps * columns * sizeof *taps);
    const fftflow_array_info info = {taps, FFTFLOW_F32, .shape = {work->taps, columns}};
    fftflow_array *array = NULL;
    fftflow_stage *stage = NULL;

    for (uint64_t i = 0; i < work->taps * columns; i++)
        taps[i] = scale * noise(TAP_SEED + i);
    require(fftflow_array_new(&info, &array));
    free(taps);
    require(fftflow_stage_new("convolve", &stage));
    require(fftflow_stage_set_array(stage, "ir", array));
    require(
        fftflow_stage_set_number(stage, "outputs", work->is_matrix ? (double)work->channels : 0));
    require(fftflow_stage_set_number(stage, "block-size", (double)work->block));
    fftflow_array_unref(array);
    return stage;
}

static void spectral_stages(const workload *work, fftflow_stage *stages[2])
{
    const bool is_mel = work->job == JOB_LOG_MEL;

    require(fftflow_stage_new("stft", &stages[0]));
    require(fftflow_stage_set_number(stages[0], "fft-size", is_mel ? MEL_SIZE : 1024));
    require(fftflow_stage_set_number(stages[0], "hop", is_mel ? MEL_HOP : 256));
    require(fftflow_stage_new(is_mel ? "mel" : "istft", &stages[1]));
    if (is_mel) {
        require(fftflow_stage_set_number(stages[1], "mel", MEL_BANDS));
        require(fftflow_stage_set_text(stages[1], "values", "db", NULL));
    }
}

static fftflow_stage *psd_stage(void)
{
    fftflow_stage *stage = NULL;

    require(fftflow_stage_new("psd", &stage));
    require(fftflow_stage_set_number(stage, "fft-size", PSD_SIZE));
    return stage;
}

fftflow_chain *make_chain(const workload *work, const options *with, fftflow_pace pace)
{
    const fftflow_chain_settings settings = {
        .input = {.format = work->format,
                  .channels = work->channels,
                  .rate = (double)work->rate,
                  .iq = work->iq},
        .precision = with->precision,
        .output_format = work->format == FFTFLOW_S16 ? FFTFLOW_S16 : FFTFLOW_F32,
        .pace = pace,
        .device = with->device,
        .expected_frames = work->frames,
        .slot_frames = with->slot_frames,
    };
    fftflow_stage *stages[2] = {NULL};
    fftflow_chain *chain = NULL;

    if (work->job == JOB_CONVOLVE)
        stages[0] = convolve_stage(work);
    else if (work->job == JOB_PSD)
        stages[0] = psd_stage();
    else if (work->job == JOB_RESAMPLE)
        resample_stages(work, stages);
    else if (work->job >= JOB_BANDS)
        sensor_stages(work, stages);
    else
        spectral_stages(work, stages);
    require(fftflow_chain_new(&settings, stages, stages[1] ? 2 : 1, &chain));
    fftflow_stage_free(stages[0]);
    fftflow_stage_free(stages[1]);
    return chain;
}

static double convolved(const workload *work, uint64_t frame, uint64_t column)
{
    const uint64_t paths = paths_to_output(work);
    const uint64_t width = work->channels << work->iq;
    const float scale = tap_scale(work);
    double sum = 0;

    for (uint64_t k = frame < work->frames ? 0 : frame - work->frames + 1;
         k < work->taps && k <= frame; k++) {
        for (uint64_t path = 0; path < paths; path++) {
            const float tap = scale * noise(TAP_SEED + (k * paths + path) * work->channels +
                                            (column >> work->iq));
            sum +=
                (double)tap *
                input_value((frame - k) * width + (work->is_matrix ? path : column), work->format);
        }
    }
    return sum;
}

/* Slaney's scale is linear up to 15 mels, which is 1 kHz, and logarithmic above. */
static double band_edge(uint64_t index)
{
    const double step = log(6.4) / 27;
    const double mels = (15 + log(RATE / 2000.0) / step) * (double)index / (MEL_BANDS + 1);

    return mels < 15 ? mels * 200 / 3 : 1000 * exp((mels - 15) * step);
}

static double bin_power(const workload *work, uint64_t frame, uint64_t channel, int bin)
{
    double real = 0;
    double imaginary = 0;

    for (int n = 0; n < MEL_SIZE; n++) {
        const uint64_t position = frame * MEL_HOP + (uint64_t)n - MEL_SIZE / 2; /* may wrap */
        const double sample =
            position < work->frames ? noise(position * work->channels + channel) : 0;
        const double windowed = sample * pow(sin(M_PI * n / MEL_SIZE), 2);

        real += windowed * cos(2 * M_PI * n * bin / MEL_SIZE);
        imaginary += windowed * sin(2 * M_PI * n * bin / MEL_SIZE);
    }
    return real * real + imaginary * imaginary;
}

static double log_mel(const workload *work, uint64_t frame, uint64_t column)
{
    const double low = band_edge(column % MEL_BANDS);
    const double centre = band_edge(column % MEL_BANDS + 1);
    const double high = band_edge(column % MEL_BANDS + 2);
    double power = 0;

    for (int bin = 0; bin <= MEL_SIZE / 2; bin++) {
        const double hertz = (double)bin * RATE / MEL_SIZE;
        const double weight =
            fmin((hertz - low) / (centre - low), (high - hertz) / (high - centre));
        if (weight > 0)
            power += 2 * weight / (high - low) * bin_power(work, frame, column / MEL_BANDS, bin);
    }
    return 10 * log10(fmax(power, 1e-10));
}

/* Welch's estimate with half-overlapping Hann windows, whose squares sum to 3/8 of their size. */
static double density(const workload *work, uint64_t column)
{
    const uint64_t bin = column % PSD_BINS;
    const uint64_t segments = work->frames / (PSD_SIZE / 2) - 1;
    double complex *weights = allocate(PSD_SIZE * sizeof *weights);
    double complex of_constant = 0;
    double power = 0;

    for (uint64_t n = 0; n < PSD_SIZE; n++) {
        weights[n] = pow(sin(M_PI * (double)n / PSD_SIZE), 2) *
                     cexp(-2 * M_PI * I * (double)(n * bin % PSD_SIZE) / PSD_SIZE);
        of_constant += weights[n];
    }
    for (uint64_t segment = 0; segment < segments; segment++) {
        double complex sum = 0;
        double total = 0;

        for (uint64_t n = 0; n < PSD_SIZE; n++) {
            const double sample =
                noise((segment * (PSD_SIZE / 2) + n) * work->channels + column / PSD_BINS);

            sum += sample * weights[n];
            total += sample;
        }
        power += pow(cabs(sum - total / PSD_SIZE * of_constant), 2);
    }
    free(weights);
    return (bin % (PSD_BINS - 1) ? 2 : 1) * power / (double)segments / (RATE * 0.375 * PSD_SIZE);
}

void check_value(const workload *work, uint64_t frame, uint64_t column, double value,
                 error_sum *sum)
{
    double expected = input_value(frame * work->channels + column, work->format);

    if (work->job == JOB_CONVOLVE)
        expected = convolved(work, frame, column);
    else if (work->job == JOB_LOG_MEL)
        expected = log_mel(work, frame, column);
    else if (work->job == JOB_PSD)
        expected = density(work, column);
    else if (work->job == JOB_RESAMPLE)
        expected = resampled(work, frame, column);
    else if (work->job >= JOB_BANDS)
        expected = sensor_value(work, frame, column);
    sum->difference += (value - expected) * (value - expected);
    sum->norm += expected * expected;
}

void add_error(const workload *work, error_sum sum, result *out)
{
    const double error = sqrt(sum.difference / sum.norm);

    add_figure(out, "error", error);
    /* Rounding to 16 bits gives 1e-4 by itself, and more on the weaker output of a resampler. */
    const double rounded = work->job == JOB_RESAMPLE ? 4e-4 : 2e-4;
    out->is_wrong |= !(error <= (work->format == FFTFLOW_S16 ? rounded : 1e-6));
}
