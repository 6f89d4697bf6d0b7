/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads any file that the library does, straight into downstream's pinned memory. */
#include <gst/base/gstbasesrc.h>

#include "base/gstfftflowclass.h"
#include "base/gstfftflowevents.h"
#include "base/gstfftflowmessages.h"
#include "elements/gstfftflowelements.h"
#include "files/gstfftflowspeakers.h"

#define FIELD(name) offsetof(GstFftflowSrc, name)

typedef struct {
    GstBaseSrc parent;

    /* Under the object lock. */
    gchar *location;
    gchar *raw;
    gdouble rate;
    gint channels;
    GstCaps *caps;
    GstClockTime duration;

    fftflow_reader *reader;
    GQueue notices;
    GstFftflowInfo info;
    GstFftflowSpeakers speakers;
    gboolean is_seekable;
    guint64 position; /* in frames, as is `stop` */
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
    return gst_fftflow_info_to_time(&self->info, frame * gst_fftflow_info_step(&self->info));
}

static gboolean describe_file(GstFftflowSrc *self, const gchar *location)
{
    const fftflow_file_info *file = fftflow_reader_get_info(self->reader);
    gint rate_n = 0;
    gint rate_d = 1;

    if (file->stream.rate <= G_MAXINT)
        gst_util_double_to_fraction(file->stream.rate, &rate_n, &rate_d);
    if (rate_n < 1) {
        GST_ELEMENT_ERROR(self, STREAM, FORMAT,
                          ("%s: caps cannot carry a rate of %g Hz", location, file->stream.rate),
                          (NULL));
        return FALSE;
    }
    gst_fftflow_info_from_stream(&self->info, &file->stream, rate_n, rate_d);
    gst_fftflow_speakers_from_file(&self->speakers, file->channel_mask,
                                   gst_fftflow_info_is_sound(&self->info) ? file->stream.channels
                                                                          : 0);
    self->info.channel_mask = self->speakers.caps_mask;
    self->info.has_channel_mask = self->speakers.caps_mask != 0;
    self->is_seekable = file->is_seekable;
    self->position = 0;

    GstCaps *caps = gst_fftflow_info_to_caps(&self->info);
    gst_fftflow_caps_complete_mask(caps);

    GST_OBJECT_LOCK(self);
    self->caps = caps;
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
    gdouble rate = 0;
    gint channels = 0;

    g_object_get(self, "location", &location, "raw", &raw, "rate", &rate, "channels", &channels,
                 NULL);
    if (!location) {
        GST_ELEMENT_ERROR(self, RESOURCE, NOT_FOUND, ("No file to read: set location"), (NULL));
        return FALSE;
    }

    const fftflow_read_settings settings = {.raw = raw,
                                            .rate = rate,
                                            .channels = (uint64_t)channels,
                                            .listener =
                                                gst_fftflow_notices_listener(&self->notices)};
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

static gboolean is_seekable(GstBaseSrc *base)
{
    return ((GstFftflowSrc *)base)->is_seekable;
}

static gboolean do_seek(GstBaseSrc *base, GstSegment *segment)
{
    GstFftflowSrc *self = (GstFftflowSrc *)base;
    const guint64 step = gst_fftflow_info_step(&self->info);
    const guint64 first =
        (gst_fftflow_info_to_samples(&self->info, segment->position) + step - 1) / step;
    const guint64 frame = MIN(first, fftflow_reader_get_info(self->reader)->frames);

    if (segment->format != GST_FORMAT_TIME || segment->rate < 0)
        return FALSE;
    if (frame != self->position && !report(self, fftflow_reader_seek(self->reader, frame)))
        return FALSE;
    self->position = frame;
    self->stop = GST_CLOCK_TIME_IS_VALID(segment->stop)
                     ? (gst_fftflow_info_to_samples(&self->info, segment->stop) + step - 1) / step
                     : G_MAXUINT64;
    segment->time = segment->start;
    return TRUE;
}

static gboolean query(GstBaseSrc *base, GstQuery *question)
{
    GstFftflowSrc *self = (GstFftflowSrc *)base;
    GstFormat format = GST_FORMAT_UNDEFINED;

    if (GST_QUERY_TYPE(question) == GST_QUERY_DURATION)
        gst_query_parse_duration(question, &format, NULL);
    if (format != GST_FORMAT_TIME)
        return GST_BASE_SRC_CLASS(gst_fftflow_src_parent_class)->query(base, question);

    GST_OBJECT_LOCK(self);
    const GstClockTime duration = self->duration;
    GST_OBJECT_UNLOCK(self);
    gst_query_set_duration(question, format, (gint64)duration);
    return GST_CLOCK_TIME_IS_VALID(duration);
}

static GstBuffer *allocate(GstFftflowSrc *self, guint blocksize)
{
    const gsize frame_size = fftflow_stream_frame_size(&self->info.stream);
    g_autoptr(GstAllocator) allocator = NULL;
    GstAllocationParams params;
    guint64 frames = blocksize ? blocksize / frame_size : gst_fftflow_info_short_piece(&self->info);

    if (!blocksize && !frames)
        frames = GST_FFTFLOW_PIECE_BYTES / frame_size;
    gst_base_src_get_allocator(GST_BASE_SRC(self), &allocator, &params);
    return gst_buffer_new_allocate(
        allocator, MIN(MAX(frames, 1), self->stop - self->position) * frame_size, &params);
}

static GstFlowReturn read_into(GstFftflowSrc *self, GstBuffer *buffer, uint64_t *frames)
{
    const gsize frame_size = fftflow_stream_frame_size(&self->info.stream);
    GstMapInfo map;

    if (!buffer || !gst_buffer_map(buffer, &map, GST_MAP_WRITE)) {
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
    if (file->frames > 1 + file->signal_frames / file->stream.hop)
        GST_BUFFER_FLAG_SET(last, GST_BUFFER_FLAG_MARKER);

    const gint64 left = (gint64)file->signal_frames - (gint64)(self->position * file->stream.hop);
    gst_pad_push_event(GST_BASE_SRC_PAD(self), gst_fftflow_event_new_signal_ending(left));
}

static GstFlowReturn create(GstBaseSrc *base, G_GNUC_UNUSED guint64 offset, guint blocksize,
                            GstBuffer **result)
{
    GstFftflowSrc *self = (GstFftflowSrc *)base;
    uint64_t frames = 0;

    if (self->position >= self->stop)
        return GST_FLOW_EOS;

    g_autoptr(GstBuffer) buffer = allocate(self, blocksize);
    const GstFlowReturn flow = read_into(self, buffer, &frames);
    if (flow == GST_FLOW_ERROR)
        gst_pad_push_event(GST_BASE_SRC_PAD(self), gst_fftflow_event_new(GST_FFTFLOW_EVENT_FAILED));
    if (flow != GST_FLOW_OK)
        return flow;

    const guint64 end = self->position + frames;
    if (end == fftflow_reader_get_info(self->reader)->frames)
        announce_length(self, buffer);
    GST_BUFFER_PTS(buffer) = time_of(self, self->position);
    GST_BUFFER_DURATION(buffer) = time_of(self, end) - GST_BUFFER_PTS(buffer);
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
}

static const GstFftflowDescription description = {
    .name = "Signal file source",
    .kind = "Source/File/Audio",
    .summary = "Reads sound, raw, SigMF, NumPy and CSV files of any channel count",
    .src_caps = GST_FFTFLOW_SIGNAL_CAPS "; " GST_FFTFLOW_SPECTRUM_CAPS,
};

static void gst_fftflow_src_class_init(GstFftflowSrcClass *klass)
{
    gst_fftflow_class_describe(klass, &description);
    G_OBJECT_CLASS(klass)->finalize = finalize;
    install_properties(G_OBJECT_CLASS(klass));
    klass->start = start;
    klass->stop = stop;
    klass->get_caps = get_caps;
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
