/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How operations hold a signal, and what they count at its ends. */
#ifndef FFL_BACKENDS_RINGS_H
#define FFL_BACKENDS_RINGS_H

#include "base/stream.h"

/* A row for each channel (two for IQ). Position p of a row is at p modulo `capacity`. */
typedef struct ffl_ring {
    void *data;
    int64_t rows;
    int64_t capacity;
} ffl_ring;

/* A ring to read from. Outside [begin, end) it is zero, or mirrored where `begin` is 0. */
typedef struct ffl_ring_source {
    ffl_ring ring;
    int64_t begin;
    int64_t end;
    bool reflect;
} ffl_ring_source;

typedef struct ffl_counters {
    uint64_t clipped;
    uint64_t non_finite;
    uint64_t peak_bits; /* of a double: those of positive numbers order as integers do */
    uint64_t tallied;   /* levels in dB that FFL_OP_TALLY has looked at */
    uint64_t floored;
} ffl_counters;

/* The position whose sample `source` shows at `position`, or -1 where it shows zero. */
FFL_INLINE int64_t ffl_ring_source_locate(const ffl_ring_source *source, int64_t position)
{
    if (position >= source->begin && position < source->end)
        return position;
    if (!source->reflect)
        return -1;

    const int64_t period = ffl_max(1, 2 * (source->end - 1));
    const int64_t phase = ffl_modulo(position, period);
    return phase < source->end ? phase : period - phase;
}

#endif
