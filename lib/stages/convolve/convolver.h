/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * One filter on the device: a join, or else sections of growing block size, and the ring that they
 * add up in.
 */
#ifndef FFL_CONVOLVE_CONVOLVER_H
#define FFL_CONVOLVE_CONVOLVER_H

#include "stages/convolve/section.h"

#define FFL_MAX_SECTIONS 8

typedef struct ffl_convolver {
    ffl_arena arena;
    ffl_section sections[FFL_MAX_SECTIONS];
    int section_count;
    ffl_join *join;
    void *filters;
    void *scratch;
    int64_t lead;  /* taps before the filter's time zero */
    int64_t taps;  /* those included */
    int64_t delay; /* the result at time t is output frame t - delay */

    ffl_ring wet;
    ffl_ring preview; /* a block that is part full, on its way into `wet` */
    int64_t begin;    /* the first output frame that it gives */
    int64_t cleared;  /* `wet` is ready to be added to before this frame */
    int64_t time;

    /* These are kept only for a filter that came from the device. */
    ffl_filter_shape shape;
    ffl_loader loader;

    /* For the stage, which swaps convolvers. */
    int64_t fade_frames;
    int64_t history;
    ffl_ring input_ring;
    ffl_event *last_used; /* or loaded */
    struct ffl_convolver *next_retired;
} ffl_convolver;

/* The block that the runtime's pace and device call for. */
int64_t ffl_convolver_choose_block(const ffl_filter *filter, const ffl_runtime *runtime,
                                   double rate);

/*
 * Lays it out and reserves its memory. It takes over `join`, which may be NULL. A join gets no
 * `wet` unless it `fades_in`. On failure, still free `*convolver`.
 */
fftflow_status ffl_convolver_new(const ffl_filter *filter, int64_t lead, ffl_join *join,
                                 bool fades_in, const ffl_node *node, ffl_convolver **convolver);

/* Its device memory: that of its plans too, once it is loaded. */
int64_t ffl_convolver_bytes(const ffl_convolver *convolver);

/* Takes the memory and transforms the filter, on a queue of its own. Any thread may call it. */
fftflow_status ffl_convolver_load(ffl_convolver *convolver, const ffl_filter *filter,
                                  const ffl_runtime *runtime);

/* Whether it can be reloaded with the filter, and then fade in. */
bool ffl_convolver_can_reload(const ffl_convolver *convolver, const ffl_filter *filter);

/* Queues the new taps behind `last_used`, and records that anew. It neither waits nor allocates. */
fftflow_status ffl_convolver_reload(ffl_convolver *convolver, const ffl_filter *filter,
                                    const ffl_runtime *runtime);

/* Waits for `last_used`. */
void ffl_convolver_free(ffl_convolver *convolver);

/* Whether it can be given a ring to write `direct` to. */
bool ffl_convolver_writes_directly(const ffl_convolver *convolver, const ffl_node *node);

/* How far behind the newest whole block it reads its input. */
int64_t ffl_convolver_reach(const ffl_convolver *convolver);

/* The first output frame from `frame` on that it can give with no burst of work. */
int64_t ffl_convolver_smooth_start(const ffl_convolver *convolver, int64_t frame);

/* Starts anew at an output frame, with whatever input came before it. */
void ffl_convolver_seek(ffl_convolver *convolver, int64_t frame);

/*
 * Completes the output before `frame` in `wet`, or `direct` in its place, times `scale`. Where
 * `frame` lies in a block of input that is only part full, the node must give all before it in this
 * step.
 */
fftflow_status ffl_convolver_advance(ffl_convolver *convolver, const ffl_node *node, int64_t frame,
                                     const ffl_output *direct, double scale);
fftflow_status ffl_convolver_work_ahead(ffl_convolver *convolver, const ffl_node *node);

#endif
