/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "jobs/streaming.h"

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
};
