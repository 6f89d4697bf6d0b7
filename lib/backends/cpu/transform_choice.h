/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The size of transform that does a joined convolution in the least time. */
#ifndef FFL_CPU_TRANSFORM_CHOICE_H
#define FFL_CPU_TRANSFORM_CHOICE_H

#include "backends/backend.h"

/* The most that a step of a chain takes or gives. */
#define FFL_CPU_STEP_BYTES (16 * FFL_MIB)

typedef struct ffl_block_choice {
    int64_t points; /* complex ones; 0 where partitions are the better way */
    int64_t block;
} ffl_block_choice;

/* It does not depend on the number of threads, and so neither do a result's bits. */
ffl_block_choice ffl_choose_transform(const ffl_join_spec *spec);

#endif
