/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* fftflowmath, with a constant and with a second stream. */
#include <gst/controller/controller.h>

#include "rig.h"

#define SIZE 16
#define HOP 4
#define BINS 9
#define LENGTH 4800
#define FRAMES (1 + LENGTH / HOP)
#define VALUES (FRAMES * BINS)
#define STFT "fftflowstft fft-size=16"

static double complex *noise_spectra(size_t start, size_t length, guint seed)
{
    g_autofree double *x = reference_noise(length, seed);
    return spectra_of(x + start, length - start, SIZE, HOP, FRAMES);
}

static const char *write_noise(const char *name, size_t length, guint seed)
{
    g_autofree double *x = reference_noise(length, seed);
    return write_signal(name, x, length, 1, RATE);
}

/* The two sources cut their buffers differently. */
static Rig *two_files(const char *settings, size_t operand_length)
{
    const char *first = write_noise("a.wav", LENGTH, 1);

    return rig_new_pipeline("fftflowsrc location=%s blocksize=1000 ! " STFT " low-latency=true ! "
                            "fftflowmath name=m %s ! fakesink name=out "
                            "fftflowsrc location=%s blocksize=2900 ! " STFT
                            " low-latency=true ! m.operand",
                            first, settings, write_noise("b.wav", operand_length, 2));
}

START_TEST(a_constant_is_the_operand_without_a_second_pad)
{
    g_autofree double complex *z = noise_spectra(0, LENGTH, 1);
    g_autoptr(Rig) rig =
        rig_new_pipeline("fftflowsrc location=%s ! " STFT
                         " ! fftflowmath operation=%s real=0.5 imag=-2 epsilon=0.01 ! "
                         "fakesink name=out",
                         write_noise("a.wav", LENGTH, 1), _i ? "whiten" : "multiply");

    for (int i = 0; i < VALUES; i++)
        z[i] *= _i ? 1 / sqrt(pow(cabs(z[i]), 2) + 0.01) : 0.5 - 2 * I;
    rig_assert_plays(rig);
    rig_assert_values(rig, (double *)z, 2 * VALUES, F32_ERROR);
}
END_TEST

START_TEST(two_streams_are_matched_frame_by_frame)
{
    g_autofree double complex *z = noise_spectra(0, LENGTH, 1);
    g_autofree double complex *w = noise_spectra(0, LENGTH, 2);
    g_autoptr(Rig) rig =
        two_files(_i ? "operation=divide epsilon=0.01" : "operation=multiply-conjugate", LENGTH);

    for (int i = 0; i < VALUES; i++)
        z[i] *= conj(w[i]) / (_i ? pow(cabs(w[i]), 2) + 0.01 : 1);
    /* The second time is after a stop. */
    for (int round = 0; round < 2; round++) {
        gst_element_set_state(rig->top, GST_STATE_READY);
        rig_forget(rig);
        rig_assert_plays(rig);
        rig_assert_values(rig, (double *)z, 2 * VALUES, F32_ERROR);
        rig_assert_perfect(rig, 0, (double)RATE / HOP, BINS * 2 * sizeof(float));
    }
    ck_assert_uint_eq(rig_stat(rig, "m", "bytes-up"), 0);
    ck_assert_pstr_eq(rig_message(rig, GST_MESSAGE_WARNING, 0), NULL);
}
END_TEST

START_TEST(a_controlled_value_keeps_the_streams_in_step)
{
    g_autofree double complex *z = noise_spectra(0, LENGTH, 1);
    g_autofree double complex *w = noise_spectra(0, LENGTH, 2);
    g_autoptr(Rig) rig = two_files("operation=divide", LENGTH);
    g_autoptr(GstControlSource) source = gst_interpolation_control_source_new();
    GstObject *math = GST_OBJECT(rig_element(rig, "m"));

    gst_timed_value_control_source_set(GST_TIMED_VALUE_CONTROL_SOURCE(source), 0, 2);
    gst_object_add_control_binding(
        math, gst_direct_control_binding_new_absolute(math, "epsilon", source));
    for (int i = 0; i < VALUES; i++)
        z[i] *= conj(w[i]) / (pow(cabs(w[i]), 2) + 2);
    rig_assert_plays(rig);
    rig_assert_values(rig, (double *)z, 2 * VALUES, F32_ERROR);
}
END_TEST

/* Each channel of the input meets the operand's only one, which the app has made. */
START_TEST(an_operand_can_be_one_channel_in_host_memory)
{
    g_autofree double *x = reference_noise(LENGTH, 1);
    g_autofree double *both = g_new(double, 2 * LENGTH);
    g_autofree double *gains = g_new0(double, 2 * VALUES);
    const char *path = test_temp_path("operand.raw");

    for (int i = 0; i < 2 * LENGTH; i++)
        both[i] = i % 2 ? x[i / 2] : -x[i / 2];
    for (size_t i = 0; i < VALUES; i++)
        gains[2 * i] = -1;
    ck_assert(g_file_set_contents(path, (gchar *)gains, 2 * VALUES * sizeof *gains, NULL));

    g_autoptr(Rig) rig = rig_new_pipeline(
        "fftflowsrc location=%s ! " STFT " ! fftflowmath name=m ! fftflowistft ! fakesink name=out "
        "filesrc location=%s blocksize=%d ! audio/x-fftflow-spectrum,format=F64LE,rate=48000,"
        "channels=1,bins=9,values=complex,fft-size=16,hop=4,window=hann ! m.operand",
        write_signal("a.wav", both, LENGTH, 2, RATE), path, 100 * BINS * 16 + _i);
    const char *error = rig_play(rig);

    if (_i) {
        ck_assert_msg(error && strstr(error, "operand does not hold whole frames"), "%s", error);
        return;
    }
    for (int i = 0; i < 2 * LENGTH; i++)
        both[i] = -both[i];
    ck_assert_pstr_eq(error, NULL);
    rig_assert_values(rig, both, 2 * LENGTH, F32_ERROR);
}
END_TEST

START_TEST(a_released_pad_brings_back_the_constant)
{
    g_autofree double complex *z = noise_spectra(0, LENGTH, 1);
    g_autoptr(Rig) rig = rig_new_pipeline("fftflowsrc location=%s ! " STFT
                                          " ! fftflowmath name=m ! fakesink name=out",
                                          write_noise("a.wav", LENGTH, 1));
    GstElement *math = rig_element(rig, "m");
    g_autoptr(GstPad) pad = gst_element_request_pad_simple(math, "operand");

    /* In a running stream the operand then ends, and the product is zero. */
    if (_i)
        gst_element_set_state(rig->top, GST_STATE_PAUSED);
    gst_element_release_request_pad(math, pad);
    if (_i) {
        g_autofree double *zeros = g_new0(double, 2 * VALUES);

        rig_assert_plays(rig);
        rig_assert_values(rig, zeros, 2 * VALUES, 0);
        gst_element_set_state(rig->top, GST_STATE_READY);
        rig_forget(rig);
    }
    rig_assert_plays(rig);
    rig_assert_values(rig, (double *)z, 2 * VALUES, F32_ERROR);
}
END_TEST

START_TEST(the_input_sets_the_length)
{
    const size_t length = _i ? 3 * LENGTH : LENGTH / 2;
    const int operand_frames = 1 + (int)length / HOP;
    g_autofree double complex *z = noise_spectra(0, LENGTH, 1);
    g_autofree double complex *w = noise_spectra(0, length, 2);
    g_autoptr(Rig) rig = two_files("operation=add", length);

    for (int i = 0; i < VALUES && i / BINS < operand_frames; i++)
        z[i] += w[i];
    rig_assert_plays(rig);
    rig_assert_values(rig, (double *)z, 2 * VALUES, F32_ERROR);

    const char *warning = rig_message(rig, GST_MESSAGE_WARNING, 0);
    ck_assert(_i ? !warning : warning && strstr(warning, "after 601 frames"));
}
END_TEST

static void seek(Rig *rig, GstClockTime time)
{
    ck_assert_int_eq(gst_element_get_state(rig->top, NULL, NULL, 60 * GST_SECOND),
                     GST_STATE_CHANGE_SUCCESS);
    ck_assert(
        gst_element_seek_simple(rig->top, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH, (gint64)time));
}

START_TEST(a_seek_moves_both_sources)
{
    const size_t start = RATE / 20;
    const size_t values = (1 + (LENGTH - start) / HOP) * BINS;
    g_autofree double complex *z = noise_spectra(start, LENGTH, 1);
    g_autofree double complex *w = noise_spectra(start, LENGTH, 2);
    g_autoptr(Rig) rig = two_files("operation=subtract", LENGTH);

    for (size_t i = 0; i < values; i++)
        z[i] -= w[i];
    if (_i)
        rig_assert_plays(rig);
    gst_element_set_state(rig->top, GST_STATE_PAUSED);
    seek(rig, 10 * GST_MSECOND);
    seek(rig, 50 * GST_MSECOND);
    ck_assert_int_eq(gst_element_get_state(rig->top, NULL, NULL, 60 * GST_SECOND),
                     GST_STATE_CHANGE_SUCCESS);
    rig_assert_plays(rig);
    rig_assert_values(rig, (double *)z, 2 * values, F32_ERROR);
}
END_TEST

START_TEST(both_streams_can_come_from_a_tee)
{
    static const char *const lines[] = {
        STFT " ! tee name=t ! m.sink t. ! m.operand",
        STFT " ! tee name=t ! m.operand t. ! queue ! m.sink",
        "tee name=t ! queue ! " STFT " ! m. t. ! queue ! " STFT " backend=cpu ! m.",
    };
    const size_t length = LENGTH - 1;
    g_autofree double *x = reference_noise(length, 1);
    g_autoptr(Rig) rig =
        rig_new_pipeline("fftflowmath name=m operation=add ! fftflowistft ! fakesink name=out "
                         "fftflowsrc location=%s blocksize=1000 ! %s",
                         write_noise("a.wav", length, 1), lines[_i]);

    for (size_t i = 0; i < length; i++)
        x[i] *= 2;
    gst_element_set_state(rig->top, GST_STATE_PAUSED);
    seek(rig, 0);
    ck_assert_int_eq(gst_element_get_state(rig->top, NULL, NULL, 60 * GST_SECOND),
                     GST_STATE_CHANGE_SUCCESS);
    rig_assert_plays(rig);
    rig_assert_values(rig, x, length, F32_ERROR);
}
END_TEST

START_TEST(mismatched_spectra_are_an_error_that_says_how)
{
    static const char *const cases[][2] = {
        {"fftflowstft fft-size=32 hop=4", "fft-size is 16 in the first and 32"},
        {STFT " hop=8", "hop is 4 in the first and 8"},
        {STFT " window=hamming", "window is hann in the first and hamming"},
        {"audio/x-raw,rate=8000 ! " STFT, "rate is 44100 in the first and 8000"},
        {"audio/x-raw,channels=2 ! " STFT, "channels is 1 in the first and 2"},
    };
    g_autoptr(Rig) rig = rig_new_pipeline("audiotestsrc ! " STFT " ! fftflowmath name=m ! fakesink "
                                          "audiotestsrc ! %s ! m.operand",
                                          cases[_i][0]);
    const char *error = rig_play(rig);

    ck_assert_msg(error && strstr(error, cases[_i][1]), "%s", error);
}
END_TEST

START_TEST(a_short_stream_with_nowhere_to_go_is_an_error)
{
    g_autoptr(Rig) rig = rig_new_pipeline("audiotestsrc num-buffers=1 ! " STFT " ! tee name=t ! "
                                          "fftflowmath name=m t. ! m.operand");

    ck_assert_ptr_nonnull(rig_play(rig));
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = rig_suite("math");

    rig_add(suite, a_constant_is_the_operand_without_a_second_pad, 2);
    rig_add(suite, two_streams_are_matched_frame_by_frame, 2);
    rig_add(suite, a_controlled_value_keeps_the_streams_in_step, 1);
    rig_add(suite, an_operand_can_be_one_channel_in_host_memory, 2);
    rig_add(suite, a_released_pad_brings_back_the_constant, 2);
    rig_add(suite, the_input_sets_the_length, 2);
    rig_add(suite, a_seek_moves_both_sources, 2);
    rig_add(suite, both_streams_can_come_from_a_tee, 3);
    rig_add(suite, mismatched_spectra_are_an_error_that_says_how, 5);
    rig_add(suite, a_short_stream_with_nowhere_to_go_is_an_error, 1);
    return suite;
}
