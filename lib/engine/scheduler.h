/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The nodes of a chain and the links between them. In a step, each node runs once, in order, on
 * what has reached its input. The scheduler knows nothing of where samples come from or go.
 */
#ifndef FFL_ENGINE_SCHEDULER_H
#define FFL_ENGINE_SCHEDULER_H

#include "graph/planner.h"

typedef struct ffl_scheduler ffl_scheduler;

/* The three rounds of node.h. Free the scheduler whatever the result, once the queue is idle. */
fftflow_status ffl_scheduler_new(const ffl_program *program, ffl_runtime *runtime,
                                 ffl_scheduler **scheduler);
/* A step brings up to `step_frames`, and the output keeps `history` frames from before it. */
fftflow_status ffl_scheduler_reserve(ffl_scheduler *scheduler, int64_t step_frames);
void ffl_scheduler_reserve_output(ffl_scheduler *scheduler, int64_t history);
fftflow_status ffl_scheduler_start(ffl_scheduler *scheduler);
void ffl_scheduler_free(ffl_scheduler *scheduler);

/* NULL past the last. */
const ffl_node *ffl_scheduler_node(const ffl_scheduler *scheduler, int64_t index);

/* The settings that a node was made with, as text. */
const char *ffl_scheduler_label(const ffl_scheduler *scheduler, int64_t index);

/* The first link and the last, which are one where there are no nodes. */
const ffl_link *ffl_scheduler_input(const ffl_scheduler *scheduler);
const ffl_link *ffl_scheduler_output(const ffl_scheduler *scheduler);

/* The output for this much input. The signal's length is taken from the first link. */
ffl_extent ffl_scheduler_count(const ffl_scheduler *scheduler, ffl_extent in);

/* Adds the nodes' latency, tail, ringing and memory. Any thread may call it. */
void ffl_scheduler_add_stats(const ffl_scheduler *scheduler, fftflow_chain_stats *stats);

/* `index` is the stage's in the graph. Any thread may call it; the poll takes the change. */
fftflow_status ffl_scheduler_update(ffl_scheduler *scheduler, uint64_t index,
                                    const fftflow_stage *stage);
fftflow_status ffl_scheduler_poll(ffl_scheduler *scheduler);

/* `frames` is -1 where it is not known. */
void ffl_scheduler_set_signal_frames(ffl_scheduler *scheduler, int64_t frames);

/*
 * Gives the first and last links their `samples`, from where each has got to. Input that is not
 * lent takes a slot's worth at a step, unless it `is_on_device` and so needs no slot.
 */
void ffl_scheduler_lend(ffl_scheduler *scheduler, ffl_samples input, ffl_samples output,
                        bool is_on_device);

/* Runs a step on the frames that have been written at the end of the first link. */
fftflow_status ffl_scheduler_step(ffl_scheduler *scheduler, int64_t frames, bool is_last,
                                  bool drains);
fftflow_status ffl_scheduler_run_ahead(ffl_scheduler *scheduler);

/* With the queue idle. */
fftflow_status ffl_scheduler_reset(ffl_scheduler *scheduler);

#endif
