/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the joins of convolution.c and of frames.c share: a few kernels, each with its tables. */
#ifndef FFL_CUDA_JOINED_JOIN_H
#define FFL_CUDA_JOINED_JOIN_H

#include "backends/cuda/joined/blas.h"
#include "backends/cuda/joined/layout.h"

#define FFL_MOST_PHASES 5
#define FFL_MOST_CLUSTER 16
#define FFL_HOPPER_SHARED_KIB 160

/* Picoseconds on an H200: to read or write a run of samples, and to unpack or pack four bytes. */
#define FFL_READ_TIME 10.0
#define FFL_WRITE_TIME 18.0
#define FFL_CONVERT_TIME 2.75

/* A kernel of a join. One that is not needed has no file. */
typedef struct ffl_phase {
    ffl_kernel_spec spec;
    ffl_fft_layout layout;
    ffl_compiled_kernel *kernel;
    void *twiddles;
    void *twists;
} ffl_phase;

typedef struct ffl_cuda_join {
    ffl_join base;
    ffl_phase phases[FFL_MOST_PHASES];
    bool is_estimate; /* one of several designs that are weighed, and never compiled */
    int64_t points;
    int64_t columns; /* the shorter transforms that one of `points` begins with */
    int64_t radix;   /* of the pass that combines a frame's columns */
    /* What the scratch holds at a time. */
    int64_t batch_channels;
    int64_t batch_steps;
    /* The outputs, steps and bins of a thread block that multiplies by a matrix. */
    ffl_grid product_tile;
    double product_time; /* picoseconds on an H200, for four bytes of every channel */
    /* Or else cuBLAS does, on spectra that are (bins, steps, channels). */
    bool is_bin_major;
    ffl_blas *blas;
} ffl_cuda_join;

static inline int64_t ffl_point_bytes(const ffl_join_spec *spec)
{
    return (int64_t)2 * ffl_format_size(spec->precision);
}

/* One that is made to have an older card's shared memory takes that card's paths. */
static inline bool ffl_is_hopper(const ffl_cuda_join *join)
{
    const ffl_cuda_context *context = (const ffl_cuda_context *)join->base.context;

    return context->capability == 90 &&
           context->most_shared_bytes >= FFL_HOPPER_SHARED_KIB * FFL_KIB;
}

/* The turns of the phasor at a row and column of a table. */
typedef double ffl_turns(const ffl_cuda_join *join, const ffl_phase *phase, int64_t row,
                         int64_t column);

fftflow_status ffl_make_table(ffl_cuda_join *join, const ffl_phase *phase, int64_t rows,
                              int64_t columns, ffl_turns *turns, void **table);

/* Those of the phase's own transforms. */
fftflow_status ffl_make_twiddles(ffl_cuda_join *join, ffl_phase *phase);

/* A request for transforms of the join's, on `channels` that are in this order. */
ffl_layout_request ffl_request_layout(const ffl_cuda_join *join, int64_t points, int64_t channels,
                                      ffl_order order);

/* The frame stride for a kernel to address the caller's memory by, or 0 if it is not to. */
int64_t ffl_stride_in_place(const ffl_fft_layout *layout, int64_t channels, ffl_order order);

/* For a launch whose transforms start at `position`, and with `channel`. */
ffl_kernel_signal ffl_signal_argument(const ffl_join *join, const ffl_ring_source *ring,
                                      const ffl_samples *samples, int64_t position,
                                      int64_t channel);

static inline int ffl_narrow(int64_t position)
{
    /* Far enough from the limits for a kernel to subtract any position within a launch. */
    return (int)ffl_clamp(position, -(1 << 29), 1 << 29);
}

fftflow_status ffl_phase_launch(const ffl_phase *phase, ffl_grid grid,
                                ffl_kernel_arguments arguments, cudaStream_t stream);

#endif
