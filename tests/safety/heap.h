/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef TESTS_SAFETY_HEAP_H
#define TESTS_SAFETY_HEAP_H

#include <stdint.h>

/* A count of the allocations of the whole process, those in other libraries included. */
int64_t heap_allocations(void);

#endif
