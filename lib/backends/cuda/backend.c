/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Devices, streams and events. */
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "backends/cuda/hardware.h"
#include "backends/cuda/joined/joins.h"
#include "backends/cuda/plan.h"
#include "backends/module.h"

/* Waking from a blocking wait takes a good part of a slot's time, so short waits poll. */
#define POLL_NANOSECONDS 400000

typedef struct cuda_event {
    ffl_event base;
    cudaEvent_t event;
    bool spins;
} cuda_event;

static cudaStream_t stream_of(const ffl_queue *queue)
{
    return ((const ffl_cuda_queue *)queue)->stream;
}

static cudaEvent_t event_of(const ffl_event *event)
{
    return ((const cuda_event *)event)->event;
}

/* So that one card can test the paths of a smaller one. */
static int limit_shared_memory(int bytes)
{
    const char *kibibytes = getenv("FFTFLOW_CUDA_SHARED_KIB");

    return kibibytes
               ? (int)ffl_min(bytes, ffl_clamp(strtol(kibibytes, NULL, 10), 64, 1024) * FFL_KIB)
               : bytes;
}

static fftflow_status find_device(ffl_cuda_context *context)
{
    struct cudaDeviceProp device;
    int count = 0;
    int registers = 0;
    const cudaError_t error = cudaGetDeviceCount(&count);

    ffl_cuda_note(error);
    if (error == cudaErrorInsufficientDriver)
        return FFL_FAIL(FFTFLOW_ERROR_NO_DEVICE, "there is no NVIDIA driver for CUDA %d.%d",
                        CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10);
    if (error != cudaSuccess)
        return FFL_FAIL(FFTFLOW_ERROR_NO_DEVICE, "%s", cudaGetErrorString(error));
    if (context->index >= count)
        return FFL_FAIL(FFTFLOW_ERROR_NO_DEVICE, "there is no GPU %d: this machine has %d",
                        context->index, count);
    FFL_TRY(CUDA_CALL(cudaGetDeviceProperties, &device, context->index));
    snprintf(context->base.name, sizeof context->base.name, "%s", device.name);
    context->base.device_count = count;
    context->base.memory_bytes = (int64_t)device.totalGlobalMem;
    context->capability = 10 * device.major + device.minor;
    context->processors = device.multiProcessorCount;
    context->most_shared_bytes = limit_shared_memory((int)device.sharedMemPerBlockOptin);
    context->base.tuning.best_block = ffl_cuda_best_block(context->most_shared_bytes);
    context->is_integrated = device.integrated;
    /* CUDA 11 has this only as an attribute. */
    FFL_TRY(CUDA_CALL(cudaDeviceGetAttribute, &registers, cudaDevAttrHostRegisterSupported,
                      context->index));
    context->registers_memory = registers && device.canUseHostPointerForRegisteredMem;
    FFL_TRY(ffl_cuda_enter(&context->base));
    return ffl_cuda_check(ffl_cuda_probe_kernels(), "loading the kernels");
}

static fftflow_status cuda_open(int64_t index, int threads, ffl_context **context)
{
    const char *fused = getenv("FFTFLOW_CUDA_FUSED");
    ffl_cuda_context *made = calloc(1, sizeof *made);

    (void)threads;
    if (!made)
        return FFL_OUT_OF_MEMORY();
    made->base.backend = &ffl_module_backend;
    made->base.tuning = (ffl_tuning){.slot_bytes = 8 * FFL_MIB,
                                     .most_slot_bytes = 8 * FFL_MIB,
                                     .scratch_bytes = 256 * FFL_MIB,
                                     .best_partitions = 8};
    made->index = (int)index;
    made->fuses = !fused || strcmp(fused, "0") != 0;
    if (find_device(made) != FFTFLOW_OK) {
        free(made);
        return FFTFLOW_ERROR_NO_DEVICE;
    }
    *context = &made->base;
    return FFTFLOW_OK;
}

static void cuda_close(ffl_context *context)
{
    free(context);
}

static void cuda_queue_free(ffl_queue *queue)
{
    ffl_cuda_queue *own = (ffl_cuda_queue *)queue;

    ffl_cuda_enter_to_free(queue->context);
    if (own->held.count > 0)
        ffl_cuda_note(ffl_launch_bundle(&own->held, own->stream));
    if (own->stream) {
        ffl_cuda_note(cudaStreamSynchronize(own->stream));
        ffl_cuda_note(cudaStreamDestroy(own->stream));
    }
    if (own->handover)
        ffl_cuda_note(cudaEventDestroy(own->handover));
    free(own);
}

static fftflow_status cuda_queue_new(ffl_context *context, ffl_workers *workers, ffl_queue **queue)
{
    (void)workers;
    FFL_TRY(ffl_cuda_enter(context));

    ffl_cuda_queue *made = calloc(1, sizeof *made);
    if (!made)
        return FFL_OUT_OF_MEMORY();
    made->base.context = context;

    fftflow_status status =
        CUDA_CALL(cudaStreamCreateWithFlags, &made->stream, cudaStreamNonBlocking);
    if (status == FFTFLOW_OK)
        status = CUDA_CALL(cudaEventCreateWithFlags, &made->handover, cudaEventDisableTiming);
    if (status == FFTFLOW_OK)
        *queue = &made->base;
    else
        cuda_queue_free(&made->base);
    return status;
}

static fftflow_status cuda_queue_sync(ffl_queue *queue)
{
    FFL_TRY(ffl_cuda_submit(queue));
    return CUDA_CALL(cudaStreamSynchronize, stream_of(queue));
}

static fftflow_status cuda_copy(ffl_queue *queue, void *to, const void *from, int64_t bytes)
{
    FFL_TRY(ffl_cuda_submit(queue));
    return CUDA_CALL(cudaMemcpyAsync, to, from, (size_t)bytes, cudaMemcpyDefault, stream_of(queue));
}

static fftflow_status cuda_copy_rows(ffl_queue *queue, const ffl_rows_copy *copy)
{
    /* The copy engines take no longer pitch. */
    if (ffl_max(copy->to_pitch, copy->from_pitch) > INT32_MAX) {
        for (int64_t row = 0; row < copy->rows; row++)
            FFL_TRY(cuda_copy(queue, copy->to + row * copy->to_pitch,
                              copy->from + row * copy->from_pitch, copy->bytes));
        return FFTFLOW_OK;
    }
    FFL_TRY(ffl_cuda_submit(queue));
    return CUDA_CALL(cudaMemcpy2DAsync, copy->to, (size_t)copy->to_pitch, copy->from,
                     (size_t)copy->from_pitch, (size_t)copy->bytes, (size_t)copy->rows,
                     cudaMemcpyDefault, stream_of(queue));
}

static fftflow_status cuda_record(ffl_queue *queue, ffl_event *event)
{
    FFL_TRY(ffl_cuda_submit(queue));
    return CUDA_CALL(cudaEventRecord, event_of(event), stream_of(queue));
}

static fftflow_status cuda_await(ffl_queue *queue, ffl_event *event)
{
    FFL_TRY(ffl_cuda_submit(queue));
    return CUDA_CALL(cudaStreamWaitEvent, stream_of(queue), event_of(event), 0);
}

static fftflow_status hand_over(ffl_queue *queue, cudaStream_t first, cudaStream_t second)
{
    cudaEvent_t handover = ((const ffl_cuda_queue *)queue)->handover;

    FFL_TRY(ffl_cuda_submit(queue));
    FFL_TRY(CUDA_CALL(cudaEventRecord, handover, first));
    return CUDA_CALL(cudaStreamWaitEvent, second, handover, 0);
}

static fftflow_status cuda_follow_stream(ffl_queue *queue, void *stream)
{
    enum cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;

    FFL_TRY(ffl_cuda_enter(queue->context));

    /* The default stream gives this error while a stream that it would wait for is captured. */
    const cudaError_t error = cudaStreamIsCapturing(stream, &capture);
    ffl_cuda_note(error);
    if (error == cudaErrorStreamCaptureImplicit || capture != cudaStreamCaptureStatusNone)
        return FFL_FAIL(FFTFLOW_ERROR_INVALID,
                        "the span's CUDA stream is capturing a graph: a chain moves on with each "
                        "span, so its work cannot be replayed");
    FFL_TRY(ffl_cuda_check(error, "cudaStreamIsCapturing"));
    return hand_over(queue, stream, stream_of(queue));
}

static fftflow_status cuda_lead_stream(ffl_queue *queue, void *stream)
{
    return hand_over(queue, stream_of(queue), stream);
}

static fftflow_status cuda_event_new(ffl_context *context, bool spins, ffl_event **event)
{
    FFL_TRY(ffl_cuda_enter(context));

    cuda_event *made = malloc(sizeof *made);
    if (!made)
        return FFL_OUT_OF_MEMORY();
    *made = (cuda_event){{context}, .spins = spins};

    const fftflow_status status =
        CUDA_CALL(cudaEventCreateWithFlags, &made->event,
                  cudaEventDisableTiming | (spins ? 0 : cudaEventBlockingSync));
    if (status == FFTFLOW_OK)
        *event = &made->base;
    else
        free(made);
    return status;
}

static void cuda_event_free(ffl_event *event)
{
    ffl_cuda_enter_to_free(event->context);
    ffl_cuda_note(cudaEventDestroy(event_of(event)));
    free(event);
}

static fftflow_status cuda_event_query(ffl_event *event)
{
    FFL_TRY(ffl_cuda_enter(event->context));

    const cudaError_t error = cudaEventQuery(event_of(event));
    return error == cudaErrorNotReady ? FFTFLOW_AGAIN : ffl_cuda_check(error, "cudaEventQuery");
}

static int64_t nanoseconds_now(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

static fftflow_status cuda_event_sync(ffl_event *event)
{
    const int64_t deadline =
        nanoseconds_now() + (((cuda_event *)event)->spins ? 0 : POLL_NANOSECONDS);
    fftflow_status status = cuda_event_query(event);

    while (status == FFTFLOW_AGAIN && nanoseconds_now() < deadline) {
        sched_yield();
        status = cuda_event_query(event);
    }
    return status == FFTFLOW_AGAIN ? CUDA_CALL(cudaEventSynchronize, event_of(event)) : status;
}

const ffl_backend ffl_cuda_backend = {
    .open = cuda_open,
    .close = cuda_close,
    .available_memory = ffl_cuda_available_memory,
    .allocate = ffl_cuda_allocate,
    .release = ffl_cuda_release,
    .is_pinned = ffl_cuda_is_pinned,
    .queue_new = cuda_queue_new,
    .queue_free = cuda_queue_free,
    .queue_sync = cuda_queue_sync,
    .copy = cuda_copy,
    .copy_rows = cuda_copy_rows,
    .run = ffl_cuda_run,
    .submit = ffl_cuda_submit,
    .record = cuda_record,
    .await = cuda_await,
    .follow_stream = cuda_follow_stream,
    .lead_stream = cuda_lead_stream,
    .event_new = cuda_event_new,
    .event_free = cuda_event_free,
    .event_sync = cuda_event_sync,
    .event_query = cuda_event_query,
    .plan_new = ffl_cuda_plan_new,
    .plan_free = ffl_cuda_plan_free,
    .join_new = ffl_cuda_join_new,
    .join_free = ffl_cuda_join_free,
};
