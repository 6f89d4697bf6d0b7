/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <fftflow/stage.h>

#include "harness.h"
#include "io/table/lines.h"

static void exercise_curves(const char *path)
{
    const fftflow_stream input = {FFTFLOW_SIGNAL, FFTFLOW_F32, .channels = 1, .rate = 48000};
    fftflow_stage *filter = NULL;

    if (fftflow_stage_new("filter", &filter) == FFTFLOW_OK &&
        fftflow_stage_set_text(filter, "curve", path, NULL) == FFTFLOW_OK)
        (void)fftflow_stage_describe(filter, &input, &(fftflow_stream){0});
    fftflow_stage_free(filter);
}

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
    exercise_curves(put_file("in.txt", data, size));
    if (ffl_is_text(data, size))
        exercise_pipe(data, size, settings);
    return 0;
}
