/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "io/bytes/buffer.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"

fftflow_status ffl_buffer_append(ffl_buffer *buffer, const void *data, size_t size)
{
    if (size == 0)
        return FFTFLOW_OK;
    if (buffer->size + size >= buffer->capacity) {
        const size_t capacity = 2 * buffer->size + size + 1;
        uint8_t *grown = realloc(buffer->data, capacity);

        if (!grown)
            return FFL_OUT_OF_MEMORY();
        buffer->data = grown;
        buffer->capacity = capacity;
    }
    if (data)
        memcpy(buffer->data + buffer->size, data, size);
    else
        memset(buffer->data + buffer->size, 0, size);
    buffer->size += size;
    buffer->data[buffer->size] = 0;
    return FFTFLOW_OK;
}

void ffl_buffer_clear(ffl_buffer *buffer)
{
    free(buffer->data);
    *buffer = (ffl_buffer){0};
}
