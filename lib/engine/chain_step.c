/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#include "engine/chain.h"

fftflow_status ffl_chain_check(const fftflow_chain *chain)
{
    const fftflow_status failure = atomic_load(&chain->failure);

    return failure ? FFL_FAIL(failure, "%s", chain->failure_cause) : FFTFLOW_OK;
}

fftflow_status ffl_chain_sync(fftflow_chain *chain)
{
    ffl_queue *const queues[] = {chain->upload, chain->runtime.queue,
                                 chain->pool ? chain->pool->download : NULL};
    fftflow_status status = FFTFLOW_OK;

    for (size_t i = 0; i < FFL_COUNT(queues); i++) {
        const fftflow_status synced = queues[i] ? ffl_queue_sync(queues[i]) : FFTFLOW_OK;
        status = status == FFTFLOW_OK ? synced : status;
    }
    return status;
}

fftflow_status ffl_chain_latch(fftflow_chain *chain, fftflow_status status)
{
    if (status >= FFTFLOW_OK)
        return status;
    if (!atomic_load(&chain->failure)) {
        snprintf(chain->failure_cause, sizeof chain->failure_cause, "%s", fftflow_last_error());
        atomic_store(&chain->failure, status);
        /* Half a step has no event to guard the memory that it uses. */
        (void)ffl_chain_sync(chain);
    }
    return ffl_chain_check(chain);
}

static fftflow_status equip_slot(fftflow_chain *chain, bool needs_host)
{
    ffl_slot *slot = &chain->slots[chain->next_slot];
    const int64_t bytes = (int64_t)chain->info.slot_frames * chain->in_frame_size;
    const int64_t second_bytes = (int64_t)chain->info.slot_frames * chain->second_frame_size;

    if (needs_host && !slot->host) {
        FFL_TRY(FFL_CALL(chain->runtime.context, allocate, FFL_PINNED, bytes, &slot->host));
        chain->slot_pinned_bytes += bytes;
    }
    if (needs_host && second_bytes > 0 && !slot->second_host) {
        FFL_TRY(FFL_CALL(chain->runtime.context, allocate, FFL_PINNED, second_bytes,
                         &slot->second_host));
        chain->slot_pinned_bytes += second_bytes;
    }
    if (!chain->is_direct && !slot->on_device) {
        FFL_TRY(FFL_CALL(chain->runtime.context, allocate, FFL_ON_DEVICE, bytes, &slot->on_device));
        chain->slot_device_bytes += bytes;
    }
    return FFTFLOW_OK;
}

fftflow_status ffl_chain_claim_slot(fftflow_chain *chain, bool needs_host)
{
    FFL_TRY(equip_slot(chain, needs_host));
    return ffl_event_sync(chain->slots[chain->next_slot].consumed);
}

fftflow_status ffl_chain_queue_for_slot(fftflow_chain *chain)
{
    FFL_TRY(equip_slot(chain, false));
    return FFL_ON(chain->upload, await, chain->slots[chain->next_slot].consumed);
}

fftflow_status ffl_chain_poll(fftflow_chain *chain)
{
    for (int64_t i = 0; i < chain->node_count; i++) {
        if (chain->nodes[i]->type->poll)
            FFL_TRY(chain->nodes[i]->type->poll(chain->nodes[i]));
    }
    return FFTFLOW_OK;
}

static ffl_convert_op conversion(const fftflow_chain *chain, const ffl_link *link, int64_t position,
                                 int64_t frames)
{
    const bool is_signal = link->stream.kind == FFTFLOW_SIGNAL;

    return (ffl_convert_op){.ring = link->ring,
                            .position = is_signal ? position : 0,
                            .frames =
                                frames * (is_signal ? 1 : ffl_stream_frame_values(&link->stream)),
                            .counters = chain->counters};
}

static fftflow_status upload(fftflow_chain *chain, const ffl_piece *piece, const ffl_slot *slot)
{
    FFL_TRY(FFL_ON(chain->upload, copy, slot->on_device, piece->data,
                   piece->frames * chain->in_frame_size));
    FFL_TRY(FFL_ON(chain->upload, record, slot->uploaded));
    if (piece->owner)
        FFL_TRY(ffl_buffer_add_reader(piece->owner, chain->upload));
    return FFL_ON(chain->runtime.queue, await, slot->uploaded);
}

static fftflow_status take_input(fftflow_chain *chain, const ffl_piece *piece)
{
    const ffl_slot *slot = &chain->slots[chain->next_slot];
    const bool uploads = !piece->is_on_device && !chain->is_direct;
    ffl_queue *queue = chain->runtime.queue;
    ffl_convert_op unpack = conversion(chain, chain->links, chain->links->written, piece->frames);

    unpack.samples = uploads ? slot->on_device : (void *)piece->data;
    unpack.format = chain->info.input.format;
    if (uploads)
        FFL_TRY(upload(chain, piece, slot));
    else if (piece->owner && piece->owner->written)
        FFL_TRY(FFL_ON(queue, await, piece->owner->written));
    FFL_TRY(FFL_RUN(&chain->runtime, FFL_OP_UNPACK, .convert = unpack));
    if (piece->owner && !uploads)
        FFL_TRY(ffl_buffer_add_reader(piece->owner, queue));
    if (!piece->is_on_device && !chain->runtime.context->is_host)
        chain->bytes_up += piece->frames * chain->in_frame_size;
    chain->next_slot = (chain->next_slot + 1) % chain->slot_count;
    return piece->is_awaited ? FFTFLOW_OK : FFL_ON(queue, record, slot->consumed);
}

static fftflow_status run_node(ffl_node *node, bool drains)
{
    const ffl_link *in = node->in;
    ffl_link *out = node->out;
    const int64_t total = node->type->count(
        node, (ffl_extent){in->written, in->has_ended, in->signal_frames, drains});
    int64_t frames = ffl_clamp(total - out->written, 0, out->step_frames);

    if (in->stream.kind == FFTFLOW_SPECTRUM)
        out->signal_frames = in->signal_frames;
    else if (in->has_ended)
        out->signal_frames = in->written;
    out->step_begin = out->written;
    FFL_TRY(node->type->run(node, &frames));
    out->written += frames;
    out->has_ended = in->has_ended && out->written >= total;
    return FFTFLOW_OK;
}

fftflow_status ffl_chain_compute(fftflow_chain *chain, const ffl_piece *piece)
{
    ffl_link *first = chain->links;

    if (piece->second)
        FFL_TRY(ffl_chain_take_second(chain, piece->second));
    if (piece->frames > 0)
        FFL_TRY(take_input(chain, piece));
    first->step_begin = first->written;
    first->written += piece->frames;
    first->has_ended = piece->is_last;
    for (int64_t i = 0; i < chain->node_count; i++)
        FFL_TRY(run_node(chain->nodes[i], piece->drains));
    return FFTFLOW_OK;
}

fftflow_status ffl_chain_emit(fftflow_chain *chain, int64_t position, int64_t frames, void *to,
                              ffl_event *done)
{
    ffl_convert_op pack = conversion(chain, ffl_chain_last_link(chain), position, frames);

    pack.samples = to;
    pack.format = chain->info.output.format;
    pack.dither = chain->dithers;
    if (frames > 0)
        FFL_TRY(FFL_RUN(&chain->runtime, FFL_OP_PACK, .convert = pack));
    FFL_TRY(
        FFL_RUN(&chain->runtime, FFL_OP_PUBLISH, .publish = {chain->counters, chain->published}));
    if (done)
        FFL_TRY(FFL_ON(chain->runtime.queue, record, done));
    for (int64_t i = 0; i < chain->node_count; i++) {
        if (chain->nodes[i]->type->run_ahead)
            FFL_TRY(chain->nodes[i]->type->run_ahead(chain->nodes[i]));
    }
    return ffl_queue_submit(chain->runtime.queue);
}

static bool ends_on_extra_frame(const ffl_link *link)
{
    return link->stream.kind == FFTFLOW_SPECTRUM && link->signal_frames > 0 &&
           link->written == 2 + link->signal_frames / (int64_t)link->stream.hop;
}

fftflow_status ffl_chain_step(fftflow_chain *chain, const ffl_piece *piece, fftflow_buffer **result)
{
    const ffl_link *last = ffl_chain_last_link(chain);

    *result = NULL;
    FFL_TRY(ffl_chain_compute(chain, piece));

    const int64_t frames = last->written - last->step_begin;
    if (frames == 0)
        return ffl_chain_emit(chain, 0, 0, NULL, NULL);
    FFL_TRY(ffl_pool_take(chain->pool, result));

    fftflow_buffer *buffer = *result;
    chain->results[chain->result_count++] = buffer;
    buffer->frames = frames;
    buffer->has_extra_frame = ends_on_extra_frame(last);
    if (chain->is_direct && !chain->runtime.context->is_host)
        chain->pool->bytes_down += frames * chain->out_frame_size;
    FFL_TRY(ffl_buffer_prepare_write(buffer, chain->runtime.queue));
    return ffl_chain_emit(chain, last->step_begin, frames, buffer->on_device, buffer->written);
}

fftflow_buffer *ffl_chain_pop_result(fftflow_chain *chain)
{
    fftflow_buffer *oldest = chain->results[0];

    memmove((void *)chain->results, (void *)(chain->results + 1),
            (size_t)--chain->result_count * sizeof(fftflow_buffer *));
    return oldest;
}
