/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "engine/view.h"

#include <inttypes.h>
#include <string.h>

/* A smaller copy is over before other threads could wake to share it. */
#define SHARED_COPY_BYTES FFL_MIB

ffl_layout ffl_layout_of(const fftflow_stream *stream, bool is_planar)
{
    const int64_t rows = is_planar ? (int64_t)stream->channels : 1;

    return (ffl_layout){stream->format, rows, (int64_t)fftflow_stream_frame_size(stream) / rows};
}

fftflow_status ffl_check_stride(ffl_layout layout, const char *name, uint64_t stride,
                                uint64_t frames)
{
    if (layout.rows > 1 &&
        (stride < frames || stride > (uint64_t)(INT64_MAX / 2 / ffl_layout_bytes(layout, 1))))
        return FFL_FAIL(FFTFLOW_ERROR_INVALID,
                        "%s cannot be %" PRIu64 " for rows of %" PRIu64 " frames", name, stride,
                        frames);
    return FFTFLOW_OK;
}

int64_t ffl_view_extent(ffl_view view, int64_t frames)
{
    return frames > 0 ? ((view.layout.rows - 1) * view.stride + frames) * view.layout.frame_size
                      : 0;
}

bool ffl_view_is_aligned(ffl_view view)
{
    return view.layout.format == FFTFLOW_S24 ||
           (uintptr_t)view.data % (size_t)ffl_format_size(view.layout.format) == 0;
}

static ffl_rows_copy rows_copy(ffl_view to, ffl_view from, int64_t frames)
{
    const int64_t size = to.layout.frame_size;

    return (ffl_rows_copy){to.data,        to.stride * size, from.data, from.stride * size,
                           to.layout.rows, frames * size};
}

static bool is_contiguous(const ffl_rows_copy *copy)
{
    return copy->rows == 1 || (copy->to_pitch == copy->bytes && copy->from_pitch == copy->bytes);
}

static void copy_row(void *context, int64_t row, int worker)
{
    (void)worker;
    ffl_copy_row(context, row);
}

void ffl_view_copy(ffl_workers *workers, ffl_view to, ffl_view from, int64_t frames)
{
    ffl_rows_copy copy = rows_copy(to, from, frames);
    const int64_t bytes = copy.rows * copy.bytes;

    /* A callback has no workers, and its block must stay in the cache, which their copy avoids. */
    if (workers && is_contiguous(&copy))
        ffl_workers_copy(workers, copy.to, copy.from, (size_t)bytes);
    else
        ffl_workers_run(bytes < SHARED_COPY_BYTES ? NULL : workers, copy.rows, copy_row, &copy);
}

void ffl_view_silence(ffl_view view, int64_t frames)
{
    for (int64_t row = 0; row < view.layout.rows; row++)
        memset(ffl_view_from(view, row * view.stride).data, ffl_silent_byte(view.layout.format),
               (size_t)(frames * view.layout.frame_size));
}

fftflow_status ffl_view_transfer(ffl_queue *queue, ffl_view to, ffl_view from, int64_t frames)
{
    const ffl_rows_copy copy = rows_copy(to, from, frames);

    if (is_contiguous(&copy))
        return FFL_ON(queue, copy, copy.to, copy.from, copy.rows * copy.bytes);
    return FFL_ON(queue, copy_rows, &copy);
}
