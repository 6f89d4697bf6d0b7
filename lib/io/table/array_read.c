/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Loading a table, or a list of taps, as an array. */
#include <stdlib.h>

#include "base/array.h"
#include "base/util.h"
#include "io/ascii.h"
#include "io/bytes/system.h"
#include "io/table/designers.h"
#include "io/table/equaliser.h"
#include "io/table/layout.h"
#include "io/table/lists.h"
#include "io/table/text.h"

typedef struct loader {
    ffl_table table;
    ffl_design design;
    bool may_be_list;    /* numbers between spaces, which SoX takes in any arrangement */
    bool may_be_wrapped; /* every line but the last ends in the separator */
    bool follows_separator;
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

static bool ends_in_separator(const ffl_table *table, const char *row)
{
    const char *last = strchr(",;\t", table->separator) ? strrchr(row, table->separator) : NULL;

    return last && *last && !last[1 + strspn(last + 1, " \t")];
}

/* Rows of columns have one length, and a comment after a row marks a list in SoX's files. */
static void notice_list(loader *load, const char *row, bool is_suspect)
{
    const ffl_table *table = &load->table;
    ffl_cells cells = {row, table->separator};
    ffl_cell cell;
    int64_t count = 0;

    while ((is_suspect || strchr(row, '#')) && ffl_cells_next(&cells, &cell))
        count += cell.size > 0;
    if (count == 0 || (count == table->values && (!cells.met_comment || count == 1)))
        return;
    load->is_list = true;
    FFL_READER_NOTIFY(
        table->reader, cells.met_comment ? FFTFLOW_INFO : FFTFLOW_WARNING,
        FFL_LINE_FORMAT " %s, so the numbers are read as one list, and not as columns",
        FFL_LINE_ARGUMENTS(&table->lines, table->lines.number),
        cells.met_comment ? "ends in a comment" : "has another count of numbers than the first");
}

static fftflow_status read_row(loader *load, const char *row)
{
    ffl_table *table = &load->table;
    const int64_t size = table->values << table->is_complex;

    if (load->is_list)
        return read_list_row(load, row);
    FFL_TRY(reserve(load, size));

    const fftflow_status status = ffl_table_parse_row(table, row, load->values + load->count);
    load->may_be_wrapped &= load->follows_separator;
    load->follows_separator = load->may_be_wrapped && ends_in_separator(table, row);
    if (load->may_be_list || (load->may_be_wrapped && status != FFTFLOW_OK))
        notice_list(load, row, status != FFTFLOW_OK);
    if (load->is_list)
        return read_list_row(load, row);
    load->count += size;
    return status;
}

/* Into the room that there is. Only the slow way notices a list. */
static void take_plain_rows(loader *load)
{
    const int64_t size = load->table.values;

    if (!load->is_list && !load->may_be_list && !load->may_be_wrapped && size > 0)
        load->count += size * ffl_table_take_plain_rows(&load->table, load->values + load->count,
                                                        (load->capacity - load->count) / size);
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
        take_plain_rows(load);
    }
    return status == FFTFLOW_END ? FFTFLOW_OK : status;
}

static fftflow_status find_layout(loader *load, ffl_sample *sample)
{
    ffl_table *table = &load->table;
    const fftflow_reader *reader = table->reader;
    const char *extension = ffl_path_extension(table->lines.input->name);

    FFL_TRY(ffl_sample_take(&table->lines, sample));
    FFL_TRY(ffl_read_design(table, sample, &load->design));
    load->is_list = load->design.is_named_row;
    if (load->is_list)
        return FFTFLOW_OK;
    FFL_TRY(ffl_table_find_layout(table, sample));

    const char *row = sample->lines[table->first_line - 1];
    const bool is_bare =
        table->values == ffl_count_cells(row, table->separator, true) && !table->channels;
    const bool needs_columns = reader->is_for_curve && !reader->is_for_filter;
    load->may_be_list = is_bare && !needs_columns && table->separator == ' ' &&
                        !ffl_is_word(extension, "csv") && !ffl_is_word(extension, "tsv");
    load->may_be_wrapped = load->follows_separator = is_bare && ends_in_separator(table, row) &&
                                                     reader->is_for_filter &&
                                                     !reader->metadata.column_names;
    return FFTFLOW_OK;
}

/* A table may end each row with its separator too, so this is never sure. */
static void settle_wrapping(loader *load, int64_t rows)
{
    const ffl_table *table = &load->table;

    if (!load->may_be_wrapped || load->is_list || rows < 2 || table->values < 2)
        return;
    /* MATLAB's `save -tabs` ends each row so, and nobody wraps a long list in pairs. */
    if (table->separator == '\t' && table->values == 2 && load->follows_separator)
        return;
    load->is_list = table->values > rows || !load->follows_separator;
    FFL_READER_NOTIFY(table->reader, FFTFLOW_WARNING,
                      "the lines end in %s, and are read as %s: put a list in brackets, or name "
                      "the columns in a first row, to settle it",
                      table->separator == ','   ? "commas"
                      : table->separator == ';' ? "semicolons"
                                                : "tabs",
                      load->is_list ? "one list, not as columns" : "columns, not as one list");
}

static fftflow_status read_table(loader *load, fftflow_array_info *info)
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

    const int64_t elements = load->count >> table->is_complex;
    settle_wrapping(load, elements / ffl_max(1, table->values));

    const bool has_columns = !load->is_list && table->values > 1 && elements > table->values;
    const int64_t rows = has_columns ? elements / table->values : elements;
    FFL_TRY(ffl_table_finish(table, rows, &info->rate));
    if (load->design.rate > 0)
        info->rate = load->design.rate;
    info->is_complex = table->is_complex;
    info->shape[0] = (uint64_t)rows;
    info->shape[1] = has_columns ? (uint64_t)table->values : 0;
    if (load->design.taps > 0 && load->design.taps != rows)
        FFL_READER_NOTIFY(table->reader, FFTFLOW_WARNING,
                          "its header gives %" PRId64 " taps, but it holds %" PRId64,
                          load->design.taps, rows);
    return FFTFLOW_OK;
}

static fftflow_status load_text(loader *load, fftflow_reader *reader)
{
    fftflow_array_info info = {.format = FFTFLOW_F64, .name = reader->input->name};

    FFL_TRY(ffl_table_init(&load->table, reader));
    if (reader->is_for_curve) {
        FFL_TRY(ffl_load_equaliser(reader, &load->table.lines));
        FFL_TRY(ffl_lines_rewind(&load->table.lines));
    }
    if (!reader->whole)
        FFL_TRY(ffl_load_list(reader, &load->table.lines));
    if (reader->whole)
        return FFTFLOW_OK;
    FFL_TRY(ffl_lines_rewind(&load->table.lines));
    FFL_TRY(read_table(load, &info));

    double *values = load->values;
    load->values = NULL;
    return ffl_array_adopt(&info, values, &reader->whole);
}

fftflow_status ffl_text_load_array(fftflow_reader *reader)
{
    loader load = {0};
    const fftflow_status status = load_text(&load, reader);

    ffl_table_clear(&load.table);
    free(load.values);
    return status;
}
