/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/ratio.h"

#include <math.h>

#include "base/util.h"

#define LARGEST_TERM 0x1p62

int64_t ffl_gcd(int64_t a, int64_t b)
{
    while (b != 0) {
        const int64_t rest = a % b;

        a = b;
        b = rest;
    }
    return a;
}

/* Euclid's algorithm on doubles, which stays exact because fmod() is. */
fftflow_ratio ffl_rate_ratio(double rate)
{
    const double target = fmin(fmax(rate, 1 / LARGEST_TERM), LARGEST_TERM);
    fftflow_ratio older = {0, 1};
    fftflow_ratio ratio = {1, 0};
    double dividend = target;
    double divisor = 1;

    do {
        const double rest = fmod(dividend, divisor);
        const double term = round((dividend - rest) / divisor);

        if (term * (double)ffl_max(ratio.num, ratio.den) > LARGEST_TERM)
            break;

        const fftflow_ratio next = {(int64_t)term * ratio.num + older.num,
                                    (int64_t)term * ratio.den + older.den};
        older = ratio;
        ratio = next;
        dividend = divisor;
        divisor = rest;
    } while (divisor != 0 && ffl_ratio_value(ratio) != target);
    return ratio;
}

fftflow_ratio ffl_ratio_scale(fftflow_ratio ratio, int64_t multiplier, int64_t divisor)
{
    const int64_t common = ffl_gcd(multiplier, divisor);
    const int64_t upper = ffl_gcd(ratio.num, divisor / common);
    const int64_t lower = ffl_gcd(multiplier / common, ratio.den);
    fftflow_ratio result;

    if (__builtin_mul_overflow(ratio.num / upper, multiplier / common / lower, &result.num) ||
        __builtin_mul_overflow(ratio.den / lower, divisor / common / upper, &result.den))
        return ffl_rate_ratio(ffl_ratio_value(ratio) * (double)multiplier / (double)divisor);
    return result;
}
