/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A long frame's STFT, its inverse or both, by a cluster of thread blocks. Each transforms
 * TILE_STEPS of the COLUMNS, and combines or splits a share of the bins in the shared memory of
 * all. Takes those of frames.cuh and combine.cuh.
 */
#include "combine.cuh"
#include "frames.cuh"

constexpr int CLUSTER = COLUMNS / TILE_STEPS;
constexpr int ALL_BUTTERFLIES = TILE_CHANNELS * BUTTERFLIES;
/* Of each thread block: in whole warps, unless that takes another round. */
constexpr int MOST_SHARE = ceil_div(ALL_BUTTERFLIES, THREADS *CLUSTER) * THREADS;
constexpr int WARPS_SHARE = ceil_div(ALL_BUTTERFLIES, 32 * CLUSTER) * 32;
constexpr int SHARE = WARPS_SHARE < MOST_SHARE ? WARPS_SHARE : MOST_SHARE;

INLINE complex &in_cluster(int rank, int cell)
{
    complex *there = shared_cells;

    if (CLUSTER > 1)
        asm("mapa.u64 %0, %1, %2;" : "=l"(there) : "l"(shared_cells), "r"(rank));
    return there[cell];
}

/* A plain arrival first waits for all of the thread's writes, which takes longer. */
#if __CUDACC_VER_MAJOR__ >= 13
#define RELEASE_CELLS "fence.release.sync_restrict::shared::cta.cluster;"
#define ARRIVE "barrier.cluster.arrive.relaxed;"
#else
#define RELEASE_CELLS ""
#define ARRIVE "barrier.cluster.arrive;"
#endif

INLINE void arrive()
{
    if (CLUSTER > 1)
        asm volatile(ARRIVE ::: "memory");
}

INLINE void wait()
{
    if (CLUSTER > 1)
        asm volatile("barrier.cluster.wait;" ::: "memory");
}

/* With each thread block's writes to its own cells, or with those to the others' too. */
template <bool WROTE_OTHERS>
INLINE void sync_cluster()
{
    if (CLUSTER == 1)
        __syncthreads();
    else if (WROTE_OTHERS)
        asm volatile("barrier.cluster.arrive;" ::: "memory");
    else
        asm volatile(RELEASE_CELLS ARRIVE ::: "memory");
    wait();
}

extern "C" __global__ void __cluster_dims__(CLUSTER, 1, 1) __launch_bounds__(THREADS, LEAST_BLOCKS)
    kernel(const __grid_constant__ ffl_kernel_arguments arguments)
{
    const item outer(first_pass::own().transform);
    const item first(0);
    const int frame = (unsigned)first.number / COLUMNS;
    meter levels;

    if (frame >= arguments.steps)
        return;
    if constexpr (FORWARD) {
        complex held[HELD] = {};

        if (outer.channel < arguments.channels)
            load_frame(held, arguments, outer.channel, frame, (unsigned)outer.number % COLUMNS,
                       true);
        fft<UNTWISTED>(held, {(const complex *)arguments.twiddles});
        sort_bins(held);
    }
    if (!BACKWARD)
        levels.look_up(arguments.counters);
    sync_cluster<false>();
#pragma unroll 1
    for (unsigned i = threadIdx.x; i < SHARE; i += THREADS) {
        const unsigned index = blockIdx.x % CLUSTER * SHARE + i;
        const int channel = index / BUTTERFLIES;
        const auto in_column = [&](int column, int bin) -> complex & {
            return in_cluster(column / TILE_STEPS,
                              (column % TILE_STEPS * TILE_CHANNELS + channel) * PITCH + bin);
        };
        butterfly own = {arguments, (int)(index % BUTTERFLIES)};

        if (index >= ALL_BUTTERFLIES || first.channel + channel >= arguments.channels)
            break;
        own.run(first.channel + channel, frame, in_column, levels);
    }
    if constexpr (BACKWARD) {
        /* Not the same as above, which would then take registers throughout the loop. */
        complex held[HELD] = {};

        sync_cluster<true>();
        take_sorted_bins(held);
        invert_column(held, arguments);
    } else {
        /* No thread block may end while another reads its memory. */
        arrive();
        if (arguments.packs)
            levels.report(arguments.counters);
        wait();
    }
}
