/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* From the caller's memory to the caller's memory. */
#include <inttypes.h>
#include <string.h>

#include "engine/chain.h"

typedef struct transfer {
    const fftflow_span *span;
    bool reads_in_place;
    bool writes_in_place;  /* operations address the output */
    bool output_is_pinned; /* or else downloads do */
    int64_t read;
    int64_t written;
    int64_t delivered;
} transfer;

static fftflow_status check_idle(fftflow_chain *chain)
{
    FFL_TRY(ffl_chain_check_open(chain, false));
    if (chain->staged > 0 || chain->result_count > 0)
        return FFL_FAIL(FFTFLOW_ERROR_INVALID, "collect and receive what was sent first");
    return FFTFLOW_OK;
}

static void *output_at(const fftflow_chain *chain, const transfer *job, int64_t frame)
{
    return frame ? (char *)job->span->output + frame * chain->out_frame_size : job->span->output;
}

static fftflow_status deliver_oldest(fftflow_chain *chain, transfer *job)
{
    fftflow_buffer *result = ffl_chain_pop_result(chain);
    /* Between pinned memories the device does all the waiting, so a late host leaves no gap. */
    const fftflow_status status =
        job->output_is_pinned ? FFTFLOW_OK : ffl_event_sync(ffl_buffer_last_event(result));

    if (status == FFTFLOW_OK && !job->output_is_pinned)
        ffl_workers_copy(chain->runtime.workers, output_at(chain, job, job->delivered),
                         result->host, (size_t)(result->frames * result->frame_size));
    job->delivered += result->frames;
    fftflow_buffer_unref(result);
    return status;
}

static fftflow_status next_piece(fftflow_chain *chain, transfer *job, ffl_piece *piece)
{
    const int64_t left = (int64_t)job->span->input_frames - job->read;

    *piece = (ffl_piece){.frames = ffl_min(left, (int64_t)chain->info.slot_frames),
                         .is_on_device = job->span->on_device};
    piece->is_last = job->span->last && piece->frames == left;
    if (piece->frames == 0)
        return FFTFLOW_OK;
    piece->data = (const char *)job->span->input + job->read * chain->in_frame_size;
    job->read += piece->frames;
    if (job->reads_in_place)
        return piece->is_on_device ? FFTFLOW_OK : ffl_chain_queue_for_slot(chain);
    FFL_TRY(ffl_chain_claim_slot(chain, true));

    void *slot = chain->slots[chain->next_slot].host;
    ffl_workers_copy(chain->runtime.workers, slot, piece->data,
                     (size_t)(piece->frames * chain->in_frame_size));
    piece->data = slot;
    return FFTFLOW_OK;
}

static fftflow_status transfer_step(fftflow_chain *chain, transfer *job)
{
    const ffl_link *last = ffl_chain_last_link(chain);
    void *to = output_at(chain, job, job->written);
    fftflow_buffer *result = NULL;
    ffl_piece piece;

    if (chain->result_count == (int64_t)chain->info.slots)
        FFL_TRY(deliver_oldest(chain, job));
    FFL_TRY(next_piece(chain, job, &piece));
    if (job->writes_in_place) {
        FFL_TRY(ffl_chain_compute(chain, &piece));
        FFL_TRY(
            ffl_chain_emit(chain, last->step_begin, last->written - last->step_begin, to, NULL));
    } else {
        FFL_TRY(ffl_chain_step(chain, &piece, &result));
    }
    job->written += last->written - last->step_begin;
    if (!result)
        return FFTFLOW_OK;
    return job->output_is_pinned ? ffl_buffer_download_to(result, to)
                                 : fftflow_buffer_prefetch(result);
}

static fftflow_status run_transfer(fftflow_chain *chain, transfer *job)
{
    const fftflow_span *span = job->span;

    if (span->on_device)
        FFL_TRY(FFL_ON(chain->runtime.queue, follow_stream, span->cuda_stream));
    while (span->last ? !ffl_chain_last_link(chain)->has_ended
                      : job->read < (int64_t)span->input_frames)
        FFL_TRY(transfer_step(chain, job));
    chain->is_finishing = span->last;
    if (span->on_device)
        return FFL_ON(chain->runtime.queue, lead_stream, span->cuda_stream);
    while (chain->result_count > 0)
        FFL_TRY(deliver_oldest(chain, job));
    return ffl_chain_sync(chain);
}

static fftflow_status check_memory(const fftflow_chain *chain, const fftflow_span *span,
                                   int64_t needed)
{
    const uintptr_t input = (uintptr_t)span->input;
    const uintptr_t output = (uintptr_t)span->output;

    if (needed > 0 && (uint64_t)needed > span->output_room)
        return FFL_FAIL(FFTFLOW_ERROR_INVALID,
                        "the output has room for %" PRIu64 " frames, and needs %" PRId64,
                        span->output_room, needed);
    if (needed > 0 && span->input_frames > 0 &&
        output < input + span->input_frames * (uint64_t)chain->in_frame_size &&
        input < output + (uint64_t)needed * (uint64_t)chain->out_frame_size)
        return FFL_FAIL(FFTFLOW_ERROR_INVALID, "the span's output must not overlap its input");
    /* A kernel's misaligned access loses the GPU for the whole process. */
    if (span->on_device && !(ffl_is_aligned(span->input, chain->info.input.format) &&
                             ffl_is_aligned(span->output, chain->info.output.format)))
        return FFL_FAIL(FFTFLOW_ERROR_INVALID, "device memory must be aligned for its samples");
    return FFTFLOW_OK;
}

/* Host memory that is not pinned, or not aligned, is copied through the chain's own. */
static transfer plan_transfer(const fftflow_chain *chain, const fftflow_span *span, int64_t needed)
{
    ffl_context *context = chain->runtime.context;
    const int64_t input_bytes = (int64_t)span->input_frames * chain->in_frame_size;

    if (span->on_device)
        return (transfer){span, .reads_in_place = true, .writes_in_place = true};
    return (transfer){
        span,
        .reads_in_place = ffl_is_aligned(span->input, chain->info.input.format) &&
                          FFL_CALL(context, is_pinned, span->input, input_bytes),
        .writes_in_place =
            context->is_host && ffl_is_aligned(span->output, chain->info.output.format),
        .output_is_pinned =
            !chain->is_direct && needed > 0 &&
            FFL_CALL(context, is_pinned, span->output, needed * chain->out_frame_size),
    };
}

fftflow_status fftflow_chain_process(fftflow_chain *chain, const fftflow_span *span,
                                     uint64_t *output_frames)
{
    ffl_context *context = chain->runtime.context;

    *output_frames = 0;
    FFL_TRY(check_idle(chain));
    FFL_TRY(FFL_CHECK_RESERVED(fftflow_span, span));
    if (span->input_frames > (uint64_t)(INT64_MAX / 2 / chain->in_frame_size) ||
        (span->input_frames && !span->input) || (span->output_room && !span->output))
        return FFL_FAIL(FFTFLOW_ERROR_INVALID, "the span has frames but no memory for them");
    if (context->is_host && span->cuda_stream)
        return FFL_FAIL(FFTFLOW_ERROR_INVALID, "the CPU back end takes no CUDA stream");
    /* Only here, so that no update makes the output longer than was checked. */
    FFL_TRY(ffl_chain_latch(chain, ffl_chain_poll(chain)));

    const int64_t frames = (int64_t)span->input_frames;
    const int64_t needed =
        ffl_chain_count(chain, (ffl_extent){chain->links->written + frames, span->last}) -
        ffl_chain_last_link(chain)->written;
    FFL_TRY(check_memory(chain, span, needed));

    transfer job = plan_transfer(chain, span, needed);
    FFL_TRY(ffl_chain_latch(chain, run_transfer(chain, &job)));
    *output_frames = (uint64_t)job.written;
    return FFTFLOW_OK;
}

static fftflow_status run_block(fftflow_chain *chain, const void *input, void *output)
{
    const int64_t block = (int64_t)chain->info.block_frames;
    const int64_t position = chain->links->written - chain->block_lag;
    const int64_t silent = ffl_clamp(-position, 0, block);
    const size_t silent_size = (size_t)(silent * chain->out_frame_size);
    const size_t size = (size_t)((block - silent) * chain->out_frame_size);
    fftflow_buffer *result = chain->block_result;
    const ffl_piece piece = {chain->slots[chain->next_slot].host, block, .is_awaited = true};

    FFL_TRY(ffl_chain_claim_slot(chain, true));
    memcpy(chain->slots[chain->next_slot].host, input, (size_t)(block * chain->in_frame_size));
    FFL_TRY(ffl_chain_poll(chain));
    FFL_TRY(ffl_chain_compute(chain, &piece));
    FFL_TRY(ffl_chain_emit(chain, position + silent, block - silent, result->on_device,
                           result->written));
    FFL_TRY(ffl_event_sync(result->written));
    memset(output, ffl_silent_byte(chain->info.output.format), silent_size);
    memcpy((char *)output + silent_size, result->host, size);
    if (!chain->runtime.context->is_host)
        chain->pool->bytes_down += (int64_t)size;
    return FFTFLOW_OK;
}

fftflow_status fftflow_chain_process_block(fftflow_chain *chain, const void *input, void *output)
{
    FFL_TRY(check_idle(chain));
    if (!chain->block_result)
        return FFL_FAIL(FFTFLOW_ERROR_INVALID, "the chain was not made for FFTFLOW_PACE_CALLBACK");
    if ((uint64_t)chain->links->written % chain->info.block_frames != 0)
        return FFL_FAIL(FFTFLOW_ERROR_INVALID,
                        "the stream is within a block; reset the chain first");
    return ffl_chain_latch(chain, run_block(chain, input, output));
}
