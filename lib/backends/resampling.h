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

/* In input frames. The filter reads from frame - reach + 1 on. */
typedef struct ffl_farrow_time {
    int64_t frame;
    ffl_uint128 fraction;
} ffl_farrow_time;

/* It is within 2^-64 of a frame at any position, so no error builds up along a stream. */
FFL_INLINE ffl_farrow_time ffl_farrow_time_of(const ffl_farrow *filter, int64_t position)
{
    const ffl_int128 low = (ffl_int128)position * filter->fraction[1];
    const ffl_int128 high = (ffl_int128)position * filter->fraction[0] + (low >> 64);
    const ffl_farrow_time time = {position * filter->whole + (int64_t)(high >> 64),
                                  (ffl_uint128)high << 64 | (uint64_t)low};

    return time;
}

/* Exactly that of the next position. */
FFL_INLINE ffl_farrow_time ffl_farrow_next(const ffl_farrow *filter, ffl_farrow_time time)
{
    const ffl_uint128 step = (ffl_uint128)filter->fraction[0] << 64 | filter->fraction[1];

    time.fraction += step;
    time.frame += filter->whole + (time.fraction < step);
    return time;
}

FFL_INLINE int64_t ffl_farrow_segment(const ffl_farrow *filter, ffl_farrow_time time)
{
    return (int64_t)((uint64_t)(time.fraction >> 64) >> (64 - filter->segment_bits));
}

/* The place within the segment, which is from -1 to 1 in this unit. */
#define FFL_FARROW_OFFSET_UNIT 0x1p-63
FFL_INLINE int64_t ffl_farrow_offset(const ffl_farrow *filter, ffl_farrow_time time)
{
    return (int64_t)((uint64_t)(time.fraction >> 64) << filter->segment_bits ^ (uint64_t)1 << 63);
}

#endif
