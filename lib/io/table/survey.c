/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "io/table/survey.h"

#include <math.h>

#include "io/ascii.h"

static void survey_cell(const ffl_table *table, ffl_cell cell, ffl_column *column)
{
    double value[2] = {0};
    ffl_time time = {0};
    int time_parts = 0;

    if (ffl_cell_number(cell, table->point, value) ||
        ffl_cell_number(cell, table->point == '.' ? ',' : '.', value) ||
        (table->is_hexadecimal && cell.size > 0)) {
        column->numbers++;
        time = ffl_time_from_number(cell, isfinite(value[0]) ? value[0] : 0);
    } else if ((time_parts = ffl_cell_time(cell, &(ffl_minute){0}, &time))) {
        column->times++;
        column->time_parts |= time_parts;
        if (!(column->time_parts & FFL_HAS_DATE) && column->numbers == 0)
            time = ffl_timeline_pass_midnight(&column->course, time);
    } else {
        if (cell.size > 0 && column->texts++ == 0)
            column->first_text = cell;
        return;
    }

    const int64_t last = column->course.last.whole;
    const bool wraps = time.whole == 0 && (last == UINT8_MAX || last == UINT16_MAX);
    column->steps_of_one += column->course.count > 0 && (time.whole == last + 1 || wraps);
    ffl_timeline_add(&column->course, time, 0);
}

void ffl_table_survey(const ffl_table *table, const ffl_sample *sample, char *const names[],
                      ffl_column columns[])
{
    for (int64_t i = 0; i < table->columns && names[i]; i++) {
        columns[i].name = names[i];
        columns[i].kind = ffl_classify_name(names[i], &columns[i].unit);
    }
    for (int64_t line = table->first_line - 1; line < sample->count; line++) {
        ffl_cells cells = {sample->lines[line], table->separator};
        const int64_t count = ffl_line_has_content(cells.at) ? table->columns : 0;
        ffl_cell cell;

        if (table->has_segments && ffl_starts_with(cells.at, "channels"))
            break;
        for (int64_t i = 0; i < count && ffl_cells_next(&cells, &cell); i++)
            survey_cell(table, cell, &columns[i]);
    }
}

bool ffl_counts_by_one(const ffl_column *column)
{
    return !column->course.has_fractions && column->steps_of_one == column->numbers - 1 &&
           column->numbers > 1;
}
