/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Memory that is about to be read or written, fetched a little at a time from the inner loops of a
 * transform, so that the waiting and the arithmetic overlap.
 */
#ifndef FFL_CPU_PREFETCH_H
#define FFL_CPU_PREFETCH_H

#include "backends/cpu/kernels/vectors.h"

/* Rows of bytes. All zeros is none. */
typedef struct prefetch_rows {
    const char *row;
    int64_t done; /* of that row */
    int64_t bytes;
    int64_t pitch;
    int64_t rows_after;
} prefetch_rows;

typedef struct prefetcher {
    prefetch_rows input;
    prefetch_rows output;
} prefetcher;

/* The width and the pitch are in numbers. */
static inline prefetch_rows rows_to_prefetch(const real *first, int64_t width, int64_t pitch,
                                             int64_t rows)
{
    const int64_t size = sizeof(real);

    if (width == pitch)
        return (prefetch_rows){(const char *)first, 0, rows * width * size};
    return (prefetch_rows){(const char *)first, 0, width * size, pitch * size, rows - 1};
}

FFL_INLINE void prefetch_from(prefetch_rows *rows)
{
    if (rows->done >= rows->bytes)
        return;
    UNROLLED
    for (size_t line = 0; line < 2 * sizeof(vector); line += CACHE_LINE) {
        __builtin_prefetch(rows->row + rows->done, 0, 2);
        rows->done += CACHE_LINE;
    }
    if (rows->done >= rows->bytes && rows->rows_after > 0) {
        __builtin_prefetch(rows->row + rows->bytes - 1, 0, 2);
        rows->row += rows->pitch;
        rows->done = 0;
        rows->rows_after--;
    }
}

FFL_INLINE void prefetch_some(prefetcher *ahead)
{
    prefetch_from(&ahead->input);
    prefetch_from(&ahead->output);
}

#endif
