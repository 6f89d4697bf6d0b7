/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Overlap-save with the whole filter in one transform. A short one is a single kernel. A long one
 * is cut into columns and rows, and a matrix has its products between the two ways.
 */
#include "backends/cuda/joined/convolution.h"

#include <math.h>

#define LEAST_POINTS 256
#define MOST_POINTS (1 << 24)
/* Of all channels. The rings and the scratch together take about five times this. */
#define MOST_TRANSFORM_BYTES (192 * FFL_MIB)
#define RESIDENT_STEP_BYTES (128 * FFL_MIB)
#define SCRATCH_BYTES (2 * MOST_TRANSFORM_BYTES)
/* A longer sum in f32 would use up the accuracy. */
#define MOST_F32_INPUTS 512
#define MOST_BATCH 32768
#define MOST_LAUNCH_FRAMES (1 << 28)
#define PRODUCT_STAGES 3
#define STAGE_KIB 20
#define PRODUCT_THREADS 256
#define THREAD_OUTPUTS 4
#define OUTPUT_LANES 8
#define STEP_LANES 4
#define ROW_KIB 32
#define BOTH_WAYS_REGISTERS 16
/* In bulk, a smaller matrix keeps up with the link in plain operations. */
#define LEAST_BULK_PATHS 256
/* Up to this many, they are also as fast as a join that has few blocks to share a filter's reading.
 */
#define MOST_PLAIN_PATHS 2048

/* Picoseconds for four bytes of samples on an H200. Only their ratios matter. */
#define BOTH_WAYS_TIME 2.9
#define ONE_WAY_TIME 2.2
#define FILTER_TIME 1.0
#define PRODUCT_TIME 0.105

enum {
    FIRST, /* on its own, it does everything */
    ROWS,  /* without PRODUCTS, it goes both ways */
    PRODUCTS,
    ROWS_BACK,
    LAST,
};

static bool is_matrix(const ffl_cuda_join *join)
{
    return join->base.spec.kind == FFL_JOIN_MATRIX;
}

static int64_t point_bytes(const ffl_cuda_join *join)
{
    return (int64_t)2 * ffl_format_size(join->base.spec.precision);
}

static int64_t widest(const ffl_cuda_join *join)
{
    return ffl_max(join->base.spec.channels, join->base.spec.outputs);
}

/* The share of a transform that is new. */
static double yield(const ffl_cuda_join *join)
{
    return (double)join->base.block / (double)join->base.length;
}

static void define_ways(ffl_phase *phase, bool forward, bool backward)
{
    ffl_define(&phase->spec, "FORWARD", forward);
    ffl_define(&phase->spec, "BACKWARD", backward);
}

static bool design_end(ffl_cuda_join *join, ffl_phase *phase, bool forward, bool backward)
{
    const ffl_join_spec *spec = &join->base.spec;
    const int64_t channels = forward ? spec->channels : spec->outputs;
    const ffl_order input = forward ? spec->input : FFL_RING_ONLY;
    const ffl_order output = backward ? spec->output : FFL_RING_ONLY;
    ffl_layout_request request = ffl_request_layout(join, join->points / join->columns, channels,
                                                    input == FFL_INTERLEAVED ? input : output);

    request.has_columns_after = join->columns > 1;
    request.column_bytes = join->columns > 1 ? (int)(point_bytes(join) >> !spec->iq) : 0;
    request.extra_registers = forward && backward ? BOTH_WAYS_REGISTERS : 0;

    const double work = forward && backward ? BOTH_WAYS_TIME : ONE_WAY_TIME;
    request.even_run =
        4 * (forward * FFL_READ_TIME + backward * FFL_WRITE_TIME * yield(join)) / work;
    request.conversion = ((input == FFL_INTERLEAVED) + (output == FFL_INTERLEAVED)) *
                         FFL_CONVERT_TIME * yield(join) / work;
    if (!ffl_lay_out(&request, &phase->layout))
        return false;

    const int64_t input_stride = ffl_stride_in_place(&phase->layout, channels, input);
    const int64_t output_stride = ffl_stride_in_place(&phase->layout, channels, output);
    phase->spec = ffl_layout_spec(&phase->layout, "blocks.cu");
    define_ways(phase, forward, backward);
    ffl_define(&phase->spec, "PACKING", spec->iq ? FFL_PACK_IQ : FFL_PACK_HALVES);
    ffl_define(&phase->spec, "COLUMNS", join->columns);
    ffl_define(&phase->spec, "INPUT_STRIDE", input_stride);
    ffl_define(&phase->spec, "OUTPUT_STRIDE", output_stride);
    join->base.reads_in_place |= input_stride > 0;
    join->base.writes_in_place |= output_stride > 0;
    return true;
}

static bool design_rows(ffl_cuda_join *join, ffl_phase *phase, bool forward, bool backward)
{
    ffl_layout_request request = ffl_request_layout(join, join->columns, 1, FFL_RING_ONLY);
    const int64_t rows = join->points / join->columns;

    request.extra_registers = forward && backward ? BOTH_WAYS_REGISTERS : 0;
    if (!ffl_lay_out(&request, &phase->layout) || rows % phase->layout.tile_steps != 0)
        return false;
    phase->spec = ffl_layout_spec(&phase->layout, "rows.cu");
    define_ways(phase, forward, backward);
    ffl_define(&phase->spec, "ROW_COUNT", rows);
    return true;
}

/* How the outputs, or the steps, of a product's tile fall to threads. */
typedef struct sharing {
    int64_t lanes;
    int64_t each;
} sharing;

/* Idle places cost their products, and a narrow tile or thread more loads. */
static sharing share_out(int64_t count, int64_t most_lanes, int64_t most_each)
{
    sharing best = {1, 1};
    double least_cost = INFINITY;

    for (int64_t lanes = 1; lanes <= most_lanes; lanes *= 2) {
        for (int64_t each = 1; each <= most_each; each++) {
            const double cost = (double)ffl_round_up(count, lanes * each) *
                                (1 + 1 / (double)each + 4 / (double)(lanes * each));

            if (cost < least_cost) {
                best = (sharing){lanes, each};
                least_cost = cost;
            }
        }
    }
    return best;
}

static void design_products(ffl_cuda_join *join, ffl_phase *phase)
{
    const ffl_join_spec *spec = &join->base.spec;
    const sharing outputs = share_out(spec->outputs, OUTPUT_LANES, THREAD_OUTPUTS);
    const int64_t most_lanes =
        ffl_min(STEP_LANES, PRODUCT_THREADS * point_bytes(join) / 32 / outputs.lanes);
    const sharing steps = share_out(join->batch_steps, most_lanes, 64 / point_bytes(join));
    const int64_t bins = ffl_min(PRODUCT_THREADS / outputs.lanes / steps.lanes, 64);
    const ffl_grid tile = {outputs.lanes * outputs.each, steps.lanes * steps.each, bins};
    const int64_t input_bytes = (tile.x + tile.y) * bins * point_bytes(join);
    const int64_t depth = ffl_clamp((int64_t)STAGE_KIB * FFL_KIB / input_bytes, 1,
                                    ffl_min(8, ffl_ceil_div(spec->channels, PRODUCT_STAGES)));
    const int threads = (int)(outputs.lanes * steps.lanes * bins);

    join->product_tile = tile;
    phase->spec =
        (ffl_kernel_spec){"products.cu", spec->precision, threads, 2 * PRODUCT_THREADS / threads,
                          (int)(PRODUCT_STAGES * depth * input_bytes)};
    ffl_define(&phase->spec, "POINTS", join->points);
    ffl_define(&phase->spec, "INPUTS", spec->channels);
    ffl_define(&phase->spec, "OUTPUTS", spec->outputs);
    ffl_define(&phase->spec, "THREAD_OUTPUTS", outputs.each);
    ffl_define(&phase->spec, "THREAD_STEPS", steps.each);
    ffl_define(&phase->spec, "OUTPUT_LANES", outputs.lanes);
    ffl_define(&phase->spec, "STEP_LANES", steps.lanes);
    ffl_define(&phase->spec, "BINS", bins);
    ffl_define(&phase->spec, "DEPTH", depth);
    ffl_define(&phase->spec, "STAGES", PRODUCT_STAGES);
}

static int64_t expected_blocks(const ffl_join *join)
{
    const ffl_join_spec *spec = &join->spec;

    return spec->expected_frames ? ffl_ceil_div(spec->expected_frames + spec->taps - 1, join->block)
                                 : INT32_MAX;
}

/* The blocks in a step, as the chain will choose them. */
static int64_t usual_steps(const ffl_cuda_join *join)
{
    const ffl_join *base = &join->base;
    const double bytes = (double)(widest(join) * join->points * point_bytes(join)) * yield(join);
    const double step_bytes = base->spec.pace == FFTFLOW_PACE_RESIDENT
                                  ? RESIDENT_STEP_BYTES
                                  : (double)base->context->tuning.most_slot_bytes;

    if (base->reads_in_place && base->writes_in_place)
        return expected_blocks(base);
    return ffl_min(expected_blocks(base), (int64_t)exp2(fmax(0, round(log2(step_bytes / bytes)))));
}

/* The size of the fewest equal batches, of up to `most` each. */
static int64_t even_batch(int64_t count, int64_t most)
{
    return ffl_ceil_div(count, ffl_ceil_div(count, ffl_max(1, most)));
}

static void size_scratch(ffl_cuda_join *join)
{
    const ffl_join_spec *spec = &join->base.spec;
    const int64_t bytes = join->points * point_bytes(join);
    const int64_t tile = join->phases[FIRST].layout.tile_channels;
    const int64_t steps = usual_steps(join);

    join->base.filter_bytes = spec->filters * bytes;
    join->batch_channels = spec->channels;
    join->batch_steps = ffl_max(1, MOST_LAUNCH_FRAMES / join->base.length);
    if (is_matrix(join)) {
        const int64_t step_bytes = (spec->channels + spec->outputs) * bytes;

        join->batch_steps = even_batch(steps, SCRATCH_BYTES / step_bytes);
        join->base.scratch_bytes = join->batch_steps * step_bytes;
    } else if (join->columns > 1) {
        const int64_t room = ffl_max(tile, SCRATCH_BYTES / bytes);

        join->batch_steps = even_batch(steps, room / tile);
        join->batch_channels =
            ffl_min(spec->channels, tile * even_batch(ffl_ceil_div(spec->channels, tile),
                                                      room / join->batch_steps / tile));
        join->base.scratch_bytes = join->batch_channels * join->batch_steps * bytes;
    }
}

/* Sets everything for transforms of `points`, in one pass or in two. */
static bool design(ffl_cuda_join *join, int64_t points, bool is_long)
{
    ffl_join *base = &join->base;
    const ffl_join_spec *spec = &base->spec;
    const int64_t longest_row = (int64_t)ROW_KIB * FFL_KIB / point_bytes(join)
                                << (points > 1 << 20);
    ffl_phase *phases = join->phases;

    *join =
        (ffl_cuda_join){{base->context, *spec}, .is_estimate = join->is_estimate, .points = points};
    join->columns = is_long ? ffl_min(longest_row, points / 16) : 1;
    base->length = points << !spec->iq;
    /* Whole cache lines, and no large factor. */
    base->block = base->length - ffl_round_up(spec->taps - 1, ffl_max(32, base->length / 64));
    if (spec->block)
        base->block = spec->block + spec->taps - 1 <= base->length ? spec->block : 0;
    if (base->block < (spec->block ? 1 : base->length / 4))
        return false;
    if (!is_long && !is_matrix(join)) {
        base->method = "one kernel";
        if (!design_end(join, &phases[FIRST], true, true))
            return false;
    } else {
        base->method = is_matrix(join) ? "a matrix product at each bin" : "three passes";
        if (!design_end(join, &phases[FIRST], true, false) ||
            !design_end(join, &phases[LAST], false, true) ||
            (is_long && !design_rows(join, &phases[ROWS], true, !is_matrix(join))) ||
            (is_long && is_matrix(join) && !design_rows(join, &phases[ROWS_BACK], false, true)))
            return false;
    }
    size_scratch(join);
    if (is_matrix(join))
        design_products(join, &phases[PRODUCTS]);
    return true;
}

/* For a frame of output, in the units of the times above. */
static double estimate_time(const ffl_cuda_join *join)
{
    const ffl_join *base = &join->base;
    const ffl_join_spec *spec = &base->spec;
    const ffl_phase *phases = join->phases;
    const double inputs = (double)spec->channels;
    const double outputs = (double)spec->outputs;
    const double filtering =
        FILTER_TIME * (double)spec->filters / (double)ffl_min(usual_steps(join), join->batch_steps);
    const double frames = spec->expected_frames
                              ? (double)(spec->expected_frames + spec->taps - 1)
                              : (double)expected_blocks(base) * (double)base->block;
    double time =
        inputs * phases[FIRST].layout.slowness *
            (phases[LAST].spec.file ? ONE_WAY_TIME : BOTH_WAYS_TIME * (0.75 + 0.25 * yield(join))) +
        outputs * (phases[LAST].layout.slowness + phases[ROWS_BACK].layout.slowness) *
            ONE_WAY_TIME +
        inputs * phases[ROWS].layout.slowness * (is_matrix(join) ? ONE_WAY_TIME : BOTH_WAYS_TIME);

    if (is_matrix(join)) {
        const double idle = (double)ffl_round_up(join->batch_steps, join->product_tile.y) /
                            (double)join->batch_steps;
        time += hypot(FILTER_TIME * (inputs + outputs) + filtering,
                      PRODUCT_TIME * inputs * outputs * idle);
    } else {
        time += filtering;
    }
    return time * (double)base->length * (double)expected_blocks(base) / frames;
}

bool ffl_design_convolution(ffl_cuda_join *join)
{
    const ffl_join_spec spec = join->base.spec;
    const int64_t most_points =
        ffl_min(MOST_POINTS, MOST_TRANSFORM_BYTES / point_bytes(join) / widest(join));
    const int64_t least_points =
        ffl_max(LEAST_POINTS, ffl_ceil_pow2((spec.taps + spec.block) >> !spec.iq));
    const bool is_bulk = spec.pace != FFTFLOW_PACE_RESIDENT;
    double least_cost = INFINITY;
    int64_t best = 0; /* twice the points, plus one if they are cut into columns */

    if ((is_bulk && (!is_matrix(join) || spec.filters < LEAST_BULK_PATHS)) ||
        (is_matrix(join) && spec.precision == FFTFLOW_F32 && spec.channels > MOST_F32_INPUTS))
        return false;
    join->is_estimate = true;
    for (int64_t points = least_points; points <= ffl_min(most_points, 16 * least_points);
         points *= 2) {
        for (int is_long = 0; is_long <= (points >= 4096); is_long++) {
            if (!design(join, points, is_long))
                continue;
            /* Past twice the least, a transform is a luxury that must leave room on the card. */
            if (points > 2 * least_points &&
                join->base.filter_bytes > join->base.context->memory_bytes / 16)
                continue;

            const double cost = estimate_time(join);
            if (cost < least_cost) {
                least_cost = cost;
                best = 2 * points + is_long;
            }
        }
    }
    join->is_estimate = false;
    return best > 0 && design(join, best / 2, best % 2) &&
           (!is_bulk || join->batch_steps >= 4 || spec.filters > MOST_PLAIN_PATHS);
}

static double end_twist(const ffl_cuda_join *join, const ffl_phase *phase, int64_t row,
                        int64_t butterfly)
{
    (void)join, (void)row;
    return 0.25 * (double)butterfly / phase->layout.points;
}

static double row_twist(const ffl_cuda_join *join, const ffl_phase *phase, int64_t row,
                        int64_t index)
{
    const int64_t rest = phase->layout.points / phase->layout.radices[0];
    const int64_t column = index < rest ? index : (index - rest) * rest;

    return (0.25 - (double)row) * (double)column / (double)join->points;
}

fftflow_status ffl_make_convolution_tables(ffl_cuda_join *join)
{
    for (int i = 0; i < FFL_MOST_PHASES; i++) {
        ffl_phase *phase = &join->phases[i];
        const int radix = phase->layout.radices[0];
        const bool is_end = i == FIRST || i == LAST;

        if (phase->layout.points == 0)
            continue;
        FFL_TRY(ffl_make_twiddles(join, phase));
        FFL_TRY(ffl_make_table(join, phase, is_end ? 1 : join->points / join->columns,
                               phase->layout.points / radix + radix, is_end ? end_twist : row_twist,
                               &phase->twists));
    }
    return FFTFLOW_OK;
}

static fftflow_status launch_end(const ffl_cuda_join *join, int end,
                                 const ffl_kernel_arguments *arguments, cudaStream_t stream)
{
    const ffl_phase *phase = &join->phases[end];
    /* Channels that share cache lines go side by side, but a filter should stay in the cache. */
    const int64_t slab =
        !phase->layout.suits_interleaved ? INT64_MAX : phase->layout.tile_steps * (int64_t)4;

    return ffl_phase_launch(phase,
                            ffl_layout_grid(&phase->layout, arguments->channels,
                                            arguments->steps * join->columns, slab),
                            *arguments, stream);
}

static fftflow_status launch_rows(const ffl_cuda_join *join, int way,
                                  const ffl_kernel_arguments *arguments, cudaStream_t stream)
{
    const ffl_phase *phase = &join->phases[way];

    if (!phase->kernel)
        return FFTFLOW_OK;

    const int64_t tiles = join->points / join->columns / phase->layout.tile_steps;
    return ffl_phase_launch(phase, (ffl_grid){arguments->steps, tiles, arguments->channels},
                            *arguments, stream);
}

fftflow_status ffl_run_load_filters(const ffl_load_filters_op *op, cudaStream_t stream)
{
    const ffl_cuda_join *join = (const ffl_cuda_join *)op->join;
    const ffl_ring_source taps = {op->taps, 0, op->join->spec.taps};
    const int64_t count = op->taps.rows >> op->join->spec.iq;

    for (int64_t first = 0; first < count; first += MOST_BATCH) {
        const ffl_kernel_arguments arguments = {
            .channels = (int)ffl_min(MOST_BATCH, count - first),
            .steps = 1,
            .from = ffl_signal_argument(op->join, &taps, &(ffl_samples){0}, 0, first),
            .spectra = (char *)op->filters + (op->first + first) * join->points * point_bytes(join),
            .keeps_spectra = true};

        FFL_TRY(launch_end(join, FIRST, &arguments, stream));
        FFL_TRY(launch_rows(join, ROWS, &arguments, stream));
    }
    return FFTFLOW_OK;
}

static fftflow_status run_batch(const ffl_cuda_join *join, ffl_kernel_arguments arguments,
                                cudaStream_t stream)
{
    const ffl_grid tile = join->product_tile;
    const int64_t outputs = join->base.spec.outputs;

    FFL_TRY(launch_end(join, FIRST, &arguments, stream));
    FFL_TRY(launch_rows(join, ROWS, &arguments, stream));
    if (is_matrix(join)) {
        const ffl_grid grid = {ffl_ceil_div(outputs, tile.x) *
                                   ffl_ceil_div(arguments.steps, tile.y) * (join->points / tile.z),
                               1, 1};

        arguments.scratch = (char *)arguments.spectra +
                            join->points * point_bytes(join) * arguments.channels * arguments.steps;
        FFL_TRY(ffl_phase_launch(&join->phases[PRODUCTS], grid, arguments, stream));
        arguments.spectra = arguments.scratch;
        arguments.channels = (int)outputs;
        FFL_TRY(launch_rows(join, ROWS_BACK, &arguments, stream));
    }
    return join->phases[LAST].kernel ? launch_end(join, LAST, &arguments, stream) : FFTFLOW_OK;
}

fftflow_status ffl_run_overlap_save(const ffl_overlap_save_op *op, cudaStream_t stream)
{
    const ffl_cuda_join *join = (const ffl_cuda_join *)op->join;
    const ffl_join *base = op->join;
    const ffl_ring_source to = {op->to.ring, op->begin, op->end};
    const int64_t first = (op->begin + op->delay) / base->block;
    const int64_t end = ffl_ceil_div(op->end + op->delay, base->block);
    const int64_t filter_stride = base->spec.filters > 1 ? join->points : 0;

    for (int64_t step = first; step < end; step += join->batch_steps) {
        const int64_t start = (step + 1) * base->block - base->length;
        const int64_t counted = ffl_max(op->from.counted, step > first ? step * base->block : 0);

        for (int64_t channel = 0; channel < base->spec.channels; channel += join->batch_channels)
            FFL_TRY(run_batch(
                join,
                (ffl_kernel_arguments){
                    .channels = (int)ffl_min(join->batch_channels, base->spec.channels - channel),
                    .steps = (int)ffl_min(join->batch_steps, end - step),
                    .hop = (int)base->block,
                    .counted = ffl_narrow(counted - start),
                    .from = ffl_signal_argument(base, &op->from.source, &op->from.samples, start,
                                                channel),
                    .to =
                        ffl_signal_argument(base, &to, &op->to.samples, start - op->delay, channel),
                    .counters = (ffl_kernel_counters *)op->counters,
                    .spectra = op->scratch,
                    .filters =
                        (const char *)op->filters + channel * filter_stride * point_bytes(join),
                    .filter_stride = filter_stride,
                    .scale = op->scale / (double)join->points},
                stream));
    }
    return FFTFLOW_OK;
}
