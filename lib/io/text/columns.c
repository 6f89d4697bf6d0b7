/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finding what each column of a table is called, and what it is for. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/util.h"
#include "io/ascii.h"
#include "io/text/table.h"

#define MAX_COLUMNS (1 << 24)
#define MAX_DESCRIBED_COLUMNS 65536 /* a wider table is nothing but values */
#define MAX_NAME_SIZE 1024

typedef struct column {
    char *name;
    int numbers, times, texts;
    int time_parts;
    double first, last;
    bool falls_or_stays;
    bool skips; /* some step is not 1 */
    ffl_cell first_text;
} column;

/* Up to the last one that is not empty, where `is_trimmed`. */
static int64_t count_cells(const char *line, char separator, bool is_trimmed)
{
    ffl_cells cells = {line, separator};
    ffl_cell cell;
    int64_t count = 0;

    for (int64_t i = 1; ffl_cells_next(&cells, &cell); i++)
        count = cell.size > 0 || !is_trimmed ? i : count;
    return count;
}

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

/* Between blanks, "Time (s)" is still one name. */
static bool next_name(ffl_cells *cells, ffl_cell *name)
{
    ffl_cell unit;

    if (!ffl_cells_next(cells, name))
        return false;
    if (cells->separator == ' ' && cells->at && (*cells->at == '(' || *cells->at == '[') &&
        !strchr("([", *name->text) && ffl_cells_next(cells, &unit))
        name->size = (size_t)(unit.text + unit.size - name->text);
    return true;
}

/* Whether the line has a cell for each column that holds something, and no more than there are. */
static bool could_name(const ffl_table *table, const char *line, int64_t used)
{
    ffl_cells cells = {line, table->separator};
    ffl_cell name;
    int64_t count = 0;
    int64_t last_named = 0;

    for (; next_name(&cells, &name); count++)
        last_named = name.size > 0 ? count + 1 : last_named;
    return count >= used && last_named <= table->columns;
}

static bool is_row_of_units(const ffl_table *table, const char *line)
{
    ffl_cells cells = {line, table->separator};
    char text[FFL_MAX_VALUE_SIZE];
    ffl_cell cell;
    bool has_unit = false;
    double unit = 0;

    while (ffl_cells_next(&cells, &cell) && ffl_cell_copy(cell, text)) {
        if (ffl_name_suggests_time(text, &unit) == FFL_SURELY_TIME)
            return false;
        has_unit |= (*text && strchr("-([", *text)) || (unit > 0 && !strchr(text, ' ')) ||
                    ffl_is_word(text, "v") || ffl_is_word(text, "volt") || ffl_is_word(text, "g");
    }
    return has_unit;
}

/* Undoes doubled quotes, and the apostrophe that keeps a name from being a formula. */
static char *copy_name(ffl_cell name, ffl_cell unit)
{
    char text[2 * MAX_NAME_SIZE + 4];
    size_t used = 0;
    size_t i = name.size > 1 && name.text[0] == '\'' && strchr("=+-@." FFL_DIGITS, name.text[1]);

    for (; i < name.size && used < MAX_NAME_SIZE; i++) {
        text[used++] = name.text[i];
        i += name.text[i] == '"' && name.text[i + 1] == '"';
    }
    text[used] = '\0';
    if (unit.size > 0 && unit.size < MAX_NAME_SIZE && *unit.text != '-')
        snprintf(text + used, sizeof text - used, strchr("([", *unit.text) ? " %.*s" : " (%.*s)",
                 (int)unit.size, unit.text);
    return strdup(text);
}

static int64_t previous_line(const ffl_sample *sample, int64_t index, bool takes_comments)
{
    while (--index >= 0 && (takes_comments ? ffl_line_is_empty(sample->lines[index])
                                           : !ffl_line_has_content(sample->lines[index])))
        continue;
    return index;
}

/* numpy.savetxt() puts the names in a comment. Between blanks, any sentence could pass for them. */
static const char *find_names_in_comment(const ffl_table *table, const ffl_sample *sample,
                                         int64_t used)
{
    const int64_t index = previous_line(sample, table->first_line - 1, true);
    const char *text = index >= 0 ? ffl_comment_text(sample->lines[index]) : NULL;
    ffl_cells cells = {text, table->separator};
    char first[FFL_MAX_VALUE_SIZE];
    ffl_cell name;
    double unit;

    if (!text || used < 2 || ffl_starts_like_number(text) || !could_name(table, text, used))
        return NULL;
    if (table->separator == ' ' && !(next_name(&cells, &name) && ffl_cell_copy(name, first) &&
                                     ffl_name_suggests_time(first, &unit)))
        return NULL;
    return text;
}

static fftflow_status find_names(const ffl_table *table, const ffl_sample *sample, column *columns)
{
    const int64_t used = count_cells(sample->lines[table->first_line - 1], table->separator, true);
    const int64_t last = previous_line(sample, table->first_line - 1, false);
    const int64_t before = previous_line(sample, last, false);
    ffl_cells names = {NULL, table->separator};
    ffl_cells units = {NULL, table->separator};

    if (last >= 0 && could_name(table, sample->lines[last], used))
        names.at = sample->lines[last];
    else
        names.at = find_names_in_comment(table, sample, used);
    if (before >= 0 && is_row_of_units(table, sample->lines[last]) &&
        count_cells(sample->lines[before], table->separator, true) >= used &&
        could_name(table, sample->lines[before], used)) {
        units.at = sample->lines[last];
        names.at = sample->lines[before];
    }
    for (int64_t i = 0; i < table->columns && names.at; i++) {
        ffl_cell name = {""};
        ffl_cell unit = {""};

        next_name(&names, &name);
        ffl_cells_next(&units, &unit);
        if (!(columns[i].name = copy_name(name, unit)))
            return FFL_OUT_OF_MEMORY();
    }
    return FFTFLOW_OK;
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

static ffl_role choose_role(const ffl_table *table, const column *seen, int64_t index)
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
        return FFL_ROLE_NONE;
    if (seen->texts > 0 && ffl_starts_like_number(seen->first_text.text) &&
        table->reader->settings.rate == 0 && ffl_name_suggests_time(seen->name, &(double){0}))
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

/* A count since 1970 shows its unit by its size. */
static double guess_time_unit(const ffl_table *table, double first)
{
    const double unit = first > 1e17 ? 1e-9 : first > 1e14 ? 1e-6 : first > 1e11 ? 1e-3 : 1;

    if (unit != 1)
        FFL_READER_NOTIFY(table->reader, FFTFLOW_INFO,
                          "times are taken as steps of %g s since 1970", unit);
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
            table->time_unit = guess_time_unit(table, columns[found].first);
    }
    metadata->time_unit = table->time_unit;
    table->time_columns = found + 1;
    return found;
}

static fftflow_status keep_names(ffl_table *table, column *columns, int64_t time)
{
    ffl_metadata *metadata = &table->reader->metadata;
    int64_t count = 0;

    if (time >= 0) {
        const char *name = columns[time].name;
        if (!(metadata->time_name = strdup(name && *name ? name : "time")))
            return FFL_OUT_OF_MEMORY();
    }
    if (!columns[0].name)
        return FFTFLOW_OK;
    metadata->column_names = calloc((size_t)table->values + 1, sizeof *metadata->column_names);
    if (!metadata->column_names)
        return FFL_OUT_OF_MEMORY();
    for (int64_t i = 0; i < table->columns; i++) {
        if (table->roles[i] == FFL_ROLE_VALUE) {
            metadata->column_names[count++] = columns[i].name;
            columns[i].name = NULL;
        }
    }
    return FFTFLOW_OK;
}

static fftflow_status describe(ffl_table *table, const ffl_sample *sample, column *columns)
{
    survey(table, sample, columns);
    FFL_TRY(find_names(table, sample, columns));
    table->values = 0;
    for (int64_t i = 0; i < table->columns; i++) {
        table->roles[i] = (uint8_t)choose_role(table, &columns[i], i);
        table->values += table->roles[i] == FFL_ROLE_VALUE;
    }

    const int64_t time = find_time(table, columns, table->values);
    table->values -= time >= 0 && table->roles[time] == FFL_ROLE_SECONDS;
    if (table->values == 0)
        return FFL_REFUSE_LINE(&table->lines, table->first_line, "no column holds values");
    return keep_names(table, columns, time);
}

fftflow_status ffl_table_find_columns(ffl_table *table, const ffl_sample *sample)
{
    const char *row = sample->lines[table->first_line - 1];

    table->columns = count_cells(row, table->separator, false);
    if (table->columns > MAX_DESCRIBED_COLUMNS)
        table->columns = count_cells(row, table->separator, true);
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
    if (!columns)
        return FFL_OUT_OF_MEMORY();

    const fftflow_status status = describe(table, sample, columns);
    for (int64_t i = 0; i < count; i++)
        free(columns[i].name);
    free(columns);
    return status;
}
