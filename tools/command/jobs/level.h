/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Peak levels, in words. */
#ifndef COMMAND_LEVEL_H
#define COMMAND_LEVEL_H

#include "arguments/args.h"

/* With room for rounding. */
#define FULL_SCALE 1.00001

struct level_text {
    char text[160];
};

/* Such as "peak -3.1 dBFS", or "peak 160.2" for values with units of their own. */
struct level_text level_describe(double peak, bool has_units);

/* How far a peak is over full scale, and what would cure that. */
struct level_text level_advice(const struct args *args, double peak);

/* That `format` leaves little of a result with this peak, and what would cure that. */
struct level_text level_rounding_advice(double peak, fftflow_format format);

#endif
