/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "io/table/columns.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/util.h"
#include "io/ascii.h"
#include "io/table/choice.h"
#include "io/table/names.h"
#include "io/table/roles.h"
#include "io/table/time_column.h"

#define MAX_COLUMNS (1 << 24)
#define MAX_DESCRIBED_COLUMNS 65536 /* a wider table is nothing but values */

/* A scope with several channels repeats its margin before each. */
static void leave_out_margins(ffl_table *table, const ffl_sample *sample)
{
    ffl_cells cells = {sample->lines[table->first_line - 1], table->separator};
    char text[FFL_LABEL_SIZE];
    ffl_cell cell;

    for (int64_t i = 0; i + FFL_MARGIN_COLUMNS <= table->columns && ffl_cells_next(&cells, &cell);
         i++) {
        if (i > 0 && ffl_find_setting(cell.text, cell.size) == FFL_SETTING_NONE)
            continue;
        for (int64_t k = i; k < i + FFL_MARGIN_COLUMNS; k++)
            table->roles[k] = ffl_is_undecided(table, k) ? FFL_ROLE_IGNORED : table->roles[k];
        snprintf(text, sizeof text, "columns %" PRId64 " to %" PRId64, i + 1,
                 i + FFL_MARGIN_COLUMNS);
        ffl_note_left_out(table, text, "hold settings");
    }
}

/* A column with no name and no values. */
static void settle_gap(ffl_table *table, const ffl_sample *sample, const ffl_column *columns,
                       int64_t index)
{
    const char *row = sample->lines[table->first_line - 1];

    if (index < ffl_count_cells(row, table->separator, true) && !table->has_margin &&
        !(index == 0 && table->separator == '|')) {
        /* In a single row, it is a value that is missing. */
        if (ffl_sample_previous(sample, sample->count, false) == table->first_line - 1)
            return;
        ffl_leave_out(table, columns, index, columns[index].name ? FFTFLOW_INFO : FFTFLOW_WARNING,
                      "is empty");
    }
    table->roles[index] = table->channels ? FFL_ROLE_IGNORED : FFL_ROLE_NONE;
}

/* Such as 01/02/2024 10:00, whose month is anybody's guess. */
static bool is_unreadable_time(const ffl_column *column)
{
    return column->texts > 0 && ffl_starts_like_number(column->first_text.text) &&
           (memchr(column->first_text.text, ':', column->first_text.size) ||
            ffl_may_name_time(column->name));
}

static bool is_named_time(const ffl_column *column)
{
    return column->kind == FFL_NAME_TIME ||
           (column->kind == FFL_NAME_MAYBE_TIME && ffl_timeline_rises(&column->course));
}

static bool has_rate(const ffl_table *table, const ffl_column *columns)
{
    for (int64_t i = 0; i < table->columns; i++) {
        if (is_named_time(&columns[i]) && columns[i].numbers > 0)
            return true;
    }
    return table->reader->settings.rate > 0 || table->stated.rate > 0;
}

/* Words with no name above them stay a channel, so that reading refuses them by their line. */
static void settle_non_numbers(ffl_table *table, const ffl_sample *sample,
                               const ffl_column *columns, int64_t index, bool needs_rate)
{
    const ffl_column *column = &columns[index];
    const bool has_name = column->name && *column->name;
    const bool has_dates = has_name && column->numbers == 0 && is_unreadable_time(column);

    if ((column->times > 0 && column->times >= column->numbers) || (needs_rate && has_dates))
        table->roles[index] = FFL_ROLE_ISO_TIME;
    else if (has_dates)
        ffl_leave_out(table, columns, index, FFTFLOW_INFO, "holds times");
    else if (column->kind == FFL_NAME_REMARK && (column->numbers == 0 || table->has_segments))
        ffl_leave_out(table, columns, index, FFTFLOW_INFO, "is for remarks");
    else if (column->numbers > 0 || (column->texts > 0 && !has_name))
        return;
    else if (!has_name)
        settle_gap(table, sample, columns, index);
    else if (column->texts > 0)
        ffl_leave_out(table, columns, index, FFTFLOW_WARNING, "holds no numbers");
    else
        ffl_leave_out(table, columns, index,
                      ffl_may_name_time(column->name) ? FFTFLOW_INFO : FFTFLOW_WARNING, "is empty");
}

/* Without a name, it takes a count from 0 or 1 beside values that are not whole. */
static bool is_unnamed_index(const ffl_table *table, const ffl_column *columns, int64_t index)
{
    const ffl_column *column = &columns[index];

    if (column->name || index != ffl_first_value(table) || !ffl_counts_by_one(column) ||
        column->numbers < 3 || (uint64_t)column->course.first.whole > 1 ||
        (table->reader->is_for_array && !table->reader->is_for_filter))
        return false;
    for (int64_t i = index + 1; i < table->columns; i++) {
        if (table->roles[i] == FFL_ROLE_VALUE && columns[i].course.has_fractions)
            return true;
    }
    return false;
}

/* A counter may wrap round, or skip the rows that were lost. */
static bool is_named_index(const ffl_column *column, int64_t index)
{
    return column->kind == FFL_NAME_INDEX && !column->course.has_fractions && column->numbers > 1 &&
           (index == 0 || (strlen(column->name) > 1 && column->numbers > 2)) &&
           (4 * column->steps_of_one >= 3 * (column->numbers - 1) ||
            (index == 0 && *column->name && column->numbers > 2 &&
             ffl_timeline_rises(&column->course)));
}

static void leave_out_indexes(ffl_table *table, const ffl_column *columns)
{
    int64_t values = 0;

    /* A count stays where it is the only signal, beside the time. */
    for (int64_t i = 0; i < table->columns; i++)
        values += table->roles[i] == FFL_ROLE_VALUE &&
                  (i == 0 ? !is_named_time(&columns[i]) : columns[i].kind != FFL_NAME_TIME);
    for (int64_t i = 0; i < table->columns && values > 1; i++) {
        if (!ffl_is_undecided(table, i) ||
            !(is_named_index(&columns[i], i) || is_unnamed_index(table, columns, i)))
            continue;
        if (ffl_counts_by_one(&columns[i]))
            ffl_leave_out(table, columns, i, FFTFLOW_INFO, "numbers the rows");
        else
            ffl_leave_out(table, columns, i, FFTFLOW_WARNING,
                          "numbers the rows, though not by ones");
        values--;
    }
}

/* The last guard against an axis that no rule above has recognised. */
static void warn_of_rising_channel(const ffl_table *table, const ffl_column *columns)
{
    const int64_t first = ffl_first_value(table);
    const ffl_timeline *course = &columns[first].course;
    char text[FFL_LABEL_SIZE];
    bool others_rise = true;

    for (int64_t i = first + 1; i < table->columns; i++)
        others_rise &= table->roles[i] != FFL_ROLE_VALUE || ffl_timeline_rises(&columns[i].course);
    if (!others_rise && course->count > 3 && ffl_timeline_rises(course) &&
        (course->count >= 32 || course->longest.size < 1.5 * course->shortest.size))
        FFL_NOTIFY_LINE(table, FFTFLOW_WARNING, table->first_line,
                        "%s rises as a time or an index does, but is read as a channel: settle it "
                        "with --time-column or --columns",
                        ffl_column_label(columns, first, text));
}

static fftflow_status keep_names(ffl_table *table, char *names[], int64_t time)
{
    ffl_metadata *metadata = &table->reader->metadata;
    int64_t next = 0;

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
            metadata->column_names[table->channels ? table->channels[i] : next++] = names[i];
            names[i] = NULL;
        }
    }
    return FFTFLOW_OK;
}

static void note_header(ffl_table *table, const ffl_sample *sample, int64_t names_line)
{
    const int64_t last =
        table->lines.skipped + ffl_sample_previous(sample, names_line - 1, false) + 1;
    char text[FFL_LABEL_SIZE];

    snprintf(text, sizeof text, "lines 1 to %" PRId64, last);
    if (last > 0)
        ffl_note_left_out(table, last > 1 ? text : "line 1",
                          last > 1 ? "are a header" : "is a title");
}

static fftflow_status assign_roles(ffl_table *table, const ffl_sample *sample,
                                   const ffl_column *columns, char *names[])
{
    const fftflow_read_settings *settings = &table->reader->settings;
    const bool needs_rate = !has_rate(table, columns);
    int64_t time = FFL_NO_COLUMN;

    if (settings->columns)
        FFL_TRY(ffl_table_choose_channels(table, names));
    if (settings->time_column)
        FFL_TRY(ffl_table_choose_time(table, names, &time));
    if (time >= 0)
        table->roles[time] =
            columns[time].numbers > columns[time].times ? FFL_ROLE_NUMERIC_TIME : FFL_ROLE_ISO_TIME;
    if (table->has_margin)
        leave_out_margins(table, sample);
    for (int64_t i = 0; i < table->columns; i++) {
        if (ffl_is_undecided(table, i))
            settle_non_numbers(table, sample, columns, i, needs_rate);
    }
    leave_out_indexes(table, columns);
    time = ffl_table_find_time(table, columns, time);
    for (int64_t i = 0; table->channels && i < table->columns; i++) {
        if (ffl_is_undecided(table, i))
            ffl_leave_out(table, columns, i, FFTFLOW_INFO, "is not among --columns");
    }
    table->values = ffl_count_values(table);
    if (table->values == 0)
        return FFL_REFUSE_LINE(&table->lines, table->first_line, "no column holds values");
    /* Without a rate the table is refused, and that message has the same advice. */
    if (time < 0 && !settings->columns && !settings->time_column && !table->reader->is_for_array &&
        (settings->rate > 0 || table->stated.rate > 0))
        warn_of_rising_channel(table, columns);
    return keep_names(table, names, time);
}

static fftflow_status describe(ffl_table *table, const ffl_sample *sample, ffl_column *columns,
                               char *names[])
{
    int64_t names_line = 0;

    FFL_TRY(ffl_table_find_names(table, sample, names, &names_line));
    table->columns += names[table->columns] != NULL;
    note_header(table, sample, names_line);
    ffl_table_survey(table, sample, names, columns);
    return assign_roles(table, sample, columns, names);
}

fftflow_status ffl_table_find_columns(ffl_table *table, const ffl_sample *sample)
{
    const fftflow_read_settings *settings = &table->reader->settings;
    const char *row = sample->lines[table->first_line - 1];
    const int64_t limit =
        settings->columns || settings->time_column ? MAX_DESCRIBED_COLUMNS : MAX_COLUMNS;

    table->columns = ffl_count_cells(row, table->separator, false);
    if (table->columns > MAX_DESCRIBED_COLUMNS)
        table->columns = ffl_count_cells(row, table->separator, true);
    if (table->columns < 1 || table->columns > limit)
        return FFL_REFUSE_LINE(&table->lines, table->first_line,
                               "it has %" PRId64 " cells, and the limit is %" PRId64,
                               table->columns, limit);

    const size_t room = (size_t)table->columns + 1; /* the names may add a column of remarks */
    table->values = table->columns;
    table->roles = malloc(room);
    if (!table->roles)
        return FFL_OUT_OF_MEMORY();
    memset(table->roles, FFL_ROLE_VALUE, room);
    if (table->columns > MAX_DESCRIBED_COLUMNS)
        return FFTFLOW_OK;

    ffl_column *columns = calloc(room, sizeof *columns);
    char **names = calloc(room, sizeof *names);
    const fftflow_status status =
        columns && names ? describe(table, sample, columns, names) : FFL_OUT_OF_MEMORY();

    for (size_t i = 0; names && i < room; i++)
        free(names[i]);
    free(names);
    free(columns);
    return status;
}
