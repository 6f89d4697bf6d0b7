/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Working out a table's layout from its first lines: header, dialect, then columns. */
#ifndef FFL_IO_TABLE_LAYOUT_H
#define FFL_IO_TABLE_LAYOUT_H

#include "io/table/sample.h"
#include "io/table/table.h"

/*
 * Lines before the table's `first_line` are not looked at for rows or settings. Under the setting
 * `transpose`, the table's lines and the sample become those of the transposed text.
 */
fftflow_status ffl_table_find_layout(ffl_table *table, ffl_sample *sample);

#endif
