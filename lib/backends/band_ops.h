/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The operations that move, split and measure bands of a signal. They follow the rules of ops.h. */
#ifndef FFL_BACKENDS_BAND_OPS_H
#define FFL_BACKENDS_BAND_OPS_H

#include "backends/rings.h"

/* Phases are in turns, as binary fractions, so that they wrap by themselves. */
typedef struct ffl_oscillator {
    uint64_t origin;  /* at position 0 */
    uint64_t step[2]; /* from one position to the next, in 128 bits with the high half first */
} ffl_oscillator;

/* It is within 2^-63 of a turn at any position, so no error builds up along a stream. */
FFL_INLINE uint64_t ffl_oscillator_phase(const ffl_oscillator *oscillator, int64_t position)
{
    __extension__ const unsigned __int128 low =
        (unsigned __int128)(uint64_t)position * oscillator->step[1];

    return oscillator->origin + (uint64_t)position * oscillator->step[0] + (uint64_t)(low >> 64);
}

/* Multiplies each channel by the oscillator's phasor. `to` is IQ, and `from` is if it has as many
 * rows. */
typedef struct ffl_shift_op {
    ffl_ring_source from;
    ffl_ring to;
    int64_t position;
    int64_t frames;
    ffl_oscillator oscillator;
} ffl_shift_op;

/* From each IQ channel to a real one. */
typedef struct ffl_magnitude_op {
    ffl_ring from;
    ffl_ring to;
    int64_t position;
    int64_t frames;
} ffl_magnitude_op;

/* The taps of a fold are a multiple of this many times its size. */
#define FFL_FOLD_UNIT 4

/*
 * A polyphase filter bank. Frame m weights the `length` samples from start + m * size / oversample,
 * adds each to the place that is its position modulo the plan's size, and transforms those sums.
 */
typedef struct ffl_fold_op {
    struct ffl_plan *plan; /* a complex one, whatever the input */
    ffl_ring_source from;
    bool takes_iq;
    int64_t start;
    int64_t frames;
    int64_t oversample;
    int64_t length;
    const void *weights;
    void *spectra; /* (frames, channels, size) */
} ffl_fold_op;

#endif
