/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The bytes of a file or a pipe, with look-ahead. */
#ifndef FFL_IO_BYTES_INPUT_H
#define FFL_IO_BYTES_INPUT_H

#include "base/workers.h"

typedef struct ffl_input {
    char *name; /* for messages */
    bool is_seekable;
    int64_t size; /* where it is seekable */
    int64_t position;
    /* The bytes from `position` on that have been read already. */
    uint8_t *ahead;
    size_t ahead_size;
    bool is_exhausted; /* nothing follows them */

    int fd;
    int64_t origin; /* standard input need not start at its file's start */
    uint8_t *buffer;
    size_t capacity;
    ffl_workers *workers;
} ffl_input;

fftflow_status ffl_input_open(const char *path, ffl_input **input);
void ffl_input_close(ffl_input *input);

/* Waits until `size` bytes are ahead, or all that are left. It may move `ahead`. */
fftflow_status ffl_input_peek(ffl_input *input, size_t size);

/* Whether the bytes that are ahead have `text` at `offset`. */
bool ffl_input_has(const ffl_input *input, size_t offset, const char *text);

/* Whether reading on would not have to wait: now, or after waiting at most so long. */
bool ffl_input_is_ready(const ffl_input *input);
bool ffl_input_wait(const ffl_input *input, int milliseconds);

/* Stops early, without failing, at the end. */
fftflow_status ffl_input_skip(ffl_input *input, int64_t size);

/*
 * Reads up to `size` bytes, and stops early only at the end or, on a pipe that has no more for
 * now, after a multiple of `unit`. `size` is such a multiple.
 */
fftflow_status ffl_input_read(ffl_input *input, void *data, size_t size, size_t unit, size_t *got);

/* These are for a seekable input. The last wants every byte, and leaves the position. */
void ffl_input_seek(ffl_input *input, int64_t position);
fftflow_status ffl_input_peek_at(ffl_input *input, int64_t position, size_t size);
fftflow_status ffl_input_read_at(const ffl_input *input, int64_t position, void *data, size_t size);

/* Makes a pipe seekable, by copying all that is left, which then starts at 0, to a scratch file. */
fftflow_status ffl_input_spool(ffl_input *input);

#endif
