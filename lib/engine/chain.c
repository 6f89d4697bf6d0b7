/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A chain's life, apart from its making. */
#include "engine/chain.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A peak of fewer steps of an integer format stands less than 20 dB above the rounding. */
#define FEWEST_STEPS 4

static void drop_results(fftflow_chain *chain)
{
    while (chain->result_count > 0)
        fftflow_buffer_unref(ffl_chain_pop_result(chain));
}

void fftflow_chain_free(fftflow_chain *chain)
{
    if (!chain)
        return;

    ffl_context *context = chain->runtime.context;
    ffl_queue_free(chain->upload);
    ffl_queue_free(chain->runtime.queue);
    drop_results(chain);
    fftflow_buffer_unref(chain->block_result);
    ffl_pool_close(chain->pool);
    for (int64_t i = 0; i < chain->slot_count; i++) {
        ffl_release(context, FFL_PINNED, chain->slots[i].host);
        ffl_release(context, FFL_PINNED, chain->slots[i].second_host);
        ffl_release(context, FFL_ON_DEVICE, chain->slots[i].on_device);
        ffl_event_free(chain->slots[i].uploaded);
        ffl_event_free(chain->slots[i].consumed);
    }
    ffl_release(context, FFL_PINNED, chain->published);
    ffl_arena_free(&chain->runtime.arena);
    for (int64_t i = 0; i < chain->node_count; i++) {
        if (chain->nodes[i] && chain->nodes[i]->type->destroy)
            chain->nodes[i]->type->destroy(chain->nodes[i]);
        free(chain->nodes[i]);
    }
    for (int64_t i = 0; chain->links && i <= chain->node_count; i++)
        fftflow_array_unref(chain->links[i].stream.custom_window);
    free((void *)chain->nodes);
    free(chain->links);
    fftflow_device_unref(chain->info.device);
    free(chain);
}

const fftflow_chain_info *fftflow_chain_get_info(const fftflow_chain *chain)
{
    return &chain->info;
}

static bool is_rounded_away(double peak, fftflow_format format)
{
    return !ffl_format_is_float(format) && peak > 0 &&
           ldexp(peak, 8 * ffl_format_size(format) - 1) < FEWEST_STEPS;
}

void fftflow_chain_get_stats(const fftflow_chain *chain, fftflow_chain_stats *stats)
{
    const ffl_counters *counted = chain->published;
    const uint64_t peak_bits = __atomic_load_n(&counted->peak_bits, __ATOMIC_RELAXED);

    *stats = (fftflow_chain_stats){
        .bytes_up = (uint64_t)chain->bytes_up,
        .bytes_down = (uint64_t)chain->pool->bytes_down,
        .clipped = __atomic_load_n(&counted->clipped, __ATOMIC_RELAXED),
        .non_finite = __atomic_load_n(&counted->non_finite, __ATOMIC_RELAXED),
        .device_bytes = (uint64_t)(chain->runtime.arena.bytes + chain->slot_device_bytes +
                                   chain->pool->device_bytes),
        .pinned_bytes = (uint64_t)(chain->slot_pinned_bytes + chain->pool->pinned_bytes),
    };
    memcpy(&stats->peak, &peak_bits, sizeof stats->peak);
    stats->is_rounded_away = is_rounded_away(stats->peak, chain->info.output.format);
    for (int64_t i = 0; i < chain->node_count; i++) {
        stats->latency += (uint64_t)chain->nodes[i]->latency;
        stats->tail += (uint64_t)chain->nodes[i]->tail;
        stats->ringing += (uint64_t)chain->nodes[i]->ringing;
        stats->device_bytes += (uint64_t)chain->nodes[i]->own_bytes;
    }
}

fftflow_status fftflow_chain_set_signal_frames(fftflow_chain *chain, uint64_t frames)
{
    FFL_TRY(ffl_chain_check(chain));
    if (chain->info.input.kind != FFTFLOW_SPECTRUM)
        return FFL_FAIL(FFTFLOW_ERROR_INVALID, "the chain does not take a spectrum");
    if (chain->is_finishing)
        return FFL_FAIL(FFTFLOW_ERROR_INVALID, "the signal's length must come before the end");
    chain->links->signal_frames = frames > INT64_MAX ? -1 : (int64_t)frames;
    return FFTFLOW_OK;
}

fftflow_status fftflow_chain_update(fftflow_chain *chain, uint64_t index,
                                    const fftflow_stage *stage)
{
    FFL_TRY(ffl_chain_check(chain));
    if (index >= (uint64_t)chain->node_count || chain->nodes[index]->type != stage->type)
        return FFL_FAIL(FFTFLOW_ERROR_INVALID, "stage %" PRIu64 " of the chain is no %s", index,
                        stage->type->name);
    return stage->type->update ? stage->type->update(chain->nodes[index], stage) : FFTFLOW_OK;
}

static fftflow_status reset(fftflow_chain *chain)
{
    FFL_TRY(ffl_chain_sync(chain));
    drop_results(chain);
    chain->staged = 0;
    chain->lent = 0;
    chain->is_collecting = false;
    chain->is_finishing = false;
    for (int64_t i = 0; i <= chain->node_count; i++) {
        ffl_link *link = &chain->links[i];
        link->oldest = link->step_begin = link->written = 0;
        link->has_ended = false;
        link->signal_frames = -1;
    }
    for (int64_t i = 0; i < chain->node_count; i++) {
        if (chain->nodes[i]->type->reset)
            FFL_TRY(chain->nodes[i]->type->reset(chain->nodes[i]));
    }
    __atomic_store_n(&chain->published->clipped, 0, __ATOMIC_RELAXED);
    __atomic_store_n(&chain->published->non_finite, 0, __ATOMIC_RELAXED);
    __atomic_store_n(&chain->published->peak_bits, 0, __ATOMIC_RELAXED);
    FFL_TRY(FFL_ON(chain->runtime.queue, copy, chain->counters, chain->published,
                   sizeof(ffl_counters)));
    return ffl_chain_poll(chain);
}

fftflow_status fftflow_chain_reset(fftflow_chain *chain)
{
    FFL_TRY(ffl_chain_check(chain));
    return ffl_chain_latch(chain, reset(chain));
}
