/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finding the names of a table's columns, among the lines above its numbers. */
#include <stdio.h>

#include "io/ascii.h"
#include "io/table/table.h"

#define MAX_NAME_SIZE 1024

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

static bool names_time(const ffl_table *table, const char *line)
{
    ffl_cells cells = {line, table->separator};
    char text[FFL_MAX_VALUE_SIZE];
    ffl_cell cell;

    return ffl_cells_next(&cells, &cell) && ffl_cell_copy(cell, text) &&
           ffl_name_suggests_time(text, &(double){0}) == FFL_SURELY_TIME &&
           ffl_cells_next(&cells, &cell) && !ffl_starts_like_number(cell.text);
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

/* numpy.savetxt() puts the names in a comment. Between blanks, any sentence could pass for them. */
static const char *find_names_in_comment(const ffl_table *table, const ffl_sample *sample,
                                         int64_t used)
{
    const int64_t index = ffl_sample_previous(sample, table->first_line - 1, true);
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

fftflow_status ffl_table_find_names(const ffl_table *table, const ffl_sample *sample, char *found[])
{
    const int64_t used =
        ffl_count_cells(sample->lines[table->first_line - 1], table->separator, true);
    const int64_t last = ffl_sample_previous(sample, table->first_line - 1, false);
    const int64_t before = ffl_sample_previous(sample, last, false);
    ffl_cells names = {NULL, table->separator};
    ffl_cells units = {NULL, table->separator};

    if (last >= 0 && could_name(table, sample->lines[last], used))
        names.at = sample->lines[last];
    else
        names.at = find_names_in_comment(table, sample, used);
    if (before >= 0 &&
        (is_row_of_units(table, sample->lines[last]) ||
         (names_time(table, sample->lines[before]) && !names_time(table, sample->lines[last]))) &&
        ffl_count_cells(sample->lines[before], table->separator, true) >= used &&
        could_name(table, sample->lines[before], used)) {
        units.at = sample->lines[last];
        names.at = sample->lines[before];
    }
    for (int64_t i = 0; i < table->columns && names.at; i++) {
        ffl_cell name = {""};
        ffl_cell unit = {""};

        next_name(&names, &name);
        ffl_cells_next(&units, &unit);
        if (!(found[i] = copy_name(name, unit)))
            return FFL_OUT_OF_MEMORY();
    }
    return FFTFLOW_OK;
}
