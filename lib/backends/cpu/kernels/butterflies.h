/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * DFTs of 2 to 8 terms. Each result is scaled and stored as soon as it is known, since 16 registers
 * cannot hold them all.
 */
#ifndef FFL_CPU_BUTTERFLIES_H
#define FFL_CPU_BUTTERFLIES_H

#include <math.h>

#include "backends/cpu/kernels/lane_fft.h"

typedef enum leg_scaling {
    UNSCALED,
    BY_TWIDDLES,
    BY_FACTORS,
} leg_scaling;

/* Where the terms of a butterfly come from and go to. Leg i is i steps from the first. */
typedef struct legs {
    parts from;
    int64_t from_step;
    parts to;
    int64_t to_step;
    leg_scaling scaling;
    const real *twiddles; /* a number for each leg but the first, with its parts side by side */
    const terms *factors;
    int64_t factor_step;
} legs;

FFL_INLINE terms take(legs at, int leg)
{
    return load(at.from, leg * at.from_step);
}

FFL_INLINE void give(legs at, int leg, terms value)
{
    if (at.scaling == BY_FACTORS)
        value = times(value, at.factors[leg * at.factor_step]);
    else if (at.scaling == BY_TWIDDLES && leg > 0)
        value = times(value, (terms){at.twiddles[2 * leg - 2] - (vector){0},
                                     at.twiddles[2 * leg - 1] - (vector){0}});
    store(at.to, leg * at.to_step, value);
}

/* Times -i. */
FFL_INLINE terms turned(terms value)
{
    return (terms){value.im, -value.re};
}

FFL_INLINE void give_pair(legs at, int sum_leg, int difference_leg, terms a, terms b)
{
    give(at, sum_leg, plus(a, b));
    give(at, difference_leg, minus(a, b));
}

/* The legs `first`, and `first` + `gap` and so on, get the DFT of these. */
FFL_INLINE void give_4(legs at, int first, int gap, terms a, terms b, terms c, terms d)
{
    const terms even = minus(a, c);
    const terms odd = minus(b, d);

    give_pair(at, first, first + 2 * gap, plus(a, c), plus(b, d));
    give_pair(at, first + gap, first + 3 * gap, even, turned(odd));
}

FFL_INLINE void butterfly_8(legs at)
{
    terms sums[4];
    terms rest[4];

    UNROLLED
    for (int i = 0; i < 4; i++) {
        sums[i] = plus(take(at, i), take(at, i + 4));
        rest[i] = minus(take(at, i), take(at, i + 4));
    }
    give_4(at, 0, 2, sums[0], sums[1], sums[2], sums[3]);

    const terms one = plus(rest[1], turned(rest[1]));
    const terms three = minus(turned(rest[3]), rest[3]);
    give_pair(at, 1, 5, plus(rest[0], turned(rest[2])), scaled(plus(one, three), (real)M_SQRT1_2));
    give_pair(at, 3, 7, minus(rest[0], turned(rest[2])),
              scaled(turned(minus(one, three)), (real)M_SQRT1_2));
}

/*
 * The DFT of an odd `count` of terms, whose bin k goes to `places`[k]. Terms n and count - n have
 * conjugate roots, so their sum and difference take real factors.
 */
FFL_INLINE void give_odd(legs at, const int *places, const terms *x, int count,
                         const lane_pass *pass)
{
    terms sums[MOST_RADIX / 2];
    terms differences[MOST_RADIX / 2];
    terms total = x[0];

    UNROLLED
    for (int n = 1; 2 * n < count; n++) {
        sums[n] = plus(x[n], x[count - n]);
        differences[n] = minus(x[n], x[count - n]);
        total = plus(total, sums[n]);
    }
    give(at, places[0], total);
    UNROLLED
    for (int k = 1; 2 * k < count; k++) {
        terms even = plus(x[0], scaled(sums[1], pass->cosines[k]));
        terms odd = scaled(differences[1], pass->sines[k]);

        UNROLLED
        for (int n = 2; 2 * n < count; n++) {
            even = plus(even, scaled(sums[n], pass->cosines[n * k % count]));
            odd = plus(odd, scaled(differences[n], pass->sines[n * k % count]));
        }
        give_pair(at, places[k], places[count - k], even, turned(odd));
    }
}

FFL_INLINE void butterfly_odd(legs at, int radix, const lane_pass *pass)
{
    static const int in_order[] = {0, 1, 2, 3, 4, 5, 6};
    terms x[MOST_RADIX];

    UNROLLED
    for (int i = 0; i < radix; i++)
        x[i] = take(at, i);
    give_odd(at, in_order, x, radix, pass);
}

/* Two and three share no factor, so in this order there are no twiddles between them. */
FFL_INLINE void butterfly_6(legs at, const lane_pass *pass)
{
    static const int even_places[] = {0, 4, 2};
    static const int odd_places[] = {3, 1, 5};
    terms sums[3];
    terms rest[3];

    UNROLLED
    for (int i = 0; i < 3; i++) {
        sums[i] = plus(take(at, 2 * i), take(at, (2 * i + 3) % 6));
        rest[i] = minus(take(at, 2 * i), take(at, (2 * i + 3) % 6));
    }
    give_odd(at, even_places, sums, 3, pass);
    give_odd(at, odd_places, rest, 3, pass);
}

FFL_INLINE void butterfly(legs at, int radix, const lane_pass *pass)
{
    if (radix == 8)
        butterfly_8(at);
    else if (radix == 6)
        butterfly_6(at, pass);
    else if (radix == 4)
        give_4(at, 0, 1, take(at, 0), take(at, 1), take(at, 2), take(at, 3));
    else if (radix == 2)
        give_pair(at, 0, 1, take(at, 0), take(at, 1));
    else
        butterfly_odd(at, radix, pass);
}

#endif
