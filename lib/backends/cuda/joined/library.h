/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Calling NVIDIA's libraries without linking them, through a struct of their functions. */
#ifndef FFL_CUDA_JOINED_LIBRARY_H
#define FFL_CUDA_JOINED_LIBRARY_H

#include <dlfcn.h>

#define FFL_DECLARE_FUNCTION(name) __typeof__(name) *(name);

/* Clears `table.is_loaded` where the library lacks it. */
#define FFL_FIND_FUNCTION(table, library, name)                                                    \
    (table).is_loaded = (table).is_loaded && (*(void **)&(table).name = dlsym(library, #name));

#define FFL_QUOTE(text) #text
/* Opens libNAME.so.VERSION for good, or gives NULL. */
#define FFL_OPEN_LIBRARY(name, version)                                                            \
    dlopen("lib" name ".so." FFL_QUOTE(version), RTLD_NOW | RTLD_LOCAL)

#endif
