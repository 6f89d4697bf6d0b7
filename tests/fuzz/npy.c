/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An input is a description, a zero byte and an array. */
#include <string.h>

#include "harness.h"
#include "io/formats/npy_header.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const size_t length = strnlen((const char *)data, size);
    const fftflow_read_settings settings = {.rate = 1, .transpose = size % 4 == 3};

    if (length == size || !ffl_is_npy(data + length + 1, size - length - 1))
        return 0;
    put_file("in.npy.json", length ? (const void *)data : "{}", length ? length : 2);
    exercise_file(put_file("in.npy", data + length + 1, size - length - 1), settings,
                  size % 3 ? "out.npy" : "out.csv");
    exercise_pipe(data + length + 1, size - length - 1, settings);
    return 0;
}
