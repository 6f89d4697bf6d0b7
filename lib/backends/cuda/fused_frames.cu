/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The STFT and its inverse in one kernel each. A real frame of 2N samples is transformed as N
 * complex ones, whose bins k and N - k together give bin k of the real transform.
 */
#include "backends/cuda/fft.cuh"

constexpr int LEAST_POINTS = 128;
constexpr int MOST_POINTS = 2048;
/* Thread blocks to a processor that keep it busy to the end of a launch. */
constexpr int BLOCKS_PER_PROCESSOR = 8;

template <int N>
static __global__ void __launch_bounds__(THREADS, 4) analyse(ffl_analyse_op op, ffl_fused fused)
{
    using shape = fft_shape<N>;
    constexpr int T = shape::threads;
    extern __shared__ float2 shared[];
    const unsigned frames = op.frames;
    const unsigned items = frames * (unsigned)op.from.ring.rows;
    const unsigned item = blockIdx.x * shape::per_block + threadIdx.x / T;
    const unsigned channel = min(item, items - 1) / frames;
    const unsigned frame = min(item, items - 1) % frames;
    const int thread = threadIdx.x % T;
    const int64_t start = op.position + frame * op.hop;
    float2 *cells = shared + threadIdx.x / T * shape::cells;
    float2 points[RADIX];

    if (source_holds(op.from, start, 2 * N)) {
        const ring_row<float> samples(op.from.ring, channel, start);
#pragma unroll
        for (int j = 0; j < RADIX; j++)
            points[j] = {samples[2 * (thread + j * T)], samples[2 * (thread + j * T) + 1]};
    } else {
        /* Through shared memory, so that this rare loop need not be unrolled. */
#pragma unroll 1
        for (int n = thread; n < N; n += T)
            cells[n] = {source_sample<float>(op.from, channel, start + 2 * n),
                        source_sample<float>(op.from, channel, start + 2 * n + 1)};
#pragma unroll
        for (int j = 0; j < RADIX; j++)
            points[j] = cells[thread + j * T];
    }
    sync_fft<N>();
#pragma unroll
    for (int j = 0; j < RADIX; j++) {
        const float2 window = __ldg((const float2 *)op.window + thread + j * T);
        points[j] = {points[j].x * window.x, points[j].y * window.y};
    }
    fft<N>(points, thread, cells, (const float2 *)fused.twiddles);
#pragma unroll
    for (int j = 0; j < RADIX; j++)
        cells[thread + j * T] = points[j];
    sync_fft<N>();
    if (item >= items)
        return;

    float2 *bins = (float2 *)op.spectra + (frame * op.from.ring.rows + channel) * (N + 1);
#pragma unroll
    for (int j = 0; j < RADIX; j++) {
        const int k = thread + j * T;
        const float2 mirror = conjugate(cells[(N - k) & (N - 1)]);
        const float2 even = points[j] + mirror;
        const float2 odd = (points[j] - mirror) * __ldg((const float2 *)fused.twists + k);
        bins[k] = {0.5F * (even.x + odd.y), 0.5F * (even.y - odd.x)};
    }
    if (thread == 0)
        bins[N] = {points[0].x - points[0].y, 0};
}

/* Leaves the windowed frame at the start of `cells`. */
template <int N>
static __device__ __forceinline__ void invert_frame(const float2 *bins, const float2 *window,
                                                    const ffl_fused &fused, float2 *cells)
{
    constexpr int T = fft_shape<N>::threads;
    const int thread = threadIdx.x % T;
    float2 points[RADIX];

#pragma unroll
    for (int j = 0; j < RADIX; j++) {
        const int k = thread + j * T;
        float2 bin = __ldg(bins + k);
        float2 mirror = conjugate(__ldg(bins + N - k));

        if (j == 0 && thread == 0)
            bin.y = mirror.y = 0;

        const float2 even = bin + mirror;
        const float2 odd = (bin - mirror) * conjugate(__ldg((const float2 *)fused.twists + k));
        points[j] = swapped({even.x - odd.y, even.y + odd.x});
    }
    fft<N>(points, thread, cells, (const float2 *)fused.twiddles);
#pragma unroll
    for (int j = 0; j < RADIX; j++) {
        const float2 weights = __ldg(window + thread + j * T);
        cells[thread + j * T] = {points[j].y * weights.x, points[j].x * weights.y};
    }
}

/*
 * A thread block has a stretch of one channel's frames, and takes them several at a time. The sums
 * that later frames will add to wait in `unfinished`, a ring of one frame. A stretch starts `early`
 * frames before its own, for their share of its first samples.
 */
template <int N>
static __global__ void __launch_bounds__(THREADS, 3)
    synthesise(ffl_synthesise_op op, ffl_fused fused, int stretch, int early)
{
    using shape = fft_shape<N>;
    constexpr int SIZE = 2 * N;
    static_assert(SIZE % THREADS == 0,
                  "each place of the ring must stay with one thread in a turn");
    extern __shared__ float2 shared[];
    float *unfinished = (float *)(shared + shape::per_block * shape::cells);
    const int hop = (int)op.hop;
    const int overhang = SIZE - hop;
    /* Frame numbers here are small enough for this to divide exactly. */
    const float per_hop = 1.0F / (float)hop;
    const int own_first = (int)blockIdx.x * stretch;
    const int first = max(0, own_first - early);
    const int end = min((int)op.frames, own_first + stretch);
    const ring_row<float> samples(op.to, blockIdx.y, op.position + (int64_t)first * hop);
    const int within = threadIdx.x / shape::threads;

    for (int i = threadIdx.x; i < overhang; i += THREADS)
        unfinished[i] = blockIdx.x == 0 && i < op.carried ? samples[i] : 0;
    for (int frame = first; frame < end; frame += shape::per_block) {
        const int count = min(shape::per_block, end - frame);
        const int64_t inverted = min(frame + within, end - 1);
        const int base = (frame - first) * hop;

        invert_frame<N>((const float2 *)op.spectra + (inverted * op.to.rows + blockIdx.y) * (N + 1),
                        (const float2 *)op.window, fused, shared + within * shape::cells);
        __syncthreads();
        for (int i = threadIdx.x; i < count * hop + overhang; i += THREADS) {
            const int oldest = i < SIZE ? 0 : (int)(((float)(i - SIZE) + 0.5F) * per_hop) + 1;
            const int newest = min(count - 1, (int)(((float)i + 0.5F) * per_hop));
            float &waiting = unfinished[(base + i) & (SIZE - 1)];
            float sum = i < overhang ? waiting : 0;

            for (int f = oldest; f <= newest; f++)
                sum += ((const float *)(shared + f * shape::cells))[i - f * hop];
            if (i >= count * hop && frame + count < op.frames)
                waiting = sum;
            else if (base + i >= (own_first - first) * hop)
                samples[base + i] = sum;
        }
        __syncthreads();
    }
}

template <int N>
constexpr int synthesis_bytes = fft_shape<N>::shared_bytes + 2 * N * sizeof(float);

template <int N>
static void launch_synthesis(const ffl_synthesise_op &op, const ffl_fused &fused,
                             cudaStream_t stream)
{
    const int early = (int)ffl_ceil_div(2 * N - op.hop, op.hop);
    const int64_t wanted =
        ffl_max(op.frames * op.to.rows / (BLOCKS_PER_PROCESSOR * fused.processors), 4 * early + 1);
    const int stretch = (int)ffl_round_up(wanted + early, fft_shape<N>::per_block) - early;
    const dim3 grid(ffl_ceil_div(op.frames, stretch), op.to.rows);

    synthesise<N><<<grid, THREADS, synthesis_bytes<N>, stream>>>(op, fused, stretch, early);
}

cudaError_t ffl_prepare_fused_frames(int64_t points, int most_shared_bytes, bool *is_usable)
{
    cudaError_t error = cudaSuccess;

    with_points<LEAST_POINTS, MOST_POINTS>(points, [&](auto size) {
        constexpr int N = decltype(size)::value;

        *is_usable = synthesis_bytes<N> <= most_shared_bytes;
        if (*is_usable)
            error = allow_shared_memory(analyse<N>, fft_shape<N>::shared_bytes);
        if (*is_usable && error == cudaSuccess)
            error = allow_shared_memory(synthesise<N>, synthesis_bytes<N>);
    });
    return error;
}

cudaError_t ffl_launch_fused_frames(const ffl_op *op, const ffl_fused *fused, cudaStream_t stream)
{
    with_points<LEAST_POINTS, MOST_POINTS>(fused->points, [&](auto size) {
        constexpr int N = decltype(size)::value;
        using shape = fft_shape<N>;

        if (op->kind == FFL_OP_ANALYSE) {
            const unsigned grid =
                ffl_ceil_div(op->analyse.from.ring.rows * op->analyse.frames, shape::per_block);
            analyse<N><<<grid, THREADS, shape::shared_bytes, stream>>>(op->analyse, *fused);
        } else {
            launch_synthesis<N>(op->synthesise, *fused, stream);
        }
    });
    return cudaGetLastError();
}
