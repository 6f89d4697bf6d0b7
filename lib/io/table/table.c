/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "io/table/table.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "io/ascii.h"
#include "io/table/charconv.h"

#define SAMPLE_LINES 2000
#define SAMPLE_SIZE (64 * FFL_KIB) /* enough, once it has a few rows */
#define MAX_SAMPLE_SIZE (16 * FFL_MIB)
#define FEW_ROWS 4

#define REFUSE(table, ...) FFL_REFUSE_LINE(&(table)->lines, (table)->lines.number, __VA_ARGS__)

fftflow_status ffl_table_init(ffl_table *table, fftflow_reader *reader)
{
    *table = (ffl_table){.reader = reader, .point = '.', .first_line = 1, .time_unit = 1};
    return ffl_lines_init(&table->lines, reader->input);
}

void ffl_table_clear(ffl_table *table)
{
    ffl_lines_clear(&table->lines);
    free(table->roles);
}

fftflow_status ffl_table_take_sample(ffl_table *table, ffl_sample *sample)
{
    int64_t size = 0;
    int64_t rows = 0;

    *sample = (ffl_sample){calloc(SAMPLE_LINES, sizeof *sample->lines)};
    if (!sample->lines)
        return FFL_OUT_OF_MEMORY();
    while (sample->count < SAMPLE_LINES && size < MAX_SAMPLE_SIZE &&
           (rows < FEW_ROWS || (size < SAMPLE_SIZE && ffl_lines_are_ready(&table->lines)))) {
        const char *line = NULL;
        const fftflow_status status = ffl_lines_next(&table->lines, &line);

        if (status != FFTFLOW_OK)
            return status == FFTFLOW_END ? FFTFLOW_OK : status;
        if (!(sample->lines[sample->count++] = strdup(line)))
            return FFL_OUT_OF_MEMORY();
        size += (int64_t)strlen(line);
        rows += ffl_starts_like_number(line);
    }
    return FFTFLOW_OK;
}

int64_t ffl_sample_previous(const ffl_sample *sample, int64_t index, bool takes_comments)
{
    while (--index >= 0 && (takes_comments ? ffl_line_is_empty(sample->lines[index])
                                           : !ffl_line_has_content(sample->lines[index])))
        continue;
    return index;
}

void ffl_sample_clear(ffl_sample *sample)
{
    for (int64_t i = 0; i < sample->count; i++)
        free(sample->lines[i]);
    free(sample->lines);
}

fftflow_status ffl_table_rewind(ffl_table *table)
{
    const char *line = NULL;
    fftflow_status status = FFTFLOW_OK;

    ffl_lines_rewind(&table->lines);
    table->timeline = (ffl_timeline){0};
    table->empty_line = 0;
    while (status == FFTFLOW_OK && table->lines.number + 1 < table->first_line)
        status = ffl_lines_next(&table->lines, &line);
    return status == FFTFLOW_END ? FFTFLOW_OK : status;
}

bool ffl_line_has_content(const char *line)
{
    /* One test, for "-", ".", and the digits, since the sign is as good as random. */
    if (*line >= '-' && *line <= '9' && *line != '/')
        return true;
    return !ffl_line_is_empty(line) && !ffl_comment_text(line);
}

fftflow_status ffl_table_next_row(ffl_table *table, bool may_wait, const char **row)
{
    for (;;) {
        if (!may_wait && !ffl_lines_are_ready(&table->lines))
            return FFTFLOW_AGAIN;
        FFL_TRY(ffl_lines_next(&table->lines, row));
        if (ffl_line_has_content(*row))
            break;
        if (!table->empty_line && table->columns == 1 && ffl_line_is_empty(*row))
            table->empty_line = table->lines.number;
    }

    if (table->empty_line && !table->has_warned_of_empty_line) {
        table->has_warned_of_empty_line = true;
        FFL_READER_NOTIFY(table->reader, FFTFLOW_WARNING,
                          "line %" PRId64 " is empty and is skipped; in a single column, that may "
                          "be a missing value",
                          table->empty_line);
    }
    return FFTFLOW_OK;
}

static fftflow_status refuse_cell(const ffl_table *table, ffl_cell cell, int64_t column,
                                  const char *wanted)
{
    char shown[FFL_SHOWN_SIZE];

    if (cell.size == 0)
        return REFUSE(table, "column %" PRId64 " is empty", column + 1);
    return REFUSE(table, "\"%s\", in column %" PRId64 ", is not %s", ffl_cell_show(cell, shown),
                  column + 1, wanted);
}

static int parse_number(ffl_table *table, ffl_cell cell, double parts[2])
{
    if (table->is_hexadecimal)
        return ffl_cell_hexadecimal(cell, parts);
    if (!table->is_point_known && memchr(cell.text, ',', cell.size) &&
        ffl_cell_number(cell, ',', parts)) {
        table->point = ',';
        table->is_point_known = true;
    }
    return ffl_cell_number(cell, table->point, parts);
}

fftflow_status ffl_table_parse_value(ffl_table *table, ffl_cell cell, int64_t column, double *value)
{
    double parts[2] = {0};
    const int count = parse_number(table, cell, parts);

    if (count == 0 && table->is_hexadecimal)
        return refuse_cell(table, cell, column,
                           "a floating-point number in 16 or 8 hexadecimal digits");
    if (count == 0 && ffl_cell_number(cell, table->point == '.' ? ',' : '.', parts))
        return refuse_cell(table, cell, column,
                           table->point == '.'
                               ? "a number with a decimal point, as the others are"
                               : "a number with a decimal comma, as the others are");
    if (count == 0)
        return refuse_cell(table, cell, column, "a number");
    if (count == 2 && !table->is_complex) {
        table->met_complex = true;
        return refuse_cell(table, cell, column, "a real number, as the first rows hold");
    }
    memcpy(value, parts, sizeof *value << table->is_complex);
    return FFTFLOW_OK;
}

/* Nearly every cell is a plain number and then a separator, and needs nothing else. */
static inline bool take_plain_number(const ffl_table *table, ffl_cells *cells, double *value,
                                     bool is_complex)
{
    const char *at = cells->at;

    if (table->is_hexadecimal || table->point == table->separator)
        return false;
    while (*at == ' ')
        at++;
    at = ffl_scan_number(at, table->row_end, table->point, value);
    if (at && is_complex) {
        at = *at == '+' || *at == '-' ? ffl_scan_number(at, table->row_end, table->point, value + 1)
                                      : NULL;
        at = at && (*at == 'j' || *at == 'i') ? at + 1 : NULL;
    }
    if (!at || (*at && *at != table->separator))
        return false;
    while (table->separator == ' ' && *at == ' ' && at[1] == ' ')
        at++;
    if (*at == ' ' && !ffl_starts_like_number(at))
        return false;
    cells->at = *at ? at + 1 : NULL;
    return true;
}

static fftflow_status parse_time(ffl_table *table, ffl_cells *cells, int64_t column, ffl_time *time)
{
    const bool is_iso = table->roles[column] == FFL_ROLE_ISO_TIME;
    double parts[2] = {0};
    ffl_cell cell = {""};

    if (is_iso || !take_plain_number(table, cells, parts, false)) {
        ffl_cells_next(cells, &cell);
        if (is_iso ? !ffl_cell_time(cell, time) : parse_number(table, cell, parts) != 1)
            return refuse_cell(table, cell, column,
                               is_iso ? "an ISO time, such as 2024-01-31T12:00:00" : "a time");
    }
    if (!isfinite(parts[0]))
        return REFUSE(table, "the time is not finite");
    time->rest += parts[0] * table->time_unit;
    return FFTFLOW_OK;
}

static fftflow_status refuse_ragged(const ffl_table *table, const char *row)
{
    const int64_t count = ffl_count_cells(row, table->separator, false);

    return REFUSE(table, "it has %" PRId64 " cell%s, but line %" PRId64 " has %" PRId64, count,
                  count == 1 ? "" : "s", table->first_line, table->columns);
}

fftflow_status ffl_table_parse_row(ffl_table *table, const char *row, double *values)
{
    const int64_t columns = values ? table->columns : table->time_columns;
    ffl_cells cells = {row, table->separator};
    ffl_cell cell = {""};
    ffl_time time = {0};

    table->row_end = row + strlen(row);
    for (int64_t column = 0; column < columns; column++) {
        const ffl_role role = table->roles[column];

        if (!cells.at && role >= FFL_ROLE_VALUE)
            return refuse_ragged(table, row);
        if (role == FFL_ROLE_VALUE && values) {
            if (!take_plain_number(table, &cells, values, table->is_complex)) {
                ffl_cells_next(&cells, &cell);
                FFL_TRY(ffl_table_parse_value(table, cell, column, values));
            }
            values += 1 + table->is_complex;
        } else if (role > FFL_ROLE_VALUE) {
            FFL_TRY(parse_time(table, &cells, column, &time));
        } else if (ffl_cells_next(&cells, &cell) && role == FFL_ROLE_NONE && cell.size > 0) {
            return refuse_cell(table, cell, column, "empty, as it is in the first rows");
        }
    }
    while (values && ffl_cells_next(&cells, &cell)) {
        if (cell.size > 0)
            return refuse_ragged(table, row);
    }
    if (table->time_columns > 0)
        ffl_timeline_add(&table->timeline, time, table->lines.number);
    return FFTFLOW_OK;
}

fftflow_status ffl_table_settle_rate(ffl_table *table, double *rate)
{
    const ffl_timeline *timeline = &table->timeline;
    const fftflow_reader *reader = table->reader;
    const ffl_step *uneven = ffl_timeline_uneven_step(timeline);
    const double found = ffl_timeline_rate(timeline);
    const double given = reader->settings.rate;

    *rate = given > 0 ? given : found;
    if (given == 0 && timeline->count > 1 && (timeline->shortest.size < 0 || found == 0))
        return FFL_REFUSE_LINE(&table->lines, timeline->shortest.line,
                               "time %s, so it gives no rate: mend it, or give --rate",
                               timeline->shortest.size < 0 ? "runs backwards" : "stands still");
    if (uneven)
        FFL_READER_NOTIFY(reader, FFTFLOW_WARNING,
                          "the time steps are uneven, from %.6g s to %.6g s (line %" PRId64
                          "); the rows are taken as evenly spaced at %.9g Hz",
                          timeline->shortest.size, timeline->longest.size, uneven->line, *rate);
    if (found > 0 && fabs(found - *rate) > 0.01 * found)
        FFL_READER_NOTIFY(reader, FFTFLOW_WARNING,
                          "the time column gives %.9g Hz, but %.9g Hz was given and is used", found,
                          given);
    return FFTFLOW_OK;
}
