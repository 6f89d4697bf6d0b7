/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/gstfftflowframes.h"

#include <string.h>

#include "base/gstfftflowcaps.h"
#include "base/gstfftflowmemory.h"
#include "base/gstfftflowmessages.h"

/* Takes `data`. */
static GstBuffer *buffer_like(GstBuffer *model, gpointer data, gsize size)
{
    /* An audio meta cannot be copied onto fewer bytes, so the samples are replaced last. */
    GstBuffer *buffer = gst_buffer_copy(model);
    GstMeta *layout = gst_buffer_get_meta(buffer, GST_AUDIO_META_API_TYPE);

    if (layout)
        gst_buffer_remove_meta(buffer, layout);
    gst_buffer_remove_all_memory(buffer);
    if (size > 0)
        gst_buffer_append_memory(buffer,
                                 gst_memory_new_wrapped(0, data, size, 0, size, data, g_free));
    return buffer;
}

/* The samples go as one channel, since GstAudioConverter cannot take more than 64. */
static gpointer change_format(gconstpointer data, gsize samples, GstAudioFormat from,
                              GstAudioFormat to)
{
    GstAudioInfo before;
    GstAudioInfo after;

    gst_audio_info_set_format(&before, from, 1, 1, NULL);
    gst_audio_info_set_format(&after, to, 1, 1, NULL);

    GstAudioConverter *converter = gst_audio_converter_new(0, &before, &after, NULL);
    gpointer in = (gpointer)data;
    gpointer out = g_malloc_n(samples, after.bpf);
    gst_audio_converter_samples(converter, 0, &in, samples, &out, samples);
    gst_audio_converter_free(converter);
    return out;
}

static inline void copy_items(guint8 *to, gsize to_step, const guint8 *from, gssize from_step,
                              gsize count, gsize size)
{
    for (gsize i = 0; i < count; i++)
        memcpy(to + i * to_step, from + (gssize)i * from_step, size);
}

static void copy_strided(guint8 *to, gsize to_step, const guint8 *from, gssize from_step,
                         gsize count, gsize size)
{
    /* A size that the compiler knows makes each copy one move. */
    if (size == 2)
        copy_items(to, to_step, from, from_step, count, 2);
    else if (size == 4)
        copy_items(to, to_step, from, from_step, count, 4);
    else if (size == 8)
        copy_items(to, to_step, from, from_step, count, 8);
    else
        copy_items(to, to_step, from, from_step, count, size);
}

/* Without a GstAudioMeta, the planes follow one another. */
static gpointer interleave(const GstFftflowInfo *info, const GstAudioMeta *meta,
                           const GstMapInfo *map, gsize frames, GError **error)
{
    const gsize channels = gst_fftflow_caps_channels(&info->stream);
    const gsize frame_size = gst_fftflow_info_frame_size(info);
    const gsize width = frame_size / channels;
    const gboolean has_offsets = meta && meta->offsets;
    gboolean fits =
        has_offsets ? (gsize)meta->info.channels == channels : map->size == frames * frame_size;

    for (gsize channel = 0; fits && has_offsets && channel < channels; channel++)
        fits = meta->offsets[channel] + frames * width <= map->size;
    if (!fits) {
        g_set_error(error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
                    "a non-interleaved buffer does not hold a whole plane for each channel");
        return NULL;
    }

    guint8 *data = g_malloc_n(frames, frame_size);
    for (gsize channel = 0; channel < channels; channel++)
        copy_strided(data + channel * width, frame_size,
                     map->data + (has_offsets ? meta->offsets[channel] : channel * frames * width),
                     (gssize)width, frames, width);
    return data;
}

static GstBuffer *make_native(const GstFftflowInfo *info, GstBuffer *buffer, GError **error)
{
    const GstAudioFormat native = gst_fftflow_audio_format(info->stream.format);
    const GstAudioMeta *meta = info->is_planar ? gst_buffer_get_audio_meta(buffer) : NULL;
    const gsize size = gst_buffer_get_size(buffer);
    const gsize frames = meta ? meta->samples : size / gst_fftflow_info_frame_size(info);
    GstMapInfo map;

    if (size == 0 || (meta && frames == 0))
        return buffer_like(buffer, NULL, 0);
    if (!gst_fftflow_buffer_map_readable(buffer, &map, error))
        return NULL;

    gpointer data = info->is_planar ? interleave(info, meta, &map, frames, error) : NULL;
    if (info->format != native && (data || !info->is_planar)) {
        g_autofree gpointer interleaved = data;

        data =
            change_format(interleaved ? interleaved : map.data,
                          frames * gst_fftflow_caps_channels(&info->stream), info->format, native);
    }
    gst_buffer_unmap(buffer, &map);
    return data ? buffer_like(buffer, data, frames * fftflow_stream_frame_size(&info->stream))
                : NULL;
}

static GstBuffer *cut_whole_frames(GstBuffer **partial, GstBuffer *buffer, gsize frame_size)
{
    if (!*partial && gst_buffer_get_size(buffer) % frame_size == 0)
        return gst_buffer_ref(buffer);

    GstBuffer *whole = gst_buffer_copy(buffer);
    if (*partial) {
        gst_buffer_prepend_memory(whole, gst_buffer_get_all_memory(*partial));
        gst_clear_buffer(partial);
    }

    const gsize size = gst_buffer_get_size(whole);
    const gsize rest = size % frame_size;
    if (rest > 0) {
        /* A copy, so that a few bytes do not hold on to a large block. */
        *partial = gst_buffer_copy_region(whole, GST_BUFFER_COPY_MEMORY | GST_BUFFER_COPY_DEEP,
                                          size - rest, rest);
        gst_buffer_set_size(whole, (gssize)(size - rest));
    }
    return whole;
}

GstBuffer *gst_fftflow_frames_import(GstBuffer **partial, const GstFftflowInfo *info,
                                     GstBuffer *buffer, GError **error)
{
    g_autoptr(GstBuffer) whole =
        info->is_planar ? gst_buffer_ref(buffer)
                        : cut_whole_frames(partial, buffer, gst_fftflow_info_frame_size(info));

    return gst_fftflow_info_is_native(info) ? g_steal_pointer(&whole)
                                            : make_native(info, whole, error);
}

void gst_fftflow_frames_end(GstBuffer **partial, gpointer element)
{
    if (*partial)
        GST_ELEMENT_WARNING(element, STREAM, FORMAT,
                            ("The input ends within a frame, whose %" G_GSIZE_FORMAT
                             " bytes are dropped",
                             gst_buffer_get_size(*partial)),
                            (NULL));
    gst_clear_buffer(partial);
}

static GstBuffer *make_planar(const GstFftflowInfo *info, GstBuffer *model, const guint8 *data,
                              gsize frames)
{
    const gint channels = gst_fftflow_caps_channels(&info->stream);
    const gsize frame_size = gst_fftflow_info_frame_size(info);
    const gsize width = frame_size / channels;
    g_autoptr(GstCaps) caps = gst_fftflow_info_to_caps(info);
    guint8 *planes = g_malloc_n(frames, frame_size);
    GstAudioInfo audio;

    for (gint channel = 0; channel < channels; channel++)
        copy_strided(planes + channel * frames * width, width, data + channel * width,
                     (gssize)frame_size, frames, width);

    GstBuffer *buffer = buffer_like(model, planes, frames * frame_size);
    gst_fftflow_caps_complete_mask(caps);
    if (gst_audio_info_from_caps(&audio, caps))
        gst_buffer_add_audio_meta(buffer, &audio, frames, NULL);
    return buffer;
}

GstBuffer *gst_fftflow_frames_export(const GstFftflowInfo *info, GstBuffer *frames, GError **error)
{
    const GstAudioFormat native = gst_fftflow_audio_format(info->stream.format);
    g_autoptr(GstBuffer) source = frames;
    g_autofree gpointer repacked = NULL;
    GstMapInfo map;

    if (gst_fftflow_info_is_native(info))
        return g_steal_pointer(&source);
    if (!gst_fftflow_buffer_map_readable(source, &map, error))
        return NULL;

    const gsize count = map.size / fftflow_stream_frame_size(&info->stream);
    if (info->format != native)
        repacked = change_format(map.data, count * gst_fftflow_caps_channels(&info->stream), native,
                                 info->format);

    GstBuffer *result = info->is_planar
                            ? make_planar(info, source, repacked ? repacked : map.data, count)
                            : buffer_like(source, g_steal_pointer(&repacked),
                                          count * gst_fftflow_info_frame_size(info));
    gst_buffer_unmap(source, &map);
    return result;
}

GstBuffer *gst_fftflow_frames_reverse(const GstFftflowInfo *info, GstBuffer *frames, GError **error)
{
    const gsize frame_size = fftflow_stream_frame_size(&info->stream);
    g_autoptr(GstBuffer) source = frames;
    GstMapInfo map;

    if (!gst_fftflow_buffer_map_readable(source, &map, error))
        return NULL;

    guint8 *data = g_malloc(map.size);
    const gsize size = map.size;
    copy_strided(data, frame_size, map.data + size - frame_size, -(gssize)frame_size,
                 size / frame_size, frame_size);
    gst_buffer_unmap(source, &map);
    return buffer_like(source, data, size);
}
