/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The weighted sums at the front of a polyphase filter bank. */
#include "backends/cpu/kernels/vectors.h"

/* Neighbouring places whose sums stay in registers. */
#define VECTORS 4
#define STRIP (VECTORS * LANES)

/* Each sum takes products that lie `size` apart. */
FFL_INLINE void add_vectors(const real *samples, const real *weights, int64_t size, int64_t length,
                            int vectors, real *to)
{
    vector sums[VECTORS] = {0};

    for (int64_t k = 0; k < length; k += size) {
#pragma GCC unroll 4
        for (int i = 0; i < vectors; i++)
            sums[i] += ((const vector *)(samples + k))[i] * ((const vector *)(weights + k))[i];
    }
#pragma GCC unroll 4
    for (int i = 0; i < vectors; i++)
        ((vector *)to)[i] = sums[i];
}

static void add_places(const ffl_fold_op *op, const real *samples, const real *weights,
                       int64_t count, real *to)
{
    int64_t place = 0;

    for (; place + STRIP <= count; place += STRIP)
        add_vectors(samples + place, weights + place, op->size, op->length, VECTORS, to + place);
    for (; place + LANES <= count; place += LANES)
        add_vectors(samples + place, weights + place, op->size, op->length, 1, to + place);
    for (; place < count; place++) {
        real sum = 0;

        for (int64_t k = place; k < op->length; k += op->size)
            sum += samples[k] * weights[k];
        to[place] = sum;
    }
}

/* The same for a frame that lies across an end of the stream or of its ring. */
static void add_cut_places(const ffl_fold_op *op, int64_t row, int64_t position,
                           const real *weights, int64_t count, real *to)
{
    real spare[STRIP];

    memset(to, 0, (size_t)count * sizeof *to);
    for (int64_t first = 0; first < count; first += STRIP) {
        const int64_t places = ffl_min(STRIP, count - first);

        for (int64_t k = first; k < op->length; k += op->size) {
            const real *samples = VARIANT(view)(&op->from, row, position + k, places, spare);

            for (int64_t i = 0; i < places; i++)
                to[first + i] += samples[i] * weights[k + i];
        }
    }
}

static void fold_frame(const ffl_fold_op *op, int64_t row, int64_t position, real *to)
{
    const ring_run from = ring_run_at(&op->from.ring, row, position, op->from.end - position);
    const bool is_whole = position >= op->from.begin && from.count >= op->length;
    const int64_t turn = ffl_modulo(position, op->size);
    /* The frame's first samples go to the places from `turn` on, and the rest to those before. */
    const int64_t firsts[] = {0, op->size - turn, op->size};

    for (int i = 0; i < 2; i++) {
        const real *weights = (const real *)op->weights + firsts[i];
        const int64_t count = firsts[i + 1] - firsts[i];

        if (is_whole)
            add_places(op, from.samples + firsts[i], weights, count, i ? to : to + turn);
        else
            add_cut_places(op, row, position + firsts[i], weights, count, i ? to : to + turn);
    }
}

static void fold_range(const void *job, int64_t first, int64_t end, int worker)
{
    const ffl_fold_op *op = job;
    const bool takes_iq = op->from.ring.rows == op->to.rows;
    const int64_t hop = op->size / op->oversample;
    int64_t row = first / op->frames;
    int64_t frame = first % op->frames;

    (void)worker;
    for (int64_t item = first; item < end; item++) {
        real *to =
            (real *)op->to.data + (takes_iq ? row : 2 * row) * op->to.capacity + frame * op->size;

        fold_frame(op, row, op->start + frame * hop, to);
        if (!takes_iq)
            memset(to + op->to.capacity, 0, (size_t)op->size * sizeof *to);
        if (++frame == op->frames) {
            frame = 0;
            row++;
        }
    }
}

void VARIANT(fold)(const ffl_op *op, ffl_workers *workers)
{
    const ffl_fold_op *own = &op->fold;

    ffl_cpu_share(workers, own->from.ring.rows * own->frames, own->length / 8, fold_range, own);
}
