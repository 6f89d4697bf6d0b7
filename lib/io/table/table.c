/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "io/table/table.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "io/ascii.h"

#define SKIPPED_BYTES 128
/* After this many, rows are taken not to be plain, since each would be read twice. */
#define MOST_MISSES 16

#define REFUSE(table, ...) FFL_REFUSE_LINE(&(table)->lines, (table)->lines.number, __VA_ARGS__)

fftflow_status ffl_table_init(ffl_table *table, fftflow_reader *reader)
{
    *table = (ffl_table){.reader = reader, .point = '.', .first_line = 1, .time_unit = 1};
    /* Transposing reads the text twice. */
    if (reader->is_for_array || reader->settings.transpose) {
        FFL_TRY(ffl_input_spool(reader->input));
        FFL_TRY(ffl_input_peek(reader->input, 2));
    }
    reader->info.container = "table";
    reader->info.is_text = true;

    const uint64_t skipped = reader->settings.skip_rows;
    return ffl_lines_init(&table->lines, reader->input,
                          skipped < INT64_MAX / 2 ? (int64_t)skipped : INT64_MAX / 2);
}

void ffl_table_clear(ffl_table *table)
{
    ffl_lines_clear(&table->lines);
    free(table->roles);
    free(table->channels);
}

bool ffl_is_end_of_header(const char *line)
{
    return ffl_starts_with(line + (*line == '"'), "***end_of_header***");
}

fftflow_status ffl_table_rewind(ffl_table *table)
{
    const char *line = NULL;
    fftflow_status status = FFTFLOW_OK;

    FFL_TRY(ffl_lines_rewind(&table->lines));
    table->timeline = (ffl_timeline){0};
    table->empty_line = table->valueless_line = 0;
    while (status == FFTFLOW_OK && table->lines.number + 1 < table->first_line)
        status = ffl_lines_next(&table->lines, &line);
    return status == FFTFLOW_END ? FFTFLOW_OK : status;
}

/* Leaves the last line of the header in `line`. */
static fftflow_status skip_segment_header(ffl_table *table, const char **line)
{
    const int64_t first = table->lines.number;

    while (!ffl_is_end_of_header(*line)) {
        const fftflow_status status = ffl_lines_next(&table->lines, line);

        if (status == FFTFLOW_END || (status == FFTFLOW_OK && ffl_starts_like_number(*line)))
            return FFL_REFUSE_LINE(&table->lines, first, "this segment's header has no end");
        FFL_TRY(status);
    }
    return FFTFLOW_OK;
}

bool ffl_row_lacks_values(const ffl_table *table, const char *row)
{
    const char *rest = table->time_columns == 1 ? strchr(row, table->separator) : NULL;

    return rest && !ffl_is_digit(rest[1 + (rest[1] == '-')]) && ffl_line_is_empty(rest) &&
           ffl_starts_like_number(row);
}

fftflow_status ffl_table_next_row(ffl_table *table, bool may_wait, const char **row)
{
    for (;;) {
        if (!may_wait && !ffl_lines_are_ready(&table->lines))
            return FFTFLOW_AGAIN;
        FFL_TRY(ffl_lines_next(&table->lines, row));
        if (table->has_segments && ffl_starts_with(*row, "channels"))
            FFL_TRY(skip_segment_header(table, row));
        else if (ffl_row_lacks_values(table, *row))
            table->valueless_line =
                table->valueless_line ? table->valueless_line : table->lines.number;
        else if (ffl_line_has_content(*row) &&
                 !(table->has_segments && ffl_starts_with(*row, "x_value")))
            break;
        if (!table->empty_line && table->columns == 1 && ffl_line_is_empty(*row))
            table->empty_line = table->lines.number;
    }

    if (table->valueless_line)
        return FFL_REFUSE_LINE(&table->lines, table->valueless_line, "column 2 is empty");
    if (table->empty_line && !table->has_warned_of_empty_line) {
        table->has_warned_of_empty_line = true;
        FFL_READER_NOTIFY(table->reader, FFTFLOW_WARNING,
                          FFL_LINE_FORMAT " is empty and is skipped; in a single column, that may "
                                          "be a missing value",
                          FFL_LINE_ARGUMENTS(&table->lines, table->empty_line));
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

void ffl_table_guess_point(ffl_table *table, ffl_cell cell, int64_t line)
{
    const bool has_comma = memchr(cell.text, ',', cell.size);
    const bool is_grouping = table->separator == ',';
    char shown[FFL_SHOWN_SIZE];

    table->point = has_comma && !is_grouping ? ',' : '.';
    table->is_point_known = true;
    if (has_comma || table->separator == ';')
        FFL_NOTIFY_LINE(
            table, FFTFLOW_WARNING, line, "the mark in \"%s\" is taken to %s, but could %s",
            ffl_cell_show(cell, shown), is_grouping ? "group thousands" : "start the decimals",
            is_grouping ? "start the decimals" : "group thousands");
}

static int parse_number(ffl_table *table, ffl_cell cell, double parts[2])
{
    if (table->is_hexadecimal)
        return ffl_cell_hexadecimal(cell, parts);
    if (!table->is_point_known) {
        const ffl_mark mark = ffl_cell_mark(cell);

        if (mark == FFL_MARK_EITHER)
            ffl_table_guess_point(table, cell, table->lines.number);
        else if (mark == FFL_MARK_COMMA)
            table->point = ',';
        table->is_point_known = mark != FFL_MARK_NONE;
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

/*
 * Nearly every cell is a plain number and then a separator, and needs nothing else. `end` is the
 * row's, or NULL where its cells need more care. Returns the number's end, or NULL.
 */
static inline const char *take_plain_number(const ffl_table *table, ffl_cells *cells,
                                            const char *end, double *value, bool is_complex)
{
    const char *at = cells->at;

    if (!end || table->point == table->separator)
        return NULL;
    while (*at == ' ')
        at++;
    at = ffl_scan_number(at, end, table->point, value);
    if (at && is_complex) {
        at = *at == '+' || *at == '-' ? ffl_scan_number(at, end, table->point, value + 1) : NULL;
        at = at && (*at == 'j' || *at == 'i') ? at + 1 : NULL;
    }
    if (!at || (*at && *at != table->separator))
        return NULL;

    const char *gap = at;
    while (table->separator == ' ' && *gap == ' ' && gap[1] == ' ')
        gap++;
    if (*gap == ' ' && !ffl_starts_like_number(gap))
        return NULL;
    cells->at = *gap ? gap + 1 : NULL;
    return at;
}

static fftflow_status parse_time(ffl_table *table, ffl_cells *cells, const char *end,
                                 int64_t column, ffl_time *time)
{
    ffl_cell cell = {cells->at};
    double parts[2] = {0};

    if (table->roles[column] == FFL_ROLE_ISO_TIME) {
        ffl_cells_next(cells, &cell);
        return ffl_cell_time(cell, &table->minute, time)
                   ? FFTFLOW_OK
                   : refuse_cell(table, cell, column, "an ISO time, such as 2024-01-31T12:00:00");
    }

    const char *after = take_plain_number(table, cells, end, parts, false);
    if (after) {
        while (*cell.text == ' ')
            cell.text++;
        cell.size = (size_t)(after - cell.text);
    } else if (!ffl_cells_next(cells, &cell) || parse_number(table, cell, parts) != 1) {
        return refuse_cell(table, cell, column, "a time");
    }
    if (!isfinite(parts[0]))
        return REFUSE(table, "the time is not finite");
    *time = ffl_time_from_number(cell, parts[0]);
    return FFTFLOW_OK;
}

static fftflow_status refuse_ragged(const ffl_table *table, const char *row)
{
    const int64_t count = ffl_count_cells(row, table->separator, false);

    return REFUSE(table, "it has %" PRId64 " cell%s, but " FFL_LINE_FORMAT " has %" PRId64, count,
                  count == 1 ? "" : "s", FFL_LINE_ARGUMENTS(&table->lines, table->first_line),
                  table->columns);
}

/* The row's end, unless its cells need more than take_plain_number() does. */
static const char *find_end_if_plain(const ffl_table *table, const char *row)
{
    if (table->is_hexadecimal)
        return NULL;

    /* While the decimal mark is open, a point has to be noticed. */
    const char *end = strchrnul(row, table->is_point_known ? '\0' : '.');
    return *end ? NULL : end;
}

/* Those are real numbers alone, all of which are read, in their order. */
static bool may_have_plain_rows(const ffl_table *table)
{
    return table->columns == table->values && !table->channels && !table->is_complex &&
           !table->is_hexadecimal && table->point != table->separator &&
           table->misses < MOST_MISSES && (table->is_point_known || table->columns == 1);
}

fftflow_status ffl_table_parse_row(ffl_table *table, const char *row, double *values)
{
    const int64_t columns = values ? table->columns : table->time_columns;
    const char *end = find_end_if_plain(table, row);
    ffl_cells cells = {row, table->separator};
    ffl_cell cell = {""};
    ffl_time time = {0};

    if (values && end && may_have_plain_rows(table) &&
        ffl_scan_numbers(row, end, table->point, table->separator, columns, values) == end)
        return FFTFLOW_OK;
    for (int64_t column = 0, next = 0; column < columns; column++) {
        const ffl_role role = table->roles[column];

        if (!cells.at && role >= FFL_ROLE_VALUE)
            return refuse_ragged(table, row);
        if (role == FFL_ROLE_VALUE && values) {
            double *value = values + ((table->channels ? table->channels[column] : next++)
                                      << table->is_complex);

            if (!take_plain_number(table, &cells, end, value, table->is_complex)) {
                ffl_cells_next(&cells, &cell);
                FFL_TRY(ffl_table_parse_value(table, cell, column, value));
            }
        } else if (role > FFL_ROLE_VALUE) {
            FFL_TRY(parse_time(table, &cells, end, column, &time));
        } else if (ffl_cells_next(&cells, &cell) && role == FFL_ROLE_NONE && cell.size > 0) {
            return refuse_cell(table, cell, column, "empty, as it is in the first rows");
        }
    }
    while (values && ffl_cells_next(&cells, &cell)) {
        if (cell.size > 0)
            return refuse_ragged(table, row);
    }
    if (table->time_columns == 0)
        return FFTFLOW_OK;
    if (table->roles[table->time_columns - 1] == FFL_ROLE_ISO_TIME &&
        !table->reader->metadata.has_dates)
        time = ffl_timeline_pass_midnight(&table->timeline, time);
    ffl_timeline_add(&table->timeline, time, table->lines.number);
    return FFTFLOW_OK;
}

/* While the decimal mark is open only an integer is plain, and -0 is not one. */
static const char *scan_plain_row(const ffl_table *table, const char *at, const char *end,
                                  char *values)
{
    int64_t whole = 0;

    if (table->is_point_known)
        return ffl_scan_numbers(at, end, table->point, table->separator, table->columns, values);

    const char *after = ffl_scan_integer(at, end, &whole);
    const double value = (double)whole;
    memcpy(values, &value, sizeof value);
    return whole != 0 || *at != '-' ? after : NULL;
}

int64_t ffl_table_take_plain_rows(ffl_table *table, void *values, int64_t room)
{
    const size_t row_size = (size_t)table->columns * sizeof(double);
    const char *end = NULL;
    const char *at = ffl_lines_peek(&table->lines, &end);
    int64_t count = 0;

    if (!may_have_plain_rows(table) || room == 0 || at == end)
        return 0;

    const char *last = memrchr(at, '\n', (size_t)(end - at));
    for (; count < room && last && at < last; count++) {
        const char *after =
            scan_plain_row(table, at, end, (char *)values + (size_t)count * row_size);

        if (!after || after[*after == '\r'] != '\n')
            break;
        at = after + (*after == '\r') + 1;
    }
    table->misses = count > 0 ? 0 : table->misses + 1;
    ffl_lines_pass(&table->lines, at, count);
    return count;
}

/* Gives -1 for a line that may be no row, or an odd line end. It also looks at the next byte. */
static int count_plain_ends(const char text[SKIPPED_BYTES])
{
    uint8_t ends = 0;
    uint8_t is_odd = 0;

    /* With no branches, so that it vectorises. */
    for (int i = 0; i < SKIPPED_BYTES; i++) {
        const char next = text[i + 1];
        const bool starts_row = ffl_may_start_number(next);

        ends += text[i] == '\n';
        is_odd |=
            ((text[i] == '\n') & !starts_row) | ((text[i] == '\r') & (next != '\n')) | !text[i];
    }
    return is_odd ? -1 : ends;
}

int64_t ffl_table_skip_plain_rows(ffl_table *table)
{
    const char *end = NULL;
    const char *start = ffl_lines_peek(&table->lines, &end);
    const char *at = start;
    int64_t count = 0;

    if (table->time_columns > 0 || !(ffl_is_digit(*start) || *start == '-'))
        return 0;
    for (int ends = 0; end - at > SKIPPED_BYTES && (ends = count_plain_ends(at)) >= 0;
         at += SKIPPED_BYTES)
        count += ends;
    if (count > 0)
        ffl_lines_pass(&table->lines, (const char *)memrchr(start, '\n', (size_t)(at - start)) + 1,
                       count);
    return count;
}

fftflow_status ffl_table_finish(ffl_table *table, int64_t rows, double *rate)
{
    const ffl_timeline *timeline = &table->timeline;
    const double unit = table->time_unit;
    const double given = table->reader->settings.rate;
    const double stated = table->stated.rate;
    /* A header has more digits than a coarse column, and fewer than a long one. */
    const bool follows_header =
        stated > 0 && (timeline->count < 2 || ffl_timeline_follows(timeline, 1 / (stated * unit)));
    const ffl_step *uneven = follows_header ? NULL : ffl_timeline_uneven_step(timeline);
    const double found = follows_header ? stated : ffl_timeline_rate(timeline, unit);

    *rate = given > 0 ? given : found;
    if (given == 0 && timeline->count > 1 && (timeline->shortest.size < 0 || found == 0))
        return FFL_REFUSE_LINE(&table->lines, timeline->shortest.line,
                               "time %s, so it gives no rate: mend it, or give --rate",
                               timeline->shortest.size < 0 ? "runs backwards" : "stands still");
    if (uneven)
        FFL_READER_NOTIFY(table->reader, FFTFLOW_WARNING,
                          "the time steps are uneven, from %.6g s to %.6g s (" FFL_LINE_FORMAT
                          "); the rows are taken as evenly spaced at %.9g Hz",
                          timeline->shortest.size * unit, timeline->longest.size * unit,
                          FFL_LINE_ARGUMENTS(&table->lines, uneven->line), *rate);
    if (found > 0 && fabs(found - *rate) > 0.01 * found)
        FFL_READER_NOTIFY(table->reader, FFTFLOW_WARNING,
                          "the %s gives %.9g Hz, but %.9g Hz was given and is used",
                          follows_header ? "header" : "time column", found, given);
    /* LabVIEW states an interval of 1 s where it knows none. */
    else if (given == 0 && stated > 0 && !table->has_segments &&
             fabs(stated - found) > 0.01 * found)
        FFL_READER_NOTIFY(table->reader, FFTFLOW_WARNING,
                          "the header gives %.9g Hz, but the time column gives %.9g Hz and is used",
                          stated, found);
    if (given == 0 && table->time_columns == 0 && table->stated.rate_lacks_unit &&
        table->stated.odd_unit_line)
        FFL_NOTIFY_LINE(table, FFTFLOW_WARNING, table->stated.odd_unit_line,
                        "this unit is not applied, and the rate is taken as %.9g Hz: give --rate "
                        "to settle it",
                        stated);
    if (table->valueless_line)
        FFL_NOTIFY_LINE(table, FFTFLOW_WARNING, table->valueless_line,
                        "the rows from here on have no values, and are left out");
    if (rows < table->stated.rows)
        ffl_reader_warn_truncated(table->reader, table->stated.rows, rows);
    return FFTFLOW_OK;
}
