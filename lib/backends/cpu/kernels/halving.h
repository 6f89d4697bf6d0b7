/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The steps that halve a block's polynomial, and that join the halves again. See plan.h. */
#ifndef FFL_CPU_HALVING_H
#define FFL_CPU_HALVING_H

#include "backends/cpu/kernels/prefetch.h"
#include "backends/cpu/kernels/terms.h"
#include "backends/cpu/plan.h"

#define tree_walk_of VARIANT(tree_walk_of)
#define walk_tree VARIANT(walk_tree)

/* A node of this many terms is taken down to its bins in registers. */
#define SMALL_NODE (4 * LANES)

/* Gives terms of the remainders modulo X^half - root and X^half + root. */
FFL_INLINE void halve(terms *low, terms *high, terms root)
{
    const terms turned = times(root, *high);

    *high = minus(*low, turned);
    *low = plus(*low, turned);
}

/* Undoes that, times 2. */
FFL_INLINE void join(terms *low, terms *high, terms root)
{
    const terms apart = minus(*low, *high);

    *low = plus(*low, *high);
    *high = times_conjugate(apart, root);
}

/* The roots of a node and of its two halves. */
typedef struct family {
    terms whole;
    terms low;
    terms high;
} family;

FFL_INLINE family family_of(parts roots, int64_t node)
{
    return (family){broadcast(roots, node), broadcast(roots, 2 * node),
                    broadcast(roots, 2 * node + 1)};
}

FFL_INLINE void quarter(terms quarters[4], family roots)
{
    halve(&quarters[0], &quarters[2], roots.whole);
    halve(&quarters[1], &quarters[3], roots.whole);
    halve(&quarters[0], &quarters[1], roots.low);
    halve(&quarters[2], &quarters[3], roots.high);
}

FFL_INLINE void join_quarters(terms quarters[4], family roots)
{
    join(&quarters[0], &quarters[1], roots.low);
    join(&quarters[2], &quarters[3], roots.high);
    join(&quarters[0], &quarters[2], roots.whole);
    join(&quarters[1], &quarters[3], roots.whole);
}

/*
 * Two vectors hold the nodes `first` and `first` + 1, whole. Trading runs puts the low halves of
 * their descendants of 2k terms in one, and the high halves in the other, in the order of the
 * nodes.
 */
#define IN_LANES(pair, roots, first, k, joins)                                                     \
    do {                                                                                           \
        const terms in_order = load(roots, (first) * (LANES / 2 / (k)));                           \
        const terms root = {PICK(in_order.re, in_order.re, REPEATED, k),                           \
                            PICK(in_order.im, in_order.im, REPEATED, k)};                          \
        if (joins)                                                                                 \
            join(&(pair)[0], &(pair)[1], root);                                                    \
        TRADE_RUNS((pair)[0].re, (pair)[1].re, k);                                                 \
        TRADE_RUNS((pair)[0].im, (pair)[1].im, k);                                                 \
        if (!(joins))                                                                              \
            halve(&(pair)[0], &(pair)[1], root);                                                   \
    } while (0)

FFL_INLINE void halve_in_lanes(terms pair[2], parts roots, int64_t first)
{
#if LANES >= 16
    IN_LANES(pair, roots, first, 8, false);
#endif
#if LANES >= 8
    IN_LANES(pair, roots, first, 4, false);
#endif
#if LANES >= 4
    IN_LANES(pair, roots, first, 2, false);
#endif
    IN_LANES(pair, roots, first, 1, false);
}

FFL_INLINE void join_in_lanes(terms pair[2], parts roots, int64_t first)
{
    IN_LANES(pair, roots, first, 1, true);
#if LANES >= 4
    IN_LANES(pair, roots, first, 2, true);
#endif
#if LANES >= 8
    IN_LANES(pair, roots, first, 4, true);
#endif
#if LANES >= 16
    IN_LANES(pair, roots, first, 8, true);
#endif
}

FFL_INLINE void small_node_to_bins(parts roots, int64_t node, parts from, terms bins[4])
{
    UNROLLED
    for (int64_t i = 0; i < 4; i++)
        bins[i] = load(from, i * LANES);
    quarter(bins, family_of(roots, node));
    halve_in_lanes(bins, roots, 4 * node);
    halve_in_lanes(bins + 2, roots, 4 * node + 2);
}

FFL_INLINE void small_node_from_bins(parts roots, int64_t node, terms bins[4], parts to)
{
    join_in_lanes(bins, roots, 4 * node);
    join_in_lanes(bins + 2, roots, 4 * node + 2);
    join_quarters(bins, family_of(roots, node));
    UNROLLED
    for (int64_t i = 0; i < 4; i++)
        store(to, i * LANES, bins[i]);
}

/* One block on its way down the tree to its bins, back up, or both. */
typedef struct tree_walk {
    const ffl_cpu_plan *plan;
    parts roots;
    parts terms; /* the worker's scratch, where a walk that joins leaves its result */
    bool halves;
    bool joins;
    /*
     * Takes the `count` terms at `offset` to their bins, or back into `terms`. They are the small
     * nodes from `node` on, or a leaf if the plan has the library transform those.
     */
    void (*visit)(const struct tree_walk *walk, int64_t node, int64_t offset, int64_t count,
                  parts from);
    void *bins;
    prefetcher *ahead; /* or NULL */
    void *spare;       /* as large as `terms` */
} tree_walk;

/* With the plan, the roots and the scratch filled in. */
tree_walk tree_walk_of(const ffl_plan *plan, int worker);

/* `from` is read only by a walk that halves, and may be its `terms`. */
void walk_tree(const tree_walk *walk, parts from);

#endif
