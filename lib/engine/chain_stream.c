/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Send and receive. */
#include <inttypes.h>
#include <string.h>

#include "engine/chain.h"

static bool has_room(const fftflow_chain *chain)
{
    return chain->result_count < (int64_t)chain->info.slots;
}

fftflow_status ffl_chain_start_piece(fftflow_chain *chain, const ffl_piece *piece)
{
    fftflow_buffer *result = NULL;

    FFL_TRY(ffl_chain_poll(chain));
    FFL_TRY(ffl_chain_step(chain, piece, &result));
    return result && !chain->keeps_on_device ? fftflow_buffer_prefetch(result) : FFTFLOW_OK;
}

static fftflow_status start_staged(fftflow_chain *chain)
{
    const ffl_piece piece = {chain->slots[chain->next_slot].host, chain->staged,
                             .is_last = chain->is_finishing};

    chain->staged = 0;
    return ffl_chain_latch(chain, ffl_chain_start_piece(chain, &piece));
}

/* Starts a piece from memory that is not the slot's. */
static fftflow_status start_in_place(fftflow_chain *chain, const ffl_piece *piece)
{
    if (!has_room(chain))
        return FFTFLOW_AGAIN;
    FFL_TRY(ffl_chain_latch(chain, ffl_chain_claim_slot(chain, false)));
    return ffl_chain_latch(chain, ffl_chain_start_piece(chain, piece));
}

static bool has_more_to_drain(const fftflow_chain *chain)
{
    const ffl_extent input = {chain->links->written, .is_draining = true};

    return chain->is_collecting && chain->is_draining && chain->staged == 0 &&
           ffl_chain_count(chain, input) > ffl_chain_last_link(chain)->written;
}

/* Starts what is due, as far as there is room for its results. */
static fftflow_status start_due(fftflow_chain *chain)
{
    const bool is_due = chain->staged == (int64_t)chain->info.slot_frames ||
                        (chain->staged > 0 && chain->is_collecting && !chain->lent);

    if (is_due && has_room(chain))
        FFL_TRY(start_staged(chain));
    while (has_more_to_drain(chain) && has_room(chain))
        FFL_TRY(ffl_chain_latch(chain, ffl_chain_start_piece(chain, &(ffl_piece){.drains = true})));
    while (chain->is_finishing && !ffl_chain_last_link(chain)->has_ended && has_room(chain))
        FFL_TRY(start_staged(chain));
    return FFTFLOW_OK;
}

fftflow_status ffl_chain_check_open(fftflow_chain *chain, bool is_pair)
{
    FFL_TRY(ffl_chain_check(chain));
    chain->lent = 0;
    if (chain->is_finishing)
        return FFL_FAIL(FFTFLOW_ERROR_INVALID, "the stream is finished; reset the chain first");
    if (is_pair != (chain->second_frame_size > 0))
        return FFL_FAIL(FFTFLOW_ERROR_INVALID, "the chain has %s",
                        is_pair ? "no second input"
                                : "a second input: use fftflow_chain_send_pair()");
    return FFTFLOW_OK;
}

fftflow_status fftflow_chain_acquire(fftflow_chain *chain, void **data, uint64_t *frames)
{
    FFL_TRY(ffl_chain_check_open(chain, false));
    FFL_TRY(start_due(chain));
    if (chain->staged == (int64_t)chain->info.slot_frames)
        return FFTFLOW_AGAIN;
    if (chain->staged == 0) {
        FFL_TRY(ffl_chain_latch(chain, ffl_chain_claim_slot(chain, true)));
        chain->is_collecting = false;
    }
    chain->lent = (int64_t)chain->info.slot_frames - chain->staged;
    *data = (char *)chain->slots[chain->next_slot].host + chain->staged * chain->in_frame_size;
    *frames = (uint64_t)chain->lent;
    return FFTFLOW_OK;
}

fftflow_status fftflow_chain_commit(fftflow_chain *chain, uint64_t frames)
{
    FFL_TRY(ffl_chain_check(chain));
    if (frames > (uint64_t)chain->lent)
        return FFL_FAIL(FFTFLOW_ERROR_INVALID,
                        "%" PRIu64 " frames were committed, but %" PRId64 " were acquired", frames,
                        chain->lent);
    chain->staged += (int64_t)frames;
    chain->lent = 0;
    return start_due(chain);
}

/* The CPU is done with a whole piece before the call returns, and so needs no copy of it. */
static bool can_skip_slot(const fftflow_chain *chain, const void *data, uint64_t frames)
{
    return chain->runtime.context->is_host && data && chain->staged == 0 &&
           frames >= chain->info.slot_frames && ffl_is_aligned(data, chain->info.input.format);
}

static fftflow_status send_some(fftflow_chain *chain, const void *data, uint64_t *frames)
{
    void *slot = NULL;
    uint64_t room = 0;

    if (can_skip_slot(chain, data, *frames)) {
        *frames = chain->info.slot_frames;
        return start_in_place(chain, &(ffl_piece){data, (int64_t)*frames});
    }
    FFL_TRY(fftflow_chain_acquire(chain, &slot, &room));
    *frames = *frames < room ? *frames : room;

    const size_t size = *frames * (size_t)chain->in_frame_size;
    if (data)
        ffl_workers_copy(chain->runtime.workers, slot, data, size);
    else
        memset(slot, ffl_silent_byte(chain->info.input.format), size);
    return fftflow_chain_commit(chain, *frames);
}

fftflow_status fftflow_chain_send(fftflow_chain *chain, const void *data, uint64_t frames,
                                  uint64_t *taken)
{
    *taken = 0;
    FFL_TRY(ffl_chain_check_open(chain, false));
    while (*taken < frames) {
        const char *rest = data ? (const char *)data + *taken * (size_t)chain->in_frame_size : NULL;
        uint64_t some = frames - *taken;

        FFL_TRY(send_some(chain, rest, &some));
        *taken += some;
    }
    return FFTFLOW_OK;
}

fftflow_status ffl_check_buffer(const fftflow_buffer *buffer, int64_t frame_size, uint64_t offset,
                                uint64_t frames)
{
    if (buffer->frame_size != frame_size)
        return FFL_FAIL(FFTFLOW_ERROR_INVALID,
                        "the buffer has frames of %" PRId64 " bytes, and the chain takes %" PRId64,
                        buffer->frame_size, frame_size);
    if (offset > (uint64_t)buffer->frames || frames > (uint64_t)buffer->frames - offset)
        return FFL_FAIL(FFTFLOW_ERROR_INVALID,
                        "%" PRIu64 " frames from %" PRIu64 " are not within the buffer's %" PRId64,
                        frames, offset, buffer->frames);
    return FFTFLOW_OK;
}

fftflow_status fftflow_chain_send_buffer(fftflow_chain *chain, fftflow_buffer *buffer,
                                         uint64_t offset, uint64_t frames, uint64_t *taken)
{
    const size_t frame_size = (size_t)chain->in_frame_size;
    const void *data = buffer->on_device ? buffer->on_device : buffer->host;

    *taken = 0;
    FFL_TRY(ffl_chain_check_open(chain, false));
    FFL_TRY(ffl_check_buffer(buffer, chain->in_frame_size, offset, frames));
    if (buffer->device != chain->info.device) {
        FFL_TRY(fftflow_buffer_map(buffer, &data));
        FFL_TRY(fftflow_chain_send(chain, (const char *)data + offset * frame_size, frames, taken));
        return fftflow_chain_collect(chain);
    }
    if (chain->staged > 0)
        FFL_TRY(has_room(chain) ? start_staged(chain) : FFTFLOW_AGAIN);
    chain->is_collecting = false;
    while (*taken < frames) {
        const ffl_piece piece = {
            .data = (const char *)data + (offset + *taken) * frame_size,
            .frames = ffl_min((int64_t)(frames - *taken), (int64_t)chain->info.slot_frames),
            .is_on_device = buffer->on_device != NULL,
            .owner = buffer,
        };
        FFL_TRY(start_in_place(chain, &piece));
        *taken += (uint64_t)piece.frames;
    }
    return FFTFLOW_OK;
}

fftflow_status fftflow_chain_receive(fftflow_chain *chain, fftflow_buffer **buffer)
{
    *buffer = NULL;
    FFL_TRY(ffl_chain_check(chain));
    FFL_TRY(start_due(chain));
    if (chain->result_count == 0)
        return chain->is_finishing ? FFTFLOW_END : FFTFLOW_AGAIN;
    if (has_room(chain) && !chain->keeps_on_device && !chain->is_collecting && !chain->is_finishing)
        FFL_TRY(ffl_chain_latch(chain, ffl_event_query(ffl_buffer_last_event(chain->results[0]))));
    *buffer = ffl_chain_pop_result(chain);
    return FFTFLOW_OK;
}

static fftflow_status collect(fftflow_chain *chain, bool drains)
{
    FFL_TRY(ffl_chain_check(chain));
    chain->lent = 0;
    chain->is_collecting = true;
    chain->is_draining = drains && !chain->is_finishing;
    return start_due(chain);
}

fftflow_status fftflow_chain_collect(fftflow_chain *chain)
{
    return collect(chain, false);
}

fftflow_status fftflow_chain_drain(fftflow_chain *chain)
{
    return collect(chain, true);
}

fftflow_status fftflow_chain_finish(fftflow_chain *chain)
{
    chain->is_finishing = true;
    return fftflow_chain_collect(chain);
}
