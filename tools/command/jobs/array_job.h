/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Verbs that take each input whole. */
#ifndef COMMAND_ARRAY_JOB_H
#define COMMAND_ARRAY_JOB_H

#include "arguments/args.h"
#include "failure.h"

struct array_job;

struct array_work {
    /* The input is NULL for a verb that takes none. Without this, the input is the result. */
    fftflow_status (*compute)(struct array_job *job, const fftflow_array *input,
                              fftflow_array **result);
    const char *operand; /* a file that is loaded once for all inputs, or NULL */
    bool gives_signal;   /* the result may go to a sound file */
    bool pipes_sound;    /* standard output gets WAV where the rate is known, and else text */
    bool takes_taps;     /* the input is checked as a filter is */
    bool gives_taps;     /* which have no full scale */
    fftflow_format sound_format; /* of a sound file; by default the result's */
    bool (*save)(struct array_job *job,
                 const fftflow_array *result); /* or NULL, to go by the name */
};

struct array_job {
    const struct args *args;
    const struct array_work *work;
    fftflow_device *device; /* NULL where "auto" weighs each job */
    fftflow_array *operand;
    fftflow_listener listener;

    /* The rest is about one input. */
    const char *input;
    const char *output;
    uint64_t input_rows;
    bool is_input_complex;
    fftflow_device *used_device; /* NULL for work on the host */
    unsigned warnings;
    fftflow_format format; /* as written */
    uint64_t clipped;
    struct failure failure;
};

/* Does the work on IN, on each input of --out-dir in turn, or on no input. */
exit_status run_arrays(const struct args *args, const struct array_work *work);

#endif
