/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "jobs/streaming.h"

const struct verb convolve_verb = {
    .name = "convolve",
    .operands = OPERANDS_IN_OUT,
    .stages = {"convolve"},
    .groups = {STREAM_FLAGS},
    .needs_one_of = {"ir", "taps", "ir-each", "routes"},
    .examples =
        {
            {"Put a recording in a hall",
             "fftflow convolve --ir hall.wav --gain -6 --mix 0.4 in.wav out.wav"},
            {"Filter without changing the length or the timing",
             "fftflow convolve --ir hall.wav --remove-delay auto --tail cut in.wav out.wav"},
            {"Filter many files, and resume where an earlier run stopped",
             "fftflow convolve --ir hall.wav --out-dir wet --skip-existing dry/*.wav"},
            {"Smooth a raw stream in a pipe",
             "fftflow convolve --taps 0.5,0.5 --raw s16le --channels 8 --rate 1e6 - - <in.raw "
             ">out.raw"},
        },
    .run = run_streaming,
};
