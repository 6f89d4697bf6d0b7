/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What follows from the design of a join of frames, for those who weigh it and launch it. */
#ifndef FFL_CUDA_JOINED_FRAME_SHAPE_H
#define FFL_CUDA_JOINED_FRAME_SHAPE_H

#include "backends/cuda/joined/join.h"

#define FFL_STREAMING_THREADS 128
#define FFL_SUMMED_VALUES 8
/* Frames of a channel that run together, so that they find what they share in the cache. */
#define FFL_SLAB_FRAMES 32

enum {
    FFL_MAIN,
    /* For long frames. A cluster has no kernel for the first, but uses its twiddles. */
    FFL_COMBINE,
    FFL_COLUMNS_BACK,
    FFL_OVERLAP_ADD,
};

static inline bool ffl_gives_signal(const ffl_join_spec *spec)
{
    return spec->kind == FFL_JOIN_ROUND_TRIP || spec->kind == FFL_JOIN_SIGNAL;
}

static inline int ffl_frames_packing(const ffl_cuda_join *join)
{
    const ffl_join_spec *spec = &join->base.spec;

    if (spec->iq)
        return FFL_PACK_IQ;
    if (spec->size % 2 == 0)
        return FFL_PACK_NEIGHBOURS;
    return join->radix > 1 ? FFL_PACK_ODD : FFL_PACK_ALONE;
}

static inline int64_t ffl_column_points(const ffl_cuda_join *join)
{
    return join->points / join->radix;
}

/* Whether the thread that combines bin k of the columns takes its mirror too. */
static inline bool ffl_combines_mirrors(const ffl_cuda_join *join)
{
    return ffl_frames_packing(join) == FFL_PACK_NEIGHBOURS ||
           ffl_frames_packing(join) == FFL_PACK_ODD;
}

/* Of the pass that combines a frame's columns. */
static inline int64_t ffl_combining_butterflies(const ffl_cuda_join *join)
{
    return ffl_combines_mirrors(join) ? ffl_column_points(join) / 2 + 1 : ffl_column_points(join);
}

/* The points that each of them holds. */
static inline int64_t ffl_combining_points(const ffl_cuda_join *join)
{
    return join->columns << ffl_combines_mirrors(join);
}

static inline int64_t ffl_combining_registers(const ffl_cuda_join *join)
{
    return ffl_combining_points(join) * ffl_point_bytes(&join->base.spec) / 4;
}

/* The thread blocks that share a frame's columns, or 0. */
static inline int ffl_frames_cluster(const ffl_cuda_join *join)
{
    return join->phases[FFL_MAIN].layout.cluster;
}

static inline bool ffl_unpacks_first(const ffl_cuda_join *join)
{
    return join->base.spec.input == FFL_INTERLEAVED && !join->base.reads_in_place;
}

#endif
