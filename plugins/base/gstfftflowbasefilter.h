/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The base of every element that runs a graph. A subclass adds pad templates called "sink" and
 * "src", for signals or spectra, and names its stage.
 *
 * The element itself has only the pads, properties and states. Its parts, each of which uses only
 * those listed after it:
 *
 *   streamer      what each buffer and event does to the stream
 *   setup         from caps to a chain
 *   negotiation   which caps are offered and chosen
 *   settings      the graph behind the properties
 *   processor     sends to a chain, and receives from it
 *   reporter      failures, warnings and counts
 *   timestamper   times, and the places of events
 *   splitter      buffers of a fixed size
 *   output queue  the source pad's task
 */
#ifndef GST_FFTFLOW_BASE_FILTER_H
#define GST_FFTFLOW_BASE_FILTER_H

#include "base/gstfftflowclass.h"
#include "base/gstfftflowsetup.h"

#define GST_TYPE_FFTFLOW_BASE_FILTER (gst_fftflow_base_filter_get_type())
#define GST_FFTFLOW_BASE_FILTER(object)                                                            \
    G_TYPE_CHECK_INSTANCE_CAST(object, GST_TYPE_FFTFLOW_BASE_FILTER, GstFftflowBaseFilter)
#define GST_FFTFLOW_BASE_FILTER_GET_CLASS(object)                                                  \
    G_TYPE_INSTANCE_GET_CLASS(object, GST_TYPE_FFTFLOW_BASE_FILTER, GstFftflowBaseFilterClass)

typedef struct _GstFftflowBaseFilterPrivate GstFftflowBaseFilterPrivate;

typedef struct {
    GstElement parent;

    /* For subclasses to read. */
    GstPad *sinkpad;
    GstPad *srcpad;
    GstFftflowSettings *settings;

    /* Properties, under the object lock. */
    gchar *backend;
    gint device_index;
    GstFftflowOptions options;

    GstFftflowBaseFilterPrivate *priv;
} GstFftflowBaseFilter;

typedef struct {
    GstElementClass parent;
    GstFftflowTraits traits;
} GstFftflowBaseFilterClass;

GType gst_fftflow_base_filter_get_type(void);

/* Gives the class the metadata and pad templates that follow from its stage. */
void gst_fftflow_base_filter_class_describe_stage(GstFftflowBaseFilterClass *klass,
                                                  const fftflow_stage_info *stage);

/*
 * Completes a class that has its pads. Each parameter of the stage, if it has one, becomes a
 * property, and a side that takes or gives a signal adds `iq` or `dither`. A subclass with
 * properties of its own numbers them from 1, and passes those that it does not know to the two
 * functions below.
 */
void gst_fftflow_base_filter_class_set_stage(GstFftflowBaseFilterClass *klass,
                                             const fftflow_stage_info *stage);
void gst_fftflow_base_filter_set_stage_property(GObject *object, guint id, const GValue *value,
                                                GParamSpec *spec);
void gst_fftflow_base_filter_get_stage_property(GObject *object, guint id, GValue *value,
                                                GParamSpec *spec);

/* The pads' functions, for a subclass that puts its own in front of them. */
GstFlowReturn gst_fftflow_base_filter_chain(GstPad *pad, GstObject *parent, GstBuffer *buffer);
gboolean gst_fftflow_base_filter_sink_event(GstPad *pad, GstObject *parent, GstEvent *event);
gboolean gst_fftflow_base_filter_src_event(GstPad *pad, GstObject *parent, GstEvent *event);
gboolean gst_fftflow_base_filter_sink_query(GstPad *pad, GstObject *parent, GstQuery *query);

/* For a subclass with a second input. The buffers are borrowed, and hold as many whole frames. */
void gst_fftflow_base_filter_set_operand_caps(GstFftflowBaseFilter *self, GstCaps *caps);
GstFlowReturn gst_fftflow_base_filter_chain_pair(GstFftflowBaseFilter *self, GstBuffer *buffer,
                                                 GstBuffer *operand);

/* Makes any call that waits for downstream return, until the next FLUSH_STOP. */
void gst_fftflow_base_filter_unblock(GstFftflowBaseFilter *self);

/* Posts an error, and stops the stream. */
void gst_fftflow_base_filter_fail(GstFftflowBaseFilter *self, const GError *error);

#endif
