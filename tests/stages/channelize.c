/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <stdio.h>

#include "lib/chains.h"

typedef struct bank {
    size_t bands;
    size_t oversample;
    size_t taps;
    size_t channels;
    size_t frames;
} bank;

static const bank banks[] = {
    {2, 2, 1, 1, 301},      {8, 1, 61, 3, 5003},   {6, 2, 100, 2, 2500},  {7, 1, 5, 1, 1},
    {64, 1, 300, 1, 12001}, {64, 2, 1024, 1, 700}, {131, 1, 200, 1, 900}, {1024, 2, 1500, 1, 2049},
};

/* Shifts, convolves and keeps every D-th frame, as the definition does. */
static values direct_sum(values in, bool iq, values taps, bank shape)
{
    const size_t hop = shape.bands / shape.oversample;
    const values out = silence((in.frames + hop - 1) / hop, 2 * shape.channels * shape.bands);
    const values roots = silence(shape.bands, 2);

    for (size_t i = 0; i < shape.bands; i++) {
        roots.data[2 * i] = cos(2 * M_PI * (double)i / (double)shape.bands);
        roots.data[2 * i + 1] = -sin(2 * M_PI * (double)i / (double)shape.bands);
    }
    for (size_t i = 0; i < out.frames * out.width / 2; i++) {
        const size_t band = i % shape.bands;
        const size_t channel = i / shape.bands % shape.channels;
        const size_t time = i / shape.bands / shape.channels * hop;

        for (size_t k = 0; k < taps.frames && k <= time; k++) {
            const double *x = in.data + (time - k) * in.width + (channel << iq);
            const double *root =
                roots.data + 2 * ((unsigned)(band * (time - k)) % (unsigned)shape.bands);
            const double q = iq ? x[1] : 0;

            out.data[2 * i] += taps.data[k] * (x[0] * root[0] - q * root[1]);
            out.data[2 * i + 1] += taps.data[k] * (x[0] * root[1] + q * root[0]);
        }
    }
    free(roots.data);
    return out;
}

START_TEST(equals_the_direct_sum_however_it_is_cut)
{
    const bank shape = banks[_i / 4];
    const fftflow_chain_settings settings = settings_of_round(shape.channels, _i);
    const values in = noise(shape.frames, shape.channels << settings.input.iq, 1);
    const values taps = noise(shape.taps, 1, 2);
    const values expected = direct_sum(in, settings.input.iq, taps, shape);
    fftflow_array *prototype = array_of(taps, 0);
    char text[64];

    snprintf(text, sizeof text, "bands %zu oversample %zu", shape.bands, shape.oversample);

    fftflow_stage *stage = stage_of("channelize", text);
    ck_assert_ok(fftflow_stage_set_array(stage, "ir", prototype));

    fftflow_chain *chain = chain_of(&settings, stage, NULL);
    const values in_pieces = run_in_pieces(chain, in, 97, true);
    ck_assert_double_eq(fftflow_chain_get_info(chain)->output.rate,
                        (double)(RATE * shape.oversample) / (double)shape.bands);

    const values whole = run_once(chain, in);
    ck_assert_close(whole, expected, tolerance(settings.precision));
    ck_assert_close(in_pieces, expected, tolerance(settings.precision));
    fftflow_array_unref(prototype);
    free(in.data);
    free(taps.data);
    free(expected.data);
    free(in_pieces.data);
    free(whole.data);
}

/* The tone lies within band 13 of 16, off its centre, so a delay would show in its phase. */
START_TEST(passes_a_tone_to_its_band_alone_and_on_time)
{
    const fftflow_chain_settings settings = settings_of_round(1, 2);
    const double offset = (_i / 2 ? 0.27 : -0.1) / 16;
    const size_t hop = _i % 2 ? 8 : 16;
    const values in = silence(1001, 2);
    double worst = 0;

    for (size_t n = 0; n < in.frames; n++) {
        in.data[2 * n] = cos(2 * M_PI * (offset - 3.0 / 16) * (double)n);
        in.data[2 * n + 1] = sin(2 * M_PI * (offset - 3.0 / 16) * (double)n);
    }

    fftflow_chain *chain =
        chain_of_text(&settings, _i % 2 ? "channelize oversample=2" : "channelize");
    const values out = run_in_pieces(chain, in, 50, true);
    ck_assert_uint_eq(out.frames, (in.frames + hop - 1) / hop);
    for (size_t m = 128 / hop; m * hop + 128 < in.frames; m++) {
        const double angle = 2 * M_PI * offset * (double)(m * hop);

        for (size_t band = 0; band < 16; band++) {
            const double *z = out.data + m * out.width + 2 * band;

            worst = fmax(worst,
                         hypot(z[0] - (band == 13) * cos(angle), z[1] - (band == 13) * sin(angle)));
        }
    }
    ck_assert_double_le(worst, 1e-5);
    fftflow_chain_free(chain);
    free(in.data);
    free(out.data);
}

START_TEST(refuses_what_does_not_fit)
{
    const fftflow_stream input = settings_for(5, FFTFLOW_F32).input;
    const values taps = noise(10, 2, 1);
    fftflow_array *stereo = array_of(taps, 0);
    fftflow_stage *stage = stage_of("channelize", "");
    fftflow_stream output;

    assert_graph_refused(&input, "channelize bands=1024",
                         "1024 bands of 5 channels make 5120, and the limit is 4096");
    assert_graph_refused(&input, "channelize bands=7 oversample=2", "even number of bands, not 7");
    ck_assert_ok(fftflow_stage_set_array(stage, "ir", stereo));
    ck_assert_fails(fftflow_stage_describe(stage, &input, &output), FFTFLOW_ERROR_DATA,
                    "not 10 by 2");
    fftflow_array_unref(stereo);
    fftflow_stage_free(stage);
    free(taps.data);
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("channelize");

    add_test(suite, equals_the_direct_sum_however_it_is_cut, 4 * COUNT(banks));
    add_test(suite, passes_a_tone_to_its_band_alone_and_on_time, 4);
    add_test(suite, refuses_what_does_not_fit, 1);
    return suite;
}
