/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What each event does to the tail and to time. */
#include "rig.h"

#define FRAMES 3000
#define TAPS 501
#define TAIL (TAPS - 1)
#define BYTES(frames) ((guint64)(frames) * sizeof(float))

typedef struct {
    Rig *rig;
    double *x; /* two parts of FRAMES */
    double *h;
} Job;

static void job_clear(Job *job)
{
    rig_free(job->rig);
    free(job->x);
    free(job->h);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Job, job_clear)

/* Sends the first part. */
static Job job_start(gboolean is_live, const char *properties)
{
    Job job = {.x = reference_noise(2 * FRAMES, 1), .h = reference_noise(TAPS, 2)};
    g_autofree gchar *taps = taps_text(job.h, TAPS);

    job.rig = rig_new(is_live, "fftflowconvolve name=c taps=%s %s", taps, properties);
    rig_start(job.rig, RATE, 1);
    rig_push(job.rig, job.x, FRAMES, 441);
    return job;
}

static void job_end(Job *job)
{
    rig_push(job->rig, job->x + FRAMES, FRAMES, 441);
    rig_finish(job->rig);
}

/* The second part's output starts at frame `second`, and the whole has `length` frames. */
static void assert_parts(Job *job, size_t second, size_t length)
{
    g_autofree double *y = g_new0(double, second + FRAMES + TAIL);

    reference_convolve_add(job->x, 1, FRAMES, job->h, 1, TAPS, y, 1);
    reference_convolve_add(job->x + FRAMES, 1, FRAMES, job->h, 1, TAPS, y + second, 1);
    rig_assert_values(job->rig, y, length, F32_ERROR);
}

static void assert_restarts_at(Rig *rig, guint64 frame, GstClockTime time)
{
    GstBuffer *buffer = rig_buffer_at(rig, BYTES(frame));

    ck_assert(GST_BUFFER_IS_DISCONT(buffer));
    ck_assert_double_eq_tol((double)GST_BUFFER_PTS(buffer), (double)time, 2);
}

static void send_segment(Rig *rig, GstClockTime base, GstClockTime stop)
{
    GstSegment segment;

    gst_segment_init(&segment, GST_FORMAT_TIME);
    segment.base = base;
    segment.stop = segment.duration = stop;
    rig->position = 0;
    rig_send(rig, gst_event_new_segment(&segment));
}

static const GstSegment *segment_of(Rig *rig, guint nth, guint64 *before)
{
    const GstSegment *segment = NULL;

    gst_event_parse_segment(rig_event(rig, GST_EVENT_SEGMENT, nth, before), &segment);
    return segment;
}

START_TEST(new_caps_follow_the_tail)
{
    g_auto(Job) job = job_start(_i, "");
    guint64 before = 0;

    rig_set_caps(job.rig, RATE / 2, 1);
    job_end(&job);
    assert_parts(&job, FRAMES + TAIL, 2 * (FRAMES + TAIL));
    ck_assert(rig_event(job.rig, GST_EVENT_CAPS, 1, &before));
    ck_assert_uint_eq(before, BYTES(FRAMES + TAIL));
    assert_restarts_at(job.rig, FRAMES + TAIL, (FRAMES + TAIL) * GST_SECOND / RATE);
}
END_TEST

START_TEST(a_rounded_timestamp_does_not_step_back_into_the_tail)
{
    g_auto(Job) job = job_start(FALSE, "");

    rig_set_caps(job.rig, RATE / 2, 1);
    job.rig->position -= 2;
    job_end(&job);
    assert_restarts_at(job.rig, FRAMES + TAIL, (FRAMES + TAIL) * GST_SECOND / RATE);
}
END_TEST

START_TEST(the_same_caps_change_nothing)
{
    g_auto(Job) job = job_start(_i, "");

    rig_set_caps(job.rig, RATE, 1);
    job_end(&job);
    assert_parts(&job, FRAMES, 2 * FRAMES + TAIL);
    rig_assert_perfect(job.rig, 0, RATE, sizeof(float));
}
END_TEST

START_TEST(the_tail_rings_across_a_gapless_join)
{
    g_auto(Job) job = job_start(_i, "");
    const GstClockTime length = rig_time(job.rig, FRAMES);
    guint64 before = 0;

    rig_send(job.rig, gst_event_new_stream_start("next"));
    rig_set_caps(job.rig, RATE, 1);
    send_segment(job.rig, length, length);
    job_end(&job);
    assert_parts(&job, FRAMES, 2 * FRAMES + TAIL);

    const GstSegment *segment = segment_of(job.rig, 1, &before);
    ck_assert_uint_eq(before, BYTES(FRAMES));
    ck_assert_uint_eq(segment->base, length);
    ck_assert_uint_eq(segment->stop, rig_time(job.rig, FRAMES + TAIL));
    ck_assert_uint_eq(segment->duration, segment->stop);
    ck_assert_uint_eq(GST_BUFFER_PTS(rig_buffer_at(job.rig, before)), 0);
    ck_assert(!GST_BUFFER_IS_DISCONT(rig_buffer_at(job.rig, before)));
}
END_TEST

START_TEST(a_new_stream_with_new_caps_waits_for_the_tail)
{
    g_auto(Job) job = job_start(_i, "");
    const GstClockTime length = rig_time(job.rig, FRAMES);
    const GstClockTime with_tail = rig_time(job.rig, FRAMES + TAIL);
    guint64 before = 0;

    rig_send(job.rig, gst_event_new_stream_start("next"));
    rig_set_caps(job.rig, RATE / 2, 1);
    send_segment(job.rig, length, GST_CLOCK_TIME_NONE);
    job_end(&job);
    ck_assert_uint_eq(segment_of(job.rig, 1, &before)->base, with_tail);
    ck_assert_uint_eq(before, BYTES(FRAMES + TAIL));
    assert_restarts_at(job.rig, FRAMES + TAIL, 0);

    /* The harness's own stream may have started before the recording did. */
    const guint nth = rig_event(job.rig, GST_EVENT_STREAM_START, 1, NULL) ? 1 : 0;
    ck_assert(rig_event(job.rig, GST_EVENT_STREAM_START, nth, &before));
    ck_assert_uint_eq(before, BYTES(FRAMES + TAIL));
}
END_TEST

START_TEST(other_events_keep_their_place)
{
    g_auto(Job) job = job_start(_i, "");
    guint64 before = 0;

    rig_send(job.rig, gst_event_new_tag(gst_tag_list_new(GST_TAG_TITLE, "second", NULL)));
    job_end(&job);
    ck_assert(rig_event(job.rig, GST_EVENT_TAG, 0, &before));
    ck_assert_uint_eq(before, BYTES(FRAMES));
    rig_assert_perfect(job.rig, 0, RATE, sizeof(float));
}
END_TEST

START_TEST(a_flush_leaves_no_trace)
{
    g_auto(Job) job = job_start(_i, "");
    g_autofree double *y = convolved(job.x + FRAMES, FRAMES, job.h, TAPS);

    rig_send(job.rig, gst_event_new_flush_start());
    ck_assert_int_eq(gst_harness_push(job.rig->harness, rig_buffer(job.rig, job.x, 1)),
                     GST_FLOW_FLUSHING);
    rig_send(job.rig, gst_event_new_flush_stop(TRUE));
    send_segment(job.rig, 0, GST_CLOCK_TIME_NONE);
    job_end(&job);
    rig_assert_values(job.rig, y, FRAMES + TAIL, F32_ERROR);
    rig_assert_perfect(job.rig, 0, RATE, sizeof(float));
}
END_TEST

START_TEST(a_discontinuity_anchors_anew)
{
    static const struct {
        guint64 position, expected;
        gboolean is_flagged;
    } jumps[] = {
        {RATE, RATE, FALSE},
        {FRAMES + 48, FRAMES + 48, TRUE},
        {0, 0, TRUE},
    };
    g_auto(Job) job = job_start(_i % 2, "");

    job.rig->position = jumps[_i / 2].position;

    GstBuffer *buffer = rig_buffer(job.rig, job.x + FRAMES, FRAMES);
    if (jumps[_i / 2].is_flagged)
        GST_BUFFER_FLAG_SET(buffer, GST_BUFFER_FLAG_DISCONT);
    ck_assert_int_eq(gst_harness_push(job.rig->harness, buffer), GST_FLOW_OK);
    rig_finish(job.rig);
    assert_parts(&job, FRAMES, 2 * FRAMES + TAIL);
    assert_restarts_at(job.rig, FRAMES, rig_time(job.rig, jumps[_i / 2].expected));
}
END_TEST

START_TEST(jitter_and_missing_timestamps_are_smoothed)
{
    g_auto(Job) job = job_start(TRUE, "");

    for (size_t i = 0; i < 30; i++) {
        GstBuffer *buffer = rig_buffer(job.rig, job.x, 100);

        GST_BUFFER_PTS(buffer) =
            i % 3 ? GST_BUFFER_PTS(buffer) + i * GST_MSECOND : GST_CLOCK_TIME_NONE;
        ck_assert_int_eq(gst_harness_push(job.rig->harness, buffer), GST_FLOW_OK);
    }
    rig_finish(job.rig);
    rig_assert_perfect(job.rig, 0, RATE, sizeof(float));
}
END_TEST

static void send_gap(Rig *rig, guint64 frames)
{
    const GstClockTime start = rig_time(rig, rig->position);

    rig->position += frames;
    rig_send(rig, gst_event_new_gap(start, rig_time(rig, rig->position) - start));
}

START_TEST(a_short_gap_is_silence)
{
    g_auto(Job) job = job_start(_i, "");

    send_gap(job.rig, 100);
    send_gap(job.rig, 101);
    job_end(&job);
    assert_parts(&job, FRAMES + 201, 2 * FRAMES + 201 + TAIL);
    rig_assert_perfect(job.rig, 0, RATE, sizeof(float));
    ck_assert_ptr_null(rig_event(job.rig, GST_EVENT_GAP, 0, NULL));
}
END_TEST

START_TEST(a_long_gap_follows_the_tail)
{
    const gboolean is_cut = _i / 2;
    g_auto(Job) job = job_start(_i % 2, is_cut ? "tail=cut" : "");
    GstClockTime start = 0, duration = 0;
    guint64 before = 0;

    send_gap(job.rig, 300);
    send_gap(job.rig, 4700);
    rig_drain(job.rig);
    gst_event_parse_gap(rig_event(job.rig, GST_EVENT_GAP, 0, &before), &start, &duration);
    ck_assert_uint_eq(before, BYTES(FRAMES + TAIL));
    ck_assert_uint_eq(start, rig_time(job.rig, FRAMES + TAIL));
    ck_assert_uint_eq(start + duration, rig_time(job.rig, FRAMES + 5000));

    send_gap(job.rig, 1000);
    job_end(&job);
    ck_assert(rig_event(job.rig, GST_EVENT_GAP, 1, NULL));
    assert_parts(&job, FRAMES + TAIL, 2 * FRAMES + TAIL + (is_cut ? 0 : TAIL));
    assert_restarts_at(job.rig, FRAMES + TAIL, rig_time(job.rig, FRAMES + 6000));
}
END_TEST

START_TEST(a_stalled_source_gets_all_its_frames_and_no_padding)
{
    g_auto(Job) job = job_start(_i, "block-size=256");

    rig_wait_for_bytes(job.rig, BYTES(FRAMES));
    rig_drain(job.rig);
    ck_assert_uint_eq(job.rig->bytes, BYTES(FRAMES));
    job_end(&job);
    assert_parts(&job, FRAMES, 2 * FRAMES + TAIL);
}
END_TEST

START_TEST(reported_latency_is_measured_latency)
{
    static const struct {
        const char *line;
        guint64 most;
    } cases[] = {
        {"fftflowconvolve ir=%s", 1024},
        {"fftflowconvolve ir=%s block-size=32", 32},
        {"fftflowconvolve ir=%s block-size=64 remove-delay=100", 164},
        {"fftflowconvolve ir=%s block-size=32 ! fftflowstft fft-size=128 ! fftflowistft", 32 + 128},
    };
    g_autofree double *x = reference_noise(20000, 1);
    g_autoptr(GString) line = g_string_new(cases[_i].line);

    g_string_replace(line, "%s", write_signal("ir.wav", x, 20000, 1, RATE), 1);

    g_autoptr(Rig) rig = rig_new(TRUE, "%s", line->str);
    guint64 longest = 0;
    rig_start(rig, RATE, 1);
    for (size_t sent = 1; sent <= 3 * cases[_i].most; sent++) {
        rig_push(rig, x, 1, 1);
        rig_drain(rig);
        longest = MAX(longest, sent - rig->bytes / sizeof(float));
    }

    /* The oldest sample that was held came out with the next one in. */
    const guint64 reported =
        gst_util_uint64_scale_round(gst_harness_query_latency(rig->harness), RATE, GST_SECOND);
    ck_assert_uint_le(reported, cases[_i].most);
    ck_assert_uint_ge(reported, longest);
    if (_i < 3)
        ck_assert_uint_le(reported, longest + 1);
}
END_TEST

static GstPadProbeReturn check_time(G_GNUC_UNUSED GstPad *pad, GstPadProbeInfo *info, gpointer user)
{
    guint64 *frames = user;
    GstBuffer *buffer = info->data;

    ck_assert_double_eq_tol((double)GST_BUFFER_PTS(buffer), *frames * 1e9 / 44100, 2);
    ck_assert_uint_eq(GST_BUFFER_OFFSET(buffer), *frames);
    *frames += gst_buffer_get_size(buffer);
    return GST_PAD_PROBE_DROP;
}

START_TEST(timestamps_hold_for_an_hour)
{
    const guint64 total = 3600 * 44100;
    const gsize piece = 44101;
    g_autoptr(Rig) rig = rig_new(FALSE, "fftflowconvolve name=c taps=1,0");
    g_autoptr(GstPad) pad = gst_element_get_static_pad(rig_element(rig, "c"), "src");
    g_autoptr(GstBuffer) silence = gst_buffer_new_wrapped(g_malloc0(piece), piece);
    GstClockTime time = 0;
    guint64 sent = 0, frames = 0;

    gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER, check_time, &frames, NULL);
    gst_harness_set_src_caps_str(rig->harness,
                                 "audio/x-raw,format=S8,layout=interleaved,rate=44100,channels=1");
    for (; sent < total; sent += piece) {
        GstBuffer *buffer = gst_buffer_copy(silence);

        /* As a careless source would, by adding up rounded durations. */
        GST_BUFFER_PTS(buffer) = time;
        time += piece * GST_SECOND / 44100 / GST_USECOND * GST_USECOND;
        ck_assert_int_eq(gst_harness_push(rig->harness, buffer), GST_FLOW_OK);
    }
    rig_finish(rig);
    ck_assert_uint_eq(frames, sent + 1);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = rig_suite("events");

    rig_add(suite, new_caps_follow_the_tail, 2);
    rig_add(suite, a_rounded_timestamp_does_not_step_back_into_the_tail, 1);
    rig_add(suite, the_same_caps_change_nothing, 2);
    rig_add(suite, the_tail_rings_across_a_gapless_join, 2);
    rig_add(suite, a_new_stream_with_new_caps_waits_for_the_tail, 2);
    rig_add(suite, other_events_keep_their_place, 2);
    rig_add(suite, a_flush_leaves_no_trace, 2);
    rig_add(suite, a_discontinuity_anchors_anew, 6);
    rig_add(suite, jitter_and_missing_timestamps_are_smoothed, 1);
    rig_add(suite, a_short_gap_is_silence, 2);
    rig_add(suite, a_long_gap_follows_the_tail, 4);
    rig_add(suite, a_stalled_source_gets_all_its_frames_and_no_padding, 2);
    rig_add(suite, reported_latency_is_measured_latency, 4);
    rig_add(suite, timestamps_hold_for_an_hour, 1);
    return suite;
}
