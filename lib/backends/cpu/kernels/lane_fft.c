/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Mixed-radix Cooley-Tukey by decimation in frequency: in place, until the last pass sorts. */
#include "backends/cpu/kernels/lane_fft.h"

#include "backends/cpu/kernels/butterflies.h"

#define FIRST_CACHE (32 * FFL_KIB)
#define START_COST 32

double lane_fft_cost(int64_t length, double moves)
{
    const double excess = (double)length * sizeof(terms) / (double)FIRST_CACHE;

    return START_COST + (double)length * (log2((double)length) + moves + 2 * fmax(0, log2(excess)));
}

/* The last pass has no twiddles, which saves most where the radix is large. */
static int next_radix(int64_t length)
{
    static const int odd_radices[] = {3, 5, 7};
    const int twos = __builtin_ctzll((uint64_t)length);

    /* Sixes save a pass where they leave the other twos in eights. */
    if (twos > 0 && length % (twos % 3 == 1 ? 3 : twos % 3 == 2 ? 9 : 27) == 0)
        return 6;
    /* Two passes by four are quicker than one by eight and one by two. */
    if (twos % 3 != 0)
        return twos == 1 ? 2 : 4;
    for (size_t i = 0; i < FFL_COUNT(odd_radices); i++) {
        if (length % odd_radices[i] == 0)
            return odd_radices[i];
    }
    return 8;
}

int64_t lane_fft_table_bytes(int64_t length)
{
    return ffl_round_up(length * (int64_t)(2 * sizeof(real) + sizeof(int32_t)), CACHE_LINE);
}

/* Gives the end of its twiddles. */
static real *fill_pass(lane_pass *pass, real *twiddles)
{
    const int odd = pass->radix >> __builtin_ctz((unsigned)pass->radix);

    pass->twiddles = twiddles;
    for (int i = 0; i < odd; i++) {
        pass->cosines[i] = (real)cos(2 * M_PI * i / odd);
        pass->sines[i] = (real)sin(2 * M_PI * i / odd);
    }
    for (int32_t n = 0; n < pass->part; n++) {
        for (int leg = 1; leg < pass->radix; leg++) {
            const double angle = -2 * M_PI * leg * n / (pass->radix * pass->part);

            *twiddles++ = (real)cos(angle);
            *twiddles++ = (real)sin(angle);
        }
    }
    return twiddles;
}

void lane_fft_init(lane_fft *fft, int64_t length, void *tables)
{
    real *twiddles = tables;
    int32_t *first_bins = (int32_t *)(twiddles + 2 * length);

    *fft = (lane_fft){length, .first_bins = first_bins};
    for (int64_t left = length; left > 1; left = fft->passes[fft->pass_count++].part) {
        lane_pass *pass = &fft->passes[fft->pass_count];
        const int radix = next_radix(left);

        *pass = (lane_pass){radix, (int32_t)(left / radix), (int32_t)(length / left)};
        twiddles = fill_pass(pass, twiddles);
    }

    const lane_pass *last = &fft->passes[fft->pass_count - 1];
    for (int32_t block = 0; block < last->blocks; block++) {
        first_bins[block] = 0;
        for (const lane_pass *pass = fft->passes; pass < last; pass++)
            first_bins[block] += block * last->radix / pass->part % pass->radix * pass->blocks;
    }
}

FFL_INLINE void early_pass(const lane_pass *pass, int radix, series from, terms *work,
                           prefetcher *ahead)
{
    const int64_t part = pass->part;
    const real *end = pass->twiddles + 2 * (radix - 1) * part;
    legs at = {from.first, part * from.stride, series_of(work).first, part * 2 * LANES,
               BY_TWIDDLES};

    for (int64_t left = pass->blocks; left > 0; left--) {
        for (at.twiddles = pass->twiddles; at.twiddles < end; at.twiddles += 2 * (radix - 1)) {
            prefetch_some(ahead);
            at.to.im = at.to.re + LANES;
            butterfly(at, radix, pass);
            at.from = parts_from(at.from, from.stride);
            at.to.re += 2 * LANES;
        }
        at.from = parts_from(at.from, (radix - 1) * at.from_step);
        at.to.re += (radix - 1) * at.to_step;
    }
}

FFL_INLINE void last_pass(const lane_fft *fft, int radix, leg_scaling scaling, const terms *work,
                          series to, const terms *factors, prefetcher *ahead)
{
    const lane_pass *pass = &fft->passes[fft->pass_count - 1];
    const int64_t blocks = pass->blocks;

    for (const int32_t *bin = fft->first_bins, *end = bin + blocks; bin < end; bin++) {
        prefetch_some(ahead);
        butterfly((legs){series_of((terms *)work).first, 2 * LANES,
                         parts_from(to.first, *bin * to.stride), blocks * to.stride, scaling,
                         .factors = scaling == BY_FACTORS ? factors + *bin : NULL, blocks},
                  radix, pass);
        work += radix;
    }
}

/* Each is a function of its own, or else they spill each other's registers. */
#define DEFINE_PASSES(radix)                                                                       \
    static void early_##radix(const lane_pass *pass, const series *from, terms *work,              \
                              prefetcher *ahead)                                                   \
    {                                                                                              \
        early_pass(pass, radix, *from, work, ahead);                                               \
    }                                                                                              \
    static void last_##radix(const lane_fft *fft, const terms *work, const series *to,             \
                             const terms *factors, prefetcher *ahead)                              \
    {                                                                                              \
        if (factors)                                                                               \
            last_pass(fft, radix, BY_FACTORS, work, *to, factors, ahead);                          \
        else                                                                                       \
            last_pass(fft, radix, UNSCALED, work, *to, NULL, ahead);                               \
    }
DEFINE_PASSES(2)
DEFINE_PASSES(3)
DEFINE_PASSES(4)
DEFINE_PASSES(5)
DEFINE_PASSES(6)
DEFINE_PASSES(7)
DEFINE_PASSES(8)

static const struct {
    __typeof__(early_2) *early;
    __typeof__(last_2) *last;
} by_radix[] = {
    [2] = {early_2, last_2}, [3] = {early_3, last_3}, [4] = {early_4, last_4},
    [5] = {early_5, last_5}, [6] = {early_6, last_6}, [7] = {early_7, last_7},
    [8] = {early_8, last_8},
};

void lane_fft_run(const lane_fft *fft, const series *from, terms *work, const series *to,
                  const terms *factors, prefetcher *ahead)
{
    const lane_pass *last = &fft->passes[fft->pass_count - 1];
    const series in_place = series_of(work);

    for (const lane_pass *pass = fft->passes; pass < last; pass++, from = &in_place)
        by_radix[pass->radix].early(pass, from, work, ahead);
    by_radix[last->radix].last(fft, work, to, factors, ahead);
}
