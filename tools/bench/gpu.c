/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gpu.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PIECE ((size_t)8 << 20)
#define STREAM_NON_BLOCKING 1

static void *find(const char *name)
{
    static void *driver;

    if (!driver)
        driver = dlopen("libcuda.so.1", RTLD_LAZY);

    void *function = driver ? dlsym(driver, name) : NULL;
    if (!function) {
        fprintf(stderr, "fftflow-bench: there is no CUDA driver with %s\n", name);
        exit(EXIT_FAILURE);
    }
    return function;
}

static void check(int error, const char *name)
{
    if (error == 0)
        return;
    fprintf(stderr, "fftflow-bench: %s failed with CUDA error %d\n", name, error);
    exit(EXIT_FAILURE);
}

/* NOLINTNEXTLINE(bugprone-macro-parentheses): both lists come with their own. */
#define CUDA(name, parameters, arguments) check(((int(*) parameters)find(#name))arguments, #name)

bool is_gpu(const fftflow_device *device)
{
    return strcmp(fftflow_device_get_info(device)->backend, "cuda") == 0;
}

/* The library works in the primary context, but leaves none current. */
void gpu_choose(const fftflow_device *device)
{
    void *context = NULL;
    int handle = 0;

    if (!is_gpu(device))
        return;
    CUDA(cuDeviceGet, (int *, int), (&handle, (int)fftflow_device_get_info(device)->index));
    CUDA(cuDevicePrimaryCtxRetain, (void **, int), (&context, handle));
    CUDA(cuCtxSetCurrent, (void *), (context));
}

void *gpu_allocate(size_t size)
{
    void *memory = NULL;

    CUDA(cuMemAlloc_v2, (void **, size_t), (&memory, size));
    return memory;
}

void gpu_free(void *memory)
{
    CUDA(cuMemFree_v2, (void *), (memory));
}

void gpu_wait(void)
{
    CUDA(cuCtxSynchronize, (void), ());
}

static void start_copy(void *to, const void *from, size_t size, void *stream)
{
    CUDA(cuMemcpyAsync, (void *, const void *, size_t, void *), (to, from, size, stream));
}

void gpu_copy(void *to, const void *from, size_t size)
{
    start_copy(to, from, size, NULL);
    gpu_wait();
}

size_t gpu_free_memory(void)
{
    size_t available = 0;
    size_t total = 0;

    CUDA(cuMemGetInfo_v2, (size_t *, size_t *), (&available, &total));
    return available;
}

double gpu_copy_rate(const void *source, void *sink, size_t size)
{
    char *device = gpu_allocate(2 * PIECE);
    void *streams[2];

    for (int i = 0; i < 2; i++)
        CUDA(cuStreamCreate, (void **, unsigned), (&streams[i], STREAM_NON_BLOCKING));
    gpu_copy(device + PIECE, source, size < PIECE ? size : PIECE);

    const double start = seconds_now();
    for (size_t done = 0; done < size; done += PIECE) {
        const size_t piece = size - done < PIECE ? size - done : PIECE;

        start_copy(device, (const char *)source + done, piece, streams[0]);
        if (sink)
            start_copy((char *)sink + done, device + PIECE, piece, streams[1]);
    }
    gpu_wait();

    const double seconds = seconds_now() - start;
    for (int i = 0; i < 2; i++)
        CUDA(cuStreamDestroy_v2, (void *), (streams[i]));
    gpu_free(device);
    return (double)size / seconds;
}
