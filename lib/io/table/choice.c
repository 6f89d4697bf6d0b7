/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "io/table/choice.h"

#include <stdio.h>
#include <stdlib.h>

#include "io/ascii.h"

typedef enum likeness {
    UNLIKE,
    LIKE, /* but for case, or for a unit that is left off */
    SAME,
} likeness;

static likeness compare(const char *name, ffl_cell word)
{
    size_t size = 0;

    while (size < word.size && ffl_to_lower(name[size]) == ffl_to_lower(word.text[size]))
        size++;
    if (size < word.size || size == 0)
        return UNLIKE;
    if (!name[size])
        return memcmp(name, word.text, size) == 0 ? SAME : LIKE;
    size += name[size] == ' ';
    return name[size] == '(' || name[size] == '[' ? LIKE : UNLIKE;
}

static fftflow_status refuse_name(const ffl_table *table, char *const names[], const char *flag,
                                  ffl_cell word)
{
    char list[FFL_ERROR_SIZE / 2] = "";
    char shown[FFL_SHOWN_SIZE];
    size_t used = 0;

    for (int64_t i = 0; names[0] && i < table->columns && used < sizeof list; i++) {
        if (*names[i])
            used += (size_t)snprintf(list + used, sizeof list - used, "%s\"%s\"", used ? ", " : "",
                                     ffl_cell_show((ffl_cell){names[i], strlen(names[i])}, shown));
    }
    return FFL_REFUSE(table->reader, "%s: no column is named \"%s\"; %s%s", flag,
                      ffl_cell_show(word, shown),
                      used ? "the names are " : "the table has no names, so give a number", list);
}

static fftflow_status find_by_name(const ffl_table *table, char *const names[], const char *flag,
                                   ffl_cell word, int64_t *column)
{
    char shown[FFL_SHOWN_SIZE];
    likeness best = UNLIKE;
    bool has_tie = false;

    for (int64_t i = 0; names[0] && i < table->columns; i++) {
        const likeness found = compare(names[i], word);

        has_tie = found == best || (has_tie && found < best);
        if (found > best) {
            best = found;
            *column = i;
        }
    }
    if (best == UNLIKE)
        return refuse_name(table, names, flag, word);
    if (has_tie)
        return FFL_REFUSE(table->reader, "%s: several columns are named \"%s\", so give a number",
                          flag, ffl_cell_show(word, shown));
    return FFTFLOW_OK;
}

/* A name, a number or a range such as 2-4, as its first and last column from 0. */
static fftflow_status find_range(const ffl_table *table, char *const names[], const char *flag,
                                 ffl_cell word, int64_t range[2])
{
    const char *end = word.text + word.size;
    const char *at = word.size > 0 ? ffl_scan_integer(word.text, end, &range[0]) : NULL;
    char shown[FFL_SHOWN_SIZE];

    range[1] = range[0];
    if (at && at + 1 < end && *at == '-')
        at = ffl_scan_integer(at + 1, end, &range[1]);
    if (at != end) {
        FFL_TRY(find_by_name(table, names, flag, word, &range[0]));
        range[1] = range[0];
        return FFTFLOW_OK;
    }
    if (range[0] < 1 || range[1] < range[0] || range[1] > table->columns)
        return FFL_REFUSE(table->reader, "%s: \"%s\" is not among the columns, 1 to %" PRId64, flag,
                          ffl_cell_show(word, shown), table->columns);
    range[0]--;
    range[1]--;
    return FFTFLOW_OK;
}

fftflow_status ffl_table_choose_channels(ffl_table *table, char *const names[])
{
    ffl_cells words = {table->reader->settings.columns, ','};
    ffl_cell word;
    int32_t count = 0;

    table->channels = malloc((size_t)table->columns * sizeof *table->channels);
    if (!table->channels)
        return FFL_OUT_OF_MEMORY();
    for (int64_t i = 0; i < table->columns; i++)
        table->channels[i] = -1;
    while (ffl_cells_next(&words, &word)) {
        int64_t range[2] = {0};

        FFL_TRY(find_range(table, names, "--columns", word, range));
        for (int64_t i = range[0]; i <= range[1]; i++) {
            if (table->channels[i] >= 0)
                return FFL_REFUSE(table->reader, "--columns: column %" PRId64 " is given twice",
                                  i + 1);
            table->channels[i] = count++;
        }
    }
    return FFTFLOW_OK;
}

fftflow_status ffl_table_choose_time(const ffl_table *table, char *const names[], int64_t *column)
{
    const char *text = table->reader->settings.time_column;
    int64_t range[2] = {0};

    *column = -1;
    if (strcmp(text, "none") == 0)
        return FFTFLOW_OK;
    FFL_TRY(find_range(table, names, "--time-column", (ffl_cell){text, strlen(text)}, range));
    if (range[1] != range[0])
        return FFL_REFUSE(table->reader, "--time-column takes one column, not %s", text);
    if (table->channels && table->channels[range[0]] >= 0)
        return FFL_REFUSE(table->reader,
                          "column %" PRId64 " cannot be both the time column and among --columns",
                          range[0] + 1);
    *column = range[0];
    return FFTFLOW_OK;
}
