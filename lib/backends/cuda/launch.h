/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The launchers of the kernels, for the host code in C. */
#ifndef FFL_CUDA_LAUNCH_H
#define FFL_CUDA_LAUNCH_H

#include <cuda_runtime_api.h>

#include "backends/ops.h"

FFTFLOW_BEGIN_DECLS

/* Fails where the module holds no code that this GPU can run. */
cudaError_t ffl_cuda_probe_kernels(void);

/* Operations that are one kernel whatever their size. */
typedef cudaError_t ffl_cuda_launcher(const ffl_op *op, cudaStream_t stream);
ffl_cuda_launcher ffl_launch_convert, ffl_launch_publish, ffl_launch_mix, ffl_launch_remix,
    ffl_launch_edges;
ffl_cuda_launcher ffl_launch_import, ffl_launch_multiply, ffl_launch_average;
ffl_cuda_launcher ffl_launch_polyphase, ffl_launch_farrow;
ffl_cuda_launcher ffl_launch_segments, ffl_launch_cross, ffl_launch_relate;
ffl_cuda_launcher ffl_launch_tune, ffl_launch_shift, ffl_launch_magnitude;
ffl_cuda_launcher ffl_launch_features, ffl_launch_tally, ffl_launch_math, ffl_launch_denoise,
    ffl_launch_transpose;

/* Zeroes the imaginary parts at DC and Nyquist, which cuFFT does not promise to ignore. */
cudaError_t ffl_launch_clear_ends(const ffl_op *op, int64_t size, int64_t rows,
                                  cudaStream_t stream);

/* Some of an operation's transforms, side by side in scratch memory for cuFFT. */
typedef struct ffl_batch {
    int64_t size;
    bool iq;
    const void *twists; /* exp(i pi n / 2 size), for blocks */
    void *scratch;
    /* The batch is `rows` rows (or channels) by `steps` blocks (or frames), rows fastest. */
    int64_t first_row;
    int64_t rows;
    int64_t first_step;
    int64_t steps;
} ffl_batch;

/* Into the scratch before cuFFT runs, and out of it afterwards. */
cudaError_t ffl_launch_gather(const ffl_op *op, const ffl_batch *batch, cudaStream_t stream);
cudaError_t ffl_launch_scatter(const ffl_op *op, const ffl_batch *batch, cudaStream_t stream);

/* The same for FFL_OP_PERIODOGRAM. */
cudaError_t ffl_launch_gather_segments(const ffl_op *op, const ffl_batch *batch,
                                       cudaStream_t stream);
cudaError_t ffl_launch_add_powers(const ffl_op *op, const ffl_batch *batch, cudaStream_t stream);

/* What gathers for FFL_OP_FOLD. */
cudaError_t ffl_launch_fold(const ffl_op *op, const ffl_batch *batch, cudaStream_t stream);

/* Kernels that do a whole operation, FFT included, in f32 at some powers of two. */
typedef struct ffl_fused {
    int points;           /* complex */
    const void *twiddles; /* laid out as one of the functions below says */
    const void *twists;   /* exp(-i pi k / points), for frames */
    int processors;
    bool iq;
} ffl_fused;

#define FFL_FUSED_RADIX 16

/* For frames: exp(-2 pi i r k / (done * radix)), in the pass after transforms of `done` points. */
FFL_INLINE int ffl_twiddle_index(int done, int r, int k)
{
    return done - FFL_FUSED_RADIX + (r - 1) * done + k;
}

/*
 * For blocks and periodograms: exp(-2 pi i k n / span). The first pass's table would not stay
 * cached, so it reads only k below 4, which for blocks are times the twist of point n, and the
 * multiples of 4.
 */
FFL_INLINE int ffl_block_twiddle_index(int span, int k, int n)
{
    return span + k * (span / FFL_FUSED_RADIX) + n;
}

/* Loads the kernels of a size, and says whether there are any that the GPU can hold. */
typedef cudaError_t ffl_fused_loader(int64_t points, int most_shared_bytes, bool *is_usable);
ffl_fused_loader ffl_prepare_fused_blocks, ffl_prepare_fused_frames, ffl_prepare_fused_periodogram;

typedef cudaError_t ffl_fused_launcher(const ffl_op *op, const ffl_fused *fused,
                                       cudaStream_t stream);
ffl_fused_launcher ffl_launch_fused_blocks, ffl_launch_fused_frames, ffl_launch_fused_periodogram;

/* Small operations that one launch does in turn, since launching is most of their cost. */
#define FFL_BUNDLE_OPS 8
typedef struct ffl_bundle {
    int count;
    ffl_op ops[FFL_BUNDLE_OPS];
    ffl_fused fused[FFL_BUNDLE_OPS];
} ffl_bundle;

/* `fused` is that of the operation's plan, if it has one. */
bool ffl_fits_in_bundle(const ffl_op *op, const ffl_fused *fused);
cudaError_t ffl_launch_bundle(const ffl_bundle *bundle, cudaStream_t stream);

FFTFLOW_END_DECLS

#endif
