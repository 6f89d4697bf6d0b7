/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The passes over a block's polynomial: a radix-4 Cooley-Tukey FFT in the form that reduces modulo
 * the factors of X^B - i, which needs one root for each node and leaves the bins unsorted.
 */
#include "backends/cpu/kernels/halving.h"

/* Keeps the real and the imaginary parts out of each other's cache sets. */
#define PART_GAP 48

tree_walk tree_walk_of(const ffl_plan *plan, int worker)
{
    const ffl_cpu_plan *own = (const ffl_cpu_plan *)plan;
    real *area = ffl_cpu_scratch(own, worker, 0);

    return (tree_walk){
        .plan = own,
        .roots = {own->roots.cosines, own->roots.sines},
        .terms = {area, area + ffl_round_up(plan->spec.size, FFL_BIN_GROUP) + PART_GAP},
        .spare = ffl_cpu_scratch(own, worker, 1),
    };
}

/* Splits a node into 2 or 4 parts of `size`, or with `joins` merges them. `to` may be `from`. */
FFL_INLINE void pass(parts roots, int64_t node, int ways, bool joins, parts from, parts to,
                     int64_t size, prefetcher *ahead)
{
    const family own = ways == 4 ? family_of(roots, node) : (family){broadcast(roots, node)};

    for (int64_t i = 0; i < size; i += LANES) {
        terms some[4];

        if (ahead)
            prefetch_some(ahead);
        UNROLLED
        for (int way = 0; way < ways; way++)
            some[way] = load(from, i + way * size);
        if (ways == 4 && joins)
            join_quarters(some, own);
        else if (ways == 4)
            quarter(some, own);
        else if (joins)
            join(&some[0], &some[1], own.whole);
        else
            halve(&some[0], &some[1], own.whole);
        UNROLLED
        for (int way = 0; way < ways; way++)
            store(to, i + way * size, some[way]);
    }
}

/* One pass over `count` nodes in a row, each of `ways` parts of `size`. */
FFL_INLINE void passes(parts roots, int64_t first, int64_t count, int ways, bool joins, parts from,
                       parts to, int64_t size, prefetcher *ahead)
{
    for (int64_t i = 0, at = 0; i < count; i++, at += ways * size) {
        if (ways == 4)
            pass(roots, first + i, 4, joins, parts_from(from, at), parts_from(to, at), size, ahead);
        else
            pass(roots, first + i, 2, joins, parts_from(from, at), parts_from(to, at), size, ahead);
    }
}

/* Breadth first, since a leaf fits the first cache. Any pass by two has the longest loops. */
static void walk_leaf(const tree_walk *walk, int64_t node, int64_t offset, parts from)
{
    const parts roots = walk->roots;
    const parts own = parts_from(walk->terms, offset);
    const int64_t leaf = walk->plan->leaf;
    const int levels = walk->plan->forward ? 0 : __builtin_ctzll((uint64_t)leaf / SMALL_NODE);

    for (int level = 0; walk->halves && level < levels; from = own) {
        const int step = (levels - level) % 2 ? 1 : 2;

        passes(roots, node << level, 1 << level, 1 << step, false, from, own,
               leaf >> (level + step), walk->ahead);
        level += step;
    }
    walk->visit(walk, node << levels, offset, leaf, walk->halves ? from : own);
    for (int level = levels; walk->joins && level > 0;) {
        const int step = level > 1 ? 2 : 1;

        level -= step;
        passes(roots, node << level, 1 << level, 1 << step, true, own, own, leaf >> (level + step),
               walk->ahead);
    }
}

/* Depth first, so that each part is finished while it is in the cache. */
static void walk_node(const tree_walk *walk, int64_t node, int64_t offset, int64_t size, parts from)
{
    if (size == walk->plan->leaf) {
        walk_leaf(walk, node, offset, from);
        return;
    }

    const parts own = parts_from(walk->terms, offset);
    const int ways = size > 2 * walk->plan->leaf ? 4 : 2;
    const int64_t part = size / ways;

    if (walk->halves)
        passes(walk->roots, node, 1, ways, false, from, own, part, walk->ahead);
    for (int i = 0; i < ways; i++)
        walk_node(walk, ways * node + i, offset + i * part, part, parts_from(own, i * part));
    if (walk->joins)
        passes(walk->roots, node, 1, ways, true, own, own, part, walk->ahead);
}

void walk_tree(const tree_walk *walk, parts from)
{
    walk_node(walk, 1, 0, walk->plan->base.spec.size, from);
}
