/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Designing overlap-save with the whole filter in one transform. A short one is a single kernel. A
 * long one is cut into columns and rows, and a matrix has its products between the two ways.
 */
#include "backends/cuda/joined/convolution.h"

#include <math.h>

#include "backends/cuda/joined/products.h"

#define LEAST_POINTS 256
#define LEAST_LONG_POINTS 4096
#define MOST_POINTS (1 << 24)
/* Of all channels and sharers. The rings and the scratch together take about five times this. */
#define MOST_TRANSFORM_BYTES (192 * FFL_MIB)
#define SCRATCH_BYTES (2 * MOST_TRANSFORM_BYTES)
/* Each batch reads all of a matrix's filters, so large ones get what is left of a gigabyte. */
#define LARGE_MATRIX_SCRATCH_BYTES (512 * FFL_MIB)
/* A longer sum in f32 would use up the accuracy. */
#define MOST_F32_INPUTS 512
#define MOST_LAUNCH_FRAMES (1 << 28)
#define LINE_BYTES 128
#define ROW_KIB 32
#define BOTH_WAYS_REGISTERS 16
/* In bulk, a smaller matrix keeps up with the link in plain operations. */
#define LEAST_BULK_PATHS 256
/* Up to this many, they are as fast as a join that has few blocks to share a filter's reading. */
#define MOST_PLAIN_PATHS 2048

/* Picoseconds for four bytes of samples on an H200. Only their ratios matter. */
#define BOTH_WAYS_TIME 2.9
#define ONE_WAY_TIME 2.2
#define FILTER_TIME 1.0
#define SHORT_RUNS_TIME 1.6 /* the same, where a product reads parts of cache lines */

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

    request.is_bin_major = join->is_bin_major;
    request.has_columns_after = join->columns > 1;
    request.column_bytes =
        join->columns > 1 ? (int)(ffl_point_bytes(&join->base.spec) >> !spec->iq) : 0;
    request.extra_registers = forward && backward ? BOTH_WAYS_REGISTERS : 0;

    const double work = forward && backward ? BOTH_WAYS_TIME : ONE_WAY_TIME;
    const double kept = 1 / (double)ffl_decimation(join);
    request.even_run =
        4 * (forward * FFL_READ_TIME + backward * FFL_WRITE_TIME * yield(join) * kept) / work;
    request.conversion = ((input == FFL_INTERLEAVED) + (output == FFL_INTERLEAVED) * kept) *
                         FFL_CONVERT_TIME * yield(join) / work;
    if (!ffl_lay_out(&request, &phase->layout))
        return false;

    const int64_t input_stride = ffl_stride_in_place(&phase->layout, channels, input);
    const int64_t output_stride = ffl_stride_in_place(&phase->layout, channels, output);
    phase->spec = ffl_layout_spec(&phase->layout, "blocks.cu");
    define_ways(phase, forward, backward);
    ffl_define(&phase->spec, "PACKING", spec->iq ? FFL_PACK_IQ : FFL_PACK_HALVES);
    ffl_define(&phase->spec, "BIN_MAJOR", join->is_bin_major);
    ffl_define(&phase->spec, "COLUMNS", join->columns);
    ffl_define(&phase->spec, "DECIMATION", ffl_decimation(join));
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
    const double bytes =
        (double)(widest(join) * join->points * ffl_point_bytes(&join->base.spec)) * yield(join);
    const double step_bytes = base->spec.pace == FFTFLOW_PACE_RESIDENT
                                  ? FFL_RESIDENT_STEP_BYTES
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
    const int64_t bytes = join->points * ffl_point_bytes(&join->base.spec);
    const int64_t tile = join->phases[FFL_FIRST].layout.tile_channels;
    const int64_t steps = usual_steps(join);
    const bool is_large = ffl_is_matrix(join) && spec->pace == FFTFLOW_PACE_RESIDENT &&
                          spec->filters * bytes > MOST_TRANSFORM_BYTES;
    const int64_t most_bytes =
        (is_large ? LARGE_MATRIX_SCRATCH_BYTES : SCRATCH_BYTES) / spec->sharers;

    join->base.filter_bytes = spec->filters * bytes;
    join->batch_channels = spec->channels;
    join->batch_steps = ffl_max(1, MOST_LAUNCH_FRAMES / join->base.length);
    if (ffl_is_matrix(join)) {
        const int64_t step_bytes =
            (ffl_spectrum_rows(join, spec->channels) + ffl_spectrum_rows(join, spec->outputs)) *
            bytes;

        join->batch_steps = even_batch(steps, most_bytes / step_bytes);
        join->base.scratch_bytes = join->batch_steps * step_bytes;
    } else if (join->columns > 1) {
        const int64_t room = ffl_max(tile, most_bytes / bytes);

        join->batch_steps = even_batch(steps, room / tile);
        join->batch_channels =
            ffl_min(spec->channels, tile * even_batch(ffl_ceil_div(spec->channels, tile),
                                                      room / join->batch_steps / tile));
        join->base.scratch_bytes = join->batch_channels * join->batch_steps * bytes;
    }
}

typedef enum way {
    WHOLE,
    IN_COLUMNS,
    FOR_CUBLAS,
} way;

/* Sets everything for transforms of `points`, or says that they cannot be done that way. */
static bool design(ffl_cuda_join *join, int64_t points, way how)
{
    const bool is_long = how == IN_COLUMNS;
    ffl_join *base = &join->base;
    const ffl_join_spec *spec = &base->spec;
    const int most_shared_bytes = ((const ffl_cuda_context *)base->context)->most_shared_bytes;
    /* The longest transforms take longer rows where they fit, or column tiles get narrow. */
    const bool has_long_rows = points > 1 << 20 && most_shared_bytes > 2 * ROW_KIB * FFL_KIB;
    const int64_t longest_row = (ROW_KIB * FFL_KIB << has_long_rows) / ffl_point_bytes(spec);
    ffl_phase *phases = join->phases;

    *join =
        (ffl_cuda_join){{base->context, *spec}, .is_estimate = join->is_estimate, .points = points};
    join->is_bin_major = how == FOR_CUBLAS;
    join->columns = is_long ? ffl_min(longest_row, points / 16) : 1;
    base->length = points << !spec->iq;
    /* Whole cache lines, and no large factor. */
    base->block = base->length - ffl_round_up(spec->taps - 1, ffl_max(32, base->length / 64));
    if (spec->block)
        base->block = spec->block + spec->taps - 1 <= base->length ? spec->block : 0;
    if (base->block < (spec->block ? 1 : base->length / 4) ||
        (spec->most_block > 0 && (double)base->block > spec->most_block))
        return false;
    if (!is_long && !ffl_is_matrix(join)) {
        base->method = "one kernel";
        if (!design_end(join, &phases[FFL_FIRST], true, true))
            return false;
    } else {
        base->method = "three passes";
        if (!design_end(join, &phases[FFL_FIRST], true, false) ||
            !design_end(join, &phases[FFL_LAST], false, true) ||
            (is_long && !design_rows(join, &phases[FFL_ROWS], true, !ffl_is_matrix(join))) ||
            (is_long && ffl_is_matrix(join) &&
             !design_rows(join, &phases[FFL_ROWS_BACK], false, true)))
            return false;
    }
    size_scratch(join);
    if (ffl_is_matrix(join))
        ffl_design_products(join, &phases[FFL_PRODUCTS], expected_blocks(base));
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
    const double frames = spec->expected_frames
                              ? (double)(spec->expected_frames + spec->taps - 1)
                              : (double)expected_blocks(base) * (double)base->block;
    double time = inputs * phases[FFL_FIRST].layout.slowness *
                      (phases[FFL_LAST].spec.file ? ONE_WAY_TIME
                                                  : BOTH_WAYS_TIME * (0.75 + 0.25 * yield(join))) +
                  outputs *
                      (phases[FFL_LAST].layout.slowness + phases[FFL_ROWS_BACK].layout.slowness) *
                      ONE_WAY_TIME +
                  inputs * phases[FFL_ROWS].layout.slowness *
                      (ffl_is_matrix(join) ? ONE_WAY_TIME : BOTH_WAYS_TIME);

    if (ffl_is_matrix(join)) {
        /* The stream's last batch reads all the filters, however short it is. */
        const int64_t blocks = expected_blocks(base);
        const double passes = (double)ffl_ceil_div(blocks, join->batch_steps);
        const bool has_short_runs =
            !join->is_bin_major && join->product_tile.z * ffl_point_bytes(spec) < LINE_BYTES;

        time += hypot((has_short_runs ? SHORT_RUNS_TIME : FILTER_TIME) *
                          (inputs + outputs + (double)spec->filters * passes / (double)blocks),
                      join->product_time);
    } else {
        time += FILTER_TIME * (double)spec->filters /
                (double)ffl_min(usual_steps(join), join->batch_steps);
    }
    return time * (double)base->length * (double)expected_blocks(base) / frames;
}

bool ffl_design_convolution(ffl_cuda_join *join)
{
    const ffl_join_spec spec = join->base.spec;
    const int64_t most_points = ffl_min(MOST_POINTS, MOST_TRANSFORM_BYTES / spec.sharers /
                                                         ffl_point_bytes(&spec) / widest(join));
    const int64_t least_points =
        ffl_max(LEAST_POINTS, ffl_ceil_pow2((spec.taps + spec.block) >> !spec.iq));
    const bool is_bulk = spec.pace != FFTFLOW_PACE_RESIDENT;
    double least_time = INFINITY;
    int64_t best_points = 0;
    way best_way = WHOLE;

    if ((is_bulk && (!ffl_is_matrix(join) || spec.filters < LEAST_BULK_PATHS)) ||
        (ffl_is_matrix(join) && spec.precision == FFTFLOW_F32 && spec.channels > MOST_F32_INPUTS))
        return false;
    join->is_estimate = true;
    for (int64_t points = least_points; points <= ffl_min(most_points, 16 * least_points);
         points *= 2) {
        /* Past twice the least, a transform must leave most of the card free. */
        if (points > 2 * least_points &&
            spec.filters * points * ffl_point_bytes(&spec) > join->base.context->memory_bytes / 16)
            break;
        for (way how = WHOLE; how <= (ffl_is_matrix(join) && !is_bulk ? FOR_CUBLAS : IN_COLUMNS);
             how++) {
            if ((how == IN_COLUMNS && points < LEAST_LONG_POINTS) || !design(join, points, how))
                continue;

            /* cuBLAS is slow to load, and so is looked for only once it would win. */
            const double time = estimate_time(join);
            if (time < least_time && (how != FOR_CUBLAS || ffl_blas_is_present())) {
                least_time = time;
                best_points = points;
                best_way = how;
            }
        }
    }
    join->is_estimate = false;
    return best_points > 0 && design(join, best_points, best_way) &&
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
        const bool is_end = i == FFL_FIRST || i == FFL_LAST;

        if (phase->layout.points == 0)
            continue;
        FFL_TRY(ffl_make_twiddles(join, phase));
        FFL_TRY(ffl_make_table(join, phase, is_end ? 1 : join->points / join->columns,
                               phase->layout.points / radix + radix, is_end ? end_twist : row_twist,
                               &phase->twists));
    }
    return FFTFLOW_OK;
}
