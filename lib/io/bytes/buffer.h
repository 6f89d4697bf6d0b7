/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Bytes in memory that grow at their end. */
#ifndef FFL_IO_BYTES_BUFFER_H
#define FFL_IO_BYTES_BUFFER_H

#include <fftflow/common.h>

/* Starts from zero. Once it has grown, a NUL that `size` does not count follows the bytes. */
typedef struct ffl_buffer {
    uint8_t *data;
    size_t size, capacity;
} ffl_buffer;

/* Adds `size` bytes: those of `data`, which is not in the buffer, or zeros where it is NULL. */
fftflow_status ffl_buffer_append(ffl_buffer *buffer, const void *data, size_t size);

void ffl_buffer_clear(ffl_buffer *buffer);

#endif
