/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "graph/lower.h"

#include <stdlib.h>

#define MOST_JOINED 16

static fftflow_status offer(const ffl_program *program, int64_t first, ffl_lowering *lowering)
{
    const char *setting = getenv("FFTFLOW_JOIN");
    const bool joins = !setting || strcmp(setting, "0") != 0;
    const int64_t count = ffl_min(program->count - first, joins ? MOST_JOINED : 1);
    const ffl_program_stage *from = &program->stages[first];
    const fftflow_stage *stages[MOST_JOINED];

    if (!from->stage->type->lower)
        return FFTFLOW_OK;
    for (int64_t i = 0; i < count; i++)
        stages[i] = from[i].stage;
    return from->stage->type->lower(stages, count, &from->input, lowering);
}

/* Appends the nodes for the stage `first`, and for any that they take in too. */
static fftflow_status lower_from(const ffl_program *program, int64_t first,
                                 const fftflow_listener *listener, ffl_node_specs *specs)
{
    const ffl_program_stage *from = &program->stages[first];
    ffl_node_spec *added = &specs->items[specs->count];
    ffl_lowering lowering = {listener};
    const fftflow_status status = offer(program, first, &lowering);

    if (!lowering.stages[0]) {
        specs->items[specs->count++] =
            (ffl_node_spec){from->stage, NULL, first, first + 1, from->output};
        return status;
    }
    for (size_t i = 0; i < FFL_COUNT(lowering.stages) && lowering.stages[i]; i++)
        specs->items[specs->count++] =
            (ffl_node_spec){lowering.stages[i], lowering.stages[i], first, first + lowering.taken};
    FFL_TRY(status);
    memcpy(added->note, lowering.note, sizeof added->note);
    for (const fftflow_stream *in = &from->input; added < specs->items + specs->count;
         in = &added++->output)
        FFL_TRY(fftflow_stage_describe(added->stage, in, &added->output));
    return FFTFLOW_OK;
}

fftflow_status ffl_program_lower(const ffl_program *program, const fftflow_listener *listener,
                                 ffl_node_specs *specs)
{
    const size_t most = FFL_COUNT((ffl_lowering){0}.stages) * (size_t)program->count;

    *specs = (ffl_node_specs){calloc(most + 1, sizeof *specs->items)};
    if (!specs->items)
        return FFL_OUT_OF_MEMORY();
    for (int64_t first = 0; first < program->count; first = specs->items[specs->count - 1].end)
        FFL_TRY(lower_from(program, first, listener, specs));
    return FFTFLOW_OK;
}

void ffl_node_specs_clear(ffl_node_specs *specs)
{
    for (int64_t i = 0; i < specs->count; i++)
        fftflow_stage_free(specs->items[i].own);
    free(specs->items);
    *specs = (ffl_node_specs){0};
}
