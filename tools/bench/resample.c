/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The resampling job, and its right answer: one direct sum with the filter of docs/stages.md. */
#include <math.h>

#include "bench.h"

/* For the default quality, in frames of the lower rate. */
#define BETA (0.1102 * (128 - 8.7))
#define LOBE (0.05 / 1.85)
#define CUTOFF (0.5 - LOBE)

fftflow_stage *resample_stage(const workload *work)
{
    fftflow_stage *stage = NULL;

    require(fftflow_stage_new("resample", &stage));
    require(fftflow_stage_set_number(stage, "to", (double)work->new_rate));
    return stage;
}

static double bessel_i0(double x)
{
    double sum = 1;
    double term = 1;

    for (int k = 1; k < 40; k++) {
        term *= x * x / (4.0 * k * k);
        sum += term;
    }
    return sum;
}

double resampled(const workload *work, uint64_t frame, uint64_t column)
{
    const double scale = fmin(1, (double)work->new_rate / (double)work->rate);
    const double radius = hypot(BETA, M_PI) / (2 * M_PI * LOBE);
    const int64_t centre = (int64_t)(frame * work->rate / work->new_rate);
    const double rest = (double)(frame * work->rate % work->new_rate) / (double)work->new_rate;
    const int64_t reach = (int64_t)ceil(radius / scale);
    double sum = 0;

    for (int64_t n = centre - reach; n <= centre + reach; n++) {
        const double time = ((double)(centre - n) + rest) * scale;

        if (n < 0 || n >= (int64_t)work->frames || fabs(time) >= radius)
            continue;
        sum += input_value((uint64_t)n * work->channels + column, work->format) *
               (time == 0 ? 2 * CUTOFF : sin(2 * M_PI * CUTOFF * time) / (M_PI * time)) *
               bessel_i0(BETA * sqrt(1 - pow(time / radius, 2)));
    }
    return sum * scale / bessel_i0(BETA);
}
