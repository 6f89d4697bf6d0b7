/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The inverse STFT, by weighted overlap-add straight into the output's ring. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "stages/framing.h"
#include "stages/joining.h"

/* Limits on the weakest place of the overlap against the strongest. */
#define NOT_INVERTIBLE 1e-12
#define INVERTS_BADLY 1e-2
/* Summing more frames than this in f32 would use up the accuracy. */
#define MOST_F32_OVERLAP 256

typedef struct istft {
    ffl_node node;
    int64_t size;
    int64_t hop;
    void *window;
    void *missing_at_start;
    void *missing_at_end;
    ffl_plan *plan;
    ffl_join *join;
    void *scratch;
} istft;

/* Gives the weakest overlap over the strongest, or refuses the pair. */
static fftflow_status rate_overlap(const fftflow_stream *spectrum, double *evenness)
{
    double *window = ffl_window_values(spectrum);
    double *overlap = window ? ffl_window_overlap(spectrum, window) : NULL;
    double weakest = INFINITY;
    double strongest = 0;

    free(window);
    if (!overlap)
        return FFTFLOW_ERROR_MEMORY;
    for (uint64_t i = 0; i < spectrum->hop; i++) {
        weakest = fmin(weakest, overlap[i]);
        strongest = fmax(strongest, overlap[i]);
    }
    free(overlap);
    if (!(weakest > NOT_INVERTIBLE * strongest))
        return FFL_FAIL(
            FFTFLOW_ERROR_DATA,
            "a %s window of %" PRIu64 " with a hop of %" PRIu64
            " cannot be inverted: no frame holds some of the samples; use a smaller hop",
            fftflow_window_name(spectrum->window), spectrum->fft_size, spectrum->hop);
    *evenness = weakest / strongest;
    return FFTFLOW_OK;
}

static fftflow_status istft_describe(const fftflow_stage *stage, const fftflow_stream *in,
                                     fftflow_stream *out)
{
    double evenness = 0;

    (void)stage;
    if (in->kind != FFTFLOW_SPECTRUM)
        return FFL_FAIL(FFTFLOW_ERROR_DATA, "istft takes a spectrum, not a signal");
    if (in->values != FFTFLOW_VALUES_COMPLEX)
        return FFL_FAIL(FFTFLOW_ERROR_DATA, "istft needs complex values: %s has no phase to invert",
                        fftflow_values_name(in->values));
    if (in->unpadded)
        return FFL_FAIL(FFTFLOW_ERROR_DATA,
                        "a spectrum made with pad=none lacks the signal's ends, and cannot be "
                        "inverted; use pad=zeros");
    *out = ffl_signal_of(in);
    return rate_overlap(in, &evenness);
}

static ffl_demand istft_demand(const fftflow_stage *stage, const fftflow_stream *in)
{
    ffl_demand demand = ffl_framing_demand(in);

    (void)stage;
    demand.needs_f64 |= in->fft_size > MOST_F32_OVERLAP * in->hop;
    return demand;
}

/*
 * Any frame may turn out to be the extra one, whose centre lies past the signal's end. Until the
 * length is known, this many samples before the newest centre are held back.
 */
static int64_t held_back(const istft *self)
{
    return ffl_max(0, self->hop - self->size / 4 - 2);
}

/* With the STFT and any mask before it, or else alone. */
static fftflow_status try_joining(istft *self)
{
    ffl_node *node = &self->node;
    ffl_analysis *analysis = node->in->analysis;
    const ffl_join_spec whole = {FFL_JOIN_ROUND_TRIP,
                                 .has_gains = analysis && analysis->spectrum != node->in};

    if (analysis)
        FFL_TRY(ffl_join_frames(node, analysis, whole, &self->join, &self->scratch));
    return self->join ? FFTFLOW_OK
                      : ffl_join_frames(node, NULL, (ffl_join_spec){FFL_JOIN_SIGNAL}, &self->join,
                                        &self->scratch);
}

static fftflow_status istft_create(ffl_node *node, const fftflow_stage *stage)
{
    istft *self = (istft *)node;
    const fftflow_stream *spectrum = &node->in->stream;
    double evenness = 0;

    (void)stage;
    self->size = (int64_t)spectrum->fft_size;
    self->hop = (int64_t)spectrum->hop;
    node->latency = ffl_max(self->size / 2, self->hop + held_back(self));
    node->ringing = self->size - self->size / 2;
    FFL_TRY(rate_overlap(spectrum, &evenness));
    if (evenness < INVERTS_BADLY)
        ffl_notify(&node->runtime->listener, FFTFLOW_WARNING,
                   "a %s window of %" PRId64 " with a hop of %" PRId64
                   " inverts badly: errors grow by up to %.0f dB; use a smaller hop",
                   fftflow_window_name(spectrum->window), self->size, self->hop,
                   -10 * log10(evenness));
    return try_joining(self);
}

static fftflow_status istft_reserve(ffl_node *node)
{
    istft *self = (istft *)node;
    ffl_arena *arena = &node->runtime->arena;

    /* The step that learns the signal's length also gives the samples that were held back. */
    node->out->step_frames = (node->in->step_frames + 2) * self->hop;
    node->out->lookahead = self->size + 2 * self->hop;
    ffl_arena_reserve(arena, &self->window, self->size * ffl_format_size(node->runtime->precision));
    ffl_arena_reserve(arena, &self->missing_at_start, self->size * (int64_t)sizeof(double));
    ffl_arena_reserve(arena, &self->missing_at_end, self->size * (int64_t)sizeof(double));
    return FFTFLOW_OK;
}

/* `table` is room for the window's size. */
static fftflow_status upload_tables(istft *self, const double *window, const double *overlap,
                                    double *table)
{
    ffl_queue *queue = self->node.runtime->queue;
    const int64_t size = self->size;
    const int64_t hop = self->hop;

    for (int64_t i = 0; i < size; i++)
        table[i] = window[i] / overlap[i % hop] / (double)size;
    FFL_TRY(ffl_upload_window_values(self->node.runtime, self->join, table, size, self->window));

    /* The frames before the first would have met position p at size / 2 + p + hop, and so on. */
    for (int64_t p = size - 1; p >= 0; p--) {
        const int64_t i = size / 2 + p + hop;
        table[p] = i < size ? window[i] * window[i] / overlap[i % hop] + table[p + hop] : 0;
    }
    FFL_TRY(ffl_upload_reals(queue, self->missing_at_start, table, size, FFTFLOW_F64));

    /* The table for the end is indexed from where the frame after the last would have begun. */
    for (int64_t i = 0; i < size; i++)
        table[i] = window[i] * window[i] / overlap[i % hop] + (i >= hop ? table[i - hop] : 0);
    return ffl_upload_reals(queue, self->missing_at_end, table, size, FFTFLOW_F64);
}

static fftflow_status istft_start(ffl_node *node)
{
    istft *self = (istft *)node;
    const fftflow_stream *spectrum = &node->in->stream;
    double *window = ffl_window_values(spectrum);
    double *overlap = window ? ffl_window_overlap(spectrum, window) : NULL;
    double *table = calloc(spectrum->fft_size, sizeof *table);
    const fftflow_status status =
        overlap && table ? upload_tables(self, window, overlap, table) : FFL_OUT_OF_MEMORY();

    free(table);
    free(overlap);
    free(window);
    if (status != FFTFLOW_OK || self->join)
        return status;
    return ffl_framing_plan(node, FFL_TRANSFORM_SYNTHESISE, spectrum, node->in->step_frames,
                            &self->plan);
}

static void istft_destroy(ffl_node *node)
{
    ffl_plan_free(((istft *)node)->plan);
    ffl_join_free(((istft *)node)->join);
}

static int64_t frame_start(const istft *self, int64_t frame)
{
    return frame * self->hop - self->size / 2;
}

static int64_t istft_count(const ffl_node *node, ffl_extent in)
{
    const istft *self = (const istft *)node;
    const int64_t last_centre = (in.frames - 1) * self->hop;
    const int64_t summed =
        in.has_ended ? frame_start(self, in.frames - 1) + self->size : frame_start(self, in.frames);
    int64_t length = in.signal_frames;

    if (length < 0)
        length = in.has_ended ? last_centre : last_centre - held_back(self);
    return in.frames == 0 ? 0 : ffl_max(0, ffl_min(summed, length));
}

/* The samples from `begin` up to `end` are due, and need no more done to them. */
static fftflow_status add_frames(const istft *self, int64_t begin, int64_t end)
{
    const ffl_node *node = &self->node;
    const ffl_link *in = node->in;
    const int64_t frames = in->written - in->step_begin;
    const int64_t position = frame_start(self, in->step_begin);
    const int64_t carried = in->step_begin ? self->size - self->hop : 0;

    if (!self->join)
        return FFL_RUN(node->runtime, FFL_OP_SYNTHESISE,
                       .synthesise = {.plan = self->plan,
                                      .spectra = in->ring.data,
                                      .frames = frames,
                                      .hop = self->hop,
                                      .window = self->window,
                                      .to = node->out->ring,
                                      .position = position,
                                      .carried = carried});

    ffl_frames_op op = {self->join, position, frames, .counters = node->runtime->counters,
                        .spectra = in->ring.data};
    if (in->is_joined)
        op = ffl_analysis_op(in->analysis, node->runtime, self->join, frames);
    op.scratch = self->scratch;
    op.inverse_window = self->window;
    op.carried = carried;
    op.to = ffl_link_write(node->out, self->join, ffl_max(begin, position), end);
    return FFL_RUN(node->runtime, FFL_OP_FRAMES, .frames = op);
}

static fftflow_status restore_edge(const istft *self, int64_t begin, int64_t end)
{
    const ffl_node *node = &self->node;

    if (begin >= end)
        return FFTFLOW_OK;
    return FFL_RUN(node->runtime, FFL_OP_EDGES,
                   .edges = {.ring = node->out->ring,
                             .position = begin,
                             .frames = end - begin,
                             .start = self->missing_at_start,
                             .end = self->missing_at_end,
                             .length = self->size,
                             .end_position = frame_start(self, node->in->written)});
}

static fftflow_status istft_run(ffl_node *node, int64_t *frames)
{
    const istft *self = (const istft *)node;
    const ffl_link *in = node->in;
    const int64_t begin = node->out->written;
    const int64_t end = begin + *frames;
    /* Between these, no frame is missing. */
    const int64_t inner_begin = ffl_clamp(self->size / 2 + 1, begin, end);
    const int64_t inner_end = ffl_clamp(frame_start(self, in->written), inner_begin, end);

    if (in->written > in->step_begin)
        FFL_TRY(add_frames(self, inner_begin, inner_end));
    FFL_TRY(restore_edge(self, begin, inner_begin));
    return restore_edge(self, inner_end, end);
}

const ffl_stage_type ffl_istft_type = {
    .info =
        {"istft", "Turn short-time spectra back into a signal",
         "The values must be complex. The signal comes back aligned, and with its exact length.",
         "", FFL_SPECTRA, FFL_SIGNALS},
    .node_size = sizeof(istft),
    .describe = istft_describe,
    .demand = istft_demand,
    .create = istft_create,
    .reserve = istft_reserve,
    .start = istft_start,
    .destroy = istft_destroy,
    .count = istft_count,
    .run = istft_run,
};
