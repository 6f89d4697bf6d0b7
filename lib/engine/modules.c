/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "backends/module.h"
#include "engine/device.h"

static bool is_module_at(char path[PATH_MAX], const char *folder, const char *below,
                         const char *name)
{
    return snprintf(path, PATH_MAX, "%s/%sfftflow-%s.so", folder, below, name) < PATH_MAX &&
           access(path, F_OK) == 0;
}

/* Modules lie beside the library in a build tree, and in a folder beside it once installed. */
static fftflow_status find_module(const char *name, char path[PATH_MAX])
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

fftflow_status ffl_load_backend(const char *name, const ffl_backend **backend)
{
    char path[PATH_MAX];
    ffl_module_entry *enter = NULL;

    FFL_TRY(find_module(name, path));

    /* Never unloaded: the CUDA runtime has threads and exit handlers. */
    void *module = dlopen(path, RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);
    if (!module)
        return FFL_FAIL(FFTFLOW_ERROR_NO_DEVICE, "%s does not load: %s", path, dlerror());
    *(void **)&enter = dlsym(module, FFL_MODULE_ENTRY_NAME);
    *backend = enter ? enter(&FFL_MODULE_STAMP, ffl_set_error) : NULL;
    dlclose(module);
    if (!*backend)
        return FFL_FAIL(FFTFLOW_ERROR_NO_DEVICE, "%s is not from this build of fftflow %s", path,
                        FFL_VERSION);
    return FFTFLOW_OK;
}
