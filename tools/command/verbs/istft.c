/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "jobs/streaming.h"

const struct verb istft_verb = {
    .name = "istft",
    .summary = "Turn short-time spectra back into a signal",
    .description = "IN is a complex array as stft writes it, changed or not, with IN.json beside "
                   "it. The signal comes back aligned, and with its exact length.",
    .operands = OPERANDS_IN_OUT,
    .stages = {"istft"},
    .groups = {STREAM_FLAGS},
    .examples =
        {
            {"Go there and back", "fftflow stft in.wav s.npy && fftflow istft s.npy back.wav"},
            {"Write 16-bit samples", "fftflow istft --format s16 --dither s.npy back.wav"},
        },
    .run = run_streaming,
};
