/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Lengths, times and latency through a mix of stages. */
#include "chains.h"

#define LONG_STREAM ((1ULL << 36) + 1)

static uint64_t divide_up(uint64_t a, uint64_t b)
{
    return (a + b - 1) / b;
}

static fftflow_shape output_shape(const fftflow_chain *chain)
{
    fftflow_shape shape;

    ck_assert_ok(fftflow_stream_get_shape(&fftflow_chain_get_info(chain)->output, &shape));
    return shape;
}

static double seconds_at(const fftflow_shape *shape, double frame)
{
    return (double)shape->start.num / (double)shape->start.den +
           frame * (double)shape->period.num / (double)shape->period.den;
}

static const struct {
    const char *graph;
    fftflow_ratio period;
} mixes[] = {
    {"resample to=44100 ! remix select=1,1 ! resample down=7", {1, 6300}},
    {"convolve taps=1,2,3,2,1 remove-delay=auto ! resample to=48001", {1, 48001}},
    {"resample down=7 ! mask points=0,0 ! resample to=8000", {1, 8000}},
    {"resample to=16000 ! stft fft-size=400 hop=160 ! mel mel=10", {1, 100}},
    {"resample down=7 ! stft fft-size=64 hop=12 ! mel mel=0 values=power", {7, 4000}},
    {"resample down=3 ! psd fft-size=64 hop=16 average=5 detrend=none", {1, 200}},
    {"resample down=3 ! stft fft-size=64 hop=16 ! psd average=4", {1, 250}},
};

/* A burst's centre of energy is where the output's time base says, at any rate and framing. */
START_TEST(keeps_an_event_at_its_time)
{
    const double event = 0.3217;
    const fftflow_chain_settings settings = settings_for(1, FFTFLOW_F64);
    fftflow_chain *chain = chain_of_text(&settings, mixes[_i].graph);
    const fftflow_shape shape = output_shape(chain);
    const bool is_power = fftflow_chain_get_info(chain)->output.kind == FFTFLOW_SPECTRUM;
    const values in = silence(RATE * 2 / 3, 1);
    double energy = 0;
    double moment = 0;

    ck_assert_int_eq(shape.period.num, mixes[_i].period.num);
    ck_assert_int_eq(shape.period.den, mixes[_i].period.den);
    for (size_t i = 0; i < in.frames; i++) {
        const double time = (double)i / RATE - event;
        in.data[i] = exp(-pow(time / 0.04, 2)) * cos(2 * M_PI * 1500 * time);
    }

    const values out = run_once(chain, in);
    for (size_t frame = 0; frame < out.frames; frame++) {
        for (size_t i = frame * out.width; i < (frame + 1) * out.width; i++) {
            const double power = is_power ? out.data[i] : out.data[i] * out.data[i];

            energy += power;
            moment += power * seconds_at(&shape, (double)frame);
        }
    }
    ck_assert_double_eq_tol(moment / energy, event, 0.25 / RATE);
    free(in.data), free(out.data);
}
END_TEST

START_TEST(gives_each_frame_within_the_stated_latency)
{
    fftflow_chain_settings settings = settings_for(1, FFTFLOW_F32);
    const values in = noise(RATE, 1, 1);
    fftflow_chain_stats stats;
    values out = {0};
    double longest = 0;

    settings.pace = FFTFLOW_PACE_LIVE;
    fftflow_chain *chain = chain_of_text(&settings, mixes[_i].graph);
    const fftflow_shape shape = output_shape(chain);
    fftflow_chain_get_stats(chain, &stats);
    for (size_t sent = 0; sent + 97 <= in.frames; sent += 97) {
        send_frames(chain, in, sent, sent + 97, 97, true, &out);
        longest = fmax(longest, (double)sent + 96 - seconds_at(&shape, (double)out.frames) * RATE);
    }
    ck_assert_double_le(longest, (double)stats.latency);
    ck_assert_double_ge(longest, (double)stats.latency / 4);
    fftflow_chain_free(chain);
    free(in.data), free(out.data);
}
END_TEST

START_TEST(counts_a_stream_of_more_than_2_to_the_32_frames)
{
    const fftflow_chain_settings settings = settings_for(1, FFTFLOW_F32);
    fftflow_chain *chain =
        chain_of_text(&settings, "convolve taps=1,1,1 ! resample to=44100 ! resample down=9 ! "
                                 "stft fft-size=400 hop=160 ! mel mel=0 values=db");
    const uint64_t signal = divide_up(divide_up((LONG_STREAM + 2) * 147, 160), 9);

    ck_assert_uint_eq(fftflow_chain_count_signal(chain, LONG_STREAM), signal);
    ck_assert_uint_eq(fftflow_chain_count_output(chain, LONG_STREAM), 1 + signal / 160);
    ck_assert_uint_eq(fftflow_chain_count_output(chain, UINT64_MAX - 1), FFTFLOW_UNKNOWN);
    ck_assert_uint_eq(fftflow_chain_count_signal(chain, FFTFLOW_UNKNOWN), FFTFLOW_UNKNOWN);
    fftflow_chain_free(chain);
}
END_TEST

START_TEST(knows_the_signal_behind_a_spectrum_once_it_is_told)
{
    const fftflow_chain_settings settings = {
        .input = {FFTFLOW_SPECTRUM, FFTFLOW_F32, 1, RATE, .bins = 33, .fft_size = 64, .hop = 16}};
    fftflow_chain *same = chain_of_text(&settings, "mask points=0,0");
    fftflow_chain *slower = chain_of_text(&settings, "istft ! resample down=4 ! stft");

    ck_assert_uint_eq(fftflow_chain_count_signal(same, 63), FFTFLOW_UNKNOWN);
    ck_assert_ok(fftflow_chain_set_signal_frames(same, 1001));
    ck_assert_ok(fftflow_chain_set_signal_frames(slower, 1001));
    ck_assert_uint_eq(fftflow_chain_count_signal(same, 63), 1001);
    ck_assert_uint_eq(fftflow_chain_count_signal(slower, 63), 251);
    fftflow_chain_free(same);
    fftflow_chain_free(slower);
}
END_TEST

START_TEST(carries_the_centre_frequency_to_the_frequency_axis)
{
    const fftflow_stream capture = {
        .format = FFTFLOW_U8, .channels = 1, .rate = 2e6, .iq = true, .centre_frequency = 100e6};
    fftflow_graph *graph = graph_of("stft ! istft ! resample down=2 ! psd fft-size=100");
    fftflow_stream out;
    fftflow_shape shape;

    ck_assert_ok(fftflow_graph_describe(graph, &capture, &out));
    ck_assert_ok(fftflow_stream_get_shape(&out, &shape));
    ck_assert_double_eq(fftflow_axis_at(&shape.axes[1], 1), 100.01e6);
    ck_assert_double_eq(fftflow_axis_at(&shape.axes[1], 50), 99.5e6);
    fftflow_graph_free(graph);
}
END_TEST

START_TEST(gives_all_pairs_and_lags_their_axes)
{
    fftflow_stream stream = {FFTFLOW_SPECTRUM,
                             FFTFLOW_F32,
                             3,
                             1000,
                             .values = FFTFLOW_VALUES_CORRELATION,
                             .bins = 21,
                             .fft_size = 21,
                             .hop = 1,
                             .average = 101};
    fftflow_shape shape;

    ck_assert_ok(fftflow_stream_get_shape(&stream, &shape));
    ck_assert_uint_eq(shape.axis_count, 3);
    ck_assert_str_eq(shape.axes[0].name, "reference");
    ck_assert_double_eq_tol(fftflow_axis_at(&shape.axes[2], 0), -0.01, 1e-15);
    ck_assert_double_eq_tol(fftflow_axis_at(&shape.axes[2], 10), 0, 1e-15);
    ck_assert(shape.start.num == 1 && shape.start.den == 20 && !shape.is_complex);
    ck_assert_uint_eq(fftflow_stream_frame_size(&stream), sizeof(float[3][3][21]));

    stream.values = FFTFLOW_VALUES_TRANSFER;
    stream.bins = 11;
    stream.reference = 3;
    ck_assert_ok(fftflow_stream_get_shape(&stream, &shape));
    ck_assert(shape.axis_count == 2 && shape.is_complex);
    ck_assert_uint_eq(fftflow_stream_frame_size(&stream), sizeof(float[3][11][2]));
    stream.reference = 4;
    ck_assert_fails(fftflow_stream_get_shape(&stream, &shape), FFTFLOW_ERROR_DATA,
                    "the reference is channel 4, but the input has 3 channels");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("time base");

    add_test(suite, keeps_an_event_at_its_time, COUNT(mixes));
    add_test(suite, gives_each_frame_within_the_stated_latency, COUNT(mixes));
    add_test(suite, counts_a_stream_of_more_than_2_to_the_32_frames, 1);
    add_test(suite, knows_the_signal_behind_a_spectrum_once_it_is_told, 1);
    add_test(suite, carries_the_centre_frequency_to_the_frequency_axis, 1);
    add_test(suite, gives_all_pairs_and_lags_their_axes, 1);
    return suite;
}
