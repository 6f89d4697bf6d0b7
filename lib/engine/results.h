/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A chain's way out: packing its last link, the queue of results that wait to be received, and the
 * counts of clipped and non-finite samples.
 */
#ifndef FFL_ENGINE_RESULTS_H
#define FFL_ENGINE_RESULTS_H

#include "engine/buffer.h"
#include "stages/node.h"

typedef struct ffl_results ffl_results;

typedef struct ffl_results_settings {
    ffl_runtime *runtime;
    const ffl_link *link;
    ffl_pool_settings pool;
    int64_t capacity; /* of the queue */
    bool dithers;
} ffl_results_settings;

/* Free them whatever the result, once the runtime's queue is idle. A buffer may outlive them. */
fftflow_status ffl_results_new(const ffl_results_settings *settings, ffl_results **results);
void ffl_results_free(ffl_results *results);

const ffl_results_settings *ffl_results_get_settings(const ffl_results *results);

/*
 * Adds a buffer for the frames of the step that has just run to the queue, which must have room and
 * keeps the reference. It is ready to be packed into.
 */
fftflow_status ffl_results_push(ffl_results *results, fftflow_buffer **buffer);

/* The oldest, or NULL. The second hands over its reference. */
fftflow_buffer *ffl_results_peek(const ffl_results *results);
fftflow_buffer *ffl_results_pop(ffl_results *results);

bool ffl_results_have_room(const ffl_results *results);

/* At the callback's pace, the one buffer that every block goes through. */
fftflow_buffer *ffl_results_block(const ffl_results *results);

/* Packs frames of the link, of which there may be none, and publishes the counts. */
fftflow_status ffl_results_pack(ffl_results *results, int64_t position, int64_t frames,
                                ffl_view to);

/* Waits for the downloads. */
fftflow_status ffl_results_sync(ffl_results *results);

/* Empties the queue and zeroes the counts, with all queues idle. */
fftflow_status ffl_results_reset(ffl_results *results);

/* Any thread may call the first. */
void ffl_results_add_stats(const ffl_results *results, fftflow_chain_stats *stats);
void ffl_results_forget_traffic(ffl_results *results);

#endif
