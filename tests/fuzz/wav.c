/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <string.h>

#include "harness.h"
#include "io/formats/wav.h"

/* Chunks are rewritten for another rate and other channels. */
static void resample_metadata(const char *path)
{
    fftflow_write_settings settings = {.stream = {.channels = 2, .rate = 44100}, .type = "wav"};
    fftflow_reader *reader = NULL;
    fftflow_writer *writer = NULL;

    if (fftflow_reader_open(path, NULL, &reader) != FFTFLOW_OK)
        return;
    settings.metadata_from = reader;
    require(fftflow_writer_open("/dev/null", &settings, &writer) == FFTFLOW_OK);
    fftflow_writer_close(writer);
    fftflow_reader_close(reader);
}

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
    resample_metadata(put_file("in.wav", data, size));
    return 0;
}
