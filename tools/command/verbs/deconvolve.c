/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "jobs/array_job.h"

static fftflow_status deconvolve(struct array_job *job, const fftflow_array *recording,
                                 fftflow_array **response)
{
    const struct args *args = job->args;
    const fftflow_deconvolve_settings settings = {
        .length = (uint64_t)args_number(args, "length", 0),
        .epsilon = args_number(args, "epsilon", 0),
        .precision = args_format(args, "precision", FFTFLOW_FORMAT_DEFAULT),
        .device = job->device,
        .device_settings = args_device_settings(args, job->listener),
        .listener = job->listener,
        .used_device = &job->used_device,
        .trim = args_has(args, "trim"),
    };

    return fftflow_deconvolve(&settings, recording, job->operand, response);
}

static exit_status run_deconvolve(const struct args *args)
{
    return run_arrays(args, &(struct array_work){.compute = deconvolve,
                                                 .operand = args_text(args, "reference"),
                                                 .gives_signal = true,
                                                 .pipes_sound = true});
}

const struct verb deconvolve_verb = {
    .name = "deconvolve",
    .summary = "Recover an impulse response from a recorded sweep",
    .description = "IN is the recording, begun no later than the sweep and kept up until the room "
                   "is quiet. OUT is the response with which convolve turns the reference into the "
                   "recording, with no gain and no shift. Both inputs are held in memory.",
    .operands = OPERANDS_IN_OUT,
    .flags =
        (const struct flag[]){
            {"reference", FLAG_FILE, "FILE",
             "What was played, in one channel or as many as the recording"},
            {"length", FLAG_INTEGER, "FRAMES",
             "The response's length; by default what was recorded after the reference ended", NULL,
             1, INT32_MAX},
            {"trim", FLAG_SWITCH, NULL,
             "Leave out the wait before the response, and the noise after it unless --length sets "
             "the end"},
            {"epsilon", FLAG_REAL, "SHARE",
             "What is added to the reference's power before dividing by it, as a share of its "
             "highest, such as 1e-6; by default it follows the noise in the recording",
             NULL, 0, 1},
            {0},
        },
    .groups = {FILE_FLAGS},
    .needs_one_of = {"reference"},
    .examples =
        {
            {"Measure a room",
             "fftflow deconvolve --reference sweep.wav --trim recorded.wav room.wav"},
            {"Keep the first 8,192 taps",
             "fftflow deconvolve --reference sweep.wav --length 8192 recorded.wav room.wav"},
        },
    .run = run_deconvolve,
};
