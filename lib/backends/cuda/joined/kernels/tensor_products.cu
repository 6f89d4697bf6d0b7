/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The product of operands.cuh on tensor cores, which multiply fragments of 16 outputs, 8 steps and
 * 8 inputs. A warp has one piece of the bins, and WARP_OUTPUTS by WARP_STEPS of the tile.
 */
#include "operands.cuh"

constexpr int TILE_PIECES = BINS / PIECE;
constexpr int TALL = WARP_OUTPUTS / 16;
constexpr int WIDE = WARP_STEPS / 8;
static_assert(DEPTH == 8);

struct alignas(16) piece {
    complex bins[PIECE];
};

/* A thread's share of a fragment. In f32 a value is the sum of two 11-bit TF32 numbers. */
template <int COUNT>
struct fragment {
    real high[COUNT];
    real low[COUNT];

    __forceinline__ void set(int i, real value)
    {
        high[i] = sizeof(real) == 4 ? __uint_as_float((__float_as_uint(value) + 0x1000) & ~0x1fff)
                                    : value;
        low[i] = value - high[i];
    }
};

INLINE void mma(float (&sums)[4], const float (&a)[4], const float (&b)[2])
{
    asm("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, "
        "{%8, %9}, {%0, %1, %2, %3};"
        : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
        : "r"(__float_as_uint(a[0])), "r"(__float_as_uint(a[1])), "r"(__float_as_uint(a[2])),
          "r"(__float_as_uint(a[3])), "r"(__float_as_uint(b[0])), "r"(__float_as_uint(b[1])));
}

INLINE void mma(double (&sums)[4], const double (&a)[4], const double (&b)[2])
{
    asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5, %6, %7}, "
        "{%8, %9}, {%0, %1, %2, %3};"
        : "+d"(sums[0]), "+d"(sums[1]), "+d"(sums[2]), "+d"(sums[3])
        : "d"(a[0]), "d"(a[1]), "d"(a[2]), "d"(a[3]), "d"(b[0]), "d"(b[1]));
}

/* Adds a b + c d. Tensor cores truncate their sums in f32, so there each chunk starts from zero. */
INLINE void add_products(real (&sums)[4], const fragment<4> &a, const fragment<2> &b,
                         const fragment<4> &c, const fragment<2> &d)
{
    if constexpr (sizeof(real) == 8) {
        mma(sums, a.high, b.high);
        mma(sums, c.high, d.high);
    } else {
        real part[4] = {};

        mma(part, a.low, b.high);
        mma(part, a.high, b.low);
        mma(part, c.low, d.high);
        mma(part, c.high, d.low);
        mma(part, a.high, b.high);
        mma(part, c.high, d.high);
#pragma unroll
        for (int i = 0; i < 4; i++)
            sums[i] += part[i];
    }
}

/* A thread's place in a fragment is a row of 8 and a column of 4. */
struct thread_sums {
    int row = threadIdx.x % 32 / 4;
    int column = threadIdx.x % 4;
    int own_piece = threadIdx.x / 32 % TILE_PIECES;
    int output = threadIdx.x / 32 / TILE_PIECES % (TILE_OUTPUTS / WARP_OUTPUTS) * WARP_OUTPUTS;
    int step = threadIdx.x / 32 / TILE_PIECES / (TILE_OUTPUTS / WARP_OUTPUTS) * WARP_STEPS;
    real x[TALL][WIDE][PIECE][4] = {};
    real y[TALL][WIDE][PIECE][4] = {};

    /* Of the chunk's first four inputs, or with `half` of its last four. */
    __forceinline__ piece load(const complex *cells, int inputs, int first_row, int half) const
    {
        const int input = column + 4 * half;
        const piece *rows = (const piece *)(cells + input * INPUT_PITCH) + own_piece;

        return input < inputs ? rows[(first_row + row) * TILE_PIECES] : piece{};
    }

    /* Copies that were all started at once would hold up the arithmetic. */
    template <typename function>
    __forceinline__ void add_chunk(const complex *cells, int inputs, function fetch)
    {
        fragment<4> filter_x[TALL][PIECE];
        fragment<4> filter_y[TALL][PIECE];

#pragma unroll
        for (int i = 0; i < 4 * TALL; i++) {
            const piece values = load(cells, inputs, output + i / 4 * 16 + i % 2 * 8, i / 2 % 2);

#pragma unroll
            for (int bin = 0; bin < PIECE; bin++) {
                filter_x[i / 4][bin].set(i % 4, values.bins[bin].x);
                filter_y[i / 4][bin].set(i % 4, values.bins[bin].y);
            }
        }
#pragma unroll
        for (int s = 0; s < WIDE; s++) {
            const piece values[] = {load(cells, inputs, TILE_OUTPUTS + step + 8 * s, 0),
                                    load(cells, inputs, TILE_OUTPUTS + step + 8 * s, 1)};

            fetch(s, WIDE);
#pragma unroll
            for (int bin = 0; bin < PIECE; bin++) {
                fragment<2> signal_x;
                fragment<2> signal_y;
                fragment<2> minus_y;

#pragma unroll
                for (int half = 0; half < 2; half++) {
                    signal_x.set(half, values[half].bins[bin].x);
                    signal_y.set(half, values[half].bins[bin].y);
                    minus_y.high[half] = -signal_y.high[half];
                    minus_y.low[half] = -signal_y.low[half];
                }
#pragma unroll
                for (int o = 0; o < TALL; o++) {
                    add_products(x[o][s][bin], filter_x[o][bin], signal_x, filter_y[o][bin],
                                 minus_y);
                    add_products(y[o][s][bin], filter_x[o][bin], signal_y, filter_y[o][bin],
                                 signal_x);
                }
            }
        }
    }

    /* The padding keeps both the writers and the readers out of each other's banks. */
    INLINE piece &result(int own_piece, int output, int step)
    {
        return ((piece *)shared_cells)[(own_piece * TILE_OUTPUTS + output) * (TILE_STEPS + 1) +
                                       2 * own_piece + step];
    }

    __forceinline__ void share() const
    {
#pragma unroll
        for (int i = 0; i < TALL * WIDE * 4; i++) {
            const int o = i / 4 / WIDE;
            const int s = i / 4 % WIDE;
            piece values;

#pragma unroll
            for (int bin = 0; bin < PIECE; bin++)
                values.bins[bin] = {x[o][s][bin][i % 4], y[o][s][bin][i % 4]};
            result(own_piece, output + 16 * o + i / 2 % 2 * 8 + row,
                   step + 8 * s + 2 * column + i % 2) = values;
        }
    }
};

extern "C" __global__ void __launch_bounds__(THREADS, LEAST_BLOCKS)
    kernel(const ffl_kernel_arguments arguments)
{
    const tile own(arguments);
    thread_sums sums;

    each_chunk(arguments, own, [&](const complex *cells, int inputs, auto fetch) {
        sums.add_chunk(cells, inputs, fetch);
    });
    /* Through shared memory, so that a warp stores whole runs of bins. */
    __syncthreads();
    sums.share();
    __syncthreads();
#pragma unroll 4
    for (int i = threadIdx.x; i < TILE_OUTPUTS * TILE_STEPS * TILE_PIECES; i += THREADS) {
        const int output = i / TILE_PIECES / TILE_STEPS;
        const int step = i / TILE_PIECES % TILE_STEPS;

        own.store(arguments, output, step, i % TILE_PIECES * PIECE,
                  sums.result(i % TILE_PIECES, output, step));
    }
}
