/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reading, mixing and scaling the rows of rings. */
#include <string.h>

#include "backends/cpu/kernels/kernels.h"

#define MIX_PIECE 2048

const real *VARIANT(view)(const ffl_ring_source *source, int64_t row, int64_t position,
                          int64_t count, real *spare)
{
    for (int64_t done = 0; done < count;) {
        const int64_t at = position + done;
        int64_t length = count - done;

        if (at >= source->begin && at < source->end) {
            const ring_run run =
                ring_run_at(&source->ring, row, at, ffl_min(length, source->end - at));
            if (run.count == count)
                return run.samples;
            length = run.count;
            memcpy(spare + done, run.samples, (size_t)length * sizeof(real));
        } else if (source->reflect) {
            length = 1;
            spare[done] =
                *ring_run_at(&source->ring, row, ffl_ring_source_locate(source, at), 1).samples;
        } else {
            length = at < source->begin ? ffl_min(length, source->begin - at) : length;
            memset(spare + done, 0, (size_t)length * sizeof(real));
        }
        done += length;
    }
    return spare;
}

static void mix_run(const ffl_mix_op *op, int64_t row, int64_t frame, ring_run to)
{
    const real keep = (real)(op->keep.start + op->keep.slope * (double)frame);
    const real add = (real)(op->add.start + op->add.slope * (double)frame);
    const real keep_slope = (real)op->keep.slope;
    const real add_slope = (real)op->add.slope;
    const int count = (int)to.count;
    real spare[MIX_PIECE];

    if (ffl_ramp_is_zero(op->keep)) {
        memset(to.samples, 0, (size_t)count * sizeof(real));
    } else {
        for (int i = 0; i < count; i++)
            to.samples[i] *= keep + keep_slope * (real)i;
    }
    if (ffl_ramp_is_zero(op->add))
        return;

    const real *from =
        VARIANT(view)(&op->from, row % op->from.ring.rows, op->from_position + frame, count, spare);
    for (int i = 0; i < count; i++)
        to.samples[i] += from[i] * (add + add_slope * (real)i);
}

static void mix_range(const void *job, int64_t first, int64_t end, int worker)
{
    const ffl_mix_op *op = job;
    const int64_t pieces = ffl_ceil_div(op->frames, MIX_PIECE);

    (void)worker;
    for (int64_t item = first; item < end; item++) {
        const int64_t row = item / pieces;
        const int64_t last = ffl_min(op->frames, (item % pieces + 1) * MIX_PIECE);

        for (int64_t frame = item % pieces * MIX_PIECE; frame < last;) {
            const ring_run to = ring_run_at(&op->to, row, op->position + frame, last - frame);
            mix_run(op, row, frame, to);
            frame += to.count;
        }
    }
}

void VARIANT(mix)(const ffl_op *op, ffl_workers *workers)
{
    const ffl_mix_op *mix = &op->mix;

    ffl_cpu_share(workers, mix->to.rows * ffl_ceil_div(mix->frames, MIX_PIECE),
                  ffl_min(mix->frames, MIX_PIECE), mix_range, mix);
}

static void remix_run(const ffl_remix_op *op, const int32_t *rows, int64_t position, ring_run to)
{
    const ffl_ring_source from = {op->from, 0, INT64_MAX};
    real spare[MIX_PIECE];
    double sums[MIX_PIECE];

    if (op->terms == 1) {
        memcpy(to.samples, VARIANT(view)(&from, rows[0], position, to.count, spare),
               (size_t)to.count * sizeof(real));
        return;
    }
    memset(sums, 0, (size_t)to.count * sizeof *sums);
    for (int64_t term = 0; term < op->terms; term++) {
        const real *samples = VARIANT(view)(&from, rows[term], position, to.count, spare);

        for (int64_t i = 0; i < to.count; i++)
            sums[i] += samples[i];
    }
    for (int64_t i = 0; i < to.count; i++)
        to.samples[i] = (real)(sums[i] * (1 / (double)op->terms));
}

/* With many terms, shorter pieces leave enough to share out. */
static int64_t remix_piece(const ffl_remix_op *op)
{
    return op->terms > 64 ? MIX_PIECE / 16 : MIX_PIECE;
}

static void remix_range(const void *job, int64_t first, int64_t end, int worker)
{
    const ffl_remix_op *op = job;
    const int64_t piece = remix_piece(op);
    const int64_t pieces = ffl_ceil_div(op->frames, piece);

    (void)worker;
    for (int64_t item = first; item < end; item++) {
        const int64_t row = item / pieces;
        const int64_t last = op->position + ffl_min(op->frames, (item % pieces + 1) * piece);

        for (int64_t position = op->position + item % pieces * piece; position < last;) {
            const ring_run to = ring_run_at(&op->to, row, position, last - position);
            remix_run(op, op->rows + row * op->terms, position, to);
            position += to.count;
        }
    }
}

void VARIANT(remix)(const ffl_op *op, ffl_workers *workers)
{
    const ffl_remix_op *remix = &op->remix;
    const int64_t piece = remix_piece(remix);

    ffl_cpu_share(workers, remix->to.rows * ffl_ceil_div(remix->frames, piece),
                  ffl_min(remix->frames, piece) * remix->terms, remix_range, remix);
}

static void edges_range(const void *job, int64_t first, int64_t end, int worker)
{
    const ffl_edges_op *op = job;

    (void)worker;
    for (int64_t position = op->position + first; position < op->position + end; position++) {
        const real gain = (real)ffl_edge_gain(op, position);
        real *sample = ring_run_at(&op->ring, 0, position, 1).samples;

        for (int64_t row = 0; row < op->ring.rows; row++)
            sample[row * op->ring.capacity] *= gain;
    }
}

void VARIANT(edges)(const ffl_op *op, ffl_workers *workers)
{
    ffl_cpu_share(workers, op->edges.frames, op->edges.ring.rows, edges_range, &op->edges);
}
