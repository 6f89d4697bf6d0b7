/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the fuzz targets share. They abort where a promise of the API is broken. */
#ifndef TESTS_FUZZ_HARNESS_H
#define TESTS_FUZZ_HARNESS_H

#include <fftflow/io.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

void require(bool condition);

/* Writes a file in a folder of this process. The path lasts until the next call. */
const char *put_file(const char *name, const void *data, size_t size);

/* Reads the file as an array, a filter and a stream, which goes to `output` and is read again. */
void exercise_file(const char *path, fftflow_read_settings settings, const char *output);

/* Reads the bytes as a stream from a pipe. */
void exercise_pipe(const void *data, size_t size, fftflow_read_settings settings);

#endif
