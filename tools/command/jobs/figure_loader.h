/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Loads the module that draws, and its fonts, on a thread while the signal streams. */
#ifndef COMMAND_FIGURE_LOADER_H
#define COMMAND_FIGURE_LOADER_H

#include "failure.h"
#include "figure/figure.h"

struct figure_loader;

/* Fails, and gives NULL, where there is no such module. */
struct figure_loader *figure_loader_start(struct failure *failure);

/* Gives the module, which is never unloaded; or NULL, and an `error` that the loader owns. */
const struct figure_module *figure_loader_wait(struct figure_loader *loader, const char **error);

/* It accepts NULL. */
void figure_loader_free(struct figure_loader *loader);

#endif
