/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Whole streams from memory to memory, tail included, and the copies that bound them. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "gpu.h"

#define CHECKED_VALUES 300
/* Each of these is a sum over a whole channel. */
#define CHECKED_DENSITIES 10
#define MOST_THREADS 64

typedef struct area {
    fftflow_buffer *pinned;
    void *host;
    void *data; /* what the chain is given */
    size_t size;
} area;

static area new_area(memory_kind memory, const options *with, const fftflow_stream *stream,
                     uint64_t frames)
{
    area made = {.size = frames * fftflow_stream_frame_size(stream)};

    if (memory == MEMORY_PINNED) {
        require(fftflow_buffer_new(with->device, stream, frames, &made.pinned));
        require(fftflow_buffer_map_writable(made.pinned, &made.host));
    } else {
        made.host = allocate(made.size);
    }
    made.data =
        memory == MEMORY_DEVICE && is_gpu(with->device) ? gpu_allocate(made.size) : made.host;
    return made;
}

static void free_area(area *old)
{
    if (old->data != old->host)
        gpu_free(old->data);
    if (!old->pinned)
        free(old->host);
    fftflow_buffer_unref(old->pinned);
}

static void fill_input(const area *in, fftflow_format format)
{
    if (format == FFTFLOW_S16) {
        for (size_t i = 0; i < in->size / sizeof(int16_t); i++)
            ((int16_t *)in->host)[i] = (int16_t)(input_value(i, format) * 32768);
    } else if (format == FFTFLOW_U8) {
        for (size_t i = 0; i < in->size; i++)
            ((uint8_t *)in->host)[i] = (uint8_t)(input_value(i, format) * 128 + 128);
    } else {
        for (size_t i = 0; i < in->size / sizeof(float); i++)
            ((float *)in->host)[i] = input_value(i, format);
    }
    if (in->data != in->host)
        gpu_copy(in->data, in->host, in->size);
}

static void check_output(const workload *work, const area *output, uint64_t frames, result *out)
{
    const bool is_s16 = work->format == FFTFLOW_S16;
    const uint64_t width = output->size / frames / (is_s16 ? sizeof(int16_t) : sizeof(float));
    const bool is_average = work->job == JOB_PSD || work->job >= JOB_BANDS_PSD;
    const uint64_t checked = is_average ? CHECKED_DENSITIES : CHECKED_VALUES;
    error_sum sum = {0};

    if (output->data != output->host)
        gpu_copy(output->host, output->data, output->size);
    for (uint64_t i = 0; i < checked; i++) {
        const uint64_t frame = i * (frames - 1) / (checked - 1);
        const uint64_t column = i * 7919 % width;
        const uint64_t index = frame * width + column;

        check_value(work, frame, column,
                    is_s16 ? ((const int16_t *)output->host)[index] / 32768.0
                           : ((const float *)output->host)[index],
                    &sum);
    }
    add_error(work, sum, out);
}

static double time_stream(fftflow_chain *chain, const fftflow_span *span)
{
    uint64_t frames = 0;

    require(fftflow_chain_reset(chain));

    const double start = seconds_now();
    require(fftflow_chain_process(chain, span, &frames));
    if (span->on_device && is_gpu(fftflow_chain_get_info(chain)->device))
        gpu_wait();
    return seconds_now() - start;
}

/* Copies and runs take turns, so that both meet the same machine. Turn 0 warms up. */
static void time_turns(const workload *work, const options *with, fftflow_chain *chain,
                       const fftflow_span *span, size_t input_size, result *out)
{
    const bool has_link = work->memory == MEMORY_PINNED && is_gpu(with->device);
    const bool reduces = work->job != JOB_CONVOLVE && work->job != JOB_ROUND_TRIP;
    const size_t turns = (size_t)with->repeats;
    double *seconds = allocate((turns + 1) * sizeof *seconds);
    double *copies = allocate((turns + 1) * sizeof *copies);

    for (size_t turn = 0; turn <= turns; turn++) {
        if (has_link)
            copies[turn] = gpu_copy_rate(span->input, reduces ? NULL : span->output, input_size);
        seconds[turn] = time_stream(chain, span);
    }

    const double median = quantile(seconds + 1, turns, 0.5);
    add_figure(out, "gsamples_per_second", (double)(work->frames * work->channels) / median * 1e-9);
    add_figure(out, "spread", (seconds[turns] - seconds[1]) / median);
    if (has_link) {
        const double copy = quantile(copies + 1, turns, 0.5);
        add_figure(out, "copy_gb_per_second", copy * 1e-9);
        add_figure(out, "share_of_copy", (double)input_size / median / copy);
    }
    free(copies);
    free(seconds);
}

void measure_throughput(const workload *work, const options *with, result *out)
{
    const bool is_resident = work->memory == MEMORY_DEVICE;
    const size_t free_before = is_gpu(with->device) ? gpu_free_memory() : 0;
    fftflow_chain *chain =
        make_chain(work, with, is_resident ? FFTFLOW_PACE_RESIDENT : FFTFLOW_PACE_BULK);
    const size_t free_after = is_gpu(with->device) ? gpu_free_memory() : 0;
    const fftflow_chain_info *info = fftflow_chain_get_info(chain);
    const uint64_t frames = fftflow_chain_count_output(chain, work->frames);
    area input = new_area(work->memory, with, &info->input, work->frames);
    area output = new_area(work->memory, with, &info->output, frames);
    const fftflow_span span = {input.data, work->frames, output.data, frames, true, is_resident};
    fftflow_chain_stats stats;

    fill_input(&input, work->format);
    /* NaN, so that the check sees a value that was never written. */
    memset(output.host, 0xff, output.size);
    if (output.data != output.host)
        gpu_copy(output.data, output.host, output.size);
    time_turns(work, with, chain, &span, input.size, out);
    check_output(work, &output, frames, out);
    fftflow_chain_get_stats(chain, &stats);
    if (is_gpu(with->device)) {
        add_figure(out, "gpu_mb", ((double)free_before - (double)free_after) * 1e-6);
        add_figure(out, "down_mb", (double)stats.bytes_down / (with->repeats + 1) * 1e-6);
        add_figure(out, "pinned_mb", (double)stats.pinned_bytes * 1e-6);
    }
    fftflow_chain_free(chain);
    free_area(&output);
    free_area(&input);
}

typedef struct copy_share {
    pthread_t thread;
    void *to;
    const void *from;
    size_t size;
} copy_share;

static void *copy_share_main(void *argument)
{
    const copy_share *share = argument;

    return memcpy(share->to, share->from, share->size);
}

static double threaded_copy_rate(const area *to, const area *from, size_t threads)
{
    const size_t size = from->size / threads;
    copy_share shares[MOST_THREADS];
    size_t started = 0;
    const double start = seconds_now();

    for (; started < threads; started++) {
        copy_share *share = &shares[started];
        *share = (copy_share){.to = (char *)to->host + started * size,
                              .from = (const char *)from->host + started * size,
                              .size = size};
        if (pthread_create(&share->thread, NULL, copy_share_main, share) != 0)
            break;
    }
    for (size_t i = 0; i < started; i++)
        pthread_join(shares[i].thread, NULL);
    return (double)(size * started) / (seconds_now() - start);
}

void measure_copies(const workload *work, const options *with, result *out)
{
    const fftflow_stream stream = {.format = FFTFLOW_F32, .channels = work->channels, .rate = RATE};
    const size_t threads = fftflow_device_get_info(with->device)->threads;
    const size_t turns = (size_t)with->repeats;
    area ordinary = new_area(MEMORY_ORDINARY, with, &stream, work->frames);
    area source = new_area(MEMORY_PINNED, with, &stream, work->frames);
    area sink = new_area(MEMORY_PINNED, with, &stream, work->frames);
    double *rates = allocate(turns * sizeof *rates);

    fill_input(&ordinary, FFTFLOW_F32);
    memset(source.host, 0, source.size);
    for (size_t turn = 0; turn < turns; turn++)
        rates[turn] =
            threaded_copy_rate(&source, &ordinary, threads < MOST_THREADS ? threads : MOST_THREADS);
    add_figure(out, "memcpy_gb_per_second", quantile(rates, turns, 0.5) * 1e-9);
    for (int both_ways = 0; is_gpu(with->device) && both_ways < 2; both_ways++) {
        for (size_t turn = 0; turn < turns; turn++)
            rates[turn] = gpu_copy_rate(source.host, both_ways ? sink.host : NULL, source.size);
        add_figure(out, both_ways ? "copy_gb_per_second" : "upload_gb_per_second",
                   quantile(rates, turns, 0.5) * 1e-9);
    }
    free(rates);
    free_area(&sink);
    free_area(&source);
    free_area(&ordinary);
}
