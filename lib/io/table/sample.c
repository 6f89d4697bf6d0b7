/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "io/table/sample.h"

#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "io/table/cells.h"

#define SAMPLE_SIZE (64 * FFL_KIB) /* enough, once it has a few rows */
#define MAX_SAMPLE_SIZE (16 * FFL_MIB)
#define FEW_ROWS 4

fftflow_status ffl_sample_take(ffl_lines *lines, ffl_sample *sample)
{
    int64_t size = 0;
    int64_t rows = 0;

    *sample = (ffl_sample){calloc(FFL_SAMPLE_LINES, sizeof *sample->lines)};
    if (!sample->lines)
        return FFL_OUT_OF_MEMORY();
    while (sample->count < FFL_SAMPLE_LINES && size < MAX_SAMPLE_SIZE &&
           (rows < FEW_ROWS || (size < SAMPLE_SIZE && ffl_lines_are_ready(lines)))) {
        const char *line = NULL;
        const fftflow_status status = ffl_lines_next(lines, &line);

        if (status != FFTFLOW_OK)
            return status == FFTFLOW_END ? FFTFLOW_OK : status;
        if (!(sample->lines[sample->count++] = strdup(line)))
            return FFL_OUT_OF_MEMORY();
        size += (int64_t)strlen(line);
        rows += ffl_starts_like_number(line);
    }
    return FFTFLOW_OK;
}

int64_t ffl_sample_previous(const ffl_sample *sample, int64_t index, bool takes_comments)
{
    while (--index >= 0 && (takes_comments ? ffl_line_is_empty(sample->lines[index])
                                           : !ffl_line_has_content(sample->lines[index])))
        continue;
    return index;
}

void ffl_sample_clear(ffl_sample *sample)
{
    for (int64_t i = 0; i < sample->count; i++)
        free(sample->lines[i]);
    free(sample->lines);
    *sample = (ffl_sample){0};
}
