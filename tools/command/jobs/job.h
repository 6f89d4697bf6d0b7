/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One input, on its way to one output. */
#ifndef COMMAND_JOB_H
#define COMMAND_JOB_H

#include <stdatomic.h>

#include "jobs/context.h"
#include "jobs/picture.h"
#include "jobs/stream_loop.h"

/* A chain that one job leaves to the next, which uses it if its streams are the same. */
struct worker {
    struct job_context *context;
    fftflow_chain *chain;
    fftflow_format precision;
    unsigned chain_warnings;
};

/* The driver takes a whole process down faster than a GPU's chains can be freed piece by piece. */
bool workers_end_with_process(const struct job_context *context);
void worker_close(struct worker *worker);

struct job {
    /* The caller sets these, and zeroes the rest. */
    struct worker *worker;
    const char *input;
    const char *output;
    bool may_use_threads;

    fftflow_reader *reader;
    struct selection selection;
    struct plan plan;
    fftflow_stream result;  /* what the chain gives */
    struct picture picture; /* where the verb draws */
    struct output writer;
    double start;
    atomic_uint warnings;
    bool warned_of_clipping;
    bool warned_of_non_finite;
    struct stream_loop_result streamed;
    fftflow_chain_stats stats;
    struct failure failure;
};

/* Each gives whether all is well so far. Close a job in any case. */
bool job_open(struct job *job);
bool job_run(struct job *job);
void job_close(struct job *job);

#endif
