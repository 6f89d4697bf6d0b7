/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The settings that instruments and programs write above a table, or beside it. */
#ifndef FFL_IO_TABLE_HEADER_H
#define FFL_IO_TABLE_HEADER_H

#include "io/table/sample.h"
#include "io/table/table.h"

/*
 * Fills in the table's `stated`, and moves its first line past a mark that ends the header.
 * Settings that share a line with the columns' names are cut from the sample.
 */
fftflow_status ffl_table_read_header(ffl_table *table, ffl_sample *sample);

/* Whether the line starts with the name of a setting that is known, and its value. */
bool ffl_line_is_setting(const char *line);

#endif
