/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* When the input pauses, a chain gives all that it determines, and then goes on. */
#include "chains.h"

static void drain(fftflow_chain *chain, values *out)
{
    ck_assert_ok(fftflow_chain_drain(chain));
    ck_assert_int_eq(receive_all(chain, out), FFTFLOW_AGAIN);
}

/* From 1 frame to several blocks. */
static size_t next_pause(size_t sent, size_t frames, unsigned *seed)
{
    const size_t pause = sent + 1 + (size_t)rand_r(seed) % (rand_r(seed) % 2 ? 20 : 900);

    return pause < frames ? pause : frames;
}

static const struct {
    size_t taps;
    const char *settings;
    size_t delay;
    double dry;
    fftflow_pace pace;
} filters[] = {
    {1, ""},
    {700, ""},
    {700, "block-size 48 remove-delay 130", 130},
    {700, "block-size 64 gain 6.020599913279624 mix 0.5 remove-delay 9", 9, 0.5},
    {5000, "block-size 32"},
    {5000, "block-size 32 remove-delay 1001", 1001, 0, FFTFLOW_PACE_LIVE},
};

START_TEST(gives_a_convolution_up_to_the_last_frame_sent)
{
    const int row = _i / 2;
    const fftflow_format precision = _i % 2 ? FFTFLOW_F64 : FFTFLOW_F32;
    const size_t delay = filters[row].delay;
    const values in = noise(6000, 2, 1);
    const values taps = noise(filters[row].taps, 4, 2);
    const values whole = convolved(in, taps, 2);
    const values expected = part_of(whole, delay, whole.frames - delay);
    fftflow_chain_settings settings = settings_for(2, precision);
    unsigned seed = (unsigned)_i;
    values out = {0};

    settings.pace = filters[row].pace;
    settings.slot_frames = row == 2 ? 100 : 0;
    fftflow_chain *chain = chain_of(&settings, convolve_stage(taps, filters[row].settings), NULL);
    for (size_t sent = 0, pause = 0; sent < in.frames; sent = pause) {
        pause = next_pause(sent, in.frames, &seed);
        send_frames(chain, in, sent, pause, SIZE_MAX, false, &out);
        drain(chain, &out);
        ck_assert_uint_eq(out.frames, pause > delay ? pause - delay : 0);
    }
    finish_stream(chain, &out);
    for (size_t i = 0; i < 2 * in.frames; i++)
        expected.data[i] += filters[row].dry * in.data[i];
    ck_assert_close(out, expected, tolerance(precision));
    fftflow_chain_free(chain);
    free(out.data), free(whole.data), free(taps.data), free(in.data);
}

START_TEST(drains_through_every_stage)
{
    const values in = noise(5000, 1, 1);
    const values first = noise(300, 1, 2);
    const values second = noise(2000, 1, 3);
    const values between = convolved(in, first, 0);
    const values expected = convolved(between, second, 0);
    fftflow_chain_settings settings = settings_for(1, FFTFLOW_F32);
    unsigned seed = 7;
    values out = {0};

    settings.slot_frames = 64;
    settings.slots = 2;
    fftflow_chain *chain =
        chain_of(&settings, convolve_stage(first, _i ? "block-size 512" : "block-size 40"),
                 convolve_stage(second, _i ? "block-size 32" : "block-size 256"));
    for (size_t sent = 0, pause = 0; sent < in.frames; sent = pause) {
        pause = next_pause(sent, in.frames, &seed);
        send_frames(chain, in, sent, pause, SIZE_MAX, false, &out);
        drain(chain, &out);
        ck_assert_uint_eq(out.frames, pause);
    }
    finish_stream(chain, &out);
    ck_assert_close(out, expected, 1e-6);
    fftflow_chain_free(chain);
    free(out.data), free(expected.data), free(between.data);
    free(second.data), free(first.data), free(in.data);
}

/* The same taps in a new array count as a new filter, and the fade to them changes nothing. */
START_TEST(drains_while_a_filter_fades_in)
{
    const values in = noise(40000, 1, 1);
    const values taps = noise(_i % 2 ? 3000 : 200, 1, 2);
    const values expected = convolved(in, taps, 0);
    fftflow_chain_settings settings = settings_for(1, FFTFLOW_F32);
    unsigned seed = 3;
    values out = {0};

    settings.pace = _i / 2 ? FFTFLOW_PACE_LIVE : FFTFLOW_PACE_BULK;
    fftflow_chain *chain = chain_of(&settings, convolve_stage(taps, "block-size 32"), NULL);
    for (size_t sent = 0, pause = 0, round = 0; sent < in.frames; sent = pause, round++) {
        if (round % 20 == 5) {
            fftflow_stage *again = convolve_stage(taps, "crossfade 20");

            ck_assert_ok(fftflow_chain_update(chain, 0, again));
            fftflow_stage_free(again);
        }
        pause = next_pause(sent, in.frames, &seed);
        send_frames(chain, in, sent, pause, SIZE_MAX, false, &out);
        drain(chain, &out);
        ck_assert_uint_eq(out.frames, pause);
    }
    finish_stream(chain, &out);
    ck_assert_close(out, expected, 1e-6);
    fftflow_chain_free(chain);
    free(out.data), free(expected.data), free(taps.data), free(in.data);
}

START_TEST(holds_at_most_a_window_in_a_round_trip)
{
    const values in = noise(3000, 1, 1);
    const fftflow_chain_settings settings = settings_for(1, FFTFLOW_F32);
    fftflow_chain *chain =
        chain_of(&settings, stage_of("stft", "fft-size 256"), stage_of("istft", ""));
    values out = {0};

    send_frames(chain, in, 0, in.frames, SIZE_MAX, false, &out);
    drain(chain, &out);
    ck_assert_uint_ge(out.frames, in.frames - 256);
    finish_stream(chain, &out);
    ck_assert_close(out, in, 1e-6);
    fftflow_chain_free(chain);
    free(out.data), free(in.data);
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("drain");

    add_test(suite, gives_a_convolution_up_to_the_last_frame_sent, 2 * COUNT(filters));
    add_test(suite, drains_through_every_stage, 2);
    add_test(suite, drains_while_a_filter_fades_in, 4);
    add_test(suite, holds_at_most_a_window_in_a_round_trip, 1);
    return suite;
}
