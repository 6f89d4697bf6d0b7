/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Before CUDA 12.8 the runtime cannot load machine code, so this calls the driver. */
#include "backends/cuda/joined/kernel.h"

#include <cuda.h>
#include <pthread.h>
#include <stdlib.h>

#include "backends/cuda/joined/compiler.h"
#include "backends/cuda/joined/library.h"

/* The driver's errors have the numbers of the runtime's. */
#define DRIVER_CALL(function, ...)                                                                 \
    ffl_cuda_check((cudaError_t)driver.function(__VA_ARGS__), #function)

struct ffl_compiled_kernel {
    CUmodule module;
    CUfunction function;
    int threads;
    int shared_bytes;
    int64_t resident_blocks;
};

static struct {
    bool is_loaded;
    __typeof__(cuModuleLoadData) *cuModuleLoadData;
    __typeof__(cuModuleUnload) *cuModuleUnload;
    __typeof__(cuModuleGetFunction) *cuModuleGetFunction;
    __typeof__(cuFuncSetAttribute) *cuFuncSetAttribute;
    __typeof__(cuOccupancyMaxActiveBlocksPerMultiprocessor)
        *cuOccupancyMaxActiveBlocksPerMultiprocessor;
    __typeof__(cuLaunchKernel) *cuLaunchKernel;
    /* Every driver for a card that has clusters has this. */
    __typeof__(cuOccupancyMaxActiveClusters) *cuOccupancyMaxActiveClusters;
} driver;

static void load_driver(void)
{
    void *library = ffl_open_library("cuda", "1");

    driver.is_loaded = FFL_FIND(library, driver, cuModuleLoadData) &&
                       FFL_FIND(library, driver, cuModuleUnload) &&
                       FFL_FIND(library, driver, cuModuleGetFunction) &&
                       FFL_FIND(library, driver, cuFuncSetAttribute) &&
                       FFL_FIND(library, driver, cuOccupancyMaxActiveBlocksPerMultiprocessor) &&
                       FFL_FIND(library, driver, cuLaunchKernel);
    (void)FFL_FIND(library, driver, cuOccupancyMaxActiveClusters);
}

/* A slice of a card may have room for none. */
static fftflow_status fit_clusters(ffl_compiled_kernel *kernel, int cluster)
{
    const CUlaunchConfig launch = {
        (unsigned)cluster, 1, 1, (unsigned)kernel->threads, 1, 1, (unsigned)kernel->shared_bytes};
    int clusters = 0;

    FFL_TRY(DRIVER_CALL(cuFuncSetAttribute, kernel->function,
                        CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1));

    const CUresult result =
        driver.cuOccupancyMaxActiveClusters(&clusters, kernel->function, &launch);
    kernel->resident_blocks = (int64_t)clusters * cluster;
    return result == CUDA_ERROR_INVALID_CLUSTER_SIZE
               ? FFTFLOW_OK
               : ffl_cuda_check((cudaError_t)result, "cuOccupancyMaxActiveClusters");
}

static fftflow_status load(ffl_compiled_kernel *kernel, const char *code, int cluster,
                           int processors)
{
    int blocks = 0;

    FFL_TRY(DRIVER_CALL(cuModuleLoadData, &kernel->module, code));
    FFL_TRY(DRIVER_CALL(cuModuleGetFunction, &kernel->function, kernel->module, "kernel"));
    FFL_TRY(DRIVER_CALL(cuFuncSetAttribute, kernel->function,
                        CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, kernel->shared_bytes));
    if (cluster > 1)
        return fit_clusters(kernel, cluster);
    FFL_TRY(DRIVER_CALL(cuOccupancyMaxActiveBlocksPerMultiprocessor, &blocks, kernel->function,
                        kernel->threads, (size_t)kernel->shared_bytes));
    kernel->resident_blocks = ffl_max(1, blocks) * processors;
    return FFTFLOW_OK;
}

fftflow_status ffl_kernel_new(const ffl_cuda_context *context, const ffl_kernel_spec *spec,
                              ffl_compiled_kernel **kernel)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    char *code = NULL;

    *kernel = NULL;
    if (pthread_once(&once, load_driver) != 0 || !driver.is_loaded)
        return FFTFLOW_OK;
    FFL_TRY(ffl_compile(spec, context->capability, &code));
    if (!code)
        return FFTFLOW_OK;

    ffl_compiled_kernel *made = malloc(sizeof *made);
    if (made)
        *made = (ffl_compiled_kernel){.threads = spec->threads, .shared_bytes = spec->shared_bytes};

    const fftflow_status status =
        made ? load(made, code, spec->cluster, context->processors) : FFL_OUT_OF_MEMORY();
    free(code);
    if (status == FFTFLOW_OK && made->resident_blocks > 0)
        *kernel = made;
    else
        ffl_kernel_free(made);
    return status;
}

void ffl_kernel_free(ffl_compiled_kernel *kernel)
{
    if (kernel && kernel->module)
        ffl_cuda_note((cudaError_t)driver.cuModuleUnload(kernel->module));
    free(kernel);
}

int64_t ffl_kernel_resident_blocks(const ffl_compiled_kernel *kernel)
{
    return kernel->resident_blocks;
}

fftflow_status ffl_kernel_launch(const ffl_compiled_kernel *kernel, ffl_grid grid,
                                 const ffl_kernel_arguments *arguments, cudaStream_t stream)
{
    void *parameters[] = {(void *)arguments};

    return DRIVER_CALL(cuLaunchKernel, kernel->function, (unsigned)grid.x, (unsigned)grid.y,
                       (unsigned)grid.z, (unsigned)kernel->threads, 1, 1,
                       (unsigned)kernel->shared_bytes, stream, parameters, NULL);
}
