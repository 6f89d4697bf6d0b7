/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Power spectra of segments, and their means over time. */
#include "backends/cpu/kernels/kernels.h"
#include "backends/cpu/plan.h"
#include "backends/sums.h"

/* Bins whose sums stay in the first cache while the frames go by. */
#define STRIP 256

static real mean_above_first(const real *samples, int64_t size)
{
    double sum = 0;

#pragma omp simd reduction(+ : sum) simdlen(16)
    for (int64_t i = 0; i < size; i++)
        sum += samples[i] - samples[0];
    return (real)(sum / (double)size);
}

/* Gives the segment's bins, in the worker's scratch. */
static const real *transform_segment(const ffl_periodogram_op *op, int64_t channel, int64_t segment,
                                     int worker)
{
    const ffl_cpu_plan *plan = (const ffl_cpu_plan *)op->plan;
    const int64_t size = plan->base.spec.size;
    const int64_t parts = plan->base.spec.iq ? 2 : 1;
    const real *window = op->window;
    real *restrict windowed = ffl_cpu_scratch(plan, worker, 0);
    real *spare = ffl_cpu_scratch(plan, worker, 1);

    for (int64_t part = 0; part < parts; part++) {
        const real *samples = VARIANT(view)(&op->from, channel * parts + part,
                                            op->position + segment * op->hop, size, spare);
        real coarse = 0;
        real fine = 0;

        if (op->detrends)
            ffl_split_mean(samples[0], mean_above_first(samples, size), &coarse, &fine);
        if (parts == 1) {
            for (int64_t i = 0; i < size; i++)
                windowed[i] = (samples[i] - coarse - fine) * window[i];
        } else {
            for (int64_t i = 0; i < size; i++)
                windowed[2 * i + part] = (samples[i] - coarse - fine) * window[i];
        }
    }
    ffl_fft_run(plan->forward, windowed, spare);
    return spare;
}

static void periodogram_range(const void *data, int64_t first, int64_t end, int worker)
{
    const ffl_periodogram_op *op = data;
    const int64_t channels = op->from.ring.rows >> op->plan->spec.iq;
    const int64_t bins = ffl_bin_count(op->plan->spec.size, op->plan->spec.iq);
    const int64_t groups = ffl_ceil_div(op->segments, op->group);

    for (int64_t item = first; item < end; item++) {
        const int64_t channel = item / groups;
        const int64_t group = item % groups;
        const int64_t end_segment = ffl_min(op->segments, (group + 1) * op->group);
        real *restrict sums = (real *)op->powers + (group * channels + channel) * bins;

        memset(sums, 0, (size_t)bins * sizeof *sums);
        for (int64_t segment = group * op->group; segment < end_segment; segment++) {
            const real *spectrum = transform_segment(op, channel, segment, worker);

            for (int64_t bin = 0; bin < bins; bin++)
                sums[bin] += FFL_C(cnorm)(ffl_load_bin(spectrum, bin));
        }
    }
}

static void spectra_range(const void *data, int64_t first, int64_t end, int worker)
{
    const ffl_periodogram_op *op = data;
    const int64_t channels = op->from.ring.rows >> op->plan->spec.iq;
    const int64_t values = 2 * ffl_bin_count(op->plan->spec.size, op->plan->spec.iq);

    for (int64_t item = first; item < end; item++) {
        const int64_t channel = item / op->segments;
        const int64_t segment = item % op->segments;

        memcpy((real *)op->spectra + (segment * channels + channel) * values,
               transform_segment(op, channel, segment, worker), (size_t)values * sizeof(real));
    }
}

void VARIANT(periodogram)(const ffl_op *op, ffl_workers *workers)
{
    const ffl_periodogram_op *own = &op->periodogram;
    const int64_t channels = own->from.ring.rows >> own->plan->spec.iq;

    if (own->spectra)
        ffl_cpu_share(workers, channels * own->segments, own->plan->spec.size, spectra_range, own);
    else
        ffl_cpu_share(workers, channels * ffl_ceil_div(own->segments, own->group),
                      own->group * own->plan->spec.size, periodogram_range, own);
}

/* The sums of some neighbouring bins of one channel. */
typedef struct strip {
    int64_t first_bin;
    int64_t first_value; /* within a frame */
    int64_t count;
    double high[STRIP];
    double low[STRIP];
} strip;

static void add_frame(const ffl_average_op *op, int64_t frame, strip *restrict sums)
{
    const int64_t first = frame * op->channels * op->bins + sums->first_value;
    const real *powers = (const real *)op->from + first;
    real squared[STRIP];

    if (op->is_complex) {
        for (int64_t i = 0; i < sums->count; i++)
            squared[i] = FFL_C(cnorm)(ffl_load_bin(op->from, first + i));
        powers = squared;
    }
    if (op->sums_db) {
        for (int64_t i = 0; i < sums->count; i++)
            ffl_add_compensated(&sums->high[i], &sums->low[i],
                                ffl_floored_decibels(op, sums->first_bin + i, powers[i]));
    } else {
        for (int64_t i = 0; i < sums->count; i++)
            ffl_add_compensated(&sums->high[i], &sums->low[i], powers[i]);
    }
}

static void average_strip(const ffl_average_op *op, int64_t row, strip *sums)
{
    const int64_t width = op->channels * op->bins;
    const size_t bytes = (size_t)sums->count * sizeof(double);

    if (row == 0 && op->carried_frames > 0) {
        memcpy(sums->high, op->carried + sums->first_value, bytes);
        memcpy(sums->low, op->carried + width + sums->first_value, bytes);
    } else {
        memset(sums->high, 0, bytes);
        memset(sums->low, 0, bytes);
    }
    for (int64_t frame = ffl_average_row_start(op, row); frame < ffl_average_row_start(op, row + 1);
         frame++)
        add_frame(op, frame, sums);
    if (row == ffl_average_whole_rows(op)) {
        memcpy(op->kept + sums->first_value, sums->high, bytes);
        memcpy(op->kept + width + sums->first_value, sums->low, bytes);
        return;
    }

    real *to = (real *)op->to + row * width + sums->first_value;
    for (int64_t i = 0; i < sums->count; i++)
        to[i] = (real)ffl_average_result(op, sums->first_bin + i, sums->high[i], sums->low[i]);
}

static void average_range(const void *data, int64_t first, int64_t end, int worker)
{
    const ffl_average_op op = *(const ffl_average_op *)data;
    const int64_t strips = ffl_ceil_div(op.bins, STRIP);
    strip sums;

    (void)worker;
    for (int64_t item = first; item < end; item++) {
        sums.first_bin = item % strips * STRIP;
        sums.first_value = item / strips % op.channels * op.bins + sums.first_bin;
        sums.count = ffl_min(STRIP, op.bins - sums.first_bin);
        average_strip(&op, item / strips / op.channels, &sums);
    }
}

void VARIANT(average)(const ffl_op *op, ffl_workers *workers)
{
    const ffl_average_op *own = &op->average;
    const int64_t rows = ffl_average_rows(own);

    ffl_cpu_share(workers, rows * own->channels * ffl_ceil_div(own->bins, STRIP),
                  (own->frames / rows + 1) * ffl_min(own->bins, STRIP), average_range, own);
}
