/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "engine/device.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "backends/cpu/cpu.h"

/* What the GPU costs before it computes, and how fast data reaches it from ordinary memory. */
#define GPU_START_SECONDS 0.3
#define GPU_BYTES_A_SECOND 8e9
/* Threads share cores and memory, so that 16 do the work of about five. */
#define THREAD_SCALING 0.6

/* Devices with the default thread count share one pool, so that many chains start few threads. */
static pthread_mutex_t shared_lock = PTHREAD_MUTEX_INITIALIZER;
static ffl_workers *shared_workers;
static int shared_users;
static pid_t shared_process;

static fftflow_status take_workers(fftflow_device *device, uint64_t threads)
{
    fftflow_status status = FFTFLOW_OK;

    device->process = getpid();
    if (threads > 0)
        return ffl_workers_new(threads < FFL_MAX_WORKERS ? (int)threads : FFL_MAX_WORKERS,
                               &device->workers);
    pthread_mutex_lock(&shared_lock);
    /* After a fork, the pool's threads are the parent's. */
    if (shared_process != device->process)
        shared_users = 0;
    shared_process = device->process;
    if (shared_users == 0)
        status = ffl_workers_new(ffl_core_count(), &shared_workers);
    device->workers = shared_workers;
    device->shares_workers = status == FFTFLOW_OK;
    shared_users += device->shares_workers;
    pthread_mutex_unlock(&shared_lock);
    return status;
}

static void leave_workers(fftflow_device *device)
{
    if (device->process != getpid())
        return;
    pthread_mutex_lock(&shared_lock);
    const bool is_last_user = !device->shares_workers || --shared_users == 0;
    pthread_mutex_unlock(&shared_lock);
    if (is_last_user)
        ffl_workers_free(device->workers);
}

/* `name` must be static. */
static fftflow_status open_backend(fftflow_device *device, const char *name, uint64_t index)
{
    const ffl_backend *backend = &ffl_cpu_backend;
    const int threads = ffl_workers_size(device->workers);

    if (strcmp(name, "cpu") != 0)
        FFL_TRY(ffl_load_backend(name, &backend));
    else
        index = 0;
    FFL_TRY(backend->open((int64_t)index, threads, &device->context));
    device->info = (fftflow_device_info){
        .backend = name,
        .name = device->context->name,
        .index = index,
        .count = (uint64_t)device->context->device_count,
        .memory_bytes = (uint64_t)device->context->memory_bytes,
        .threads = (uint64_t)threads,
        .shares_host_memory = device->context->is_host,
    };
    return FFTFLOW_OK;
}

/* Loading cuFFT only to learn this would take longer than a short job does. */
static bool has_nvidia_driver(void)
{
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);

    if (driver)
        dlclose(driver);
    return driver != NULL;
}

/* Even loading the driver would slow a short job. The nodes are Linux's, WSL's and Jetson's. */
static bool has_gpu_node(void)
{
    return access("/dev/nvidiactl", F_OK) == 0 || access("/dev/dxg", F_OK) == 0 ||
           access("/dev/nvmap", F_OK) == 0;
}

static fftflow_status open_best(fftflow_device *device, const fftflow_device_settings *settings,
                                const ffl_job_size *job)
{
    const fftflow_listener *listener = &settings->listener;

    if (job && job->cpu_seconds / pow(ffl_workers_size(device->workers), THREAD_SCALING) <
                   GPU_START_SECONDS + job->bytes / GPU_BYTES_A_SECOND) {
        ffl_notify(listener, FFTFLOW_INFO, "using the CPU%s",
                   has_gpu_node() ? ", which is the faster for a job this size" : "");
    } else if (!has_nvidia_driver()) {
        ffl_notify(listener, FFTFLOW_INFO, "using the CPU: there is no NVIDIA driver");
    } else if (open_backend(device, "cuda", settings->index) == FFTFLOW_OK) {
        ffl_notify(listener, FFTFLOW_INFO, "using the GPU, %s", device->info.name);
        return FFTFLOW_OK;
    } else {
        ffl_notify(listener, FFTFLOW_INFO, "using the CPU: %s", fftflow_last_error());
    }
    return open_backend(device, "cpu", 0);
}

static fftflow_status open_named(fftflow_device *device, const fftflow_device_settings *settings,
                                 const ffl_job_size *job)
{
    static const char *const names[] = {"cpu", "cuda", "test"};
    const char *name = settings->backend ? settings->backend : getenv("FFTFLOW_BACKEND");

    FFL_TRY(FFL_CHECK_RESERVED(fftflow_device_settings, settings));
    if (settings->index > INT32_MAX)
        return FFL_FAIL(FFTFLOW_ERROR_NO_DEVICE, "there is no device %" PRIu64, settings->index);
    if (!name || !*name || strcmp(name, "auto") == 0)
        return open_best(device, settings, job);
    for (size_t i = 0; i < FFL_COUNT(names); i++) {
        if (strcmp(name, names[i]) != 0)
            continue;

        const fftflow_status status = open_backend(device, names[i], settings->index);
        if (status != FFTFLOW_OK)
            ffl_set_error("the %s back end cannot be used: %s", name, fftflow_last_error());
        return status;
    }
    return FFL_FAIL(FFTFLOW_ERROR_INVALID, "%s must be auto, cuda or cpu, not \"%s\"",
                    settings->backend ? "backend" : "FFTFLOW_BACKEND", name);
}

fftflow_status ffl_device_open(const fftflow_device_settings *settings, const ffl_job_size *job,
                               fftflow_device **device)
{
    fftflow_device *made = calloc(1, sizeof *made);

    *device = NULL;
    if (!made)
        return FFL_OUT_OF_MEMORY();
    made->references = 1;

    fftflow_status status = take_workers(made, settings->threads);
    if (status == FFTFLOW_OK)
        status = open_named(made, settings, job);
    if (status == FFTFLOW_OK)
        *device = made;
    else
        fftflow_device_unref(made);
    return status;
}

fftflow_status fftflow_device_open(const fftflow_device_settings *settings, fftflow_device **device)
{
    FFL_REQUIRE(device);
    return ffl_device_open(settings ? settings : &(fftflow_device_settings){0}, NULL, device);
}

fftflow_device *fftflow_device_ref(fftflow_device *device)
{
    if (device)
        atomic_fetch_add(&device->references, 1);
    return device;
}

void fftflow_device_unref(fftflow_device *device)
{
    if (!device || atomic_fetch_sub(&device->references, 1) > 1)
        return;
    if (device->context)
        device->context->backend->close(device->context);
    leave_workers(device);
    free(device);
}

const fftflow_device_info *fftflow_device_get_info(const fftflow_device *device)
{
    return device ? &device->info : NULL;
}
