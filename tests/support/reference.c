/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "reference.h"

#include <math.h>
#include <stdlib.h>

double *reference_noise(size_t count, uint64_t seed)
{
    double *noise = malloc((count + 1) * sizeof *noise);
    unsigned short state[3] = {0x330e, (unsigned short)seed, (unsigned short)(seed >> 16)};

    for (size_t i = 0; noise && i < count; i++)
        noise[i] = floor(erand48(state) * 0x1p24) / 0x1p24 - 0.5;
    return noise;
}

/* Instrumented, this loop is half of a sanitized suite's time. */
#define UNSANITIZED __attribute__((no_sanitize("address", "undefined")))

UNSANITIZED void reference_convolve_add(const double *x, size_t x_stride, size_t frames,
                                        const double *h, size_t h_stride, size_t taps, double *y,
                                        size_t y_stride)
{
    for (size_t n = 0; frames > 0 && n < frames + taps - 1; n++) {
        const size_t first = n < frames ? 0 : n - frames + 1;
        const size_t last = n < taps ? n : taps - 1;
        double sum = 0;

        for (size_t k = first; k <= last; k++)
            sum += h[k * h_stride] * x[(n - k) * x_stride];
        y[n * y_stride] += sum;
    }
}

void reference_dft_bin(const double *values, size_t size, size_t bin, double result[2])
{
    long double real = 0;
    long double imaginary = 0;

    for (size_t n = 0; n < size; n++) {
        const double angle = -2 * M_PI * (double)(n * bin % size) / (double)size;
        const double c = cos(angle);
        const double s = sin(angle);

        real += values[2 * n] * c - values[2 * n + 1] * s;
        imaginary += values[2 * n] * s + values[2 * n + 1] * c;
    }
    result[0] = (double)real;
    result[1] = (double)imaginary;
}

double reference_error(const double *actual, const double *expected, size_t count)
{
    double difference = 0;
    double norm = 0;

    for (size_t i = 0; i < count; i++) {
        difference += (actual[i] - expected[i]) * (actual[i] - expected[i]);
        norm += expected[i] * expected[i];
    }
    return sqrt(norm > 0 ? difference / norm : difference);
}
