/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The "math" stage, and the request pad through which its operand can be a stream. */
#include "base/gstfftflowbasefilter.h"
#include "base/gstfftflowcaps.h"
#include "base/gstfftflowmemory.h"
#include "base/gstfftflowmessages.h"
#include "base/gstfftflowparams.h"
#include "elements/gstfftflowelements.h"
#include "elements/gstfftflowframesync.h"

typedef struct {
    GstFftflowBaseFilter parent;
    GstFftflowFrameSync *frame_sync;
    gboolean is_paired; /* whether there was an operand pad when the sink pad was activated */
} GstFftflowMath;

typedef GstFftflowBaseFilterClass GstFftflowMathClass;

G_DEFINE_TYPE(GstFftflowMath, gst_fftflow_math, GST_TYPE_FFTFLOW_BASE_FILTER)

static GstStaticPadTemplate operand_template = GST_STATIC_PAD_TEMPLATE(
    "operand", GST_PAD_SINK, GST_PAD_REQUEST, GST_STATIC_CAPS(GST_FFTFLOW_COMPLEX_SPECTRUM_CAPS));

static gboolean has_operand_pad(GstElement *element)
{
    g_autoptr(GstPad) pad = gst_element_get_static_pad(element, "operand");
    return pad != NULL;
}

static GstFlowReturn chain(GstPad *pad, GstObject *parent, GstBuffer *buffer)
{
    GstFftflowMath *self = (GstFftflowMath *)parent;

    return self->is_paired ? gst_fftflow_frame_sync_chain(self->frame_sync, pad, buffer)
                           : gst_fftflow_base_filter_chain(pad, parent, buffer);
}

static gboolean sink_event(GstPad *pad, GstObject *parent, GstEvent *event)
{
    GstFftflowMath *self = (GstFftflowMath *)parent;

    return self->is_paired || pad != self->parent.sinkpad
               ? gst_fftflow_frame_sync_sink_event(self->frame_sync, pad, event)
               : gst_fftflow_base_filter_sink_event(pad, parent, event);
}

static gboolean src_event(G_GNUC_UNUSED GstPad *pad, GstObject *parent, GstEvent *event)
{
    return gst_fftflow_frame_sync_src_event(((GstFftflowMath *)parent)->frame_sync, event);
}

static gboolean operand_query(GstPad *pad, GstObject *parent, GstQuery *query)
{
    if (GST_QUERY_TYPE(query) == GST_QUERY_ALLOCATION) {
        gst_query_add_allocation_meta(query, gst_fftflow_on_device_api_get_type(), NULL);
        return TRUE;
    }
    if (GST_QUERY_IS_SERIALIZED(query))
        return GST_QUERY_TYPE(query) == GST_QUERY_DRAIN;
    return gst_fftflow_base_filter_sink_query(pad, parent, query);
}

static void follow_pad_removal(GstElement *element)
{
    if (!has_operand_pad(element) && !gst_pad_is_active(GST_FFTFLOW_BASE_FILTER(element)->sinkpad))
        gst_util_set_object_arg(G_OBJECT(element), "operand", "constant");
}

static gboolean activate_sink(GstPad *pad, GstObject *parent, GstPadMode mode, gboolean active)
{
    GstFftflowMath *self = (GstFftflowMath *)parent;
    const gboolean is_input = pad == self->parent.sinkpad;

    if (mode != GST_PAD_MODE_PUSH)
        return FALSE;
    if (is_input && active)
        self->is_paired = has_operand_pad(GST_ELEMENT(self));
    if (self->is_paired || !is_input)
        gst_fftflow_frame_sync_set_active(self->frame_sync, pad, active);
    if (self->is_paired && is_input)
        follow_pad_removal(GST_ELEMENT(self));
    return TRUE;
}

static void set_sink_functions(GstPad *pad)
{
    gst_pad_set_activatemode_function(pad, activate_sink);
    gst_pad_set_chain_function(pad, chain);
    gst_pad_set_event_function(pad, sink_event);
}

static GstPad *request_new_pad(GstElement *element, GstPadTemplate *template,
                               G_GNUC_UNUSED const gchar *name, G_GNUC_UNUSED const GstCaps *caps)
{
    if (has_operand_pad(element) || gst_pad_is_active(GST_FFTFLOW_BASE_FILTER(element)->sinkpad)) {
        GST_WARNING_OBJECT(element, "there is one operand pad, to be requested before PAUSED");
        return NULL;
    }

    GstPad *pad = gst_pad_new_from_template(template, "operand");
    set_sink_functions(pad);
    gst_pad_set_query_function(pad, operand_query);
    GST_PAD_SET_ACCEPT_TEMPLATE(pad);
    gst_util_set_object_arg(G_OBJECT(element), "operand", "stream");
    gst_element_add_pad(element, pad);
    return pad;
}

/* A running stream takes this as the operand's end. */
static void release_pad(GstElement *element, GstPad *pad)
{
    gst_pad_set_active(pad, FALSE);
    gst_element_remove_pad(element, pad);
    follow_pad_removal(element);
}

static void constructed(GObject *object)
{
    GstFftflowBaseFilter *filter = GST_FFTFLOW_BASE_FILTER(object);

    G_OBJECT_CLASS(gst_fftflow_math_parent_class)->constructed(object);
    set_sink_functions(filter->sinkpad);
    gst_pad_set_event_function(filter->srcpad, src_event);
}

static void finalize(GObject *object)
{
    gst_fftflow_frame_sync_free(((GstFftflowMath *)object)->frame_sync);
    G_OBJECT_CLASS(gst_fftflow_math_parent_class)->finalize(object);
}

static const GstFftflowDescription description = {
    .name = "Complex arithmetic",
    .kind = "Filter/Effect/Audio",
    .summary = "Combines spectra with a constant or with a second stream",
    .sink_caps = GST_FFTFLOW_COMPLEX_SPECTRUM_CAPS,
    .src_caps = GST_FFTFLOW_COMPLEX_SPECTRUM_CAPS,
};

static void gst_fftflow_math_class_init(GstFftflowMathClass *klass)
{
    GstElementClass *element_class = GST_ELEMENT_CLASS(klass);

    G_OBJECT_CLASS(klass)->constructed = constructed;
    G_OBJECT_CLASS(klass)->finalize = finalize;
    element_class->request_new_pad = request_new_pad;
    element_class->release_pad = release_pad;
    /* A link that names no pad tries only the first template once the sink pad is taken. */
    gst_element_class_add_static_pad_template(element_class, &operand_template);
    gst_fftflow_class_describe(klass, &description);
    gst_fftflow_base_filter_class_set_stage(klass, gst_fftflow_stage_type_find("math"));
}

static void gst_fftflow_math_init(GstFftflowMath *self)
{
    self->frame_sync = gst_fftflow_frame_sync_new(&self->parent);
}
