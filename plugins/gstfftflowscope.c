/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A scrolling spectrogram: a bin of fftflowstft, fftflowmel and a painter. */
#include "gstfftflowdevice.h"
#include "gstfftflowelements.h"
#include "gstfftflowinfo.h"
#include "gstfftflowpainter.h"
#include "gstfftflowparams.h"

enum {
    PROP_TOP = 1,
    PROP_RANGE,
    PROP_AXIS,
    PROP_BACKEND,
    PROP_DEVICE,
    PROP_IQ,
    PROP_LOW_LATENCY,
    PROP_FIRST_OF_STFT,
};

typedef struct {
    GstBin parent;
    GstElement *stft;
    GstElement *levels;
    GstElement *painter;
} GstFftflowScope;

typedef GstBinClass GstFftflowScopeClass;

G_DEFINE_TYPE(GstFftflowScope, gst_fftflow_scope, GST_TYPE_BIN)

static GObject *owner_of(GObject *object, guint id)
{
    GstFftflowScope *self = (GstFftflowScope *)object;
    return G_OBJECT(id <= PROP_AXIS ? self->painter : self->stft);
}

static void set_property(GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
    g_object_set_property(owner_of(object, id), spec->name, value);
    if (id == PROP_BACKEND || id == PROP_DEVICE || id == PROP_LOW_LATENCY)
        g_object_set_property(G_OBJECT(((GstFftflowScope *)object)->levels), spec->name, value);
}

static void get_property(GObject *object, guint id, GValue *value, GParamSpec *spec)
{
    g_object_get_property(owner_of(object, id), spec->name, value);
}

static void install_properties(GObjectClass *klass)
{
    const GParamFlags flags = G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_READY;
    const fftflow_param *param = NULL;

    gst_fftflow_painter_install_properties(klass, PROP_TOP);
    gst_fftflow_device_install_properties(klass, PROP_BACKEND, PROP_DEVICE);
    g_object_class_install_property(
        klass, PROP_IQ,
        g_param_spec_boolean("iq", "IQ", "Read channel pairs as I and Q", FALSE, flags));
    g_object_class_install_property(
        klass, PROP_LOW_LATENCY,
        g_param_spec_boolean("low-latency", "Low latency",
                             "Work in short blocks even where the source is not live", FALSE,
                             flags));
    for (guint i = 0; (param = fftflow_stage_param("stft", i)); i++)
        if (g_str_equal(param->name, "fft-size") || g_str_equal(param->name, "hop"))
            g_object_class_install_property(klass, PROP_FIRST_OF_STFT + i,
                                            gst_fftflow_param_spec_new("stft", param));
}

static void gst_fftflow_scope_class_init(GstFftflowScopeClass *klass)
{
    static GstStaticPadTemplate pads[] = {
        GST_STATIC_PAD_TEMPLATE("sink", GST_PAD_SINK, GST_PAD_ALWAYS,
                                GST_STATIC_CAPS(GST_FFTFLOW_SIGNAL_CAPS)),
        GST_STATIC_PAD_TEMPLATE("src", GST_PAD_SRC, GST_PAD_ALWAYS,
                                GST_STATIC_CAPS(GST_FFTFLOW_VIDEO_CAPS)),
    };
    GstElementClass *element_class = GST_ELEMENT_CLASS(klass);

    gst_element_class_set_static_metadata(element_class, "Spectrogram", "Visualization",
                                          "Draws a signal's spectrogram as scrolling video",
                                          GST_FFTFLOW_AUTHOR);
    gst_element_class_add_static_pad_template(element_class, &pads[0]);
    gst_element_class_add_static_pad_template(element_class, &pads[1]);
    G_OBJECT_CLASS(klass)->set_property = set_property;
    G_OBJECT_CLASS(klass)->get_property = get_property;
    install_properties(G_OBJECT_CLASS(klass));
}

static void expose_pad(GstElement *element, GstElement *child, const gchar *name)
{
    g_autoptr(GstPad) target = gst_element_get_static_pad(child, name);

    gst_element_add_pad(element, gst_ghost_pad_new_from_template(
                                     name, target, gst_element_get_pad_template(element, name)));
}

static void gst_fftflow_scope_init(GstFftflowScope *self)
{
    self->stft = g_object_new(gst_fftflow_stft_get_type(), "name", "stft", NULL);
    self->levels = g_object_new(gst_fftflow_mel_get_type(), "name", "levels", "mel", 0, NULL);
    self->painter = g_object_new(GST_TYPE_FFTFLOW_PAINTER, "name", "painter", NULL);
    gst_util_set_object_arg(G_OBJECT(self->levels), "values", "db");
    gst_bin_add_many(GST_BIN(self), self->stft, self->levels, self->painter, NULL);
    gst_element_link_many(self->stft, self->levels, self->painter, NULL);
    expose_pad(GST_ELEMENT(self), self->stft, "sink");
    expose_pad(GST_ELEMENT(self), self->painter, "src");
}
