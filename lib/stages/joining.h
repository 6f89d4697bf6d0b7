/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the stages that use joined operations share. */
#ifndef FFL_STAGES_JOINING_H
#define FFL_STAGES_JOINING_H

#include "stages/node.h"

/* An STFT, which a later node may take over from the one that it belongs to. */
typedef struct ffl_analysis {
    ffl_link *signal;
    ffl_link *spectrum;
    int64_t lead; /* how far before k * hop frame k starts */
    bool reflects;
    void *window;
    const ffl_join *join; /* whichever node's does it, if any */
    ffl_operand gains;    /* this step's, where a mask follows */
} ffl_analysis;

/* Fills in what the runtime knows of `spec`. `*join` stays NULL where there is none. */
fftflow_status ffl_request_join(const ffl_runtime *runtime, ffl_join_spec spec, ffl_join **join);

/* The same for a join that stays the node's. It reads the signal `input`, unless that is NULL. */
fftflow_status ffl_node_join(ffl_node *node, ffl_link *input, ffl_join_spec spec, ffl_join **join);

/* The same for a join of frames, whose scratch it reserves. */
fftflow_status ffl_join_transforms(ffl_node *node, ffl_link *input, ffl_join_spec spec,
                                   ffl_join **join, void **scratch);

/* The input of an operation that reads up to `end`. */
ffl_input ffl_link_read(ffl_link *link, int64_t end);

/* The output of one that completes the positions from `begin` up to `end`, once in a step. */
ffl_output ffl_link_write(ffl_link *link, const ffl_join *join, int64_t begin, int64_t end);

/*
 * Asks for a join of frames that ends with `node`, and starts with `analysis` if there is one. The
 * links within it then have no memory.
 */
fftflow_status ffl_join_frames(ffl_node *node, ffl_analysis *analysis, ffl_join_spec spec,
                               ffl_join **join, void **scratch);

/* The operation for the first `frames` of the step, but for its output. */
ffl_frames_op ffl_analysis_op(const ffl_analysis *analysis, const ffl_runtime *runtime,
                              ffl_join *join, int64_t frames);

/* Points an operation's spectra at those of the step in `link`. */
void ffl_link_write_spectra(ffl_link *link, ffl_frames_op *op);

#endif
