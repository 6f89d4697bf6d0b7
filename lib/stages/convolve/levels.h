/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The wet and dry gains along the stream, as straight lines between points. */
#ifndef FFL_CONVOLVE_LEVELS_H
#define FFL_CONVOLVE_LEVELS_H

#include "backends/ops.h"

#define FFL_LEVEL_POINTS 256

typedef struct ffl_level {
    int64_t position;
    double wet;
    double dry;
} ffl_level;

/* The last point holds for ever. */
typedef struct ffl_levels {
    ffl_level points[FFL_LEVEL_POINTS];
    int count;
} ffl_levels;

typedef struct ffl_level_line {
    int64_t end;
    ffl_ramp wet;
    ffl_ramp dry;
} ffl_level_line;

/* Holds these gains from the start. */
void ffl_levels_set(ffl_levels *levels, double wet, double dry);

/* Glides from wherever it is at `start` to `target`, unless that is the aim or there is no room. */
void ffl_levels_glide(ffl_levels *levels, int64_t start, ffl_level target);

/* The line from `position` on. Earlier positions cannot be asked for afterwards. */
ffl_level_line ffl_levels_line(ffl_levels *levels, int64_t position);

#endif
