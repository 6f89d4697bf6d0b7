/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The transforms of convolution. plan.h tells how a block is halved. */
#include "backends/cpu/kernels/halving.h"

/* Keeps the real and the imaginary parts out of each other's cache sets. */
#define PART_GAP 48
/* With fewer, whole rows would not share out evenly. */
#define ROWS_A_WORKER 3

typedef struct transform {
    const ffl_cpu_plan *plan;
    parts roots;
    parts terms;
    real *leaf;
    real *bins;
} transform;

static transform transform_of(const ffl_cpu_plan *plan, int worker)
{
    real *area = ffl_cpu_scratch(plan, worker, 0);

    return (transform){
        plan,
        {plan->roots.cosines, plan->roots.sines},
        {area, area + ffl_round_up(plan->base.spec.size, FFL_BIN_GROUP) + PART_GAP},
        ffl_cpu_scratch(plan, worker, 1),
    };
}

static parts twists_from(const ffl_cpu_plan *plan, int64_t offset)
{
    return parts_from((parts){plan->twists.cosines, plan->twists.sines}, offset);
}

static void forward_through_library(const transform *job, int64_t offset, parts from)
{
    const parts twists = twists_from(job->plan, offset);
    real *leaf = job->leaf;

#pragma omp simd
    for (int64_t i = 0; i < job->plan->leaf; i++) {
        leaf[2 * i] = twists.re[i] * from.re[i] - twists.im[i] * from.im[i];
        leaf[2 * i + 1] = twists.re[i] * from.im[i] + twists.im[i] * from.re[i];
    }
    ffl_fft_run(job->plan->forward, leaf, job->bins + 2 * offset);
}

static void inverse_through_library(const transform *job, int64_t offset, parts to)
{
    const parts twists = twists_from(job->plan, offset);
    const real *leaf = job->leaf;

    ffl_fft_run(job->plan->inverse, job->bins + 2 * offset, job->leaf);
#pragma omp simd
    for (int64_t i = 0; i < job->plan->leaf; i++) {
        to.re[i] = twists.re[i] * leaf[2 * i] + twists.im[i] * leaf[2 * i + 1];
        to.im[i] = twists.re[i] * leaf[2 * i + 1] - twists.im[i] * leaf[2 * i];
    }
}

/* In two where four would not end at `smallest`: now, while the loops are still long. */
static int ways_to_split(int64_t size, int64_t smallest)
{
    return __builtin_ctzll((uint64_t)(size / smallest)) % 2 ? 2 : 4;
}

/* One pass over `count` nodes in a row, each of `ways` parts of `size`. */
FFL_INLINE void passes(parts roots, int64_t first, int64_t count, int ways, bool joins, parts from,
                       parts to, int64_t size)
{
    for (int64_t i = 0, at = 0; i < count; i++, at += ways * size) {
        if (ways == 4)
            pass(roots, first + i, 4, joins, parts_from(from, at), parts_from(to, at), size);
        else
            pass(roots, first + i, 2, joins, parts_from(from, at), parts_from(to, at), size);
    }
}

static void forward_by_halving(const transform *job, int64_t node, int64_t offset, parts from)
{
    const parts roots = job->roots;
    const parts own = parts_from(job->terms, offset);
    vector *bins = (vector *)(job->bins + 2 * offset);
    int64_t count = 1;

    for (int64_t size = job->plan->leaf; size > SMALL_NODE; from = own) {
        const int ways = ways_to_split(size, SMALL_NODE);

        size /= ways;
        passes(roots, node * count, count, ways, false, from, own, size);
        count *= ways;
    }
    for (int64_t i = 0; i < count; i++)
        small_node_to_bins(roots, node * count + i, parts_from(from, i * SMALL_NODE),
                           bins + i * (2 * SMALL_NODE / LANES));
}

static void inverse_by_joining(const transform *job, int64_t node, int64_t offset, parts to)
{
    const parts roots = job->roots;
    const vector *bins = (const vector *)(job->bins + 2 * offset);
    int64_t count = job->plan->leaf / SMALL_NODE;

    for (int64_t i = 0; i < count; i++)
        small_node_from_bins(roots, node * count + i, bins + i * (2 * SMALL_NODE / LANES),
                             parts_from(to, i * SMALL_NODE));
    for (int64_t size = SMALL_NODE; count > 1;) {
        const int ways = count > 2 ? 4 : 2;

        count /= ways;
        passes(roots, node * count, count, ways, true, to, to, size);
        size *= ways;
    }
}

/* Depth first, so that each part is finished while it is in the cache. */
static void forward(const transform *job, int64_t node, int64_t offset, int64_t size, parts from)
{
    const parts own = parts_from(job->terms, offset);

    if (size > job->plan->leaf) {
        const int ways = size > 2 * job->plan->leaf ? 4 : 2;
        const int64_t part = size / ways;

        passes(job->roots, node, 1, ways, false, from, own, part);
        for (int i = 0; i < ways; i++)
            forward(job, ways * node + i, offset + i * part, part, parts_from(own, i * part));
    } else if (job->plan->forward) {
        forward_through_library(job, offset, from);
    } else {
        forward_by_halving(job, node, offset, from);
    }
}

static void inverse(const transform *job, int64_t node, int64_t offset, int64_t size)
{
    const parts own = parts_from(job->terms, offset);

    if (size > job->plan->leaf) {
        const int ways = size > 2 * job->plan->leaf ? 4 : 2;
        const int64_t part = size / ways;

        for (int i = 0; i < ways; i++)
            inverse(job, ways * node + i, offset + i * part, part);
        passes(job->roots, node, 1, ways, true, own, own, part);
    } else if (job->plan->inverse) {
        inverse_through_library(job, offset, own);
    } else {
        inverse_by_joining(job, node, offset, own);
    }
}

static void forward_range(const void *data, int64_t first, int64_t end, int worker)
{
    static const ffl_ring_source silence;
    const ffl_block_forward_op *op = data;
    const ffl_cpu_plan *plan = (const ffl_cpu_plan *)op->plan;
    const int64_t size = plan->base.spec.size;
    transform job = transform_of(plan, worker);

    for (int64_t item = first; item < end; item++) {
        const int64_t row = item / op->blocks;
        const int64_t block = op->first_block + item % op->blocks;
        const int64_t start = (op->is_filter ? block : block - 1) * size;
        const real *re = VARIANT(view)(&op->from, row, start, size, job.terms.re);
        const real *im = VARIANT(view)(op->is_filter ? &silence : &op->from, row, start + size,
                                       size, job.terms.im);

        job.bins = (real *)op->to.data + 2 * ffl_block_offset(&op->to, row, block);
        forward(&job, 1, 0, size, (parts){(real *)re, (real *)im});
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
    const ffl_cpu_plan *plan = (const ffl_cpu_plan *)op->plan;
    const int64_t size = plan->base.spec.size;
    transform job = transform_of(plan, worker);

    for (int64_t item = first; item < end; item++) {
        const int64_t row = item / op->blocks;
        const int64_t block = item % op->blocks;

        job.bins = (real *)op->from.data + 2 * ffl_block_offset(&op->from, row, block);
        inverse(&job, 1, 0, size);
        write_block(op, row, op->position + block * size, job.terms.im, size);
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
