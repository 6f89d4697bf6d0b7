/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The steps of a column of times, and the rate that they give. */
#ifndef FFL_IO_TABLE_TIMELINE_H
#define FFL_IO_TABLE_TIMELINE_H

#include "io/table/times.h"

typedef struct ffl_step {
    double size;
    int64_t line; /* where it ends */
} ffl_step;

/* Starts zeroed. Its times and steps are in the column's unit. */
typedef struct ffl_timeline {
    int64_t count;
    ffl_time first, last;
    ffl_step shortest, longest;
    bool has_fractions;
} ffl_timeline;

void ffl_timeline_add(ffl_timeline *timeline, ffl_time time, int64_t line);

/* Puts a time of day on a later day, where it would else lie over 12 hours before the last. */
ffl_time ffl_timeline_pass_midnight(const ffl_timeline *timeline, ffl_time time);

/* From the first time to the last. */
double ffl_timeline_span(const ffl_timeline *timeline);

/* Whether there are two times or more, and each is later than the one before. */
bool ffl_timeline_rises(const ffl_timeline *timeline);

/*
 * (count - 1) / span in Hz, or the round rate that the rounding of the times allows; 0 where time
 * does not pass. `unit` is in seconds.
 */
double ffl_timeline_rate(const ffl_timeline *timeline, double unit);

/* Whether the times are multiples of `step`, from the first on, to within their rounding. */
bool ffl_timeline_follows(const ffl_timeline *timeline, double step);

/* The step that is furthest from the mean, or NULL where rounding explains the differences. */
const ffl_step *ffl_timeline_uneven_step(const ffl_timeline *timeline);

/* The roundest number within `doubt` of `rate`, or else `rate`. */
double ffl_round_rate(double rate, double doubt);

#endif
