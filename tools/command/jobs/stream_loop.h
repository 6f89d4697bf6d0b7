/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Moves a whole stream from a reader, through a chain, to a writer. */
#ifndef COMMAND_STREAM_LOOP_H
#define COMMAND_STREAM_LOOP_H

#include "failure.h"

struct stream_loop_settings {
    fftflow_reader *reader;
    fftflow_chain *chain;
    const char *name;     /* of the input */
    bool may_use_threads; /* to read and write while the chain computes */
    /* Takes the results in order, on any one thread. */
    fftflow_status (*write)(void *user, const void *data, uint64_t frames);
    /* Is called after each piece, on the caller's thread, and stops the stream by failing. */
    bool (*on_progress)(void *user, uint64_t input_frames, struct failure *failure);
    void *user;
};

struct stream_loop_result {
    uint64_t input_frames;
    uint64_t output_frames;
    /*
     * A read from a pipe cannot be called off. After a failure a thread may still wait in one, and
     * the process must then exit without closing the reader or freeing its listener.
     */
    bool is_still_reading;
};

bool stream_loop_run(const struct stream_loop_settings *settings, struct stream_loop_result *result,
                     struct failure *failure);

#endif
