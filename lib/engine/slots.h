/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A chain's way in. A slot is pinned memory for one piece of input, with its twin on the device.
 * They are used in turn, so that one is filled while another is uploaded and a third is read. All
 * the functions here work on the current one.
 */
#ifndef FFL_ENGINE_SLOTS_H
#define FFL_ENGINE_SLOTS_H

#include "engine/buffer.h"
#include "stages/node.h"

#define FFL_DEFAULT_SLOTS 3
#define FFL_MAX_SLOTS 64

typedef struct ffl_slots ffl_slots;

typedef struct ffl_slots_settings {
    ffl_runtime *runtime;
    int64_t count;
    int64_t frames;
    ffl_layout layout;
    ffl_layout second; /* of the second input; all zero where there is none */
    bool is_direct;    /* operations read host memory, with no upload */
    bool pins_lazily;  /* host memory is taken when a slot is first filled */
} ffl_slots_settings;

/* Input for one step: no more than a slot's frames, and perhaps none. */
typedef struct ffl_piece {
    ffl_view samples; /* pinned, or anywhere on a device that is the host */
    int64_t frames;
    bool is_on_device;
    bool is_last;
    bool drains;
    bool is_awaited;       /* the caller waits for the result, so no event need guard the slot */
    fftflow_buffer *owner; /* the buffer that the samples are in, if any */
    const struct ffl_piece *second; /* as many frames of the second input, if there is one */
} ffl_piece;

/* Free them whatever the result, once the runtime's queue is idle. */
fftflow_status ffl_slots_new(const ffl_slots_settings *settings, ffl_slots **slots);
void ffl_slots_free(ffl_slots *slots);

const ffl_slots_settings *ffl_slots_get_settings(const ffl_slots *slots);

/* Waits until the slot is free. It then has device memory if need be, and host memory too. */
fftflow_status ffl_slots_claim(ffl_slots *slots, bool needs_host);

/* The same for its device memory alone, where it is the upload that waits and not the caller. */
fftflow_status ffl_slots_claim_for_upload(ffl_slots *slots);

/* The host memory of a claimed slot. */
ffl_view ffl_slots_view(const ffl_slots *slots);
ffl_view ffl_slots_second_view(const ffl_slots *slots);

/*
 * Uploads a piece if need be, unpacks it at the end of `link` and its second input into the
 * runtime's, and moves on to the next slot. One that is not on the device needs the slot claimed.
 */
fftflow_status ffl_slots_unpack(ffl_slots *slots, const ffl_piece *piece, const ffl_link *link);

/* Waits for the uploads. */
fftflow_status ffl_slots_sync(ffl_slots *slots);

/* Any thread may call the first. */
void ffl_slots_add_stats(const ffl_slots *slots, fftflow_chain_stats *stats);
void ffl_slots_forget_traffic(ffl_slots *slots);

#endif
