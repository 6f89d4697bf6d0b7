/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Unscaled transforms between windowed frames and their bins in order, a batch at a time. Frames
 * are put into the slots of a worker's scratch, transformed together, and taken out again. The bits
 * of one do not depend on its slot, or on the others.
 */
#ifndef FFL_CPU_SORTED_FFT_H
#define FFL_CPU_SORTED_FFT_H

#include "backends/cpu/kernels/prefetch.h"
#include "backends/cpu/kernels/terms.h"

#define sorted_fft_has_size VARIANT(sorted_fft_has_size)
#define sorted_fft_new VARIANT(sorted_fft_new)
#define sorted_fft_slots VARIANT(sorted_fft_slots)
#define sorted_fft_scratch_bytes VARIANT(sorted_fft_scratch_bytes)
#define sorted_fft_put_samples VARIANT(sorted_fft_put_samples)
#define sorted_fft_forward VARIANT(sorted_fft_forward)
#define sorted_fft_get_bins VARIANT(sorted_fft_get_bins)
#define sorted_fft_put_bins VARIANT(sorted_fft_put_bins)
#define sorted_fft_inverse VARIANT(sorted_fft_inverse)
#define sorted_fft_add_samples VARIANT(sorted_fft_add_samples)

typedef struct sorted_fft sorted_fft;

bool sorted_fft_has_size(int64_t size);

/* One allocation of `*bytes`, for free(). Sets the last error on failure. */
sorted_fft *sorted_fft_new(int64_t size, bool iq, int64_t *bytes);

int64_t sorted_fft_slots(const sorted_fft *fft);
int64_t sorted_fft_scratch_bytes(const sorted_fft *fft);

/* The imaginary part of real samples is never touched. Bins have their parts side by side. */

void sorted_fft_put_samples(const sorted_fft *fft, void *scratch, int64_t slot, parts samples,
                            const real *window);
void sorted_fft_forward(const sorted_fft *fft, void *scratch, prefetcher *ahead);
void sorted_fft_get_bins(const sorted_fft *fft, void *scratch, int64_t slot, real *bins);

void sorted_fft_put_bins(const sorted_fft *fft, void *scratch, int64_t slot, const real *bins);
void sorted_fft_inverse(const sorted_fft *fft, void *scratch, prefetcher *ahead);
void sorted_fft_add_samples(const sorted_fft *fft, void *scratch, int64_t slot, parts sums,
                            const real *window);

#endif
