/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "spectra.h"

#define TAPS 600
#define SWEEP_FRAMES 24000

/* An exponential sweep from `low` to `high` Hz, faded over `fade` frames, as 16 bits hold it. */
static values sweep(double low, double high, double fade)
{
    const values out = silence(SWEEP_FRAMES, 1);
    const double growth = log(high / low) / SWEEP_FRAMES;

    for (int i = 0; i < SWEEP_FRAMES; i++) {
        const double level = sin(M_PI / 2 * fmin(1, fmin(i + 1, SWEEP_FRAMES - i) / fade));
        out.data[i] =
            rint(16384 * level * level * sin(2 * M_PI * low / RATE * expm1(growth * i) / growth)) /
            32768;
    }
    return out;
}

/* It peaks at its first tap, where the ringing of a band limit has no room. */
static values room(size_t channels)
{
    const values taps = noise(TAPS, channels, 1);

    for (size_t i = 0; i < TAPS * channels; i++)
        taps.data[i] =
            i < channels ? 1 : 0.3 * taps.data[i] * exp(-6.0 * (double)i / (TAPS * channels));
    return taps;
}

static values deconvolved(fftflow_deconvolve_settings settings, values recording, values reference)
{
    fftflow_array *arrays[] = {array_of(recording, RATE), array_of(reference, RATE), NULL};

    ck_assert_ok(fftflow_deconvolve(&settings, arrays[0], arrays[1], &arrays[2]));
    ck_assert(fftflow_array_get_info(arrays[2])->rate == RATE);

    const values response = values_of(arrays[2]);
    for (int i = 0; i < COUNT(arrays); i++)
        fftflow_array_unref(arrays[i]);
    return response;
}

/* In dB, over the worst channel's frequencies from `low` to `high`, evenly by octave. */
static double error_in_band(values actual, values expected, double low, double high)
{
    double worst = -INFINITY;

    ck_assert_uint_eq(actual.frames, expected.frames);
    ck_assert_uint_eq(actual.width, expected.width);
    for (size_t channel = 0; channel < actual.width; channel++) {
        double error = 0;
        double size = 0;

        for (int step = 0; step <= 100; step++) {
            const double angle = 2 * M_PI * low * pow(high / low, step / 100.0) / RATE;
            double complex found = 0;
            double complex wanted = 0;

            for (size_t n = 0; n < actual.frames; n++) {
                found += actual.data[n * actual.width + channel] * cexp(-I * angle * (double)n);
                wanted += expected.data[n * actual.width + channel] * cexp(-I * angle * (double)n);
            }
            error += pow(cabs(found - wanted), 2);
            size += pow(cabs(wanted), 2);
        }
        worst = fmax(worst, 10 * log10(error / size));
    }
    return worst;
}

static const struct {
    double low;
    double high;
    double fade;
    double steps; /* to full scale, in the recording */
} sweeps[] = {{20, 20000, 1, 0x1p23},
              {20, 20000, 500, 0x1p23},
              {200, 4000, 2000, 0x1p23},
              {20, 20000, 100, 0x1p15}};

START_TEST(recovers_a_room_from_a_clean_recording)
{
    const values reference = sweep(sweeps[_i].low, sweeps[_i].high, sweeps[_i].fade);
    const values taps = room(2);
    const values recording = convolved(reference, taps, 2);

    for (size_t i = 0; i < 2 * recording.frames; i++)
        recording.data[i] = rint(recording.data[i] * sweeps[_i].steps) / sweeps[_i].steps;

    const values out = deconvolved((fftflow_deconvolve_settings){0}, recording, reference);
    /* The fade ends the reference in a few zeros, which lengthens the response by as many. */
    ck_assert_uint_lt(out.frames, TAPS + 20);
    ck_assert_double_le(error_in_band(part_of(out, 0, TAPS), taps, sweeps[_i].low, sweeps[_i].high),
                        -60);
    free(out.data), free(recording.data), free(taps.data), free(reference.data);
}
END_TEST

/* Plain division would fill the response with the noise from outside the sweep's band. */
START_TEST(holds_noise_down_outside_the_band)
{
    const values reference = sweep(100, 8000, 500);
    const values taps = room(1);
    const values recording = convolved(reference, taps, 1);
    const values hiss = noise(recording.frames, 1, 2);

    for (size_t i = 0; i < recording.frames; i++)
        recording.data[i] += 0.01 * hiss.data[i];

    const fftflow_deconvolve_settings settings = {TAPS, .epsilon = _i ? 1e-5 : 0};
    const values out = deconvolved(settings, recording, reference);
    ck_assert_double_le(error_in_band(out, taps, 200, 6000), -30);
    ck_assert_double_le(error_in_band(out, taps, 12000, 23000), 0);
    free(out.data), free(hiss.data), free(recording.data), free(taps.data), free(reference.data);
}
END_TEST

/* A loudspeaker that distorts, and a recording that stops before the room is quiet. */
START_TEST(does_not_chase_what_no_response_explains)
{
    const values reference = sweep(20, 20000, 500);
    const values played = sweep(20, 20000, 500);
    const values taps = room(1);

    for (size_t i = 0; _i == 0 && i < played.frames; i++)
        played.data[i] += 0.05 * (pow(played.data[i], 2) + pow(played.data[i], 3));

    const values recording = convolved(played, taps, 1);
    const values out =
        deconvolved((fftflow_deconvolve_settings){TAPS},
                    part_of(recording, 0, recording.frames - (_i ? 500 : 0)), reference);
    ck_assert_double_le(error_in_band(out, taps, 100, 15000), -25);
    ck_assert_close(out, taps, 0.6);
    free(out.data), free(recording.data), free(taps.data), free(played.data), free(reference.data);
}
END_TEST

START_TEST(warns_of_a_recording_of_something_else)
{
    const values reference = noise(3000, 1, 4);
    const values recording = noise(3100, 1, 5);
    heard log;

    free(deconvolved((fftflow_deconvolve_settings){.listener = listener_for(&log)}, recording,
                     reference)
             .data);
    ck_assert_contains(log.message, "of channel 1 is no response to the reference");
    free(recording.data), free(reference.data);
}
END_TEST

START_TEST(takes_a_reference_for_each_channel)
{
    const values reference = noise(3000, 3, 3);
    const values taps = room(3);
    const values recording = convolved(reference, taps, 0);
    const values out = deconvolved((fftflow_deconvolve_settings){.precision = precision_of(_i)},
                                   recording, reference);

    ck_assert_close(out, taps, _i ? 1e-8 : 1e-6);
    free(out.data), free(recording.data), free(taps.data), free(reference.data);
}
END_TEST

START_TEST(takes_iq)
{
    const double complex sent[] = {2, I, 0, 0};
    const double complex answer[] = {2 * I, -1 + 6, 3 * I, 0};
    fftflow_array *reference = shaped((const double *)sent, true, 4, 0, 0);
    fftflow_array *recording = shaped((const double *)answer, true, 4, 0, 0);
    fftflow_array *response = NULL;

    ck_assert_ok(fftflow_deconvolve(NULL, recording, reference, &response));

    const values out = values_of(response);
    ck_assert_close(out, ((values){(double[]){0, 1, 3, 0, 0, 0}, 3, 2}), 1e-6);
    fftflow_array_unref(response), fftflow_array_unref(recording), fftflow_array_unref(reference);
    free(out.data);
}
END_TEST

static void assert_unusable(uint64_t length, fftflow_array *reference, const char *part)
{
    const fftflow_deconvolve_settings settings = {length};
    fftflow_array *recording = array_of((values){(double[]){1, 2, 3}, 3, 1}, RATE);
    fftflow_array *response = NULL;

    ck_assert_fails(fftflow_deconvolve(&settings, recording, reference, &response),
                    FFTFLOW_ERROR_DATA, part);
    fftflow_array_unref(recording), fftflow_array_unref(reference);
}

START_TEST(refuses_what_it_cannot_solve)
{
    double data[] = {0, 1, NAN};

    assert_unusable(0, shaped(data, false, 0, 0, 0), "no frames");
    assert_unusable(0, shaped(data, false, 1, 0, 0), "channel 1 of the reference is silent");
    assert_unusable(0, shaped(data, false, 1, 2, 0), "2 channels, and the recording 1");
    assert_unusable(0, shaped(data, false, 3, 0, 0), "frame 3 of channel 1");
    assert_unusable(0, array_of((values){data, 2, 1}, 44100), "at 44100 Hz");
    assert_unusable(4, shaped(data, false, 2, 0, 0), "a length of 4");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("deconvolve");

    add_test(suite, recovers_a_room_from_a_clean_recording, COUNT(sweeps));
    add_test(suite, holds_noise_down_outside_the_band, 2);
    add_test(suite, does_not_chase_what_no_response_explains, 2);
    add_test(suite, warns_of_a_recording_of_something_else, 1);
    add_test(suite, takes_a_reference_for_each_channel, 2);
    add_test(suite, takes_iq, 1);
    add_test(suite, refuses_what_it_cannot_solve, 1);
    return suite;
}
