/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Vectors of complex numbers, with the real and the imaginary parts apart. */
#ifndef FFL_CPU_TERMS_H
#define FFL_CPU_TERMS_H

#include "backends/cpu/kernels/vectors.h"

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

/* One number, in every lane. */
FFL_INLINE terms broadcast(parts from, int64_t index)
{
    return (terms){from.re[index] - (vector){0}, from.im[index] - (vector){0}};
}

/* These two are for numbers whose parts lie side by side. */

FFL_INLINE terms load_pairs(const real *from, int64_t index)
{
    vector low = *(const vector *)(from + 2 * index);
    vector high = *(const vector *)(from + 2 * index + LANES);

    CROSS_HALVES(low, high);
    return (terms){PICK(low, high, UNZIPPED, 0), PICK(low, high, UNZIPPED, 1)};
}

FFL_INLINE void store_pairs(real *to, int64_t index, terms value)
{
    vector low = PICK(value.re, value.im, ZIPPED, 0);
    vector high = PICK(value.re, value.im, ZIPPED, 1);

    CROSS_HALVES(low, high);
    *(vector *)(to + 2 * index) = low;
    *(vector *)(to + 2 * index + LANES) = high;
}

FFL_INLINE terms plus(terms a, terms b)
{
    return (terms){a.re + b.re, a.im + b.im};
}

FFL_INLINE terms minus(terms a, terms b)
{
    return (terms){a.re - b.re, a.im - b.im};
}

FFL_INLINE terms conjugate(terms a)
{
    return (terms){a.re, -a.im};
}

FFL_INLINE terms times(terms a, terms b)
{
    return (terms){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

FFL_INLINE terms times_conjugate(terms a, terms b)
{
    return (terms){a.re * b.re + a.im * b.im, a.im * b.re - a.re * b.im};
}

FFL_INLINE terms scaled(terms a, real factor)
{
    return (terms){a.re * factor, a.im * factor};
}

#endif
