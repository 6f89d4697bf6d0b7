/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * One filter on the device: a join, or else sections of growing block size. Its head is the join
 * or the first section, and its tail the later sections. The two are run apart, since a head can
 * start at any block, and a tail must first catch up with the input.
 */
#ifndef FFL_CONVOLVE_CONVOLVER_H
#define FFL_CONVOLVE_CONVOLVER_H

#include "stages/convolve/section.h"

#define FFL_MAX_SECTIONS 8

typedef struct ffl_part_output {
    ffl_ring ring;
    int64_t begin; /* the first output frame that it gives */
} ffl_part_output;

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

    int64_t arrival;   /* the latest tap that stands out, or 0 */
    bool peaks_late;   /* its head is no likeness of the whole */
    double plain_gain; /* see ffl_filter_plain_gain() */

    ffl_part_output head;
    ffl_part_output tail; /* with no ring where there is no later section */
    int64_t cleared;      /* the tail's ring is ready to be added to before this frame */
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
 * ring unless it `fades_in`. On failure, still free `*convolver`.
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

/* Whether a loaded one has room for the sections of `wanted`, for a filter on the host. */
bool ffl_convolver_can_refill(const ffl_convolver *convolver, const ffl_convolver *wanted);

/* Waits for `last_used`, and loads it as `wanted` would have been, in the memory that it has. */
fftflow_status ffl_convolver_refill(ffl_convolver *convolver, const ffl_convolver *wanted,
                                    const ffl_filter *filter, const ffl_runtime *runtime);

/* Waits for `last_used`. */
void ffl_convolver_free(ffl_convolver *convolver);

/* Whether its head can be given a ring to write `direct` to. */
bool ffl_convolver_writes_directly(const ffl_convolver *convolver, const ffl_node *node);

/* How far behind the newest whole block it reads its input. */
int64_t ffl_convolver_reach(const ffl_convolver *convolver);

/* The first output frame from `frame` on that its tail can give with no burst of work. */
int64_t ffl_convolver_smooth_start(const ffl_convolver *convolver, int64_t frame);

/* These start anew at an output frame, with whatever input came before it. */
void ffl_convolver_seek_head(ffl_convolver *convolver, int64_t frame);
void ffl_convolver_seek_tail(ffl_convolver *convolver, int64_t frame);

/*
 * These complete the output before `frame` in their ring. The head's may go `direct` in its place,
 * times `scale`. Where `frame` lies in a block of input that is only part full, the node must give
 * all before it in this step.
 */
fftflow_status ffl_convolver_advance_head(ffl_convolver *convolver, const ffl_node *node,
                                          int64_t frame, const ffl_output *direct, double scale);
fftflow_status ffl_convolver_advance_tail(ffl_convolver *convolver, const ffl_node *node,
                                          int64_t frame);

/* These do the share of later work that falls to the latest advance. */
fftflow_status ffl_convolver_prepare_head(ffl_convolver *convolver, const ffl_node *node);
fftflow_status ffl_convolver_prepare_tail(ffl_convolver *convolver, const ffl_node *node);

#endif
