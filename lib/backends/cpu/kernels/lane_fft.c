/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Mixed-radix Cooley-Tukey, by decimation in frequency and in place. */
#include "backends/cpu/kernels/lane_fft.h"

#include <math.h>

#define MOST_RADIX 8

static int next_radix(int64_t length)
{
    static const int radices[] = {8, 4, 2, 3, 5, 7};
    size_t i = 0;

    /* Two passes by four are quicker than one by eight and one by two. */
    if (length % 32 == 16)
        return 4;
    while (length % radices[i] != 0)
        i++;
    return radices[i];
}

void lane_fft_init(lane_fft *fft, int64_t length, parts roots, int32_t *places)
{
    *fft = (lane_fft){length, .roots = roots, .places = places};
    for (int64_t left = length; left > 1;) {
        const int radix = next_radix(left);

        fft->passes[fft->pass_count++] =
            (lane_pass){radix, (int32_t)(left / radix), (int32_t)(length / left)};
        left /= radix;
    }
    for (int32_t bin = 0; bin < length; bin++) {
        const double angle = -2 * M_PI * bin / (double)length;

        roots.re[bin] = (real)cos(angle);
        roots.im[bin] = (real)sin(angle);
        places[bin] = 0;
        for (const lane_pass *pass = fft->passes; pass < fft->passes + fft->pass_count; pass++)
            places[bin] += bin / pass->blocks % pass->radix * pass->part;
    }
}

/* Times -i. */
FFL_INLINE terms turned(terms value)
{
    return (terms){value.im, -value.re};
}

FFL_INLINE void dft_2(terms *low, terms *high)
{
    const terms apart = minus(*low, *high);

    *low = plus(*low, *high);
    *high = apart;
}

FFL_INLINE void dft_4(terms x[4])
{
    dft_2(&x[0], &x[2]);
    dft_2(&x[1], &x[3]);

    const terms sum = x[1];
    x[1] = plus(x[2], turned(x[3]));
    x[3] = minus(x[2], turned(x[3]));
    x[2] = minus(x[0], sum);
    x[0] = plus(x[0], sum);
}

FFL_INLINE void dft_8(terms x[8])
{
    terms even[4] = {x[0], x[2], x[4], x[6]};
    terms odd[4] = {x[1], x[3], x[5], x[7]};

    dft_4(even);
    dft_4(odd);
    odd[1] = scaled(plus(odd[1], turned(odd[1])), (real)M_SQRT1_2);
    odd[2] = turned(odd[2]);
    odd[3] = scaled(minus(turned(odd[3]), odd[3]), (real)M_SQRT1_2);
    UNROLLED
    for (int i = 0; i < 4; i++) {
        x[i] = plus(even[i], odd[i]);
        x[i + 4] = minus(even[i], odd[i]);
    }
}

/* Terms n and radix - n have conjugate roots, so their sum and difference take real factors. */
FFL_INLINE void dft_odd(terms *x, int radix, const real *cosines, const real *sines)
{
    const terms first = x[0];
    terms sums[MOST_RADIX / 2];
    terms differences[MOST_RADIX / 2];

    UNROLLED
    for (int n = 1; 2 * n < radix; n++) {
        sums[n] = plus(x[n], x[radix - n]);
        differences[n] = minus(x[n], x[radix - n]);
        x[0] = plus(x[0], sums[n]);
    }
    UNROLLED
    for (int k = 1; 2 * k < radix; k++) {
        terms even = plus(first, scaled(sums[1], cosines[k]));
        terms odd = scaled(differences[1], sines[k]);

        UNROLLED
        for (int n = 2; 2 * n < radix; n++) {
            even = plus(even, scaled(sums[n], cosines[n * k % radix]));
            odd = plus(odd, scaled(differences[n], sines[n * k % radix]));
        }
        x[k] = minus(even, turned(odd));
        x[radix - k] = plus(even, turned(odd));
    }
}

FFL_INLINE void butterflies(parts roots, lane_pass pass, int radix, parts from, int64_t stride,
                            terms *to, const terms *factors, prefetcher *ahead)
{
    const int64_t part = pass.part;
    real cosines[MOST_RADIX];
    real sines[MOST_RADIX];

    UNROLLED
    for (int i = 0; i < radix; i++) {
        cosines[i] = roots.re[i * part * pass.blocks];
        sines[i] = roots.im[i * part * pass.blocks];
    }
    for (int64_t block = 0; block < pass.blocks; block++) {
        for (int64_t n = 0, at = block * radix * part; n < part; n++, at++) {
            terms x[MOST_RADIX];

            prefetch_some(ahead);
            UNROLLED
            for (int i = 0; i < radix; i++)
                x[i] = load(from, (at + i * part) * stride);
            if (radix == 8)
                dft_8(x);
            else if (radix == 4)
                dft_4(x);
            else if (radix == 2)
                dft_2(&x[0], &x[1]);
            else
                dft_odd(x, radix, cosines, sines);
            if (n > 0) {
                UNROLLED
                for (int i = 1; i < radix; i++)
                    x[i] = times(x[i], broadcast(roots, i * n * pass.blocks));
            } else if (factors) {
                UNROLLED
                for (int i = 0; i < radix; i++)
                    x[i] = times(x[i], factors[at + i]);
            }
            UNROLLED
            for (int i = 0; i < radix; i++)
                to[at + i * part] = x[i];
        }
    }
}

void lane_fft_run(const lane_fft *fft, parts from, int64_t stride, terms *to, const terms *factors,
                  prefetcher *ahead)
{
    for (const lane_pass *pass = fft->passes; pass < fft->passes + fft->pass_count; pass++) {
#define BUTTERFLIES(radix)                                                                         \
    case radix:                                                                                    \
        butterflies(fft->roots, *pass, radix, from, stride, to, pass->part > 1 ? NULL : factors,   \
                    ahead);                                                                        \
        break
        switch (pass->radix) {
            BUTTERFLIES(2);
            BUTTERFLIES(3);
            BUTTERFLIES(4);
            BUTTERFLIES(5);
            BUTTERFLIES(7);
            BUTTERFLIES(8);
        }
#undef BUTTERFLIES
        from = (parts){(real *)&to->re, (real *)&to->im};
        stride = 2 * LANES;
    }
}
