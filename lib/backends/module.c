/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "backends/module.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static ffl_error_setter *_Atomic library_set_error;

const ffl_backend *fftflow_module_enter(const ffl_module_stamp *stamp, ffl_error_setter *set_error)
{
    if (memcmp(stamp, &FFL_MODULE_STAMP, sizeof *stamp) != 0)
        return NULL;
    library_set_error = set_error;
    return &ffl_module_backend;
}

/* The last error lives in the library, whose own function is hidden from a module. */
void ffl_set_error(const char *format, ...)
{
    ffl_error_setter *set_error = library_set_error;
    char message[FFL_ERROR_SIZE];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    set_error("%s", message);
}
