/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Cross-spectra by Welch's method, and the coherence and transfer function that follow. */
#include "stages/csd/cross.h"
#include "stages/welch.h"

enum {
    REFERENCE = WELCH_PARAM_COUNT,
    VALUES
};

/* In the order of fftflow_values, and of ffl_relation. */
static const char *const values_names[] = {"cross", "coherence", "transfer", NULL};

static const fftflow_param params[] = {
    FFL_WELCH_PARAMS,
    [REFERENCE] = FFL_REFERENCE_PARAM,
    [VALUES] = {"values", "KIND",
                "Give the cross-spectrum, the coherence, or the transfer function H1",
                FFTFLOW_PARAM_CHOICE, .maximum = FFL_TRANSFER, .choices = values_names},
};

static fftflow_status csd_describe(const fftflow_stage *stage, const fftflow_stream *in,
                                   fftflow_stream *out)
{
    if (in->kind != FFTFLOW_SIGNAL)
        return FFL_FAIL(FFTFLOW_ERROR_DATA, "csd takes a signal, not a spectrum");
    ffl_welch_describe_segments(stage, in, out);
    ffl_welch_describe_rows(stage, out);
    out->values = (fftflow_values)(FFTFLOW_VALUES_CROSS + (int)stage->numbers[VALUES]);
    return ffl_cross_describe(stage->numbers[REFERENCE], (int64_t)out->bins, out);
}

static ffl_demand csd_demand(const fftflow_stage *stage, const fftflow_stream *in)
{
    fftflow_stream out = *in;
    ffl_demand demand = ffl_welch_demand(stage, in);

    if (csd_describe(stage, in, &out) == FFTFLOW_OK) {
        const ffl_pairs pairs = ffl_pairs_of(&out);

        demand.cpu_nanoseconds +=
            ffl_cross_nanoseconds(&pairs, (int64_t)out.bins) / (double)out.hop;
    }
    return demand;
}

static fftflow_status relate(ffl_cross *self, int64_t rows, void *to)
{
    const fftflow_stream *out = &self->node.out->stream;

    return FFL_RUN(self->node.runtime, FFL_OP_RELATE,
                   .relate = {.from = self->sums,
                              .to = to,
                              .pairs = self->pairs,
                              .relation = (ffl_relation)(out->values - FFTFLOW_VALUES_CROSS),
                              .rows = rows,
                              .bins = (int64_t)out->bins,
                              .doubled_end = ffl_welch_doubled_end(out)});
}

static fftflow_status csd_create(ffl_node *node, const fftflow_stage *stage)
{
    ffl_cross *self = (ffl_cross *)node;
    const fftflow_stream *out = &node->out->stream;
    const int64_t size = (int64_t)out->fft_size;
    const int64_t hop = (int64_t)out->hop;

    self->transform = *out;
    self->segments = (ffl_segments_op){.spacing = {hop, 1}, .length = size};
    self->is_welch = true;
    self->detrends = stage->numbers[WELCH_DETREND] == DETREND_CONSTANT;
    self->pairs = ffl_pairs_of(out);
    self->pairs.has_powers = out->reference && out->values == FFTFLOW_VALUES_COHERENCE;
    self->takes_mean = true;
    self->finish = relate;
    ffl_averager_init(&self->averager, out->average, stage->numbers[WELCH_PARTIAL] == PARTIAL_KEEP,
                      ffl_cross_most_group(self));
    node->block_frames = hop;
    node->latency =
        size + (self->averager.is_one_row ? 0 : (self->averager.row_segments - 1) * hop);
    FFL_TRY(ffl_cross_try_joining(self));
    /* A ratio needs no scale, and the density's could take a faint signal's power out of range. */
    self->scale = 1;
    return out->values == FFTFLOW_VALUES_CROSS ? ffl_welch_scale(out, &self->scale) : FFTFLOW_OK;
}

static fftflow_status csd_reserve(ffl_node *node)
{
    ffl_cross_reserve((ffl_cross *)node, ffl_ceil_div(node->in->step_frames, node->block_frames));
    return FFTFLOW_OK;
}

static int64_t csd_count(const ffl_node *node, ffl_extent in)
{
    return ffl_averager_count(&((const ffl_cross *)node)->averager,
                              ffl_welch_segments(&node->out->stream, in.frames), in.has_ended);
}

static fftflow_status csd_run(ffl_node *node, int64_t *frames)
{
    (void)frames;
    FFL_TRY(ffl_welch_check_length(node));
    return ffl_cross_run((ffl_cross *)node,
                         ffl_welch_segments(&node->out->stream, node->in->written));
}

const ffl_stage_type ffl_csd_type = {
    .info =
        {"csd", "Measure cross-spectra, coherence or transfer functions",
         "It is scipy.signal.csd(reference, x) or coherence, with the settings of psd. The result "
         "is shaped (rows, channels, bins), or with no reference (rows, reference, channels, "
         "bins).",
         "reference=1 values=coherence fft-size=1024", FFL_SIGNALS, FFL_SPECTRA},
    .params = params,
    .param_count = FFL_COUNT(params),
    .node_size = sizeof(ffl_cross),
    .describe = csd_describe,
    .demand = csd_demand,
    .create = csd_create,
    .reserve = csd_reserve,
    .start = ffl_cross_start,
    .destroy = ffl_cross_destroy,
    .count = csd_count,
    .run = csd_run,
    .reset = ffl_cross_reset,
};
