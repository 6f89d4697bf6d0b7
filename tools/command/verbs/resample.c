/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "failure.h"
#include "jobs/streaming.h"

/* To the stage, 0 is unset. */
static bool check_resample(const struct args *args, struct failure *failure)
{
    if (args_number(args, "to", 0) == 0 && args_number(args, "down", 0) == 0)
        return failure_set(failure, FFTFLOW_ERROR_INVALID, "resample needs --to or --down above 0");
    return true;
}

const struct verb resample_verb = {
    .name = "resample",
    .operands = OPERANDS_IN_OUT,
    .stages = {"resample"},
    .groups = {STREAM_FLAGS},
    .needs_one_of = {"to", "down"},
    .examples =
        {
            {"Change the sample rate", "fftflow resample --to 16000 in.wav out.wav"},
            {"Keep a tenth of the band", "fftflow resample --down 10 in.wav out.wav"},
        },
    .run = run_streaming,
    .check = check_resample,
};
