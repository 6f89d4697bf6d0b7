/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * fftflow-bench-pipeline [--quick] [CASE]...
 *
 * Measures the elements between an appsrc and a sink that maps each result, and prints a line of
 * JSON for each case. One pipeline plays a minute of input over and over; each such lap but the
 * first is timed at the sink. Many pipelines at once are timed whole, start-up included.
 */
#include <fftflow/fftflow.h>
#include <glib/gstdio.h>
#include <gst/app/gstappsrc.h>
#include <math.h>
#include <stdlib.h>

#define RATE 48000
#define MOST_LAPS 32
#define MOST_PROBES 128
#define TOLERANCE 2e-6 /* twice the engine's, as few samples stand for all */

typedef struct {
    const char *name;
    guint pipelines;
    guint channels;
    guint taps; /* 0 for the STFT and back */
    gboolean is_pinned;
} Case;

static const Case cases[] = {
    {"convolve-pinned", 1, 64, 65536, TRUE}, {"convolve-ordinary", 1, 64, 65536, FALSE},
    {"stft-pinned", 1, 64, 0, TRUE},         {"stft-ordinary", 1, 64, 0, FALSE},
    {"many-stereo", 200, 2, 144000, FALSE},
};

typedef struct {
    Case what;
    guint64 piece_frames;
    guint ring_pieces; /* the input repeats after these, which no cache holds */
    guint lap_pieces;
    guint laps;
    float *filter;
    gchar *filter_path;
    GPtrArray *ring;
} Job;

typedef struct {
    guint64 frame;
    guint channel;
    float value;
} Probe;

typedef struct {
    const Job *job;
    GstElement *pipeline;
    GstAppSrc *source;
    guint64 frames_out;
    guint lap;
    gint64 lap_time[MOST_LAPS];
    guint64 lap_frames[MOST_LAPS];
    guint probe_count;
    Probe probes[MOST_PROBES];
} Run;

static G_NORETURN void die(const char *cause)
{
    g_printerr("fftflow-bench-pipeline: %s\n", cause);
    exit(EXIT_FAILURE);
}

static float noise_at(guint64 index)
{
    guint64 bits = (index + 1) * G_GUINT64_CONSTANT(0x9e3779b97f4a7c15);

    bits = (bits ^ bits >> 32) * G_GUINT64_CONSTANT(0x9e3779b97f4a7c15);
    return (float)(bits >> 40) / 0x1p24F - 0.5F;
}

static guint64 input_frames(const Job *job)
{
    return job->piece_frames * job->lap_pieces * job->laps;
}

static guint64 output_frames(const Job *job)
{
    return input_frames(job) + MAX(job->what.taps, 1) - 1;
}

static double input_at(const Job *job, guint64 frame, guint channel)
{
    const guint64 period = job->piece_frames * job->ring_pieces;
    return frame < input_frames(job) ? noise_at(frame % period * job->what.channels + channel) : 0;
}

static double expected_at(const Job *job, guint64 frame, guint channel)
{
    double sum = 0;

    if (job->what.taps == 0)
        return input_at(job, frame, channel);
    for (guint64 tap = 0; tap < job->what.taps && tap <= frame; tap++)
        sum +=
            job->filter[tap * job->what.channels + channel] * input_at(job, frame - tap, channel);
    return sum;
}

static void make_filter(Job *job)
{
    const gsize count = (gsize)job->what.taps * job->what.channels;
    const fftflow_write_settings settings = {
        .stream = {.format = FFTFLOW_F32, .channels = job->what.channels, .rate = RATE}};
    const gint file = g_file_open_tmp("fftflow-bench-XXXXXX.wav", &job->filter_path, NULL);
    fftflow_writer *writer = NULL;

    if (file < 0 || !g_close(file, NULL))
        die("cannot make a temporary file");
    job->filter = g_new(float, count);
    for (gsize i = 0; i < count; i++)
        job->filter[i] = noise_at(~i) / 64;
    if (fftflow_writer_open(job->filter_path, &settings, &writer) != FFTFLOW_OK ||
        fftflow_writer_write(writer, job->filter, job->what.taps) != FFTFLOW_OK ||
        fftflow_writer_commit(writer, 0) != FFTFLOW_OK)
        die(fftflow_last_error());
    fftflow_writer_close(writer);
}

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
    const gsize count = job->piece_frames * job->what.channels;

    job->ring = g_ptr_array_new_with_free_func((GDestroyNotify)gst_mini_object_unref);
    for (gsize piece = 0; piece < job->ring_pieces; piece++) {
        GstBuffer *buffer = gst_buffer_new_allocate(allocator, count * sizeof(float), NULL);
        GstMapInfo map;

        if (!buffer || !gst_buffer_map(buffer, &map, GST_MAP_WRITE))
            die("out of memory");
        for (gsize i = 0; i < count; i++)
            ((float *)map.data)[i] = noise_at(piece * count + i);
        gst_buffer_unmap(buffer, &map);
        g_ptr_array_add(job->ring, buffer);
    }
}

static GstPadProbeReturn take_result(G_GNUC_UNUSED GstPad *pad, GstPadProbeInfo *info,
                                     gpointer user)
{
    Run *run = user;
    const Job *job = run->job;
    const guint channels = job->what.channels;
    const guint probes = job->what.pipelines > 1 ? 4 : MOST_PROBES;
    GstMapInfo map;

    if (!gst_buffer_map(info->data, &map, GST_MAP_READ))
        die("cannot map a result");

    const guint64 end = run->frames_out + map.size / sizeof(float) / channels;
    for (; run->probe_count < probes; run->probe_count++) {
        const guint64 frame = (output_frames(job) - 1) * run->probe_count / (probes - 1);
        const guint channel = run->probe_count * 7 % channels;

        if (frame >= end)
            break;
        run->probes[run->probe_count] =
            (Probe){frame, channel,
                    ((const float *)map.data)[(frame - run->frames_out) * channels + channel]};
    }
    gst_buffer_unmap(info->data, &map);

    run->frames_out = end;
    if (run->lap < job->laps && end >= (run->lap + 1) * job->piece_frames * job->lap_pieces) {
        run->lap_time[run->lap] = g_get_monotonic_time();
        run->lap_frames[run->lap++] = end;
    }
    return GST_PAD_PROBE_OK;
}

static void check_bus(const Run *run, GstClockTime timeout)
{
    g_autoptr(GstBus) bus = gst_element_get_bus(run->pipeline);
    g_autoptr(GstMessage) message =
        gst_bus_timed_pop_filtered(bus, timeout, GST_MESSAGE_EOS | GST_MESSAGE_ERROR);
    GError *error = NULL;

    if (message && GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR) {
        gst_message_parse_error(message, &error, NULL);
        die(error->message);
    }
}

static void start_run(Run *run, const Job *job)
{
    g_autofree gchar *elements =
        job->what.taps ? g_strdup_printf("fftflowconvolve name=first ir=\"%s\"", job->filter_path)
                       : g_strdup("fftflowstft name=first fft-size=1024 hop=256 ! fftflowistft");
    g_autofree gchar *line =
        g_strdup_printf("appsrc name=source format=time max-bytes=0 "
                        "caps=audio/x-raw,format=F32LE,layout=interleaved,"
                        "rate=%d,channels=%u ! %s ! fakesink name=sink enable-last-sample=false",
                        RATE, job->what.channels, elements);
    GError *error = NULL;

    run->job = job;
    run->pipeline = gst_parse_launch(line, &error);
    if (error)
        die(error->message);
    run->source = GST_APP_SRC(gst_bin_get_by_name(GST_BIN(run->pipeline), "source"));

    g_autoptr(GstElement) sink = gst_bin_get_by_name(GST_BIN(run->pipeline), "sink");
    gst_pad_add_probe(GST_ELEMENT(sink)->sinkpads->data, GST_PAD_PROBE_TYPE_BUFFER, take_result,
                      run, NULL);
    gst_element_set_state(run->pipeline, GST_STATE_PLAYING);
    check_bus(run, 0);
}

static void send_input(const Run *run)
{
    const Job *job = run->job;

    for (guint i = 0; i < job->lap_pieces * job->laps; i++)
        gst_app_src_push_buffer(run->source,
                                gst_buffer_copy(job->ring->pdata[i % job->ring_pieces]));
    gst_app_src_end_of_stream(run->source);
}

static double measure_error(const Job *job, const Run *runs)
{
    double difference = 0;
    double norm = 0;
    double expected[MOST_PROBES];

    /* Every pipeline has the same input, and is probed at the same places. */
    for (guint i = 0; i < runs->probe_count; i++)
        expected[i] = expected_at(job, runs->probes[i].frame, runs->probes[i].channel);
    for (const Run *run = runs; run < runs + job->what.pipelines; run++) {
        if (run->frames_out != output_frames(job))
            die("the output has the wrong length");
        for (guint i = 0; i < run->probe_count; i++) {
            difference += pow(run->probes[i].value - expected[i], 2);
            norm += pow(expected[i], 2);
        }
    }
    return sqrt(difference / norm);
}

static int compare_doubles(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void report(const Job *job, const Run *runs, gint64 microseconds, double error)
{
    g_autoptr(GstElement) first = gst_bin_get_by_name(GST_BIN(runs->pipeline), "first");
    g_autoptr(GstStructure) stats = NULL;
    const double channels = (double)job->what.channels * job->what.pipelines;
    double rates[MOST_LAPS] = {channels * (double)input_frames(job) / (double)microseconds / 1e3};
    const guint count = MAX(runs->lap, 2) - 1;

    for (guint i = 1; i < runs->lap; i++)
        rates[i - 1] = channels * (double)(runs->lap_frames[i] - runs->lap_frames[i - 1]) /
                       (double)MAX(runs->lap_time[i] - runs->lap_time[i - 1], 1) / 1e3;
    qsort(rates, count, sizeof *rates, compare_doubles);
    g_object_get(first, "stats", &stats, NULL);

    const double median = (rates[(count - 1) / 2] + rates[count / 2]) / 2;
    g_print("{\"case\": \"%s\", \"backend\": \"%s\", \"pipelines\": %u, \"channels\": %u, "
            "\"taps\": %u, \"runs\": %u, \"gsamples_per_s\": %.4g, \"slowest\": %.4g, "
            "\"fastest\": %.4g, \"gb_per_s\": %.4g, \"seconds\": %.3f, \"error\": %.2g}\n",
            job->what.name, gst_structure_get_string(stats, "backend"), job->what.pipelines,
            job->what.channels, job->what.taps, count, median, rates[0], rates[count - 1],
            median * sizeof(float), (double)microseconds / 1e6, error);
}

static Job plan_job(const Case *what, gboolean is_quick, gboolean is_fast)
{
    Job job = {.what = *what, .piece_frames = 65536, .ring_pieces = 16, .lap_pieces = 44};

    job.laps = what->pipelines > 1 ? 1 : is_fast ? 16 : 4;
    if (is_quick) {
        job.what.pipelines = MIN(what->pipelines, 8);
        job.what.channels = 2;
        job.what.taps /= 64;
        job.ring_pieces = 3;
        job.lap_pieces = 2;
        job.laps = MIN(job.laps, 3);
    }
    return job;
}

static void run_job(Job *job)
{
    g_autofree Run *runs = g_new0(Run, job->what.pipelines);

    if (job->what.taps)
        make_filter(job);
    start_run(runs, job);
    make_ring(job, runs);

    const gint64 start = g_get_monotonic_time();
    for (guint i = 1; i < job->what.pipelines; i++)
        start_run(&runs[i], job);
    for (guint i = 0; i < job->what.pipelines; i++)
        send_input(&runs[i]);
    if (job->filter_path)
        g_unlink(job->filter_path);
    for (guint i = 0; i < job->what.pipelines; i++)
        check_bus(&runs[i], GST_CLOCK_TIME_NONE);

    const gint64 microseconds = g_get_monotonic_time() - start;
    const double error = measure_error(job, runs);
    report(job, runs, microseconds, error);
    if (!(error <= TOLERANCE))
        die("the results are wrong");

    for (guint i = 0; i < job->what.pipelines; i++) {
        gst_element_set_state(runs[i].pipeline, GST_STATE_NULL);
        gst_object_unref(runs[i].source);
        gst_object_unref(runs[i].pipeline);
    }
    g_ptr_array_unref(job->ring);
    g_free(job->filter_path);
    g_free(job->filter);
}

/* In a build tree the plugin lies beside this program. */
static void load_neighbouring_plugin(void)
{
    g_autofree gchar *program = g_file_read_link("/proc/self/exe", NULL);
    g_autofree gchar *folder = g_path_get_dirname(program ? program : "");
    g_autofree gchar *path = g_build_filename(folder, "libgstfftflow.so", NULL);
    g_autoptr(GstPlugin) plugin =
        program && g_file_test(path, G_FILE_TEST_EXISTS) ? gst_plugin_load_file(path, NULL) : NULL;
}

int main(int argc, char **argv)
{
    gst_init(&argc, &argv);
    load_neighbouring_plugin();

    const gboolean is_quick = argc > 1 && g_str_equal(argv[1], "--quick");
    const gchar *const *names = (const gchar *const *)argv + 1 + is_quick;
    fftflow_device *device = NULL;
    guint done = 0;

    /* Held open, so that no case pays for starting CUDA. */
    if (fftflow_device_open(NULL, &device) != FFTFLOW_OK)
        die(fftflow_last_error());

    const gboolean is_fast = g_str_equal(fftflow_device_get_info(device)->backend, "cuda");
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        Job job = plan_job(&cases[i], is_quick, is_fast);

        if (!*names || g_strv_contains(names, cases[i].name)) {
            run_job(&job);
            done++;
        }
    }
    fftflow_device_unref(device);
    if (done < g_strv_length((gchar **)names))
        die("usage: fftflow-bench-pipeline [--quick] [convolve-pinned|convolve-ordinary|"
            "stft-pinned|stft-ordinary|many-stereo]...");
    return EXIT_SUCCESS;
}
