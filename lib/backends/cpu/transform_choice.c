/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "backends/cpu/transform_choice.h"

#include <math.h>

#include "backends/cpu/fft.h"

#define LEAST_POINTS 64
#define MOST_POINTS (1 << 17)
/* A block is a whole number of these parts of its transform, and so has only small factors. */
#define PARTS 32
#define LEAST_BLOCK 32
/* A longer transform adds to the latency and to the memory, so it must save this much. */
#define WORTH_IT 0.95

/* Costs are in cycles, as measured, for a point of f32. */
#define LEVEL_COST 0.16
#define CALL_COST 150.0
#define PRODUCT_COST 0.25
#define CACHED_FILTER_COST 0.25
#define FILTER_COST 2.0
#define CACHE_BYTES (512 * FFL_KIB)

static double transform_cost(int64_t points, int64_t point_bytes)
{
    const double levels = log2((double)points);
    const double past_cache = fmax(0, log2((double)(4 * points * point_bytes) / CACHE_BYTES));

    return LEVEL_COST * (levels + 3 * past_cache) + CALL_COST / (double)points;
}

/* For a frame of output. */
static double cost_of(const ffl_join_spec *spec, ffl_block_choice choice)
{
    const int64_t point_bytes = (int64_t)2 * ffl_format_size(spec->precision);
    const int64_t block_bytes = choice.block * ffl_max(spec->channels, spec->outputs) *
                                (spec->iq ? point_bytes : point_bytes / 2);
    const double blocks_a_step =
        fmax(1, fmin((double)FFL_CPU_STEP_BYTES / (double)block_bytes, 32));
    const double paths = (double)(spec->kind == FFL_JOIN_PAIRS ? spec->outputs : spec->filters);
    const bool is_cached = spec->filters * choice.points * point_bytes <= CACHE_BYTES;
    const double point =
        (double)(spec->channels + spec->outputs) * transform_cost(choice.points, point_bytes) +
        paths * PRODUCT_COST +
        (double)spec->filters * (is_cached ? CACHED_FILTER_COST : FILTER_COST) / blocks_a_step;

    return point * (double)choice.points / (double)choice.block;
}

/* A later filter may need partitions of this size, and the library for any but a power of two. */
static int64_t longest_block(const ffl_join_spec *spec, int64_t length)
{
    const int64_t block = length - ffl_round_up(spec->taps - 1, length / PARTS);

    return spec->precision == FFTFLOW_F32 || ffl_fft_has_f64 ? block : ffl_ceil_pow2(block + 1) / 2;
}

ffl_block_choice ffl_choose_transform(const ffl_join_spec *spec)
{
    const int64_t frame_bytes =
        ffl_max(spec->channels, spec->outputs) * (ffl_format_size(spec->precision) << spec->iq);
    ffl_block_choice best = {0};
    double least = INFINITY;

    for (int64_t points = LEAST_POINTS; points <= MOST_POINTS; points *= 2) {
        const int64_t length = spec->iq ? points : 2 * points;
        const ffl_block_choice choice = {points,
                                         spec->block ? spec->block : longest_block(spec, length)};

        if (choice.block + spec->taps - 1 > length ||
            choice.block < ffl_max(LEAST_BLOCK, length / 4))
            continue;
        /* The largest slows a short clip and takes memory, so it must be needed, and fit well. */
        if (points == MOST_POINTS && (best.block >= length / 4 || choice.block < length / 2))
            break;
        if (best.points && choice.block * frame_bytes > 2 * FFL_CPU_STEP_BYTES)
            break;

        const double cost = cost_of(spec, choice);
        if (cost < WORTH_IT * least) {
            least = cost;
            best = choice;
        }
    }
    return best;
}
