/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "chains.h"

#include <stdio.h>

values noise(size_t frames, size_t width, uint64_t seed)
{
    return (values){reference_noise(frames * width, seed), frames, width};
}

values silence(size_t frames, size_t width)
{
    return (values){calloc(frames * width + 1, sizeof(double)), frames, width};
}

double tolerance(fftflow_format precision)
{
    return precision == FFTFLOW_F32 ? 1e-6 : 1e-13;
}

fftflow_stage *stage_of(const char *type, const char *settings)
{
    fftflow_stage *stage = NULL;
    char name[64];
    char text[256];
    int length = 0;

    ck_assert_ok(fftflow_stage_new(type, &stage));
    for (; sscanf(settings, "%63s %255s%n", name, text, &length) == 2; settings += length)
        ck_assert_ok(fftflow_stage_set_text(stage, name, text, NULL));
    return stage;
}

fftflow_array *array_of(values table, double rate)
{
    const fftflow_array_info info = {.data = table.data,
                                     .format = FFTFLOW_F64,
                                     .shape = {table.frames, table.width},
                                     .rate = rate,
                                     .name = "table"};
    fftflow_array *array = NULL;

    ck_assert_ok(fftflow_array_new(&info, &array));
    return array;
}

fftflow_stage *convolve_stage(values taps, const char *settings)
{
    fftflow_stage *stage = stage_of("convolve", settings);
    fftflow_array *array = array_of(taps, 0);

    ck_assert_ok(fftflow_stage_set_array(stage, "ir", array));
    fftflow_array_unref(array);
    return stage;
}

fftflow_chain_settings settings_for(size_t channels, fftflow_format precision)
{
    return (fftflow_chain_settings){
        .input = {.format = FFTFLOW_F64, .channels = channels, .rate = RATE},
        .precision = precision,
        .output_format = FFTFLOW_F64,
    };
}

fftflow_chain_settings settings_of_round(size_t channels, int round)
{
    fftflow_chain_settings settings = settings_for(channels, round & 1 ? FFTFLOW_F64 : FFTFLOW_F32);

    settings.input.iq = round & 2;
    return settings;
}

void assert_graph_refused(const fftflow_stream *input, const char *graph, const char *part)
{
    fftflow_graph *parsed = graph_of(graph);
    fftflow_stream output;

    ck_assert_int_lt(fftflow_graph_describe(parsed, input, &output), FFTFLOW_OK);
    ck_assert_contains(fftflow_last_error(), part);
    fftflow_graph_free(parsed);
}

fftflow_chain *chain_of(const fftflow_chain_settings *settings, fftflow_stage *first,
                        fftflow_stage *second)
{
    fftflow_stage *const stages[] = {first, second};
    fftflow_chain *chain = NULL;

    ck_assert_ok(fftflow_chain_new(settings, stages, !!first + !!second, &chain));
    fftflow_stage_free(first);
    fftflow_stage_free(second);
    return chain;
}

fftflow_graph *graph_of(const char *text)
{
    fftflow_graph *graph = NULL;

    ck_assert_ok(fftflow_graph_parse(text, NULL, &graph));
    return graph;
}

fftflow_chain *chain_of_text(const fftflow_chain_settings *settings, const char *text)
{
    fftflow_graph *graph = graph_of(text);
    fftflow_chain *chain = NULL;

    ck_assert_ok(fftflow_chain_new_from_graph(settings, graph, &chain));
    fftflow_graph_free(graph);
    return chain;
}

static void append(values *out, const void *data, size_t frames)
{
    size_t room = 1;

    /* Powers of two, or many small results would take quadratic time under ASan. */
    while (room < out->frames)
        room *= 2;
    if (!out->data || out->frames + frames > room) {
        while (room < out->frames + frames)
            room *= 2;
        out->data = realloc(out->data, room * out->width * sizeof(double));
        ck_assert_ptr_nonnull(out->data);
    }
    memcpy(out->data + out->frames * out->width, data, frames * out->width * sizeof(double));
    out->frames += frames;
}

/* Each passed assertion costs Check a write to a file, so these loops assert only on failure. */
static fftflow_status checked(fftflow_status status)
{
    if (status < 0)
        ck_abort_msg("status %d: %s", status, fftflow_last_error());
    return status;
}

fftflow_status receive_all(fftflow_chain *chain, values *out)
{
    fftflow_buffer *buffer = NULL;
    fftflow_status status = FFTFLOW_OK;

    out->width = fftflow_stream_frame_size(&fftflow_chain_get_info(chain)->output) / sizeof(double);
    while ((status = checked(fftflow_chain_receive(chain, &buffer))) == FFTFLOW_OK) {
        const void *data = NULL;
        checked(fftflow_buffer_map(buffer, &data));
        append(out, data, fftflow_buffer_get_frames(buffer));
        fftflow_buffer_unref(buffer);
    }
    return status;
}

void send_frames(fftflow_chain *chain, values in, size_t first, size_t end, size_t piece,
                 bool collects, values *out)
{
    while (first < end) {
        uint64_t taken = 0;

        checked(fftflow_chain_send(chain, in.data + first * in.width,
                                   end - first < piece ? end - first : piece, &taken));
        first += taken;
        if (collects)
            checked(fftflow_chain_collect(chain));
        receive_all(chain, out);
    }
}

void finish_stream(fftflow_chain *chain, values *out)
{
    ck_assert_ok(fftflow_chain_finish(chain));
    ck_assert_int_eq(receive_all(chain, out), FFTFLOW_END);
}

values run_in_pieces(fftflow_chain *chain, values in, size_t piece, bool collects)
{
    const uint64_t promised = fftflow_chain_count_output(chain, in.frames);
    values out = {0};

    send_frames(chain, in, 0, in.frames, piece, collects, &out);
    finish_stream(chain, &out);
    ck_assert_uint_eq(out.frames, promised);
    ck_assert_ok(fftflow_chain_reset(chain));
    return out;
}

values run_once(fftflow_chain *chain, values in)
{
    const values out = run_in_pieces(chain, in, SIZE_MAX, false);

    fftflow_chain_free(chain);
    return out;
}

values convolved(values in, values taps, size_t outputs)
{
    const values out = silence(in.frames + taps.frames - 1, outputs ? outputs : in.width);

    for (size_t i = 0; i < in.width; i++) {
        for (size_t o = outputs ? 0 : i; o < (outputs ? outputs : i + 1); o++) {
            const size_t channel = outputs ? i * outputs + o : i % taps.width;
            reference_convolve_add(in.data + i, in.width, in.frames, taps.data + channel,
                                   taps.width, taps.frames, out.data + o, out.width);
        }
    }
    return out;
}

values part_of(values whole, size_t first, size_t frames)
{
    ck_assert_uint_le(first + frames, whole.frames);
    return (values){whole.data + first * whole.width, frames, whole.width};
}

static void hear(void *user, fftflow_level level, const char *message)
{
    heard *log = user;

    snprintf(log->message, sizeof log->message, "%s", message);
    log->level = level;
    log->count++;
}

fftflow_listener listener_for(heard *log)
{
    *log = (heard){0};
    return (fftflow_listener){hear, log};
}
