/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The transforms of convolution. plan.h tells how a block is halved. */
#include "backends/cpu/kernels/kernels.h"
#include "backends/cpu/plan.h"

/* Keeps the real and the imaginary parts out of each other's cache sets. */
#define PART_GAP 48

typedef struct parts {
    real *re;
    real *im;
} parts;

static parts parts_from(parts whole, int64_t offset)
{
    return (parts){whole.re + offset, whole.im + offset};
}

static parts working_parts(const ffl_cpu_plan *plan, int worker)
{
    real *area = ffl_cpu_scratch(plan, worker, 0);

    return (parts){area, area + ffl_round_up(plan->base.spec.size, FFL_BIN_GROUP) + PART_GAP};
}

/* The remainders modulo X^half - root and X^half + root. `to` may be `from`. */
static void split(const real *re, const real *im, parts to, int64_t half, const double root[2])
{
    const real c = (real)root[0];
    const real s = (real)root[1];

#pragma omp simd
    for (int64_t i = 0; i < half; i++) {
        const real low_re = re[i];
        const real low_im = im[i];
        const real high_re = c * re[half + i] - s * im[half + i];
        const real high_im = c * im[half + i] + s * re[half + i];

        to.re[i] = low_re + high_re;
        to.im[i] = low_im + high_im;
        to.re[half + i] = low_re - high_re;
        to.im[half + i] = low_im - high_im;
    }
}

static void merge(parts terms, int64_t half, const double root[2])
{
    const real c = (real)root[0];
    const real s = (real)root[1];

#pragma omp simd
    for (int64_t i = 0; i < half; i++) {
        const real apart_re = terms.re[i] - terms.re[half + i];
        const real apart_im = terms.im[i] - terms.im[half + i];

        terms.re[i] += terms.re[half + i];
        terms.im[i] += terms.im[half + i];
        terms.re[half + i] = c * apart_re + s * apart_im;
        terms.im[half + i] = c * apart_im - s * apart_re;
    }
}

typedef struct transform {
    const ffl_cpu_plan *plan;
    parts terms;
    real *leaf;
    real *bins;
} transform;

static void forward(const transform *job, int64_t node, int64_t offset, int64_t size,
                    const real *re, const real *im)
{
    const ffl_cpu_plan *plan = job->plan;

    if (size > plan->leaf) {
        const int64_t half = size / 2;
        const parts to = parts_from(job->terms, offset);

        split(re, im, to, half, plan->roots[node]);
        forward(job, 2 * node, offset, half, to.re, to.im);
        forward(job, 2 * node + 1, offset + half, half, to.re + half, to.im + half);
        return;
    }

    const real *c = (const real *)plan->twists + offset;
    const real *s = c + plan->base.spec.size;
    real *leaf = job->leaf;
#pragma omp simd
    for (int64_t i = 0; i < size; i++) {
        leaf[2 * i] = c[i] * re[i] - s[i] * im[i];
        leaf[2 * i + 1] = c[i] * im[i] + s[i] * re[i];
    }
    ffl_fft_run(plan->forward, leaf, job->bins + 2 * offset);
}

static void inverse(const transform *job, int64_t node, int64_t offset, int64_t size)
{
    const ffl_cpu_plan *plan = job->plan;
    const parts to = parts_from(job->terms, offset);

    if (size > plan->leaf) {
        inverse(job, 2 * node, offset, size / 2);
        inverse(job, 2 * node + 1, offset + size / 2, size / 2);
        merge(to, size / 2, plan->roots[node]);
        return;
    }

    const real *c = (const real *)plan->twists + offset;
    const real *s = c + plan->base.spec.size;
    const real *leaf = job->leaf;
    ffl_fft_run(plan->inverse, job->bins + 2 * offset, job->leaf);
#pragma omp simd
    for (int64_t i = 0; i < size; i++) {
        to.re[i] = c[i] * leaf[2 * i] + s[i] * leaf[2 * i + 1];
        to.im[i] = c[i] * leaf[2 * i + 1] - s[i] * leaf[2 * i];
    }
}

static void forward_range(const void *data, int64_t first, int64_t end, int worker)
{
    static const ffl_source silence;
    const ffl_block_forward_op *op = data;
    const ffl_cpu_plan *plan = (const ffl_cpu_plan *)op->plan;
    const int64_t size = plan->base.spec.size;
    transform job = {plan, working_parts(plan, worker), ffl_cpu_scratch(plan, worker, 1)};

    for (int64_t item = first; item < end; item++) {
        const int64_t row = item / op->blocks;
        const int64_t block = op->first_block + item % op->blocks;
        const int64_t start = (op->is_filter ? block : block - 1) * size;
        const real *re = VARIANT(view)(&op->from, row, start, size, job.terms.re);
        const real *im = VARIANT(view)(op->is_filter ? &silence : &op->from, row, start + size,
                                       size, job.terms.im);

        job.bins = (real *)op->to.data + 2 * ffl_block_offset(&op->to, row, block);
        forward(&job, 1, 0, size, re, im);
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
    transform job = {plan, working_parts(plan, worker), ffl_cpu_scratch(plan, worker, 1)};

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
