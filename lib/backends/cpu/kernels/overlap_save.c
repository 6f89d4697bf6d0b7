/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Joined convolution: overlap-save with the whole filter in one transform. Its N points are N
 * samples of IQ, or 2N real ones as in ffl_block_forward_op.
 */
#include "backends/cpu/cpu.h"
#include "backends/cpu/kernels/counting.h"
#include "backends/cpu/kernels/halving.h"
#include "backends/cpu/kernels/joins.h"
#include "backends/cpu/kernels/matrix.h"
#include "backends/cpu/kernels/tiles.h"

/* The spectra of a matrix: what one worker keeps to itself, and what all share. */
#define OWN_SPECTRA_BYTES (384 * FFL_KIB)
#define SHARED_SPECTRA_BYTES (48 * FFL_MIB)
#define PANEL_BYTES (2 * FFL_MIB)
/* Past this, reading the filters once for all of them saves no more. */
#define MOST_BLOCKS 48
#define LEAST_OWN_BLOCKS 6

typedef struct convolution {
    ffl_cpu_join join;
    tiling cut;
    int64_t columns; /* of a spectrum */
    /* Scratch has a tile, a panel and any spectra of its own for each worker, then any shared. */
    int64_t worker_bytes;
    int64_t panel_bytes;
    int64_t shared_offset; /* 0 where each worker has its own spectra */
    matrix_product layout; /* with the most blocks that go through at once */
} convolution;

static parts window_at(const convolution *self, const tile *piece, int64_t channel, int64_t block)
{
    const parts rows = tile_channel(piece, channel, block * self->cut.advance);

    return self->cut.iq ? rows : (parts){rows.re, rows.re + self->cut.length / 2};
}

/* A spectrum whose columns are `pitch` apart. */
typedef struct spectrum {
    terms *columns;
    int64_t pitch;
} spectrum;

FFL_INLINE void visit_bins(const tree_walk *walk, int64_t node, int64_t offset, int64_t count,
                           parts from, bool halves, bool joins)
{
    const parts roots = walk->roots;
    const parts own = parts_from(walk->terms, offset);
    const spectrum other = *(const spectrum *)walk->bins;
    terms *column = other.columns + offset / LANES * other.pitch;

    for (int64_t at = 0; at < count; at += SMALL_NODE, node++) {
        terms bins[4];

        if (halves)
            small_node_to_bins(roots, node, parts_from(from, at), bins);
        UNROLLED
        for (int i = 0; i < 4; i++, column += other.pitch) {
            if (joins)
                bins[i] = halves ? times(bins[i], *column) : *column;
            else
                *column = bins[i];
        }
        if (joins)
            small_node_from_bins(roots, node, bins, parts_from(own, at));
    }
}

static void visit(const tree_walk *walk, int64_t node, int64_t offset, int64_t count, parts from)
{
    if (walk->halves && walk->joins)
        visit_bins(walk, node, offset, count, from, true, true);
    else if (walk->halves)
        visit_bins(walk, node, offset, count, from, true, false);
    else
        visit_bins(walk, node, offset, count, from, false, true);
}

/* It goes to the spectrum or comes from it; or if it does both, multiplies by it on the way. */
static tree_walk walk_of(const convolution *self, int worker, bool halves, bool joins,
                         spectrum *other, prefetcher *ahead)
{
    tree_walk walk = tree_walk_of(self->join.plan, worker);

    walk.halves = halves;
    walk.joins = joins;
    walk.visit = visit;
    walk.bins = other;
    walk.ahead = ahead;
    return walk;
}

static spectrum filter_at(const convolution *self, const void *filters, int64_t index)
{
    const ffl_join_spec *spec = &self->join.base.spec;
    const int64_t inputs = spec->channels;

    if (spec->kind == FFL_JOIN_PAIRS)
        return (spectrum){(terms *)filters + index % spec->filters * self->columns, 1};
    return (spectrum){(terms *)filters +
                          filter_place(inputs, spec->outputs, index % inputs, index / inputs),
                      inputs * spec->outputs};
}

static void load_range(const void *job, int64_t first, int64_t end, int worker)
{
    const ffl_load_filters_op *op = job;
    const convolution *self = (const convolution *)op->join;
    const ffl_input taps = {{op->taps, 0, op->join->spec.taps}};
    spectrum filter;
    const tree_walk walk = walk_of(self, worker, true, false, &filter, NULL);

    for (int64_t index = first; index < end; index++) {
        const tile piece = {&self->cut, (real *)((char *)op->scratch + worker * self->worker_bytes),
                            index, 1};

        (void)read_tile(&piece, &taps, self->cut.length, 0);
        filter = filter_at(self, op->filters, op->first + index);
        walk_tree(&walk, window_at(self, &piece, 0, 0));
    }
}

/* Some blocks of an operation, and how they are cut into tasks. */
typedef struct stretch {
    const convolution *self;
    const ffl_overlap_save_op *op;
    int64_t first_block;
    int64_t blocks;
    int64_t task_blocks;
    matrix_product product;
    int64_t column_parts; /* the tasks that share a column's blocks */
} stretch;

/* One task's: a tile of channels, and `count` blocks from `first` on in the stretch. */
typedef struct task {
    tile piece;
    int64_t first;
    int64_t count;
} task;

static char *scratch_of(const stretch *job, int worker)
{
    return (char *)job->op->scratch + worker * job->self->worker_bytes;
}

/* The tile's position is that of its input. */
static task task_of(const stretch *job, int64_t item, int64_t channels, int worker)
{
    const tiling *cut = &job->self->cut;
    const task_place place =
        place_of_task(cut, item, channels, ffl_ceil_div(job->blocks, job->task_blocks));
    const int64_t first = place.run * job->task_blocks;
    const int64_t position = (job->first_block + first + 1) * cut->advance - cut->length;

    return (task){tile_of(cut, scratch_of(job, worker), place.tile, channels, position), first,
                  ffl_min(job->task_blocks, job->blocks - first)};
}

static void read_blocks(const stretch *job, const task *own, ffl_counters *counted)
{
    const tiling *cut = &job->self->cut;
    const int64_t start = (job->first_block + own->first) * cut->advance;
    /* Only the operation's first block is the first to see what comes before it. */
    const int64_t first_counted = start > job->op->begin + job->op->delay ? start : 0;

    counted->non_finite +=
        read_tile(&own->piece, &job->op->from, span_of(cut, own->count), first_counted);
}

/* What a task reads that the one before it did not. */
static prefetch_rows prefetch_input(const stretch *job, int64_t item, int64_t channels, int worker)
{
    const tiling *cut = &job->self->cut;
    const task own = task_of(job, item, channels, worker);
    const int64_t end = own.piece.position + span_of(cut, own.count);

    return prefetch_tile(&own.piece, &job->op->from.samples,
                         cut->goes_across ? own.piece.position : end - own.count * cut->advance,
                         end);
}

static prefetch_rows prefetch_output(const stretch *job, const task *own)
{
    const ffl_overlap_save_op *op = job->op;
    const int64_t position = (job->first_block + own->first) * op->join->block - op->delay;

    return prefetch_tile(&own->piece, &op->to.samples, position,
                         position + own->count * op->join->block);
}

static void scale_into(real *restrict to, const real *restrict from, int64_t count, real scale)
{
    for (int64_t i = 0; i < count; i++)
        to[i] = scale * from[i];
}

/* A block's result takes the place of the start of its window, which no later one reads. */
static void keep_result(const stretch *job, const tile *piece, int64_t channel, int64_t block,
                        parts result)
{
    const tiling *cut = &job->self->cut;
    const int64_t points = job->self->columns * LANES;
    const real scale = (real)(job->op->scale / (double)points);
    const parts to = tile_channel(piece, channel, block * cut->advance);
    const int64_t from_im = ffl_min(cut->advance, points);
    const int64_t from_re = cut->iq ? from_im : cut->advance - from_im;

    scale_into(to.re, result.re + points - from_re, from_re, scale);
    scale_into(cut->iq ? to.im : to.re + from_re, result.im + points - from_im, from_im, scale);
}

static void write_blocks(const stretch *job, task own, ffl_counters *counted)
{
    const ffl_overlap_save_op *op = job->op;
    const int64_t block = job->self->cut.advance;

    own.piece.position = (job->first_block + own.first) * block - op->delay;
    write_tile(&own.piece, &op->to, ffl_max(op->begin, own.piece.position),
               ffl_min(op->end, own.piece.position + own.count * block), counted);
}

static void pairs_range(const void *data, int64_t first, int64_t end, int worker)
{
    const stretch *job = data;
    const int64_t channels = job->op->join->spec.channels;
    ffl_counters counted = {0};
    spectrum filter;
    prefetcher ahead;
    const tree_walk walk = walk_of(job->self, worker, true, true, &filter, &ahead);

    for (int64_t item = first; item < end; item++) {
        const task own = task_of(job, item, channels, worker);

        ahead = (prefetcher){.output = prefetch_output(job, &own)};
        if (item + 1 < end)
            ahead.input = prefetch_input(job, item + 1, channels, worker);
        read_blocks(job, &own, &counted);
        for (int64_t channel = 0; channel < own.piece.channels; channel++) {
            filter = filter_at(job->self, job->op->filters, own.piece.first_channel + channel);
            for (int64_t block = 0; block < own.count; block++) {
                walk_tree(&walk, window_at(job->self, &own.piece, channel, block));
                keep_result(job, &own.piece, channel, block, walk.terms);
            }
        }
        write_blocks(job, own, &counted);
    }
    add_counters(job->op->counters, &counted);
}

FFL_INLINE void transform_range(const stretch *job, int64_t first, int64_t end, int worker,
                                bool is_forward)
{
    const matrix_product *product = &job->product;
    const int64_t channels = is_forward ? product->inputs : product->outputs;
    ffl_counters counted = {0};
    spectrum bins = {NULL, 1};
    prefetcher ahead;
    const tree_walk walk = walk_of(job->self, worker, is_forward, !is_forward, &bins, &ahead);

    for (int64_t item = first; item < end; item++) {
        const task own = task_of(job, item, channels, worker);

        ahead = (prefetcher){0};
        if (!is_forward)
            ahead.output = prefetch_output(job, &own);
        else if (item + 1 < end)
            ahead.input = prefetch_input(job, item + 1, channels, worker);
        if (is_forward)
            read_blocks(job, &own, &counted);
        for (int64_t channel = 0; channel < own.piece.channels; channel++) {
            for (int64_t block = 0; block < own.count; block++) {
                bins.columns = product->spectra + (own.first + block) * product->block_pitch +
                               (own.piece.first_channel + channel) * product->channel_pitch;
                walk_tree(&walk, window_at(job->self, &own.piece, channel, block));
                if (!is_forward)
                    keep_result(job, &own.piece, channel, block, walk.terms);
            }
        }
        if (!is_forward)
            write_blocks(job, own, &counted);
    }
    add_counters(job->op->counters, &counted);
}

static void forward_range(const void *job, int64_t first, int64_t end, int worker)
{
    transform_range(job, first, end, worker, true);
}

static void inverse_range(const void *job, int64_t first, int64_t end, int worker)
{
    transform_range(job, first, end, worker, false);
}

static void columns_range(const void *data, int64_t first, int64_t end, int worker)
{
    const stretch *job = data;
    const int64_t part_blocks =
        ffl_round_up(ffl_ceil_div(job->product.blocks, job->column_parts), KERNEL_BLOCKS);

    for (int64_t item = first; item < end; item++) {
        const int64_t first_block = item % job->column_parts * part_blocks;
        matrix_product part = job->product;

        part.blocks = ffl_min(part_blocks, part.blocks - first_block);
        if (part.blocks <= 0)
            continue;
        part.spectra += first_block * part.block_pitch;
        multiply_column(&part, item / job->column_parts,
                        (terms *)(scratch_of(job, worker) + job->self->cut.bytes));
    }
}

/* With no `workers`, the one that is given does it all. */
static void share_tiles(stretch job, int64_t channels, ffl_cpu_range *range, ffl_workers *workers,
                        int worker)
{
    const tiling *cut = &job.self->cut;

    job.task_blocks = workers ? windows_a_task(cut, channels, job.blocks, workers)
                              : ffl_min(job.blocks, cut->windows);

    const int64_t items =
        ffl_ceil_div(channels, cut->channels) * ffl_ceil_div(job.blocks, job.task_blocks);
    if (workers)
        ffl_cpu_share(workers, items, cut->channels * job.task_blocks * cut->length, range, &job);
    else
        range(&job, 0, items, worker);
}

/* Piece `index` of the stretch's blocks, in pieces of `task_blocks`. */
static void run_matrix_piece(stretch job, int64_t index, ffl_workers *workers, int worker)
{
    const convolution *self = job.self;
    matrix_product *product = &job.product;

    job.first_block += index * job.task_blocks;
    job.blocks = product->blocks = ffl_min(job.task_blocks, job.blocks - index * job.task_blocks);
    product->spectra = (terms *)(self->shared_offset ? (char *)job.op->scratch + self->shared_offset
                                                     : scratch_of(&job, worker) + self->cut.bytes +
                                                           self->panel_bytes);
    /* A short transform may have fewer columns than there are workers. */
    job.column_parts = ffl_max(1, ffl_workers_size(workers) / self->columns);
    share_tiles(job, product->inputs, forward_range, workers, worker);
    if (workers)
        ffl_cpu_share(workers, self->columns * job.column_parts,
                      product->blocks * product->inputs * LANES / 4, columns_range, &job);
    else
        columns_range(&job, 0, self->columns, worker);
    share_tiles(job, product->outputs, inverse_range, workers, worker);
}

static void matrix_range(const void *job, int64_t first, int64_t end, int worker)
{
    for (int64_t index = first; index < end; index++)
        run_matrix_piece(*(const stretch *)job, index, NULL, worker);
}

static void run_matrix(stretch job, ffl_workers *workers)
{
    const convolution *self = job.self;
    const int64_t sharers = self->shared_offset ? 1 : ffl_workers_size(workers);
    const int64_t wanted = ffl_round_up(ffl_ceil_div(job.blocks, self->layout.blocks), sharers);

    job.product = self->layout;
    job.product.filters = job.op->filters;
    job.task_blocks = ffl_round_up(ffl_ceil_div(job.blocks, wanted), KERNEL_BLOCKS);

    const int64_t pieces = ffl_ceil_div(job.blocks, job.task_blocks);
    if (!self->shared_offset || !workers) {
        ffl_cpu_share(workers, pieces, job.task_blocks * self->layout.block_pitch * LANES,
                      matrix_range, &job);
        return;
    }
    for (int64_t index = 0; index < pieces; index++)
        run_matrix_piece(job, index, workers, 0);
}

static void run(const ffl_op *whole, ffl_workers *workers)
{
    if (whole->kind == FFL_OP_LOAD_FILTERS) {
        const ffl_load_filters_op *load = &whole->load_filters;

        ffl_cpu_share(workers, load->taps.rows >> load->join->spec.iq, load->join->length,
                      load_range, load);
        return;
    }

    const ffl_overlap_save_op *op = &whole->overlap_save;
    const int64_t first = ffl_floor_div(op->begin + op->delay, op->join->block);
    const stretch job = {(const convolution *)op->join, op, first,
                         ffl_ceil_div(op->end + op->delay, op->join->block) - first};

    if (op->join->spec.kind == FFL_JOIN_MATRIX)
        run_matrix(job, workers);
    else
        share_tiles(job, op->join->spec.channels, pairs_range, workers, 0);
}

/* Gives the bytes of the spectra that the workers share. */
static int64_t lay_out_matrix(convolution *self)
{
    const ffl_join_spec *spec = &self->join.base.spec;
    const int64_t channel_pitch = self->columns + 1;
    /* Both are odd, so that a column does not fall into the same cache sets. */
    const int64_t block_pitch = ffl_max(spec->channels, spec->outputs) * channel_pitch | 1;
    const int64_t block_bytes = block_pitch * (int64_t)sizeof(terms);
    const int64_t column_bytes = spec->channels * (int64_t)sizeof(terms);
    const bool is_own = LEAST_OWN_BLOCKS * block_bytes <= OWN_SPECTRA_BYTES;
    const int64_t fitting =
        ffl_min((is_own ? OWN_SPECTRA_BYTES : SHARED_SPECTRA_BYTES) / block_bytes,
                PANEL_BYTES / column_bytes);
    const int64_t blocks =
        ffl_clamp(fitting, KERNEL_BLOCKS, MOST_BLOCKS) / KERNEL_BLOCKS * KERNEL_BLOCKS;

    self->layout = (matrix_product){spec->channels, spec->outputs, blocks,
                                    .channel_pitch = channel_pitch, .block_pitch = block_pitch};
    self->panel_bytes = blocks * column_bytes;
    self->worker_bytes += self->panel_bytes + (is_own ? blocks * block_bytes : 0);
    self->join.base.filter_bytes =
        self->columns * spec->channels * spec->outputs * (int64_t)sizeof(terms);
    return is_own ? 0 : blocks * block_bytes;
}

fftflow_status VARIANT(convolution_new)(ffl_context *context, const ffl_join_spec *spec,
                                        int threads, ffl_cpu_join **join)
{
    const ffl_block_choice choice = ffl_choose_transform(spec);
    const ffl_plan_spec plan = {FFL_TRANSFORM_BLOCKS, spec->precision, choice.points};
    const int64_t length = spec->iq ? choice.points : 2 * choice.points;

    if (choice.points == 0)
        return FFTFLOW_OK;

    convolution *self = ffl_cpu_allocate(sizeof *self);
    if (!self)
        return FFTFLOW_ERROR_MEMORY;
    *self = (convolution){
        .join = {{context, *spec, "our own vector FFT, from input to output in one cache",
                  .block = choice.block, .length = length},
                 run},
        .cut = tiling_of(spec, length, choice.block, 1),
        .columns = choice.points / LANES,
    };
    *join = &self->join;

    ffl_join *base = &self->join.base;
    base->reads_in_place = base->writes_in_place = self->cut.is_in_place;
    base->filter_bytes = spec->filters * self->columns * (int64_t)sizeof(terms);
    self->worker_bytes = self->cut.bytes;

    const int64_t shared_bytes = spec->kind == FFL_JOIN_MATRIX ? lay_out_matrix(self) : 0;
    self->shared_offset = shared_bytes ? threads * self->worker_bytes : 0;
    base->preferred_blocks =
        shared_bytes ? self->layout.blocks
                     : ffl_ceil_div(2 * threads, ffl_ceil_div(spec->channels, self->cut.channels));
    base->scratch_bytes = threads * self->worker_bytes + shared_bytes;
    FFL_TRY(ffl_cpu_plan_new(context, &plan, threads, &self->join.plan));
    base->device_bytes = self->join.plan->device_bytes;
    return FFTFLOW_OK;
}
