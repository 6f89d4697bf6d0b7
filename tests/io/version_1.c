/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Arrays and descriptions as the first release wrote them. Users keep such files, so never change
 * these bytes: a later version of the format gets a suite of its own.
 */
#include <stdio.h>
#include <stdlib.h>

#include "files.h"

#define HEADER_SIZE 128
#define START "{\"format\": \"fftflow\", \"version\": 1, "
#define OF_FIVE_SAMPLES "\"iq\": false, \"signal_frames\": 5, \"fft_size\": 4, \"hop\": 2, "

typedef struct stored {
    const char *type;
    const char *shape;
    const char *hex;
    const char *description;
} stored;

static const float five_samples[] = {1, 2, -3, 4, 5};

static const stored spectra[] = {
    {"<c8", "(3, 1, 3)",
     "0000004000000000000080bf0000803f0000000000000000"
     "0000000000000000000040400000803f0000c0c000000000"
     "0000e040000000000000a0c0000000c00000404000000000",
     START "\"kind\": \"spectrum\", \"shape\": [3, 1, 3], \"rate\": 8000, " OF_FIVE_SAMPLES
           "\"values\": \"complex\", \"mel\": false, \"window\": \"hann\"}\n"},
    {"<c8", "(3, 1, 3)",
     "0000c03f00000000000080bf0000003f0000003f00000000"
     "0000003f0000000000006040000080bf0000b0c000000000"
     "0000f040000000000000d0c0000080c0000000bf00000000",
     START "\"kind\": \"spectrum\", \"shape\": [3, 1, 3], \"rate\": 8000, " OF_FIVE_SAMPLES
           "\"values\": \"complex\", \"mel\": false, \"window\": \"custom\", "
           "\"custom_window\": [0.5, 1.0, 1.0, 0.25]}\n"},
};

static const stored features = {
    "<f4", "(3, 1, 1)", "6409e9c1d2d1b9c1ead88fc1",
    START "\"kind\": \"spectrum\", \"shape\": [3, 1, 1], \"rate\": 8000, " OF_FIVE_SAMPLES
          "\"values\": \"db\", \"mel\": true, \"window\": \"kaiser\", \"kaiser_beta\": 2.5}\n"};

static const stored stereo = {"<i2", "(2, 2)", "004000c000200080",
                              START "\"kind\": \"signal\", \"shape\": [2, 2], \"rate\": 0.5, "
                                    "\"iq\": false, \"channel_mask\": 3}\n"};

static contents open_stored(const stored *file)
{
    char bytes[512] = "\x93NUMPY\1\0\x76";
    char header[HEADER_SIZE];
    size_t size = HEADER_SIZE;

    snprintf(header, sizeof header, "{'descr': '%s', 'fortran_order': False, 'shape': %s, }",
             file->type, file->shape);
    snprintf(bytes + 10, sizeof bytes - 10, "%-117.117s\n", header);
    for (const char *at = file->hex; *at; at += 2)
        bytes[size++] = (char)strtol((char[]){at[0], at[1], '\0'}, NULL, 16);
    make_text("old.npy.json", file->description);

    const contents read = read_file(make_file("old.npy", bytes, size), NULL);
    ck_assert_str_eq(warnings, "");
    return read;
}

START_TEST(a_spectrum_inverts_to_its_signal)
{
    const contents file = open_stored(&spectra[_i]);
    float back[COUNT(five_samples)];
    const fftflow_span span = {file.data, file.frames, back, COUNT(back), .last = true};
    fftflow_chain_settings settings = {.device_settings = {.backend = "cpu"}};
    fftflow_reader *reader = NULL;
    fftflow_stage *inverse = NULL;
    fftflow_chain *chain = NULL;
    uint64_t frames = 0;

    ck_assert_ok(fftflow_reader_open(test_temp_path("old.npy"), NULL, &reader));
    settings.input = fftflow_reader_get_info(reader)->stream;
    ck_assert_double_eq(settings.input.rate, 8000);
    ck_assert_ok(fftflow_stage_new("istft", &inverse));
    ck_assert_ok(fftflow_chain_new(&settings, &inverse, 1, &chain));
    ck_assert_ok(fftflow_chain_set_signal_frames(chain, file.info.signal_frames));
    ck_assert_ok(fftflow_chain_process(chain, &span, &frames));
    ck_assert_uint_eq(frames, COUNT(five_samples));
    for (int i = 0; i < COUNT(five_samples); i++)
        ck_assert_float_eq_tol(back[i], five_samples[i], 1e-5);
    fftflow_chain_free(chain);
    fftflow_stage_free(inverse);
    fftflow_reader_close(reader);
}
END_TEST

START_TEST(features_keep_their_meaning)
{
    const contents file = open_stored(&features);
    const fftflow_stream *stream = &file.info.stream;

    ck_assert(stream->kind == FFTFLOW_SPECTRUM && stream->mel && stream->bins == 1);
    ck_assert_int_eq(stream->values, FFTFLOW_VALUES_DB);
    ck_assert_int_eq(stream->window, FFTFLOW_WINDOW_KAISER);
    ck_assert_double_eq(stream->kaiser_beta, 2.5);
    ck_assert_uint_eq(file.frames, 3);
    ck_assert_double_eq_tol(sample(&file, 2), -17.980915, 1e-5);
}
END_TEST

START_TEST(a_signal_keeps_its_rate_and_speakers)
{
    const contents file = open_stored(&stereo);
    const double expected[] = {0.5, -0.5, 0.25, -1};

    ck_assert_double_eq(file.info.stream.rate, 0.5);
    ck_assert_uint_eq(file.info.channel_mask, 3);
    ck_assert(file.info.stream.channels == 2 && file.frames == 2);
    for (int i = 0; i < COUNT(expected); i++)
        ck_assert_double_eq(sample(&file, (size_t)i), expected[i]);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("version 1");

    add_test(suite, a_spectrum_inverts_to_its_signal, COUNT(spectra));
    add_test(suite, features_keep_their_meaning, 1);
    add_test(suite, a_signal_keeps_its_rate_and_speakers, 1);
    return suite;
}
