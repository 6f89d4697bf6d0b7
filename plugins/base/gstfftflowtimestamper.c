/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/gstfftflowtimestamper.h"

#include "base/gstfftflowmessages.h"

/* The usual threshold of GstAudioStreamAlign, which cannot serve here: it has only whole rates. */
#define JITTER_TOLERANCE (40 * GST_MSECOND)

/* An event or, without one, a new anchor. */
typedef struct {
    GstFftflowAnchor at;
    GstEvent *event;
    gboolean is_discont;
} Mark;

static GstClockTime time_at(const GstFftflowTimestamperSide *side, guint64 position)
{
    return side->anchor.time +
           gst_fftflow_info_to_time(side->info, position - side->anchor.position);
}

static gboolean is_signal(const GstFftflowTimestamperSide *side)
{
    return side->info->stream.kind == FFTFLOW_SIGNAL;
}

static GstClockTime wanted_stop(const GstFftflowTimestamper *self)
{
    const GstSegment *segment = &self->out.segment;
    GstClockTime more = self->tail + self->lag;

    if (!GST_CLOCK_TIME_IS_VALID(segment->stop) || segment->rate < 0)
        return segment->stop;
    /* A spectrum's last frames are centred on or after the signal's end. */
    if (is_signal(&self->in) && !is_signal(&self->out))
        more += gst_fftflow_info_to_time(self->out.info, 2 * self->out.info->stream.hop);
    return segment->stop + MIN(more, GST_CLOCK_TIME_NONE - 1 - segment->stop);
}

static void send_segment(GstFftflowTimestamper *self)
{
    GstSegment segment = self->out.segment;

    segment.stop = self->sent_stop = wanted_stop(self);
    segment.base += self->base_lag;
    if (GST_CLOCK_TIME_IS_VALID(segment.duration))
        segment.duration += self->tail;

    GstEvent *event = gst_event_new_segment(&segment);
    if (self->segment_seqnum != GST_SEQNUM_INVALID)
        gst_event_set_seqnum(event, self->segment_seqnum);
    gst_fftflow_output_queue_add(self->output_queue, event);
}

/* A file source behind plain caps counts in bytes, and its samples then start at time 0. */
static void read_segment(GstEvent *event, GstSegment *segment)
{
    gst_event_copy_segment(event, segment);
    if (segment->format != GST_FORMAT_TIME)
        gst_segment_init(segment, GST_FORMAT_TIME);
}

static void release_event(GstFftflowTimestamper *self, GstEvent *event)
{
    if (GST_EVENT_TYPE(event) != GST_EVENT_SEGMENT) {
        gst_fftflow_output_queue_add(self->output_queue, event);
        return;
    }
    self->base_lag += (GstClockTime)((gdouble)self->lag / ABS(self->out.segment.rate));
    self->lag = 0;
    self->end = 0;
    self->segment_seqnum = gst_event_get_seqnum(event);
    read_segment(event, &self->out.segment);
    gst_event_unref(event);
    send_segment(self);
}

static void release_anchor(GstFftflowTimestamper *self, const Mark *mark)
{
    GstFftflowTimestamperSide *out = &self->out;

    out->anchor = mark->at;
    self->is_discont |= mark->is_discont;

    /* Time never runs backwards, unless the segment does. */
    const GstClockTime time = time_at(out, out->position);
    self->lag = out->segment.rate > 0 && time < self->end ? self->end - time : 0;
    out->anchor.time += self->lag;
}

static gboolean is_due(const GstFftflowTimestamper *self, const Mark *mark)
{
    const GstEventType type = mark->event ? GST_EVENT_TYPE(mark->event) : GST_EVENT_UNKNOWN;

    /* Until input follows, new caps or EOS may yet put a tail ahead of a new stream. */
    if ((type == GST_EVENT_STREAM_START || type == GST_EVENT_SEGMENT) && self->in.position > 0 &&
        mark->at.position == self->in.position)
        return FALSE;
    return mark->at.position <= self->out.position;
}

static void release_due_marks(GstFftflowTimestamper *self)
{
    while (self->marks.head && is_due(self, self->marks.head->data)) {
        g_autofree Mark *mark = g_queue_pop_head(&self->marks);

        if (mark->event)
            release_event(self, mark->event);
        else
            release_anchor(self, mark);
    }
}

static void add_mark(GstFftflowTimestamper *self, const Mark *mark)
{
    g_queue_push_tail(&self->marks, g_memdup2(mark, sizeof *mark));
    release_due_marks(self);
}

void gst_fftflow_timestamper_init(GstFftflowTimestamper *self, GstFftflowOutputQueue *output_queue,
                                  const GstFftflowInfo *input, const GstFftflowInfo *output)
{
    *self =
        (GstFftflowTimestamper){.output_queue = output_queue, .in.info = input, .out.info = output};
    gst_fftflow_timestamper_flush(self);
}

void gst_fftflow_timestamper_restart(GstFftflowTimestamper *self)
{
    if (!is_signal(&self->out))
        self->end = 0; /* the last frames lie past the signal's end, and hold nothing back */
    else if (self->out.position > self->in.position)
        self->lag +=
            gst_fftflow_info_to_time(self->out.info, self->out.position - self->in.position);

    if (self->in.position > 0)
        self->in.anchor.time = gst_fftflow_timestamper_input_time(self);
    while (self->marks.head) {
        g_autofree Mark *mark = g_queue_pop_head(&self->marks);

        if (mark->event)
            release_event(self, mark->event);
    }
    self->in.position = self->in.anchor.position = self->out.position = 0;
    self->needs_anchor = self->is_discont = TRUE;
}

void gst_fftflow_timestamper_flush(GstFftflowTimestamper *self)
{
    gst_fftflow_timestamper_restart(self);
    gst_segment_init(&self->in.segment, GST_FORMAT_TIME);
    gst_segment_init(&self->out.segment, GST_FORMAT_TIME);
    self->in.anchor.time = self->end = self->lag = self->base_lag = 0;
    self->sent_stop = GST_CLOCK_TIME_NONE;
}

GstClockTime gst_fftflow_timestamper_input_time(const GstFftflowTimestamper *self)
{
    return time_at(&self->in, self->in.position);
}

void gst_fftflow_timestamper_stamp(GstFftflowTimestamper *self, GstClockTime pts,
                                   gboolean is_discont)
{
    const GstClockTime expected = gst_fftflow_timestamper_input_time(self);
    const GstClockTime time = GST_CLOCK_TIME_IS_VALID(pts) ? pts : expected;
    const GstClockTime distance = MAX(time, expected) - MIN(time, expected);

    if (!self->needs_anchor && distance > JITTER_TOLERANCE &&
        distance > gst_fftflow_info_to_time(self->in.info, 1))
        is_discont = TRUE;
    if (!self->needs_anchor && !is_discont)
        return;

    GST_DEBUG_OBJECT(self->output_queue->pad,
                     "sample %" G_GUINT64_FORMAT " is at %" GST_TIME_FORMAT, self->in.position,
                     GST_TIME_ARGS(time));
    self->needs_anchor = FALSE;
    self->in.anchor = (GstFftflowAnchor){self->in.position, time};
    add_mark(self, &(Mark){.at = self->in.anchor, .is_discont = is_discont});
}

void gst_fftflow_timestamper_add_input(GstFftflowTimestamper *self, guint64 frames)
{
    self->in.position += frames * gst_fftflow_info_step(self->in.info);
}

void gst_fftflow_timestamper_add_event(GstFftflowTimestamper *self, GstEvent *event)
{
    if (GST_EVENT_TYPE(event) == GST_EVENT_SEGMENT) {
        read_segment(event, &self->in.segment);
        self->in.anchor = (GstFftflowAnchor){self->in.position, self->in.segment.start};
        self->needs_anchor = TRUE;
    }
    add_mark(self, &(Mark){.at.position = self->in.position, .event = event});
}

static guint64 frames_before_next_mark(const GstFftflowTimestamper *self)
{
    const guint64 step = gst_fftflow_info_step(self->out.info);
    const Mark *next = self->marks.head ? self->marks.head->data : NULL;

    if (!next || next->at.position <= self->out.position)
        return G_MAXUINT64;
    return (next->at.position - self->out.position + step - 1) / step;
}

static void send_buffer(GstFftflowTimestamper *self, GstBuffer *buffer, guint64 frames)
{
    GstFftflowTimestamperSide *out = &self->out;
    const guint64 step = gst_fftflow_info_step(out->info);
    const GstClockTime start = time_at(out, out->position);
    const guint64 first_sample = gst_fftflow_info_to_samples(out->info, out->anchor.time) +
                                 out->position - out->anchor.position;

    out->position += frames * step;
    self->end = time_at(out, out->position);
    GST_BUFFER_PTS(buffer) = start;
    GST_BUFFER_DURATION(buffer) = self->end - start;
    GST_BUFFER_OFFSET(buffer) = first_sample / step;
    GST_BUFFER_OFFSET_END(buffer) = first_sample / step + frames;
    if (self->is_discont)
        GST_BUFFER_FLAG_SET(buffer, GST_BUFFER_FLAG_DISCONT);
    self->is_discont = FALSE;

    /* The tail or the lag may have grown since the segment went out. */
    if (self->end > self->sent_stop && wanted_stop(self) > self->sent_stop)
        send_segment(self);
    gst_fftflow_output_queue_add(self->output_queue, buffer);
}

void gst_fftflow_timestamper_add_output(GstFftflowTimestamper *self, GstMemory *memory,
                                        gboolean has_extra_frame)
{
    const gsize frame_size = fftflow_stream_frame_size(&self->out.info->stream);
    const guint64 total = memory->size / frame_size;

    release_due_marks(self);
    for (guint64 done = 0; done < total;) {
        const guint64 frames = MIN(total - done, frames_before_next_mark(self));
        GstBuffer *buffer = gst_buffer_new();

        gst_buffer_append_memory(buffer, frames == total
                                             ? gst_memory_ref(memory)
                                             : gst_memory_share(memory, (gssize)(done * frame_size),
                                                                (gssize)(frames * frame_size)));
        done += frames;
        if (has_extra_frame && done == total)
            GST_BUFFER_FLAG_SET(buffer, GST_BUFFER_FLAG_MARKER);
        send_buffer(self, buffer, frames);
        release_due_marks(self);
    }
    gst_memory_unref(memory);
}

void gst_fftflow_timestamper_add_gap(GstFftflowTimestamper *self, GstEvent *gap)
{
    const gboolean is_forward = self->out.segment.rate > 0;
    GstClockTime start = 0;
    GstClockTime duration = 0;
    GstGapFlags flags = 0;

    gst_event_parse_gap(gap, &start, &duration);
    gst_event_parse_gap_flags(gap, &flags);

    const gboolean has_end = GST_CLOCK_TIME_IS_VALID(duration);
    const GstClockTime end = has_end ? start + duration : start;
    const GstClockTime reached = is_signal(&self->out) ? self->end : self->in.anchor.time;
    /* A spectrum's last frames lie past its signal's end, and stand for none of the gap. */
    const gboolean has_signal = is_signal(&self->in) || is_signal(&self->out);
    const GstClockTime covered = is_forward && has_signal ? reached : 0;
    if (is_forward) {
        self->lag = self->end > end ? self->end - end : 0;
        self->in.anchor.time = MAX(self->in.anchor.time, end);
    }
    if (has_end && covered > start && covered >= end)
        return;

    start = MAX(start, covered);
    GstEvent *rest = gst_event_new_gap(start, has_end ? end - start : GST_CLOCK_TIME_NONE);
    gst_event_set_gap_flags(rest, flags);
    gst_fftflow_output_queue_add(self->output_queue, rest);
}
