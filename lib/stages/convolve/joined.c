/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "stages/convolve/joined.h"

#include <stdlib.h>

#include "stages/joining.h"

/* A joined matrix pays for its silent paths too, so at least one in this many must sound. */
#define SPARSEST_MATRIX 2

/* The routes from I say all of a complex filter: that to I is its real part. */
static bool is_from_q(const ffl_route *route, bool iq)
{
    return iq && route->input % 2;
}

fftflow_status ffl_join_filter(const ffl_filter *filter, int64_t lead, int64_t block,
                               const ffl_node *node, ffl_join **join)
{
    const bool iq = node->in->stream.iq;
    /* To a join, the IQ that complex taps make of real input is two real outputs. */
    const bool splits_iq = filter->gives_iq && !iq;
    ffl_join_spec spec = {.iq = iq,
                          .channels = filter->input_rows >> iq,
                          .input = node->in->order,
                          .output = splits_iq ? FFL_RING_ONLY : node->out->order,
                          .outputs = filter->output_rows >> iq,
                          .taps = 1,
                          .block = block,
                          .most_block = node->runtime->budget.step_seconds * node->in->stream.rate};
    bool is_paired = spec.channels == spec.outputs;
    bool is_shared = true;
    int64_t paths = 0;

    for (const ffl_route *route = filter->routes; route < filter->routes + filter->route_count;
         route++) {
        if (is_from_q(route, iq))
            continue;
        spec.taps = ffl_max(spec.taps, lead + filter->kernels[route->kernel].end);
        is_paired &= route->input >> iq == route->output >> iq;
        if (route->output % (1 << iq) == 0) {
            is_shared &= route->kernel == filter->routes->kernel;
            paths++;
        }
    }
    spec.kind = is_paired ? FFL_JOIN_PAIRS : FFL_JOIN_MATRIX;
    spec.filters = is_paired ? spec.outputs : spec.outputs * spec.channels;
    *join = NULL;
    if (paths * SPARSEST_MATRIX < spec.filters)
        return FFTFLOW_OK;
    if (is_paired && is_shared && paths == spec.outputs)
        spec.filters = 1;
    return ffl_request_join(node->runtime, spec, join);
}

static void list_kernels(const ffl_filter *filter, const ffl_join_spec *spec,
                         const ffl_kernel **kernels)
{
    const bool iq = spec->iq;

    for (const ffl_route *route = filter->routes; route < filter->routes + filter->route_count;
         route++) {
        const int64_t output = route->output >> iq;
        const int64_t index = spec->kind == FFL_JOIN_MATRIX
                                  ? output * spec->channels + (route->input >> iq)
                                  : output % spec->filters;

        if (!is_from_q(route, iq))
            kernels[(index << iq) + route->output % (1 << iq)] = &filter->kernels[route->kernel];
    }
}

fftflow_status ffl_load_joined_filter(const ffl_filter *filter, int64_t lead,
                                      ffl_load_filters_op load, const ffl_runtime *runtime,
                                      ffl_loader *loader)
{
    const ffl_join_spec *spec = &load.join->spec;
    const int64_t bytes = (spec->taps << spec->iq) * ffl_format_size(runtime->precision);
    const int64_t room = ffl_clamp(FFL_STAGING_BYTES / bytes, 1, spec->filters);
    const ffl_kernel **kernels = calloc((size_t)spec->filters << spec->iq, sizeof(ffl_kernel *));
    ffl_staging staging = {NULL, {.capacity = spec->taps}, filter->scale, -lead, spec->taps};

    if (!kernels)
        return FFL_OUT_OF_MEMORY();
    list_kernels(filter, spec, kernels);

    fftflow_status status = ffl_loader_reserve(loader, room * bytes);
    staging.ring.data = loader->memory;
    for (load.first = 0; status == FFTFLOW_OK && load.first < spec->filters; load.first += room) {
        staging.kernels = kernels + (load.first << spec->iq);
        staging.ring.rows = ffl_min(room, spec->filters - load.first) << spec->iq;
        load.taps = staging.ring;
        status = ffl_stage_and_run(
            &staging, &(ffl_op){FFL_OP_LOAD_FILTERS, runtime->precision, .load_filters = load},
            loader);
    }
    free((void *)kernels);
    return status;
}
