/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The shift stage, alone and joined to a filter and a resampler. */
#include "lib/chains.h"

/* The phase is counted exactly, in turns over RATE. */
static values shifted(values in, bool iq, int64_t by, size_t change_at, int64_t new_by)
{
    const size_t channels = in.width >> iq;
    const values out = silence(in.frames, 2 * channels);
    int64_t turns = 0;

    for (size_t n = 0; n < in.frames; turns = (turns + (n++ < change_at ? by : new_by)) % RATE) {
        const double angle = 2 * M_PI * (double)turns / RATE;

        for (size_t c = 0; c < channels; c++) {
            const double *x = in.data + n * in.width + (c << iq);
            const double q = iq ? x[1] : 0;

            out.data[n * out.width + 2 * c] = x[0] * cos(angle) - q * sin(angle);
            out.data[n * out.width + 2 * c + 1] = x[0] * sin(angle) + q * cos(angle);
        }
    }
    return out;
}

/* Changes stage 0 after `change_at` frames, and frees the chain. */
static values run_with_change(fftflow_chain *chain, values in, size_t change_at,
                              const char *settings)
{
    fftflow_stage *changed = stage_of("shift", settings);
    values out = {0};

    send_frames(chain, in, 0, change_at, 777, true, &out);
    ck_assert_ok(fftflow_chain_update(chain, 0, changed));
    send_frames(chain, in, change_at, in.frames, SIZE_MAX, false, &out);
    finish_stream(chain, &out);
    fftflow_stage_free(changed);
    fftflow_chain_free(chain);
    return out;
}

START_TEST(equals_the_direct_product_through_a_change)
{
    const fftflow_chain_settings settings = settings_of_round(3, _i);
    const values in = noise(9001, 3 << settings.input.iq, 1);
    const values expected = shifted(in, settings.input.iq, -7001, 4000, 12345);
    const values out =
        run_with_change(chain_of_text(&settings, "shift by=-7001"), in, 4000, "by 12345");

    ck_assert_close(out, expected, tolerance(settings.precision));
    free(in.data);
    free(expected.data);
    free(out.data);
}

START_TEST(gives_real_untuned_input_no_centre_frequency)
{
    const fftflow_chain_settings settings = settings_for(1, FFTFLOW_F32);
    fftflow_chain *chain = chain_of_text(&settings, "shift by=100 ! psd");

    ck_assert_double_eq(fftflow_chain_get_info(chain)->output.centre_frequency, 0);
    fftflow_chain_free(chain);
}

START_TEST(moves_the_centre_frequency)
{
    const fftflow_stream capture = {
        .format = FFTFLOW_U8, .channels = 1, .rate = 2e6, .iq = true, .centre_frequency = 100e6};
    const fftflow_chain_settings settings = {.input = capture};
    fftflow_chain *chain = chain_of_text(&settings, "shift by=-300e3 ! resample to=200e3");
    fftflow_stage *too_far = stage_of("shift", "by -100.3e6");

    ck_assert_double_eq(fftflow_chain_get_info(chain)->output.centre_frequency, 100.3e6);
    ck_assert_fails(fftflow_chain_update(chain, 0, too_far), FFTFLOW_ERROR_DATA,
                    "by is -100300000 Hz, but a signal at 2000000 Hz spans only 1000000 Hz");
    assert_graph_refused(&capture, "shift by=100e6", "by is 100000000 Hz");
    fftflow_stage_free(too_far);
    fftflow_chain_free(chain);
}

static const struct chain_case {
    const char *graph;
    const char *method;
    size_t edge; /* output frames at each end that a joined filter changes */
} joins[] = {
    {"shift by=-7001 ! resample down=10",
     "shift by=-7001 ! resample down=10\n     joined into one pass;"},
    {"shift by=5000 ! resample down=2", "joined into one pass;"},
    {"shift by=0.1 ! resample to=1001", "joined into one pass;"},
    {"shift by=-7001 ! filter lowpass=2300 ! resample down=10", "joined into one pass;", 100},
    {"shift by=100 ! filter highpass=3000 ! filter lowpass=20000 ! resample down=7",
     "joined into one pass;", 150},
    {"filter lowpass=9000 width=4000 ! resample to=32000", "joined into one pass;", 100},
    {"shift by=300 ! filter lowpass=500 ! resample down=10", "with the filter's", 400},
    {"shift by=300 ! filter lowpass=2000 phase=minimum ! resample down=10"},
    {"shift by=300 ! resample to=44100"},
    {"shift by=300 ! filter lowpass=9000 ! resample to=96000"},
};

/* With a filter, the two differ by what each has left of its stop bands. */
START_TEST(gives_the_same_joined_as_apart)
{
    const struct chain_case *own = &joins[_i / 4];
    const fftflow_chain_settings settings = settings_of_round(2, _i);
    const values in = noise(12007, 2 << settings.input.iq, 1);
    fftflow_chain *chain = chain_of_text(&settings, own->graph);
    const values joined = run_in_pieces(chain, in, SIZE_MAX, false);
    const values in_pieces = run_in_pieces(chain, in, 1013, true);
    const size_t frames = joined.frames - 2 * own->edge;
    char text[2048];

    fftflow_chain_explain(chain, text, sizeof text);
    if (own->method)
        ck_assert_contains(text, own->method);
    else
        ck_assert_ptr_null(strstr(text, "joined into"));
    setenv("FFTFLOW_JOIN", "0", 1);

    const values apart = run_once(chain_of_text(&settings, own->graph), in);
    unsetenv("FFTFLOW_JOIN");
    ck_assert_uint_eq(apart.frames, joined.frames);
    ck_assert_close(part_of(joined, own->edge, frames), part_of(apart, own->edge, frames),
                    own->edge ? 3e-6 : tolerance(settings.precision));
    ck_assert_close(in_pieces, joined, tolerance(settings.precision));
    fftflow_chain_free(chain);
    free(in.data);
    free(joined.data);
    free(in_pieces.data);
    free(apart.data);
}

/* Of a constant, what comes out is the oscillator, which must turn at one speed or the other. */
START_TEST(retunes_a_joined_shift_with_no_jump_in_phase)
{
    const fftflow_chain_settings settings = settings_for(1, FFTFLOW_F32);
    const values in = silence(12000, 1);
    double before = 2 * M_PI * 100 / 4800;

    for (size_t n = 0; n < in.frames; n++)
        in.data[n] = 1;

    const values out = run_with_change(chain_of_text(&settings, "shift by=100 ! resample down=10"),
                                       in, 6000, "by 200");
    for (size_t m = 100; m < out.frames - 100; m++) {
        const double *z = out.data + 2 * m;
        const double step = atan2(z[3] * z[0] - z[2] * z[1], z[2] * z[0] + z[3] * z[1]);

        if (fabs(step - before) > 0.1 || fabs(hypot(z[0], z[1]) - 1) > 0.01)
            ck_abort_msg("frame %zu turns by %g after %g", m, step, before);
        before = step;
    }
    ck_assert_double_eq_tol(before, 2 * M_PI * 200 / 4800, 1e-5);
    free(in.data);
    free(out.data);
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("shift");

    add_test(suite, equals_the_direct_product_through_a_change, 4);
    add_test(suite, gives_real_untuned_input_no_centre_frequency, 1);
    add_test(suite, moves_the_centre_frequency, 1);
    add_test(suite, gives_the_same_joined_as_apart, 4 * COUNT(joins));
    add_test(suite, retunes_a_joined_shift_with_no_jump_in_phase, 1);
    return suite;
}
