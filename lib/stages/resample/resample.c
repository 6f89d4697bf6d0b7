/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A change of sample rate. Output frame m is the band-limited signal at time m / to. */
#include "stages/resample/resample.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "backends/resampling.h"
#include "base/ratio.h"
#include "stages/resample/joined.h"
#include "stages/resample/taps.h"
#include "stages/shift/shifter.h"

/* Of one core, for a unit of a cascade's cost in f32. */
#define COST_NANOSECONDS 0.03

static const char *const quality_names[] = {"fast", "high", "best", NULL};

static const fftflow_param params[] = {
    [RESAMPLE_TO] = {"to", "HZ", "The rate to change to; 0 leaves it unset", FFTFLOW_PARAM_REAL,
                     .maximum = 1e12},
    [RESAMPLE_DOWN] = {"down", "N", "Divide the rate by this instead; 0 leaves it unset",
                       FFTFLOW_PARAM_INTEGER, .maximum = FFL_MAX_RESAMPLE_RATIO},
    [RESAMPLE_QUALITY] =
        {"quality", "NAME",
         "Keep 80, 90 or 95 percent of the band, with aliases 80, 120 or 150 dB down",
         FFTFLOW_PARAM_CHOICE, .maximum = FFL_QUALITY_BEST, .initial = FFL_QUALITY_HIGH,
         .choices = quality_names},
};

/*
 * The signal between two steps. A filter rings before the stream's start and after its end, and the
 * next one needs that, so `begin` is negative.
 */
typedef struct inner_link {
    ffl_ring ring;
    int64_t begin;
    int64_t written;
} inner_link;

typedef struct resampler {
    ffl_shifter shifter;
    bool shifts;
    fftflow_array *filter;
    fftflow_ratio ratio;
    ffl_cascade cascade;
    ffl_joined_step joined; /* the sharp step, or none */
    void *taps[FFL_MAX_RESAMPLE_STEPS];
    inner_link links[FFL_MAX_RESAMPLE_STEPS];
} resampler;

/* The output's rate over the input's. */
static fftflow_ratio ratio_of(const fftflow_stage *stage, const fftflow_stream *in)
{
    if (stage->numbers[RESAMPLE_TO] == 0)
        return (fftflow_ratio){1, ffl_max(1, (int64_t)stage->numbers[RESAMPLE_DOWN])};

    const fftflow_ratio from = ffl_rate_ratio(in->rate);
    return ffl_ratio_scale(ffl_rate_ratio(stage->numbers[RESAMPLE_TO]), from.den, from.num);
}

fftflow_ratio ffl_resample_plan(const fftflow_stage *stage, const fftflow_stream *in,
                                ffl_cascade *cascade)
{
    const fftflow_ratio ratio = ratio_of(stage, in);

    ffl_cascade_plan(ratio, (ffl_quality)stage->numbers[RESAMPLE_QUALITY],
                     stage->numbers[RESAMPLE_FILTER], cascade);
    return ratio;
}

/* frames * ratio, rounded up, and saturated. */
static int64_t scale_frames(int64_t frames, fftflow_ratio ratio)
{
    const ffl_int128 product = (ffl_int128)frames * ratio.num;
    const ffl_int128 scaled = product / ratio.den + (product % ratio.den > 0);

    return scaled > INT64_MAX ? INT64_MAX : (int64_t)scaled;
}

/* Where a step's output ends, when its input so far ends at `frames`. */
static int64_t step_output(const ffl_resample_step *step, int64_t frames, bool has_ended)
{
    return scale_frames(has_ended ? frames + step->reach : frames - step->reach, step->ratio);
}

static bool is_joined(const resampler *self, const ffl_resample_step *step)
{
    return step == self->joined.step;
}

/* How far before the end of its input so far a step may still read. */
static int64_t step_history(const resampler *self, const ffl_resample_step *step)
{
    return is_joined(self, step) ? self->joined.window_frames : 2 * step->reach;
}

/* As step_output(). A join's rounding goes by its blocks, so it gives whole ones while it can. */
static int64_t step_ready(const resampler *self, const ffl_resample_step *step, ffl_extent in)
{
    const int64_t end = step_output(step, in.frames, in.has_ended);

    if (!is_joined(self, step) || in.has_ended || in.is_draining)
        return end;
    return self->joined.method->ready(&self->joined, in.frames, end);
}

static fftflow_status resample_describe(const fftflow_stage *stage, const fftflow_stream *in,
                                        fftflow_stream *out)
{
    const double to = stage->numbers[RESAMPLE_TO];
    const int64_t down = (int64_t)stage->numbers[RESAMPLE_DOWN];

    if (in->kind != FFTFLOW_SIGNAL)
        return FFL_FAIL(FFTFLOW_ERROR_DATA, "resample takes a signal, not a spectrum");
    if (to > 0 && down > 0)
        return FFL_FAIL(FFTFLOW_ERROR_INVALID, "resample takes 'to' or 'down', not both");
    if (to > 0 && fmax(to / in->rate, in->rate / to) > FFL_MAX_RESAMPLE_RATIO)
        return FFL_FAIL(FFTFLOW_ERROR_INVALID,
                        "resample cannot go from %.15g Hz to %.15g Hz: the ratio's limit is %d",
                        in->rate, to, FFL_MAX_RESAMPLE_RATIO);
    if (to > 0)
        out->rate = to;
    else if (down > 1)
        out->rate = ffl_ratio_value(ffl_ratio_scale(ffl_rate_ratio(in->rate), 1, down));
    return stage->numbers[RESAMPLE_SHIFTS] != 0
               ? ffl_shift_describe(stage->numbers[RESAMPLE_BY], in, out)
               : FFTFLOW_OK;
}

static ffl_demand resample_demand(const fftflow_stage *stage, const fftflow_stream *in)
{
    const ffl_quality quality = (ffl_quality)stage->numbers[RESAMPLE_QUALITY];
    fftflow_stream out = *in;
    ffl_cascade cascade;

    if (resample_describe(stage, in, &out) != FFTFLOW_OK)
        return (ffl_demand){0};
    ffl_resample_plan(stage, in, &cascade);
    return (ffl_demand){COST_NANOSECONDS * cascade.cost * fmin(1, out.rate / in->rate) *
                            (double)ffl_stream_frame_values(in),
                        quality == FFL_QUALITY_BEST && cascade.count > 0};
}

static fftflow_status resample_reset(ffl_node *node)
{
    resampler *self = (resampler *)node;
    int64_t position = 0;

    ffl_shifter_reset(&self->shifter);
    for (int i = 0; i < self->cascade.count - 1; i++) {
        position = step_output(&self->cascade.steps[i], position, false);
        self->links[i].begin = self->links[i].written = position;
    }
    return FFTFLOW_OK;
}

static fftflow_status resample_create(ffl_node *node, const fftflow_stage *stage)
{
    resampler *self = (resampler *)node;
    double frame = 1; /* of a step's input, in frames of the stage's */
    double reach = 0;
    double wait = 0;

    self->ratio = ffl_resample_plan(stage, &node->in->stream, &self->cascade);
    self->shifts = stage->numbers[RESAMPLE_SHIFTS] != 0;
    self->shifter.wanted = stage->numbers[RESAMPLE_BY];
    self->filter = fftflow_array_ref(stage->arrays[RESAMPLE_FILTER]);
    if (!self->shifts && !self->filter)
        FFL_TRY(ffl_joined_decimation_create(&self->joined, self->ratio,
                                             (ffl_quality)stage->numbers[RESAMPLE_QUALITY],
                                             &self->cascade, node));
    for (int i = 0; i < self->cascade.count; i++) {
        const ffl_resample_step *step = &self->cascade.steps[i];

        if (step->is_sharp && !self->joined.join && !(self->shifts && i == 0))
            FFL_TRY(ffl_joined_phases_create(&self->joined, step, node));
        reach += (double)step->reach * frame;
        frame /= ffl_ratio_value(step->ratio);
        if (is_joined(self, step))
            wait = (double)self->joined.block_frames * frame;
        ffl_node_explain(node, "%" PRId64 " taps to %.6g Hz%s", 2 * step->reach,
                         node->in->stream.rate / frame,
                         is_joined(self, step) ? " by overlap-save" : "");
    }
    node->ringing = (int64_t)ceil(reach);
    node->latency = (int64_t)ceil(reach + wait);
    return resample_reset(node);
}

static fftflow_status resample_reserve(ffl_node *node)
{
    resampler *self = (resampler *)node;
    ffl_runtime *runtime = node->runtime;
    const ffl_resample_step *steps = self->cascade.steps;
    /* The most that a step gives at a time: when the input ends, and before that. */
    int64_t at_end = node->in->step_frames;
    int64_t usual = node->in->step_frames;

    node->in->history = self->cascade.count > 0 ? step_history(self, steps) : 0;
    for (int i = 0; i < self->cascade.count; i++) {
        at_end = scale_frames(at_end + step_history(self, &steps[i]), steps[i].ratio);
        usual = scale_frames(usual, steps[i].ratio);
        if (is_joined(self, &steps[i])) {
            usual += self->joined.block_frames;
            ffl_joined_step_reserve(&self->joined, runtime);
        } else {
            ffl_arena_reserve(&runtime->arena, &self->taps[i],
                              steps[i].tap_count * ffl_format_size(runtime->precision));
        }
        if (i + 1 < self->cascade.count)
            ffl_arena_reserve_ring(&runtime->arena, &self->links[i].ring,
                                   ffl_stream_frame_values(&node->out->stream),
                                   at_end + step_history(self, &steps[i + 1]), runtime->precision);
    }
    node->out->step_frames = usual;
    return FFTFLOW_OK;
}

static fftflow_status resample_start(ffl_node *node)
{
    resampler *self = (resampler *)node;

    for (int i = 0; i < self->cascade.count; i++) {
        const ffl_resample_step *step = &self->cascade.steps[i];
        double *taps = malloc((size_t)step->tap_count * sizeof *taps);

        if (!taps)
            return FFL_OUT_OF_MEMORY();
        ffl_resample_taps(step, taps);
        if (step->is_sharp && self->filter)
            ffl_resample_fold_in(step, fftflow_array_get_info(self->filter), taps);

        const fftflow_status status =
            is_joined(self, step) ? ffl_joined_step_load(&self->joined, taps, node->runtime)
                                  : ffl_upload_reals(node->runtime->queue, self->taps[i], taps,
                                                     step->tap_count, node->runtime->precision);
        free(taps);
        FFL_TRY(status);
    }
    return FFTFLOW_OK;
}

static void resample_destroy(ffl_node *node)
{
    fftflow_array_unref(((resampler *)node)->filter);
    ffl_join_free(((resampler *)node)->joined.join);
}

/* The first step shifts all that it reads anew, so a change holds from its next output's time. */
static fftflow_status resample_poll(ffl_node *node)
{
    resampler *self = (resampler *)node;
    const int64_t next = self->cascade.count > 1 ? self->links[0].written : node->out->written;

    if (self->shifts)
        ffl_shifter_follow(&self->shifter, ffl_max(0, next) * self->cascade.steps[0].ratio.den);
    return FFTFLOW_OK;
}

static int64_t resample_count(const ffl_node *node, ffl_extent in)
{
    const resampler *self = (const resampler *)node;

    if (in.has_ended)
        return scale_frames(in.frames, self->ratio);
    for (int i = 0; i < self->cascade.count; i++)
        in.frames = step_ready(self, &self->cascade.steps[i], in);
    return ffl_max(0, in.frames);
}

static fftflow_status run_step(const resampler *self, int index, ffl_ring_source from, ffl_ring to,
                               int64_t position, int64_t frames)
{
    const ffl_resample_step *step = &self->cascade.steps[index];

    if (frames == 0)
        return FFTFLOW_OK;
    if (is_joined(self, step))
        return ffl_joined_step_run(&self->joined, from, to, position, frames, &self->shifter.node);
    return FFL_RUN(self->shifter.node.runtime,
                   self->shifts && index == 0 ? FFL_OP_TUNE : step->kind,
                   .resample = {from, to, position, frames, self->taps[index], step->polyphase,
                                step->farrow, self->shifter.oscillator});
}

static fftflow_status resample_run(ffl_node *node, int64_t *frames)
{
    resampler *self = (resampler *)node;
    const int last = self->cascade.count - 1;
    ffl_ring_source from = ffl_link_source(node->in);
    /* Only a drain asks for more than whole blocks give. */
    const bool drains =
        *frames > 0 && node->out->written + *frames > resample_count(node, (ffl_extent){from.end});

    if (last < 0 && *frames == 0)
        return FFTFLOW_OK;
    if (last < 0)
        return FFL_RUN(node->runtime, FFL_OP_MIX,
                       .mix = {node->out->ring, node->out->written, *frames, .from = from,
                               .from_position = node->out->written, .add = {1, 0}});
    for (int i = 0; i < last; i++) {
        inner_link *link = &self->links[i];
        const int64_t end =
            ffl_max(link->written,
                    step_ready(self, &self->cascade.steps[i],
                               (ffl_extent){from.end, node->in->has_ended, .is_draining = drains}));

        FFL_TRY(run_step(self, i, from, link->ring, link->written, end - link->written));
        link->written = end;
        from = (ffl_ring_source){link->ring, ffl_max(link->begin, end - link->ring.capacity), end};
    }
    return run_step(self, last, from, node->out->ring, node->out->written, *frames);
}

const ffl_stage_type ffl_resample_type = {
    .info =
        {"resample", "Change the sample rate",
         "Any ratio of whole rates is exact, and the timing is kept. The default quality is flat "
         "up to 90% of the lower Nyquist frequency, and 120 dB down from that frequency on.",
         "to=16000", FFL_SIGNALS, FFL_SIGNALS, .changes_rate = true},
    .params = params,
    .param_count = FFL_COUNT(params),
    .node_size = sizeof(resampler),
    .describe = resample_describe,
    .demand = resample_demand,
    .create = resample_create,
    .reserve = resample_reserve,
    .start = resample_start,
    .destroy = resample_destroy,
    .count = resample_count,
    .run = resample_run,
    .reset = resample_reset,
    .poll = resample_poll,
};
