/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A step that is done a block at a time, by the method of phases.c or of decimation.c. */
#ifndef FFL_RESAMPLE_JOINED_H
#define FFL_RESAMPLE_JOINED_H

#include "stages/node.h"
#include "stages/resample/cascade.h"

typedef struct ffl_joined_step ffl_joined_step;

typedef struct ffl_joined_method {
    /* Where the output of whole blocks ends, if the input so far settles it up to `end`. */
    int64_t (*ready)(const ffl_joined_step *self, int64_t input_end, int64_t end);
    /* From the step's own layout to the join's filters, which start as zeros. */
    void (*lay_out_taps)(const ffl_joined_step *self, const double *bank, double *taps);
    /* For a step that is the whole stage, and so may address the caller's memory; or NULL. */
    void (*use_links)(const ffl_joined_step *self, const ffl_node *node, ffl_overlap_save_op *op);
} ffl_joined_method;

struct ffl_joined_step {
    const ffl_resample_step *step; /* this and `join` are NULL where direct sums do it */
    ffl_join *join;
    const ffl_joined_method *method;
    int64_t delay;         /* as in ffl_overlap_save_op */
    int64_t window_frames; /* of input, behind a block */
    int64_t block_frames;  /* the most output that a block has */
    void *taps;
    void *filters;
    void *scratch;
};

/* Leaves `self` as zeros unless a join would be the faster. Free its join whatever the result. */
fftflow_status ffl_joined_phases_create(ffl_joined_step *self, const ffl_resample_step *step,
                                        ffl_node *node);

/* The same for the stage's whole work. With a join, `cascade` becomes the one step that it does. */
fftflow_status ffl_joined_decimation_create(ffl_joined_step *self, fftflow_ratio ratio,
                                            ffl_quality quality, ffl_cascade *cascade,
                                            ffl_node *node);

void ffl_joined_step_reserve(ffl_joined_step *self, ffl_runtime *runtime);

/* `bank` is the step's taps, as ffl_resample_taps() lays them out. */
fftflow_status ffl_joined_step_load(const ffl_joined_step *self, const double *bank,
                                    const ffl_runtime *runtime);

fftflow_status ffl_joined_step_run(const ffl_joined_step *self, ffl_ring_source from, ffl_ring to,
                                   int64_t position, int64_t frames, const ffl_node *node);

#endif
