/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Between a signal and the points of the first pass. A long transform is COLUMNS short ones, each
 * of every so many points. Takes those of fft.cuh, PACKING, COLUMNS, DECIMATION, and INPUT_STRIDE
 * and OUTPUT_STRIDE, the caller's frame strides, which are 0 for a side that has only a ring.
 */
#pragma once

#include "fft.cuh"
#include "packing.cuh"

constexpr bool IS_IQ = PACKING == FFL_PACK_IQ;
constexpr bool IS_ODD = PACKING == FFL_PACK_ODD;
constexpr int ROWS = IS_IQ ? 2 : 1;
constexpr int SPREAD = PACKING == FFL_PACK_NEIGHBOURS || IS_ODD ? 2 : 1;
/* How many samples after a point's real part its imaginary part is. */
constexpr int PART_GAP = PACKING == FFL_PACK_HALVES ? POINTS * COLUMNS : SPREAD - 1;
constexpr int LENGTH = (PART_GAP > 0 ? 2 : 1) * POINTS * COLUMNS - IS_ODD * POINTS;

/* The samples that a column's points advance by. */
constexpr int sample_of(int n)
{
    return n * (COLUMNS * SPREAD - IS_ODD);
}

/* That column starts a sample early, so as to stay within the row, and drops its real parts. */
INLINE bool is_half_empty(int column)
{
    return IS_ODD && column == COLUMNS - 1;
}

/* Where in its transform the thread's first sample is. */
INLINE int first_sample(int column)
{
    return column * SPREAD - is_half_empty(column) + sample_of(first_pass::own().index);
}

/* Calls `work(value, at, row)` for each real number that the thread holds, `at` after its first. */
template <typename function>
INLINE void each_value(complex (&held)[HELD], function work)
{
    each_point<first_pass>(held, [&](complex &point, int n) {
        work(point.x, sample_of(n), 0);
        if (PACKING != FFL_PACK_ALONE)
            work(point.y, sample_of(n) + PART_GAP, IS_IQ);
    });
}

struct range {
    int begin;
    unsigned length;

    __forceinline__ range(int begin, int end) : begin(begin), length(max(0, end - begin))
    {
    }

    __forceinline__ bool holds(int at) const
    {
        return (unsigned)(at - begin) < length;
    }
};

/* One channel of a signal, from the position `start` on. */
template <int STRIDE>
struct channel_view {
    real *samples;
    real *ring;
    long long capacity;
    int wrap;

    __forceinline__ channel_view(const ffl_kernel_signal &signal, int channel, int start)
        : samples((real *)signal.samples +
                  (channel * signal.channel_stride + (long long)start * STRIDE) * ROWS),
          ring((real *)signal.ring + channel * ROWS * signal.capacity + start),
          capacity(signal.capacity), wrap(signal.wrap - start)
    {
    }

    __forceinline__ real &in_place(int at, int row) const
    {
        return samples[(long long)at * (STRIDE * ROWS) + row];
    }

    __forceinline__ real &in_ring(int at, int row) const
    {
        return (at < wrap ? ring + row * capacity : ring + (row - 1) * capacity)[at];
    }
};

static __noinline__ real mirrored_sample(const ffl_kernel_arguments &arguments, int channel, int at,
                                         int row)
{
    const ffl_kernel_signal &from = arguments.from;
    const channel_view<INPUT_STRIDE> view(from, channel, 0);
    const long long end = arguments.origin + from.end;
    const long long period = end > 1 ? 2 * (end - 1) : 1;
    const long long position = arguments.origin + at;
    const long long phase = (position < 0 ? -position : position) % period;
    const int mirrored = (int)((phase < end ? phase : period - phase) - arguments.origin);
    const real value = INPUT_STRIDE && mirrored >= from.samples_begin ? view.in_place(mirrored, row)
                                                                      : view.in_ring(mirrored, row);

    return is_finite(value) ? value : 0;
}

/* Through local memory, so that this rare loop need not be unrolled. */
INLINE void mirror_ends(complex (&held)[HELD], const ffl_kernel_arguments &arguments, int channel,
                        int start)
{
    const range inside(arguments.from.begin - start, arguments.from.end - start);
    complex mirrored[HELD];

#pragma unroll 1
    for (int i = 0; i < HELD; i++) {
        const int at = start + sample_of(point_number(i));

        if (point_number(i) >= 0)
            mirrored[i] = {mirrored_sample(arguments, channel, at, 0),
                           mirrored_sample(arguments, channel, at + PART_GAP, IS_IQ)};
    }
    each_point<first_pass>(held, [&](complex &point, int n) {
        if (!inside.holds(sample_of(n)))
            point.x = mirrored[&point - held].x;
        if (PACKING != FFL_PACK_ALONE && !inside.holds(sample_of(n) + PART_GAP))
            point.y = mirrored[&point - held].y;
    });
}

/* Where all the values are side by side in the caller's memory, or in a ring. */
template <int STRIDE, bool HAS_PAIRS>
INLINE void load_whole(complex (&held)[HELD], const real *from, long long row_step)
{
    if (HAS_PAIRS && !IS_ODD && (IS_IQ || (unsigned long long)from % sizeof(complex) == 0)) {
        each_point<first_pass>(held, [&](complex &point, int n) {
            point = read_only((const complex *)(from + (long long)sample_of(n) * STRIDE));
        });
    } else {
        each_value(held, [&](real &value, int at, int row) {
            value = __ldg(from + row * row_step + (long long)at * STRIDE);
        });
    }
}

INLINE void drop_non_finite(complex (&held)[HELD], ffl_kernel_counters *counters, int counted)
{
    real sums[2] = {};
    unsigned long long count = 0;

    each_point<first_pass>(held, [&](complex &point, int) {
        sums[0] += point.x;
        sums[1] += point.y;
    });
    if (is_finite(sums[0] + sums[1]))
        return;
    each_value(held, [&](real &value, int at, int) {
        count += !is_finite(value) && at >= counted;
        value = is_finite(value) ? value : 0;
    });
    atomicAdd(&counters->non_finite, count);
}

/* Loads a column of a step's transform. It counts what no earlier step reads, if it `counts`. */
template <bool MAY_REFLECT>
INLINE void load_signal(complex (&held)[HELD], const ffl_kernel_arguments &arguments, int channel,
                        int step, int column, bool counts)
{
    const ffl_kernel_signal &from = arguments.from;
    const int first = step * arguments.hop;
    const int start = first + first_sample(column);
    const channel_view<INPUT_STRIDE> view(from, channel, start);
    const int ring_end = INPUT_STRIDE ? from.samples_begin : from.end;

    if (INPUT_STRIDE && first >= ring_end && first + LENGTH <= from.end) {
        load_whole<INPUT_STRIDE * ROWS, IS_IQ || (SPREAD == 2 && INPUT_STRIDE == 1)>(
            held, view.samples, 1);
    } else if (!INPUT_STRIDE && first >= from.begin && first + LENGTH <= from.end &&
               (first >= from.wrap || first + LENGTH <= from.wrap)) {
        load_whole<1, SPREAD == 2>(held, view.ring - (first >= from.wrap ? view.capacity : 0),
                                   view.capacity);
    } else {
        const range in_place(ring_end - start, from.end - start);
        const range in_ring(from.begin - start, ring_end - start);

        each_value(held, [&](real &value, int at, int row) {
            value = INPUT_STRIDE && in_place.holds(at) ? __ldg(&view.in_place(at, row)) : 0;
        });
        if (first < ring_end && in_ring.length > 0) {
            each_value(held, [&](real &value, int at, int row) {
                if (in_ring.holds(at))
                    value = __ldg(&view.in_ring(at, row));
            });
        }
        if (MAY_REFLECT && arguments.reflects && (first < from.begin || first + LENGTH > from.end))
            mirror_ends(held, arguments, channel, start);
    }
    if (is_half_empty(column))
        each_point<first_pass>(held, [&](complex &point, int) { point.x = 0; });
    if (INPUT_STRIDE) {
        const int newest = step > 0 ? first + LENGTH - arguments.hop : first;
        drop_non_finite(held, arguments.counters,
                        counts ? max(newest, arguments.counted) - start : LENGTH);
    }
}

/* Where a result goes that is `at` after a thread's first, if it is kept. */
constexpr int place_of(int at)
{
    return ceil_div(at, DECIMATION);
}

/* Stores the samples from `begin` up to `end` of a column of a step's transform. */
INLINE void store_signal(complex (&held)[HELD], const ffl_kernel_arguments &arguments, int channel,
                         int step, int column, int begin, int end, meter &levels)
{
    const ffl_kernel_signal &to = arguments.to;
    const int origin = step * arguments.hop + (DECIMATION > 1 ? arguments.phase : 0);
    const unsigned time = origin + first_sample(column);
    const int start = time / DECIMATION;
    const int first = place_of(origin + begin) - start;
    const int last = place_of(origin + end) - start;
    const channel_view<OUTPUT_STRIDE> view(to, channel, start);
    const range all(max(first, to.begin - start), min(last, to.end - start));
    range in_place(max(first, to.samples_begin - start),
                   OUTPUT_STRIDE ? min(last, to.samples_end - start) : -LENGTH);
    const auto goes_to = [&](range places, int at) {
        return at < end && time % DECIMATION == place_of(at) * DECIMATION - at &&
               places.holds(place_of(at));
    };

    if (OUTPUT_STRIDE && IS_IQ) {
        each_point<first_pass>(held, [&](complex &point, int n) {
            if (goes_to(in_place, sample_of(n))) {
                (complex &)view.in_place(place_of(sample_of(n)), 0) = point;
                levels.add(point.x);
                levels.add(point.y);
            }
        });
    } else if (OUTPUT_STRIDE) {
        each_value(held, [&](real &value, int at, int row) {
            if (goes_to(in_place, at)) {
                view.in_place(place_of(at), row) = value;
                levels.add(value);
            }
        });
    }
    if (OUTPUT_STRIDE && levels.has_overflowed()) {
#pragma unroll 1
        for (int i = 0; i < 2 * HELD; i++) {
            const int at = sample_of(point_number(i / 2)) + i % 2 * PART_GAP;

            if (point_number(i / 2) >= 0 && goes_to(in_place, at))
                saturate(&view.in_place(place_of(at), IS_IQ ? i % 2 : 0), arguments.counters);
        }
    }
    if (!OUTPUT_STRIDE || in_place.length < all.length) {
        /* Or the usual path above would spill its comparisons for this one. */
        in_place.begin += arguments.zero;
        each_value(held, [&](real &value, int at, int row) {
            if (goes_to(all, at) && !(OUTPUT_STRIDE && in_place.holds(place_of(at))))
                view.in_ring(place_of(at), row) = value;
        });
    }
}
