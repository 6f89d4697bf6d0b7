/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs the examples of docs/api.md, which the build copies out of the page. */
#include "lib/chains.h"

#include "api_examples.inc"

#define FRAMES 102400

static float in[FRAMES];

static void fill_input(void)
{
    const values samples = noise(FRAMES, 1, 1);

    for (size_t i = 0; i < FRAMES; i++)
        in[i] = (float)samples.data[i];
    free(samples.data);
}

/* The output from `first` up to `end` is that of the taps `now` and `before`. */
static void assert_filtered(const float *out, size_t first, size_t end, double now, double before)
{
    double worst = 0;

    for (size_t i = first; i < end; i++) {
        const double expected = (i < FRAMES ? now * in[i] : 0) + (i > 0 ? before * in[i - 1] : 0);
        worst = fmax(worst, isnan(out[i]) ? 1 : fabs(out[i] - expected));
    }
    ck_assert_double_lt(worst, 1e-5);
}

START_TEST(sends_and_receives)
{
    static float out[FRAMES + 1];
    fftflow_chain *chain = make_chain("convolve taps=1,2", FFTFLOW_PACE_BULK);

    fill_input();
    ck_assert_ok(stream(chain, in, FRAMES, out));
    assert_filtered(out, 0, FRAMES + 1, 1, 2);
    fftflow_chain_free(chain);
    ck_assert_ptr_null(make_chain("convolve taps=one", FFTFLOW_PACE_BULK));
    ck_assert_contains(fftflow_last_error(), "one");
}
END_TEST

START_TEST(processes_a_span)
{
    fftflow_chain *chain = make_chain("convolve taps=1,2", FFTFLOW_PACE_BULK);
    uint64_t frames = 0;

    fill_input();

    float *out = filter_whole(chain, in, FRAMES, &frames);
    ck_assert_uint_eq(frames, FRAMES + 1);
    assert_filtered(out, 0, frames, 1, 2);
    fftflow_chain_free(chain);
    free(out);
}
END_TEST

START_TEST(plays_blocks_and_changes_the_filter)
{
    static float out[FRAMES];
    const size_t change = 2048;
    const size_t end = 4 * change;
    fftflow_chain *chain = make_chain("convolve taps=1,2", FFTFLOW_PACE_CALLBACK);

    fill_input();
    memcpy(out, in, sizeof out);
    for (size_t at = 0; at < end; at += fftflow_chain_get_info(chain)->block_frames) {
        if (at == change)
            ck_assert_ok(change_filter(chain, "10,-10", -20));
        on_audio(chain, out + at);
    }
    assert_filtered(out, 0, change, 1, 2);
    assert_filtered(out, change + RATE / 20, end, 1, -1);
    fftflow_chain_free(chain);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("manual");

    add_test(suite, sends_and_receives, 1);
    add_test(suite, processes_a_span, 1);
    add_test(suite, plays_blocks_and_changes_the_filter, 1);
    return suite;
}
