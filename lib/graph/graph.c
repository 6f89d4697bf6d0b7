/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A graph's list of stages. */
#include <fftflow/graph.h>
#include <stdlib.h>

#include "base/error.h"

#define MOST_STAGES 256

struct fftflow_graph {
    uint64_t count;
    fftflow_stage *stages[MOST_STAGES];
};

static fftflow_status refuse_length(void)
{
    return FFL_FAIL(FFTFLOW_ERROR_INVALID, "a chain has at most %d stages", MOST_STAGES);
}

fftflow_status fftflow_graph_append(fftflow_graph *graph, const fftflow_stage *stage)
{
    FFL_REQUIRE(graph);
    if (graph->count == MOST_STAGES)
        return refuse_length();
    FFL_TRY(fftflow_stage_copy(stage, &graph->stages[graph->count]));
    graph->count++;
    return FFTFLOW_OK;
}

fftflow_status fftflow_graph_new(fftflow_stage *const *stages, uint64_t stage_count,
                                 fftflow_graph **graph)
{
    FFL_REQUIRE(graph);
    *graph = NULL;
    if (stage_count > MOST_STAGES)
        return refuse_length();
    if (stage_count > 0)
        FFL_REQUIRE(stages);

    fftflow_graph *made = calloc(1, sizeof *made);
    fftflow_status status = made ? FFTFLOW_OK : FFL_OUT_OF_MEMORY();
    for (uint64_t i = 0; status == FFTFLOW_OK && i < stage_count; i++)
        status = fftflow_graph_append(made, stages[i]);
    if (status == FFTFLOW_OK)
        *graph = made;
    else
        fftflow_graph_free(made);
    return status;
}

fftflow_status fftflow_graph_copy(const fftflow_graph *graph, fftflow_graph **copy)
{
    FFL_REQUIRE(copy);
    *copy = NULL;
    FFL_REQUIRE(graph);
    return fftflow_graph_new(graph->stages, graph->count, copy);
}

void fftflow_graph_free(fftflow_graph *graph)
{
    for (uint64_t i = 0; i < fftflow_graph_get_stage_count(graph); i++)
        fftflow_stage_free(graph->stages[i]);
    free(graph);
}

uint64_t fftflow_graph_get_stage_count(const fftflow_graph *graph)
{
    return graph ? graph->count : 0;
}

fftflow_stage *fftflow_graph_get_stage(const fftflow_graph *graph, uint64_t index)
{
    return index < fftflow_graph_get_stage_count(graph) ? graph->stages[index] : NULL;
}
