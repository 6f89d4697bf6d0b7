/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Loading a table, or a list of taps, as an array. */
#include <stdlib.h>

#include "base/array.h"
#include "base/util.h"
#include "io/ascii.h"
#include "io/bytes/system.h"
#include "io/table/designers.h"
#include "io/table/text.h"

typedef struct loader {
    ffl_table table;
    ffl_design design;
    bool may_be_list; /* numbers between spaces, which SoX takes in any arrangement */
    bool is_list;
    double *values;
    int64_t count, capacity;
} loader;

static fftflow_status reserve(loader *load, int64_t more)
{
    if (load->count + more <= load->capacity)
        return FFTFLOW_OK;

    const int64_t capacity = 2 * (load->count + more);
    double *grown = realloc(load->values, (size_t)capacity * sizeof *grown);
    if (!grown)
        return FFL_OUT_OF_MEMORY();
    load->values = grown;
    load->capacity = capacity;
    return FFTFLOW_OK;
}

static fftflow_status read_list_row(loader *load, const char *row)
{
    ffl_table *table = &load->table;
    ffl_cells cells = {row, table->separator};
    ffl_cell cell;

    for (int64_t column = 0; ffl_cells_next(&cells, &cell); column++) {
        if ((column == 0 && load->design.is_named_row) ||
            (cell.size == 0 && (!cells.at || ffl_line_is_empty(cells.at))))
            continue;
        FFL_TRY(reserve(load, 2));
        FFL_TRY(ffl_table_parse_value(table, cell, column, load->values + load->count));
        load->count += 1 + table->is_complex;
    }
    return FFTFLOW_OK;
}

/* Columns have the same count in every row, and a comment after one row is not their way. */
static void notice_list(loader *load, const char *row, bool is_suspect)
{
    const ffl_table *table = &load->table;
    ffl_cells cells = {row, table->separator};
    ffl_cell cell;
    int64_t count = 0;

    while ((is_suspect || strchr(row, '#')) && ffl_cells_next(&cells, &cell))
        count++;
    if (count == 0 || (count == table->columns && (!cells.met_comment || count == 1)))
        return;
    load->is_list = true;
    FFL_READER_NOTIFY(table->reader, cells.met_comment ? FFTFLOW_INFO : FFTFLOW_WARNING,
                      "line %" PRId64 " %s, so the numbers are read as one list, as SoX reads "
                      "them, and not as columns",
                      table->lines.number,
                      cells.met_comment ? "ends in a comment"
                                        : "has another count of numbers than the first");
}

static fftflow_status read_row(loader *load, const char *row)
{
    ffl_table *table = &load->table;
    const int64_t size = table->values << table->is_complex;

    if (load->is_list)
        return read_list_row(load, row);
    FFL_TRY(reserve(load, size));

    const fftflow_status status = ffl_table_parse_row(table, row, load->values + load->count);
    if (load->may_be_list)
        notice_list(load, row, status != FFTFLOW_OK);
    if (load->is_list)
        return read_list_row(load, row);
    load->count += size;
    return status;
}

static fftflow_status read_rows(loader *load)
{
    const char *row = NULL;
    fftflow_status status;

    load->count = 0;
    FFL_TRY(ffl_table_rewind(&load->table));
    while ((status = ffl_table_next_row(&load->table, true, &row)) == FFTFLOW_OK) {
        FFL_TRY(read_row(load, row));
        if (load->design.is_named_row)
            return FFTFLOW_OK;
    }
    return status == FFTFLOW_END ? FFTFLOW_OK : status;
}

static fftflow_status find_layout(loader *load, ffl_sample *sample)
{
    ffl_table *table = &load->table;
    const char *extension = ffl_path_extension(table->lines.input->name);

    FFL_TRY(ffl_table_take_sample(table, sample));
    FFL_TRY(ffl_read_design(table, sample, &load->design));
    load->is_list = load->design.is_named_row;
    if (load->is_list)
        return FFTFLOW_OK;
    FFL_TRY(ffl_table_find_dialect(table, sample));
    FFL_TRY(ffl_table_find_columns(table, sample));
    load->may_be_list = table->separator == ' ' && table->values == table->columns &&
                        !ffl_is_word(extension, "csv") && !ffl_is_word(extension, "tsv");
    return FFTFLOW_OK;
}

static fftflow_status read_all(loader *load, fftflow_array_info *info)
{
    ffl_table *table = &load->table;
    ffl_sample sample;
    fftflow_status status = find_layout(load, &sample);

    ffl_sample_clear(&sample);
    FFL_TRY(status);
    status = read_rows(load);
    if (table->met_complex) {
        table->is_complex = true;
        status = read_rows(load);
    }
    FFL_TRY(status);
    FFL_TRY(ffl_table_settle_rate(table, &info->rate));
    if (load->design.rate > 0)
        info->rate = load->design.rate;

    const int64_t elements = load->count >> table->is_complex;
    const bool has_columns = !load->is_list && table->values > 1 && elements > table->values;
    info->is_complex = table->is_complex;
    info->shape[0] = (uint64_t)(has_columns ? elements / table->values : elements);
    info->shape[1] = has_columns ? (uint64_t)table->values : 0;
    if (load->design.taps > 0 && (uint64_t)load->design.taps != info->shape[0])
        FFL_READER_NOTIFY(table->reader, FFTFLOW_WARNING,
                          "its header gives %" PRId64 " taps, but it holds %" PRIu64,
                          load->design.taps, info->shape[0]);
    return FFTFLOW_OK;
}

fftflow_status ffl_text_load_array(fftflow_reader *reader)
{
    fftflow_array_info info = {.format = FFTFLOW_F64, .name = reader->input->name};
    loader load = {0};

    FFL_TRY(ffl_input_spool(reader->input));
    FFL_TRY(ffl_input_peek(reader->input, 2));

    fftflow_status status = ffl_table_init(&load.table, reader);
    if (status == FFTFLOW_OK)
        status = read_all(&load, &info);
    ffl_table_clear(&load.table);
    if (status == FFTFLOW_OK)
        return ffl_array_adopt(&info, load.values, &reader->whole);
    free(load.values);
    return status;
}
