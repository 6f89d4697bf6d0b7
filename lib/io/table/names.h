/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finding the names of a table's columns, among the lines above its numbers. */
#ifndef FFL_IO_TABLE_NAMES_H
#define FFL_IO_TABLE_NAMES_H

#include "io/table/sample.h"
#include "io/table/table.h"

/*
 * Fills in a name from malloc() for each column, with its unit, or leaves them all NULL. `found`
 * has room for one more: a column of remarks that the first row does not reach. `first_line` gets
 * the line of the names or, where no line has them outside a comment, that of the first row.
 */
fftflow_status ffl_table_find_names(const ffl_table *table, const ffl_sample *sample, char *found[],
                                    int64_t *first_line);

#endif
