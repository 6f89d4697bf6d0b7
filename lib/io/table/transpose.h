/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Turning a table's rows into columns as text, so that names and times are found as usual. */
#ifndef FFL_IO_TABLE_TRANSPOSE_H
#define FFL_IO_TABLE_TRANSPOSE_H

#include "io/table/table.h"

/*
 * Reads every row of a table whose dialect is known, and leaves the table at line 1 of the
 * transposed text, whose dialect is yet to be found.
 */
fftflow_status ffl_table_transpose(ffl_table *table);

#endif
