/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A table of numbers in text: how it is laid out, and its rows. */
#ifndef FFL_IO_TABLE_TABLE_H
#define FFL_IO_TABLE_TABLE_H

#include "io/reader.h"
#include "io/table/lines.h"
#include "io/table/times.h"

typedef enum ffl_role {
    FFL_ROLE_NONE,    /* must be empty */
    FFL_ROLE_IGNORED, /* remarks, or row numbers */
    FFL_ROLE_VALUE,
    FFL_ROLE_SECONDS,
    FFL_ROLE_ISO_TIME, /* a date and a time of day may be two columns */
} ffl_role;

typedef struct ffl_table {
    fftflow_reader *reader;
    ffl_lines lines;

    char separator;
    char point;
    bool is_point_known; /* else the first decimal comma decides */
    bool is_hexadecimal;
    bool is_complex;
    int64_t first_line; /* of the numbers */
    int64_t columns;
    uint8_t *roles;
    int64_t values;       /* the columns with that role */
    int64_t time_columns; /* how far into a row the time reaches, or 0 */
    double time_unit;

    const char *row_end; /* of the row that is being parsed */
    ffl_timeline timeline;
    int64_t empty_line; /* the first one among the numbers, or 0 */
    bool has_warned_of_empty_line;
    bool met_complex; /* in a table that was taken to be real */
} ffl_table;

/* The first lines of the text, from which the layout is worked out. */
typedef struct ffl_sample {
    char **lines; /* line n is at n - 1 */
    int64_t count;
} ffl_sample;

/* Whether the line is neither empty nor a comment. */
bool ffl_line_has_content(const char *line);

/* The steps of working out a layout, in order. Lines before `first_line` are not numbers. */
fftflow_status ffl_table_find_dialect(ffl_table *table, const ffl_sample *sample);
fftflow_status ffl_table_find_columns(ffl_table *table, const ffl_sample *sample);

/* Fills in a name from malloc() for each column, or leaves them all NULL. */
fftflow_status ffl_table_find_names(const ffl_table *table, const ffl_sample *sample,
                                    char *found[]);

/* A zeroed table may be cleared. */
fftflow_status ffl_table_init(ffl_table *table, fftflow_reader *reader);
void ffl_table_clear(ffl_table *table);

/* Call it once, first. The sample is the caller's to clear, even after a failure. */
fftflow_status ffl_table_take_sample(ffl_table *table, ffl_sample *sample);
void ffl_sample_clear(ffl_sample *sample);

/* The index of the last line before `index` that has content, or a comment too; else -1. */
int64_t ffl_sample_previous(const ffl_sample *sample, int64_t index, bool takes_comments);

/* Goes to the first row. */
fftflow_status ffl_table_rewind(ffl_table *table);

/* The next row, or FFTFLOW_END; or FFTFLOW_AGAIN, where it would have to wait and may not. */
fftflow_status ffl_table_next_row(ffl_table *table, bool may_wait, const char **row);

/* Adds the row's time to the timeline. With `values` NULL, it reads nothing else. */
fftflow_status ffl_table_parse_row(ffl_table *table, const char *row, double *values);

/* Gives one number, or two where the table is complex. `column` counts from 0. */
fftflow_status ffl_table_parse_value(ffl_table *table, ffl_cell cell, int64_t column,
                                     double *value);

/* Once the timeline is whole: takes the rate from it, unless one was given, and tells of faults. */
fftflow_status ffl_table_settle_rate(ffl_table *table, double *rate);

#endif
