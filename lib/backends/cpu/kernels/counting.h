/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finding the non-finite values and the peak, at the ends of a chain. */
#ifndef FFL_CPU_COUNTING_H
#define FFL_CPU_COUNTING_H

#include "backends/cpu/kernels/vectors.h"

#include "backends/samples.h"

#define REAL_FORMAT (FFL_BITS == 32 ? FFTFLOW_F32 : FFTFLOW_F64)

/* Of the values that are compared at once. With fewer, each comparison waits for the last. */
#define RUNNING_MAXIMA (4 * LANES)

FFL_INLINE real_bits larger_size(real_bits most, const real *value)
{
    real_bits bits;

    memcpy(&bits, value, sizeof bits);
    bits &= (real_bits)(((uint64_t)1 << (FFL_BITS - 1)) - 1);
    return bits > most ? bits : most;
}

/* The largest size, or NaN or infinity where there is one. As integers the loops vectorise. */
static inline real largest(const real *values, int64_t count)
{
    real_bits maxima[RUNNING_MAXIMA] = {0};
    real_bits most = 0;
    real result;

    for (; count >= RUNNING_MAXIMA; count -= RUNNING_MAXIMA, values += RUNNING_MAXIMA) {
#pragma omp simd
        for (int i = 0; i < RUNNING_MAXIMA; i++)
            maxima[i] = larger_size(maxima[i], &values[i]);
    }
    for (int i = 0; i < RUNNING_MAXIMA; i++)
        most = maxima[i] > most ? maxima[i] : most;
    for (int64_t i = 0; i < count; i++)
        most = larger_size(most, &values[i]);
    memcpy(&result, &most, sizeof result);
    return result;
}

/* Zeroes the non-finite values, and gives the number of those from `first_counted` on. */
static inline uint64_t admit(real *values, int64_t count, int64_t first_counted)
{
    uint64_t found = 0;

    if (isfinite(largest(values, count)))
        return 0;
    for (int64_t i = 0; i < count; i++) {
        if (!isfinite(values[i])) {
            values[i] = 0;
            found += i >= first_counted;
        }
    }
    return found;
}

static inline void note_peak(ffl_counters *counted, double peak)
{
    if (ffl_peak_bits(peak) > counted->peak_bits)
        counted->peak_bits = ffl_peak_bits(peak);
}

/* Does to the values, where they are, what packing them in their own format would. */
static inline void saturate(real *values, int64_t count, ffl_counters *counted)
{
    const real peak = largest(values, count);

    if (isfinite(peak)) {
        note_peak(counted, peak);
        return;
    }
    for (int64_t i = 0; i < count; i++) {
        if (!isnan(values[i]))
            note_peak(counted, fabs(values[i]));
        counted->clipped += ffl_store_sample(values, REAL_FORMAT, i, values[i], 0);
    }
}

/* Any number of threads may add to `total` at once. */
static inline void add_counters(ffl_counters *total, const ffl_counters *part)
{
    uint64_t peak = __atomic_load_n(&total->peak_bits, __ATOMIC_RELAXED);

    if (part->clipped)
        __atomic_fetch_add(&total->clipped, part->clipped, __ATOMIC_RELAXED);
    if (part->non_finite)
        __atomic_fetch_add(&total->non_finite, part->non_finite, __ATOMIC_RELAXED);
    while (part->peak_bits > peak &&
           !__atomic_compare_exchange_n(&total->peak_bits, &peak, part->peak_bits, true,
                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
    }
}

#endif
