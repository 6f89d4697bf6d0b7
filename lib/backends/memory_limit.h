/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How much memory this process may take. `root` is "", or a folder that stands in for it. */
#ifndef FFL_BACKENDS_MEMORY_LIMIT_H
#define FFL_BACKENDS_MEMORY_LIMIT_H

#include <stdint.h>

/* The machine's memory, or the limit of a container or a batch job where that is less. */
int64_t ffl_memory_limit(const char *root);

/* What is free or can be freed, up to that limit. */
int64_t ffl_memory_available(const char *root);

#endif
