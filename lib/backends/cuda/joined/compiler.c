/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "backends/cuda/joined/compiler.h"

#include <cuda_runtime_api.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "backends/cuda/joined/cache.h"
#include "backends/cuda/joined/library.h"
#include "base/util.h"

#define MOST_SOURCES 32
#define SOURCE_SIZE 4096

typedef struct nvrtc_program *nvrtcProgram;
typedef enum nvrtcResult {
    NVRTC_SUCCESS = 0,
    NVRTC_ERROR_OUT_OF_MEMORY = 1,
    NVRTC_ERROR_INVALID_OPTION = 5,
    NVRTC_ERROR_COMPILATION = 6,
    NVRTC_ERROR_BUILTIN_OPERATION_FAILURE = 7,
} nvrtcResult;

/* It takes 100 MB, so it is loaded only once there is something to compile. */
static struct {
    bool is_loaded;
    nvrtcResult (*nvrtcCreateProgram)(nvrtcProgram *program, const char *source, const char *name,
                                      int header_count, const char *const *headers,
                                      const char *const *header_names);
    nvrtcResult (*nvrtcCompileProgram)(nvrtcProgram program, int count, const char *const *options);
    nvrtcResult (*nvrtcGetProgramLogSize)(nvrtcProgram program, size_t *size);
    nvrtcResult (*nvrtcGetProgramLog)(nvrtcProgram program, char *log);
    nvrtcResult (*nvrtcGetCUBINSize)(nvrtcProgram program, size_t *size);
    nvrtcResult (*nvrtcGetCUBIN)(nvrtcProgram program, char *code);
    nvrtcResult (*nvrtcDestroyProgram)(nvrtcProgram *program);
    const char *(*nvrtcGetErrorString)(nvrtcResult result);
} nvrtc;

static void load_nvrtc(void)
{
    void *library = CUDART_VERSION < 12000 ? ffl_open_library("nvrtc", "11.2")
                                           : ffl_open_toolkit_library("nvrtc");

    nvrtc.is_loaded = FFL_FIND(library, nvrtc, nvrtcCreateProgram) &&
                      FFL_FIND(library, nvrtc, nvrtcCompileProgram) &&
                      FFL_FIND(library, nvrtc, nvrtcGetProgramLogSize) &&
                      FFL_FIND(library, nvrtc, nvrtcGetProgramLog) &&
                      FFL_FIND(library, nvrtc, nvrtcGetCUBINSize) &&
                      FFL_FIND(library, nvrtc, nvrtcGetCUBIN) &&
                      FFL_FIND(library, nvrtc, nvrtcDestroyProgram) &&
                      FFL_FIND(library, nvrtc, nvrtcGetErrorString);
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
    const char *const options[] = {target, "--std=c++17", "--device-as-default-execution-space",
                                   "--no-source-include"};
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

static void write_source(const ffl_kernel_spec *spec, char source[SOURCE_SIZE])
{
    int length = snprintf(
        source, SOURCE_SIZE, "using real = %s;\nconstexpr int THREADS = %d, LEAST_BLOCKS = %d;\n",
        spec->precision == FFTFLOW_F32 ? "float" : "double", spec->threads, spec->least_blocks);

    for (int i = 0; i < spec->constant_count; i++)
        length += snprintf(source + length, (size_t)(SOURCE_SIZE - length),
                           "constexpr int %s = %" PRId64 ";\n", spec->constants[i].name,
                           spec->constants[i].value);
    snprintf(source + length, (size_t)(SOURCE_SIZE - length), "#include \"%s\"\n", spec->file);
}

fftflow_status ffl_compile(const ffl_kernel_spec *spec, int capability, char **code)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    char source[SOURCE_SIZE];
    char target[48];
    size_t size = 0;

    write_source(spec, source);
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
