/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The module's table. The functions behind it make our GPU current, and it gives the thread its own
 * back. That goes by the driver's contexts, since cudaSetDevice() would start one on a GPU that the
 * caller never used.
 */
#include <cuda.h>
#include <dlfcn.h>
#include <pthread.h>

#include "backends/cuda/context.h"
#include "backends/module.h"

static CUresult (*get_current)(CUcontext *);
static CUresult (*set_current)(CUcontext);
static CUresult (*get_device)(CUdevice *);

static void find_driver(void)
{
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);

    if (!driver)
        return;
    *(void **)&get_current = dlsym(driver, "cuCtxGetCurrent");
    *(void **)&set_current = dlsym(driver, "cuCtxSetCurrent");
    *(void **)&get_device = dlsym(driver, "cuCtxGetDevice");
    dlclose(driver);
}

/* It fails only before CUDA has started or after it has ended, and then there is none. */
static CUcontext current_context(void)
{
    CUcontext context = NULL;

    return get_current && get_current(&context) == CUDA_SUCCESS ? context : NULL;
}

static void restore(const CUcontext *callers)
{
    CUdevice device = 0;

    if (!set_current || !get_device || current_context() == *callers)
        return;
    /* A thread with no context is on GPU 0 already, and may count on ours for the driver's API. */
    if (!*callers && get_device(&device) == CUDA_SUCCESS && device == 0)
        return;
    /* This fails only where the caller has destroyed its context. */
    (void)set_current(*callers);
}

#define KEEP_CONTEXT __attribute__((cleanup(restore), unused)) CUcontext callers = current_context()

#define ENTRY(type, name, parameters, ...)                                                         \
    static type enter_##name parameters                                                            \
    {                                                                                              \
        KEEP_CONTEXT;                                                                              \
        return ffl_cuda_backend.name(__VA_ARGS__);                                                 \
    }

#define VOID_ENTRY(name, parameters, ...)                                                          \
    static void enter_##name parameters                                                            \
    {                                                                                              \
        KEEP_CONTEXT;                                                                              \
        ffl_cuda_backend.name(__VA_ARGS__);                                                        \
    }

static fftflow_status enter_open(int64_t index, int threads, ffl_context **context)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, find_driver);

    KEEP_CONTEXT;
    return ffl_cuda_backend.open(index, threads, context);
}

/* A back end that has no joins declines them all. */
static fftflow_status enter_join_new(ffl_context *context, const ffl_join_spec *spec,
                                     ffl_join **join)
{
    KEEP_CONTEXT;

    *join = NULL;
    return ffl_cuda_backend.join_new ? ffl_cuda_backend.join_new(context, spec, join) : FFTFLOW_OK;
}

/* clang-format off */
VOID_ENTRY(close, (ffl_context *context), context)
ENTRY(fftflow_status, available_memory, (ffl_context *context, int64_t *bytes), context, bytes)
ENTRY(fftflow_status, allocate,
      (ffl_context *context, ffl_place place, int64_t bytes, void **memory),
      context, place, bytes, memory)
VOID_ENTRY(release, (ffl_context *context, ffl_place place, void *memory), context, place, memory)
ENTRY(bool, is_pinned, (ffl_context *context, const void *memory, int64_t bytes),
      context, memory, bytes)
ENTRY(fftflow_status, queue_new, (ffl_context *context, ffl_workers *workers, ffl_queue **queue),
      context, workers, queue)
VOID_ENTRY(queue_free, (ffl_queue *queue), queue)
ENTRY(fftflow_status, queue_sync, (ffl_queue *queue), queue)
ENTRY(fftflow_status, copy, (ffl_queue *queue, void *to, const void *from, int64_t bytes),
      queue, to, from, bytes)
ENTRY(fftflow_status, copy_rows, (ffl_queue *queue, const ffl_rows_copy *copy), queue, copy)
ENTRY(fftflow_status, run, (ffl_queue *queue, const ffl_op *op), queue, op)
ENTRY(fftflow_status, submit, (ffl_queue *queue), queue)
ENTRY(fftflow_status, record, (ffl_queue *queue, ffl_event *event), queue, event)
ENTRY(fftflow_status, await, (ffl_queue *queue, ffl_event *event), queue, event)
ENTRY(fftflow_status, follow_stream, (ffl_queue *queue, void *stream), queue, stream)
ENTRY(fftflow_status, lead_stream, (ffl_queue *queue, void *stream), queue, stream)
ENTRY(fftflow_status, event_new, (ffl_context *context, bool spins, ffl_event **event),
      context, spins, event)
VOID_ENTRY(event_free, (ffl_event *event), event)
ENTRY(fftflow_status, event_sync, (ffl_event *event), event)
ENTRY(fftflow_status, event_query, (ffl_event *event), event)
ENTRY(fftflow_status, plan_new, (ffl_context *context, const ffl_plan_spec *spec, ffl_plan **plan),
      context, spec, plan)
VOID_ENTRY(plan_free, (ffl_plan *plan), plan)
VOID_ENTRY(join_free, (ffl_join *join), join)
/* clang-format on */

const ffl_backend ffl_module_backend = {
    .open = enter_open,
    .close = enter_close,
    .available_memory = enter_available_memory,
    .allocate = enter_allocate,
    .release = enter_release,
    .is_pinned = enter_is_pinned,
    .queue_new = enter_queue_new,
    .queue_free = enter_queue_free,
    .queue_sync = enter_queue_sync,
    .copy = enter_copy,
    .copy_rows = enter_copy_rows,
    .run = enter_run,
    .submit = enter_submit,
    .record = enter_record,
    .await = enter_await,
    .follow_stream = enter_follow_stream,
    .lead_stream = enter_lead_stream,
    .event_new = enter_event_new,
    .event_free = enter_event_free,
    .event_sync = enter_event_sync,
    .event_query = enter_event_query,
    .plan_new = enter_plan_new,
    .plan_free = enter_plan_free,
    .join_new = enter_join_new,
    .join_free = enter_join_free,
};
