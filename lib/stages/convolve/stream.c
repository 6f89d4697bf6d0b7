/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <inttypes.h>
#include <math.h>
#include <stdatomic.h>

#include "stages/convolve/convolve.h"
#include "stages/joining.h"

#define GLIDE_SECONDS 0.01
/* Where a head begins while it waits for its tail. */
#define NOT_YET (INT64_MAX / 4)

/* The delay to allow for. An incoming convolver's is at least the current one's. */
static int64_t running_delay(const ffl_convolve *self)
{
    return (self->next ? self->next : self->current)->delay;
}

static int64_t ringing(const ffl_convolver *convolver)
{
    return convolver ? ffl_max(0, convolver->taps - 1 - convolver->delay) : 0;
}

void ffl_convolve_drop(ffl_convolve *self, ffl_convolver *convolver)
{
    if (convolver)
        self->node.own_bytes -= ffl_convolver_bytes(convolver);
    ffl_convolver_free(convolver);
}

void ffl_convolve_retire(ffl_convolve *self, ffl_convolver *convolver)
{
    convolver->next_retired = self->retired;
    while (!atomic_compare_exchange_weak(&self->retired, &convolver->next_retired, convolver)) {
    }
}

void ffl_convolve_free_retired(ffl_convolve *self)
{
    for (ffl_convolver *old = atomic_exchange(&self->retired, NULL); old;) {
        ffl_convolver *after = old->next_retired;
        ffl_convolve_drop(self, old);
        old = after;
    }
}

void ffl_convolve_measure(ffl_convolve *self)
{
    ffl_node *node = &self->node;

    /* Once the input has ended, a new filter must not change the output's length. */
    if (node->in->has_ended)
        return;
    node->latency = node->block_frames + running_delay(self);
    node->ringing = ffl_max(ffl_max(ringing(self->current), ringing(self->next)),
                            ffl_max(ringing(self->tail), ringing(self->next_tail)));
    node->tail = self->keeps_tail ? node->ringing : 0;
}

/* Puts `*next` in the place of `*current`, which is retired unless its other part is in use. */
static fftflow_status replace(ffl_convolve *self, ffl_convolver **current, ffl_convolver **next)
{
    ffl_convolver *old = *current;
    /* The next update may reload one whose filter came from the device. */
    const bool is_kept = old->loader.queue || ffl_runtime_is_live(self->node.runtime);

    FFL_TRY(FFL_ON(self->node.runtime->queue, record, old->last_used));
    *current = *next;
    *next = NULL;
    ffl_convolve_measure(self);
    if (ffl_convolve_uses(self, old))
        return FFTFLOW_OK;
    ffl_convolve_retire(self, old);
    if (!is_kept)
        ffl_convolve_free_retired(self);
    return FFTFLOW_OK;
}

/* Makes the newest convolver the only one, at the start of a stream. */
static fftflow_status start_afresh(ffl_convolve *self)
{
    if (self->next)
        FFL_TRY(replace(self, &self->current, &self->next));
    if (self->next_tail)
        FFL_TRY(replace(self, &self->tail, &self->next_tail));
    if (self->tail != self->current) {
        self->next_tail = self->current;
        FFL_TRY(replace(self, &self->tail, &self->next_tail));
    }
    ffl_convolver_seek_head(self->current, 0);
    ffl_convolver_seek_tail(self->current, 0);
    ffl_convolve_measure(self);
    return FFTFLOW_OK;
}

/* Gives a convolver a ring to release, in place of the one that it had. */
static void entrust_ring(ffl_convolver *convolver, ffl_ring ring, fftflow_format precision)
{
    const ffl_ring *before = &convolver->input_ring;

    convolver->arena.bytes +=
        (ring.rows * ring.capacity - before->rows * before->capacity) * ffl_format_size(precision);
    convolver->input_ring = ring;
}

/* Moves the input into the longer ring of `next`. The short one is freed with `current`. */
static fftflow_status lengthen_history(ffl_convolve *self)
{
    ffl_link *in = self->node.in;
    ffl_convolver *next = self->next;
    const ffl_ring_source kept = {in->ring, ffl_max(in->oldest, in->written - in->history),
                                  in->written + in->lookahead};

    if (kept.end > kept.begin)
        FFL_TRY(FFL_RUN(self->node.runtime, FFL_OP_MIX,
                        .mix = {.to = next->input_ring,
                                .position = kept.begin,
                                .frames = kept.end - kept.begin,
                                .from = kept,
                                .from_position = kept.begin,
                                .add = {1}}));
    const ffl_ring longer = next->input_ring;
    entrust_ring(next, self->current->input_ring, self->node.runtime->precision);
    entrust_ring(self->current, in->ring, self->node.runtime->precision);
    in->ring = longer;
    in->oldest = kept.begin;
    in->history = next->history;
    self->history = next->history;
    return FFTFLOW_OK;
}

/*
 * The first frame at which it may be heard. The input that has been kept starts abruptly, and that
 * would click if it had yet to reach a clear peak of the filter.
 */
static int64_t earliest_start(const ffl_node *node, const ffl_convolver *convolver)
{
    const int64_t oldest = node->in->oldest;

    return ffl_max(node->out->written,
                   oldest > 0 ? oldest + convolver->arrival - convolver->delay : 0);
}

static fftflow_status begin_change(ffl_convolve *self)
{
    const ffl_node *node = &self->node;
    ffl_convolver *next = self->next;
    /* One filter's head with another's tail would then pass what both stop, or drop a sound. */
    const bool changes_whole = next->peaks_late || self->current->peaks_late;

    if (next->loader.queue)
        FFL_TRY(FFL_ON(node->runtime->queue, await, next->last_used));
    if (next->history > node->in->history)
        FFL_TRY(lengthen_history(self));
    if (node->in->written == 0)
        return start_afresh(self);
    ffl_convolver_seek_head(next, changes_whole ? NOT_YET : earliest_start(node, next));
    ffl_convolve_measure(self);
    return FFTFLOW_OK;
}

/* Starts the tail on its way to the newest head's filter, unless it is there or on another way. */
static void follow_head(ffl_convolve *self)
{
    ffl_convolver *newest = self->next ? self->next : self->current;
    int64_t frame = earliest_start(&self->node, newest);

    if (self->next_tail || self->tail == newest)
        return;
    if (ffl_runtime_is_live(self->node.runtime))
        frame = ffl_convolver_smooth_start(newest, frame);
    if (newest->head.begin == NOT_YET)
        ffl_convolver_seek_head(newest, frame);
    ffl_convolver_seek_tail(newest, frame);
    self->next_tail = newest;
}

/* One tap is applied to the samples themselves, since a transform would add its rounding. */
static bool is_plain_gain(const ffl_convolver *convolver)
{
    return convolver->plain_gain != 0 && convolver->delay == 0;
}

/* Only a join can, and only while it alone reads the input, and reads all of it. */
static bool can_read_in_place(const ffl_convolve *self)
{
    const ffl_convolver *current = self->current;

    return current->join && current->join->reads_in_place && !self->next &&
           !is_plain_gain(current) && self->levels.count == 1 && self->levels.points[0].dry == 0 &&
           current->delay < current->join->spec.taps;
}

fftflow_status ffl_convolve_poll(ffl_node *node)
{
    ffl_convolve *self = (ffl_convolve *)node;
    const ffl_link *in = node->in;
    const int64_t glide = ffl_max(1, (int64_t)fmin(GLIDE_SECONDS * in->stream.rate, 0x1p24));

    if (in->written == 0)
        ffl_levels_set(&self->levels, self->wet, self->dry);
    else
        ffl_levels_glide(&self->levels, in->written,
                         (ffl_level){in->written + glide, self->wet, self->dry});
    if (!self->next && !in->has_ended && self->waiting) {
        self->next = atomic_exchange(&self->waiting, NULL);
        FFL_TRY(begin_change(self));
    }
    follow_head(self);
    node->in->is_read_in_place = can_read_in_place(self);
    node->out->is_written_in_place =
        node->in->is_read_in_place && self->current->join->writes_in_place;
    return FFTFLOW_OK;
}

/* The output that whole blocks of this much input complete; below 0 within the delay. */
static int64_t completed_by(const ffl_convolve *self, int64_t in_frames)
{
    const int64_t block = self->node.block_frames;

    return ffl_floor_div(in_frames, block) * block - running_delay(self);
}

int64_t ffl_convolve_count(const ffl_node *node, ffl_extent in)
{
    const ffl_convolve *self = (const ffl_convolve *)node;

    if (in.has_ended)
        return in.frames > 0 ? in.frames + node->tail : 0;
    return ffl_max(0, in.is_draining ? in.frames - running_delay(self)
                                     : completed_by(self, in.frames));
}

/* output = keep * output + add * from, over the frames from `begin` up to `end`. */
static fftflow_status mix(const ffl_node *node, int64_t begin, int64_t end, ffl_ramp keep,
                          ffl_ring_source from, ffl_ramp add)
{
    if (begin >= end)
        return FFTFLOW_OK;
    return FFL_RUN(node->runtime, FFL_OP_MIX,
                   .mix = {node->out->ring, begin, end - begin, keep, from, begin, add});
}

static ffl_ring_source source_of(const ffl_part_output *part)
{
    return (ffl_ring_source){part->ring, part->begin, INT64_MAX};
}

/* What falls within a step of the fade to a new head or tail. */
typedef struct fade {
    int64_t begin;
    int64_t end;
    ffl_ramp share; /* of the new one */
    bool is_over;
} fade;

static fade fade_within(const ffl_part_output *part, int64_t frames, int64_t begin, int64_t end)
{
    const int64_t first = ffl_clamp(part->begin, begin, end);
    const double slope = 1 / (double)(frames + 1);

    return (fade){first,
                  ffl_clamp(part->begin + frames, begin, end),
                  {(double)(first - part->begin + 1) * slope, slope},
                  begin < end && end >= part->begin + frames};
}

static ffl_ramp rising(ffl_ramp share, double scale)
{
    return (ffl_ramp){scale * share.start, scale * share.slope};
}

static ffl_ramp falling(ffl_ramp share, double scale)
{
    return (ffl_ramp){scale * (1 - share.start), -scale * share.slope};
}

static fftflow_status fade_in_head(ffl_convolve *self, int64_t reach, int64_t end, double scale)
{
    const ffl_node *node = &self->node;
    ffl_convolver *next = self->next;
    const fade change = fade_within(&next->head, next->fade_frames, node->out->written, end);

    FFL_TRY(ffl_convolver_advance_head(next, node, reach, NULL, 1));
    FFL_TRY(mix(node, change.begin, change.end, falling(change.share, 1), source_of(&next->head),
                rising(change.share, scale)));
    FFL_TRY(mix(node, change.end, end, (ffl_ramp){0}, source_of(&next->head), (ffl_ramp){scale}));
    return change.is_over ? replace(self, &self->current, &self->next) : FFTFLOW_OK;
}

static fftflow_status add_tail(const ffl_node *node, const ffl_convolver *convolver, int64_t begin,
                               int64_t end, ffl_ramp level)
{
    if (convolver->section_count <= 1)
        return FFTFLOW_OK;
    return mix(node, begin, end, (ffl_ramp){1}, source_of(&convolver->tail), level);
}

static fftflow_status add_tails(ffl_convolve *self, int64_t reach, int64_t end, double scale)
{
    const ffl_node *node = &self->node;
    const int64_t begin = node->out->written;
    ffl_convolver *next = self->next_tail;

    FFL_TRY(ffl_convolver_advance_tail(self->tail, node, reach));
    if (!next)
        return add_tail(node, self->tail, begin, end, (ffl_ramp){scale});

    const fade change = fade_within(&next->tail, next->fade_frames, begin, end);
    FFL_TRY(ffl_convolver_advance_tail(next, node, reach));
    FFL_TRY(add_tail(node, self->tail, begin, change.begin, (ffl_ramp){scale}));
    FFL_TRY(add_tail(node, self->tail, change.begin, change.end, falling(change.share, scale)));
    FFL_TRY(add_tail(node, next, change.begin, change.end, rising(change.share, scale)));
    FFL_TRY(add_tail(node, next, change.end, end, (ffl_ramp){scale}));
    return change.is_over ? replace(self, &self->tail, &self->next_tail) : FFTFLOW_OK;
}

/*
 * Writes the filtered signal times `scale`. `reach` is `end`, or less within the delay. `is_final`
 * says that nothing will be mixed into it.
 */
static fftflow_status write_wet(ffl_convolve *self, int64_t reach, int64_t end, double scale,
                                bool is_final)
{
    const ffl_node *node = &self->node;
    const int64_t begin = node->out->written;
    const ffl_join *join = self->current->join;

    if (ffl_convolver_writes_directly(self->current, node) && (join || !self->next)) {
        const ffl_output to = join && is_final && !self->next && !is_plain_gain(self->current)
                                  ? ffl_link_write(node->out, join, begin, end)
                                  : (ffl_output){node->out->ring};
        FFL_TRY(ffl_convolver_advance_head(self->current, node, reach, &to, scale));
    } else {
        FFL_TRY(ffl_convolver_advance_head(self->current, node, reach, NULL, 1));
        FFL_TRY(mix(node, begin, end, (ffl_ramp){0}, source_of(&self->current->head),
                    (ffl_ramp){scale}));
    }
    if (is_plain_gain(self->current))
        FFL_TRY(mix(node, begin, end, (ffl_ramp){0}, ffl_link_source(node->in),
                    (ffl_ramp){scale * self->current->plain_gain}));
    if (self->next)
        FFL_TRY(fade_in_head(self, reach, end, scale));
    return add_tails(self, reach, end, scale);
}

fftflow_status ffl_convolve_run(ffl_node *node, int64_t *frames)
{
    ffl_convolve *self = (ffl_convolve *)node;
    const ffl_link *in = node->in;
    const ffl_ring_source dry = ffl_link_source(in);
    const int64_t begin = node->out->written;

    if (self->is_shortened && in->written > in->most_frames)
        return FFL_FAIL(FFTFLOW_ERROR_DATA,
                        "the stream is longer than the %" PRId64
                        " frames that it was said to have at most",
                        in->most_frames);
    if (in->has_ended && *frames == 0)
        return FFTFLOW_OK;
    /* Only the last step, or a drain, may stop within a block. */
    *frames =
        ffl_min(*frames,
                completed_by(self, begin + ffl_link_room(node->out) + running_delay(self)) - begin);

    const int64_t end = begin + *frames;
    const int64_t reach = in->has_ended || *frames > 0 ? end : completed_by(self, in->written);
    ffl_level_line line = ffl_levels_line(&self->levels, begin);

    /* A steady gain rides along with the transform, and costs no pass of its own. */
    if (line.end >= end && line.wet.slope == 0) {
        FFL_TRY(write_wet(self, reach, end, line.wet.start, ffl_ramp_is_zero(line.dry)));
        return ffl_ramp_is_zero(line.dry) ? FFTFLOW_OK
                                          : mix(node, begin, end, (ffl_ramp){1}, dry, line.dry);
    }
    FFL_TRY(write_wet(self, reach, end, 1, false));
    for (int64_t frame = begin; frame < end; frame = line.end) {
        line = ffl_levels_line(&self->levels, frame);
        FFL_TRY(mix(node, frame, ffl_min(end, line.end), line.wet, dry, line.dry));
    }
    return FFTFLOW_OK;
}

fftflow_status ffl_convolve_run_ahead(ffl_node *node)
{
    ffl_convolve *self = (ffl_convolve *)node;

    /* Only live streams need the work spread evenly. In one piece it is cheaper. */
    if (!ffl_runtime_is_live(self->node.runtime))
        return FFTFLOW_OK;
    FFL_TRY(ffl_convolver_prepare_head(self->current, node));
    if (self->next)
        FFL_TRY(ffl_convolver_prepare_head(self->next, node));
    FFL_TRY(ffl_convolver_prepare_tail(self->tail, node));
    return self->next_tail ? ffl_convolver_prepare_tail(self->next_tail, node) : FFTFLOW_OK;
}

fftflow_status ffl_convolve_reset(ffl_node *node)
{
    return start_afresh((ffl_convolve *)node);
}
