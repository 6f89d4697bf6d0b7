/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Sends a tone through fftflowconvolve from an appsrc, swaps the filter twice while it plays, and
 * prints the level that comes out of an appsink.
 */
#include <gst/app/app.h>
#include <math.h>

#define RATE 48000
#define FRAMES (RATE / 5)

static void push_tone(GstAppSrc *source)
{
    float *samples = g_new(float, FRAMES);

    for (int i = 0; i < FRAMES; i++)
        samples[i] = (float)sin(2 * G_PI * 1000 * i / RATE);
    gst_app_src_push_buffer(source, gst_buffer_new_wrapped(samples, FRAMES * sizeof *samples));
}

/* Reads FRAMES frames, and gives the peak of their second half, where the crossfade is over. */
static gboolean pull_peak(GstAppSink *sink, float *peak)
{
    *peak = 0;
    for (gsize seen = 0; seen < FRAMES;) {
        g_autoptr(GstSample) sample = gst_app_sink_try_pull_sample(sink, 30 * GST_SECOND);
        GstMapInfo map;

        if (!sample || !gst_buffer_map(gst_sample_get_buffer(sample), &map, GST_MAP_READ))
            return FALSE;
        for (gsize i = 0; i < map.size / sizeof(float); i++)
            if (seen++ >= FRAMES / 2)
                *peak = fmaxf(*peak, ((const float *)map.data)[i]);
        gst_buffer_unmap(gst_sample_get_buffer(sample), &map);
    }
    return TRUE;
}

static void print_error(GstElement *pipeline)
{
    g_autoptr(GstBus) bus = gst_element_get_bus(pipeline);
    g_autoptr(GstMessage) message = gst_bus_pop_filtered(bus, GST_MESSAGE_ERROR);
    g_autoptr(GError) error = NULL;

    if (message)
        gst_message_parse_error(message, &error, NULL);
    g_printerr("%s\n", error ? error->message : "no sound came out");
}

int main(int argc, char **argv)
{
    static const char *const filters[] = {"1", "0,0,0.5", "-0.25"};
    g_autoptr(GError) error = NULL;
    float peak = 0;

    gst_init(&argc, &argv);

    g_autoptr(GstElement) pipeline = gst_parse_launch(
        "appsrc name=source format=time "
        "caps=audio/x-raw,format=F32LE,layout=interleaved,rate=48000,"
        "channels=1 ! fftflowconvolve name=filter low-latency=true block-size=128 max-taps=64 ! "
        "appsink name=sink sync=false",
        &error);
    if (error) {
        g_printerr("%s\n", error->message);
        return 1;
    }

    g_autoptr(GstElement) source = gst_bin_get_by_name(GST_BIN(pipeline), "source");
    g_autoptr(GstElement) filter = gst_bin_get_by_name(GST_BIN(pipeline), "filter");
    g_autoptr(GstElement) sink = gst_bin_get_by_name(GST_BIN(pipeline), "sink");

    /* The element needs a filter when the caps arrive, which may be before the first buffer. */
    g_object_set(filter, "taps", filters[0], NULL);

    gboolean ok = gst_element_set_state(pipeline, GST_STATE_PLAYING) != GST_STATE_CHANGE_FAILURE;
    for (gsize i = 0; ok && i < G_N_ELEMENTS(filters); i++) {
        /* The filter is prepared on this thread. Set "ir" in the same way to load a file. */
        if (i > 0)
            g_object_set(filter, "taps", filters[i], NULL);
        push_tone(GST_APP_SRC(source));
        ok = pull_peak(GST_APP_SINK(sink), &peak);
        if (ok)
            g_print("taps=%s gives a peak of %.2f\n", filters[i], peak);
    }
    if (!ok)
        print_error(pipeline);
    gst_element_set_state(pipeline, GST_STATE_NULL);
    return ok ? 0 : 1;
}
