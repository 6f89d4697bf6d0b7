/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Filters at another rate than the stream's. */
#include <complex.h>

#include "chains.h"

#define CLICK_AT 3000

static double complex response(values taps, double origin, double hertz, double rate)
{
    double complex sum = 0;

    for (size_t n = 0; n < taps.frames; n++)
        sum +=
            taps.data[n * taps.width] * cexp(-2 * M_PI * I * hertz * ((double)n - origin) / rate);
    return sum;
}

static fftflow_stage *stage_at(values taps, double rate)
{
    fftflow_stage *stage = stage_of("convolve", "crossfade 1");
    fftflow_array *array = array_of(taps, rate);

    ck_assert_ok(fftflow_stage_set_array(stage, "ir", array));
    fftflow_array_unref(array);
    return stage;
}

static values click(void)
{
    const values in = silence(CLICK_AT + 1, 1);

    in.data[CLICK_AT] = 1;
    return in;
}

static const double rates[][2] = {{44100, 48000}, {48000, 44100},  {96000, 48000},
                                  {22050, 96000}, {192000, 44100}, {1000.25, 777.7}};

/* The filter starts at its peak, where cutting the resampler's pre-ringing would cost the most. */
START_TEST(keeps_the_response_and_the_timing)
{
    const double from = rates[_i / 2][0];
    const double to = rates[_i / 2][1];
    const bool is_change = _i % 2;
    const values taps = {(double[]){1, 0.3, -0.2, 0.1}, 4, 1};
    const values in = click();
    fftflow_chain_settings settings = settings_for(1, FFTFLOW_F32);
    fftflow_stage *stage = stage_at(taps, from);
    fftflow_chain_stats stats;
    values out = {0};
    heard log;

    settings.input.rate = to;
    settings.pace = FFTFLOW_PACE_LIVE;
    settings.listener = listener_for(&log);

    fftflow_chain *chain =
        chain_of(&settings, is_change ? stage_of("convolve", "taps 1") : stage, NULL);
    send_frames(chain, in, 0, 1024, 100, true, &out);
    if (is_change) {
        ck_assert_ok(fftflow_chain_update(chain, 0, stage));
        fftflow_stage_free(stage);
    }
    send_frames(chain, in, 1024, in.frames, 100, true, &out);
    finish_stream(chain, &out);
    ck_assert_contains(log.message, "table: resampled the filter");
    fftflow_chain_get_stats(chain, &stats);
    ck_assert_uint_ge(stats.latency, fftflow_chain_get_info(chain)->block_frames + 128);
    for (int step = 1; step <= 16; step++) {
        const double hertz = 0.8 * fmin(from, to) / 2 * step / 16;
        const double complex ratio =
            response(out, CLICK_AT, hertz, to) / response(taps, 0, hertz, from);

        ck_assert_double_eq_tol(20 * log10(cabs(ratio)), 0, 0.005);
        ck_assert_double_eq_tol(carg(ratio) / (2 * M_PI * hertz / to), 0, 0.01);
    }
    fftflow_chain_free(chain);
    free(out.data), free(in.data);
}

static const char *const corrections[] = {"ir/speaker_correction_44k.wav",
                                          "ir/speaker_correction_48k.wav",
                                          "ir/speaker_correction_96k.wav"};

START_TEST(makes_the_speaker_corrections_agree)
{
    const char *path = test_data_path(corrections[_i]);
    const fftflow_chain_settings settings = settings_for(1, FFTFLOW_F32);
    const values in = click();
    fftflow_stage *stage = stage_of("convolve", "");

    ck_assert_ok(fftflow_stage_set_text(stage, "ir", path, NULL));

    const values out = run_once(chain_of(&settings, stage, NULL), in);
    ck_assert_double_eq_tol(20 * log10(cabs(response(out, 0, 300, RATE))), -1.77, 0.05);
    ck_assert_double_eq_tol(20 * log10(cabs(response(out, 0, 1000, RATE))), -6.79, 0.05);
    free(out.data), free(in.data);
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("resample");

    add_test(suite, keeps_the_response_and_the_timing, 2 * COUNT(rates));
    add_test(suite, makes_the_speaker_corrections_agree, COUNT(corrections));
    return suite;
}
