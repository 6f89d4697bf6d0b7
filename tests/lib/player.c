/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a player needs: bypass, a delay that suits the filter, and word of what it would miss. */
#include "chains.h"

#define GLIDE (0.01 * RATE)

/* Frees the stage. */
static void update(fftflow_chain *chain, uint64_t index, fftflow_stage *stage)
{
    ck_assert_ok(fftflow_chain_update(chain, index, stage));
    fftflow_stage_free(stage);
}

static fftflow_chain_stats stats_of(const fftflow_chain *chain)
{
    fftflow_chain_stats stats;

    fftflow_chain_get_stats(chain, &stats);
    return stats;
}

START_TEST(fades_to_the_input_and_back_with_the_same_latency)
{
    const values in = noise(9000, 2, 1);
    const values taps = noise(400, 2, 2);
    const values whole = convolved(in, taps, 0);
    const values expected = part_of(whole, 100, in.frames);
    const fftflow_chain_settings settings = settings_for(2, FFTFLOW_F32);
    fftflow_chain *chain =
        chain_of(&settings, convolve_stage(taps, "remove-delay 100 tail cut"), NULL);
    const uint64_t latency = stats_of(chain).latency;
    values out = {0};

    send_frames(chain, in, 0, 3000, SIZE_MAX, true, &out);
    update(chain, 0, stage_of("convolve", "bypass true"));
    send_frames(chain, in, 3000, 6000, SIZE_MAX, true, &out);
    ck_assert_uint_eq(stats_of(chain).latency, latency);
    update(chain, 0, convolve_stage(taps, "bypass false"));
    send_frames(chain, in, 6000, in.frames, SIZE_MAX, true, &out);
    finish_stream(chain, &out);

    for (size_t i = 0; i < 2 * in.frames; i++) {
        const size_t frame = i / 2;
        const double rise = fmin((double)frame - 3000, 6000 + GLIDE - (double)frame) / GLIDE;
        const double dry = fmin(1, fmax(0, rise));

        expected.data[i] += dry * (in.data[i] - expected.data[i]);
    }
    ck_assert_close(out, expected, 1e-6);
    ck_assert_close(part_of(out, 4000, 2000), part_of(in, 4000, 2000), 0);
    fftflow_chain_free(chain);
    free(out.data), free(whole.data), free(taps.data), free(in.data);
}

/* The filter is the delay that is removed, so any dip or step on the way to it shows. */
START_TEST(needs_no_filter_while_it_is_bypassed)
{
    const values in = noise(9000, 2, 1);
    const values impulse = silence(51, 1);
    const fftflow_chain_settings settings = settings_for(2, FFTFLOW_F32);
    fftflow_chain *chain =
        chain_of(&settings, stage_of("convolve", "bypass yes remove-delay 50"), NULL);
    fftflow_stage *bare = stage_of("convolve", "");
    values out = {0};

    impulse.data[50] = 1;
    send_frames(chain, in, 0, 3000, SIZE_MAX, true, &out);
    ck_assert_fails(fftflow_chain_update(chain, 0, bare), FFTFLOW_ERROR_INVALID, "no filter");
    update(chain, 0, convolve_stage(impulse, ""));
    send_frames(chain, in, 3000, in.frames, SIZE_MAX, true, &out);
    finish_stream(chain, &out);
    ck_assert_close(out, in, 1e-6);
    fftflow_stage_free(bare);
    fftflow_chain_free(chain);
    free(out.data), free(impulse.data), free(in.data);
}

START_TEST(refuses_to_bypass_a_mix_of_channels)
{
    const values taps = noise(10, 6, 1);
    const fftflow_stream in = settings_for(3, FFTFLOW_F32).input;
    fftflow_stage *stage = convolve_stage(taps, "outputs 2 bypass true");
    fftflow_stream out;

    ck_assert_fails(fftflow_stage_describe(stage, &in, &out), FFTFLOW_ERROR_INVALID,
                    "bypass needs mono input or equal channel counts, not 3 in and 2 out");
    ck_assert_fails(fftflow_stage_set_text(stage, "bypass", "maybe", NULL), FFTFLOW_ERROR_INVALID,
                    "true or false");
    fftflow_stage_free(stage);
    free(taps.data);
}

START_TEST(bypasses_work_on_spectra)
{
    const values in = noise(9000, 1, 1);
    const fftflow_chain_settings settings = settings_for(1, FFTFLOW_F32);
    fftflow_stage *const stages[] = {
        stage_of("stft", "fft-size 256"),
        _i ? stage_of("mask", "points 0,-40 bypass true") : stage_of("denoise", "bypass true"),
        stage_of("istft", ""),
    };
    fftflow_chain *chain = NULL;

    ck_assert_ok(fftflow_chain_new(&settings, stages, COUNT(stages), &chain));
    const values out = run_once(chain, in);
    ck_assert_close(out, in, 1e-6);
    for (int i = 0; i < COUNT(stages); i++)
        fftflow_stage_free(stages[i]);
    free(out.data), free(in.data);
}

static const struct {
    const char *taps;
    uint64_t delay;
} centres[] = {
    {"1,1,1,1,1", 2},   {"1,1,1,1", 1},        {"0,0,0,3,1,1,1,3,0", 5},
    {"1,2,0,-2,-1", 2}, {"1,-1", 0},           {"5,1,2,1,5.001", 2},
    {"5,1,2,1,4", 0},   {"1,0.5,0.25,2,1", 3}, {"1,1,1,-1,1,1,-1", 0},
};

START_TEST(removes_the_delay_up_to_a_symmetric_filters_centre)
{
    const fftflow_chain_settings settings = settings_for(1, FFTFLOW_F32);
    fftflow_stage *stage = stage_of("convolve", "remove-delay auto block-size 32");

    ck_assert_ok(fftflow_stage_set_text(stage, "taps", centres[_i].taps, NULL));
    fftflow_chain *chain = chain_of(&settings, stage, NULL);
    ck_assert_uint_eq(stats_of(chain).latency - 32, centres[_i].delay);
    fftflow_chain_free(chain);
}

START_TEST(centres_a_moving_average_at_any_rate)
{
    const values taps = silence(101, 1);
    fftflow_chain_settings settings = settings_for(1, FFTFLOW_F32);
    fftflow_stage *stage = stage_of("convolve", "remove-delay auto");
    heard log;

    for (size_t i = 0; i < taps.frames; i++)
        taps.data[i] = 1.0 / 101;
    fftflow_array *array = array_of(taps, _i ? RATE / 3 : RATE);
    ck_assert_ok(fftflow_stage_set_array(stage, "ir", array));
    settings.listener = listener_for(&log);
    fftflow_chain_free(chain_of(&settings, stage, NULL));
    ck_assert_contains(log.message, _i ? "a delay of 150 frames" : "a delay of 50 frames");
    fftflow_array_unref(array);
    free(taps.data);
}

START_TEST(warns_when_a_change_moves_the_peak)
{
    const values linear = silence(32769, 1);
    fftflow_chain_settings settings = settings_for(1, FFTFLOW_F32);
    heard log;

    linear.data[16384] = 1;
    settings.listener = listener_for(&log);
    fftflow_chain *chain = chain_of(&settings, convolve_stage(linear, "remove-delay auto"), NULL);
    log.count = 0;
    update(chain, 0, convolve_stage(linear, ""));
    ck_assert_int_eq(log.count, 0);
    update(chain, 0, stage_of("convolve", "taps 1,0.5,0.25"));
    ck_assert_int_eq(log.level, FFTFLOW_WARNING);
    ck_assert_contains(log.message, "341 ms early");
    update(chain, 0, convolve_stage(linear, ""));
    ck_assert_int_eq(log.count, 1);
    fftflow_chain_free(chain);
    free(linear.data);
}

static const struct {
    double level;
    fftflow_format format;
    bool is_lost;
} levels[] = {
    {0.003, FFTFLOW_U8, true}, {0.1, FFTFLOW_U8}, {0.003, FFTFLOW_S16},
    {2e-5, FFTFLOW_S16, true}, {0, FFTFLOW_S16},  {1e-20, FFTFLOW_F32},
};

START_TEST(tells_when_integers_round_the_result_away)
{
    const double in[] = {0, levels[_i].level};
    float out[2];
    const fftflow_span span = {in, 2, out, 2, .last = true};
    fftflow_chain_settings settings = settings_for(1, FFTFLOW_F32);
    uint64_t made = 0;

    settings.output_format = levels[_i].format;
    fftflow_chain *chain = chain_of(&settings, NULL, NULL);
    ck_assert_ok(fftflow_chain_process(chain, &span, &made));
    ck_assert_int_eq(stats_of(chain).is_rounded_away, levels[_i].is_lost);
    fftflow_chain_free(chain);
}

START_TEST(one_tap_adds_no_rounding)
{
    fftflow_chain_settings settings = settings_for(3, _i % 2 ? FFTFLOW_F64 : FFTFLOW_F32);
    const values in = noise(5000, 3, 1);

    settings.pace = _i / 2 ? FFTFLOW_PACE_LIVE : FFTFLOW_PACE_BULK;

    const values out = run_once(chain_of_text(&settings, "convolve taps=-0.5"), in);
    for (size_t i = 0; i < in.frames * in.width; i++)
        in.data[i] *= -0.5;
    ck_assert_close(out, in, 0);
    free(in.data), free(out.data);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("player");

    add_test(suite, fades_to_the_input_and_back_with_the_same_latency, 1);
    add_test(suite, needs_no_filter_while_it_is_bypassed, 1);
    add_test(suite, refuses_to_bypass_a_mix_of_channels, 1);
    add_test(suite, bypasses_work_on_spectra, 2);
    add_test(suite, removes_the_delay_up_to_a_symmetric_filters_centre, COUNT(centres));
    add_test(suite, centres_a_moving_average_at_any_rate, 2);
    add_test(suite, warns_when_a_change_moves_the_peak, 1);
    add_test(suite, tells_when_integers_round_the_result_away, COUNT(levels));
    add_test(suite, one_tap_adds_no_rounding, 4);
    return suite;
}
