/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Changing fftflowconvolve while it plays, and using it as audiofirfilter. */
#define GLIB_DISABLE_DEPRECATION_WARNINGS /* GValueArray */

#include <gst/controller/controller.h>

#include "rig.h"

#define FRAMES 9600

static double *ones(size_t count)
{
    double *x = g_new(double, count);

    for (size_t i = 0; i < count; i++)
        x[i] = 1;
    return x;
}

static double largest_step(const double *y, size_t count)
{
    double step = 0;

    for (size_t i = 1; i < count; i++)
        step = MAX(step, fabs(y[i] - y[i - 1]));
    return step;
}

static void set_kernel(GstElement *element, const double *h, size_t taps)
{
    GValueArray *kernel = g_value_array_new(taps);
    GValue tap = G_VALUE_INIT;

    g_value_init(&tap, G_TYPE_DOUBLE);
    for (size_t i = 0; i < taps; i++) {
        g_value_set_double(&tap, h[i]);
        g_value_array_append(kernel, &tap);
    }
    g_object_set(element, "kernel", kernel, NULL);
    g_value_array_free(kernel);
}

START_TEST(a_filter_swapped_for_itself_changes_nothing)
{
    g_autofree double *x = reference_noise(2 * FRAMES, 1);
    g_autofree double *h = reference_noise(700, 2);
    g_autofree double *y = convolved(x, 2 * FRAMES, h, 700);
    g_autoptr(Rig) rig =
        rig_new(_i, "fftflowconvolve name=c ir=%s", write_signal("ir.wav", h, 700, 1, RATE));
    g_autofree gchar *ir = NULL;

    rig_start(rig, RATE, 1);
    rig_push(rig, x, FRAMES, 441);
    rig_drain(rig);
    set_kernel(rig_element(rig, "c"), h, 700);
    rig_push(rig, x + FRAMES, FRAMES, 441);
    rig_finish(rig);
    rig_assert_values(rig, y, 2 * FRAMES + 699, F32_ERROR);
    ck_assert_pstr_eq(rig_message(rig, GST_MESSAGE_WARNING, 0), NULL);
    g_object_get(rig_element(rig, "c"), "ir", &ir, NULL);
    ck_assert_ptr_null(ir);
}
END_TEST

START_TEST(a_change_makes_no_step)
{
    static const struct {
        const char *name, *value;
        double level;
    } changes[] = {
        {"taps", "-1", -1}, {"gain", "-20", 0.05}, {"mix", "0", 1}, {"bypass", "true", 1}};
    g_autofree double *x = ones(FRAMES);
    g_autoptr(Rig) rig = rig_new(TRUE, "fftflowconvolve name=c taps=0.5");
    size_t count = 0;

    rig_start(rig, RATE, 1);
    rig_push(rig, x, FRAMES, 480);
    gst_util_set_object_arg(G_OBJECT(rig_element(rig, "c")), changes[_i].name, changes[_i].value);
    rig_push(rig, x, FRAMES, 480);
    rig_finish(rig);

    g_autofree double *y = rig_values(rig, &count);
    ck_assert_uint_eq(count, 2 * FRAMES);
    ck_assert_double_eq_tol(y[0], 0.5, 1e-5);
    ck_assert_double_eq_tol(y[count - 1], changes[_i].level, 1e-5);
    ck_assert_double_lt(largest_step(y, count), 0.01);
}
END_TEST

START_TEST(routes_take_the_place_of_the_filter_with_no_step)
{
    static const double tap = 0.25;
    const char *file = write_signal("tap.wav", &tap, 1, 1, RATE);
    const char *routes = test_temp_path("routes.txt");
    g_autofree double *x = ones(FRAMES);
    g_autoptr(Rig) rig = rig_new(TRUE, "fftflowconvolve name=c taps=0.5");
    size_t count = 0;

    ck_assert(g_file_set_contents(routes, "1 1 tap.wav gain=-20\n", -1, NULL));
    rig_start(rig, RATE, 1);
    rig_push(rig, x, FRAMES, 480);
    g_object_set(rig_element(rig, "c"), "ir-each", file, NULL);
    rig_push(rig, x, FRAMES, 480);
    g_object_set(rig_element(rig, "c"), "routes", routes, NULL);
    rig_push(rig, x, FRAMES, 480);
    rig_finish(rig);

    g_autofree double *y = rig_values(rig, &count);
    ck_assert_uint_eq(count, 3 * FRAMES);
    ck_assert_double_eq_tol(y[count - 1], 0.025, 1e-5);
    ck_assert_double_lt(largest_step(y, count), 0.01);
    ck_assert_pstr_eq(rig_message(rig, GST_MESSAGE_WARNING, 0), NULL);
}
END_TEST

START_TEST(a_failed_change_leaves_the_old_filter)
{
    const char *const changes[][3] = {
        {"ir", test_temp_path("absent.wav"), "absent.wav"},
        {"ir", write_signal("three.wav", (const double[]){1, 1, 1}, 1, 3, RATE), "3"},
        {"taps", "nan", "taps"},
        {"mix", "7", "mix"},
        {"outputs", "5", "outputs"},
    };
    g_autofree double *x = reference_noise(2 * FRAMES, 1);
    g_autoptr(Rig) rig = rig_new(TRUE, "fftflowconvolve name=c taps=1");
    g_autofree gchar *taps = NULL;

    rig_start(rig, RATE, 2);
    rig_push(rig, x, FRAMES / 2, 480);
    gst_util_set_object_arg(G_OBJECT(rig_element(rig, "c")), changes[_i][0], changes[_i][1]);
    rig_push(rig, x + FRAMES, FRAMES / 2, 480);
    rig_finish(rig);
    rig_assert_values(rig, x, 2 * FRAMES, F32_ERROR);
    ck_assert_contains(rig_message(rig, GST_MESSAGE_WARNING, 0), changes[_i][2]);
    g_object_get(rig_element(rig, "c"), "taps", &taps, NULL);
    ck_assert_str_eq(taps, "1");
}
END_TEST

START_TEST(a_longer_filter_extends_the_segment)
{
    g_autofree double *x = reference_noise(FRAMES, 1);
    g_autoptr(Rig) rig = rig_new(TRUE, "fftflowconvolve name=c taps=1");
    const GstSegment *last = NULL;
    GstSegment segment;

    rig_start(rig, RATE, 1);
    gst_segment_init(&segment, GST_FORMAT_TIME);
    segment.stop = rig_time(rig, 2 * FRAMES);
    rig_send(rig, gst_event_new_segment(&segment));
    rig_push(rig, x, FRAMES, 480);
    set_kernel(rig_element(rig, "c"), x, 4801);
    rig_push(rig, x, FRAMES, 480);
    rig_finish(rig);
    ck_assert_uint_eq(rig->bytes, (2 * FRAMES + 4800) * sizeof(float));
    gst_event_parse_segment(rig_event(rig, GST_EVENT_SEGMENT, 2, NULL), &last);
    ck_assert_uint_eq(last->stop, rig_time(rig, 2 * FRAMES + 4800));
}
END_TEST

START_TEST(gain_and_mix_follow_a_controller)
{
    const char *name = _i ? "mix" : "gain";
    g_autofree double *x = ones(RATE);
    g_autoptr(Rig) rig = rig_new(FALSE, "fftflowconvolve name=c taps=%d", _i ? 0 : 1);
    g_autoptr(GstControlSource) source = gst_interpolation_control_source_new();
    GstObject *element = GST_OBJECT(rig_element(rig, "c"));
    size_t count = 0;

    g_object_set(source, "mode", GST_INTERPOLATION_MODE_LINEAR, NULL);
    gst_timed_value_control_source_set(GST_TIMED_VALUE_CONTROL_SOURCE(source), 0, _i ? 0 : -20);
    gst_timed_value_control_source_set(GST_TIMED_VALUE_CONTROL_SOURCE(source), GST_SECOND, _i);
    gst_object_add_control_binding(element,
                                   gst_direct_control_binding_new_absolute(element, name, source));
    rig_start(rig, RATE, 1);
    rig_push(rig, x, RATE, RATE);
    rig_finish(rig);

    g_autofree double *y = rig_values(rig, &count);
    ck_assert_uint_eq(count, RATE);
    for (size_t i = 0; i < RATE; i += 1000) {
        const double time = (double)i / RATE;
        ck_assert_double_eq_tol(y[i], _i ? 1 - time : pow(10, time - 1), i ? 0.06 : 1e-4);
    }
    ck_assert_double_lt(largest_step(y, count), 0.001);
}
END_TEST

typedef struct {
    const double *h;
    size_t taps;
    gint rates[2];
    guint calls;
} FirApp;

static void on_rate_changed(GstElement *element, gint rate, gpointer user)
{
    FirApp *app = user;

    ck_assert_uint_lt(app->calls, 2);
    app->rates[app->calls] = rate;
    set_kernel(element, app->h + app->calls++, app->taps);
}

/* What an app written for audiofirfilter does. */
static Rig *run_fir_app(const char *element, FirApp *app, gboolean low_latency)
{
    Rig *rig = rig_new_pipeline(
        "audiotestsrc wave=saw num-buffers=9 ! "
        "audio/x-raw,format=F64LE,rate=48000,channels=1 ! %s name=f ! fakesink name=out",
        element);

    g_object_set(rig_element(rig, "f"), "latency", (guint64)app->taps / 2, "low-latency",
                 low_latency, "drain-on-changes", TRUE, NULL);
    g_signal_connect(rig_element(rig, "f"), "rate-changed", G_CALLBACK(on_rate_changed), app);
    rig_assert_plays(rig);
    ck_assert_uint_eq(app->calls, 1);
    ck_assert_int_eq(app->rates[0], RATE);
    return rig;
}

START_TEST(it_stands_in_for_audiofirfilter)
{
    g_autofree double *h = reference_noise(201, 1);
    FirApp old_app = {.h = h, .taps = _i < 2 ? 9 : 201};
    FirApp new_app = old_app;
    g_autoptr(Rig) old = run_fir_app("audiofirfilter", &old_app, _i % 2);
    g_autoptr(Rig) rig = run_fir_app("fftflowconvolve tail=cut", &new_app, _i % 2);
    GValueArray *kernel = NULL;
    guint64 latency = 0;
    size_t count = 0;

    g_autofree double *y = rig_values(old, &count);
    ck_assert_uint_eq(count, 9 * 1024);
    rig_assert_values(rig, y, count, 1e-13);
    rig_assert_perfect(rig, GST_BUFFER_PTS(rig_buffer_at(old, 0)), RATE, sizeof(double));

    g_object_get(rig_element(rig, "f"), "kernel", &kernel, "latency", &latency, NULL);
    ck_assert_uint_eq(latency, new_app.taps / 2);
    ck_assert_uint_eq(kernel->n_values, new_app.taps);
    ck_assert_double_eq(g_value_get_double(&kernel->values[8]), h[8]);
    g_value_array_free(kernel);
}
END_TEST

START_TEST(a_kernel_from_rate_changed_is_not_faded)
{
    const double x[] = {1, 1};
    const double y[] = {2, 2, 3, 3};
    FirApp app = {.h = (const double[]){2, 3}, .taps = 1};
    g_autoptr(Rig) rig = rig_new(TRUE, "fftflowconvolve name=c taps=9");

    g_signal_connect(rig_element(rig, "c"), "rate-changed", G_CALLBACK(on_rate_changed), &app);
    rig_start(rig, RATE, 1);
    rig_push(rig, x, 2, 2);
    rig_set_caps(rig, 8000, 1);
    rig_push(rig, x, 2, 2);
    rig_finish(rig);
    rig_assert_values(rig, y, 4, F32_ERROR);
    ck_assert_int_eq(app.rates[1], 8000);
}
END_TEST

START_TEST(the_same_delay_again_starts_nothing_afresh)
{
    const double x[] = {1, 1};
    const double y[] = {3, 3, 3, 2};
    g_autoptr(Rig) rig = rig_new(TRUE, "fftflowconvolve name=c taps=1,2 remove-delay=1");
    g_autofree gchar *delay = NULL;
    guint64 latency = 0;

    rig_start(rig, RATE, 1);
    rig_push(rig, x, 2, 2);
    g_object_set(rig_element(rig, "c"), "latency", (guint64)1, "remove-delay", "1", NULL);
    g_object_set(rig_element(rig, "c"), "remove-delay", "soon", NULL);
    rig_push(rig, x, 2, 2);
    rig_finish(rig);
    rig_assert_values(rig, y, 4, F32_ERROR);
    ck_assert_contains(rig_message(rig, GST_MESSAGE_WARNING, 0), "remove-delay is unchanged");

    g_object_get(rig_element(rig, "c"), "remove-delay", &delay, "latency", &latency, NULL);
    ck_assert_str_eq(delay, "1");
    ck_assert_uint_eq(latency, 1);
}
END_TEST

START_TEST(drain_on_changes_finishes_the_old_filter)
{
    const double x[] = {1, 1};
    const double y[] = {1, 2, 1, 5, 5};
    g_autoptr(Rig) rig = rig_new(_i, "fftflowconvolve name=c taps=1,1 drain-on-changes=true");

    rig_start(rig, RATE, 1);
    rig_push(rig, x, 2, 2);
    g_object_set(rig_element(rig, "c"), "taps", "5", NULL);
    rig_push(rig, x, 2, 2);
    rig_finish(rig);
    rig_assert_values(rig, y, 5, F32_ERROR);
}
END_TEST

START_TEST(a_player_can_start_bypassed_and_get_its_filter_later)
{
    g_autofree double *x = ones(FRAMES);
    g_autoptr(Rig) rig = rig_new(TRUE, "fftflowconvolve name=c bypass=true");
    size_t count = 0;

    rig_start(rig, RATE, 1);
    rig_push(rig, x, FRAMES, 480);

    const GstClockTime latency = gst_harness_query_latency(rig->harness);
    g_object_set(rig_element(rig, "c"), "taps", "0.5", "bypass", FALSE, NULL);
    rig_push(rig, x, FRAMES, 480);
    ck_assert_uint_eq(gst_harness_query_latency(rig->harness), latency);
    rig_finish(rig);

    g_autofree double *y = rig_values(rig, &count);
    ck_assert_uint_eq(count, 2 * FRAMES);
    ck_assert_double_eq_tol(y[0], 1, 1e-5);
    ck_assert_double_eq_tol(y[count - 1], 0.5, 1e-5);
    ck_assert_double_lt(largest_step(y, count), 0.01);
}
END_TEST

START_TEST(bypass_fades_to_the_input_with_the_same_latency)
{
    static const char *const cases[][2] = {
        {"fftflowconvolve name=c taps=0,0,0.1,0,0 remove-delay=auto tail=cut", "bypass"},
        {"fftflowmask name=c points=0,-20", "bypass"},
        {"fftflowchain name=c graph=\"remix ! mask points=0,-20\"", "mask::bypass"},
    };
    g_autofree double *x = ones(2 * FRAMES);
    g_autoptr(Rig) rig = rig_new(TRUE, "%s", cases[_i][0]);
    size_t count = 0;

    rig_start(rig, RATE, 1);
    rig_push(rig, x, FRAMES, 480);

    const GstClockTime latency = gst_harness_query_latency(rig->harness);
    g_autofree gchar *name = g_strconcat("c::", cases[_i][1], NULL);
    gst_child_proxy_set(GST_CHILD_PROXY(rig->top), name, TRUE, NULL);
    rig_push(rig, x, 2 * FRAMES, 480);
    ck_assert_uint_eq(gst_harness_query_latency(rig->harness), latency);
    rig_finish(rig);
    rig_assert_perfect(rig, 0, RATE, sizeof(float));

    g_autofree double *y = rig_values(rig, &count);
    ck_assert_uint_eq(count, 3 * FRAMES);
    ck_assert_double_eq_tol(y[0], 0.1, 1e-5);
    ck_assert_double_eq_tol(y[count - 1], 1, 1e-5);
    ck_assert_double_lt(largest_step(y, count), 0.01);
}
END_TEST

START_TEST(a_filter_that_moves_the_peak_is_told)
{
    g_autofree double *x = ones(FRAMES);
    g_autofree double *h = g_new0(double, 4001);

    h[2000] = 1;

    g_autoptr(Rig) rig = rig_new(TRUE, "fftflowconvolve name=c remove-delay=auto ir=%s",
                                 write_signal("ir.wav", h, 4001, 1, RATE));
    rig_start(rig, RATE, 1);
    rig_push(rig, x, FRAMES, 480);
    set_kernel(rig_element(rig, "c"), h + 2000, 2001);
    ck_assert_contains(rig_message(rig, GST_MESSAGE_WARNING, 0), "delay");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = rig_suite("changes");

    rig_add(suite, a_filter_swapped_for_itself_changes_nothing, 2);
    rig_add(suite, a_change_makes_no_step, 4);
    rig_add(suite, routes_take_the_place_of_the_filter_with_no_step, 1);
    rig_add(suite, a_failed_change_leaves_the_old_filter, 5);
    rig_add(suite, a_longer_filter_extends_the_segment, 1);
    rig_add(suite, gain_and_mix_follow_a_controller, 2);
    rig_add(suite, it_stands_in_for_audiofirfilter, 4);
    rig_add(suite, a_kernel_from_rate_changed_is_not_faded, 1);
    rig_add(suite, the_same_delay_again_starts_nothing_afresh, 1);
    rig_add(suite, drain_on_changes_finishes_the_old_filter, 2);
    rig_add(suite, a_player_can_start_bypassed_and_get_its_filter_later, 1);
    rig_add(suite, bypass_fades_to_the_input_with_the_same_latency, 3);
    rig_add(suite, a_filter_that_moves_the_peak_is_told, 1);
    return suite;
}
