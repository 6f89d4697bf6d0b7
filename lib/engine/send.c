/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Send and receive. */
#include <inttypes.h>

#include "engine/chain.h"

static bool keeps_on_device(const fftflow_chain *chain)
{
    return ffl_chain_pool_settings(chain)->pins_lazily;
}

static fftflow_status run_piece(fftflow_chain *chain, const ffl_piece *piece)
{
    fftflow_buffer *result = NULL;

    FFL_TRY(ffl_scheduler_poll(chain->scheduler));
    FFL_TRY(ffl_chain_step(chain, piece, &result));
    return result && !keeps_on_device(chain) ? fftflow_buffer_prefetch(result) : FFTFLOW_OK;
}

static fftflow_status start_piece(fftflow_chain *chain, const ffl_piece *piece)
{
    return ffl_chain_latch(chain, run_piece(chain, piece));
}

static fftflow_status start_staged(fftflow_chain *chain)
{
    const ffl_piece piece = {ffl_slots_view(chain->slots), chain->staged,
                             .is_last = chain->state == FFL_FINISHING};

    chain->staged = 0;
    return start_piece(chain, &piece);
}

/* Starts a piece from memory that is not the slot's. */
static fftflow_status start_in_place(fftflow_chain *chain, const ffl_piece *piece)
{
    if (!ffl_results_have_room(chain->results))
        return FFTFLOW_AGAIN;
    FFL_TRY(ffl_chain_latch(chain, ffl_slots_claim(chain->slots, false)));
    return start_piece(chain, piece);
}

static bool has_more_to_drain(const fftflow_chain *chain)
{
    const ffl_extent input = {ffl_scheduler_input(chain->scheduler)->written, .is_draining = true};

    return ffl_scheduler_count(chain->scheduler, input).frames >
           ffl_scheduler_output(chain->scheduler)->written;
}

/* Starts what is due, as far as there is room for its results. */
static fftflow_status start_due(fftflow_chain *chain)
{
    while (ffl_results_have_room(chain->results)) {
        if (chain->staged == (int64_t)chain->info.slot_frames ||
            (chain->staged > 0 && chain->state != FFL_FLOWING && !chain->lent) ||
            (chain->state == FFL_FINISHING && !ffl_scheduler_output(chain->scheduler)->has_ended))
            FFL_TRY(start_staged(chain));
        else if (chain->state == FFL_DRAINING && chain->staged == 0 && has_more_to_drain(chain))
            FFL_TRY(start_piece(chain, &(ffl_piece){.drains = true}));
        else
            break;
    }
    return FFTFLOW_OK;
}

fftflow_status fftflow_chain_acquire(fftflow_chain *chain, void **data, uint64_t *frames)
{
    FFL_REQUIRE(data);
    FFL_REQUIRE(frames);
    FFL_TRY(ffl_chain_check_open(chain, false));
    FFL_TRY(start_due(chain));
    if (chain->staged == (int64_t)chain->info.slot_frames)
        return FFTFLOW_AGAIN;
    if (chain->staged == 0) {
        FFL_TRY(ffl_chain_latch(chain, ffl_slots_claim(chain->slots, true)));
        chain->state = FFL_FLOWING;
    }
    chain->lent = (int64_t)chain->info.slot_frames - chain->staged;
    *data = ffl_view_from(ffl_slots_view(chain->slots), chain->staged).data;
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
static bool can_skip_slot(const fftflow_chain *chain, ffl_view from, uint64_t frames)
{
    return chain->runtime.context->is_host && from.data && chain->staged == 0 &&
           frames >= chain->info.slot_frames && ffl_view_is_aligned(from);
}

static fftflow_status send_some(fftflow_chain *chain, ffl_view from, uint64_t *frames)
{
    void *lent = NULL;
    uint64_t room = 0;

    if (can_skip_slot(chain, from, *frames)) {
        *frames = chain->info.slot_frames;
        chain->state = FFL_FLOWING;
        return start_in_place(chain, &(ffl_piece){from, (int64_t)*frames});
    }
    FFL_TRY(fftflow_chain_acquire(chain, &lent, &room));
    *frames = *frames < room ? *frames : room;

    const ffl_view to = ffl_view_from(ffl_slots_view(chain->slots), chain->staged);
    if (from.data)
        ffl_view_copy(chain->runtime.workers, to, from, (int64_t)*frames);
    else
        ffl_view_silence(to, (int64_t)*frames);
    return fftflow_chain_commit(chain, *frames);
}

static fftflow_status send_all(fftflow_chain *chain, ffl_view from, uint64_t frames,
                               uint64_t *taken)
{
    while (*taken < frames) {
        uint64_t some = frames - *taken;

        FFL_TRY(send_some(chain, from.data ? ffl_view_from(from, (int64_t)*taken) : from, &some));
        *taken += some;
    }
    return FFTFLOW_OK;
}

static fftflow_status begin_sending(fftflow_chain *chain, bool is_pair, uint64_t *taken)
{
    FFL_REQUIRE(taken);
    *taken = 0;
    return ffl_chain_check_open(chain, is_pair);
}

fftflow_status fftflow_chain_send(fftflow_chain *chain, const void *data, uint64_t frames,
                                  uint64_t *taken)
{
    FFL_TRY(begin_sending(chain, false, taken));
    if (data && ffl_chain_input_layout(chain).rows > 1)
        return FFL_FAIL(FFTFLOW_ERROR_INVALID,
                        "the chain's input is planar: use fftflow_chain_send_planar()");
    return send_all(chain, (ffl_view){ffl_chain_input_layout(chain), (char *)data}, frames, taken);
}

fftflow_status fftflow_chain_send_planar(fftflow_chain *chain, const void *data, uint64_t stride,
                                         uint64_t frames, uint64_t *taken)
{
    FFL_TRY(begin_sending(chain, false, taken));

    const ffl_layout layout = ffl_chain_input_layout(chain);
    if (layout.rows != (int64_t)chain->info.input.channels)
        return FFL_FAIL(FFTFLOW_ERROR_INVALID, "the chain was not made with planar_input");
    FFL_TRY(ffl_check_stride(layout, "stride", stride, data ? frames : 0));
    return send_all(chain, (ffl_view){layout, (char *)data, layout.rows > 1 ? (int64_t)stride : 0},
                    frames, taken);
}

static bool is_near(const fftflow_chain *chain, const fftflow_buffer *buffer)
{
    return buffer && buffer->device == chain->info.device;
}

/* Frames of a buffer of the chain's own device, read from where they are. */
static ffl_piece piece_of(fftflow_buffer *buffer, ffl_layout layout, uint64_t offset,
                          int64_t frames)
{
    const ffl_view whole = {layout, buffer->on_device ? buffer->on_device : buffer->host,
                            buffer->frames};

    return (ffl_piece){ffl_view_from(whole, (int64_t)offset), frames,
                       .is_on_device = buffer->on_device != NULL, .owner = buffer};
}

static int64_t next_piece_frames(const fftflow_chain *chain, uint64_t left)
{
    return (int64_t)(left < chain->info.slot_frames ? left : chain->info.slot_frames);
}

fftflow_status fftflow_chain_send_buffer(fftflow_chain *chain, fftflow_buffer *buffer,
                                         uint64_t offset, uint64_t frames, uint64_t *taken)
{
    FFL_TRY(begin_sending(chain, false, taken));

    const ffl_layout layout = ffl_chain_input_layout(chain);
    FFL_TRY(ffl_buffer_check(buffer, layout, offset, frames));
    if (!is_near(chain, buffer)) {
        const void *data = NULL;

        FFL_TRY(fftflow_buffer_map(buffer, &data));
        FFL_TRY(send_all(
            chain, ffl_view_from((ffl_view){layout, (char *)data, buffer->frames}, (int64_t)offset),
            frames, taken));
        return fftflow_chain_collect(chain);
    }
    if (chain->staged > 0)
        FFL_TRY(ffl_results_have_room(chain->results) ? start_staged(chain) : FFTFLOW_AGAIN);
    chain->state = FFL_FLOWING;
    while (*taken < frames) {
        const ffl_piece piece =
            piece_of(buffer, layout, offset + *taken, next_piece_frames(chain, frames - *taken));

        FFL_TRY(start_in_place(chain, &piece));
        *taken += (uint64_t)piece.frames;
    }
    return FFTFLOW_OK;
}

/* Finds frames of a source from `done` on, and copies them to `slot` if they are out of reach. */
static fftflow_status locate(fftflow_chain *chain, const fftflow_source *source, uint64_t done,
                             ffl_view slot, ffl_piece *piece)
{
    const void *data = source->data;

    if (is_near(chain, source->buffer)) {
        *piece = piece_of(source->buffer, slot.layout, source->offset + done, piece->frames);
        return FFTFLOW_OK;
    }
    if (source->buffer)
        FFL_TRY(fftflow_buffer_map(source->buffer, &data));
    ffl_view_copy(
        chain->runtime.workers, slot,
        ffl_view_from((ffl_view){slot.layout, (char *)data}, (int64_t)(source->offset + done)),
        piece->frames);
    piece->samples = slot;
    return FFTFLOW_OK;
}

static fftflow_status run_pair(fftflow_chain *chain, const fftflow_source *first,
                               const fftflow_source *second, uint64_t done, int64_t frames)
{
    ffl_piece piece = {.frames = frames};
    ffl_piece other = piece;

    FFL_TRY(ffl_slots_claim(chain->slots,
                            !is_near(chain, first->buffer) || !is_near(chain, second->buffer)));
    FFL_TRY(locate(chain, first, done, ffl_slots_view(chain->slots), &piece));
    FFL_TRY(locate(chain, second, done, ffl_slots_second_view(chain->slots), &other));
    piece.second = &other;
    return run_piece(chain, &piece);
}

static fftflow_status check_source(const fftflow_source *source, const char *name,
                                   ffl_layout layout, uint64_t frames)
{
    FFL_REQUIRE(source);
    FFL_TRY(FFL_CHECK_RESERVED(fftflow_source, source));
    if (!source->buffer == !source->data)
        return FFL_FAIL(FFTFLOW_ERROR_INVALID, "the %s source needs either a buffer or data", name);
    return source->buffer ? ffl_buffer_check(source->buffer, layout, source->offset, frames)
                          : FFTFLOW_OK;
}

fftflow_status fftflow_chain_send_pair(fftflow_chain *chain, const fftflow_source *first,
                                       const fftflow_source *second, uint64_t frames,
                                       uint64_t *taken)
{
    FFL_TRY(begin_sending(chain, true, taken));
    FFL_TRY(check_source(first, "first", ffl_chain_input_layout(chain), frames));
    FFL_TRY(check_source(second, "second", ffl_slots_get_settings(chain->slots)->second, frames));
    chain->state = FFL_FLOWING;
    while (*taken < frames) {
        const int64_t some = next_piece_frames(chain, frames - *taken);

        if (!ffl_results_have_room(chain->results))
            return FFTFLOW_AGAIN;
        FFL_TRY(ffl_chain_latch(chain, run_pair(chain, first, second, *taken, some)));
        *taken += (uint64_t)some;
    }
    return FFTFLOW_OK;
}

fftflow_status fftflow_chain_receive(fftflow_chain *chain, fftflow_buffer **buffer)
{
    FFL_REQUIRE(buffer);
    *buffer = NULL;
    FFL_TRY(ffl_chain_check(chain));
    FFL_TRY(start_due(chain));

    const fftflow_buffer *oldest = ffl_results_peek(chain->results);
    if (!oldest)
        return chain->state == FFL_FINISHING ? FFTFLOW_END : FFTFLOW_AGAIN;
    if (chain->state == FFL_FLOWING && ffl_results_have_room(chain->results) &&
        !keeps_on_device(chain))
        FFL_TRY(ffl_chain_latch(chain, ffl_event_query(ffl_buffer_last_event(oldest))));
    *buffer = ffl_results_pop(chain->results);
    return FFTFLOW_OK;
}

static fftflow_status enter(fftflow_chain *chain, ffl_chain_state state)
{
    FFL_TRY(ffl_chain_check(chain));
    chain->lent = 0;
    if (state > chain->state)
        chain->state = state;
    return start_due(chain);
}

fftflow_status fftflow_chain_collect(fftflow_chain *chain)
{
    return enter(chain, FFL_COLLECTING);
}

fftflow_status fftflow_chain_drain(fftflow_chain *chain)
{
    return enter(chain, FFL_DRAINING);
}

fftflow_status fftflow_chain_finish(fftflow_chain *chain)
{
    return enter(chain, FFL_FINISHING);
}
