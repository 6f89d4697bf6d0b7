/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "engine/results.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "engine/convert.h"

/* A peak of fewer steps of an integer format stands less than 20 dB above the rounding. */
#define FEWEST_STEPS 4
#define MOST_FLOORED_SHARE 0.95

struct ffl_results {
    ffl_results_settings settings;
    ffl_pool *pool;
    ffl_counters *published; /* pinned, and followed by counters that stay zero */
    fftflow_buffer *block;
    int64_t count;
    fftflow_buffer *queue[]; /* oldest first */
};

fftflow_status ffl_results_new(const ffl_results_settings *settings, ffl_results **results)
{
    ffl_results *self =
        calloc(1, sizeof *self + (size_t)settings->capacity * sizeof(fftflow_buffer *));
    const fftflow_pace pace = settings->runtime->pace;

    *results = self;
    if (!self)
        return FFL_OUT_OF_MEMORY();
    self->settings = *settings;
    FFL_TRY(FFL_CALL(settings->runtime->context, allocate, FFL_PINNED, 2 * sizeof(ffl_counters),
                     (void **)&self->published));
    self->published[1] = (ffl_counters){0};
    /* Twice the results that can be in flight, so that the caller can hold as many. */
    FFL_TRY(ffl_pool_new(&settings->pool,
                         pace == FFTFLOW_PACE_RESIDENT ? 0 : 2 * settings->capacity, &self->pool));
    return pace == FFTFLOW_PACE_CALLBACK ? ffl_pool_take(self->pool, &self->block) : FFTFLOW_OK;
}

static void empty_queue(ffl_results *self)
{
    while (self->count > 0)
        fftflow_buffer_unref(ffl_results_pop(self));
}

void ffl_results_free(ffl_results *results)
{
    if (!results)
        return;
    empty_queue(results);
    fftflow_buffer_unref(results->block);
    ffl_pool_close(results->pool);
    ffl_release(results->settings.runtime->context, FFL_PINNED, results->published);
    free(results);
}

const ffl_results_settings *ffl_results_get_settings(const ffl_results *results)
{
    return &results->settings;
}

fftflow_status ffl_results_push(ffl_results *results, fftflow_buffer **buffer)
{
    const ffl_link *link = results->settings.link;

    FFL_TRY(ffl_pool_take(results->pool, buffer));
    results->queue[results->count++] = *buffer;
    (*buffer)->frames = link->written - link->step_begin;
    (*buffer)->has_extra_frame =
        ffl_ends_on_extra_frame(&link->stream, link->written, link->signal_frames);
    return ffl_buffer_prepare_write(*buffer, results->settings.runtime->queue);
}

fftflow_buffer *ffl_results_peek(const ffl_results *results)
{
    return results->count > 0 ? results->queue[0] : NULL;
}

fftflow_buffer *ffl_results_pop(ffl_results *results)
{
    fftflow_buffer *oldest = ffl_results_peek(results);

    if (oldest)
        memmove((void *)results->queue, (void *)(results->queue + 1),
                (size_t)--results->count * sizeof(fftflow_buffer *));
    return oldest;
}

bool ffl_results_have_room(const ffl_results *results)
{
    return results->count < results->settings.capacity;
}

fftflow_buffer *ffl_results_block(const ffl_results *results)
{
    return results->block;
}

fftflow_status ffl_results_pack(ffl_results *results, int64_t position, int64_t frames, ffl_view to)
{
    ffl_runtime *runtime = results->settings.runtime;
    ffl_convert_op pack = ffl_conversion(runtime, results->settings.link, position, to, frames);

    pack.dither = results->settings.dithers;
    if (frames > 0)
        FFL_TRY(FFL_RUN(runtime, FFL_OP_PACK, .convert = pack));
    return FFL_RUN(runtime, FFL_OP_PUBLISH, .publish = {runtime->counters, results->published});
}

fftflow_status ffl_results_sync(ffl_results *results)
{
    return ffl_queue_sync(results->pool->download);
}

fftflow_status ffl_results_reset(ffl_results *results)
{
    ffl_runtime *runtime = results->settings.runtime;

    empty_queue(results);
    __atomic_store_n(&results->published->clipped, 0, __ATOMIC_RELAXED);
    __atomic_store_n(&results->published->non_finite, 0, __ATOMIC_RELAXED);
    __atomic_store_n(&results->published->peak_bits, 0, __ATOMIC_RELAXED);
    __atomic_store_n(&results->published->tallied, 0, __ATOMIC_RELAXED);
    __atomic_store_n(&results->published->floored, 0, __ATOMIC_RELAXED);
    return FFL_ON(runtime->queue, copy, runtime->counters, &results->published[1],
                  sizeof(ffl_counters));
}

static bool is_rounded_away(double peak, fftflow_format format)
{
    /* The power of a faint signal, such as a strain of 1e-22, lies below all that f32 holds. */
    if (format == FFTFLOW_F32)
        return peak > 0 && peak < FLT_MIN / FLT_EPSILON;
    return !ffl_format_is_float(format) && peak > 0 &&
           ldexp(peak, 8 * ffl_format_size(format) - 1) < FEWEST_STEPS;
}

void ffl_results_add_stats(const ffl_results *results, fftflow_chain_stats *stats)
{
    const uint64_t peak_bits = __atomic_load_n(&results->published->peak_bits, __ATOMIC_RELAXED);
    const uint64_t floored = __atomic_load_n(&results->published->floored, __ATOMIC_RELAXED);
    const uint64_t tallied = __atomic_load_n(&results->published->tallied, __ATOMIC_RELAXED);

    stats->is_on_floor = tallied > 0 && (double)floored > MOST_FLOORED_SHARE * (double)tallied;
    stats->bytes_down += (uint64_t)results->pool->bytes_down;
    stats->device_bytes += (uint64_t)results->pool->device_bytes;
    stats->pinned_bytes += (uint64_t)results->pool->pinned_bytes;
    stats->clipped = __atomic_load_n(&results->published->clipped, __ATOMIC_RELAXED);
    stats->non_finite = __atomic_load_n(&results->published->non_finite, __ATOMIC_RELAXED);
    memcpy(&stats->peak, &peak_bits, sizeof stats->peak);
    stats->is_rounded_away = is_rounded_away(stats->peak, results->settings.pool.layout.format);
}

void ffl_results_forget_traffic(ffl_results *results)
{
    results->pool->bytes_down = 0;
}
