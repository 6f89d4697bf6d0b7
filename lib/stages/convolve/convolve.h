/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The convolve node. setup.c makes and updates it, on any thread; stream.c runs it. */
#ifndef FFL_CONVOLVE_CONVOLVE_H
#define FFL_CONVOLVE_CONVOLVE_H

#include "stages/convolve/convolver.h"
#include "stages/convolve/levels.h"

typedef struct ffl_convolve {
    ffl_node node;
    bool keeps_tail;
    bool removes_delay;
    bool is_shortened; /* the first filter has lost the taps that the promised input cannot meet */
    bool expects_updates; /* often, so their memory is taken at the start */

    /* These belong to whoever is setting up or updating. */
    fftflow_stage *settings; /* of the newest filter */
    ffl_filter first_filter;
    ffl_join *first_join; /* until its convolver is made */
    bool is_joined;       /* the first filter was, so its block suits a join */
    int64_t removed_delay;
    int64_t misalignment; /* from that to the newest filter's peak, either way */
    int64_t max_taps;
    int64_t lead;  /* the most of any filter so far, so that the delay never shrinks */
    int64_t reach; /* likewise */

    /* These pass between the two sides. */
    _Atomic double wet;
    _Atomic double dry;
    _Atomic int64_t history;
    ffl_convolver *_Atomic waiting;
    ffl_convolver *_Atomic retired;

    /* These belong to the stream. The tail follows the head, and skips those it is late for. */
    ffl_convolver *current; /* whose head is heard */
    ffl_convolver *next;    /* whose head is fading in, or waits for its tail */
    ffl_convolver *tail;
    ffl_convolver *next_tail; /* catching up, or fading in */
    ffl_levels levels;
} ffl_convolve;

/* Brings the node's latency, tail and ringing up to date. */
void ffl_convolve_measure(ffl_convolve *self);

/* Whether the stream has a use for it. */
static inline bool ffl_convolve_uses(const ffl_convolve *self, const ffl_convolver *convolver)
{
    return convolver == self->current || convolver == self->next || convolver == self->tail ||
           convolver == self->next_tail;
}

/* Frees a convolver, which may be NULL, and counts its memory as gone. */
void ffl_convolve_drop(ffl_convolve *self, ffl_convolver *convolver);

/* Leaves a convolver for an update to use again or free. Any thread may call it. */
void ffl_convolve_retire(ffl_convolve *self, ffl_convolver *convolver);

/* Frees the convolvers that the stream is done with. Not for a thread that must not wait. */
void ffl_convolve_free_retired(ffl_convolve *self);

int64_t ffl_convolve_count(const ffl_node *node, ffl_extent in);
fftflow_status ffl_convolve_poll(ffl_node *node);
fftflow_status ffl_convolve_run(ffl_node *node, int64_t *frames);
fftflow_status ffl_convolve_run_ahead(ffl_node *node);
fftflow_status ffl_convolve_reset(ffl_node *node);

#endif
