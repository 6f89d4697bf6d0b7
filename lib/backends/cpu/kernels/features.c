/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Levels of bins, and their weighted sums over bands. */
#include "backends/cpu/kernels/features.h"

#include "backends/bins.h"

/* Bins whose levels are kept at a time. A band that goes past them is summed in stretches. */
#define STRETCH 2048

FFL_INLINE void levels_as(fftflow_values values, const real *restrict bins, int64_t count,
                          real floor_db, real *restrict to)
{
    for (int64_t bin = 0; bin < count; bin++)
        to[bin] = ffl_bin_feature(values, bins, bin, floor_db);
}

static void levels_of(fftflow_values values, const real *bins, int64_t count, real floor_db,
                      real *to)
{
    if (values == FFTFLOW_VALUES_POWER && count >= LANES) {
        FOR_EACH_VECTOR (at, count) {
            const terms z = load_pairs(bins, at);

            *(vector *)(to + at) = z.re * z.re + z.im * z.im;
        }
    } else if (values == FFTFLOW_VALUES_POWER) {
        levels_as(FFTFLOW_VALUES_POWER, bins, count, floor_db, to);
    } else if (values == FFTFLOW_VALUES_MAGNITUDE) {
        levels_as(FFTFLOW_VALUES_MAGNITUDE, bins, count, floor_db, to);
    } else {
        levels_as(FFTFLOW_VALUES_DB, bins, count, floor_db, to);
    }
}

/* The levels of the bins from `first` up to `end`. */
typedef struct stretch {
    int64_t first;
    int64_t end;
    real *levels; /* a vector may be read from before it */
} stretch;

/* The lanes add up to the sum. The last vector ends with the terms, so it may start before them. */
FFL_INLINE vector weigh(const real *levels, const real *weights, int64_t count)
{
    const int64_t last = count - LANES;
    const vector end = *(const vector *)(levels + last) * *(const vector *)(weights + last);
    vector sum = keep_lanes_from(end, count > 0 ? -count & (LANES - 1) : LANES);

    for (int64_t at = 0; at < last; at += LANES)
        sum += *(const vector *)(levels + at) * *(const vector *)(weights + at);
    return sum;
}

/* For a band that needs other levels than are kept, or has no vector of weights to end with. */
__attribute__((noinline)) static vector weigh_with_care(const ffl_features_op *op, const real *bins,
                                                        ffl_band band, stretch *kept)
{
    const int64_t end = band.first_bin + band.bins;
    vector sum = {0};

    for (int64_t first = band.first_bin; first < end; first += STRETCH) {
        const int64_t count = ffl_min(STRETCH, end - first);
        const int64_t weight = band.first_weight + first - band.first_bin;
        const real *weights = (const real *)op->weights + weight;
        real rest = 0;

        if (first < kept->first || first + count > kept->end) {
            kept->first = first;
            kept->end = ffl_min(op->spectra.bins, first + STRETCH);
            levels_of(op->values == FFTFLOW_VALUES_DB ? FFTFLOW_VALUES_POWER : op->values,
                      bins + 2 * first, kept->end - first, (real)op->floor_db, kept->levels);
        }

        const real *levels = kept->levels + first - kept->first;
        for (int64_t i = 0; weight + count < LANES && i < count; i++)
            rest += levels[i] * weights[i];
        sum += weight + count < LANES ? (vector){rest} : weigh(levels, weights, count);
    }
    return sum;
}

FFL_INLINE vector band_sum(const ffl_features_op *op, const real *bins, ffl_band band,
                           stretch *kept)
{
    if (band.first_weight < LANES || band.first_bin < kept->first ||
        band.first_bin + band.bins > kept->end)
        return weigh_with_care(op, bins, band, kept);
    return weigh(kept->levels + band.first_bin - kept->first,
                 (const real *)op->weights + band.first_weight, band.bins);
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

static void to_decibels(real *powers, int64_t count, real floor_db)
{
    for (int64_t i = 0; i < count; i++)
        powers[i] = ffl_decibels(powers[i], true, floor_db);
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

        const vector total = totals(sums);
        if (count == LANES)
            *(vector *)(to + first) = total;
        else
            memcpy(to + first, &total, (size_t)count * sizeof(real));
    }
    if (op->values == FFTFLOW_VALUES_DB)
        to_decibels(to, op->band_count, (real)op->floor_db);
}

void features_of(const ffl_features_op *op, int64_t row)
{
    const int64_t bins = op->spectra.bins;
    const real *from = (const real *)op->spectra.from + 2 * row * bins;

    if (op->band_count > 0)
        bands_of(op, from, (real *)op->spectra.to + row * op->band_count);
    else
        levels_of(op->values, from, bins, (real)op->floor_db, (real *)op->spectra.to + row * bins);
}

FFL_INLINE vector weigh_in_lanes(const vector *powers, ffl_band band, const real *weights)
{
    vector sum = {0};

    for (int32_t i = 0; i < band.bins; i++)
        sum += powers[band.first_bin + i] * weights[band.first_weight + i];
    return sum;
}

void bands_in_lanes(const ffl_features_op *op, terms *bins, int64_t rows, real *const to[LANES])
{
    vector *powers = &bins->re;

    for (int64_t bin = 0, count = op->spectra.bins; bin < count; bin++)
        powers[bin] = bins[bin].re * bins[bin].re + bins[bin].im * bins[bin].im;
    FOR_EACH_VECTOR (first, op->band_count) {
        vector sums[LANES];

        for (int i = 0; i < LANES; i++)
            sums[i] = weigh_in_lanes(powers, op->bands[first + i], op->weights);
        transpose_lanes(sums);
        UNROLLED
        for (int i = 0; i < LANES; i++)
            *(vector *)(to[i] + first) = sums[i];
    }
    for (int64_t i = 0; op->values == FFTFLOW_VALUES_DB && i < rows; i++)
        to_decibels(to[i], op->band_count, (real)op->floor_db);
}

static void features_range(const void *job, int64_t first, int64_t end, int worker)
{
    (void)worker;
    for (int64_t row = first; row < end; row++)
        features_of(job, row);
}

void VARIANT(features)(const ffl_op *op, ffl_workers *workers)
{
    const ffl_spectra *spectra = &op->features.spectra;

    ffl_cpu_share(workers, spectra->frames * spectra->channels, 2 * spectra->bins, features_range,
                  &op->features);
}
