/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "safety/allocator.h"

#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>

#define MOST_BLOCKS 4096

/* The linker's --wrap gives these their names. */
#define WRAP(type, name, ...)                                                                      \
    type real_##name(__VA_ARGS__) __asm__("__real_" #name);                                        \
    type wrap_##name(__VA_ARGS__) __asm__("__wrap_" #name);                                        \
    type wrap_##name(__VA_ARGS__)

_Atomic int64_t allocator_fail_in;

static void *blocks[MOST_BLOCKS];
static int block_count;

int allocator_live_blocks(void)
{
    return block_count;
}

static bool must_fail(void)
{
    if (allocator_fail_in <= 0 || --allocator_fail_in > 0)
        return false;
    errno = ENOMEM;
    return true;
}

static void *remember(void *block)
{
    if (block_count == MOST_BLOCKS)
        abort();
    if (block)
        blocks[block_count++] = block;
    return block;
}

/* What the C library allocated by itself is not among them. */
static void forget(const void *block)
{
    for (int i = block_count - 1; block && i >= 0; i--) {
        if (blocks[i] == block) {
            blocks[i] = blocks[--block_count];
            return;
        }
    }
}

WRAP(void *, malloc, size_t size)
{
    return must_fail() ? NULL : remember(real_malloc(size));
}

WRAP(void *, calloc, size_t count, size_t size)
{
    return must_fail() ? NULL : remember(real_calloc(count, size));
}

WRAP(void *, realloc, void *block, size_t size)
{
    if (must_fail())
        return NULL;
    forget(block);
    return remember(real_realloc(block, size));
}

WRAP(int, posix_memalign, void **block, size_t alignment, size_t size)
{
    const int error = must_fail() ? ENOMEM : real_posix_memalign(block, alignment, size);

    if (!error)
        remember(*block);
    return error;
}

WRAP(void, free, void *block)
{
    forget(block);
    real_free(block);
}
