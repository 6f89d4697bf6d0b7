/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Compiling the sources in kernels/ at run time, with the results kept on disk. */
#ifndef FFL_CUDA_JOINED_COMPILER_H
#define FFL_CUDA_JOINED_COMPILER_H

#include "base/error.h"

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
fftflow_status ffl_compile(const char *source, int capability, char **code);

#endif
