/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs a whole graph in one chain. Each stage is a child, whose properties are its parameters. */
#include "base/gstfftflowbasefilter.h"
#include "base/gstfftflowcaps.h"
#include "elements/gstfftflowchild.h"
#include "elements/gstfftflowelements.h"

#define CAPS GST_FFTFLOW_SIGNAL_CAPS "; " GST_FFTFLOW_SPECTRUM_CAPS

enum {
    PROP_GRAPH = 1,
};

typedef struct {
    GstFftflowBaseFilter parent;
    GPtrArray *children; /* under the object lock; a new graph replaces the array whole */
} GstFftflowChain;

typedef GstFftflowBaseFilterClass GstFftflowChainClass;

static void child_proxy_init(GstChildProxyInterface *interface);

G_DEFINE_TYPE_WITH_CODE(GstFftflowChain, gst_fftflow_chain, GST_TYPE_FFTFLOW_BASE_FILTER,
                        G_IMPLEMENT_INTERFACE(GST_TYPE_CHILD_PROXY, child_proxy_init))

static GPtrArray *get_children(gpointer chain)
{
    GST_OBJECT_LOCK(chain);
    GPtrArray *children = g_ptr_array_ref(((GstFftflowChain *)chain)->children);
    GST_OBJECT_UNLOCK(chain);
    return children;
}

static guint get_children_count(GstChildProxy *proxy)
{
    g_autoptr(GPtrArray) children = get_children(proxy);
    return children->len;
}

static GObject *get_child_by_index(GstChildProxy *proxy, guint index)
{
    g_autoptr(GPtrArray) children = get_children(proxy);
    return index < children->len ? g_object_ref(children->pdata[index]) : NULL;
}

static void child_proxy_init(GstChildProxyInterface *interface)
{
    interface->get_children_count = get_children_count;
    interface->get_child_by_index = get_child_by_index;
}

/* The second stage of a type is called "convolve2", and so on. */
static gchar *name_stage(const fftflow_graph *graph, guint index)
{
    const fftflow_stage_info *info = fftflow_stage_get_info(fftflow_graph_get_stage(graph, index));
    guint nth = 1;

    for (guint i = 0; i < index; i++)
        nth += fftflow_stage_get_info(fftflow_graph_get_stage(graph, i)) == info;
    return nth > 1 ? g_strdup_printf("%s%u", info->name, nth) : g_strdup(info->name);
}

/* A child with the same name and place is kept, and so are its control bindings. */
static GPtrArray *make_children(GstFftflowChain *self, const fftflow_graph *graph, GPtrArray *old)
{
    GPtrArray *children = g_ptr_array_new_with_free_func(gst_object_unref);

    for (guint i = 0; graph && i < fftflow_graph_get_stage_count(graph); i++) {
        const fftflow_stage *stage = fftflow_graph_get_stage(graph, i);
        g_autofree gchar *name = name_stage(graph, i);
        GstObject *child =
            i < old->len && g_str_equal(GST_OBJECT_NAME(old->pdata[i]), name)
                ? gst_object_ref(old->pdata[i])
                : gst_fftflow_child_new(&self->parent, i, fftflow_stage_get_info(stage), name);

        gst_fftflow_child_read_stage(child, stage);
        g_ptr_array_add(children, child);
    }
    return children;
}

static void replace_children(GstFftflowChain *self, const fftflow_graph *graph)
{
    g_autoptr(GPtrArray) old = get_children(self);
    g_autoptr(GPtrArray) children = make_children(self, graph, old);

    GST_OBJECT_LOCK(self);
    g_autoptr(GPtrArray) replaced = g_steal_pointer(&self->children);
    self->children = g_ptr_array_ref(children);
    GST_OBJECT_UNLOCK(self);

    for (guint i = 0; i < old->len; i++) {
        if (g_ptr_array_find(children, old->pdata[i], NULL))
            continue;
        gst_object_unparent(old->pdata[i]);
        gst_child_proxy_child_removed(GST_CHILD_PROXY(self), old->pdata[i],
                                      GST_OBJECT_NAME(old->pdata[i]));
    }
    for (guint i = 0; i < children->len; i++)
        if (!g_ptr_array_find(old, children->pdata[i], NULL))
            gst_child_proxy_child_added(GST_CHILD_PROXY(self), children->pdata[i],
                                        GST_OBJECT_NAME(children->pdata[i]));
}

static void set_property(GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
    GstFftflowChain *self = (GstFftflowChain *)object;
    g_autoptr(GstFftflowSnapshot) snapshot = NULL;

    if (id != PROP_GRAPH)
        gst_fftflow_set_field(object, id, value, spec);
    else if (gst_fftflow_settings_set_graph(self->parent.settings, g_value_get_string(value),
                                            &snapshot))
        replace_children(self, snapshot ? gst_fftflow_snapshot_get_graph(snapshot) : NULL);
}

static void get_property(GObject *object, guint id, GValue *value, GParamSpec *spec)
{
    if (id == PROP_GRAPH)
        g_value_take_string(
            value, gst_fftflow_settings_get_graph(GST_FFTFLOW_BASE_FILTER(object)->settings));
    else
        gst_fftflow_get_field(object, id, value, spec);
}

static void dispose(GObject *object)
{
    replace_children((GstFftflowChain *)object, NULL);
    G_OBJECT_CLASS(gst_fftflow_chain_parent_class)->dispose(object);
}

static void finalize(GObject *object)
{
    g_ptr_array_unref(((GstFftflowChain *)object)->children);
    G_OBJECT_CLASS(gst_fftflow_chain_parent_class)->finalize(object);
}

static const GstFftflowDescription description = {
    .name = "Chain of stages",
    .kind = "Filter/Effect/Converter/Audio",
    .summary = "Runs any stages, given as one line of text, in one pass",
    .sink_caps = CAPS,
    .src_caps = CAPS,
};

static void gst_fftflow_chain_class_init(GstFftflowChainClass *klass)
{
    GObjectClass *object_class = G_OBJECT_CLASS(klass);

    object_class->set_property = set_property;
    object_class->get_property = get_property;
    object_class->dispose = dispose;
    object_class->finalize = finalize;
    gst_fftflow_class_describe(klass, &description);
    gst_fftflow_base_filter_class_set_stage(klass, NULL);
    g_object_class_install_property(
        object_class, PROP_GRAPH,
        g_param_spec_string("graph", "Graph",
                            "The stages, as in \"resample to=16000 ! stft fft-size=400\"", NULL,
                            GST_FFTFLOW_PARAM_PLAYING));
}

static void gst_fftflow_chain_init(GstFftflowChain *self)
{
    self->children = g_ptr_array_new();
}
