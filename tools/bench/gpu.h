/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The few CUDA calls that the benchmark makes itself. They come from the driver, which is loaded on
 * first use, so that the program also runs where there is none. A failure ends the program.
 */
#ifndef BENCH_GPU_H
#define BENCH_GPU_H

#include "bench.h"

bool is_gpu(const fftflow_device *device);

/* Where the device is a GPU, makes it the one that this thread's calls below work on. */
void gpu_choose(const fftflow_device *device);

void *gpu_allocate(size_t size);
void gpu_free(void *memory);
void gpu_copy(void *to, const void *from, size_t size);
void gpu_wait(void);
size_t gpu_free_memory(void);

/* Bytes a second up from pinned `source` in 8 MiB pieces, while as much goes to any `sink`. */
double gpu_copy_rate(const void *source, void *sink, size_t size);

#endif
