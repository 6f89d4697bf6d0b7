/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The resampling job, and its right answer: one direct sum with the filter of docs/stages.md. */
#include <math.h>

#include "bench.h"

/* For the default quality, in frames of the lower rate. */
#define BETA (0.1102 * (128 - 8.7))
#define LOBE (0.05 / 1.85)
#define CUTOFF (0.5 - LOBE)

void resample_stages(const workload *work, fftflow_stage *stages[2])
{
    if (work->shift) {
        require(fftflow_stage_new("shift", stages));
        require(fftflow_stage_set_number(*stages++, "by", (double)work->shift));
    }
    require(fftflow_stage_new("resample", stages));
    require(fftflow_stage_set_number(*stages, "to", (double)work->new_rate));
}

/* A job with a shift has IQ input. */
static double shifted(const workload *work, int64_t frame, uint64_t column)
{
    const uint64_t index = (uint64_t)frame * (work->channels << work->iq) + column;
    const double value = input_value(index, work->format);

    if (!work->shift)
        return value;

    const double angle =
        2 * M_PI * (double)(frame * work->shift % (int64_t)work->rate) / (double)work->rate;
    return value * cos(angle) +
           (column % 2 ? 1 : -1) * sin(angle) * input_value(index ^ 1, work->format);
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
        sum += shifted(work, n, column) *
               (time == 0 ? 2 * CUTOFF : sin(2 * M_PI * CUTOFF * time) / (M_PI * time)) *
               bessel_i0(BETA * sqrt(1 - pow(time / radius, 2)));
    }
    return sum * scale / bessel_i0(BETA);
}
