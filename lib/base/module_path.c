/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/module_path.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"

static bool is_module_at(char path[PATH_MAX], const char *folder, const char *below,
                         const char *name)
{
    return snprintf(path, PATH_MAX, "%s/%sfftflow-%s.so", folder, below, name) < PATH_MAX &&
           access(path, F_OK) == 0;
}

/* Modules lie beside the library in a build tree, and in a folder beside it once installed. */
fftflow_status ffl_find_module(const char *name, char path[PATH_MAX])
{
    static const char in_this_library;
    const char *folder = secure_getenv("FFTFLOW_MODULE_DIR");
    char library[PATH_MAX];
    Dl_info self;

    if (!folder) {
        if (!dladdr(&in_this_library, &self) || !realpath(self.dli_fname, library))
            return FFL_FAIL(FFTFLOW_ERROR_NO_DEVICE, "the library cannot find its own folder");
        *strrchr(library, '/') = '\0';
        folder = library;
    }
    if (is_module_at(path, folder, "", name) || is_module_at(path, folder, "fftflow/", name))
        return FFTFLOW_OK;
    return FFL_FAIL(FFTFLOW_ERROR_NO_DEVICE,
                    "the module fftflow-%s.so is not in %s: it was not built or not installed",
                    name, folder);
}
