/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Joined resampling by L/M: overlap-save from the M phases of a row to the L phases of its output.
 * A transform's N points are 2N samples of one phase, as in ffl_block_forward_op.
 */
#include "backends/cpu/cpu.h"
#include "backends/cpu/kernels/halving.h"
#include "backends/cpu/kernels/interleave.h"
#include "backends/cpu/kernels/joins.h"

/* Each worker has these in the scratch, with room for a row of each phase. */
typedef struct workspace {
    real *frames;
    real *rows;
    terms *spectra;
} workspace;

#define AREAS 3

static int64_t area_size(const ffl_join *join)
{
    return ffl_max(join->spec.channels, join->spec.outputs) * row_pitch(join->length);
}

static workspace workspace_of(const ffl_join *join, void *scratch, int worker)
{
    const int64_t size = area_size(join);
    real *first = (real *)scratch + AREAS * size * worker;

    return (workspace){first, first + size, (terms *)(first + 2 * size)};
}

/* Of a spectrum. */
static int64_t column_count(const ffl_join *join)
{
    return join->length / 2 / LANES;
}

static void store_bins(const tree_walk *walk, int64_t node, int64_t offset, int64_t count,
                       parts from)
{
    const parts roots = walk->roots;
    terms *column = (terms *)walk->bins + offset / LANES;

    for (int64_t at = 0; at < count; at += SMALL_NODE, node++, column += 4) {
        terms bins[4];

        small_node_to_bins(roots, node, parts_from(from, at), bins);
        UNROLLED
        for (int i = 0; i < 4; i++)
            column[i] = bins[i];
    }
}

static void transform(const ffl_join *join, real *row, terms *spectrum, int worker)
{
    tree_walk walk = tree_walk_of(((const ffl_cpu_join *)join)->plan, worker);

    walk.halves = true;
    walk.visit = store_bins;
    walk.bins = spectrum;
    walk_tree(&walk, (parts){row, row + join->length / 2});
}

/* The spectra of the input's phases, and their filters to one phase of the output. */
typedef struct factors {
    const terms *spectra;
    const terms *filters;
    int64_t count;
    int64_t columns;
} factors;

static void sum_products(const tree_walk *walk, int64_t node, int64_t offset, int64_t count,
                         parts from)
{
    const parts roots = walk->roots;
    const parts to = walk->terms;
    const factors own = *(const factors *)walk->bins;

    (void)from;
    for (int64_t at = offset; at < offset + count; at += SMALL_NODE, node++) {
        terms bins[4] = {0};

        for (int64_t phase = 0, first = at / LANES; phase < own.count;
             phase++, first += own.columns) {
            UNROLLED
            for (int i = 0; i < 4; i++)
                bins[i] = plus(bins[i], times(own.spectra[first + i], own.filters[first + i]));
        }
        small_node_from_bins(roots, node, bins, parts_from(to, at));
    }
}

/* Gives the block that ends the window. */
static void invert(const ffl_join *join, factors own, real *row, int worker)
{
    const int64_t points = join->length / 2;
    const int64_t from_im = ffl_min(join->block, points);
    const int64_t from_re = join->block - from_im;
    tree_walk walk = tree_walk_of(((const ffl_cpu_join *)join)->plan, worker);

    walk.joins = true;
    walk.visit = sum_products;
    walk.bins = &own;
    walk_tree(&walk, walk.terms);
    memcpy(row, walk.terms.re + points - from_re, (size_t)from_re * sizeof(real));
    memcpy(row + from_re, walk.terms.im + points - from_im, (size_t)from_im * sizeof(real));
}

static void resample_block(const ffl_overlap_save_op *op, int64_t row, int64_t block, int worker)
{
    const ffl_join *join = op->join;
    const workspace own = workspace_of(join, op->scratch, worker);
    const int64_t inputs = join->spec.channels;
    const int64_t outputs = join->spec.outputs;
    const int64_t pitch = row_pitch(join->length);
    const int64_t columns = column_count(join);
    const int64_t start = ((block + 1) * join->block - join->length) * inputs + op->delay;
    const real *window =
        VARIANT(view)(&op->from.source, row, start, join->length * inputs, own.frames);

    deinterleave(&(interleaving){own.rows, pitch, (real *)window, inputs, inputs, join->length});
    for (int64_t i = 0; i < inputs; i++)
        transform(join, own.rows + i * pitch, own.spectra + i * columns, worker);
    for (int64_t i = 0; i < outputs; i++) {
        const terms *filters = (const terms *)op->filters + i * inputs * columns;

        invert(join, (factors){own.spectra, filters, inputs, columns}, own.rows + i * pitch,
               worker);
    }
    interleave(&(interleaving){own.rows, pitch, own.frames, outputs, outputs, join->block});

    const int64_t first = block * join->block * outputs;
    const int64_t begin = ffl_max(first, op->begin);
    ring_store(&op->to.ring, row, begin, own.frames + (begin - first),
               ffl_min(first + join->block * outputs, op->end) - begin);
}

static int64_t first_block(const ffl_overlap_save_op *op)
{
    return ffl_floor_div(op->begin, op->join->block * op->join->spec.outputs);
}

static int64_t block_count(const ffl_overlap_save_op *op)
{
    return ffl_floor_div(op->end - 1, op->join->block * op->join->spec.outputs) + 1 -
           first_block(op);
}

static void resample_range(const void *job, int64_t first, int64_t end, int worker)
{
    const int64_t blocks = block_count(job);

    for (int64_t item = first; item < end; item++)
        resample_block(job, item / blocks, first_block(job) + item % blocks, worker);
}

/* The filters take on the scale that the inverse transform needs. */
static void load_filters(const ffl_load_filters_op *op)
{
    const ffl_join *join = op->join;
    const real scale = 2 / (real)join->length;
    real *row = workspace_of(join, op->scratch, 0).rows;

    for (int64_t i = 0; i < op->taps.rows; i++) {
        const real *taps = (const real *)op->taps.data + i * op->taps.capacity;

        for (int64_t tap = 0; tap < join->length; tap++)
            row[tap] = tap < join->spec.taps ? scale * taps[tap] : 0;
        transform(join, row, (terms *)op->filters + (op->first + i) * column_count(join), 0);
    }
}

static void run(const ffl_op *whole, ffl_workers *workers)
{
    const ffl_overlap_save_op *op = &whole->overlap_save;

    if (whole->kind == FFL_OP_LOAD_FILTERS)
        load_filters(&whole->load_filters);
    else
        ffl_cpu_share(workers, op->to.ring.rows * block_count(op), area_size(op->join),
                      resample_range, op);
}

fftflow_status VARIANT(phase_matrix_new)(ffl_context *context, const ffl_join_spec *spec,
                                         int threads, ffl_cpu_join **join)
{
    const ffl_block_choice choice = ffl_choose_transform(spec);
    const ffl_plan_spec plan = {FFL_TRANSFORM_BLOCKS, spec->precision, choice.points};

    if (choice.points == 0)
        return FFTFLOW_OK;

    ffl_cpu_join *self = ffl_cpu_allocate(sizeof *self);
    if (!self)
        return FFTFLOW_ERROR_MEMORY;
    *self = (ffl_cpu_join){
        {context, *spec, "our own vector FFT", .block = choice.block, .length = 2 * choice.points},
        run};
    *join = self;
    self->base.filter_bytes = spec->filters * self->base.length * (int64_t)sizeof(real);
    self->base.scratch_bytes = AREAS * area_size(&self->base) * threads * (int64_t)sizeof(real);
    FFL_TRY(ffl_cpu_plan_new(context, &plan, threads, &self->plan));
    self->base.device_bytes = self->plan->device_bytes;
    return FFTFLOW_OK;
}
