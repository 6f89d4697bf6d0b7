/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "io/table/transpose.h"

#include <stdlib.h>
#include <string.h>

#include "base/util.h"

#define MAX_SIZE (256 * FFL_MIB)
#define MAX_ROWS 65536

typedef struct rows {
    ffl_buffer text; /* each row with its NUL */
    int64_t count;
    int64_t cells; /* in each */
} rows;

static fftflow_status read_rows(ffl_table *table, rows *all)
{
    const char *row = NULL;
    fftflow_status status;

    FFL_TRY(ffl_table_rewind(table));
    while ((status = ffl_table_next_row(table, true, &row)) == FFTFLOW_OK) {
        const int64_t cells = ffl_count_cells(row, table->separator, true);

        if (all->count > 0 && cells != all->cells)
            return FFL_REFUSE_LINE(&table->lines, table->lines.number,
                                   "it has %" PRId64 " cells, but the first row has %" PRId64,
                                   cells, all->cells);
        if (++all->count > MAX_ROWS)
            return FFL_REFUSE(table->reader, "--transpose takes a table of up to %d rows",
                              MAX_ROWS);
        all->cells = cells;
        FFL_TRY(ffl_buffer_append(&all->text, row, strlen(row) + 1));
    }
    return status == FFTFLOW_END ? FFTFLOW_OK : status;
}

/* Quotes keep a cell whole, and a label such as "#1" from becoming a comment. */
static fftflow_status put_cell(ffl_buffer *text, ffl_cell cell, bool is_last)
{
    const size_t quote = ffl_starts_like_number(cell.text) ? 0 : 1;

    FFL_TRY(ffl_buffer_append(text, "\"", quote));
    FFL_TRY(ffl_buffer_append(text, cell.text, cell.size));
    FFL_TRY(ffl_buffer_append(text, "\"", quote));
    return ffl_buffer_append(text, is_last ? "\n" : "\t", 1);
}

static fftflow_status put_columns(const rows *all, ffl_cells *cursors, char separator,
                                  ffl_buffer *text)
{
    const char *row = (const char *)all->text.data;

    for (int64_t i = 0; i < all->count; i++, row += strlen(row) + 1)
        cursors[i] = (ffl_cells){row, separator};
    for (int64_t column = 0; column < all->cells; column++) {
        for (int64_t i = 0; i < all->count; i++) {
            ffl_cell cell = {""};

            ffl_cells_next(&cursors[i], &cell);
            FFL_TRY(put_cell(text, cell, i + 1 == all->count));
        }
    }
    return text->size > 0 ? FFTFLOW_OK : ffl_buffer_append(text, "\n", 1);
}

fftflow_status ffl_table_transpose(ffl_table *table)
{
    rows all = {0};
    ffl_buffer text = {0};

    if (table->reader->input->size > MAX_SIZE)
        return FFL_REFUSE(table->reader,
                          "--transpose takes a table of up to %d MiB: save it as .npy",
                          (int)(MAX_SIZE / FFL_MIB));

    fftflow_status status = read_rows(table, &all);
    ffl_cells *cursors = calloc((size_t)all.count + 1, sizeof *cursors);
    if (status == FFTFLOW_OK)
        status =
            cursors ? put_columns(&all, cursors, table->separator, &text) : FFL_OUT_OF_MEMORY();
    free(cursors);
    ffl_buffer_clear(&all.text);
    ffl_lines_use_transposed(&table->lines, text);
    table->first_line = 1;
    table->has_margin = table->has_segments = false;
    return status;
}
