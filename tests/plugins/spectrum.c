/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* fftflowspectrum, side by side with GStreamer's spectrum. */
#include "rig.h"

#define TOLERANCE 0.01

static const struct {
    const char *source;
    const char *caps;
    const char *settings;
    guint messages;
} cases[] = {
    {"wave=white-noise", "format=S16LE,channels=2", "", 4},
    {"wave=sine", "format=F32LE,channels=1", "bands=513 threshold=-80", 4},
    {"wave=pink-noise", "format=S24LE,channels=2", "multi-channel=true bands=20 threshold=-120", 4},
    {"wave=white-noise", "format=S32LE,channels=2", "interval=10010000 bands=2", 46},
    {"wave=white-noise", "format=F64LE,channels=2", "interval=3333333 bands=257 threshold=-90",
     139},
    {"wave=white-noise", "format=S16LE,channels=1", "interval=5750000 threshold=-90", 80},
    {"wave=white-noise volume=1e-6", "format=F32LE,channels=1", "threshold=-200", 4},
    {"wave=silence", "format=S16LE,channels=2", "threshold=-1000", 4},
    {"wave=white-noise", "format=F32LE,channels=2", "message-phase=true multi-channel=true", 4},
    {"wave=white-noise", "format=S16LE,channels=2", "message-phase=true message-magnitude=false",
     4},
    {"wave=sine timestamp-offset=7000000000", "format=F32LE,channels=1", "post-messages=false", 0},
};

static GstBusSyncReply keep_message(G_GNUC_UNUSED GstBus *bus, GstMessage *message, gpointer user)
{
    if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ELEMENT)
        g_ptr_array_add(user, gst_message_ref(message));
    return GST_BUS_PASS;
}

static GPtrArray *listen_to(Rig *rig)
{
    GPtrArray *messages = g_ptr_array_new_with_free_func((GDestroyNotify)gst_mini_object_unref);

    gst_bus_set_sync_handler(rig->bus, keep_message, messages, NULL);
    return messages;
}

/* NOLINTNEXTLINE(misc-no-recursion): arrays hold arrays */
static void assert_alike(const GValue *ours, const GValue *theirs)
{
    ck_assert_str_eq(G_VALUE_TYPE_NAME(ours), G_VALUE_TYPE_NAME(theirs));
    if (GST_VALUE_HOLDS_LIST(theirs)) {
        ck_assert_uint_eq(gst_value_list_get_size(ours), gst_value_list_get_size(theirs));
        for (guint i = 0; i < gst_value_list_get_size(theirs); i++)
            assert_alike(gst_value_list_get_value(ours, i), gst_value_list_get_value(theirs, i));
    } else if (GST_VALUE_HOLDS_ARRAY(theirs)) {
        ck_assert_uint_eq(gst_value_array_get_size(ours), gst_value_array_get_size(theirs));
        for (guint i = 0; i < gst_value_array_get_size(theirs); i++)
            assert_alike(gst_value_array_get_value(ours, i), gst_value_array_get_value(theirs, i));
    } else if (G_VALUE_HOLDS_FLOAT(theirs)) {
        ck_assert_double_eq_tol(g_value_get_float(ours), g_value_get_float(theirs), TOLERANCE);
    } else {
        ck_assert_uint_eq(g_value_get_uint64(ours), g_value_get_uint64(theirs));
    }
}

/* Both elements are on one thread, so each has posted all for a buffer before the other starts. */
static void assert_same_messages(GPtrArray *messages, guint count)
{
    GQueue ours = G_QUEUE_INIT;

    ck_assert_uint_eq(messages->len, 2 * count);
    for (guint i = 0; i < messages->len; i++) {
        const GstStructure *theirs = gst_message_get_structure(messages->pdata[i]);

        if (g_str_equal(GST_MESSAGE_SRC_NAME(messages->pdata[i]), "ours")) {
            g_queue_push_tail(&ours, messages->pdata[i]);
            continue;
        }
        const GstStructure *own = gst_message_get_structure(g_queue_pop_head(&ours));
        ck_assert_str_eq(gst_structure_get_name(own), gst_structure_get_name(theirs));
        ck_assert_int_eq(gst_structure_n_fields(own), gst_structure_n_fields(theirs));
        for (gint field = 0; field < gst_structure_n_fields(theirs); field++) {
            const gchar *name = gst_structure_nth_field_name(theirs, field);
            assert_alike(gst_structure_get_value(own, name), gst_structure_get_value(theirs, name));
        }
    }
    ck_assert_uint_eq(ours.length, 0);
}

START_TEST(the_messages_equal_those_of_spectrum)
{
    g_autoptr(Rig) rig =
        rig_new_pipeline("audiotestsrc num-buffers=20 %s ! audio/x-raw,rate=44100,%s ! "
                         "fftflowspectrum name=ours %s ! spectrum %s ! fakesink",
                         cases[_i].source, cases[_i].caps, cases[_i].settings, cases[_i].settings);
    g_autoptr(GPtrArray) messages = listen_to(rig);

    rig_assert_plays(rig);
    assert_same_messages(messages, cases[_i].messages);
}
END_TEST

START_TEST(both_follow_jumps_and_new_settings_alike)
{
    g_autofree double *x = reference_noise(3 * 10000, 1);
    g_autoptr(Rig) rig = rig_new(FALSE, "fftflowspectrum name=ours ! spectrum name=theirs");
    g_autoptr(GPtrArray) messages = listen_to(rig);

    rig_start(rig, RATE, 2);
    rig_push(rig, x, 4900, 441);
    rig->position = RATE;

    GstBuffer *after_jump = rig_buffer(rig, x, 7000);
    GST_BUFFER_FLAG_SET(after_jump, GST_BUFFER_FLAG_DISCONT);
    ck_assert_int_eq(gst_harness_push(rig->harness, after_jump), GST_FLOW_OK);
    g_object_set(rig_element(rig, "ours"), "bands", 40, NULL);
    g_object_set(rig_element(rig, "theirs"), "bands", 40, NULL);
    rig_push(rig, x, 10000, 441);
    rig_set_caps(rig, 8000, 1);
    rig_push(rig, x, 2000, 441);
    assert_same_messages(messages, 6);
}
END_TEST

START_TEST(the_properties_equal_those_of_spectrum)
{
    g_autoptr(Rig) rig = rig_new(FALSE, "fftflowspectrum name=ours ! spectrum name=theirs");
    guint count = 0;
    g_autofree GParamSpec **specs =
        g_object_class_list_properties(G_OBJECT_GET_CLASS(rig_element(rig, "theirs")), &count);

    for (guint i = 0; i < count; i++) {
        g_auto(GValue) ours = G_VALUE_INIT;
        g_auto(GValue) theirs = G_VALUE_INIT;

        g_object_get_property(G_OBJECT(rig_element(rig, "ours")), specs[i]->name, &ours);
        g_object_get_property(G_OBJECT(rig_element(rig, "theirs")), specs[i]->name, &theirs);
        if (specs[i]->owner_type != GST_TYPE_OBJECT)
            ck_assert_msg(gst_value_compare(&ours, &theirs) == GST_VALUE_EQUAL, "%s",
                          specs[i]->name);
    }
}
END_TEST

/* Each channel has a tone at a bin's centre, which a Hamming window lowers to 0.53836 / 2. */
START_TEST(a_thousand_channels_pass_and_are_told_apart)
{
    const guint channels = 1024;
    const size_t frames = 480;
    g_autofree double *x = g_new(double, frames *channels);
    g_autoptr(Rig) rig =
        rig_new(FALSE, "fftflowspectrum multi-channel=true bands=33 interval=10000000");
    g_autoptr(GPtrArray) messages = listen_to(rig);

    for (size_t frame = 0; frame < frames; frame++)
        for (size_t channel = 0; channel < channels; channel++)
            x[frame * channels + channel] =
                (float)cos(2 * G_PI * (double)(frame * (2 + channel % 29)) / 64);
    rig_start(rig, RATE, channels);

    /* The cut falls within a frame. */
    g_autoptr(GstBuffer) whole = rig_buffer(rig, x, frames);
    gst_harness_push(rig->harness, gst_buffer_copy_region(whole, GST_BUFFER_COPY_ALL, 0, 5000));
    gst_harness_push(rig->harness, gst_buffer_copy_region(whole, GST_BUFFER_COPY_ALL, 5000, -1));
    rig_assert_values(rig, x, frames * channels, 0);
    ck_assert_uint_eq(messages->len, 1);

    const GValue *all =
        gst_structure_get_value(gst_message_get_structure(messages->pdata[0]), "magnitude");
    ck_assert_uint_eq(gst_value_array_get_size(all), channels);
    for (guint channel = 0; channel < channels; channel++) {
        const GValue *level =
            gst_value_array_get_value(gst_value_array_get_value(all, channel), 2 + channel % 29);
        ck_assert_double_eq_tol(g_value_get_float(level), 20 * log10(0.53836 / 2), TOLERANCE);
    }
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = rig_suite("spectrum");

    /* Else its caps look leaked. */
    gst_object_unref(gst_element_factory_make("spectrum", NULL));
    rig_add(suite, the_messages_equal_those_of_spectrum, G_N_ELEMENTS(cases));
    rig_add(suite, both_follow_jumps_and_new_settings_alike, 1);
    rig_add(suite, the_properties_equal_those_of_spectrum, 1);
    rig_add(suite, a_thousand_channels_pass_and_are_told_apart, 1);
    return suite;
}
