/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Where the outputs of FFL_OP_POLYPHASE and FFL_OP_FARROW lie in their input. */
#ifndef FFL_BACKENDS_RESAMPLING_H
#define FFL_BACKENDS_RESAMPLING_H

#include "backends/ops.h"

__extension__ typedef __int128 ffl_int128;
__extension__ typedef unsigned __int128 ffl_uint128;

FFL_INLINE int64_t ffl_polyphase_groups(const ffl_polyphase *bank)
{
    return ffl_ceil_div(bank->period, FFL_PHASE_GROUP);
}

/* The first input that a group reads, from the start of its period. */
FFL_INLINE int64_t ffl_polyphase_start(const ffl_polyphase *bank, int64_t group)
{
    return group * FFL_PHASE_GROUP * bank->advance / bank->period - bank->reach + 1;
}

/* How many periods the operation's outputs lie in. The first is position / period, rounded down. */
FFL_INLINE int64_t ffl_polyphase_periods(const ffl_resample_op *op)
{
    const int64_t period = op->polyphase.period;

    return ffl_ceil_div(ffl_modulo(op->position, period) + op->frames, period);
}

typedef struct ffl_farrow_point {
    int64_t start; /* the first input that it reads */
    int segment;
    double offset; /* within the segment, from -1 to 1 */
} ffl_farrow_point;

/* It is found from `position` alone, to 2^-64 of a frame, so no error builds up along a stream. */
FFL_INLINE ffl_farrow_point ffl_farrow_locate(const ffl_farrow *filter, int64_t position)
{
    const ffl_int128 time = (ffl_int128)position * filter->fraction[0] +
                            ((ffl_int128)position * filter->fraction[1] >> 64);
    const uint64_t fraction = (uint64_t)time;
    const ffl_farrow_point point = {
        position * filter->whole + (int64_t)(time >> 64) - filter->reach + 1,
        (int)(fraction >> (64 - FFL_FARROW_BITS)),
        (double)(int64_t)(fraction << FFL_FARROW_BITS >> 1) * 0x1p-62 - 1};

    return point;
}

#endif
