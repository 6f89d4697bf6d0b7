/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "backends/cuda/joined/products.h"

#include <math.h>

#define PRODUCT_STAGES 3
#define STAGE_KIB 20
#define PRODUCT_THREADS 256
#define THREAD_OUTPUTS 4
#define OUTPUT_LANES 8
#define STEP_LANES 4

/* For a path. cuBLAS has f64 matrix units on the cards where f64 is fast. */
#define KERNEL_TIME 0.115
#define LIBRARY_TIME 0.072
#define LIBRARY_F64_TIME 0.04
#define LIBRARY_TILE 32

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

void ffl_design_products(ffl_cuda_join *join, ffl_phase *phase)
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

    if (join->is_bin_major)
        return;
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

double ffl_estimate_products(const ffl_cuda_join *join, int64_t steps)
{
    const ffl_join_spec *spec = &join->base.spec;
    const ffl_grid tile =
        join->is_bin_major ? (ffl_grid){LIBRARY_TILE, LIBRARY_TILE} : join->product_tile;
    const int64_t padded_steps =
        steps / join->batch_steps * ffl_round_up(join->batch_steps, tile.y) +
        ffl_round_up(steps % join->batch_steps, tile.y);
    const int64_t places = ffl_round_up(spec->outputs, tile.x) * padded_steps;
    const double library_time = spec->precision == FFTFLOW_F32 ? LIBRARY_TIME : LIBRARY_F64_TIME;
    /* Starting and ending a tile is as much work for cuBLAS as this many more inputs. */
    const int64_t inputs = spec->channels + (join->is_bin_major ? LIBRARY_TILE : 0);

    return (join->is_bin_major ? library_time : KERNEL_TIME) * (double)inputs * (double)places /
           (double)steps;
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
