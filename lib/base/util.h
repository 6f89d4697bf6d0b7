/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Integer helpers, for the host and for kernels. */
#ifndef FFL_BASE_UTIL_H
#define FFL_BASE_UTIL_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __CUDACC__
#define FFL_INLINE static __host__ __device__ __forceinline__
#else
#define FFL_INLINE static inline __attribute__((always_inline))
#endif

#define FFL_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define FFL_KIB ((int64_t)1024)
#define FFL_MIB (1024 * FFL_KIB)

FFL_INLINE int64_t ffl_min(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

FFL_INLINE int64_t ffl_max(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

FFL_INLINE int64_t ffl_clamp(int64_t value, int64_t low, int64_t high)
{
    return ffl_max(low, ffl_min(value, high));
}

/* These four take a positive divisor and a value of either sign. */

FFL_INLINE int64_t ffl_floor_div(int64_t value, int64_t divisor)
{
    return value / divisor - (value % divisor < 0);
}

FFL_INLINE int64_t ffl_ceil_div(int64_t value, int64_t divisor)
{
    return ffl_floor_div(value + divisor - 1, divisor);
}

FFL_INLINE int64_t ffl_modulo(int64_t value, int64_t divisor)
{
    const int64_t rest = value % divisor;
    return rest < 0 ? rest + divisor : rest;
}

FFL_INLINE int64_t ffl_round_up(int64_t value, int64_t divisor)
{
    return ffl_ceil_div(value, divisor) * divisor;
}

FFL_INLINE int64_t ffl_ceil_pow2(int64_t value)
{
    int64_t power = 1;
    while (power < value)
        power *= 2;
    return power;
}

#endif
