/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "backends/cuda/joined/compiler.h"

#include <cuda_runtime_api.h>
#include <nvrtc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "backends/cuda/joined/cache.h"
#include "backends/cuda/joined/library.h"
#include "base/util.h"

#define MOST_SOURCES 32
/* clang-format off */
#define FUNCTIONS(X) \
    X(nvrtcCreateProgram) X(nvrtcCompileProgram) X(nvrtcGetProgramLogSize) \
    X(nvrtcGetProgramLog) X(nvrtcGetCUBINSize) X(nvrtcGetCUBIN) \
    X(nvrtcDestroyProgram) X(nvrtcGetErrorString)
/* clang-format on */

/* It takes 100 MB, so it is loaded only once there is something to compile. */
static struct {
    bool is_loaded;
    FUNCTIONS(FFL_DECLARE_FUNCTION)
} nvrtc;

static void load_nvrtc(void)
{
    char name[32];

    snprintf(name, sizeof name, CUDART_VERSION < 12000 ? "libnvrtc.so.%d.2" : "libnvrtc.so.%d",
             CUDART_VERSION / 1000);

    void *library = dlopen(name, RTLD_NOW | RTLD_LOCAL);
    nvrtc.is_loaded = library;
#define FIND(name) FFL_FIND_FUNCTION(nvrtc, library, name)
    FUNCTIONS(FIND)
}

static fftflow_status check(nvrtcResult result)
{
    if (result == NVRTC_SUCCESS)
        return FFTFLOW_OK;
    return FFL_FAIL(result == NVRTC_ERROR_OUT_OF_MEMORY ? FFTFLOW_ERROR_MEMORY
                                                        : FFTFLOW_ERROR_DEVICE,
                    "compiling a kernel failed: %s", nvrtc.nvrtcGetErrorString(result));
}

static fftflow_status report_log(nvrtcProgram program)
{
    size_t size = 0;

    FFL_TRY(check(nvrtc.nvrtcGetProgramLogSize(program, &size)));

    char *log = calloc(size + 1, 1);
    if (!log)
        return FFL_OUT_OF_MEMORY();

    fftflow_status status = check(nvrtc.nvrtcGetProgramLog(program, log));
    if (status == FFTFLOW_OK)
        status = FFL_FAIL(FFTFLOW_ERROR_DEVICE, "compiling a kernel failed: %s", log);
    free(log);
    return status;
}

/* On failure, still free `*code`. */
static fftflow_status build(nvrtcProgram program, const char *target, char **code, size_t *size)
{
    const char *const options[] = {target, "--std=c++17", "--device-as-default-execution-space"};
    const nvrtcResult result = nvrtc.nvrtcCompileProgram(program, FFL_COUNT(options), options);

    /* These say that it does not know the card, or lacks a part of itself. */
    if (result == NVRTC_ERROR_INVALID_OPTION || result == NVRTC_ERROR_BUILTIN_OPERATION_FAILURE)
        return FFTFLOW_OK;
    FFL_TRY(result == NVRTC_ERROR_COMPILATION ? report_log(program) : check(result));
    FFL_TRY(check(nvrtc.nvrtcGetCUBINSize(program, size)));
    *code = malloc(*size);
    return *code ? check(nvrtc.nvrtcGetCUBIN(program, *code)) : FFL_OUT_OF_MEMORY();
}

static fftflow_status compile(const char *source, const char *target, char **code, size_t *size)
{
    const char *names[MOST_SOURCES];
    const char *texts[MOST_SOURCES];
    nvrtcProgram program = NULL;
    int count = 0;

    for (; count < MOST_SOURCES && ffl_kernel_sources[count].name; count++) {
        names[count] = ffl_kernel_sources[count].name;
        texts[count] = ffl_kernel_sources[count].text;
    }
    FFL_TRY(check(nvrtc.nvrtcCreateProgram(&program, source, "fftflow", count, texts, names)));

    const fftflow_status built = build(program, target, code, size);
    const nvrtcResult destroyed = nvrtc.nvrtcDestroyProgram(&program);
    return built == FFTFLOW_OK ? check(destroyed) : built;
}

fftflow_status ffl_compile(const char *source, int capability, char **code)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    char target[48];
    size_t size = 0;

    snprintf(target, sizeof target, "--gpu-architecture=sm_%d", capability);

    uint64_t key = ffl_cache_hash(ffl_cache_hash(CUDART_VERSION, target), source);
    for (const ffl_source_file *file = ffl_kernel_sources; file->name; file++)
        key = ffl_cache_hash(key, file->text);
    *code = ffl_cache_read(key);
    if (*code || pthread_once(&once, load_nvrtc) != 0 || !nvrtc.is_loaded)
        return FFTFLOW_OK;

    const fftflow_status status = compile(source, target, code, &size);
    if (status != FFTFLOW_OK) {
        free(*code);
        *code = NULL;
    }
    if (*code)
        ffl_cache_write(key, *code, size);
    return status;
}
