/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The steps that halve a block's polynomial, and that join the halves again. See plan.h. */
#ifndef FFL_CPU_HALVING_H
#define FFL_CPU_HALVING_H

#include "backends/cpu/kernels/vectors.h"
#include "backends/cpu/plan.h"

/* A node of this many terms is taken down to its bins in registers. */
#define SMALL_NODE (4 * LANES)

/* Complex numbers, with the real and the imaginary parts apart. */
typedef struct parts {
    real *re;
    real *im;
} parts;

typedef struct terms {
    vector re;
    vector im;
} terms;

FFL_INLINE parts parts_from(parts whole, int64_t offset)
{
    return (parts){whole.re + offset, whole.im + offset};
}

FFL_INLINE terms load(parts from, int64_t index)
{
    return (terms){*(const vector *)(from.re + index), *(const vector *)(from.im + index)};
}

FFL_INLINE void store(parts to, int64_t index, terms value)
{
    *(vector *)(to.re + index) = value.re;
    *(vector *)(to.im + index) = value.im;
}

/* In every lane. */
FFL_INLINE terms root_of(parts roots, int64_t node)
{
    return (terms){roots.re[node] - (vector){0}, roots.im[node] - (vector){0}};
}

/* Gives terms of the remainders modulo X^half - root and X^half + root. */
FFL_INLINE void halve(terms *low, terms *high, terms root)
{
    const terms turned = {root.re * high->re - root.im * high->im,
                          root.re * high->im + root.im * high->re};

    *high = (terms){low->re - turned.re, low->im - turned.im};
    *low = (terms){low->re + turned.re, low->im + turned.im};
}

/* Undoes that, times 2. */
FFL_INLINE void join(terms *low, terms *high, terms root)
{
    const terms apart = {low->re - high->re, low->im - high->im};

    *low = (terms){low->re + high->re, low->im + high->im};
    *high =
        (terms){root.re * apart.re + root.im * apart.im, root.re * apart.im - root.im * apart.re};
}

/* The roots of a node and of its two halves. */
typedef struct family {
    terms whole;
    terms low;
    terms high;
} family;

FFL_INLINE family family_of(parts roots, int64_t node)
{
    return (family){root_of(roots, node), root_of(roots, 2 * node), root_of(roots, 2 * node + 1)};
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

/* Splits a node into 2 or 4 parts of `size`, or with `joins` merges them. `to` may be `from`. */
FFL_INLINE void pass(parts roots, int64_t node, int ways, bool joins, parts from, parts to,
                     int64_t size)
{
    const family own = ways == 4 ? family_of(roots, node) : (family){root_of(roots, node)};

    for (int64_t i = 0; i < size; i += LANES) {
        terms some[4];

#pragma GCC unroll 4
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
#pragma GCC unroll 4
        for (int way = 0; way < ways; way++)
            store(to, i + way * size, some[way]);
    }
}

/* Each gives its odd runs of k lanes for the other's even ones. Doing it again undoes it. */
#define TRADE_RUNS(a, b, k)                                                                        \
    do {                                                                                           \
        const vector evens = PICK(a, b, EVEN_RUNS, k);                                             \
        (b) = PICK(a, b, ODD_RUNS, k);                                                             \
        (a) = evens;                                                                               \
    } while (0)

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
}

/* Bins are stored with each real part beside its imaginary one. */
FFL_INLINE void small_node_to_bins(parts roots, int64_t node, parts from, vector *bins)
{
    terms quarters[4];

#pragma GCC unroll 4
    for (int64_t i = 0; i < 4; i++)
        quarters[i] = load(from, i * LANES);
    quarter(quarters, family_of(roots, node));
    halve_in_lanes(quarters, roots, 4 * node);
    halve_in_lanes(quarters + 2, roots, 4 * node + 2);
#pragma GCC unroll 4
    for (int64_t i = 0; i < 4; i++) {
        TRADE_RUNS(quarters[i].re, quarters[i].im, 1);
        bins[2 * i] = quarters[i].re;
        bins[2 * i + 1] = quarters[i].im;
    }
}

FFL_INLINE void small_node_from_bins(parts roots, int64_t node, const vector *bins, parts to)
{
    terms quarters[4];

#pragma GCC unroll 4
    for (int64_t i = 0; i < 4; i++) {
        quarters[i] = (terms){bins[2 * i], bins[2 * i + 1]};
        TRADE_RUNS(quarters[i].re, quarters[i].im, 1);
    }
    join_in_lanes(quarters, roots, 4 * node);
    join_in_lanes(quarters + 2, roots, 4 * node + 2);
    join_quarters(quarters, family_of(roots, node));
#pragma GCC unroll 4
    for (int64_t i = 0; i < 4; i++)
        store(to, i * LANES, quarters[i]);
}

#endif
