/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "backends/cuda/joined/overlap_save.h"

#include "backends/cuda/joined/convolution.h"
#include "backends/cuda/joined/products.h"

#define MOST_BATCH 32768
#define SLAB_TILES 4

static fftflow_status launch_end(const ffl_cuda_join *join, int end,
                                 const ffl_kernel_arguments *arguments, cudaStream_t stream)
{
    const ffl_phase *phase = &join->phases[end];
    /* Channels that share cache lines go side by side, but a filter should stay in the cache. */
    const int64_t slab = !phase->layout.suits_interleaved && !join->is_bin_major
                             ? INT64_MAX
                             : phase->layout.tile_steps * (int64_t)SLAB_TILES;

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
            .spectra = (char *)op->filters + (op->first + first) *
                                                 (join->is_bin_major ? 1 : join->points) *
                                                 ffl_point_bytes(&join->base.spec),
            .row_stride = op->join->spec.filters,
            .keeps_spectra = true};

        FFL_TRY(launch_end(join, FFL_FIRST, &arguments, stream));
        FFL_TRY(launch_rows(join, FFL_ROWS, &arguments, stream));
    }
    return FFTFLOW_OK;
}

static fftflow_status run_batch(const ffl_cuda_join *join, ffl_kernel_arguments arguments,
                                cudaStream_t stream)
{
    const int64_t outputs = join->base.spec.outputs;

    arguments.row_stride = ffl_spectrum_rows(join, arguments.channels);
    FFL_TRY(launch_end(join, FFL_FIRST, &arguments, stream));
    FFL_TRY(launch_rows(join, FFL_ROWS, &arguments, stream));
    if (ffl_is_matrix(join)) {
        arguments.scratch = (char *)arguments.spectra + join->points *
                                                            ffl_point_bytes(&join->base.spec) *
                                                            arguments.row_stride * arguments.steps;
        FFL_TRY(ffl_run_products(join, &join->phases[FFL_PRODUCTS], &arguments, stream));
        arguments.row_stride = ffl_spectrum_rows(join, outputs);
        arguments.spectra = arguments.scratch;
        arguments.channels = (int)outputs;
        FFL_TRY(launch_rows(join, FFL_ROWS_BACK, &arguments, stream));
    }
    return join->phases[FFL_LAST].kernel ? launch_end(join, FFL_LAST, &arguments, stream)
                                         : FFTFLOW_OK;
}

fftflow_status ffl_run_overlap_save(const ffl_overlap_save_op *op, cudaStream_t stream)
{
    const ffl_cuda_join *join = (const ffl_cuda_join *)op->join;
    const ffl_join *base = op->join;
    const ffl_ring_source to = {op->to.ring, op->begin, op->end};
    const int64_t decimation = ffl_decimation(join);
    const int64_t first = (op->begin * decimation + op->delay) / base->block;
    const int64_t end = ffl_ceil_div((op->end - 1) * decimation + op->delay + 1, base->block);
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
                        ffl_signal_argument(base, &to, &op->to.samples,
                                            ffl_floor_div(start - op->delay, decimation), channel),
                    .phase = (int)ffl_modulo(start - op->delay, decimation),
                    .counters = (ffl_kernel_counters *)op->counters,
                    .spectra = op->scratch,
                    .filters = (const char *)op->filters +
                               channel * filter_stride * ffl_point_bytes(&join->base.spec),
                    .filter_stride = filter_stride,
                    .scale = op->scale / (double)join->points},
                stream));
    }
    return FFTFLOW_OK;
}
