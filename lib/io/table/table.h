/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A table of numbers in text, and reading its rows once its layout is known. */
#ifndef FFL_IO_TABLE_TABLE_H
#define FFL_IO_TABLE_TABLE_H

#include "io/decoder.h"
#include "io/table/lines.h"
#include "io/table/timeline.h"

#define FFL_MARGIN_COLUMNS 3 /* a setting's name, value and unit */
#define FFL_LEFT_OUT_SIZE 512

typedef enum ffl_role {
    FFL_ROLE_NONE,    /* must be empty */
    FFL_ROLE_IGNORED, /* remarks, row numbers, a second time, or not chosen */
    FFL_ROLE_VALUE,
    FFL_ROLE_NUMERIC_TIME,
    FFL_ROLE_ISO_TIME, /* a date and a time of day may be two columns */
} ffl_role;

/* What a header says of the rows. Each is 0 where it does not. */
typedef struct ffl_stated {
    double rate;
    int64_t rate_line;
    bool rate_lacks_unit;
    int64_t odd_unit_line; /* of a unit that may be the rate's, but could not be applied */
    double time_unit;      /* of a time column that names none: in seconds, or -1 if not known */
    double start;          /* in seconds */
    int64_t rows;
} ffl_stated;

typedef struct ffl_table {
    fftflow_reader *reader;
    ffl_lines lines;

    ffl_stated stated;
    bool has_margin;   /* settings stand beside the rows, from the first one on */
    bool has_segments; /* the header may come again among the rows, as LabVIEW's does */
    char separator;
    char point;
    bool is_point_known; /* else the first cell that has a mark decides */
    bool is_hexadecimal;
    bool is_complex;
    int64_t first_line; /* of the numbers */
    int64_t columns;
    uint8_t *roles;
    int32_t *channels;    /* where each column of values goes in a row; NULL for the file's order */
    int64_t values;       /* the columns with that role */
    int64_t time_columns; /* how far into a row the time reaches, or 0 */
    double time_unit;     /* in seconds */
    char left_out[FFL_LEFT_OUT_SIZE];

    ffl_minute minute;
    ffl_timeline timeline;
    int64_t empty_line;     /* the first one among the numbers, or 0 */
    int64_t valueless_line; /* the first of the latest rows that have only a time, or 0 */
    bool has_warned_of_empty_line;
    int misses;       /* tries in a row that found no plain row */
    bool met_complex; /* in a table that was taken to be real */
} ffl_table;

/* Tells the listener of something on a line, which is numbered as ffl_lines does. */
#define FFL_NOTIFY_LINE(table, level, line, format, ...)                                           \
    FFL_READER_NOTIFY((table)->reader, level, FFL_LINE_FORMAT ": " format,                         \
                      FFL_LINE_ARGUMENTS(&(table)->lines, line), ##__VA_ARGS__)

/* A zeroed table may be cleared. */
fftflow_status ffl_table_init(ffl_table *table, fftflow_reader *reader);
void ffl_table_clear(ffl_table *table);

/* Whether the line is LabVIEW's mark for that. */
bool ffl_is_end_of_header(const char *line);

/* Settles the decimal mark by a cell such as 1,234, and warns where that is a guess. */
void ffl_table_guess_point(ffl_table *table, ffl_cell cell, int64_t line);

/* Goes to the first row. */
fftflow_status ffl_table_rewind(ffl_table *table);

/* Whether it has a time and nothing else, as a Keysight scope's first and last rows may. */
bool ffl_row_lacks_values(const ffl_table *table, const char *row);

/* The next row, or FFTFLOW_END; or FFTFLOW_AGAIN, where it would have to wait and may not. */
fftflow_status ffl_table_next_row(ffl_table *table, bool may_wait, const char **row);

/* Adds the row's time to the timeline. With `values` NULL, it reads nothing else. */
fftflow_status ffl_table_parse_row(ffl_table *table, const char *row, double *values);

/*
 * After a row, reads up to `room` more, for as long as each is plain numbers and has arrived.
 * Returns how many. It is a quicker way where every column is read; `values` need not be aligned.
 */
int64_t ffl_table_take_plain_rows(ffl_table *table, void *values, int64_t room);

/* After a row, passes over more that start with a number, where there is no time to read. */
int64_t ffl_table_skip_plain_rows(ffl_table *table);

/* Gives one number, or two where the table is complex. `column` counts from 0. */
fftflow_status ffl_table_parse_value(ffl_table *table, ffl_cell cell, int64_t column,
                                     double *value);

/*
 * Once all `rows` are read: gives the rate that the caller gave, else the time column's, else the
 * header's, else 0. Tells where they disagree, and of uneven steps and missing rows.
 */
fftflow_status ffl_table_finish(ffl_table *table, int64_t rows, double *rate);

#endif
