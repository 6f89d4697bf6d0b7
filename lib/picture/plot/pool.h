/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Memory that is all freed at once. */
#ifndef PICTURE_POOL_H
#define PICTURE_POOL_H

#include <stddef.h>

/* It starts as zero. */
struct pool {
    struct pool_block *last;
};

/* Both give NULL when out of memory. The first zeroes what it gives. */
void *pool_take(struct pool *pool, size_t count, size_t size);
char *pool_print(struct pool *pool, const char *format, ...) __attribute__((format(printf, 2, 3)));

void pool_clear(struct pool *pool);

#endif
