/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "jobs/figure_loader.h"

#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct figure_loader {
    char path[PATH_MAX];
    pthread_t thread;
    bool is_loading;
    /* After the wait, one of these is set. */
    const struct figure_module *module;
    char error[PATH_MAX + 128];
};

/* Its path is relative to the command's, so that the tree can be moved. */
static bool find_module(char path[PATH_MAX])
{
    static const char *const folders[] = {"../lib/picture", INSTALLED_MODULES};
    char own[PATH_MAX];

    if (!realpath("/proc/self/exe", own))
        return false;
    *strrchr(own, '/') = '\0';
    for (size_t i = 0; i < sizeof folders / sizeof folders[0]; i++) {
        const char *base = folders[i][0] == '/' ? "" : own;

        if (snprintf(path, PATH_MAX, "%s/%s/" FIGURE_MODULE_FILE, base, folders[i]) < PATH_MAX &&
            access(path, F_OK) == 0)
            return true;
    }
    return false;
}

static void *load(void *context)
{
    struct figure_loader *loader = context;
    void *library = dlopen(loader->path, RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);

    if (!library) {
        snprintf(loader->error, sizeof loader->error, FIGURE_MODULE_FILE " does not load: %s",
                 dlerror());
        return NULL;
    }
    const struct figure_module *module = dlsym(library, FIGURE_MODULE_SYMBOL);

    dlclose(library);
    if (!module || strcmp(module->version, FFL_VERSION) != 0) {
        snprintf(loader->error, sizeof loader->error, "%s is not from fftflow " FFL_VERSION,
                 loader->path);
        return NULL;
    }
    module->load_fonts();
    loader->module = module;
    return NULL;
}

struct figure_loader *figure_loader_start(struct failure *failure)
{
    struct figure_loader *loader = calloc(1, sizeof *loader);

    if (!loader) {
        failure_out_of_memory(failure);
        return NULL;
    }
    if (!find_module(loader->path)) {
        failure_set(failure, FFTFLOW_ERROR_IO,
                    "pictures need " FIGURE_MODULE_FILE
                    ", which is built only where cairo is found");
        free(loader);
        return NULL;
    }
    loader->is_loading = pthread_create(&loader->thread, NULL, load, loader) == 0;
    if (!loader->is_loading)
        load(loader);
    return loader;
}

const struct figure_module *figure_loader_wait(struct figure_loader *loader, const char **error)
{
    if (loader->is_loading)
        pthread_join(loader->thread, NULL);
    loader->is_loading = false;
    *error = loader->error;
    return loader->module;
}

void figure_loader_free(struct figure_loader *loader)
{
    if (loader && loader->is_loading)
        pthread_join(loader->thread, NULL);
    free(loader);
}
