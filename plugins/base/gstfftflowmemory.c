/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/gstfftflowmemory.h"

#include "base/gstfftflowmessages.h"

/* Below this, gathering into a slot costs less than a transfer of its own. */
#define LEAST_PINNED_BYTES ((gsize)256 << 10)
#define PINNED_ALIGN_MASK 63
#define MOST_IDLE_BLOCKS 16
#define LEAST_RISKY_BYTES ((gsize)64 << 20)

struct _GstFftflowAllocator {
    GstAllocator parent;
    fftflow_device *device;
    fftflow_stream stream;
    gsize frame_size;
    GQueue idle; /* pinned buffers, oldest first; under the object lock */
};

typedef struct {
    GstMemory memory;
    fftflow_buffer *buffer; /* a shared memory borrows its parent's */
    gboolean is_result;
} Memory;

G_DEFINE_TYPE(GstFftflowAllocator, gst_fftflow_allocator, GST_TYPE_ALLOCATOR)

static GstMemory *memory_new(GstFftflowAllocator *self, fftflow_buffer *buffer, gboolean is_result,
                             gsize size)
{
    Memory *memory = g_new(Memory, 1);

    gst_memory_init(&memory->memory, is_result ? GST_MEMORY_FLAG_READONLY : 0, GST_ALLOCATOR(self),
                    NULL, fftflow_buffer_get_frames(buffer) * self->frame_size, 0, 0, size);
    memory->buffer = buffer;
    memory->is_result = is_result;
    return &memory->memory;
}

static gpointer memory_map(GstMemory *base, G_GNUC_UNUSED gsize size, GstMapFlags flags)
{
    fftflow_buffer *buffer = ((Memory *)base)->buffer;
    const void *readable = NULL;
    void *writable = NULL;
    const fftflow_status status = flags & GST_MAP_WRITE
                                      ? fftflow_buffer_map_writable(buffer, &writable)
                                      : fftflow_buffer_map(buffer, &readable);

    if (status != FFTFLOW_OK) {
        GST_ERROR_OBJECT(base->allocator, "cannot map: %s", fftflow_last_error());
        return NULL;
    }
    return writable ? writable : (gpointer)readable;
}

static void memory_unmap(G_GNUC_UNUSED GstMemory *base)
{
}

static GstMemory *memory_share(GstMemory *base, gssize offset, gssize size)
{
    Memory *shared = g_memdup2(base, sizeof *shared);

    gst_memory_init(&shared->memory, GST_MEMORY_FLAG_READONLY, base->allocator,
                    base->parent ? base->parent : base, base->maxsize, base->align,
                    base->offset + offset, size < 0 ? base->size - offset : (gsize)size);
    return &shared->memory;
}

static GstMemory *memory_copy(GstMemory *base, gssize offset, gssize size)
{
    const guint8 *data = memory_map(base, base->maxsize, GST_MAP_READ);
    const gsize length = size < 0 ? base->size - offset : (gsize)size;

    if (!data)
        return NULL;
    if (length == 0)
        return gst_allocator_alloc(NULL, 0, NULL);

    gpointer copy = g_memdup2(data + base->offset + offset, length);
    return gst_memory_new_wrapped(0, copy, length, 0, length, copy, g_free);
}

/* Takes only a block that has been idle for a while: a newer one may still be uploading. */
static fftflow_buffer *take_idle(GstFftflowAllocator *self, guint64 frames)
{
    fftflow_buffer *oldest = NULL;
    fftflow_buffer *unwanted = NULL;
    guint fitting = 0;

    GST_OBJECT_LOCK(self);
    for (GList *link = self->idle.tail; link; link = link->prev) {
        const guint64 room = fftflow_buffer_get_frames(link->data);

        if (room >= frames && room / 2 <= frames && ++fitting >= GST_FFTFLOW_SLOTS)
            oldest = link->data;
    }
    if (oldest)
        g_queue_remove(&self->idle, oldest);
    else if (self->idle.length >= MOST_IDLE_BLOCKS)
        unwanted = g_queue_pop_head(&self->idle);
    GST_OBJECT_UNLOCK(self);
    fftflow_buffer_unref(unwanted);
    return oldest;
}

GstMemory *gst_fftflow_memory_new_ordinary(gsize size, GstAllocationParams *params)
{
    /* The default allocator aborts where it fails. */
    if (size < LEAST_RISKY_BYTES || params->flags || params->prefix || params->padding ||
        params->align >= G_MEM_ALIGN)
        return gst_allocator_alloc(NULL, size, params);

    gpointer data = g_try_malloc(size);
    return data ? gst_memory_new_wrapped(0, data, size, 0, size, data, g_free) : NULL;
}

static GstMemory *allocator_alloc(GstAllocator *allocator, gsize size, GstAllocationParams *params)
{
    GstFftflowAllocator *self = GST_FFTFLOW_ALLOCATOR(allocator);
    const guint64 frames = (size + self->frame_size - 1) / self->frame_size;

    if (size < LEAST_PINNED_BYTES || params->flags || params->prefix || params->padding ||
        params->align > PINNED_ALIGN_MASK)
        return gst_fftflow_memory_new_ordinary(size, params);

    fftflow_buffer *buffer = take_idle(self, frames);
    if (!buffer && fftflow_buffer_new(self->device, &self->stream, frames, &buffer) != FFTFLOW_OK) {
        GST_WARNING_OBJECT(self, "using ordinary memory: %s", fftflow_last_error());
        return gst_fftflow_memory_new_ordinary(size, params);
    }
    return memory_new(self, buffer, FALSE, size);
}

static void allocator_free(GstAllocator *allocator, GstMemory *base)
{
    GstFftflowAllocator *self = GST_FFTFLOW_ALLOCATOR(allocator);
    Memory *memory = (Memory *)base;

    if (!base->parent && memory->is_result) {
        fftflow_buffer_unref(memory->buffer);
    } else if (!base->parent) {
        GST_OBJECT_LOCK(self);
        g_queue_push_tail(&self->idle, memory->buffer);
        GST_OBJECT_UNLOCK(self);
    }
    g_free(memory);
}

static void gst_fftflow_allocator_finalize(GObject *object)
{
    GstFftflowAllocator *self = GST_FFTFLOW_ALLOCATOR(object);

    while (self->idle.length > 0)
        fftflow_buffer_unref(g_queue_pop_head(&self->idle));
    fftflow_array_unref(self->stream.custom_window);
    fftflow_device_unref(self->device);
    G_OBJECT_CLASS(gst_fftflow_allocator_parent_class)->finalize(object);
}

static void gst_fftflow_allocator_class_init(GstFftflowAllocatorClass *klass)
{
    G_OBJECT_CLASS(klass)->finalize = gst_fftflow_allocator_finalize;
    GST_ALLOCATOR_CLASS(klass)->alloc = allocator_alloc;
    GST_ALLOCATOR_CLASS(klass)->free = allocator_free;
}

static void gst_fftflow_allocator_init(GstFftflowAllocator *self)
{
    GstAllocator *allocator = GST_ALLOCATOR(self);

    allocator->mem_type = "FftflowMemory";
    allocator->mem_map = memory_map;
    allocator->mem_unmap = memory_unmap;
    allocator->mem_share = memory_share;
    allocator->mem_copy = memory_copy;
}

GstAllocator *gst_fftflow_allocator_new(fftflow_device *device, const fftflow_stream *stream)
{
    GstFftflowAllocator *self = g_object_new(GST_TYPE_FFTFLOW_ALLOCATOR, NULL);

    self->device = fftflow_device_ref(device);
    self->stream = *stream;
    self->frame_size = fftflow_stream_frame_size(stream);
    if (stream->custom_window)
        fftflow_array_ref(stream->custom_window);
    return gst_object_ref_sink(self);
}

gboolean gst_fftflow_allocator_suits(GstAllocator *allocator, const fftflow_stream *stream)
{
    if (!GST_IS_FFTFLOW_ALLOCATOR(allocator))
        return FALSE;

    const fftflow_stream *own = &GST_FFTFLOW_ALLOCATOR(allocator)->stream;
    return own->kind == stream->kind && own->format == stream->format &&
           own->channels == stream->channels && own->iq == stream->iq &&
           own->values == stream->values && own->bins == stream->bins;
}

GstMemory *gst_fftflow_allocator_wrap(GstAllocator *allocator, fftflow_buffer *result,
                                      guint64 frames)
{
    GstFftflowAllocator *self = GST_FFTFLOW_ALLOCATOR(allocator);
    return memory_new(self, result, TRUE, frames * self->frame_size);
}

fftflow_buffer *gst_fftflow_memory_peek(GstMemory *memory, const fftflow_stream *stream)
{
    if (!gst_fftflow_allocator_suits(memory->allocator, stream))
        return NULL;

    const Memory *own = (Memory *)memory;
    const gsize frame_size = GST_FFTFLOW_ALLOCATOR(memory->allocator)->frame_size;
    if (memory->offset % frame_size != 0 || memory->size % frame_size != 0)
        return NULL;
    return own->is_result || memory->size >= LEAST_PINNED_BYTES ? own->buffer : NULL;
}

gboolean gst_fftflow_memory_is_result(GstMemory *memory)
{
    return GST_IS_FFTFLOW_ALLOCATOR(memory->allocator) && ((Memory *)memory)->is_result;
}

GError *gst_fftflow_memory_map_error(GstMemory *memory)
{
    const gboolean is_own = GST_IS_FFTFLOW_ALLOCATOR(memory->allocator);

    return g_error_new(GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_FAILED, "cannot map a buffer%s%s",
                       is_own ? ": " : "", is_own ? fftflow_last_error() : "");
}

gboolean gst_fftflow_buffer_map_readable(GstBuffer *buffer, GstMapInfo *map, GError **error)
{
    if (gst_buffer_map(buffer, map, GST_MAP_READ))
        return TRUE;
    g_propagate_error(error, gst_fftflow_memory_map_error(gst_buffer_peek_memory(buffer, 0)));
    return FALSE;
}

GType gst_fftflow_on_device_api_get_type(void)
{
    static const gchar *tags[] = {GST_META_TAG_MEMORY_STR, NULL};
    static gsize type;

    if (g_once_init_enter(&type))
        g_once_init_leave(&type, gst_meta_api_type_register("GstFftflowOnDeviceAPI", tags));
    return type;
}
