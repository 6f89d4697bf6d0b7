/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Among converters and players: caps, queries, and what travels with the sound. */
#include <gst/audio/audio.h>

#include "subjects.h"

#define TONE "audiotestsrc num-buffers=5 ! audio/x-raw,rate=48000"

static gint field_of(Rig *rig, const char *name)
{
    gint value = 0;

    ck_assert(gst_structure_get_int(rig_caps(rig), name, &value));
    return value;
}

START_TEST(a_converter_in_front_meets_what_downstream_wants)
{
    require_elements("audiotestsrc audioconvert audioresample");

    g_autofree gchar *subject = subject_line(_i / 2);
    g_autoptr(Rig) rig = rig_new_pipeline(
        TONE ",%s ! audioconvert ! audioresample ! %s ! audio/x-raw,channels=2,rate=32000 ! "
             "fakesink name=out",
        _i % 2 ? "channels=6,channel-mask=(bitmask)0x3f" : "channels=1", subject);

    rig_assert_plays(rig);
    ck_assert_int_eq(field_of(rig, "channels"), 2);
    ck_assert_uint_gt(rig->bytes, 0);
}
END_TEST

START_TEST(only_channel_counts_that_fit_the_filter_are_offered)
{
    static const struct {
        size_t filter_channels;
        const char *properties, *downstream;
        gint offered[4];
    } cases[] = {
        {2, "", "", {1, 2}},         {4, "", "", {1, 2, 4}},
        {4, "", ",channels=2", {2}}, {4, "", ",channels=4", {1, 4}},
        {6, "outputs=2", "", {3}},   {1, "", ",channels=7", {7}},
        {1000, "", "", {1, 1000}},   {2, "iq=true", "", {2, 4}},
    };
    g_autofree double *h = reference_noise(1000, 1);
    g_autoptr(Rig) rig = rig_new(FALSE, "fftflowconvolve ir=%s %s ! capsfilter caps=audio/x-raw%s",
                                 write_signal("ir.wav", h, 1, cases[_i].filter_channels, RATE),
                                 cases[_i].properties, cases[_i].downstream);
    g_autoptr(GstCaps) offered = gst_pad_peer_query_caps(rig->harness->srcpad, NULL);
    const gint *next = cases[_i].offered;

    for (gint channels = 1; channels <= 1100; channels++) {
        g_autoptr(GstCaps) caps =
            gst_caps_new_simple("audio/x-raw", "channels", G_TYPE_INT, channels, NULL);

        ck_assert_int_eq(gst_caps_can_intersect(offered, caps), channels == *next);
        next += channels == *next;
    }
}
END_TEST

START_TEST(a_converter_makes_the_nearest_of_counts_with_gaps)
{
    static const gint given[] = {1, 3, 6}, made[] = {1, 4, 5};

    require_elements("audiotestsrc audioconvert");

    g_autoptr(Rig) rig = rig_new_pipeline(
        TONE ",channels=%d,channel-mask=(bitmask)0x%x ! audioconvert ! fftflowconvolve taps=1 ! "
             "audio/x-raw,channels={1,4,5} ! fakesink name=out",
        given[_i], _i ? (1 << given[_i]) - 1 : 0);
    rig_assert_plays(rig);
    ck_assert_int_eq(field_of(rig, "channels"), made[_i]);
}
END_TEST

START_TEST(a_player_with_a_stereo_filter_plays_any_track)
{
    require_elements("playbin audiotestsrc audioconvert audioresample wavenc wavparse");

    const char *track = test_temp_path("track.wav");
    const char *ir = write_signal("ir.wav", (const double[]){0.5, 0.25}, 1, 2, RATE);
    g_autoptr(Rig) making =
        rig_new_pipeline(TONE ",format=S16LE,%s ! wavenc ! filesink location=%s",
                         _i % 2 ? "channels=6,channel-mask=(bitmask)0x3f" : "channels=1", track);
    rig_assert_plays(making);

    g_autofree gchar *filter =
        _i < 2 ? g_strdup("audiopanorama") : g_strdup_printf("fftflowconvolve ir=%s", ir);
    if (_i < 2)
        require_elements(filter);

    g_autoptr(Rig) rig = rig_new_pipeline(
        "playbin flags=audio uri=file://%s audio-filter=\"%s\" audio-sink=\"fakesink name=sink\"",
        track, filter);
    g_autoptr(GstElement) sink = NULL;
    g_autoptr(GstSample) last = NULL;
    gint channels = 0;

    rig_assert_plays(rig);
    g_object_get(rig->top, "audio-sink", &sink, NULL);
    g_object_get(sink, "last-sample", &last, NULL);
    gst_structure_get_int(gst_caps_get_structure(gst_sample_get_caps(last), 0), "channels",
                          &channels);
    ck_assert_int_eq(channels, 2);
}
END_TEST

static const char *const packings[] = {
    "format=S24_32LE,layout=interleaved",  "format=S24_32BE,layout=interleaved",
    "format=S16BE,layout=interleaved",     "format=S24BE,layout=interleaved",
    "format=S32BE,layout=interleaved",     "format=F32BE,layout=interleaved",
    "format=F64BE,layout=interleaved",     "format=F32LE,layout=non-interleaved",
    "format=S16BE,layout=non-interleaved", "format=S24_32LE,layout=non-interleaved",
};

START_TEST(any_byte_order_padding_and_layout_passes)
{
    require_elements("audioconvert");

    g_autofree gchar *subject = _i ? subject_line(_i) : g_strdup("identity");
    g_autofree double *x = reference_noise(2 * 3000, 1);

    for (int i = 0; i < COUNT(packings); i++) {
        g_autoptr(Rig) rig = rig_new_pipeline(
            "fftflowsrc location=%s blocksize=8000 ! audioconvert dithering=none ! audio/x-raw,%s "
            "! "
            "%s ! audio/x-raw,%s ! audioconvert ! audio/x-raw,format=F32LE,layout=interleaved ! "
            "fakesink name=out",
            write_signal("in.wav", x, 3000, 2, RATE), packings[i], subject, packings[i]);

        rig_assert_plays(rig);
        rig_assert_values(rig, x, 2 * 3000, strstr(packings[i], "S16") ? 1e-4 : F32_ERROR);
    }
}
END_TEST

START_TEST(caps_without_a_layout_still_mean_interleaved)
{
    g_autofree double *x = reference_noise(600, 1);
    const char *path = test_temp_path("in.bin");
    g_autoptr(Rig) making =
        rig_new_pipeline("fftflowsrc location=%s ! fftflowsink location=%s raw=s24be",
                         write_signal("in.wav", x, 300, 2, RATE), path);
    g_autoptr(Rig) rig = rig_new_pipeline(
        "filesrc location=%s blocksize=77 ! audio/x-raw,format=S24BE,rate=48000,channels=2 ! "
        "fftflowconvolve taps=1 ! audio/x-raw,format=F32LE ! fakesink name=out",
        path);

    rig_assert_plays(making);
    rig_assert_plays(rig);
    rig_assert_values(rig, x, 600, F32_ERROR);
}
END_TEST

START_TEST(a_weak_signal_survives_between_our_elements)
{
    static const char *const joints[] = {"", "queue !",
                                         "tee name=t ! queue ! fakesink t. ! queue !"};
    require_elements("audiotestsrc");

    g_autoptr(Rig) plain = rig_new_pipeline(TONE ",format=U8,channels=1 ! fakesink name=out");
    g_autoptr(Rig) rig =
        rig_new_pipeline(TONE ",format=U8,channels=1 ! fftflowconvolve taps=1 gain=-80 ! %s "
                              "fftflowconvolve taps=1 gain=80 ! fakesink name=out",
                         joints[_i]);
    size_t count = 0;

    rig_assert_plays(plain);
    rig_assert_plays(rig);

    g_autofree double *x = rig_values(plain, &count);
    rig_assert_values(rig, x, count, 0);
    ck_assert_str_eq(gst_structure_get_string(rig_caps(rig), "format"), "U8");
    ck_assert_pstr_eq(rig_message(rig, GST_MESSAGE_WARNING, 0), NULL);
}
END_TEST

START_TEST(a_float_format_that_was_asked_for_is_kept)
{
    require_elements("audiotestsrc audioconvert");

    g_autoptr(Rig) rig = rig_new_pipeline(
        TONE ",format=S16LE ! fftflowconvolve taps=1 ! %s audio/x-raw,format=F32LE "
             "! fftflowconvolve taps=1 ! fakesink name=out",
        _i ? "audioconvert !" : "");

    rig_assert_plays(rig);
    ck_assert_str_eq(gst_structure_get_string(rig_caps(rig), "format"), "F32LE");
}
END_TEST

START_TEST(a_result_that_integers_round_away_is_told)
{
    require_elements("audiotestsrc");

    g_autoptr(Rig) rig = rig_new_pipeline(
        TONE ",format=S8 ! fftflowconvolve taps=1 gain=%d ! fakesink", _i ? -60 : -6);

    rig_assert_plays(rig);
    if (_i)
        ck_assert_contains(rig_message(rig, GST_MESSAGE_WARNING, 0), "float");
    ck_assert_pstr_eq(rig_message(rig, GST_MESSAGE_WARNING, _i), NULL);
}
END_TEST

START_TEST(reference_timestamps_stay_with_their_samples)
{
    const GstClockTime epoch = 1000 * GST_SECOND;
    g_autofree gchar *subject = subject_line(_i);
    g_autofree double *x = reference_noise(3000, 1);
    g_autoptr(GstCaps) reference = gst_caps_new_empty_simple("timestamp/x-ntp");
    g_autoptr(Rig) rig = rig_new(FALSE, "%s", subject);
    guint found = 0;

    rig_start(rig, RATE, 1);
    for (int i = 0; i < 10; i++) {
        GstBuffer *buffer = rig_buffer(rig, x, 3000);

        gst_buffer_add_reference_timestamp_meta(buffer, reference, epoch + GST_BUFFER_PTS(buffer),
                                                GST_CLOCK_TIME_NONE);
        ck_assert_int_eq(gst_harness_push(rig->harness, buffer), GST_FLOW_OK);
    }
    rig_finish(rig);
    for (guint i = 0; i < rig->items->len; i++) {
        GstBuffer *buffer = rig->items->pdata[i];
        const GstReferenceTimestampMeta *meta =
            GST_IS_BUFFER(buffer) ? gst_buffer_get_reference_timestamp_meta(buffer, reference)
                                  : NULL;

        found += meta != NULL;
        if (meta)
            ck_assert_int_le(ABS(GST_CLOCK_DIFF(meta->timestamp, epoch + buffer->pts)), 4);
    }
    ck_assert_uint_eq(found, 10);
}
END_TEST

START_TEST(queries_and_seeks_count_in_the_outputs_units)
{
    require_elements("wavparse");

    g_autofree double *x = reference_noise(RATE, 1);
    g_autofree gchar *subject = subject_line(_i);
    const char *path = write_signal("in.wav", x, RATE, 1, RATE);
    /* Only ours can make the frames wider. */
    const gboolean widens = strstr(subject, "convolve") || strstr(subject, "istft");
    const gint64 size = widens ? sizeof(double) : sizeof(float);
    g_autoptr(Rig) rig = rig_new_pipeline(
        "filesrc location=%s ! wavparse ! %s ! audio/x-raw,format=F%dLE ! fakesink name=out", path,
        subject, (int)size * 8);
    g_autoptr(GstPad) pad = gst_element_get_static_pad(subject_last(rig), "src");
    gint64 value = 0;

    rig_assert_plays(rig);
    ck_assert(
        gst_pad_query_convert(pad, GST_FORMAT_TIME, GST_SECOND / 2, GST_FORMAT_BYTES, &value));
    ck_assert_int_eq(value, RATE / 2 * size);
    ck_assert(gst_pad_query_convert(pad, GST_FORMAT_BYTES, 480 * size, GST_FORMAT_DEFAULT, &value));
    ck_assert_int_eq(value, 480);
    ck_assert(gst_pad_query_convert(pad, GST_FORMAT_DEFAULT, 480, GST_FORMAT_TIME, &value));
    ck_assert_int_eq(value, 10 * GST_MSECOND);
    ck_assert(gst_pad_query_duration(pad, GST_FORMAT_BYTES, &value));
    ck_assert_int_eq(value, RATE * size);

    ck_assert(gst_element_seek_simple(rig->top, GST_FORMAT_DEFAULT, GST_SEEK_FLAG_FLUSH, 36000));
    rig_assert_plays(rig);
    rig_assert_values(rig, x + 36000, 12000, F32_ERROR);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = rig_suite("negotiation");

    rig_add(suite, a_converter_in_front_meets_what_downstream_wants, 2 * SUBJECT_COUNT);
    rig_add(suite, only_channel_counts_that_fit_the_filter_are_offered, 8);
    rig_add(suite, a_converter_makes_the_nearest_of_counts_with_gaps, 3);
    rig_add(suite, a_player_with_a_stereo_filter_plays_any_track, 4);
    rig_add(suite, any_byte_order_padding_and_layout_passes, SUBJECT_COUNT);
    rig_add(suite, caps_without_a_layout_still_mean_interleaved, 1);
    rig_add(suite, a_weak_signal_survives_between_our_elements, 3);
    rig_add(suite, a_float_format_that_was_asked_for_is_kept, 2);
    rig_add(suite, a_result_that_integers_round_away_is_told, 2);
    rig_add(suite, reference_timestamps_stay_with_their_samples, SUBJECT_COUNT);
    rig_add(suite, queries_and_seeks_count_in_the_outputs_units, SUBJECT_COUNT);
    return suite;
}
