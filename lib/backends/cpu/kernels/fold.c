/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A polyphase filter bank. */
#include "backends/cpu/kernels/vectors.h"
#include "backends/cpu/plan.h"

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
    const int64_t size = op->plan->spec.size;
    int64_t place = 0;

    for (; place + STRIP <= count; place += STRIP)
        add_vectors(samples + place, weights + place, size, op->length, VECTORS, to + place);
    for (; place + LANES <= count; place += LANES)
        add_vectors(samples + place, weights + place, size, op->length, 1, to + place);
    for (; place < count; place++) {
        real sum = 0;

        for (int64_t k = place; k < op->length; k += size)
            sum += samples[k] * weights[k];
        to[place] = sum;
    }
}

/* The same for a frame that lies across an end of the stream or of its ring. */
static void add_cut_places(const ffl_fold_op *op, int64_t row, int64_t position,
                           const real *weights, int64_t count, real *to)
{
    const int64_t size = op->plan->spec.size;
    real spare[STRIP];

    memset(to, 0, (size_t)count * sizeof *to);
    for (int64_t first = 0; first < count; first += STRIP) {
        const int64_t places = ffl_min(STRIP, count - first);

        for (int64_t k = first; k < op->length; k += size) {
            const real *samples = VARIANT(view)(&op->from, row, position + k, places, spare);

            for (int64_t i = 0; i < places; i++)
                to[first + i] += samples[i] * weights[k + i];
        }
    }
}

static void fold_frame(const ffl_fold_op *op, int64_t row, int64_t position, real *to)
{
    const int64_t size = op->plan->spec.size;
    const ring_run from = ring_run_at(&op->from.ring, row, position, op->from.end - position);
    const bool is_whole = position >= op->from.begin && from.count >= op->length;
    const int64_t turn = ffl_modulo(position, size);
    /* The frame's first samples go to the places from `turn` on, and the rest to those before. */
    const int64_t firsts[] = {0, size - turn, size};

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
    const ffl_cpu_plan *plan = (const ffl_cpu_plan *)op->plan;
    const int64_t size = plan->base.spec.size;
    const int64_t hop = size / op->oversample;
    const int64_t channels = op->from.ring.rows >> op->takes_iq;
    real *restrict points = ffl_cpu_scratch(plan, worker, 0);
    real *sums = ffl_cpu_scratch(plan, worker, 1);

    for (int64_t item = first; item < end; item++) {
        const int64_t channel = item / op->frames;
        const int64_t frame = item % op->frames;

        fold_frame(op, channel << op->takes_iq, op->start + frame * hop, sums);
        if (op->takes_iq)
            fold_frame(op, 2 * channel + 1, op->start + frame * hop, sums + size);
        else
            memset(sums + size, 0, (size_t)size * sizeof *sums);
        for (int64_t i = 0; i < size; i++) {
            points[2 * i] = sums[i];
            points[2 * i + 1] = sums[size + i];
        }
        ffl_fft_run(plan->forward, points, sums);
        memcpy((real *)op->spectra + (frame * channels + channel) * 2 * size, sums,
               (size_t)size * 2 * sizeof *sums);
    }
}

void VARIANT(fold)(const ffl_op *op, ffl_workers *workers)
{
    const ffl_fold_op *own = &op->fold;

    ffl_cpu_share(workers, (own->from.ring.rows >> own->takes_iq) * own->frames,
                  own->plan->spec.size + own->length / 8, fold_range, own);
}
