/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "backends/cpu/kernels/short_fft.h"

#include "backends/cpu/cpu.h"
#include "backends/cpu/kernels/lane_fft.h"
#include "backends/cpu/kernels/untangle.h"

typedef struct short_fft {
    sorted_fft base;
    lane_fft lanes;
    parts untanglers;
} short_fft;

/* Scratch holds the points, and then the bins. Either may have one more at its end. */
static terms *bins_in(const sorted_fft *fft, void *scratch)
{
    return (terms *)scratch + fft->points + 1;
}

/* The numbers in a frame's spectrum. */
static int64_t bin_values(const sorted_fft *fft)
{
    return 2 * ffl_bin_count(fft->size, fft->iq);
}

/* Sample n of the frames goes to `to`[n * step]. */
FFL_INLINE void take_samples(const frame_batch *batch, int64_t size, bool is_imaginary, vector *to,
                             int step)
{
    FOR_EACH_VECTOR (at, size) {
        const vector weights = *(const vector *)(batch->window + at);
        vector rows[LANES];

        prefetch_some(batch->ahead);
        UNROLLED
        for (int i = 0; i < LANES; i++) {
            const parts frame = batch->samples[i];

            rows[i] = *(const vector *)((is_imaginary ? frame.im : frame.re) + at);
        }
        UNROLLED
        for (int i = 0; i < LANES; i++)
            rows[i] *= weights;
        transpose_lanes(rows);
        UNROLLED
        for (int i = 0; i < LANES; i++)
            to[(at + i) * step] = rows[i];
    }
}

static void give_bins(const vector *from, int64_t values, const frame_batch *batch)
{
    FOR_EACH_VECTOR (at, values) {
        vector rows[LANES];

        UNROLLED
        for (int i = 0; i < LANES; i++)
            rows[i] = from[at + i];
        transpose_lanes(rows);
        UNROLLED
        for (int i = 0; i < LANES; i++)
            *(vector *)(batch->bins[i] + at) = rows[i];
    }
}

FFL_INLINE void combine_mirrored_bins(const short_fft *self, terms *bins, bool is_forward)
{
    const parts untanglers = self->untanglers;
    const int64_t points = self->base.points;

    for (int64_t bin = 0; bin <= points / 2; bin++) {
        terms low = bins[bin];
        terms high = conjugate(bins[points - bin]);

        if (is_forward)
            untangle(&low, &high, broadcast(untanglers, bin));
        else
            tangle(&low, &high, broadcast(untanglers, bin));
        bins[bin] = low;
        bins[points - bin] = conjugate(high);
    }
}

static void untangle_bins(const short_fft *self, terms *bins)
{
    const int64_t points = self->base.points;

    bins[points] = bins[0];
    combine_mirrored_bins(self, bins, true);
    bins[points].im = (vector){0};
}

static terms *forward_in_lanes(const sorted_fft *fft, const frame_batch *batch)
{
    const short_fft *self = (const short_fft *)fft;
    terms *points = batch->scratch;
    terms *bins = bins_in(fft, batch->scratch);
    const series from = series_of(points);
    const series to = series_of(bins);

    if (fft->is_halved)
        take_samples(batch, fft->size, false, &points->re, 1);
    else
        take_samples(batch, fft->size, false, &points->re, 2);
    if (fft->iq)
        take_samples(batch, fft->size, true, &points->im, 2);
    for (int64_t n = 0; !fft->iq && !fft->is_halved && n < fft->points; n++)
        points[n].im = (vector){0};
    lane_fft_run(&self->lanes, &from, points, &to, NULL, batch->ahead);
    if (fft->is_halved)
        untangle_bins(self, bins);
    /* Rounding must not give the mean of real samples a phase. */
    if (!fft->iq)
        bins[0].im = (vector){0};
    return bins;
}

static void forward(const sorted_fft *fft, const frame_batch *batch)
{
    give_bins(&forward_in_lanes(fft, batch)->re, bin_values(fft), batch);
}

static void take_bins(const frame_batch *batch, int64_t values, vector *to)
{
    FOR_EACH_VECTOR (at, values) {
        vector rows[LANES];

        UNROLLED
        for (int i = 0; i < LANES; i++)
            rows[i] = *(const vector *)(batch->bins[i] + at);
        transpose_lanes(rows);
        UNROLLED
        for (int i = 0; i < LANES; i++)
            to[at + i] = rows[i];
    }
}

/* Turns the bins of a real signal into all of the points. */
static void complete_bins(const short_fft *self, terms *bins)
{
    const int64_t points = self->base.points;

    bins[0].im = bins[points].im = (vector){0};
    if (self->base.is_halved) {
        combine_mirrored_bins(self, bins, false);
        return;
    }
    for (int64_t bin = 1; bin <= points / 2; bin++)
        bins[points - bin] = conjugate(bins[bin]);
}

/* Backward, so that where the frames overlap, an earlier one is added first. */
static void add_samples(const vector *from, int64_t step, int64_t size, bool is_imaginary,
                        const frame_batch *batch)
{
    const int64_t count = batch->count;

    for (int64_t first = (size - 1) / LANES * LANES; first >= 0; first -= LANES) {
        const int64_t at = ffl_min(first, size - LANES);
        vector rows[LANES];

        /* Weighted here, since beside the sums a compiler may fuse the two for only some frames. */
        UNROLLED
        for (int i = 0; i < LANES; i++)
            rows[i] = from[(at + i) * step] * batch->window[at + i];
        /* The last vector may overlap the one before it. */
        if (at < first) {
            UNROLLED
            for (int i = 0; i < LANES; i++)
                rows[i] = at + i < first ? (vector){0} : rows[i];
        }
        transpose_lanes(rows);
        UNROLLED
        for (int i = 0; i < LANES; i++) {
            const parts frame = batch->samples[i];

            if (i < count)
                *(vector *)((is_imaginary ? frame.im : frame.re) + at) += rows[i];
        }
    }
}

static void inverse(const sorted_fft *fft, const frame_batch *batch)
{
    const short_fft *self = (const short_fft *)fft;
    terms *points = batch->scratch;
    terms *bins = bins_in(fft, batch->scratch);
    const series from = swapped(series_of(bins));
    const series to = swapped(series_of(points));

    take_bins(batch, bin_values(fft), &bins->re);
    if (!fft->iq)
        complete_bins(self, bins);
    lane_fft_run(&self->lanes, &from, bins, &to, NULL, batch->ahead);
    add_samples(&points->re, fft->is_halved ? 1 : 2, fft->size, false, batch);
    if (fft->iq)
        add_samples(&points->im, 2, fft->size, true, batch);
}

double short_fft_cost(const sorted_fft *shape)
{
    return lane_fft_cost(shape->points, 6);
}

sorted_fft *short_fft_new(const sorted_fft *shape, int64_t *bytes)
{
    const int64_t points = shape->points;
    const int64_t head = ffl_round_up(sizeof(short_fft), CACHE_LINE);
    const int64_t untanglers = head + lane_fft_table_bytes(points);

    *bytes = untanglers + (shape->is_halved ? untangler_bytes(points) : 0);

    short_fft *self = ffl_cpu_allocate(*bytes);
    if (!self)
        return NULL;
    *self = (short_fft){*shape};
    self->base.slots = LANES;
    self->base.scratch_bytes = 2 * (points + 1) * (int64_t)sizeof(terms);
    self->base.forward = forward;
    self->base.forward_in_lanes = forward_in_lanes;
    self->base.inverse = inverse;
    lane_fft_init(&self->lanes, points, (char *)self + head);
    if (shape->is_halved)
        self->untanglers = fill_untanglers(points, (char *)self + untanglers);
    return &self->base;
}
