/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    put_file("in.sigmf-data", data, size);
    exercise_file(put_file("in.sigmf-meta", data, size), (fftflow_read_settings){0},
                  "out.sigmf-data");
    return 0;
}
