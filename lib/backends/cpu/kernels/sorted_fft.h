/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Unscaled transforms between windowed frames and their bins in order, a batch at a time. The bits
 * of a frame's result do not depend on its slot in the batch, or on the others.
 */
#ifndef FFL_CPU_SORTED_FFT_H
#define FFL_CPU_SORTED_FFT_H

#include "backends/cpu/kernels/prefetch.h"
#include "backends/cpu/kernels/terms.h"

#define sorted_fft_has_size VARIANT(sorted_fft_has_size)
#define sorted_fft_new VARIANT(sorted_fft_new)

/* Slots past the count repeat the last frame. */
typedef struct frame_batch {
    int64_t count;
    parts samples[LANES]; /* the imaginary part of real ones is never touched */
    real *bins[LANES];    /* with their parts side by side */
    const real *window;
    void *scratch;
    prefetcher *ahead;
} frame_batch;

typedef struct sorted_fft sorted_fft;
typedef void sorted_transform(const sorted_fft *fft, const frame_batch *batch);

struct sorted_fft {
    int64_t size;
    bool iq;
    bool is_halved; /* neighbouring real samples go in as one complex point */
    int64_t points;
    int64_t slots;
    int64_t scratch_bytes;
    sorted_transform *forward;
    /* NULL, unless each frame has a lane. It leaves the bins in those, within the scratch. */
    terms *(*forward_in_lanes)(const sorted_fft *fft, const frame_batch *batch);
    /*
     * Adds to the samples, in the order of the slots. The imaginary parts that a real signal's
     * spectrum cannot have are ignored.
     */
    sorted_transform *inverse;
};

bool sorted_fft_has_size(int64_t size);

/* One allocation of `*bytes`, for free(). Sets the last error on failure. */
sorted_fft *sorted_fft_new(int64_t size, bool iq, int64_t *bytes);

#endif
