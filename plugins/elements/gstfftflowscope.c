/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A scrolling spectrogram: a bin of fftflowstft, fftflowmel and a renderer. */
#include "base/gstfftflowcaps.h"
#include "base/gstfftflowclass.h"
#include "base/gstfftflowparams.h"
#include "elements/gstfftflowelements.h"
#include "elements/gstfftflowrenderer.h"

typedef struct {
    GstBin parent;
    GstElement *stft;
    GstElement *levels;
    GstElement *renderer;
} GstFftflowScope;

typedef GstBinClass GstFftflowScopeClass;

G_DEFINE_TYPE(GstFftflowScope, gst_fftflow_scope, GST_TYPE_BIN)

static gboolean has_property(GstElement *child, const GParamSpec *spec)
{
    return g_object_class_find_property(G_OBJECT_GET_CLASS(child), spec->name) != NULL;
}

static void set_property(GObject *object, G_GNUC_UNUSED guint id, const GValue *value,
                         GParamSpec *spec)
{
    GstFftflowScope *self = (GstFftflowScope *)object;
    GstElement *children[] = {self->stft, self->levels, self->renderer};

    for (gsize i = 0; i < G_N_ELEMENTS(children); i++)
        if (has_property(children[i], spec))
            g_object_set_property(G_OBJECT(children[i]), spec->name, value);
}

static void get_property(GObject *object, G_GNUC_UNUSED guint id, GValue *value, GParamSpec *spec)
{
    GstFftflowScope *self = (GstFftflowScope *)object;
    GstElement *owner = has_property(self->stft, spec) ? self->stft : self->renderer;

    g_object_get_property(G_OBJECT(owner), spec->name, value);
}

static GParamSpec *stft_spec_new(const gchar *name)
{
    return gst_fftflow_param_spec_new("stft", gst_fftflow_param_find("stft", name));
}

static void install_properties(GObjectClass *klass)
{
    GParamSpec *specs[] = {
        gst_fftflow_backend_spec_new(), gst_fftflow_device_spec_new(),
        gst_fftflow_iq_spec_new(),      gst_fftflow_low_latency_spec_new(),
        stft_spec_new("fft-size"),      stft_spec_new("hop"),
        gst_fftflow_top_spec_new(),     gst_fftflow_range_spec_new(),
        gst_fftflow_axis_spec_new(),
    };

    for (guint i = 0; i < G_N_ELEMENTS(specs); i++)
        g_object_class_install_property(klass, i + 1, specs[i]);
}

static const GstFftflowDescription description = {
    .name = "Spectrogram",
    .kind = "Visualization",
    .summary = "Draws a signal's spectrogram as scrolling video",
    .sink_caps = GST_FFTFLOW_SIGNAL_CAPS,
    .src_caps = GST_FFTFLOW_VIDEO_CAPS,
};

static void gst_fftflow_scope_class_init(GstFftflowScopeClass *klass)
{
    gst_fftflow_class_describe(klass, &description);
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

static GType stage_element(const gchar *name)
{
    return gst_fftflow_stage_element_get_type(gst_fftflow_stage_type_find(name));
}

static void gst_fftflow_scope_init(GstFftflowScope *self)
{
    self->stft = g_object_new(stage_element("stft"), "name", "stft", NULL);
    self->levels =
        g_object_new(stage_element("mel"), "name", "levels", "mel", 0, "db-floor", -300.0, NULL);
    self->renderer = g_object_new(GST_TYPE_FFTFLOW_RENDERER, "name", "renderer", NULL);
    gst_util_set_object_arg(G_OBJECT(self->levels), "values", "db");
    gst_bin_add_many(GST_BIN(self), self->stft, self->levels, self->renderer, NULL);
    gst_element_link_many(self->stft, self->levels, self->renderer, NULL);
    expose_pad(GST_ELEMENT(self), self->stft, "sink");
    expose_pad(GST_ELEMENT(self), self->renderer, "src");
}
