/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Making and reading small files, for the suites in this folder. */
#ifndef TESTS_IO_FILES_H
#define TESTS_IO_FILES_H

#include "support/support.h"

/* Each returns the path of `name` in the test's own folder. */
const char *make_file(const char *name, const void *bytes, size_t size);
const char *make_text(const char *name, const char *text);
const char *write_frames(const char *name, const fftflow_write_settings *settings, const void *data,
                         uint64_t frames);

/* A path that gives the file's bytes through a pipe, `piece` at a time. */
const char *through_pipe(const char *path, size_t piece);

/* The file's bytes and a NUL. `size` may be NULL. */
const char *file_bytes(const char *path, size_t *size);

/* The entries in the test's own folder, hidden ones too. */
int count_files(void);

/* Runs a shell command, and skips the test where its program is absent. */
void run_program(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Memory that lasts for the rest of the test. */
void *lasting(size_t size);

/* Seeded bytes, which are finite where `format` is a float. */
void *noise(fftflow_format format, size_t count);

/* The warnings that `listener` has heard, one a line. */
extern const fftflow_listener listener;
extern char warnings[8192];

typedef struct contents {
    fftflow_file_info info; /* without its pointers */
    uint64_t frames;
    const void *data;
} contents;

/* Reads in uneven pieces, with `listener`. `settings` may be NULL. */
contents read_file(const char *path, const fftflow_read_settings *settings);

/* The status of the first call that fails while the file is read through. */
fftflow_status try_reading(const char *path, const fftflow_read_settings *settings);

/* A number of the file, with integers spanning -1 to 1. */
double sample(const contents *file, size_t index);

/* Loads with `listener`; the result lasts for the rest of the test. */
const fftflow_array_info *load_array(const char *path);
double element(const fftflow_array_info *array, size_t index);

#endif
