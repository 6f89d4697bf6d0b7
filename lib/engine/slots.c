/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "engine/slots.h"

#include <stdlib.h>

#include "engine/convert.h"

typedef struct slot {
    void *host;
    void *second_host;
    void *on_device;
    ffl_event *uploaded;
    ffl_event *consumed;
} slot;

struct ffl_slots {
    ffl_slots_settings settings;
    ffl_context *context;
    ffl_queue *upload;
    _Atomic int64_t bytes_up;
    _Atomic int64_t device_bytes;
    _Atomic int64_t pinned_bytes;
    slot *current;
    slot all[];
};

static fftflow_status take_once(ffl_slots *self, ffl_place place, ffl_layout layout, void **memory)
{
    const int64_t bytes = ffl_layout_bytes(layout, self->settings.frames);

    if (*memory || bytes == 0)
        return FFTFLOW_OK;
    FFL_TRY(FFL_CALL(self->context, allocate, place, bytes, memory));
    *(place == FFL_PINNED ? &self->pinned_bytes : &self->device_bytes) += bytes;
    return FFTFLOW_OK;
}

static fftflow_status equip(ffl_slots *self, bool needs_host)
{
    if (needs_host) {
        FFL_TRY(take_once(self, FFL_PINNED, self->settings.layout, &self->current->host));
        FFL_TRY(take_once(self, FFL_PINNED, self->settings.second, &self->current->second_host));
    }
    if (self->settings.is_direct)
        return FFTFLOW_OK;
    return take_once(self, FFL_ON_DEVICE, self->settings.layout, &self->current->on_device);
}

fftflow_status ffl_slots_new(const ffl_slots_settings *settings, ffl_slots **slots)
{
    ffl_slots *self = calloc(1, sizeof *self + (size_t)settings->count * sizeof(slot));
    const fftflow_pace pace = settings->runtime->pace;

    *slots = self;
    if (!self)
        return FFL_OUT_OF_MEMORY();
    self->settings = *settings;
    self->context = settings->runtime->context;
    FFL_TRY(FFL_CALL(self->context, queue_new, NULL, &self->upload));
    for (int64_t i = 0; i < settings->count; i++) {
        self->current = &self->all[i];
        FFL_TRY(FFL_CALL(self->context, event_new, true, &self->current->uploaded));
        FFL_TRY(FFL_CALL(self->context, event_new, pace == FFTFLOW_PACE_CALLBACK,
                         &self->current->consumed));
        if (pace != FFTFLOW_PACE_RESIDENT)
            FFL_TRY(equip(self, !settings->pins_lazily));
    }
    return FFTFLOW_OK;
}

void ffl_slots_free(ffl_slots *slots)
{
    if (!slots)
        return;
    ffl_queue_free(slots->upload);
    for (slot *each = slots->all; each < slots->all + slots->settings.count; each++) {
        ffl_release(slots->context, FFL_PINNED, each->host);
        ffl_release(slots->context, FFL_PINNED, each->second_host);
        ffl_release(slots->context, FFL_ON_DEVICE, each->on_device);
        ffl_event_free(each->uploaded);
        ffl_event_free(each->consumed);
    }
    free(slots);
}

const ffl_slots_settings *ffl_slots_get_settings(const ffl_slots *slots)
{
    return &slots->settings;
}

fftflow_status ffl_slots_claim(ffl_slots *slots, bool needs_host)
{
    FFL_TRY(equip(slots, needs_host));
    return ffl_event_sync(slots->current->consumed);
}

fftflow_status ffl_slots_claim_for_upload(ffl_slots *slots)
{
    FFL_TRY(equip(slots, false));
    return FFL_ON(slots->upload, await, slots->current->consumed);
}

ffl_view ffl_slots_view(const ffl_slots *slots)
{
    return (ffl_view){slots->settings.layout, slots->current->host, slots->settings.frames};
}

ffl_view ffl_slots_second_view(const ffl_slots *slots)
{
    return (ffl_view){slots->settings.second, slots->current->second_host, slots->settings.frames};
}

static fftflow_status unpack(ffl_slots *self, ffl_view samples, int64_t frames,
                             const ffl_link *link)
{
    ffl_runtime *runtime = self->settings.runtime;

    return FFL_RUN(runtime, FFL_OP_UNPACK,
                   .convert = ffl_conversion(runtime, link, link->written, samples, frames));
}

static fftflow_status upload_and_unpack(ffl_slots *self, const ffl_piece *piece,
                                        const ffl_link *link)
{
    const ffl_view twin = {self->settings.layout, self->current->on_device, piece->frames};

    FFL_TRY(ffl_view_transfer(self->upload, twin, piece->samples, piece->frames));
    FFL_TRY(FFL_ON(self->upload, record, self->current->uploaded));
    if (piece->owner)
        FFL_TRY(ffl_buffer_add_reader(piece->owner, self->upload));
    FFL_TRY(FFL_ON(self->settings.runtime->queue, await, self->current->uploaded));
    return unpack(self, twin, piece->frames, link);
}

static fftflow_status unpack_in_place(ffl_slots *self, const ffl_piece *piece, const ffl_link *link)
{
    ffl_queue *queue = self->settings.runtime->queue;

    if (piece->owner && piece->owner->written)
        FFL_TRY(FFL_ON(queue, await, piece->owner->written));
    FFL_TRY(unpack(self, piece->samples, piece->frames, link));
    return piece->owner ? ffl_buffer_add_reader(piece->owner, queue) : FFTFLOW_OK;
}

static void count_traffic(ffl_slots *self, const ffl_piece *piece)
{
    if (!piece->is_on_device && !self->context->is_host)
        self->bytes_up += ffl_layout_bytes(piece->samples.layout, piece->frames);
}

fftflow_status ffl_slots_unpack(ffl_slots *slots, const ffl_piece *piece, const ffl_link *link)
{
    ffl_event *consumed = slots->current->consumed;

    /* A pinned second input is read where it is. Each byte is read once, so a copy gains little. */
    if (piece->second) {
        FFL_TRY(unpack_in_place(slots, piece->second, &slots->settings.runtime->second));
        count_traffic(slots, piece->second);
    }
    if (piece->is_on_device || slots->settings.is_direct)
        FFL_TRY(unpack_in_place(slots, piece, link));
    else
        FFL_TRY(upload_and_unpack(slots, piece, link));
    count_traffic(slots, piece);
    slots->current = slots->all + (slots->current - slots->all + 1) % slots->settings.count;
    return piece->is_awaited ? FFTFLOW_OK
                             : FFL_ON(slots->settings.runtime->queue, record, consumed);
}

fftflow_status ffl_slots_sync(ffl_slots *slots)
{
    return ffl_queue_sync(slots->upload);
}

void ffl_slots_add_stats(const ffl_slots *slots, fftflow_chain_stats *stats)
{
    stats->bytes_up += (uint64_t)slots->bytes_up;
    stats->device_bytes += (uint64_t)slots->device_bytes;
    stats->pinned_bytes += (uint64_t)slots->pinned_bytes;
}

void ffl_slots_forget_traffic(ffl_slots *slots)
{
    slots->bytes_up = 0;
}
