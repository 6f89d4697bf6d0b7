/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "jobs/streaming.h"

const struct verb denoise_verb = {
    .name = "denoise",
    .operands = OPERANDS_IN_OUT,
    .stages = {"denoise"},
    .groups = {STREAM_FLAGS},
    .examples =
        {
            {"Clean up speech", "fftflow denoise in.wav out.wav"},
            {"Lower a known noise by up to 12 dB",
             "fftflow denoise --noise noise.wav --reduction 12 in.wav out.wav"},
        },
    .run = run_streaming,
};
