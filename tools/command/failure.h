/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The first thing that went wrong in a job, kept so that it can pass between threads. */
#ifndef COMMAND_FAILURE_H
#define COMMAND_FAILURE_H

#include "arguments/verb.h"
#include "text.h"

struct failure {
    fftflow_status status; /* FFTFLOW_OK while nothing has failed */
    bool is_closed_pipe;
    char message[2048];
};

/* Each leaves an earlier failure as it is. These two always give false. */
bool failure_set(struct failure *failure, fftflow_status status, const char *format, ...)
    PRINTF_LIKE(3);
bool failure_out_of_memory(struct failure *failure);

/*
 * Takes what a call to the library gave, and gives whether that was no failure. `subject` goes
 * before a message that would not say what it is about, and may be NULL.
 */
bool failure_check(struct failure *failure, fftflow_status status, const char *subject);

/* Gives false where the path is "-" and that stream is a terminal. */
bool failure_refuse_terminal(struct failure *failure, const char *path, int descriptor);

exit_status failure_exit_status(const struct failure *failure);

#endif
