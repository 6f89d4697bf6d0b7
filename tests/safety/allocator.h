/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Stands between a program's own objects and the C library's allocator. For one thread. */
#ifndef TESTS_SAFETY_ALLOCATOR_H
#define TESTS_SAFETY_ALLOCATOR_H

#include <stdint.h>

/* Counts down at each allocation, and the one that takes it to 0 fails. */
extern _Atomic int64_t allocator_fail_in;

/* Blocks that were allocated and are not yet freed. */
int allocator_live_blocks(void);

#endif
