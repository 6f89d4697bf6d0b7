/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The cells of a time column, read and written. */
#ifndef FFL_IO_TABLE_TIMES_H
#define FFL_IO_TABLE_TIMES_H

#include "io/metadata.h"
#include "io/table/cells.h"

/*
 * In the column's unit; for a date, in seconds since 1970. It is the sum of the two, since one
 * double would lose the last digits of a timestamp.
 */
typedef struct ffl_time {
    int64_t whole; /* smaller than 2^62 */
    double rest;
} ffl_time;

enum {
    FFL_HAS_DATE = 1,
    FFL_HAS_CLOCK = 2,
    FFL_HAS_ZONE = 4
};

/* The last minute that was read. Most rows share it, and the calendar is slow. Starts zeroed. */
typedef struct ffl_minute {
    char text[20];
    int64_t seconds;
    int parts;
} ffl_minute;

/* Adds an ISO 8601 date, time of day or both to `time`. Returns what the cell had, or 0. */
int ffl_cell_time(ffl_cell cell, ffl_minute *last, ffl_time *time);

/* The time in a cell that was read as the finite `value`, with the digits that this has lost. */
ffl_time ffl_time_from_number(ffl_cell cell, double value);

/* Writes the times of a stream's frames in the form of the column that its input had. */
typedef struct ffl_time_printer {
    ffl_time start;
    long double step;
    bool has_dates, has_zone, is_whole;
    double scale; /* a power of ten that leaves the largest time so far 15 digits */
} ffl_time_printer;

fftflow_status ffl_time_printer_init(ffl_time_printer *printer, const ffl_metadata *metadata,
                                     const fftflow_stream *stream);

#define FFL_MAX_TIME_SIZE 64

/* Takes the frames in order. Writes less than FFL_MAX_TIME_SIZE bytes, and returns their end. */
char *ffl_time_print(ffl_time_printer *printer, char *at, int64_t frame);

#endif
