/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* This folder is compiled for each FFL_ISA and each FFL_BITS of precision. */
#ifndef FFL_CPU_KERNELS_H
#define FFL_CPU_KERNELS_H

#include <string.h>

#include "backends/cpu/dispatch.h"

#if FFL_BITS == 32
typedef float real;
typedef int32_t real_bits;
#else
typedef double real;
typedef int64_t real_bits;
#endif

#define JOIN_NAME(name, isa, bits) ffl_cpu_##name##_##isa##_##bits
#define EXPAND_NAME(name, isa, bits) JOIN_NAME(name, isa, bits)
#define VARIANT(name) EXPAND_NAME(name, FFL_ISA, FFL_BITS)

/* Picks lanes of two vectors. `indices` is an integer vector type of the same shape. */
#ifdef __clang__
#define SHUFFLE(indices, a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define SHUFFLE(indices, a, b, ...) __builtin_shuffle(a, b, (indices){__VA_ARGS__})
#endif

ffl_cpu_kernel VARIANT(convert), VARIANT(publish), VARIANT(mix), VARIANT(remix), VARIANT(edges);
ffl_cpu_kernel VARIANT(block_forward), VARIANT(multiply), VARIANT(block_inverse);
ffl_cpu_kernel VARIANT(multiply_inverse);
ffl_cpu_kernel VARIANT(analyse), VARIANT(synthesise), VARIANT(periodogram), VARIANT(average);
ffl_cpu_kernel VARIANT(polyphase), VARIANT(farrow);
ffl_cpu_kernel VARIANT(segments), VARIANT(cross), VARIANT(relate);
ffl_cpu_kernel VARIANT(tune), VARIANT(shift), VARIANT(magnitude), VARIANT(fold);
ffl_cpu_kernel VARIANT(features), VARIANT(tally), VARIANT(math), VARIANT(denoise);
ffl_cpu_kernel VARIANT(whole), VARIANT(transpose), VARIANT(import);

#define CACHE_LINE 64

/* Room for `count` numbers: an odd number of cache lines, so that rows fall into different sets. */
static inline int64_t row_pitch(int64_t count)
{
    const int64_t a_line = CACHE_LINE / sizeof(real);

    return (ffl_ceil_div(count, a_line) | 1) * a_line;
}

/* The part of a row that lies in one piece from `position`: `count` samples or fewer. */
typedef struct ring_run {
    real *samples;
    int64_t count;
} ring_run;

static inline ring_run ring_run_at(const ffl_ring *ring, int64_t row, int64_t position,
                                   int64_t count)
{
    const int64_t index = ffl_modulo(position, ring->capacity);

    return (ring_run){(real *)ring->data + row * ring->capacity + index,
                      ffl_min(count, ring->capacity - index)};
}

/* Writes nothing where `count` is 0 or less. */
static inline void ring_store(const ffl_ring *ring, int64_t row, int64_t position,
                              const real *samples, int64_t count)
{
    for (int64_t done = 0; done < count;) {
        const ring_run to = ring_run_at(ring, row, position + done, count - done);

        memcpy(to.samples, samples + done, (size_t)to.count * sizeof(real));
        done += to.count;
    }
}

/* `count` samples of a row in one piece: in the ring where they lie so, and else in `spare`. */
const real *VARIANT(view)(const ffl_ring_source *source, int64_t row, int64_t position,
                          int64_t count, real *spare);

#endif
