/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "backends/cuda/joined/short_time.h"

#include "backends/cuda/joined/frames.h"

#define MOST_WAVES 8

/*
 * Every stretch but the first repeats some frames, and thread blocks run in waves, so this is the
 * length that ends the last wave soonest.
 */
static int64_t choose_stretch(const ffl_cuda_join *join, int64_t frames, int64_t early)
{
    const ffl_phase *phase = &join->phases[FFL_MAIN];
    const int64_t groups = ffl_ceil_div(join->base.spec.channels, phase->layout.tile_channels);
    const int64_t resident = ffl_kernel_resident_blocks(phase->kernel);
    int64_t best = 0;
    int64_t best_time = INT64_MAX;

    for (int64_t waves = 1; waves <= MOST_WAVES; waves++) {
        int64_t stretches = ffl_max(1, waves * resident / groups) * phase->layout.tile_steps;

        if (join->base.scratch_bytes > 0)
            stretches = ffl_min(stretches, ffl_most_stretches(join));

        const int64_t length = ffl_max(1, ffl_ceil_div(frames - early, stretches));
        const int64_t time = ffl_ceil_div(groups * stretches / phase->layout.tile_steps, resident) *
                             (length + early);
        if (time < best_time) {
            best = length;
            best_time = time;
        }
    }
    return best;
}

static fftflow_status synthesise(const ffl_cuda_join *join, ffl_kernel_arguments arguments,
                                 cudaStream_t stream)
{
    const ffl_phase *phase = &join->phases[FFL_MAIN];
    const int64_t early = ffl_ceil_div(join->base.spec.size, arguments.hop) - 1;

    arguments.stretch = (int)choose_stretch(join, arguments.steps, early);

    const int64_t stretches = ffl_max(1, ffl_ceil_div(arguments.steps - early, arguments.stretch));
    return ffl_phase_launch(
        phase, ffl_layout_grid(&phase->layout, arguments.channels, stretches, INT64_MAX), arguments,
        stream);
}

/* In turn, whichever of the phases the join has. */
static fftflow_status run_phases(const ffl_cuda_join *join, ffl_kernel_arguments arguments,
                                 cudaStream_t stream)
{
    const ffl_join_spec *spec = &join->base.spec;
    const int64_t values = ((arguments.steps - 1) * spec->hop + spec->size) << spec->iq;

    for (int i = 0; i < FFL_MOST_PHASES; i++) {
        const ffl_phase *phase = &join->phases[i];
        const ffl_fft_layout *layout = &phase->layout;
        /* Channels that share their cache lines run together too. */
        const int64_t slab = ffl_max(
            layout->suits_interleaved ? 1 : FFL_SLAB_FRAMES * join->columns, layout->tile_steps);
        ffl_grid grid = {ffl_ceil_div(ffl_combining_butterflies(join), FFL_STREAMING_THREADS),
                         arguments.channels, arguments.steps};

        if (!phase->kernel)
            continue;
        if (i == FFL_OVERLAP_ADD)
            grid =
                (ffl_grid){ffl_ceil_div(values, (int64_t)FFL_STREAMING_THREADS * FFL_SUMMED_VALUES),
                           arguments.channels, 1};
        else if (i != FFL_COMBINE)
            grid =
                ffl_layout_grid(layout, arguments.channels, arguments.steps * join->columns, slab);
        FFL_TRY(ffl_phase_launch(phase, grid, arguments, stream));
    }
    return FFTFLOW_OK;
}

static int64_t row_bytes(const ffl_join_spec *spec)
{
    const int64_t bins = spec->band_count ? spec->band_count : ffl_bin_count(spec->size, spec->iq);

    return bins * ffl_point_bytes(spec) >> (spec->kind == FFL_JOIN_FEATURES);
}

static ffl_kernel_arguments arguments_of(const ffl_frames_op *op, int64_t frame, int64_t channel)
{
    const ffl_cuda_join *join = (const ffl_cuda_join *)op->join;
    const ffl_join_spec *spec = &op->join->spec;
    const ffl_operand *gains = &op->gains;
    const int64_t steps = ffl_min(join->batch_steps, op->frames - frame);
    const int64_t overhang = spec->size - spec->hop;
    const int64_t position = op->position + frame * spec->hop;
    const ffl_ring_source to = {op->to.ring, position, position + steps * spec->hop + overhang};
    const int64_t gain_row = ffl_min(gains->first_row + frame, gains->rows - 1);
    ffl_kernel_arguments arguments = {
        .channels = (int)ffl_min(join->batch_channels, spec->channels - channel),
        .steps = (int)steps,
        .hop = (int)spec->hop,
        .counted = ffl_narrow(ffl_max(op->from.counted - position, frame > 0 ? overhang : 0)),
        .counters = (ffl_kernel_counters *)op->counters,
        .scratch = op->scratch,
        .packs = op->packs,
        .reflects = op->from.source.reflect,
        .origin = position,
        .row_stride = spec->channels,
        .window = op->window,
        .inverse_window = op->inverse_window,
        .column_twiddles = join->phases[FFL_COMBINE].twiddles,
        .gain_channels = gains->channels,
        .last_gain_row = gains->rows - 1 - gain_row,
        .bands = (const ffl_kernel_band *)op->bands,
        .weights = op->weights,
        .floor_db = op->floor_db,
        .carried = (int)(frame > 0 ? overhang : op->carried)};

    if (spec->kind != FFL_JOIN_SIGNAL)
        arguments.from =
            ffl_signal_argument(op->join, &op->from.source, &op->from.samples, position, channel);
    if (ffl_gives_signal(spec))
        arguments.to = ffl_signal_argument(op->join, &to, &op->to.samples, position, channel);
    if (op->spectra)
        arguments.spectra =
            (char *)op->spectra + (frame * spec->channels + channel) * row_bytes(spec);
    if (spec->has_gains)
        arguments.gains =
            (const char *)gains->values +
            (gain_row * gains->channels + (gains->channels > 1 ? channel : 0)) * row_bytes(spec);
    /* A cluster keeps no columns before them. */
    if (op->scratch)
        arguments.frames =
            (char *)op->scratch + (ffl_frames_cluster(join) ? 0 : op->join->scratch_bytes / 2);
    return arguments;
}

fftflow_status ffl_run_frames(const ffl_frames_op *op, cudaStream_t stream)
{
    const ffl_cuda_join *join = (const ffl_cuda_join *)op->join;
    const ffl_join_spec *spec = &op->join->spec;

    for (int64_t frame = 0; frame < op->frames; frame += join->batch_steps) {
        for (int64_t channel = 0; channel < spec->channels; channel += join->batch_channels)
            FFL_TRY((ffl_gives_signal(spec) && join->columns == 1 ? synthesise : run_phases)(
                join, arguments_of(op, frame, channel), stream));
    }
    return FFTFLOW_OK;
}
