/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Turns the stages of a program into the nodes that will run, joining neighbours where it can. */
#ifndef FFL_GRAPH_LOWER_H
#define FFL_GRAPH_LOWER_H

#include "graph/planner.h"

/* It stands for the program's stages from `first` up to `end`, which it may share with the next. */
typedef struct ffl_node_spec {
    const fftflow_stage *stage;
    fftflow_stage *own; /* `stage`, where the lowering made it */
    int64_t first;
    int64_t end;
    fftflow_stream output;
    char note[FFL_METHOD_SIZE];
} ffl_node_spec;

/* It borrows from its program. */
typedef struct ffl_node_specs {
    ffl_node_spec *items;
    int64_t count;
} ffl_node_specs;

/* FFTFLOW_JOIN=0 in the environment keeps the stages apart. Clear `specs` whatever the result. */
fftflow_status ffl_program_lower(const ffl_program *program, const fftflow_listener *listener,
                                 ffl_node_specs *specs);
void ffl_node_specs_clear(ffl_node_specs *specs);

#endif
