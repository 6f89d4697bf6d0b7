/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <stdlib.h>
#include <sys/mman.h>

#include "backends/cpu/cpu.h"

#define VECTOR_ALIGNMENT 128
#define HUGE_PAGE (2 * FFL_MIB)

void *ffl_cpu_allocate(int64_t bytes)
{
    const bool is_huge = bytes >= HUGE_PAGE;
    void *memory = NULL;

    if (posix_memalign(&memory, is_huge ? HUGE_PAGE : VECTOR_ALIGNMENT, (size_t)bytes) != 0) {
        (void)FFL_OUT_OF_MEMORY();
        return NULL;
    }
    /* Faulting in small pages is a good part of a short job. This is advice, and may be refused. */
    if (is_huge)
        (void)madvise(memory, (size_t)bytes, MADV_HUGEPAGE);
    return memory;
}
