/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Where frequencies lie along an axis, and which of them get a tick. */
#ifndef PICTURE_AXIS_H
#define PICTURE_AXIS_H

#include <stddef.h>

#define AXIS_MAX_TICKS 512

typedef enum axis_kind {
    AXIS_LINEAR,
    AXIS_LOG,
    AXIS_MEL,
} axis_kind;

struct axis {
    axis_kind kind;
    double low;
    double high;
};

/* A place runs from 0 at the low end to 1 at the high end. */
double axis_place(const struct axis *axis, double value);
double axis_value(const struct axis *axis, double place);

/* Finds round values that are at least `gap` places apart, and gives their count. */
size_t axis_ticks(const struct axis *axis, double gap, double ticks[AXIS_MAX_TICKS]);

#endif
