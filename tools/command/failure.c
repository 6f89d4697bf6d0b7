/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "failure.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

bool failure_set(struct failure *failure, fftflow_status status, const char *format, ...)
{
    va_list arguments;

    if (failure->status != FFTFLOW_OK)
        return false;
    failure->status = status;
    va_start(arguments, format);
    vsnprintf(failure->message, sizeof failure->message, format, arguments);
    va_end(arguments);
    return false;
}

bool failure_out_of_memory(struct failure *failure)
{
    return failure_set(failure, FFTFLOW_ERROR_MEMORY, "out of memory");
}

bool failure_check(struct failure *failure, fftflow_status status, const char *subject)
{
    if (status >= FFTFLOW_OK)
        return true;
    if (failure->status == FFTFLOW_OK)
        failure->is_closed_pipe = status == FFTFLOW_ERROR_IO && errno == EPIPE;
    if (subject && status != FFTFLOW_ERROR_NO_DEVICE)
        return failure_set(failure, status, "%s: %s", subject, fftflow_last_error());
    return failure_set(failure, status, "%s", fftflow_last_error());
}

bool failure_refuse_terminal(struct failure *failure, const char *path, int descriptor)
{
    if (!path_is_standard(path) || !isatty(descriptor))
        return true;
    return failure_set(failure, FFTFLOW_ERROR_INVALID,
                       "standard %s is a terminal; use a file or a pipe",
                       descriptor == STDIN_FILENO ? "input" : "output");
}

exit_status failure_exit_status(const struct failure *failure)
{
    /* The consumer has all that it wanted, or reports its own failure. */
    if (failure->status == FFTFLOW_OK || failure->is_closed_pipe)
        return EXIT_DONE;
    return failure->status == FFTFLOW_ERROR_INVALID ? EXIT_USAGE : EXIT_FAILED;
}
