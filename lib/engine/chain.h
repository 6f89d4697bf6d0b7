/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The inside of a chain. It works in steps: a piece of input goes up and is unpacked into the first
 * link, each node runs once, and what reached the last link is packed and comes down.
 */
#ifndef FFL_ENGINE_CHAIN_H
#define FFL_ENGINE_CHAIN_H

#include "engine/buffer.h"
#include "stages/node.h"

#define FFL_MAX_SLOTS 64

typedef struct ffl_slot {
    void *host;
    void *second_host;
    void *on_device;
    ffl_event *uploaded;
    ffl_event *consumed;
} ffl_slot;

struct fftflow_chain {
    fftflow_chain_info info;
    ffl_runtime runtime;
    ffl_queue *upload;
    ffl_node **nodes;
    ffl_link *links; /* one more than the nodes */
    int64_t node_count;

    int64_t in_frame_size;
    int64_t second_frame_size; /* 0 with no second input */
    int64_t out_frame_size;
    bool dithers;
    bool keeps_on_device;
    bool is_direct; /* operations read and write host memory, with no transfers */

    ffl_slot slots[FFL_MAX_SLOTS];
    int64_t slot_count;
    int64_t next_slot;
    int64_t staged; /* frames in that slot */
    int64_t lent;   /* frames of it that the caller is filling */

    ffl_pool *pool;
    fftflow_buffer *results[FFL_MAX_SLOTS]; /* oldest first */
    int64_t result_count;
    bool is_collecting;
    bool is_draining; /* counts only while it is collecting */
    bool is_finishing;

    fftflow_buffer *block_result;
    int64_t block_lag; /* how far a callback's output is behind its input */

    void *counters;
    ffl_counters *published;
    _Atomic int64_t bytes_up;
    _Atomic int64_t slot_device_bytes;
    _Atomic int64_t slot_pinned_bytes;

    _Atomic fftflow_status failure; /* set after its cause, for a thread that updates */
    char failure_cause[FFL_ERROR_SIZE];
};

/* Input for one step: no more than a slot's frames, and perhaps none. */
typedef struct ffl_piece {
    const void *data; /* pinned, or anywhere on a device that is the host */
    int64_t frames;
    bool is_on_device;
    bool is_last;
    bool drains;
    bool is_awaited;       /* the caller waits for the result, so no event need guard the slot */
    fftflow_buffer *owner; /* the buffer that `data` is in, if any */
    const struct ffl_piece *second; /* as many frames of the second input, if there is one */
} ffl_piece;

static inline ffl_link *ffl_chain_last_link(const fftflow_chain *chain)
{
    return &chain->links[chain->node_count];
}

/* Whether operations can address samples there. Packed ones are read a byte at a time. */
static inline bool ffl_is_aligned(const void *samples, fftflow_format format)
{
    return format == FFTFLOW_S24 || (uintptr_t)samples % (size_t)ffl_format_size(format) == 0;
}

/* chain_sizes.c */

int64_t ffl_choose_slot_frames(const fftflow_chain *chain, const fftflow_chain_settings *settings);

/* The output for this much input. */
int64_t ffl_chain_count(const fftflow_chain *chain, ffl_extent in);

/* The most that the output ever trails the input by, where that comes in whole blocks. */
int64_t ffl_find_block_lag(const fftflow_chain *chain);

/* chain_pair.c */

/* Checks a second input, or NULL, against the nodes, and reserves its memory. */
fftflow_status ffl_chain_add_second(fftflow_chain *chain, const fftflow_stream *stream);
fftflow_status ffl_chain_take_second(fftflow_chain *chain, const ffl_piece *piece);

/* chain_stream.c */

/* Refuses input that the chain cannot take now. Also ends any loan of the slot. */
fftflow_status ffl_chain_check_open(fftflow_chain *chain, bool is_pair);
fftflow_status ffl_check_buffer(const fftflow_buffer *buffer, int64_t frame_size, uint64_t offset,
                                uint64_t frames);
fftflow_status ffl_chain_start_piece(fftflow_chain *chain, const ffl_piece *piece);

/* chain_step.c */

/* The failure that has stopped the chain, if any. */
fftflow_status ffl_chain_check(const fftflow_chain *chain);

/* Passes `status` on. A failure stops the chain, and lets all its work end. */
fftflow_status ffl_chain_latch(fftflow_chain *chain, fftflow_status status);

/* Waits until the next slot is free. It then has device memory if need be, and host memory too. */
fftflow_status ffl_chain_claim_slot(fftflow_chain *chain, bool needs_host);

/* The same for its device memory alone, where it is the upload that waits and not the caller. */
fftflow_status ffl_chain_queue_for_slot(fftflow_chain *chain);

/* Lets the nodes take the updates that are waiting. */
fftflow_status ffl_chain_poll(fftflow_chain *chain);

/* Runs a piece through the nodes. One that is not on the device needs the slot claimed. */
fftflow_status ffl_chain_compute(fftflow_chain *chain, const ffl_piece *piece);

/* Packs frames of the last link, publishes the counters, records `done` if any, and works ahead. */
fftflow_status ffl_chain_emit(fftflow_chain *chain, int64_t position, int64_t frames, void *to,
                              ffl_event *done);

/* Both, for all that the step gives, into a result that joins the queue unless it is empty. */
fftflow_status ffl_chain_step(fftflow_chain *chain, const ffl_piece *piece,
                              fftflow_buffer **result);

fftflow_buffer *ffl_chain_pop_result(fftflow_chain *chain);
fftflow_status ffl_chain_sync(fftflow_chain *chain);

#endif
