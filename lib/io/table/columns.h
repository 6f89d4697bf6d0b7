/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Deciding what each column of a table is for. */
#ifndef FFL_IO_TABLE_COLUMNS_H
#define FFL_IO_TABLE_COLUMNS_H

#include "io/table/sample.h"
#include "io/table/table.h"

/*
 * Once the dialect is known: gives each column its role, tells of those that are left out, and
 * puts the names of the channels and of the time column in the reader's metadata.
 */
fftflow_status ffl_table_find_columns(ffl_table *table, const ffl_sample *sample);

#endif
