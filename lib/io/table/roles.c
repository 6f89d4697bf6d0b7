/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "io/table/roles.h"

#include <stdio.h>
#include <string.h>

const char *ffl_column_label(const ffl_column *columns, int64_t index, char text[FFL_LABEL_SIZE])
{
    const char *name = columns[index].name;
    char shown[FFL_SHOWN_SIZE];
    const int size = snprintf(text, FFL_LABEL_SIZE, "column %" PRId64, index + 1);

    if (name && *name)
        snprintf(text + size, FFL_LABEL_SIZE - (size_t)size, ", \"%s\",",
                 ffl_cell_show((ffl_cell){name, strlen(name)}, shown));
    return text;
}

void ffl_note_left_out(ffl_table *table, const char *what, const char *why)
{
    char *list = table->left_out;
    const size_t used = strlen(list);

    if (used + strlen(what) + strlen(why) + 16 < FFL_LEFT_OUT_SIZE)
        snprintf(list + used, FFL_LEFT_OUT_SIZE - used, "%s%s %s", used ? "; " : "", what, why);
    else if (list[used - 1] != '.')
        snprintf(list + used, FFL_LEFT_OUT_SIZE - used, "; ...");
}

void ffl_leave_out(ffl_table *table, const ffl_column *columns, int64_t index, fftflow_level level,
                   const char *why)
{
    char text[FFL_LABEL_SIZE];

    table->roles[index] = FFL_ROLE_IGNORED;
    ffl_note_left_out(table, ffl_column_label(columns, index, text), why);
    if (table->channels)
        return;
    table->reader->info.is_incomplete |= level == FFTFLOW_WARNING && columns[index].texts > 0;
    FFL_NOTIFY_LINE(table, level, table->first_line, "%s %s, and is left out", text, why);
}

bool ffl_is_undecided(const ffl_table *table, int64_t index)
{
    return table->roles[index] == FFL_ROLE_VALUE &&
           (!table->channels || table->channels[index] < 0);
}

int64_t ffl_count_values(const ffl_table *table)
{
    int64_t count = 0;

    for (int64_t i = 0; i < table->columns; i++)
        count += table->roles[i] == FFL_ROLE_VALUE;
    return count;
}

int64_t ffl_first_value(const ffl_table *table)
{
    const uint8_t *role = memchr(table->roles, FFL_ROLE_VALUE, (size_t)table->columns);

    return role ? role - table->roles : FFL_NO_COLUMN;
}
