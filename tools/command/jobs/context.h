/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What all the jobs of one call share: the stages, and the device that they run on. */
#ifndef COMMAND_CONTEXT_H
#define COMMAND_CONTEXT_H

#include <pthread.h>

#include "arguments/args.h"
#include "failure.h"

#define CONTEXT_MAX_NOTICES 256

struct job_context {
    const struct args *args;
    fftflow_stage *stages[VERB_MAX_STAGES];
    uint64_t stage_count;
    uint64_t expected_streams;

    /*
     * The first chain settles these, and only then may threads share the context. One length for
     * all chains keeps a file's result the same whichever chain it falls to.
     */
    fftflow_device *device;
    uint64_t expected_frames;

    /* The lock guards all below it. */
    pthread_mutex_t lock;
    char *notices[CONTEXT_MAX_NOTICES]; /* each chain repeats them, and the user hears them once */
    size_t notice_count;
};

/* Makes the stages, and loads their files. Clear it in any case. */
bool context_init(struct job_context *context, const struct args *args, struct failure *failure);
void context_clear(struct job_context *context);

fftflow_format context_precision(const struct job_context *context, const fftflow_file_info *input);

/* Fits the stages to an input, and says what they make of it. Clear the plan in any case. */
fftflow_status context_plan(const struct job_context *context, const fftflow_file_info *input,
                            struct plan *plan, fftflow_stream *output);
void plan_clear(struct plan *plan);

/* `warnings` gets how many the stages gave. */
fftflow_status context_make_chain(struct job_context *context, const struct plan *plan,
                                  const fftflow_file_info *input, fftflow_format output_format,
                                  fftflow_chain **chain, unsigned *warnings);

#endif
