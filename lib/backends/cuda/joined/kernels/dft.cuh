/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Complex numbers, and short transforms of any length in a thread's registers. Takes: real. */
#pragma once

#include "arguments.h"

#define INLINE static __forceinline__

struct alignas(2 * sizeof(real)) complex {
    real x;
    real y;
};

INLINE complex operator+(complex a, complex b)
{
    return {a.x + b.x, a.y + b.y};
}

INLINE complex operator-(complex a, complex b)
{
    return {a.x - b.x, a.y - b.y};
}

INLINE complex operator*(complex a, complex b)
{
    return {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x};
}

INLINE complex operator*(complex a, real b)
{
    return {a.x * b, a.y * b};
}

INLINE complex conjugate(complex a)
{
    return {a.x, -a.y};
}

INLINE complex times_minus_i(complex a)
{
    return {a.y, -a.x};
}

/* Swapping the parts before and after makes the forward transform the inverse. */
INLINE complex swapped(complex a)
{
    return {a.y, a.x};
}

/* From memory that no thread writes, which lets the compiler move the load early. */
INLINE complex read_only(const complex *from)
{
    if constexpr (sizeof(real) == 4) {
        const float2 value = __ldg((const float2 *)from);
        return {value.x, value.y};
    } else {
        const double2 value = __ldg((const double2 *)from);
        return {(real)value.x, (real)value.y};
    }
}

/* The compiler would otherwise keep what it has read from there before, and spill it. */
template <typename type>
INLINE const type *afresh(const type *table)
{
    asm volatile("" : "+l"(table));
    return table;
}

/* Where no branch lies between the reads, the assembler sees through afresh(). */
template <typename type>
INLINE const type *reloaded(const type *table, const ffl_kernel_arguments &arguments)
{
    return afresh(table + arguments.zero);
}

constexpr int ceil_div(int a, int b)
{
    return (a + b - 1) / b;
}

/* exp(-2 pi i k / R), by the series, for the compiler to work out. */
template <int R, int COUNT = R>
struct roots {
    real cosines[COUNT] = {};
    real sines[COUNT] = {};

    constexpr roots()
    {
        for (int k = 0; k < COUNT; k++) {
            const double angle = -6.283185307179586 * (2 * k > R ? k - R : k) / R;
            double cosine = 1;
            double sine = 1;

            for (int n = 32; n > 0; n -= 2) {
                cosine = 1 - cosine * angle * angle / (n * (n - 1));
                sine = 1 - sine * angle * angle / (n * (n + 1));
            }
            cosines[k] = (real)cosine;
            sines[k] = (real)(sine * angle);
        }
    }
};

/* Times exp(-2 pi i k / R), where k is below R, and constant once loops are unrolled. */
template <int R>
INLINE complex rotate(complex value, int k)
{
    constexpr roots<R> table;

    if (8 * k % R != 0)
        return value * complex{table.cosines[k], table.sines[k]};

    const int eighths = 8 * k / R;
    if (eighths & 4)
        value = {-value.x, -value.y};
    if (eighths & 2)
        value = times_minus_i(value);
    return eighths & 1 ? (value + times_minus_i(value)) * (real)0.70710678118654752 : value;
}

constexpr int first_factor(int n)
{
    int factor = 2;

    while (n % factor != 0)
        factor++;
    return n > 4 && n % 4 == 0 ? 4 : factor;
}

/* Opposite points share their cosines and sines. */
template <int R>
INLINE void dft_of_odd_prime(complex *points)
{
    constexpr roots<R> table;
    const complex first = points[0];
    complex sums[R / 2];
    complex differences[R / 2];

#pragma unroll
    for (int n = 1; n <= R / 2; n++) {
        sums[n - 1] = points[n] + points[R - n];
        differences[n - 1] = times_minus_i(points[R - n] - points[n]);
        points[0] = points[0] + sums[n - 1];
    }
#pragma unroll
    for (int k = 1; k <= R / 2; k++) {
        complex even = first + sums[0] * table.cosines[k];
        complex odd = differences[0] * table.sines[k];

#pragma unroll
        for (int n = 2; n <= R / 2; n++) {
            even = even + sums[n - 1] * table.cosines[n * k % R];
            odd = odd + differences[n - 1] * table.sines[n * k % R];
        }
        points[k] = even + odd;
        points[R - k] = even - odd;
    }
}

/* In place and in order, by Cooley and Tukey's steps. */
template <int R>
INLINE void dft(complex *points)
{
    constexpr int P = first_factor(R);
    constexpr int Q = R / P;

    if constexpr (R == 2) {
        const complex sum = points[0] + points[1];
        points[1] = points[0] - points[1];
        points[0] = sum;
    } else if constexpr (Q == 1) {
        dft_of_odd_prime<R>(points);
    } else {
        complex rows[P][Q];

#pragma unroll
        for (int q = 0; q < Q; q++) {
            complex column[P];

#pragma unroll
            for (int p = 0; p < P; p++)
                column[p] = points[q + Q * p];
            dft<P>(column);
#pragma unroll
            for (int p = 0; p < P; p++)
                rows[p][q] = rotate<R>(column[p], p * q);
        }
#pragma unroll
        for (int p = 0; p < P; p++) {
            dft<Q>(rows[p]);
#pragma unroll
            for (int q = 0; q < Q; q++)
                points[p + P * q] = rows[p][q];
        }
    }
}

/*
 * Multiplies point j by the twiddle at `table[j * stride]`, and if TWISTED by `twist` too. It reads
 * only j below 4 and the multiples of 4, since a whole table would not stay in the cache.
 */
template <int R, bool TWISTED>
INLINE void twiddle_by_fours(complex *points, const complex *table, int stride, complex twist)
{
    complex fine[4] = {twist};

#pragma unroll
    for (int j = 1; j < 4 && j < R; j++)
        fine[j] = TWISTED ? read_only(table + j * stride) * twist : read_only(table + j * stride);
#pragma unroll
    for (int j = TWISTED ? 0 : 1; j < R; j++) {
        if (j < 4) {
            points[j] = points[j] * fine[j];
        } else {
            const complex coarse = read_only(table + j / 4 * 4 * stride);
            points[j] = points[j] * (j % 4 || TWISTED ? fine[j % 4] * coarse : coarse);
        }
    }
}

/*
 * A real signal's bins k and N - k, from those of the N points that its neighbouring samples make.
 * `mirror` is bin N - k's conjugate, before and after. `root` is exp(-i pi k / N). The gain is 2.
 */
INLINE void untangle(complex &bin, complex &mirror, complex root)
{
    const complex even = bin + mirror;
    const complex odd = times_minus_i(bin - mirror) * root;

    bin = even + odd;
    mirror = even - odd;
}

/* The reverse, with the same gain. */
INLINE void tangle(complex &bin, complex &mirror, complex root)
{
    const complex even = bin + mirror;
    const complex odd = times_minus_i(bin - mirror) * conjugate(root);

    bin = even - odd;
    mirror = even + odd;
}
