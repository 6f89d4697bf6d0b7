/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Whole pipelines: files, seeking, reuse, pinned input and bad input. */
#include "rig.h"

#define FRAMES 60000
#define TAPS 101

START_TEST(a_wav_file_is_convolved_whole)
{
    const size_t channels = _i ? 6 : 1;
    g_autofree double *x = reference_noise(FRAMES, 1);
    g_autofree double *h = reference_noise(TAPS * channels, 2);
    g_autofree double *y = g_new0(double, (FRAMES + TAPS - 1) * channels);
    const char *out = test_temp_path("out.wav");
    g_autoptr(Rig) rig = rig_new_pipeline("filesrc location=%s ! wavparse ! fftflowconvolve name=c "
                                          "ir=%s ! wavenc ! filesink location=%s",
                                          write_signal("in.wav", x, FRAMES, 1, RATE),
                                          write_signal("ir.wav", h, TAPS, channels, RATE), out);
    gint64 duration = 0;

    for (size_t c = 0; c < channels; c++)
        reference_convolve_add(x, 1, FRAMES, h + c, channels, TAPS, y + c, channels);
    rig_assert_plays(rig);
    ck_assert(gst_element_query_duration(rig_element(rig, "c"), GST_FORMAT_DEFAULT, &duration));
    ck_assert_int_eq(duration, FRAMES + TAPS - 1);
    gst_element_set_state(rig->top, GST_STATE_NULL);

    g_autofree double *actual = read_signal(out, FRAMES + TAPS - 1, channels);
    ck_assert_double_le(reference_error(actual, y, (FRAMES + TAPS - 1) * channels), F32_ERROR);
}
END_TEST

START_TEST(seeking_and_stopping_start_afresh)
{
    g_autofree double *x = reference_noise(FRAMES, 1);
    g_autofree double *h = reference_noise(TAPS, 2);
    g_autofree double *whole = convolved(x, FRAMES, h, TAPS);
    g_autofree double *part = convolved(x + RATE / 2, RATE / 4, h, TAPS);
    g_autoptr(Rig) rig =
        rig_new_pipeline("%s location=%s %s ! fftflowstft ! fftflowistft ! fftflowconvolve ir=%s ! "
                         "fakesink name=out",
                         _i ? "fftflowsrc" : "filesrc", write_signal("in.wav", x, FRAMES, 1, RATE),
                         _i ? "" : "! wavparse", write_signal("ir.wav", h, TAPS, 1, RATE));

    for (int round = 0; round < 2; round++) {
        gst_element_set_state(rig->top, GST_STATE_PAUSED);
        ck_assert_int_eq(gst_element_get_state(rig->top, NULL, NULL, GST_CLOCK_TIME_NONE),
                         GST_STATE_CHANGE_SUCCESS);
        ck_assert(gst_element_seek(rig->top, 1, GST_FORMAT_TIME,
                                   GST_SEEK_FLAG_FLUSH | GST_SEEK_FLAG_ACCURATE, GST_SEEK_TYPE_SET,
                                   500 * GST_MSECOND, GST_SEEK_TYPE_SET, 750 * GST_MSECOND));
        rig_assert_plays(rig);
        rig_assert_values(rig, part, RATE / 4 + TAPS - 1, F32_ERROR);
        rig_assert_perfect(rig, 500 * GST_MSECOND, RATE, sizeof(float));

        gst_element_set_state(rig->top, round ? GST_STATE_READY : GST_STATE_NULL);
        rig_forget(rig);
        rig_assert_plays(rig);
        rig_assert_values(rig, whole, FRAMES + TAPS - 1, F32_ERROR);
        gst_element_set_state(rig->top, GST_STATE_READY);
    }
}
END_TEST

START_TEST(pinned_buffers_are_offered_and_recycled)
{
    const size_t piece = 70000, pieces = 12;
    g_autofree double *x = reference_noise(piece * pieces, 1);
    g_autoptr(Rig) rig = rig_new(FALSE, "fftflowconvolve taps=1");
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);

    rig_start(rig, RATE, 1);
    for (size_t i = 0; i < pieces; i++) {
        GstBuffer *buffer = gst_harness_create_buffer(rig->harness, piece * sizeof(float));
        GstMapInfo map;

        ck_assert(gst_memory_is_type(gst_buffer_peek_memory(buffer, 0), "FftflowMemory"));
        ck_assert(gst_buffer_map(buffer, &map, GST_MAP_WRITE));
        for (size_t n = 0; n < piece; n++)
            ((float *)map.data)[n] = (float)x[i * piece + n];
        g_hash_table_add(places, map.data);
        gst_buffer_unmap(buffer, &map);
        ck_assert_int_eq(gst_harness_push(rig->harness, buffer), GST_FLOW_OK);
    }
    rig_finish(rig);
    rig_assert_values(rig, x, piece * pieces, F32_ERROR);
    ck_assert_uint_eq(g_hash_table_size(places), 4);
}
END_TEST

START_TEST(stock_elements_can_fill_pinned_buffers)
{
    const char *source = "audiotestsrc num-buffers=6 samplesperbuffer=100001 ! "
                         "audio/x-raw,format=S16LE ! audioconvert ! audio/x-raw,format=F32LE";
    g_autoptr(Rig) plain = rig_new_pipeline("%s ! fakesink name=out", source);
    g_autoptr(Rig) rig =
        rig_new_pipeline("%s ! fftflowconvolve taps=1 ! fakesink name=out", source);
    size_t count = 0;

    rig_assert_plays(plain);
    rig_assert_plays(rig);

    g_autofree double *x = rig_values(plain, &count);
    rig_assert_values(rig, x, count, F32_ERROR);
}
END_TEST

START_TEST(bad_input_is_an_error_and_nothing_passes)
{
    static const char *const cases[][2] = {
        {"fftflowconvolve", "ir"},
        {"fftflowconvolve ir=FOLDER/absent.wav", "absent.wav"},
        {"fftflowconvolve ir=FOLDER/empty.wav", "empty.wav"},
        {"fftflowconvolve ir=FOLDER/nan.wav", "nan.wav"},
        {"fftflowconvolve ir=FOLDER/three.wav", "3"},
        {"fftflowconvolve taps=1,x", "taps"},
        {"fftflowconvolve taps=1 mix=2", "mix"},
        {"fftflowconvolve taps=1 backend=abacus", "abacus"},
        {"fftflowconvolve taps=1 backend=cuda device=999", ""},
        {"fftflowconvolve taps=1 ! audio/x-raw,channels=5", "downstream"},
        {"audioconvert ! audio/x-raw,channels=1 ! fftflowstft iq=true", "pairs"},
        {"fftflowstft fft-size=1", "fft-size"},
        {"fftflowstft fft-size=64 hop=65", "hop"},
        {"fftflowstft fft-size=64 hop=64 ! fftflowistft", "hop"},
    };
    const double h[] = {1, NAN, 1};
    g_autofree gchar *folder = g_path_get_dirname(write_signal("empty.wav", h, 0, 1, RATE));
    g_autoptr(GString) line = g_string_new(cases[_i][0]);

    write_signal("nan.wav", h, 3, 1, RATE);
    write_signal("three.wav", (const double[]){1, 1, 1}, 1, 3, RATE);
    g_string_replace(line, "FOLDER", folder, 0);

    g_autoptr(Rig) rig = rig_new_pipeline(
        "audiotestsrc num-buffers=5 ! audio/x-raw,rate=48000,channels=2 ! %s ! fakesink name=out",
        line->str);
    ck_assert_contains(rig_play(rig), cases[_i][1]);
    gst_element_set_state(rig->top, GST_STATE_NULL);
    ck_assert_uint_eq(rig->bytes, 0);
}
END_TEST

START_TEST(incomplete_spectrum_caps_are_an_error)
{
    g_autoptr(Rig) rig = rig_new(FALSE, "fftflowistft");

    gst_harness_set_src_caps_str(rig->harness,
                                 "audio/"
                                 "x-fftflow-spectrum,format=F32LE,rate=8000,channels=1,values="
                                 "complex,fft-size=8,hop=2,bins=5,window=oval");
    ck_assert_int_eq(gst_harness_push(rig->harness, gst_buffer_new()), GST_FLOW_ERROR);
    ck_assert_contains(rig_message(rig, GST_MESSAGE_ERROR, 0), "window");
}
END_TEST

START_TEST(a_short_stream_still_reports_a_missing_link)
{
    g_autoptr(Rig) rig =
        rig_new_pipeline("audiotestsrc num-buffers=1 samplesperbuffer=9 ! fftflowconvolve taps=1");
    ck_assert_ptr_nonnull(rig_play(rig));
}
END_TEST

START_TEST(a_live_source_plays_in_time)
{
    g_autoptr(Rig) rig = rig_new_pipeline(
        "audiotestsrc is-live=true num-buffers=10 samplesperbuffer=480 ! "
        "audio/x-raw,format=F32LE ! fftflowconvolve taps=1,1 ! fakesink name=out sync=true");

    rig_assert_plays(rig);
    ck_assert_uint_eq(rig->bytes, 4801 * sizeof(float));
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = rig_suite("pipelines");

    rig_add(suite, a_wav_file_is_convolved_whole, 2);
    rig_add(suite, seeking_and_stopping_start_afresh, 2);
    rig_add(suite, pinned_buffers_are_offered_and_recycled, 1);
    rig_add(suite, stock_elements_can_fill_pinned_buffers, 1);
    rig_add(suite, bad_input_is_an_error_and_nothing_passes, 14);
    rig_add(suite, incomplete_spectrum_caps_are_an_error, 1);
    rig_add(suite, a_short_stream_still_reports_a_missing_link, 1);
    rig_add(suite, a_live_source_plays_in_time, 1);
    return suite;
}
