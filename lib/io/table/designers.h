/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The headers that filter design programs put before their taps. */
#ifndef FFL_IO_TABLE_DESIGNERS_H
#define FFL_IO_TABLE_DESIGNERS_H

#include "io/table/sample.h"
#include "io/table/table.h"

typedef struct ffl_design {
    double rate;       /* or 0 */
    int64_t taps;      /* as the header says, or 0 */
    bool is_named_row; /* the taps are one row, after its name; the table's dialect is set */
} ffl_design;

/* Moves the table's first line past a header that it knows, and notes hexadecimal numbers. */
fftflow_status ffl_read_design(ffl_table *table, const ffl_sample *sample, ffl_design *design);

#endif
