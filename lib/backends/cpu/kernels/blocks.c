/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The transforms of convolution. plan.h tells how a block is halved. */
#include "backends/cpu/kernels/kernels.h"
#include "backends/cpu/plan.h"

#include "backends/bins.h"

/* Keeps the real and the imaginary parts out of each other's cache sets. */
#define PART_GAP 48

#ifdef __clang__
#define INDEPENDENT_ITERATIONS _Pragma("clang loop vectorize(assume_safety)")
#else
#define INDEPENDENT_ITERATIONS _Pragma("GCC ivdep")
#endif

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

typedef FFL_COMPLEX term;

FFL_INLINE term root_of(const ffl_cpu_plan *plan, int64_t node)
{
    return (term){(real)plan->roots[node][0], (real)plan->roots[node][1]};
}

FFL_INLINE term load(const real *re, const real *im, int64_t index)
{
    return (term){re[index], im[index]};
}

FFL_INLINE void store(parts to, int64_t index, term value)
{
    to.re[index] = value.re;
    to.im[index] = value.im;
}

/* A term of each of the remainders modulo X^half - root and X^half + root. */
FFL_INLINE void halve(term *low, term *high, term root)
{
    const term turned = FFL_C(cmul)(root, *high);

    *high = FFL_C(csub)(*low, turned);
    *low = FFL_C(cadd)(*low, turned);
}

/* Undoes that, times 2. */
FFL_INLINE void join(term *low, term *high, term root)
{
    const term apart = FFL_C(csub)(*low, *high);

    *low = FFL_C(cadd)(*low, *high);
    *high = FFL_C(cmul)(FFL_C(conj)(root), apart);
}

/* Splits a node into `ways` parts of `size`, 2 or 4, or with `joins` merges them. `to` may be the
 * source. */
FFL_INLINE void pass(const ffl_cpu_plan *plan, int64_t node, int ways, bool joins, const real *re,
                     const real *im, parts to, int64_t size)
{
    const term root = root_of(plan, node);
    const term low_root = root_of(plan, ways == 4 ? 2 * node : node);
    const term high_root = root_of(plan, ways == 4 ? 2 * node + 1 : node);

    INDEPENDENT_ITERATIONS
    for (int64_t i = 0; i < size; i++) {
        term a = load(re, im, i);
        term b = load(re, im, i + size);

        if (ways == 4) {
            term c = load(re, im, i + 2 * size);
            term d = load(re, im, i + 3 * size);

            if (joins) {
                join(&a, &b, low_root), join(&c, &d, high_root);
                join(&a, &c, root), join(&b, &d, root);
            } else {
                halve(&a, &c, root), halve(&b, &d, root);
                halve(&a, &b, low_root), halve(&c, &d, high_root);
            }
            store(to, i + 2 * size, c);
            store(to, i + 3 * size, d);
        } else if (joins) {
            join(&a, &b, root);
        } else {
            halve(&a, &b, root);
        }
        store(to, i, a);
        store(to, i + size, b);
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
        const int ways = size > 2 * plan->leaf ? 4 : 2;
        const int64_t part = size / ways;
        const parts to = parts_from(job->terms, offset);

        if (ways == 4)
            pass(plan, node, 4, false, re, im, to, part);
        else
            pass(plan, node, 2, false, re, im, to, part);
        for (int i = 0; i < ways; i++)
            forward(job, ways * node + i, offset + i * part, part, to.re + i * part,
                    to.im + i * part);
        return;
    }

    const real *c = (const real *)plan->twists + offset;
    const real *s = c + plan->base.spec.size;
    real *leaf = job->leaf;
    INDEPENDENT_ITERATIONS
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
        const int ways = size > 2 * plan->leaf ? 4 : 2;
        const int64_t part = size / ways;

        for (int i = 0; i < ways; i++)
            inverse(job, ways * node + i, offset + i * part, part);
        if (ways == 4)
            pass(plan, node, 4, true, to.re, to.im, to, part);
        else
            pass(plan, node, 2, true, to.re, to.im, to, part);
        return;
    }

    const real *c = (const real *)plan->twists + offset;
    const real *s = c + plan->base.spec.size;
    const real *leaf = job->leaf;
    ffl_fft_run(plan->inverse, job->bins + 2 * offset, job->leaf);
    INDEPENDENT_ITERATIONS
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
