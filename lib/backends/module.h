/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How the library and a back end in a loadable module meet. */
#ifndef FFL_BACKENDS_MODULE_H
#define FFL_BACKENDS_MODULE_H

#include "backends/backend.h"

/* The table is private, so a module serves only its own build. */
#define FFL_MODULE_STAMP                                                                           \
    ((ffl_module_stamp){FFL_VERSION, sizeof(ffl_backend), sizeof(ffl_op), FFL_OP_COUNT})

typedef struct ffl_module_stamp {
    char version[32];
    uint64_t backend_size;
    uint64_t op_size;
    uint64_t op_count;
} ffl_module_stamp;

typedef void ffl_error_setter(const char *format, ...) FFL_PRINTF(1);

/* A module's one entry. It returns NULL for another stamp than its own. */
typedef const ffl_backend *ffl_module_entry(const ffl_module_stamp *stamp,
                                            ffl_error_setter *set_error);
FFTFLOW_API ffl_module_entry fftflow_module_enter;
#define FFL_MODULE_ENTRY_NAME "fftflow_module_enter"

/* Each module defines this, and links module.c for the rest. */
extern const ffl_backend ffl_module_backend;

#endif
