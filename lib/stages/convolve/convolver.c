/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "stages/convolve/convolver.h"

#include <math.h>
#include <stdlib.h>

#include "stages/convolve/joined.h"
#include "stages/joining.h"

#define SHORTEST_BULK_BLOCK 1024
#define LIVE_BLOCK_SECONDS 0.003
/* Up to this many partitions cost less than a further section's transforms. */
#define CHEAP_PARTITIONS 32
/* On the host, more than this many cost more than a block that has outgrown the cache. */
#define HOST_PARTITIONS 12
/* Later sections stop growing here while they can: a longer transform would stand out. */
#define USUAL_LAST_BLOCK 8192
#define GROWTH 8

int64_t ffl_convolver_choose_block(const ffl_filter *filter, const ffl_runtime *runtime,
                                   double rate)
{
    const ffl_tuning *tuning = &runtime->context->tuning;
    const int64_t taps = filter->length + filter->pre_ring;
    const int64_t frame_bytes =
        ffl_max(filter->input_rows, filter->output_rows) * ffl_format_size(runtime->precision);

    if (ffl_runtime_is_live(runtime))
        return ffl_clamp(ffl_ceil_pow2((int64_t)fmin(rate * LIVE_BLOCK_SECONDS, 0x1p20)),
                         FFL_SHORTEST_BLOCK, tuning->best_block);

    int64_t block = ffl_clamp(ffl_ceil_pow2(ffl_ceil_div(taps, tuning->best_partitions)),
                              SHORTEST_BULK_BLOCK, tuning->best_block);
    while (block > FFL_SHORTEST_BLOCK && block * frame_bytes > tuning->most_slot_bytes)
        block /= 2;

    const int64_t most = runtime->context->is_host ? HOST_PARTITIONS : CHEAP_PARTITIONS;
    return ffl_max(block, ffl_ceil_pow2(ffl_ceil_div(taps, most)));
}

static void lay_out(ffl_convolver *self, int64_t first_block, int64_t taps)
{
    int64_t block = first_block;
    int64_t offset = 0;

    for (;;) {
        ffl_section *section = &self->sections[self->section_count++];
        const int64_t left = ffl_max(1, ffl_ceil_div(taps - offset, block));
        const bool is_long = 2 * block > USUAL_LAST_BLOCK;
        const int64_t growth = !is_long && GROWTH * block > USUAL_LAST_BLOCK ? GROWTH / 2 : GROWTH;

        *section = (ffl_section){block, offset, left, block / first_block};
        if (left <= (is_long ? FFL_MAX_PARTITIONS : CHEAP_PARTITIONS))
            return;
        section->partitions = 2 * growth - offset / block;
        block *= growth;
        offset = 2 * block;
    }
}

static const ffl_section *last_section(const ffl_convolver *self)
{
    return &self->sections[self->section_count - 1];
}

static fftflow_status reserve_sections(ffl_convolver *self, const ffl_filter *filter,
                                       const ffl_node *node)
{
    const ffl_runtime *runtime = node->runtime;
    const int64_t lead = self->lead;
    const int64_t block = node->block_frames;
    const int64_t step_frames = node->out->step_frames;
    int64_t sounding_taps = 0;

    for (int64_t i = 0; i < filter->route_count; i++)
        sounding_taps =
            ffl_max(sounding_taps, lead + filter->kernels[filter->routes[i].kernel].end);
    lay_out(self, block, sounding_taps);
    for (int i = 0; i < self->section_count; i++)
        FFL_TRY(ffl_section_reserve(&self->sections[i], filter, lead, step_frames, runtime,
                                    &self->arena));
    ffl_arena_reserve_ring(&self->arena, &self->head.ring, filter->output_rows,
                           step_frames + 2 * block, runtime->precision);
    if (self->section_count == 1)
        return FFTFLOW_OK;
    ffl_arena_reserve_ring(&self->arena, &self->tail.ring, filter->output_rows,
                           step_frames + 2 * block + last_section(self)->offset,
                           runtime->precision);
    self->peaks_late = 2 * (lead + filter->latest_arrival) > self->sections[1].offset;
    return FFTFLOW_OK;
}

fftflow_status ffl_convolver_new(const ffl_filter *filter, int64_t lead, ffl_join *join,
                                 bool fades_in, const ffl_node *node, ffl_convolver **convolver)
{
    const ffl_runtime *runtime = node->runtime;
    ffl_convolver *self = calloc(1, sizeof *self);

    *convolver = self;
    if (!self) {
        ffl_join_free(join);
        return FFL_OUT_OF_MEMORY();
    }
    self->arena = (ffl_arena){runtime->context, ffl_runtime_is_live(runtime)};
    self->lead = lead;
    self->taps = lead + filter->length;
    self->arrival = filter->latest_arrival > 0 ? lead + filter->latest_arrival : 0;
    self->join = join;
    self->plain_gain = ffl_filter_plain_gain(filter);
    if (!join)
        return reserve_sections(self, filter, node);
    ffl_arena_reserve(&self->arena, &self->filters, join->filter_bytes);
    ffl_arena_reserve(&self->arena, &self->scratch, join->scratch_bytes);
    if (fades_in)
        ffl_arena_reserve_ring(&self->arena, &self->head.ring, filter->output_rows,
                               node->out->step_frames, runtime->precision);
    return FFTFLOW_OK;
}

int64_t ffl_convolver_bytes(const ffl_convolver *convolver)
{
    int64_t bytes = convolver->arena.bytes + convolver->loader.bytes +
                    (convolver->join ? convolver->join->device_bytes : 0);

    for (int i = 0; i < convolver->section_count && convolver->sections[i].plan; i++)
        bytes += convolver->sections[i].plan->device_bytes;
    return bytes;
}

static fftflow_status load_taps(ffl_convolver *self, const ffl_filter *filter,
                                const ffl_runtime *runtime)
{
    const ffl_load_filters_op load = {self->join, .filters = self->filters,
                                      .scratch = self->scratch};

    if (self->join)
        FFL_TRY(ffl_load_joined_filter(filter, self->lead, load, runtime, &self->loader));
    for (int i = 0; i < self->section_count; i++)
        FFL_TRY(ffl_section_load(&self->sections[i], filter, self->lead, runtime, &self->loader));
    return FFTFLOW_OK;
}

bool ffl_convolver_can_reload(const ffl_convolver *convolver, const ffl_filter *filter)
{
    return convolver->loader.queue && convolver->head.ring.data &&
           memcmp(&convolver->shape, &filter->on_device, sizeof convolver->shape) == 0;
}

fftflow_status ffl_convolver_reload(ffl_convolver *convolver, const ffl_filter *filter,
                                    const ffl_runtime *runtime)
{
    ffl_queue *queue = convolver->loader.queue;

    FFL_TRY(FFL_ON(queue, follow_stream, filter->cuda_stream));
    FFL_TRY(FFL_ON(queue, await, convolver->last_used));
    FFL_TRY(load_taps(convolver, filter, runtime));
    FFL_TRY(FFL_ON(queue, record, convolver->last_used));
    return FFL_ON(queue, lead_stream, filter->cuda_stream);
}

static fftflow_status fill(ffl_convolver *convolver, const ffl_filter *filter,
                           const ffl_runtime *runtime)
{
    ffl_loader *loader = &convolver->loader;
    const bool is_on_device = filter->on_device.taps > 0;

    *loader = (ffl_loader){NULL, runtime->workers, is_on_device ? FFL_ON_DEVICE : FFL_PINNED};
    FFL_TRY(FFL_CALL(runtime->context, queue_new, runtime->workers, &loader->queue));
    if (is_on_device) {
        convolver->shape = filter->on_device;
        FFL_TRY(ffl_convolver_reload(convolver, filter, runtime));
        return ffl_queue_sync(loader->queue);
    }

    const fftflow_status status = load_taps(convolver, filter, runtime);
    ffl_loader_close(loader);
    return status;
}

fftflow_status ffl_convolver_load(ffl_convolver *convolver, const ffl_filter *filter,
                                  const ffl_runtime *runtime)
{
    FFL_TRY(ffl_arena_commit(&convolver->arena));
    FFL_TRY(FFL_CALL(runtime->context, event_new, false, &convolver->last_used));
    return fill(convolver, filter, runtime);
}

bool ffl_convolver_can_refill(const ffl_convolver *convolver, const ffl_convolver *wanted)
{
    bool is_like = !convolver->loader.queue && !wanted->join &&
                   convolver->section_count == wanted->section_count &&
                   convolver->lead == wanted->lead && convolver->delay == wanted->delay &&
                   convolver->history >= wanted->history;

    for (int i = 0; is_like && i < wanted->section_count; i++) {
        const ffl_section *own = &convolver->sections[i];
        const ffl_section *other = &wanted->sections[i];

        is_like = own->block == other->block && own->partitions >= other->partitions &&
                  own->kernel_count >= other->kernel_count && own->path_count >= other->path_count;
    }
    return is_like;
}

fftflow_status ffl_convolver_refill(ffl_convolver *convolver, const ffl_convolver *wanted,
                                    const ffl_filter *filter, const ffl_runtime *runtime)
{
    FFL_TRY(ffl_event_sync(convolver->last_used));
    convolver->taps = wanted->taps;
    convolver->arrival = wanted->arrival;
    convolver->peaks_late = wanted->peaks_late;
    convolver->plain_gain = wanted->plain_gain;
    return fill(convolver, filter, runtime);
}

void ffl_convolver_free(ffl_convolver *convolver)
{
    if (!convolver)
        return;
    /* If the wait fails, the device has stopped, so freeing is still safe. */
    if (convolver->last_used)
        (void)ffl_event_sync(convolver->last_used);
    ffl_loader_close(&convolver->loader);
    ffl_event_free(convolver->last_used);
    for (int i = 0; i < convolver->section_count; i++)
        ffl_plan_free(convolver->sections[i].plan);
    ffl_join_free(convolver->join);
    ffl_arena_free(&convolver->arena);
    free(convolver);
}

bool ffl_convolver_writes_directly(const ffl_convolver *convolver, const ffl_node *node)
{
    return convolver->join || node->out->lookahead > 0;
}

int64_t ffl_convolver_reach(const ffl_convolver *convolver)
{
    if (convolver->join)
        return convolver->join->length - convolver->join->block;
    return last_section(convolver)->block + last_section(convolver)->offset;
}

int64_t ffl_convolver_smooth_start(const ffl_convolver *convolver, int64_t frame)
{
    const ffl_section *last = last_section(convolver);
    const int64_t catching_up = ffl_section_catch_up_calls(last) * convolver->sections[0].block;

    if (convolver->section_count == 1)
        return frame;
    return ffl_round_up(frame + convolver->delay + catching_up + last->block, last->block) -
           convolver->delay;
}

void ffl_convolver_seek_head(ffl_convolver *convolver, int64_t frame)
{
    convolver->head.begin = frame;
    convolver->time = 0;
    if (!convolver->join)
        ffl_section_seek(&convolver->sections[0], frame + convolver->delay);
}

void ffl_convolver_seek_tail(ffl_convolver *convolver, int64_t frame)
{
    convolver->tail.begin = frame;
    convolver->cleared = frame;
    for (int i = 1; i < convolver->section_count; i++)
        ffl_section_seek(&convolver->sections[i], frame + convolver->delay);
}

static ffl_section_io section_io(const ffl_convolver *self, const ffl_part_output *part,
                                 const ffl_node *node)
{
    return (ffl_section_io){.runtime = node->runtime,
                            .input = ffl_link_source(node->in),
                            .output = part->ring,
                            .delay = self->delay,
                            .begin = ffl_max(part->begin, node->out->written),
                            .scale = 1,
                            .accumulates = part == &self->tail};
}

/* Zeroes the tail's ring as far as any section writes at `time`. */
static fftflow_status clear_ahead(ffl_convolver *self, const ffl_node *node, int64_t time)
{
    const ffl_section *last = last_section(self);
    const int64_t from = self->cleared;
    const int64_t end = time / last->block * last->block + last->offset - self->delay;

    if (end <= from)
        return FFTFLOW_OK;
    self->cleared = end;
    return FFL_RUN(node->runtime, FFL_OP_MIX, .mix = {self->tail.ring, from, end - from});
}

/* Moves `time` over the whole blocks that `frame` needs, and says whether it needs a part too. */
static bool move_time(ffl_convolver *self, const ffl_node *node, int64_t frame)
{
    const int64_t block = self->sections[0].block;
    const int64_t time = ffl_round_up(frame + self->delay, block);
    const bool is_partial = time > node->in->written && !node->in->has_ended;

    self->time = ffl_max(self->time, is_partial ? time - block : time);
    return is_partial;
}

static fftflow_status advance_join(const ffl_convolver *self, const ffl_node *node, int64_t frame,
                                   ffl_output to, double scale)
{
    const int64_t begin = ffl_max(self->head.begin, node->out->written);

    if (begin >= frame)
        return FFTFLOW_OK;
    return FFL_RUN(
        node->runtime, FFL_OP_OVERLAP_SAVE,
        .overlap_save = {
            .join = self->join,
            .from = ffl_link_read(node->in, ffl_round_up(frame + self->delay, self->join->block)),
            .to = to,
            .begin = begin,
            .end = frame,
            .delay = self->delay,
            .scale = scale,
            .filters = self->filters,
            .scratch = self->scratch,
            .counters = node->runtime->counters});
}

fftflow_status ffl_convolver_advance_head(ffl_convolver *convolver, const ffl_node *node,
                                          int64_t frame, const ffl_output *direct, double scale)
{
    if (convolver->join)
        return advance_join(convolver, node, frame,
                            direct ? *direct : (ffl_output){convolver->head.ring}, scale);

    const bool is_partial = move_time(convolver, node, frame);
    ffl_section_io io = section_io(convolver, &convolver->head, node);

    if (direct) {
        io.output = direct->ring;
        io.scale = scale;
    }
    FFL_TRY(ffl_section_advance(&convolver->sections[0], &io, convolver->time));
    if (is_partial && ffl_max(io.begin, convolver->time - convolver->delay) < frame)
        return ffl_section_preview(&convolver->sections[0], &io);
    return FFTFLOW_OK;
}

/* The later sections are a block ahead, so they have no need of one that is part full. */
fftflow_status ffl_convolver_advance_tail(ffl_convolver *convolver, const ffl_node *node,
                                          int64_t frame)
{
    const ffl_section_io io = section_io(convolver, &convolver->tail, node);

    if (convolver->section_count <= 1)
        return FFTFLOW_OK;
    move_time(convolver, node, frame);
    FFL_TRY(clear_ahead(convolver, node, convolver->time));
    for (int i = 1; i < convolver->section_count; i++)
        FFL_TRY(ffl_section_advance(&convolver->sections[i], &io, convolver->time));
    return FFTFLOW_OK;
}

fftflow_status ffl_convolver_prepare_head(ffl_convolver *convolver, const ffl_node *node)
{
    const ffl_section_io io = section_io(convolver, &convolver->head, node);

    return ffl_section_work_ahead(&convolver->sections[0], &io, convolver->time);
}

fftflow_status ffl_convolver_prepare_tail(ffl_convolver *convolver, const ffl_node *node)
{
    const ffl_section_io io = section_io(convolver, &convolver->tail, node);

    if (convolver->section_count <= 1)
        return FFTFLOW_OK;
    FFL_TRY(clear_ahead(convolver, node, convolver->time + convolver->sections[0].block));
    for (int i = 1; i < convolver->section_count; i++)
        FFL_TRY(ffl_section_work_ahead(&convolver->sections[i], &io, convolver->time));
    return FFTFLOW_OK;
}
