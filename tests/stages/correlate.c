/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <stdio.h>

#include "lib/chains.h"

typedef struct job {
    long lag;
    size_t channels;
    size_t reference;
    long average;
    long frames;
    bool keeps_partial;
} job;

static const job jobs[] = {
    {20, 3, 2, 0, 20011},     {1, 1, 1, 0, 70001},
    {7, 5, 0, 0, 4500},       {600, 2, 1, 0, 300},
    {5, 2, 0, 100, 1050},     {5, 2, 2, 100, 1050, true},
    {40, 2, 1, 1, 30},        {3, 1, 1, 9001, 30000, true},
    {2, 1, 0, 70001, 150000}, {3, 2, 1, 500, 499},
    {4, 2, 1, 0, 1},          {2, 33, 0, 20, 40},
};

static void add_products(values in, bool iq, size_t reference, size_t channel, long lag, long first,
                         long end, double *sum)
{
    long double re = 0;
    long double im = 0;

    for (long n = first > -lag ? first : -lag; n < end && n + lag < (long)in.frames; n++) {
        const double *r = in.data + (size_t)n * in.width + (reference << iq);
        const double *x = in.data + (size_t)(n + lag) * in.width + (channel << iq);

        re += x[0] * r[0] + (iq ? x[1] * r[1] : 0);
        im += iq ? x[1] * r[0] - x[0] * r[1] : 0;
    }
    sum[iq] = (double)im;
    sum[0] = (double)re;
}

static values direct_sum(values in, bool iq, const job *own)
{
    const long row = own->average ? own->average : own->frames;
    const size_t lags = 2 * (size_t)own->lag + 1;
    const size_t count = (own->reference ? 1 : own->channels) * own->channels * lags;
    const bool has_partial = own->frames % row > 0 && (own->keeps_partial || own->frames < row);
    const values out = silence((size_t)(own->frames / row) + has_partial, count << iq);

    for (size_t i = 0; i < out.frames * count; i++) {
        const long first = (long)(i / count) * row;
        const size_t pair = i % count / lags;

        add_products(in, iq, own->reference ? own->reference - 1 : pair / own->channels,
                     pair % own->channels, (long)(i % lags) - own->lag, first,
                     first + row < own->frames ? first + row : own->frames, out.data + (i << iq));
    }
    return out;
}

START_TEST(equals_the_direct_sum_however_it_is_cut)
{
    const job *own = &jobs[_i / 4];
    const fftflow_chain_settings settings = settings_of_round(own->channels, _i);
    const values in = noise((size_t)own->frames, own->channels << settings.input.iq, 1);
    const values expected = direct_sum(in, settings.input.iq, own);
    char graph[128];

    snprintf(graph, sizeof graph, "correlate max-lag=%ld reference=%zu average=%ld partial=%s",
             own->lag, own->reference, own->average, own->keeps_partial ? "keep" : "drop");

    fftflow_chain *chain = chain_of_text(&settings, graph);
    const values in_pieces = run_in_pieces(chain, in, in.frames / 23 + 1, true);
    const values whole = run_once(chain, in);
    ck_assert_close(whole, expected, tolerance(settings.precision));
    ck_assert_close(in_pieces, expected, tolerance(settings.precision));
    free(in.data);
    free(expected.data);
    free(whole.data);
    free(in_pieces.data);
}

static const long delays[] = {0, 37, -52};

/* A dull source and a hum 40 dB louder, which hides the delays from the plain sum, and a silent
 * channel. */
static values microphones(size_t frames, bool iq)
{
    const values source = noise(frames + 200, 2, 1);
    const values in = noise(frames, 4 << iq, 2);

    for (size_t i = 2; i < 2 * source.frames; i++)
        source.data[i] += 0.95 * source.data[i - 2];
    for (size_t i = 0; i < in.frames * in.width; i++) {
        const size_t n = i / in.width;
        const size_t channel = i % in.width >> iq;

        in.data[i] =
            channel == 3
                ? 0
                : 0.01 * in.data[i] + 100 * sin(0.01 * (double)n) +
                      source.data[2 * ((long)n + 100 - delays[channel]) + (iq ? i % 2 : 0)];
    }
    free(source.data);
    return in;
}

START_TEST(peaks_sharply_at_each_delay_with_phat)
{
    const fftflow_chain_settings settings = settings_of_round(4, _i);
    const bool iq = settings.input.iq;
    const values in = microphones(30000, iq);
    fftflow_chain *chain = chain_of_text(
        &settings, _i / 4 ? "correlate weighting=phat max-lag=100 average=10000"
                          : "correlate weighting=phat max-lag=100 average=10000 reference=1");
    const values out = run_in_pieces(chain, in, 3001, true);

    ck_assert_uint_eq(out.frames, 3);
    /* The other rows also see all channels start or stop at once. */
    for (size_t pair = 0; pair < (out.width >> iq) / 201; pair++) {
        const double *r = out.data + out.width + (pair * 201 << iq);
        const bool is_silent = pair / 4 == 3 || pair % 4 == 3;
        const long delay = is_silent ? 0 : delays[pair % 4] - delays[pair / 4];

        for (long lag = -100; lag <= 100; lag++) {
            const double expected = !is_silent && lag == delay;

            if (!(fabs(r[(lag + 100) << iq] - expected) <= (is_silent ? 0 : 0.05)))
                ck_abort_msg("pair %zu has %g at lag %ld", pair, r[(lag + 100) << iq], lag);
        }
    }
    fftflow_chain_free(chain);
    free(in.data);
    free(out.data);
}

START_TEST(says_what_it_leaves_out_or_cannot_take)
{
    fftflow_chain_settings settings = settings_for(2, FFTFLOW_F32);
    const fftflow_stream fibre = settings_for(1024, FFTFLOW_F32).input;
    const values in = noise(250, 2, 1);
    heard log;

    settings.listener = listener_for(&log);
    free(run_once(chain_of_text(&settings, "correlate average=100"), in).data);
    ck_assert_contains(log.message, "leaving out the last 50 of 250 frames");
    free(run_once(chain_of_text(&settings, "correlate average=300"), in).data);
    ck_assert_contains(log.message, "average is 300, but the input has only 250 frames");
    ck_assert_int_eq(log.count, 2);
    assert_graph_refused(&settings.input, "correlate reference=3",
                         "channel 3, but the input has 2");
    assert_graph_refused(&fibre, "correlate", "all pairs of 1024 channels");
    assert_graph_refused(&fibre, "correlate", "a max-lag of 256, the limit is 255 channels");
    free(in.data);
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("correlate");

    add_test(suite, equals_the_direct_sum_however_it_is_cut, 4 * COUNT(jobs));
    add_test(suite, peaks_sharply_at_each_delay_with_phat, 8);
    add_test(suite, says_what_it_leaves_out_or_cannot_take, 1);
    return suite;
}
