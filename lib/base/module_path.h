/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Where the library's loadable modules are. */
#ifndef FFL_BASE_MODULE_PATH_H
#define FFL_BASE_MODULE_PATH_H

#include <fftflow/common.h>
#include <limits.h>

/*
 * Finds fftflow-NAME.so in $FFTFLOW_MODULE_DIR or, where that is not set, by the library.
 * Fails with FFTFLOW_ERROR_NO_DEVICE.
 */
fftflow_status ffl_find_module(const char *name, char path[PATH_MAX]);

#endif
