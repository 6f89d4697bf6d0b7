/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A filter in an audio callback, as JACK, PipeWire or PortAudio would call it. Two pipes stand in
 * for the sound card, with stereo floats at 48 kHz:
 *
 *     callback hall.wav < dry.f32 > wet.f32
 */
#include <fftflow/fftflow.h>
#include <stdio.h>
#include <stdlib.h>

#define CHANNELS 2
#define BLOCK 128

/* On the audio thread: no allocation, no lock and no added delay. */
static bool on_audio(void *chain, const float *input, float *output)
{
    return fftflow_chain_process_block(chain, input, output) == FFTFLOW_OK;
}

/* Before the audio starts: this reads the file, allocates and plans. */
static fftflow_chain *make_chain(const char *filter)
{
    const fftflow_chain_settings settings = {
        .input = {.format = FFTFLOW_F32, .channels = CHANNELS, .rate = 48000},
        .pace = FFTFLOW_PACE_CALLBACK,
    };
    fftflow_stage *convolve = NULL;
    fftflow_chain *chain = NULL;

    if (fftflow_stage_new("convolve", &convolve) != FFTFLOW_OK ||
        fftflow_stage_set_text(convolve, "ir", filter, NULL) != FFTFLOW_OK ||
        fftflow_stage_set_number(convolve, "block-size", BLOCK) != FFTFLOW_OK ||
        fftflow_chain_new(&settings, &convolve, 1, &chain) != FFTFLOW_OK)
        fprintf(stderr, "%s\n", fftflow_last_error());
    fftflow_stage_free(convolve);
    return chain;
}

/* The sound card's part. */
static bool play(fftflow_chain *chain)
{
    float block[BLOCK * CHANNELS];

    if (fftflow_chain_get_info(chain)->output.channels != CHANNELS) {
        fprintf(stderr, "the filter must give %d channels\n", CHANNELS);
        return false;
    }
    while (fread(block, sizeof block, 1, stdin) == 1) {
        if (!on_audio(chain, block, block)) {
            fprintf(stderr, "%s\n", fftflow_last_error());
            return false;
        }
        if (fwrite(block, sizeof block, 1, stdout) != 1)
            break;
    }
    if (fflush(stdout) == 0 && !ferror(stdout) && !ferror(stdin))
        return true;
    perror("the pipes");
    return false;
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fprintf(stderr, "usage: callback FILTER < IN.f32 > OUT.f32\n");
        return 2;
    }

    fftflow_chain *chain = make_chain(argv[1]);
    const bool has_played = chain && play(chain);
    fftflow_chain_free(chain);
    return has_played ? EXIT_SUCCESS : EXIT_FAILURE;
}
