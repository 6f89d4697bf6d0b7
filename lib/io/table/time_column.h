/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Deciding which column of a table is its time. */
#ifndef FFL_IO_TABLE_TIME_COLUMN_H
#define FFL_IO_TABLE_TIME_COLUMN_H

#include "io/table/survey.h"

/*
 * Gives the time column its role and its unit, and leaves out any other column of times. Columns
 * of ISO times have that role already. `chosen` is the one that the user named, or FFL_NO_COLUMN.
 * Returns the time column, the later one where date and time of day are two, or FFL_NO_COLUMN.
 */
int64_t ffl_table_find_time(ffl_table *table, const ffl_column *columns, int64_t chosen);

#endif
