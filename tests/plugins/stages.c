/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Scenarios for every registered stage, whatever it gives. A stock element goes first, as the
 * control; then each stage's element, with the settings of its example; then chains that mix rates
 * and kinds. What is expected is what the library makes of the same graph with no pipeline.
 */
#include "subjects.h"

#define CHANNELS 2
#define FRAMES 24000
#define ERROR 1e-4

/* Rows of averages are made at least this long, in seconds. */
#define ROW_TIME 0.04

static const char *const mixes[] = {
    "resample to=44101 ! mask points=0,-6 ! resample down=3",
    "remix mono=true ! resample to=16000 ! stft fft-size=400 hop=160 ! mel mel=20",
    "resample down=7 ! psd fft-size=128 average=4",
    "psd fft-size=256",
    "resample down=3 ! stft fft-size=400 hop=160 pad=none ! mel mel=20",
    "shift by=-3000 ! channelize bands=4 ! csd fft-size=32 average=16",
};

typedef struct {
    gchar *line; /* for gst-launch; its last element takes further properties */
    fftflow_graph *graph;
    fftflow_stream output;
    gsize frame_size;
    double start; /* of the output, in seconds, as is the period */
    double period;
    double *x;
} Job;

static void job_clear(Job *job)
{
    g_free(job->line);
    fftflow_graph_free(job->graph);
    free(job->x);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Job, job_clear)

static const fftflow_stream input = {.format = FFTFLOW_F32, .channels = CHANNELS, .rate = RATE};

static int count_stages(void)
{
    int count = 0;

    while (fftflow_stage_type(count))
        count++;
    return count;
}

static gboolean describe(Job *job, const char *text)
{
    fftflow_shape shape;

    g_clear_pointer(&job->graph, fftflow_graph_free);
    if (fftflow_graph_parse(text, NULL, &job->graph) != FFTFLOW_OK ||
        fftflow_graph_describe(job->graph, &input, &job->output) != FFTFLOW_OK)
        return FALSE;
    ck_assert_ok(fftflow_stream_get_shape(&job->output, &shape));
    job->frame_size = fftflow_stream_frame_size(&job->output);
    job->start = (double)shape.start.num / (double)shape.start.den;
    job->period = (double)shape.period.num / (double)shape.period.den;
    return TRUE;
}

static gboolean element_takes_signals(const char *stage)
{
    g_autofree gchar *name = g_strconcat("fftflow", stage, NULL);
    g_autoptr(GstElementFactory) factory = gst_element_factory_find(name);
    g_autoptr(GstCaps) signal = gst_caps_new_empty_simple("audio/x-raw");
    g_autoptr(GstElement) element = gst_object_ref_sink(gst_element_factory_create(factory, NULL));

    return gst_caps_can_intersect(gst_element_get_pad_template(element, "sink")->caps, signal);
}

static void choose_stage(Job *job, const fftflow_stage_info *stage)
{
    static char reason[128];
    const char *front = element_takes_signals(stage->name) ? "" : "stft fft-size=256 ! ";
    g_autofree gchar *example = g_strdup_printf("%s%s %s", front, stage->name, stage->example);
    g_autoptr(GString) text = g_string_new(example);

    g_snprintf(reason, sizeof reason, "the example of %s does not run on stereo", stage->name);
    if (!describe(job, example))
        test_skip(reason);
    for (guint average = 2; job->output.average && job->period < ROW_TIME; average *= 2) {
        ck_assert_uint_le(average, FRAMES);
        g_string_printf(text, "%s average=%u", example, average);
        describe(job, text->str);
    }
    g_string_replace(text, "! ", "! fftflow", 0);
    job->line = g_strconcat("fftflow", text->str, NULL);
}

static Job job_new(int index)
{
    Job job = {0};

    if (index == 0) {
        require_elements("volume");
        ck_assert(describe(&job, "convolve taps=0.5"));
        job.line = g_strdup("volume volume=0.5");
    } else if (index <= count_stages()) {
        choose_stage(&job, fftflow_stage_type(index - 1));
    } else {
        const char *text = mixes[index - 1 - count_stages()];

        ck_assert_msg(describe(&job, text), "%s", fftflow_last_error());
        job.line = g_strdup_printf("fftflowchain graph=\"%s\"", text);
    }
    job.x = reference_noise(FRAMES * CHANNELS, 1);
    return job;
}

/* What the graph makes of these frames of the job's noise. */
static double *compute(const Job *job, size_t first, size_t frames, size_t *count)
{
    const fftflow_chain_settings settings = {.input = input};
    g_autofree float *x = g_new(float, CHANNELS *frames);
    fftflow_chain *chain = NULL;
    uint64_t made = 0;

    for (size_t i = 0; i < frames * CHANNELS; i++)
        x[i] = (float)job->x[first * CHANNELS + i];
    ck_assert_ok(fftflow_chain_new_from_graph(&settings, job->graph, &chain));

    const uint64_t room = fftflow_chain_count_output(chain, frames);
    g_autofree float *y = g_malloc_n(room, job->frame_size);
    const fftflow_span span = {
        .input = x, .input_frames = frames, .output = y, .output_room = room, .last = true};
    ck_assert_ok(fftflow_chain_process(chain, &span, &made));
    fftflow_chain_free(chain);

    *count = made * job->frame_size / sizeof *y;
    double *values = g_new(double, *count);
    for (size_t i = 0; i < *count; i++)
        values[i] = y[i];
    return values;
}

/* The output is that of these frames alone, the first of which was at `time`. */
static void assert_output(Rig *rig, const Job *job, size_t first, size_t frames, GstClockTime time)
{
    size_t count = 0;
    g_autofree double *y = compute(job, first, frames, &count);
    guint64 done = 0;

    ck_assert_uint_gt(count, 0);
    rig_assert_values(rig, y, count, ERROR);
    while (done < rig->bytes) {
        GstBuffer *buffer = rig_buffer_at(rig, done);
        const guint64 frame = done / job->frame_size;

        ck_assert_double_eq_tol((double)GST_CLOCK_DIFF(time, GST_BUFFER_PTS(buffer)),
                                1e9 * (job->start + job->period * (double)frame), 4);
        done += gst_buffer_get_size(buffer);
    }
}

static const char *write_input(const Job *job)
{
    return write_signal("in.wav", job->x, FRAMES, CHANNELS, RATE);
}

START_TEST(times_are_exact_past_frame_2_to_the_32)
{
    g_auto(Job) job = job_new(_i);
    g_autoptr(Rig) rig = rig_new(FALSE, "%s", job.line);
    const guint64 first = G_GUINT64_CONSTANT(3) << 32;

    rig_start(rig, RATE, CHANNELS);
    rig->position = first;
    rig_push(rig, job.x, FRAMES, 777);
    rig_finish(rig);
    assert_output(rig, &job, 0, FRAMES, rig_time(rig, first));
}
END_TEST

/* A drain query waits for what is under way, and finishes nothing. */
START_TEST(live_results_leave_within_the_reported_latency)
{
    g_auto(Job) job = job_new(_i);
    g_autoptr(Rig) rig = rig_new(TRUE, "%s", job.line);
    const size_t piece = 480;

    rig_start(rig, RATE, CHANNELS);
    for (size_t sent = piece; sent <= FRAMES; sent += piece) {
        rig_push(rig, job.x + (sent - piece) * CHANNELS, piece, piece);
        rig_drain(rig);

        const double latency = (double)gst_harness_query_latency(rig->harness) / GST_SECOND;
        const guint64 frames = rig->bytes / job.frame_size;
        const double next = job.start + (double)frames * job.period;
        if (job.period > 0)
            ck_assert_double_ge(next + latency, (double)sent / RATE - 1e-6);
        /* A row does not wait for the next. */
        if (job.period > 0 && job.output.average)
            ck_assert_double_lt(job.start + latency, 2.5 * job.period);
    }
    rig_finish(rig);
    assert_output(rig, &job, 0, FRAMES, 0);
}
END_TEST

START_TEST(buffers_have_the_frames_asked_for)
{
    g_auto(Job) job = job_new(_i / 2 + 1);
    const guint size = job.period > 1e-3 || job.period == 0 ? 3 : 1001;
    g_autoptr(Rig) rig = rig_new(_i % 2, "%s buffer-frames=%u", job.line, size);
    guint64 before = 0;

    rig_start(rig, RATE, CHANNELS);
    rig_push(rig, job.x, FRAMES / 3, 441);
    rig_drain(rig);
    rig_send(rig, gst_event_new_tag(gst_tag_list_new(GST_TAG_TITLE, "second", NULL)));
    rig_push(rig, job.x + FRAMES / 3 * CHANNELS, 2 * FRAMES / 3, 9000);
    rig_finish(rig);
    assert_output(rig, &job, 0, FRAMES, 0);

    const gsize bytes = size * job.frame_size;
    for (guint64 done = 0; done < rig->bytes; done += bytes)
        ck_assert_uint_eq(gst_buffer_get_size(rig_buffer_at(rig, done)),
                          MIN(bytes, rig->bytes - done));
    ck_assert(rig_event(rig, GST_EVENT_TAG, 0, &before));
    if (job.period > 0)
        ck_assert_uint_eq(before, (guint64)ceil(FRAMES / 3.0 / RATE / job.period / size) * bytes);
}
END_TEST

START_TEST(a_planar_decoder_needs_no_converter)
{
    require_elements("wavparse audioconvert");

    g_auto(Job) job = job_new(_i + 1);
    g_autoptr(Rig) rig = rig_new_pipeline("filesrc location=%s ! wavparse ! audioconvert ! "
                                          "audio/x-raw,format=F32LE,layout=non-interleaved ! "
                                          "%s ! fakesink name=out",
                                          write_input(&job), job.line);

    rig_assert_plays(rig);
    assert_output(rig, &job, 0, FRAMES, 0);
}
END_TEST

START_TEST(a_seek_and_a_second_run_start_afresh)
{
    require_elements("wavparse");

    g_auto(Job) job = job_new(_i);
    g_autoptr(Rig) rig = rig_new_pipeline("filesrc location=%s ! wavparse ! %s ! fakesink name=out",
                                          write_input(&job), job.line);

    rig_preroll(rig);
    rig_seek(rig, 1, GST_SEEK_FLAG_FLUSH, 100 * GST_MSECOND, 400 * GST_MSECOND);
    rig_assert_plays(rig);
    assert_output(rig, &job, RATE / 10, 3 * RATE / 10, 100 * GST_MSECOND);

    gst_element_set_state(rig->top, GST_STATE_READY);
    rig_forget(rig);
    rig_assert_plays(rig);
    assert_output(rig, &job, 0, FRAMES, 0);
}
END_TEST

START_TEST(a_segment_is_done_after_all_its_output)
{
    require_elements("wavparse");

    g_auto(Job) job = job_new(_i);
    g_autoptr(Rig) rig = rig_new_pipeline("filesrc location=%s ! wavparse ! %s ! fakesink name=out",
                                          write_input(&job), job.line);

    rig_preroll(rig);
    rig_seek(rig, 1, GST_SEEK_FLAG_FLUSH | GST_SEEK_FLAG_SEGMENT, 0, 300 * GST_MSECOND);
    rig_preroll(rig);
    gst_element_set_state(rig->top, GST_STATE_PLAYING);

    const guint64 frames = rig_wait_for_event(rig, GST_EVENT_SEGMENT_DONE, 0) / job.frame_size;
    ck_assert_uint_gt(frames, 0);
    /* A spectrum has only the frames that are centred within it, and a mean only whole rows. */
    if (job.period > 0)
        ck_assert_double_ge(((double)frames + (job.output.kind != FFTFLOW_SIGNAL)) * job.period +
                                job.start,
                            0.3 - 1e-9);
}
END_TEST

/* The other branch's queue fills while its sink waits for this one's to preroll. */
START_TEST(a_branch_of_a_tee_does_not_stall_the_other)
{
    g_auto(Job) job = job_new(_i);
    g_autoptr(Rig) rig = rig_new_pipeline(
        "fftflowsrc location=%s blocksize=4000 ! tee name=t ! queue max-size-buffers=2 ! fakesink "
        "t. ! queue ! %s ! fakesink name=out",
        write_input(&job), job.line);

    rig_assert_plays(rig);
    assert_output(rig, &job, 0, FRAMES, 0);
}
END_TEST

START_TEST(what_follows_a_gap_or_new_caps_is_on_time)
{
    g_auto(Job) job = job_new(_i);
    g_autoptr(Rig) rig = rig_new(TRUE, "%s", job.line);

    rig_start(rig, 2 * RATE, CHANNELS);
    rig_push(rig, job.x, FRAMES, 4000);
    rig_set_caps(rig, RATE, CHANNELS);
    rig_push(rig, job.x, FRAMES, 4000);

    const GstClockTime start = rig_time(rig, rig->position);
    rig_send(rig, gst_event_new_gap(start, 60 * GST_SECOND - start));
    /* One mean of the whole stream goes on through any gap. */
    if (job.period == 0) {
        rig_set_caps(rig, 2 * RATE, CHANNELS);
        rig_set_caps(rig, RATE, CHANNELS);
    }
    rig_drain(rig);
    rig_forget(rig);
    rig->position = 60 * RATE;
    rig_push(rig, job.x, FRAMES, 4000);
    rig_finish(rig);
    assert_output(rig, &job, 0, FRAMES, 60 * GST_SECOND);
}
END_TEST

START_TEST(a_scrap_between_gaps_stops_nothing)
{
    g_auto(Job) job = job_new(_i);
    g_autoptr(Rig) rig = rig_new(TRUE, "%s", job.line);

    rig_start(rig, RATE, CHANNELS);
    for (guint64 part = 0; part < 2; part++) {
        rig_push(rig, job.x, 10, 10);
        rig_send(rig, gst_event_new_gap(rig_time(rig, rig->position), 60 * GST_SECOND));
        rig->position += 60 * rig->rate;
        rig_push(rig, job.x, part ? 10 : FRAMES, 4000);
        rig_set_caps(rig, 2 * RATE, CHANNELS);
    }
    rig_finish(rig);
    ck_assert_uint_gt(rig->bytes, 0);
}
END_TEST

/* So the caps carry all that describes the stream. */
START_TEST(the_result_reaches_a_file_and_comes_back)
{
    g_auto(Job) job = job_new(_i);
    const char *path =
        test_temp_path(job.output.kind == FFTFLOW_SIGNAL ? "out.sigmf-data" : "out.npy");
    g_autoptr(Rig) writing = rig_new_pipeline(
        "fftflowsrc location=%s ! %s ! fftflowsink location=%s", write_input(&job), job.line, path);
    g_autoptr(Rig) rig = rig_new_pipeline("fftflowsrc location=%s ! fakesink name=out", path);
    fftflow_reader *reader = NULL;
    fftflow_shape stored, expected;

    rig_assert_plays(writing);
    rig_assert_plays(rig);
    assert_output(rig, &job, 0, FRAMES, 0);

    ck_assert_ok(fftflow_reader_open(path, NULL, &reader));
    ck_assert_ok(fftflow_stream_get_shape(&fftflow_reader_get_info(reader)->stream, &stored));
    fftflow_reader_close(reader);
    ck_assert_ok(fftflow_stream_get_shape(&job.output, &expected));
    ck_assert_str_eq(stored.quantity, expected.quantity);
    ck_assert_str_eq(stored.unit, expected.unit);
    ck_assert_int_eq(stored.is_complex, expected.is_complex);
    ck_assert_uint_eq(stored.axis_count, expected.axis_count);
    for (guint i = 0; i < stored.axis_count; i++) {
        ck_assert_uint_eq(stored.axes[i].length, expected.axes[i].length);
        ck_assert_double_eq(stored.axes[i].first, expected.axes[i].first);
        ck_assert_double_eq(stored.axes[i].step, expected.axes[i].step);
    }
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = rig_suite("stages");
    const int ours = count_stages() + COUNT(mixes);

    rig_add(suite, times_are_exact_past_frame_2_to_the_32, 1 + ours);
    rig_add(suite, live_results_leave_within_the_reported_latency, 1 + ours);
    rig_add(suite, buffers_have_the_frames_asked_for, 2 * ours);
    rig_add(suite, a_planar_decoder_needs_no_converter, ours);
    rig_add(suite, a_seek_and_a_second_run_start_afresh, 1 + ours);
    rig_add(suite, a_segment_is_done_after_all_its_output, 1 + ours);
    rig_add(suite, a_branch_of_a_tee_does_not_stall_the_other, 1 + ours);
    rig_add(suite, what_follows_a_gap_or_new_caps_is_on_time, 1 + ours);
    rig_add(suite, a_scrap_between_gaps_stops_nothing, 1 + ours);
    rig_add(suite, the_result_reaches_a_file_and_comes_back, 1 + ours);
    return suite;
}
