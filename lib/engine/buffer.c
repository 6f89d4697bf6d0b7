/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "engine/buffer.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>

#define MOST_BUFFER_BYTES ((uint64_t)1 << 46)

static void destroy_buffer(fftflow_buffer *buffer)
{
    ffl_event *const events[] = {buffer->written, buffer->downloaded, buffer->read};
    ffl_context *context = buffer->device->context;

    for (size_t i = 0; i < FFL_COUNT(events); i++) {
        /* If the wait fails, the device has stopped, so freeing is still safe. */
        if (events[i])
            (void)ffl_event_sync(events[i]);
        ffl_event_free(events[i]);
    }
    if (buffer->on_device != buffer->host)
        ffl_release(context, FFL_ON_DEVICE, buffer->on_device);
    ffl_release(context, FFL_PINNED, buffer->host);
    pthread_mutex_destroy(&buffer->lock);
    fftflow_device_unref(buffer->device);
    free(buffer);
}

static fftflow_buffer *empty_buffer(fftflow_device *device, ffl_layout layout, int64_t frames)
{
    fftflow_buffer *buffer = calloc(1, sizeof *buffer);

    if (buffer) {
        buffer->references = 1;
        buffer->device = fftflow_device_ref(device);
        buffer->layout = layout;
        buffer->frames = frames;
        pthread_mutex_init(&buffer->lock, NULL);
    }
    return buffer;
}

static fftflow_status pin_result(fftflow_buffer *buffer)
{
    const int64_t bytes = ffl_layout_bytes(buffer->layout, buffer->pool->settings.frames);

    FFL_TRY(FFL_CALL(buffer->device->context, allocate, FFL_PINNED, bytes, &buffer->host));
    buffer->pool->pinned_bytes += bytes;
    return FFTFLOW_OK;
}

static fftflow_status equip_result(fftflow_buffer *buffer)
{
    const ffl_pool_settings *settings = &buffer->pool->settings;
    const int64_t bytes = ffl_layout_bytes(settings->layout, settings->frames);
    ffl_context *context = buffer->device->context;

    FFL_TRY(FFL_CALL(context, event_new, settings->spins, &buffer->written));
    FFL_TRY(FFL_CALL(context, event_new, settings->spins, &buffer->downloaded));
    FFL_TRY(FFL_CALL(context, event_new, settings->spins, &buffer->read));
    if (settings->is_direct || !settings->pins_lazily)
        FFL_TRY(pin_result(buffer));
    if (settings->is_direct) {
        buffer->on_device = buffer->host;
        return FFTFLOW_OK;
    }
    FFL_TRY(FFL_CALL(context, allocate, FFL_ON_DEVICE, bytes, &buffer->on_device));
    buffer->pool->device_bytes += bytes;
    return FFTFLOW_OK;
}

static fftflow_status new_result(ffl_pool *pool, fftflow_buffer **buffer)
{
    fftflow_buffer *made = empty_buffer(pool->settings.device, pool->settings.layout, 0);

    if (!made)
        return FFL_OUT_OF_MEMORY();
    made->pool = pool;

    const fftflow_status status = equip_result(made);
    if (status == FFTFLOW_OK)
        *buffer = made;
    else
        destroy_buffer(made);
    return status;
}

fftflow_status ffl_pool_new(const ffl_pool_settings *settings, int64_t buffers, ffl_pool **pool)
{
    ffl_pool *made = calloc(1, sizeof *made);

    *pool = made;
    if (!made)
        return FFL_OUT_OF_MEMORY();
    made->settings = *settings;
    made->lent = 1; /* to the chain, until it closes the pool */
    fftflow_device_ref(settings->device);
    pthread_mutex_init(&made->lock, NULL);
    FFL_TRY(FFL_CALL(settings->device->context, queue_new, NULL, &made->download));
    for (int64_t i = 0; i < buffers; i++) {
        fftflow_buffer *buffer = NULL;
        FFL_TRY(new_result(made, &buffer));
        buffer->next_idle = made->idle;
        made->idle = buffer;
    }
    return FFTFLOW_OK;
}

/* Returns a buffer to the pool. With NULL, drops the chain's own reference to the pool. */
static void give_back(ffl_pool *pool, fftflow_buffer *buffer)
{
    fftflow_buffer *unwanted = NULL;

    pthread_mutex_lock(&pool->lock);
    if (buffer) {
        buffer->next_idle = pool->idle;
        pool->idle = buffer;
    } else {
        pool->is_closed = true;
    }
    if (pool->is_closed) {
        unwanted = pool->idle;
        pool->idle = NULL;
    }
    const bool is_last = --pool->lent == 0;
    pthread_mutex_unlock(&pool->lock);

    while (unwanted) {
        fftflow_buffer *next = unwanted->next_idle;
        destroy_buffer(unwanted);
        unwanted = next;
    }
    if (is_last) {
        ffl_queue_free(pool->download);
        pthread_mutex_destroy(&pool->lock);
        fftflow_device_unref(pool->settings.device);
        free(pool);
    }
}

void ffl_pool_close(ffl_pool *pool)
{
    if (pool)
        give_back(pool, NULL);
}

fftflow_status ffl_pool_take(ffl_pool *pool, fftflow_buffer **buffer)
{
    pthread_mutex_lock(&pool->lock);
    *buffer = pool->idle;
    if (*buffer)
        pool->idle = (*buffer)->next_idle;
    pool->lent++;
    pthread_mutex_unlock(&pool->lock);

    const fftflow_status status = *buffer ? FFTFLOW_OK : new_result(pool, buffer);
    if (status == FFTFLOW_OK) {
        (*buffer)->references = 1;
    } else {
        pthread_mutex_lock(&pool->lock);
        pool->lent--;
        pthread_mutex_unlock(&pool->lock);
    }
    return status;
}

fftflow_status ffl_buffer_check(const fftflow_buffer *buffer, ffl_layout layout, uint64_t offset,
                                uint64_t frames)
{
    FFL_REQUIRE(buffer);
    if (ffl_layout_bytes(buffer->layout, 1) != ffl_layout_bytes(layout, 1))
        return FFL_FAIL(FFTFLOW_ERROR_INVALID,
                        "the buffer has frames of %" PRId64 " bytes, and the chain takes %" PRId64,
                        ffl_layout_bytes(buffer->layout, 1), ffl_layout_bytes(layout, 1));
    /* The caller's own buffer is laid out as the caller has filled it. */
    if (buffer->pool && buffer->layout.rows != layout.rows)
        return FFL_FAIL(FFTFLOW_ERROR_INVALID,
                        "the buffer has %" PRId64 " planes, and the chain takes %" PRId64,
                        buffer->layout.rows, layout.rows);
    if (offset > (uint64_t)buffer->frames || frames > (uint64_t)buffer->frames - offset)
        return FFL_FAIL(FFTFLOW_ERROR_INVALID,
                        "%" PRIu64 " frames from %" PRIu64 " are not within the buffer's %" PRId64,
                        frames, offset, buffer->frames);
    return FFTFLOW_OK;
}

fftflow_status ffl_buffer_prepare_write(fftflow_buffer *buffer, ffl_queue *writer)
{
    /* A GPU that writes straight into host memory sends the frames over the link as it does. */
    if (buffer->pool->settings.is_direct && !writer->context->is_host)
        buffer->pool->bytes_down += ffl_layout_bytes(buffer->layout, buffer->frames);
    if (buffer->has_download)
        FFL_TRY(FFL_ON(writer, await, buffer->downloaded));
    if (buffer->has_reader)
        FFL_TRY(FFL_ON(writer, await, buffer->read));
    buffer->has_download = false;
    buffer->has_reader = false;
    return FFTFLOW_OK;
}

fftflow_status ffl_buffer_add_reader(fftflow_buffer *buffer, ffl_queue *reader)
{
    fftflow_status status = FFTFLOW_OK;

    pthread_mutex_lock(&buffer->lock);
    /* Each reader's event follows the one before, so the latest stands for them all. */
    if (buffer->has_reader)
        status = FFL_ON(reader, await, buffer->read);
    if (status == FFTFLOW_OK)
        status = FFL_ON(reader, record, buffer->read);
    buffer->has_reader = true;
    pthread_mutex_unlock(&buffer->lock);
    return status;
}

fftflow_status ffl_buffer_download_to(fftflow_buffer *buffer, ffl_view to)
{
    ffl_queue *queue = buffer->pool->download;
    fftflow_status status = FFL_ON(queue, await, buffer->written);

    if (status == FFTFLOW_OK)
        status = ffl_view_transfer(queue, to, ffl_buffer_device_view(buffer), buffer->frames);
    if (status == FFTFLOW_OK)
        status = FFL_ON(queue, record, buffer->downloaded);
    if (status != FFTFLOW_OK) {
        /* No event guards what was queued. */
        (void)ffl_queue_sync(queue);
        return status;
    }
    buffer->has_download = true;
    buffer->pool->bytes_down += ffl_layout_bytes(buffer->layout, buffer->frames);
    return FFTFLOW_OK;
}

fftflow_status fftflow_buffer_new(fftflow_device *device, const fftflow_stream *stream,
                                  uint64_t frames, fftflow_buffer **buffer)
{
    FFL_REQUIRE(buffer);
    *buffer = NULL;
    FFL_REQUIRE(device);
    FFL_TRY(ffl_stream_check(stream));

    const size_t frame_size = fftflow_stream_frame_size(stream);
    if (frames == 0 || frames > MOST_BUFFER_BYTES / frame_size)
        return FFL_FAIL(FFTFLOW_ERROR_INVALID, "a buffer cannot hold %" PRIu64 " frames", frames);

    fftflow_buffer *made = empty_buffer(device, ffl_layout_of(stream, false), (int64_t)frames);
    if (!made)
        return FFL_OUT_OF_MEMORY();

    fftflow_status status = FFL_CALL(device->context, event_new, false, &made->read);
    if (status == FFTFLOW_OK)
        status = FFL_CALL(device->context, allocate, FFL_PINNED, (int64_t)(frames * frame_size),
                          &made->host);
    if (status == FFTFLOW_OK)
        *buffer = made;
    else
        destroy_buffer(made);
    return status;
}

fftflow_buffer *fftflow_buffer_ref(fftflow_buffer *buffer)
{
    if (buffer)
        atomic_fetch_add(&buffer->references, 1);
    return buffer;
}

void fftflow_buffer_unref(fftflow_buffer *buffer)
{
    if (!buffer || atomic_fetch_sub(&buffer->references, 1) > 1)
        return;
    if (buffer->pool)
        give_back(buffer->pool, buffer);
    else
        destroy_buffer(buffer);
}

uint64_t fftflow_buffer_get_frames(const fftflow_buffer *buffer)
{
    return buffer ? (uint64_t)buffer->frames : 0;
}

bool fftflow_buffer_has_extra_frame(const fftflow_buffer *buffer)
{
    return buffer && buffer->has_extra_frame;
}

fftflow_status fftflow_buffer_prefetch(fftflow_buffer *buffer)
{
    fftflow_status status = FFTFLOW_OK;

    FFL_REQUIRE(buffer);
    if (!buffer->pool || buffer->pool->settings.is_direct)
        return FFTFLOW_OK;
    pthread_mutex_lock(&buffer->lock);
    if (!buffer->host)
        status = pin_result(buffer);
    if (status == FFTFLOW_OK && !buffer->has_download)
        status = ffl_buffer_download_to(buffer, ffl_buffer_host_view(buffer));
    pthread_mutex_unlock(&buffer->lock);
    return status;
}

fftflow_status fftflow_buffer_wait(fftflow_buffer *buffer)
{
    FFL_REQUIRE(buffer);
    return buffer->pool ? ffl_event_sync(buffer->written) : FFTFLOW_OK;
}

fftflow_status fftflow_buffer_map(fftflow_buffer *buffer, const void **data)
{
    FFL_REQUIRE(data);
    FFL_TRY(fftflow_buffer_prefetch(buffer));
    if (buffer->pool)
        FFL_TRY(ffl_event_sync(ffl_buffer_last_event(buffer)));
    *data = buffer->host;
    return FFTFLOW_OK;
}

fftflow_status fftflow_buffer_map_writable(fftflow_buffer *buffer, void **data)
{
    FFL_REQUIRE(buffer);
    FFL_REQUIRE(data);
    if (buffer->pool)
        return FFL_FAIL(FFTFLOW_ERROR_INVALID, "a chain's result is read-only");
    FFL_TRY(ffl_event_sync(buffer->read));
    *data = buffer->host;
    return FFTFLOW_OK;
}
