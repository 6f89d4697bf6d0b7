/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Rows of samples, with a stride, by every way into a chain and out of it. */
#include "chains.h"

#define FRAMES 1280
#define BLOCK 64
#define SLOT_FRAMES 200
#define UNTOUCHED 0x5a
#define FILTER "convolve taps=0.5,0.25,-0.125 tail=cut block-size=64"

typedef enum way {
    BY_SENDING,
    BY_ACQUIRING,
    BY_BUFFER,
    BY_SPAN,
    BY_PINNED_SPAN,
    BY_DEVICE_SPAN,
    BY_BLOCK,
    WAYS
} way;

/* FRAMES frames. Interleaved ones are one row of whole frames. */
typedef struct rows {
    char *data;
    size_t count;
    size_t size; /* of a frame in a row */
    size_t stride;
    fftflow_buffer *pinned;
} rows;

static rows rows_for(fftflow_device *pins, const fftflow_stream *stream, bool is_planar,
                     size_t padding)
{
    const size_t count = is_planar ? stream->channels : 1;
    rows made = {NULL, count, fftflow_stream_frame_size(stream) / count, FRAMES + padding};
    void *data = NULL;

    if (pins) {
        ck_assert_ok(fftflow_buffer_new(pins, stream, made.stride, &made.pinned));
        ck_assert_ok(fftflow_buffer_map_writable(made.pinned, &data));
    }
    made.data = pins ? data : malloc(count * made.stride * made.size);
    memset(made.data, UNTOUCHED, count * made.stride * made.size);
    return made;
}

static void free_rows(rows some)
{
    if (some.pinned)
        fftflow_buffer_unref(some.pinned);
    else
        free(some.data);
}

static rows from_frame(rows some, size_t frame)
{
    some.data += frame * some.size;
    return some;
}

static rows like(rows some, const void *data, size_t stride)
{
    return (rows){(char *)data, some.count, some.size, stride};
}

static char *sample_at(rows some, size_t channels, size_t channel, size_t frame)
{
    if (some.count == 1)
        return some.data + frame * some.size + channel * some.size / channels;
    return some.data + (channel * some.stride + frame) * some.size;
}

static void copy_frames(rows to, rows from, size_t channels, size_t frames)
{
    for (size_t channel = 0; channel < channels; channel++) {
        for (size_t frame = 0; frame < frames; frame++)
            memcpy(sample_at(to, channels, channel, frame),
                   sample_at(from, channels, channel, frame), to.count * to.size / channels);
    }
}

static void receive_rows(fftflow_chain *chain, rows out, size_t *received)
{
    const size_t channels = fftflow_chain_get_info(chain)->output.channels;
    fftflow_buffer *buffer = NULL;

    while (fftflow_chain_receive(chain, &buffer) == FFTFLOW_OK) {
        const size_t frames = fftflow_buffer_get_frames(buffer);
        const void *data = NULL;

        ck_assert_ok(fftflow_buffer_map(buffer, &data));
        copy_frames(from_frame(out, *received), like(out, data, frames), channels, frames);
        *received += frames;
        fftflow_buffer_unref(buffer);
    }
}

/* Gives the frames that were taken, of `frames` from `first` on. */
static size_t send_rows(fftflow_chain *chain, way how, rows in, size_t first, size_t frames)
{
    const fftflow_chain_info *info = fftflow_chain_get_info(chain);
    const rows rest = from_frame(in, first);
    fftflow_status status = FFTFLOW_OK;
    uint64_t taken = 0;
    void *slot = NULL;

    if (how == BY_BUFFER)
        status = fftflow_chain_send_buffer(chain, in.pinned, first, frames, &taken);
    else if (how == BY_SENDING && in.count > 1)
        status = fftflow_chain_send_planar(chain, rest.data, in.stride, frames, &taken);
    else if (how == BY_SENDING)
        status = fftflow_chain_send(chain, rest.data, frames, &taken);
    else if ((status = fftflow_chain_acquire(chain, &slot, &taken)) == FFTFLOW_OK) {
        taken = taken < frames ? taken : frames;
        copy_frames(like(in, slot, info->slot_frames), rest, info->input.channels, taken);
        status = fftflow_chain_commit(chain, taken);
    }
    ck_assert_int_ge(status, FFTFLOW_OK);
    return taken;
}

static void run_by_sending(fftflow_chain *chain, way how, rows in, rows out)
{
    size_t received = 0;

    for (size_t sent = 0; sent < FRAMES;) {
        const size_t piece = sent % 2 ? 77 : 451;

        sent += send_rows(chain, how, in, sent, piece < FRAMES - sent ? piece : FRAMES - sent);
        receive_rows(chain, out, &received);
    }
    ck_assert_ok(fftflow_chain_finish(chain));
    receive_rows(chain, out, &received);
    ck_assert_uint_eq(received, FRAMES);
}

static void run_by_span(fftflow_chain *chain, bool on_device, rows in, rows out)
{
    uint64_t written = 0;

    for (size_t first = 0, end = 333; first < FRAMES; first = end, end = FRAMES) {
        const fftflow_span span = {from_frame(in, first).data,
                                   end - first,
                                   from_frame(out, written).data,
                                   FRAMES - written,
                                   .last = end == FRAMES,
                                   .on_device = on_device,
                                   .input_stride = in.count > 1 ? in.stride : 0,
                                   .output_stride = out.count > 1 ? out.stride : 0};
        uint64_t frames = 0;

        ck_assert_ok(fftflow_chain_process(chain, &span, &frames));
        written += frames;
    }
    ck_assert_uint_eq(written, FRAMES);
    /* This waits for the device. */
    ck_assert_ok(fftflow_chain_reset(chain));
}

static void run_by_block(fftflow_chain *chain, rows in, rows out)
{
    const size_t channels = fftflow_chain_get_info(chain)->input.channels;
    char *block = malloc(BLOCK * channels * 2 * sizeof(double));

    for (size_t first = 0; first < FRAMES; first += BLOCK) {
        copy_frames(like(in, block, BLOCK), from_frame(in, first), channels, BLOCK);
        ck_assert_ok(fftflow_chain_process_block(chain, block, block));
        copy_frames(from_frame(out, first), like(out, block, BLOCK), channels, BLOCK);
    }
    free(block);
}

static void assert_padding_is_untouched(rows some)
{
    for (size_t row = 0; row < some.count; row++) {
        for (size_t at = FRAMES * some.size; at < some.stride * some.size; at++) {
            if (some.data[row * some.stride * some.size + at] != UNTOUCHED)
                ck_abort_msg("row %zu was written past its end", row);
        }
    }
}

/* Takes and gives interleaved frames, whatever layout the chain has. */
static rows run(fftflow_chain_settings settings, way how, rows interleaved)
{
    const bool pins = how == BY_BUFFER || how == BY_PINNED_SPAN || how == BY_DEVICE_SPAN;

    settings.pace = how == BY_BLOCK ? FFTFLOW_PACE_CALLBACK : FFTFLOW_PACE_BULK;
    settings.slot_frames = how == BY_BLOCK ? 0 : SLOT_FRAMES;

    fftflow_chain *chain = chain_of_text(&settings, FILTER);
    const fftflow_chain_info *info = fftflow_chain_get_info(chain);
    const rows in = rows_for(pins ? info->device : NULL, &info->input, settings.planar_input, 3);
    const rows out =
        rows_for(pins ? info->device : NULL, &info->output, settings.planar_output, 10);
    const rows result = rows_for(NULL, &info->output, false, 0);

    copy_frames(in, interleaved, info->input.channels, FRAMES);
    if (how == BY_BLOCK)
        run_by_block(chain, in, out);
    else if (how >= BY_SPAN)
        run_by_span(chain, how == BY_DEVICE_SPAN, in, out);
    else
        run_by_sending(chain, how, in, out);
    assert_padding_is_untouched(out);
    copy_frames(result, out, info->output.channels, FRAMES);
    fftflow_chain_free(chain);
    free_rows(in), free_rows(out);
    return result;
}

START_TEST(convolves_rows_as_the_direct_sum_does)
{
    const size_t channels = _i % 2 ? 37 : 3;
    const values in = noise(FRAMES, channels, 1);
    const values whole = convolved(in, (values){(double[]){0.5, 0.25, -0.125}, 3, 1}, 0);
    fftflow_chain_settings settings = settings_for(channels, _i % 2 ? FFTFLOW_F32 : FFTFLOW_F64);

    settings.planar_input = _i % 3 != 1;
    settings.planar_output = _i % 3 != 2;

    const rows out =
        run(settings, _i / 3, (rows){(char *)in.data, 1, channels * sizeof(double), FRAMES});
    ck_assert_close(((values){(double *)out.data, FRAMES, channels}), part_of(whole, 0, FRAMES),
                    tolerance(settings.precision));
    free(in.data), free(whole.data), free_rows(out);
}
END_TEST

/* With dither, which must not depend on the layout either. */
START_TEST(gives_the_bits_that_interleaved_frames_give)
{
    const fftflow_format format = FFTFLOW_U8 + _i % 6;
    fftflow_chain_settings settings = {
        .input = {.format = format, .channels = 2 + _i % 4, .rate = RATE, .iq = _i / 6 % 2},
        .output_format = FFTFLOW_U8 + (_i + _i / 6) % 6,
        .dither = true};
    const rows in = rows_for(NULL, &settings.input, false, 0);
    unsigned seed = (unsigned)_i;

    for (size_t i = 0; i < FRAMES * in.size; i++)
        in.data[i] = (char)(rand_r(&seed) & (format == FFTFLOW_F32 && i % 4 == 3 ? 0xbf : 0xff));

    const rows expected = run(settings, _i % WAYS, in);
    settings.planar_input = settings.planar_output = true;

    const rows out = run(settings, _i % WAYS, in);
    ck_assert(memcmp(out.data, expected.data, FRAMES * out.size) == 0);
    free_rows(in), free_rows(expected), free_rows(out);
}
END_TEST

START_TEST(refuses_rows_that_overlap_or_are_not_expected)
{
    fftflow_chain_settings settings = settings_for(2, FFTFLOW_F32);
    fftflow_chain *interleaved = chain_of_text(&settings, "");
    fftflow_graph *stft = graph_of("stft");
    fftflow_chain *refused = NULL;
    double in[20] = {0};
    double out[20];
    uint64_t frames = 0;

    settings.planar_input = settings.planar_output = true;
    fftflow_chain *planar = chain_of_text(&settings, "");
    fftflow_span span = {in, 10, out, 10, .output_stride = 9};

    ck_assert_fails(fftflow_chain_send(planar, in, 10, &frames), FFTFLOW_ERROR_INVALID, "planar");
    ck_assert_fails(fftflow_chain_send_planar(interleaved, in, 10, 10, &frames),
                    FFTFLOW_ERROR_INVALID, "planar_input");
    ck_assert_fails(fftflow_chain_send_planar(planar, in, 9, 10, &frames), FFTFLOW_ERROR_INVALID,
                    "stride cannot be 9");
    ck_assert_fails(fftflow_chain_process(planar, &span, &frames), FFTFLOW_ERROR_INVALID,
                    "output_stride cannot be 9");
    ck_assert_fails(fftflow_chain_process(interleaved, &span, &frames), FFTFLOW_ERROR_INVALID,
                    "not planar");
    ck_assert_fails(fftflow_chain_new_from_graph(&settings, stft, &refused), FFTFLOW_ERROR_INVALID,
                    "only a signal can be planar");
    fftflow_chain_free(interleaved);
    fftflow_chain_free(planar);
    fftflow_graph_free(stft);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("planar");

    add_test(suite, convolves_rows_as_the_direct_sum_does, 3 * WAYS);
    add_test(suite, gives_the_bits_that_interleaved_frames_give, 6 * WAYS);
    add_test(suite, refuses_rows_that_overlap_or_are_not_expected, 1);
    return suite;
}
