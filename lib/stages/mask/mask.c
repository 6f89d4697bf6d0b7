/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Multiplies a spectrum by gains. The thread that updates loads new gains into a table of their
 * own, and the stream only swaps pointers.
 */
#include <stdatomic.h>
#include <stdlib.h>

#include "stages/joining.h"
#include "stages/mask/gains.h"
#include "stages/spectrum.h"

#define STAGED_GAINS 65536

enum {
    POINTS,
    MASK,
    BYPASS
};

static const fftflow_param params[] = {
    [POINTS] = {"points", "LIST", "Pairs of a frequency in Hz and a gain in dB, joined by lines",
                FFTFLOW_PARAM_LIST, .is_live = true},
    [MASK] = {"mask", "FILE", "Factors by bin, by frame and bin, or by frame, channel and bin",
              FFTFLOW_PARAM_FILE, .is_live = true, .allows_device = true},
    [BYPASS] = {"bypass", "BOOL", "Pass the input as it is", FFTFLOW_PARAM_BOOLEAN, .is_live = true,
                .maximum = 1},
};

typedef struct table {
    struct table *next_retired;
    ffl_event *last_read; /* or written, while it `is_queued` */
    bool is_queued;
    void *values;
    int64_t bytes;
    int64_t rows;
    int64_t channels;
} table;

typedef struct mask {
    ffl_node node;
    ffl_queue *loader;
    void *staging;
    table *current;
    table *_Atomic waiting;
    table *_Atomic retired;
    bool has_warned;
    _Atomic bool has_warned_of_points;
} mask;

static void free_table(mask *self, table *old)
{
    if (!old)
        return;
    /* If the wait fails, the device has stopped, so freeing is still safe. */
    if (old->last_read)
        (void)ffl_event_sync(old->last_read);
    ffl_event_free(old->last_read);
    ffl_release(self->node.runtime->context, FFL_ON_DEVICE, old->values);
    self->node.own_bytes -= old->bytes;
    free(old);
}

/* Frees the retired tables but one of `bytes`, since freeing stalls a GPU. */
static table *reuse_retired(mask *self, int64_t bytes)
{
    table *kept = NULL;

    for (table *old = atomic_exchange(&self->retired, NULL), *next; old; old = next) {
        next = old->next_retired;
        if (!kept && old->bytes == bytes)
            kept = old;
        else
            free_table(self, old);
    }
    return kept;
}

static void retire(mask *self, table *old)
{
    old->next_retired = self->retired;
    while (!atomic_compare_exchange_weak(&self->retired, &old->next_retired, old)) {
    }
}

/* On failure, still free `*made`. */
static fftflow_status take_table(mask *self, int64_t bytes, table **made)
{
    ffl_context *context = self->node.runtime->context;

    *made = reuse_retired(self, bytes);
    if (*made)
        return FFL_ON(self->loader, await, (*made)->last_read);
    FFL_TRY(ffl_check_memory(context, bytes));
    *made = calloc(1, sizeof **made);
    if (!*made)
        return FFL_OUT_OF_MEMORY();
    (*made)->bytes = bytes;
    self->node.own_bytes += bytes;
    FFL_TRY(FFL_CALL(context, event_new, false, &(*made)->last_read));
    return FFL_CALL(context, allocate, FFL_ON_DEVICE, bytes, &(*made)->values);
}

static int64_t gain_size(const mask *self)
{
    return (int64_t)2 * ffl_format_size(self->node.runtime->precision);
}

static fftflow_status load_some(mask *self, const ffl_gains *gains, int64_t first, int64_t count,
                                table *to)
{
    for (int64_t i = 0; i < count; i++) {
        const fftflow_complex gain = ffl_gain_at(gains, first + i);

        if (self->node.runtime->precision == FFTFLOW_F32)
            ((fftflow_complexf *)self->staging)[i] = fftflow_cmplxf((float)gain.re, (float)gain.im);
        else
            ((fftflow_complex *)self->staging)[i] = gain;
    }
    FFL_TRY(FFL_ON(self->loader, copy, (char *)to->values + first * gain_size(self), self->staging,
                   count * gain_size(self)));
    return ffl_queue_sync(self->loader);
}

static fftflow_status load_from_device(mask *self, const ffl_gains *gains, table *to)
{
    const ffl_op op = {FFL_OP_IMPORT, self->node.runtime->precision,
                       .imported = ffl_gains_import(gains, to->values)};
    fftflow_status status = FFL_ON(self->loader, follow_stream, gains->table->cuda_stream);

    if (status == FFTFLOW_OK)
        status = FFL_ON(self->loader, run, &op);
    if (status == FFTFLOW_OK)
        status = FFL_ON(self->loader, record, to->last_read);
    if (status == FFTFLOW_OK)
        status = FFL_ON(self->loader, lead_stream, gains->table->cuda_stream);
    /* The table is about to be freed, and its event may not guard it. */
    if (status != FFTFLOW_OK)
        (void)ffl_queue_sync(self->loader);
    return status;
}

/* On failure, still free `*made`. */
static fftflow_status load(mask *self, const fftflow_stage *stage, table **made)
{
    const fftflow_stream *spectrum = &self->node.in->stream;
    ffl_gains gains;

    FFL_TRY(ffl_gains_find(stage->arrays[POINTS], stage->arrays[MASK], spectrum, &gains));
    if (stage->numbers[BYPASS] != 0)
        FFL_TRY(ffl_gains_find(NULL, NULL, spectrum, &gains));
    if (!self->has_warned_of_points)
        self->has_warned_of_points =
            ffl_gains_warn_if_too_fine(&gains, &self->node.runtime->listener);

    const int64_t count = gains.rows * gains.channels * (int64_t)spectrum->bins;
    FFL_TRY(take_table(self, count * gain_size(self), made));
    (*made)->rows = gains.rows;
    (*made)->channels = gains.channels;
    (*made)->is_queued = gains.table && gains.table->on_device;
    if ((*made)->is_queued)
        return load_from_device(self, &gains, *made);
    for (int64_t first = 0; first < count; first += STAGED_GAINS)
        FFL_TRY(load_some(self, &gains, first, ffl_min(STAGED_GAINS, count - first), *made));
    return FFTFLOW_OK;
}

static fftflow_status mask_describe(const fftflow_stage *stage, const fftflow_stream *in,
                                    fftflow_stream *out)
{
    ffl_gains gains;

    (void)out;
    FFL_TRY(ffl_require_complex("mask", in));
    return ffl_gains_find(stage->arrays[POINTS], stage->arrays[MASK], in, &gains);
}

static ffl_demand mask_demand(const fftflow_stage *stage, const fftflow_stream *in)
{
    (void)stage;
    return ffl_demand_per_bin(in, 0.7);
}

static fftflow_status mask_create(ffl_node *node, const fftflow_stage *stage)
{
    mask *self = (mask *)node;
    ffl_context *context = node->runtime->context;

    if (node->in->analysis && node->in->analysis->spectrum == node->in)
        node->out->analysis = node->in->analysis;
    FFL_TRY(FFL_CALL(context, queue_new, NULL, &self->loader));
    FFL_TRY(
        FFL_CALL(context, allocate, FFL_PINNED, STAGED_GAINS * gain_size(self), &self->staging));
    FFL_TRY(load(self, stage, &self->current));
    return ffl_queue_sync(self->loader);
}

static void mask_destroy(ffl_node *node)
{
    mask *self = (mask *)node;

    ffl_queue_free(self->loader);
    ffl_release(node->runtime->context, FFL_PINNED, self->staging);
    (void)reuse_retired(self, -1);
    free_table(self, self->waiting);
    free_table(self, self->current);
}

static fftflow_status mask_update(ffl_node *node, const fftflow_stage *stage)
{
    mask *self = (mask *)node;
    table *next = NULL;
    const fftflow_status status = load(self, stage, &next);

    if (status != FFTFLOW_OK) {
        free_table(self, next);
        return status;
    }

    table *overtaken = atomic_exchange(&self->waiting, next);
    if (overtaken)
        retire(self, overtaken);
    return FFTFLOW_OK;
}

static fftflow_status mask_poll(ffl_node *node)
{
    mask *self = (mask *)node;

    if (!self->waiting)
        return FFTFLOW_OK;
    FFL_TRY(FFL_ON(node->runtime->queue, record, self->current->last_read));
    retire(self, self->current);
    self->current = atomic_exchange(&self->waiting, NULL);
    self->has_warned = false;
    return self->current->is_queued ? FFL_ON(node->runtime->queue, await, self->current->last_read)
                                    : FFTFLOW_OK;
}

static fftflow_status mask_reset(ffl_node *node)
{
    ((mask *)node)->has_warned = false;
    return FFTFLOW_OK;
}

/* A mask by frame that does not end with the stream was most likely made for another. */
static void check_length(mask *self)
{
    const ffl_link *in = self->node.in;
    const fftflow_listener *listener = &self->node.runtime->listener;
    const int64_t rows = self->current->rows;
    /* Where the signal's length is not told, any last frame may be the extra one. */
    const bool may_be_extra = in->signal_frames < 0 ||
                              ffl_ends_on_extra_frame(&in->stream, in->written, in->signal_frames);

    if (rows == 1 || self->has_warned)
        return;
    self->has_warned = true;
    if (in->written > rows + may_be_extra)
        ffl_notify(listener, FFTFLOW_WARNING,
                   "the mask ends after %" PRId64
                   " frames, but the spectrum goes on; its last row serves for the rest",
                   rows);
    else if (in->has_ended && in->written < rows)
        ffl_notify(listener, FFTFLOW_WARNING,
                   "the mask has %" PRId64 " frames, but the spectrum ended after %" PRId64, rows,
                   in->written);
    else
        self->has_warned = false;
}

static fftflow_status mask_run(ffl_node *node, int64_t *frames)
{
    mask *self = (mask *)node;
    const table *gains = self->current;
    const ffl_operand operand = {gains->values, gains->rows, gains->channels, node->out->written};

    check_length(self);
    if (node->out->is_joined)
        node->out->analysis->gains = operand;
    if (*frames == 0 || node->out->is_joined)
        return FFTFLOW_OK;
    return FFL_RUN(node->runtime, FFL_OP_MATH,
                   .math = {ffl_node_spectra(node, *frames), FFL_MULTIPLY, operand});
}

const ffl_stage_type ffl_mask_type = {
    .info = {"mask", "Multiply spectra by gains",
             "The gains go by frequency, and may go by frame and channel too. A signal goes "
             "through the default STFT and its inverse, and keeps its length and timing.",
             "points=1000,0,2000,-20", FFL_SIGNALS | FFL_SPECTRA, FFL_SIGNALS | FFL_SPECTRA},
    .params = params,
    .param_count = FFL_COUNT(params),
    .node_size = sizeof(mask),
    .describe = mask_describe,
    .demand = mask_demand,
    .fft_size_for = ffl_default_fft_size,
    .create = mask_create,
    .destroy = mask_destroy,
    .count = ffl_count_every_frame,
    .run = mask_run,
    .reset = mask_reset,
    .update = mask_update,
    .poll = mask_poll,
};
