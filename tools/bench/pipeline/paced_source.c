/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* audiotestsrc will not do: it gives each buffer at its start, a whole buffer too early. */
#include <gst/base/gstpushsrc.h>

#include "pipeline.h"

typedef struct {
    GstPushSrc parent;
    const Signal *signal;
    guint buffer_frames;
    guint64 position;
} PacedSource;

typedef GstPushSrcClass PacedSourceClass;

GType paced_source_get_type(void);
G_DEFINE_TYPE(PacedSource, paced_source, GST_TYPE_PUSH_SRC)

static GstClockTime time_of(guint64 frame)
{
    return gst_util_uint64_scale_round(frame, GST_SECOND, RATE);
}

static gboolean negotiate(GstBaseSrc *base)
{
    g_autofree gchar *text = signal_caps(((PacedSource *)base)->signal);
    g_autoptr(GstCaps) caps = gst_caps_from_string(text);

    return gst_base_src_set_caps(base, caps);
}

static gboolean query(GstBaseSrc *base, GstQuery *question)
{
    if (GST_QUERY_TYPE(question) != GST_QUERY_LATENCY)
        return GST_BASE_SRC_CLASS(paced_source_parent_class)->query(base, question);
    gst_query_set_latency(question, TRUE, time_of(((PacedSource *)base)->buffer_frames),
                          GST_CLOCK_TIME_NONE);
    return TRUE;
}

static void wait_until(GstElement *element, GstClockTime running_time)
{
    g_autoptr(GstClock) clock = gst_element_get_clock(element);
    GstClockID moment =
        gst_clock_new_single_shot_id(clock, gst_element_get_base_time(element) + running_time);

    gst_clock_id_wait(moment, NULL);
    gst_clock_id_unref(moment);
}

static GstFlowReturn create(GstPushSrc *base, GstBuffer **buffer)
{
    PacedSource *self = (PacedSource *)base;
    const guint64 frames = MIN(self->buffer_frames, self->signal->frames - self->position);

    if (frames == 0)
        return GST_FLOW_EOS;
    *buffer = gst_buffer_new_allocate(NULL, frames * self->signal->channels * sizeof(float), NULL);
    signal_fill(self->signal, *buffer, self->position);
    GST_BUFFER_PTS(*buffer) = time_of(self->position);
    self->position += frames;
    GST_BUFFER_DURATION(*buffer) = time_of(self->position) - GST_BUFFER_PTS(*buffer);
    wait_until(GST_ELEMENT(self), time_of(self->position));
    return GST_FLOW_OK;
}

static void paced_source_class_init(PacedSourceClass *klass)
{
    static GstStaticPadTemplate pad =
        GST_STATIC_PAD_TEMPLATE("src", GST_PAD_SRC, GST_PAD_ALWAYS, GST_STATIC_CAPS_ANY);

    gst_element_class_add_static_pad_template(GST_ELEMENT_CLASS(klass), &pad);
    GST_BASE_SRC_CLASS(klass)->negotiate = negotiate;
    GST_BASE_SRC_CLASS(klass)->query = query;
    klass->create = create;
}

static void paced_source_init(PacedSource *self)
{
    gst_base_src_set_format(GST_BASE_SRC(self), GST_FORMAT_TIME);
    gst_base_src_set_live(GST_BASE_SRC(self), TRUE);
}

GstElement *paced_source_new(const Signal *signal, guint buffer_frames)
{
    PacedSource *self = g_object_new(paced_source_get_type(), NULL);

    self->signal = signal;
    self->buffer_frames = buffer_frames;
    return GST_ELEMENT(self);
}
