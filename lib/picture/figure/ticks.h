/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The ticks of a scale, and numbers in the units that suit them. */
#ifndef PICTURE_TICKS_H
#define PICTURE_TICKS_H

#include "figure/figure.h"

#define TICKS_LABEL_SIZE 40

struct ticks {
    size_t count;
    double places[AXIS_MAX_TICKS];
    char labels[AXIS_MAX_TICKS][TICKS_LABEL_SIZE];
    size_t longest;   /* of the labels, in characters */
    const char *unit; /* that the labels are in */
};

/* Finds those of a scale that is `pixels` long, and runs across the page or up it. */
void ticks_find(struct ticks *ticks, const struct scale *scale, int pixels, bool is_across);

/* Writes a value with its unit, such as "1.25 kHz". A resolution of 0 gives six digits. */
void ticks_describe(double value, const char *unit, double resolution, char text[TICKS_LABEL_SIZE]);

#endif
