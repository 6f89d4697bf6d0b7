/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Samples into and out of each format, and what is counted on the way. */
#include "chains.h"

/* Returns the stats. */
static fftflow_chain_stats convert(fftflow_chain_settings settings, const void *from, size_t frames,
                                   void *to)
{
    const fftflow_span span = {from, frames, to, frames, .last = true};
    fftflow_chain *chain = chain_of(&settings, NULL, NULL);
    fftflow_chain_stats stats;
    uint64_t written = 0;

    ck_assert_ok(fftflow_chain_process(chain, &span, &written));
    ck_assert_uint_eq(written, frames);
    fftflow_chain_get_stats(chain, &stats);
    fftflow_chain_free(chain);
    return stats;
}

static fftflow_chain_settings between(fftflow_format from, fftflow_format to, size_t channels,
                                      fftflow_format precision)
{
    fftflow_chain_settings settings = settings_for(channels, precision);

    settings.input.format = from;
    settings.output_format = to;
    return settings;
}

static const struct {
    fftflow_format format;
    size_t size;
} integers[] = {
    {FFTFLOW_U8, 1}, {FFTFLOW_S8, 1}, {FFTFLOW_S16, 2}, {FFTFLOW_S24, 3}, {FFTFLOW_S32, 4}};
static const size_t channel_counts[] = {1, 2, 3, 6, 33, 200};

START_TEST(reads_and_writes_every_integer_format)
{
    const fftflow_format format = integers[_i % COUNT(integers)].format;
    const size_t size = integers[_i % COUNT(integers)].size;
    const size_t channels = channel_counts[_i / COUNT(integers)];
    const fftflow_format precision = size == 4 ? FFTFLOW_F64 : FFTFLOW_F32;
    const values expected = noise(30011 / channels, channels, 1);
    const values read = silence(expected.frames, channels);
    const size_t count = expected.frames * channels;
    const double full = ldexp(1, 8 * (int)size - 1);
    unsigned char *bytes = calloc(count, size);
    unsigned char *written = calloc(count, size);

    for (size_t i = 0; i < count; i++) {
        const int64_t value = (int64_t)(i == 0 ? -full : floor(expected.data[i] * 2 * full));
        const uint64_t stored = (uint64_t)(format == FFTFLOW_U8 ? value + 128 : value);

        for (size_t byte = 0; byte < size; byte++)
            bytes[i * size + byte] = (unsigned char)(stored >> (8 * byte));
        expected.data[i] = (double)value / full;
    }
    convert(between(format, FFTFLOW_F64, channels, precision), bytes, read.frames, read.data);
    ck_assert_close(read, expected, 0);

    const fftflow_chain_stats stats =
        convert(between(FFTFLOW_F64, format, channels, precision), read.data, read.frames, written);
    ck_assert_int_eq(memcmp(written, bytes, count * size), 0);
    ck_assert_uint_eq(stats.clipped, 0);
    ck_assert_double_eq(stats.peak, 1);
    free(written), free(bytes), free(read.data), free(expected.data);
}

START_TEST(rounds_to_nearest_and_saturates)
{
    const float in[] = {1.5F, -1.5F, 30000.0F / 32768, 124.96F / 32768, -0.6F / 32768, 1, -1};
    const int16_t expected[] = {32767, -32768, 30000, 125, -1, 32767, -32768};
    int16_t narrow[COUNT(in)];
    int32_t wide[COUNT(in)];
    float kept[COUNT(in)];
    const fftflow_chain_stats stats =
        convert(between(FFTFLOW_F32, FFTFLOW_S16, 1, FFTFLOW_F32), in, COUNT(in), narrow);

    ck_assert_mem_eq(narrow, expected, sizeof expected);
    ck_assert_uint_eq(stats.clipped, 3);
    ck_assert_double_eq(stats.peak, 1.5);
    ck_assert_uint_eq(
        convert(between(FFTFLOW_F32, FFTFLOW_S32, 1, FFTFLOW_F32), in, COUNT(in), wide).clipped, 3);
    ck_assert_int_eq(wide[5], INT32_MAX);
    ck_assert_int_eq(wide[1], INT32_MIN);
    ck_assert_uint_eq(
        convert(between(FFTFLOW_F32, FFTFLOW_F32, 1, FFTFLOW_F32), in, COUNT(in), kept).clipped, 0);
    ck_assert_float_eq(kept[0], 1.5F);
}

START_TEST(dithers_with_triangular_noise)
{
    const values in = silence(50000, 2);
    int16_t *out = calloc(in.frames * 2, sizeof *out);
    fftflow_chain_settings settings = between(FFTFLOW_F64, FFTFLOW_S16, 2, FFTFLOW_F32);
    double sum = 0;
    double squares = 0;
    double shared = 0;

    for (size_t i = 0; i < in.frames * 2; i++)
        in.data[i] = 0.3 / 32768;
    settings.dither = true;
    convert(settings, in.data, in.frames, out);
    for (size_t i = 0; i < in.frames * 2; i++) {
        sum += out[i];
        squares += (out[i] - 0.3) * (out[i] - 0.3);
        shared += (out[i] - 0.3) * (out[i ^ 1] - 0.3);
    }
    ck_assert_double_eq_tol(sum / 1e5, 0.3, 0.01);
    ck_assert_double_eq_tol(squares / 1e5, 0.25, 0.01);
    ck_assert_double_eq_tol(shared / 1e5, 0, 0.01);
    free(out), free(in.data);
}

START_TEST(takes_non_finite_samples_as_zero)
{
    const values in = noise(3000, 3, 1);
    const values taps = noise(50, 1, 2);
    const fftflow_chain_settings settings = settings_for(3, FFTFLOW_F32);
    fftflow_chain *chain = chain_of(&settings, convolve_stage(taps, ""), NULL);
    fftflow_chain_stats stats;
    values out = {0};

    in.data[0] = in.data[4000] = in.data[8999] = 0;

    const values expected = convolved(in, taps, 0);
    in.data[0] = NAN, in.data[4000] = INFINITY, in.data[8999] = -INFINITY;
    send_frames(chain, in, 0, in.frames, SIZE_MAX, false, &out);
    finish_stream(chain, &out);
    ck_assert_close(out, expected, 1e-6);
    fftflow_chain_get_stats(chain, &stats);
    ck_assert_uint_eq(stats.non_finite, 3);
    ck_assert_ok(fftflow_chain_reset(chain));
    fftflow_chain_get_stats(chain, &stats);
    ck_assert_uint_eq(stats.non_finite, 0);
    fftflow_chain_free(chain);
    free(out.data), free(expected.data), free(taps.data), free(in.data);
}

START_TEST(gives_finite_output_where_the_arithmetic_overflows)
{
    const values in = silence(2000, 1);
    const fftflow_chain_settings settings = settings_for(1, FFTFLOW_F32);
    size_t finite = 0;

    for (size_t i = 0; i < in.frames; i++)
        in.data[i] = 3e38;

    const values out = run_once(
        chain_of(&settings, _i ? stage_of("stft", "") : stage_of("convolve", "taps 1,1"), NULL),
        in);
    for (size_t i = 0; i < out.frames * out.width; i++)
        finite += isfinite(out.data[i]);
    ck_assert_uint_eq(finite, out.frames * out.width);
    free(out.data), free(in.data);
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("formats");

    add_test(suite, reads_and_writes_every_integer_format, COUNT(integers) * COUNT(channel_counts));
    add_test(suite, rounds_to_nearest_and_saturates, 1);
    add_test(suite, dithers_with_triangular_noise, 1);
    add_test(suite, takes_non_finite_samples_as_zero, 1);
    add_test(suite, gives_finite_output_where_the_arithmetic_overflows, 2);
    return suite;
}
