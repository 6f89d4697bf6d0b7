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

#if defined(__AVX512F__) || defined(__aarch64__)
#define REGISTERS 32
#else
#define REGISTERS 16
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

/* AVX2 zips only within each half, and left to cross between them, GCC takes a slow way. */
#if defined(__AVX2__) && !defined(__AVX512F__)
#define ZIP_LANES (LANES / 2)
#define CROSS_HALVES(a, b) TRADE_RUNS(a, b, ZIP_LANES)
#else
#define ZIP_LANES LANES
#define CROSS_HALVES(a, b)
#endif

/* In each run of ZIP_LANES: half k of the two, zipped; and every other lane from k, of each. */
#define ZIP_RUN(lane) ((lane) / ZIP_LANES * ZIP_LANES)
#define ZIPPED(lane, k)                                                                            \
    ((lane) % 2 * LANES + ZIP_RUN(lane) + ((lane) % ZIP_LANES + (k)*ZIP_LANES) / 2)
#define UNZIPPED(lane, k)                                                                          \
    (2 * (lane) / ZIP_LANES % 2 * LANES + ZIP_RUN(lane) + 2 * (lane) % ZIP_LANES + (k))

/* Each gives its odd runs of k lanes for the other's even ones. Doing it again undoes it. */
#define TRADE_RUNS(a, b, k)                                                                        \
    do {                                                                                           \
        const vector evens = PICK(a, b, EVEN_RUNS, k);                                             \
        (b) = PICK(a, b, ODD_RUNS, k);                                                             \
        (a) = evens;                                                                               \
    } while (0)

/* Does step(k) for the runs of k lanes that a vector has several of, from the longest down. */
#if LANES == 16
#define EACH_RUN(step) step(8) step(4) step(2) step(1)
#elif LANES == 8
#define EACH_RUN(step) step(4) step(2) step(1)
#elif LANES == 4
#define EACH_RUN(step) step(2) step(1)
#else
#define EACH_RUN(step) step(1)
#endif

/* With a check at every access, unrolled loops take minutes to compile. */
#ifdef __SANITIZE_ADDRESS__
#define UNROLLED
#elif defined(__clang__)
#define UNROLLED _Pragma("unroll")
#else
#define UNROLLED _Pragma("GCC unroll 16")
#endif

/* Covers `count` numbers, LANES or more. The last vector may overlap the one before it. */
#define FOR_EACH_VECTOR(at, count)                                                                 \
    for (int64_t(at) = 0, last_ = (count)-LANES; (at) <= last_;                                    \
         (at) = (at) == last_ ? (at) + 1 : ffl_min((at) + LANES, last_))

FFL_INLINE vector reversed(vector value)
{
    return PICK(value, value, SWAPPED_RUNS, LANES - 1);
}

#define NO_BITS(lane, k) 0
#define ALL_BITS(lane, k) (-1)

/* Zeroes the lanes before `first`, which is from 0 to LANES, whatever they held. */
FFL_INLINE vector keep_lanes_from(vector value, int64_t first)
{
    static const real_bits masks[] = {EACH_LANE(NO_BITS, 0), EACH_LANE(ALL_BITS, 0)};
    vector_indices mask;

    memcpy(&mask, masks + LANES - first, sizeof mask);
    return (vector)((vector_indices)value & mask);
}

FFL_INLINE void transpose_lanes(vector rows[LANES])
{
#define TRADE_AMONG_ROWS(k)                                                                        \
    UNROLLED                                                                                       \
    for (int i = 0; i < LANES / 2; i++)                                                            \
        TRADE_RUNS(rows[i + i / (k) * (k)], rows[i + i / (k) * (k) + (k)], k);
    EACH_RUN(TRADE_AMONG_ROWS)
#undef TRADE_AMONG_ROWS
}

#endif
