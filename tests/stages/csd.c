/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <stdio.h>

#include "lib/chains.h"

typedef struct job {
    size_t size;
    size_t hop;
    size_t channels;
    size_t reference;
    size_t average;
    size_t frames;
    const char *values;
} job;

static const job jobs[] = {
    {64, 32, 3, 2, 0, 2500, "cross"},      {64, 32, 6, 6, 7, 1500, "coherence"},
    {75, 20, 2, 1, 0, 900, "transfer"},    {32, 16, 5, 0, 20, 1111, "cross"},
    {16, 16, 19, 0, 0, 1500, "coherence"}, {128, 64, 3, 0, 4, 700, "transfer"},
    {8, 3, 1, 0, 1, 50, "cross"},          {64, 32, 2, 1, 0, 64, "cross"},
    {32, 32, 37, 0, 0, 300, "cross"},      {1024, 512, 1, 1, 0, 2100, "cross"},
};

/* Of every segment: (segments, channels, bins), each with no mean and under a Hann window. */
static values spectra_of(values in, bool iq, const job *own)
{
    const size_t bins = iq ? own->size : own->size / 2 + 1;
    const values spectra =
        silence((in.frames - own->size) / own->hop + 1, 2 * own->channels * bins);
    const values segment = silence(own->size, 2);

    for (size_t i = 0; i < spectra.frames * own->channels; i++) {
        for (size_t part = 0; part <= iq; part++) {
            const double *x = in.data + i / own->channels * own->hop * in.width +
                              (i % own->channels << iq) + part;
            double sum = 0;

            for (size_t n = 0; n < own->size; n++)
                sum += x[n * in.width] - x[0];
            for (size_t n = 0; n < own->size; n++)
                segment.data[2 * n + part] = (x[n * in.width] - x[0] - sum / (double)own->size) *
                                             pow(sin(M_PI * (double)n / (double)own->size), 2);
        }
        for (size_t bin = 0; bin < bins; bin++)
            reference_dft_bin(segment.data, own->size, bin, spectra.data + 2 * (i * bins + bin));
    }
    free(segment.data);
    return spectra;
}

/* The mean of conj(a) b, for two columns of complex values. */
static void mean_product(values spectra, size_t a, size_t b, double mean[2])
{
    mean[0] = mean[1] = 0;
    for (const double *row = spectra.data; row < spectra.data + spectra.frames * spectra.width;
         row += spectra.width) {
        mean[0] +=
            (row[2 * a] * row[2 * b] + row[2 * a + 1] * row[2 * b + 1]) / (double)spectra.frames;
        mean[1] +=
            (row[2 * a] * row[2 * b + 1] - row[2 * a + 1] * row[2 * b]) / (double)spectra.frames;
    }
}

static values expected_for(values in, bool iq, const job *own)
{
    const values spectra = spectra_of(in, iq, own);
    const size_t bins = spectra.width / 2 / own->channels;
    const size_t average = own->average ? own->average : spectra.frames;
    const size_t count = (own->reference ? 1 : own->channels) * own->channels * bins;
    const bool is_coherence = strcmp(own->values, "coherence") == 0;
    const values out = silence(spectra.frames / average, count * (is_coherence ? 1 : 2));

    for (size_t i = 0; i < out.frames * count; i++) {
        const values row = {spectra.data + i / count * average * spectra.width, average,
                            spectra.width};
        const size_t bin = i % bins;
        const size_t a =
            (own->reference ? own->reference - 1 : i % count / bins / own->channels) * bins + bin;
        const size_t b = i % (own->channels * bins);
        const bool is_doubled = !iq && bin > 0 && 2 * bin < own->size;
        double ab[2];
        double aa[2];
        double bb[2];

        mean_product(row, a, b, ab);
        mean_product(row, a, a, aa);
        mean_product(row, b, b, bb);
        if (is_coherence) {
            out.data[i] = (ab[0] * ab[0] + ab[1] * ab[1]) / (aa[0] * bb[0]);
            continue;
        }
        /* The squares of a Hann window add up to 3/8 of its size. */
        const double divisor = strcmp(own->values, "cross")
                                   ? aa[0]
                                   : RATE * 0.375 * (double)own->size / (1 + is_doubled);
        out.data[2 * i] = ab[0] / divisor;
        out.data[2 * i + 1] = ab[1] / divisor;
    }
    free(spectra.data);
    return out;
}

/* Detrending computes f64 input in f64, so the samples go in as f32. */
static values run_as_f32(fftflow_chain_settings settings, const char *graph, values in,
                         size_t piece)
{
    float *samples = malloc(in.frames * in.width * sizeof *samples);
    values out = {0};

    settings.input.format = FFTFLOW_F32;
    for (size_t i = 0; i < in.frames * in.width; i++)
        samples[i] = (float)in.data[i];

    fftflow_chain *chain = chain_of_text(&settings, graph);
    for (uint64_t sent = 0, taken = 0; sent < in.frames; sent += taken) {
        ck_assert_int_ge(fftflow_chain_send(chain, samples + sent * in.width,
                                            in.frames - sent < piece ? in.frames - sent : piece,
                                            &taken),
                         0);
        ck_assert_int_ge(fftflow_chain_collect(chain), 0);
        receive_all(chain, &out);
    }
    finish_stream(chain, &out);
    ck_assert_uint_eq(fftflow_chain_count_output(chain, in.frames), out.frames);
    fftflow_chain_free(chain);
    free(samples);
    return out;
}

START_TEST(equals_the_direct_sum_however_it_is_cut)
{
    const job *own = &jobs[_i / 4];
    fftflow_chain_settings settings = settings_of_round(own->channels, _i);
    const values in = noise(own->frames, own->channels << settings.input.iq, 1);
    char graph[128];

    /* At this pace a GPU joins the transforms. */
    if (_i % 3 == 0)
        settings.pace = FFTFLOW_PACE_RESIDENT;
    /* A large offset, and something in common. */
    for (size_t i = in.frames * in.width; i-- > 0;)
        in.data[i] = (float)(100 + in.data[i] +
                             (i > in.width ? in.data[i / in.width * in.width - in.width] / 2 : 0));
    snprintf(graph, sizeof graph, "csd fft-size=%zu hop=%zu reference=%zu average=%zu values=%s",
             own->size, own->hop, own->reference, own->average, own->values);

    const values expected = expected_for(in, settings.input.iq, own);
    const values whole = run_as_f32(settings, graph, in, SIZE_MAX);
    const values in_pieces = run_as_f32(settings, graph, in, 83);
    ck_assert_close(whole, expected, tolerance(settings.precision));
    ck_assert_close(in_pieces, whole, tolerance(settings.precision) / 2);
    free(in.data);
    free(expected.data);
    free(whole.data);
    free(in_pieces.data);
}

/* Channel 2 is silent, 3 is constant, and 4 is channel 1 times -2, all as faint as a strain. */
START_TEST(gives_zero_for_a_silent_channel)
{
    const char *const graphs[] = {"csd fft-size=256 values=coherence",
                                  "csd fft-size=256 values=transfer"};
    const size_t parts = 1 + _i;
    const values in = noise(3000, 4, 1);

    for (double *x = in.data; x < in.data + 4 * in.frames; x += 4) {
        x[0] *= 1e-12;
        x[1] = 0;
        x[2] = 1e-9;
        x[3] = -2 * x[0];
    }

    const values out = run_as_f32(settings_for(4, FFTFLOW_F32), graphs[_i], in, SIZE_MAX);
    const values expected = silence(1, parts * 16 * 129);
    for (size_t bin = 0; bin < 129; bin++) {
        expected.data[parts * bin] = expected.data[parts * (15 * (size_t)129 + bin)] = 1;
        expected.data[parts * (3 * (size_t)129 + bin)] = _i ? -2 : 1;
        expected.data[parts * (12 * (size_t)129 + bin)] = _i ? -0.5 : 1;
    }
    ck_assert_close(out, expected, 1e-6);
    free(in.data);
    free(out.data);
    free(expected.data);
}

START_TEST(gives_no_coherence_where_the_powers_overflow)
{
    const values in = noise(1000, 2, 1);

    for (size_t i = 0; i < 2 * in.frames; i++)
        in.data[i] *= 1e30;

    const values out =
        run_as_f32(settings_for(2, FFTFLOW_F32), "csd fft-size=64 values=coherence", in, SIZE_MAX);
    const values zeros = silence(out.frames, out.width);
    ck_assert_close(out, zeros, 0);
    free(in.data);
    free(out.data);
    free(zeros.data);
}

START_TEST(refuses_with_the_numbers)
{
    const fftflow_chain_settings settings = settings_for(3, FFTFLOW_F32);
    const fftflow_stream fibre = settings_for(4096, FFTFLOW_F32).input;
    const values in = noise(100, 3, 1);
    fftflow_chain *chain = chain_of_text(&settings, "csd reference=1");
    const fftflow_span span = {.input = in.data, .input_frames = in.frames, .last = true};
    uint64_t frames = 0;

    assert_graph_refused(&settings.input, "csd reference=4",
                         "the reference is channel 4, but the input has 3 channels");
    assert_graph_refused(&settings.input, "csd ! istft", "cross");
    assert_graph_refused(&fibre, "csd", "all pairs of 4096 channels are too many");
    assert_graph_refused(&fibre, "csd", "an fft-size of 2048, the limit is 361 channels");
    ck_assert_fails(fftflow_chain_process(chain, &span, &frames), FFTFLOW_ERROR_DATA,
                    "csd needs 2048 frames for one segment, but the signal has 100");
    fftflow_chain_free(chain);
    free(in.data);
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("csd");

    add_test(suite, equals_the_direct_sum_however_it_is_cut, 4 * COUNT(jobs));
    add_test(suite, gives_zero_for_a_silent_channel, 2);
    add_test(suite, gives_no_coherence_where_the_powers_overflow, 1);
    add_test(suite, refuses_with_the_numbers, 1);
    return suite;
}
