/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <math.h>

#include "jobs/array_job.h"

static fftflow_status sweep(struct array_job *job, const fftflow_array *none,
                            fftflow_array **signal)
{
    const struct args *args = job->args;
    const fftflow_sweep_settings settings = {
        .rate = args_number(args, "rate", 0),
        .seconds = args_number(args, "seconds", 0),
        .from = args_number(args, "from", 0),
        .to = args_number(args, "to", 0),
        .amplitude = args_has(args, "level") ? pow(10, args_number(args, "level", 0) / 20) : 0,
    };

    (void)none;
    return fftflow_sweep(&settings, signal);
}

static exit_status run_sweep(const struct args *args)
{
    return run_arrays(args, &(struct array_work){.compute = sweep,
                                                 .gives_signal = true,
                                                 .pipes_sound = true,
                                                 .sound_format = FFTFLOW_F32});
}

const struct verb sweep_verb = {
    .name = "sweep",
    .summary = "Write a sine sweep to measure a room with",
    .description = "It rises by equal octaves in equal times, and fades in below --from and out "
                   "above --to. Play it, record it, and give both files to deconvolve.",
    .operands = OPERANDS_OUT,
    .flags =
        (const struct flag[]){
            {"rate", FLAG_REAL, "HZ", "The sample rate; by default 48000", NULL, 1e-9, 1e15},
            {"seconds", FLAG_REAL, "S", "The length; by default 10", NULL, 1e-12, 1e15},
            {"from", FLAG_REAL, "HZ", "The lowest frequency at full level; by default 20", NULL,
             1e-12, 1e15},
            {"to", FLAG_REAL, "HZ",
             "The highest; by default 20000, or 0.46 of the rate where that is less", NULL, 1e-12,
             1e15},
            {"level", FLAG_REAL, "DB", "The peak, from full scale; by default -6", NULL, -200, 0},
            {0},
        },
    .groups = {&output_flags, &message_flags},
    .examples =
        {
            {"Make the test signal", "fftflow sweep test.wav"},
            {"Make one for a subwoofer", "fftflow sweep --from 10 --to 300 --seconds 5 sub.wav"},
        },
    .run = run_sweep,
};
