/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the headers say of odd calls, of the stats and of threads. */
#include <pthread.h>

#include "lib/chains.h"

#define FRAMES 3000
#define THREADS 4

START_TEST(takes_spans_at_any_address)
{
    static _Alignas(double) char memory[2][FRAMES * sizeof(double) + 1];
    const values in = noise(FRAMES, 1, 1);
    const values out = silence(FRAMES, 1);
    fftflow_chain_settings settings = settings_for(1, FFTFLOW_F64);
    fftflow_span span = {memory[0] + (_i & 1), FRAMES, memory[1] + _i / 2, FRAMES, true};
    uint64_t frames = 0;

    settings.slot_frames = 500;
    memcpy(memory[0] + (_i & 1), in.data, FRAMES * sizeof(double));

    fftflow_chain *chain = chain_of(&settings, NULL, NULL);
    ck_assert_ok(fftflow_chain_process(chain, &span, &frames));
    memcpy(out.data, span.output, frames * sizeof(double));
    ck_assert_close(out, in, 0);
    fftflow_chain_free(chain);
    free(in.data), free(out.data);
}
END_TEST

/* The first would spoil its own input, and the second would cost the process its GPU. */
START_TEST(refuses_spans_that_overlap_or_are_misaligned_on_the_device)
{
    static double memory[2 * FRAMES + 1];
    const fftflow_chain_settings settings = settings_for(1, FFTFLOW_F64);
    fftflow_chain *chain = chain_of(&settings, NULL, NULL);
    fftflow_span span = {memory, FRAMES, memory + FRAMES - 1, FRAMES};
    uint64_t frames = 0;

    ck_assert_fails(fftflow_chain_process(chain, &span, &frames), FFTFLOW_ERROR_INVALID, "overlap");
    span = (fftflow_span){memory + FRAMES - 1, FRAMES, memory, FRAMES};
    ck_assert_fails(fftflow_chain_process(chain, &span, &frames), FFTFLOW_ERROR_INVALID, "overlap");
    span = (fftflow_span){memory, FRAMES, (char *)(memory + FRAMES) + 4, FRAMES, .on_device = true};
    ck_assert_fails(fftflow_chain_process(chain, &span, &frames), FFTFLOW_ERROR_INVALID, "aligned");
    span = (fftflow_span){memory + FRAMES, FRAMES, memory, 2 * FRAMES};
    ck_assert_ok(fftflow_chain_process(chain, &span, &frames));
    ck_assert_uint_eq(frames, FRAMES);
    fftflow_chain_free(chain);
}
END_TEST

#define ck_assert_refuses(call, type)                                                              \
    ck_assert_fails(call, FFTFLOW_ERROR_INVALID, "the " #type " was")

START_TEST(refuses_what_is_reserved_for_later_releases)
{
    static double memory[2];
    const fftflow_array_info info = {memory, FFTFLOW_F64, .shape = {2}};
    fftflow_chain_settings settings = settings_for(1, FFTFLOW_F64);
    fftflow_chain *chain = chain_of(&settings, NULL, NULL), *other = NULL;
    fftflow_array *array = NULL, *result = NULL;
    fftflow_device *device = NULL;
    fftflow_reader *reader = NULL;
    fftflow_writer *writer = NULL;
    const char *path = test_temp_path("out.wav");
    uint64_t frames = 0;

#define SPOILT(type) (&(type){.reserved[COUNT(((type *)0)->reserved) - 1] = 1})
    ck_assert_ok(fftflow_array_new(&info, &array));
    ck_assert_refuses(fftflow_array_new(SPOILT(fftflow_array_info), &result), fftflow_array_info);
    ck_assert_refuses(fftflow_device_open(SPOILT(fftflow_device_settings), &device),
                      fftflow_device_settings);
    ck_assert_refuses(fftflow_chain_new(SPOILT(fftflow_chain_settings), NULL, 0, &other),
                      fftflow_chain_settings);
    ck_assert_refuses(fftflow_chain_process(chain, SPOILT(fftflow_span), &frames), fftflow_span);
    ck_assert_refuses(fftflow_reader_open(path, SPOILT(fftflow_read_settings), &reader),
                      fftflow_read_settings);
    ck_assert_refuses(fftflow_writer_open(path, SPOILT(fftflow_write_settings), &writer),
                      fftflow_write_settings);
    ck_assert_refuses(fftflow_transform(SPOILT(fftflow_transform_settings), array, &result),
                      fftflow_transform_settings);
    ck_assert_refuses(
        fftflow_deconvolve(SPOILT(fftflow_deconvolve_settings), array, array, &result),
        fftflow_deconvolve_settings);
    settings.input.reserved[0] = 1;
    ck_assert_refuses(fftflow_chain_new(&settings, NULL, 0, &other), fftflow_stream);
    fftflow_array_unref(array);
    fftflow_chain_free(chain);
}
END_TEST

START_TEST(numbers_a_choice_as_its_enum_does)
{
    const fftflow_stream signal = settings_for(1, FFTFLOW_F32).input;
    fftflow_stage *stft = stage_of("stft", ""), *mel = stage_of("mel", "");
    fftflow_stream spectrum, features;

    ck_assert_ok(fftflow_stage_set_number(stft, "window", FFTFLOW_WINDOW_FLAT_TOP));
    ck_assert_ok(fftflow_stage_describe(stft, &signal, &spectrum));
    ck_assert_int_eq(spectrum.window, FFTFLOW_WINDOW_FLAT_TOP);
    for (fftflow_values kind = FFTFLOW_VALUES_MAGNITUDE; kind <= FFTFLOW_VALUES_DB; kind++) {
        ck_assert_ok(fftflow_stage_set_number(mel, "values", kind));
        ck_assert_ok(fftflow_stage_describe(mel, &spectrum, &features));
        ck_assert_int_eq(features.values, kind);
    }
    ck_assert_fails(fftflow_stage_set_text(mel, "values", "complex", NULL), FFTFLOW_ERROR_INVALID,
                    "must be magnitude, power or db");
    fftflow_stage_free(stft);
    fftflow_stage_free(mel);
}
END_TEST

static uint64_t bytes_after_change(fftflow_chain *chain, size_t taps)
{
    const values filter = noise(taps, 1, taps);
    fftflow_stage *stage = convolve_stage(filter, "");
    fftflow_chain_stats stats;

    ck_assert_ok(fftflow_chain_update(chain, 0, stage));
    ck_assert_ok(fftflow_chain_reset(chain));
    fftflow_chain_get_stats(chain, &stats);
    fftflow_stage_free(stage);
    free(filter.data);
    return stats.device_bytes;
}

START_TEST(counts_the_history_that_a_long_filter_left)
{
    const fftflow_chain_settings settings = settings_for(1, FFTFLOW_F32);
    fftflow_chain *chain = chain_of(&settings, stage_of("convolve", "taps 1"), NULL);
    const uint64_t before = bytes_after_change(chain, 2);

    bytes_after_change(chain, 100000);

    const uint64_t after = bytes_after_change(chain, 2);
    ck_assert_double_eq_tol((double)(after - before), 100000 * sizeof(float), 40000);
    bytes_after_change(chain, 100000);
    ck_assert_uint_eq(bytes_after_change(chain, 2), after);
    fftflow_chain_free(chain);
}
END_TEST

/* On the CPU, each thread has room of its own to transform a block in. */
START_TEST(counts_the_memory_of_its_transforms)
{
    fftflow_chain_settings settings = settings_for(1, FFTFLOW_F32);
    uint64_t bytes[2];

    settings.device_settings.backend = "cpu";
    settings.slot_frames = 65536;
    for (size_t i = 0; i < 2; i++) {
        settings.device_settings.threads = 1 + 4 * i;

        fftflow_chain *chain =
            chain_of(&settings, stage_of("convolve", "taps 1 block-size 65536"), NULL);
        bytes[i] = bytes_after_change(chain, 2);
        fftflow_chain_free(chain);
    }
    ck_assert_uint_ge(bytes[1] - bytes[0], 4 * settings.slot_frames * 2 * sizeof(float));
}
END_TEST

typedef struct inverter {
    pthread_t thread;
    fftflow_chain *chain;
    fftflow_buffer *spectrum;
    values out;
} inverter;

static void *invert(void *argument)
{
    inverter *self = argument;
    const uint64_t frames = fftflow_buffer_get_frames(self->spectrum);
    const void *data = NULL;

    for (uint64_t done = 0, taken = 0; done < frames; done += taken) {
        if (fftflow_chain_send_buffer(self->chain, self->spectrum, done, frames - done, &taken) < 0)
            break;
        receive_all(self->chain, &self->out);
    }

    const fftflow_status mapped = fftflow_buffer_map(self->spectrum, &data);
    fftflow_buffer_unref(self->spectrum);
    return mapped == FFTFLOW_OK ? self : NULL;
}

START_TEST(threads_share_a_device_and_a_result)
{
    const values in = noise(FRAMES, 2, 1);
    fftflow_chain_settings settings = settings_for(2, FFTFLOW_F64);
    inverter inverters[THREADS] = {{0}};
    fftflow_buffer *spectrum = NULL;
    uint64_t taken = 0;

    settings.keep_on_device = true;
    settings.slot_frames = 2 * FRAMES;

    /* The slot is long enough for one result to hold every frame. */
    fftflow_chain *source = chain_of(&settings, stage_of("stft", "fft-size 64"), NULL);
    ck_assert_ok(fftflow_chain_send(source, in.data, FRAMES, &taken));
    ck_assert_ok(fftflow_chain_finish(source));
    ck_assert_ok(fftflow_chain_receive(source, &spectrum));
    settings.input = fftflow_chain_get_info(source)->output;
    settings.device = fftflow_chain_get_info(source)->device;
    settings.slot_frames = 7;
    for (inverter *each = inverters; each < inverters + THREADS; each++) {
        each->chain = chain_of(&settings, stage_of("istft", ""), NULL);
        each->spectrum = fftflow_buffer_ref(spectrum);
        ck_assert_ok(fftflow_chain_set_signal_frames(each->chain, FRAMES));
        ck_assert_int_eq(pthread_create(&each->thread, NULL, invert, each), 0);
    }
    fftflow_buffer_unref(spectrum);
    fftflow_chain_free(source);
    for (inverter *each = inverters; each < inverters + THREADS; each++) {
        void *result = NULL;

        ck_assert(pthread_join(each->thread, &result) == 0 && result);
        finish_stream(each->chain, &each->out);
        ck_assert_close(each->out, in, tolerance(FFTFLOW_F64));
        fftflow_chain_free(each->chain);
        free(each->out.data);
    }
    free(in.data);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("promises");

    add_test(suite, takes_spans_at_any_address, 4);
    add_test(suite, refuses_spans_that_overlap_or_are_misaligned_on_the_device, 1);
    add_test(suite, refuses_what_is_reserved_for_later_releases, 1);
    add_test(suite, numbers_a_choice_as_its_enum_does, 1);
    add_test(suite, counts_the_history_that_a_long_filter_left, 1);
    add_test(suite, counts_the_memory_of_its_transforms, 1);
    add_test(suite, threads_share_a_device_and_a_result, 1);
    return suite;
}
