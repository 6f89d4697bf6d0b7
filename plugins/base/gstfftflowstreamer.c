/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/gstfftflowstreamer.h"

#include "base/gstfftflowevents.h"
#include "base/gstfftflowframes.h"
#include "base/gstfftflowmemory.h"
#include "base/gstfftflowmessages.h"
#include "base/gstfftflowmetadata.h"
#include "base/gstfftflowpeers.h"
#include "base/gstfftflowprocessor.h"

/* How often controlled properties are read within a buffer. */
#define CONTROL_INTERVAL (5 * GST_MSECOND)

/* No input for this long is a pause. Draining sooner would make rounding vary with load. */
#define PAUSE_TIME (100 * G_TIME_SPAN_MILLISECOND)

/* A pause this long, with this much held, is worth a warning. A queue holds a second by default. */
#define STALL_TIME (2 * G_TIME_SPAN_SECOND)
#define RISKY_HOLD (500 * GST_MSECOND)

/* In real time, how far tails in mid-stream may delay what follows them. */
#define MOST_DELAY (20 * GST_MSECOND)

/* Output is never cut finer than this, however short the input's buffers are. */
#define LEAST_BUFFER_TIME (20 * GST_MSECOND)

/* The level of a stream that has not ended is judged after this. */
#define SETTLING_TIME (10 * GST_SECOND)

struct _GstFftflowStreamer {
    GstElement *element;
    GstFftflowEnds ends;
    const GstFftflowOptions *options;
    GstFftflowOutputQueue *queue;
    GstFftflowReporter *reporter;

    /* For queries. Written under both locks, and read under either. */
    GstFftflowInfo shown_input;
    GstFftflowInfo shown_output;
    GstClockTime buffer_time;

    /* Taken before the settings' lock and the element's object lock. It guards the rest. */
    GMutex lock;
    fftflow_device *device;
    GstFftflowTimestamper *timestamper;
    GstFftflowSetup setup;
    GstFftflowProcessor *processor; /* NULL without a chain */
    GstCaps *input_caps;
    GstCaps *operand_caps;
    gint announced_rate;
    gboolean has_restarted; /* a stream has been finished or flushed since the start */
    GstBuffer *partial_frame;
    GQueue run; /* in reverse: buffers that follow on from each other, and wait for their end */
    gint64 last_input;      /* monotonic time */
    gboolean has_given_all; /* since then */
};

static gboolean can_work(const GstFftflowStreamer *self)
{
    return self->processor && !gst_fftflow_reporter_has_failed(self->reporter);
}

static gboolean has_input(const GstFftflowStreamer *self)
{
    return gst_fftflow_timestamper_get_input_frames(self->timestamper) > 0;
}

static gboolean is_reverse(const GstFftflowStreamer *self)
{
    return gst_fftflow_timestamper_get_segment(self->timestamper)->rate < 0;
}

static void report(GstFftflowStreamer *self, gboolean has_ended)
{
    const GstClockTime taken = gst_fftflow_info_frames_to_time(
        &self->setup.input, gst_fftflow_timestamper_get_input_frames(self->timestamper));

    gst_fftflow_settings_post_notices(self->ends.settings);
    gst_fftflow_reporter_update(self->reporter, &self->setup.input,
                                has_ended || taken > SETTLING_TIME);
    gst_fftflow_timestamper_set_tail(self->timestamper,
                                     gst_fftflow_reporter_get_tail(self->reporter));
}

/* Feeding */

static GstClockTime duration_of(const GstFftflowStreamer *self, GstBuffer *frames)
{
    const GstFftflowInfo *input = &self->setup.input;

    return gst_fftflow_info_frames_to_time(input, gst_buffer_get_size(frames) /
                                                      fftflow_stream_frame_size(&input->stream));
}

static void set_buffer_time(GstFftflowStreamer *self, GstClockTime time)
{
    GST_OBJECT_LOCK(self->element);
    self->buffer_time = time;
    GST_OBJECT_UNLOCK(self->element);
    gst_fftflow_timestamper_set_buffer_time(self->timestamper, time);
}

static void note_buffer_time(GstFftflowStreamer *self, GstBuffer *frames)
{
    const GstClockTime earlier = gst_fftflow_memory_is_result(gst_buffer_peek_memory(frames, 0))
                                     ? gst_fftflow_upstream_buffer_time(self->ends.sinkpad)
                                     : 0;
    const GstClockTime time = earlier ? earlier : MAX(duration_of(self, frames), LEAST_BUFFER_TIME);

    if (time > self->buffer_time)
        set_buffer_time(self, time);
}

/* Up to `count` frames from `first` on. */
static GstBuffer *share_frames(GstBuffer *buffer, const GstFftflowInfo *info, gsize first,
                               gsize count)
{
    const gsize frame_size = fftflow_stream_frame_size(&info->stream);
    const gsize left = gst_buffer_get_size(buffer) - first * frame_size;

    return gst_buffer_copy_region(buffer, GST_BUFFER_COPY_MEMORY, first * frame_size,
                                  MIN(count * frame_size, left));
}

/* A change applies from the next piece that starts, so each interval is a piece of its own. */
static GstFlowReturn feed_controlled(GstFftflowStreamer *self, GstBuffer *buffer,
                                     GstBuffer *operand)
{
    const GstFftflowInfo *input = &self->setup.input;
    const gsize stride =
        MAX(gst_fftflow_info_to_samples(input, CONTROL_INTERVAL) / MAX(input->step, 1), 1);
    const gsize frames = gst_buffer_get_size(buffer) / fftflow_stream_frame_size(&input->stream);
    GstFlowReturn flow = gst_fftflow_processor_collect(self->processor);

    for (gsize done = 0; done < frames && flow == GST_FLOW_OK; done += stride) {
        g_autoptr(GstBuffer) part = share_frames(buffer, input, done, stride);
        g_autoptr(GstBuffer) other =
            operand ? share_frames(operand, &self->setup.operand, done, stride) : NULL;

        gst_fftflow_settings_sync_controls(
            self->ends.settings,
            gst_segment_to_stream_time(gst_fftflow_timestamper_get_segment(self->timestamper),
                                       GST_FORMAT_TIME,
                                       gst_fftflow_timestamper_get_input_time(self->timestamper)));
        flow = gst_fftflow_processor_feed(self->processor, part, other);
        if (flow == GST_FLOW_OK)
            flow = gst_fftflow_processor_collect(self->processor);
        if (flow == GST_FLOW_OK)
            flow = gst_fftflow_output_queue_wait_for_room(self->queue);
    }
    return flow;
}

static GstFlowReturn feed(GstFftflowStreamer *self, GstBuffer *frames, GstBuffer *operand)
{
    gst_fftflow_timestamper_add_metas(self->timestamper, frames);
    return gst_fftflow_settings_are_controlled(self->ends.settings)
               ? feed_controlled(self, frames, operand)
               : gst_fftflow_processor_feed(self->processor, frames, operand);
}

/* Reverse play */

static GstClockTime end_of(const GstFftflowStreamer *self, GstBuffer *frames)
{
    if (!GST_BUFFER_PTS_IS_VALID(frames))
        return GST_CLOCK_TIME_NONE;
    /* A spectrum's last frames would lie before time 0, so their buffer says that it is shorter. */
    if (self->setup.input.stream.kind == FFTFLOW_SPECTRUM && GST_BUFFER_DURATION_IS_VALID(frames))
        return GST_BUFFER_PTS(frames) + GST_BUFFER_DURATION(frames);
    return GST_BUFFER_PTS(frames) + duration_of(self, frames);
}

static GstFlowReturn feed_reversed(GstFftflowStreamer *self, GstBuffer *frames, GstBuffer *operand)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GstBuffer) first =
        gst_fftflow_frames_reverse(&self->setup.input, gst_buffer_ref(frames), &error);
    g_autoptr(GstBuffer) second =
        first && operand
            ? gst_fftflow_frames_reverse(&self->setup.operand, gst_buffer_ref(operand), &error)
            : NULL;

    if (error)
        return gst_fftflow_reporter_fail(self->reporter, error);
    gst_fftflow_timestamper_stamp(self->timestamper, end_of(self, frames),
                                  GST_BUFFER_IS_DISCONT(frames));
    return feed(self, first, second);
}

static GstFlowReturn feed_run(GstFftflowStreamer *self)
{
    GstFlowReturn flow = GST_FLOW_OK;

    while (self->run.length > 0) {
        g_autoptr(GstBuffer) frames = g_queue_pop_tail(&self->run);

        if (flow == GST_FLOW_OK && can_work(self))
            flow = feed_reversed(self, frames, NULL);
    }
    return flow;
}

/* A decoder sends each buffer before the last, and a demuxer sends runs that go forwards. */
static GstFlowReturn take_reversed(GstFftflowStreamer *self, GstBuffer *frames, GstBuffer *operand)
{
    GstBuffer *last = g_queue_peek_tail(&self->run);
    const gboolean follows_on = last && !GST_BUFFER_IS_DISCONT(frames) &&
                                (!GST_BUFFER_PTS_IS_VALID(frames) || frames->pts > last->pts);
    const GstFlowReturn flow = follows_on ? GST_FLOW_OK : feed_run(self);

    if (flow != GST_FLOW_OK)
        return flow;
    /* Spectra come from our own elements, which send no runs. */
    if (self->setup.input.stream.kind == FFTFLOW_SPECTRUM)
        return feed_reversed(self, frames, operand);
    g_queue_push_tail(&self->run, gst_buffer_ref(frames));
    return GST_FLOW_OK;
}

/* Ending a stream, and making a chain */

static GstFlowReturn reset(GstFftflowStreamer *self)
{
    gst_clear_buffer(&self->partial_frame);
    g_queue_clear_full(&self->run, (GDestroyNotify)gst_mini_object_unref);
    return can_work(self) ? gst_fftflow_processor_reset(self->processor) : GST_FLOW_OK;
}

typedef enum {
    END_OF_STREAM, /* nothing follows */
    END_FOR_NEXT,  /* another stream follows the tail */
    END_CUT,       /* with no tail */
    END_IDLE,      /* likewise, and on the task, which must not wait for itself */
} Ending;

static GstClockTime most_tail(const GstFftflowStreamer *self, Ending ending)
{
    const GstClockTime delay = gst_fftflow_timestamper_get_delay(self->timestamper);

    if (ending >= END_CUT || is_reverse(self))
        return 0;
    return ending == END_FOR_NEXT && self->setup.is_real_time ? MOST_DELAY - MIN(delay, MOST_DELAY)
                                                              : GST_CLOCK_TIME_NONE;
}

static void finish(GstFftflowStreamer *self, Ending ending)
{
    gst_fftflow_frames_end(&self->partial_frame, self->element);
    if (can_work(self) && has_input(self)) {
        report(self, FALSE);

        const GstFftflowFinish how = {
            .most_tail = most_tail(self, ending),
            .may_wait = ending != END_IDLE,
            .is_part = ending != END_OF_STREAM || self->has_restarted,
        };
        gst_fftflow_processor_finish(self->processor, &how);
        self->has_restarted = TRUE;
        report(self, ending == END_OF_STREAM);
    }
    gst_fftflow_timestamper_restart(self->timestamper);
    reset(self);
}

static void show_formats(GstFftflowStreamer *self)
{
    GST_OBJECT_LOCK(self->element);
    self->shown_input = self->setup.input;
    self->shown_output = self->setup.output;
    GST_OBJECT_UNLOCK(self->element);
}

static void drop_chain(GstFftflowStreamer *self)
{
    g_clear_pointer(&self->processor, gst_fftflow_processor_free);
    gst_fftflow_reporter_set_chain(self->reporter, NULL, 0);
    gst_fftflow_setup_clear(&self->setup, self->ends.settings);
    show_formats(self);
}

static void announce_rate(GstFftflowStreamer *self)
{
    const GstFftflowTraits *traits = gst_fftflow_settings_get_traits(self->ends.settings);
    gint rate = 0;

    gst_structure_get_int(gst_caps_get_structure(self->input_caps, 0), "rate", &rate);
    if (rate != self->announced_rate && traits->rate_changed)
        traits->rate_changed(self->element, rate);
    self->announced_rate = rate;
}

static void log_plan(GstFftflowStreamer *self)
{
    gchar plan[2048];

    fftflow_chain_explain(self->setup.chain, plan, sizeof plan);
    GST_INFO_OBJECT(self->element, "giving %" GST_PTR_FORMAT "\n%s", self->setup.output_caps, plan);
}

/* A frame waits for its buffer to fill. A mean is stamped part of the way through its wait. */
static GstClockTimeDiff extra_latency(const GstFftflowSetup *setup)
{
    return GST_CLOCK_DIFF(setup->output.start, setup->input.start) +
           (GstClockTimeDiff)gst_fftflow_info_frames_to_time(&setup->output,
                                                             MAX(setup->buffer_frames, 1) - 1);
}

static void begin_chain(GstFftflowStreamer *self)
{
    GstFftflowSetup *setup = &self->setup;

    log_plan(self);
    gst_fftflow_warn_of_rounded_rate(self->ends.srcpad, &setup->output);
    self->processor = gst_fftflow_processor_new(
        &(GstFftflowProcessorLinks){setup->chain, &setup->input, &setup->operand, &setup->output,
                                    self->timestamper, self->queue, self->reporter});
    gst_fftflow_reporter_set_chain(self->reporter, setup->chain, extra_latency(setup));
    gst_fftflow_output_queue_set_depth(self->queue, setup->queue_depth);
    gst_fftflow_timestamper_set_formats(self->timestamper, &setup->input, &setup->output,
                                        setup->buffer_frames);
    show_formats(self);
    report(self, FALSE);
    gst_fftflow_timestamper_add_event(self->timestamper, gst_event_new_caps(setup->output_caps));
}

/* Finishes the old chain's stream, and makes a chain for `caps`. */
static void configure(GstFftflowStreamer *self, GstCaps *caps)
{
    g_autoptr(GError) error = NULL;

    feed_run(self);
    finish(self, END_FOR_NEXT);
    drop_chain(self);
    gst_caps_replace(&self->input_caps, caps);
    announce_rate(self);

    GST_OBJECT_LOCK(self->element);
    const GstFftflowOptions options = *self->options;
    GST_OBJECT_UNLOCK(self->element);

    if (gst_fftflow_setup_make(&self->setup, &self->ends, &options, self->device, caps,
                               self->operand_caps, &error)) {
        begin_chain(self);
    } else {
        gst_fftflow_settings_post_notices(self->ends.settings);
        gst_fftflow_reporter_fail(self->reporter, error);
    }
}

/* Whether a property or a new downstream asks for a new chain. */
static gboolean is_outdated(GstFftflowStreamer *self)
{
    GstPad *srcpad = self->ends.srcpad;

    if (gst_pad_check_reconfigure(srcpad)) {
        g_autoptr(GstCaps) possible = gst_pad_peer_query_caps(srcpad, self->setup.output_caps);

        /* A new pace alone is not worth a break in the sound. */
        if (gst_caps_is_empty(possible) ||
            (!has_input(self) &&
             gst_fftflow_downstream_is_clocked(srcpad) != self->setup.is_clocked))
            return TRUE;
    }
    return gst_fftflow_settings_need_restart(self->ends.settings);
}

/* Buffers, and pauses between them */

static void watch_for_pause(GstFftflowStreamer *self)
{
    self->last_input = g_get_monotonic_time();
    self->has_given_all = FALSE;
    gst_fftflow_output_queue_watch_idle(self->queue);
}

/* Prompt input starts at once. Other input gathers until a slot is full or upstream goes idle. */
static GstFlowReturn end_input(GstFftflowStreamer *self)
{
    GstFlowReturn flow =
        self->setup.is_prompt ? gst_fftflow_processor_collect(self->processor) : GST_FLOW_OK;

    report(self, FALSE);
    /* A mean over time may come only at the end, and a live source never pauses. */
    if (self->setup.output.stream.average)
        gst_fftflow_timestamper_preroll(self->timestamper);
    if (flow == GST_FLOW_OK)
        flow = gst_fftflow_output_queue_wait_for_room(self->queue);
    watch_for_pause(self);
    return flow;
}

/* An element of ours that makes our spectra says itself where their signal ends. */
static gboolean will_be_told_end(const GstFftflowStreamer *self)
{
    return self->setup.input.stream.kind == FFTFLOW_SPECTRUM &&
           gst_fftflow_upstream_buffer_time(self->ends.sinkpad) > 0;
}

/* Whether another branch may have filled its queue while it waits for what the chain holds. */
static gboolean may_have_stalled(const GstFftflowStreamer *self)
{
    return self->setup.output.stream.kind == FFTFLOW_SIGNAL && has_input(self) &&
           gst_fftflow_timestamper_get_held_time(self->timestamper) > RISKY_HOLD &&
           gst_fftflow_upstream_has_branch(self->ends.sinkpad);
}

static void give_out_all(GstFftflowStreamer *self)
{
    gst_fftflow_processor_drain(self->processor);
    /* No new segment has followed, so the input that the chain waits for will not come. */
    if (gst_fftflow_timestamper_ends_with(self->timestamper, GST_EVENT_SEGMENT_DONE) &&
        !will_be_told_end(self))
        finish(self, END_IDLE);
    /* Upstream may be waiting for the pipeline to preroll, as behind a tee. */
    gst_fftflow_timestamper_preroll(self->timestamper);
}

static void use_pause(GstFftflowStreamer *self)
{
    const GTimeSpan pause = g_get_monotonic_time() - self->last_input;

    if (pause < PAUSE_TIME) {
        gst_fftflow_processor_collect(self->processor);
    } else {
        if (!self->has_given_all)
            give_out_all(self);
        self->has_given_all = TRUE;
        if (!can_work(self) || !may_have_stalled(self))
            return;
    }
    if (pause < STALL_TIME)
        gst_fftflow_output_queue_watch_idle(self->queue);
    else
        gst_fftflow_reporter_warn_stalled(self->reporter,
                                          gst_fftflow_timestamper_get_held_time(self->timestamper));
}

static void on_idle(gpointer user)
{
    GstFftflowStreamer *self = user;

    if (!g_mutex_trylock(&self->lock)) {
        gst_fftflow_output_queue_watch_idle(self->queue);
        return;
    }
    if (can_work(self))
        use_pause(self);
    g_mutex_unlock(&self->lock);
}

static GstFlowReturn take_frames(GstFftflowStreamer *self, GstBuffer *frames, GstBuffer *operand)
{
    note_buffer_time(self, frames);
    if (is_reverse(self))
        return take_reversed(self, frames, operand);
    gst_fftflow_timestamper_stamp(self->timestamper, GST_BUFFER_PTS(frames),
                                  GST_BUFFER_IS_DISCONT(frames));
    return feed(self, frames, operand);
}

GstFlowReturn gst_fftflow_streamer_take_buffer(GstFftflowStreamer *self, GstBuffer *buffer,
                                               GstBuffer *operand)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    g_autoptr(GError) error = NULL;

    if (can_work(self) && is_outdated(self))
        configure(self, self->input_caps);
    if (!can_work(self))
        return gst_fftflow_reporter_has_failed(self->reporter) ? GST_FLOW_ERROR
                                                               : GST_FLOW_NOT_NEGOTIATED;

    g_autoptr(GstBuffer) frames =
        gst_fftflow_frames_import(&self->partial_frame, &self->setup.input, buffer, &error);
    if (!frames)
        return gst_fftflow_reporter_fail(self->reporter, error);
    if (gst_buffer_get_size(frames) > 0 && take_frames(self, frames, operand) == GST_FLOW_OK)
        end_input(self);
    return can_work(self) ? gst_fftflow_output_queue_report_flow(self->queue) : GST_FLOW_ERROR;
}

void gst_fftflow_streamer_set_operand_caps(GstFftflowStreamer *self, GstCaps *caps)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);

    if (self->operand_caps && gst_caps_is_equal(caps, self->operand_caps))
        return;
    gst_caps_replace(&self->operand_caps, caps);
    gst_fftflow_settings_request_restart(self->ends.settings);
}

/* Events */

/* Feeds zeros, and gives TRUE once the output has stopped ringing. */
static gboolean ring_into_gap(GstFftflowStreamer *self, GstClockTime start, GstClockTime duration)
{
    const GstFftflowInfo *input = &self->setup.input;
    const guint64 step = MAX(input->step, 1);

    gst_fftflow_timestamper_stamp(self->timestamper, start, FALSE);

    const GstClockTime now = gst_fftflow_timestamper_get_input_time(self->timestamper);
    const GstClockTime left = MAX(start + duration, now) - now;
    const guint64 offered = (gst_fftflow_info_to_samples(input, left) + step / 2) / step;
    const guint64 wanted = gst_fftflow_processor_frames_to_ring_out(self->processor);

    if (gst_fftflow_processor_feed_silence(self->processor, MIN(offered, wanted)) != GST_FLOW_OK)
        return FALSE;
    if (offered >= wanted)
        return TRUE;
    end_input(self);
    return FALSE;
}

/* A lost packet must not cost a whole row, and zeros would bias its mean. */
static gboolean mean_spans_gap(const GstFftflowStreamer *self, GstClockTime duration)
{
    const GstFftflowInfo *output = &self->setup.output;

    return output->stream.average &&
           (output->step == 0 || duration < gst_fftflow_info_frames_to_time(output, 1));
}

static void take_gap(GstFftflowStreamer *self, GstEvent *gap)
{
    GstClockTime start = 0;
    GstClockTime duration = 0;

    gst_event_parse_gap(gap, &start, &duration);
    if (has_input(self)) {
        if (mean_spans_gap(self, duration))
            return;
        if (!is_reverse(self) &&
            (!GST_CLOCK_TIME_IS_VALID(duration) || !ring_into_gap(self, start, duration)))
            return;
        /* The zeros have already stood for the tail. */
        finish(self, END_CUT);
    }
    gst_fftflow_timestamper_add_gap(self->timestamper, gap);
}

static void take_caps(GstFftflowStreamer *self, GstEvent *event)
{
    GstCaps *caps = NULL;

    gst_event_parse_caps(event, &caps);
    if (!self->processor || !gst_caps_is_equal(caps, self->input_caps))
        configure(self, caps);
}

static void take_segment(GstFftflowStreamer *self, GstEvent *event)
{
    const GstSegment *segment = NULL;

    gst_event_parse_segment(event, &segment);
    if ((segment->rate < 0) != is_reverse(self))
        finish(self, END_CUT);
}

/* Whether the event was one about the end of a spectrum's signal. */
static gboolean take_signal_event(GstFftflowStreamer *self, GstEvent *event)
{
    const GstFftflowInfo *input = &self->setup.input;
    const guint64 reached =
        gst_fftflow_timestamper_get_input_frames(self->timestamper) * input->step;
    guint64 length = 0;
    gboolean is_whole = FALSE;

    if (gst_fftflow_event_parse_signal_ending(event, reached, &length)) {
        if (can_work(self) && input->stream.kind == FFTFLOW_SPECTRUM)
            gst_fftflow_processor_set_signal_length(self->processor, length);
        return TRUE;
    }
    if (!gst_fftflow_event_parse_signal_end(event, &is_whole))
        return FALSE;
    finish(self, is_whole ? END_OF_STREAM : END_FOR_NEXT);
    return TRUE;
}

/* Whether the event is to be forwarded, at its place among the samples. */
static gboolean act_on_event(GstFftflowStreamer *self, GstEvent *event)
{
    const gboolean has_failed = gst_fftflow_reporter_has_failed(self->reporter);

    switch (GST_EVENT_TYPE(event)) {
    case GST_EVENT_CAPS:
        if (!has_failed)
            take_caps(self, event);
        return FALSE;
    case GST_EVENT_GAP:
        feed_run(self);
        if (!has_failed)
            take_gap(self, event);
        return FALSE;
    case GST_EVENT_EOS:
        feed_run(self);
        finish(self, END_OF_STREAM);
        return TRUE;
    case GST_EVENT_SEGMENT_DONE:
        feed_run(self);
        if (can_work(self))
            gst_fftflow_processor_drain(self->processor);
        return TRUE;
    case GST_EVENT_SEGMENT:
        feed_run(self);
        take_segment(self, event);
        G_GNUC_FALLTHROUGH;
    case GST_EVENT_STREAM_START:
        gst_fftflow_output_queue_resume(self->queue, FALSE);
        return TRUE;
    default:
        return !take_signal_event(self, event);
    }
}

static gboolean end_flush(GstFftflowStreamer *self, GstEvent *event)
{
    gst_fftflow_output_queue_begin_flush(self->queue);
    gst_fftflow_output_queue_wait_until_stopped(self->queue);

    g_mutex_lock(&self->lock);
    gst_fftflow_timestamper_flush(self->timestamper);
    set_buffer_time(self, 0);
    self->has_restarted = TRUE;
    reset(self);
    g_mutex_unlock(&self->lock);

    const gboolean result = gst_pad_push_event(self->ends.srcpad, event);
    gst_fftflow_output_queue_end_flush(self->queue);
    return result;
}

static GstEvent *event_for_output(const GstFftflowStreamer *self, GstEvent *event)
{
    return self->setup.origins && gst_fftflow_event_is_metadata(event)
               ? gst_fftflow_event_remap_metadata(event, self->setup.origins)
               : gst_event_ref(event);
}

gboolean gst_fftflow_streamer_take_event(GstFftflowStreamer *self, GstEvent *event)
{
    if (GST_EVENT_TYPE(event) == GST_EVENT_FLUSH_STOP)
        return end_flush(self, event);

    g_mutex_lock(&self->lock);
    if (act_on_event(self, event))
        gst_fftflow_timestamper_add_event(self->timestamper, event_for_output(self, event));
    if (GST_EVENT_TYPE(event) == GST_EVENT_SEGMENT_DONE)
        watch_for_pause(self);
    g_mutex_unlock(&self->lock);
    gst_event_unref(event);
    gst_fftflow_output_queue_wait_for_event_room(self->queue);
    return TRUE;
}

gboolean gst_fftflow_streamer_catch_up(GstFftflowStreamer *self)
{
    g_mutex_lock(&self->lock);
    if (can_work(self)) {
        gst_fftflow_processor_collect(self->processor);
        watch_for_pause(self);
    }
    g_mutex_unlock(&self->lock);
    return gst_fftflow_output_queue_wait_until_empty(self->queue) == GST_FLOW_OK;
}

/* The object */

GstFftflowStreamer *gst_fftflow_streamer_new(GstElement *element, const GstFftflowEnds *ends,
                                             const GstFftflowOptions *options)
{
    GstFftflowStreamer *self = g_new(GstFftflowStreamer, 1);

    *self = (GstFftflowStreamer){.element = element, .ends = *ends, .options = options};
    g_mutex_init(&self->lock);
    self->queue = gst_fftflow_output_queue_new(ends->srcpad, on_idle, self);
    self->reporter = gst_fftflow_reporter_new(element, self->queue);
    self->timestamper = gst_fftflow_timestamper_new(self->queue);
    return self;
}

void gst_fftflow_streamer_free(GstFftflowStreamer *self)
{
    gst_fftflow_timestamper_free(self->timestamper);
    gst_fftflow_reporter_free(self->reporter);
    gst_fftflow_output_queue_free(self->queue);
    g_mutex_clear(&self->lock);
    g_free(self);
}

GstFftflowOutputQueue *gst_fftflow_streamer_get_queue(GstFftflowStreamer *self)
{
    return self->queue;
}

GstFftflowReporter *gst_fftflow_streamer_get_reporter(GstFftflowStreamer *self)
{
    return self->reporter;
}

void gst_fftflow_streamer_start(GstFftflowStreamer *self, fftflow_device *device)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);

    self->device = device;
    self->announced_rate = 0;
    self->has_restarted = FALSE;
    gst_fftflow_reporter_start(self->reporter, device);
}

void gst_fftflow_streamer_stop(GstFftflowStreamer *self)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);

    gst_fftflow_timestamper_flush(self->timestamper);
    gst_fftflow_timestamper_set_tail(self->timestamper, 0);
    set_buffer_time(self, 0);
    drop_chain(self);
    reset(self);
    gst_clear_caps(&self->input_caps);
    gst_clear_caps(&self->operand_caps);
    self->device = NULL;
}

void gst_fftflow_streamer_fail(GstFftflowStreamer *self, const GError *error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    gst_fftflow_reporter_fail(self->reporter, error);
}

void gst_fftflow_streamer_get_formats(GstFftflowStreamer *self, GstFftflowInfo *input,
                                      GstFftflowInfo *output)
{
    GST_OBJECT_LOCK(self->element);
    *input = self->shown_input;
    *output = self->shown_output;
    GST_OBJECT_UNLOCK(self->element);
}

GstClockTime gst_fftflow_streamer_get_buffer_time(GstFftflowStreamer *self)
{
    GST_OBJECT_LOCK(self->element);
    const GstClockTime time = self->buffer_time;
    GST_OBJECT_UNLOCK(self->element);
    return time;
}
