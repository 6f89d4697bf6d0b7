/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "stages/resample/joined.h"

#include <stdlib.h>

/* A row for each filter, or for each part of a complex one. */
static ffl_ring taps_of(const ffl_joined_step *self)
{
    const ffl_join_spec *spec = &self->join->spec;

    return (ffl_ring){self->taps, .rows = spec->filters << spec->iq, .capacity = spec->taps};
}

void ffl_joined_step_reserve(ffl_joined_step *self, ffl_runtime *runtime)
{
    const ffl_join *join = self->join;
    const ffl_ring taps = taps_of(self);

    ffl_arena_reserve(&runtime->arena, &self->taps,
                      taps.rows * taps.capacity * ffl_format_size(runtime->precision));
    ffl_arena_reserve(&runtime->arena, &self->filters, join->filter_bytes);
    ffl_arena_reserve(&runtime->arena, &self->scratch, join->scratch_bytes);
}

fftflow_status ffl_joined_step_load(const ffl_joined_step *self, const double *bank,
                                    const ffl_runtime *runtime)
{
    const ffl_ring ring = taps_of(self);
    double *taps = calloc((size_t)(ring.rows * ring.capacity), sizeof *taps);

    if (!taps)
        return FFL_OUT_OF_MEMORY();
    self->method->lay_out_taps(self, bank, taps);

    const fftflow_status status = ffl_upload_reals(runtime->queue, ring.data, taps,
                                                   ring.rows * ring.capacity, runtime->precision);
    free(taps);
    FFL_TRY(status);
    return FFL_RUN(runtime, FFL_OP_LOAD_FILTERS,
                   .load_filters = {self->join, ring, 0, self->filters, self->scratch});
}

fftflow_status ffl_joined_step_run(const ffl_joined_step *self, ffl_ring_source from, ffl_ring to,
                                   int64_t position, int64_t frames, const ffl_node *node)
{
    ffl_overlap_save_op op = {.join = self->join,
                              .from = {from},
                              .to = {to},
                              .begin = position,
                              .end = position + frames,
                              .delay = self->delay,
                              .scale = 1,
                              .filters = self->filters,
                              .scratch = self->scratch,
                              .counters = node->runtime->counters};

    if (self->method->use_links)
        self->method->use_links(self, node, &op);
    return FFL_RUN(node->runtime, FFL_OP_OVERLAP_SAVE, .overlap_save = op);
}
