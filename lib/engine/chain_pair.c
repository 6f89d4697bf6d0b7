/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A chain's second input, whose frames come in step with those of the first. */
#include <inttypes.h>

#include "engine/chain.h"
#include "stages/spectrum.h"

static fftflow_status check_same(const char *what, double first, double second)
{
    if (first != second)
        return FFL_FAIL(FFTFLOW_ERROR_DATA,
                        "the spectra do not match: the %s is %.10g in the first and %.10g in the "
                        "second",
                        what, first, second);
    return FFTFLOW_OK;
}

static fftflow_status check_match(const fftflow_stream *first, const fftflow_stream *second)
{
    FFL_TRY(ffl_stream_check(second));
    FFL_TRY(ffl_require_complex("the second input", second));
    FFL_TRY(check_same("rate", first->rate, second->rate));
    FFL_TRY(check_same("fft-size", (double)first->fft_size, (double)second->fft_size));
    FFL_TRY(check_same("hop", (double)first->hop, (double)second->hop));
    if (first->iq != second->iq)
        return FFL_FAIL(FFTFLOW_ERROR_DATA, "the spectra do not match: only the %s is two-sided",
                        first->iq ? "first" : "second");
    if (first->window != second->window)
        return FFL_FAIL(FFTFLOW_ERROR_DATA,
                        "the spectra do not match: the window is %s in the first and %s in the "
                        "second",
                        fftflow_window_name(first->window), fftflow_window_name(second->window));
    if (first->window == FFTFLOW_WINDOW_KAISER)
        FFL_TRY(check_same("kaiser-beta", first->kaiser_beta, second->kaiser_beta));
    if (second->channels == 1)
        return FFTFLOW_OK;
    return check_same("number of channels", (double)first->channels, (double)second->channels);
}

fftflow_status ffl_chain_add_second(fftflow_chain *chain, const fftflow_stream *stream)
{
    ffl_link *second = &chain->runtime.second;
    bool is_in_step = true;
    bool is_read = false;

    for (int64_t i = 0; i < chain->node_count; i++) {
        is_in_step &= chain->links[i].stream.kind == FFTFLOW_SPECTRUM;
        is_read |= chain->nodes[i]->reads_second;
        if (chain->nodes[i]->reads_second && !is_in_step)
            return FFL_FAIL(FFTFLOW_ERROR_INVALID,
                            "a second stream meets only a spectrum that comes into the chain: put "
                            "the stft in a chain of its own");
    }
    if (is_read != (stream != NULL))
        return FFL_FAIL(FFTFLOW_ERROR_INVALID, "%s",
                        stream ? "no stage reads the second input: set operand to stream"
                               : "the operand is a stream, but the chain has no second input");
    if (!stream)
        return FFTFLOW_OK;
    FFL_TRY(check_match(&chain->info.input, stream));
    second->stream = *stream;
    second->stream.custom_window = NULL;
    chain->second_frame_size = (int64_t)fftflow_stream_frame_size(stream);
    ffl_arena_reserve_ring(&chain->runtime.arena, &second->ring, 1,
                           (int64_t)chain->info.slot_frames * ffl_stream_frame_values(stream),
                           chain->runtime.precision);
    return FFTFLOW_OK;
}

/* Finds the frames of a piece in a source, from `done` on, through `slot` where the device cannot
 * reach them. */
static fftflow_status reach(fftflow_chain *chain, const fftflow_source *source, int64_t done,
                            int64_t frame_size, void *slot, ffl_piece *piece)
{
    fftflow_buffer *buffer = source->buffer;
    const bool is_near = buffer && buffer->device == chain->info.device;
    const void *data = source->data;

    if (is_near)
        data = buffer->on_device ? buffer->on_device : buffer->host;
    else if (buffer)
        FFL_TRY(fftflow_buffer_map(buffer, &data));
    piece->data = (const char *)data + ((int64_t)source->offset + done) * frame_size;
    piece->is_on_device = is_near && buffer->on_device;
    piece->owner = is_near ? buffer : NULL;
    if (!is_near) {
        ffl_workers_copy(chain->runtime.workers, slot, piece->data,
                         (size_t)(piece->frames * frame_size));
        piece->data = slot;
    }
    return FFTFLOW_OK;
}

static bool needs_slot(const fftflow_chain *chain, const fftflow_source *source)
{
    return !source->buffer || source->buffer->device != chain->info.device;
}

static fftflow_status start_pair(fftflow_chain *chain, const fftflow_source *first,
                                 const fftflow_source *second, int64_t done, int64_t frames)
{
    const ffl_slot *slot = &chain->slots[chain->next_slot];
    ffl_piece other = {.frames = frames};
    ffl_piece piece = {.frames = frames, .second = &other};

    FFL_TRY(ffl_chain_claim_slot(chain, needs_slot(chain, first) || needs_slot(chain, second)));
    FFL_TRY(reach(chain, first, done, chain->in_frame_size, slot->host, &piece));
    FFL_TRY(reach(chain, second, done, chain->second_frame_size, slot->second_host, &other));
    return ffl_chain_start_piece(chain, &piece);
}

static fftflow_status check_source(const fftflow_source *source, const char *name,
                                   int64_t frame_size, uint64_t frames)
{
    FFL_TRY(FFL_CHECK_RESERVED(fftflow_source, source));
    if (!source->buffer == !source->data)
        return FFL_FAIL(FFTFLOW_ERROR_INVALID, "the %s source needs either a buffer or data", name);
    if (source->buffer)
        return ffl_check_buffer(source->buffer, frame_size, source->offset, frames);
    return FFTFLOW_OK;
}

fftflow_status fftflow_chain_send_pair(fftflow_chain *chain, const fftflow_source *first,
                                       const fftflow_source *second, uint64_t frames,
                                       uint64_t *taken)
{
    *taken = 0;
    FFL_TRY(ffl_chain_check_open(chain, true));
    FFL_TRY(check_source(first, "first", chain->in_frame_size, frames));
    FFL_TRY(check_source(second, "second", chain->second_frame_size, frames));
    chain->is_collecting = false;
    while (*taken < frames) {
        const uint64_t left = frames - *taken;
        const uint64_t some = left < chain->info.slot_frames ? left : chain->info.slot_frames;

        if (chain->result_count >= (int64_t)chain->info.slots)
            return FFTFLOW_AGAIN;
        FFL_TRY(ffl_chain_latch(chain,
                                start_pair(chain, first, second, (int64_t)*taken, (int64_t)some)));
        *taken += some;
    }
    return FFTFLOW_OK;
}

/* Pinned memory is read where it is. Each byte is read once, so a copy would gain little. */
fftflow_status ffl_chain_take_second(fftflow_chain *chain, const ffl_piece *piece)
{
    const ffl_link *second = &chain->runtime.second;
    ffl_queue *queue = chain->runtime.queue;

    if (piece->owner && piece->owner->written)
        FFL_TRY(FFL_ON(queue, await, piece->owner->written));
    FFL_TRY(FFL_RUN(&chain->runtime, FFL_OP_UNPACK,
                    .convert = {.samples = (void *)piece->data,
                                .format = second->stream.format,
                                .ring = second->ring,
                                .frames = piece->frames * ffl_stream_frame_values(&second->stream),
                                .counters = chain->counters}));
    if (!piece->is_on_device && !chain->runtime.context->is_host)
        chain->bytes_up += piece->frames * chain->second_frame_size;
    return piece->owner ? ffl_buffer_add_reader(piece->owner, queue) : FFTFLOW_OK;
}
