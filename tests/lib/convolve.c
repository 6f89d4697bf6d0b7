/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <stdio.h>

#include "chains.h"

static const fftflow_format precisions[] = {FFTFLOW_F32, FFTFLOW_F64};

typedef struct job {
    size_t channels;
    size_t frames;
    size_t filter_channels;
    size_t taps;
    size_t outputs; /* as convolved() takes it */
    const char *settings;
    fftflow_pace pace;
    size_t piece; /* collected one by one, if given */
} job;

static void check_job(job work, fftflow_format precision)
{
    const values in = noise(work.frames, work.channels, 1);
    const values taps = noise(work.taps, work.filter_channels, 2);
    const values expected = convolved(in, taps, work.outputs);
    fftflow_chain_settings settings = settings_for(work.channels, precision);

    settings.pace = work.pace;

    fftflow_chain *chain =
        chain_of(&settings, convolve_stage(taps, work.settings ? work.settings : ""), NULL);
    const values out = run_in_pieces(chain, in, work.piece ? work.piece : SIZE_MAX, work.piece > 0);
    ck_assert_close(out, expected, tolerance(precision));
    fftflow_chain_free(chain);
    free(out.data), free(expected.data), free(taps.data), free(in.data);
}

static const size_t channel_counts[] = {1, 2, 3, 6, 200};
static const size_t tap_counts[] = {1, 31, 32, 33, 4097};

START_TEST(equals_the_direct_sum)
{
    const size_t channels = channel_counts[_i / 2 % COUNT(channel_counts)];
    const size_t taps = tap_counts[_i / 2 / COUNT(channel_counts)];

    check_job((job){channels, channels > 6 ? 150 : 9001, channels, taps}, precisions[_i % 2]);
}

static const job shapes[] = {
    {2, 1, 2, 5000},       /* a single frame */
    {2, 100, 2, 20000},    /* shorter than the filter */
    {1, 300000, 1, 100},   /* many slots */
    {4096, 70, 4096, 9},   /* the most channels */
    {6, 3000, 1, 700},     /* a mono filter serves all */
    {1, 3000, 5, 700, 5},  /* mono input feeds all */
    {2, 3000, 4, 2500, 2}, /* true stereo */
    {3, 5000, 15, 1500, 5, "outputs 5"},
    {2, 3000, 2, 700, 1, "outputs 1"},
    {40, 300, 1600, 100, 40, "outputs 40"},
    {256, 40, 65536, 3, 256, "outputs 256 block-size 32"},
    {1, 30, 1, 1200000},
};

START_TEST(takes_every_shape)
{
    check_job(shapes[_i / 2], precisions[_i % 2]);
}

START_TEST(a_short_stream_pays_only_for_the_taps_that_it_meets)
{
    const values in = noise(200, 64, 1);
    const values taps = noise(65536, 1, 2);
    const values whole = convolved(in, part_of(taps, 0, 300), 0);
    fftflow_chain_settings settings = settings_for(64, FFTFLOW_F64);
    fftflow_chain_stats stats;
    uint64_t given = 0;

    settings.expected_frames = settings.most_frames = in.frames;

    fftflow_chain *chain =
        chain_of(&settings, convolve_stage(taps, "tail cut remove-delay 100"), NULL);
    const values out = run_in_pieces(chain, in, 70, true);
    ck_assert_close(out, part_of(whole, 100, 200), 1e-13);
    fftflow_chain_get_stats(chain, &stats);
    ck_assert_uint_lt(stats.device_bytes, taps.frames * in.width * sizeof(double));

    const values room = silence(in.frames + 1, 64);
    const fftflow_span longer = {whole.data, room.frames, room.data, room.frames, .last = true};
    ck_assert_fails(fftflow_chain_process(chain, &longer, &given), FFTFLOW_ERROR_DATA,
                    "200 frames");
    fftflow_chain_free(chain);
    free(in.data), free(taps.data), free(whole.data), free(out.data), free(room.data);
}

static const size_t block_sizes[] = {32,  33,   64,   128,  256,  441,   480,
                                     512, 1024, 2048, 4096, 8192, 16384, 40000};

START_TEST(is_exact_at_every_block_size)
{
    const size_t block = block_sizes[_i / 2];
    const bool is_live = _i % 2;
    char settings[64];

    snprintf(settings, sizeof settings, "block-size %zu", block);
    check_job((job){1, 900, 2, 70001, 2, settings, is_live ? FFTFLOW_PACE_LIVE : FFTFLOW_PACE_BULK,
                    is_live ? block : 0},
              precisions[_i % 3 == 2]);
}

/* Sparse, so that the direct sum over a long stream is quick. */
START_TEST(spreads_long_sections_over_a_long_live_stream)
{
    static const size_t places[] = {0, 31, 511, 512, 4095, 4096, 16383, 16384, 50000, 89999};
    const values in = noise(120000, 3, 3);
    const values taps = silence(90000, 1);
    const values expected = silence(in.frames + taps.frames - 1, in.width);
    fftflow_chain_settings settings = settings_for(in.width, FFTFLOW_F32);

    for (int p = 0; p < COUNT(places); p++) {
        taps.data[places[p]] = 1.0 / (p + 1);
        for (size_t i = 0; i < in.frames * in.width; i++)
            expected.data[places[p] * in.width + i] += in.data[i] / (p + 1);
    }
    settings.pace = FFTFLOW_PACE_LIVE;

    fftflow_chain *chain = chain_of(&settings, convolve_stage(taps, "block-size 32"), NULL);
    const values out = run_in_pieces(chain, in, _i ? 701 : 32, true);
    ck_assert_close(out, expected, 1e-6);
    fftflow_chain_free(chain);
    free(out.data), free(expected.data), free(taps.data), free(in.data);
}

START_TEST(takes_the_longest_filter)
{
    const values in = noise(3, 1, 1);
    const values taps = noise(1 << 24, 1, 2);
    const values expected = convolved(in, taps, 0);
    const fftflow_chain_settings settings = settings_for(1, FFTFLOW_F32);
    const values out = run_once(chain_of(&settings, convolve_stage(taps, ""), NULL), in);

    ck_assert_close(out, expected, 1e-6);
    free(out.data), free(expected.data), free(taps.data), free(in.data);
}

static const size_t pieces[] = {1, 7, 441, 8192};

START_TEST(gives_the_same_in_any_pieces)
{
    const values in = noise(12000, 3, 1);
    const values taps = noise(4097, 3, 2);
    const fftflow_chain_settings settings = settings_for(3, FFTFLOW_F32);
    fftflow_chain *chain = chain_of(&settings, convolve_stage(taps, ""), NULL);
    const values whole = run_in_pieces(chain, in, SIZE_MAX, false);
    const values gathered = run_in_pieces(chain, in, pieces[_i], false);
    const values collected = run_in_pieces(chain, in, pieces[_i], true);

    ck_assert_close(gathered, whole, 0);
    ck_assert_close(collected, whole, 3e-7);
    fftflow_chain_free(chain);
    free(collected.data), free(gathered.data), free(whole.data), free(taps.data), free(in.data);
}

static const struct {
    const char *settings;
    size_t delay;
    size_t frames;
    double wet;
    double dry;
} trims[] = {
    {"tail cut", 0, 5000, 1},
    {"remove-delay 700", 700, 7299, 1},
    {"remove-delay 2999 block-size 32", 2999, 5000, 1},
    {"remove-delay auto tail cut", 1234, 5000, 1},
    {"gain -20", 0, 7999, 0.1},
    {"gain 20 mix 0.25 remove-delay 100", 100, 7899, 2.5, 0.75},
    {"mix 0 remove-delay 1500 tail cut block-size 64", 1500, 5000, 0, 1},
    {"normalize peak", 0, 7999, 0.25},
};

START_TEST(trims_scales_and_mixes)
{
    const values in = noise(5000, 1 + _i % 2, 1);
    const values taps = noise(3000, 2, 2);
    const fftflow_chain_settings settings = settings_for(in.width, FFTFLOW_F32);
    const int row = _i / 2;

    taps.data[2 * 1234 + 1] = -4;

    const values wet = convolved(in, taps, in.width == 1 ? 2 : 0);
    const values expected = part_of(wet, trims[row].delay, trims[row].frames);
    for (size_t i = 0; i < expected.frames * 2; i++) {
        const double dry = i / 2 < in.frames ? in.data[i * in.width / 2] : 0;
        expected.data[i] = trims[row].wet * expected.data[i] + trims[row].dry * dry;
    }

    const values out =
        run_once(chain_of(&settings, convolve_stage(taps, trims[row].settings), NULL), in);
    ck_assert_close(out, expected, 1e-6);
    free(out.data), free(wet.data), free(taps.data), free(in.data);
}

START_TEST(normalizes_the_loudest_output_whatever_the_trailing_silence)
{
    double click = 1;
    const values taps = silence(_i ? 5000 : 2, 2);
    fftflow_chain_settings settings = settings_for(1, FFTFLOW_F64);
    heard log;

    memcpy(taps.data, (double[]){1, 3, 2, -4}, 4 * sizeof(double));
    settings.listener = listener_for(&log);

    const values out = run_once(chain_of(&settings, convolve_stage(taps, "normalize energy"), NULL),
                                (values){&click, 1, 1});
    ck_assert_uint_eq(out.frames, taps.frames);
    for (int i = 0; i < 4; i++)
        ck_assert_double_eq_tol(out.data[i], taps.data[i] / 5, 1e-14);
    ck_assert_contains(log.message, "-13.98 dB");
    free(out.data), free(taps.data);
}

START_TEST(gives_nothing_for_no_input_and_silence_for_a_silent_filter)
{
    const values in = noise(2000, 2, 1);
    const values taps = silence(10, 1);
    const values expected = silence(2009, 2);
    const fftflow_chain_settings settings = settings_for(2, FFTFLOW_F32);
    fftflow_chain *chain = chain_of(&settings, convolve_stage(taps, ""), NULL);

    ck_assert_uint_eq(run_in_pieces(chain, part_of(in, 0, 0), 1, false).frames, 0);

    const values out = run_once(chain, in);
    ck_assert_close(out, expected, 0);
    free(out.data), free(expected.data), free(taps.data), free(in.data);
}

static void set_path(fftflow_stage *stage, size_t input, size_t output, values taps, values matrix)
{
    fftflow_array *array = taps.frames ? array_of(taps, 0) : NULL;

    ck_assert_ok(fftflow_stage_set_path(stage, input, output, array));
    fftflow_array_unref(array);
    for (size_t i = 0; i < matrix.frames; i++)
        matrix.data[i * matrix.width + input * 4 + output] = i < taps.frames ? taps.data[i] : 0;
}

START_TEST(sets_single_paths)
{
    const values in = noise(4000, 3, 1);
    const values path = noise(3000, 1, 2);
    const values matrix = _i ? noise(3000, 12, 3) : silence(3000, 12);
    const fftflow_chain_settings settings = settings_for(3, FFTFLOW_F32);
    fftflow_stage *stage = _i ? convolve_stage(matrix, "outputs 4 block-size 32")
                              : stage_of("convolve", "outputs 4 block-size 32");

    set_path(stage, 2, 3, part_of(path, 5, 10), matrix);
    set_path(stage, 0, 3, path, matrix);
    set_path(stage, 1, 0, part_of(path, 7, 600), matrix);
    set_path(stage, 2, 3, part_of(path, 9, 40), matrix);
    set_path(stage, 1, 1, part_of(path, 0, 0), matrix);

    const values expected = convolved(in, matrix, 4);
    const values out = run_once(chain_of(&settings, stage, NULL), in);
    ck_assert_close(out, expected, 1e-6);
    free(out.data), free(expected.data), free(matrix.data), free(path.data), free(in.data);
}

START_TEST(convolves_iq_with_real_and_complex_taps)
{
    const values in = noise(3000, 4, 1);
    const values taps = noise(200, _i ? 2 : 1, 2);
    const values expected = silence(3199, 4);
    const fftflow_array_info info = {taps.data, FFTFLOW_F64, _i, {taps.frames}};
    fftflow_chain_settings settings = settings_for(2, FFTFLOW_F32);
    fftflow_stage *stage = stage_of("convolve", "");
    fftflow_array *array = NULL;

    for (size_t n = 0; n < in.frames * 2; n++) {
        for (size_t k = 0; k < taps.frames; k++) {
            const double re = taps.data[k * taps.width];
            const double im = _i ? taps.data[2 * k + 1] : 0;
            expected.data[2 * n + 4 * k] += in.data[2 * n] * re - in.data[2 * n + 1] * im;
            expected.data[2 * n + 4 * k + 1] += in.data[2 * n] * im + in.data[2 * n + 1] * re;
        }
    }
    settings.input.iq = true;
    ck_assert_ok(fftflow_array_new(&info, &array));
    ck_assert_ok(fftflow_stage_set_array(stage, "ir", array));
    fftflow_array_unref(array);

    const values out = run_once(chain_of(&settings, stage, NULL), in);
    ck_assert_close(out, expected, 1e-6);
    free(out.data), free(expected.data), free(taps.data), free(in.data);
}

static const struct {
    size_t channels;
    size_t filter_channels;
    size_t taps;
    double bad_tap;
    const char *settings;
    const char *message;
} refusals[] = {
    {2, 1, 0, 0, "", "table: the filter is empty"},
    {2, 2, 9, NAN, "", "table: tap 3 of channel 2 is not a finite number"},
    {2, 2, 9, -INFINITY, "", "not a finite number"},
    {2, 2, 9, 1e60, "", "too large"},
    {2, 3, 9, 0, "", "the filter has 3 channels and the input has 2"},
    {6, 2, 9, 0, "", "the filter has 2 channels and the input has 6"},
    {3, 8, 9, 0, "outputs 2", "has 8 channels, but 3 inputs and 2 outputs need 6"},
    {3, 6, 9, 0, "outputs 2 mix 0.5", "not 3 in and 2 out"},
    {1, 1, 9, 0, "remove-delay 9", "only 9 taps"},
    {1, 1, 9, 0, "block-size 31", "at least 32"},
    {1, 1, 9, 0, "taps 1,2", "both ir and taps"},
};

START_TEST(refuses_a_bad_filter)
{
    const values taps = silence(refusals[_i].taps, refusals[_i].filter_channels);
    const fftflow_chain_settings settings = settings_for(refusals[_i].channels, FFTFLOW_F32);
    fftflow_chain *chain = NULL;

    if (taps.frames)
        taps.data[5] = refusals[_i].bad_tap;

    fftflow_stage *stage = convolve_stage(taps, refusals[_i].settings);
    ck_assert_int_lt(fftflow_chain_new(&settings, &stage, 1, &chain), 0);
    ck_assert_contains(fftflow_last_error(), refusals[_i].message);
    ck_assert_ptr_null(chain);
    fftflow_stage_free(stage);
    free(taps.data);
}

START_TEST(refuses_no_filter_and_one_that_fits_no_memory)
{
    const values taps = noise(1 << 23, 1, 1);
    const fftflow_chain_settings settings = settings_for(4096, FFTFLOW_F64);
    fftflow_stage *none = stage_of("convolve", "");
    fftflow_stage *huge = convolve_stage(taps, "");
    fftflow_chain *chain = NULL;

    ck_assert_fails(fftflow_chain_new(&settings, &none, 1, &chain), FFTFLOW_ERROR_INVALID,
                    "no filter");
    ck_assert_fails(fftflow_chain_new(&settings, &huge, 1, &chain), FFTFLOW_ERROR_MEMORY,
                    "the job needs");
    ck_assert_contains(fftflow_last_error(), "MiB free");
    fftflow_stage_free(none);
    fftflow_stage_free(huge);
    free(taps.data);
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("convolve");

    add_test(suite, equals_the_direct_sum, 2 * COUNT(channel_counts) * COUNT(tap_counts));
    add_test(suite, takes_every_shape, 2 * COUNT(shapes));
    add_test(suite, a_short_stream_pays_only_for_the_taps_that_it_meets, 1);
    add_test(suite, is_exact_at_every_block_size, 2 * COUNT(block_sizes));
    add_test(suite, spreads_long_sections_over_a_long_live_stream, 2);
    add_test(suite, takes_the_longest_filter, 1);
    add_test(suite, gives_the_same_in_any_pieces, COUNT(pieces));
    add_test(suite, trims_scales_and_mixes, 2 * COUNT(trims));
    add_test(suite, normalizes_the_loudest_output_whatever_the_trailing_silence, 2);
    add_test(suite, gives_nothing_for_no_input_and_silence_for_a_silent_filter, 1);
    add_test(suite, sets_single_paths, 2);
    add_test(suite, convolves_iq_with_real_and_complex_taps, 2);
    add_test(suite, refuses_a_bad_filter, COUNT(refusals));
    add_test(suite, refuses_no_filter_and_one_that_fits_no_memory, 1);
    return suite;
}
