/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <stdio.h>

#include "spectra.h"

static const char *const kinds[] = {"magnitude", "power", "db"};

static double decibels(double power)
{
    return 10 * log10(fmax(power, 1e-10));
}

static fftflow_stage *features(int kind, const char *more)
{
    fftflow_stage *stage = stage_of("mel", more);

    ck_assert_ok(fftflow_stage_set_text(stage, "values", kinds[kind], NULL));
    return stage;
}

START_TEST(gives_each_bins_value)
{
    const int kind = _i / 2 % 3;
    const fftflow_chain_settings settings =
        spectrum_settings(3, _i < 6 ? 2050 : 37, _i >= 6, precision_of(_i));
    const values in = noise_for(&settings.input, 21, 1);
    const values expected = silence(in.frames, in.width / 2);

    memset(in.data, 0, 10 * sizeof(double));
    for (size_t i = 0; i < expected.frames * expected.width; i++) {
        const double size = cabs(bins_in(in)[i]);
        expected.data[i] = kind == 2 ? decibels(size * size) : pow(size, kind + 1);
    }

    const values out = run_once(chain_of(&settings, features(kind, "mel 0"), NULL), in);
    ck_assert_close(out, expected, tolerance(settings.precision));
    ck_assert(out.data[0] == (kind == 2 ? -100 : 0));
    free(out.data), free(expected.data), free(in.data);
}
END_TEST

typedef struct bank {
    size_t size;
    int bands;
    bool is_htk;
    bool is_flat;
    double low;
    double high;
} bank;

static double mel_of(double hz, bool is_htk)
{
    if (is_htk)
        return log1p(hz / 700);
    return hz < 1000 ? 3 * hz / 200 : 15 + 27 * log(hz / 1000) / log(6.4);
}

/* By bisection, so as to need no inverse formula. */
static double corner_of(bank shape, int corner)
{
    const double first = mel_of(shape.low, shape.is_htk);
    const double wanted =
        first + (mel_of(shape.high, shape.is_htk) - first) * corner / (shape.bands + 1);
    double low = 0;
    double high = RATE;

    for (int i = 0; i < 100; i++)
        *(mel_of((low + high) / 2, shape.is_htk) < wanted ? &low : &high) = (low + high) / 2;
    return low;
}

/* The product with the whole matrix of triangles. */
static values banded(values in, bank shape, int kind)
{
    const size_t bins = shape.size / 2 + 1;
    const size_t rows = in.frames * in.width / 2 / bins;
    const values out = silence(in.frames, rows / in.frames * (size_t)shape.bands);

    for (int band = 0; band < shape.bands; band++) {
        const double a = corner_of(shape, band);
        const double b = corner_of(shape, band + 1);
        const double c = corner_of(shape, band + 2);

        for (size_t row = 0; row < rows; row++) {
            double sum = 0;

            for (size_t bin = 0; bin < bins; bin++) {
                const double hz = (double)bin * RATE / (double)shape.size;
                const double weight = fmin((hz - a) / (b - a), (c - hz) / (c - b));
                if (weight > 0)
                    sum += weight * pow(cabs(bins_in(in)[row * bins + bin]), kind ? 2 : 1);
            }
            sum *= shape.is_flat ? 1 : 2 / (c - a);
            out.data[row * (size_t)shape.bands + (size_t)band] = kind == 2 ? decibels(sum) : sum;
        }
    }
    return out;
}

static const bank banks[] = {
    {2048, 128, false, false, 0, 24000},    {400, 20, true, false, 0, 24000},
    {511, 13, false, true, 300, 3400},      {16384, 1, true, true, 20, 20000},
    {8192, 600, false, false, 1500, 24000},
};

START_TEST(sums_triangles)
{
    const bank shape = banks[_i / 6];
    const int kind = _i / 2 % 3;
    const fftflow_chain_settings settings =
        spectrum_settings(2, shape.size, false, precision_of(_i));
    const values in = noise_for(&settings.input, 5, 2);
    const values expected = banded(in, shape, kind);
    char text[128];

    snprintf(text, sizeof text, "mel %d mel-scale %s mel-norm %s fmin %g fmax %g", shape.bands,
             shape.is_htk ? "htk" : "slaney", shape.is_flat ? "none" : "slaney", shape.low,
             shape.high);

    const values out = run_once(chain_of(&settings, features(kind, text), NULL), in);
    /* A narrow triangle magnifies the rounding of its corners, in the reference too. */
    ck_assert_close(out, expected, fmax(tolerance(settings.precision), 1e-12));
    free(out.data), free(expected.data), free(in.data);
}
END_TEST

/* From librosa 0.11's melspectrogram() of the signal below. The second is Whisper's front end. */
static const struct {
    double rate;
    const char *stft;
    const char *mel;
    size_t frames;
    struct {
        size_t frame;
        size_t band;
        double value;
    } spots[4];
} from_librosa[] = {
    {22050,
     "",
     "",
     8,
     {{0, 0, 44.1424355}, {3, 40, 1.63804845}, {5, 100, 0.145549556}, {7, 127, 0.0639897149}}},
    {16000,
     "fft-size 400 hop 160 pad reflect",
     "mel 80 values db",
     26,
     {{0, 0, 9.17448061}, {1, 7, 4.12319908}, {12, 50, -31.0593572}, {25, 79, -17.4626047}}},
    {8000,
     "fft-size 255 hop 100",
     "mel 20 mel-scale htk mel-norm none fmin 300 fmax 3400 values magnitude",
     41,
     {{0, 0, 0.351416861}, {11, 3, 33.695996}, {20, 10, 0.985055013}, {39, 19, 1.78656576}}},
    {44100,
     "fft-size 1024",
     "mel 40 mel-scale htk fmin 20",
     16,
     {{0, 0, 12.4818959}, {4, 13, 0.137102596}, {9, 30, 0.00711823083}, {15, 39, 0.00933916449}}},
};

START_TEST(matches_librosa)
{
    fftflow_chain_settings settings = settings_for(1, precision_of(_i));
    const values in = silence(4000, 1);

    for (int n = 0; n < 4000; n++)
        in.data[n] = sin(2e-4 * n * n) * 0.5 + ((n * n * 7 + n * 3) % 101 / 101.0 - 0.5) * 0.1;
    settings.input.rate = from_librosa[_i / 2].rate;

    const values out = run_once(chain_of(&settings, stage_of("stft", from_librosa[_i / 2].stft),
                                         stage_of("mel", from_librosa[_i / 2].mel)),
                                in);
    ck_assert_uint_eq(out.frames, from_librosa[_i / 2].frames);
    for (int i = 0; i < 4; i++) {
        const size_t frame = from_librosa[_i / 2].spots[i].frame;
        const double value = out.data[frame * out.width + from_librosa[_i / 2].spots[i].band];
        /* librosa keeps its triangles in f32. */
        ck_assert_double_eq_tol(value / from_librosa[_i / 2].spots[i].value, 1,
                                _i % 2 ? 2e-7 : 1e-5);
    }
    free(out.data), free(in.data);
}
END_TEST

START_TEST(drops_the_extra_frame)
{
    fftflow_chain_settings settings = settings_for(2, FFTFLOW_F64);
    const values in = noise(32 * 50 + 30, 2, 3);
    fftflow_chain *stft = chain_of(&settings, stage_of("stft", "fft-size 64 hop 32"), NULL);
    fftflow_chain *both =
        chain_of(&settings, stage_of("stft", "fft-size 64 hop 32"), stage_of("mel", "mel 4"));
    const values together = run_in_pieces(both, in, _i ? 7 : SIZE_MAX, _i);

    settings.input = fftflow_chain_get_info(stft)->output;

    const values spectrum = run_once(stft, in);
    fftflow_chain *alone = chain_of(&settings, stage_of("mel", "mel 4"), NULL);
    ck_assert_ok(fftflow_chain_set_signal_frames(alone, in.frames));

    const values apart = run_in_pieces(alone, spectrum, _i ? 1 : SIZE_MAX, _i);
    ck_assert_uint_eq(spectrum.frames, 52);
    ck_assert_uint_eq(together.frames, 51);
    ck_assert_close(together, apart, 1e-13);
    fftflow_chain_free(alone), fftflow_chain_free(both);
    free(apart.data), free(spectrum.data), free(together.data), free(in.data);
}
END_TEST

START_TEST(keeps_values_whose_squares_do_not_fit)
{
    const fftflow_chain_settings settings = spectrum_settings(1, 2, false, FFTFLOW_F32);
    const values in = {(double[]){3e30, 4e30, 3e-30, 4e-30}, 1, 4};
    const values sizes = run_once(chain_of(&settings, features(0, "mel 0"), NULL), in);
    const values levels = run_once(chain_of(&settings, features(2, "mel 0"), NULL), in);

    ck_assert_double_eq_tol(sizes.data[0], 5e30, 1e24);
    ck_assert_double_eq_tol(sizes.data[1], 5e-30, 1e-36);
    ck_assert_double_eq_tol(levels.data[0], 20 * log10(5e30), 1e-3);
    free(levels.data), free(sizes.data);
}
END_TEST

START_TEST(warns_of_bands_that_no_bin_reaches)
{
    fftflow_chain_settings settings = spectrum_settings(1, 256, false, FFTFLOW_F32);
    const values in = noise_for(&settings.input, 3, 4);
    heard log;

    settings.listener = listener_for(&log);
    fftflow_chain_free(chain_of(&settings, stage_of("mel", "mel 20"), NULL));
    ck_assert_int_eq(log.count, 0);
    fftflow_chain_free(chain_of(&settings, stage_of("mel", "mel 128"), NULL));
    ck_assert_int_eq(log.level, FFTFLOW_WARNING);
    ck_assert_contains(log.message, "128 mel bands, of which the first is band 1 (0.0 to 63.3 Hz)");

    const values out =
        run_once(chain_of(&settings, stage_of("mel", "mel 2 fmin 3e4 fmax 4e4"), NULL), in);
    ck_assert_contains(log.message, "no bin reaches 2 of the 2");
    ck_assert_contains(log.message, "fmax");
    ck_assert(out.data[0] == 0 && out.data[5] == 0);
    free(out.data), free(in.data);
}
END_TEST

START_TEST(refuses_what_it_cannot_take)
{
    const fftflow_chain_settings signal = settings_for(1, FFTFLOW_F32);
    const fftflow_chain_settings iq = spectrum_settings(1, 64, true, FFTFLOW_F32);
    fftflow_chain_settings plain = spectrum_settings(1, 64, false, FFTFLOW_F32);

    assert_refused(&signal, stage_of("mel", ""), FFTFLOW_ERROR_DATA, "not a signal");
    assert_refused(&iq, stage_of("mel", ""), FFTFLOW_ERROR_DATA, "negative frequencies");
    assert_refused(&plain, stage_of("mel", "fmin 24000"), FFTFLOW_ERROR_INVALID, "below fmax");
    plain.input.values = FFTFLOW_VALUES_DB;
    assert_refused(&plain, stage_of("mel", ""), FFTFLOW_ERROR_DATA, "complex values, not db");
}
END_TEST

/* Scaling a signal by 1e-8 lowers every level by 160 dB. */
START_TEST(keeps_a_faint_signal_above_a_lower_floor_and_else_tells)
{
    const char *const graphs[][2] = {
        {"mel mel=0 values=db", "mel mel=0 values=db db-floor=-290"},
        {"mel mel=20 values=db", "mel mel=20 values=db db-floor=-290"}};
    fftflow_chain_settings settings = settings_of_round(2, _i % 2);
    const values in = noise(9000, 2, 1);
    fftflow_chain_stats stats;

    settings.pace = _i / 4 ? FFTFLOW_PACE_LIVE : settings.pace;

    const values expected = run_once(chain_of_text(&settings, graphs[_i / 2 % 2][0]), in);
    for (size_t i = 0; i < 2 * in.frames; i++)
        in.data[i] *= 1e-8;
    for (size_t i = 0; i < expected.frames * expected.width; i++)
        expected.data[i] -= 160;
    for (int is_lower = 0; is_lower < 2; is_lower++) {
        fftflow_chain *chain = chain_of_text(&settings, graphs[_i / 2 % 2][is_lower]);
        values out = {0};

        send_frames(chain, in, 0, in.frames, SIZE_MAX, false, &out);
        finish_stream(chain, &out);
        fftflow_chain_get_stats(chain, &stats);
        ck_assert_int_eq(stats.is_on_floor, !is_lower);
        if (is_lower)
            ck_assert_close(out, expected, 1e-6);
        else
            ck_assert_double_eq(out.data[out.width + 5], -100);
        ck_assert_ok(fftflow_chain_reset(chain));
        fftflow_chain_get_stats(chain, &stats);
        ck_assert(!stats.is_on_floor);
        fftflow_chain_free(chain);
        free(out.data);
    }
    free(in.data);
    free(expected.data);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("mel");

    add_test(suite, gives_each_bins_value, 12);
    add_test(suite, sums_triangles, 6 * COUNT(banks));
    add_test(suite, matches_librosa, 2 * COUNT(from_librosa));
    add_test(suite, drops_the_extra_frame, 2);
    add_test(suite, keeps_values_whose_squares_do_not_fit, 1);
    add_test(suite, warns_of_bands_that_no_bin_reaches, 1);
    add_test(suite, refuses_what_it_cannot_take, 1);
    add_test(suite, keeps_a_faint_signal_above_a_lower_floor_and_else_tells, 8);
    return suite;
}
