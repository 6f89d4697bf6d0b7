/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

#include "spectra.h"

#define SIZE 64

START_TEST(joins_points_with_lines)
{
    const bool iq = _i >= 2;
    const fftflow_chain_settings settings = spectrum_settings(2, SIZE, iq, precision_of(_i));
    const size_t bins = settings.input.bins;
    const values in = noise_for(&settings.input, 100, 1);
    const values expected = silence(in.frames, in.width);
    const char *points = "points -6000,-12,6000,12,9000,12,9000,-3";

    for (size_t i = 0; i < in.frames * in.width / 2; i++) {
        const double hz = 750 * ((double)(i % bins) - (iq && i % bins >= SIZE / 2 ? SIZE : 0));
        const double decibels = hz >= 9000 ? -3 : fmax(-12, fmin(hz / 500, 12));
        bins_in(expected)[i] = bins_in(in)[i] * pow(10, decibels / 20);
    }

    const values out = run_once(chain_of(&settings, stage_of("mask", points), NULL), in);
    ck_assert_close(out, expected, tolerance(settings.precision));
    free(out.data), free(expected.data), free(in.data);
}
END_TEST

/* A rank of 1 is by bin. The longest table is loaded in several parts. */
static const struct {
    size_t rows;
    size_t channels;
    bool is_complex;
} tables[] = {{0, 0}, {0, 0, true}, {1, 0}, {90, 0}, {90, 1, true}, {1, 3}, {900, 3}};

START_TEST(multiplies_by_a_table)
{
    const size_t rows = tables[_i / 2].rows;
    const size_t channels = tables[_i / 2].channels;
    const bool is_complex = tables[_i / 2].is_complex;
    fftflow_chain_settings settings = spectrum_settings(3, SIZE, _i % 3 == 0, precision_of(_i));
    const size_t bins = settings.input.bins;
    const values gains = noise(rows ? rows : 1, (channels ? channels : 1) * bins << is_complex, 2);
    /* One frame more than the table, as the extra frame is. */
    const values in = noise_for(&settings.input, rows > 1 ? rows + 1 : 50, 3);
    const values expected = silence(in.frames, in.width);
    fftflow_array *table = shaped(gains.data, is_complex, rows ? rows : bins,
                                  channels ? channels : (rows ? bins : 0), channels ? bins : 0);
    heard log;

    for (size_t i = 0; i < in.frames * in.width / 2; i++) {
        const size_t row = i / bins / 3 < gains.frames ? i / bins / 3 : gains.frames - 1;
        const size_t place =
            channels == 3 ? row * 3 * bins + i % (3 * bins) : row * bins + i % bins;
        bins_in(expected)[i] =
            bins_in(in)[i] * (is_complex ? bins_in(gains)[place] : gains.data[place]);
    }
    settings.listener = listener_for(&log);

    fftflow_chain *chain =
        chain_of(&settings, with_array(stage_of("mask", ""), "mask", table), NULL);
    for (int pass = 0; pass < 2; pass++) {
        const values out = run_in_pieces(chain, in, pass ? 7 : SIZE_MAX, pass);
        ck_assert_close(out, expected, tolerance(settings.precision));
        free(out.data);
    }
    ck_assert_int_eq(log.count, 0);
    fftflow_chain_free(chain);
    free(expected.data), free(in.data), free(gains.data);
}
END_TEST

static fftflow_stage *constant_mask(double gain, size_t rows, size_t bins)
{
    const values gains = silence(rows, bins);

    for (size_t i = 0; i < rows * bins; i++)
        gains.data[i] = gain;

    fftflow_array *table = array_of(gains, 0);
    free(gains.data);
    return with_array(stage_of("mask", ""), "mask", table);
}

START_TEST(warns_of_a_table_of_another_length)
{
    static const char *const warnings[] = {"ends after 50 frames", NULL, NULL,
                                           "has 53 frames, but the spectrum ended after 52"};
    fftflow_chain_settings settings = settings_for(1, FFTFLOW_F32);
    const values in = noise(32 * 50 + 30, 1, 4);
    heard log;

    settings.listener = listener_for(&log);

    const values out = run_once(
        there_and_back(&settings, "fft-size 64 hop 32", constant_mask(1, 50 + (size_t)_i, 33)), in);
    ck_assert_close(out, in, 1e-6);
    ck_assert_int_eq(log.count, warnings[_i] != NULL);
    if (warnings[_i])
        ck_assert_contains(log.message, warnings[_i]);
    free(out.data), free(in.data);
}
END_TEST

static fftflow_status update(fftflow_chain *chain, fftflow_stage *stage)
{
    const fftflow_status status = fftflow_chain_update(chain, 0, stage);

    fftflow_stage_free(stage);
    return status;
}

START_TEST(changes_from_the_next_piece)
{
    fftflow_chain_settings settings = spectrum_settings(1, SIZE, false, precision_of(_i));
    const values in = noise_for(&settings.input, 40, 5);
    const values expected = silence(in.frames, in.width);
    fftflow_chain_stats early;
    fftflow_chain_stats late;
    values out = {0};

    /* With no collecting, the work on the old gains is still in flight at each update. */
    settings.slot_frames = 2;
    settings.slots = 8;

    fftflow_chain *chain = chain_of(&settings, stage_of("mask", ""), NULL);
    for (size_t piece = 0; piece < 20; piece++) {
        ck_assert_ok(update(chain, constant_mask(-1, 1, 33)));
        ck_assert_ok(update(chain, constant_mask((double)piece, 1, 33)));
        ck_assert_fails(update(chain, constant_mask(1, 1, 34)), FFTFLOW_ERROR_DATA, "(1, 34)");
        send_frames(chain, in, 2 * piece, 2 * piece + 2, 2, false, &out);
        for (size_t i = 2 * piece * in.width; i < (2 * piece + 2) * in.width; i++)
            expected.data[i] = in.data[i] * (double)piece;
        fftflow_chain_get_stats(chain, piece < 10 ? &early : &late);
    }
    finish_stream(chain, &out);
    ck_assert_close(out, expected, tolerance(settings.precision));
    ck_assert_uint_eq(late.device_bytes, early.device_bytes);
    fftflow_chain_free(chain);
    free(out.data), free(expected.data), free(in.data);
}
END_TEST

typedef struct updater {
    fftflow_chain *chain;
    fftflow_stage *stages[2];
    atomic_int count;
    atomic_bool stops;
    bool failed;
} updater;

static void *keep_updating(void *data)
{
    updater *self = data;

    for (; !self->stops; self->count++)
        self->failed |= fftflow_chain_update(self->chain, 0, self->stages[self->count % 2]) != 0;
    return NULL;
}

START_TEST(takes_whole_updates_from_another_thread)
{
    const fftflow_chain_settings settings = spectrum_settings(1, 1024, false, FFTFLOW_F32);
    const values in = noise_for(&settings.input, 1, 6);
    updater other = {chain_of(&settings, constant_mask(2, 1, 513), NULL),
                     {constant_mask(4, 1, 513), constant_mask(2, 1, 513)}};
    pthread_t thread;
    int torn = 0;

    ck_assert_int_eq(pthread_create(&thread, NULL, keep_updating, &other), 0);
    for (int sent = 0; sent < 200 || other.count < 200; sent++) {
        values out = {0};

        send_frames(other.chain, in, 0, 1, 1, true, &out);

        const double gain = out.data[0] == 2 * in.data[0] ? 2 : 4;
        for (size_t i = 0; i < in.width; i++)
            torn += out.data[i] != gain * in.data[i];
        free(out.data);
    }
    other.stops = true;
    pthread_join(thread, NULL);
    ck_assert(!other.failed && torn == 0);
    fftflow_stage_free(other.stages[0]), fftflow_stage_free(other.stages[1]);
    fftflow_chain_free(other.chain);
    free(in.data);
}
END_TEST

START_TEST(refuses_wrong_gains)
{
    const fftflow_chain_settings settings = spectrum_settings(3, 4, false, FFTFLOW_F32);
    const double gains[] = {1, 1, 1, 1, 1, NAN};
    const fftflow_status data = FFTFLOW_ERROR_DATA;

    assert_refused(&settings, stage_of("mask", "points 1,2,3"), data, "not 3 numbers");
    assert_refused(&settings, stage_of("mask", "points 9,0,8,0"), data, "point 2 is at 8 Hz");
    assert_refused(&settings, stage_of("mask", "points 9,300"), data, "at most 200 dB");
    assert_refused(&settings, constant_mask(1, 3, 2), data,
                   "table: a mask for this spectrum has the shape (3), (frames, 3) or (frames, 3, "
                   "3), not (3, 2)");
    assert_refused(&settings,
                   with_array(stage_of("mask", ""), "mask", shaped(gains, false, 1, 2, 3)), data,
                   "not (1, 2, 3)");
    assert_refused(&settings,
                   with_array(stage_of("mask", ""), "mask", shaped(gains, false, 2, 3, 0)), data,
                   "index 1 of the frames, 0 of the channels and 2 of the bins");
    assert_refused(
        &settings,
        with_array(stage_of("mask", "points 0,0"), "mask", shaped(gains, false, 3, 0, 0)),
        FFTFLOW_ERROR_INVALID, "not both");
}
END_TEST

START_TEST(the_sample_gates_with_its_own_kernel)
{
    const char *program = getenv("GATE_SAMPLE");
    const char *output = test_temp_path("gated.wav");
    const values in = noise(RATE + 1, 2, 7);
    const values tone = silence(in.frames, 2);

    ck_assert_ptr_nonnull(program);
    for (size_t i = 0; i < 2 * in.frames; i++) {
        tone.data[i] = 0.5 * sin(0.05 * (double)(i - i % 2));
        in.data[i] = tone.data[i] + 0.02 * in.data[i];
    }
    ck_assert(run_program((const char *[]){program, saved("in.wav", in, RATE), output, NULL}));

    /* The hiss was 0.016 of the tone. */
    const values out = loaded(output);
    ck_assert_close(out, tone, 0.005);
    free(out.data), free(tone.data), free(in.data);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("mask");

    add_test(suite, joins_points_with_lines, 4);
    add_test(suite, multiplies_by_a_table, 2 * COUNT(tables));
    add_test(suite, warns_of_a_table_of_another_length, 4);
    add_test(suite, changes_from_the_next_piece, 2);
    add_test(suite, takes_whole_updates_from_another_thread, 1);
    add_test(suite, refuses_wrong_gains, 1);
    if (strcmp(test_backend(), "cuda") == 0)
        add_test(suite, the_sample_gates_with_its_own_kernel, 1);
    return suite;
}
