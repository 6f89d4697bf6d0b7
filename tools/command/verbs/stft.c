/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "verb.h"

const struct verb stft_verb = {
    .name = "stft",
    .summary = "Turn a signal into short-time spectra",
    .description = "OUT is a NumPy array shaped (frames, channels, bins), and OUT.json beside it "
                   "holds what the inverse needs. Frame k is centred on sample k times the hop, "
                   "and nothing is scaled, as in librosa.",
    .takes_files = true,
    .stages = {"stft"},
    .groups = {STREAMING_FLAGS},
    .examples =
        {
            {"Analyse a recording", "fftflow stft in.wav s.npy"},
            {"Choose the frames and the window",
             "fftflow stft --fft-size 1024 --hop 128 --window blackman in.wav s.npy"},
        },
    .extension = ".npy",
    .run = run_files,
};
