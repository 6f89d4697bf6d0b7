/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Compiling the sources in kernels/ at run time, with the results kept on disk. */
#ifndef FFL_CUDA_JOINED_COMPILER_H
#define FFL_CUDA_JOINED_COMPILER_H

#include "base/error.h"
#include "base/stream.h"

#define FFL_MOST_CONSTANTS 32

/* A file in kernels/, and the constants that it takes. */
typedef struct ffl_kernel_spec {
    const char *file;
    fftflow_format precision;
    int threads;
    int least_blocks; /* that a processor is to hold, which limits the registers */
    int shared_bytes;
    struct {
        const char *name;
        int64_t value;
    } constants[FFL_MOST_CONSTANTS];
    int constant_count;
    int cluster; /* the thread blocks in one, or 0 */
} ffl_kernel_spec;

static inline void ffl_define(ffl_kernel_spec *spec, const char *name, int64_t value)
{
    spec->constants[spec->constant_count].name = name;
    spec->constants[spec->constant_count++].value = value;
}

typedef struct ffl_source_file {
    const char *name;
    const char *text;
} ffl_source_file;

/* The build makes this of the files in kernels/. It ends with a NULL name. */
extern const ffl_source_file ffl_kernel_sources[];

/*
 * Gives machine code for a compute capability such as 90, to free(). It gives NULL where there is
 * none on disk, and NVRTC is absent or too old for the card.
 */
fftflow_status ffl_compile(const ffl_kernel_spec *spec, int capability, char **code);

#endif
