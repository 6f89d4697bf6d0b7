/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/gstfftflowmetadata.h"

#define NAME "fftflow-metadata"

static GType metadata_type(void)
{
    static gsize type;

    if (g_once_init_enter(&type))
        g_once_init_leave(&type, g_boxed_type_register_static(
                                     "GstFftflowMetadata", (GBoxedCopyFunc)fftflow_metadata_ref,
                                     (GBoxedFreeFunc)fftflow_metadata_unref));
    return type;
}

GstEvent *gst_fftflow_event_new_metadata(fftflow_metadata *metadata)
{
    return gst_event_new_custom(
        GST_EVENT_CUSTOM_DOWNSTREAM_STICKY,
        gst_structure_new(NAME, "metadata", metadata_type(), metadata, NULL));
}

gboolean gst_fftflow_event_is_metadata(GstEvent *event)
{
    return GST_EVENT_TYPE(event) == GST_EVENT_CUSTOM_DOWNSTREAM_STICKY &&
           gst_event_has_name(event, NAME);
}

/* Borrowed, or NULL. */
static gpointer get_field(GstEvent *event, const gchar *name, GType type)
{
    const GValue *value = gst_structure_get_value(gst_event_get_structure(event), name);

    return value && G_VALUE_HOLDS(value, type) ? g_value_get_boxed(value) : NULL;
}

static const uint64_t *read_origins(GBytes *origins, gsize *count)
{
    gsize size = 0;
    const uint64_t *data = origins ? g_bytes_get_data(origins, &size) : NULL;

    *count = size / sizeof *data;
    return data;
}

GstEvent *gst_fftflow_event_remap_metadata(GstEvent *event, GBytes *origins)
{
    gsize old_count = 0;
    gsize count = 0;
    const uint64_t *old = read_origins(get_field(event, "origins", G_TYPE_BYTES), &old_count);
    const uint64_t *change = read_origins(origins, &count);
    uint64_t *both = g_new(uint64_t, count);

    for (gsize i = 0; i < count; i++)
        both[i] = !old                                      ? change[i]
                  : change[i] > 0 && change[i] <= old_count ? old[change[i] - 1]
                                                            : 0;

    g_autoptr(GBytes) bytes = g_bytes_new_take(both, count * sizeof *both);
    GstEvent *copy = gst_event_copy(event);
    gst_structure_set(gst_event_writable_structure(copy), "origins", G_TYPE_BYTES, bytes, NULL);
    return copy;
}

void gst_fftflow_event_parse_metadata(GstEvent *event, fftflow_write_settings *settings)
{
    static const uint64_t mixes[FFTFLOW_MAX_CHANNELS];
    gsize count = 0;
    const uint64_t *origins = read_origins(get_field(event, "origins", G_TYPE_BYTES), &count);

    settings->metadata = get_field(event, "metadata", metadata_type());
    /* A stock element may have changed the channels since. */
    settings->channel_origins = !origins || count == settings->stream.channels ? origins : mixes;
}
