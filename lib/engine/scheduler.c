/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "engine/scheduler.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "engine/budget.h"
#include "graph/print.h"

#define MOST_LINK_BYTES 0x1p46
#define MOST_SLOTS_A_STEP 8
#define LABEL_SIZE 200

typedef struct entry {
    ffl_node *node;
    char label[LABEL_SIZE];
} entry;

/* A stage of the graph, and the node that takes its updates. */
typedef struct member {
    const ffl_stage_type *type;
    ffl_node *node;
} member;

struct ffl_scheduler {
    ffl_runtime *runtime;
    int64_t count;
    entry *entries;
    ffl_link *links; /* one more than the nodes */
    int64_t member_count;
    member members[]; /* by index in the graph */
};

#define FOR_EACH_NODE(node, scheduler)                                                             \
    for (int64_t i_ = 0; i_ < (scheduler)->count && ((node) = (scheduler)->entries[i_].node); i_++)

static void init_link(ffl_link *link, const fftflow_stream *stream, fftflow_format precision)
{
    link->stream = *stream;
    link->stream.format = precision;
    if (stream->kind != FFTFLOW_SPECTRUM || stream->window != FFTFLOW_WINDOW_CUSTOM)
        link->stream.custom_window = NULL;
    fftflow_array_ref(link->stream.custom_window);
    link->signal_frames = -1;
}

static void write_label(entry *made, const ffl_program *program, const ffl_node_spec *from)
{
    ffl_text label = ffl_text_start(made->label, sizeof made->label - 3);

    for (int64_t i = from->first; i < from->end; i++) {
        ffl_text_add(&label, "%s", i > from->first ? " ! " : "");
        ffl_print_stage(&label, program->stages[i].stage);
    }
    if (label.length >= label.room)
        memcpy(made->label + label.room - 1, "...", 4);
}

static void add_members(ffl_scheduler *self, ffl_node *node, const ffl_program *program,
                        const ffl_node_spec *from)
{
    for (int64_t i = from->first; i < from->end; i++) {
        if (program->stages[i].index == self->member_count)
            self->members[self->member_count++] = (member){program->stages[i].stage->type, node};
    }
}

static fftflow_status create_node(ffl_scheduler *self, int64_t index, const ffl_program *program,
                                  const ffl_node_spec *from)
{
    const ffl_stage_type *type = from->stage->type;
    entry *made = &self->entries[index];

    write_label(made, program, from);
    init_link(&self->links[index + 1], &from->output, self->runtime->precision);
    if (index + 1 == self->count)
        self->links[index + 1].order = self->runtime->output_order;
    made->node = calloc(1, type->node_size);
    if (!made->node)
        return FFL_OUT_OF_MEMORY();
    *made->node = (ffl_node){type, self->runtime, &self->links[index], &self->links[index + 1], 1};
    memcpy(made->node->method, from->note, sizeof from->note);
    add_members(self, made->node, program, from);
    return type->create ? type->create(made->node, from->stage) : FFTFLOW_OK;
}

static fftflow_status create_nodes(ffl_scheduler *self, const ffl_program *program,
                                   const ffl_node_specs *specs)
{
    self->entries = calloc((size_t)specs->count + 1, sizeof *self->entries);
    self->links = calloc((size_t)specs->count + 1, sizeof *self->links);
    if (!self->entries || !self->links)
        return FFL_OUT_OF_MEMORY();
    self->count = specs->count;
    self->runtime->budget = ffl_budget_of(program, specs, self->runtime);
    init_link(self->links, &program->input, self->runtime->precision);
    self->links->order = self->runtime->input_order;
    self->links->most_frames = self->runtime->most_frames;
    for (int64_t i = 0; i < self->count; i++)
        FFL_TRY(create_node(self, i, program, &specs->items[i]));
    return FFTFLOW_OK;
}

fftflow_status ffl_scheduler_new(const ffl_program *program, ffl_runtime *runtime,
                                 ffl_scheduler **scheduler)
{
    ffl_scheduler *self = calloc(1, sizeof *self + (size_t)program->count * sizeof(member));
    ffl_node_specs specs;

    *scheduler = self;
    if (!self)
        return FFL_OUT_OF_MEMORY();
    self->runtime = runtime;

    fftflow_status status = ffl_program_lower(program, &runtime->listener, &specs);
    if (status == FFTFLOW_OK)
        status = create_nodes(self, program, &specs);
    ffl_node_specs_clear(&specs);
    return status;
}

static void reserve_ring(ffl_scheduler *self, ffl_link *link)
{
    const int64_t values = ffl_stream_frame_values(&link->stream);
    const int64_t frames = link->history + link->step_frames + link->lookahead;
    const bool is_signal = link->stream.kind == FFTFLOW_SIGNAL;

    if (link->is_joined)
        return;
    ffl_arena_reserve_ring(&self->runtime->arena, &link->ring, is_signal ? values : 1,
                           is_signal ? frames : frames * values, self->runtime->precision);
}

/* Sizes past this would overflow before the memory that they need could be added up. */
static fftflow_status check_step(const ffl_scheduler *self, const ffl_link *link)
{
    const double bytes =
        (double)link->step_frames * (double)fftflow_stream_frame_size(&link->stream);

    if (bytes > MOST_LINK_BYTES)
        return FFL_FAIL(FFTFLOW_ERROR_MEMORY,
                        "slots of %" PRId64 " frames fit in no memory: a step needs %.0f GiB",
                        self->links->step_frames, bytes * 0x1p-30);
    return FFTFLOW_OK;
}

/* Whether a span's work needs no ring after the first. */
static bool goes_straight_out(const ffl_scheduler *self)
{
    const ffl_link *last = &self->links[self->count];
    bool is_straight = last->is_written_in_place;

    for (const ffl_link *link = self->links + 1; link < last; link++)
        is_straight &= link->is_joined;
    return is_straight;
}

/* Slots are short where the output is the larger side, but a span's steps then need not be. */
static int64_t spare_input_frames(const ffl_scheduler *self)
{
    const ffl_link *first = self->links;
    const int64_t most =
        FFL_RESIDENT_STEP_BYTES / (int64_t)fftflow_stream_frame_size(&first->stream);

    if (self->runtime->pace != FFTFLOW_PACE_RESIDENT || first->is_read_in_place ||
        !goes_straight_out(self))
        return 0;
    return ffl_max(0, ffl_min(most, MOST_SLOTS_A_STEP * first->step_frames) - first->step_frames);
}

fftflow_status ffl_scheduler_reserve(ffl_scheduler *scheduler, int64_t step_frames)
{
    ffl_node *node = NULL;

    scheduler->links->step_frames = step_frames;
    FFL_TRY(check_step(scheduler, scheduler->links));
    FOR_EACH_NODE (node, scheduler) {
        node->out->step_frames = node->in->step_frames;
        if (node->type->reserve)
            FFL_TRY(node->type->reserve(node));
        FFL_TRY(check_step(scheduler, node->out));
    }
    scheduler->links->lookahead = spare_input_frames(scheduler);
    FOR_EACH_NODE (node, scheduler)
        reserve_ring(scheduler, node->in);
    return FFTFLOW_OK;
}

void ffl_scheduler_reserve_output(ffl_scheduler *scheduler, int64_t history)
{
    scheduler->links[scheduler->count].history = history;
    reserve_ring(scheduler, &scheduler->links[scheduler->count]);
}

fftflow_status ffl_scheduler_start(ffl_scheduler *scheduler)
{
    ffl_node *node = NULL;

    FOR_EACH_NODE (node, scheduler) {
        if (node->type->start)
            FFL_TRY(node->type->start(node));
    }
    return FFTFLOW_OK;
}

void ffl_scheduler_free(ffl_scheduler *scheduler)
{
    ffl_node *node = NULL;

    if (!scheduler)
        return;
    FOR_EACH_NODE (node, scheduler) {
        if (node->type->destroy)
            node->type->destroy(node);
        free(node);
    }
    for (int64_t i = 0; scheduler->links && i <= scheduler->count; i++)
        fftflow_array_unref(scheduler->links[i].stream.custom_window);
    free(scheduler->links);
    free(scheduler->entries);
    free(scheduler);
}

const ffl_node *ffl_scheduler_node(const ffl_scheduler *scheduler, int64_t index)
{
    return index < scheduler->count ? scheduler->entries[index].node : NULL;
}

const char *ffl_scheduler_label(const ffl_scheduler *scheduler, int64_t index)
{
    return scheduler->entries[index].label;
}

const ffl_link *ffl_scheduler_input(const ffl_scheduler *scheduler)
{
    return scheduler->links;
}

const ffl_link *ffl_scheduler_output(const ffl_scheduler *scheduler)
{
    return &scheduler->links[scheduler->count];
}

ffl_extent ffl_scheduler_count(const ffl_scheduler *scheduler, ffl_extent in)
{
    const ffl_node *node = NULL;

    in.signal_frames = scheduler->links->signal_frames;
    FOR_EACH_NODE (node, scheduler) {
        const int64_t frames = node->type->count(node, in);

        if (node->in->stream.kind == FFTFLOW_SIGNAL)
            in.signal_frames = in.has_ended ? in.frames : -1;
        in.frames = frames;
    }
    return in;
}

/* From samples of a node's input to samples of the chain's. */
static uint64_t at_input_rate(const ffl_scheduler *self, const ffl_node *node, int64_t samples)
{
    const double scaled = (double)samples * self->links->stream.rate / node->in->stream.rate;

    /* A whole number must not go up for the rounding of the rates. */
    return (uint64_t)fmin(ceil(scaled * (1 - 0x1p-50)), 0x1p62);
}

void ffl_scheduler_add_stats(const ffl_scheduler *scheduler, fftflow_chain_stats *stats)
{
    const ffl_node *node = NULL;

    FOR_EACH_NODE (node, scheduler) {
        stats->latency += at_input_rate(scheduler, node, node->latency);
        stats->tail += at_input_rate(scheduler, node, node->tail);
        stats->ringing += at_input_rate(scheduler, node, node->ringing);
        stats->device_bytes += (uint64_t)node->own_bytes;
    }
}

fftflow_status ffl_scheduler_update(ffl_scheduler *scheduler, uint64_t index,
                                    const fftflow_stage *stage)
{
    if (index >= (uint64_t)scheduler->member_count || scheduler->members[index].type != stage->type)
        return FFL_FAIL(FFTFLOW_ERROR_INVALID, "stage %" PRIu64 " of the chain is no %s", index,
                        stage->type->info.name);
    return stage->type->update ? stage->type->update(scheduler->members[index].node, stage)
                               : FFTFLOW_OK;
}

fftflow_status ffl_scheduler_poll(ffl_scheduler *scheduler)
{
    ffl_node *node = NULL;

    FOR_EACH_NODE (node, scheduler) {
        if (node->type->poll)
            FFL_TRY(node->type->poll(node));
    }
    return FFTFLOW_OK;
}

void ffl_scheduler_set_signal_frames(ffl_scheduler *scheduler, int64_t frames)
{
    scheduler->links->signal_frames = frames;
}

void ffl_scheduler_lend(ffl_scheduler *scheduler, ffl_samples input, ffl_samples output,
                        bool is_on_device)
{
    ffl_link *first = scheduler->links;
    ffl_link *last = &scheduler->links[scheduler->count];
    const bool has_long_steps = output.data && goes_straight_out(scheduler) &&
                                (input.data || (is_on_device && first->lookahead > 0));

    for (ffl_link *link = first; link <= last; link++)
        link->span_frames = has_long_steps ? INT64_MAX / 4 : 0;
    if (has_long_steps && !input.data)
        first->span_frames = first->step_frames + first->lookahead;
    last->samples = output;
    first->samples = input;
    first->counted = first->written;
}

static fftflow_status run_node(ffl_node *node, bool drains)
{
    const ffl_link *in = node->in;
    ffl_link *out = node->out;
    const int64_t total = node->type->count(
        node, (ffl_extent){in->written, in->has_ended, in->signal_frames, drains});
    int64_t frames = ffl_clamp(total - out->written, 0, ffl_link_room(out));

    if (in->stream.kind == FFTFLOW_SPECTRUM)
        out->signal_frames = in->signal_frames;
    else if (in->has_ended)
        out->signal_frames = in->written;
    out->step_begin = out->placed_begin = out->placed_end = out->written;
    FFL_TRY(node->type->run(node, &frames));
    out->written += frames;
    out->has_ended = in->has_ended && out->written >= total;
    return FFTFLOW_OK;
}

fftflow_status ffl_scheduler_step(ffl_scheduler *scheduler, int64_t frames, bool is_last,
                                  bool drains)
{
    ffl_link *first = scheduler->links;
    ffl_node *node = NULL;

    first->step_begin = first->written;
    first->written += frames;
    first->has_ended = is_last;
    FOR_EACH_NODE (node, scheduler)
        FFL_TRY(run_node(node, drains));
    return FFTFLOW_OK;
}

fftflow_status ffl_scheduler_run_ahead(ffl_scheduler *scheduler)
{
    ffl_node *node = NULL;

    FOR_EACH_NODE (node, scheduler) {
        if (node->type->run_ahead)
            FFL_TRY(node->type->run_ahead(node));
    }
    return FFTFLOW_OK;
}

fftflow_status ffl_scheduler_reset(ffl_scheduler *scheduler)
{
    ffl_node *node = NULL;

    for (ffl_link *link = scheduler->links; link <= scheduler->links + scheduler->count; link++) {
        link->oldest = link->step_begin = link->written = link->counted = 0;
        link->has_ended = false;
        link->signal_frames = -1;
    }
    ffl_scheduler_lend(scheduler, (ffl_samples){0}, (ffl_samples){0}, false);
    FOR_EACH_NODE (node, scheduler) {
        if (node->type->reset)
            FFL_TRY(node->type->reset(node));
    }
    return FFTFLOW_OK;
}
