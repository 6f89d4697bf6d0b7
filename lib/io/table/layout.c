/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "io/table/layout.h"

#include "io/table/columns.h"
#include "io/table/dialect.h"
#include "io/table/header.h"
#include "io/table/transpose.h"

fftflow_status ffl_table_find_layout(ffl_table *table, ffl_sample *sample)
{
    FFL_TRY(ffl_table_read_header(table, sample));
    FFL_TRY(ffl_table_find_dialect(table, sample));
    /* What seemed to be a setting was a row that starts with a label. */
    if (table->stated.rate_line >= table->first_line && !table->has_margin)
        table->stated = (ffl_stated){0};
    if (table->reader->settings.transpose) {
        FFL_TRY(ffl_table_transpose(table));
        ffl_sample_clear(sample);
        FFL_TRY(ffl_sample_take(&table->lines, sample));
        FFL_TRY(ffl_table_find_dialect(table, sample));
    }
    ffl_table_find_point(table, sample);
    return ffl_table_find_columns(table, sample);
}
