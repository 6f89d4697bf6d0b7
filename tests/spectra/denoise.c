/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <float.h>
#include <stdio.h>

#include "spectra.h"

#define SPEECH_RATE 22050
#define FRAMING "fft-size 1024"

static values gaussian(size_t frames, size_t width, double deviation, uint64_t seed)
{
    const values uniform = noise(frames * width, 2, seed);
    const values out = silence(frames, width);

    for (size_t i = 0; i < frames * width; i++)
        out.data[i] = deviation * sqrt(-2 * log(0.5 - uniform.data[2 * i])) *
                      cos(2 * M_PI * uniform.data[2 * i + 1]);
    free(uniform.data);
    return out;
}

static double power_of(values signal)
{
    double sum = 0;

    for (size_t i = 0; i < signal.frames * signal.width; i++)
        sum += signal.data[i] * signal.data[i];
    return sum / (double)(signal.frames * signal.width);
}

static double snr_of(const double *actual, values clean)
{
    return -20 * log10(reference_error(actual, clean.data, clean.frames * clean.width));
}

/* How much weaker `out` is than `in` over some frames, in dB. */
static double drop_of(values in, values out, size_t first, size_t frames)
{
    return 10 * log10(power_of(part_of(in, first, frames)) / power_of(part_of(out, first, frames)));
}

static double deviation_at_5_db(values clean)
{
    return sqrt(power_of(clean) / pow(10, 0.5));
}

static values with_noise(values clean)
{
    const values noisy = gaussian(clean.frames, clean.width, deviation_at_5_db(clean), 1);

    for (size_t i = 0; i < clean.frames * clean.width; i++)
        noisy.data[i] += clean.data[i];
    return noisy;
}

/* Gliding syllables of ten harmonics, with pauses, and another pitch in each column. */
static values syllables(size_t width)
{
    const values out = silence(2 * SPEECH_RATE, width);

    for (size_t i = 0; i < out.frames * width; i++) {
        const size_t frame = i / width;
        const double t = (double)frame / SPEECH_RATE;
        const double phase = 2 * M_PI * ((150 + 40 * (double)(i % width)) * t + 20 * t * t);

        for (int k = 1; k <= 10 && sin(4 * M_PI * t) < 0; k++)
            out.data[i] += 0.2 * sin(4 * M_PI * t) * sin(k * phase) / k;
    }
    return out;
}

static fftflow_chain_settings speech_settings(size_t channels, fftflow_format precision)
{
    fftflow_chain_settings settings = settings_for(channels, precision);

    settings.input.rate = SPEECH_RATE;
    return settings;
}

/* With a deviation, the stage gets a mono sample of such noise. */
static fftflow_stage *denoiser(const char *settings, double deviation, bool iq)
{
    fftflow_stage *stage = stage_of("denoise", settings);

    if (deviation > 0) {
        const values sample = gaussian(2 * SPEECH_RATE, iq ? 2 : 1, deviation, 2);
        with_array(stage, "noise", shaped(sample.data, iq, sample.frames, 0, 0));
        free(sample.data);
    }
    return stage;
}

static values denoised(values in, fftflow_stage *stage)
{
    const fftflow_chain_settings settings = speech_settings(in.width, FFTFLOW_F32);

    return run_once(there_and_back(&settings, FRAMING, stage), in);
}

static double best_of_ffmpeg(const char *noisy, values clean)
{
    /* The best of a search over nr, nf, ad, bm, gs and tn. It is late by 25 ms. */
    const char *filter = "apad=pad_len=2000,afftdn=nr=97:nf=-32:ad=0.2";
    const char *output = test_temp_path("ffmpeg.wav");

    if (!run_program((const char *[]){"ffmpeg", "-nostdin", "-v", "error", "-y", "-i", noisy, "-af",
                                      filter, "-c:a", "pcm_f32le", output, NULL}))
        return -INFINITY;

    const values out = loaded(output);
    const double snr = snr_of(part_of(out, 550, clean.frames).data, clean);
    free(out.data);
    return snr;
}

static double best_of_sox(const char *noisy, values clean)
{
    const values sample = gaussian(2 * SPEECH_RATE, 1, deviation_at_5_db(clean), 2);
    const char *noise_path = saved("noise.wav", sample, SPEECH_RATE);
    const char *profile = test_temp_path("profile");
    const char *output = test_temp_path("sox.wav");

    free(sample.data);
    if (!run_program((const char *[]){"sox", "-V1", noise_path, "-n", "noiseprof", profile, NULL}))
        return -INFINITY;
    run_program((const char *[]){"sox", "-V1", noisy, output, "pad", "0", "1", "noisered", profile,
                                 "0.1", NULL});

    const values out = loaded(output);
    const double snr = snr_of(part_of(out, 0, clean.frames).data, clean);
    free(out.data);
    return snr;
}

static double own_snr(values noisy, values clean, bool has_sample)
{
    const values out = denoised(noisy, denoiser("", has_sample * deviation_at_5_db(clean), false));

    ck_assert_uint_eq(out.frames, clean.frames);

    const double snr = snr_of(out.data, clean);
    free(out.data);
    return snr;
}

START_TEST(lifts_speech_by_6_db)
{
    const values clean = loaded(test_data_path("audio/speech_libri_198.ogg"));
    const values noisy = with_noise(clean);

    ck_assert_double_eq_tol(snr_of(noisy.data, clean), 5, 0.05);
    ck_assert_double_ge(own_snr(noisy, clean, _i), 5 + 8.5);
    free(noisy.data), free(clean.data);
}
END_TEST

START_TEST(does_no_worse_than_its_peers)
{
    const values clean = loaded(test_data_path("audio/speech_libri_198.ogg"));
    const values noisy = with_noise(clean);
    const char *path = saved("noisy.wav", noisy, SPEECH_RATE);
    const double peer = (_i ? best_of_sox : best_of_ffmpeg)(path, clean);
    const double running = own_snr(noisy, clean, false);
    const double sampled = own_snr(noisy, clean, true);

    free(noisy.data), free(clean.data);
    if (isinf(peer))
        test_skip(_i ? "sox is absent" : "ffmpeg is absent");
    printf("# SNR in dB: %s %.2f, running estimate %.2f, noise sample %.2f\n",
           _i ? "noisered" : "afftdn", peer, running, sampled);
    fflush(stdout);
    /* A peer that gains nothing would be out of step, and no measure. */
    ck_assert_double_gt(peer, 8);
    ck_assert_double_ge(fmin(running, sampled), peer);
}
END_TEST

/* Each back end, each precision and any pieces give what the CPU gives in f64 in one piece. */
START_TEST(cleans_any_stream_alike)
{
    const bool iq = _i & 4;
    const values clean = syllables(iq ? 4 : 3);
    const values noisy = with_noise(clean);
    const double deviation = _i & 2 ? deviation_at_5_db(clean) : 0;
    fftflow_chain_settings settings = speech_settings(iq ? 2 : 3, precision_of(_i));

    settings.input.iq = iq;

    fftflow_chain *chain = there_and_back(&settings, FRAMING, denoiser("", deviation, iq));
    settings.precision = FFTFLOW_F64;
    settings.device_settings.backend = "cpu";

    const values expected =
        run_once(there_and_back(&settings, FRAMING, denoiser("", deviation, iq)), noisy);
    ck_assert_double_ge(snr_of(expected.data, clean), 15);
    for (int pass = 0; pass < 2; pass++) {
        const values out = run_in_pieces(chain, noisy, pass ? 700 : SIZE_MAX, pass);
        ck_assert_close(out, expected, 10 * tolerance(precision_of(_i)));
        free(out.data);
    }
    fftflow_chain_free(chain);
    free(expected.data), free(noisy.data), free(clean.data);
}
END_TEST

/* What is left is the noise turned down, and not a scatter of tones. */
START_TEST(lowers_noise_evenly_by_the_reduction)
{
    const double scale = _i & 2 ? 1e-9 : 1;
    const values in = gaussian(3 * SPEECH_RATE, 1, scale, 3);
    const values out = denoised(in, denoiser("reduction 20", _i & 1 ? scale : 0, false));
    const values late = part_of(out, SPEECH_RATE, 2 * SPEECH_RATE);

    ck_assert_double_eq_tol(drop_of(in, out, SPEECH_RATE, late.frames), 20, 1);
    for (size_t i = 0; i < in.frames; i++)
        in.data[i] /= 10;
    ck_assert_close(late, part_of(in, SPEECH_RATE, late.frames), 0.4);
    free(out.data), free(in.data);
}
END_TEST

START_TEST(changes_nothing_with_no_reduction)
{
    const fftflow_chain_settings settings = speech_settings(2, precision_of(_i));
    const values in = noise(5001, 2, 4);
    fftflow_chain *chain = there_and_back(&settings, FRAMING, stage_of("denoise", ""));
    fftflow_stage *off = stage_of("denoise", "reduction 0");

    ck_assert_ok(fftflow_chain_update(chain, 1, off));

    const values out = run_once(chain, in);
    ck_assert_close(out, in, tolerance(settings.precision));
    fftflow_stage_free(off);
    free(out.data), free(in.data);
}
END_TEST

/* For the first two seconds the noise is absent, or this much weaker. */
static const double earlier_levels[] = {0, 0.3, 0.1, 0.01};

START_TEST(follows_noise_that_grows)
{
    const values in = gaussian(9 * SPEECH_RATE, 1, 0.1, 5);

    for (size_t i = 0; i < 2 * SPEECH_RATE; i++)
        in.data[i] *= earlier_levels[_i];

    const values out = denoised(in, denoiser("", 0, false));
    ck_assert_double_ge(drop_of(in, out, (_i ? 8 : 3) * SPEECH_RATE, SPEECH_RATE), 12);
    free(out.data), free(in.data);
}
END_TEST

START_TEST(gives_each_channel_its_own_noise)
{
    const values in = gaussian(SPEECH_RATE, 2, 0.1, 6);
    const values sample = gaussian(RATE, 2, 0.1 * sqrt((double)RATE / SPEECH_RATE), 7);
    const values parts[] = {silence(in.frames, 1), silence(in.frames, 1)};

    /* The same power in each hertz, at another rate; and next to none in the second channel. */
    for (size_t i = 0; i < sample.frames; i++)
        sample.data[2 * i + 1] /= 1000;

    const values out = denoised(
        in, with_array(stage_of("denoise", "reduction 100"), "noise", array_of(sample, RATE)));
    for (size_t i = 0; i < 2 * in.frames; i++)
        parts[i % 2].data[i / 2] = out.data[i];
    ck_assert_double_eq_tol(10 * log10(power_of(parts[0]) / 0.01), -27, 10);
    ck_assert_double_eq_tol(10 * log10(power_of(parts[1]) / 0.01), 0, 0.2);
    free(parts[0].data), free(parts[1].data), free(out.data), free(sample.data), free(in.data);
}
END_TEST

START_TEST(outlasts_silence_and_overflow)
{
    const fftflow_chain_settings settings = spectrum_settings(1, 64, false, precision_of(_i));
    const values in = noise_for(&settings.input, 400, 8);
    fftflow_chain *chain = chain_of(&settings, denoiser("", _i & 2 ? 0.1 : 0, false), NULL);
    fftflow_chain_stats stats;
    values out = {0};

    for (size_t i = 0; i < 40 * in.width; i++)
        in.data[i] *= i / in.width % 4 < 2 ? 0 : (_i % 2 ? 1e300 : 1e37);
    send_frames(chain, in, 0, in.frames, SIZE_MAX, false, &out);
    finish_stream(chain, &out);
    /* NaN would come out as zero, and be counted. */
    fftflow_chain_get_stats(chain, &stats);
    ck_assert_uint_eq(stats.clipped, 0);
    ck_assert_double_le(drop_of(in, out, 300, 100), 30.01);
    fftflow_chain_free(chain);
    free(out.data), free(in.data);
}
END_TEST

static fftflow_stage *with_sample(const double *data, bool iq, size_t frames, size_t channels)
{
    return with_array(stage_of("denoise", ""), "noise", shaped(data, iq, frames, channels, 0));
}

START_TEST(tells_of_a_sample_that_does_not_fit)
{
    fftflow_chain_settings settings = spectrum_settings(3, 8, false, FFTFLOW_F32);
    const double data[17] = {[16] = NAN};
    const fftflow_status bad = FFTFLOW_ERROR_DATA;
    heard log;

    assert_refused(&settings, with_sample(data, false, 7, 0), bad, "has 7 frames");
    assert_refused(&settings, with_sample(data, false, 8, 2), bad, "2 channels, and the signal 3");
    assert_refused(&settings, with_sample(data, true, 8, 0), bad, "is IQ, but the signal is real");
    assert_refused(&settings, with_sample(data, false, 17, 0), bad, "table: frame 17");
    settings.listener = listener_for(&log);
    fftflow_chain_free(chain_of(&settings, with_sample(data, false, 8, 0), NULL));
    ck_assert_contains(log.message, "table: the noise sample is silent");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("denoise");

    add_test(suite, lifts_speech_by_6_db, 2);
    if (strcmp(test_backend(), "cpu") == 0)
        add_test(suite, does_no_worse_than_its_peers, 2);
    add_test(suite, cleans_any_stream_alike, 8);
    add_test(suite, lowers_noise_evenly_by_the_reduction, 4);
    add_test(suite, changes_nothing_with_no_reduction, 2);
    add_test(suite, follows_noise_that_grows, COUNT(earlier_levels));
    add_test(suite, gives_each_channel_its_own_noise, 1);
    add_test(suite, outlasts_silence_and_overflow, 4);
    add_test(suite, tells_of_a_sample_that_does_not_fit, 1);
    return suite;
}
