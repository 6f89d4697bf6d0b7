/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads any file that the library does, straight into downstream's pinned memory. */
#include <gst/base/gstbasesrc.h>

#include "base/gstfftflowcaps.h"
#include "base/gstfftflowclass.h"
#include "base/gstfftflowevents.h"
#include "base/gstfftflowmemory.h"
#include "base/gstfftflowmessages.h"
#include "base/gstfftflowmetadata.h"
#include "base/gstfftflowpeers.h"
#include "base/gstfftflowspeakers.h"
#include "files/gstfftflowfiles.h"
#include "files/gstfftflowinplace.h"

#define FIELD(name) offsetof(GstFftflowSrc, name)

#define MOST_BLOCK_BYTES G_MAXINT

typedef struct {
    GstBaseSrc parent;

    /* Under the object lock. */
    gchar *location;
    gchar *raw;
    gdouble rate;
    gint channels;
    gchar *columns;
    gchar *time_column;
    guint64 skip_rows;
    gboolean transpose;
    gboolean iq;
    GstCaps *caps;
    GstFftflowInfo shown; /* for queries: `info`, without a reference to its window */
    GstClockTime duration;
    gboolean has_given_all;

    fftflow_reader *reader;
    GQueue notices;
    GstFftflowInfo info;
    GstFftflowSpeakers speakers;
    gboolean is_seekable;
    gboolean has_sent_metadata;
    guint64 position; /* in frames, as are the next two */
    guint64 given;    /* from the start, with none skipped */
    guint64 stop;
} GstFftflowSrc;

typedef GstBaseSrcClass GstFftflowSrcClass;

G_DEFINE_TYPE(GstFftflowSrc, gst_fftflow_src, GST_TYPE_BASE_SRC)

/* Posts what the reader has told, and its failure if any. */
static gboolean report(GstFftflowSrc *self, fftflow_status status)
{
    g_autoptr(GError) error = NULL;
    const gboolean ok = gst_fftflow_check(status, &error);

    gst_fftflow_notices_post(&self->notices, self);
    if (!ok)
        gst_fftflow_post_error(self, error);
    return ok;
}

static GstClockTime time_of(const GstFftflowSrc *self, guint64 frame)
{
    return gst_fftflow_info_frames_to_time(&self->info, frame);
}

static gboolean describe_file(GstFftflowSrc *self, const gchar *location)
{
    const fftflow_file_info *file = fftflow_reader_get_info(self->reader);
    g_autoptr(GError) error = NULL;

    if (!gst_fftflow_info_from_stream(&self->info, &file->stream, &error)) {
        g_prefix_error(&error, "%s: ", location);
        gst_fftflow_post_error(self, error);
        return FALSE;
    }
    gst_fftflow_speakers_from_file(&self->speakers, file->channel_mask,
                                   gst_fftflow_info_is_sound(&self->info) ? file->stream.channels
                                                                          : 0);
    self->info.channel_mask = self->speakers.caps_mask;
    self->info.has_channel_mask = self->speakers.caps_mask != 0;
    self->is_seekable = file->is_seekable;
    self->has_sent_metadata = FALSE;
    self->position = self->given = 0;

    GstCaps *caps = gst_fftflow_info_to_caps(&self->info);
    gst_fftflow_caps_complete_mask(caps);

    GST_OBJECT_LOCK(self);
    self->caps = caps;
    self->has_given_all = FALSE;
    self->shown = self->info;
    if (file->stream.kind == FFTFLOW_SPECTRUM && file->signal_frames != FFTFLOW_UNKNOWN)
        self->duration = gst_fftflow_info_to_time(&self->info, file->signal_frames);
    else if (file->frames != FFTFLOW_UNKNOWN)
        self->duration = time_of(self, file->frames);
    GST_OBJECT_UNLOCK(self);
    return TRUE;
}

static gboolean stop(GstBaseSrc *base)
{
    GstFftflowSrc *self = (GstFftflowSrc *)base;

    GST_OBJECT_LOCK(self);
    gst_clear_caps(&self->caps);
    self->shown = (GstFftflowInfo){0};
    self->duration = GST_CLOCK_TIME_NONE;
    GST_OBJECT_UNLOCK(self);
    g_clear_pointer(&self->reader, fftflow_reader_close);
    gst_fftflow_info_clear(&self->info);
    return report(self, FFTFLOW_OK);
}

static gboolean start(GstBaseSrc *base)
{
    GstFftflowSrc *self = (GstFftflowSrc *)base;
    g_autofree gchar *location = NULL;
    g_autofree gchar *raw = NULL;
    g_autofree gchar *columns = NULL;
    g_autofree gchar *time_column = NULL;

    GST_OBJECT_LOCK(self);
    location = g_strdup(self->location);
    const fftflow_read_settings settings = {
        .raw = raw = g_strdup(self->raw),
        .rate = self->rate,
        .channels = (uint64_t)self->channels,
        .columns = columns = g_strdup(self->columns),
        .time_column = time_column = g_strdup(self->time_column),
        .skip_rows = self->skip_rows,
        .transpose = self->transpose,
        .iq = self->iq,
        .listener = gst_fftflow_notices_listener(&self->notices),
    };
    GST_OBJECT_UNLOCK(self);

    if (!location) {
        GST_ELEMENT_ERROR(self, RESOURCE, NOT_FOUND, ("No file to read: set location"), (NULL));
        return FALSE;
    }
    if (report(self, fftflow_reader_open(location, &settings, &self->reader)) &&
        describe_file(self, location))
        return TRUE;
    stop(base);
    return FALSE;
}

static GstCaps *get_caps(GstBaseSrc *base, GstCaps *filter)
{
    GstFftflowSrc *self = (GstFftflowSrc *)base;

    GST_OBJECT_LOCK(self);
    g_autoptr(GstCaps) caps = self->caps ? gst_caps_ref(self->caps) : NULL;
    GST_OBJECT_UNLOCK(self);

    if (!caps)
        caps = gst_pad_get_pad_template_caps(GST_BASE_SRC_PAD(base));
    return filter ? gst_caps_intersect_full(filter, caps, GST_CAPS_INTERSECT_FIRST)
                  : g_steal_pointer(&caps);
}

static gboolean set_caps(GstBaseSrc *base, G_GNUC_UNUSED GstCaps *caps)
{
    gst_fftflow_warn_of_rounded_rate(GST_BASE_SRC_PAD(base), &((GstFftflowSrc *)base)->info);
    return TRUE;
}

static gboolean is_seekable(GstBaseSrc *base)
{
    return ((GstFftflowSrc *)base)->is_seekable;
}

/* The first frame at or after this time. */
static guint64 frame_at(const GstFftflowSrc *self, GstClockTime time)
{
    const GstFftflowInfo *info = &self->info;
    const guint64 samples = gst_fftflow_info_to_samples(info, time - MIN(time, info->start));

    return info->step > 0 ? (samples + info->step - 1) / info->step : samples > 0;
}

/* GstBaseSrc would flush before it found that such a seek cannot be done, and so lose samples. */
static gboolean seeks_backwards(GstEvent *event)
{
    gdouble rate = 1;

    if (GST_EVENT_TYPE(event) == GST_EVENT_SEEK)
        gst_event_parse_seek(event, &rate, NULL, NULL, NULL, NULL, NULL, NULL);
    return rate < 0;
}

static gboolean handle_event(GstBaseSrc *base, GstEvent *event)
{
    return !seeks_backwards(event) &&
           GST_BASE_SRC_CLASS(gst_fftflow_src_parent_class)->event(base, event);
}

static gboolean send_event(GstElement *element, GstEvent *event)
{
    if (!seeks_backwards(event))
        return GST_ELEMENT_CLASS(gst_fftflow_src_parent_class)->send_event(element, event);
    gst_event_unref(event);
    return FALSE;
}

static gboolean do_seek(GstBaseSrc *base, GstSegment *segment)
{
    GstFftflowSrc *self = (GstFftflowSrc *)base;
    const guint64 frame =
        MIN(frame_at(self, segment->position), fftflow_reader_get_info(self->reader)->frames);

    if (segment->format != GST_FORMAT_TIME || segment->rate < 0)
        return FALSE;
    if (frame != self->position && !report(self, fftflow_reader_seek(self->reader, frame)))
        return FALSE;
    self->position = frame;
    self->stop =
        GST_CLOCK_TIME_IS_VALID(segment->stop) ? frame_at(self, segment->stop) : G_MAXUINT64;
    segment->time = segment->start;
    return TRUE;
}

static gboolean answer_would_lose(GstFftflowSrc *self, GstQuery *question)
{
    GST_OBJECT_LOCK(self);
    g_autofree gchar *location = g_strdup(self->location);
    const gchar *unused = !self->has_given_all ? "the part that was not read"
                          : self->columns || self->skip_rows
                              ? "the columns or rows that are left out"
                              : NULL;
    GST_OBJECT_UNLOCK(self);
    return gst_fftflow_query_answer_would_lose(question, location, unused);
}

static gboolean query(GstBaseSrc *base, GstQuery *question)
{
    GstFftflowSrc *self = (GstFftflowSrc *)base;
    GstFormat format = GST_FORMAT_UNDEFINED;

    GST_OBJECT_LOCK(self);
    const GstFftflowInfo info = self->shown;
    gint64 duration = (gint64)self->duration;
    GST_OBJECT_UNLOCK(self);

    if (GST_QUERY_TYPE(question) == GST_QUERY_CUSTOM)
        return answer_would_lose(self, question);
    if (GST_QUERY_TYPE(question) == GST_QUERY_CONVERT)
        return gst_fftflow_info_answer_convert(&info, question);
    if (GST_QUERY_TYPE(question) != GST_QUERY_DURATION)
        return GST_BASE_SRC_CLASS(gst_fftflow_src_parent_class)->query(base, question);

    gst_query_parse_duration(question, &format, NULL);
    if (duration < 0 || (format != GST_FORMAT_TIME && info.stream.kind != FFTFLOW_SIGNAL) ||
        !gst_fftflow_info_convert(&info, GST_FORMAT_TIME, duration, format, &duration))
        return FALSE;
    gst_query_set_duration(question, format, duration);
    return TRUE;
}

static guint64 frames_to_read(GstFftflowSrc *self, guint blocksize)
{
    const gsize frame_size = fftflow_stream_frame_size(&self->info.stream);
    const guint64 length = fftflow_reader_get_info(self->reader)->frames;
    guint64 frames = gst_fftflow_info_short_piece(&self->info);

    if (blocksize)
        frames = MIN(blocksize / frame_size, length - MIN(self->position, length));
    else if (!frames)
        frames = GST_FFTFLOW_PIECE_BYTES / frame_size;
    return MIN(MAX(frames, 1), self->stop - self->position);
}

/* Posts an error, and gives NULL, where it fails. */
static GstBuffer *allocate(GstFftflowSrc *self, guint blocksize)
{
    const gsize size =
        frames_to_read(self, blocksize) * fftflow_stream_frame_size(&self->info.stream);
    g_autoptr(GstAllocator) allocator = NULL;
    GstAllocationParams params;

    if (blocksize > MOST_BLOCK_BYTES) {
        GST_ELEMENT_ERROR(
            self, LIBRARY, SETTINGS,
            ("blocksize is %u bytes, and the limit is %d", blocksize, MOST_BLOCK_BYTES), (NULL));
        return NULL;
    }
    gst_base_src_get_allocator(GST_BASE_SRC(self), &allocator, &params);

    GstMemory *memory = allocator ? gst_allocator_alloc(allocator, size, &params)
                                  : gst_fftflow_memory_new_ordinary(size, &params);
    if (!memory) {
        GST_ELEMENT_ERROR(
            self, RESOURCE, NO_SPACE_LEFT,
            ("No memory for a block of %" G_GSIZE_FORMAT " bytes: lower blocksize", size), (NULL));
        return NULL;
    }

    GstBuffer *buffer = gst_buffer_new();
    gst_buffer_append_memory(buffer, memory);
    return buffer;
}

static gboolean send_metadata(GstFftflowSrc *self)
{
    fftflow_metadata *metadata = NULL;

    if (self->has_sent_metadata)
        return TRUE;
    if (!report(self, fftflow_reader_get_metadata(self->reader, &metadata)))
        return FALSE;
    /* A flushing pad does not store it. */
    self->has_sent_metadata =
        gst_pad_push_event(GST_BASE_SRC_PAD(self), gst_fftflow_event_new_metadata(metadata));
    fftflow_metadata_unref(metadata);
    return TRUE;
}

static void count_given(GstFftflowSrc *self, fftflow_status status, guint64 frames)
{
    if (self->position > self->given)
        return;
    self->given = MAX(self->given, self->position + frames);
    GST_OBJECT_LOCK(self);
    self->has_given_all |=
        status == FFTFLOW_END && !fftflow_reader_get_info(self->reader)->is_incomplete;
    GST_OBJECT_UNLOCK(self);
}

static GstFlowReturn read_into(GstFftflowSrc *self, GstBuffer *buffer, uint64_t *frames)
{
    const gsize frame_size = fftflow_stream_frame_size(&self->info.stream);
    GstMapInfo map;

    if (!gst_buffer_map(buffer, &map, GST_MAP_WRITE)) {
        GST_ELEMENT_ERROR(self, RESOURCE, NO_SPACE_LEFT, ("No memory to read into"), (NULL));
        return GST_FLOW_ERROR;
    }

    const fftflow_status status =
        fftflow_reader_read(self->reader, map.data, map.size / frame_size, frames);
    const gboolean ok = report(self, status);
    if (status == FFTFLOW_OK)
        gst_fftflow_speakers_reorder(&self->speakers, self->info.stream.format, map.data,
                                     *frames * frame_size, FALSE);
    gst_buffer_unmap(buffer, &map);
    count_given(self, status, *frames);
    if (status != FFTFLOW_OK)
        return ok ? GST_FLOW_EOS : GST_FLOW_ERROR;
    gst_buffer_set_size(buffer, (gssize)(*frames * frame_size));
    return GST_FLOW_OK;
}

static void announce_length(GstFftflowSrc *self, GstBuffer *last)
{
    const fftflow_file_info *file = fftflow_reader_get_info(self->reader);

    if (file->stream.kind != FFTFLOW_SPECTRUM || file->signal_frames == FFTFLOW_UNKNOWN)
        return;
    if (!file->stream.average && file->frames > 1 + file->signal_frames / file->stream.hop)
        GST_BUFFER_FLAG_SET(last, GST_BUFFER_FLAG_MARKER);

    const gint64 left = (gint64)file->signal_frames - (gint64)(self->position * self->info.step);
    gst_pad_push_event(GST_BASE_SRC_PAD(self), gst_fftflow_event_new_signal_ending(left));
}

static GstFlowReturn create(GstBaseSrc *base, G_GNUC_UNUSED guint64 offset, guint blocksize,
                            GstBuffer **result)
{
    GstFftflowSrc *self = (GstFftflowSrc *)base;
    uint64_t frames = 0;

    if (self->position >= self->stop)
        return GST_FLOW_EOS;

    g_autoptr(GstBuffer) buffer = send_metadata(self) ? allocate(self, blocksize) : NULL;
    const GstFlowReturn flow = buffer ? read_into(self, buffer, &frames) : GST_FLOW_ERROR;
    if (flow == GST_FLOW_ERROR)
        gst_pad_push_event(GST_BASE_SRC_PAD(self), gst_fftflow_event_new(GST_FFTFLOW_EVENT_FAILED));
    if (flow != GST_FLOW_OK)
        return flow;

    const guint64 end = self->position + frames;
    if (end == fftflow_reader_get_info(self->reader)->frames)
        announce_length(self, buffer);
    GST_BUFFER_PTS(buffer) = self->info.start + time_of(self, self->position);
    GST_BUFFER_DURATION(buffer) = time_of(self, end) - time_of(self, self->position);
    GST_BUFFER_OFFSET(buffer) = self->position;
    GST_BUFFER_OFFSET_END(buffer) = self->position = end;
    *result = g_steal_pointer(&buffer);
    return GST_FLOW_OK;
}

static void finalize(GObject *object)
{
    GstFftflowSrc *self = (GstFftflowSrc *)object;

    g_free(self->location);
    g_free(self->raw);
    g_free(self->columns);
    g_free(self->time_column);
    G_OBJECT_CLASS(gst_fftflow_src_parent_class)->finalize(object);
}

static void install_properties(GObjectClass *klass)
{
    const GParamFlags flags = GST_FFTFLOW_PARAM_READY;

    gst_fftflow_class_add_field(klass, FIELD(location),
                                g_param_spec_string("location", "Location",
                                                    "The file to read; - is standard input", NULL,
                                                    flags));
    gst_fftflow_class_add_field(
        klass, FIELD(raw),
        g_param_spec_string("raw", "Raw format",
                            "The sample format of a file with no header, such as s16le", NULL,
                            flags));
    gst_fftflow_class_add_field(klass, FIELD(rate),
                                g_param_spec_double("rate", "Rate",
                                                    "In Hz, for a file that does not say", 0,
                                                    G_MAXDOUBLE, 0, flags));
    gst_fftflow_class_add_field(klass, FIELD(channels),
                                g_param_spec_int("channels", "Channels",
                                                 "For a file that does not say", 0, G_MAXINT, 0,
                                                 flags));
    gst_fftflow_class_add_field(
        klass, FIELD(columns),
        g_param_spec_string("columns", "Columns",
                            "A table's columns to read as channels; by default all its signals",
                            NULL, flags));
    gst_fftflow_class_add_field(
        klass, FIELD(time_column),
        g_param_spec_string("time-column", "Time column",
                            "A table's column of times; by default it is found", NULL, flags));
    gst_fftflow_class_add_field(klass, FIELD(skip_rows),
                                g_param_spec_uint64("skip-rows", "Skip rows",
                                                    "Lines to pass over before a table", 0,
                                                    G_MAXUINT64, 0, flags));
    gst_fftflow_class_add_field(klass, FIELD(transpose),
                                g_param_spec_boolean("transpose", "Transpose",
                                                     "A table or .npy has a channel in each row",
                                                     FALSE, flags));
    gst_fftflow_class_add_field(klass, FIELD(iq), gst_fftflow_iq_spec_new());
}

static const GstFftflowDescription description = {
    .name = "Signal file source",
    .kind = "Source/File/Audio",
    .summary = "Reads sound, raw, SigMF, NumPy and CSV files of any channel count",
    .src_caps = GST_FFTFLOW_NATIVE_SIGNAL_CAPS "; " GST_FFTFLOW_SPECTRUM_CAPS,
};

static void gst_fftflow_src_class_init(GstFftflowSrcClass *klass)
{
    gst_fftflow_class_describe(klass, &description);
    G_OBJECT_CLASS(klass)->finalize = finalize;
    install_properties(G_OBJECT_CLASS(klass));
    GST_ELEMENT_CLASS(klass)->send_event = send_event;
    klass->event = handle_event;
    klass->start = start;
    klass->stop = stop;
    klass->get_caps = get_caps;
    klass->set_caps = set_caps;
    klass->is_seekable = is_seekable;
    klass->do_seek = do_seek;
    klass->query = query;
    klass->create = create;
}

static void gst_fftflow_src_init(GstFftflowSrc *self)
{
    self->duration = GST_CLOCK_TIME_NONE;
    gst_base_src_set_format(GST_BASE_SRC(self), GST_FORMAT_TIME);
    gst_base_src_set_blocksize(GST_BASE_SRC(self), 0);
}
