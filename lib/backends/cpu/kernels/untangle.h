/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Between the bins of real samples and the DFT of half as many complex points. Bin k goes with bin
 * points - k, and `high` is the conjugate of that one.
 */
#ifndef FFL_CPU_UNTANGLE_H
#define FFL_CPU_UNTANGLE_H

#include <math.h>

#include "backends/cpu/kernels/terms.h"

static inline int64_t untangler_bytes(int64_t points)
{
    return 2 * row_pitch(points / 2 + 1) * (int64_t)sizeof(real);
}

/* -i/2 times the roots of the first quarter of the real transform. */
static inline parts fill_untanglers(int64_t points, void *table)
{
    const parts untanglers = {table, (real *)table + row_pitch(points / 2 + 1)};

    for (int64_t bin = 0; bin <= points / 2; bin++) {
        const double angle = -M_PI * (double)bin / (double)points;

        untanglers.re[bin] = (real)(sin(angle) / 2);
        untanglers.im[bin] = (real)(-cos(angle) / 2);
    }
    return untanglers;
}

FFL_INLINE void untangle(terms *low, terms *high, terms untangler)
{
    const terms even = scaled(plus(*low, *high), (real)0.5);
    const terms odd = times(minus(*low, *high), untangler);

    *low = plus(even, odd);
    *high = minus(even, odd);
}

/* Undoes that, and doubles. */
FFL_INLINE void tangle(terms *low, terms *high, terms untangler)
{
    const terms even = plus(*low, *high);
    const terms odd = scaled(times_conjugate(minus(*low, *high), untangler), 2);

    *low = plus(even, odd);
    *high = minus(even, odd);
}

#endif
