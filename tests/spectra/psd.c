/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <stdio.h>

#include "spectra.h"

/* Hann windows, and the density. */
typedef struct welch {
    size_t size;
    size_t hop;
    size_t channels;
    bool iq;
    size_t segments;
    size_t average;
    const char *more; /* settings */
} welch;

static bool has(welch shape, const char *setting)
{
    return shape.more && strstr(shape.more, setting);
}

static size_t bins_of(welch shape)
{
    return shape.iq ? shape.size : shape.size / 2 + 1;
}

static double hann(size_t n, size_t size)
{
    return pow(sin(M_PI * (double)n / (double)size), 2);
}

/* The sum of the definition, split in two where the size is even so that large ones end. */
static void transform(const double complex *from, size_t stride, size_t size, double complex *to)
{
    if (size % 2) {
        for (size_t k = 0; k < size; k++) {
            to[k] = 0;
            for (size_t n = 0; n < size; n++)
                to[k] +=
                    from[n * stride] * cexp(-2 * M_PI * I * (double)(n * k % size) / (double)size);
        }
        return;
    }
    transform(from, 2 * stride, size / 2, to);
    transform(from + stride, 2 * stride, size / 2, to + size / 2);
    for (size_t k = 0; k < size / 2; k++) {
        const double complex odd =
            to[k + size / 2] * cexp(-2 * M_PI * I * (double)k / (double)size);

        to[k + size / 2] = to[k] - odd;
        to[k] += odd;
    }
}

static double decibels(welch shape, double power)
{
    return fmax(10 * log10(power), has(shape, "db-floor -55") ? -55 : -1000);
}

static void add_segment(welch shape, const double *samples, size_t stride, double *sums)
{
    double complex *segment = calloc(2 * shape.size, sizeof *segment);
    double complex mean = 0;
    double sum = 0;
    double energy = 0;

    for (size_t n = 0; n < shape.size; n++) {
        segment[n] = samples[n * stride] + (shape.iq ? I * samples[n * stride + 1] : 0);
        mean += has(shape, "detrend none") ? 0 : segment[n] / (double)shape.size;
        sum += hann(n, shape.size);
        energy += pow(hann(n, shape.size), 2);
    }
    for (size_t n = 0; n < shape.size; n++)
        segment[n] = (segment[n] - mean) * hann(n, shape.size);
    transform(segment, 1, shape.size, segment + shape.size);
    for (size_t k = 0; k < bins_of(shape); k++) {
        const double sides = !shape.iq && k > 0 && 2 * k != shape.size ? 2 : 1;
        const double scale = sides / (has(shape, "scaling spectrum") ? sum * sum : RATE * energy);
        const double power =
            pow(cabs(segment[shape.size + k]), 2) * (has(shape, "scaling none") ? 1 : scale);

        sums[k] += has(shape, "mean db") ? decibels(shape, power) : power;
    }
    free(segment);
}

static values expected_of(welch shape, values in)
{
    const size_t bins = bins_of(shape);
    const size_t length =
        shape.average && shape.average < shape.segments ? shape.average : shape.segments;
    const size_t rows = (shape.segments + (has(shape, "partial keep") ? length - 1 : 0)) / length;
    const values out = silence(rows, shape.channels * bins);

    for (size_t row = 0; row < rows; row++) {
        const size_t count = row < shape.segments / length ? length : shape.segments % length;
        double *sums = out.data + row * out.width;

        for (size_t segment = row * length; segment < row * length + count; segment++) {
            for (size_t channel = 0; channel < shape.channels; channel++)
                add_segment(shape, in.data + segment * shape.hop * in.width + (channel << shape.iq),
                            in.width, sums + channel * bins);
        }
        for (size_t i = 0; i < out.width; i++) {
            const double mean = sums[i] / (double)count;
            const double power = has(shape, "mean db") ? pow(10, mean / 10) : mean;

            sums[i] = has(shape, "values db") ? decibels(shape, power) : power;
        }
    }
    return out;
}

/* As long as it can be without another segment. */
static values input_for(welch shape, uint64_t seed)
{
    return noise(shape.size + shape.segments * shape.hop - 1, shape.channels << shape.iq, seed);
}

static fftflow_stage *stage_for(welch shape)
{
    char text[256];

    snprintf(text, sizeof text, "fft-size %zu hop %zu average %zu %s", shape.size, shape.hop,
             shape.average, shape.more ? shape.more : "");
    return stage_of("psd", text);
}

/* Its input has the format of the arithmetic, since f64 input would be detrended in f64. */
static fftflow_chain_settings settings_of(welch shape, fftflow_format precision)
{
    fftflow_chain_settings settings = settings_for(shape.channels, precision);

    settings.input.format = precision;
    settings.input.iq = shape.iq;
    return settings;
}

/* Sends `in` in the chain's format, with a step for each piece, and frees the chain. */
static values stream_through(fftflow_chain *chain, values in, size_t piece)
{
    const fftflow_stream *input = &fftflow_chain_get_info(chain)->input;
    const uint64_t promised = fftflow_chain_count_output(chain, in.frames);
    float *narrow = calloc(in.frames * in.width + 1, sizeof *narrow);
    const char *data = input->format == FFTFLOW_F32 ? (char *)narrow : (char *)in.data;
    values out = {0};

    for (size_t i = 0; i < in.frames * in.width; i++)
        narrow[i] = (float)in.data[i];
    for (uint64_t done = 0, taken = 0; done < in.frames; done += taken) {
        if (fftflow_chain_send(chain, data + done * fftflow_stream_frame_size(input),
                               in.frames - done < piece ? in.frames - done : piece, &taken) < 0 ||
            fftflow_chain_collect(chain) < 0)
            ck_abort_msg("%s", fftflow_last_error());
        receive_all(chain, &out);
    }
    finish_stream(chain, &out);
    ck_assert_uint_eq(out.frames, promised);
    fftflow_chain_free(chain);
    free(narrow);
    return out;
}

static values psd_of(welch shape, fftflow_format precision, values in)
{
    const fftflow_chain_settings settings = settings_of(shape, precision);

    return stream_through(chain_of(&settings, stage_for(shape), NULL), in, SIZE_MAX);
}

static const welch shapes[] = {
    {2, 1, 1, false, 5},
    {7, 4, 3, false, 40, 6},
    {9, 9, 2, true, 35, 17, "partial keep"},
    {400, 160, 2, false, 37, 0, "scaling spectrum"},
    {262, 131, 1, false, 3},
    {60, 1, 5, true, 100, 32, "detrend none partial keep"},
    {64, 32, 67, false, 9, 1},
    {64, 33, 1, false, 700, 0, "values db"},
    {256, 256, 2, false, 21, 4, "scaling none detrend none"},
    {128, 64, 2, false, 45, 20, "mean db values db db-floor -55 partial keep"},
    {600, 300, 2, true, 7, 0, "mean db"},
    {512, 128, 3, false, 50, 24, "values db db-floor -55 partial keep"},
    {32768, 16384, 1, false, 3},
};

START_TEST(matches_the_direct_sum)
{
    const welch shape = shapes[_i / 2];
    const values in = input_for(shape, (uint64_t)_i + 1);
    const values expected = expected_of(shape, in);
    const values out = psd_of(shape, precision_of(_i), in);

    ck_assert_close(out, expected, tolerance(precision_of(_i)));
    free(in.data), free(expected.data), free(out.data);
}
END_TEST

/* A GPU has a kernel for each. Short slots make the ring wrap within segments. */
START_TEST(is_right_at_each_power_of_two)
{
    const size_t size = (size_t)32 << _i / 2;
    const welch shape = {size,   size / 2 + 1,         size > 2048 ? 1 : 3,
                         _i % 2, size > 2048 ? 7 : 39, .more = _i % 3 ? "" : "detrend none"};
    fftflow_chain_settings settings = settings_of(shape, FFTFLOW_F32);
    const values in = input_for(shape, (uint64_t)_i + 1);
    const values expected = expected_of(shape, in);

    settings.slot_frames = size / 3;

    const values out = stream_through(chain_of(&settings, stage_for(shape), NULL), in, SIZE_MAX);
    ck_assert_close(out, expected, tolerance(FFTFLOW_F32));
    free(in.data), free(expected.data), free(out.data);
}
END_TEST

START_TEST(gives_the_same_bits_however_it_is_cut)
{
    const welch cases[] = {{64, 32, 2, false, 333},
                           {256, 100, 1, true, 77, 24, "partial keep"},
                           {48, 24, 3, false, 100, 7, "mean db"}};
    const welch shape = cases[_i / 2];
    const size_t pieces[] = {13, 64, 1000};
    const fftflow_chain_settings settings = settings_of(shape, precision_of(_i));
    const values in = input_for(shape, 5);
    const values whole = psd_of(shape, precision_of(_i), in);

    for (int i = 0; i < COUNT(pieces); i++) {
        const values cut =
            stream_through(chain_of(&settings, stage_for(shape), NULL), in, pieces[i]);

        ck_assert_close(cut, whole, 0);
        free(cut.data);
    }
    free(in.data), free(whole.data);
}
END_TEST

/* Six bits of signal on an offset that takes all the rest of the format. */
START_TEST(a_large_offset_leaves_no_trace)
{
    const welch cases[] = {{1024, 512, 2, false, 9}, {1000, 500, 1, true, 4}, {64, 16, 1, true, 9}};
    const welch shape = cases[_i / 3];
    fftflow_chain_settings settings = settings_of(shape, _i % 3 == 1 ? FFTFLOW_F64 : FFTFLOW_F32);
    const values in = input_for(shape, 3);

    for (size_t i = 0; i < in.frames * in.width; i++)
        in.data[i] = floor(64 * in.data[i]);

    const values expected = expected_of(shape, in);
    settings.input.format = _i % 3 ? FFTFLOW_F64 : FFTFLOW_F32;
    for (size_t i = 0; i < in.frames * in.width; i++)
        in.data[i] += (_i % 3 ? 9e15 : 1.6e7) * (i % 2 && in.width > 1 ? -1 : 1);

    const values out = stream_through(chain_of(&settings, stage_for(shape), NULL), in, SIZE_MAX);
    ck_assert_close(out, expected, tolerance(settings.precision));
    free(in.data), free(expected.data), free(out.data);
}
END_TEST

/* Every segment is the same, so plain sums would round the same way each time. */
START_TEST(a_long_sum_does_not_drift)
{
    const welch one = {32, 2, 1, false, 1};
    const welch many = {32, 2, 1, false, 1 << 18};
    const values in = input_for(many, 1);

    for (size_t i = 0; i < in.frames; i++)
        in.data[i] = i % 2 ? 0.3F : -0.1F;

    const values expected = expected_of(one, in);
    const values out = psd_of(many, precision_of(_i), in);
    ck_assert_close(out, expected, _i % 2 ? 2e-15 : 5e-7);
    free(in.data), free(expected.data), free(out.data);
}
END_TEST

START_TEST(averages_the_frames_of_a_spectrum)
{
    /* Its last frame is the STFT's extra one, which is no segment. */
    const welch shape = {64, 32, 2, _i / 2 % 2, 30, _i < 4 ? 0 : 8, "detrend none partial keep"};
    const values padded = input_for(shape, 2);
    const values in = part_of(padded, 32, 30 * 32 - 1);
    fftflow_chain_settings settings = settings_of(shape, precision_of(_i));
    fftflow_shape axes;

    memset(padded.data, 0, 32 * padded.width * sizeof(double));
    memset(in.data + in.frames * in.width, 0, 32 * padded.width * sizeof(double));

    fftflow_chain *chain =
        chain_of(&settings, stage_of("stft", "fft-size 64 hop 32"), stage_for(shape));
    ck_assert_ok(fftflow_stream_get_shape(&fftflow_chain_get_info(chain)->output, &axes));
    ck_assert_int_eq(axes.start.num * RATE, axes.start.den * (_i < 4 ? 0 : 7 * 32 / 2));

    const values expected = expected_of(shape, padded);
    const values out = stream_through(chain, in, 100);
    ck_assert_close(out, expected, tolerance(precision_of(_i)));
    free(padded.data), free(expected.data), free(out.data);
}
END_TEST

START_TEST(has_the_defaults_of_welch)
{
    const fftflow_chain_settings settings = settings_for(1, FFTFLOW_F32);
    fftflow_stage *plain = stage_of("psd", "");
    fftflow_stage *odd = stage_of("psd", "fft-size 101");
    fftflow_stream out;

    ck_assert_ok(fftflow_stage_describe(plain, &settings.input, &out));
    ck_assert(out.fft_size == 2048 && out.hop == 1024 && out.window == FFTFLOW_WINDOW_HANN);
    ck_assert(out.average == FFTFLOW_UNKNOWN && out.scaling == FFTFLOW_SCALING_DENSITY);
    ck_assert_ok(fftflow_stage_describe(odd, &settings.input, &out));
    ck_assert_uint_eq(out.hop, 51);
    fftflow_stage_free(plain);
    fftflow_stage_free(odd);
}
END_TEST

START_TEST(says_what_it_leaves_out)
{
    const struct {
        welch shape;
        fftflow_level level;
        const char *message;
    } cases[] = {
        {{16, 8, 1, false, 27, 8}, FFTFLOW_INFO, "the last 3 of 27 segments"},
        {{16, 8, 1, false, 5, 8}, FFTFLOW_WARNING, "average is 8, but the input has only 5"},
        {{16, 8, 1, false, 24, 8}},
        {{16, 8, 1, false, 27, 8, "partial keep"}},
    };
    const welch shape = cases[_i].shape;
    fftflow_chain_settings settings = settings_of(shape, FFTFLOW_F64);
    const values in = input_for(shape, 1);
    const values expected = expected_of(shape, in);
    heard log;

    settings.listener = listener_for(&log);

    const values out = run_once(chain_of(&settings, stage_for(shape), NULL), in);
    ck_assert_close(out, expected, tolerance(FFTFLOW_F64));
    ck_assert_int_eq(log.count, cases[_i].message != NULL);
    if (cases[_i].message) {
        ck_assert_int_eq(log.level, cases[_i].level);
        ck_assert_contains(log.message, cases[_i].message);
    }
    free(in.data), free(expected.data), free(out.data);
}
END_TEST

START_TEST(input_shorter_than_a_segment_is_an_error)
{
    const fftflow_chain_settings settings = settings_for(1, FFTFLOW_F32);
    fftflow_chain *chain = chain_of(&settings, stage_of("psd", ""), NULL);
    const values in = noise(2047, 1, 1);
    double out[1025];
    uint64_t frames = 0;

    ck_assert_fails(
        fftflow_chain_process(chain, &(fftflow_span){in.data, _i ? 2047 : 0, out, 1, true},
                              &frames),
        FFTFLOW_ERROR_DATA,
        _i ? "2048 frames for one segment, but the signal has 2047" : "the signal has 0");
    fftflow_chain_free(chain);
    free(in.data);
}
END_TEST

START_TEST(the_floor_hides_only_silence_and_is_live)
{
    const welch shape = {64, 32, 1, false, 4, 0, "values db"};
    const fftflow_chain_settings settings = settings_of(shape, FFTFLOW_F64);
    fftflow_chain *chain = chain_of(&settings, stage_for(shape), NULL);
    fftflow_stage *raised = stage_for(shape);
    const values in = input_for(shape, 1);
    const values zeros = silence(in.frames, 1);

    for (size_t i = 0; i < in.frames; i++)
        in.data[i] *= 1e-24;

    const values expected = expected_of(shape, in);
    const values faint = run_in_pieces(chain, in, SIZE_MAX, false);
    const values silent = run_in_pieces(chain, zeros, SIZE_MAX, false);
    ck_assert_close(faint, expected, tolerance(FFTFLOW_F64));
    ck_assert_double_lt(faint.data[5], -500);
    ck_assert_double_eq(silent.data[5], -1000);
    ck_assert_ok(fftflow_stage_set_number(raised, "db-floor", -120));
    ck_assert_ok(fftflow_chain_update(chain, 0, raised));

    const values floored = run_once(chain, in);
    ck_assert_double_eq(floored.data[5], -120);
    fftflow_stage_free(raised);
    free(in.data), free(zeros.data), free(expected.data);
    free(faint.data), free(silent.data), free(floored.data);
}
END_TEST

START_TEST(only_the_rows_come_down)
{
    const welch shape = {256, 128, 4, false, 800, 400};
    const fftflow_chain_settings settings = settings_of(shape, FFTFLOW_F64);
    fftflow_chain *chain = chain_of(&settings, stage_for(shape), NULL);
    const values in = input_for(shape, 1);
    const values out = run_in_pieces(chain, in, SIZE_MAX, false);
    const bool has_link = strcmp(test_backend(), "cpu") != 0;
    fftflow_chain_stats stats;

    fftflow_chain_get_stats(chain, &stats);
    ck_assert_uint_eq(stats.bytes_up, has_link ? in.frames * in.width * sizeof(double) : 0);
    ck_assert_uint_eq(stats.bytes_down, has_link ? sizeof(double[2][4][129]) : 0);
    fftflow_chain_free(chain);
    free(in.data), free(out.data);
}
END_TEST

START_TEST(refuses_what_it_cannot_do)
{
    const double balanced[] = {1, -1, 1, -1};
    const fftflow_chain_settings signal = settings_for(1, FFTFLOW_F32);
    fftflow_chain_settings spectrum = spectrum_settings(1, 64, false, FFTFLOW_F32);

    assert_refused(&signal, stage_of("psd", "fft-size 64 hop 65"), FFTFLOW_ERROR_INVALID, "hop");
    assert_refused(&signal,
                   with_array(stage_of("psd", "fft-size 4 scaling spectrum"), "custom-window",
                              shaped(balanced, false, 4, 0, 0)),
                   FFTFLOW_ERROR_DATA, "sum to 0");
    assert_refused(&spectrum, stage_of("psd", "fft-size 128"), FFTFLOW_ERROR_INVALID,
                   "set fft-size on the stft");
    spectrum.input.values = FFTFLOW_VALUES_DB;
    assert_refused(&spectrum, stage_of("psd", ""), FFTFLOW_ERROR_DATA, "needs complex values");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("psd");

    add_test(suite, matches_the_direct_sum, 2 * COUNT(shapes));
    add_test(suite, is_right_at_each_power_of_two, 20);
    add_test(suite, gives_the_same_bits_however_it_is_cut, 6);
    add_test(suite, a_large_offset_leaves_no_trace, 9);
    add_test(suite, a_long_sum_does_not_drift, 2);
    add_test(suite, averages_the_frames_of_a_spectrum, 8);
    add_test(suite, has_the_defaults_of_welch, 1);
    add_test(suite, says_what_it_leaves_out, 4);
    add_test(suite, input_shorter_than_a_segment_is_an_error, 2);
    add_test(suite, the_floor_hides_only_silence_and_is_live, 1);
    add_test(suite, only_the_rows_come_down, 1);
    add_test(suite, refuses_what_it_cannot_do, 1);
    return suite;
}
