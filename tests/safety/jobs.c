/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "safety/jobs.h"

#include <stdio.h>

#define MOST_ARRAY_VALUES 4096
#define SLOT_FRAMES 200
#define SPECTRUM_SLOT_FRAMES 8

#define TRY(call)                                                                                  \
    do {                                                                                           \
        const fftflow_status tried_ = (call);                                                      \
        if (tried_ < 0)                                                                            \
            return tried_;                                                                         \
    } while (0)

static const fftflow_stream stereo = {.format = FFTFLOW_F64, .channels = 2, .rate = RATE};
static const fftflow_stream spectrum = {FFTFLOW_SPECTRUM, FFTFLOW_F64,    2,        RATE,
                                        .bins = 16,       .fft_size = 30, .hop = 10};

static fftflow_status make_array(const char *text, fftflow_array **array)
{
    static double data[MOST_ARRAY_VALUES];
    const uint64_t columns = *text == '=' ? 1 : *text == '^' ? 14 : 2;
    const fftflow_array_info info = {.data = data,
                                     .format = FFTFLOW_F64,
                                     .shape = {strtoull(text + 1, NULL, 10), columns},
                                     .rate = *text == '~' ? 2 * RATE : 0};
    uint32_t state = (uint32_t)info.shape[0];

    for (uint64_t i = 0; i < info.shape[0] * info.shape[1]; i++) {
        state = state * 1664525 + 1013904223;
        data[i] = (state >> 8) * 0x1p-24 - 0.5;
    }
    return fftflow_array_new(&info, array);
}

static fftflow_status set(fftflow_stage *stage, const char *name, const char *text)
{
    fftflow_array *array = NULL;

    if (!strchr("#~=^", *text))
        return fftflow_stage_set_text(stage, name, text, NULL);
    TRY(make_array(text, &array));

    const fftflow_status status = strcmp(name, "path") == 0
                                      ? fftflow_stage_set_path(stage, 1, 0, array)
                                      : fftflow_stage_set_array(stage, name, array);
    fftflow_array_unref(array);
    return status;
}

static fftflow_status make_stage(const char *words, fftflow_stage **stage)
{
    char name[32];
    char text[64];
    int length = 0;

    if (sscanf(words, "%31s%n", name, &length) != 1)
        return FFTFLOW_ERROR_INVALID;
    TRY(fftflow_stage_new(name, stage));
    for (words += length; sscanf(words, "%31s %63s%n", name, text, &length) == 2; words += length)
        TRY(set(*stage, name, text));
    return FFTFLOW_OK;
}

static fftflow_status make_from_text(const fftflow_chain_settings *settings, const char *text,
                                     fftflow_chain **chain)
{
    fftflow_graph *graph = NULL;

    TRY(fftflow_graph_parse(text, NULL, &graph));

    const fftflow_status status = fftflow_chain_new_from_graph(settings, graph, chain);
    fftflow_graph_free(graph);
    return status;
}

static fftflow_status make_chain(job_run *run)
{
    const job *work = run->job;
    const bool is_pair = work->way == BY_PAIR;
    fftflow_chain_settings settings = work->settings;
    fftflow_stage *stages[JOB_STAGES] = {NULL};
    fftflow_status status = FFTFLOW_OK;
    uint64_t count = 0;

    settings.input = is_pair ? spectrum : stereo;
    settings.second_input = is_pair ? &spectrum : NULL;
    settings.slot_frames = is_pair ? SPECTRUM_SLOT_FRAMES : SLOT_FRAMES;
    settings.precision = run->precision;
    settings.output_format = FFTFLOW_F64;
    settings.device = run->device;
    for (; status == FFTFLOW_OK && work->stages[count]; count++)
        status = make_stage(work->stages[count], &stages[count]);
    if (status == FFTFLOW_OK)
        status = work->graph ? make_from_text(&settings, work->graph, &run->chain)
                             : fftflow_chain_new(&settings, stages, count, &run->chain);
    for (int i = 0; i < JOB_STAGES; i++)
        fftflow_stage_free(stages[i]);
    return status;
}

static size_t width_of(const fftflow_stream *stream)
{
    return fftflow_stream_frame_size(stream) / sizeof(double);
}

static uint64_t half_frames(const job_run *run)
{
    return JOB_INPUT_VALUES / 2 / width_of(&fftflow_chain_get_info(run->chain)->input);
}

fftflow_status job_open(job_run *run)
{
    if (run->job->way >= BY_TRANSFORM)
        return FFTFLOW_OK;
    TRY(make_chain(run));
    if (run->job->change)
        TRY(make_stage(run->job->change, &run->change));
    if (run->job->way != BY_BUFFER && run->job->way != BY_PAIR)
        return FFTFLOW_OK;
    return fftflow_buffer_new(run->device, &fftflow_chain_get_info(run->chain)->input,
                              half_frames(run), &run->buffer);
}

static void drop_held(job_run *run)
{
    while (run->held_count > 0)
        fftflow_buffer_unref(run->held[--run->held_count]);
}

/* Buffers go last, to show that they outlive their chain. */
void job_close(job_run *run)
{
    fftflow_chain_free(run->chain);
    fftflow_stage_free(run->change);
    fftflow_buffer_unref(run->buffer);
    drop_held(run);
}

static fftflow_status streamed(job_run *run, fftflow_status status)
{
    run->chain_has_failed |= status < 0;
    return status;
}

static bool tries_again(const job_run *run, fftflow_status status)
{
    return status < 0 && run->retries && run->retries(status);
}

static size_t output_width(const job_run *run)
{
    return width_of(&fftflow_chain_get_info(run->chain)->output);
}

static void keep(job_run *run, const void *data, size_t count)
{
    if (run->output_count + count > JOB_OUTPUT_VALUES)
        abort();
    memcpy(run->output + run->output_count, data, count * sizeof(double));
    run->output_count += count;
}

static fftflow_status receive(job_run *run)
{
    for (;;) {
        fftflow_buffer *result = NULL;
        const void *data = NULL;
        fftflow_status status = streamed(run, fftflow_chain_receive(run->chain, &result));

        if (status != FFTFLOW_OK)
            return status;
        run->held[run->held_count++] = result;
        do
            status = fftflow_buffer_map(result, &data);
        while (tries_again(run, status));
        TRY(status);
        keep(run, data, fftflow_buffer_get_frames(result) * output_width(run));
        if (run->job->way != BY_HOLDING)
            drop_held(run);
    }
}

static fftflow_status send_rest(job_run *run, const double *input, uint64_t done, uint64_t *taken)
{
    const uint64_t frames = half_frames(run) - done;

    if (run->job->way == BY_BUFFER)
        return fftflow_chain_send_buffer(run->chain, run->buffer, done, frames, taken);
    if (run->job->way == BY_PAIR)
        return fftflow_chain_send_pair(run->chain, &(fftflow_source){run->buffer, NULL, done},
                                       &(fftflow_source){NULL, run->input, done + 1}, frames,
                                       taken);
    return fftflow_chain_send(run->chain, input + done * stereo.channels, frames, taken);
}

static fftflow_status send_half(job_run *run, const double *input, bool is_last)
{
    void *room = NULL;

    if (run->buffer) {
        TRY(fftflow_buffer_map_writable(run->buffer, &room));
        memcpy(room, input, JOB_INPUT_VALUES / 2 * sizeof *input);
    }
    for (uint64_t done = 0, taken = 0; done < half_frames(run); done += taken) {
        TRY(streamed(run, send_rest(run, input, done, &taken)));
        TRY(receive(run));
    }
    TRY(streamed(run, (is_last ? fftflow_chain_finish : fftflow_chain_collect)(run->chain)));
    return receive(run);
}

static fftflow_status process_half(job_run *run, const double *input, bool is_last)
{
    const fftflow_span span = {input, half_frames(run), run->output + run->output_count,
                               (JOB_OUTPUT_VALUES - run->output_count) / output_width(run),
                               is_last};
    uint64_t frames = 0;

    TRY(streamed(run, fftflow_chain_process(run->chain, &span, &frames)));
    run->output_count += frames * output_width(run);
    return FFTFLOW_OK;
}

static fftflow_status play_half(job_run *run, const double *input)
{
    const uint64_t block = fftflow_chain_get_info(run->chain)->block_frames;

    for (uint64_t done = 0; done < half_frames(run); done += block) {
        TRY(streamed(run, fftflow_chain_process_block(run->chain, input + done * stereo.channels,
                                                      run->output + run->output_count)));
        run->output_count += block * output_width(run);
    }
    return FFTFLOW_OK;
}

static void keep_array(job_run *run, const fftflow_array *array)
{
    const fftflow_array_info *info = fftflow_array_get_info(array);

    keep(run, info->data, info->shape[0] * info->shape[1] * (info->is_complex ? 2 : 1));
}

static fftflow_status compute_whole(job_run *run, const double *input, bool is_2d)
{
    const fftflow_array_info info = {input, FFTFLOW_F64, .shape = {48, 2}};
    const fftflow_transform_settings transform = {is_2d, .device = run->device};
    const fftflow_deconvolve_settings deconvolve = {.precision = FFTFLOW_F64,
                                                    .device = run->device};
    fftflow_array *arrays[3] = {NULL};
    fftflow_status status = fftflow_array_new(&info, &arrays[0]);

    if (status == FFTFLOW_OK)
        status = make_array("=46", &arrays[1]);
    if (status == FFTFLOW_OK)
        status = run->job->way == BY_TRANSFORM
                     ? fftflow_transform(&transform, arrays[0], &arrays[2])
                     : fftflow_deconvolve(&deconvolve, arrays[0], arrays[1], &arrays[2]);
    if (status == FFTFLOW_OK)
        keep_array(run, arrays[2]);
    for (int i = 0; i < COUNT(arrays); i++)
        fftflow_array_unref(arrays[i]);
    return status;
}

fftflow_status job_stream(job_run *run, int half)
{
    const double *input = run->input + half * JOB_INPUT_VALUES / 2;

    if (run->job->way == BY_DECONVOLVING && half)
        return FFTFLOW_OK;
    if (run->job->way >= BY_TRANSFORM)
        return compute_whole(run, input, half);
    if (run->job->way == BY_SPAN)
        TRY(process_half(run, input, half));
    else if (run->job->way == BY_BLOCK)
        TRY(play_half(run, input));
    else
        TRY(send_half(run, input, half));
    return half ? streamed(run, fftflow_chain_reset(run->chain)) : FFTFLOW_OK;
}

fftflow_status job_change(job_run *run)
{
    fftflow_status status = FFTFLOW_OK;

    if (!run->change)
        return FFTFLOW_OK;
    do
        status = fftflow_chain_update(run->chain, run->job->changed, run->change);
    while (tries_again(run, status));
    return status;
}

fftflow_status job_do(job_run *run)
{
    TRY(job_open(run));
    TRY(job_stream(run, 0));
    TRY(job_change(run));
    return job_stream(run, 1);
}
