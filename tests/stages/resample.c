/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The resample stage against signals whose value at any time is known. */
#include <stdio.h>

#include "lib/chains.h"

/* Output frames near each end, at the lower rate, in which a signal's abrupt edge still rings. */
#define EDGE 220
#define TONES 12
#define FLAT 0.00115 /* 0.01 dB */

static const struct {
    const char *name;
    double passband;
    double leak;
    fftflow_format precision;
} qualities[] = {
    {"fast", 0.8, 1e-4, FFTFLOW_F32},
    {"high", 0.9, 1e-6, FFTFLOW_F32},
    {"best", 0.95, 3.16e-8, FFTFLOW_F64},
};

static const struct rates {
    double from;
    double to;
} changes[] = {
    {48000, 16000}, {44100, 48000},   {48000, 44100}, {44100, 48001}, {48001, 44100},
    {10000, 1000},  {1000, 1},        {1, 1000},      {8000, 48000},  {44100, 16000},
    {96000, 48000}, {2400000, 44099}, {100, 44101},   {13, 1},        {12.5, 10000.0 / 3},
};

static fftflow_chain *resampler(fftflow_chain_settings settings, struct rates change,
                                const char *quality)
{
    char text[96];

    settings.input.rate = change.from;
    snprintf(text, sizeof text, "to %.17g quality %s", change.to, quality);
    return chain_of(&settings, stage_of("resample", text), NULL);
}

static double lower_rate(struct rates change)
{
    return fmin(change.from, change.to);
}

static size_t frames_of(struct rates change, double at_lower_rate)
{
    return (size_t)(at_lower_rate * change.from / lower_rate(change));
}

/* Channel c is a complex tone of hertz[c]. */
static values tones(const double hertz[TONES], size_t frames, double rate)
{
    const values made = silence(frames, (size_t)2 * TONES);

    for (size_t c = 0; c < TONES; c++) {
        const double step_re = cos(2 * M_PI * hertz[c] / rate);
        const double step_im = sin(2 * M_PI * hertz[c] / rate);
        double re = 1;
        double im = 0;

        for (size_t n = 0; n < frames; n++) {
            made.data[n * made.width + 2 * c] = re;
            made.data[n * made.width + 2 * c + 1] = im;
            re = re * step_re - im * step_im;
            im = made.data[n * made.width + 2 * c] * step_im + im * step_re;
        }
    }
    return made;
}

/* The gain of a tone that is in phase with `ideal`, and the RMS of all else, away from the ends. */
static void fit_tone(values out, values ideal, size_t channel, size_t edge, double *gain,
                     double *rest)
{
    const size_t count = out.frames - 2 * edge;
    double product = 0;
    double power = 0;

    for (size_t i = 0; i < 2 * count; i++) {
        const size_t at = (edge + i / 2) * out.width + 2 * channel + i % 2;
        product += out.data[at] * ideal.data[at];
    }
    *gain = product / (double)count;
    for (size_t i = 0; i < 2 * count; i++) {
        const size_t at = (edge + i / 2) * out.width + 2 * channel + i % 2;
        const double error = out.data[at] - *gain * ideal.data[at];
        power += error * error;
    }
    *rest = sqrt(power / (double)count);
}

/* Half are in the pass band. The others are where an alias or an image is the most likely. */
static void choose_tones(struct rates change, double passband, double hertz[TONES])
{
    const double nyquist = lower_rate(change) / 2;
    const double passed[TONES / 2] = {0, 0.013, -0.31, 0.62, -passband + 0.02, passband};
    const double stopped[TONES / 2] = {1, -1.004, 1.37, 2.01, 3.05, 1e9};

    for (int i = 0; i < TONES / 2; i++) {
        hertz[i] = passed[i] * nyquist;
        hertz[TONES / 2 + i] =
            change.to < change.from
                ? fmin(stopped[i] * nyquist, change.from * (0.5 - 0.003 * (TONES - 2 * i)))
                : (1 - 0.01 * i) * nyquist;
    }
}

START_TEST(tones_meet_the_stated_bands)
{
    const struct rates change = changes[_i / COUNT(qualities)];
    const int quality = _i % COUNT(qualities);
    const double edge = EDGE * (1 - qualities[2].passband) / (1 - qualities[quality].passband);
    fftflow_chain_settings settings = settings_for(TONES, qualities[quality].precision);
    double hertz[TONES];

    settings.input.iq = true;
    /* At this pace a GPU decimates in one step. The sweep meets its cascade. */
    settings.pace = FFTFLOW_PACE_RESIDENT;
    choose_tones(change, qualities[quality].passband, hertz);

    const values in = tones(hertz, frames_of(change, 2 * edge + 60), change.from);
    settings.expected_frames = in.frames;

    const values out = run_once(resampler(settings, change, qualities[quality].name), in);
    const values ideal = tones(hertz, out.frames, change.to);

    for (size_t c = 0; c < TONES; c++) {
        double gain = 0;
        double rest = 0;

        fit_tone(out, ideal, c, (size_t)(edge * change.to / lower_rate(change)), &gain, &rest);
        if (c < TONES / 2)
            ck_assert_double_eq_tol(gain, 1, FLAT);
        else if (fabs(hertz[c]) >= lower_rate(change) / 2)
            rest = hypot(gain, rest);
        ck_assert_msg(rest <= qualities[quality].leak, "%g Hz leaks %g", hertz[c], rest);
    }
    free(in.data), free(out.data), free(ideal.data);
}

/* From `low` to `high` hertz in `seconds`, under a window smooth enough to add no others. */
static values sweep(double low, double high, double seconds, size_t frames, double rate)
{
    const values made = silence(frames, 1);

    for (size_t n = 0; n < frames; n++) {
        const double t = (double)n / rate;
        const double fade = erfc(50 * (fabs(t / seconds - 0.5) - 0.41)) / 2;

        made.data[n] = fade * sin(2 * M_PI * t * (low + (high - low) * t / seconds / 2));
    }
    return made;
}

static double largest_difference(values a, values b)
{
    double largest = 0;

    for (size_t i = 0; i < a.frames * a.width; i++)
        largest = fabs(a.data[i] - b.data[i]) <= largest ? largest : fabs(a.data[i] - b.data[i]);
    return largest;
}

START_TEST(a_sweep_passes_or_vanishes)
{
    const struct rates change = changes[_i];
    const double nyquist = lower_rate(change) / 2;
    const size_t frames = frames_of(change, 3000);
    const double seconds = (double)frames / change.from;
    fftflow_chain *chain = resampler(settings_for(1, FFTFLOW_F64), change, "high");
    values in = sweep(0, 0.85 * nyquist, seconds, frames, change.from);
    values out = run_in_pieces(chain, in, frames, false);
    const values ideal = sweep(0, 0.85 * nyquist, seconds, out.frames, change.to);

    ck_assert_double_le(largest_difference(out, ideal), 2e-6);
    free(in.data), free(out.data);
    if (change.from > change.to) {
        in = sweep(1.02 * nyquist, change.from / 2, seconds, frames, change.from);
        out = run_in_pieces(chain, in, frames, false);
        memset(ideal.data, 0, ideal.frames * sizeof(double));
        ck_assert_double_le(largest_difference(out, ideal), 1e-6);
        free(in.data), free(out.data);
    }
    free(ideal.data);
    fftflow_chain_free(chain);
}

/* Frees the chain. */
static void assert_cuts_change_no_bit(fftflow_chain *chain, values in, values whole)
{
    const size_t slot_frames = fftflow_chain_get_info(chain)->slot_frames;

    for (size_t piece = slot_frames; piece > slot_frames / 4; piece /= 2) {
        const values out = run_in_pieces(chain, in, piece, true);

        ck_assert_close(out, whole, 0);
        free(out.data);
    }
    fftflow_chain_free(chain);
}

START_TEST(gives_the_same_bits_however_the_input_is_cut)
{
    const struct rates change = changes[_i / 2];
    fftflow_chain_settings settings = settings_for(3, _i % 2 ? FFTFLOW_F64 : FFTFLOW_F32);
    const values in = noise(frames_of(change, 300) + 7, 3, 1);
    const values whole = run_once(resampler(settings, change, "high"), in);

    settings.slot_frames = frames_of(change, 3) + 2;
    assert_cuts_change_no_bit(resampler(settings, change, "high"), in, whole);
    free(in.data), free(whole.data);
}

/* On the CPU a join does their sharp step: alone, first or last, and with up to 6 phases. */
static const struct {
    struct rates change;
    const char *graph;
} joined[] = {
    {{96000, 48000}, "resample to=48000"},
    {{48000, 32000}, "resample to=32000"},
    {{48000, 40000}, "resample to=40000"},
    {{48000, 16000}, "resample to=16000 quality=best"},
    {{12000, 2000}, "resample down=6"},
    {{16000, 48000}, "resample to=48000"},
    {{24000, 48000}, "resample to=48000 quality=best"},
    {{24000, 32000}, "resample to=32000"},
    {{44100, 48001}, "resample to=48001"},
    {{48000, 6000}, "shift by=-900 ! resample to=6000"},
    {{48000, 12000}, "filter lowpass=4000 width=1500 ! resample to=12000"},
};

static fftflow_chain_settings joined_settings(int round)
{
    fftflow_chain_settings settings = settings_of_round(1 + (size_t)round / 4 % 2, round);

    settings.input.rate = joined[round / 4].change.from;
    return settings;
}

static values joined_input(int round)
{
    const fftflow_stream input = joined_settings(round).input;

    return noise(frames_of(joined[round / 4].change, 9000) + 5, input.channels << input.iq, 1);
}

/* A live chain makes direct sums, and gives at once all that its input settles. */
START_TEST(blocks_and_pauses_give_what_direct_sums_do)
{
    const values in = joined_input(_i);
    fftflow_chain_settings settings = joined_settings(_i);
    fftflow_chain *bulk = chain_of_text(&settings, joined[_i / 4].graph);
    unsigned seed = (unsigned)_i;
    values direct = {0};
    values out = {0};

    settings.pace = FFTFLOW_PACE_LIVE;

    fftflow_chain *live = chain_of_text(&settings, joined[_i / 4].graph);
    for (size_t sent = 0, end = 0; sent < in.frames; sent = end) {
        end = sent + 1 + (size_t)rand_r(&seed) % (rand_r(&seed) % 2 ? 20 : 5000);
        end = end < in.frames ? end : in.frames;
        send_frames(live, in, sent, end, end - sent, true, &direct);
        send_frames(bulk, in, sent, end, end - sent, true, &out);
        if (rand_r(&seed) % 2)
            continue;
        ck_assert_ok(fftflow_chain_drain(bulk));
        ck_assert_ok(fftflow_chain_drain(live));
        receive_all(bulk, &out);
        receive_all(live, &direct);
        ck_assert_uint_eq(out.frames, direct.frames);
    }
    finish_stream(live, &direct);
    finish_stream(bulk, &out);
    ck_assert_close(out, direct, tolerance(settings.precision));
    fftflow_chain_free(live);
    fftflow_chain_free(bulk);
    free(in.data), free(direct.data), free(out.data);
}

START_TEST(blocks_have_the_same_bits_however_the_input_is_cut)
{
    const values in = joined_input(_i);
    fftflow_chain_settings settings = joined_settings(_i);
    const values whole = run_once(chain_of_text(&settings, joined[_i / 4].graph), in);
    char plan[1024];

    settings.slot_frames = _i % 3 ? 2503 : 61;

    fftflow_chain *chain = chain_of_text(&settings, joined[_i / 4].graph);
    fftflow_chain_explain(chain, plan, sizeof plan);
    ck_assert_msg(strstr(plan, "Hz by overlap-save"), "%s", plan);
    assert_cuts_change_no_bit(chain, in, whole);
    free(in.data), free(whole.data);
}

/* So both ends are what they would be with silence around them. */
START_TEST(silence_around_the_input_only_moves_the_output)
{
    static const struct rates whole[] = {{10, 1}, {441, 160}, {3, 7}, {1009, 1013}, {2003, 1009}};
    const struct rates change = whole[_i];
    const size_t periods = (size_t)ceil(100 / lower_rate(change));
    const size_t before = periods * (size_t)change.from;
    const values in = noise(777, 2, 1);
    const values padded = silence(in.frames + 2 * before, 2);
    fftflow_chain *chain = resampler(settings_for(2, FFTFLOW_F64), change, "high");

    memcpy(padded.data + 2 * before, in.data, 2 * in.frames * sizeof(double));

    const values out = run_in_pieces(chain, in, in.frames, false);
    const values longer = run_once(chain, padded);
    /* An inner step's period need not divide the padding, and then its filter differs a little. */
    ck_assert_close(out, part_of(longer, periods * (size_t)change.to, out.frames), 1e-6);
    free(in.data), free(padded.data), free(out.data), free(longer.data);
}

START_TEST(f32_keeps_its_accuracy)
{
    const values in = noise(frames_of(changes[_i], 400), 2, 1);
    const values single =
        run_once(resampler(settings_for(2, FFTFLOW_F32), changes[_i], "high"), in);
    const values exact = run_once(resampler(settings_for(2, FFTFLOW_F64), changes[_i], "high"), in);

    ck_assert_close(single, exact, tolerance(FFTFLOW_F32));
    free(in.data), free(single.data), free(exact.data);
}

START_TEST(counts_exactly)
{
    fftflow_chain *chain =
        resampler(settings_for(1, FFTFLOW_F32), (struct rates){44100, 48001}, "high");

    for (uint64_t frames = 0; frames < 3; frames++) {
        const values in = noise(frames + 1, 1, 1);
        const values out = run_in_pieces(chain, part_of(in, 0, frames), 1, false);

        ck_assert_uint_eq(out.frames, (frames * 48001 + 44099) / 44100);
        free(in.data), free(out.data);
    }
    ck_assert_uint_eq(fftflow_chain_count_output(chain, 44100ULL << 40), 48001ULL << 40);
    ck_assert_uint_eq(fftflow_chain_count_output(chain, (44100ULL << 40) + 1),
                      (48001ULL << 40) + 2);
    fftflow_chain_free(chain);
}

/* The input repeats after whole seconds, and so must the output. */
START_TEST(keeps_time_past_2_to_the_32_frames)
{
    const struct rates change = changes[2 * _i + 1];
    const uint64_t seconds = ((uint64_t)1 << 32) / (uint64_t)change.from + 3;
    const size_t second = (size_t)change.to;

    if (strcmp(test_backend(), "cuda") != 0 && !getenv("FFTFLOW_TEST_LONG"))
        test_skip("it takes minutes without a GPU: set FFTFLOW_TEST_LONG");

    const size_t batch = 64;
    const values in = noise(batch * (size_t)change.from, 1, 1);
    const values out = silence(batch * second + 1, 1);
    const values first = silence(second, 1);
    fftflow_chain *chain = resampler(settings_for(1, FFTFLOW_F32), change, "high");
    const fftflow_span span = {in.data, in.frames, out.data, out.frames};
    uint64_t frames = 0;

    for (uint64_t done = 0; done < seconds + batch; done += batch) {
        ck_assert_ok(fftflow_chain_process(chain, &span, &frames));
        if (done == batch)
            memcpy(first.data, out.data, second * sizeof(double));
    }
    ck_assert_uint_eq(frames, batch * second);
    ck_assert_close(part_of(out, 0, second), first, tolerance(FFTFLOW_F32));
    fftflow_chain_free(chain);
    free(in.data), free(out.data), free(first.data);
}

START_TEST(down_divides_any_rate)
{
    fftflow_chain_settings settings = settings_for(1, FFTFLOW_F64);
    const values in = noise(5000, 1, 1);
    const values expected = run_once(resampler(settings, (struct rates){7, 1}, "high"), in);

    settings.input.rate = 100 * M_PI;

    fftflow_chain *chain = chain_of(&settings, stage_of("resample", "down 7"), NULL);
    ck_assert_double_eq_tol(fftflow_chain_get_info(chain)->output.rate, 100 * M_PI / 7, 1e-13);

    const values out = run_once(chain, in);
    ck_assert_close(out, expected, 0);
    free(in.data), free(expected.data), free(out.data);
}

START_TEST(an_unchanged_rate_passes_every_bit)
{
    static const char *const texts[] = {"", "to 48000", "down 1"};
    const fftflow_chain_settings settings = settings_for(2, FFTFLOW_F64);
    const values in = noise(1000, 2, 1);
    const values out = run_once(chain_of(&settings, stage_of("resample", texts[_i]), NULL), in);

    ck_assert_close(out, in, 0);
    free(in.data), free(out.data);
}

START_TEST(keeps_4096_channels_apart)
{
    const size_t channels = 4096;
    const struct rates change = changes[2 * _i + 1];
    const values mono = noise(150, 1, 1);
    const values in = silence(mono.frames, channels);
    const values one = run_once(resampler(settings_for(1, FFTFLOW_F32), change, "fast"), mono);
    const values expected = silence(one.frames, channels);

    for (size_t i = 0; i < in.frames * channels; i++)
        in.data[i] = mono.data[i / channels] * (double)(i % channels + 1);
    for (size_t i = 0; i < one.frames * channels; i++)
        expected.data[i] = one.data[i / channels] * (double)(i % channels + 1);

    const values out = run_once(resampler(settings_for(channels, FFTFLOW_F32), change, "fast"), in);
    ck_assert_close(out, expected, tolerance(FFTFLOW_F32));
    free(mono.data), free(in.data), free(one.data), free(expected.data), free(out.data);
}

START_TEST(refuses_with_the_reason)
{
    static const char *const cases[][2] = {
        {"to 16000 down 3", "not both"},
        {"to 0.001", "limit is 16777216"},
        {"to 1e12", "limit is 16777216"},
    };
    const fftflow_chain_settings settings = settings_for(1, FFTFLOW_F32);
    fftflow_stage *stage = stage_of("resample", cases[_i][0]);
    fftflow_chain *chain = NULL;

    ck_assert_fails(fftflow_chain_new(&settings, &stage, 1, &chain), FFTFLOW_ERROR_INVALID,
                    cases[_i][1]);
    fftflow_stage_free(stage);
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("resample");

    if (getenv("FFTFLOW_TEST_LONG"))
        setenv("CK_DEFAULT_TIMEOUT", "0", 1);
    add_test(suite, tones_meet_the_stated_bands, COUNT(changes) * COUNT(qualities));
    add_test(suite, a_sweep_passes_or_vanishes, COUNT(changes));
    add_test(suite, gives_the_same_bits_however_the_input_is_cut, 2 * COUNT(changes));
    if (strcmp(test_backend(), "cpu") == 0) {
        add_test(suite, blocks_and_pauses_give_what_direct_sums_do, 4 * COUNT(joined));
        add_test(suite, blocks_have_the_same_bits_however_the_input_is_cut, 4 * COUNT(joined));
    }
    add_test(suite, silence_around_the_input_only_moves_the_output, 5);
    add_test(suite, f32_keeps_its_accuracy, COUNT(changes));
    add_test(suite, counts_exactly, 1);
    add_test(suite, keeps_time_past_2_to_the_32_frames, 2);
    add_test(suite, down_divides_any_rate, 1);
    add_test(suite, an_unchanged_rate_passes_every_bit, 3);
    add_test(suite, keeps_4096_channels_apart, 3);
    add_test(suite, refuses_with_the_reason, 3);
    return suite;
}
