/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Loads the module that draws, and its fonts, while the signal streams. */
#ifndef COMMAND_FIGURE_LOADER_H
#define COMMAND_FIGURE_LOADER_H

#include <pthread.h>

#include "failure.h"
#include "figure.h"

struct loader {
    char *path;
    pthread_t thread;
    bool is_loading;
    /* After the wait, one of these is set. The module is never unloaded. */
    const struct figure_module *module;
    char error[512];
};

/* Fails where there is no such module. Wait in any case; a zeroed loader may be waited for. */
bool loader_start(struct loader *loader, struct failure *failure);
void loader_wait(struct loader *loader);

#endif
