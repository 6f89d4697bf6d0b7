/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The first lines of a text, from which the layout of its table is worked out. */
#ifndef FFL_IO_TABLE_SAMPLE_H
#define FFL_IO_TABLE_SAMPLE_H

#include "io/table/lines.h"

#define FFL_SAMPLE_LINES 2000

typedef struct ffl_sample {
    char **lines; /* line n is at n - 1 */
    int64_t count;
} ffl_sample;

/* `lines` is at its start. The sample is the caller's to clear, even after a failure. */
fftflow_status ffl_sample_take(ffl_lines *lines, ffl_sample *sample);
void ffl_sample_clear(ffl_sample *sample);

/* The index of the last line before `index` that has content, or a comment too; else -1. */
int64_t ffl_sample_previous(const ffl_sample *sample, int64_t index, bool takes_comments);

#endif
