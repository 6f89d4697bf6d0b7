/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Calling NVIDIA's libraries without linking them. Their packages are optional, headers included,
 * so each user declares the little that it calls.
 */
#ifndef FFL_CUDA_JOINED_LIBRARY_H
#define FFL_CUDA_JOINED_LIBRARY_H

#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <stdio.h>

/* Opens libNAME.so.VERSION for good, or gives NULL. */
static inline void *ffl_open_library(const char *name, const char *version)
{
    char file[64];

    snprintf(file, sizeof file, "lib%s.so.%s", name, version);
    return dlopen(file, RTLD_NOW | RTLD_LOCAL);
}

/* The same for a part of the toolkit that built this module. */
static inline void *ffl_open_toolkit_library(const char *name)
{
    char version[16];

    snprintf(version, sizeof version, "%d", CUDART_VERSION / 1000);
    return ffl_open_library(name, version);
}

/* Sets a member of `table` to the function of its name, and says whether there is one. */
#define FFL_FIND(library, table, name)                                                             \
    ((library) && (*(void **)&(table).name = dlsym(library, #name)))

#endif
