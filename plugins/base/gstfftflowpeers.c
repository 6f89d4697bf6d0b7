/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/gstfftflowpeers.h"

#include <gst/audio/audio.h>

#include "base/gstfftflowmessages.h"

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

typedef gboolean (*ElementTest)(GstElement *element);

typedef struct {
    ElementTest test;
    ElementTest ends; /* whether to look no further than an element; may be NULL */
    GHashTable *seen; /* of pads, since a pipeline may have a loop */
} Search;

static gboolean follow_link(GstPad *pad, gpointer data)
{
    const Search *search = data;
    g_autoptr(GstPad) peer = gst_pad_get_peer(pad);
    g_autoptr(GstElement) element = peer ? gst_pad_get_parent_element(peer) : NULL;

    if (!peer || !g_hash_table_add(search->seen, peer))
        return FALSE;
    if (element && search->ends && search->ends(element))
        return FALSE;
    return (element && search->test(element)) || gst_pad_forward(peer, follow_link, data);
}

/* Whether any element on the far side of `pad` passes the test. */
static gboolean leads_to(GstPad *pad, ElementTest test, ElementTest ends)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    Search search = {test, ends, seen};

    return follow_link(pad, &search);
}

static gboolean has_branches(GstElement *element)
{
    GST_OBJECT_LOCK(element);
    const gboolean splits = element->numsrcpads > 1;
    GST_OBJECT_UNLOCK(element);
    return splits;
}

gboolean gst_fftflow_upstream_has_branch(GstPad *sinkpad)
{
    return leads_to(sinkpad, has_branches, NULL);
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

/* No query tells this before the pipeline has prerolled, so it follows the links. */
gboolean gst_fftflow_downstream_is_clocked(GstPad *srcpad)
{
    return leads_to(srcpad, waits_for_clock, NULL);
}

/* A resampler takes the rate as it is written, as an encoder does. */
static gboolean rounds_rate(GstElement *element)
{
    GstElementFactory *factory = gst_element_get_factory(element);

    return factory &&
           (g_str_equal(GST_OBJECT_NAME(factory), "audioresample") ||
            gst_element_factory_list_is_type(factory, GST_ELEMENT_FACTORY_TYPE_ENCODER |
                                                          GST_ELEMENT_FACTORY_TYPE_MUXER));
}

static gboolean is_ours(GstElement *element)
{
    return g_str_has_prefix(G_OBJECT_TYPE_NAME(element), "GstFftflow");
}

void gst_fftflow_warn_of_rounded_rate(GstPad *srcpad, const GstFftflowInfo *output)
{
    if (output->rate_d == 1 || !leads_to(srcpad, rounds_rate, is_ours))
        return;
    GST_ELEMENT_WARNING(
        GST_PAD_PARENT(srcpad), STREAM, FORMAT,
        ("Downstream knows only whole rates, and rounds this one of %.12g Hz: put "
         "fftflowresample with a whole `to` before it, or write .npy with fftflowsink",
         output->stream.rate),
        (NULL));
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

gboolean gst_fftflow_downstream_wants_floats(GstPad *srcpad, fftflow_format format)
{
    g_autoptr(GstQuery) query = query_new(WANTS_FLOATS);

    gst_structure_set(gst_query_writable_structure(query), "format", G_TYPE_INT, format, NULL);
    return gst_pad_peer_query(srcpad, query);
}

gboolean gst_fftflow_query_is_wants_floats(GstQuery *query, fftflow_format *format)
{
    gint number = 0;

    if (!query_has_name(query, WANTS_FLOATS))
        return FALSE;
    gst_structure_get_int(gst_query_get_structure(query), "format", &number);
    if (format)
        *format = (fftflow_format)number;
    return TRUE;
}

GstAudioFormat gst_fftflow_upstream_original_format(GstPad *sinkpad, const GstFftflowInfo *input)
{
    if (!input->source_format)
        return input->format;

    /* A capsfilter on the way may have asked for floats. */
    g_autoptr(GstCaps) original =
        gst_caps_new_simple("audio/x-raw", "format", G_TYPE_STRING,
                            gst_audio_format_to_string(input->source_format), NULL);
    g_autoptr(GstCaps) possible = gst_pad_peer_query_caps(sinkpad, original);
    return gst_caps_is_empty(possible) ? input->format : input->source_format;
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
