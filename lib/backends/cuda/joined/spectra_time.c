/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The constants are a least-squares fit to the logarithms of 3,000 timings, of 250 drawn shapes on
 * H100s and H200s. Those of a cluster's size and of a run of samples are from 490 timings of long
 * frames, which are the slowest. An estimate is usually within a tenth.
 */
#include "backends/cuda/joined/spectra_time.h"

#include <math.h>

#include "backends/cuda/joined/frame_shape.h"

/* The processors that a cluster's thread blocks can be spread over. */
#define CLUSTER_PROCESSORS 16
/* Picoseconds for four bytes: what the factors multiply, and a pass through memory to combine. */
#define SCALE_TIME 0.27
#define COMBINE_TIME 1.7

/* Too few points on a processor cannot hide its waits, and too many leave it no cache. */
static double occupancy_factor(const ffl_cuda_join *join, const ffl_fft_layout *layout)
{
    const ffl_cuda_context *context = (const ffl_cuda_context *)join->base.context;
    const double tile = layout->tile_channels * layout->tile_steps;
    const double blocks = layout->least_blocks;
    const double filled = blocks * tile * layout->points *
                          (double)ffl_point_bytes(&join->base.spec) / context->most_shared_bytes;
    const double busy = ffl_layout_busy_share(layout, join->base.spec.channels);

    return pow(filled, -0.73) * pow(busy, -0.28) *
           exp(1.25 * filled + 0.47 / blocks + 12.0 / layout->threads);
}

static double transform_factor(const ffl_cuda_join *join, const ffl_fft_layout *layout)
{
    const int packing = ffl_frames_packing(join);
    /* As put_bins() does, for an exchange more. */
    const bool sorts =
        join->columns == 1 &&
        (layout->lanes < 16 || (packing == FFL_PACK_NEIGHBOURS && !ffl_layout_can_trade(layout)));

    return pow(layout->held, 0.095) *
           exp(0.156 * layout->passes + 0.12 * sorts + 0.31 * (packing == FFL_PACK_ODD) +
               (layout->suits_interleaved ? 4.35 : 3.05) / layout->sample_run);
}

/* Thread blocks that make up no whole cluster stay idle, as do threads with no butterfly. */
static double cluster_factor(const ffl_cuda_join *join, const ffl_fft_layout *layout)
{
    const int64_t places = (int64_t)CLUSTER_PROCESSORS * layout->least_blocks;
    const int64_t butterflies =
        ffl_ceil_div(layout->tile_channels * ffl_combining_butterflies(join), layout->cluster);

    return pow((double)layout->cluster, 0.13) *
           sqrt((double)places / (double)(places - places % layout->cluster)) *
           pow((double)ffl_round_up(butterflies, layout->threads) / (double)butterflies, 0.07) *
           exp(0.0014 * (double)ffl_combining_registers(join));
}

double ffl_spectra_time(const ffl_cuda_join *join)
{
    const ffl_join_spec *spec = &join->base.spec;
    const ffl_fft_layout *layout = &join->phases[FFL_MAIN].layout;
    double time = SCALE_TIME * occupancy_factor(join, layout) * transform_factor(join, layout);

    if (layout->cluster)
        time *= cluster_factor(join, layout);
    else if (join->columns > 1)
        time += COMBINE_TIME;
    return (time * (double)(2 * join->columns * layout->points) +
            ffl_unpacks_first(join) * FFL_CONVERT_TIME * (double)(spec->hop << spec->iq)) *
           ffl_format_size(spec->precision) / 4;
}
