/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <string.h>

#include "harness.h"
#include "io/formats/wav.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const uint8_t *format = data;

    if (!ffl_is_wav(data, size))
        return 0;
    /* Other codecs are libsndfile's to parse. */
    while ((format = memmem(format + 1, size - (size_t)(format + 1 - data), "fmt ", 4))) {
        const size_t left = size - (size_t)(format - data);
        const size_t tag = left > 9 && format[8] == 0xfe && format[9] == 0xff ? 32 : 8;
        if (left > tag + 1 && ((format[tag] | 2) != FFL_WAVE_FLOAT || format[tag + 1] != 0))
            return 0;
    }
    exercise_file(put_file("in.wav", data, size), (fftflow_read_settings){0}, "out.wav");
    exercise_pipe(data, size, (fftflow_read_settings){0});
    return 0;
}
