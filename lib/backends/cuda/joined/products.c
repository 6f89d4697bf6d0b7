/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "backends/cuda/joined/products.h"

#include <math.h>

#define PRODUCT_STAGES 3
#define STAGE_KIB 20
#define PRODUCT_THREADS 256
#define THREAD_OUTPUTS 4
#define OUTPUT_LANES 8
#define STEP_LANES 4

/* As in kernels/tensor_products.cu. */
#define FRAGMENT_OUTPUTS 16
#define FRAGMENT_STEPS 8
#define FRAGMENT_INPUTS 8
#define PIECE_BYTES 16
#define TILE_PIECES 4

/* For a path. cuBLAS has f64 matrix units on the cards where f64 is fast. */
#define KERNEL_TIME 0.115
#define LIBRARY_TIME 0.072
#define LIBRARY_F64_TIME 0.04
#define LIBRARY_TILE 32
#define TENSOR_TIME 0.059
#define TENSOR_F64_TIME 0.041
/* To bring one into a tile. */
#define OPERAND_TIME 1.05
/* A warp's other work for a chunk, in fragments, and that to start and end a tile, in inputs. */
#define CHUNK_OVERHEAD 1.6
#define TILE_OVERHEAD 16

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

/* The constants of kernels/operands.cuh. `padding` is the cells between a chunk's inputs. */
static ffl_kernel_spec operands_spec(const ffl_cuda_join *join, const char *file, ffl_grid tile,
                                     int64_t depth, int64_t padding)
{
    const ffl_join_spec *spec = &join->base.spec;
    const int64_t pitch = (tile.x + tile.y) * tile.z + padding;
    ffl_kernel_spec made = {file, spec->precision,
                            .shared_bytes =
                                (int)(PRODUCT_STAGES * depth * pitch * ffl_point_bytes(spec))};

    ffl_define(&made, "POINTS", join->points);
    ffl_define(&made, "INPUTS", spec->channels);
    ffl_define(&made, "OUTPUTS", spec->outputs);
    ffl_define(&made, "TILE_OUTPUTS", tile.x);
    ffl_define(&made, "TILE_STEPS", tile.y);
    ffl_define(&made, "BINS", tile.z);
    ffl_define(&made, "DEPTH", depth);
    ffl_define(&made, "INPUT_PITCH", pitch);
    ffl_define(&made, "STAGES", PRODUCT_STAGES);
    return made;
}

/* For four bytes of every channel, where each place of a tile takes `time` for each input. */
static double padded_time(const ffl_cuda_join *join, int64_t steps, ffl_grid tile, int64_t inputs,
                          double time)
{
    const int64_t padded_steps =
        steps / join->batch_steps * ffl_round_up(join->batch_steps, tile.y) +
        ffl_round_up(steps % join->batch_steps, tile.y);

    return time * (double)(inputs * ffl_round_up(join->base.spec.outputs, tile.x)) *
           (double)padded_steps / (double)steps;
}

static void design_plain(ffl_cuda_join *join, ffl_phase *phase, int64_t all_steps)
{
    const ffl_join_spec *spec = &join->base.spec;
    const sharing outputs = share_out(spec->outputs, OUTPUT_LANES, THREAD_OUTPUTS);
    const int64_t most_lanes = ffl_min(
        STEP_LANES, PRODUCT_THREADS * ffl_point_bytes(&join->base.spec) / 32 / outputs.lanes);
    const sharing steps =
        share_out(join->batch_steps, most_lanes, 64 / ffl_point_bytes(&join->base.spec));
    const int64_t bins = ffl_min(PRODUCT_THREADS / outputs.lanes / steps.lanes, 64);
    const ffl_grid tile = {outputs.lanes * outputs.each, steps.lanes * steps.each, bins};
    const int64_t input_bytes = (tile.x + tile.y) * bins * ffl_point_bytes(&join->base.spec);
    const int64_t depth = ffl_clamp((int64_t)STAGE_KIB * FFL_KIB / input_bytes, 1,
                                    ffl_min(8, ffl_ceil_div(spec->channels, PRODUCT_STAGES)));
    const int threads = (int)(outputs.lanes * steps.lanes * bins);

    join->base.method = "a matrix product at each bin";
    join->product_tile = tile;
    join->product_time = padded_time(join, all_steps, tile, spec->channels, KERNEL_TIME);
    phase->spec = operands_spec(join, "products.cu", tile, depth, 0);
    phase->spec.threads = threads;
    phase->spec.least_blocks = 2 * PRODUCT_THREADS / threads;
    ffl_define(&phase->spec, "OUTPUT_LANES", outputs.lanes);
    ffl_define(&phase->spec, "STEP_LANES", steps.lanes);
}

/* How the warps that have one piece of the bins lie in a tile. */
typedef struct warp_grid {
    int64_t outputs;
    int64_t steps;
    int most_fragments; /* of sums, that a warp then has registers for */
    int blocks;         /* to a processor */
    double slowness;    /* as measured */
} warp_grid;

/* Takes the place of the design so far, if it is faster. A warp has `tall` by `wide` fragments. */
static void try_tensor_cores(ffl_cuda_join *join, ffl_phase *phase, int64_t all_steps,
                             const warp_grid *warps, int64_t tall, int64_t wide)
{
    const ffl_join_spec *spec = &join->base.spec;
    const int most_shared_bytes = ((const ffl_cuda_context *)join->base.context)->most_shared_bytes;
    const int64_t piece = PIECE_BYTES / ffl_point_bytes(spec);
    const ffl_grid tile = {warps->outputs * tall * FRAGMENT_OUTPUTS,
                           warps->steps * wide * FRAGMENT_STEPS, TILE_PIECES * piece};
    const double computing = padded_time(
        join, all_steps, tile, ffl_round_up(spec->channels, FRAGMENT_INPUTS) + TILE_OVERHEAD,
        (spec->precision == FFTFLOW_F32 ? TENSOR_TIME : TENSOR_F64_TIME) * warps->slowness *
            (1 + CHUNK_OVERHEAD / (double)(tall * wide)));
    /* Each column of tiles reads all the filters, and each row of them all the spectra. */
    const double loading =
        padded_time(join, all_steps, (ffl_grid){1, tile.y}, spec->channels,
                    OPERAND_TIME / (double)tile.y) +
        OPERAND_TIME * (double)(spec->channels * ffl_ceil_div(spec->outputs, tile.x));
    const double time = fmax(computing, loading);
    ffl_kernel_spec trial = operands_spec(join, "tensor_products.cu", tile, FRAGMENT_INPUTS, piece);

    /* The sums pass through the same memory. */
    trial.shared_bytes =
        (int)ffl_max(trial.shared_bytes, (tile.x * (tile.y + 1) + 2) * TILE_PIECES * PIECE_BYTES);
    if (time >= join->product_time || warps->blocks * trial.shared_bytes > most_shared_bytes)
        return;
    trial.threads = (int)(32 * TILE_PIECES * warps->outputs * warps->steps);
    trial.least_blocks = warps->blocks;
    ffl_define(&trial, "WARP_OUTPUTS", tall * FRAGMENT_OUTPUTS);
    ffl_define(&trial, "WARP_STEPS", wide * FRAGMENT_STEPS);
    join->base.method = "a matrix product at each bin, on tensor cores";
    join->product_tile = tile;
    join->product_time = time;
    phase->spec = trial;
}

void ffl_design_products(ffl_cuda_join *join, ffl_phase *phase, int64_t steps)
{
    static const warp_grid grids[] = {
        {1, 1, 8, 2, 0.94}, {2, 1, 8, 1, 1}, {1, 2, 8, 1, 1}, {3, 1, 6, 1, 0.89}};
    const ffl_join_spec *spec = &join->base.spec;

    if (join->is_bin_major) {
        join->base.method = "a cuBLAS product at each bin";
        /* Starting and ending a tile is as much work for cuBLAS as this many more inputs. */
        join->product_time = padded_time(
            join, steps, (ffl_grid){LIBRARY_TILE, LIBRARY_TILE}, spec->channels + LIBRARY_TILE,
            spec->precision == FFTFLOW_F32 ? LIBRARY_TIME : LIBRARY_F64_TIME);
        return;
    }
    design_plain(join, phase, steps);
    /* Older cards lack the f64 instruction, and most gain little from TF32. */
    if (!ffl_is_hopper(join))
        return;
    for (const warp_grid *warps = grids; warps < grids + FFL_COUNT(grids); warps++) {
        for (int64_t tall = 1; tall <= warps->most_fragments / 4; tall++) {
            for (int64_t wide = 1; tall * wide <= warps->most_fragments; wide++)
                try_tensor_cores(join, phase, steps, warps, tall, wide);
        }
    }
}

fftflow_status ffl_run_products(const ffl_cuda_join *join, const ffl_phase *phase,
                                const ffl_kernel_arguments *arguments, cudaStream_t stream)
{
    const ffl_join_spec *spec = &join->base.spec;
    const ffl_grid tile = join->product_tile;

    if (join->is_bin_major)
        return ffl_blas_multiply(
            join->blas,
            &(ffl_products){.precision = spec->precision,
                            .count = (int)join->points,
                            .inputs = (int)spec->channels,
                            .outputs = (int)spec->outputs,
                            .steps = arguments->steps,
                            .filters = arguments->filters,
                            .from = arguments->spectra,
                            .from_pitch = (int)ffl_spectrum_rows(join, spec->channels),
                            .to = arguments->scratch,
                            .to_pitch = (int)ffl_spectrum_rows(join, spec->outputs)},
            stream);

    const int64_t tiles =
        ffl_ceil_div(spec->outputs, tile.x) * ffl_ceil_div(arguments->steps, tile.y);
    return ffl_phase_launch(phase, (ffl_grid){tiles * (join->points / tile.z), 1, 1}, *arguments,
                            stream);
}
