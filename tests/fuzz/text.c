/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "harness.h"
#include "io/table/lines.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const double rate = size % 2 ? 100 : 0;

    exercise_file(put_file("in.txt", data, size), rate, "out.csv");
    if (ffl_is_text(data, size))
        exercise_pipe(data, size, rate);
    return 0;
}
