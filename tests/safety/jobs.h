/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Small jobs that between them use every stage, pace and way to stream. They assert nothing and
 * take no memory of their own, so that a suite can count or fail each call that the library makes.
 */
#ifndef TESTS_SAFETY_JOBS_H
#define TESTS_SAFETY_JOBS_H

#include "lib/chains.h"

#define JOB_STAGES 5
#define JOB_INPUT_VALUES 4096
#define JOB_OUTPUT_VALUES 65536
#define JOB_HELD_RESULTS 64

typedef enum job_way {
    BY_SENDING,
    BY_HOLDING, /* every result, up to the stream's end */
    BY_BUFFER,
    BY_PAIR,
    BY_SPAN,
    BY_BLOCK,
    BY_TRANSFORM,
    BY_DECONVOLVING,
} job_way;

typedef struct job {
    job_way way;
    /*
     * A type, then names and values. "#N" is an array of N rows of stereo noise, "~N" is that at
     * another rate, "=N" has one column, and "^N" 14. The name "path" sets the path from 1 to 0.
     */
    const char *stages[JOB_STAGES];
    const char *change; /* the stage that `changed` becomes in mid-stream, if any */
    uint64_t changed;
    fftflow_chain_settings settings;
    bool is_linear;
    const char *graph; /* as text, in place of `stages` */
} job;

extern const job jobs[];
extern const int job_count;

typedef struct job_run {
    const job *job;
    fftflow_device *device;
    fftflow_format precision;
    const double *input; /* JOB_INPUT_VALUES */
    /* Called at a failure that the API lets one try again after; it is, if this says so. */
    bool (*retries)(fftflow_status status);

    fftflow_chain *chain;
    fftflow_stage *change;
    fftflow_buffer *buffer;
    fftflow_buffer *held[JOB_HELD_RESULTS];
    int held_count;
    bool chain_has_failed; /* the failure came from a call that streams */
    size_t output_count;
    double output[JOB_OUTPUT_VALUES];
} job_run;

/* `run` starts with its first fields set, and the rest zero. Close it whatever the result. */
fftflow_status job_open(job_run *run);
void job_close(job_run *run);

/* Streams the first or second half of the input. The second ends the stream, and resets. */
fftflow_status job_stream(job_run *run, int half);
fftflow_status job_change(job_run *run);

/* Opens it, and streams both halves with the change between them. */
fftflow_status job_do(job_run *run);

#endif
