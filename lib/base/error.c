/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Thread_local char last_error[FFL_ERROR_SIZE];

const char *fftflow_last_error(void)
{
    return last_error;
}

void ffl_set_error(const char *format, ...)
{
    const int saved_errno = errno;
    char message[FFL_ERROR_SIZE];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    memcpy(last_error, message, strlen(message) + 1);
    errno = saved_errno;
}

fftflow_status ffl_check_reserved(const char *type, const uint64_t *reserved, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (reserved[i] != 0)
            return FFL_FAIL(FFTFLOW_ERROR_INVALID,
                            "the %s was not started from zero, or needs a later fftflow than %s",
                            type, FFL_VERSION);
    }
    return FFTFLOW_OK;
}

void ffl_notify(const fftflow_listener *listener, fftflow_level level, const char *format, ...)
{
    char message[FFL_ERROR_SIZE];
    va_list arguments;

    if (!listener || !listener->notify)
        return;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    listener->notify(listener->user, level, message);
}
