/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The envelope stage, and the complex taps on real input that it is made of. */
#include "lib/chains.h"

START_TEST(gives_the_magnitude_of_iq)
{
    const fftflow_chain_settings settings = settings_of_round(3, _i + 2);
    const values in = noise(5003, 6, 1);
    const values expected = silence(in.frames, 3);
    fftflow_chain *chain = chain_of_text(&settings, "envelope");
    const values out = run_in_pieces(chain, in, 1201, true);

    for (size_t i = 0; i < 3 * in.frames; i++)
        expected.data[i] = hypot(in.data[2 * i], in.data[2 * i + 1]);
    ck_assert_close(out, expected, tolerance(settings.precision));
    fftflow_chain_free(chain);
    free(in.data);
    free(expected.data);
    free(out.data);
}

static const struct {
    const char *graph;
    double tones[2];
    size_t edge;
} beats[] = {
    {"envelope", {24, 23976}, 3700},
    {"envelope", {3000, 3107}, 3700},
    {"envelope lowest=500", {500, 540}, 180},
};

/* The analytic signal of a sum of cosines is the sum of their exponentials. */
START_TEST(follows_the_beat_of_two_tones)
{
    const fftflow_chain_settings settings = settings_of_round(1, _i % 2);
    const double *tones = beats[_i / 2].tones;
    const size_t edge = beats[_i / 2].edge;
    const values in = silence(2 * edge + 2000, 1);
    const values expected = silence(in.frames, 1);

    for (size_t n = 0; n < in.frames; n++) {
        const double a = 2 * M_PI * tones[0] * (double)n / RATE;
        const double b = 2 * M_PI * tones[1] * (double)n / RATE + 1;

        in.data[n] = cos(a) + 0.5 * cos(b);
        expected.data[n] = hypot(in.data[n], sin(a) + 0.5 * sin(b));
    }

    fftflow_chain *chain = chain_of_text(&settings, beats[_i / 2].graph);
    const values out = run_in_pieces(chain, in, 999, true);
    ck_assert_uint_eq(out.frames, in.frames);
    ck_assert_close(part_of(out, edge, 2000), part_of(expected, edge, 2000), 1e-5);
    fftflow_chain_free(chain);
    free(in.data);
    free(expected.data);
    free(out.data);
}

static fftflow_stage *complex_convolve(values taps, const char *settings)
{
    const fftflow_array_info info = {taps.data, FFTFLOW_F64, true, {taps.frames, taps.width / 2}};
    fftflow_stage *stage = stage_of("convolve", settings);
    fftflow_array *array = NULL;

    ck_assert_ok(fftflow_array_new(&info, &array));
    ck_assert_ok(fftflow_stage_set_array(stage, "ir", array));
    fftflow_array_unref(array);
    return stage;
}

/* A complex matrix on real input is a real one with an output for each part. */
START_TEST(convolves_real_input_with_complex_taps)
{
    const size_t inputs = 1 + _i / 2;
    const size_t outputs = inputs == 1 ? 1 : 3;
    const fftflow_chain_settings settings = settings_of_round(inputs, _i % 2);
    const values in = noise(3000, inputs, 1);
    const values taps = noise(70, 2 * inputs * outputs, 2);
    const values expected = convolved(in, taps, 2 * outputs);
    fftflow_stage *real = stage_of("convolve", "taps 1,2");
    fftflow_chain *chain =
        chain_of(&settings, complex_convolve(taps, inputs == 1 ? "" : "outputs 3"), NULL);

    ck_assert(fftflow_chain_get_info(chain)->output.iq);
    ck_assert_fails(fftflow_chain_update(chain, 0, real), FFTFLOW_ERROR_DATA,
                    "real taps, but the stream's output is IQ");

    const values out = run_once(chain, in);
    ck_assert_close(out, expected, tolerance(settings.precision));
    fftflow_stage_free(real);
    free(in.data);
    free(taps.data);
    free(expected.data);
    free(out.data);
}

START_TEST(refuses_what_does_not_fit)
{
    const fftflow_stream input = settings_for(1, FFTFLOW_F32).input;
    const values taps = noise(3, 2, 1);
    fftflow_stage *mixed = complex_convolve(taps, "mix 0.5");
    fftflow_stream output;

    assert_graph_refused(&input, "envelope lowest=12000", "below a quarter of the rate, 12000 Hz");
    assert_graph_refused(&input, "envelope lowest=0.001", "the limit is 16777216");
    ck_assert_fails(fftflow_stage_describe(mixed, &input, &output), FFTFLOW_ERROR_INVALID,
                    "needs IQ input");
    fftflow_stage_free(mixed);
    free(taps.data);
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("envelope");

    add_test(suite, gives_the_magnitude_of_iq, 2);
    add_test(suite, follows_the_beat_of_two_tones, 2 * COUNT(beats));
    add_test(suite, convolves_real_input_with_complex_taps, 4);
    add_test(suite, refuses_what_does_not_fit, 1);
    return suite;
}
