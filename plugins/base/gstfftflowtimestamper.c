/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/gstfftflowtimestamper.h"

#include "base/gstfftflowframes.h"
#include "base/gstfftflowmessages.h"
#include "base/gstfftflowsplitter.h"

/*
 * Output stays within the usual 40 ms of its input, which drifts on a little within a buffer.
 * GstAudioStreamAlign cannot serve here: it has only whole rates.
 */
#define JITTER_TOLERANCE (38 * GST_MSECOND)

/* Containers round timestamps, and a step back of this size is taken for such rounding. */
#define ROUNDING GST_MSECOND

/* The timestamp that holds when this much time has elapsed. */
typedef struct {
    GstClockTime elapsed;
    GstClockTime time;
} Anchor;

/* An event; or else a new anchor, metas, or both. */
typedef struct {
    Anchor at;
    guint64 frame; /* the output frame that it comes before */
    GstEvent *event;
    gboolean is_anchor;
    gboolean is_discont;
    GstBuffer *metas;
    GstClockTime metas_elapsed;
} Mark;

typedef struct {
    GstFftflowInfo info; /* without a reference to its window */
    guint64 frames;
    Anchor anchor;
    GstSegment segment; /* as upstream sent it */
} Side;

struct _GstFftflowTimestamper {
    GstFftflowOutputQueue *queue;
    Side in;
    Side out;
    GQueue marks;
    gboolean needs_anchor;
    gboolean has_prerolled; /* a buffer or a gap has gone out since the last flush */
    GstClockTime tail;
    GstClockTime buffer_time;
    GstBufferList *result;        /* the buffers made so far of the result in hand, or NULL */
    GstFftflowSplitter *splitter; /* where buffers have a fixed size; else NULL */

    /* For the next output buffer. */
    gboolean is_discont;
    guint64 offset;
    GstBuffer *metas;

    GstClockTime end;       /* of the output so far in this segment */
    GstClockTime lag;       /* how much later than its input the output is stamped */
    GstClockTime base_lag;  /* the lag of earlier segments, in running time */
    GstClockTime sent_stop; /* of the segment that downstream has */
    guint32 segment_seqnum;
};

static gboolean is_signal(const Side *side)
{
    return side->info.stream.kind == FFTFLOW_SIGNAL;
}

static gboolean is_reverse(const Side *side)
{
    return side->segment.rate < 0;
}

static GstClockTime less(GstClockTime time, GstClockTime amount)
{
    return time - MIN(time, amount);
}

static GstClockTime elapsed(const Side *side)
{
    return gst_fftflow_info_frames_to_time(&side->info, side->frames);
}

static GstClockTime time_now(const Side *side)
{
    const GstClockTime since = less(elapsed(side), side->anchor.elapsed);

    return is_reverse(side) ? less(side->anchor.time, since) : side->anchor.time + since;
}

static void queue_result(GstFftflowTimestamper *self)
{
    if (self->result)
        gst_fftflow_output_queue_add(self->queue, g_steal_pointer(&self->result));
}

static void queue_event(GstFftflowTimestamper *self, GstEvent *event)
{
    queue_result(self);
    gst_fftflow_output_queue_add(self->queue, event);
}

static GstClockTime wanted_stop(const GstFftflowTimestamper *self)
{
    const GstSegment *segment = &self->out.segment;
    GstClockTime more = self->tail + self->lag;

    if (!GST_CLOCK_TIME_IS_VALID(segment->stop) || is_reverse(&self->out))
        return segment->stop;
    /* A spectrum's last frames are centred on or after the signal's end. */
    if (is_signal(&self->in) && !is_signal(&self->out))
        more += self->out.info.start + gst_fftflow_info_frames_to_time(&self->out.info, 2);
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
    queue_event(self, event);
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
        queue_event(self, event);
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

static guint64 offset_at(const Side *side, GstClockTime time)
{
    return side->info.step ? gst_fftflow_info_to_samples(&side->info, time) / side->info.step : 0;
}

static void release_anchor(GstFftflowTimestamper *self, const Mark *mark)
{
    Side *out = &self->out;

    out->anchor = mark->at;
    self->is_discont |= mark->is_discont;

    /* A jump forward uses up the lag. A jump back is followed, and does not add to it. */
    const GstClockTime overlap = is_reverse(out) ? 0 : less(self->end, time_now(out));
    if (overlap <= self->lag + ROUNDING)
        self->lag = overlap;
    out->anchor.time += self->lag;
    self->offset = offset_at(out, time_now(out));
}

/* The output frame may come after the sample that the metas belong to. */
static void release_metas(GstFftflowTimestamper *self, Mark *mark)
{
    const GstClockTime later =
        less(elapsed(&self->out) + self->out.info.start, mark->metas_elapsed + self->in.info.start);
    gpointer state = NULL;
    GstMeta *meta = NULL;

    while ((meta = gst_buffer_iterate_meta_filtered(mark->metas, &state,
                                                    GST_REFERENCE_TIMESTAMP_META_API_TYPE)))
        ((GstReferenceTimestampMeta *)meta)->timestamp += later;
    gst_clear_buffer(&self->metas);
    self->metas = g_steal_pointer(&mark->metas);
}

static gboolean is_due(const GstFftflowTimestamper *self, const Mark *mark)
{
    const GstEventType type = mark->event ? GST_EVENT_TYPE(mark->event) : GST_EVENT_UNKNOWN;
    /* If no more input comes, the stream's last frames must go before these. */
    const gboolean follows_tail = type == GST_EVENT_STREAM_START || type == GST_EVENT_SEGMENT ||
                                  (type == GST_EVENT_SEGMENT_DONE && !is_signal(&self->out));

    if (follows_tail && self->in.frames > 0 && mark->at.elapsed == elapsed(&self->in))
        return FALSE;
    return mark->frame <= self->out.frames;
}

static void release_due_marks(GstFftflowTimestamper *self)
{
    while (self->marks.head && is_due(self, self->marks.head->data)) {
        g_autofree Mark *mark = g_queue_pop_head(&self->marks);

        if (mark->event)
            release_event(self, mark->event);
        if (mark->is_anchor)
            release_anchor(self, mark);
        if (mark->metas)
            release_metas(self, mark);
    }
}

/*
 * A mark at the input's position, or at the next buffer if their size is fixed. All that is not an
 * event shares one for each output frame.
 */
static Mark *add_mark(GstFftflowTimestamper *self, GstEvent *event)
{
    const GstClockTime now = elapsed(&self->in);
    const guint64 size = self->splitter ? gst_fftflow_splitter_get_frames(self->splitter) : 1;
    const guint64 frame =
        (gst_fftflow_info_frames_before(&self->out.info, now) + size - 1) / size * size;
    Mark *mark = g_queue_peek_tail(&self->marks);

    if (event || !mark || mark->event || mark->frame != frame) {
        mark = g_new(Mark, 1);
        *mark = (Mark){.at.elapsed = now, .frame = frame, .event = event};
        g_queue_push_tail(&self->marks, mark);
    }
    return mark;
}

GstFftflowTimestamper *gst_fftflow_timestamper_new(GstFftflowOutputQueue *queue)
{
    GstFftflowTimestamper *self = g_new0(GstFftflowTimestamper, 1);

    self->queue = queue;
    gst_fftflow_timestamper_flush(self);
    return self;
}

void gst_fftflow_timestamper_free(GstFftflowTimestamper *self)
{
    gst_fftflow_timestamper_flush(self);
    g_clear_pointer(&self->splitter, gst_fftflow_splitter_free);
    g_free(self);
}

void gst_fftflow_timestamper_set_formats(GstFftflowTimestamper *self, const GstFftflowInfo *input,
                                         const GstFftflowInfo *output, guint buffer_frames)
{
    self->in.info = *input;
    self->out.info = *output;
    g_clear_pointer(&self->splitter, gst_fftflow_splitter_free);
    if (buffer_frames > 0)
        self->splitter =
            gst_fftflow_splitter_new(buffer_frames, fftflow_stream_frame_size(&output->stream));
}

void gst_fftflow_timestamper_set_tail(GstFftflowTimestamper *self, GstClockTime tail)
{
    self->tail = tail;
}

void gst_fftflow_timestamper_set_buffer_time(GstFftflowTimestamper *self, GstClockTime time)
{
    self->buffer_time = time;
}

void gst_fftflow_timestamper_restart(GstFftflowTimestamper *self)
{
    if (is_signal(&self->out))
        self->lag += is_reverse(&self->out) ? 0 : less(elapsed(&self->out), elapsed(&self->in));
    else
        self->end = 0; /* a spectrum's last frames lie past its signal's end, and delay nothing */

    self->in.anchor = (Anchor){0, time_now(&self->in)};
    while (self->marks.head) {
        g_autofree Mark *mark = g_queue_pop_head(&self->marks);

        if (mark->event)
            release_event(self, mark->event);
        gst_clear_buffer(&mark->metas);
    }
    gst_clear_buffer(&self->metas);
    if (self->splitter)
        gst_fftflow_splitter_clear(self->splitter);
    self->in.frames = self->out.frames = 0;
    self->needs_anchor = self->is_discont = TRUE;
}

void gst_fftflow_timestamper_flush(GstFftflowTimestamper *self)
{
    gst_fftflow_timestamper_restart(self);
    gst_segment_init(&self->in.segment, GST_FORMAT_TIME);
    gst_segment_init(&self->out.segment, GST_FORMAT_TIME);
    self->in.anchor.time = self->end = self->lag = self->base_lag = 0;
    self->sent_stop = GST_CLOCK_TIME_NONE;
    self->has_prerolled = FALSE;
}

void gst_fftflow_timestamper_stamp(GstFftflowTimestamper *self, GstClockTime time,
                                   gboolean is_discont)
{
    const GstClockTime expected = time_now(&self->in);
    const GstClockTime actual =
        GST_CLOCK_TIME_IS_VALID(time) ? less(time, self->in.info.start) : expected;
    const GstClockTime distance = MAX(actual, expected) - MIN(actual, expected);

    if (!self->needs_anchor && distance > JITTER_TOLERANCE &&
        distance > gst_fftflow_info_to_time(&self->in.info, 1))
        is_discont = TRUE;
    if (!self->needs_anchor && !is_discont)
        return;

    GST_DEBUG("frame %" G_GUINT64_FORMAT " is at %" GST_TIME_FORMAT, self->in.frames,
              GST_TIME_ARGS(actual));
    self->needs_anchor = FALSE;
    self->in.anchor = (Anchor){elapsed(&self->in), actual};

    Mark *mark = add_mark(self, NULL);
    mark->at = self->in.anchor;
    mark->is_anchor = TRUE;
    mark->is_discont |= is_discont;
    release_due_marks(self);
}

/* As in GstAudioDecoder: a meta with no tag, or only that of audio. */
static gboolean outlives_processing(const GstMeta *meta)
{
    const gchar *const *tags = gst_meta_api_type_get_tags(meta->info->api);

    return meta->info->transform_func && meta->info->api != GST_PARENT_BUFFER_META_API_TYPE &&
           (!tags || !tags[0] || (!tags[1] && g_str_equal(tags[0], GST_META_TAG_AUDIO_STR)));
}

void gst_fftflow_timestamper_add_metas(GstFftflowTimestamper *self, GstBuffer *buffer)
{
    GstMetaTransformCopy whole = {.region = FALSE, .size = (gsize)-1};
    GstBuffer *metas = NULL;
    gpointer state = NULL;
    GstMeta *meta = NULL;

    while ((meta = gst_buffer_iterate_meta(buffer, &state))) {
        if (!outlives_processing(meta))
            continue;
        metas = metas ? metas : gst_buffer_new();
        meta->info->transform_func(metas, meta, buffer, g_quark_from_static_string("gst-copy"),
                                   &whole);
    }
    if (!metas)
        return;

    Mark *mark = add_mark(self, NULL);
    gst_clear_buffer(&mark->metas);
    mark->metas = metas;
    mark->metas_elapsed = elapsed(&self->in);
    release_due_marks(self);
}

void gst_fftflow_timestamper_add_input(GstFftflowTimestamper *self, guint64 frames)
{
    self->in.frames += frames;
}

void gst_fftflow_timestamper_add_event(GstFftflowTimestamper *self, GstEvent *event)
{
    Side *in = &self->in;

    if (GST_EVENT_TYPE(event) == GST_EVENT_SEGMENT) {
        read_segment(event, &in->segment);

        const gboolean from_stop = is_reverse(in) && GST_CLOCK_TIME_IS_VALID(in->segment.stop);
        in->anchor = (Anchor){elapsed(in), from_stop ? in->segment.stop : in->segment.start};
        self->needs_anchor = TRUE;
    }
    add_mark(self, event);
    release_due_marks(self);
}

/*
 * A muxer takes a buffer only once it has the next, and the demuxer before us may be unable to go
 * on until it does. So buffers are no longer than those that came in.
 */
static guint64 most_frames(GstFftflowTimestamper *self)
{
    const Mark *next = g_queue_peek_head(&self->marks);
    guint64 frames = G_MAXUINT64;

    if (self->buffer_time > 0 && is_signal(&self->out) &&
        gst_fftflow_output_queue_get_reader(self->queue) != GST_FFTFLOW_READER_DEVICE)
        frames = MAX(gst_fftflow_info_to_samples(&self->out.info, self->buffer_time), 1);
    return next && next->frame > self->out.frames ? MIN(frames, next->frame - self->out.frames)
                                                  : frames;
}

static void stamp_buffer(GstFftflowTimestamper *self, GstBuffer *buffer, guint64 frames)
{
    Side *out = &self->out;
    const GstClockTime before = time_now(out);

    out->frames += frames;

    const GstClockTime after = out->info.step ? time_now(out) : before + elapsed(&self->in);
    if (is_reverse(out))
        self->offset = offset_at(out, after);
    GST_BUFFER_PTS(buffer) = MIN(before, after) + out->info.start;
    GST_BUFFER_DURATION(buffer) = MAX(before, after) - MIN(before, after);
    GST_BUFFER_OFFSET(buffer) = self->offset;
    GST_BUFFER_OFFSET_END(buffer) = self->offset += frames;
    self->end = after;

    if (self->is_discont)
        GST_BUFFER_FLAG_SET(buffer, GST_BUFFER_FLAG_DISCONT);
    self->is_discont = FALSE;
    if (self->metas)
        gst_buffer_copy_into(buffer, self->metas, GST_BUFFER_COPY_META, 0, -1);
    gst_clear_buffer(&self->metas);
}

/* Takes the buffer. */
static gboolean add_buffer(GstFftflowTimestamper *self, GstBuffer *buffer, GError **error)
{
    stamp_buffer(self, buffer,
                 gst_buffer_get_size(buffer) / fftflow_stream_frame_size(&self->out.info.stream));
    if (is_reverse(&self->out))
        buffer = gst_fftflow_frames_reverse(&self->out.info, buffer, error);
    if (buffer)
        buffer = gst_fftflow_frames_export(&self->out.info, buffer, error);
    if (!buffer)
        return FALSE;

    /* The tail or the lag may have grown since the segment went out. */
    if (self->end > self->sent_stop && wanted_stop(self) > self->sent_stop)
        send_segment(self);
    if (!self->result)
        self->result = gst_buffer_list_new();
    gst_buffer_list_add(self->result, buffer);
    self->has_prerolled = TRUE;
    release_due_marks(self);
    return TRUE;
}

/* The next buffer's worth of `memory`, from byte `*offset` on, with no copy. */
static GstBuffer *share_next(GstFftflowTimestamper *self, GstMemory *memory, gsize *offset)
{
    const gsize frame_size = fftflow_stream_frame_size(&self->out.info.stream);
    const guint64 most = most_frames(self);
    const gsize size = MIN((memory->size - *offset) / frame_size, most) * frame_size;
    GstBuffer *buffer = gst_buffer_new();

    gst_buffer_append_memory(buffer, size == memory->size
                                         ? gst_memory_ref(memory)
                                         : gst_memory_share(memory, (gssize)*offset, (gssize)size));
    *offset += size;
    return buffer;
}

gboolean gst_fftflow_timestamper_add_output(GstFftflowTimestamper *self, GstMemory *memory,
                                            gboolean has_extra_frame, GError **error)
{
    gboolean ok = TRUE;

    release_due_marks(self);
    for (gsize done = 0; ok && done < memory->size;) {
        GstBuffer *buffer = NULL;

        if (self->splitter)
            ok = gst_fftflow_splitter_push(self->splitter, memory, &done, &buffer, error);
        else
            buffer = share_next(self, memory, &done);

        /* Nothing follows the extra frame. */
        const gboolean is_last = ok && has_extra_frame && done == memory->size;
        if (is_last && !buffer)
            buffer = gst_fftflow_splitter_drain(self->splitter);
        if (is_last)
            GST_BUFFER_FLAG_SET(buffer, GST_BUFFER_FLAG_MARKER);
        if (buffer)
            ok = add_buffer(self, buffer, error);
    }
    queue_result(self);
    gst_memory_unref(memory);
    return ok;
}

gboolean gst_fftflow_timestamper_end_output(GstFftflowTimestamper *self, GError **error)
{
    GstBuffer *rest = self->splitter ? gst_fftflow_splitter_drain(self->splitter) : NULL;
    const gboolean ok = !rest || add_buffer(self, rest, error);

    queue_result(self);
    return ok;
}

void gst_fftflow_timestamper_add_gap(GstFftflowTimestamper *self, GstEvent *gap)
{
    const gboolean is_forward = !is_reverse(&self->out);
    GstClockTime start = 0;
    GstClockTime duration = 0;
    GstGapFlags flags = 0;

    gst_event_parse_gap(gap, &start, &duration);
    gst_event_parse_gap_flags(gap, &flags);

    const gboolean has_end = GST_CLOCK_TIME_IS_VALID(duration);
    const GstClockTime end = has_end ? start + duration : start;
    /* A spectrum's last frames lie past its signal's end, so they cover none of the gap. */
    const GstClockTime reached = is_signal(&self->out) ? self->end : self->in.anchor.time;
    const gboolean has_signal = is_signal(&self->in) || is_signal(&self->out);
    const GstClockTime covered = is_forward && has_signal ? reached : 0;
    if (is_forward) {
        self->lag = less(self->end, end);
        self->in.anchor.time = MAX(self->in.anchor.time, end);
    }
    if (has_end && covered > start && covered >= end)
        return;

    start = MAX(start, covered);
    GstEvent *rest = gst_event_new_gap(start, has_end ? end - start : GST_CLOCK_TIME_NONE);
    gst_event_set_gap_flags(rest, flags);
    queue_event(self, rest);
    self->has_prerolled = TRUE;
}

void gst_fftflow_timestamper_preroll(GstFftflowTimestamper *self)
{
    if (self->has_prerolled || self->in.frames == 0)
        return;
    queue_event(self, gst_event_new_gap(time_now(&self->out), 0));
    self->has_prerolled = TRUE;
}

const GstSegment *gst_fftflow_timestamper_get_segment(const GstFftflowTimestamper *self)
{
    return &self->in.segment;
}

GstClockTime gst_fftflow_timestamper_get_input_time(const GstFftflowTimestamper *self)
{
    return time_now(&self->in);
}

guint64 gst_fftflow_timestamper_get_input_frames(const GstFftflowTimestamper *self)
{
    return self->in.frames;
}

guint64 gst_fftflow_timestamper_get_output_frames(const GstFftflowTimestamper *self)
{
    return self->out.frames;
}

GstClockTime gst_fftflow_timestamper_get_held_time(const GstFftflowTimestamper *self)
{
    return less(elapsed(&self->in), elapsed(&self->out));
}

GstClockTime gst_fftflow_timestamper_get_delay(const GstFftflowTimestamper *self)
{
    return self->lag + self->base_lag;
}

gboolean gst_fftflow_timestamper_ends_with(const GstFftflowTimestamper *self, GstEventType type)
{
    for (const GList *link = self->marks.tail; link; link = link->prev) {
        const Mark *mark = link->data;

        if (mark->at.elapsed != elapsed(&self->in))
            break;
        if (mark->event && GST_EVENT_TYPE(mark->event) == type)
            return TRUE;
    }
    return FALSE;
}
