/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The inverse STFT at a hop of HOP: of `spectra`, or if FORWARD of the signal's own frames, times
 * any gains. A transform's threads walk along a stretch of one channel. The sums that later frames
 * will add to wait in shared memory, or in `scratch` unless SHARES_SUMS. A stretch's first EARLY
 * frames belong to the one before, and only start the sums.
 */
#include "frames.cuh"
#include "spectrum.cuh"

constexpr int OVERHANG = LENGTH - HOP;
constexpr int EARLY = ceil_div(OVERHANG, HOP);
/* The values that a warp has side by side lie so: each row, and each parity, is a plane. */
constexpr int PLANE = ceil_div(OVERHANG, SPREAD);

INLINE int sum_index(int at, int row)
{
    return SPREAD == 2 ? (at & 1) * PLANE + (at >> 1) : row * PLANE + at;
}

/*
 * From bins k and POINTS - k of the frame's points, if FORWARD, to those of the points to invert.
 * k is n after the thread's index, so that every address is a constant away from one of these.
 */
struct pair_shaper {
    int index;
    spectrum<BINS> low;
    spectrum<BINS> high;
    const complex *roots;

    __forceinline__ pair_shaper(int index, const spectrum<BINS> &bins, const complex *roots)
        : index(index), low(bins.from(index)), high(bins.from(POINTS - index)),
          roots(afresh(roots + index))
    {
    }

    __forceinline__ void operator()(complex &bin, complex &mirror, int n) const
    {
        const complex root = read_only(roots + n);

        mirror = conjugate(mirror);
        if (FORWARD)
            untangle(bin, mirror, root);
        bin = low.at(n, bin);
        mirror = high.conjugate_at(-n, mirror);
        if (n == 0 && index == 0)
            bin.y = mirror.y = 0;
        tangle(bin, mirror, root);
        mirror = conjugate(mirror);
    }
};

/* The same for the bin that is its own mirror. */
INLINE complex shape_middle(complex bin, const spectrum<BINS> &bins)
{
    return bins.conjugate_at(POINTS / 2, bin) * (real)(FORWARD ? 4 : 2);
}

INLINE void shape_by_trading(complex (&held)[HELD], const spectrum<BINS> &bins,
                             const complex *roots)
{
    const int index = threadIdx.x % LANES;
    const pair_shaper shape(index, bins, roots);
    complex &middle = own_bin(held, BINS_A_LANE / 2);
    complex earlier = {};

#pragma unroll
    for (int m = 0; m < BINS_A_LANE / 2; m++) {
        complex mirror = FORWARD ? fetch_mirror(held, m) : complex{};

        shape(own_bin(held, m), mirror, m * LANES);
        mirror = trade(mirror);
        if (m > 0)
            own_bin(held, BINS_A_LANE - m) = index == 0 ? mirror : earlier;
        earlier = mirror;
    }
    middle = index == 0 ? shape_middle(middle, bins) : earlier;
}

INLINE void shape_in_cells(complex (&held)[HELD], const spectrum<BINS> &bins, const complex *roots)
{
    const lane own = last_pass::own();
    const pair_shaper shape(own.index, bins, roots);
    complex *cells = own.cells();

    if (FORWARD)
        sort_bins(held);
    sync_lanes();
    own.share<PAIRS>([&](int round, int k) {
        complex bin = cells[k];
        complex mirror = cells[k > 0 ? POINTS - k : 0];

        shape(bin, mirror, round * LANES);
        cells[k] = bin;
        cells[POINTS - k] = mirror;
        if (POINTS % 2 == 0 && k == 0)
            cells[POINTS / 2] = shape_middle(cells[POINTS / 2], bins);
    });
    sync_lanes();
    take_sorted_bins(held);
}

/* From the bins of the frame's points, if FORWARD, to those of the points to invert. */
INLINE void shape_bins(complex (&held)[HELD], const spectrum<BINS> &bins, const complex *roots)
{
    if constexpr (PACKING != FFL_PACK_NEIGHBOURS || (FORWARD && !HAS_GAINS)) {
        each_point<last_pass>(held, [&](complex &bin, int n) {
            const int k = last_pass::own().index + n;

            bin = PACKING != FFL_PACK_ALONE || k < BINS ? bins.at(k, bin)
                                                        : bins.conjugate_at(POINTS - k, bin);
        });
    } else if constexpr (TRADES_MIRRORS) {
        shape_by_trading(held, bins, roots);
    } else {
        shape_in_cells(held, bins, roots);
    }
}

/* From one way to the other, where they fit in registers. */
constexpr bool KEEPS_TWIDDLES = !FORWARD || (sizeof(real) == 4 && (PASSES - 1) * HELD <= 32);

/* The window has the scale of a real inverse, and this is what shape_bins() lacks of that. */
constexpr real SCALE = PACKING != FFL_PACK_NEIGHBOURS || !FORWARD ? 1 : (HAS_GAINS ? 0.5 : 2);

extern "C" __global__ void __launch_bounds__(THREADS, LEAST_BLOCKS)
    kernel(const __grid_constant__ ffl_kernel_arguments arguments)
{
    const fft_tables tables = {(const complex *)arguments.twiddles};
    const lane own = first_pass::own();
    const item outer(own.transform);
    const item inner(last_pass::own().transform);
    const int first = outer.number * arguments.stretch;
    const int first_kept = outer.number > 0 ? first + EARLY : 0;
    const int end = outer.channel < arguments.channels && first_kept < arguments.steps
                        ? min(arguments.steps, first + arguments.stretch + EARLY)
                        : 0;
    const channel_view<0> output(arguments.to, outer.channel, 0);
    real *sums =
        SHARES_SUMS
            ? (real *)(shared_cells + TILE * PITCH) + own.transform * SUMS_PITCH
            : (real *)arguments.scratch +
                  ((long long)(blockIdx.y * gridDim.x + blockIdx.x) * TILE + own.transform) *
                      SUMS_PITCH;
    real *own_sums = sums + own.index;
    meter levels;

    for (int i = own.index; i < ROWS * OVERHANG; i += LANES) {
        const bool is_carried = end > 0 && outer.number == 0 && i / ROWS < arguments.carried;
        sums[sum_index(i / ROWS, i % ROWS)] = is_carried ? output.in_ring(i / ROWS, i % ROWS) : 0;
    }
#pragma unroll 1
    for (int turn = 0; turn < min(arguments.stretch + EARLY, arguments.steps); turn++) {
        const int frame = first + turn;
        complex held[HELD] = {};

        if (FORWARD && frame < end)
            load_frame(held, arguments, outer.channel, frame, 0, frame >= first_kept);
        /* Only after this does the compiler know that a warp shuffles as one. */
        if (TRADES_MIRRORS && (HAS_GAINS || !FORWARD))
            __syncthreads();
        else if (!FORWARD && PACKING != FFL_PACK_NEIGHBOURS)
            sync_lanes();
        if (FORWARD)
            fft<UNTWISTED>(held, tables.again());
        shape_bins(
            held,
            spectrum<BINS>(arguments, min(inner.channel, arguments.channels - 1),
                           min(inner.number * arguments.stretch + turn, arguments.steps - 1)),
            (const complex *)arguments.twists);
        each_point<last_pass>(held, [&](complex &bin, int) { bin = swapped(bin); });
        fft_backward<UNTWISTED>(held, {KEEPS_TWIDDLES ? afresh(tables.twiddles)
                                                      : reloaded(tables.twiddles, arguments)});
        each_point<first_pass>(held, [&](complex &point, int) { point = swapped(point); });
        apply_window(held, arguments.inverse_window, 0);
        each_value(held, [&](real &value, int at, int row) {
            value = fma(value, SCALE,
                        first_sample(0) + at < OVERHANG ? own_sums[sum_index(at, row)] : (real)0);
        });
        sync_lanes();
        if (frame < end) {
            each_value(held, [&](real &value, int at, int row) {
                if (first_sample(0) + at >= HOP)
                    own_sums[sum_index(at - HOP, row)] = value;
            });
        }
        if (frame < end && frame >= first_kept)
            store_signal(held, arguments, outer.channel, frame, 0, 0, HOP, levels);
    }
    if (OUTPUT_STRIDE)
        levels.look_up(arguments.counters);
    sync_lanes();
    for (int i = own.index; end == arguments.steps && i < ROWS * OVERHANG; i += LANES)
        output.in_ring(end * HOP + i / ROWS, i % ROWS) = sums[sum_index(i / ROWS, i % ROWS)];
    if (OUTPUT_STRIDE)
        levels.report(arguments.counters);
}
