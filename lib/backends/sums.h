/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The arithmetic of FFL_OP_PERIODOGRAM and FFL_OP_AVERAGE, shared by the back ends so that they
 * agree. `real` is as in samples.h.
 */
#ifndef FFL_BACKENDS_SUMS_H
#define FFL_BACKENDS_SUMS_H

#include "backends/bins.h"

/*
 * Knuth's two-sum: adds `term` to `*high`, and the rounding error of that to `*low`. Together they
 * hold about 100 bits, so neither the number of terms nor their order shows in a double.
 */
FFL_INLINE void ffl_add_compensated(double *high, double *low, double term)
{
    const double sum = *high + term;
    const double taken = sum - *high;

    *low += (*high - (sum - taken)) + (term - taken);
    *high = sum;
}

/*
 * A segment's mean, as two numbers to subtract in turn: one would round away a small signal on a
 * large offset. `above` is how far the mean lies above `sample`, which is any of the segment's.
 */
FFL_GENERIC void ffl_split_mean(real sample, real above, real *coarse, real *fine)
{
    *coarse = sample + above;
    *fine = (sample - *coarse) + above;
}

/* How many rows the operation adds to, and how many of those it completes. */

FFL_INLINE int64_t ffl_average_rows(const ffl_average_op *op)
{
    return ffl_ceil_div(op->carried_frames + op->frames, op->row_frames);
}

FFL_INLINE int64_t ffl_average_whole_rows(const ffl_average_op *op)
{
    return (op->carried_frames + op->frames) / op->row_frames;
}

/* The first of the operation's frames that belongs to `row` or a later one. */
FFL_INLINE int64_t ffl_average_row_start(const ffl_average_op *op, int64_t row)
{
    return ffl_clamp(row * op->row_frames - op->carried_frames, 0, op->frames);
}

/* In 32 bits, which every instruction set can compare in vectors. */
FFL_INLINE bool ffl_is_doubled(const ffl_average_op *op, int64_t bin)
{
    return ((int32_t)bin > 0) & ((int32_t)bin < (int32_t)op->doubled_end);
}

/* One term of a sum of dB. */
FFL_GENERIC double ffl_floored_decibels(const ffl_average_op *op, int64_t bin, real power)
{
    const real doubled = ffl_is_doubled(op, bin) ? 2 * power : power;
    const real kept = ffl_at_most(ffl_at_least(doubled, FFL_REAL_MIN), FFL_REAL_MAX);
    const real logarithm = sizeof(real) == 4 ? ffl_quick_log((float)kept) : (real)log(kept);
    const double level = 10 / M_LN10 * (power < FFL_REAL_MIN ? -FFL_REAL_MAX : logarithm);

    return level + op->scale_db > op->floor_db ? level + op->scale_db : op->floor_db;
}

/* The value that a row's sum gives. One that overflowed is infinite, and so counts as clipped. */
FFL_INLINE double ffl_average_result(const ffl_average_op *op, int64_t bin, double high, double low)
{
    const double mean = high <= DBL_MAX ? (high + low) / op->terms : (double)INFINITY;

    if (op->sums_db)
        return op->gives_db ? mean : pow(10.0, mean / 10);

    const double power = mean * op->scale * (ffl_is_doubled(op, bin) ? 2 : 1);
    return op->gives_db ? fmax(10 * log10(power), op->floor_db) : power;
}

#endif
