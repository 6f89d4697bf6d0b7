/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "plot/pool.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

struct pool_block {
    struct pool_block *before;
    max_align_t data[];
};

void *pool_take(struct pool *pool, size_t count, size_t size)
{
    struct pool_block *block =
        count < SIZE_MAX / 2 / size ? calloc(1, sizeof *block + count * size) : NULL;

    if (!block)
        return NULL;
    block->before = pool->last;
    pool->last = block;
    return block->data;
}

char *pool_print(struct pool *pool, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    const size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);

    char *text = size > 0 ? pool_take(pool, size, 1) : NULL;
    if (!text)
        return NULL;
    va_start(arguments, format);
    vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

void pool_clear(struct pool *pool)
{
    while (pool->last) {
        struct pool_block *block = pool->last;

        pool->last = block->before;
        free(block);
    }
}
