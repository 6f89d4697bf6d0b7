/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finding a table's separator, its first row of numbers and its decimal mark. */
#ifndef FFL_IO_TABLE_DIALECT_H
#define FFL_IO_TABLE_DIALECT_H

#include "io/table/sample.h"
#include "io/table/table.h"

/* Sets the separator, and moves the table's first line on to the first row of numbers. */
fftflow_status ffl_table_find_dialect(ffl_table *table, const ffl_sample *sample);

/* After that, sets the decimal mark, and whether the numbers are complex. */
void ffl_table_find_point(ffl_table *table, const ffl_sample *sample);

#endif
