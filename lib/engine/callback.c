/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "engine/callback.h"

#include <stdlib.h>

#include "engine/chain.h"

/* Enough for a convolution to have run each of its kernels. */
#define WARM_UP_FRAMES 32768

fftflow_status ffl_callback_check(const ffl_program *program)
{
    for (const ffl_program_stage *each = program->stages; each < program->stages + program->count;
         each++) {
        const char *name = each->stage->type->info.name;

        if (each->output.rate != each->input.rate)
            return FFL_FAIL(FFTFLOW_ERROR_INVALID,
                            "%s cannot run in a callback, which gives as many frames as it takes: "
                            "it changes the rate",
                            name);
        if (each->output.kind != FFTFLOW_SIGNAL && each->output.values != FFTFLOW_VALUES_COMPLEX)
            return FFL_FAIL(FFTFLOW_ERROR_INVALID,
                            "%s cannot run in a callback: a callback takes and gives a signal",
                            name);
    }
    if (program->input.kind != FFTFLOW_SIGNAL || program->output.kind != FFTFLOW_SIGNAL)
        return FFL_FAIL(FFTFLOW_ERROR_INVALID, "a callback takes and gives a signal%s",
                        program->input.kind == FFTFLOW_SIGNAL ? ": end the graph with istft" : "");
    return FFTFLOW_OK;
}

int64_t ffl_callback_lag(const ffl_scheduler *scheduler, int64_t block)
{
    const ffl_node *node = NULL;
    int64_t latency = 0;
    int64_t period = block;
    int64_t lag = 0;

    for (int64_t i = 0; (node = ffl_scheduler_node(scheduler, i)); i++) {
        const int64_t before = period;

        latency += node->latency;
        while (period % node->block_frames != 0 && period < FFL_MAX_FFT_SIZE)
            period += before;
    }
    if (period >= FFL_MAX_FFT_SIZE)
        return latency;
    /* Once the output has begun, the lag repeats. */
    for (int64_t frames = block; frames <= latency + period; frames += block)
        lag = ffl_max(lag, frames - ffl_scheduler_count(scheduler, (ffl_extent){frames}).frames);
    return lag;
}

static fftflow_status run_block(fftflow_chain *chain, const void *input, void *output)
{
    const int64_t block = (int64_t)chain->info.block_frames;
    /* The last link keeps as much history as the output lags by. */
    const int64_t position = ffl_scheduler_input(chain->scheduler)->written -
                             ffl_scheduler_output(chain->scheduler)->history;
    const int64_t silent = ffl_clamp(-position, 0, block);
    const ffl_piece piece = {ffl_slots_view(chain->slots), block, .is_awaited = true};
    fftflow_buffer *result = ffl_results_block(chain->results);
    const ffl_view to = {result->layout, output, block};

    FFL_TRY(ffl_slots_claim(chain->slots, true));
    ffl_view_copy(NULL, piece.samples, (ffl_view){piece.samples.layout, (char *)input, block},
                  block);
    FFL_TRY(ffl_scheduler_poll(chain->scheduler));
    FFL_TRY(ffl_chain_compute(chain, &piece));
    result->frames = block - silent;
    FFL_TRY(ffl_buffer_prepare_write(result, chain->runtime.queue));
    FFL_TRY(ffl_chain_emit(chain, position + silent, result->frames, ffl_buffer_device_view(result),
                           result->written));
    FFL_TRY(ffl_event_sync(result->written));
    ffl_view_silence(to, silent);
    ffl_view_copy(NULL, ffl_view_from(to, silent), ffl_buffer_host_view(result), result->frames);
    return FFTFLOW_OK;
}

fftflow_status fftflow_chain_process_block(fftflow_chain *chain, const void *input, void *output)
{
    FFL_TRY(ffl_chain_check_idle(chain));
    FFL_REQUIRE(input);
    FFL_REQUIRE(output);
    if (chain->runtime.pace != FFTFLOW_PACE_CALLBACK)
        return FFL_FAIL(FFTFLOW_ERROR_INVALID, "the chain was not made for FFTFLOW_PACE_CALLBACK");
    if ((uint64_t)ffl_scheduler_input(chain->scheduler)->written % chain->info.block_frames != 0)
        return FFL_FAIL(FFTFLOW_ERROR_INVALID,
                        "the stream is within a block; reset the chain first");
    return ffl_chain_latch(chain, run_block(chain, input, output));
}

fftflow_status ffl_callback_warm_up(fftflow_chain *chain)
{
    const int64_t block = (int64_t)chain->info.block_frames;
    void *silence = calloc((size_t)block, fftflow_stream_frame_size(&chain->info.input));
    void *output = calloc((size_t)block, fftflow_stream_frame_size(&chain->info.output));
    fftflow_status status = silence && output ? FFTFLOW_OK : FFL_OUT_OF_MEMORY();
    const ffl_node *node = NULL;
    int64_t frames = block;

    for (int64_t i = 0; (node = ffl_scheduler_node(chain->scheduler, i)); i++)
        frames = ffl_max(frames, ffl_min(WARM_UP_FRAMES, 4 * node->in->history));
    for (int64_t done = 0; status == FFTFLOW_OK && done < frames; done += block)
        status = fftflow_chain_process_block(chain, silence, output);
    free(silence);
    free(output);
    ffl_slots_forget_traffic(chain->slots);
    ffl_results_forget_traffic(chain->results);
    return status == FFTFLOW_OK ? fftflow_chain_reset(chain) : status;
}
