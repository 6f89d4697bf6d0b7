/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The transforms of convolution. plan.h tells how a block is halved. */
#include "backends/cpu/kernels/halving.h"

/* With fewer, whole rows would not share out evenly. */
#define ROWS_A_WORKER 3

static parts twists_from(const ffl_cpu_plan *plan, int64_t offset)
{
    return parts_from((parts){plan->twists.cosines, plan->twists.sines}, offset);
}

static void forward_through_library(const tree_walk *walk, int64_t node, int64_t offset,
                                    int64_t count, parts from)
{
    const parts twists = twists_from(walk->plan, offset);
    real *leaf = walk->spare;

    (void)node;
#pragma omp simd
    for (int64_t i = 0; i < count; i++) {
        leaf[2 * i] = twists.re[i] * from.re[i] - twists.im[i] * from.im[i];
        leaf[2 * i + 1] = twists.re[i] * from.im[i] + twists.im[i] * from.re[i];
    }
    ffl_fft_run(walk->plan->forward, leaf, (real *)walk->bins + 2 * offset);
}

static void inverse_through_library(const tree_walk *walk, int64_t node, int64_t offset,
                                    int64_t count, parts to)
{
    const parts twists = twists_from(walk->plan, offset);
    real *leaf = walk->spare;

    (void)node;
    ffl_fft_run(walk->plan->inverse, (real *)walk->bins + 2 * offset, leaf);
#pragma omp simd
    for (int64_t i = 0; i < count; i++) {
        to.re[i] = twists.re[i] * leaf[2 * i] + twists.im[i] * leaf[2 * i + 1];
        to.im[i] = twists.re[i] * leaf[2 * i + 1] - twists.im[i] * leaf[2 * i];
    }
}

/* Bins are stored with each real part beside its imaginary one, as the library's are. */
static void store_bins(const tree_walk *walk, int64_t node, int64_t offset, int64_t count,
                       parts from)
{
    const parts roots = walk->roots;
    terms *to = (terms *)walk->bins + offset / LANES;

    for (int64_t at = 0; at < count; at += SMALL_NODE) {
        terms bins[4];

        small_node_to_bins(roots, node++, parts_from(from, at), bins);
        UNROLLED
        for (int i = 0; i < 4; i++) {
            TRADE_RUNS(bins[i].re, bins[i].im, 1);
            *to++ = bins[i];
        }
    }
}

static void load_bins(const tree_walk *walk, int64_t node, int64_t offset, int64_t count, parts to)
{
    const parts roots = walk->roots;
    const terms *from = (const terms *)walk->bins + offset / LANES;

    for (int64_t at = 0; at < count; at += SMALL_NODE) {
        terms bins[4];

        UNROLLED
        for (int i = 0; i < 4; i++) {
            bins[i] = *from++;
            TRADE_RUNS(bins[i].re, bins[i].im, 1);
        }
        small_node_from_bins(roots, node++, bins, parts_from(to, at));
    }
}

static void forward_range(const void *data, int64_t first, int64_t end, int worker)
{
    static const ffl_ring_source silence;
    const ffl_block_forward_op *op = data;
    const int64_t size = op->plan->spec.size;
    tree_walk walk = tree_walk_of(op->plan, worker);

    walk.halves = true;
    walk.visit = walk.plan->forward ? forward_through_library : store_bins;
    for (int64_t item = first; item < end; item++) {
        const int64_t row = item / op->blocks;
        const int64_t block = op->first_block + item % op->blocks;
        const int64_t start = (op->is_filter ? block : block - 1) * size;
        const real *re = VARIANT(view)(&op->from, row, start, size, walk.terms.re);
        const real *im = VARIANT(view)(op->is_filter ? &silence : &op->from, row, start + size,
                                       size, walk.terms.im);

        walk.bins = (real *)op->to.data + 2 * ffl_block_offset(&op->to, row, block);
        walk_tree(&walk, (parts){(real *)re, (real *)im});
    }
}

void VARIANT(block_forward)(const ffl_op *op, ffl_workers *workers)
{
    const ffl_block_forward_op *own = &op->block_forward;

    ffl_cpu_share(workers, own->from.ring.rows * own->blocks, 2 * own->plan->spec.size,
                  forward_range, own);
}

static void write_block(const ffl_block_inverse_op *op, int64_t row, int64_t position,
                        const real *restrict samples, int64_t size)
{
    const real scale = (real)op->scale;

    for (int64_t done = ffl_max(0, op->begin - position); done < size;) {
        const ring_run to = ring_run_at(&op->to, row, position + done, size - done);

        if (op->accumulate) {
            for (int64_t i = 0; i < to.count; i++)
                to.samples[i] += scale * samples[done + i];
        } else {
            for (int64_t i = 0; i < to.count; i++)
                to.samples[i] = scale * samples[done + i];
        }
        done += to.count;
    }
}

static void inverse_range(const void *data, int64_t first, int64_t end, int worker)
{
    const ffl_block_inverse_op *op = data;
    const int64_t size = op->plan->spec.size;
    tree_walk walk = tree_walk_of(op->plan, worker);

    walk.joins = true;
    walk.visit = walk.plan->inverse ? inverse_through_library : load_bins;
    for (int64_t item = first; item < end; item++) {
        const int64_t row = item / op->blocks;
        const int64_t block = item % op->blocks;

        walk.bins = (real *)op->from.data + 2 * ffl_block_offset(&op->from, row, block);
        walk_tree(&walk, walk.terms);
        write_block(op, row, op->position + block * size, walk.terms.im, size);
    }
}

void VARIANT(block_inverse)(const ffl_op *op, ffl_workers *workers)
{
    const ffl_block_inverse_op *own = &op->block_inverse;

    ffl_cpu_share(workers, own->to.rows * own->blocks, 2 * own->plan->spec.size, inverse_range,
                  own);
}

/* A worker uses one row of the sums for all its outputs, which so stays in its cache. */
static void multiply_inverse_range(const void *data, int64_t first, int64_t end, int worker)
{
    const ffl_op *op = data;
    const ffl_multiply_inverse_op *whole = &op->multiply_inverse;
    ffl_op products = ffl_multiply_part(op);
    ffl_block_inverse_op output = whole->inverse;

    output.from = products.multiply.sum = ffl_blocks_rows(output.from, worker, op->precision);
    products.multiply.outputs = 1;
    for (int64_t row = first; row < end; row++) {
        products.multiply.path_starts = whole->multiply.path_starts + row;
        output.to = ffl_ring_rows(whole->inverse.to, row, 1, op->precision);
        VARIANT(multiply)(&products, NULL);
        inverse_range(&output, 0, output.blocks, worker);
    }
}

void VARIANT(multiply_inverse)(const ffl_op *op, ffl_workers *workers)
{
    const ffl_multiply_op *own = &op->multiply_inverse.multiply;
    const int64_t values =
        own->blocks * own->bins * (2 + own->most_paths * own->kernels.capacity / 4);

    if (own->outputs >= (int64_t)ROWS_A_WORKER * ffl_workers_size(workers)) {
        ffl_cpu_share(workers, own->outputs, values, multiply_inverse_range, op);
        return;
    }

    const ffl_op products = ffl_multiply_part(op);
    const ffl_op output = ffl_inverse_part(op);
    VARIANT(multiply)(&products, workers);
    VARIANT(block_inverse)(&output, workers);
}
