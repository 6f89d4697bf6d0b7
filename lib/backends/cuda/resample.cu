/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The filters of resampling. Each keeps its sums in registers, and its inputs in shared memory. */
#include "backends/cuda/shift.cuh"
#include "backends/resampling.h"

constexpr int WARP = 32;
constexpr int WARPS = 4;
constexpr int BLOCK = WARPS * WARP;
/* What a kernel may take without asking. */
constexpr int SHARED_BYTES = 48 * 1024;

/* What one instruction loads. */
template <typename real>
struct alignas(16) packet {
    static constexpr int size = 16 / sizeof(real);
    real at[size];
};

/* Up to `count` places of a row from a position, of which only those in [begin, end) exist. */
template <typename real>
struct alignas(16) ring_span {
    real *start;
    unsigned short first;
    unsigned short length;
    int until_wrap;

    static __device__ ring_span of(const ffl_ring &ring, int64_t row, int64_t position, int count,
                                   int64_t begin, int64_t end)
    {
        const int first = (int)ffl_clamp(begin - position, 0, count);
        const int length = (int)ffl_clamp(end - position, first, count) - first;
        const ring_row<real> samples(ring, row, position + first);

        return {samples.start, (unsigned short)first, (unsigned short)length, samples.until_wrap};
    }

    __device__ bool has(int place) const
    {
        return (unsigned)(place - first) < length;
    }

    __device__ real &at(int place, int64_t capacity) const
    {
        return (place - first < until_wrap ? start : start - capacity)[place - first];
    }
};

/*
 * Decimation by a whole factor. The input is dealt into `factor` phases, and each is an ordinary
 * FIR filter. A thread has consecutive outputs, so it slides a window of registers along the phase,
 * and loads one new sample for each tap.
 */
template <typename real>
struct decimation {
    /* An odd count of packets keeps the threads in different banks. */
    static constexpr int packets = 3;
    static constexpr int per_thread = packets * packet<real>::size;
    static constexpr int tile = BLOCK * per_thread;

    int factor;
    int taps;  /* of each phase, in whole packets */
    int pitch; /* from one phase's samples to the next's */

    explicit decimation(const ffl_polyphase &bank)
        : factor((int)(bank.advance / bank.period)),
          taps((int)ffl_round_up(ffl_ceil_div(2 * bank.reach, factor), packet<real>::size)),
          pitch((int)ffl_round_up(tile + taps, WARP) + per_thread)
    {
    }

    int shared_bytes() const
    {
        return factor * (pitch + taps) * (int)sizeof(real);
    }
};

template <typename real>
static __device__ __forceinline__ void deal_phases(const ffl_resample_op &op,
                                                   const decimation<real> &shape, int64_t first,
                                                   int outputs, real *phases)
{
    constexpr int AT_ONCE = 13;
    /* A thread stays with one phase if the threads at work are a multiple of the factor. */
    const int stride = BLOCK / shape.factor;
    const int length = (int)ffl_round_up(outputs, shape.per_thread) + shape.taps;
    const int count = length * shape.factor;
    const auto span =
        ring_span<real>::of(op.from.ring, blockIdx.y, first * shape.factor - op.polyphase.reach + 1,
                            count, op.from.begin, op.from.end);
    const bool is_plain = span.length == count && span.until_wrap >= count;
    real *to = phases + threadIdx.x % shape.factor * shape.pitch;
    int place = threadIdx.x;

    if (place >= stride * shape.factor)
        return;
    for (int n = place / shape.factor; n < length; n += AT_ONCE * stride) {
        real values[AT_ONCE];

        if (is_plain) {
#pragma unroll
            for (int i = 0; i < AT_ONCE; i++, place += stride * shape.factor)
                values[i] = place < count ? span.start[place] : 0;
        } else {
#pragma unroll
            for (int i = 0; i < AT_ONCE; i++, place += stride * shape.factor)
                values[i] = span.has(place) ? span.at(place, op.from.ring.capacity) : 0;
        }
#pragma unroll
        for (int i = 0; i < AT_ONCE; i++) {
            if (n + i * stride < length)
                to[n + i * stride] = values[i];
        }
    }
}

/* The same for a tuner, whose row is I or Q of the shifted input. */
template <typename real>
static __device__ __forceinline__ void deal_shifted(const ffl_resample_op &op,
                                                    const decimation<real> &shape, int64_t first,
                                                    int outputs, real *phases)
{
    constexpr int AT_ONCE = 7;
    const bool takes_iq = op.from.ring.rows == op.to.rows;
    const int stride = BLOCK / shape.factor;
    const int length = (int)ffl_round_up(outputs, shape.per_thread) + shape.taps;
    const int64_t position = first * shape.factor - op.polyphase.reach + 1;
    const auto span = ring_span<real>::of(op.from.ring, blockIdx.y / 2 << takes_iq, position,
                                          length * shape.factor, op.from.begin, op.from.end);
    real *to = phases + threadIdx.x % shape.factor * shape.pitch;

    if (threadIdx.x >= stride * shape.factor)
        return;
    for (int n = threadIdx.x / shape.factor; n < length; n += AT_ONCE * stride) {
        const int first_place = n * shape.factor + threadIdx.x % shape.factor;
        cplx<real> values[AT_ONCE] = {};

#pragma unroll
        for (int i = 0; i < AT_ONCE; i++) {
            const int place = first_place + i * stride * shape.factor;

            if (span.has(place)) {
                const real *sample = &span.at(place, op.from.ring.capacity);
                values[i] = {*sample, takes_iq ? sample[op.from.ring.capacity] : 0};
            }
        }
#pragma unroll
        for (int i = 0; i < AT_ONCE; i++) {
            const int place = first_place + i * stride * shape.factor;
            const cplx<real> shifted = values[i] * phasor_at<real>(op.oscillator, position + place);

            if (n + i * stride < length)
                to[n + i * stride] = blockIdx.y % 2 ? shifted.y : shifted.x;
        }
    }
}

/* Adds a packet of taps. The window is a ring of registers, and TURN is where it starts. */
template <int TURN, typename real, int PACKETS, int SUMS>
static __device__ __forceinline__ void slide(const packet<real> *samples, const packet<real> *taps,
                                             packet<real> (&window)[PACKETS], real (&sums)[SUMS])
{
    constexpr int SIZE = packet<real>::size;
    const packet<real> own = taps[TURN];

    window[(TURN + PACKETS - 1) % PACKETS] = samples[TURN + PACKETS - 1];
#pragma unroll
    for (int k = 0; k < SIZE; k++) {
#pragma unroll
        for (int i = 0; i < SUMS; i++)
            sums[i] += own.at[k] * window[(TURN + (i + k) / SIZE) % PACKETS].at[(i + k) % SIZE];
    }
}

template <typename real, int SUMS>
static __device__ __forceinline__ void
filter_phase(const packet<real> *samples, const packet<real> *taps, int packets, real (&sums)[SUMS])
{
    static_assert(decimation<real>::packets == 3);
    packet<real> window[4] = {samples[0], samples[1], samples[2]};

    for (; packets >= 4; packets -= 4, samples += 4, taps += 4) {
        slide<0>(samples, taps, window, sums);
        slide<1>(samples, taps, window, sums);
        slide<2>(samples, taps, window, sums);
        slide<3>(samples, taps, window, sums);
    }
    if (packets > 0)
        slide<0>(samples, taps, window, sums);
    if (packets > 1)
        slide<1>(samples, taps, window, sums);
    if (packets > 2)
        slide<2>(samples, taps, window, sums);
}

template <typename real, bool SHIFTS = false>
static __global__ void __launch_bounds__(BLOCK, 8)
    decimate(ffl_resample_op op, decimation<real> shape)
{
    constexpr int SUMS = decimation<real>::per_thread;
    extern __shared__ float4 shared[];
    real *phases = (real *)shared;
    real *taps = phases + shape.factor * shape.pitch;
    const int64_t done = (int64_t)blockIdx.x * shape.tile;
    const int outputs = (int)ffl_min(shape.tile, op.frames - done);
    real sums[SUMS] = {};

    /* Every output has the taps of the bank's first. */
    for (int k = threadIdx.x; k < shape.factor * shape.taps; k += BLOCK)
        taps[k % shape.factor * shape.taps + k / shape.factor] =
            k < 2 * op.polyphase.reach ? ((const real *)op.taps)[k * FFL_PHASE_GROUP] : 0;
    if constexpr (SHIFTS)
        deal_shifted(op, shape, op.position + done, outputs, phases);
    else
        deal_phases(op, shape, op.position + done, outputs, phases);
    __syncthreads();
    for (int phase = 0; phase < shape.factor && threadIdx.x * SUMS < outputs; phase++)
        filter_phase((const packet<real> *)(phases + phase * shape.pitch + threadIdx.x * SUMS),
                     (const packet<real> *)(taps + phase * shape.taps),
                     shape.taps / packet<real>::size, sums);
    __syncthreads();

    /* Through shared memory, so that a warp stores neighbours. */
#pragma unroll
    for (int i = 0; i < SUMS; i++)
        ((packet<real> *)phases)[threadIdx.x * shape.packets + i / packet<real>::size]
            .at[i % packet<real>::size] = sums[i];
    __syncthreads();

    const ring_row<real> results(op.to, blockIdx.y, op.position + done);
#pragma unroll
    for (int i = 0; i < SUMS; i++) {
        const int n = i * BLOCK + threadIdx.x;

        if (n < outputs)
            results[n] = phases[n];
    }
}

/*
 * Any other bank, as a matrix product. A line is one period of one row. A thread block has some
 * lines and a group of outputs for each warp, and goes along the lines a warp's width at a time.
 */
template <typename real>
struct bank_tile {
    static constexpr int per_thread = packet<real>::size;
    static constexpr int lines = WARP * per_thread;
    static constexpr int pitch = WARP + packet<real>::size;

    alignas(16) real samples[lines * pitch];
    alignas(16) real taps[WARPS][WARP * FFL_PHASE_GROUP];
    ring_span<real> inputs[lines];
    ring_span<real> outputs[lines];
};

/* Loads the places from `first` of each line, and the warp's taps from `first_tap`. */
template <typename real>
static __device__ __forceinline__ void load_slice(const ffl_resample_op &op, bank_tile<real> &tile,
                                                  int first, const real *taps, int first_tap,
                                                  int width)
{
    constexpr int ROW = FFL_PHASE_GROUP / packet<real>::size;
    constexpr int AT_ONCE = 16;
    const int lane = threadIdx.x % WARP;
    const int warp = threadIdx.x / WARP;

#pragma unroll
    for (int i = 0; i < ROW; i++) {
        const int index = first_tap * ROW + i * WARP + lane;

        ((packet<real> *)tile.taps[warp])[i * WARP + lane] =
            index >= 0 && index < width * ROW ? ((const packet<real> *)taps)[index]
                                              : packet<real>{};
    }
#pragma unroll 1
    for (int line = warp; line < tile.lines; line += AT_ONCE * WARPS) {
        real values[AT_ONCE];

#pragma unroll
        for (int i = 0; i < AT_ONCE; i++) {
            const ring_span<real> span = tile.inputs[line + i * WARPS];
            values[i] =
                span.has(first + lane) ? __ldg(&span.at(first + lane, op.from.ring.capacity)) : 0;
        }
#pragma unroll
        for (int i = 0; i < AT_ONCE; i++)
            tile.samples[(line + i * WARPS) * tile.pitch + lane] = values[i];
    }
}

template <typename real, int LINES>
static __device__ __forceinline__ void multiply_slice(const bank_tile<real> &tile, int begin,
                                                      int end, real (&sums)[LINES][FFL_PHASE_GROUP])
{
    constexpr int SIZE = packet<real>::size;
    const real *lines = tile.samples + threadIdx.x % WARP * tile.pitch;

#pragma unroll 1
    for (int first = begin / SIZE * SIZE; first < end; first += SIZE) {
        const auto *taps =
            (const packet<real> *)(tile.taps[threadIdx.x / WARP] + first * FFL_PHASE_GROUP);
        packet<real> samples[LINES];

#pragma unroll
        for (int line = 0; line < LINES; line++)
            samples[line] = *(const packet<real> *)(lines + line * WARP * tile.pitch + first);
#pragma unroll
        for (int i = 0; i < FFL_PHASE_GROUP; i++) {
            const packet<real> own = taps[i];
            const int k = i * SIZE / FFL_PHASE_GROUP;

#pragma unroll
            for (int j = 0; j < SIZE * LINES; j++)
                sums[j / SIZE][(i * SIZE + j % SIZE) % FFL_PHASE_GROUP] +=
                    own.at[j % SIZE] * samples[j / SIZE].at[k];
        }
    }
}

/* Through shared memory, so that half a warp stores neighbours. */
template <typename real, int LINES>
static __device__ __forceinline__ void store_sums(const ffl_resample_op &op, bank_tile<real> &tile,
                                                  const real (&sums)[LINES][FFL_PHASE_GROUP])
{
    constexpr int PITCH = FFL_PHASE_GROUP + 1;
    static_assert(BLOCK * PITCH <= bank_tile<real>::lines * bank_tile<real>::pitch);
    const int lane = threadIdx.x % WARP;
    const int column = lane % FFL_PHASE_GROUP;
    const int place = threadIdx.x / WARP * FFL_PHASE_GROUP + column;
    real *cells = tile.samples + threadIdx.x / WARP * WARP * PITCH;

#pragma unroll
    for (int part = 0; part < LINES; part++) {
#pragma unroll
        for (int i = 0; i < FFL_PHASE_GROUP; i++)
            cells[lane * PITCH + i] = sums[part][i];
        __syncwarp();
#pragma unroll 4
        for (int line = lane / FFL_PHASE_GROUP; line < WARP; line += WARP / FFL_PHASE_GROUP) {
            const ring_span<real> span = tile.outputs[part * WARP + line];

            if (span.has(place))
                span.at(place, op.to.capacity) = cells[line * PITCH + column];
        }
        __syncwarp();
    }
}

template <typename real>
static __global__ void __launch_bounds__(BLOCK, 4)
    polyphase(ffl_resample_op op, int64_t first_period, unsigned periods, unsigned columns)
{
    __shared__ bank_tile<real> tile;
    const ffl_polyphase &bank = op.polyphase;
    const int groups = (int)ffl_polyphase_groups(&bank);
    const int first_group = blockIdx.x % columns * WARPS;
    const int group = first_group + threadIdx.x / WARP;
    const int start = (int)ffl_polyphase_start(&bank, first_group);
    const int length =
        (int)(ffl_polyphase_start(&bank, min(first_group + WARPS, groups) - 1) + bank.width) -
        start;
    const int offset = (int)ffl_polyphase_start(&bank, group) - start;
    const int width = group < groups ? (int)bank.width : 0;
    real sums[bank_tile<real>::per_thread][FFL_PHASE_GROUP] = {};

    if (threadIdx.x < tile.lines) {
        const unsigned line = blockIdx.x / columns * tile.lines + threadIdx.x;
        const int64_t period = first_period + line % periods;
        const int first = first_group * FFL_PHASE_GROUP;
        const bool exists = line / periods < op.to.rows;

        tile.inputs[threadIdx.x] =
            ring_span<real>::of(op.from.ring, line / periods, period * bank.advance + start,
                                exists ? length : 0, op.from.begin, op.from.end);
        tile.outputs[threadIdx.x] =
            ring_span<real>::of(op.to, line / periods, period * bank.period + first,
                                exists ? min((int)bank.period - first, WARPS * FFL_PHASE_GROUP) : 0,
                                op.position, op.position + op.frames);
    }
    __syncthreads();
    for (int first = 0; first < length; first += WARP) {
        load_slice(op, tile, first, (const real *)op.taps + group * width * FFL_PHASE_GROUP,
                   first - offset, width);
        __syncthreads();
        multiply_slice(tile, max(0, offset - first), width ? min(WARP, offset + width - first) : 0,
                       sums);
        __syncthreads();
    }
    store_sums(op, tile, sums);
}

template <typename real>
static void launch_polyphase(const ffl_resample_op &op, cudaStream_t stream)
{
    const ffl_polyphase &bank = op.polyphase;

    if (bank.advance % bank.period == 0) {
        const decimation<real> shape(bank);
        const dim3 grid(ffl_ceil_div(op.frames, shape.tile), op.to.rows);

        if (shape.shared_bytes() <= SHARED_BYTES) {
            decimate<real><<<grid, BLOCK, shape.shared_bytes(), stream>>>(op, shape);
            return;
        }
    }

    const int64_t periods = ffl_polyphase_periods(&op);
    const int64_t columns = ffl_ceil_div(ffl_polyphase_groups(&bank), WARPS);
    const unsigned grid = ffl_ceil_div(op.to.rows * periods, bank_tile<real>::lines) * columns;
    polyphase<real>
        <<<grid, BLOCK, 0, stream>>>(op, ffl_floor_div(op.position, bank.period), periods, columns);
}

cudaError_t ffl_launch_polyphase(const ffl_op *op, cudaStream_t stream)
{
    return with_precision(
        op, [&](auto zero) { launch_polyphase<decltype(zero)>(op->resample, stream); });
}

template <typename real>
static cudaError_t launch_tune(const ffl_resample_op &op, cudaStream_t stream)
{
    const decimation<real> shape(op.polyphase);
    const dim3 grid(ffl_ceil_div(op.frames, shape.tile), op.to.rows);

    /* The widest bank needs 53 KiB. Asking for the same each time is safe from any thread. */
    if (shape.shared_bytes() > SHARED_BYTES) {
        const cudaError_t error = cudaFuncSetAttribute(
            decimate<real, true>, cudaFuncAttributeMaxDynamicSharedMemorySize, 60 * 1024);

        if (error != cudaSuccess)
            return error;
    }
    decimate<real, true><<<grid, BLOCK, shape.shared_bytes(), stream>>>(op, shape);
    return cudaGetLastError();
}

cudaError_t ffl_launch_tune(const ffl_op *op, cudaStream_t stream)
{
    return op->precision == FFTFLOW_F32 ? launch_tune<float>(op->resample, stream)
                                        : launch_tune<double>(op->resample, stream);
}

/* A thread has one output of one row. */
template <typename real>
static __global__ void __launch_bounds__(THREADS) farrow(ffl_resample_op op)
{
    constexpr int SIZE = packet<real>::size;
    constexpr int UNIT = FFL_FARROW_UNIT / SIZE;
    __shared__ ring_span<real> inputs;
    __shared__ ring_span<real> outputs;
    const int64_t first = op.position + (int64_t)blockIdx.x * THREADS;
    const int64_t begin = ffl_farrow_time_of(&op.farrow, first).frame;
    const int packets = (int)(2 * op.farrow.reach / SIZE);

    if (threadIdx.x == 0)
        inputs = ring_span<real>::of(op.from.ring, blockIdx.y, begin - op.farrow.reach + 1,
                                     UINT16_MAX, op.from.begin, op.from.end);
    if (threadIdx.x == WARP)
        outputs = ring_span<real>::of(op.to, blockIdx.y, first, THREADS, op.position,
                                      op.position + op.frames);
    __syncthreads();
    if (!outputs.has(threadIdx.x))
        return;

    const ffl_farrow_time time = ffl_farrow_time_of(&op.farrow, first + threadIdx.x);
    const real offset = (real)ffl_farrow_offset(&op.farrow, time) * (real)FFL_FARROW_OFFSET_UNIT;
    const auto *taps = (const packet<real> *)op.taps +
                       ffl_farrow_segment(&op.farrow, time) * FFL_FARROW_TERMS * packets;
    const ring_span<real> span = inputs;
    int place = (int)(time.frame - begin);
    real sum = 0;

    for (unsigned k = 0; k < packets; k++) {
        const packet<real> *terms = taps + k / UNIT * UNIT * FFL_FARROW_TERMS + k % UNIT;
        packet<real> own = terms[(FFL_FARROW_TERMS - 1) * UNIT];

#pragma unroll
        for (int term = FFL_FARROW_TERMS - 2; term >= 0; term--) {
            const packet<real> lower = terms[term * UNIT];
#pragma unroll
            for (int i = 0; i < SIZE; i++)
                own.at[i] = own.at[i] * offset + lower.at[i];
        }
#pragma unroll
        for (int i = 0; i < SIZE; i++, place++)
            sum += own.at[i] * (span.has(place) ? span.at(place, op.from.ring.capacity) : 0);
    }
    outputs.at(threadIdx.x, op.to.capacity) = sum;
}

cudaError_t ffl_launch_farrow(const ffl_op *op, cudaStream_t stream)
{
    const dim3 grid(blocks_for(op->resample.frames), op->resample.to.rows);

    return with_precision(
        op, [&](auto zero) { farrow<decltype(zero)><<<grid, THREADS, 0, stream>>>(op->resample); });
}
