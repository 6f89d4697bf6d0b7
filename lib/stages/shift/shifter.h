/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The oscillator of a node that shifts in frequency, and its changes. */
#ifndef FFL_SHIFT_SHIFTER_H
#define FFL_SHIFT_SHIFTER_H

#include "stages/node.h"

/* The index of the shift stage's one parameter. */
#define SHIFT_BY 0

/* The struct of any node that takes a shift stage's updates begins with this. */
typedef struct ffl_shifter {
    ffl_node node;
    _Atomic double wanted; /* in Hz, as `by` is */
    double by;
    ffl_oscillator oscillator;
} ffl_shifter;

/* Refuses a shift that is too far, and makes `out` the shifted stream. */
fftflow_status ffl_shift_describe(double by, const fftflow_stream *in, fftflow_stream *out);

/* Takes the wanted shift. The phase at the input's `position` stays, so that nothing clicks. */
void ffl_shifter_follow(ffl_shifter *self, int64_t position);

static inline void ffl_shifter_reset(ffl_shifter *self)
{
    self->oscillator.origin = 0;
}

#endif
