/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "io/table/names.h"

#include <stdio.h>

#include "io/ascii.h"
#include "io/table/header.h"
#include "io/table/vocabulary.h"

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

static ffl_name_kind classify(ffl_cell cell)
{
    char text[FFL_MAX_VALUE_SIZE];

    return ffl_cell_copy(cell, text) ? ffl_classify_name(text, NULL) : FFL_NAME_OTHER;
}

static bool may_be_time(ffl_cell cell)
{
    return classify(cell) == FFL_NAME_TIME || classify(cell) == FFL_NAME_MAYBE_TIME;
}

static ffl_cell first_cell(const ffl_table *table, const char *line)
{
    ffl_cell cell = {""};

    next_name(&(ffl_cells){line, table->separator}, &cell);
    return cell;
}

/*
 * Whether the line has a cell for each column that holds something, and names no more than there
 * are, but for a last column of remarks, which the first row need not reach.
 */
static bool could_name(const ffl_table *table, const char *line, int64_t used)
{
    ffl_cells cells = {line, table->separator};
    ffl_cell name;
    int64_t count = 0;

    /* A spreadsheet pads a title with separators. */
    if (used > 1 && ffl_count_cells(line, table->separator, true) == 1 &&
        !may_be_time(first_cell(table, line)))
        return false;
    for (; next_name(&cells, &name); count++) {
        if (count >= table->columns && name.size > 0 &&
            (count > table->columns || classify(name) != FFL_NAME_REMARK))
            return false;
    }
    return count >= used && !ffl_line_is_setting(line) && !ffl_is_end_of_header(line);
}

static bool is_row_of_units(const ffl_table *table, const char *line)
{
    ffl_cells cells = {line, table->separator};
    ffl_cell cell;
    bool has_unit = false;

    while (ffl_cells_next(&cells, &cell)) {
        if (classify(cell) == FFL_NAME_TIME)
            return false;
        has_unit |=
            (cell.size > 0 && strchr("-([", *cell.text)) || ffl_is_unit(cell.text, cell.size);
    }
    return has_unit;
}

static bool names_time(const ffl_table *table, const char *line)
{
    ffl_cells cells = {line, table->separator};
    ffl_cell cell;

    return ffl_cells_next(&cells, &cell) && classify(cell) == FFL_NAME_TIME &&
           ffl_cells_next(&cells, &cell) && !ffl_starts_like_number(cell.text);
}

/* Siglent's "Second,Volt" has a setting above it, where Rigol's has "X,CH1". */
static bool has_names_and_units(const ffl_table *table, const char *upper, const char *lower)
{
    const ffl_cell name = first_cell(table, upper);

    if (ffl_starts_with(first_cell(table, lower).text, "second") && name.size > 0 &&
        ffl_to_lower(*name.text) != 'x' && !may_be_time(name))
        return false;
    return is_row_of_units(table, lower) || (names_time(table, upper) && !names_time(table, lower));
}

/* Campbell's loggers say below the units how each value was taken, and nothing for the time. */
static bool is_below_units(const ffl_table *table, const ffl_sample *sample, int64_t index)
{
    return index >= 2 && first_cell(table, sample->lines[index]).size == 0 &&
           names_time(table, sample->lines[index - 2]) &&
           !names_time(table, sample->lines[index - 1]) &&
           ffl_count_cells(sample->lines[index - 2], table->separator, true) == table->columns;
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

    if (!text || used < 2 || ffl_starts_like_number(text) || !could_name(table, text, used))
        return NULL;
    return table->separator != ' ' || classify(first_cell(table, text)) != FFL_NAME_OTHER ? text
                                                                                          : NULL;
}

fftflow_status ffl_table_find_names(const ffl_table *table, const ffl_sample *sample, char *found[],
                                    int64_t *first_line)
{
    const int64_t used =
        ffl_count_cells(sample->lines[table->first_line - 1], table->separator, true);
    const int64_t above = ffl_sample_previous(sample, table->first_line - 1, false);
    const int64_t last = above - is_below_units(table, sample, above);
    const int64_t before = ffl_sample_previous(sample, last, false);
    ffl_cells names = {NULL, table->separator};
    ffl_cells units = {NULL, table->separator};

    *first_line = table->first_line;
    if (before >= 0 && has_names_and_units(table, sample->lines[before], sample->lines[last]) &&
        ffl_count_cells(sample->lines[before], table->separator, true) >= used &&
        could_name(table, sample->lines[before], used)) {
        units.at = sample->lines[last];
        names.at = sample->lines[before];
        *first_line = before + 1;
    } else if (last >= 0 && could_name(table, sample->lines[last], used)) {
        names.at = sample->lines[last];
        *first_line = last + 1;
    } else {
        names.at = find_names_in_comment(table, sample, used);
    }
    for (int64_t i = 0; i <= table->columns && (names.at || (found[0] && i < table->columns));
         i++) {
        ffl_cell name = {""};
        ffl_cell unit = {""};

        next_name(&names, &name);
        ffl_cells_next(&units, &unit);
        if ((i < table->columns || name.size > 0) && !(found[i] = copy_name(name, unit)))
            return FFL_OUT_OF_MEMORY();
    }
    return FFTFLOW_OK;
}
