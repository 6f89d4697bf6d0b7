/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finding the non-finite values and the peak, at the ends of a chain. */
#ifndef FFL_CPU_COUNTING_H
#define FFL_CPU_COUNTING_H

#include "backends/cpu/kernels/kernels.h"

#include "backends/samples.h"

#define REAL_FORMAT (FFL_BITS == 32 ? FFTFLOW_F32 : FFTFLOW_F64)

/* The largest size, or NaN or infinity where there is one. As integers the loop vectorises. */
static inline real largest(const real *values, int64_t count)
{
    const real_bits size_mask = (real_bits)(((uint64_t)1 << (FFL_BITS - 1)) - 1);
    real_bits most = 0;
    real result;

    for (int64_t i = 0; i < count; i++) {
        real_bits bits;
        memcpy(&bits, &values[i], sizeof bits);
        bits &= size_mask;
        most = bits > most ? bits : most;
    }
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
