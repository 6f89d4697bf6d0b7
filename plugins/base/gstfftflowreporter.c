/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/gstfftflowreporter.h"

#include "base/gstfftflowevents.h"
#include "base/gstfftflowmessages.h"

#define ASK_FOR_FLOATS                                                                             \
    "ask for float output with audio/x-raw,format=" GST_AUDIO_NE(F32) " downstream"

struct _GstFftflowReporter {
    GstElement *element;
    GstFftflowOutputQueue *queue;
    GstClockTimeDiff extra_latency;
    gboolean has_failed;
    gboolean has_told_clipping;
    gboolean has_told_non_finite;
    gboolean has_told_rounding;
    gboolean has_told_floor;
    gboolean has_told_stall;

    /* Written under the lock. */
    GMutex lock;
    fftflow_chain *chain;
    fftflow_chain_stats totals; /* what the chain no longer counts */
    const gchar *backend;
    GstClockTime latency;
    GstClockTime tail;
};

GstFftflowReporter *gst_fftflow_reporter_new(GstElement *element, GstFftflowOutputQueue *queue)
{
    GstFftflowReporter *self = g_new(GstFftflowReporter, 1);

    *self = (GstFftflowReporter){.element = element, .queue = queue};
    g_mutex_init(&self->lock);
    return self;
}

void gst_fftflow_reporter_free(GstFftflowReporter *self)
{
    g_mutex_clear(&self->lock);
    g_free(self);
}

void gst_fftflow_reporter_start(GstFftflowReporter *self, fftflow_device *device)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);

    self->has_failed = FALSE;
    self->has_told_clipping = self->has_told_non_finite = self->has_told_rounding = FALSE;
    self->has_told_floor = self->has_told_stall = FALSE;
    self->totals = (fftflow_chain_stats){0};
    self->backend = g_intern_string(fftflow_device_get_info(device)->backend);
    self->latency = self->tail = 0;
}

GstFlowReturn gst_fftflow_reporter_fail(GstFftflowReporter *self, const GError *error)
{
    if (!self->has_failed) {
        self->has_failed = TRUE;
        gst_fftflow_post_error(self->element, error);
        gst_fftflow_output_queue_add(self->queue, gst_fftflow_event_new(GST_FFTFLOW_EVENT_FAILED));
    }
    return GST_FLOW_ERROR;
}

GstFlowReturn gst_fftflow_reporter_check(GstFftflowReporter *self, fftflow_status status)
{
    g_autoptr(GError) error = NULL;

    return gst_fftflow_check(status, &error) ? GST_FLOW_OK : gst_fftflow_reporter_fail(self, error);
}

gboolean gst_fftflow_reporter_has_failed(const GstFftflowReporter *self)
{
    return self->has_failed;
}

void gst_fftflow_reporter_warn_left_out(GstFftflowReporter *self)
{
    GST_ELEMENT_WARNING(self->element, STREAM, FORMAT,
                        ("A part of the stream is left out: %s", fftflow_last_error()), (NULL));
}

void gst_fftflow_reporter_warn_stalled(GstFftflowReporter *self, GstClockTime held)
{
    if (self->has_told_stall)
        return;
    self->has_told_stall = TRUE;
    GST_ELEMENT_WARNING(
        self->element, STREAM, FAILED,
        ("The input has stopped, and %.1f s of it cannot be given until more comes. "
         "If another branch waits for that, give its queue a larger max-size-time, "
         "max-size-buffers and max-size-bytes. Or look less far ahead: with "
         "phase=minimum, or a smaller fft-size",
         (gdouble)held / GST_SECOND),
        (NULL));
}

/* Needs the lock. A reset clears a chain's counts of samples, but not those of bytes. */
static fftflow_chain_stats count_all(const GstFftflowReporter *self, gboolean with_bytes)
{
    fftflow_chain_stats totals = self->totals;
    fftflow_chain_stats stats = {0};

    if (self->chain)
        fftflow_chain_get_stats(self->chain, &stats);
    totals.clipped += stats.clipped;
    totals.non_finite += stats.non_finite;
    totals.peak = MAX(totals.peak, stats.peak);
    if (with_bytes) {
        totals.bytes_up += stats.bytes_up;
        totals.bytes_down += stats.bytes_down;
    }
    return totals;
}

void gst_fftflow_reporter_set_chain(GstFftflowReporter *self, fftflow_chain *chain,
                                    GstClockTimeDiff extra_latency)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);

    self->totals = count_all(self, TRUE);
    self->chain = chain;
    self->extra_latency = extra_latency;
}

GstFlowReturn gst_fftflow_reporter_reset_chain(GstFftflowReporter *self)
{
    /* The lock spans the reset, so that no reader counts these samples twice or not at all. */
    g_mutex_lock(&self->lock);
    const fftflow_chain_stats totals = count_all(self, FALSE);
    const fftflow_status status = fftflow_chain_reset(self->chain);
    if (status == FFTFLOW_OK)
        self->totals = totals;
    g_mutex_unlock(&self->lock);
    return gst_fftflow_reporter_check(self, status);
}

static void warn_once(GstFftflowReporter *self, const fftflow_chain_stats *stats,
                      gboolean is_settled)
{
    if (stats->clipped > 0 && !self->has_told_clipping) {
        self->has_told_clipping = TRUE;
        GST_ELEMENT_WARNING(self->element, STREAM, FAILED,
                            ("The output is clipped: lower the gain, or " ASK_FOR_FLOATS),
                            ("the peak so far is %g of full scale", stats->peak));
    }
    if (is_settled && stats->is_rounded_away && stats->peak >= self->totals.peak &&
        !self->has_told_rounding) {
        self->has_told_rounding = TRUE;
        GST_ELEMENT_WARNING(self->element, STREAM, FAILED,
                            ("%s", stats->peak < FLT_MIN / FLT_EPSILON
                                       ? "The output is too weak for f32: set precision=f64"
                                       : "The output is too weak for its integer format: raise the "
                                         "gain, or " ASK_FOR_FLOATS),
                            ("the peak so far is %g of full scale", stats->peak));
    }
    if (is_settled && stats->is_on_floor && !self->has_told_floor) {
        self->has_told_floor = TRUE;
        GST_ELEMENT_WARNING(
            self->element, STREAM, FAILED,
            ("Nearly all levels are on the dB floor: for a faint signal, lower db-floor"), (NULL));
    }
    if (stats->non_finite > 0 && !self->has_told_non_finite) {
        self->has_told_non_finite = TRUE;
        GST_ELEMENT_WARNING(self->element, STREAM, FAILED,
                            ("The input has non-finite samples, which are taken as zero"),
                            ("the stats property counts them"));
    }
}

void gst_fftflow_reporter_update(GstFftflowReporter *self, const GstFftflowInfo *input,
                                 gboolean is_settled)
{
    GstElement *element = self->element;
    fftflow_chain_stats stats;

    fftflow_chain_get_stats(self->chain, &stats);
    warn_once(self, &stats, is_settled);

    const GstClockTimeDiff wait = (GstClockTimeDiff)gst_fftflow_info_to_time(input, stats.latency);
    const GstClockTime latency = (GstClockTime)MAX(wait + self->extra_latency, 0);
    const GstClockTime tail = gst_fftflow_info_to_time(input, stats.tail);
    const gboolean has_new_latency = latency != self->latency;
    const gboolean has_new_tail = tail != self->tail;

    g_mutex_lock(&self->lock);
    self->latency = latency;
    self->tail = tail;
    g_mutex_unlock(&self->lock);

    if (has_new_latency)
        gst_element_post_message(element, gst_message_new_latency(GST_OBJECT(element)));
    if (has_new_tail)
        gst_element_post_message(element, gst_message_new_duration_changed(GST_OBJECT(element)));
}

GstStructure *gst_fftflow_reporter_get_stats(GstFftflowReporter *self)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    const fftflow_chain_stats totals = count_all(self, TRUE);

    /* clang-format off */
    return gst_structure_new("fftflow-stats",
        "backend", G_TYPE_STRING, self->backend,
        "bytes-up", G_TYPE_UINT64, totals.bytes_up,
        "bytes-down", G_TYPE_UINT64, totals.bytes_down,
        "clipped", G_TYPE_UINT64, totals.clipped,
        "non-finite", G_TYPE_UINT64, totals.non_finite,
        "peak", G_TYPE_DOUBLE, totals.peak, NULL);
    /* clang-format on */
}

GstClockTime gst_fftflow_reporter_get_latency(GstFftflowReporter *self)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    return self->latency;
}

GstClockTime gst_fftflow_reporter_get_tail(GstFftflowReporter *self)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    return self->tail;
}
