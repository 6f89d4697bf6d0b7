/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finding what each column of a table is for. */
#include <math.h>
#include <stdlib.h>

#include "base/util.h"
#include "io/ascii.h"
#include "io/table/table.h"

#define MAX_COLUMNS (1 << 24)
#define MAX_DESCRIBED_COLUMNS 65536 /* a wider table is nothing but values */

typedef struct column {
    const char *name; /* or NULL */
    int numbers, times, texts;
    int time_parts;
    double first, last;
    bool falls_or_stays;
    bool skips; /* some step is not 1 */
    ffl_cell first_text;
} column;

static void survey_cell(const ffl_table *table, ffl_cell cell, column *seen)
{
    double value[2] = {0};
    const int time_parts = ffl_cell_time(cell, &(ffl_time){0});

    if (time_parts) {
        seen->times++;
        seen->time_parts |= time_parts;
    } else if (ffl_cell_number(cell, table->point, value) ||
               ffl_cell_number(cell, table->point == '.' ? ',' : '.', value) ||
               (table->is_hexadecimal && cell.size > 0)) {
        if (seen->numbers++ == 0) {
            seen->first = value[0];
        } else {
            seen->falls_or_stays |= !(value[0] > seen->last);
            seen->skips |= value[0] != seen->last + 1;
        }
        seen->last = value[0];
    } else if (cell.size > 0 && seen->texts++ == 0) {
        seen->first_text = cell;
    }
}

static void survey(const ffl_table *table, const ffl_sample *sample, column *columns)
{
    for (int64_t line = table->first_line - 1; line < sample->count; line++) {
        ffl_cells cells = {sample->lines[line], table->separator};
        const int64_t count = ffl_line_has_content(cells.at) ? table->columns : 0;
        ffl_cell cell;

        for (int64_t i = 0; i < count && ffl_cells_next(&cells, &cell); i++)
            survey_cell(table, cell, &columns[i]);
    }
}

static bool rises(const column *seen)
{
    return seen->numbers > 1 && !seen->falls_or_stays;
}

static bool is_row_number(const ffl_table *table, const column *seen)
{
    static const char *const names[] = {"",    "index", "sample", "n",  "no",
                                        "no.", "row",   "frame",  "tap"};

    for (size_t i = 0; i < FFL_COUNT(names) && seen->name && table->columns > 1; i++) {
        if (ffl_is_word(seen->name, names[i]))
            return rises(seen) && !seen->skips;
    }
    return false;
}

/* A column with no name and no values. */
static ffl_role choose_role_of_gap(const ffl_table *table, const ffl_sample *sample, int64_t index)
{
    const char *row = sample->lines[table->first_line - 1];

    if (index >= ffl_count_cells(row, table->separator, true) ||
        (index == 0 && table->separator == '|'))
        return FFL_ROLE_NONE;
    /* In a single row, it is a value that is missing. */
    if (ffl_sample_previous(sample, sample->count, false) == table->first_line - 1)
        return FFL_ROLE_VALUE;
    FFL_READER_NOTIFY(table->reader, FFTFLOW_WARNING,
                      "line %" PRId64 ": column %" PRId64 " is empty, and is left out",
                      table->first_line, index + 1);
    return FFL_ROLE_NONE;
}

/* Such as 01/02/2024 10:00, whose month is anybody's guess. */
static bool is_unreadable_time(const column *seen)
{
    return seen->texts > 0 && ffl_starts_like_number(seen->first_text.text) &&
           (memchr(seen->first_text.text, ':', seen->first_text.size) ||
            ffl_name_suggests_time(seen->name, &(double){0}));
}

static ffl_role choose_role(const ffl_table *table, const ffl_sample *sample, const column *seen,
                            int64_t index)
{
    const bool has_name = seen->name && *seen->name;
    char shown[FFL_SHOWN_SIZE];

    if (seen->times > 0 && seen->times >= seen->numbers)
        return FFL_ROLE_ISO_TIME;
    if (index == 0 && is_row_number(table, seen)) {
        FFL_READER_NOTIFY(table->reader, FFTFLOW_INFO,
                          "column 1 numbers the rows, and is left out");
        return FFL_ROLE_IGNORED;
    }
    /* What only looks like numbers, or has no name to vouch for it, is refused by its line. */
    if (seen->numbers > 0 || (seen->texts > 0 && !has_name))
        return FFL_ROLE_VALUE;
    if (!has_name)
        return choose_role_of_gap(table, sample, index);
    if (table->reader->settings.rate == 0 && is_unreadable_time(seen))
        return FFL_ROLE_ISO_TIME;
    FFL_READER_NOTIFY(table->reader, FFTFLOW_WARNING,
                      "line %" PRId64 ": column %" PRId64 ", \"%s\", %s, and is left out",
                      table->first_line, index + 1,
                      ffl_cell_show((ffl_cell){seen->name, strlen(seen->name)}, shown),
                      seen->texts > 0 ? "holds no numbers" : "is empty");
    return FFL_ROLE_IGNORED;
}

/* With no name to go by, a first column that climbs is time where nothing else gives the rate. */
static bool is_unnamed_time(const ffl_table *table, const column *seen)
{
    const double given = table->reader->settings.rate;

    if (seen->name || table->reader->is_for_array || !rises(seen) || seen->numbers < 3)
        return false;
    if (given > 0)
        return fabs((seen->last - seen->first) / (seen->numbers - 1) * given - 1) < 0.01 &&
               seen->skips;
    return seen->skips && (seen->first != floor(seen->first) || seen->last != floor(seen->last) ||
                           seen->last - seen->first < seen->numbers - 1);
}

static int64_t find_seconds(ffl_table *table, const column *columns)
{
    for (ffl_time_hint least = FFL_SURELY_TIME; least > FFL_NOT_TIME; least--) {
        for (int64_t i = 0; i < table->columns; i++) {
            const column *seen = &columns[i];
            if (table->roles[i] == FFL_ROLE_VALUE && seen->name &&
                ffl_name_suggests_time(seen->name, &table->time_unit) == least &&
                (least == FFL_SURELY_TIME || rises(seen)))
                return i;
        }
    }
    table->time_unit = 0;
    if (table->roles[0] != FFL_ROLE_VALUE || !is_unnamed_time(table, &columns[0]))
        return -1;
    FFL_READER_NOTIFY(table->reader, FFTFLOW_INFO,
                      "column 1 has no name, and is taken as the time");
    return 0;
}

/* A count since 1970 shows its unit by its size, and a spreadsheet's dates are days since 1900. */
static double guess_time_unit(const ffl_table *table, const column *seen)
{
    const double first = seen->first;
    const bool is_in_days =
        seen->name && ffl_starts_with(seen->name, "date") && first > 1e4 && first < 1e5;
    const double unit = is_in_days     ? 86400
                        : first > 1e17 ? 1e-9
                        : first > 1e14 ? 1e-6
                        : first > 1e11 ? 1e-3
                                       : 1;

    if (unit != 1)
        FFL_READER_NOTIFY(table->reader, FFTFLOW_INFO, "the times are taken to count units of %g s",
                          unit);
    return unit;
}

/* Returns the column whose name is the time's, or -1. */
static int64_t find_time(ffl_table *table, const column *columns, int64_t values)
{
    ffl_metadata *metadata = &table->reader->metadata;
    int64_t found = -1;
    int parts = 0;

    for (int64_t i = 0; i < table->columns; i++) {
        if (table->roles[i] != FFL_ROLE_ISO_TIME)
            continue;
        if (columns[i].time_parts & parts) {
            table->roles[i] = FFL_ROLE_IGNORED;
            continue;
        }
        parts |= columns[i].time_parts;
        found = i;
    }
    metadata->has_dates = parts & FFL_HAS_DATE;
    metadata->has_zone = parts & FFL_HAS_ZONE;
    if (found < 0 && values > 1 && (found = find_seconds(table, columns)) >= 0) {
        table->roles[found] = FFL_ROLE_SECONDS;
        if (table->time_unit == 0)
            table->time_unit = guess_time_unit(table, &columns[found]);
    }
    metadata->time_unit = table->time_unit;
    table->time_columns = found + 1;
    return found;
}

static fftflow_status keep_names(ffl_table *table, char *names[], int64_t time)
{
    ffl_metadata *metadata = &table->reader->metadata;
    int64_t count = 0;

    if (time >= 0) {
        const char *name = names[time];
        if (!(metadata->time_name = strdup(name && *name ? name : "time")))
            return FFL_OUT_OF_MEMORY();
    }
    if (!names[0])
        return FFTFLOW_OK;
    metadata->column_names = calloc((size_t)table->values + 1, sizeof *metadata->column_names);
    if (!metadata->column_names)
        return FFL_OUT_OF_MEMORY();
    for (int64_t i = 0; i < table->columns; i++) {
        if (table->roles[i] == FFL_ROLE_VALUE) {
            metadata->column_names[count++] = names[i];
            names[i] = NULL;
        }
    }
    return FFTFLOW_OK;
}

static fftflow_status describe(ffl_table *table, const ffl_sample *sample, column *columns,
                               char *names[])
{
    survey(table, sample, columns);
    FFL_TRY(ffl_table_find_names(table, sample, names));
    table->values = 0;
    for (int64_t i = 0; i < table->columns; i++) {
        columns[i].name = names[i];
        table->roles[i] = (uint8_t)choose_role(table, sample, &columns[i], i);
        table->values += table->roles[i] == FFL_ROLE_VALUE;
    }

    const int64_t time = find_time(table, columns, table->values);
    table->values -= time >= 0 && table->roles[time] == FFL_ROLE_SECONDS;
    if (table->values == 0)
        return FFL_REFUSE_LINE(&table->lines, table->first_line, "no column holds values");
    return keep_names(table, names, time);
}

fftflow_status ffl_table_find_columns(ffl_table *table, const ffl_sample *sample)
{
    const char *row = sample->lines[table->first_line - 1];

    table->columns = ffl_count_cells(row, table->separator, false);
    if (table->columns > MAX_DESCRIBED_COLUMNS)
        table->columns = ffl_count_cells(row, table->separator, true);
    if (table->columns < 1 || table->columns > MAX_COLUMNS)
        return FFL_REFUSE_LINE(&table->lines, table->first_line,
                               "it has %" PRId64 " cells, and the limit is %d", table->columns,
                               MAX_COLUMNS);
    table->values = table->columns;
    table->roles = malloc((size_t)table->columns);
    if (!table->roles)
        return FFL_OUT_OF_MEMORY();
    memset(table->roles, FFL_ROLE_VALUE, (size_t)table->columns);
    if (table->columns > MAX_DESCRIBED_COLUMNS)
        return FFTFLOW_OK;

    const int64_t count = table->columns;
    column *columns = calloc((size_t)count, sizeof *columns);
    char **names = calloc((size_t)count, sizeof *names);
    const fftflow_status status =
        columns && names ? describe(table, sample, columns, names) : FFL_OUT_OF_MEMORY();

    for (int64_t i = 0; names && i < count; i++)
        free(names[i]);
    free(names);
    free(columns);
    return status;
}
