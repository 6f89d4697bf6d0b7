/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <stdio.h>

#include "lib/chains.h"

#define HALF 4000

typedef struct band {
    double low;
    double high;
    bool passes;
} band;

static const struct design {
    const char *settings;
    double attenuation;
    band bands[5];
} designs[] = {
    {"lowpass=4000", 100, {{0, 4000, true}, {4400, 24000}}},
    {"highpass=2000", 100, {{0, 1800}, {2000, 24000, true}}},
    {"highpass=2500 lowpass=4500", 100, {{0, 2250}, {2500, 4500, true}, {4750, 24000}}},
    {"stop=3000,3000", 100, {{0, 2700, true}, {3000, 3000}, {3300, 24000, true}}},
    {"lowpass=9000 stop=2000,2100,5000,6000 width=500 attenuation=60",
     60,
     {{0, 1500, true}, {2000, 2100}, {2600, 4500, true}, {5000, 6000}, {9500, 24000}}},
    {"lowpass=23500", 100, {{0, 23500, true}, {24000, 24000}}},
    {"highpass=1000 width=5000 attenuation=20", 20, {{0, 0}, {1000, 24000, true}}},
    {"highpass=6000 lowpass=6000 attenuation=180",
     180,
     {{0, 5400}, {6000, 6000, true}, {6600, 24000}}},
};

/* Tap HALF is at time zero. */
static values impulse_response(const char *graph)
{
    const fftflow_chain_settings settings = settings_for(1, FFTFLOW_F64);
    const values impulse = silence(2 * HALF + 1, 1);

    impulse.data[HALF] = 1;

    const values taps = run_once(chain_of_text(&settings, graph), impulse);
    ck_assert_uint_eq(taps.frames, impulse.frames);
    free(impulse.data);
    return taps;
}

/* By Horner's rule. */
static double gain_at(values taps, double hz)
{
    const double cosine = cos(2 * M_PI * hz / RATE);
    const double sine = sin(2 * M_PI * hz / RATE);
    double re = 0;
    double im = 0;

    for (size_t n = 0; n < taps.frames; n++) {
        const double turned = re * cosine - im * sine;

        im = re * sine + im * cosine;
        re = turned + taps.data[n];
    }
    return hypot(re, im);
}

/* The ripple is largest and finest at the edges, so the points crowd there. */
static double worst_deviation(values taps, band own)
{
    double worst = 0;

    for (int i = 0; i <= 150; i++) {
        const double hz =
            own.low + (own.high - own.low) * pow(sin(M_PI / 2 * pow(sin(M_PI * i / 300), 2)), 2);

        worst = fmax(worst, fabs(gain_at(taps, hz) - own.passes));
    }
    return worst;
}

START_TEST(keeps_to_its_bands_in_either_phase)
{
    const struct design *design = &designs[_i / 2];
    const bool is_minimum = _i % 2;
    char graph[128];
    double early = 0;
    double skew = 0;

    snprintf(graph, sizeof graph, "filter %s phase=%s", design->settings,
             is_minimum ? "minimum" : "linear");

    const values taps = impulse_response(graph);
    for (int i = 0; i < COUNT(design->bands) && (i == 0 || design->bands[i].high > 0); i++)
        ck_assert_double_le(20 * log10(worst_deviation(taps, design->bands[i])),
                            -design->attenuation);
    for (size_t n = 0; n < HALF; n++) {
        early = fmax(early, fabs(taps.data[n]));
        skew = fmax(skew, fabs(taps.data[n] - taps.data[2 * HALF - n]));
    }
    ck_assert_double_le(is_minimum ? early : skew, 1e-15);
    free(taps.data);
}

/* Of all causal filters with one magnitude, that of minimum phase gives its energy soonest. */
START_TEST(answers_soonest_in_minimum_phase)
{
    const values taps = impulse_response("filter lowpass=4000 phase=minimum");
    size_t peak = 0;

    for (size_t n = 0; n < taps.frames; n++)
        peak = taps.data[n] > taps.data[peak] ? n : peak;
    ck_assert_uint_lt(peak - HALF, 50);
    free(taps.data);
}

START_TEST(equals_the_direct_sum_however_it_is_cut)
{
    const fftflow_chain_settings settings = settings_of_round(2, _i);
    const values in = noise(2500, 2 << settings.input.iq, 1);
    const values taps = impulse_response("filter highpass=3000");
    const values expected = convolved(in, part_of(taps, HALF - 700, 1401), 0);
    fftflow_chain *chain = chain_of_text(&settings, "filter highpass=3000");
    const values out = run_in_pieces(chain, in, 333, true);

    ck_assert_close(out, part_of(expected, 700, in.frames), tolerance(settings.precision));
    fftflow_chain_free(chain);
    free(in.data);
    free(taps.data);
    free(expected.data);
    free(out.data);
}

START_TEST(joins_its_neighbours)
{
    const char *graph =
        "filter highpass=3000 ! filter lowpass=9000 phase=minimum ! filter stop=5000,5100";
    const fftflow_chain_settings settings = settings_for(1, FFTFLOW_F32);
    fftflow_chain *chain = chain_of_text(&settings, graph);
    fftflow_stage *last = stage_of("filter", "stop 5000,5100");
    const values joined = impulse_response(graph);
    char text[2048];

    fftflow_chain_explain(chain, text, sizeof text);
    ck_assert_contains(text, graph);
    ck_assert_contains(text, "joined into one filter");
    ck_assert_ok(fftflow_chain_update(chain, 2, last));
    ck_assert_fails(fftflow_chain_update(chain, 3, last), FFTFLOW_ERROR_INVALID, "is no filter");
    fftflow_chain_free(chain);

    setenv("FFTFLOW_JOIN", "0", 1);
    chain = chain_of_text(&settings, graph);
    fftflow_chain_explain(chain, text, sizeof text);
    ck_assert_ptr_null(strstr(text, "joined into"));

    const values apart = impulse_response(graph);
    unsetenv("FFTFLOW_JOIN");
    ck_assert_close(joined, apart, 1e-13);
    fftflow_chain_free(chain);
    fftflow_stage_free(last);
    free(joined.data);
    free(apart.data);
}

static const char *const refusals[][2] = {
    {"filter", "set lowpass, highpass, stop, curve or invert"},
    {"filter lowpass=30000",
     "lowpass is 30000 Hz, but a signal at 48000 Hz holds only frequencies below 24000 Hz"},
    {"filter highpass=24000", "highpass is 24000 Hz"},
    {"filter stop=100,25000", "stop band is 25000 Hz"},
    {"filter stop=100", "pairs of frequencies"},
    {"filter stop=200,100", "from 200 to 100 Hz"},
    {"filter highpass=500 lowpass=400", "highpass, 500 Hz, is above lowpass, 400 Hz"},
    {"filter highpass=500 lowpass=600 stop=400,700", "cover all"},
    {"filter highpass=0.01", "the limit is 16777216"},
    {"filter highpass=1 phase=minimum", "the limit is 1048576"},
    {"stft ! filter lowpass=100", "not a spectrum"},
};

START_TEST(refuses_what_does_not_fit)
{
    const fftflow_stream input = settings_for(1, FFTFLOW_F32).input;

    assert_graph_refused(&input, refusals[_i][0], refusals[_i][1]);
}

START_TEST(designing_checks_its_arguments)
{
    fftflow_stage *filter = stage_of("filter", "lowpass 4000");
    fftflow_stage *other = stage_of("convolve", "taps 1");
    fftflow_array *taps = NULL;
    fftflow_array *made = NULL;

    ck_assert_fails(fftflow_design(other, RATE, NULL, &taps), FFTFLOW_ERROR_INVALID, "convolve");
    ck_assert_fails(fftflow_design(filter, NAN, NULL, &taps), FFTFLOW_ERROR_INVALID, "rate");
    ck_assert_ok(fftflow_design(filter, RATE, NULL, &taps));
    ck_assert_double_eq(fftflow_array_get_info(taps)->rate, RATE);
    ck_assert_fails(fftflow_response(&(fftflow_response_settings){.reserved = {1}}, taps, &made),
                    FFTFLOW_ERROR_INVALID, "from zero");
    ck_assert_fails(fftflow_response(&(fftflow_response_settings){.smoothing = 0.5}, taps, &made),
                    FFTFLOW_ERROR_INVALID, "1/N");
    ck_assert_fails(fftflow_sweep(&(fftflow_sweep_settings){.reserved = {1}}, &made),
                    FFTFLOW_ERROR_INVALID, "from zero");
    ck_assert_fails(fftflow_sweep(&(fftflow_sweep_settings){.seconds = INFINITY}, &made),
                    FFTFLOW_ERROR_INVALID, "frames");
    ck_assert_ptr_null(made);
    fftflow_array_unref(taps);
    fftflow_stage_free(other);
    fftflow_stage_free(filter);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("filter");

    add_test(suite, keeps_to_its_bands_in_either_phase, 2 * COUNT(designs));
    add_test(suite, answers_soonest_in_minimum_phase, 1);
    add_test(suite, equals_the_direct_sum_however_it_is_cut, 4);
    add_test(suite, joins_its_neighbours, 1);
    add_test(suite, refuses_what_does_not_fit, COUNT(refusals));
    add_test(suite, designing_checks_its_arguments, 1);
    return suite;
}
