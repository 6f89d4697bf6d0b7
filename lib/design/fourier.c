/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Cooley and Tukey's FFT of radix 2, depth first so that the later passes stay in the cache. */
#include "design/fourier.h"

#include <math.h>
#include <stdlib.h>

/* The twiddles of a transform of 2n points are those from roots[n] on. */
static void split(double complex *values, int64_t half, const double complex *roots)
{
    for (int64_t i = 0; i < half; i++) {
        const double complex difference = values[i] - values[half + i];

        values[i] += values[half + i];
        values[half + i] = difference * roots[half + i];
    }
    if (half > 1) {
        split(values, half / 2, roots);
        split(values + half, half / 2, roots);
    }
}

static void reverse_bits(double complex *values, int64_t size)
{
    for (int64_t i = 1, j = 0; i < size; i++) {
        int64_t bit = size / 2;

        for (; j & bit; bit /= 2)
            j ^= bit;
        j |= bit;
        if (i < j) {
            const double complex value = values[i];

            values[i] = values[j];
            values[j] = value;
        }
    }
}

fftflow_status ffl_fourier(double complex *values, int64_t size, bool is_inverse)
{
    if (size < 2)
        return FFTFLOW_OK;

    const int64_t half = size / 2;
    const double step = (is_inverse ? M_PI : -M_PI) / (double)half;
    double complex *roots = calloc((size_t)size, sizeof *roots);
    if (!roots)
        return FFL_OUT_OF_MEMORY();
    for (int64_t i = 0; i < half; i++)
        roots[half + i] = cos(step * (double)i) + I * sin(step * (double)i);
    for (int64_t i = half - 1; i > 0; i--)
        roots[i] = roots[2 * i];
    split(values, half, roots);
    free(roots);
    reverse_bits(values, size);
    for (int64_t i = 0; is_inverse && i < size; i++)
        values[i] /= (double)size;
    return FFTFLOW_OK;
}
