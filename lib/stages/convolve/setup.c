/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <inttypes.h>
#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "stages/convolve/convolve.h"
#include "stages/convolve/joined.h"
#include "stages/convolve/origin.h"

/* Blocks in a step that make reading the filter once for all of them worth it. */
#define PREFERRED_BLOCKS 8
/* How far a new filter may move the peak with no warning: with remove-delay, and without. */
#define ALIGNED_SECONDS 0.005
#define LIP_SYNC_SECONDS 0.04
/* Two heads and two tails may be heard while a fifth convolver is loaded, or waits. */
#define SPARES 4

static fftflow_status convolve_describe(const fftflow_stage *stage, const fftflow_stream *in,
                                        fftflow_stream *out)
{
    ffl_routing routing;

    if (in->kind != FFTFLOW_SIGNAL)
        return FFL_FAIL(FFTFLOW_ERROR_DATA, "convolve takes a signal, not a spectrum");
    FFL_TRY(ffl_routing_find(stage, in, &routing));
    out->channels = (uint64_t)routing.outputs;
    out->iq = routing.gives_iq;
    return ffl_convolve_check(stage, in, out);
}

static ffl_demand convolve_demand(const fftflow_stage *stage, const fftflow_stream *in)
{
    ffl_routing routing;

    if (ffl_routing_find(stage, in, &routing) != FFTFLOW_OK)
        return (ffl_demand){0};
    return ffl_routing_demand(&routing);
}

static void set_levels(ffl_convolve *self, const fftflow_stage *stage)
{
    const double mix = stage->numbers[CONVOLVE_BYPASS] != 0 ? 0 : stage->numbers[CONVOLVE_MIX];

    self->wet = mix * pow(10, stage->numbers[CONVOLVE_GAIN] / 20);
    self->dry = 1 - mix;
}

/* With the tail cut, a tap that is later than the stream is long reaches no output. */
static void shorten(ffl_convolve *self, ffl_filter *filter)
{
    const int64_t most_frames = self->node.in->most_frames;
    const int64_t length = most_frames + self->removed_delay;

    if (self->keeps_tail || most_frames == 0 || filter->length <= length)
        return;
    filter->length = length;
    for (int64_t i = 0; i < filter->kernel_count; i++)
        filter->kernels[i].end = ffl_min(filter->kernels[i].end, length);
    self->is_shortened = true;
}

static fftflow_status convolve_create(ffl_node *node, const fftflow_stage *stage)
{
    ffl_convolve *self = (ffl_convolve *)node;
    ffl_filter *filter = &self->first_filter;
    const int64_t delay = (int64_t)stage->numbers[CONVOLVE_REMOVE_DELAY];
    const int64_t block = (int64_t)stage->numbers[CONVOLVE_BLOCK_SIZE];

    FFL_TRY(fftflow_stage_copy(stage, &self->settings));
    FFL_TRY(ffl_filter_make(filter, stage, &node->in->stream, node->runtime));
    self->keeps_tail = stage->numbers[CONVOLVE_TAIL] == TAIL_KEEP;
    self->removes_delay = delay != 0;
    self->max_taps = (int64_t)stage->numbers[CONVOLVE_MAX_TAPS];
    self->removed_delay = delay == FFTFLOW_AUTO ? filter->peak_position : delay;
    self->misalignment = llabs(filter->peak_position - self->removed_delay);
    self->lead = filter->pre_ring;
    if (self->keeps_tail && self->removed_delay >= filter->length)
        return FFL_FAIL(FFTFLOW_ERROR_INVALID,
                        "remove-delay is %" PRId64 ", but the filter has only %" PRId64 " taps",
                        delay, filter->length);
    if (delay == FFTFLOW_AUTO && ffl_convolve_has_filter(stage))
        ffl_notify(&node->runtime->listener, FFTFLOW_INFO,
                   "removing a delay of %" PRId64 " frames, up to the filter's peak",
                   self->removed_delay);
    shorten(self, filter);
    set_levels(self, stage);
    ffl_levels_set(&self->levels, self->wet, self->dry);
    if (!block)
        FFL_TRY(ffl_join_filter(filter, self->lead, 0, node, &self->first_join));
    self->is_joined = self->first_join;
    if (self->is_joined) {
        node->block_frames = self->first_join->block;
    } else {
        node->block_frames =
            block ? block
                  : ffl_convolver_choose_block(filter, node->runtime, node->in->stream.rate);
        /* Spectra are twice the size of samples, and the output also has a ring. */
        node->step_bytes = (2 * filter->input_rows + 3 * filter->output_rows) *
                           ffl_format_size(node->runtime->precision);
    }
    node->preferred_step =
        node->block_frames *
        ffl_max(PREFERRED_BLOCKS, self->is_joined ? self->first_join->preferred_blocks : 0);
    return FFTFLOW_OK;
}

/* On failure, still free `*made`. */
static fftflow_status new_convolver(ffl_convolve *self, const ffl_filter *filter, int64_t lead,
                                    int64_t delay, ffl_join *join, ffl_convolver **made)
{
    const ffl_node *node = &self->node;

    FFL_TRY(ffl_convolver_new(filter, lead, join, filter != &self->first_filter, node, made));
    self->reach = ffl_max(self->reach, ffl_convolver_reach(*made));
    (*made)->delay = delay;
    /* Enough for the next filter to meet, the sections, the dry signal, and a part block. */
    (*made)->history = ffl_max(ffl_max((*made)->taps, self->max_taps), self->reach) + delay +
                       (join ? 1 : 2) * node->block_frames;
    return FFTFLOW_OK;
}

static fftflow_status convolve_reserve(ffl_node *node)
{
    ffl_convolve *self = (ffl_convolve *)node;
    ffl_join *join = self->first_join;

    self->first_join = NULL;
    node->out->step_frames = ffl_round_up(node->in->step_frames, node->block_frames);
    node->out->lookahead = join ? 0 : node->block_frames;
    FFL_TRY(new_convolver(self, &self->first_filter, self->lead, self->removed_delay + self->lead,
                          join, &self->current));
    ffl_arena_reserve(&self->current->arena, &self->current->input_ring.data, 0);
    node->in->history = self->current->history;
    self->history = self->current->history;
    node->own_bytes = ffl_convolver_bytes(self->current);
    self->tail = self->current;
    ffl_convolver_seek_head(self->current, 0);
    ffl_convolver_seek_tail(self->current, 0);
    ffl_convolve_measure(self);
    return FFTFLOW_OK;
}

/* Fresh memory from the system would make the first few updates several times slower. */
static fftflow_status make_spares(ffl_convolve *self)
{
    ffl_node *node = &self->node;

    if (!self->expects_updates || !node->runtime->context->is_host ||
        self->current->section_count <= 1)
        return FFTFLOW_OK;
    FFL_TRY(ffl_check_memory(node->runtime->context, SPARES * self->current->arena.bytes));
    for (int i = 0; i < SPARES; i++) {
        ffl_convolver *spare = NULL;
        fftflow_status status = new_convolver(self, &self->first_filter, self->lead,
                                              self->current->delay, NULL, &spare);

        if (status == FFTFLOW_OK) {
            ffl_arena_reserve(&spare->arena, &spare->input_ring.data, 0);
            status = ffl_convolver_load(spare, &self->first_filter, node->runtime);
        }
        if (status != FFTFLOW_OK) {
            ffl_convolver_free(spare);
            return status;
        }
        node->own_bytes += ffl_convolver_bytes(spare);
        ffl_convolve_retire(self, spare);
    }
    return FFTFLOW_OK;
}

static fftflow_status convolve_start(ffl_node *node)
{
    ffl_convolve *self = (ffl_convolve *)node;

    FFL_TRY(ffl_convolver_load(self->current, &self->first_filter, node->runtime));
    node->own_bytes = ffl_convolver_bytes(self->current);
    FFL_TRY(make_spares(self));
    if (self->current->join)
        ffl_node_explain(
            node, "blocks of %" PRId64 " from transforms of %" PRId64 " samples, by %s",
            node->block_frames, self->current->join->length, self->current->join->method);
    for (int i = 0; i < self->current->section_count; i++) {
        const ffl_section *section = &self->current->sections[i];

        ffl_node_explain(node, "%s%" PRId64 " partition%s of %" PRId64 " taps, by %s",
                         i == 0 ? "overlap-save in " : "", section->partitions,
                         ffl_plural(section->partitions), section->block, section->plan->method);
    }
    ffl_filter_free(&self->first_filter);
    return FFTFLOW_OK;
}

static void convolve_destroy(ffl_node *node)
{
    ffl_convolve *self = (ffl_convolve *)node;
    ffl_convolver **const places[] = {&self->next_tail, &self->tail, &self->next, &self->current};

    ffl_convolve_free_retired(self);
    ffl_convolver_free(self->waiting);
    for (size_t i = 0; i < FFL_COUNT(places); i++) {
        ffl_convolver *convolver = *places[i];

        *places[i] = NULL;
        if (!ffl_convolve_uses(self, convolver))
            ffl_convolver_free(convolver);
    }
    ffl_join_free(self->first_join);
    ffl_filter_free(&self->first_filter);
    fftflow_stage_free(self->settings);
}

static bool is_same_filter(const fftflow_stage *a, const fftflow_stage *b)
{
    return memcmp((const void *)a->arrays, (const void *)b->arrays, sizeof a->arrays) == 0 &&
           a->numbers[CONVOLVE_NORMALIZE] == b->numbers[CONVOLVE_NORMALIZE] &&
           a->path_count == b->path_count &&
           (a->path_count == 0 ||
            memcmp(a->paths, b->paths, (size_t)a->path_count * sizeof *a->paths) == 0);
}

static void check_alignment(ffl_convolve *self, const ffl_filter *filter)
{
    const double rate = self->node.in->stream.rate;
    const int64_t offset = filter->peak_position - self->removed_delay;
    const bool is_aligned = self->removes_delay;

    if ((double)(llabs(offset) - self->misalignment) >
        rate * (is_aligned ? ALIGNED_SECONDS : LIP_SYNC_SECONDS))
        ffl_notify(&self->node.runtime->listener, FFTFLOW_WARNING,
                   "the new filter's peak is at frame %" PRId64
                   ", but the delay being removed is %" PRId64
                   " frames, so the sound is %.0f ms %s",
                   filter->peak_position, self->removed_delay, 1000 * fabs((double)offset) / rate,
                   offset > 0 ? "late" : "early");
    self->misalignment = llabs(offset);
}

/* Keeps the memory of a convolver that is not in use, if a later update is likely to want it. */
static void put_aside(ffl_convolve *self, ffl_convolver *convolver)
{
    if (self->expects_updates)
        ffl_convolve_retire(self, convolver);
    else
        ffl_convolve_drop(self, convolver);
}

/*
 * Takes a retired convolver that can hold the filter, if there is one, and frees those that cannot.
 * `wanted` is the layout of a filter on the host, and NULL for one on the device.
 */
static ffl_convolver *reuse_retired(ffl_convolve *self, const ffl_filter *filter,
                                    const ffl_convolver *wanted)
{
    ffl_convolver *kept = NULL;

    for (ffl_convolver *old = atomic_exchange(&self->retired, NULL), *after; old; old = after) {
        const bool fits = wanted
                              ? ffl_convolver_can_refill(old, wanted)
                              : ffl_convolver_can_reload(old, filter) && old->lead == self->lead &&
                                    old->delay == self->removed_delay + self->lead;

        after = old->next_retired;
        if (fits && !kept)
            kept = old;
        else if (fits)
            put_aside(self, old);
        else
            ffl_convolve_drop(self, old);
    }
    if (kept)
        self->node.own_bytes -= ffl_convolver_bytes(kept);
    return kept;
}

/* Loads `*next`, or a retired one in its place. On failure, still free `*next`. */
static fftflow_status load_next(ffl_convolve *self, const ffl_filter *filter, ffl_convolver **next)
{
    const ffl_node *node = &self->node;
    const ffl_runtime *runtime = node->runtime;
    ffl_convolver *wanted = *next;
    ffl_convolver *old = filter->on_device.taps ? NULL : reuse_retired(self, filter, wanted);

    if (old) {
        const fftflow_status status = ffl_convolver_refill(old, wanted, filter, runtime);

        ffl_convolver_free(wanted);
        *next = old;
        return status;
    }

    const bool needs_longer_ring = wanted->history > self->history;
    ffl_arena_reserve_ring(
        &wanted->arena, &wanted->input_ring, needs_longer_ring ? filter->input_rows : 0,
        wanted->history + node->in->step_frames + node->in->lookahead, runtime->precision);
    FFL_TRY(ffl_check_memory(runtime->context, wanted->arena.bytes));
    return ffl_convolver_load(wanted, filter, runtime);
}

/* On failure, still free `*made`. */
static fftflow_status prepare_change(ffl_convolve *self, const ffl_filter *filter,
                                     ffl_convolver **made)
{
    const ffl_node *node = &self->node;
    const ffl_runtime *runtime = node->runtime;
    const int64_t lead = ffl_max(self->lead, filter->pre_ring);
    /* A callback cannot wait any longer than it did, so there the new filter is late instead. */
    const int64_t removed_lead = runtime->pace == FFTFLOW_PACE_CALLBACK ? self->lead : lead;
    const int64_t width = node->out->stream.iq ? 2 : 1;

    if (filter->gives_iq != node->out->stream.iq)
        return FFL_FAIL(FFTFLOW_ERROR_DATA,
                        "the new filter has %s taps, but the stream's output is %s",
                        filter->gives_iq ? "complex" : "real", filter->gives_iq ? "real" : "IQ");
    if (filter->output_rows != (int64_t)node->out->stream.channels * width)
        return FFL_FAIL(FFTFLOW_ERROR_DATA,
                        "the new filter gives %" PRId64 " channels, but the stream has %" PRIu64,
                        filter->output_rows / width, node->out->stream.channels);

    ffl_join *join = NULL;
    if (self->is_joined)
        FFL_TRY(ffl_join_filter(filter, lead, node->block_frames, node, &join));
    FFL_TRY(new_convolver(self, filter, lead, self->removed_delay + removed_lead, join, made));
    FFL_TRY(load_next(self, filter, made));
    if (removed_lead < lead)
        ffl_notify(&runtime->listener, FFTFLOW_WARNING,
                   "the resampled filter plays %" PRId64 " frames later than the one before it",
                   lead - removed_lead);
    self->lead = removed_lead;
    if (!filter->on_device.taps)
        check_alignment(self, filter);
    return FFTFLOW_OK;
}

static fftflow_status change_filter(ffl_convolve *self, const fftflow_stage *stage)
{
    const fftflow_stream *stream = &self->node.in->stream;
    fftflow_stage *settings = NULL;
    ffl_filter filter;
    fftflow_status status = ffl_filter_make(&filter, stage, stream, self->node.runtime);
    ffl_convolver *next = filter.on_device.taps ? reuse_retired(self, &filter, NULL) : NULL;

    if (status == FFTFLOW_OK)
        status = fftflow_stage_copy(stage, &settings);
    if (status == FFTFLOW_OK)
        status = next ? ffl_convolver_reload(next, &filter, self->node.runtime)
                      : prepare_change(self, &filter, &next);
    ffl_filter_free(&filter);
    if (status != FFTFLOW_OK) {
        ffl_convolver_free(next);
        fftflow_stage_free(settings);
        return status;
    }
    fftflow_stage_free(self->settings);
    self->settings = settings;
    next->fade_frames = llround(stage->numbers[CONVOLVE_CROSSFADE] / 1000 * stream->rate);
    self->node.own_bytes += ffl_convolver_bytes(next);

    ffl_convolver *unheard = atomic_exchange(&self->waiting, next);
    if (unheard)
        put_aside(self, unheard);
    return FFTFLOW_OK;
}

static fftflow_status convolve_update(ffl_node *node, const fftflow_stage *stage)
{
    ffl_convolve *self = (ffl_convolve *)node;

    FFL_TRY(ffl_convolve_check(stage, &node->in->stream, &node->out->stream));
    /* With no filter, a bypassed stage keeps the one that it has, and any other is refused. */
    if (ffl_convolve_has_filter(stage) ? !is_same_filter(stage, self->settings)
                                       : stage->numbers[CONVOLVE_BYPASS] == 0)
        FFL_TRY(change_filter(self, stage));
    set_levels(self, stage);
    return FFTFLOW_OK;
}

const ffl_stage_type ffl_convolve_type = {
    .info = {"convolve", "Filter a signal with an impulse response",
             "The result is the plain sum, with no hidden gain or shift, and with the whole tail. "
             "A mono filter serves every channel, one with the input's channels pairs with them, "
             "mono input feeds every channel of the filter, and four channels on stereo input are "
             "true stereo (LL, LR, RL, RR). Complex taps make IQ of real input.",
             "taps=0.25,0.5,0.25", FFL_SIGNALS, FFL_SIGNALS},
    .params = ffl_convolve_params,
    .param_count = CONVOLVE_PARAM_COUNT,
    .has_paths = true,
    .node_size = sizeof(ffl_convolve),
    .describe = convolve_describe,
    .demand = convolve_demand,
    .origin = ffl_convolve_origin,
    .create = convolve_create,
    .reserve = convolve_reserve,
    .start = convolve_start,
    .destroy = convolve_destroy,
    .count = ffl_convolve_count,
    .run = ffl_convolve_run,
    .run_ahead = ffl_convolve_run_ahead,
    .reset = ffl_convolve_reset,
    .update = convolve_update,
    .poll = ffl_convolve_poll,
};
