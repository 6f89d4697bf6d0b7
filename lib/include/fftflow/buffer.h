/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Frames in pinned host memory, on the device, or both. */
#ifndef FFTFLOW_BUFFER_H
#define FFTFLOW_BUFFER_H

#include <fftflow/device.h>
#include <fftflow/stream.h>

FFTFLOW_BEGIN_DECLS

/*
 * A buffer comes from fftflow_buffer_new(), to be filled and sent, or from
 * fftflow_chain_receive(), and is then read-only. Any thread may use it, and it may outlive its
 * chain. Its memory is reused only after every chain that it was sent to has read it.
 */
typedef struct fftflow_buffer fftflow_buffer;

/* Makes room for `frames` frames in pinned memory. Pinning is slow, so keep and refill it. */
FFTFLOW_API fftflow_status fftflow_buffer_new(fftflow_device *device, const fftflow_stream *stream,
                                              uint64_t frames, fftflow_buffer **buffer);
FFTFLOW_API fftflow_buffer *fftflow_buffer_ref(fftflow_buffer *buffer);
FFTFLOW_API void fftflow_buffer_unref(fftflow_buffer *buffer);

FFTFLOW_API uint64_t fftflow_buffer_get_frames(const fftflow_buffer *buffer);

/* Whether its last frame is the one that a complex spectrum adds so that the end inverts well. */
FFTFLOW_API bool fftflow_buffer_has_extra_frame(const fftflow_buffer *buffer);

/* Waits until the frames are in host memory, downloading them if need be. There is no unmap. */
FFTFLOW_API fftflow_status fftflow_buffer_map(fftflow_buffer *buffer, const void **data);

/* Waits until no chain is reading it. Call it before each refill. Refused for a chain's result. */
FFTFLOW_API fftflow_status fftflow_buffer_map_writable(fftflow_buffer *buffer, void **data);

/* Starts the download of a result that was kept on the device, and returns at once. */
FFTFLOW_API fftflow_status fftflow_buffer_prefetch(fftflow_buffer *buffer);

/* Waits until a result is computed and counted in its chain's stats. Downloads nothing. */
FFTFLOW_API fftflow_status fftflow_buffer_wait(fftflow_buffer *buffer);

FFTFLOW_END_DECLS

#endif
