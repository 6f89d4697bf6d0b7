/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the host side of the CUDA back end shares. */
#ifndef FFL_CUDA_CONTEXT_H
#define FFL_CUDA_CONTEXT_H

#include <cuda_runtime_api.h>
#include <cufft.h>

#include "backends/backend.h"
#include "backends/cuda/launch.h"

typedef struct ffl_cuda_context {
    ffl_context base;
    int index;
    int capability; /* such as 90 */
    int processors;
    int most_shared_bytes; /* to a thread block */
    bool registers_memory; /* of ours, at the address that the host has it */
    bool is_integrated;    /* it has the host's memory, and none of its own */
    bool fuses;
} ffl_cuda_context;

typedef struct ffl_cuda_queue {
    ffl_queue base;
    cudaStream_t stream;
    cudaEvent_t handover; /* to and from an application's stream */
    ffl_bundle held;      /* not yet on the stream */
} ffl_cuda_queue;

/* The table behind the module's own, in entry.c. It leaves our GPU current. */
extern const ffl_backend ffl_cuda_backend;

/* These turn a result into a status, and on failure set the last error. */
fftflow_status ffl_cuda_check(cudaError_t error, const char *call);
fftflow_status ffl_cufft_check(cufftResult result, const char *call);

#define CUDA_CALL(function, ...) ffl_cuda_check(function(__VA_ARGS__), #function)
#define CUFFT_CALL(function, ...) ffl_cufft_check(function(__VA_ARGS__), #function)

/* Makes the device the calling thread's. Every entry starts with it. */
fftflow_status ffl_cuda_enter(const ffl_context *context);

/* For a call that frees, whose failure has nobody to go to: only a fatal one is remembered. */
void ffl_cuda_note(cudaError_t error);

/* As ffl_cuda_enter(), for such a call. */
void ffl_cuda_enter_to_free(const ffl_context *context);

fftflow_status ffl_cuda_available_memory(ffl_context *context, int64_t *bytes);
fftflow_status ffl_cuda_allocate(ffl_context *context, ffl_place place, int64_t bytes,
                                 void **memory);
void ffl_cuda_release(ffl_context *context, ffl_place place, void *memory);
/* Takes device memory, fills it from ordinary memory, and waits. On failure, still release it. */
fftflow_status ffl_cuda_upload_table(ffl_context *context, const void *table, int64_t bytes,
                                     void **memory);
bool ffl_cuda_is_pinned(ffl_context *context, const void *memory, int64_t bytes);

/* Enters, and launches what the queue holds. Whatever else uses its stream starts with this. */
fftflow_status ffl_cuda_submit(ffl_queue *queue);

fftflow_status ffl_cuda_run(ffl_queue *queue, const ffl_op *op);

#endif
