/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What all the jobs of one run of the command share: the graph, and the device that it runs on. */
#ifndef COMMAND_CONTEXT_H
#define COMMAND_CONTEXT_H

#include "arguments/args.h"
#include "failure.h"

/* The first chain chooses the device, and only after that may threads share a context. */
struct job_context;

/* Makes the verb's graph, and loads its files. Gives NULL on failure. `args` must outlive it. */
struct job_context *context_new(const struct args *args, struct failure *failure);
void context_free(struct job_context *context);

const struct args *context_args(const struct job_context *context);
const fftflow_graph *context_graph(const struct job_context *context);

/* NULL until the first chain is made. */
const fftflow_device_info *context_device(const struct job_context *context);

/* The driver takes a whole process down faster than a GPU's chains can be freed piece by piece. */
bool context_ends_with_process(const struct job_context *context);

/* Says, before the first chain, how many inputs as long as the first the work amounts to. */
void context_expect_streams(struct job_context *context, uint64_t count);

struct chain_request {
    const fftflow_graph *graph;
    const fftflow_file_info *input;
    fftflow_format precision;
    fftflow_stream output; /* what the graph makes of the input, in the format that is wanted */
};

/*
 * `warnings` gets how many the stages gave. Each message, and each explanation for --explain, is
 * printed only for the first chain that has it. The chain must not outlive the context.
 */
fftflow_status context_make_chain(struct job_context *context, const struct chain_request *request,
                                  fftflow_chain **chain, unsigned *warnings);

/* How many warnings the stages of any chain have given on this thread. */
unsigned context_count_warnings(void);

#endif
