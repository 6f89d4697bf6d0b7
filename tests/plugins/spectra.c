/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* fftflowstft and fftflowistft. */
#include <gst/app/gstappsink.h>

#include "rig.h"

START_TEST(a_round_trip_gives_back_every_sample)
{
    static const size_t lengths[] = {1, 4095, 5119, 5120};
    static const char *const settings[] = {"fft-size=1024", "fft-size=1024 hop=512",
                                           "fft-size=300 hop=70 window=kaiser kaiser-beta=5"};
    const size_t frames = lengths[_i % 4];
    g_autofree double *x = reference_noise(frames * 2, 1);
    g_autoptr(Rig) rig = rig_new(_i % 2, "fftflowstft %s ! fftflowistft", settings[_i / 4]);

    x[0] = x[frames * 2 - 1] = 1;
    rig_start(rig, RATE, 2);
    rig_push(rig, x, frames, 441);
    rig_finish(rig);
    rig_assert_values(rig, x, frames * 2, F32_ERROR);
    rig_assert_perfect(rig, 0, RATE, 2 * sizeof(float));
}
END_TEST

START_TEST(a_custom_window_travels_in_the_caps)
{
    const double window[] = {0.25, 0.5, 1, 0.75, 1, 0.5, 0.5, 0.25};
    g_autofree double *x = reference_noise(200 * 101, 1);
    g_autoptr(Rig) rig = rig_new(FALSE, "fftflowstft fft-size=8 custom-window=%s ! fftflowistft",
                                 write_signal("window.wav", window, 8, 1, RATE));

    rig_start(rig, RATE, 200);
    rig_push(rig, x, 101, 7);
    rig_finish(rig);
    rig_assert_values(rig, x, 200 * 101, F32_ERROR);
}
END_TEST

/* Channels 1 and 2 of `x` are two real signals, or one complex one. */
static void expected_bin(const double *x, gint64 frames, gboolean iq, gint64 frame, size_t index,
                         double result[2])
{
    double windowed[2 * 16] = {0};

    for (gint64 n = 0; n < 16; n++) {
        const gint64 at = frame * 8 + n - 8;
        const double hann = 0.5 - 0.5 * cos(2 * G_PI * (double)n / 16);

        if (at >= 0 && at < frames) {
            windowed[2 * n] = hann * x[2 * at + (iq ? 0 : index / 9)];
            windowed[2 * n + 1] = iq ? hann * x[2 * at + 1] : 0;
        }
    }
    reference_dft_bin(windowed, 16, iq ? index : index % 9, result);
}

START_TEST(spectra_equal_the_direct_transform)
{
    const gboolean iq = _i;
    const size_t values = iq ? 16 : 2 * 9;
    /* The last sample is over a quarter window past the last centre, which adds a frame. */
    const size_t frames = 1 + 47 / 8 + 1;
    g_autofree double *x = reference_noise(2 * 47, 1);
    g_autofree double *y = g_new(double, frames *values * 2);
    g_autoptr(Rig) rig = rig_new(FALSE, "fftflowstft fft-size=16 hop=8 iq=%d", iq);
    g_autofree gchar *text = g_strconcat(
        "audio/"
        "x-fftflow-spectrum,format=F32LE,rate=48000,fft-size=16,hop=8,window=hann,values=complex,",
        iq ? "channels=1,bins=16,iq=true" : "channels=2,bins=9", NULL);
    g_autoptr(GstStructure) caps = gst_structure_from_string(text, NULL);

    for (size_t i = 0; i < frames * values; i++)
        expected_bin(x, 47, iq, (gint64)(i / values), i % values, y + 2 * i);
    rig_start(rig, RATE, 2);
    rig_push(rig, x, 47, 10);
    rig_finish(rig);
    rig_assert_values(rig, y, frames * values * 2, F32_ERROR);
    rig_assert_perfect(rig, 0, RATE / 8.0, values * 2 * sizeof(float));
    ck_assert(gst_structure_is_equal(rig_caps(rig), caps));

    /* The last buffer is followed by the signal's end and by EOS. */
    ck_assert(
        GST_BUFFER_FLAG_IS_SET(rig->items->pdata[rig->items->len - 3], GST_BUFFER_FLAG_MARKER));
}
END_TEST

START_TEST(a_spectrum_is_unchanged_after_two_inversions)
{
    g_autofree double *x = reference_noise(70000, 1);
    const char *in = write_signal("in.wav", x, 70000, 1, RATE);
    const char *outs[] = {test_temp_path("a.wav"), test_temp_path("b.wav")};
    g_autoptr(Rig) alone =
        rig_new_pipeline("filesrc location=%s ! wavparse ! fftflowstft ! fakesink name=out", in);
    g_autoptr(Rig) rig =
        rig_new_pipeline("filesrc location=%s ! wavparse ! fftflowstft ! tee name=t "
                         "t. ! queue ! fftflowistft ! wavenc ! filesink location=%s "
                         "t. ! queue ! fftflowistft ! wavenc ! filesink location=%s "
                         "t. ! queue ! appsink name=app sync=false",
                         in, outs[0], outs[1]);
    GstAppSink *app = GST_APP_SINK(rig_element(rig, "app"));
    GstSample *sample = NULL;
    size_t count = 0;

    g_object_set(app, "wait-on-eos", FALSE, NULL);
    rig_assert_plays(alone);
    rig_assert_plays(rig);
    for (size_t i = 0; i < 2; i++) {
        g_autofree double *y = read_signal(outs[i], 70000, 1);
        ck_assert_double_le(reference_error(y, x, 70000), F32_ERROR);
    }

    /* Only now is the shared spectrum read. */
    while ((sample = gst_app_sink_try_pull_sample(app, 0))) {
        g_ptr_array_add(rig->items, gst_buffer_ref(gst_sample_get_buffer(sample)));
        gst_sample_unref(sample);
    }
    g_autofree double *spectrum = rig_values(alone, &count);
    rig_assert_values(rig, spectrum, count, F32_ERROR);
}
END_TEST

START_TEST(a_writer_behind_a_tee_gets_its_own_copy)
{
    g_autofree double *x = reference_noise(5000, 1);
    g_autoptr(Rig) rig = rig_new_pipeline(
        "filesrc location=%s ! wavparse ! fftflowconvolve taps=1 ! tee name=t "
        "t. ! volume volume=0.5 ! fakesink async=false t. ! fakesink name=out async=false",
        write_signal("in.wav", x, 5000, 1, RATE));

    rig_assert_plays(rig);
    rig_assert_values(rig, x, 5000, F32_ERROR);
}
END_TEST

START_TEST(data_crosses_the_link_once_each_way)
{
    const size_t frames = 150000;
    const guint64 bytes = g_str_equal(test_backend(), "cpu") ? 0 : frames * 2 * sizeof(float);
    g_autofree double *x = reference_noise(frames * 2, 1);
    g_autoptr(Rig) rig = rig_new(
        FALSE, "fftflowstft name=a ! %s fftflowistft name=b ! fftflowconvolve name=c taps=1",
        _i ? "queue ! tee ! " : "");
    g_autoptr(GstStructure) stats = NULL;

    rig_start(rig, RATE, 2);
    rig_push(rig, x, frames, 8192);
    rig_finish(rig);
    rig_assert_values(rig, x, frames * 2, F32_ERROR);
    ck_assert_uint_eq(rig_stat(rig, "a", "bytes-up"), bytes);
    ck_assert_uint_eq(rig_stat(rig, "a", "bytes-down") + rig_stat(rig, "b", "bytes-up"), 0);
    ck_assert_uint_eq(rig_stat(rig, "b", "bytes-down") + rig_stat(rig, "c", "bytes-up"), 0);
    ck_assert_uint_eq(rig_stat(rig, "c", "bytes-down"), bytes);
    g_object_get(rig_element(rig, "c"), "stats", &stats, NULL);
    ck_assert_str_eq(gst_structure_get_string(stats, "backend"), test_backend());
}
END_TEST

START_TEST(elements_on_different_devices_still_connect)
{
    g_autofree double *x = reference_noise(9000, 1);
    g_autoptr(Rig) rig = rig_new(FALSE, "fftflowstft backend=%s ! fftflowistft backend=%s",
                                 _i ? "cpu" : test_backend(), _i ? test_backend() : "cpu");

    rig_start(rig, RATE, 1);
    rig_push(rig, x, 9000, 441);
    rig_finish(rig);
    rig_assert_values(rig, x, 9000, F32_ERROR);
}
END_TEST

START_TEST(one_named_back_end_serves_the_pipeline)
{
    g_autoptr(Rig) rig = rig_new_pipeline("audiotestsrc num-buffers=1 ! fftflowstft backend=cpu ! "
                                          "queue ! fftflowistft name=b ! fakesink");
    g_autoptr(GstStructure) stats = NULL;

    rig_assert_plays(rig);
    g_object_get(rig_element(rig, "b"), "stats", &stats, NULL);
    ck_assert_str_eq(gst_structure_get_string(stats, "backend"), "cpu");
}
END_TEST

START_TEST(a_new_size_while_playing_loses_nothing)
{
    g_autofree double *x = reference_noise(6000, 1);
    g_autoptr(Rig) rig = rig_new(_i, "fftflowstft name=a fft-size=256 ! fftflowistft");

    rig_start(rig, RATE, 1);
    rig_push(rig, x, 3001, 441);
    g_object_set(rig_element(rig, "a"), "fft-size", 100, NULL);
    rig_push(rig, x + 3001, 2999, 441);
    rig_finish(rig);
    rig_assert_values(rig, x, 6000, F32_ERROR);
    ck_assert_uint_eq(GST_BUFFER_PTS(rig_buffer_at(rig, 3001 * sizeof(float))),
                      rig_time(rig, 3001));
}
END_TEST

START_TEST(a_gap_passes_through_a_round_trip)
{
    g_autofree double *x = reference_noise(1000, 1);
    g_autoptr(Rig) rig = rig_new(TRUE, "fftflowstft fft-size=256 ! fftflowistft");
    GstClockTime start = 0, duration = 0;
    guint64 before = 0;
    size_t count = 0;

    rig_start(rig, RATE, 1);
    rig_push(rig, x, 1000, 441);
    rig_send(rig,
             gst_event_new_gap(rig_time(rig, 1000), rig_time(rig, RATE) - rig_time(rig, 1000)));
    rig->position = RATE;
    rig_push(rig, x, 1000, 441);
    rig_finish(rig);

    g_autofree double *y = rig_values(rig, &count);
    gst_event_parse_gap(rig_event(rig, GST_EVENT_GAP, 0, &before), &start, &duration);
    ck_assert_uint_eq(count, before / sizeof(float) + 1000);
    ck_assert_uint_eq(start, rig_time(rig, before / sizeof(float)));
    ck_assert_uint_eq(start + duration, GST_SECOND);
    ck_assert_uint_eq(GST_BUFFER_PTS(rig_buffer_at(rig, before)), GST_SECOND);
    ck_assert_double_le(reference_error(y, x, 1000), F32_ERROR);
    ck_assert_double_le(reference_error(y + count - 1000, x, 1000), F32_ERROR);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = rig_suite("spectra");

    rig_add(suite, a_round_trip_gives_back_every_sample, 12);
    rig_add(suite, a_custom_window_travels_in_the_caps, 1);
    rig_add(suite, spectra_equal_the_direct_transform, 2);
    rig_add(suite, a_spectrum_is_unchanged_after_two_inversions, 1);
    rig_add(suite, a_writer_behind_a_tee_gets_its_own_copy, 1);
    rig_add(suite, data_crosses_the_link_once_each_way, 2);
    rig_add(suite, elements_on_different_devices_still_connect, 2);
    rig_add(suite, one_named_back_end_serves_the_pipeline, 1);
    rig_add(suite, a_new_size_while_playing_loses_nothing, 2);
    rig_add(suite, a_gap_passes_through_a_round_trip, 1);
    return suite;
}
