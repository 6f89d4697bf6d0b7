/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One input, on its way through the graph to one output. */
#ifndef COMMAND_JOB_H
#define COMMAND_JOB_H

#include "jobs/chain_cache.h"
#include "jobs/sink.h"

/* How a job went. After a failure only the fields up to it hold. */
struct job_result {
    const char *input;
    const char *output;
    /*
     * A read from a pipe cannot be called off, so after a failure a thread may still wait in one.
     * The process must then leave by _exit().
     */
    bool is_still_reading;
    struct failure failure;

    const fftflow_device_info *device;
    fftflow_format precision;
    fftflow_format format; /* of the output */
    double rate;           /* of the output */
    uint64_t input_channels, output_channels;
    uint64_t input_frames, output_frames;
    double signal_samples; /* of the input's signal, over all channels */
    double signal_seconds;
    struct sink_level level;
    uint64_t clipped, non_finite;
    uint64_t bytes_up, bytes_down;
    unsigned warnings;
    double seconds;
};

struct job;

/*
 * Opens the files, and takes a chain from the cache. `result` comes with the paths set and the rest
 * zero, and outlives the job. With no output, the job can only be closed. On failure it gives NULL,
 * and the result has the cause.
 */
struct job *job_open(struct job_context *context, struct chain_cache *cache,
                     struct job_result *result);

/* Whether the input is a file, so that no read of it can wait for ever. */
bool job_has_seekable_input(const struct job *job);

/* Streams the input, with threads to read and write if allowed, and fills in the result. */
void job_run(struct job *job, bool may_use_threads);

/* An output that was not finished is discarded. It accepts NULL. */
void job_close(struct job *job);

#endif
