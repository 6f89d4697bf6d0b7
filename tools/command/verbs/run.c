/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "jobs/streaming.h"

const struct verb run_verb = {
    .name = "run",
    .summary = "Stream a signal through any stages",
    .description = "GRAPH is one quoted word: stages with ! between them, each followed by its "
                   "settings as name=value. A value with spaces or ! goes in quotes of its own. "
                   "The verb of a stage's name lists its settings.",
    .operands = OPERANDS_GRAPH_IN_OUT,
    .groups = {STREAM_FLAGS},
    .examples =
        {
            {"Denoise at a lower rate", "fftflow run 'resample to=16000 ! denoise' in.wav out.wav"},
            {"Make log-mel features of a whole corpus",
             "fftflow run 'remix mono=true ! resample to=16000 ! stft fft-size=400 hop=160 ! "
             "mel mel=80 values=db' --out-dir features dry/"},
            {"See how a graph would be computed",
             "fftflow run --explain 'resample down=10 ! psd' in.wav"},
        },
    .run = run_streaming,
};
