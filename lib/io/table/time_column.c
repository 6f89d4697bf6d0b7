/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "io/table/time_column.h"

#include <math.h>

#include "io/ascii.h"
#include "io/table/roles.h"

/* Whether it steps as a time column in seconds does at the rate that is given or stated. */
static bool agrees_with_rate(const ffl_table *table, const ffl_column *column)
{
    const ffl_timeline *course = &column->course;
    const double given = table->reader->settings.rate;
    const double rate = table->stated.rate > 0 ? table->stated.rate : given;
    const double step = 1 / (rate * (column->unit > 0 ? column->unit : 1));

    return rate > 0 && course->count > 1 && course->shortest.size >= 0 &&
           (fabs(ffl_timeline_span(course) / (double)(course->count - 1) / step - 1) < 0.01 ||
            ffl_timeline_follows(course, step));
}

/* With no name to go by, a first column that rises is time where it gives or fits the rate. */
static bool is_unnamed_time(const ffl_table *table, const ffl_column *column)
{
    const ffl_timeline *course = &column->course;

    if (table->has_margin)
        return true;
    if (column->numbers < 3 || ffl_counts_by_one(column))
        return false;
    if (table->stated.rate > 0 || table->reader->settings.rate > 0)
        return (table->stated.rate > 0 || !table->reader->is_for_array) &&
               agrees_with_rate(table, column);
    return !table->reader->is_for_array && ffl_timeline_rises(course) && course->has_fractions;
}

/* 0 for a column that is not time; the higher, the surer. */
static int rank_as_time(const ffl_table *table, const ffl_column *column, bool is_first)
{
    const bool rises = ffl_timeline_rises(&column->course);
    const bool has_unit_of_time = column->unit > 0 && column->unit <= 1;

    if (column->kind == FFL_NAME_TIME)
        return rises ? 4 : 3;
    if (column->kind == FFL_NAME_MAYBE_TIME)
        return rises || agrees_with_rate(table, column) ? 2 : 0;
    if (!is_first || column->kind == FFL_NAME_FREQUENCY)
        return 0;
    if (column->name && *column->name &&
        (!ffl_is_word(column->name, "x") || ffl_timeline_uneven_step(&column->course)))
        return has_unit_of_time && rises && column->numbers > 2 && strpbrk(column->name, "([");
    return is_unnamed_time(table, column);
}

static int64_t find_numeric_time(const ffl_table *table, const ffl_column *columns)
{
    const int64_t first = ffl_first_value(table);
    int64_t found = FFL_NO_COLUMN;
    int best = 0;

    if (ffl_count_values(table) < 2)
        return FFL_NO_COLUMN;
    for (int64_t i = 0; i < table->columns; i++) {
        const int rank =
            ffl_is_undecided(table, i) ? rank_as_time(table, &columns[i], i == first) : 0;

        if (rank > best) {
            best = rank;
            found = i;
        }
    }
    if (best == 1 && !table->has_margin)
        FFL_READER_NOTIFY(table->reader, FFTFLOW_INFO, "column %" PRId64 " is taken as the time",
                          found + 1);
    return found;
}

/* Whether its steps, taken as days, are whole seconds that no decimal number of seconds gives. */
static bool steps_as_days_do(const ffl_timeline *course)
{
    const double seconds = ffl_timeline_span(course) / (double)(course->count - 1) * 86400;

    return seconds > 0.5 && fabs(seconds - round(seconds)) < 0.01 && fmod(round(seconds), 27) != 0;
}

/* The tick of a clock that counts in whole numbers, where a stated rate shows it; else 1. */
static double find_tick(const ffl_table *table, const ffl_timeline *course)
{
    const double tick = ffl_timeline_rate(course, 1) / table->stated.rate;
    const double nearest = pow(10, round(log10(tick)));

    return !course->has_fractions && tick < 1 && fabs(tick - nearest) < 0.01 * tick ? nearest : 1;
}

/* A count since 1970 shows its unit by its size, and a spreadsheet's dates are days since 1900. */
static double guess_time_unit(const ffl_table *table, const ffl_column *column)
{
    const double first = (double)column->course.first.whole + column->course.first.rest;
    const bool is_in_days =
        column->name && ffl_starts_with(column->name, "date") && first > 1e4 && first < 1e5;
    const double unit = is_in_days     ? 86400
                        : first > 1e17 ? 1e-9
                        : first > 1e14 ? 1e-6
                        : first > 1e11 ? 1e-3
                                       : find_tick(table, &column->course);

    if (unit != 1)
        FFL_READER_NOTIFY(table->reader, FFTFLOW_INFO, "the times are taken to count units of %g s",
                          unit);
    else if (first > 3e4 && first < 6e4 && steps_as_days_do(&column->course))
        FFL_NOTIFY_LINE(table, FFTFLOW_WARNING, table->first_line,
                        "the times are taken as seconds, but could be a spreadsheet's days: put "
                        "(s) or (days) after the column's name to settle it");
    return unit;
}

static bool has_unknown_unit(const ffl_table *table, const ffl_column *column)
{
    return (column->name && ffl_has_unknown_time_unit(column->name)) ||
           (column->unit == 0 && table->stated.time_unit < 0);
}

/* Unlike "T (K)", which may be a temperature. */
static bool spells_out_time(const ffl_column *column)
{
    return column->name && strcspn(column->name, " ([/") > 2;
}

/* Returns `index`, or FFL_NO_COLUMN where the unit is not known and no rate is needed from it. */
static int64_t take_numeric_time(ffl_table *table, const ffl_column *columns, int64_t index)
{
    const ffl_column *column = &columns[index];
    const bool has_rate = table->stated.rate > 0 || table->reader->settings.rate > 0;
    const bool is_known = !has_unknown_unit(table, column);
    char text[FFL_LABEL_SIZE];

    table->roles[index] = FFL_ROLE_NUMERIC_TIME;
    table->time_unit = column->unit > 0                          ? column->unit
                       : is_known && table->stated.time_unit > 0 ? table->stated.time_unit
                                                                 : guess_time_unit(table, column);
    if (is_known || agrees_with_rate(table, column) || (column->unit == 0 && table->time_unit != 1))
        return index;
    if (has_rate || (table->reader->is_for_array && ffl_counts_by_one(column))) {
        table->roles[index] = FFL_ROLE_VALUE;
        if (spells_out_time(column) || table->reader->settings.time_column)
            ffl_leave_out(table, columns, index, FFTFLOW_INFO, "has no known unit of time");
        table->time_unit = 1;
        return FFL_NO_COLUMN;
    }
    FFL_NOTIFY_LINE(table, FFTFLOW_WARNING, table->first_line,
                    "%s has no known unit of time, and is taken to count units of %g s: give "
                    "--rate to settle it",
                    ffl_column_label(columns, index, text), table->time_unit);
    return index;
}

/* Keeps `chosen` and those ISO columns that add a date or a time of day. Returns the last one. */
static int64_t join_iso_times(ffl_table *table, const ffl_column *columns, int64_t chosen,
                              bool takes_any)
{
    ffl_metadata *metadata = &table->reader->metadata;
    int parts = chosen >= 0 ? columns[chosen].time_parts : 0;
    int64_t last = FFL_NO_COLUMN;

    for (int64_t i = 0; i < table->columns; i++) {
        if (table->roles[i] != FFL_ROLE_ISO_TIME)
            continue;
        if (i != chosen && (!takes_any || columns[i].time_parts & parts)) {
            ffl_leave_out(table, columns, i, FFTFLOW_INFO, "holds times");
            continue;
        }
        parts |= columns[i].time_parts;
        last = i;
    }
    metadata->has_dates = last >= 0 && parts & FFL_HAS_DATE;
    metadata->has_zone = last >= 0 && parts & FFL_HAS_ZONE;
    return last;
}

/* Whether the two rise alike, in the same unit or in ones that differ by thousands. */
static bool keeps_step_with(const ffl_column *column, const ffl_column *time)
{
    const double thousands =
        log10(ffl_timeline_span(&column->course) / ffl_timeline_span(&time->course)) / 3;

    return column->course.shortest.size >= 0 && fabs(thousands - round(thousands)) < 0.003;
}

static void leave_out_other_times(ffl_table *table, const ffl_column *columns, int64_t time)
{
    int64_t values = ffl_count_values(table);

    for (int64_t i = 0; i < table->columns && values > 1; i++) {
        const ffl_column *column = &columns[i];
        const bool is_twin =
            column->name ? strcmp(column->name, columns[time].name) == 0
                         : table->has_margin && i > 0 && table->roles[i - 1] < FFL_ROLE_VALUE;

        if (!ffl_is_undecided(table, i) ||
            (column->kind != FFL_NAME_TIME && column->kind != FFL_NAME_MAYBE_TIME && !is_twin))
            continue;
        if (keeps_step_with(column, &columns[time]) ||
            (column->kind == FFL_NAME_TIME && !is_twin) ||
            (spells_out_time(column) && ffl_counts_by_one(column) &&
             ffl_has_unknown_time_unit(column->name)))
            ffl_leave_out(table, columns, i,
                          column->course.shortest.size < 0 ? FFTFLOW_WARNING : FFTFLOW_INFO,
                          "is a second time column");
        else if (is_twin && column->course.shortest.size >= 0)
            ffl_leave_out(table, columns, i, FFTFLOW_WARNING,
                          "has other times than the first time column");
        values -= table->roles[i] != FFL_ROLE_VALUE;
    }
}

int64_t ffl_table_find_time(ffl_table *table, const ffl_column *columns, int64_t chosen)
{
    const bool is_free = !table->reader->settings.time_column;
    const bool chose_iso = chosen >= 0 && table->roles[chosen] == FFL_ROLE_ISO_TIME;
    int64_t found = join_iso_times(table, columns, chosen, is_free || chose_iso);

    if (found < 0 && (found = is_free ? find_numeric_time(table, columns) : chosen) >= 0)
        found = take_numeric_time(table, columns, found);
    table->time_columns = found + 1;
    if (found >= 0)
        leave_out_other_times(table, columns, found);
    return found;
}
