/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The elements between an appsrc and a sink that maps each result. One pipeline plays a minute of
 * input over and over; each such lap but the first is timed at the sink. Many pipelines at once are
 * timed whole, start-up included.
 */
#include <gst/app/gstappsrc.h>

#include "../gpu.h"
#include "pipeline.h"

#define MOST_LAPS 32
#define PIECE_FRAMES ((guint64)65536)

typedef struct {
    Case what;
    Signal signal;
    guint ring_pieces; /* the input repeats after these, which no cache holds */
    guint lap_pieces;
    guint laps;
    GPtrArray *ring;
} Job;

typedef struct {
    const Job *job;
    Probes *probes;
    GstElement *pipeline;
    GstAppSrc *source;
    guint lap;
    gint64 lap_time[MOST_LAPS];
    guint64 lap_frames[MOST_LAPS];
} Run;

static GstAllocator *pinned_allocator(const Run *run)
{
    g_autoptr(GstCaps) caps = gst_app_src_get_caps(run->source);
    g_autoptr(GstQuery) query = gst_query_new_allocation(caps, FALSE);
    GstAllocator *allocator = NULL;

    if (!gst_pad_peer_query(GST_BASE_SRC_PAD(run->source), query))
        die("no allocator is offered");
    gst_query_parse_nth_allocation_param(query, 0, &allocator, NULL);
    return allocator;
}

static void make_ring(Job *job, const Run *run)
{
    g_autoptr(GstAllocator) allocator = job->what.is_pinned ? pinned_allocator(run) : NULL;
    const gsize size = PIECE_FRAMES * job->what.channels * sizeof(float);

    job->ring = g_ptr_array_new_with_free_func((GDestroyNotify)gst_mini_object_unref);
    for (gsize piece = 0; piece < job->ring_pieces; piece++) {
        GstBuffer *buffer = gst_buffer_new_allocate(allocator, size, NULL);

        signal_fill(&job->signal, buffer, piece * PIECE_FRAMES);
        g_ptr_array_add(job->ring, buffer);
    }
}

static GstPadProbeReturn take_result(G_GNUC_UNUSED GstPad *pad, GstPadProbeInfo *info,
                                     gpointer user)
{
    Run *run = user;
    const Job *job = run->job;

    probes_take(run->probes, &job->signal, info->data);
    if (run->lap < job->laps &&
        run->probes->frames >= (run->lap + 1) * PIECE_FRAMES * job->lap_pieces) {
        run->lap_time[run->lap] = g_get_monotonic_time();
        run->lap_frames[run->lap++] = run->probes->frames;
    }
    return GST_PAD_PROBE_OK;
}

static void start_run(Run *run, Probes *probes, const Job *job)
{
    g_autofree gchar *caps = signal_caps(&job->signal);
    g_autofree gchar *elements =
        job->what.taps
            ? g_strdup_printf("fftflowconvolve name=first ir=\"%s\"", job->signal.filter_path)
            : g_strdup("fftflowstft name=first fft-size=1024 hop=256 ! fftflowistft");
    g_autofree gchar *line = g_strdup_printf("appsrc name=source format=time max-bytes=0 caps=%s ! "
                                             "%s ! fakesink name=sink enable-last-sample=false",
                                             caps, elements);
    GError *error = NULL;

    probes->wanted = job->what.pipelines > 1 ? 4 : MOST_PROBES;
    *run = (Run){.job = job, .probes = probes, .pipeline = gst_parse_launch(line, &error)};
    if (error)
        die(error->message);
    run->source = GST_APP_SRC(gst_bin_get_by_name(GST_BIN(run->pipeline), "source"));

    g_autoptr(GstElement) sink = gst_bin_get_by_name(GST_BIN(run->pipeline), "sink");
    gst_pad_add_probe(GST_ELEMENT(sink)->sinkpads->data, GST_PAD_PROBE_TYPE_BUFFER, take_result,
                      run, NULL);
    gst_element_set_state(run->pipeline, GST_STATE_PLAYING);
    watch_bus(run->pipeline, 0);
}

static void send_input(const Run *run)
{
    const Job *job = run->job;

    for (guint i = 0; i < job->lap_pieces * job->laps; i++)
        gst_app_src_push_buffer(run->source,
                                gst_buffer_copy(job->ring->pdata[i % job->ring_pieces]));
    gst_app_src_end_of_stream(run->source);
}

static void report(const Job *job, const Run *runs, gint64 microseconds, double error)
{
    g_autoptr(GstElement) first = gst_bin_get_by_name(GST_BIN(runs->pipeline), "first");
    g_autoptr(GstStructure) stats = NULL;
    const double channels = (double)job->what.channels * job->what.pipelines;
    double rates[MOST_LAPS] = {channels * (double)job->signal.frames / (double)microseconds / 1e3};
    const guint count = MAX(runs->lap, 2) - 1;

    for (guint i = 1; i < runs->lap; i++)
        rates[i - 1] = channels * (double)(runs->lap_frames[i] - runs->lap_frames[i - 1]) /
                       (double)MAX(runs->lap_time[i] - runs->lap_time[i - 1], 1) / 1e3;
    g_object_get(first, "stats", &stats, NULL);

    const double median = quantile(rates, count, 0.5);
    g_print("{\"case\": \"%s\", \"backend\": \"%s\", \"pipelines\": %u, \"channels\": %u, "
            "\"taps\": %u, \"runs\": %u, \"gsamples_per_s\": %.4g, \"slowest\": %.4g, "
            "\"fastest\": %.4g, \"gb_per_s\": %.4g, \"seconds\": %.3f, \"error\": %.2g}\n",
            job->what.name, gst_structure_get_string(stats, "backend"), job->what.pipelines,
            job->what.channels, job->what.taps, count, median, rates[0], rates[count - 1],
            median * sizeof(float), (double)microseconds / 1e6, error);
}

static Job plan_job(const Case *what, const Options *with)
{
    Job job = {.what = *what, .ring_pieces = 16, .lap_pieces = 44};

    job.laps = what->pipelines > 1 ? 1 : is_gpu(with->device) ? 16 : 4;
    if (with->is_quick) {
        job.ring_pieces = 3;
        job.lap_pieces = 2;
        job.laps = MIN(job.laps, 3);
    }
    job.signal = (Signal){.channels = what->channels,
                          .taps = what->taps,
                          .frames = PIECE_FRAMES * job.lap_pieces * job.laps,
                          .period = PIECE_FRAMES * job.ring_pieces};
    return job;
}

void measure_laps(const Case *what, const Options *with)
{
    g_autofree Run *runs = g_new0(Run, what->pipelines);
    g_autofree Probes *probes = g_new0(Probes, what->pipelines);
    Job job = plan_job(what, with);

    if (what->taps)
        signal_make_filter(&job.signal);
    start_run(runs, probes, &job);
    make_ring(&job, runs);

    const gint64 start = g_get_monotonic_time();
    for (guint i = 1; i < what->pipelines; i++)
        start_run(&runs[i], &probes[i], &job);
    for (guint i = 0; i < what->pipelines; i++)
        send_input(&runs[i]);
    for (guint i = 0; i < what->pipelines; i++)
        while (!watch_bus(runs[i].pipeline, GST_CLOCK_TIME_NONE))
            continue;

    const gint64 microseconds = g_get_monotonic_time() - start;
    report(&job, runs, microseconds, probes_check(probes, what->pipelines, &job.signal));

    for (guint i = 0; i < what->pipelines; i++) {
        gst_element_set_state(runs[i].pipeline, GST_STATE_NULL);
        gst_object_unref(runs[i].source);
        gst_object_unref(runs[i].pipeline);
    }
    g_ptr_array_unref(job.ring);
    signal_clear(&job.signal);
}
