/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <math.h>

#include "jobs/streaming.h"

/* The window that the stage is tuned for, and bounds that keep it useful at a sensor's rate. */
#define WINDOW_SECONDS 0.046
#define LEAST_SIZE 256
#define MOST_SIZE 16384

static fftflow_status fit_denoise(const struct args *args, const fftflow_file_info *input,
                                  struct plan *plan)
{
    const double size = exp2(round(log2(WINDOW_SECONDS * input->stream.rate)));

    return fftflow_stage_set_number(
        plan->stages[0], "fft-size",
        args_number(args, "fft-size", fmin(fmax(size, LEAST_SIZE), MOST_SIZE)));
}

const struct verb denoise_verb = {
    .name = "denoise",
    .summary = "Remove steady noise",
    .description = "The noise is measured from a sample, or else followed as the signal goes. "
                   "Whatever stays steady for seconds is then taken for noise, so give music a "
                   "sample. The length and the timing are kept.",
    .operands = OPERANDS_IN_OUT,
    .stages = {"stft", "denoise", "istft"},
    .flags =
        (const struct flag[]){
            {"noise", FLAG_OF_STAGE},
            {"reduction", FLAG_OF_STAGE},
            {"bypass", FLAG_OF_STAGE},
            {"fft-size", FLAG_INTEGER, "N",
             "Samples in each frame; by default the power of two nearest 46 ms, from 256 to 16384",
             NULL, 4, 1 << 24},
            {0},
        },
    .groups = {FILE_FLAGS},
    .examples =
        {
            {"Clean up speech", "fftflow denoise in.wav out.wav"},
            {"Lower a known noise by up to 12 dB",
             "fftflow denoise --noise noise.wav --reduction 12 in.wav out.wav"},
        },
    .run = run_streaming,
    .fit = fit_denoise,
};
