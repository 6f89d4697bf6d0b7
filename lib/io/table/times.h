/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Time columns: their names, their cells and the rate that they give. */
#ifndef FFL_IO_TABLE_TIMES_H
#define FFL_IO_TABLE_TIMES_H

#include "io/table/cells.h"

/* In seconds. One double would lose the microseconds of a date. */
typedef struct ffl_time {
    double whole; /* since 1970, for a date */
    double rest;
} ffl_time;

enum {
    FFL_HAS_DATE = 1,
    FFL_HAS_CLOCK = 2,
    FFL_HAS_ZONE = 4
};

/* Adds an ISO 8601 date, time of day or both to `time`. Returns what the cell had, or 0. */
int ffl_cell_time(ffl_cell cell, ffl_time *time);

typedef enum ffl_time_hint {
    FFL_NOT_TIME,
    FFL_MAYBE_TIME, /* as "T", which may be a temperature */
    FFL_SURELY_TIME,
} ffl_time_hint;

/* What a column's name suggests. `unit` gets the seconds in the unit that it names, or 0. */
ffl_time_hint ffl_name_suggests_time(const char *name, double *unit);

typedef struct ffl_step {
    double size;
    int64_t line; /* where it ends */
} ffl_step;

/* Starts zeroed. */
typedef struct ffl_timeline {
    int64_t count;
    ffl_time first, last;
    ffl_step shortest, longest;
} ffl_timeline;

void ffl_timeline_add(ffl_timeline *timeline, ffl_time time, int64_t line);

/* (count - 1) / span, or 0 where time does not pass. */
double ffl_timeline_rate(const ffl_timeline *timeline);

/* The step that is furthest from the mean, or NULL where rounding explains the differences. */
const ffl_step *ffl_timeline_uneven_step(const ffl_timeline *timeline);

#endif
