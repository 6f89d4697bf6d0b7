/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Buffers, and the pool that a chain's results return to. */
#ifndef FFL_ENGINE_BUFFER_H
#define FFL_ENGINE_BUFFER_H

#include <fftflow/buffer.h>
#include <pthread.h>

#include "engine/device.h"
#include "engine/view.h"

typedef struct ffl_pool_settings {
    fftflow_device *device;
    ffl_layout layout;
    int64_t frames;
    bool is_direct;   /* results are written straight into host memory */
    bool pins_lazily; /* host memory is taken at a buffer's first download */
    bool spins;
} ffl_pool_settings;

/* It outlives its chain for as long as a result does. */
typedef struct ffl_pool {
    ffl_pool_settings settings;
    ffl_queue *download;
    _Atomic int64_t bytes_down;
    _Atomic int64_t device_bytes;
    _Atomic int64_t pinned_bytes;

    pthread_mutex_t lock;
    fftflow_buffer *idle;
    int64_t lent;
    bool is_closed;
} ffl_pool;

struct fftflow_buffer {
    _Atomic int references;
    fftflow_device *device;
    ffl_pool *pool; /* NULL for the caller's own */
    fftflow_buffer *next_idle;
    ffl_layout layout;
    int64_t frames;
    bool has_extra_frame;
    void *on_device; /* what operations address; NULL for the caller's own */
    ffl_event *written;

    pthread_mutex_t lock; /* of the rest */
    void *host;
    bool has_download;
    ffl_event *downloaded;
    bool has_reader;
    ffl_event *read;
};

fftflow_status ffl_pool_new(const ffl_pool_settings *settings, int64_t buffers, ffl_pool **pool);
void ffl_pool_close(ffl_pool *pool);

/* Makes a further buffer where none is idle. */
fftflow_status ffl_pool_take(ffl_pool *pool, fftflow_buffer **buffer);

/* Refuses frames that a buffer does not have, or has in another layout. */
fftflow_status ffl_buffer_check(const fftflow_buffer *buffer, ffl_layout layout, uint64_t offset,
                                uint64_t frames);

/* Orders `writer` after all that still uses a buffer from the pool, whose `frames` are set. */
fftflow_status ffl_buffer_prepare_write(fftflow_buffer *buffer, ffl_queue *writer);

/* Keeps the buffer's memory as it is until the work now on `reader` is done. */
fftflow_status ffl_buffer_add_reader(fftflow_buffer *buffer, ffl_queue *reader);

/* Downloads a result that only the caller holds to pinned memory of the caller's. */
fftflow_status ffl_buffer_download_to(fftflow_buffer *buffer, ffl_view to);

static inline ffl_view ffl_buffer_device_view(const fftflow_buffer *buffer)
{
    return (ffl_view){buffer->layout, (char *)buffer->on_device, buffer->frames};
}

static inline ffl_view ffl_buffer_host_view(const fftflow_buffer *buffer)
{
    return (ffl_view){buffer->layout, (char *)buffer->host, buffer->frames};
}

/* The event that ends a result's way so far. For one that only the caller holds. */
static inline ffl_event *ffl_buffer_last_event(const fftflow_buffer *buffer)
{
    return buffer->has_download ? buffer->downloaded : buffer->written;
}

#endif
