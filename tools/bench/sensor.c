/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The jobs of a filter bank and of all pairs, and their right answers as docs/stages.md defines
 * them. */
#include <complex.h>
#include <math.h>
#include <stdlib.h>

#include "bench.h"

#define TAPS_A_BAND 16
#define PROTOTYPE_BETA 10.5
#define BAND_SEGMENT 256
#define BAND_AVERAGE 100
#define PAIR_SEGMENT 1024
#define PAIR_BINS (PAIR_SEGMENT / 2 + 1)

void sensor_stages(const workload *work, fftflow_stage *stages[2])
{
    const bool is_csd = work->job == JOB_ALL_PAIRS;

    require(fftflow_stage_new(is_csd ? "csd" : "channelize", &stages[0]));
    require(fftflow_stage_set_number(stages[0], is_csd ? "fft-size" : "bands",
                                     is_csd ? PAIR_SEGMENT : (double)work->bands));
    if (work->job == JOB_BANDS_PSD) {
        require(fftflow_stage_new("psd", &stages[1]));
        require(fftflow_stage_set_number(stages[1], "fft-size", BAND_SEGMENT));
        require(fftflow_stage_set_number(stages[1], "average", BAND_AVERAGE));
    }
}

static double complex turn(uint64_t steps, uint64_t whole)
{
    return cexp(-2 * M_PI * I * (double)(steps % whole) / (double)whole);
}

/* The default prototype, moved up to a band. Its first tap is zero, so that its centre is at half
 * its length. */
static double complex *band_filter(uint64_t bands, uint64_t band)
{
    const uint64_t length = TAPS_A_BAND * bands;
    double complex *taps = allocate(length * sizeof *taps);
    double sum = 0;

    taps[0] = 0;
    for (uint64_t i = 1; i < length; i++) {
        const double place = 2 * (double)i / (double)length - 1;
        const double angle = M_PI * place * TAPS_A_BAND / 2;
        const double tap = (angle == 0 ? 1 : sin(angle) / angle) *
                           bessel_i0(PROTOTYPE_BETA * sqrt(1 - place * place));

        taps[i] = tap * turn(i * band, bands);
        sum += tap;
    }
    for (uint64_t i = 0; i < length; i++)
        taps[i] /= sum;
    return taps;
}

/* `count` frames of an output channel of the filter bank, to free(). Its input is IQ. */
static double complex *band_frames(const workload *work, uint64_t channel, uint64_t first,
                                   uint64_t count)
{
    const uint64_t length = TAPS_A_BAND * work->bands;
    double complex *taps = band_filter(work->bands, channel % work->bands);
    double complex *frames = allocate(count * sizeof *frames);

    for (uint64_t frame = 0; frame < count; frame++) {
        frames[frame] = 0;
        for (uint64_t i = 0; i < length; i++) {
            const uint64_t n = (first + frame) * work->bands + i - length / 2; /* may wrap */
            const uint64_t index = 2 * (n * work->channels + channel / work->bands);

            if (n < work->frames)
                frames[frame] += taps[i] * (input_value(index, work->format) +
                                            I * input_value(index + 1, work->format));
        }
    }
    free(taps);
    return frames;
}

/* A sum of one bin's products over Hann windows that overlap by half, over their energy. */
static double complex welch(const double complex *a, const double complex *b, uint64_t size,
                            uint64_t segments, uint64_t bin)
{
    double complex *weights = allocate(size * sizeof *weights);
    double complex of_constant = 0;
    double complex total = 0;

    for (uint64_t n = 0; n < size; n++) {
        weights[n] = pow(sin(M_PI * (double)n / (double)size), 2) * turn(n * bin, size);
        of_constant += weights[n] / (double)size;
    }
    for (uint64_t first = 0; first < segments * size / 2; first += size / 2) {
        double complex bins[2] = {0};

        for (uint64_t n = 0; n < size; n++) {
            bins[0] += a[first + n] * (weights[n] - of_constant);
            bins[1] += b[first + n] * (weights[n] - of_constant);
        }
        total += conj(bins[0]) * bins[1];
    }
    free(weights);
    return total / (double)segments / (0.375 * (double)size);
}

static double band_density(const workload *work, uint64_t row, uint64_t column)
{
    const uint64_t hop = BAND_SEGMENT / 2;
    const uint64_t all = (work->frames + work->bands - 1) / work->bands / hop - 1;
    const uint64_t segments = all < BAND_AVERAGE ? all : BAND_AVERAGE;
    double complex *frames =
        band_frames(work, column / BAND_SEGMENT, row * segments * hop, (segments + 1) * hop);
    const double power =
        creal(welch(frames, frames, BAND_SEGMENT, segments, column % BAND_SEGMENT));

    free(frames);
    return power * (double)work->bands / (double)work->rate;
}

static double complex cross_density(const workload *work, uint64_t index)
{
    const uint64_t bin = index % PAIR_BINS;
    const uint64_t pair = index / PAIR_BINS;
    double complex *a = allocate(2 * work->frames * sizeof *a);
    double complex *b = a + work->frames;

    for (uint64_t n = 0; n < work->frames; n++) {
        a[n] = input_value(n * work->channels + pair / work->channels, work->format);
        b[n] = input_value(n * work->channels + pair % work->channels, work->format);
    }

    const double complex product =
        welch(a, b, PAIR_SEGMENT, work->frames / (PAIR_SEGMENT / 2) - 1, bin);
    free(a);
    return product * (bin % (PAIR_BINS - 1) ? 2 : 1) / (double)work->rate;
}

double sensor_value(const workload *work, uint64_t frame, uint64_t column)
{
    double complex value = 0;

    if (work->job == JOB_BANDS_PSD)
        return band_density(work, frame, column);
    if (work->job == JOB_BANDS) {
        double complex *one = band_frames(work, column / 2, frame, 1);

        value = *one;
        free(one);
    } else {
        value = cross_density(work, column / 2);
    }
    return column % 2 ? cimag(value) : creal(value);
}
