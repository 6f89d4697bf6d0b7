/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "safety/heap.h"

#include <errno.h>
#include <stddef.h>

static _Atomic int64_t count;

int64_t heap_allocations(void)
{
    return count;
}

#ifdef SANITIZER_OWNS_THE_HEAP

void __sanitizer_malloc_hook(const volatile void *block, size_t size);

void __sanitizer_malloc_hook(const volatile void *block, size_t size)
{
    (void)block, (void)size;
    count++;
}

#else

/* A program's own definitions come before glibc's, which has these further names for its own. */
#define COUNTED(name, parameters, arguments)                                                       \
    void *__libc_##name parameters;                                                                \
    void *name parameters;                                                                         \
    void *name parameters                                                                          \
    {                                                                                              \
        count++;                                                                                   \
        return __libc_##name arguments;                                                            \
    }

COUNTED(malloc, (size_t size), (size))
COUNTED(calloc, (size_t items, size_t size), (items, size))
COUNTED(realloc, (void *block, size_t size), (block, size))
COUNTED(memalign, (size_t alignment, size_t size), (alignment, size))

int posix_memalign(void **block, size_t alignment, size_t size);

int posix_memalign(void **block, size_t alignment, size_t size)
{
    *block = memalign(alignment, size);
    return *block ? 0 : ENOMEM;
}

#endif
