/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Sizing a section, and putting its part of the filter on the device. */
#include <stdlib.h>

#include "stages/convolve/section.h"

/* A live update has no time for the system to find fresh memory. */
#define URGENT_STAGING_BYTES (512 * FFL_KIB)

/* The paths that reach a section, and the kernels that they use. */
typedef struct selection {
    ffl_path *paths;
    int32_t *path_starts;
    const ffl_kernel **kernels;
    int64_t path_count;
    int64_t kernel_count;
    int64_t most_paths;
} selection;

static void selection_free(selection *chosen)
{
    free(chosen->paths);
    free(chosen->path_starts);
    free((void *)chosen->kernels);
}

/* Free `chosen` whatever the result. */
static fftflow_status select_paths(const ffl_section *self, const ffl_filter *filter, int64_t lead,
                                   selection *chosen)
{
    int32_t *rows = calloc((size_t)filter->kernel_count + 1, sizeof *rows); /* each plus one */

    *chosen = (selection){
        calloc((size_t)filter->route_count + 1, sizeof(ffl_path)),
        calloc((size_t)filter->output_rows + 1, sizeof(int32_t)),
        calloc((size_t)filter->kernel_count + 1, sizeof(ffl_kernel *)),
    };
    if (!rows || !chosen->paths || !chosen->path_starts || !chosen->kernels) {
        free(rows);
        return FFL_OUT_OF_MEMORY();
    }
    for (int64_t i = 0; i < filter->route_count; i++) {
        const ffl_route *route = &filter->routes[i];
        const ffl_kernel *kernel = &filter->kernels[route->kernel];
        const int64_t partitions =
            ffl_min(self->partitions, ffl_ceil_div(kernel->end + lead - self->offset, self->block));

        if (partitions <= 0)
            continue;
        if (!rows[route->kernel]) {
            chosen->kernels[chosen->kernel_count++] = kernel;
            rows[route->kernel] = (int32_t)chosen->kernel_count;
        }
        chosen->paths[chosen->path_count++] =
            (ffl_path){route->input, rows[route->kernel] - 1, (int32_t)partitions};
        chosen->most_paths = ffl_max(chosen->most_paths, ++chosen->path_starts[route->output + 1]);
    }
    for (int64_t row = 0; row < filter->output_rows; row++)
        chosen->path_starts[row + 1] += chosen->path_starts[row];
    free(rows);
    return FFTFLOW_OK;
}

static void reserve_memory(ffl_section *self, const selection *chosen, const ffl_runtime *runtime,
                           ffl_arena *arena)
{
    /* An odd multiple, so that a row's blocks do not all fall into the same cache sets. */
    const int64_t stride = (ffl_ceil_div(self->block, FFL_BIN_GROUP) | 1) * FFL_BIN_GROUP;
    const int64_t block_bytes = stride * 2 * ffl_format_size(runtime->precision);
    const int64_t groups =
        ffl_ceil_div(self->output_rows * self->batch * self->block / stride,
                     ffl_max(1, runtime->context->tuning.scratch_bytes / block_bytes));

    self->batch_rows = ffl_ceil_div(self->output_rows, ffl_max(1, groups));
    self->kernel_count = chosen->kernel_count;
    self->path_count = chosen->path_count;
    self->history = (ffl_blocks){NULL, self->partitions + self->batch - 1, stride};
    self->kernels = (ffl_blocks){NULL, self->partitions, stride};
    self->sums.stride = stride;
    ffl_arena_reserve(arena, &self->history.data,
                      self->input_rows * self->history.capacity * block_bytes);
    ffl_arena_reserve(arena, &self->kernels.data,
                      chosen->kernel_count * self->partitions * block_bytes);
    ffl_arena_reserve(
        arena, &self->sums.data,
        ffl_max(self->batch_rows * self->batch, self->offset ? self->output_rows : 0) *
            block_bytes);
    ffl_arena_reserve(arena, &self->paths, (chosen->path_count + 1) * (int64_t)sizeof(ffl_path));
    ffl_arena_reserve(arena, &self->path_starts,
                      (self->output_rows + 1) * (int64_t)sizeof(int32_t));
}

fftflow_status ffl_section_reserve(ffl_section *section, const ffl_filter *filter, int64_t lead,
                                   int64_t step_frames, const ffl_runtime *runtime,
                                   ffl_arena *arena)
{
    selection chosen;
    const fftflow_status status = select_paths(section, filter, lead, &chosen);

    section->input_rows = filter->input_rows;
    section->output_rows = filter->output_rows;
    section->batch = ffl_ceil_div(step_frames, section->block);
    if (status == FFTFLOW_OK)
        reserve_memory(section, &chosen, runtime, arena);
    selection_free(&chosen);
    return status;
}

static fftflow_status transform_piece(const ffl_section *self, const ffl_staging *job,
                                      int64_t first_row, int64_t first_partition,
                                      const ffl_runtime *runtime, ffl_loader *loader)
{
    const ffl_op op = {
        FFL_OP_BLOCK_FORWARD, runtime->precision,
        .block_forward = {.plan = self->plan,
                          .from = {job->ring, 0, INT64_MAX},
                          .first_block = first_partition,
                          .blocks = job->taps / self->block,
                          .is_filter = true,
                          .to = ffl_blocks_rows(self->kernels, first_row, runtime->precision)}};

    return ffl_stage_and_run(job, &op, loader);
}

static fftflow_status transform_kernels(const ffl_section *self, const selection *chosen,
                                        ffl_staging job, const ffl_runtime *runtime,
                                        ffl_loader *loader)
{
    const int64_t block_bytes = self->block * ffl_format_size(runtime->precision);
    const bool is_urgent = runtime->context->is_host && ffl_runtime_is_live(runtime);
    const int64_t room =
        ffl_max(1, (is_urgent ? URGENT_STAGING_BYTES : FFL_STAGING_BYTES) / block_bytes);
    const int64_t rows = ffl_min(chosen->kernel_count, room);
    const int64_t partitions = ffl_min(self->partitions, room / rows);
    const int64_t first_tap = job.first_tap;
    fftflow_status status = ffl_loader_reserve(loader, rows * partitions * block_bytes);

    job.ring.data = loader->memory;
    job.ring.capacity = partitions * self->block;
    for (int64_t row = 0; row < chosen->kernel_count; row += rows) {
        job.kernels = chosen->kernels + row;
        job.ring.rows = ffl_min(rows, chosen->kernel_count - row);
        for (int64_t first = 0; status == FFTFLOW_OK && first < self->partitions;
             first += partitions) {
            job.first_tap = first_tap + first * self->block;
            job.taps = ffl_min(partitions, self->partitions - first) * self->block;
            status = transform_piece(self, &job, row, first, runtime, loader);
        }
    }
    return status;
}

static fftflow_status load_selection(ffl_section *self, const selection *chosen, ffl_staging job,
                                     const ffl_runtime *runtime, ffl_loader *loader)
{
    const ffl_plan_spec spec = {FFL_TRANSFORM_BLOCKS, runtime->precision, self->block,
                                .batch = self->batch * ffl_max(self->input_rows, self->batch_rows)};
    /* A filter on the device keeps its paths, and its reloading must not wait. */
    const bool has_new_paths = !self->plan || loader->place != FFL_ON_DEVICE;

    if (!self->plan)
        FFL_TRY(FFL_CALL(runtime->context, plan_new, &spec, &self->plan));
    if (has_new_paths) {
        self->most_paths = chosen->most_paths;
        FFL_TRY(ffl_upload(loader->queue, self->paths, chosen->paths,
                           chosen->path_count * (int64_t)sizeof(ffl_path)));
        FFL_TRY(ffl_upload(loader->queue, self->path_starts, chosen->path_starts,
                           (self->output_rows + 1) * (int64_t)sizeof(int32_t)));
    }
    return chosen->kernel_count ? transform_kernels(self, chosen, job, runtime, loader)
                                : FFTFLOW_OK;
}

fftflow_status ffl_section_load(ffl_section *section, const ffl_filter *filter, int64_t lead,
                                const ffl_runtime *runtime, ffl_loader *loader)
{
    const ffl_staging job = {.scale = filter->scale, .first_tap = section->offset - lead};
    selection chosen;
    fftflow_status status = select_paths(section, filter, lead, &chosen);

    if (status == FFTFLOW_OK)
        status = load_selection(section, &chosen, job, runtime, loader);
    selection_free(&chosen);
    return status;
}
