/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <fftflow/stage.h>
#include <string.h>

#include "harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char mono[] = "1\n0.5\n";
    static const char stereo[] = "1,0\n0.5,0.25\n0,1\n";
    const fftflow_stream input = {FFTFLOW_SIGNAL, FFTFLOW_F32, .channels = 2, .rate = 48000};
    fftflow_stage *stage = NULL;

    /* Routes name other files, and must reach none outside the harness's folder. */
    if (memchr(data, '/', size))
        return -1;
    put_file("a.txt", mono, sizeof mono - 1);
    put_file("b.txt", stereo, sizeof stereo - 1);
    require(fftflow_stage_new("convolve", &stage) == FFTFLOW_OK);

    const fftflow_status status =
        fftflow_stage_set_text(stage, "routes", put_file("routes.txt", data, size), NULL);
    require(status != FFTFLOW_ERROR_MEMORY);
    if (status == FFTFLOW_OK)
        (void)fftflow_stage_describe(stage, &input, &(fftflow_stream){0});
    fftflow_stage_free(stage);
    return 0;
}
