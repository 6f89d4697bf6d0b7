/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The input, and the check of the output. */
#include <glib/gstdio.h>
#include <math.h>

#include "pipeline.h"

#define TOLERANCE 2e-6 /* twice the engine's, as few samples stand for all */

static float noise_at(guint64 index)
{
    guint64 bits = (index + 1) * G_GUINT64_CONSTANT(0x9e3779b97f4a7c15);

    bits = (bits ^ bits >> 32) * G_GUINT64_CONSTANT(0x9e3779b97f4a7c15);
    return (float)(bits >> 40) / 0x1p24F - 0.5F;
}

static float input_at(const Signal *signal, guint64 frame, guint channel)
{
    return frame < signal->frames ? noise_at(frame % signal->period * signal->channels + channel)
                                  : 0;
}

static double expected_at(const Signal *signal, guint64 frame, guint channel)
{
    double sum = 0;

    if (signal->taps == 0)
        return input_at(signal, frame, channel);
    for (guint64 tap = 0; tap < signal->taps && tap <= frame; tap++)
        sum += (double)signal->filter[tap * signal->channels + channel] *
               input_at(signal, frame - tap, channel);
    return sum;
}

void signal_make_filter(Signal *signal)
{
    const gsize count = (gsize)signal->taps * signal->channels;
    const fftflow_write_settings settings = {
        .stream = {.format = FFTFLOW_F32, .channels = signal->channels, .rate = RATE}};
    const gint file = g_file_open_tmp("fftflow-bench-XXXXXX.wav", &signal->filter_path, NULL);
    fftflow_writer *writer = NULL;

    if (file < 0 || !g_close(file, NULL))
        die("cannot make a temporary file");
    signal->filter = g_new(float, count);
    for (gsize i = 0; i < count; i++)
        signal->filter[i] = noise_at(~i) / 64;
    require(fftflow_writer_open(signal->filter_path, &settings, &writer));
    require(fftflow_writer_write(writer, signal->filter, signal->taps));
    require(fftflow_writer_commit(writer, 0));
    fftflow_writer_close(writer);
}

void signal_clear(Signal *signal)
{
    if (signal->filter_path)
        g_unlink(signal->filter_path);
    g_free(signal->filter_path);
    g_free(signal->filter);
}

gchar *signal_caps(const Signal *signal)
{
    return g_strdup_printf("audio/x-raw,format=F32LE,layout=interleaved,rate=%d,channels=%u", RATE,
                           signal->channels);
}

void signal_fill(const Signal *signal, GstBuffer *buffer, guint64 first_frame)
{
    GstMapInfo map;

    if (!buffer || !gst_buffer_map(buffer, &map, GST_MAP_WRITE))
        die("out of memory");
    for (gsize i = 0; i < map.size / sizeof(float); i++)
        ((float *)map.data)[i] = noise_at(first_frame * signal->channels + i);
    gst_buffer_unmap(buffer, &map);
}

static guint64 output_frames(const Signal *signal)
{
    return signal->frames + MAX(signal->taps, 1) - 1;
}

static guint64 frame_of_probe(const Probes *probes, const Signal *signal, guint index)
{
    return (output_frames(signal) - 1) * index / (probes->wanted - 1);
}

static guint channel_of_probe(const Signal *signal, guint index)
{
    return index * 7 % signal->channels;
}

void probes_take(Probes *probes, const Signal *signal, GstBuffer *buffer)
{
    const guint64 first = probes->frames;
    GstMapInfo map;

    if (!gst_buffer_map(buffer, &map, GST_MAP_READ))
        die("cannot map a result");
    probes->frames += map.size / sizeof(float) / signal->channels;
    for (; probes->count < probes->wanted; probes->count++) {
        const guint64 frame = frame_of_probe(probes, signal, probes->count);

        if (frame >= probes->frames)
            break;
        probes->values[probes->count] =
            ((const float *)map.data)[(frame - first) * signal->channels +
                                      channel_of_probe(signal, probes->count)];
    }
    gst_buffer_unmap(buffer, &map);
}

double probes_check(const Probes *probes, guint count, const Signal *signal)
{
    double difference = 0;
    double norm = 0;

    for (guint run = 0; run < count; run++)
        if (probes[run].frames != output_frames(signal))
            die("the output has the wrong length");
    for (guint i = 0; i < probes->wanted; i++) {
        const double expected =
            expected_at(signal, frame_of_probe(probes, signal, i), channel_of_probe(signal, i));

        for (guint run = 0; run < count; run++) {
            difference += pow(probes[run].values[i] - expected, 2);
            norm += pow(expected, 2);
        }
    }

    const double error = sqrt(difference / norm);
    if (!(error <= TOLERANCE))
        die(g_strdup_printf("the results are wrong, by %.2g", error));
    return error;
}
