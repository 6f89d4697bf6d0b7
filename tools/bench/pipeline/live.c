/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A live source, STFT, inverse and convolution, a queue, and a sink that keeps time.
 *
 * A buffer is due at its running time plus the pipeline's latency. That is the sum of the source's
 * buffer, the elements' blocks, and the sink's processing deadline, which is the one allowance for
 * all computing. A buffer that comes any later is late.
 *
 * Each is timed twice: when it is `ready` in host memory, and at the `sink`. The sink takes a
 * buffer only once the one before it is due, so its margin is at most a buffer's length, and a sink
 * that wakes late loses it.
 */
#include <gst/base/gstbasesink.h>
#include <unistd.h>

#include "../gpu.h"
#include "pipeline.h"

#define BUFFER_FRAMES 480
#define WARM_UP_SHARE 0.05
#define WATCH_INTERVAL (250 * GST_MSECOND)

typedef struct {
    guint64 buffers;
    guint64 late;
    guint64 late_after_warm_up;
    GstClockTimeDiff worst_margin;
    GstClockTimeDiff worst_margin_after_warm_up;
} Arrivals;

/* In bytes, from the end of the warm-up to that of the input. */
typedef struct {
    guint readings;
    gint64 first;
    gint64 last;
    gint64 most;
} Gauge;

typedef struct {
    Signal signal;
    Probes probes;
    GstElement *pipeline;
    GstBaseSink *sink;
    GstClockTime warm_up;
    Arrivals ready;
    Arrivals at_sink;
    Gauge host;
    Gauge device;
} Live;

/* The segment starts at 0, so a timestamp is a running time. */
static void note_arrival(const Live *live, Arrivals *arrivals, const GstBuffer *buffer)
{
    const GstClockTime now = gst_element_get_current_running_time(GST_ELEMENT(live->sink));
    const GstClockTimeDiff margin =
        GST_CLOCK_DIFF(now, GST_BUFFER_PTS(buffer) + gst_base_sink_get_latency(live->sink));

    arrivals->buffers++;
    arrivals->late += margin < 0;
    arrivals->worst_margin = MIN(arrivals->worst_margin, margin);
    if (GST_BUFFER_PTS(buffer) >= live->warm_up) {
        arrivals->late_after_warm_up += margin < 0;
        arrivals->worst_margin_after_warm_up = MIN(arrivals->worst_margin_after_warm_up, margin);
    }
}

static GstPadProbeReturn on_ready(G_GNUC_UNUSED GstPad *pad, GstPadProbeInfo *info, gpointer user)
{
    Live *live = user;

    if (GST_BUFFER_PTS(info->data) !=
        gst_util_uint64_scale_round(live->probes.frames, GST_SECOND, RATE))
        die("a buffer has the wrong timestamp");
    probes_take(&live->probes, &live->signal, info->data);
    note_arrival(live, &live->ready, info->data);
    return GST_PAD_PROBE_OK;
}

static GstPadProbeReturn on_sink(G_GNUC_UNUSED GstPad *pad, GstPadProbeInfo *info, gpointer user)
{
    Live *live = user;

    note_arrival(live, &live->at_sink, info->data);
    return GST_PAD_PROBE_OK;
}

static gint64 resident_bytes(void)
{
    g_autofree gchar *text = NULL;

    if (!g_file_get_contents("/proc/self/statm", &text, NULL, NULL))
        die("cannot read /proc/self/statm");

    gchar *resident = NULL;
    g_ascii_strtoll(text, &resident, 10);
    return g_ascii_strtoll(resident, NULL, 10) * sysconf(_SC_PAGESIZE);
}

/* The driver's figure for the whole card, so it counts other processes too. */
static gint64 device_bytes(const fftflow_device *device)
{
    return (gint64)fftflow_device_get_info(device)->memory_bytes - (gint64)gpu_free_memory();
}

static void read_gauge(Gauge *gauge, gint64 bytes)
{
    if (gauge->readings++ == 0)
        gauge->first = bytes;
    gauge->last = bytes;
    gauge->most = MAX(gauge->most, bytes);
}

static void make_pipeline(Live *live)
{
    g_autofree gchar *line = g_strdup_printf(
        "fftflowstft name=first fft-size=1024 hop=256 ! fftflowistft ! fftflowconvolve ir=\"%s\" ! "
        "queue name=queue ! fakesink name=sink sync=true async=false enable-last-sample=false",
        live->signal.filter_path);
    GError *error = NULL;

    live->pipeline = gst_parse_launch(line, &error);
    if (error)
        die(error->message);

    GstBin *bin = GST_BIN(live->pipeline);
    GstElement *source = paced_source_new(&live->signal, BUFFER_FRAMES);
    g_autoptr(GstElement) first = gst_bin_get_by_name(bin, "first");
    g_autoptr(GstElement) queue = gst_bin_get_by_name(bin, "queue");

    live->sink = GST_BASE_SINK(gst_bin_get_by_name(bin, "sink"));
    if (!gst_bin_add(bin, source) || !gst_element_link(source, first))
        die("cannot link the source");
    gst_pad_add_probe(queue->sinkpads->data, GST_PAD_PROBE_TYPE_BUFFER, on_ready, live, NULL);
    gst_pad_add_probe(GST_BASE_SINK_PAD(live->sink), GST_PAD_PROBE_TYPE_BUFFER, on_sink, live,
                      NULL);
}

/* The elements make their plans when they get caps, which a live source sends while paused. */
static void start(Live *live)
{
    gst_element_set_state(live->pipeline, GST_STATE_PAUSED);
    while (!gst_pad_has_current_caps(GST_BASE_SINK_PAD(live->sink)))
        watch_bus(live->pipeline, 10 * GST_MSECOND);
    gst_element_set_state(live->pipeline, GST_STATE_PLAYING);
}

static void watch_memory(Live *live, const Options *with)
{
    while (!watch_bus(live->pipeline, WATCH_INTERVAL)) {
        const GstClockTime now = gst_element_get_current_running_time(GST_ELEMENT(live->sink));

        if (now < live->warm_up || now >= (guint64)with->seconds * GST_SECOND)
            continue;
        read_gauge(&live->host, resident_bytes());
        if (is_gpu(with->device))
            read_gauge(&live->device, device_bytes(with->device));
    }
}

static void print_arrivals(const char *name, const Arrivals *arrivals)
{
    g_print("\"%s\": {\"buffers\": %" G_GUINT64_FORMAT ", \"late\": %" G_GUINT64_FORMAT
            ", \"worst_margin_ms\": %.2f, \"late_after_warm_up\": %" G_GUINT64_FORMAT
            ", \"worst_margin_after_warm_up_ms\": %.2f}, ",
            name, arrivals->buffers, arrivals->late, (double)arrivals->worst_margin / 1e6,
            arrivals->late_after_warm_up, (double)arrivals->worst_margin_after_warm_up / 1e6);
}

static void print_gauge(const char *name, const Gauge *gauge)
{
    if (gauge->readings > 0)
        g_print("\"%s\": {\"after_warm_up\": %.2f, \"at_end\": %.2f, \"most\": %.2f}, ", name,
                (double)gauge->first / 1e6, (double)gauge->last / 1e6, (double)gauge->most / 1e6);
}

static void report(const Live *live, const Case *what, const Options *with)
{
    const double error = probes_check(&live->probes, 1, &live->signal);

    g_print("{\"case\": \"%s\", \"backend\": \"%s\", \"channels\": %u, \"taps\": %u, "
            "\"seconds\": %d, \"warm_up_s\": %.3g, \"buffer_ms\": %.3g, \"latency_ms\": %.2f, "
            "\"processing_deadline_ms\": %.3g, ",
            what->name, fftflow_device_get_info(with->device)->backend, what->channels, what->taps,
            with->seconds, (double)live->warm_up / 1e9, 1e3 * BUFFER_FRAMES / RATE,
            (double)gst_base_sink_get_latency(live->sink) / 1e6,
            (double)gst_base_sink_get_processing_deadline(live->sink) / 1e6);
    print_arrivals("ready", &live->ready);
    print_arrivals("sink", &live->at_sink);
    print_gauge("host_resident_mb", &live->host);
    print_gauge("whole_device_mb", &live->device);
    g_print("\"error\": %.2g}\n", error);
}

void measure_live(const Case *what, const Options *with)
{
    const Arrivals none = {.worst_margin = G_MAXINT64, .worst_margin_after_warm_up = G_MAXINT64};
    Live live = {
        .signal = {what->channels, what->taps, (guint64)with->seconds * RATE, G_MAXUINT64},
        .probes.wanted = MOST_PROBES,
        .warm_up = (GstClockTime)(WARM_UP_SHARE * with->seconds * GST_SECOND),
        .ready = none,
        .at_sink = none,
    };

    signal_make_filter(&live.signal);
    make_pipeline(&live);
    start(&live);
    watch_memory(&live, with);
    report(&live, what, with);
    gst_element_set_state(live.pipeline, GST_STATE_NULL);
    gst_object_unref(live.sink);
    gst_object_unref(live.pipeline);
    signal_clear(&live.signal);
}
