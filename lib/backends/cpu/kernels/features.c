/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Levels of bins, and their weighted sums over bands. */
#include "backends/cpu/kernels/features.h"

#include "backends/bins.h"
#include "backends/cpu/kernels/terms.h"

/* Bins whose levels are kept at a time. A band that goes past them is summed in stretches. */
#define STRETCH 2048

FFL_INLINE void levels_as(fftflow_values values, const real *restrict bins, int64_t count,
                          real *restrict to)
{
    for (int64_t bin = 0; bin < count; bin++)
        to[bin] = ffl_bin_feature(values, bins, bin);
}

static void levels_of(fftflow_values values, const real *bins, int64_t count, real *to)
{
    if (values == FFTFLOW_VALUES_MAGNITUDE)
        levels_as(FFTFLOW_VALUES_MAGNITUDE, bins, count, to);
    else if (values == FFTFLOW_VALUES_POWER)
        levels_as(FFTFLOW_VALUES_POWER, bins, count, to);
    else
        levels_as(FFTFLOW_VALUES_DB, bins, count, to);
}

/* The levels of the bins from `first` up to `end`. */
typedef struct stretch {
    int64_t first;
    int64_t end;
    real *levels; /* a vector may be read from before it */
} stretch;

/* The lanes add up to the sum. The last vector ends with the band, so the weights before it must
 * exist. */
FFL_INLINE vector weigh(const real *levels, const real *weights, int64_t count, bool has_before)
{
    vector sum = {0};
    int64_t at = 0;

    for (; at + LANES < count; at += LANES)
        sum += *(const vector *)(levels + at) * *(const vector *)(weights + at);
    if (has_before)
        return sum + keep_lanes(*(const vector *)(levels + count - LANES) *
                                    *(const vector *)(weights + count - LANES),
                                (int)(LANES - (count - at)), LANES);

    real rest = 0;
    for (; at < count; at++)
        rest += levels[at] * weights[at];
    return sum + (vector){rest};
}

FFL_INLINE vector band_sum(const ffl_features_op *op, const real *bins, ffl_band band,
                           stretch *kept)
{
    const int64_t end = band.first_bin + band.bins;
    vector sum = {0};

    for (int64_t first = band.first_bin, count; first < end; first += count) {
        const int64_t weight = band.first_weight + first - band.first_bin;

        count = ffl_min(STRETCH, end - first);
        if (first < kept->first || first + count > kept->end) {
            kept->first = first;
            kept->end = ffl_min(op->spectra.bins, first + STRETCH);
            levels_of(op->values == FFTFLOW_VALUES_DB ? FFTFLOW_VALUES_POWER : op->values,
                      bins + 2 * first, kept->end - first, kept->levels);
        }
        sum += weigh(kept->levels + first - kept->first, (const real *)op->weights + weight, count,
                     weight + count >= LANES);
    }
    return sum;
}

/* Lane i of the result is the sum of the lanes of sums[i]. */
FFL_INLINE vector totals(vector sums[LANES])
{
#define FOLD(k)                                                                                    \
    UNROLLED                                                                                       \
    for (int i = 0; i < (k); i++) {                                                                \
        TRADE_RUNS(sums[i], sums[i + (k)], k);                                                     \
        sums[i] += sums[i + (k)];                                                                  \
    }
    EACH_RUN(FOLD)
#undef FOLD
    return sums[0];
}

static void bands_of(const ffl_features_op *op, const real *bins, real *to)
{
    real levels[LANES + STRETCH];
    stretch kept = {.levels = levels + LANES};

    memset(levels, 0, LANES * sizeof(real));
    for (int64_t first = 0; first < op->band_count; first += LANES) {
        const int64_t count = ffl_min(LANES, op->band_count - first);
        vector sums[LANES];

        for (int64_t i = 0; i < LANES; i++)
            sums[i] = i < count ? band_sum(op, bins, op->bands[first + i], &kept) : (vector){0};

        vector total = totals(sums);
        for (int i = 0; op->values == FFTFLOW_VALUES_DB && i < LANES; i++)
            total[i] = ffl_decibels(total[i], true);
        if (count == LANES)
            *(vector *)(to + first) = total;
        else
            memcpy(to + first, &total, (size_t)count * sizeof(real));
    }
}

void VARIANT(features_of)(const ffl_features_op *op, int64_t row)
{
    const int64_t bins = op->spectra.bins;
    const real *from = (const real *)op->spectra.from + 2 * row * bins;

    if (op->band_count > 0)
        bands_of(op, from, (real *)op->spectra.to + row * op->band_count);
    else
        levels_of(op->values, from, bins, (real *)op->spectra.to + row * bins);
}

static void features_range(const void *job, int64_t first, int64_t end, int worker)
{
    (void)worker;
    for (int64_t row = first; row < end; row++)
        VARIANT(features_of)(job, row);
}

void VARIANT(features)(const ffl_op *op, ffl_workers *workers)
{
    const ffl_spectra *spectra = &op->features.spectra;

    ffl_cpu_share(workers, spectra->frames * spectra->channels, 2 * spectra->bins, features_range,
                  &op->features);
}
