/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <stdio.h>

#include "chains.h"

static const fftflow_format precisions[] = {FFTFLOW_F32, FFTFLOW_F64};

typedef struct framing {
    size_t size;
    size_t hop;
    size_t frames;
    size_t channels;
    bool reflects;
    bool iq;
} framing;

static fftflow_stage *stft_stage(framing shape, const char *window)
{
    char settings[128];

    snprintf(settings, sizeof settings, "fft-size %zu hop %zu pad %s window %s", shape.size,
             shape.hop, shape.reflects ? "reflect" : "zeros", window);
    return stage_of("stft", settings);
}

static fftflow_chain_settings settings_of(framing shape, fftflow_format precision)
{
    fftflow_chain_settings settings = settings_for(shape.channels, precision);

    settings.input.iq = shape.iq;
    return settings;
}

static double padded(values in, long position, size_t column, bool reflects)
{
    const long last = (long)in.frames - 1;

    while (reflects && (position < 0 || position > last))
        position = last == 0 ? 0 : (position < 0 ? -position : 2 * last - position);
    return position < 0 || position > last ? 0 : in.data[(size_t)position * in.width + column];
}

static void fill_frame(double *frame, values in, framing shape, size_t index, size_t channel)
{
    for (size_t n = 0; n < shape.size; n++) {
        const long position = (long)(index * shape.hop + n) - (long)(shape.size / 2);
        const double window = pow(sin(M_PI * (double)n / (double)shape.size), 2);

        frame[2 * n] = window * padded(in, position, channel << shape.iq, shape.reflects);
        frame[2 * n + 1] =
            shape.iq ? window * padded(in, position, 2 * channel + 1, shape.reflects) : 0;
    }
}

/* Checks about `budget` products' worth of bins, spread over all frames, channels and bins. */
static void check_spectrum(values spectrum, values in, framing shape, double limit)
{
    const size_t budget = 4000000;
    const size_t bins = shape.iq ? shape.size : shape.size / 2 + 1;
    const size_t total = spectrum.frames * shape.channels * bins;
    const size_t step = (total * shape.size / budget) | 1;
    const values actual = silence(total / step + 1, 2);
    const values expected = silence(actual.frames, 2);
    const values frame = silence(shape.size, 2);
    size_t filled = SIZE_MAX;

    ck_assert_uint_eq(spectrum.width, 2 * shape.channels * bins);
    for (size_t i = 0; i < total; i += step) {
        if (i / bins != filled)
            fill_frame(frame.data, in, shape, i / bins / shape.channels, i / bins % shape.channels);
        filled = i / bins;
        reference_dft_bin(frame.data, shape.size, i % bins, expected.data + 2 * (i / step));
        memcpy(actual.data + 2 * (i / step), spectrum.data + 2 * i, 2 * sizeof(double));
    }
    ck_assert_close(actual, expected, limit);
    free(frame.data), free(expected.data), free(actual.data);
}

static const framing framings[] = {
    {2, 1, 50, 1},
    {3, 1, 50, 2},
    {64, 16, 1000, 3},
    {64, 32, 1000, 200},
    {256, 64, 30000, 6},
    {400, 160, 3000, 2},
    {512, 100, 3001, 2},
    {1024, 256, 70000, 2},
    {1024, 512, 5119, 3},
    {2048, 512, 9000, 1},
    {4096, 1024, 20000, 2},
    {8192, 2048, 20000, 1},
    {1009, 333, 4000, 1},
    {255, 127, 1000, 2},
    {512, 1, 700, 1},
    {1024, 8, 3000, 1},
    {1024, 256, 5000, 2, true},
    {256, 128, 1023, 1, true},
    {255, 100, 999, 1, true},
    {1024, 256, 100, 2, true},
    {64, 16, 1, 1, true},
    {256, 64, 3000, 2, false, true},
    {45, 20, 500, 1, true, true},
};

START_TEST(equals_the_direct_transform)
{
    const framing shape = framings[_i / 2];
    const values in = noise(shape.frames, shape.channels << shape.iq, 1);
    const fftflow_chain_settings settings = settings_of(shape, precisions[_i % 2]);
    const values out = run_once(chain_of(&settings, stft_stage(shape, "hann"), NULL), in);
    const double past_centre = (double)(shape.frames % shape.hop) - 1;

    ck_assert_uint_eq(out.frames,
                      1 + shape.frames / shape.hop + (past_centre > (double)shape.size / 4));
    check_spectrum(out, in, shape, tolerance(settings.precision));
    free(out.data), free(in.data);
}

static void check_round_trip(framing shape, const char *window, fftflow_format precision)
{
    const values in = noise(shape.frames, shape.channels << shape.iq, 1);
    const fftflow_chain_settings settings = settings_of(shape, precision);

    in.data[0] = 1;
    in.data[in.frames * in.width - 1] = -1;

    const values out =
        run_once(chain_of(&settings, stft_stage(shape, window), stage_of("istft", "")), in);
    ck_assert_close(out, in, tolerance(precision));
    ck_assert_double_eq_tol(out.data[0], in.data[0], 10 * tolerance(precision));
    ck_assert_double_eq_tol(out.data[in.frames * in.width - 1], -1, 10 * tolerance(precision));
    free(out.data), free(in.data);
}

START_TEST(inverts_at_every_framing)
{
    check_round_trip(framings[_i / 2], "hann", precisions[_i % 2]);
}

static const size_t lengths[] = {1, 4095, 5119, 5120};

START_TEST(inverts_to_the_first_and_last_sample)
{
    check_round_trip((framing){1024, 256 << (_i / 2 % 2), lengths[_i / 4], 2}, "hann",
                     precisions[_i % 2]);
}

START_TEST(inverts_every_short_length)
{
    const values in = noise(80, 1, 1);
    const fftflow_chain_settings settings = settings_for(1, FFTFLOW_F64);
    const framing shape = {16 + _i % 2, 1 + _i / 2};
    fftflow_chain *chain = chain_of(&settings, stft_stage(shape, "hamming"), stage_of("istft", ""));

    for (size_t frames = 0; frames <= in.frames; frames++) {
        const values out = run_in_pieces(chain, part_of(in, 0, frames), 5, true);
        ck_assert_close(out, part_of(in, 0, frames), 1e-13);
        free(out.data);
    }
    fftflow_chain_free(chain);
    free(in.data);
}

START_TEST(inverts_the_largest_size)
{
    check_round_trip((framing){1 << 24, 1 << 23, 100000, 1}, "hann", FFTFLOW_F32);
}

/* scipy.signal.get_window(name, 8)[1:5]; sqrt-hann is the root of the first. */
static const struct {
    const char *name;
    double values[4];
} windows[] = {
    {"hann", {0.146446609406726, 0.5, 0.853553390593274, 1}},
    {"hamming", {0.214730880654188, 0.54, 0.865269119345812, 1}},
    {"blackman", {0.0664466094067262, 0.34, 0.773553390593274, 1}},
    {"blackman-harris", {0.0217358370186796, 0.21747, 0.69576416298132, 1}},
    {"flat-top", {-0.0268721932863345, -0.05473684, 0.444135357286335, 1.000000003}},
    {"kaiser", {0.0674720792044085, 0.340393622440189, 0.773829381017091, 1}},
    {"sqrt-hann", {0.38268343236509, 0.707106781186548, 0.923879532511287, 1}},
    {"rectangular", {1, 1, 1, 1}},
};

/* A click at one frame's centre lies at another place in the next, so bin 0 traces the window. */
START_TEST(has_scipys_windows)
{
    double click[5] = {1};
    const fftflow_chain_settings settings = settings_for(1, FFTFLOW_F64);
    const values out =
        run_once(chain_of(&settings, stft_stage((framing){8, 1}, windows[_i].name), NULL),
                 (values){click, 5, 1});

    for (size_t i = 0; i < 4; i++)
        ck_assert_double_eq_tol(out.data[(3 - i) * out.width], windows[_i].values[i], 1e-14);
    check_round_trip((framing){512, 64, 3000, 2}, windows[_i].name, FFTFLOW_F32);
    free(out.data);
}

START_TEST(takes_the_callers_window)
{
    const values window = noise(32, 1, 5);
    const values in = noise(500, 1, 1);
    const fftflow_chain_settings settings = settings_for(1, FFTFLOW_F64);
    fftflow_array *array = array_of(window, 0);
    fftflow_stage *stage = stage_of("stft", "fft-size 64 hop 4");
    fftflow_stream described;
    fftflow_stage *copy = NULL;
    double sum = 0;

    ck_assert_ok(fftflow_stage_set_array(stage, "custom-window", array));
    fftflow_array_unref(array);
    ck_assert_fails(fftflow_stage_describe(stage, &settings.input, &described), FFTFLOW_ERROR_DATA,
                    "one column of 64");
    ck_assert_ok(fftflow_stage_set_number(stage, "fft-size", 32));
    ck_assert_ok(fftflow_stage_copy(stage, &copy));

    const values spectrum = run_once(chain_of(&settings, stage, NULL), in);
    const values back = run_once(chain_of(&settings, copy, stage_of("istft", "")), in);
    for (size_t i = 0; i < window.frames; i++)
        sum += window.data[i] * in.data[i];
    ck_assert_double_eq_tol(spectrum.data[4 * spectrum.width], sum, 1e-14);
    ck_assert_close(back, in, 1e-13);
    free(back.data), free(spectrum.data), free(in.data), free(window.data);
}

static const size_t pieces[] = {1, 7, 441, 8192};

START_TEST(gives_the_same_in_any_pieces)
{
    const framing shape = {1024, 512, 11263, 2};
    const values in = noise(shape.frames, 2, 1);
    fftflow_chain_settings settings = settings_for(2, FFTFLOW_F32);
    fftflow_chain *forward = chain_of(&settings, stft_stage(shape, "hann"), NULL);
    const values whole = run_in_pieces(forward, in, SIZE_MAX, false);
    const values split = run_in_pieces(forward, in, pieces[_i], true);

    ck_assert_close(split, whole, 3e-7);
    settings.input = fftflow_chain_get_info(forward)->output;

    fftflow_chain *inverse = chain_of(&settings, stage_of("istft", ""), NULL);
    values back = {0};
    send_frames(inverse, split, 0, split.frames - 1, pieces[_i], true, &back);
    ck_assert_ok(fftflow_chain_set_signal_frames(inverse, in.frames));
    send_frames(inverse, split, split.frames - 1, split.frames, 1, true, &back);
    finish_stream(inverse, &back);
    ck_assert_close(back, in, 1e-6);
    fftflow_chain_free(inverse);
    fftflow_chain_free(forward);
    free(back.data), free(split.data), free(whole.data), free(in.data);
}

START_TEST(ignores_the_imaginary_parts_that_a_real_signal_cannot_have)
{
    const framing shape = {_i ? 1024 : 100, 25, 2000, 1};
    const values in = noise(shape.frames, 1, 1);
    fftflow_chain_settings settings = settings_for(1, FFTFLOW_F32);
    fftflow_chain *forward = chain_of(&settings, stft_stage(shape, "hann"), NULL);

    settings.input = fftflow_chain_get_info(forward)->output;

    const values spectrum = run_once(forward, in);
    for (size_t frame = 0; frame < spectrum.frames; frame++) {
        spectrum.data[frame * spectrum.width + 1] = 5;
        spectrum.data[(frame + 1) * spectrum.width - 1] = -7;
    }

    /* With no length given, the signal ends at the last frame's centre. */
    const values back = run_once(chain_of(&settings, stage_of("istft", ""), NULL), spectrum);
    ck_assert_close(back, in, 1e-6);
    free(back.data), free(spectrum.data), free(in.data);
}

START_TEST(refuses_or_warns_of_what_does_not_invert)
{
    fftflow_chain_settings settings = settings_for(1, FFTFLOW_F32);
    fftflow_stage *stages[] = {stage_of("stft", "fft-size 64 hop 64"), stage_of("istft", "")};
    fftflow_chain *chain = NULL;
    heard log;

    settings.listener = listener_for(&log);
    ck_assert_fails(fftflow_chain_new(&settings, stages, 2, &chain), FFTFLOW_ERROR_DATA,
                    "a hann window of 64 with a hop of 64 cannot be inverted");
    ck_assert_fails(fftflow_chain_new(&settings, stages + 1, 1, &chain), FFTFLOW_ERROR_DATA,
                    "takes a spectrum");
    ck_assert_ok(fftflow_stage_set_number(stages[0], "hop", 65));
    ck_assert_fails(fftflow_chain_new(&settings, stages, 1, &chain), FFTFLOW_ERROR_INVALID,
                    "hop must be");
    ck_assert_int_eq(log.count, 0);
    ck_assert_ok(fftflow_stage_set_number(stages[0], "hop", 60));
    fftflow_chain_free(chain_of(&settings, stages[0], stages[1]));
    ck_assert_int_eq(log.level, FFTFLOW_WARNING);
    ck_assert_contains(log.message, "inverts badly");
}

/* With half the size two hops, its frames are the padded ones from the third on. */
START_TEST(keeps_within_the_signal_with_no_padding)
{
    const fftflow_chain_settings settings = settings_for(2, FFTFLOW_F32);
    const values in = noise(1007, 2, 1);
    const values padded_frames =
        run_once(chain_of_text(&settings, "stft fft-size=64 ! mel mel=0"), in);
    fftflow_chain *chain = chain_of_text(&settings, "stft fft-size=64 pad=none ! mel mel=0");
    const values out = run_in_pieces(chain, in, 37, true);
    fftflow_graph *inverse = graph_of("stft pad=none ! istft");
    fftflow_stream stream;
    fftflow_shape shape;
    uint64_t frames = 0;

    ck_assert_close(out, part_of(padded_frames, 2, 1 + (1007 - 64) / 16), 1e-6);
    ck_assert_ok(fftflow_stream_get_shape(&fftflow_chain_get_info(chain)->output, &shape));
    ck_assert_int_eq(shape.start.num * RATE, 32 * shape.start.den);
    ck_assert_fails(fftflow_graph_describe(inverse, &settings.input, &stream), FFTFLOW_ERROR_DATA,
                    "pad=none");
    ck_assert_fails(
        fftflow_chain_process(
            chain, &(fftflow_span){.input = in.data, .input_frames = 63, .last = true}, &frames),
        FFTFLOW_ERROR_DATA, "needs 64 frames for one spectrum, but the signal has 63");
    fftflow_graph_free(inverse);
    fftflow_chain_free(chain);
    free(in.data);
    free(out.data);
    free(padded_frames.data);
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("stft");

    add_test(suite, equals_the_direct_transform, 2 * COUNT(framings));
    add_test(suite, inverts_at_every_framing, 2 * COUNT(framings));
    add_test(suite, inverts_to_the_first_and_last_sample, 4 * COUNT(lengths));
    add_test(suite, inverts_every_short_length, 2 * 16);
    add_test(suite, inverts_the_largest_size, 1);
    add_test(suite, has_scipys_windows, COUNT(windows));
    add_test(suite, takes_the_callers_window, 1);
    add_test(suite, gives_the_same_in_any_pieces, COUNT(pieces));
    add_test(suite, ignores_the_imaginary_parts_that_a_real_signal_cannot_have, 2);
    add_test(suite, refuses_or_warns_of_what_does_not_invert, 1);
    add_test(suite, keeps_within_the_signal_with_no_padding, 1);
    return suite;
}
