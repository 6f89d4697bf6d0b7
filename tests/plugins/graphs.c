/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* fftflowchain, the elements that stages get by being registered, and changes of rate. */
#include <gst/controller/controller.h>

#include "subjects.h"

#define TONE_HZ 440
#define TONE_ERROR 1e-4
#define MONO_CAPS "audio/x-raw,format=F32LE,layout=interleaved,channels=1"

static double *tone(size_t frames, size_t channels, double rate)
{
    double *x = g_new(double, channels *frames);

    for (size_t i = 0; i < frames * channels; i++) {
        const size_t frame = i / channels;

        x[i] = sin(2 * G_PI * TONE_HZ * (double)frame / rate + (double)(i % channels));
    }
    return x;
}

/* Away from its ends, where the filter rings, the output is the tone at the new rate. */
static void assert_tone(Rig *rig, size_t frames, size_t channels, double rate, double tolerance)
{
    const size_t edge = 150 * channels;
    size_t count = 0;
    g_autofree double *y = rig_values(rig, &count);
    g_autofree double *expected = tone(frames, channels, rate);

    ck_assert_uint_eq(count, frames * channels);
    ck_assert_double_le(reference_error(y + edge, expected + edge, count - 2 * edge), tolerance);
}

/* Speakers are not kept in a spectrum's file, and stock elements need a mask on any signal. */
static void assert_same_caps(Rig *first, Rig *second)
{
    g_autoptr(GstStructure) one = gst_structure_copy(rig_caps(first));
    g_autoptr(GstStructure) other = gst_structure_copy(rig_caps(second));

    gst_structure_remove_field(one, "channel-mask");
    gst_structure_remove_field(other, "channel-mask");
    ck_assert(gst_structure_is_equal(one, other));
}

START_TEST(every_stage_is_an_element_with_its_parameters)
{
    const fftflow_stage_info *stage = NULL;
    guint count = 0;

    for (; (stage = fftflow_stage_type(count)); count++) {
        g_autofree gchar *name = g_strconcat("fftflow", stage->name, NULL);
        g_autoptr(GstElement) element = gst_element_factory_make(name, NULL);
        const fftflow_param *param = NULL;

        ck_assert_msg(element, "there is no %s", name);
        gst_object_ref_sink(element);

        /* Apps look for an element by its default name, which comes from its type's. */
        g_autofree gchar *stem = g_strdup(GST_OBJECT_NAME(element));
        ck_assert_str_eq(g_strchomp(g_strdelimit(stem, "0123456789", ' ')), name);
        for (guint i = 0; (param = fftflow_stage_param(stage->name, i)); i++)
            ck_assert_ptr_nonnull(
                g_object_class_find_property(G_OBJECT_GET_CLASS(element), param->name));
    }
    ck_assert_uint_ge(count, 10);
}
END_TEST

START_TEST(a_chain_gives_what_its_elements_give)
{
    static const char *const graphs[] = {
        "remix mono=true ! resample to=16000 ! stft fft-size=400 hop=160 ! mel mel=20",
        "resample down=3 ! convolve taps=1,2,3 ! remix select=2,1,2",
        "resample to=44100 ! stft fft-size=256 ! mask points=0,-6 ! istft",
        "resample down=2 ! psd fft-size=256 average=8",
        "mel mel=20",
    };
    g_autofree double *x = reference_noise(2 * 20000, 1);
    g_autoptr(GString) line = g_string_new(graphs[_i]);
    g_string_replace(line, "! ", "! fftflow", 0);
    g_autoptr(Rig) apart = rig_new(FALSE, "fftflow%s", line->str);
    g_autoptr(Rig) chain = rig_new(_i % 2, "fftflowchain graph=\"%s\"", graphs[_i]);
    Rig *const rigs[] = {apart, chain};
    size_t count = 0;

    for (int i = 0; i < 2; i++) {
        rig_start(rigs[i], RATE, 2);
        rig_push(rigs[i], x, 20000, 777);
        rig_finish(rigs[i]);
    }
    g_autofree double *y = rig_values(apart, &count);
    ck_assert_uint_gt(count, 0);
    rig_assert_values(chain, y, count, 1e-5);
    assert_same_caps(chain, apart);
    ck_assert_uint_eq(GST_BUFFER_PTS(rig_buffer_at(chain, 0)),
                      GST_BUFFER_PTS(rig_buffer_at(apart, 0)));
}
END_TEST

START_TEST(a_chains_spectrum_tells_the_length_that_its_signal_came_to)
{
    static const struct {
        const char *line;
        guint64 frames;
    } cases[] = {
        {"fftflowchain graph=\"convolve taps=1,2,3 ! stft\"", 5002},
        {"fftflowchain graph=\"resample down=7 ! resample to=48000 ! stft\"", 5005},
        {"fftflowstft fft-size=256 hop=200 window=hamming ! "
         "fftflowchain graph=\"istft ! convolve taps=1,2,3 ! stft\"",
         5002},
    };
    g_autofree double *x = reference_noise(5000, 1);
    g_autoptr(Rig) rig = rig_new(FALSE, "%s ! fftflowistft", cases[_i].line);

    rig_start(rig, RATE, 1);
    rig_push(rig, x, 5000, 777);
    rig_finish(rig);
    ck_assert_uint_eq(rig->bytes, cases[_i].frames * sizeof(float));
}
END_TEST

START_TEST(a_bad_graph_is_an_error_that_points_at_the_word)
{
    static const char *const cases[][2] = {
        {"", "set graph"},
        {"graph=\"resampel to=8000\"", "resample"},
        {"graph=\"stft size=8\"", "size"},
        {"graph=\"convolve ir=absent.wav\"", "absent.wav"},
        {"graph=\"stft ! stft\"", "spectrum"},
        {"graph=\"convolve taps=1\" name=c", "mix"},
    };
    g_autofree double *x = reference_noise(100, 1);
    g_autoptr(Rig) rig =
        rig_new_pipeline("fftflowsrc location=%s ! fftflowchain %s ! fakesink name=out",
                         write_signal("in.wav", x, 100, 1, RATE), cases[_i][0]);

    /* Not on the launch line, whose parser leaks any element's child in GStreamer 1.22. */
    if (strstr(cases[_i][0], "name=c"))
        gst_child_proxy_set(GST_CHILD_PROXY(rig->top), "c::convolve::mix", 7.0, NULL);
    ck_assert_contains(rig_play(rig), cases[_i][1]);
    gst_element_set_state(rig->top, GST_STATE_NULL);
    ck_assert_uint_eq(rig->bytes, 0);
}
END_TEST

static void push_ones(Rig *rig, size_t frames)
{
    g_autofree double *x = g_new(double, frames);

    for (size_t i = 0; i < frames; i++)
        x[i] = 1;
    rig_push(rig, x, frames, 480);
}

#define FADING "convolve taps=1 ! resample down=2 ! convolve taps=0.5"

START_TEST(a_live_parameter_changes_inside_a_chain_with_no_break)
{
    static const char *const changes[][2] = {
        {"convolve2::gain", "-20"},
        {"convolve::taps", "0.1"},
        {"graph", "convolve taps=1 gain=-10 ! resample down=2 ! convolve taps=0.5 gain=-10"},
    };
    g_autoptr(Rig) rig = rig_new(TRUE, "fftflowchain name=c graph=\"" FADING "\"");
    g_autoptr(GObject) target = NULL;
    g_autofree gchar *text = NULL;
    GParamSpec *spec = NULL;
    size_t count = 0;

    rig_start(rig, RATE, 1);
    push_ones(rig, 9600);
    ck_assert(gst_child_proxy_lookup(GST_CHILD_PROXY(rig_element(rig, "c")), changes[_i][0],
                                     &target, &spec));
    gst_util_set_object_arg(target, spec->name, changes[_i][1]);
    push_ones(rig, 9600);
    rig_finish(rig);
    rig_assert_perfect(rig, 0, RATE / 2.0, sizeof(float));

    g_autofree double *y = rig_values(rig, &count);
    ck_assert_uint_eq(count, 9600);
    ck_assert_double_eq_tol(y[2000], 0.5, 1e-4);
    ck_assert_double_eq_tol(y[9000], 0.05, 1e-4);
    for (size_t i = 2000; i < 9000; i++)
        ck_assert_double_lt(fabs(y[i] - y[i - 1]), 0.01);
    g_object_get(rig_element(rig, "c"), "graph", &text, NULL);
    ck_assert_contains(text, changes[_i][1]);
}
END_TEST

START_TEST(a_chains_stages_can_be_read_and_controlled)
{
    g_autoptr(Rig) rig =
        rig_new(FALSE, "fftflowchain name=c graph=\"remix ! convolve taps=2 mix=0.25\"");
    GstChildProxy *chain = GST_CHILD_PROXY(rig_element(rig, "c"));
    g_autoptr(GstObject) stage = GST_OBJECT(gst_child_proxy_get_child_by_name(chain, "convolve"));
    g_autoptr(GstControlSource) source = gst_interpolation_control_source_new();
    g_autofree gchar *taps = NULL;
    gdouble mix = 0;
    size_t count = 0;

    ck_assert_uint_eq(gst_child_proxy_get_children_count(chain), 2);
    g_object_get(stage, "taps", &taps, "mix", &mix, NULL);
    ck_assert_str_eq(taps, "2");
    ck_assert_double_eq(mix, 0.25);

    g_object_set(source, "mode", GST_INTERPOLATION_MODE_LINEAR, NULL);
    gst_timed_value_control_source_set(GST_TIMED_VALUE_CONTROL_SOURCE(source), 0, 0);
    gst_timed_value_control_source_set(GST_TIMED_VALUE_CONTROL_SOURCE(source), GST_SECOND, 1);
    gst_object_add_control_binding(stage,
                                   gst_direct_control_binding_new_absolute(stage, "mix", source));
    rig_start(rig, RATE, 1);
    push_ones(rig, RATE);
    rig_finish(rig);

    g_autofree double *y = rig_values(rig, &count);
    for (size_t i = 0; i < count; i += 1000)
        ck_assert_double_eq_tol(y[i], 1 + (double)i / RATE, 0.03);
}
END_TEST

START_TEST(a_new_graph_starts_afresh_and_a_bad_one_changes_nothing)
{
    const double x[] = {1, 2};
    const double y[] = {2, 4, 2, 4, 3, 3, 6, 6};
    g_autoptr(Rig) rig = rig_new(_i, "fftflowchain name=c graph=\"convolve taps=2\"");

    rig_start(rig, RATE, 1);
    rig_push(rig, x, 2, 2);
    g_object_set(rig_element(rig, "c"), "graph", "convolve taps=", NULL);
    g_object_set(rig_element(rig, "c"), "graph", "remix select=5", NULL);
    rig_push(rig, x, 2, 2);
    g_object_set(rig_element(rig, "c"), "graph", "remix select=1,1 ! convolve taps=3", NULL);
    rig_push(rig, x, 2, 2);
    rig_finish(rig);
    rig_assert_values(rig, y, 8, F32_ERROR);
    ck_assert_contains(rig_message(rig, GST_MESSAGE_WARNING, 1), "graph is unchanged");
}
END_TEST

START_TEST(the_resampler_takes_its_rate_from_downstream)
{
    static const struct {
        const char *element, *caps;
        size_t channels;
        double rate;
    } cases[] = {
        {"audioresample quality=10", ",rate=44100", 2, 44100},
        {"fftflowresample", ",rate=44100", 2, 44100},
        {"fftflowresample", ",rate=[8000,32000]", 1, 32000},
        {"fftflowresample", "", 1, RATE},
        {"fftflowresample", ",rate=96000", 64, 96000},
        {"fftflowresample quality=fast", ",rate=16000", 4096, 16000},
        {"fftflowresample to=8000 down=4", "", 1, 12000},
        {"fftflowresample down=7", "", 1, RATE / 7.0},
        {"fftflowchain graph=\"resample down=2 ! resample ! mask points=0,0\"", ",rate=44100", 1,
         44100},
        {"fftflowchain graph=\"resample down=2 ! resample\"", "", 1, 24000},
    };
    const size_t channels = cases[_i].channels, frames = channels > 64 ? 960 : 6720;

    if (_i == 0)
        require_elements("audioresample");

    g_autofree double *x = tone(frames, channels, RATE);
    g_autoptr(Rig) rig = rig_new_pipeline(
        "fftflowsrc location=%s ! %s ! audio/x-raw%s ! fakesink name=out",
        write_signal("in.wav", x, frames, channels, RATE), cases[_i].element, cases[_i].caps);
    rig_assert_plays(rig);
    assert_tone(rig, (size_t)lround((double)frames * cases[_i].rate / RATE), channels,
                cases[_i].rate, _i ? TONE_ERROR : 1e-2);
    if (_i > 0)
        rig_assert_perfect(rig, 0, cases[_i].rate, channels * sizeof(float));
}
END_TEST

START_TEST(a_decimator_asks_for_the_rate_that_leads_to_downstreams)
{
    require_elements("audiotestsrc");

    static const struct {
        const char *element;
        guint channels, frames;
    } cases[] = {
        {"fftflowresample down=6", 1, 100},
        {"fftflowchain graph=\"resample down=2 ! remix ! resample down=3\"", 1, 100},
        {"fftflowchannelize bands=8", 32, 75},
    };
    g_autoptr(Rig) rig =
        rig_new_pipeline("audiotestsrc num-buffers=1 samplesperbuffer=600 ! %s ! "
                         "audio/x-raw,format=F32LE,rate=16000,channels=%u ! fakesink name=out",
                         cases[_i].element, cases[_i].channels);

    rig_assert_plays(rig);
    ck_assert_uint_eq(rig->bytes, sizeof(float) * cases[_i].frames * cases[_i].channels);
}
END_TEST

START_TEST(a_stock_resampler_makes_the_rate_that_a_decimator_needs)
{
    static const struct {
        const char *element, *wanted;
        int rate;
    } cases[] = {
        {"fftflowresample down=2", "16000", 16000},
        {"fftflowresample down=2", "{8000,16000}", 16000},
        {"fftflowresample down=2", "{8000,24000}", 24000},
        {"fftflowresample down=3", "[4000,12000]", 12000},
        {"fftflowresample down=3", "[4000,20000]", 16000},
        {"fftflowchain graph=\"resample down=2 ! resample down=3\"", "6000", 6000},
    };
    g_autofree double *x = tone(RATE / 10, 1, RATE);

    require_elements("audioresample");

    g_autoptr(Rig) rig = rig_new_pipeline(
        "fftflowsrc location=%s ! audioresample quality=10 ! %s ! audio/x-raw,rate=%s ! "
        "fakesink name=out",
        write_signal("in.wav", x, RATE / 10, 1, RATE), cases[_i].element, cases[_i].wanted);
    rig_assert_plays(rig);
    assert_tone(rig, (size_t)cases[_i].rate / 10, 1, cases[_i].rate, 1e-2);
}
END_TEST

START_TEST(a_decimator_takes_any_rate_that_rounds_to_downstreams)
{
    static const struct {
        double rate;
        int down, rounded;
    } cases[] = {{RATE, 7, 6857}, {100.6, 2, 50}, {2, 7, 1}};
    g_autofree double *x = tone(70, 1, RATE);
    g_autoptr(Rig) rig = rig_new_pipeline(
        "fftflowsrc location=%s ! fftflowremix ! fftflowresample down=%d ! audio/x-raw,rate=%d ! "
        "fakesink name=out",
        write_signal("in.npy", x, 70, 1, cases[_i].rate), cases[_i].down, cases[_i].rounded);

    rig_assert_plays(rig);
    ck_assert_uint_eq(rig->bytes, sizeof(float) * 70 / cases[_i].down);
}
END_TEST

START_TEST(a_source_that_cannot_give_a_decimators_rate_gets_the_cause)
{
    g_autofree double *x = tone(480, 1, RATE);
    g_autoptr(Rig) rig = rig_new_pipeline("fftflowsrc location=%s ! fftflowresample down=2 ! "
                                          "audio/x-raw,rate=16000 ! fakesink name=out",
                                          write_signal("in.wav", x, 480, 1, RATE));

    ck_assert_contains(rig_play(rig), "rate=(int)24000");
}
END_TEST

START_TEST(a_rate_that_downstream_rounds_is_told_once)
{
    static const struct {
        double rate;
        const char *elements, *told;
    } cases[] = {
        {RATE, "fftflowresample down=7 ! queue ! wavenc", "6857.14285714 Hz"},
        {RATE, "fftflowresample down=7 ! fftflowremix ! wavenc", "6857.14285714 Hz"},
        {RATE, "fftflowresample down=7 ! audioresample", "6857.14285714 Hz"},
        {12.5, "wavenc", "12.5 Hz"},
        {RATE, "fftflowresample down=6 ! wavenc"},
        {RATE, "fftflowresample down=7 ! queue"},
        {12.5, "fftflowresample to=25 ! wavenc"},
    };
    g_autofree double *x = tone(700, 1, RATE);

    require_elements("wavenc audioresample");

    g_autoptr(Rig) rig =
        rig_new_pipeline("fftflowsrc location=%s ! %s ! fakesink name=out",
                         write_signal("in.npy", x, 700, 1, cases[_i].rate), cases[_i].elements);
    rig_assert_plays(rig);
    if (cases[_i].told)
        ck_assert_contains(rig_message(rig, GST_MESSAGE_WARNING, 0), cases[_i].told);
    ck_assert_pstr_eq(rig_message(rig, GST_MESSAGE_WARNING, cases[_i].told ? 1 : 0), NULL);
}
END_TEST

START_TEST(the_resampler_follows_a_new_downstream)
{
    g_autofree double *x = tone(4800, 1, RATE);
    g_autoptr(Rig) rig = rig_new(FALSE, "fftflowresample");
    guint64 before = 0;

    gst_harness_set_sink_caps_str(rig->harness, MONO_CAPS ",rate=16000");
    rig_start(rig, RATE, 1);
    rig_push(rig, x, 4800, 480);
    rig_drain(rig);
    gst_harness_set_sink_caps_str(rig->harness, MONO_CAPS ",rate=8000");
    rig_push(rig, x, 4800, 480);
    rig_finish(rig);
    ck_assert(rig_event(rig, GST_EVENT_CAPS, 1, &before));
    ck_assert_uint_eq(before, 1600 * sizeof(float));
    ck_assert_uint_eq(rig->bytes, 2400 * sizeof(float));
    ck_assert_uint_eq(GST_BUFFER_PTS(rig_buffer_at(rig, before)), 100 * GST_MSECOND);
}
END_TEST

START_TEST(durations_and_seeks_follow_the_new_rate)
{
    g_autofree double *x = tone(RATE + 1, 1, RATE);
    g_autoptr(Rig) rig =
        rig_new_pipeline("fftflowsrc location=%s ! %s ! fakesink name=out",
                         write_signal("in.wav", x, RATE + 1, 1, RATE),
                         _i ? "fftflowchain graph=\"resample to=16000 ! stft ! istft\""
                            : "fftflowresample to=16000");
    gint64 duration = 0;

    rig_assert_plays(rig);
    assert_tone(rig, 16001, 1, 16000, TONE_ERROR);
    ck_assert(gst_element_query_duration(rig->top, GST_FORMAT_DEFAULT, &duration));
    ck_assert_int_eq(duration, 16001);

    /* The tone is back at its first phase after half a second. */
    ck_assert(gst_element_seek_simple(rig->top, GST_FORMAT_DEFAULT, GST_SEEK_FLAG_FLUSH, 8000));
    rig_assert_plays(rig);
    assert_tone(rig, 8001, 1, 16000, TONE_ERROR);
    rig_assert_perfect(rig, GST_SECOND / 2, 16000, sizeof(float));
    ck_assert_uint_eq(GST_BUFFER_OFFSET(rig_buffer_at(rig, 0)), 8000);
}
END_TEST

START_TEST(times_and_events_hold_past_frame_2_to_the_32)
{
    const guint64 first = G_GUINT64_CONSTANT(3) << 32;
    g_autofree double *x = tone(4800, 1, RATE);
    g_autoptr(Rig) rig = rig_new(_i, "fftflowresample down=3");
    guint64 before = 0;

    rig_start(rig, RATE, 1);
    rig->position = first;
    rig_push(rig, x, 3001, 441);
    rig_send(rig, gst_event_new_tag(gst_tag_list_new(GST_TAG_TITLE, "second", NULL)));
    rig_push(rig, x, 1799, 441);
    rig_finish(rig);
    rig_assert_perfect(rig, rig_time(rig, first), 16000, sizeof(float));
    ck_assert_uint_eq(GST_BUFFER_OFFSET(rig_buffer_at(rig, 0)), first / 3);
    ck_assert(rig_event(rig, GST_EVENT_TAG, 0, &before));
    ck_assert_uint_eq(before, 1001 * sizeof(float));
}
END_TEST

START_TEST(latency_adds_up_across_rates)
{
    g_autofree double *x = reference_noise(8, 1);
    g_autoptr(Rig) rig =
        rig_new(TRUE, "fftflowchain graph=\"resample down=4 ! convolve taps=1 block-size=64\"");
    guint64 longest = 0;

    rig_start(rig, RATE, 1);
    for (guint64 sent = 8; sent <= 2400; sent += 8) {
        rig_push(rig, x, 8, 8);
        rig_drain(rig);
        longest = MAX(longest, sent - 4 * rig->bytes / sizeof(float));
    }

    const guint64 reported =
        gst_util_uint64_scale_round(gst_harness_query_latency(rig->harness), RATE, GST_SECOND);
    ck_assert_uint_ge(reported, longest);
    ck_assert_uint_le(reported, longest + 32);
}
END_TEST

START_TEST(a_psd_reaches_a_file_and_comes_back)
{
    const size_t channels = 16, frames = 23040;
    const guint64 average = _i ? 8 : FFTFLOW_UNKNOWN, rows = _i ? 2 : 1;
    g_autofree double *x = reference_noise(frames * channels, 1);
    const char *path = test_temp_path("psd.npy");
    g_autoptr(Rig) rig =
        rig_new_pipeline("fftflowsrc location=%s ! fftflowchain name=c graph=\"resample down=10 ! "
                         "psd fft-size=256 average=%d\" ! "
                         "fftflowsink name=out location=%s",
                         write_signal("in.wav", x, frames, channels, 10000), _i ? 8 : 0, path);
    g_autoptr(Rig) reading = rig_new_pipeline("fftflowsrc location=%s ! fakesink name=out", path);
    fftflow_reader *reader = NULL;
    size_t count = 0;

    rig_assert_plays(rig);
    ck_assert_uint_eq(rig->bytes, rows * channels * 129 * sizeof(float));
    ck_assert_uint_eq(rig_stat(rig, "c", "bytes-down"),
                      g_str_equal(test_backend(), "cpu") ? 0 : rig->bytes);
    ck_assert_ok(fftflow_reader_open(path, NULL, &reader));
    ck_assert_uint_eq(fftflow_reader_get_info(reader)->stream.average, average);
    ck_assert_double_eq(fftflow_reader_get_info(reader)->stream.rate, 1000);
    fftflow_reader_close(reader);

    g_autofree double *y = rig_values(rig, &count);
    rig_assert_plays(reading);
    rig_assert_values(reading, y, count, 0);
    assert_same_caps(reading, rig);
    ck_assert_uint_eq(GST_BUFFER_PTS(rig_buffer_at(reading, 0)),
                      GST_BUFFER_PTS(rig_buffer_at(rig, 0)));
}
END_TEST

/* The row takes 100 ms, and its timestamp is in the middle of them. */
START_TEST(a_sink_that_plays_by_the_clock_gets_a_mean_once_it_is_ready)
{
    g_autofree double *x = reference_noise(4800, 1);
    g_autoptr(Rig) rig = rig_new(TRUE, "fftflowpsd fft-size=480 hop=480 average=10");

    rig_start(rig, RATE, 1);
    rig_push(rig, x, 4800, 480);
    rig_drain(rig);
    ck_assert_uint_eq(GST_BUFFER_PTS(rig_buffer_at(rig, 0)), 50 * GST_MSECOND);
    ck_assert_uint_eq(gst_harness_query_latency(rig->harness), 50 * GST_MSECOND);
}
END_TEST

START_TEST(a_mean_passes_over_lost_packets)
{
    g_autofree double *x = reference_noise(9600, 1);
    g_autoptr(Rig) whole = rig_new(TRUE, "fftflowpsd fft-size=256 average=%d", _i ? 30 : 0);
    g_autoptr(Rig) rig = rig_new(TRUE, "fftflowpsd fft-size=256 average=%d", _i ? 30 : 0);
    size_t count = 0;

    rig_start(whole, RATE, 1);
    rig_push(whole, x, 9600, 960);
    rig_finish(whole);
    rig_start(rig, RATE, 1);
    for (size_t done = 0; done < 9600; done += 960) {
        rig_push(rig, x + done, 960, 960);
        rig_send(rig, gst_event_new_gap(rig_time(rig, rig->position), GST_MSECOND));
        rig->position += RATE / 1000;
    }
    rig_finish(rig);

    g_autofree double *y = rig_values(whole, &count);
    ck_assert_uint_eq(count, (_i ? 2 : 1) * 129);
    rig_assert_values(rig, y, count, F32_ERROR);
}
END_TEST

START_TEST(too_short_a_stream_is_an_error_and_too_short_a_part_a_warning)
{
    g_autofree double *x = reference_noise(1000, 1);
    const gboolean is_part = _i % 2;
    g_autoptr(Rig) rig = rig_new(
        FALSE, _i / 2 ? "fftflowstft fft-size=64 ! fftflowchain graph=\"istft ! psd fft-size=256\""
                      : "fftflowpsd fft-size=256");

    rig_start(rig, RATE, 1);
    if (is_part) {
        rig_push(rig, x, 1000, 1000);
        rig_set_caps(rig, RATE, 2);
    }
    rig_push(rig, x, 100, 100);
    rig_send(rig, gst_event_new_eos());
    rig_wait_for_bytes(rig, G_MAXUINT64);
    ck_assert_contains(rig_message(rig, is_part ? GST_MESSAGE_WARNING : GST_MESSAGE_ERROR, 0),
                       "256");
    ck_assert_pstr_eq(rig_message(rig, is_part ? GST_MESSAGE_ERROR : GST_MESSAGE_WARNING, 0), NULL);
}
END_TEST

/* The other branch's queue fills while its sink waits for this one's to preroll. */
START_TEST(a_stage_that_is_slow_to_start_does_not_stall_a_tee)
{
    g_autofree double *x = reference_noise(4 * RATE, 1);
    g_autoptr(Rig) rig = rig_new_pipeline("fftflowsrc location=%s blocksize=4000 ! tee name=t ! "
                                          "queue ! fakesink t. ! queue ! %s ! fakesink name=out",
                                          write_signal("in.wav", x, 4 * RATE, 1, RATE),
                                          _i ? "fftflowpsd" : "fftflowstft fft-size=262144");

    rig_assert_plays(rig);
    ck_assert_uint_gt(rig->bytes, 0);
}
END_TEST

START_TEST(column_names_follow_their_channels)
{
    const char *in = test_temp_path("in.csv");
    const char *out = test_temp_path("out.csv");
    g_autofree gchar *text = NULL;

    ck_assert(g_file_set_contents(in, "time,a,b,c\n0,1,2,3\n0.5,4,5,6\n1,7,8,9\n", -1, NULL));

    g_autoptr(Rig) rig =
        rig_new_pipeline("fftflowsrc location=%s ! fftflowremix select=3,1,2 ! fftflowchain "
                         "graph=\"remix select=3,1\" ! fftflowsink location=%s",
                         in, out);
    rig_assert_plays(rig);
    ck_assert(g_file_get_contents(out, &text, NULL, NULL));
    ck_assert_contains(text, "time,b,c\n0,2,3\n");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = rig_suite("graphs");

    rig_add(suite, every_stage_is_an_element_with_its_parameters, 1);
    rig_add(suite, a_chain_gives_what_its_elements_give, 5);
    rig_add(suite, a_chains_spectrum_tells_the_length_that_its_signal_came_to, 3);
    rig_add(suite, a_bad_graph_is_an_error_that_points_at_the_word, 6);
    rig_add(suite, a_live_parameter_changes_inside_a_chain_with_no_break, 3);
    rig_add(suite, a_chains_stages_can_be_read_and_controlled, 1);
    rig_add(suite, a_new_graph_starts_afresh_and_a_bad_one_changes_nothing, 2);
    rig_add(suite, the_resampler_takes_its_rate_from_downstream, 10);
    rig_add(suite, a_decimator_asks_for_the_rate_that_leads_to_downstreams, 3);
    rig_add(suite, a_stock_resampler_makes_the_rate_that_a_decimator_needs, 6);
    rig_add(suite, a_decimator_takes_any_rate_that_rounds_to_downstreams, 3);
    rig_add(suite, a_source_that_cannot_give_a_decimators_rate_gets_the_cause, 1);
    rig_add(suite, a_rate_that_downstream_rounds_is_told_once, 7);
    rig_add(suite, the_resampler_follows_a_new_downstream, 1);
    rig_add(suite, durations_and_seeks_follow_the_new_rate, 2);
    rig_add(suite, times_and_events_hold_past_frame_2_to_the_32, 2);
    rig_add(suite, latency_adds_up_across_rates, 1);
    rig_add(suite, a_psd_reaches_a_file_and_comes_back, 2);
    rig_add(suite, a_sink_that_plays_by_the_clock_gets_a_mean_once_it_is_ready, 1);
    rig_add(suite, a_mean_passes_over_lost_packets, 2);
    rig_add(suite, too_short_a_stream_is_an_error_and_too_short_a_part_a_warning, 4);
    rig_add(suite, a_stage_that_is_slow_to_start_does_not_stall_a_tee, 2);
    rig_add(suite, column_names_follow_their_channels, 1);
    return suite;
}
