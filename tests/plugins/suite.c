/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Starts GStreamer for a suite, and looks for leaks after each test. */
#include "rig.h"
#include "tsan.h"

#ifdef __SANITIZE_THREAD__
/* The leak tracer's one lock would order all threads, and so hide their races. */
static void start_gstreamer(void)
{
    gst_init(NULL, NULL);
    tsan_watch_mini_objects();
}

static void watch_leaks(G_GNUC_UNUSED TCase *group)
{
}
#else
static guint objects_before;

static void add_name(GString *names, const GValue *object)
{
    const GType type = G_VALUE_TYPE(object);
    gpointer item = g_value_peek_pointer(object);
    const gchar *detail = type == GST_TYPE_MESSAGE       ? GST_MESSAGE_TYPE_NAME(item)
                          : type == GST_TYPE_EVENT       ? GST_EVENT_TYPE_NAME(item)
                          : G_VALUE_HOLDS_OBJECT(object) ? GST_OBJECT_NAME(item)
                                                         : "";

    g_string_append_printf(names, " %s(%s)", g_type_name(type), detail);
}

static gchar *live_objects(guint *count)
{
    GList *tracers = gst_tracing_get_active_tracers();
    g_autoptr(GstStructure) found = NULL;

    ck_assert_msg(tracers, "GStreamer's leak tracer is missing");
    g_signal_emit_by_name(tracers->data, "get-live-objects", &found);
    g_list_free_full(tracers, gst_object_unref);

    const GValue *list = gst_structure_get_value(found, "live-objects-list");
    GString *names = g_string_new(NULL);
    *count = gst_value_list_get_size(list);
    for (guint i = 0; i < *count; i++) {
        const GstStructure *entry = gst_value_get_structure(gst_value_list_get_value(list, i));
        const GValue *object = gst_structure_get_value(entry, "object");

        /* The list has taken a reference from each object, which lives on. */
        if (G_VALUE_HOLDS_OBJECT(object))
            g_object_ref(g_value_get_object(object));
        else
            gst_mini_object_ref(g_value_get_boxed(object));
        /* The caps of pad templates are always there, and would crowd out the rest. */
        if (G_VALUE_TYPE(object) != GST_TYPE_CAPS && names->len < 800)
            add_name(names, object);
    }
    return g_string_free(names, FALSE);
}

static void count_objects(void)
{
    g_free(live_objects(&objects_before));
}

static void check_objects(void)
{
    guint count = 0;
    g_autofree gchar *names = live_objects(&count);

    ck_assert_msg(count <= objects_before, "%u leaked; alive, besides caps:%s",
                  count - objects_before, names);
}

static void start_gstreamer(void)
{
    /* Plugins stay loaded, and a task's thread lets go of it in its own time. */
    g_setenv("GST_TRACERS",
             "leaks(filters=\"GstElement,GstPad,GstBus,GstAllocator,GstBuffer,GstMemory,GstCaps,"
             "GstEvent,GstMessage,GstQuery,GstContext,GstSample\")",
             TRUE);
    gst_init(NULL, NULL);
}

static void watch_leaks(TCase *group)
{
    tcase_add_checked_fixture(group, count_objects, check_objects);
}
#endif

Suite *rig_suite(const char *name)
{
    start_gstreamer();
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);

    /* Else wavparse loads it within a test, and its caps look leaked. */
    g_autoptr(GstPlugin) finders = gst_plugin_load_by_name("typefindfunctions");
    g_autoptr(GError) error = NULL;
    g_autoptr(GstPlugin) plugin = gst_plugin_load_file(g_getenv("FFTFLOW_PLUGIN"), &error);
    g_assert_no_error(error);
    return suite_create(name);
}

void rig_add(Suite *suite, const TTest *test, int runs)
{
    TCase *group = tcase_create(test->name);

    watch_leaks(group);
    tcase_add_loop_test(group, test, 0, runs);
    suite_add_tcase(suite, group);
}
