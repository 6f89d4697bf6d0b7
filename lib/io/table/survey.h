/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a column holds in the first rows, and what its name says. */
#ifndef FFL_IO_TABLE_SURVEY_H
#define FFL_IO_TABLE_SURVEY_H

#include "io/table/sample.h"
#include "io/table/table.h"
#include "io/table/vocabulary.h"

typedef struct ffl_column {
    const char *name; /* NULL in a table without names */
    ffl_name_kind kind;
    double unit; /* the seconds in the unit of time that the name has, or 0 */

    int numbers, times, texts; /* its cells that are not empty */
    ffl_cell first_text;       /* in the sample */
    int time_parts;            /* as ffl_cell_time() gives them */
    ffl_timeline course;       /* of its numbers and times */
    int steps_of_one;
} ffl_column;

/* Fills in a zeroed entry for each of the table's columns. They borrow `names` and the sample. */
void ffl_table_survey(const ffl_table *table, const ffl_sample *sample, char *const names[],
                      ffl_column columns[]);

/* Whether it has two numbers or more, all whole, and each one more than the last, or wraps. */
bool ffl_counts_by_one(const ffl_column *column);

#endif
