/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <float.h>

#include "spectra.h"

#define EPSILON 0.01
#define BINARY 6

static const char *const operations[] = {
    "add",
    "subtract",
    "multiply",
    "divide",
    "multiply-conjugate",
    "squared-distance",
    "conjugate",
    "square",
    "inverse",
    "exp",
    "log",
    "real",
    "imag",
    "magnitude",
    "squared-magnitude",
    "phase",
    "whiten",
};

static double complex expected_of(int operation, double complex z, double complex w)
{
    const double complex all[] = {
        z + w,
        z - w,
        z * w,
        z * conj(w) / (w * conj(w) + EPSILON),
        z * conj(w),
        pow(cabs(z - w), 2),
        conj(z),
        z * z,
        conj(z) / (z * conj(z) + EPSILON),
        cexp(z),
        log(fmax(cabs(z), sqrt(EPSILON))) + I * carg(z),
        creal(z),
        cimag(z),
        cabs(z),
        z * conj(z),
        carg(z),
        z / sqrt(pow(cabs(z), 2) + EPSILON),
    };

    _Static_assert(COUNT(all) == COUNT(operations), "one for each");
    return all[operation];
}

static fftflow_stage *math_stage(int operation, const char *more)
{
    fftflow_stage *stage = stage_of("math", more);

    ck_assert_ok(fftflow_stage_set_text(stage, "operation", operations[operation], NULL));
    return stage;
}

START_TEST(works_with_a_constant)
{
    const fftflow_chain_settings settings =
        spectrum_settings(2, _i % 5 ? 50 : 1500, _i % 3 == 0, precision_of(_i));
    const values in = noise_for(&settings.input, 11, 1);
    const values expected = silence(in.frames, in.width);
    fftflow_stage *stage = math_stage(_i / 2, "real 0.25 imag -0.5 epsilon 0.01");
    const values out = run_once(chain_of(&settings, stage, NULL), in);

    for (size_t i = 0; i < in.frames * in.width / 2; i++)
        bins_in(expected)[i] = expected_of(_i / 2, bins_in(in)[i], 0.25 - 0.5 * I);
    ck_assert_close(out, expected, tolerance(settings.precision));
    free(out.data), free(expected.data), free(in.data);
}
END_TEST

static void send_pairs(fftflow_chain *chain, fftflow_source first, fftflow_source second,
                       uint64_t frames, values *out)
{
    while (frames > 0) {
        uint64_t taken = 0;

        ck_assert_int_ge(fftflow_chain_send_pair(chain, &first, &second, frames, &taken), 0);
        first.offset += taken;
        second.offset += taken;
        frames -= taken;
        receive_all(chain, out);
    }
}

static fftflow_buffer *buffer_of(fftflow_device *device, const fftflow_stream *stream, values data)
{
    fftflow_buffer *buffer = NULL;
    void *memory = NULL;

    ck_assert_ok(fftflow_buffer_new(device, stream, data.frames, &buffer));
    ck_assert_ok(fftflow_buffer_map_writable(buffer, &memory));
    memcpy(memory, data.data, data.frames * data.width * sizeof(double));
    return buffer;
}

/* The second stream comes from plain memory, from a buffer, and from another device's buffer. */
START_TEST(works_with_a_second_stream)
{
    fftflow_chain_settings settings = spectrum_settings(3, 50, _i % 5 == 0, precision_of(_i));
    fftflow_stream other = settings.input;
    fftflow_device *foreign = NULL;

    other.channels = _i % 4 < 2 ? 3 : 1;
    settings.second_input = &other;
    settings.slot_frames = 4;
    ck_assert_ok(fftflow_device_open(NULL, &foreign));

    const values in = noise_for(&settings.input, 90, 2);
    const values with = noise_for(&other, 90, 3);
    const values expected = silence(in.frames, in.width);
    fftflow_chain *chain =
        chain_of(&settings, math_stage(_i / 2, "operand stream epsilon 0.01"), NULL);
    fftflow_buffer *near = buffer_of(fftflow_chain_get_info(chain)->device, &other, with);
    fftflow_buffer *far = buffer_of(foreign, &other, with);
    const fftflow_source seconds[] = {{NULL, with.data}, {near, NULL, 30}, {far, NULL, 60}};
    values out = {0};

    for (size_t i = 0; i < in.frames * in.width / 2; i++)
        bins_in(expected)[i] = expected_of(
            _i / 2, bins_in(in)[i],
            bins_in(with)[i / (in.width / 2) * (with.width / 2) + i % (with.width / 2)]);
    for (int i = 0; i < COUNT(seconds); i++)
        send_pairs(chain, (fftflow_source){NULL, in.data, seconds[i].offset}, seconds[i], 30, &out);
    finish_stream(chain, &out);
    ck_assert_close(out, expected, tolerance(settings.precision));
    fftflow_buffer_unref(far), fftflow_buffer_unref(near), fftflow_device_unref(foreign);
    fftflow_chain_free(chain);
    free(out.data), free(expected.data), free(with.data), free(in.data);
}
END_TEST

/* One input of a two-input element: a chain before it, and what is left of its latest result. */
typedef struct branch {
    fftflow_chain *chain;
    values in;
    uint64_t sent;
    fftflow_source held;
} branch;

static uint64_t frames_held(branch *self)
{
    if (self->held.buffer && self->held.offset == fftflow_buffer_get_frames(self->held.buffer)) {
        fftflow_buffer_unref(self->held.buffer);
        self->held = (fftflow_source){0};
    }
    while (!self->held.buffer &&
           fftflow_chain_receive(self->chain, &self->held.buffer) == FFTFLOW_AGAIN) {
        uint64_t taken = 0;

        ck_assert_int_ge(fftflow_chain_send(self->chain, self->in.data + self->sent,
                                            self->in.frames - self->sent, &taken),
                         0);
        self->sent += taken;
        if (self->sent == self->in.frames)
            ck_assert_ok(fftflow_chain_finish(self->chain));
    }
    return self->held.buffer ? fftflow_buffer_get_frames(self->held.buffer) - self->held.offset : 0;
}

START_TEST(keeps_both_streams_on_the_device)
{
    fftflow_chain_settings settings = settings_for(1, precision_of(_i));
    branch branches[] = {{.in = noise(9000, 1, 4)}, {.in = noise(9000, 1, 5)}};
    const values expected = silence(9000, 1);
    fftflow_chain_stats stats;
    values out = {0};

    ck_assert_ok(fftflow_device_open(NULL, &settings.device));
    settings.keep_on_device = true;
    for (int i = 0; i < 2; i++) {
        settings.slot_frames = i ? 200 : 320;
        branches[i].chain = chain_of(&settings, stage_of("stft", "fft-size 64"), NULL);
    }
    settings.input = fftflow_chain_get_info(branches[0].chain)->output;
    settings.second_input = &settings.input;
    settings.keep_on_device = false;
    settings.slot_frames = 8;

    fftflow_chain *chain =
        chain_of(&settings, math_stage(1, "operand stream"), stage_of("istft", ""));
    ck_assert_ok(fftflow_chain_set_signal_frames(chain, 9000));
    for (uint64_t frames = 1; frames > 0;) {
        frames = (uint64_t)fmin((double)frames_held(branches), (double)frames_held(branches + 1));
        send_pairs(chain, branches[0].held, branches[1].held, frames, &out);
        branches[0].held.offset += frames;
        branches[1].held.offset += frames;
    }
    finish_stream(chain, &out);
    for (size_t i = 0; i < expected.frames; i++)
        expected.data[i] = branches[0].in.data[i] - branches[1].in.data[i];
    ck_assert_close(out, expected, tolerance(settings.precision));
    fftflow_chain_get_stats(chain, &stats);
    ck_assert_uint_eq(stats.bytes_up, 0);
    for (int i = 0; i < 2; i++) {
        fftflow_chain_get_stats(branches[i].chain, &stats);
        ck_assert_uint_eq(stats.bytes_down, 0);
        fftflow_chain_free(branches[i].chain);
        free(branches[i].in.data);
    }
    fftflow_chain_free(chain), fftflow_device_unref(settings.device);
    free(out.data), free(expected.data);
}
END_TEST

START_TEST(finite_input_stays_finite)
{
    const fftflow_chain_settings settings = spectrum_settings(1, 8, false, precision_of(_i));
    const double most = _i % 2 ? DBL_MAX : FLT_MAX;
    const values in = {(double[]){0, 0, most, most, -most, 1, 1 / most, 0, 800, 1}, 1, 10};

    for (int huge = 0; huge < 2; huge++) {
        fftflow_stage *stage =
            math_stage(_i / 2, huge ? "real 1e30 imag 1e30" : "real 0 epsilon 0");
        const values out = run_once(chain_of(&settings, stage, NULL), in);

        ck_assert(is_finite(out));
        free(out.data);
    }
}
END_TEST

START_TEST(divides_numbers_whose_squares_do_not_fit)
{
    const fftflow_chain_settings settings = spectrum_settings(1, 4, false, FFTFLOW_F32);
    const values in = {(double[]){0, 0, 0, 4e30, 4e-30, 0}, 1, 6};
    fftflow_chain *chain =
        chain_of(&settings, stage_of("math", "operation inverse epsilon 0"), NULL);
    const values out = run_in_pieces(chain, in, 1, false);

    ck_assert(out.data[0] == 0 && out.data[1] == 0);
    ck_assert_double_eq_tol(out.data[3], -2.5e-31, 1e-37);
    ck_assert_double_eq_tol(out.data[4], 2.5e29, 1e23);
    fftflow_chain_free(chain);
    free(out.data);
}
END_TEST

START_TEST(takes_a_new_constant)
{
    const fftflow_chain_settings settings = spectrum_settings(1, 2, false, FFTFLOW_F32);
    const values in = {(double[]){1, 2, 3, 4}, 1, 4};
    fftflow_chain *chain = chain_of(&settings, stage_of("math", ""), NULL);
    fftflow_stage *turn = stage_of("math", "real 0 imag 1");
    values out = {0};

    send_frames(chain, in, 0, 1, 1, true, &out);
    ck_assert_ok(fftflow_chain_update(chain, 0, turn));
    send_frames(chain, in, 0, 1, 1, true, &out);
    ck_assert_close(out, ((values){(double[]){1, 2, 3, 4, -2, 1, -4, 3}, 2, 4}), 0);
    fftflow_stage_free(turn), fftflow_chain_free(chain);
    free(out.data);
}
END_TEST

static void assert_mismatch(fftflow_stream second, const char *part)
{
    fftflow_chain_settings settings = spectrum_settings(3, 64, false, FFTFLOW_F32);

    settings.second_input = &second;
    assert_refused(&settings, stage_of("math", "operand stream"), FFTFLOW_ERROR_DATA, part);
}

START_TEST(refuses_spectra_that_do_not_match)
{
    const fftflow_stream same = spectrum_settings(3, 64, false, FFTFLOW_F32).input;
    fftflow_stream others[] = {same, same, same, same};

    others[0].hop = 8;
    others[1].rate = 44100;
    others[2].window = FFTFLOW_WINDOW_HAMMING;
    others[3].values = FFTFLOW_VALUES_POWER;
    assert_mismatch(others[0], "hop is 16 in the first and 8 in the second");
    assert_mismatch(others[1], "rate is 48000 in the first and 44100");
    assert_mismatch(others[2], "hann in the first and hamming");
    assert_mismatch(others[3], "complex values, not power");
    assert_mismatch(spectrum_settings(3, 128, false, FFTFLOW_F32).input, "fft-size is 64");
    assert_mismatch(spectrum_settings(2, 64, false, FFTFLOW_F32).input, "channels is 3");
    assert_mismatch(spectrum_settings(3, 64, true, FFTFLOW_F32).input, "second is two-sided");
}
END_TEST

START_TEST(refuses_wrong_calls)
{
    const fftflow_status invalid = FFTFLOW_ERROR_INVALID;
    fftflow_chain_settings settings = spectrum_settings(1, 2, false, FFTFLOW_F32);
    const fftflow_source source = {.data = (double[]){1, 2, 3, 4}};
    fftflow_chain *chain = chain_of(&settings, stage_of("math", ""), NULL);
    uint64_t taken = 0;

    ck_assert_fails(fftflow_chain_send_pair(chain, &source, &source, 1, &taken), invalid,
                    "no second input");
    fftflow_chain_free(chain);
    assert_refused(&settings, stage_of("math", "operand stream"), invalid, "no second input");
    settings.second_input = &settings.input;
    assert_refused(&settings, stage_of("math", ""), invalid, "no stage reads");
    assert_refused(&settings, stage_of("math", "operand stream operation exp"), invalid,
                   "exp takes no second");

    chain = chain_of(&settings, stage_of("math", "operand stream"), NULL);
    ck_assert_fails(fftflow_chain_send(chain, source.data, 1, &taken), invalid, "send_pair");
    ck_assert_fails(fftflow_chain_process(chain, &(fftflow_span){0}, &taken), invalid, "send_pair");
    ck_assert_fails(fftflow_chain_send_pair(chain, &source, &(fftflow_source){0}, 1, &taken),
                    invalid, "second source needs");
    ck_assert_ok(fftflow_chain_send_pair(chain, &source, &source, 1, &taken));
    fftflow_chain_free(chain);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("math");

    add_test(suite, works_with_a_constant, 2 * COUNT(operations));
    add_test(suite, works_with_a_second_stream, 2 * BINARY);
    add_test(suite, keeps_both_streams_on_the_device, 2);
    add_test(suite, finite_input_stays_finite, 2 * COUNT(operations));
    add_test(suite, divides_numbers_whose_squares_do_not_fit, 1);
    add_test(suite, takes_a_new_constant, 1);
    add_test(suite, refuses_spectra_that_do_not_match, 1);
    add_test(suite, refuses_wrong_calls, 1);
    return suite;
}
