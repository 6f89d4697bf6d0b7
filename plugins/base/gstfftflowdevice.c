/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/gstfftflowdevice.h"

#include "base/gstfftflowmessages.h"

#define CONTEXT_TYPE "fftflow.device"

struct _GstFftflowDevice {
    GObject parent;
    fftflow_device *handle;
};

G_DEFINE_TYPE(GstFftflowDevice, gst_fftflow_device, G_TYPE_OBJECT)

/* From "BACKEND:INDEX" to a GWeakRef, so that many pipelines share one set of threads. */
static GHashTable *open_devices;
static GMutex open_devices_lock;

static void gst_fftflow_device_finalize(GObject *object)
{
    fftflow_device_unref(GST_FFTFLOW_DEVICE(object)->handle);
    G_OBJECT_CLASS(gst_fftflow_device_parent_class)->finalize(object);
}

static void gst_fftflow_device_class_init(GstFftflowDeviceClass *klass)
{
    G_OBJECT_CLASS(klass)->finalize = gst_fftflow_device_finalize;
}

static void gst_fftflow_device_init(G_GNUC_UNUSED GstFftflowDevice *self)
{
}

fftflow_device *gst_fftflow_device_get_handle(GstFftflowDevice *self)
{
    return self->handle;
}

static GstFftflowDevice *open_shared(const fftflow_device_settings *settings, GError **error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&open_devices_lock);
    const gchar *backend = settings->backend ? settings->backend : g_getenv("FFTFLOW_BACKEND");
    g_autofree gchar *key =
        g_strdup_printf("%s:%u", backend ? backend : "auto", (guint)settings->index);
    fftflow_device *handle = NULL;

    if (!open_devices)
        open_devices = g_hash_table_new(g_str_hash, g_str_equal);

    GWeakRef *known = g_hash_table_lookup(open_devices, key);
    GstFftflowDevice *self = known ? g_weak_ref_get(known) : NULL;
    if (self)
        return self;
    if (!gst_fftflow_check(fftflow_device_open(settings, &handle), error))
        return NULL;

    self = g_object_new(GST_TYPE_FFTFLOW_DEVICE, NULL);
    self->handle = handle;
    if (!known) {
        known = g_new0(GWeakRef, 1);
        g_hash_table_insert(open_devices, g_steal_pointer(&key), known);
    }
    g_weak_ref_set(known, self);
    return self;
}

static GstFftflowDevice *from_context(GstElement *element, const gchar *backend, gint index)
{
    g_autoptr(GstContext) context = gst_element_get_context(element, CONTEXT_TYPE);
    g_autoptr(GstFftflowDevice) self = NULL;

    if (!context || !gst_structure_get(gst_context_get_structure(context), "device",
                                       GST_TYPE_FFTFLOW_DEVICE, &self, NULL))
        return NULL;

    const fftflow_device_info *info = fftflow_device_get_info(self->handle);
    if (backend && !g_str_equal(backend, "auto") && !g_str_equal(backend, info->backend))
        return NULL;
    return index < 0 || (guint64)index == info->index ? g_steal_pointer(&self) : NULL;
}

static gboolean ask_peer(GstElement *element, GstPad *pad, G_GNUC_UNUSED gpointer user)
{
    g_autoptr(GstQuery) query = gst_query_new_context(CONTEXT_TYPE);
    GstContext *context = NULL;

    if (gst_pad_peer_query(pad, query))
        gst_query_parse_context(query, &context);
    if (context)
        gst_element_set_context(element, context);
    return context == NULL;
}

static void offer(GstElement *element, GstFftflowDevice *self)
{
    GstContext *context = gst_context_new(CONTEXT_TYPE, FALSE);

    gst_structure_set(gst_context_writable_structure(context), "device", GST_TYPE_FFTFLOW_DEVICE,
                      self, NULL);
    gst_element_set_context(element, context);
    gst_element_post_message(element, gst_message_new_have_context(GST_OBJECT(element), context));
}

static GstFftflowDevice *obtain(GstElement *element, const gchar *backend, gint index)
{
    GstFftflowDevice *self = from_context(element, backend, index);

    if (!self) {
        gst_element_foreach_pad(element, ask_peer, NULL);
        self = from_context(element, backend, index);
    }
    if (!self) {
        gst_element_post_message(element,
                                 gst_message_new_need_context(GST_OBJECT(element), CONTEXT_TYPE));
        self = from_context(element, backend, index);
    }
    if (self)
        return self;

    g_autoptr(GError) error = NULL;
    GQueue notices = G_QUEUE_INIT;
    const fftflow_device_settings settings = {.backend = backend,
                                              .index = (uint64_t)MAX(index, 0),
                                              .listener = gst_fftflow_notices_listener(&notices)};
    self = open_shared(&settings, &error);
    gst_fftflow_notices_post(&notices, element);
    if (self)
        offer(element, self);
    else
        gst_fftflow_post_error(element, error);
    return self;
}

GstFftflowDevice *gst_fftflow_device_obtain(GstElement *element)
{
    g_autofree gchar *backend = NULL;
    gint index = -1;

    g_object_get(element, "backend", &backend, "device", &index, NULL);
    return obtain(element, backend, index);
}

gboolean gst_fftflow_device_offer_if_named(GstElement *element)
{
    g_autofree gchar *backend = NULL;
    gint index = -1;

    g_object_get(element, "backend", &backend, "device", &index, NULL);
    if (!backend && index < 0)
        return TRUE;

    g_autoptr(GstFftflowDevice) self = obtain(element, backend, index);
    return self != NULL;
}

gboolean gst_fftflow_device_answer_query(GstElement *element, GstQuery *query)
{
    const gchar *type = NULL;

    if (!gst_query_parse_context_type(query, &type) || !g_str_equal(type, CONTEXT_TYPE))
        return FALSE;

    g_autoptr(GstContext) context = gst_element_get_context(element, CONTEXT_TYPE);
    if (context)
        gst_query_set_context(query, context);
    return context != NULL;
}
