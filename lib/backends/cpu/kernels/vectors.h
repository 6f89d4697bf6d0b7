/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The widest vectors of the instruction set that is being compiled for. */
#ifndef FFL_CPU_VECTORS_H
#define FFL_CPU_VECTORS_H

#include "backends/cpu/kernels/kernels.h"

#if defined(__AVX512F__)
#define LANES (512 / FFL_BITS)
#elif defined(__AVX2__)
#define LANES (256 / FFL_BITS)
#else
#define LANES (128 / FFL_BITS)
#endif

/* Lists rule(lane, k) for every lane, since a shuffle takes only constants. */
#define TWO_LANES(rule, k, first) rule((first), k), rule((first) + 1, k)
#define FOUR_LANES(rule, k, first) TWO_LANES(rule, k, first), TWO_LANES(rule, k, (first) + 2)
#define EIGHT_LANES(rule, k, first) FOUR_LANES(rule, k, first), FOUR_LANES(rule, k, (first) + 4)
#if LANES == 16
#define EACH_LANE(rule, k) EIGHT_LANES(rule, k, 0), EIGHT_LANES(rule, k, 8)
#elif LANES == 8
#define EACH_LANE(rule, k) EIGHT_LANES(rule, k, 0)
#elif LANES == 4
#define EACH_LANE(rule, k) FOUR_LANES(rule, k, 0)
#else
#define EACH_LANE(rule, k) TWO_LANES(rule, k, 0)
#endif

typedef real vector
    __attribute__((vector_size(LANES * sizeof(real)), aligned(sizeof(real)), may_alias));
typedef real_bits vector_indices __attribute__((vector_size(sizeof(vector))));

#define PICK(a, b, rule, k) SHUFFLE(vector_indices, a, b, EACH_LANE(rule, k))

/* Rules for PICK. These two take the even runs of k lanes, or the odd ones, from each in turn. */
#define EVEN_RUNS(lane, k) ((lane) & (k) ? LANES + (lane) - (k) : (lane))
#define ODD_RUNS(lane, k) ((lane) & (k) ? LANES + (lane) : (lane) + (k))
#define SWAPPED_RUNS(lane, k) ((lane) ^ (k))
#define REPEATED(lane, k) ((lane) / (k))

#endif
