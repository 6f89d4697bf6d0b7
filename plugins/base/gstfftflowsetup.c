/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/gstfftflowsetup.h"

#include "base/gstfftflowcaps.h"
#include "base/gstfftflowmemory.h"
#include "base/gstfftflowpeers.h"

/* All that is computed ahead of a sink that plays by the clock delays a change of a property. */
#define CLOCKED_PIECE (12 * GST_MSECOND)
/* A pose must be heard before the next one comes, and takes hold only between pieces. */
#define TRACKED_PIECE (3 * GST_MSECOND)

static void choose_pace(GstFftflowSetup *self, const GstFftflowEnds *ends,
                        const GstFftflowOptions *options, const GstFftflowSnapshot *graph,
                        fftflow_chain_settings *settings)
{
    const gboolean is_live = gst_fftflow_upstream_is_live(ends->sinkpad);
    /* A controlled value holds for a whole block. */
    const gboolean is_controlled = gst_fftflow_settings_are_controlled(ends->settings);

    self->is_clocked = gst_fftflow_downstream_is_clocked(ends->srcpad);
    self->is_real_time = is_live || self->is_clocked;
    self->is_prompt = self->is_real_time || is_controlled || options->low_latency;
    self->queue_depth = GST_FFTFLOW_SLOTS - 1;
    settings->pace = self->is_prompt ? FFTFLOW_PACE_LIVE : FFTFLOW_PACE_BULK;

    if (self->is_clocked && !is_live) {
        const GstClockTime piece =
            gst_fftflow_snapshot_follows_a_head(graph) ? TRACKED_PIECE : CLOCKED_PIECE;

        self->queue_depth = 1;
        settings->slot_frames = gst_fftflow_info_piece_of(
            &self->input, gst_fftflow_info_to_samples(&self->input, piece));
    } else if (!self->is_prompt && gst_fftflow_info_short_piece(&self->output)) {
        /* At audio rates, full-size slots would pin minutes of sound and be no faster. */
        settings->slot_frames = gst_fftflow_info_short_piece(&self->input);
    }
}

static fftflow_format choose_precision(const GstFftflowOptions *options,
                                       const GstFftflowInfo *input)
{
    if (options->precision == GST_FFTFLOW_PRECISION_AUTO)
        return input->stream.format == FFTFLOW_F64 ? FFTFLOW_F64 : FFTFLOW_F32;
    return options->precision == GST_FFTFLOW_PRECISION_F64 ? FFTFLOW_F64 : FFTFLOW_F32;
}

/* The graph to run. If it leaves its output's rate open, downstream chooses. */
static GstFftflowSnapshot *fit_rate(GstFftflowSnapshot *snapshot, const GstFftflowEnds *ends,
                                    const GstFftflowInfo *input, GError **error)
{
    GstFftflowInfo unfitted;

    if (!gst_fftflow_snapshot_leaves_rate_open(snapshot))
        return gst_fftflow_snapshot_ref(snapshot);

    /* A later stage may need the new rate, as a filter with a high edge does. */
    const gboolean is_described = gst_fftflow_snapshot_describe(snapshot, input, &unfitted, NULL);
    const gdouble rate =
        gst_fftflow_negotiation_nearest_rate(ends, is_described ? &unfitted : input);
    gst_fftflow_info_clear(&unfitted);
    return gst_fftflow_snapshot_with_rate(snapshot, rate, error);
}

gboolean gst_fftflow_setup_make(GstFftflowSetup *self, const GstFftflowEnds *ends,
                                const GstFftflowOptions *options, fftflow_device *device,
                                const GstCaps *caps, const GstCaps *operand_caps, GError **error)
{
    *self = (GstFftflowSetup){.buffer_frames = options->buffer_frames};
    if (!gst_fftflow_info_from_caps(&self->input, caps, options->iq, error) ||
        (operand_caps &&
         !gst_fftflow_info_from_caps(&self->operand, operand_caps, options->iq, error)))
        return FALSE;

    fftflow_chain_settings settings = {
        .input = self->input.stream,
        .second_input = operand_caps ? &self->operand.stream : NULL,
        .precision = choose_precision(options, &self->input),
        .dither = options->dither,
        .keep_on_device = true,
        .device = device,
        .slots = GST_FFTFLOW_SLOTS,
    };
    /* Peers are asked about a snapshot, so that the settings are not locked meanwhile. */
    g_autoptr(GstFftflowSnapshot) snapshot = gst_fftflow_settings_snapshot(ends->settings);
    g_autoptr(GstFftflowSnapshot) fitted = fit_rate(snapshot, ends, &self->input, error);
    if (!fitted || !gst_fftflow_snapshot_describe(fitted, &self->input, &self->output, error))
        return FALSE;
    self->output_caps = gst_fftflow_negotiation_choose_output(
        ends, &self->input, settings.precision, &self->output, error);
    if (!self->output_caps)
        return FALSE;

    self->origins = gst_fftflow_snapshot_trace_channels(fitted, &self->input, &self->output);
    settings.output_format = self->output.stream.format;
    choose_pace(self, ends, options, fitted, &settings);
    self->chain = gst_fftflow_settings_make_chain(ends->settings, snapshot, fitted, &self->input,
                                                  &settings, error);
    return self->chain != NULL;
}

void gst_fftflow_setup_clear(GstFftflowSetup *self, GstFftflowSettings *settings)
{
    gst_fftflow_settings_forget_chain(settings);
    fftflow_chain_free(self->chain);
    gst_fftflow_info_clear(&self->input);
    gst_fftflow_info_clear(&self->operand);
    gst_fftflow_info_clear(&self->output);
    gst_clear_caps(&self->output_caps);
    g_bytes_unref(self->origins);
    *self = (GstFftflowSetup){0};
}
