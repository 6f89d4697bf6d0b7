/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A mixed-radix FFT by decimation in frequency, whose passes exchange points in place in shared
 * memory. A thread block does a tile of transforms. layout.h says what these are, which it takes:
 * POINTS, PASSES, RADIX_0 to RADIX_3, LANES, TILE_CHANNELS, TILE_STEPS, FIRST_ACROSS, REST_ACROSS,
 * FIRST_PITCH, PITCH, THREADS and LEAST_BLOCKS.
 *
 * A butterfly b of the first pass holds the points b, b + POINTS / radix, ..., and one of the last
 * pass holds the bins of the same pattern.
 */
#pragma once

#include "dft.cuh"

constexpr int TILE = TILE_CHANNELS * TILE_STEPS;
/* The last warp may be short. Threads that filled it up would put a branch around every step. */
static_assert(THREADS == TILE * LANES);

extern __shared__ complex shared_cells[];

/* A thread's transform within the tile, and its place among that transform's threads. */
struct lane {
    int transform;
    int index;

    __forceinline__ explicit lane(bool is_across, bool steps_first = false)
        : transform(is_across ? threadIdx.x % TILE : threadIdx.x / LANES),
          index(is_across ? threadIdx.x / TILE : threadIdx.x % LANES)
    {
        if (is_across && steps_first)
            transform = threadIdx.x % TILE_STEPS * TILE_CHANNELS + threadIdx.x % TILE / TILE_STEPS;
    }

    __forceinline__ complex *cells() const
    {
        return shared_cells + transform * PITCH;
    }

    /* Calls `work(round, i)` for this thread's share of the i below COUNT. */
    template <int COUNT, typename function>
    __forceinline__ void share(function work) const
    {
        constexpr int WHOLE_ROUNDS = COUNT / LANES;

#pragma unroll
        for (int round = 0; round < WHOLE_ROUNDS; round++)
            work(round, index + round * LANES);
        if (COUNT % LANES > 0 && index < COUNT % LANES)
            work(WHOLE_ROUNDS, index + WHOLE_ROUNDS * LANES);
    }
};

/* Waits for the other threads of the transform. */
INLINE void sync_lanes()
{
    if (32 % LANES == 0 && !FIRST_ACROSS && !REST_ACROSS)
        __syncwarp();
    else
        __syncthreads();
}

/* A transform of the tile: which channel it has, and which of that channel's transforms. */
struct item {
    int channel;
    int number;

    __forceinline__ explicit item(int transform)
        : channel(blockIdx.y * TILE_CHANNELS + transform % TILE_CHANNELS),
          number((blockIdx.z * gridDim.x + blockIdx.x) * TILE_STEPS + transform / TILE_CHANNELS)
    {
    }
};

constexpr int radix_of(int pass)
{
    return pass == 0 ? RADIX_0 : (pass == 1 ? RADIX_1 : (pass == 2 ? RADIX_2 : RADIX_3));
}

constexpr int product_before(int pass)
{
    return pass == 0 ? 1 : product_before(pass - 1) * radix_of(pass - 1);
}

constexpr int twiddles_before(int pass)
{
    return pass == 0 ? 0 : twiddles_before(pass - 1) + POINTS / product_before(pass - 1);
}

constexpr int most_held(int pass)
{
    const int held = ceil_div(POINTS / radix_of(pass), LANES) * radix_of(pass);

    return pass == 0 || held > most_held(pass - 1) ? held : most_held(pass - 1);
}

constexpr int HELD = most_held(PASSES - 1);

template <int P>
struct pass {
    static constexpr int RADIX = radix_of(P);
    static constexpr int DONE = product_before(P);
    static constexpr int REST = POINTS / DONE / RADIX;
    static constexpr int BUTTERFLIES = POINTS / RADIX;
    static constexpr int CELL_STEP = P == 0 ? FIRST_PITCH : REST;
    static constexpr int TWIDDLES = twiddles_before(P);

    INLINE lane own()
    {
        return lane(P == 0 ? FIRST_ACROSS : REST_ACROSS, P > 0);
    }

    /* Where the passes before this one leave the bin `done`, whose digits they have reversed. */
    INLINE int cell_of_bin(unsigned done)
    {
        if constexpr (P == 0)
            return 0;
        else
            return pass<P - 1>::cell_of_bin(done % pass<P - 1>::DONE) +
                   done / pass<P - 1>::DONE * pass<P - 1>::CELL_STEP;
    }

    /* Calls `work(points, butterfly)` for each of the thread's butterflies. */
    template <typename function>
    INLINE void each(complex (&held)[HELD], function work)
    {
        own().template share<BUTTERFLIES>(
            [&](int round, int butterfly) { work(held + round * RADIX, butterfly); });
    }

    template <bool WRITES>
    INLINE void exchange(complex (&held)[HELD])
    {
        each(held, [&](complex *points, unsigned butterfly) {
            complex *cells = own().cells() + cell_of_bin(REST == 1 ? butterfly : butterfly % DONE) +
                             (REST == 1 ? 0 : butterfly / DONE);
#pragma unroll
            for (int j = 0; j < RADIX; j++) {
                if (WRITES)
                    cells[j * CELL_STEP] = points[j];
                else
                    points[j] = cells[j * CELL_STEP];
            }
        });
    }
};

using first_pass = pass<0>;
using last_pass = pass<PASSES - 1>;

/* A factor for each point that turns at a steady rate, which the first pass takes in. */
enum twisting {
    UNTWISTED,
    QUARTER_TURN, /* over the transform */
    ANY_TWIST,
};

struct fft_tables {
    const complex *twiddles;
    /* That of each first butterfly's first point. For ANY_TWIST, what each later point adds. */
    const complex *twists;

    __forceinline__ fft_tables again() const
    {
        return {afresh(twiddles), afresh(twists)};
    }
};

template <twisting TWIST>
INLINE void twist(complex *points, const fft_tables &tables)
{
    constexpr int R = first_pass::RADIX;
    constexpr roots<4 * R, R> quarter;

#pragma unroll
    for (int j = 1; j < R && TWIST != UNTWISTED; j++)
        points[j] =
            points[j] * (TWIST == ANY_TWIST ? read_only(tables.twists + first_pass::REST + j)
                                            : complex{quarter.cosines[j], -quarter.sines[j]});
}

template <int P, twisting TWIST>
INLINE void twiddle(complex *points, unsigned butterfly, const fft_tables &tables)
{
    using own = pass<P>;
    constexpr bool TWISTED = P == 0 && TWIST != UNTWISTED;
    const complex *table = tables.twiddles + own::TWIDDLES + butterfly / own::DONE;

    if constexpr (own::REST > 1 && (P == 0 || own::REST * own::RADIX > 512)) {
        twiddle_by_fours<own::RADIX, TWISTED>(
            points, table, own::REST, TWISTED ? read_only(tables.twists + butterfly) : complex{});
    } else if constexpr (own::REST > 1) {
#pragma unroll
        for (int j = 1; j < own::RADIX; j++)
            points[j] = points[j] * read_only(table + j * own::REST);
    }
}

/* Every thread of the block must call these. A thread writes only cells that it last read. */
template <twisting TWIST, int P = 0>
INLINE void fft(complex (&held)[HELD], const fft_tables &tables)
{
    pass<P>::each(held, [&](complex *points, int butterfly) {
        if (P == 0)
            twist<TWIST>(points, tables);
        dft<pass<P>::RADIX>(points);
        twiddle<P, TWIST>(points, butterfly, tables);
    });
    if constexpr (P + 1 < PASSES) {
        pass<P>::template exchange<true>(held);
        sync_lanes();
        pass<P + 1>::template exchange<false>(held);
        fft<TWIST, P + 1>(held, tables);
    }
}

/* The same steps backward, which on swapped() values is the inverse, unscaled. */
template <twisting TWIST, int P = PASSES - 1>
INLINE void fft_backward(complex (&held)[HELD], const fft_tables &tables)
{
    pass<P>::each(held, [&](complex *points, int butterfly) {
        twiddle<P, TWIST>(points, butterfly, tables);
        dft<pass<P>::RADIX>(points);
        if (P == 0)
            twist<TWIST>(points, tables);
    });
    if constexpr (P > 0) {
        pass<P>::template exchange<true>(held);
        sync_lanes();
        pass<P - 1>::template exchange<false>(held);
        fft_backward<TWIST, P - 1>(held, tables);
    }
}

/*
 * Calls `work(point, n)` for each of a thread's points in the first pass, or bins in the last. It
 * is number n counting from the thread's own index, so that every n is a constant.
 */
template <typename own, typename function>
INLINE void each_point(complex (&held)[HELD], function work)
{
    own::own().template share<own::BUTTERFLIES>([&](int round, int) {
#pragma unroll
        for (int j = 0; j < own::RADIX; j++)
            work(held[round * own::RADIX + j], round * LANES + j * own::BUTTERFLIES);
    });
}

/* The same n of the first pass's `held[i]`, for loops that are too rare to unroll; or -1. */
INLINE int point_number(int i)
{
    const int butterfly = i / first_pass::RADIX * LANES;

    return first_pass::own().index + butterfly < first_pass::REST
               ? butterfly + i % first_pass::RADIX * first_pass::REST
               : -1;
}
