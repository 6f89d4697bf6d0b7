/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Moving numbers between rows and interleaved frames. */
#ifndef FFL_CPU_INTERLEAVE_H
#define FFL_CPU_INTERLEAVE_H

#include "backends/cpu/kernels/kernels.h"

#define deinterleave VARIANT(deinterleave)
#define interleave VARIANT(interleave)

/* Value r of frame f is rows[r * row_pitch + f], and frames[f * frame_pitch + r]. */
typedef struct interleaving {
    real *rows;
    int64_t row_pitch;
    real *frames;
    int64_t frame_pitch;
    int64_t width;
    int64_t count;
} interleaving;

void deinterleave(const interleaving *move);
void interleave(const interleaving *move);

#endif
