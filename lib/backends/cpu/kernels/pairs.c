/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Segments of channels, the products of their spectra in pairs, and what is made of the means. */
#include "backends/cpu/kernels/vectors.h"
#include "backends/relations.h"

/* Bins that go through every pair while they are in the cache, and channels that share a load. */
#define STRIP 32
#define CHANNELS 4

static void segments_range(const void *job, int64_t first, int64_t end, int worker)
{
    const ffl_segments_op *op = job;

    (void)worker;
    for (int64_t item = first; item < end; item++) {
        const int64_t row = item / op->segments;
        const int64_t segment = op->first + item % op->segments;
        const int64_t start = ffl_spacing_start(op->spacing, segment);
        const int64_t length =
            op->length ? op->length : ffl_spacing_start(op->spacing, segment + 1) - start;
        real *to = (real *)op->to.data + row * op->to.capacity + item % op->segments * op->size;
        const real *samples = VARIANT(view)(&op->from, row, start - op->lead, length, to);

        if (samples != to)
            memcpy(to, samples, (size_t)length * sizeof *to);
        memset(to + length, 0, (size_t)(op->size - length) * sizeof *to);
    }
}

void VARIANT(segments)(const ffl_op *op, ffl_workers *workers)
{
    const ffl_segments_op *own = &op->segments;

    ffl_cpu_share(workers, own->from.ring.rows * own->segments, own->size, segments_range, own);
}

/* The segments of a group, from some bin on. Strides count real numbers. */
typedef struct factors {
    const real *reference;
    int64_t reference_stride;
    const real *channel; /* the first */
    int64_t stride;
    int64_t segments;
    int64_t width; /* from one channel to the next, and one slot to the next */
} factors;

/* The lanes are multiplied straight and swapped, and only the sums are made complex. */
FFL_INLINE void multiply_vectors(const factors *own, int64_t at, int channels, real *to)
{
    vector straight[CHANNELS] = {0};
    vector swapped[CHANNELS] = {0};

    for (int64_t segment = 0; segment < own->segments; segment++) {
        const vector a = *(const vector *)(own->reference + segment * own->reference_stride + at);
        const vector turned = PICK(a, a, SWAPPED_RUNS, 1);

#pragma GCC unroll 4
        for (int i = 0; i < channels; i++) {
            const vector b =
                *(const vector *)(own->channel + segment * own->stride + i * own->width + at);

            straight[i] += a * b;
            swapped[i] += turned * b;
        }
    }
#pragma GCC unroll 4
    for (int i = 0; i < channels; i++) {
        const vector negated = -swapped[i];

        *(vector *)(to + i * own->width + at) =
            PICK(straight[i], negated, EVEN_RUNS, 1) + PICK(straight[i], swapped[i], ODD_RUNS, 1);
    }
}

static void multiply_bin(const factors *own, int64_t at, int64_t channel, real *to)
{
    real re = 0;
    real im = 0;

    for (int64_t segment = 0; segment < own->segments; segment++) {
        const real *a = own->reference + segment * own->reference_stride + at;
        const real *b = own->channel + segment * own->stride + channel * own->width + at;

        re += a[0] * b[0] + a[1] * b[1];
        im += a[0] * b[1] - a[1] * b[0];
    }
    to[channel * own->width + at] = re;
    to[channel * own->width + at + 1] = im;
}

/* One reference times `channels` neighbours, over `values` real numbers. */
static void multiply_strip(factors own, int64_t channels, int64_t values, real *to)
{
    const int64_t whole = values / LANES * LANES;

    for (int64_t channel = 0; channel < channels; channel++) {
        for (int64_t at = whole; at < values; at += 2)
            multiply_bin(&own, at, channel, to);
    }
    while (channels > 0) {
        const int64_t done = channels >= CHANNELS ? CHANNELS : 1;

        for (int64_t at = 0; at < whole; at += LANES) {
            if (done == CHANNELS)
                multiply_vectors(&own, at, CHANNELS, to);
            else
                multiply_vectors(&own, at, 1, to);
        }
        channels -= done;
        own.channel += done * own.width;
        to += done * own.width;
    }
}

static void cross_strip(const ffl_cross_op *op, int64_t group, int64_t first_bin)
{
    const ffl_pairs *pairs = &op->pairs;
    const int64_t width = 2 * op->bins;
    const int64_t values = 2 * ffl_min(STRIP, op->bins - first_bin);
    const int64_t first = group * op->group;
    const real *references =
        (const real *)op->references + 2 * (first * op->reference_stride + first_bin);
    const real *spectra =
        (const real *)op->spectra + first * pairs->channels * width + 2 * first_bin;
    real *to = (real *)op->products + group * ffl_pairs_slots(pairs) * width + 2 * first_bin;
    factors own = {.reference_stride = 2 * op->reference_stride,
                   .stride = pairs->channels * width,
                   .segments = ffl_min(op->group, op->segments - first),
                   .width = width};

    for (int64_t reference = 0; reference < ffl_pairs_references(pairs); reference++) {
        const int64_t channel = pairs->is_hermitian ? reference : 0;

        own.reference = references + reference * width;
        own.channel = spectra + channel * width;
        multiply_strip(own, pairs->channels - channel, values,
                       to + ffl_pair_slot(pairs, reference, channel) * width);
    }
    own.reference_stride = own.stride;
    for (int64_t channel = 0; pairs->has_powers && channel < pairs->channels; channel++) {
        own.reference = own.channel = spectra + channel * width;
        multiply_strip(own, 1, values, to + (pairs->channels + channel) * width);
    }
}

static void cross_range(const void *job, int64_t first, int64_t end, int worker)
{
    const ffl_cross_op *op = job;
    const int64_t strips = ffl_ceil_div(op->bins, STRIP);

    (void)worker;
    for (int64_t item = first; item < end; item++)
        cross_strip(op, item / strips, item % strips * STRIP);
}

void VARIANT(cross)(const ffl_op *op, ffl_workers *workers)
{
    const ffl_cross_op *own = &op->cross;

    ffl_cpu_share(workers, ffl_ceil_div(own->segments, own->group) * ffl_ceil_div(own->bins, STRIP),
                  STRIP * own->group * ffl_pairs_slots(&own->pairs) / 2, cross_range, own);
}

static void relate_range(const void *job, int64_t first, int64_t end, int worker)
{
    const ffl_relate_op op = *(const ffl_relate_op *)job;

    (void)worker;
    for (int64_t pair = first; pair < end; pair++) {
        const ffl_pair_places places = ffl_find_pair(&op, pair);

        for (int64_t bin = 0; bin < op.bins; bin++)
            ffl_relate_bin(&op, &places, bin, (real *)op.to + pair * ffl_relate_width(&op));
    }
}

void VARIANT(relate)(const ffl_op *op, ffl_workers *workers)
{
    ffl_cpu_share(workers, ffl_relate_pairs(&op->relate), 4 * op->relate.bins, relate_range,
                  &op->relate);
}
