/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "harness.h"
#include "io/table/lines.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* The size chooses the settings, so that every byte stays the file's. */
    static const fftflow_read_settings choices[] = {
        {.rate = 0},
        {.rate = 100},
        {.rate = 0},
        {.rate = 100, .transpose = true},
        {.columns = "x,3-4"},
        {.rate = 100, .columns = "2,1", .time_column = "none"},
        {.time_column = "1", .skip_rows = 1},
    };
    const fftflow_read_settings settings = choices[size % (sizeof choices / sizeof *choices)];

    exercise_file(put_file("in.txt", data, size), settings, "out.csv");
    if (ffl_is_text(data, size))
        exercise_pipe(data, size, settings);
    return 0;
}
