/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "rig.h"

#include <string.h>

#define PATIENCE (60 * G_TIME_SPAN_SECOND)

static const char *format_in(GstEvent *event)
{
    GstCaps *caps = NULL;

    gst_event_parse_caps(event, &caps);
    return g_intern_string(gst_structure_get_string(gst_caps_get_structure(caps, 0), "format"));
}

static void forget_locked(Rig *rig)
{
    GstEvent *caps = NULL;

    for (guint i = 0; (caps = rig_event(rig, GST_EVENT_CAPS, i, NULL)); i++)
        rig->first_format = format_in(caps);
    g_ptr_array_set_size(rig->items, 0);
    rig->has_eos = FALSE;
    rig->bytes = 0;
}

void rig_forget(Rig *rig)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&rig->lock);
    forget_locked(rig);
}

static GstPadProbeReturn record(G_GNUC_UNUSED GstPad *pad, GstPadProbeInfo *info, gpointer user)
{
    Rig *rig = user;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&rig->lock);

    if (GST_IS_BUFFER(info->data)) {
        g_ptr_array_add(rig->items, gst_buffer_copy_deep(info->data));
        rig->bytes += gst_buffer_get_size(info->data);
    } else if (GST_EVENT_TYPE(info->data) == GST_EVENT_FLUSH_STOP) {
        forget_locked(rig);
    } else if (GST_EVENT_IS_SERIALIZED(info->data)) {
        g_ptr_array_add(rig->items, gst_event_ref(info->data));
        rig->has_eos |= GST_EVENT_TYPE(info->data) == GST_EVENT_EOS;
    }
    g_cond_broadcast(&rig->changed);
    return GST_PAD_PROBE_OK;
}

static Rig *make_rig(GstElement *top, GstPad *output)
{
    Rig *rig = g_new0(Rig, 1);

    rig->top = top;
    rig->items = g_ptr_array_new_with_free_func((GDestroyNotify)gst_mini_object_unref);
    rig->messages = g_ptr_array_new_with_free_func((GDestroyNotify)gst_mini_object_unref);
    g_mutex_init(&rig->lock);
    g_cond_init(&rig->changed);
    if (output)
        gst_pad_add_probe(output,
                          GST_PAD_PROBE_TYPE_DATA_DOWNSTREAM | GST_PAD_PROBE_TYPE_EVENT_FLUSH,
                          record, rig, NULL);
    return rig;
}

Rig *rig_new(gboolean is_live, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree gchar *line = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    GstHarness *harness = gst_harness_new_parse(line);
    Rig *rig = make_rig(harness->element, harness->sinkpad);
    rig->harness = harness;
    rig->bus = gst_bus_new();
    gst_element_set_bus(rig->top, rig->bus);
    gst_harness_set_live(harness, is_live);
    gst_harness_set_drop_buffers(harness, TRUE);
    return rig;
}

Rig *rig_new_pipeline(const char *format, ...)
{
    g_autoptr(GError) error = NULL;
    va_list arguments;

    va_start(arguments, format);
    g_autofree gchar *line = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    GstElement *pipeline = gst_parse_launch(line, &error);
    ck_assert_msg(!error, "%s", error ? error->message : "");

    g_autoptr(GstElement) out = gst_bin_get_by_name(GST_BIN(gst_object_ref_sink(pipeline)), "out");
    g_autoptr(GstPad) pad = out ? gst_element_get_static_pad(out, "sink") : NULL;
    Rig *rig = make_rig(pipeline, pad);
    rig->bus = gst_element_get_bus(pipeline);
    return rig;
}

Rig *rig_new_tap(Rig *rig, const char *name)
{
    g_autoptr(GstPad) pad = gst_element_get_static_pad(rig_element(rig, name), "sink");

    return make_rig(NULL, pad);
}

static void free_elements(Rig *rig)
{
    gst_bus_set_flushing(rig->bus, TRUE);
    g_ptr_array_set_size(rig->messages, 0);
    if (rig->harness) {
        gst_harness_teardown(rig->harness);
    } else {
        gst_element_set_state(rig->top, GST_STATE_NULL);
        /* A bin ends its state changes on a pool's thread, which may hold it a moment longer. */
        for (int i = 0; i < 5000 && GST_OBJECT_REFCOUNT_VALUE(rig->top) > 1; i++)
            g_usleep(G_TIME_SPAN_MILLISECOND);
        gst_object_unref(rig->top);
    }
    gst_object_unref(rig->bus);
}

void rig_free(Rig *rig)
{
    if (rig->top)
        free_elements(rig);
    g_ptr_array_unref(rig->messages);
    g_ptr_array_unref(rig->items);
    g_cond_clear(&rig->changed);
    g_mutex_clear(&rig->lock);
    g_free(rig);
}

GstElement *rig_element(Rig *rig, const char *name)
{
    GstElement *element = gst_bin_get_by_name(GST_BIN(rig->top), name);

    ck_assert_ptr_nonnull(element);
    gst_object_unref(element);
    return element;
}

guint64 rig_stat(Rig *rig, const char *element, const char *field)
{
    g_autoptr(GstStructure) stats = NULL;
    guint64 value = 0;

    g_object_get(rig_element(rig, element), "stats", &stats, NULL);
    ck_assert(gst_structure_get_uint64(stats, field, &value));
    return value;
}

static GstCaps *take_format(Rig *rig, guint rate, guint channels)
{
    rig->position = rig->rate ? rig->position * rate / rig->rate : 0;
    rig->rate = rate;
    rig->channels = channels;
    return gst_caps_new_simple("audio/x-raw", "format", G_TYPE_STRING, "F32LE", "layout",
                               G_TYPE_STRING, "interleaved", "rate", G_TYPE_INT, rate, "channels",
                               G_TYPE_INT, channels, NULL);
}

void rig_start(Rig *rig, guint rate, guint channels)
{
    gst_harness_set_src_caps(rig->harness, take_format(rig, rate, channels));
}

void rig_set_caps(Rig *rig, guint rate, guint channels)
{
    g_autoptr(GstCaps) caps = take_format(rig, rate, channels);
    rig_send(rig, gst_event_new_caps(caps));
}

GstClockTime rig_time(const Rig *rig, guint64 frame)
{
    return gst_util_uint64_scale_round(frame, GST_SECOND, rig->rate);
}

GstBuffer *rig_buffer(Rig *rig, const double *values, size_t frames)
{
    const size_t count = frames * rig->channels;
    float *samples = g_new(float, count);

    for (size_t i = 0; i < count; i++)
        samples[i] = (float)values[i];

    GstBuffer *buffer = gst_buffer_new_wrapped(samples, count * sizeof *samples);
    GST_BUFFER_PTS(buffer) = rig_time(rig, rig->position);
    rig->position += frames;
    return buffer;
}

void rig_push(Rig *rig, const double *values, size_t frames, size_t piece)
{
    for (size_t done = 0; done < frames; done += piece) {
        GstBuffer *buffer =
            rig_buffer(rig, values + done * rig->channels, MIN(piece, frames - done));
        const GstFlowReturn flow = gst_harness_push(rig->harness, buffer);

        if (flow != GST_FLOW_OK)
            ck_abort_msg("%s: %s", gst_flow_get_name(flow), rig_message(rig, GST_MESSAGE_ERROR, 0));
    }
}

void rig_send(Rig *rig, GstEvent *event)
{
    ck_assert(gst_harness_push_event(rig->harness, event));
}

void rig_drain(Rig *rig)
{
    g_autoptr(GstQuery) query = gst_query_new_drain();
    gst_pad_peer_query(rig->harness->srcpad, query);
}

/* G_MAXUINT64 waits for EOS. */
void rig_wait_for_bytes(Rig *rig, guint64 bytes)
{
    const gint64 deadline = g_get_monotonic_time() + PATIENCE;
    gboolean in_time = TRUE;

    g_mutex_lock(&rig->lock);
    while (in_time && !rig->has_eos && rig->bytes < bytes)
        in_time = g_cond_wait_until(&rig->changed, &rig->lock, deadline);
    g_mutex_unlock(&rig->lock);
    ck_assert_msg(in_time, "the output did not come");
}

guint64 rig_wait_for_event(Rig *rig, GstEventType type, guint nth)
{
    const gint64 deadline = g_get_monotonic_time() + PATIENCE;
    gboolean in_time = TRUE;
    guint64 before = 0;

    g_mutex_lock(&rig->lock);
    while (in_time && !rig_event(rig, type, nth, &before))
        in_time = g_cond_wait_until(&rig->changed, &rig->lock, deadline);
    g_mutex_unlock(&rig->lock);
    ck_assert_msg(in_time, "no %s event came", gst_event_type_get_name(type));
    return before;
}

void rig_finish(Rig *rig)
{
    rig_send(rig, gst_event_new_eos());
    rig_wait_for_bytes(rig, G_MAXUINT64);
    ck_assert_pstr_eq(rig_message(rig, GST_MESSAGE_ERROR, 0), NULL);
}

void rig_preroll(Rig *rig)
{
    gst_element_set_state(rig->top, GST_STATE_PAUSED);
    ck_assert_int_eq(gst_element_get_state(rig->top, NULL, NULL, PATIENCE * GST_USECOND),
                     GST_STATE_CHANGE_SUCCESS);
}

void rig_seek(Rig *rig, gdouble rate, GstSeekFlags flags, GstClockTime start, GstClockTime stop)
{
    ck_assert(gst_element_seek(rig->top, rate, GST_FORMAT_TIME, flags | GST_SEEK_FLAG_ACCURATE,
                               GST_SEEK_TYPE_SET, start, GST_SEEK_TYPE_SET, stop));
}

#define TEXT_MESSAGES (GST_MESSAGE_ERROR | GST_MESSAGE_WARNING | GST_MESSAGE_INFO)

const char *rig_play(Rig *rig)
{
    GstMessageType type = GST_MESSAGE_UNKNOWN;

    gst_element_set_state(rig->top, GST_STATE_PLAYING);
    while (type != GST_MESSAGE_EOS && type != GST_MESSAGE_ERROR) {
        GstMessage *message = gst_bus_timed_pop_filtered(rig->bus, PATIENCE * GST_USECOND,
                                                         TEXT_MESSAGES | GST_MESSAGE_EOS);
        ck_assert_msg(message, "the pipeline did not end");
        type = GST_MESSAGE_TYPE(message);
        g_ptr_array_add(rig->messages, message);
    }
    return rig_message(rig, GST_MESSAGE_ERROR, 0);
}

const char *rig_message(Rig *rig, GstMessageType type, guint nth)
{
    GstMessage *message = NULL;

    while ((message = gst_bus_pop_filtered(rig->bus, TEXT_MESSAGES)))
        g_ptr_array_add(rig->messages, message);
    for (guint i = 0; i < rig->messages->len; i++) {
        message = rig->messages->pdata[i];
        if (GST_MESSAGE_TYPE(message) == type && nth-- == 0) {
            const GError *error = g_value_get_boxed(
                gst_structure_get_value(gst_message_get_structure(message), "gerror"));
            return error->message;
        }
    }
    return NULL;
}

GstEvent *rig_event(Rig *rig, GstEventType type, guint nth, guint64 *bytes)
{
    guint64 before = 0;

    for (guint i = 0; i < rig->items->len; i++) {
        gpointer item = rig->items->pdata[i];

        if (GST_IS_BUFFER(item)) {
            before += gst_buffer_get_size(item);
        } else if (GST_EVENT_TYPE(item) == type && nth-- == 0) {
            if (bytes)
                *bytes = before;
            return item;
        }
    }
    return NULL;
}

GstBuffer *rig_buffer_at(Rig *rig, guint64 byte)
{
    guint64 before = 0;

    for (guint i = 0; i < rig->items->len; i++) {
        if (!GST_IS_BUFFER(rig->items->pdata[i]))
            continue;
        if (before == byte)
            return rig->items->pdata[i];
        before += gst_buffer_get_size(rig->items->pdata[i]);
    }
    ck_abort_msg("no buffer starts at byte %" G_GUINT64_FORMAT, byte);
    return NULL;
}

GstStructure *rig_caps(Rig *rig)
{
    GstCaps *caps = NULL;

    gst_event_parse_caps(rig_event(rig, GST_EVENT_CAPS, 0, NULL), &caps);
    return gst_caps_get_structure(caps, 0);
}

static void append_values(GArray *values, GstBuffer *buffer, const char *format)
{
    const size_t size = g_ascii_strtoull(format + 1, NULL, 10) / 8;
    GstMapInfo map;

    ck_assert(gst_buffer_map(buffer, &map, GST_MAP_READ));
    for (const guint8 *at = map.data; at < map.data + map.size; at += size) {
        guint32 bits = 0;
        double value = 0;

        if (format[0] == 'F') {
            value = size == 4 ? GST_READ_FLOAT_LE(at) : GST_READ_DOUBLE_LE(at);
        } else {
            memcpy((guint8 *)&bits + 4 - size, at, size);
            value = (gint32)(format[0] == 'U' ? bits ^ 0x80000000U : bits) / 0x1p31;
        }
        g_array_append_val(values, value);
    }
    gst_buffer_unmap(buffer, &map);
}

double *rig_values(Rig *rig, size_t *count)
{
    GArray *values = g_array_new(FALSE, FALSE, sizeof(double));
    const char *format = rig->first_format ? rig->first_format : "F32LE";

    for (guint i = 0; i < rig->items->len; i++) {
        gpointer item = rig->items->pdata[i];

        if (GST_IS_BUFFER(item))
            append_values(values, item, format);
        else if (GST_EVENT_TYPE(item) == GST_EVENT_CAPS)
            format = format_in(item);
    }
    *count = values->len;
    return (double *)g_array_free(values, FALSE);
}

void rig_assert_values(Rig *rig, const double *expected, size_t count, double tolerance)
{
    size_t actual_count = 0;
    g_autofree double *actual = rig_values(rig, &actual_count);

    ck_assert_uint_eq(actual_count, count);
    ck_assert_double_le(reference_error(actual, expected, count), tolerance);
}

void rig_assert_perfect(Rig *rig, GstClockTime start, double frames_a_second, size_t frame_size)
{
    GstClockTime next = start;
    guint64 frames = 0;

    for (guint i = 0; i < rig->items->len; i++) {
        GstBuffer *buffer = rig->items->pdata[i];

        if (!GST_IS_BUFFER(buffer))
            continue;
        ck_assert_uint_eq(GST_BUFFER_PTS(buffer), next);
        ck_assert_int_eq(GST_BUFFER_IS_DISCONT(buffer), frames == 0);
        frames += gst_buffer_get_size(buffer) / frame_size;
        next += GST_BUFFER_DURATION(buffer);
        ck_assert_double_eq_tol((double)(next - start), 1e9 * frames / frames_a_second, 2);
    }
    ck_assert_uint_gt(frames, 0);
}
