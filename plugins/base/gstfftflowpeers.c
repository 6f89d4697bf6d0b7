/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/gstfftflowpeers.h"

#include <gst/audio/audio.h>

#define WANTS_FLOATS "fftflow-wants-floats"
#define BUFFER_TIME "fftflow-buffer-time"

gboolean gst_fftflow_upstream_is_live(GstPad *sinkpad)
{
    g_autoptr(GstQuery) query = gst_query_new_latency();
    gboolean is_live = FALSE;

    if (gst_pad_peer_query(sinkpad, query))
        gst_query_parse_latency(query, &is_live, NULL, NULL);
    return is_live;
}

static gboolean leads_to_branch(GstPad *sinkpad, gpointer seen)
{
    g_autoptr(GstPad) peer = gst_pad_get_peer(sinkpad);
    g_autoptr(GstElement) element = peer ? gst_pad_get_parent_element(peer) : NULL;
    gboolean splits = FALSE;

    if (!peer || !g_hash_table_add(seen, peer))
        return FALSE;
    if (element) {
        GST_OBJECT_LOCK(element);
        splits = element->numsrcpads > 1;
        GST_OBJECT_UNLOCK(element);
    }
    return splits || gst_pad_forward(peer, leads_to_branch, seen);
}

gboolean gst_fftflow_upstream_has_branch(GstPad *sinkpad)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);

    return leads_to_branch(sinkpad, seen);
}

/* A sound card takes samples at its own pace, whatever `sync` says. */
static gboolean waits_for_clock(GstElement *element)
{
    const GParamSpec *spec = g_object_class_find_property(G_OBJECT_GET_CLASS(element), "sync");
    gboolean sync = FALSE;

    if (!GST_IS_BIN(element) && spec && spec->value_type == G_TYPE_BOOLEAN)
        g_object_get(element, "sync", &sync, NULL);
    return sync || GST_IS_AUDIO_BASE_SINK(element);
}

/* `seen` holds the pads that have been followed, since a pipeline may have a loop. */
static gboolean leads_to_clock(GstPad *srcpad, gpointer seen)
{
    g_autoptr(GstPad) peer = gst_pad_get_peer(srcpad);
    g_autoptr(GstElement) element = peer ? gst_pad_get_parent_element(peer) : NULL;

    if (!peer || !g_hash_table_add(seen, peer))
        return FALSE;
    return (element && waits_for_clock(element)) || gst_pad_forward(peer, leads_to_clock, seen);
}

/* No query tells this before the pipeline has prerolled, so it follows the links. */
gboolean gst_fftflow_downstream_is_clocked(GstPad *srcpad)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);

    return leads_to_clock(srcpad, seen);
}

static GstQuery *query_new(const gchar *name)
{
    return gst_query_new_custom(GST_QUERY_CUSTOM, gst_structure_new_empty(name));
}

static gboolean query_has_name(GstQuery *query, const gchar *name)
{
    const GstStructure *fields =
        GST_QUERY_TYPE(query) == GST_QUERY_CUSTOM ? gst_query_get_structure(query) : NULL;

    return fields && gst_structure_has_name(fields, name);
}

gboolean gst_fftflow_downstream_wants_floats(GstPad *srcpad)
{
    g_autoptr(GstQuery) query = query_new(WANTS_FLOATS);

    return gst_pad_peer_query(srcpad, query);
}

gboolean gst_fftflow_query_is_wants_floats(GstQuery *query)
{
    return query_has_name(query, WANTS_FLOATS);
}

GstClockTime gst_fftflow_upstream_buffer_time(GstPad *sinkpad)
{
    g_autoptr(GstQuery) query = query_new(BUFFER_TIME);
    GstClockTime time = 0;

    if (gst_pad_peer_query(sinkpad, query))
        gst_structure_get_uint64(gst_query_get_structure(query), "time", &time);
    return time;
}

gboolean gst_fftflow_query_answer_buffer_time(GstQuery *query, GstClockTime time)
{
    if (!query_has_name(query, BUFFER_TIME))
        return FALSE;
    gst_structure_set(gst_query_writable_structure(query), "time", G_TYPE_UINT64, time, NULL);
    return TRUE;
}
