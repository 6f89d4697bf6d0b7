/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The roles of a table's columns while they are being decided. Each starts as FFL_ROLE_VALUE. */
#ifndef FFL_IO_TABLE_ROLES_H
#define FFL_IO_TABLE_ROLES_H

#include "io/table/survey.h"

#define FFL_LABEL_SIZE (FFL_SHOWN_SIZE + 40)
#define FFL_NO_COLUMN (-1)

/* As messages name a column: its number, and its name between commas. Returns `text`. */
const char *ffl_column_label(const ffl_column *columns, int64_t index, char text[FFL_LABEL_SIZE]);

/* Adds to the table's `left_out`, as far as there is room. */
void ffl_note_left_out(ffl_table *table, const char *what, const char *why);

/* Ignores a column and notes that. The listener is told too, unless the user chose the columns. */
void ffl_leave_out(ffl_table *table, const ffl_column *columns, int64_t index, fftflow_level level,
                   const char *why);

/* Whether the column would be a channel, and the user has not chosen it as one. */
bool ffl_is_undecided(const ffl_table *table, int64_t index);

/* Of the columns with FFL_ROLE_VALUE: how many there are, and the first or FFL_NO_COLUMN. */
int64_t ffl_count_values(const ffl_table *table);
int64_t ffl_first_value(const ffl_table *table);

#endif
