/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The parts of a chain, and the step that joins them:
 *
 *     slots -> scheduler -> results
 *
 * send.c, span.c and callback.c are the three ways to drive it, and setup.c makes it.
 */
#ifndef FFL_ENGINE_CHAIN_H
#define FFL_ENGINE_CHAIN_H

#include "engine/results.h"
#include "engine/scheduler.h"
#include "engine/slots.h"

typedef enum ffl_chain_state {
    FFL_FLOWING,    /* a slot starts when it is full */
    FFL_COLLECTING, /* until more input comes, it starts as it is */
    FFL_DRAINING,   /* and blocks that are part full are computed too */
    FFL_FINISHING,  /* the input has ended */
} ffl_chain_state;

struct fftflow_chain {
    fftflow_chain_info info;
    ffl_runtime runtime;
    ffl_slots *slots;
    ffl_scheduler *scheduler;
    ffl_results *results;

    ffl_chain_state state;
    int64_t staged; /* frames that wait in the current slot */
    int64_t lent;   /* frames after them that the caller is filling */

    _Atomic fftflow_status failure; /* set after its cause, for a thread that updates */
    char failure_cause[FFL_ERROR_SIZE];
};

static inline ffl_layout ffl_chain_input_layout(const fftflow_chain *chain)
{
    return ffl_slots_get_settings(chain->slots)->layout;
}

static inline const ffl_pool_settings *ffl_chain_pool_settings(const fftflow_chain *chain)
{
    return &ffl_results_get_settings(chain->results)->pool;
}

/* The failure that has stopped the chain, if any. Refuses NULL. */
fftflow_status ffl_chain_check(const fftflow_chain *chain);

/* Also refuses input that the chain cannot take now, and ends any loan of the slot. */
fftflow_status ffl_chain_check_open(fftflow_chain *chain, bool is_pair);

/* Also refuses a chain that holds input or results from the other way to stream. */
fftflow_status ffl_chain_check_idle(fftflow_chain *chain);

/* Passes `status` on. A failure stops the chain, and lets all its work end. */
fftflow_status ffl_chain_latch(fftflow_chain *chain, fftflow_status status);

/* Waits for the uploads, the computing and the downloads. */
fftflow_status ffl_chain_sync(fftflow_chain *chain);

/* Runs a piece through the nodes. One that is not on the device needs the slot claimed. */
fftflow_status ffl_chain_compute(fftflow_chain *chain, const ffl_piece *piece);

/* Packs frames of the last link, records `done` if there is one, and lets the nodes work ahead. */
fftflow_status ffl_chain_emit(fftflow_chain *chain, int64_t position, int64_t frames, ffl_view to,
                              ffl_event *done);

/* Both, for all that the step gives. The result joins the queue, or is NULL where it is empty. */
fftflow_status ffl_chain_step(fftflow_chain *chain, const ffl_piece *piece,
                              fftflow_buffer **result);

#endif
