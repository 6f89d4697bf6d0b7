/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A user's program, which knows only the installed files. */
#include <fftflow/fftflow.h>
#include <stdio.h>

int main(void)
{
    const fftflow_chain_settings settings = {
        .input = {.format = FFTFLOW_F32, .channels = 1, .rate = 48000},
        .device_settings = {.backend = "cpu"},
    };
    const float input[] = {1, 2, 3};
    float output[4];
    const fftflow_span span = {
        .input = input, .input_frames = 3, .output = output, .output_room = 4, .last = true};
    fftflow_stage *stage = NULL;
    fftflow_chain *chain = NULL;
    uint64_t frames = 0;
    const bool failed = fftflow_stage_new("convolve", &stage) ||
                        fftflow_stage_set_text(stage, "taps", "1,0.5", NULL) ||
                        fftflow_chain_new(&settings, &stage, 1, &chain) ||
                        fftflow_chain_process(chain, &span, &frames);

    if (failed)
        fprintf(stderr, "%s\n", fftflow_last_error());
    for (uint64_t i = 0; i < frames; i++)
        printf("%.2f%c", output[i], i + 1 < frames ? ' ' : '\n');
    fftflow_chain_free(chain);
    fftflow_stage_free(stage);
    return failed;
}
