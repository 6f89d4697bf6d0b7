/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Where the frames of an input or an output lie. Interleaved frames are the case of one row. */
#ifndef FFL_ENGINE_VIEW_H
#define FFL_ENGINE_VIEW_H

#include "backends/backend.h"

typedef struct ffl_layout {
    fftflow_format format;
    int64_t rows;
    int64_t frame_size; /* its bytes in one row */
} ffl_layout;

typedef struct ffl_view {
    ffl_layout layout;
    char *data;
    int64_t stride; /* frames from one row to the next */
} ffl_view;

ffl_layout ffl_layout_of(const fftflow_stream *stream, bool is_planar);

static inline int64_t ffl_layout_bytes(ffl_layout layout, int64_t frames)
{
    return layout.rows * layout.frame_size * frames;
}

/* The same memory from a later frame on. */
static inline ffl_view ffl_view_from(ffl_view view, int64_t frame)
{
    view.data = frame > 0 ? view.data + frame * view.layout.frame_size : view.data;
    return view;
}

/* Refuses a stride that makes rows of `frames` overlap, or that no memory could have. */
fftflow_status ffl_check_stride(ffl_layout layout, const char *name, uint64_t stride,
                                uint64_t frames);

/* The bytes from the first sample of so many frames to the end of the last. */
int64_t ffl_view_extent(ffl_view view, int64_t frames);

/* Whether operations can address its samples. Packed ones are read a byte at a time. */
bool ffl_view_is_aligned(ffl_view view);

/* Both work on the host, at once. */
void ffl_view_copy(ffl_workers *workers, ffl_view to, ffl_view from, int64_t frames);
void ffl_view_silence(ffl_view view, int64_t frames);

/* Queues a copy between pinned memory and the device. */
fftflow_status ffl_view_transfer(ffl_queue *queue, ffl_view to, ffl_view from, int64_t frames);

#endif
