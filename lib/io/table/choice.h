/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The columns that the settings `columns` and `time_column` choose, by name or by number. */
#ifndef FFL_IO_TABLE_CHOICE_H
#define FFL_IO_TABLE_CHOICE_H

#include "io/table/table.h"

/* In both, `names` has an entry for each of the table's columns, which may be NULL. */

/* Sets the table's `channels`, with -1 for a column that is not chosen. */
fftflow_status ffl_table_choose_channels(ffl_table *table, char *const names[]);

/* Gives a column, from 0, or -1 for "none". */
fftflow_status ffl_table_choose_time(const ffl_table *table, char *const names[], int64_t *column);

#endif
