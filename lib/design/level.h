/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The level at which a measured response plays, which its correction takes for 0 dB. */
#ifndef FFL_DESIGN_LEVEL_H
#define FFL_DESIGN_LEVEL_H

#include "design/octaves.h"

/* In dB. */
#define FFL_SILENCE (-290)

/* A level in dB for each row. Only those from `low` to `high` Hz count. */
typedef struct ffl_levels {
    const ffl_octaves *octaves;
    const double *decibels;
    double low, high;
} ffl_levels;

/* FFL_SILENCE where there is nothing. */
double ffl_levels_highest(const ffl_levels *levels);

/* The median of the midrange, or for a response that lacks some of that, of its own pass band. */
double ffl_levels_playing(const ffl_levels *levels);

#endif
