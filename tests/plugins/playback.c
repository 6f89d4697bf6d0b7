/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Among demuxers, muxers, decoders and players: no stall, and no shift in time. */
#include "subjects.h"

#define TOLERANCE (40 * GST_MSECOND)
#define BYTES(frames) ((guint64)(frames) * sizeof(float))

/* The muxer waits for sound, and the demuxer for room among the pictures. */
START_TEST(a_films_sound_is_filtered_between_demuxer_and_muxer)
{
    require_elements("videotestsrc audiotestsrc matroskamux matroskademux");

    const char *film = test_temp_path("film.mkv");
    g_autofree gchar *subject = subject_line(_i / 2);
    g_autoptr(Rig) making = rig_new_pipeline(
        "videotestsrc num-buffers=50 ! video/x-raw,format=I420,width=16,height=16,framerate=25/1 ! "
        "matroskamux name=m ! filesink location=%s audiotestsrc num-buffers=100 "
        "samplesperbuffer=960 ! audio/x-raw,format=F32LE,rate=48000,channels=2 ! m.",
        film);
    rig_assert_plays(making);

    g_autoptr(Rig) rig = rig_new_pipeline(
        "filesrc location=%s ! matroskademux name=d d.video_0 ! queue %s ! matroskamux name=m ! "
        "fakesink d.audio_0 ! queue ! %s ! identity name=out ! m.",
        film, _i % 2 ? "max-size-buffers=6" : "", subject);
    rig_assert_plays(rig);
    ck_assert_uint_eq(rig->bytes, BYTES(2 * 96000));
}
END_TEST

/* The mixer waits for the filtered branch, and the tee for room in the dry one. */
START_TEST(dry_and_filtered_sound_meet_again_in_a_mixer)
{
    require_elements("wavparse audiomixer");

    const size_t frames = 3 * RATE / 2;
    g_autofree gchar *subject = subject_line(_i);
    g_autofree double *x = reference_noise(frames, 1);
    g_autoptr(Rig) rig = rig_new_pipeline("filesrc location=%s ! wavparse ! tee name=t ! queue ! "
                                          "audiomixer name=m ! fakesink name=out "
                                          "t. ! queue ! %s ! m.",
                                          write_signal("in.wav", x, frames, 1, RATE), subject);

    rig_assert_plays(rig);
    for (size_t i = 0; i < frames; i++)
        x[i] *= 2;
    rig_assert_values(rig, x, frames, F32_ERROR);
}
END_TEST

START_TEST(a_playlist_plays_on_through_a_change_of_format)
{
    require_elements("wavparse");

    const size_t frames = 6000;
    g_autofree gchar *subject = subject_line(_i);
    g_autofree double *x = reference_noise(4 * frames, 1);
    g_autoptr(Rig) rig = rig_new_pipeline(
        "concat name=c ! %s ! fakesink name=out filesrc location=%s ! wavparse ! c. "
        "filesrc location=%s ! wavparse ! c. filesrc location=%s ! wavparse ! c.",
        subject, write_signal("1.wav", x, frames, 1, RATE),
        write_signal("2.wav", x + frames, frames, 1, RATE),
        write_signal("3.wav", x + 2 * frames, frames, 2, RATE));
    const GstSegment *last = NULL;
    guint64 before = 0;

    rig_assert_plays(rig);
    rig_assert_values(rig, x, 4 * frames, F32_ERROR);
    gst_event_parse_segment(rig_event(rig, GST_EVENT_SEGMENT, 2, &before), &last);
    ck_assert_uint_eq(before, BYTES(2 * frames));
    ck_assert_uint_eq(gst_segment_to_running_time(last, GST_FORMAT_TIME,
                                                  GST_BUFFER_PTS(rig_buffer_at(rig, before))),
                      250 * GST_MSECOND);
}
END_TEST

START_TEST(fast_play_keeps_its_rate_and_its_samples)
{
    require_elements("wavparse");

    g_autofree gchar *subject = subject_line(_i);
    g_autofree double *x = reference_noise(RATE / 2, 1);
    g_autoptr(Rig) rig = rig_new_pipeline("filesrc location=%s ! wavparse ! %s ! fakesink name=out",
                                          write_signal("in.wav", x, RATE / 2, 1, RATE), subject);
    const GstSegment *segment = NULL;

    rig_preroll(rig);
    rig_seek(rig, 2, GST_SEEK_FLAG_FLUSH, GST_SECOND / 4, GST_SECOND / 2);
    rig_assert_plays(rig);
    rig_assert_values(rig, x + RATE / 4, RATE / 4, F32_ERROR);
    rig_assert_perfect(rig, GST_SECOND / 4, RATE, sizeof(float));
    gst_event_parse_segment(rig_event(rig, GST_EVENT_SEGMENT, 0, NULL), &segment);
    ck_assert_double_eq(segment->rate, 2);
}
END_TEST

/* The source would never end of itself. */
START_TEST(the_stream_ends_when_downstream_has_had_enough)
{
    require_elements("audiotestsrc");

    g_autofree gchar *subject = subject_line(_i);
    g_autoptr(Rig) rig = rig_new_pipeline(
        "audiotestsrc ! audio/x-raw,rate=48000 ! %s ! identity eos-after=3 ! fakesink name=out",
        subject);

    rig_assert_plays(rig);
    ck_assert_uint_gt(rig->bytes, 0);
}
END_TEST

START_TEST(a_pause_gives_all_that_the_input_determines)
{
    g_autofree gchar *subject = subject_line(_i / 2);
    g_autofree double *x = reference_noise(30001, 1);
    g_autoptr(Rig) rig = rig_new(_i % 2, "%s", subject);

    rig_start(rig, RATE, 1);

    rig_push(rig, x, 24001, 1024);
    rig_wait_for_bytes(rig, BYTES(24001 - subject_get(_i / 2)->held));
    rig_push(rig, x + 24001, 6000, 1024);
    rig_finish(rig);
    rig_assert_values(rig, x, 30001, F32_ERROR);
}
END_TEST

START_TEST(a_segment_plays_whole_and_loops)
{
    require_elements("wavparse");

    const size_t frames = _i % 2 ? 960 : 24000;
    const GstClockTime start = 100 * GST_MSECOND, stop = start + frames * GST_SECOND / RATE;
    g_autofree gchar *subject = subject_line(_i / 2);
    g_autofree double *x = reference_noise(RATE, 1);
    g_autofree double *twice = g_new(double, 2 * frames);
    g_autoptr(Rig) rig = rig_new_pipeline("filesrc location=%s ! wavparse ! %s ! fakesink name=out",
                                          write_signal("in.wav", x, RATE, 1, RATE), subject);

    rig_preroll(rig);
    rig_seek(rig, 1, GST_SEEK_FLAG_FLUSH | GST_SEEK_FLAG_SEGMENT, start, stop);
    rig_preroll(rig);
    gst_element_set_state(rig->top, GST_STATE_PLAYING);
    ck_assert_uint_eq(rig_wait_for_event(rig, GST_EVENT_SEGMENT_DONE, 0), BYTES(frames));
    rig_seek(rig, 1, GST_SEEK_FLAG_SEGMENT, start, stop);
    ck_assert_uint_eq(rig_wait_for_event(rig, GST_EVENT_SEGMENT_DONE, 1), BYTES(2 * frames));

    for (size_t i = 0; i < 2 * frames; i++)
        twice[i] = x[4800 + i % frames];
    rig_assert_values(rig, twice, 2 * frames, F32_ERROR);
}
END_TEST

/* The spectrum's maker still holds the last frames when the inverse sees a segment end. */
START_TEST(short_loops_through_a_round_trip_lose_nothing)
{
    const int loops = 4;
    g_autofree double *x = reference_noise(960, 1);
    g_autoptr(Rig) rig = rig_new(FALSE, "fftflowstft ! fftflowistft");
    GstSegment segment;

    rig_start(rig, RATE, 1);
    gst_segment_init(&segment, GST_FORMAT_TIME);
    for (int i = 0; i < loops; i++) {
        segment.base = i * rig_time(rig, 960);
        rig->position = 0;
        rig_send(rig, gst_event_new_segment(&segment));
        rig_push(rig, x, 960, 960);
        rig_send(rig, gst_event_new_segment_done(GST_FORMAT_TIME, (gint64)rig_time(rig, 960)));
    }
    ck_assert_uint_eq(rig_wait_for_event(rig, GST_EVENT_SEGMENT_DONE, loops - 1),
                      BYTES(loops * 960));
}
END_TEST

/* A seek that does not flush waits for the parser's thread, and the change to PLAYING for it. */
START_TEST(a_short_segment_can_be_followed_before_the_sink_plays)
{
    require_elements("wavparse");

    const GstClockTime stop = 15 * GST_MSECOND;
    g_autofree double *x = reference_noise(RATE, 1);
    g_autoptr(Rig) rig = rig_new_pipeline("filesrc location=%s ! wavparse ! fftflowconvolve taps=1 "
                                          "block-size=512 ! fakesink name=out sync=true",
                                          write_signal("in.wav", x, RATE, 1, RATE));

    rig_preroll(rig);
    rig_seek(rig, 1, GST_SEEK_FLAG_FLUSH | GST_SEEK_FLAG_SEGMENT, 0, stop);
    rig_preroll(rig);
    gst_message_unref(
        gst_bus_timed_pop_filtered(rig->bus, GST_CLOCK_TIME_NONE, GST_MESSAGE_SEGMENT_DONE));
    rig_seek(rig, 1, GST_SEEK_FLAG_SEGMENT, 0, stop);
    gst_element_set_state(rig->top, GST_STATE_PLAYING);
    ck_assert_uint_eq(rig_wait_for_event(rig, GST_EVENT_SEGMENT_DONE, 1), BYTES(2 * 720));
}
END_TEST

START_TEST(a_stall_behind_a_long_look_ahead_is_told)
{
    g_autofree double *x = reference_noise(RATE, 1);
    g_autoptr(Rig) rig =
        rig_new(FALSE, "tee name=t ! fakesink async=false t. ! fftflowfilter highpass=20");

    rig_start(rig, RATE, 1);
    rig_push(rig, x, RATE, 1024);

    g_autoptr(GstMessage) warning =
        gst_bus_timed_pop_filtered(rig->bus, 30 * GST_SECOND, GST_MESSAGE_WARNING);
    g_autoptr(GError) error = NULL;

    ck_assert_ptr_nonnull(warning);
    gst_message_parse_warning(warning, &error, NULL);
    ck_assert_contains(error->message, "phase=minimum");
}
END_TEST

/* Counted in the stream's own time: whatever was computed before the change is in the way. */
START_TEST(a_change_is_soon_heard_at_a_sink_that_plays_by_the_clock)
{
    require_elements("wavparse");

    const char *const *fader = subject_get(_i / 2)->fader;
    const size_t frames = 2 * RATE;
    g_autofree gchar *subject = subject_line(_i / 2);
    g_autofree double *x = reference_noise(frames, 1);
    const char *path = write_signal("in.wav", x, frames, 1, RATE);
    g_autoptr(Rig) rig =
        rig_new_pipeline("%s location=%s %s ! %s ! ( fakesink name=out sync=true )",
                         _i % 2 && _i > 1 ? "fftflowsrc" : "filesrc", path,
                         _i % 2 && _i > 1 ? "" : "! wavparse", subject);
    size_t count = 0;

    rig_preroll(rig);
    g_usleep(100 * G_TIME_SPAN_MILLISECOND);
    if (fader[0])
        gst_util_set_object_arg(G_OBJECT(rig_element(rig, fader[0])), fader[1], fader[2]);
    g_object_set(rig_element(rig, "out"), "sync", FALSE, NULL);
    rig_assert_plays(rig);

    g_autofree double *y = rig_values(rig, &count);
    ck_assert_uint_eq(count, frames);
    for (size_t i = RATE / 4; i < frames; i++)
        if (fabs(y[i] - (fader[0] ? 0.01 : 1) * x[i]) > 1e-4)
            ck_abort_msg("frame %zu is as before the change", i);
}
END_TEST

/* Of HeSuVi's 14 channels, the left ear has only the centre's, so turning away silences it. */
START_TEST(a_pose_is_whole_within_30_ms_of_what_is_playing)
{
    require_elements("wavparse");

    const size_t frames = RATE / 4;
    const double responses[2 * 14] = {[6] = 1};
    g_autofree double *x = reference_noise(frames, 1);
    g_autofree gchar *head = g_strdup(write_signal("head.wav", responses, 2, 14, RATE));
    g_autoptr(Rig) rig = rig_new_pipeline(
        _i ? "filesrc location=%s ! wavparse ! fftflowchain name=it graph=\"binaural hrtf=%s\" ! "
             "fakesink name=out sync=true"
           : "filesrc location=%s ! wavparse ! fftflowbinaural name=it hrtf=%s ! "
             "fakesink name=out sync=true",
        write_signal("in.wav", x, frames, 1, RATE), head);
    size_t count = 0;

    rig_preroll(rig);
    g_usleep(100 * G_TIME_SPAN_MILLISECOND);
    if (_i)
        gst_child_proxy_set(GST_CHILD_PROXY(rig_element(rig, "it")), "binaural::yaw", 30.0, NULL);
    else
        g_object_set(rig_element(rig, "it"), "yaw", 30.0, NULL);
    g_object_set(rig_element(rig, "out"), "sync", FALSE, NULL);
    rig_assert_plays(rig);

    g_autofree double *y = rig_values(rig, &count);
    ck_assert_uint_ge(count, 2 * frames);
    ck_assert_double_eq_tol(y[0], x[0], 1e-5);
    for (size_t i = RATE * 30 / 1000; i < frames; i++)
        if (fabs(y[2 * i]) > 1e-5)
            ck_abort_msg("frame %zu has the old pose", i);
}
END_TEST

#define PIECE 4000

typedef GstClockTime Stamper(guint64 piece);

static GstClockTime with_one_late(guint64 piece)
{
    return piece * PIECE * GST_SECOND / RATE + (piece == 20 ? 500 * GST_MSECOND : 0);
}

static GstClockTime from_a_fast_clock(guint64 piece)
{
    return piece * PIECE * GST_SECOND / (RATE + RATE / 50);
}

static GstClockTime from_a_slow_clock(guint64 piece)
{
    return piece * PIECE * GST_SECOND / (RATE - RATE / 50);
}

START_TEST(the_output_keeps_to_the_inputs_times)
{
    static Stamper *const stampers[] = {with_one_late, from_a_fast_clock, from_a_slow_clock};
    Stamper *stamp = stampers[_i % 3];
    g_autofree gchar *subject = subject_line(_i / 3);
    g_autofree double *x = reference_noise(PIECE, 1);
    g_autoptr(Rig) rig = rig_new(_i % 3 > 0, "%s", subject);
    guint64 frame = 0;

    rig_start(rig, RATE, 1);
    for (guint64 piece = 0; piece < 70; piece++) {
        GstBuffer *buffer = rig_buffer(rig, x, PIECE);

        GST_BUFFER_PTS(buffer) = stamp(piece);
        ck_assert_int_eq(gst_harness_push(rig->harness, buffer), GST_FLOW_OK);
    }
    rig_finish(rig);
    for (guint i = 0; i < rig->items->len; i++) {
        GstBuffer *buffer = rig->items->pdata[i];

        if (!GST_IS_BUFFER(buffer))
            continue;

        /* A spectrum can follow a jump only at its next frame. */
        const guint64 earlier = frame - MIN(frame, subject_get(_i / 3)->held);
        const GstClockTimeDiff errors[] = {
            GST_CLOCK_DIFF(stamp(frame / PIECE) + rig_time(rig, frame % PIECE), buffer->pts),
            GST_CLOCK_DIFF(stamp(earlier / PIECE) + rig_time(rig, frame - earlier / PIECE * PIECE),
                           buffer->pts)};
        ck_assert_int_le(MIN(ABS(errors[0]), ABS(errors[1])), TOLERANCE);
        frame += gst_buffer_get_size(buffer) / sizeof(float);
    }
    ck_assert_uint_eq(frame, 70 * PIECE);
}
END_TEST

START_TEST(a_tail_does_not_delay_what_plays_next)
{
    g_autofree double *x = reference_noise(RATE, 1);
    g_autoptr(Rig) rig =
        rig_new(TRUE, "fftflowconvolve ir=%s", write_signal("ir.f32", x, RATE, 1, RATE));
    guint64 before = 0;

    rig_start(rig, RATE, 1);
    for (guint channels = 1; channels <= 4; channels++) {
        rig_set_caps(rig, RATE, channels);
        rig_push(rig, x, RATE / 10, 480);
    }
    rig_finish(rig);
    ck_assert(rig_event(rig, GST_EVENT_CAPS, 3, &before));
    ck_assert_uint_le(GST_BUFFER_PTS(rig_buffer_at(rig, before)), 300 * GST_MSECOND + TOLERANCE);
}
END_TEST

/* Each buffer's mono frames, put where its timestamp says. */
static double *lay_out_by_time(Rig *rig, size_t frames)
{
    double *signal = g_new0(double, frames);
    size_t count = 0, done = 0;
    g_autofree double *values = rig_values(rig, &count);
    const size_t size = rig->bytes / count;

    for (guint i = 0; i < rig->items->len; i++) {
        GstBuffer *buffer = rig->items->pdata[i];

        if (!GST_IS_BUFFER(buffer))
            continue;

        const size_t first = gst_util_uint64_scale_round(buffer->pts, RATE, GST_SECOND);
        for (size_t n = 0; n < gst_buffer_get_size(buffer) / size; n++, done++)
            if (first + n < frames)
                signal[first + n] = values[done];
    }
    return signal;
}

START_TEST(reverse_play_keeps_each_sample_at_its_time)
{
    static const char *const codecs[][3] = {
        {"opusenc oggmux oggdemux opusdec", "opusenc ! oggmux", "oggdemux ! opusdec"},
        {"flacenc flacparse flacdec", "flacenc", "flacparse ! flacdec"},
    };
    const char *const *codec = codecs[_i % 2];

    require_elements("audiotestsrc");
    require_elements(codec[0]);

    const char *path = test_temp_path("sound");
    g_autofree gchar *subject = subject_line(_i / 2);
    g_autoptr(Rig) making = rig_new_pipeline(
        "audiotestsrc num-buffers=60 freq=333 ! audio/x-raw,format=S16LE,rate=48000,channels=1 ! "
        "%s ! filesink location=%s",
        codec[1], path);
    rig_assert_plays(making);

    g_autoptr(Rig) rig = rig_new_pipeline("filesrc location=%s ! %s ! %s ! fakesink name=out", path,
                                          codec[2], subject);
    g_autoptr(Rig) input = rig_new_tap(rig, "first");
    rig_preroll(rig);
    rig_seek(rig, -1, GST_SEEK_FLAG_FLUSH, 0, GST_SECOND);
    rig_assert_plays(rig);
    gst_element_set_state(rig->top, GST_STATE_NULL);

    g_autofree double *expected = lay_out_by_time(input, RATE);
    g_autofree double *actual = lay_out_by_time(rig, RATE);
    ck_assert_double_gt(fabs(expected[RATE / 2 + 36]), 0.01);
    ck_assert_double_le(reference_error(actual, expected, RATE), 1e-4);
}
END_TEST

/* From a decoder each buffer precedes the last; from a demuxer, runs of buffers do. */
START_TEST(reverse_play_filters_the_sound_as_it_is_heard)
{
    const size_t frames = 9600, piece = 480, run = _i ? 4 * piece : piece;
    g_autofree double *x = reference_noise(frames, 1);
    g_autofree double *y = g_new(double, frames);
    g_autoptr(Rig) rig = rig_new(FALSE, "fftflowconvolve taps=1,0.5");
    GstSegment segment;

    rig_start(rig, RATE, 1);
    gst_segment_init(&segment, GST_FORMAT_TIME);
    segment.rate = -1;
    segment.stop = rig_time(rig, frames);
    rig_send(rig, gst_event_new_segment(&segment));
    for (size_t end = frames; end > 0; end -= run) {
        rig->position = end - run;
        rig_push(rig, x + end - run, run, piece);
    }
    rig_finish(rig);

    g_autofree double *actual = lay_out_by_time(rig, frames);
    for (size_t i = 0; i < frames; i++)
        y[i] = x[i] + (i + 1 < frames ? 0.5 * x[i + 1] : 0);
    ck_assert_uint_eq(rig->bytes, BYTES(frames));
    ck_assert_double_le(reference_error(actual, y, frames), F32_ERROR);
}
END_TEST

START_TEST(a_refused_seek_loses_nothing)
{
    require_elements("wavparse");

    g_autofree double *x = reference_noise(RATE, 1);
    g_autoptr(Rig) rig = rig_new_pipeline(
        "%s location=%s %s ! fakesink name=out", _i ? "fftflowsrc blocksize=4000" : "filesrc",
        write_signal("in.wav", x, RATE, 1, RATE), _i ? "" : "! wavparse");

    rig_preroll(rig);
    ck_assert(!gst_element_seek(rig->top, -1, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH,
                                GST_SEEK_TYPE_SET, 0, GST_SEEK_TYPE_SET, GST_SECOND));
    rig_assert_plays(rig);
    rig_assert_values(rig, x, RATE, 0);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = rig_suite("playback");

    rig_add(suite, a_films_sound_is_filtered_between_demuxer_and_muxer, 2 * SUBJECT_COUNT);
    rig_add(suite, dry_and_filtered_sound_meet_again_in_a_mixer, SUBJECT_COUNT);
    rig_add(suite, a_playlist_plays_on_through_a_change_of_format, SUBJECT_COUNT);
    rig_add(suite, fast_play_keeps_its_rate_and_its_samples, SUBJECT_COUNT);
    rig_add(suite, the_stream_ends_when_downstream_has_had_enough, SUBJECT_COUNT);
    rig_add(suite, a_pause_gives_all_that_the_input_determines, 2 * SUBJECT_COUNT);
    rig_add(suite, a_segment_plays_whole_and_loops, 2 * SUBJECT_COUNT);
    rig_add(suite, short_loops_through_a_round_trip_lose_nothing, 1);
    rig_add(suite, a_short_segment_can_be_followed_before_the_sink_plays, 1);
    rig_add(suite, a_stall_behind_a_long_look_ahead_is_told, 1);
    rig_add(suite, a_change_is_soon_heard_at_a_sink_that_plays_by_the_clock, 2 * SUBJECT_COUNT);
    rig_add(suite, a_pose_is_whole_within_30_ms_of_what_is_playing, 2);
    rig_add(suite, the_output_keeps_to_the_inputs_times, 3 * SUBJECT_COUNT);
    rig_add(suite, a_tail_does_not_delay_what_plays_next, 1);
    rig_add(suite, reverse_play_keeps_each_sample_at_its_time, 2 * SUBJECT_COUNT);
    rig_add(suite, reverse_play_filters_the_sound_as_it_is_heard, 2);
    rig_add(suite, a_refused_seek_loses_nothing, 2);
    return suite;
}
