/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What packing does to the values that a kernel writes into the caller's memory. */
#pragma once

#include "dft.cuh"

constexpr real LARGEST = sizeof(real) == 4 ? (real)3.402823466e38F : (real)1.7976931348623157e308;

INLINE bool is_finite(real value)
{
    return fabs(value) <= LARGEST;
}

/* In f64, fmax() takes more instructions. */
INLINE real larger(real a, real b)
{
    return sizeof(real) == 4 ? fmax(a, b) : (a > b ? a : b);
}

/* Values are stored as they are, and stored again in the rare case that their sum is not finite. */
struct meter {
    real peak = 0;
    real sum = 0;
    real known = 0; /* an earlier peak of the stream's */

    /* Some time before report(), so that it need not wait for memory. */
    __forceinline__ void look_up(const ffl_kernel_counters *counters)
    {
        known = (real)__longlong_as_double(counters->peak_bits);
    }

    __forceinline__ void add(real value)
    {
        peak = larger(fabs(value), peak);
        sum += value;
    }

    /* Each value waits for the one before, so the parts go as one. */
    __forceinline__ void add(complex value)
    {
        peak = larger(larger(fabs(value.x), fabs(value.y)), peak);
        sum += value.x + value.y;
    }

    /* Whether the values since the last call need saturate(). */
    __forceinline__ bool has_overflowed()
    {
        const bool is_fine = is_finite(sum);

        sum = 0;
        return !is_fine;
    }

    /* Every thread of the warp must call it. */
    __forceinline__ void report(ffl_kernel_counters *counters)
    {
        if (!__any_sync(~0U, peak > known))
            return;
        for (int distance = 16; distance > 0; distance /= 2) {
            const real other = __shfl_down_sync(~0U, peak, distance);

            if (threadIdx.x + distance < THREADS)
                peak = fmax(peak, other);
        }

        const unsigned long long bits = __double_as_longlong(peak);
        if (threadIdx.x % 32 == 0 && bits > *(volatile unsigned long long *)&counters->peak_bits)
            atomicMax(&counters->peak_bits, bits);
    }
};

static __noinline__ void saturate(real *value, ffl_kernel_counters *counters)
{
    if (is_finite(*value))
        return;
    *value = *value > 0 ? LARGEST : (*value < 0 ? -LARGEST : 0);
    atomicAdd(&counters->clipped, 1ULL);
}
