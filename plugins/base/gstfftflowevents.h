/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The serialized events that these elements send one another. */
#ifndef GST_FFTFLOW_EVENTS_H
#define GST_FFTFLOW_EVENTS_H

#include <gst/gst.h>

/*
 * Precedes a spectrum's last frames. The signal ends `samples-left` after the centre of the next
 * frame; an element that joined the stream late could not use a length counted from the start.
 */
#define GST_FFTFLOW_EVENT_SIGNAL_ENDING "fftflow-signal-ending"

/*
 * Follows a spectrum's last frame. Further frames belong to a new signal. With `whole`, the signal
 * was all of the stream.
 */
#define GST_FFTFLOW_EVENT_SIGNAL_END "fftflow-signal-end"

/* The EOS that follows comes from an error, so the stream is not whole. */
#define GST_FFTFLOW_EVENT_FAILED "fftflow-failed"

static inline GstEvent *gst_fftflow_event_new(const gchar *name)
{
    return gst_event_new_custom(GST_EVENT_CUSTOM_DOWNSTREAM, gst_structure_new_empty(name));
}

static inline GstEvent *gst_fftflow_event_new_signal_ending(gint64 samples_left)
{
    return gst_event_new_custom(GST_EVENT_CUSTOM_DOWNSTREAM,
                                gst_structure_new(GST_FFTFLOW_EVENT_SIGNAL_ENDING, "samples-left",
                                                  G_TYPE_INT64, samples_left, NULL));
}

static inline GstEvent *gst_fftflow_event_new_signal_end(gboolean is_whole)
{
    return gst_event_new_custom(
        GST_EVENT_CUSTOM_DOWNSTREAM,
        gst_structure_new(GST_FFTFLOW_EVENT_SIGNAL_END, "whole", G_TYPE_BOOLEAN, is_whole, NULL));
}

static inline gboolean gst_fftflow_event_parse_signal_end(GstEvent *event, gboolean *is_whole)
{
    if (!gst_event_has_name(event, GST_FFTFLOW_EVENT_SIGNAL_END))
        return FALSE;
    if (!gst_structure_get_boolean(gst_event_get_structure(event), "whole", is_whole))
        *is_whole = FALSE;
    return TRUE;
}

/* Gives the signal's length, where the next frame is centred on sample `position`. */
static inline gboolean gst_fftflow_event_parse_signal_ending(GstEvent *event, guint64 position,
                                                             guint64 *length)
{
    gint64 left = 0;

    if (!gst_event_has_name(event, GST_FFTFLOW_EVENT_SIGNAL_ENDING) ||
        !gst_structure_get_int64(gst_event_get_structure(event), "samples-left", &left))
        return FALSE;
    *length = left < -(gint64)position ? 0 : position + (guint64)left;
    return TRUE;
}

#endif
