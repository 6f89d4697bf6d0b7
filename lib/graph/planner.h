/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Fits a graph to its input, and settles all that can be known before there is a device. */
#ifndef FFL_GRAPH_PLANNER_H
#define FFL_GRAPH_PLANNER_H

#include "stages/node.h"

/* The index of a stage that the planner added. */
#define FFL_IMPLIED (-1)

typedef struct ffl_program_stage {
    fftflow_stage *stage; /* the program's own if it is implied, and else the graph's */
    int64_t index;        /* in the graph */
    fftflow_stream input;
    fftflow_stream output;
} ffl_program_stage;

/* The stages as they will run. It borrows from its graph and its input. */
typedef struct ffl_program {
    ffl_program_stage *stages;
    int64_t count;
    fftflow_stream input;
    fftflow_stream output;
} ffl_program;

/* Without `fits`, no stage is added. Clear the program whatever the result. */
fftflow_status ffl_program_init(ffl_program *program, const fftflow_graph *graph,
                                const fftflow_stream *input, bool fits);
void ffl_program_clear(ffl_program *program);

/* That of all its stages, for a frame of the input. */
ffl_demand ffl_program_demand(const ffl_program *program);

#endif
