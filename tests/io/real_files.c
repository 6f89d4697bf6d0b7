/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Files from other programs, where the folder of real data is present. */
#include <glob.h>
#include <sndfile.h>
#include <string.h>

#include "files.h"

static const struct {
    const char *name;
    uint64_t frames, channels;
    double rate;
} signals[] = {
    {"ir/basement_stereo.wav", 158975, 2, 48000},
    {"ir/cab_dual_mono.wav", 7520, 2, 44100},
    {"audio/speech_libri_198.ogg", 306717, 1, 22050},
    {"audio/music_trumpet.ogg", 235201, 2, 44100},
    {"wav/bwf.wav", 7287, 1, 44100},
    {"wav/padded24b.wav", 3713, 1, 44100},
    {"wav/listChunkInHeader.wav", 15318, 2, 44100},
    {"wav/empty.wav", 0, 1, 16000},
    {"wav/piped_ffmpeg.wav", 4801, 1, 48000},
    {"wav/piped_gstreamer.wav", 4801, 1, 48000},
    {"wav/piped_sox.wav", 4801, 1, 48000},
    {"sensor/seismic_tspair.txt", 635, 1, 40},
    {"iq/sigmf_logo.sigmf-data", 288000, 2, 48000},
};

START_TEST(a_signal_has_its_length_as_a_file_and_on_a_pipe)
{
    const char *path = test_data_path(signals[_i].name);

    for (int is_piped = 0; is_piped < (strstr(path, "sigmf") ? 1 : 2); is_piped++) {
        const contents file = read_file(is_piped ? through_pipe(path, 1001) : path, NULL);

        ck_assert_uint_eq(file.frames, signals[_i].frames);
        ck_assert_uint_eq(file.info.stream.channels, signals[_i].channels);
        ck_assert_double_eq(file.info.stream.rate, signals[_i].rate);
    }
    ck_assert_str_eq(warnings, "");
}
END_TEST

static void assert_wav_is_right(const char *path)
{
    const double low_24[] = {-96, 23052, 8388607, -8360672};
    const contents ours = read_file(path, NULL);
    const size_t count = ours.frames * ours.info.stream.channels;
    double *theirs = lasting(count * sizeof *theirs);
    SNDFILE *file = sf_open(path, SFM_READ, &(SF_INFO){0});
    size_t wrong = 0;

    sf_read_double(file, theirs, (sf_count_t)count);
    sf_close(file);
    for (size_t i = 0; i < count; i++)
        wrong +=
            sample(&ours, i) != (strstr(path, "24bit-4byte") ? low_24[i % 4] * 0x1p-23 : theirs[i]);
    ck_assert_msg(wrong == 0, "%s is misread", path);
}

START_TEST(every_wav_holds_the_right_samples)
{
    char *pattern = lasting(4096);
    glob_t found;

    memcpy(stpncpy(pattern, test_data_path(_i ? "ir" : "wav"), 4000), "/*.wav", 7);
    ck_assert_int_eq(glob(pattern, 0, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++)
        assert_wav_is_right(found.gl_pathv[i]);
    globfree(&found);
}
END_TEST

static const char *const fours[] = {
    "taps/four.dbl",         "taps/four.f32",
    "taps/four_matlab.fcf",  "taps/four_matlab_hex.fcf",
    "taps/four_one_row.csv", "taps/four_plain.txt",
    "taps/four_rew.txt",     "taps/four_sox.txt",
    "taps/four_windows.txt",
};

START_TEST(four_taps_in_every_form)
{
    const double taps[] = {0.5, -0.25, 0.125, 0.0625};
    const fftflow_array_info *array = load_array(test_data_path(fours[_i]));

    ck_assert(array->shape[0] == 4 && array->shape[1] == 0);
    ck_assert_double_eq(array->rate, strstr(fours[_i], "rew") ? 48000 : 0);
    for (size_t i = 0; i < 4; i++)
        ck_assert_double_eq(element(array, i), taps[i]);
    ck_assert_str_eq(warnings, "");
}
END_TEST

START_TEST(other_filters_and_tables)
{
    const fftflow_array_info *complex =
        load_array(test_data_path("taps/gnuradio_complex_bandpass.csv"));
    const fftflow_array_info *matrix = load_array(test_data_path("matrix/uneven_4x4.csv"));
    fftflow_array *array = NULL;

    ck_assert(complex->is_complex && complex->shape[0] == 59 && complex->shape[1] == 0);
    ck_assert(matrix->shape[0] == 4 && matrix->shape[1] == 4 && element(matrix, 7) == 7.3);
    ck_assert_uint_eq(load_array(test_data_path("taps/brutefir_directpath.txt"))->shape[0], 4096);
    ck_assert_fails(fftflow_array_load(test_data_path("taps/not_a_fir.txt"), NULL, &array),
                    FFTFLOW_ERROR_DATA, "line 2");
}
END_TEST

START_TEST(sensors)
{
    const contents radio =
        read_file(test_data_path("iq/adsb_1090M_2Msps.cu8"), &(fftflow_read_settings){.rate = 2e6});
    const contents imu = read_file(test_data_path("sensor/imu_100hz.csv"), NULL);

    ck_assert(radio.frames == 356868 && radio.info.stream.iq &&
              radio.info.stream.format == FFTFLOW_U8);
    ck_assert_uint_eq(imu.info.stream.channels, 9);
    ck_assert_double_eq_tol(imu.info.stream.rate, 100, 0.5);
    ck_assert_contains(warnings, "uneven");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("real files");

    add_test(suite, a_signal_has_its_length_as_a_file_and_on_a_pipe, COUNT(signals));
    add_test(suite, every_wav_holds_the_right_samples, 2);
    add_test(suite, four_taps_in_every_form, COUNT(fours));
    add_test(suite, other_filters_and_tables, 1);
    add_test(suite, sensors, 1);
    return suite;
}
