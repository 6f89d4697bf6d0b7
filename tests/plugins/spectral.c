/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* fftflowmel, fftflowmask and fftflowdenoise. */
#include <fftflow/fftflow.h>

#include "rig.h"

/* The last sample is over a quarter window past the last centre, so there is an extra frame. */
#define SIZE 64
#define HOP 32
#define BINS 33
#define LENGTH 991
#define FRAMES (1 + LENGTH / HOP)
#define STFT "fftflowstft fft-size=64 hop=32"

static void run(Rig *rig, const double *x, size_t frames)
{
    rig_start(rig, RATE, 1);
    rig_push(rig, x, frames, 441);
    rig_finish(rig);
}

static double htk_corner(int corner, int bands)
{
    return 700 * (pow(1 + RATE / 2.0 / 700, (double)corner / (bands + 1)) - 1);
}

START_TEST(mel_bands_are_triangles_over_the_power)
{
    enum {
        BANDS = 4
    };
    g_autofree double *x = reference_noise(LENGTH, 1);
    g_autofree double complex *z = spectra_of(x, LENGTH, SIZE, HOP, FRAMES);
    g_autoptr(Rig) rig =
        rig_new(_i % 2, STFT " ! %s fftflowmel name=m mel=4 mel-scale=htk mel-norm=none values=db",
                _i / 2 ? "fftflowmask !" : "");
    double y[FRAMES * BANDS];

    for (int i = 0; i < FRAMES * BANDS; i++) {
        const double low = htk_corner(i % BANDS, BANDS);
        const double peak = htk_corner(i % BANDS + 1, BANDS);
        const double high = htk_corner(i % BANDS + 2, BANDS);
        double power = 0;

        for (int bin = 0; bin < BINS; bin++) {
            const double hz = (double)bin * RATE / SIZE;
            const double weight = MIN((hz - low) / (peak - low), (high - hz) / (high - peak));

            power += MAX(weight, 0) * pow(cabs(z[i / BANDS * BINS + bin]), 2);
        }
        y[i] = 10 * log10(power);
    }
    run(rig, x, LENGTH);
    rig_assert_values(rig, y, FRAMES * BANDS, F32_ERROR);
    rig_assert_perfect(rig, 0, (double)RATE / HOP, BANDS * sizeof(float));
    ck_assert_str_eq(gst_structure_get_string(rig_caps(rig), "values"), "db");
    ck_assert(gst_structure_has_field(rig_caps(rig), "mel"));
    ck_assert_uint_eq(rig_stat(rig, "m", "bytes-up"), 0);
}
END_TEST

START_TEST(an_empty_mel_band_gets_a_warning)
{
    g_autoptr(Rig) rig =
        rig_new_pipeline("audiotestsrc num-buffers=1 ! " STFT " ! fftflowmel ! fakesink");

    rig_assert_plays(rig);
    ck_assert_ptr_nonnull(strstr(rig_message(rig, GST_MESSAGE_WARNING, 0), "no bin reaches"));
}
END_TEST

static const char *write_mask(const double *gains, guint64 rows, guint64 bins)
{
    const fftflow_array_info info = {.data = gains, .format = FFTFLOW_F64, .shape = {rows, bins}};
    const char *path = test_temp_path("mask.npy");
    fftflow_array *array = NULL;

    ck_assert_int_eq(fftflow_array_new(&info, &array), FFTFLOW_OK);
    ck_assert_int_eq(fftflow_array_save(path, array), FFTFLOW_OK);
    fftflow_array_unref(array);
    return path;
}

static void set_gains(Rig *rig, const double *gains, guint count)
{
    g_autofree gchar *numbers = taps_text(gains, count);
    g_autofree gchar *text = g_strdup_printf("<%s>", numbers);

    gst_util_set_object_arg(G_OBJECT(rig_element(rig, "m")), "gains", text);
}

START_TEST(a_mask_comes_from_points_a_file_or_the_app)
{
    g_autofree double *x = reference_noise(LENGTH, 1);
    g_autofree double *gains = reference_noise(FRAMES * BINS, 2);
    g_autofree double complex *z = spectra_of(x, LENGTH, SIZE, HOP, FRAMES + 1);
    g_autoptr(Rig) rig = rig_new(FALSE, STFT " ! fftflowmask name=m points=0,-24,24000,8");

    if (_i == 1)
        g_object_set(rig_element(rig, "m"), "mask", write_mask(gains, FRAMES, BINS), NULL);
    if (_i == 2)
        set_gains(rig, gains, BINS);
    for (int i = 0; i < (FRAMES + 1) * BINS; i++) {
        const int row = _i == 1 ? MIN(i / BINS, FRAMES - 1) : 0;
        z[i] *= _i == 0 ? pow(10, (i % BINS - 24) / 20.0) : gains[row * BINS + i % BINS];
    }
    run(rig, x, LENGTH);
    rig_assert_values(rig, (double *)z, 2 * (FRAMES + 1) * BINS, F32_ERROR);
    ck_assert_pstr_eq(rig_message(rig, GST_MESSAGE_WARNING, 0), NULL);
}
END_TEST

START_TEST(a_mask_changes_while_playing)
{
    const int frames_before = 10;
    g_autofree double *x = reference_noise(LENGTH, 1);
    g_autofree double *gains = reference_noise(BINS, 2);
    g_autofree double complex *z = spectra_of(x, LENGTH, SIZE, HOP, FRAMES + 1);
    g_autoptr(Rig) rig = rig_new(_i, STFT " ! fftflowmask name=m points=0,-20");
    g_autofree gchar *points = NULL;
    g_auto(GValue) kept = G_VALUE_INIT;

    rig_start(rig, RATE, 1);
    rig_push(rig, x, frames_before * HOP, 100);
    rig_drain(rig);
    set_gains(rig, gains, BINS);
    set_gains(rig, gains, BINS - 1);
    rig_push(rig, x + frames_before * HOP, LENGTH - frames_before * HOP, 100);
    rig_finish(rig);

    for (int i = 0; i < (FRAMES + 1) * BINS; i++)
        z[i] *= i / BINS < frames_before ? 0.1 : gains[i % BINS];
    rig_assert_values(rig, (double *)z, 2 * (FRAMES + 1) * BINS, F32_ERROR);
    ck_assert_ptr_nonnull(strstr(rig_message(rig, GST_MESSAGE_WARNING, 0), "not (32)"));
    g_object_get(rig_element(rig, "m"), "points", &points, NULL);
    g_object_get_property(G_OBJECT(rig_element(rig, "m")), "gains", &kept);
    ck_assert_ptr_null(points);
    ck_assert_uint_eq(gst_value_array_get_size(&kept), BINS);
}
END_TEST

START_TEST(a_mask_of_the_wrong_shape_is_an_error)
{
    g_autofree double *gains = reference_noise(2 * 5, 2);
    g_autoptr(Rig) rig =
        rig_new_pipeline("audiotestsrc num-buffers=1 ! " STFT " ! fftflowmask mask=%s ! fakesink",
                         write_mask(gains, 2, 5));
    const char *error = rig_play(rig);

    ck_assert_msg(error && strstr(error, "mask.npy") && strstr(error, "(2, 5)"), "%s", error);
}
END_TEST

START_TEST(the_inverse_ends_on_the_right_sample_behind_any_stage)
{
    static const char *const middles[] = {"fftflowmask", "fftflowmath",
                                          "fftflowdenoise reduction=0"};
    g_autofree double *x = reference_noise(LENGTH, 1);
    g_autoptr(Rig) rig = rig_new(_i % 2, STFT " ! %s ! fftflowistft", middles[_i / 2]);

    run(rig, x, LENGTH);
    rig_assert_values(rig, x, LENGTH, F32_ERROR);
}
END_TEST

/* Tones that come and go, and white noise 5 dB below them. */
START_TEST(denoising_raises_the_snr_and_keeps_the_alignment)
{
    const size_t frames = 2 * RATE + 1;
    g_autofree double *clean = g_new(double, frames);
    g_autofree double *noisy = reference_noise(frames, 1);
    g_autofree double *sample = reference_noise(RATE, 2);
    g_autofree gchar *noise =
        g_strconcat("noise=", write_signal("noise.wav", sample, RATE, 1, RATE), NULL);
    g_autoptr(Rig) rig = rig_new(FALSE, "fftflowdenoise %s", _i ? noise : "");
    g_autoptr(Rig) apart =
        rig_new(FALSE, "fftflowstft ! fftflowdenoise %s ! fftflowistft", _i ? noise : "");
    size_t count = 0;

    for (size_t i = 0; i < frames; i++) {
        const double time = (double)i / RATE;

        clean[i] = 1.5 * MAX(0, -sin(2 * G_PI * 2 * time)) * sin(2 * G_PI * 700 * time);
        noisy[i] += clean[i];
    }
    run(rig, noisy, frames);
    run(apart, noisy, frames);

    g_autofree double *y = rig_values(rig, &count);
    ck_assert_uint_eq(count, frames);
    ck_assert_double_lt(reference_error(y, clean, frames),
                        reference_error(noisy, clean, frames) / 4);
    rig_assert_perfect(rig, 0, RATE, sizeof(float));
    rig_assert_values(apart, y, frames, 1e-4);
}
END_TEST

START_TEST(the_reduction_changes_while_playing)
{
    g_autofree double *x = reference_noise(RATE, 1);
    g_autoptr(Rig) rig = rig_new(TRUE, "fftflowdenoise name=d");
    const size_t last = RATE - RATE / 4;
    size_t count = 0;

    rig_start(rig, RATE, 1);
    rig_push(rig, x, RATE / 2, 441);
    g_object_set(rig_element(rig, "d"), "reduction", 0.0, NULL);
    rig_push(rig, x + RATE / 2, RATE / 2, 441);
    rig_finish(rig);

    g_autofree double *y = rig_values(rig, &count);
    ck_assert_uint_eq(count, RATE);
    ck_assert_double_gt(reference_error(y + RATE / 4, x + RATE / 4, RATE / 8), 0.8);
    ck_assert_double_le(reference_error(y + last, x + last, RATE / 4), F32_ERROR);
}
END_TEST

START_TEST(denoised_audio_keeps_its_format)
{
    g_autoptr(Rig) rig = rig_new_pipeline("audiotestsrc num-buffers=3 ! audio/x-raw,format=S16LE ! "
                                          "fftflowdenoise ! audioconvert ! fakesink name=out");

    rig_assert_plays(rig);
    ck_assert_str_eq(gst_structure_get_string(rig_caps(rig), "format"), "S16LE");
    ck_assert_uint_eq(rig->bytes, 3 * 1024 * 2);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = rig_suite("spectral");

    rig_add(suite, mel_bands_are_triangles_over_the_power, 4);
    rig_add(suite, an_empty_mel_band_gets_a_warning, 1);
    rig_add(suite, a_mask_comes_from_points_a_file_or_the_app, 3);
    rig_add(suite, a_mask_changes_while_playing, 2);
    rig_add(suite, a_mask_of_the_wrong_shape_is_an_error, 1);
    rig_add(suite, the_inverse_ends_on_the_right_sample_behind_any_stage, 6);
    rig_add(suite, denoising_raises_the_snr_and_keeps_the_alignment, 2);
    rig_add(suite, the_reduction_changes_while_playing, 1);
    rig_add(suite, denoised_audio_keeps_its_format, 1);
    return suite;
}
