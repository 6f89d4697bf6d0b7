/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the chain has counted, its latency and its tail. */
#include "base/gstfftflowfilter-private.h"

void gst_fftflow_filter_add_stats(fftflow_chain_stats *totals, const fftflow_chain *chain,
                                  gboolean with_bytes)
{
    fftflow_chain_stats stats = {0};

    if (chain)
        fftflow_chain_get_stats(chain, &stats);
    totals->clipped += stats.clipped;
    totals->non_finite += stats.non_finite;
    totals->peak = MAX(totals->peak, stats.peak);
    if (with_bytes) {
        totals->bytes_up += stats.bytes_up;
        totals->bytes_down += stats.bytes_down;
    }
}

GstStructure *gst_fftflow_filter_get_stats(GstFftflowFilter *self)
{
    GST_OBJECT_LOCK(self);
    const gchar *backend = self->used_backend;
    fftflow_chain_stats totals = self->totals;
    gst_fftflow_filter_add_stats(&totals, self->chain, TRUE);
    GST_OBJECT_UNLOCK(self);

    /* clang-format off */
    return gst_structure_new("fftflow-stats",
        "backend", G_TYPE_STRING, backend,
        "bytes-up", G_TYPE_UINT64, totals.bytes_up,
        "bytes-down", G_TYPE_UINT64, totals.bytes_down,
        "clipped", G_TYPE_UINT64, totals.clipped,
        "non-finite", G_TYPE_UINT64, totals.non_finite,
        "peak", G_TYPE_DOUBLE, totals.peak, NULL);
    /* clang-format on */
}

static void warn_once(GstFftflowFilter *self, const fftflow_chain_stats *stats)
{
    if (stats->clipped > 0 && !self->has_told_clipping) {
        self->has_told_clipping = TRUE;
        GST_ELEMENT_WARNING(self, STREAM, FAILED,
                            ("The output is clipped: lower the gain, or ask for float output with "
                             "audio/x-raw,format=" GST_AUDIO_NE(F32) " downstream"),
                            ("the peak so far is %g of full scale", stats->peak));
    }
    if (stats->non_finite > 0 && !self->has_told_non_finite) {
        self->has_told_non_finite = TRUE;
        GST_ELEMENT_WARNING(self, STREAM, FAILED,
                            ("The input has non-finite samples, which are taken as zero"),
                            ("the stats property counts them"));
    }
}

void gst_fftflow_filter_watch_stats(GstFftflowFilter *self)
{
    fftflow_chain_stats stats;

    fftflow_chain_get_stats(self->chain, &stats);
    gst_fftflow_notices_post(&self->notices, self);
    warn_once(self, &stats);

    const GstClockTime latency = gst_fftflow_info_to_time(&self->input, stats.latency);
    self->timestamper.tail = gst_fftflow_info_to_time(&self->input, stats.tail);

    GST_OBJECT_LOCK(self);
    const gboolean has_new_latency = latency != self->latency;
    const gboolean has_new_tail = self->timestamper.tail != self->tail;
    self->latency = latency;
    self->tail = self->timestamper.tail;
    GST_OBJECT_UNLOCK(self);

    if (has_new_latency)
        gst_element_post_message(GST_ELEMENT(self), gst_message_new_latency(GST_OBJECT(self)));
    if (has_new_tail)
        gst_element_post_message(GST_ELEMENT(self),
                                 gst_message_new_duration_changed(GST_OBJECT(self)));
}
