/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* fftflowconvolve's values, formats and caps. */
#include "rig.h"

#define MONO_CAPS "audio/x-raw,layout=interleaved,rate=48000,channels=1,format="

START_TEST(any_piece_size_gives_the_direct_sum)
{
    static const size_t pieces[] = {1, 7, 441, 8192, 100000};
    const size_t piece = pieces[_i / 2];
    const size_t frames = piece < 100 ? 1500 : 100000;
    g_autofree double *x = reference_noise(frames, 1);
    g_autofree double *h = reference_noise(33, 2);
    g_autofree double *y = convolved(x, frames, h, 33);
    g_autofree gchar *taps = taps_text(h, 33);
    g_autoptr(Rig) rig = rig_new(_i % 2, "fftflowconvolve taps=%s", taps);

    rig_start(rig, RATE, 1);
    rig_push(rig, x, frames, piece);
    rig_finish(rig);
    rig_assert_values(rig, y, frames + 32, F32_ERROR);
    rig_assert_perfect(rig, 0, RATE, sizeof(float));
}
END_TEST

START_TEST(each_channel_meets_its_own_filter)
{
    static const size_t shapes[][3] = {
        {1, 10, 4097}, {2, 3000, 1}, {3, 999, 31}, {6, 999, 32}, {200, 700, 33}};
    const size_t channels = shapes[_i][0], frames = shapes[_i][1], taps = shapes[_i][2];
    g_autofree double *x = reference_noise(frames * channels, 1);
    g_autofree double *h = reference_noise(taps * channels, 2);
    g_autofree double *y = g_new0(double, (frames + taps - 1) * channels);
    g_autoptr(Rig) rig =
        rig_new(FALSE, "fftflowconvolve ir=%s", write_signal("ir.wav", h, taps, channels, RATE));

    for (size_t c = 0; c < channels; c++)
        reference_convolve_add(x + c, channels, frames, h + c, channels, taps, y + c, channels);
    rig_start(rig, RATE, channels);
    rig_push(rig, x, frames, 441);
    rig_finish(rig);
    rig_assert_values(rig, y, (frames + taps - 1) * channels, F32_ERROR);
}
END_TEST

START_TEST(the_output_keeps_the_format)
{
    static const char *const formats[] = {"U8", "S8", "S16LE", "S24LE", "S32LE", "F32LE", "F64LE"};
    static const double tolerances[] = {0, 0, 0, 1e-6, 1e-6, 1e-6, 1e-13};
    g_autofree gchar *source =
        g_strdup_printf("audiotestsrc num-buffers=3 ! " MONO_CAPS "%s", formats[_i]);
    g_autoptr(Rig) plain = rig_new_pipeline("%s ! fakesink name=out", source);
    g_autoptr(Rig) rig = rig_new_pipeline(
        "%s ! fftflowconvolve taps=\"<0, -1>\" remove-delay=auto ! fakesink name=out", source);
    size_t count = 0;

    rig_assert_plays(plain);
    rig_assert_plays(rig);

    g_autofree double *x = rig_values(plain, &count);
    for (size_t i = 0; i < count; i++)
        x[i] = -x[i];
    ck_assert_str_eq(gst_structure_get_string(rig_caps(rig), "format"), formats[_i]);
    rig_assert_values(rig, x, count, tolerances[_i]);
}
END_TEST

START_TEST(clipping_is_counted_and_told_once)
{
    const double x[] = {0.25, 0.75, -0.75, 0};
    const double y[] = {0.5, 32767 / 32768.0, -1, 0, 0.5, 32767 / 32768.0, -1, 0};
    g_autoptr(Rig) rig = rig_new(TRUE, "fftflowconvolve name=c taps=2");

    gst_harness_set_sink_caps_str(rig->harness, MONO_CAPS "S16LE");
    rig_start(rig, RATE, 1);
    rig_push(rig, x, 4, 4);
    rig_send(rig, gst_event_new_gap(rig_time(rig, 4), GST_SECOND));
    rig_push(rig, x, 4, 4);
    rig_finish(rig);
    rig_assert_values(rig, y, 8, 0);
    ck_assert_uint_eq(rig_stat(rig, "c", "clipped"), 4);
    ck_assert_contains(rig_message(rig, GST_MESSAGE_WARNING, 0), "gain");
    ck_assert_contains(rig_message(rig, GST_MESSAGE_WARNING, 0), "float");
    ck_assert_ptr_null(rig_message(rig, GST_MESSAGE_WARNING, 1));
}
END_TEST

START_TEST(non_finite_input_is_zero_and_counted)
{
    const double x[] = {1, NAN, INFINITY, 2};
    const double y[] = {1, 1, 0, 2, 2};
    g_autoptr(Rig) rig = rig_new(FALSE, "fftflowconvolve name=c taps=1,1");

    rig_start(rig, RATE, 1);
    rig_push(rig, x, 4, 4);
    rig_finish(rig);
    rig_assert_values(rig, y, 5, F32_ERROR);
    ck_assert_uint_eq(rig_stat(rig, "c", "non-finite"), 2);
    ck_assert_contains(rig_message(rig, GST_MESSAGE_WARNING, 0), "non-finite");
}
END_TEST

START_TEST(channel_masks_survive_or_are_made)
{
    static const struct {
        const char *input;
        size_t filter_channels;
        guint64 mask;
    } cases[] = {
        {"channels=6,channel-mask=(bitmask)0xc0f", 1, 0xc0f},
        {"channels=6", 1, 0},
        {"channels=1", 2, 3},
        {"channels=1", 4, 0},
    };
    const double h[] = {1, 1, 1, 1};
    g_autoptr(Rig) rig = rig_new(FALSE, "fftflowconvolve ir=%s",
                                 write_signal("ir.wav", h, 1, cases[_i].filter_channels, RATE));
    g_autofree gchar *caps = g_strconcat("audio/x-raw,format=F32LE,layout=interleaved,rate=48000,",
                                         cases[_i].input, NULL);
    guint64 mask = 1;

    gst_harness_set_src_caps_str(rig->harness, caps);
    rig_finish(rig);
    ck_assert(gst_structure_get(rig_caps(rig), "channel-mask", GST_TYPE_BITMASK, &mask, NULL));
    ck_assert_uint_eq(mask, cases[_i].mask);
}
END_TEST

START_TEST(downstream_chooses_the_rate_and_channels)
{
    g_autoptr(Rig) rig =
        rig_new_pipeline("audiotestsrc num-buffers=1 ! fftflowconvolve taps=1 ! "
                         "audio/x-raw,rate=12345,channels=2,format=S24LE ! fakesink name=out");

    rig_assert_plays(rig);
    rig_assert_perfect(rig, 0, 12345, 6);
}
END_TEST

START_TEST(a_new_downstream_format_is_taken_up)
{
    const double x[] = {0.5, 0.25};
    const double y[] = {0.25, 0.125, 0.25, 0.125};
    g_autoptr(Rig) rig = rig_new(FALSE, "fftflowconvolve taps=0.5");

    rig_start(rig, RATE, 1);
    rig_push(rig, x, 2, 2);
    rig_drain(rig);
    /* The tail goes out under the old caps, which a capsfilter would now refuse. */
    gst_harness_set_sink_caps_str(rig->harness, MONO_CAPS "S16LE");
    rig_push(rig, x, 2, 2);
    rig_finish(rig);
    rig_assert_values(rig, y, 4, F32_ERROR);
    ck_assert_uint_eq(rig->bytes, 2 * 4 + 2 * 2);
}
END_TEST

START_TEST(an_exact_rate_drives_the_timestamps)
{
    g_autofree double *x = reference_noise(100, 1);
    g_autoptr(Rig) rig = rig_new(TRUE, "fftflowconvolve taps=1 block-size=32");
    gint numerator = 0, denominator = 0;

    gst_harness_set_src_caps_str(
        rig->harness,
        "audio/x-raw,format=F32LE,layout=interleaved,channels=1,rate=1,exact-rate=2/5");
    rig->rate = rig->channels = 1;
    for (guint i = 0; i < 100; i++) {
        GstBuffer *buffer = rig_buffer(rig, x + i, 1);

        GST_BUFFER_PTS(buffer) = i * 2500 * GST_MSECOND;
        ck_assert_int_eq(gst_harness_push(rig->harness, buffer), GST_FLOW_OK);
    }
    rig_finish(rig);
    rig_assert_perfect(rig, 0, 0.4, sizeof(float));
    ck_assert(gst_structure_get_fraction(rig_caps(rig), "exact-rate", &numerator, &denominator));
    ck_assert_int_eq(numerator * 10 + denominator, 25);
}
END_TEST

START_TEST(iq_pairs_meet_complex_taps)
{
    const char *path = test_temp_path("times-i.cf32");
    const float times_i[] = {0, 1};
    const double x[] = {1, 2, 3, 4};
    const double y[] = {-2, 1, -4, 3};
    gboolean iq = FALSE;

    ck_assert(g_file_set_contents(path, (const gchar *)times_i, sizeof times_i, NULL));

    g_autoptr(Rig) rig = rig_new(FALSE, "fftflowconvolve iq=true ir=%s", path);
    rig_start(rig, RATE, 2);
    rig_push(rig, x, 2, 1);
    rig_finish(rig);
    rig_assert_values(rig, y, 4, F32_ERROR);
    ck_assert(gst_structure_get_boolean(rig_caps(rig), "iq", &iq) && iq);
}
END_TEST

START_TEST(a_byte_stream_may_be_cut_anywhere)
{
    g_autofree double *x = reference_noise(3000, 1);
    g_autoptr(Rig) rig = rig_new_pipeline(
        "filesrc location=%s blocksize=%d ! audio/x-raw,format=F32LE,layout=interleaved,rate=48000,"
        "channels=100 ! fftflowconvolve taps=1 ! fakesink name=out",
        write_signal("in.f32", x, 30, 100, RATE), _i ? 1001 : 77);

    rig_assert_plays(rig);
    rig_assert_values(rig, x, 3000, F32_ERROR);
    rig_assert_perfect(rig, 0, RATE, 400);
}
END_TEST

START_TEST(a_filter_at_another_rate_is_resampled_each_time)
{
    g_autofree double *h = g_new0(double, 200);
    g_autofree double *x = g_new(double, 4000);

    h[100] = 0.5;
    for (size_t i = 0; i < 4000; i++)
        x[i] = 1;

    g_autoptr(Rig) rig =
        rig_new(FALSE, "fftflowconvolve tail=cut ir=%s", write_signal("ir.wav", h, 200, 1, 44100));
    rig_start(rig, RATE, 1);
    rig_push(rig, x, 4000, 4000);
    rig_set_caps(rig, 96000, 1);
    rig_push(rig, x, 4000, 4000);
    rig_finish(rig);

    size_t count = 0;
    g_autofree double *y = rig_values(rig, &count);
    ck_assert_uint_eq(count, 8000);
    ck_assert_double_eq_tol(y[2000], 0.5, 0.003);
    ck_assert_double_eq_tol(y[6000], 0.5, 0.003);
    ck_assert_contains(rig_message(rig, GST_MESSAGE_INFO, 0), "48000");
    ck_assert_contains(rig_message(rig, GST_MESSAGE_INFO, 1), "96000");
}
END_TEST

START_TEST(every_parameter_is_a_property)
{
    static const char *const types[] = {"convolve", "stft"};
    g_autofree gchar *name = g_strconcat("fftflow", types[_i], NULL);
    g_autoptr(GstElement) element = gst_object_ref_sink(gst_element_factory_make(name, NULL));
    const fftflow_param *param = NULL;

    for (guint i = 0; (param = fftflow_stage_param(types[_i], i)); i++) {
        GParamSpec *spec = g_object_class_find_property(G_OBJECT_GET_CLASS(element), param->name);
        gint number = 0;

        ck_assert_ptr_nonnull(spec);
        ck_assert_contains(g_param_spec_get_blurb(spec), param->help);
        if (param->type != FFTFLOW_PARAM_INTEGER || param->allows_auto)
            continue;
        g_object_get(element, param->name, &number, NULL);
        ck_assert_int_eq(number, param->initial);
        g_object_set(element, param->name, 64, NULL);
        g_object_get(element, param->name, &number, NULL);
        ck_assert_int_eq(number, 64);
    }
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = rig_suite("convolve");

    rig_add(suite, any_piece_size_gives_the_direct_sum, 10);
    rig_add(suite, each_channel_meets_its_own_filter, 5);
    rig_add(suite, the_output_keeps_the_format, 7);
    rig_add(suite, clipping_is_counted_and_told_once, 1);
    rig_add(suite, non_finite_input_is_zero_and_counted, 1);
    rig_add(suite, channel_masks_survive_or_are_made, 4);
    rig_add(suite, downstream_chooses_the_rate_and_channels, 1);
    rig_add(suite, a_new_downstream_format_is_taken_up, 1);
    rig_add(suite, an_exact_rate_drives_the_timestamps, 1);
    rig_add(suite, iq_pairs_meet_complex_taps, 1);
    rig_add(suite, a_byte_stream_may_be_cut_anywhere, 2);
    rig_add(suite, a_filter_at_another_rate_is_resampled_each_time, 1);
    rig_add(suite, every_parameter_is_a_property, 2);
    return suite;
}
