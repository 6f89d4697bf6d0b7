/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What can be asked of a chain, and done to it, however it is driven. */
#include "engine/chain.h"

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>

#define MOST_SAMPLES 0x1p62

void fftflow_chain_free(fftflow_chain *chain)
{
    if (!chain)
        return;
    ffl_queue_free(chain->runtime.queue);
    ffl_slots_free(chain->slots);
    ffl_results_free(chain->results);
    /* Before the nodes, since it holds the addresses of their pointers. */
    ffl_arena_free(&chain->runtime.arena);
    ffl_scheduler_free(chain->scheduler);
    fftflow_device_unref(chain->info.device);
    free(chain);
}

const fftflow_chain_info *fftflow_chain_get_info(const fftflow_chain *chain)
{
    return chain ? &chain->info : NULL;
}

void fftflow_chain_get_stats(const fftflow_chain *chain, fftflow_chain_stats *stats)
{
    if (stats)
        *stats = (fftflow_chain_stats){0};
    if (!stats || !chain)
        return;
    stats->device_bytes = (uint64_t)chain->runtime.arena.bytes;
    ffl_slots_add_stats(chain->slots, stats);
    ffl_scheduler_add_stats(chain->scheduler, stats);
    ffl_results_add_stats(chain->results, stats);
}

/* Whether positions at the fastest rate in the chain stay clear of overflow. */
static bool can_count(const fftflow_chain *chain, uint64_t input_frames)
{
    const fftflow_stream *input = &chain->info.input;
    const double samples = (double)input_frames * fmax(1, (double)ffl_stream_frame_step(input));
    const ffl_node *node = NULL;
    double fastest = input->rate;

    for (int64_t i = 0; (node = ffl_scheduler_node(chain->scheduler, i)); i++)
        fastest = fmax(fastest, node->out->stream.rate);
    return samples * fastest / input->rate <= MOST_SAMPLES;
}

static ffl_extent count_whole(const fftflow_chain *chain, uint64_t input_frames)
{
    if (!can_count(chain, input_frames))
        return (ffl_extent){-1, true, -1};
    return ffl_scheduler_count(chain->scheduler, (ffl_extent){(int64_t)input_frames, true});
}

uint64_t fftflow_chain_count_output(const fftflow_chain *chain, uint64_t input_frames)
{
    return chain ? (uint64_t)count_whole(chain, input_frames).frames : 0;
}

uint64_t fftflow_chain_count_signal(const fftflow_chain *chain, uint64_t input_frames)
{
    if (!chain)
        return 0;

    const ffl_extent out = count_whole(chain, input_frames);
    return (uint64_t)(chain->info.output.kind == FFTFLOW_SIGNAL ? out.frames : out.signal_frames);
}

fftflow_status fftflow_chain_set_signal_frames(fftflow_chain *chain, uint64_t frames)
{
    FFL_TRY(ffl_chain_check(chain));
    if (chain->info.input.kind != FFTFLOW_SPECTRUM)
        return FFL_FAIL(FFTFLOW_ERROR_INVALID, "the chain does not take a spectrum");
    if (chain->state == FFL_FINISHING)
        return FFL_FAIL(FFTFLOW_ERROR_INVALID, "the signal's length must come before the end");
    ffl_scheduler_set_signal_frames(chain->scheduler, frames > INT64_MAX ? -1 : (int64_t)frames);
    return FFTFLOW_OK;
}

/* A stream that a stage refused has done the chain no harm. Any other failure is for good. */
static fftflow_status check_intact(const fftflow_chain *chain)
{
    FFL_REQUIRE(chain);

    const fftflow_status failure = atomic_load(&chain->failure);
    return failure == FFTFLOW_OK || failure == FFTFLOW_ERROR_DATA ? FFTFLOW_OK
                                                                  : ffl_chain_check(chain);
}

fftflow_status fftflow_chain_update(fftflow_chain *chain, uint64_t index,
                                    const fftflow_stage *stage)
{
    FFL_TRY(check_intact(chain));
    FFL_REQUIRE(stage);
    return ffl_scheduler_update(chain->scheduler, index, stage);
}

static fftflow_status reset(fftflow_chain *chain, bool waits)
{
    if (waits)
        FFL_TRY(ffl_chain_sync(chain));
    chain->state = FFL_FLOWING;
    chain->staged = 0;
    chain->lent = 0;
    FFL_TRY(ffl_results_reset(chain->results));
    FFL_TRY(ffl_scheduler_reset(chain->scheduler));
    return ffl_scheduler_poll(chain->scheduler);
}

fftflow_status fftflow_chain_reset(fftflow_chain *chain)
{
    FFL_TRY(check_intact(chain));
    atomic_store(&chain->failure, FFTFLOW_OK);
    return ffl_chain_latch(chain, reset(chain, true));
}

fftflow_status fftflow_chain_restart(fftflow_chain *chain)
{
    FFL_TRY(check_intact(chain));
    atomic_store(&chain->failure, FFTFLOW_OK);
    return ffl_chain_latch(chain, reset(chain, ffl_results_peek(chain->results)));
}
