/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/gstfftflowsplitter.h"

#include <string.h>

#include "base/gstfftflowmemory.h"

struct _GstFftflowSplitter {
    guint frames;
    gsize frame_size;
    guint8 *data; /* of the buffer that is being filled, or NULL */
    gsize filled; /* bytes */
};

GstFftflowSplitter *gst_fftflow_splitter_new(guint frames, gsize frame_size)
{
    GstFftflowSplitter *self = g_new(GstFftflowSplitter, 1);

    *self = (GstFftflowSplitter){.frames = frames, .frame_size = frame_size};
    return self;
}

void gst_fftflow_splitter_free(GstFftflowSplitter *self)
{
    g_free(self->data);
    g_free(self);
}

guint gst_fftflow_splitter_get_frames(const GstFftflowSplitter *self)
{
    return self->frames;
}

gboolean gst_fftflow_splitter_push(GstFftflowSplitter *self, GstMemory *memory, gsize *offset,
                                   GstBuffer **full, GError **error)
{
    GstMapInfo map;

    *full = NULL;
    if (!self->data && !(self->data = g_try_malloc_n(self->frames, self->frame_size))) {
        g_set_error(error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NO_SPACE_LEFT,
                    "no memory for %u frames of %" G_GSIZE_FORMAT " bytes: lower buffer-frames",
                    self->frames, self->frame_size);
        return FALSE;
    }
    if (!gst_memory_map(memory, &map, GST_MAP_READ)) {
        g_propagate_error(error, gst_fftflow_memory_map_error(memory));
        return FALSE;
    }

    const gsize room = self->frames * self->frame_size - self->filled;
    const gsize size = MIN(map.size - *offset, room);
    memcpy(self->data + self->filled, map.data + *offset, size);
    gst_memory_unmap(memory, &map);
    *offset += size;
    self->filled += size;
    if (size == room)
        *full = gst_fftflow_splitter_drain(self);
    return TRUE;
}

GstBuffer *gst_fftflow_splitter_drain(GstFftflowSplitter *self)
{
    const gsize size = self->filled;

    self->filled = 0;
    return size > 0 ? gst_buffer_new_wrapped(g_steal_pointer(&self->data), size) : NULL;
}

void gst_fftflow_splitter_clear(GstFftflowSplitter *self)
{
    g_clear_pointer(&self->data, g_free);
    self->filled = 0;
}
