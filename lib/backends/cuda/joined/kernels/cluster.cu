/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The STFT of a long frame by a cluster of thread blocks. Each transforms TILE_STEPS of the
 * COLUMNS, and then combines a share of the bins from the shared memory of all. Takes those of
 * frames.cuh.
 */
#include "combine.cuh"
#include "frames.cuh"

constexpr int CLUSTER = COLUMNS / TILE_STEPS;
constexpr int ALL_BUTTERFLIES = TILE_CHANNELS * BUTTERFLIES;
/* Of each thread block, in whole warps. */
constexpr int SHARE = ceil_div(ALL_BUTTERFLIES, 32 * CLUSTER) * 32;

INLINE complex in_cluster(int rank, int cell)
{
    const complex *there = shared_cells;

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
#define WAIT "barrier.cluster.wait;"

extern "C" __global__ void __cluster_dims__(CLUSTER, 1, 1) __launch_bounds__(THREADS, LEAST_BLOCKS)
    kernel(const __grid_constant__ ffl_kernel_arguments arguments)
{
    const item outer(first_pass::own().transform);
    const item first(0);
    const int frame = (unsigned)first.number / COLUMNS;
    complex held[HELD] = {};
    meter levels;

    if (frame >= arguments.steps)
        return;
    if (outer.channel < arguments.channels)
        load_frame(held, arguments, outer.channel, frame, (unsigned)outer.number % COLUMNS, true);
    fft<UNTWISTED>(held, {(const complex *)arguments.twiddles});
    sort_bins(held);
    levels.look_up(arguments.counters);
    if (CLUSTER > 1)
        asm volatile(RELEASE_CELLS ARRIVE WAIT ::: "memory");
    else
        __syncthreads();
#pragma unroll 1
    for (unsigned i = threadIdx.x; i < SHARE; i += THREADS) {
        const unsigned index = blockIdx.x % CLUSTER * SHARE + i;
        const int channel = index / BUTTERFLIES;
        butterfly own = {arguments, (int)(index % BUTTERFLIES)};

        if (index >= ALL_BUTTERFLIES || first.channel + channel >= arguments.channels)
            break;
        own.combine([&](int column, int bin) {
            return in_cluster(column / TILE_STEPS,
                              (column % TILE_STEPS * TILE_CHANNELS + channel) * PITCH + bin);
        });
        own.give(first.channel + channel, frame, levels);
    }
    /* No thread block may end while another reads its memory. */
    if (CLUSTER > 1)
        asm volatile(ARRIVE ::: "memory");
    if (arguments.packs)
        levels.report(arguments.counters);
    if (CLUSTER > 1)
        asm volatile(WAIT ::: "memory");
}
