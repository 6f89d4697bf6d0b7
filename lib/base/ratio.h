/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Exact fractions, for rates and times. None is negative. */
#ifndef FFL_BASE_RATIO_H
#define FFL_BASE_RATIO_H

#include <fftflow/stream.h>

FFTFLOW_BEGIN_DECLS

int64_t ffl_gcd(int64_t a, int64_t b);

/*
 * The first convergent of a rate that rounds back to it, so that 10000.0 / 3 gives 10000/3. Where
 * there is none in 62 bits, the last that fits. Both terms are above 0.
 */
fftflow_ratio ffl_rate_ratio(double rate);

/* ratio * multiplier / divisor. It is rounded only where its lowest terms pass 63 bits. */
fftflow_ratio ffl_ratio_scale(fftflow_ratio ratio, int64_t multiplier, int64_t divisor);

static inline double ffl_ratio_value(fftflow_ratio ratio)
{
    return (double)ratio.num / (double)ratio.den;
}

FFTFLOW_END_DECLS

#endif
