/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Device memory and pinned memory. */
#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "backends/cuda/context.h"
#include "backends/cuda/hardware.h"

#define HUGE_PAGE (2 * FFL_MIB)

/* Huge pages of our own, which are quicker to pin than what cudaHostAlloc() gives. */
typedef struct mapping {
    struct mapping *next;
    char *start;
    size_t size;
    void *pinned;
} mapping;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static mapping *mappings;

static bool register_pages(mapping *made, size_t bytes)
{
    made->pinned = made->start + -(uintptr_t)made->start % HUGE_PAGE;
    /* After a fork, the first write would move a page from under the GPU. */
    if (madvise(made->start, made->size, MADV_DONTFORK) != 0 ||
        madvise(made->start, made->size, MADV_HUGEPAGE) != 0)
        return false;

    const cudaError_t error =
        cudaHostRegister(made->pinned, bytes, cudaHostRegisterPortable | cudaHostRegisterMapped);
    ffl_cuda_note(error);
    return error == cudaSuccess;
}

/* Gives NULL where the system refuses any of it. */
static void *pin_huge_pages(int64_t bytes)
{
    mapping *made = malloc(sizeof *made);

    if (!made)
        return NULL;
    made->size = (size_t)(bytes + HUGE_PAGE);
    made->start =
        mmap(NULL, made->size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (made->start == MAP_FAILED || !register_pages(made, (size_t)bytes)) {
        if (made->start != MAP_FAILED)
            munmap(made->start, made->size);
        free(made);
        return NULL;
    }
    pthread_mutex_lock(&lock);
    made->next = mappings;
    mappings = made;
    pthread_mutex_unlock(&lock);
    return made->pinned;
}

static mapping *take_mapping(const void *pinned)
{
    mapping **link = &mappings;

    pthread_mutex_lock(&lock);
    while (*link && (*link)->pinned != pinned)
        link = &(*link)->next;

    mapping *found = *link;
    if (found)
        *link = found->next;
    pthread_mutex_unlock(&lock);
    return found;
}

fftflow_status ffl_cuda_available_memory(ffl_context *context, int64_t *bytes)
{
    size_t available = 0;
    size_t total = 0;

    FFL_TRY(ffl_cuda_enter(context));
    FFL_TRY(CUDA_CALL(cudaMemGetInfo, &available, &total));
    *bytes = ffl_cuda_free_memory(((const ffl_cuda_context *)context)->is_integrated,
                                  (int64_t)available, "");
    return FFTFLOW_OK;
}

fftflow_status ffl_cuda_allocate(ffl_context *context, ffl_place place, int64_t bytes,
                                 void **memory)
{
    const bool is_huge = place == FFL_PINNED && bytes >= HUGE_PAGE &&
                         ((const ffl_cuda_context *)context)->registers_memory;
    fftflow_status status = FFTFLOW_OK;

    FFL_TRY(ffl_cuda_enter(context));

    void *made = is_huge ? pin_huge_pages(bytes) : NULL;
    if (place == FFL_ON_DEVICE)
        status = CUDA_CALL(cudaMalloc, &made, (size_t)bytes);
    else if (!made)
        status = CUDA_CALL(cudaHostAlloc, &made, (size_t)bytes,
                           cudaHostAllocPortable | cudaHostAllocMapped);
    if (status == FFTFLOW_ERROR_MEMORY)
        return FFL_FAIL(status, "out of %s memory, asking for %" PRId64 " MiB",
                        place == FFL_ON_DEVICE ? "GPU" : "pinned", ffl_ceil_div(bytes, FFL_MIB));
    *memory = made;
    return status;
}

void ffl_cuda_release(ffl_context *context, ffl_place place, void *memory)
{
    mapping *own = place == FFL_PINNED ? take_mapping(memory) : NULL;

    ffl_cuda_enter_to_free(context);
    if (!own) {
        ffl_cuda_note(place == FFL_ON_DEVICE ? cudaFree(memory) : cudaFreeHost(memory));
        return;
    }
    ffl_cuda_note(cudaHostUnregister(memory));
    munmap(own->start, own->size);
    free(own);
}

static bool is_pinned_byte(const char *byte)
{
    struct cudaPointerAttributes attributes;
    const cudaError_t error = cudaPointerGetAttributes(&attributes, byte);

    ffl_cuda_note(error);
    return error == cudaSuccess && attributes.type == cudaMemoryTypeHost &&
           attributes.devicePointer == byte;
}

bool ffl_cuda_is_pinned(ffl_context *context, const void *memory, int64_t bytes)
{
    return bytes > 0 && ffl_cuda_enter(context) == FFTFLOW_OK && is_pinned_byte(memory) &&
           is_pinned_byte((const char *)memory + bytes - 1);
}

fftflow_status ffl_cuda_upload_table(ffl_context *context, const void *table, int64_t bytes,
                                     void **memory)
{
    FFL_TRY(ffl_cuda_allocate(context, FFL_ON_DEVICE, bytes, memory));
    FFL_TRY(CUDA_CALL(cudaMemcpyAsync, *memory, table, (size_t)bytes, cudaMemcpyHostToDevice,
                      cudaStreamPerThread));
    return CUDA_CALL(cudaStreamSynchronize, cudaStreamPerThread);
}
