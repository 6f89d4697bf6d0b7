/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <dlfcn.h>

#include "backends/module.h"
#include "base/module_path.h"
#include "engine/device.h"

fftflow_status ffl_load_backend(const char *name, const ffl_backend **backend)
{
    char path[PATH_MAX];
    ffl_module_entry *enter = NULL;

    FFL_TRY(ffl_find_module(name, path));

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
