/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* GstMemory around a library buffer: pinned input, or a result that downloads when mapped. */
#ifndef GST_FFTFLOW_MEMORY_H
#define GST_FFTFLOW_MEMORY_H

#include <fftflow/fftflow.h>
#include <gst/gst.h>

/* Pieces in flight in each element: upload, compute, download, and one being handed on. */
#define GST_FFTFLOW_SLOTS 4

#define GST_TYPE_FFTFLOW_ALLOCATOR (gst_fftflow_allocator_get_type())
G_DECLARE_FINAL_TYPE(GstFftflowAllocator, gst_fftflow_allocator, GST, FFTFLOW_ALLOCATOR,
                     GstAllocator)

/* Its large blocks are pinned and recycled; small ones are ordinary memory. */
GstAllocator *gst_fftflow_allocator_new(fftflow_device *device, const fftflow_stream *stream);

/* As gst_allocator_alloc() does by default, but gives NULL where a large block cannot be had. */
GstMemory *gst_fftflow_memory_new_ordinary(gsize size, GstAllocationParams *params);

/* Whether the allocator's frames are laid out as those of `stream`. */
gboolean gst_fftflow_allocator_suits(GstAllocator *allocator, const fftflow_stream *stream);

/* Takes the reference to a chain's result, and shows its first frames, read-only. */
GstMemory *gst_fftflow_allocator_wrap(GstAllocator *allocator, fftflow_buffer *result,
                                      guint64 frames);

/* The buffer behind `memory` if it holds whole frames of `stream` to send in place, or NULL. */
fftflow_buffer *gst_fftflow_memory_peek(GstMemory *memory, const fftflow_stream *stream);

gboolean gst_fftflow_memory_is_result(GstMemory *memory);

/* Says why this thread has just failed to map `memory`. */
GError *gst_fftflow_memory_map_error(GstMemory *memory);

gboolean gst_fftflow_buffer_map_readable(GstBuffer *buffer, GstMapInfo *map, GError **error);

/*
 * In an allocation query, says that the receiver reads results on the device. It is a meta API
 * because tee keeps those only where every branch agrees.
 */
GType gst_fftflow_on_device_api_get_type(void);

#endif
