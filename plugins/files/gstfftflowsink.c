/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Writes any file that the library does, and puts it in place at EOS. */
#include <gst/base/gstbasesink.h>

#include "base/gstfftflowcaps.h"
#include "base/gstfftflowclass.h"
#include "base/gstfftflowevents.h"
#include "base/gstfftflowframes.h"
#include "base/gstfftflowmemory.h"
#include "base/gstfftflowmessages.h"
#include "base/gstfftflowmetadata.h"
#include "base/gstfftflowpeers.h"
#include "base/gstfftflowspeakers.h"
#include "files/gstfftflowfiles.h"
#include "files/gstfftflowinplace.h"

#define FIELD(name) offsetof(GstFftflowSink, name)

#define LATE_START                                                                                 \
    "The stream starts after its file does, so the file's tags and times are not kept"

typedef struct {
    GstBaseSink parent;

    /* Under the object lock. */
    gchar *location;
    gchar *raw;
    gchar *type;
    guint bitrate;
    gboolean iq;

    fftflow_writer *writer;
    fftflow_chain *converter; /* where the file cannot hold the stream's sample format */
    GQueue notices;
    GstCaps *caps;
    GstFftflowInfo info;
    GstFftflowSpeakers speakers;
    GstEvent *metadata;
    GstBuffer *partial_frame;
    guint64 frames;
    guint64 signal_length;
    gboolean is_committed;
    gboolean has_failed;
} GstFftflowSink;

typedef GstBaseSinkClass GstFftflowSinkClass;

G_DEFINE_TYPE(GstFftflowSink, gst_fftflow_sink, GST_TYPE_BASE_SINK)

static gboolean fail(GstFftflowSink *self, const GError *error)
{
    if (!self->has_failed)
        gst_fftflow_post_error(self, error);
    self->has_failed = TRUE;
    return FALSE;
}

static gboolean refuse(GstFftflowSink *self, const gchar *cause)
{
    g_autoptr(GError) error = g_error_new_literal(GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT, cause);
    return fail(self, error);
}

/* Posts what the writer has told, and its failure if any. */
static gboolean report(GstFftflowSink *self, fftflow_status status)
{
    g_autoptr(GError) error = NULL;
    const gboolean ok = gst_fftflow_check(status, &error);

    gst_fftflow_notices_post(&self->notices, self);
    return ok || fail(self, error);
}

static gboolean make_converter(GstFftflowSink *self)
{
    const fftflow_chain_settings settings = {
        .input = self->info.stream,
        .precision = FFTFLOW_F64,
        .output_format = fftflow_writer_get_stream(self->writer)->format,
        .device_settings = {.backend = "cpu", .threads = 1},
    };
    return settings.output_format == settings.input.format ||
           report(self, fftflow_chain_new(&settings, NULL, 0, &self->converter));
}

static gboolean set_caps(GstBaseSink *base, GstCaps *caps)
{
    GstFftflowSink *self = (GstFftflowSink *)base;
    g_autoptr(GError) error = NULL;
    gboolean iq = FALSE;

    if (self->caps)
        return gst_caps_is_equal(caps, self->caps) ||
               refuse(self, "The stream's format has changed, and a file holds only one");
    self->caps = gst_caps_ref(caps);
    g_object_get(self, "iq", &iq, NULL);
    if (!gst_fftflow_info_from_caps(&self->info, caps, iq, &error))
        return fail(self, error);
    gst_fftflow_speakers_from_caps(
        &self->speakers, self->info.channel_mask,
        gst_fftflow_info_is_sound(&self->info) ? self->info.stream.channels : 0);
    return TRUE;
}

/*
 * The format in which this kind of file stores samples that come as `format`. Only a writer can
 * tell, so one is tried on no file.
 */
static fftflow_format stored_format(GstFftflowSink *self, fftflow_format format, gboolean iq)
{
    g_autofree gchar *location = NULL;
    g_autofree gchar *raw = NULL;
    g_autofree gchar *type = NULL;
    fftflow_writer *trial = NULL;

    g_object_get(self, "location", &location, "raw", &raw, "type", &type, NULL);

    const gchar *dot = location ? strrchr(location, '.') : NULL;
    const fftflow_write_settings settings = {
        .stream = {.format = format, .channels = 1, .rate = 48000, .iq = iq},
        .raw = raw,
        .type = type || !dot ? type : dot + 1,
    };
    if (fftflow_writer_open("/dev/null", &settings, &trial) == FFTFLOW_OK)
        format = fftflow_writer_get_stream(trial)->format;
    fftflow_writer_close(trial);
    return format;
}

static gboolean query(GstBaseSink *base, GstQuery *question)
{
    fftflow_format format = FFTFLOW_FORMAT_DEFAULT;

    /* The stream may turn out to be IQ, which fewer files can hold as integers. */
    if (gst_fftflow_query_is_wants_floats(question, &format))
        return stored_format((GstFftflowSink *)base, format, TRUE) != format;
    return GST_BASE_SINK_CLASS(gst_fftflow_sink_parent_class)->query(base, question);
}

/* Floats that were made for our sake go back to the first format, where the file can hold that. */
static fftflow_format choose_format(GstFftflowSink *self)
{
    GstFftflowInfo original = self->info;

    gst_fftflow_info_set_format(
        &original, gst_fftflow_upstream_original_format(GST_BASE_SINK_PAD(self), &self->info));
    return original.format == self->info.format
               ? original.stream.format
               : stored_format(self, original.stream.format, original.stream.iq);
}

/* The metadata follows the caps, so this waits for the first buffer, or for EOS with NULL. */
static gboolean open_file(GstFftflowSink *self, GstBuffer *first)
{
    const gboolean starts_late =
        first && GST_BUFFER_PTS_IS_VALID(first) && GST_BUFFER_PTS(first) > self->info.start;
    g_autofree gchar *location = NULL;
    g_autofree gchar *raw = NULL;
    g_autofree gchar *type = NULL;
    guint bitrate = 0;

    if (self->writer)
        return TRUE;
    g_object_get(self, "location", &location, "raw", &raw, "type", &type, "bitrate", &bitrate,
                 NULL);
    if (!location)
        return refuse(self, "No file to write: set location");

    fftflow_write_settings settings = {
        .stream = self->info.stream,
        .raw = raw,
        .type = type,
        .bitrate = bitrate,
        .channel_mask = self->speakers.file_mask,
        .listener = gst_fftflow_notices_listener(&self->notices),
    };
    settings.stream.format = choose_format(self);
    if (self->metadata && starts_late)
        GST_ELEMENT_INFO(self, STREAM, FORMAT, ("%s", LATE_START), ("%s", LATE_START));
    else if (self->metadata)
        gst_fftflow_event_parse_metadata(self->metadata, &settings);
    return report(self, fftflow_writer_open(location, &settings, &self->writer)) &&
           make_converter(self);
}

static gboolean write_frames(GstFftflowSink *self, const void *data, guint64 frames)
{
    if (!self->converter)
        return report(self, fftflow_writer_write(self->writer, data, frames));

    g_autofree void *converted =
        g_malloc_n(frames, fftflow_stream_frame_size(fftflow_writer_get_stream(self->writer)));
    const fftflow_span span = {
        .input = data, .input_frames = frames, .output = converted, .output_room = frames};
    uint64_t made = 0;
    return report(self, fftflow_chain_process(self->converter, &span, &made)) &&
           report(self, fftflow_writer_write(self->writer, converted, made));
}

static GstFlowReturn take_frames(GstFftflowSink *self, const guint8 *data, guint64 frames)
{
    const gsize size = frames * fftflow_stream_frame_size(&self->info.stream);
    g_autofree guint8 *reordered = NULL;

    if (gst_fftflow_speakers_differ_in_order(&self->speakers)) {
        data = reordered = g_memdup2(data, size);
        gst_fftflow_speakers_reorder(&self->speakers, self->info.stream.format, reordered, size,
                                     TRUE);
    }
    self->frames += frames;
    return write_frames(self, data, frames) ? GST_FLOW_OK : GST_FLOW_ERROR;
}

static GstFlowReturn render(GstBaseSink *base, GstBuffer *buffer)
{
    GstFftflowSink *self = (GstFftflowSink *)base;
    g_autoptr(GError) error = NULL;
    GstMapInfo map;

    if (self->has_failed)
        return GST_FLOW_ERROR;
    if (!self->caps || self->is_committed)
        return self->caps ? GST_FLOW_EOS : GST_FLOW_NOT_NEGOTIATED;
    if (!open_file(self, buffer))
        return GST_FLOW_ERROR;

    g_autoptr(GstBuffer) frames =
        gst_fftflow_frames_import(&self->partial_frame, &self->info, buffer, &error);
    if (!frames || !gst_fftflow_buffer_map_readable(frames, &map, &error)) {
        fail(self, error);
        return GST_FLOW_ERROR;
    }

    const guint64 count = map.size / fftflow_stream_frame_size(&self->info.stream);
    const GstFlowReturn flow = count > 0 ? take_frames(self, map.data, count) : GST_FLOW_OK;
    gst_buffer_unmap(frames, &map);
    return flow;
}

static gboolean spares_input(GstFftflowSink *self)
{
    g_autofree gchar *location = NULL;

    g_object_get(self, "location", &location, NULL);

    g_autofree gchar *unused =
        location ? gst_fftflow_upstream_would_lose(GST_BASE_SINK_PAD(self), location) : NULL;
    if (!unused)
        return TRUE;

    g_autofree gchar *cause =
        g_strdup_printf("%s: the result would replace its input, and lose %s; give it another name",
                        location, unused);
    return refuse(self, cause);
}

static gboolean commit(GstFftflowSink *self)
{
    fftflow_chain_stats stats = {0};

    if (self->has_failed || self->is_committed)
        return TRUE;
    if (!self->caps)
        return refuse(self, "The stream ended before it had a format, so no file is written");
    if (!open_file(self, NULL) || !spares_input(self))
        return FALSE;
    gst_fftflow_frames_end(&self->partial_frame, self);
    if (self->converter)
        fftflow_chain_get_stats(self->converter, &stats);
    if (stats.clipped > 0)
        GST_ELEMENT_WARNING(self, STREAM, FAILED,
                            ("%" G_GUINT64_FORMAT
                             " samples were clipped, as the file holds integers",
                             stats.clipped),
                            (NULL));
    if (stats.is_rounded_away)
        GST_ELEMENT_WARNING(self, STREAM, FAILED,
                            ("The signal is too weak for the integers that the file holds"),
                            ("its peak is %g of full scale", stats.peak));

    self->is_committed = TRUE;
    const gboolean ok = report(self, fftflow_writer_commit(self->writer, self->signal_length));
    g_clear_pointer(&self->writer, fftflow_writer_close);
    return ok;
}

static gboolean handle_event(GstBaseSink *base, GstEvent *event)
{
    GstFftflowSink *self = (GstFftflowSink *)base;

    if (GST_EVENT_IS_SERIALIZED(event))
        gst_fftflow_event_parse_signal_ending(event, self->frames * self->info.step,
                                              &self->signal_length);
    if (gst_fftflow_event_is_metadata(event))
        gst_event_replace(&self->metadata, event);
    if (gst_event_has_name(event, GST_FFTFLOW_EVENT_FAILED))
        self->has_failed = TRUE;
    if (GST_EVENT_TYPE(event) == GST_EVENT_FLUSH_STOP) {
        self->signal_length = FFTFLOW_UNKNOWN;
        gst_clear_buffer(&self->partial_frame);
    }
    if (GST_EVENT_TYPE(event) == GST_EVENT_EOS && !commit(self)) {
        gst_event_unref(event);
        return FALSE;
    }
    return GST_BASE_SINK_CLASS(gst_fftflow_sink_parent_class)->event(base, event);
}

static void forget_file(GstFftflowSink *self)
{
    g_clear_pointer(&self->writer, fftflow_writer_close);
    g_clear_pointer(&self->converter, fftflow_chain_free);
    gst_clear_caps(&self->caps);
    gst_clear_event(&self->metadata);
    gst_fftflow_info_clear(&self->info);
    gst_clear_buffer(&self->partial_frame);
    self->frames = 0;
    self->signal_length = FFTFLOW_UNKNOWN;
    self->has_failed = self->is_committed = FALSE;
}

/* GstBaseSink's own stop() comes only on the way to NULL, too late for a second stream. */
static GstStateChangeReturn change_state(GstElement *element, GstStateChange transition)
{
    const GstStateChangeReturn result =
        GST_ELEMENT_CLASS(gst_fftflow_sink_parent_class)->change_state(element, transition);

    if (transition == GST_STATE_CHANGE_PAUSED_TO_READY)
        forget_file((GstFftflowSink *)element);
    return result;
}

static void finalize(GObject *object)
{
    GstFftflowSink *self = (GstFftflowSink *)object;

    g_free(self->location);
    g_free(self->raw);
    g_free(self->type);
    G_OBJECT_CLASS(gst_fftflow_sink_parent_class)->finalize(object);
}

static void install_properties(GObjectClass *klass)
{
    const GParamFlags flags = GST_FFTFLOW_PARAM_READY;

    gst_fftflow_class_add_field(
        klass, FIELD(location),
        g_param_spec_string(
            "location", "Location",
            "The file to write, whose extension gives its kind; - is standard output", NULL,
            flags));
    gst_fftflow_class_add_field(
        klass, FIELD(raw),
        g_param_spec_string("raw", "Raw format",
                            "Write no header, in this sample format, such as s16le", NULL, flags));
    gst_fftflow_class_add_field(
        klass, FIELD(type),
        g_param_spec_string("type", "Type",
                            "An extension, such as flac, that stands in for that of location", NULL,
                            flags));
    gst_fftflow_class_add_field(
        klass, FIELD(bitrate),
        g_param_spec_uint("bitrate", "Bit rate",
                          "Of a lossy format, in bits a second; 0 is its default", 0, G_MAXUINT, 0,
                          flags));
    gst_fftflow_class_add_field(klass, FIELD(iq), gst_fftflow_iq_spec_new());
}

static const GstFftflowDescription description = {
    .name = "Signal file sink",
    .kind = "Sink/File/Audio",
    .summary = "Writes sound, raw, SigMF, NumPy and CSV files of any channel count",
    .sink_caps = GST_FFTFLOW_SIGNAL_CAPS "; " GST_FFTFLOW_SPECTRUM_CAPS,
};

static void gst_fftflow_sink_class_init(GstFftflowSinkClass *klass)
{
    gst_fftflow_class_describe(klass, &description);
    G_OBJECT_CLASS(klass)->finalize = finalize;
    install_properties(G_OBJECT_CLASS(klass));
    GST_ELEMENT_CLASS(klass)->change_state = change_state;
    klass->set_caps = set_caps;
    klass->query = query;
    klass->render = render;
    klass->event = handle_event;
}

static void gst_fftflow_sink_init(GstFftflowSink *self)
{
    forget_file(self);
    gst_base_sink_set_sync(GST_BASE_SINK(self), FALSE);
    gst_base_sink_set_last_sample_enabled(GST_BASE_SINK(self), FALSE);
}
