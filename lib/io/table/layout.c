/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "io/table/layout.h"

#include "io/table/columns.h"
#include "io/table/dialect.h"
#include "io/table/header.h"
#include "io/table/transpose.h"

static void skip_valueless_rows(ffl_table *table, const ffl_sample *sample)
{
    const int64_t first = table->first_line;

    while (table->first_line < sample->count &&
           ffl_row_lacks_values(table, sample->lines[table->first_line - 1]))
        table->first_line++;
    if (table->first_line > first)
        FFL_NOTIFY_LINE(table, FFTFLOW_WARNING, table->first_line - 1,
                        "the rows up to here have no values, and are left out");
}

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
    FFL_TRY(ffl_table_find_columns(table, sample));
    skip_valueless_rows(table, sample);
    return FFTFLOW_OK;
}
