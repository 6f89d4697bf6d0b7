/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* From the caller's memory to the caller's memory. */
#include <inttypes.h>

#include "engine/in_place.h"

typedef struct transfer {
    const fftflow_span *span;
    ffl_view input;
    ffl_view output;
    bool reads_in_place;
    bool writes_in_place;  /* operations address the output */
    bool output_is_pinned; /* or else downloads do */
    int64_t read;
    int64_t written;
    int64_t delivered;
} transfer;

static fftflow_status deliver_oldest(fftflow_chain *chain, transfer *job)
{
    fftflow_buffer *result = ffl_results_pop(chain->results);
    /* Downloads go straight to pinned output, so the host need not wait for each one. */
    const fftflow_status status =
        job->output_is_pinned ? FFTFLOW_OK : ffl_event_sync(ffl_buffer_last_event(result));

    if (status == FFTFLOW_OK && !job->output_is_pinned)
        ffl_view_copy(chain->runtime.workers, ffl_view_from(job->output, job->delivered),
                      ffl_buffer_host_view(result), result->frames);
    job->delivered += result->frames;
    fftflow_buffer_unref(result);
    return status;
}

static fftflow_status next_piece(fftflow_chain *chain, transfer *job, ffl_piece *piece)
{
    const int64_t left = (int64_t)job->span->input_frames - job->read;

    *piece = (ffl_piece){ffl_view_from(job->input, job->read),
                         ffl_min(left, ffl_link_room(ffl_scheduler_input(chain->scheduler))),
                         .is_on_device = job->span->on_device};
    piece->is_last = job->span->last && piece->frames == left;
    job->read += piece->frames;
    if (piece->frames == 0 || piece->is_on_device)
        return FFTFLOW_OK;
    if (job->reads_in_place)
        return ffl_slots_claim_for_upload(chain->slots);
    FFL_TRY(ffl_slots_claim(chain->slots, true));
    ffl_view_copy(chain->runtime.workers, ffl_slots_view(chain->slots), piece->samples,
                  piece->frames);
    piece->samples = ffl_slots_view(chain->slots);
    return FFTFLOW_OK;
}

static fftflow_status transfer_step(fftflow_chain *chain, transfer *job)
{
    const ffl_link *last = ffl_scheduler_output(chain->scheduler);
    const ffl_view to = ffl_view_from(job->output, job->written);
    fftflow_buffer *result = NULL;
    ffl_piece piece;

    if (!ffl_results_have_room(chain->results))
        FFL_TRY(deliver_oldest(chain, job));
    FFL_TRY(next_piece(chain, job, &piece));
    if (job->writes_in_place) {
        FFL_TRY(ffl_in_place_compute(chain, &piece));
        FFL_TRY(ffl_in_place_emit(chain, to, job->read == (int64_t)job->span->input_frames));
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

    if (job->writes_in_place)
        ffl_in_place_begin(chain, job->reads_in_place ? job->input : (ffl_view){0}, job->output,
                           span->on_device);
    while (span->last ? !ffl_scheduler_output(chain->scheduler)->has_ended
                      : job->read < (int64_t)span->input_frames)
        FFL_TRY(transfer_step(chain, job));
    FFL_TRY(ffl_in_place_end(chain, job->input));
    if (span->last)
        chain->state = FFL_FINISHING;
    if (span->on_device)
        return FFL_ON(chain->runtime.queue, lead_stream, span->cuda_stream);
    while (ffl_results_peek(chain->results))
        FFL_TRY(deliver_oldest(chain, job));
    return ffl_chain_sync(chain);
}

static fftflow_status check_span(const fftflow_chain *chain, const fftflow_span *span,
                                 transfer *job)
{
    const ffl_layout in = ffl_chain_input_layout(chain);
    const ffl_layout out = ffl_chain_pool_settings(chain)->layout;
    const uint64_t in_stride = span->input_stride ? span->input_stride : span->input_frames;
    const uint64_t out_stride = span->output_stride ? span->output_stride : span->output_room;

    FFL_TRY(FFL_CHECK_RESERVED(fftflow_span, span));
    if (span->input_frames > (uint64_t)(INT64_MAX / 2 / ffl_layout_bytes(in, 1)) ||
        (span->input_frames && !span->input) || (span->output_room && !span->output))
        return FFL_FAIL(FFTFLOW_ERROR_INVALID, "the span has frames but no memory for them");
    if (chain->runtime.context->is_host && span->cuda_stream)
        return FFL_FAIL(FFTFLOW_ERROR_INVALID, "the CPU back end takes no CUDA stream");
    if ((span->input_stride && in.rows != (int64_t)chain->info.input.channels) ||
        (span->output_stride && out.rows != (int64_t)chain->info.output.channels))
        return FFL_FAIL(FFTFLOW_ERROR_INVALID,
                        "the span has a stride for a side that is not planar");
    FFL_TRY(ffl_check_stride(in, "input_stride", in_stride, span->input_frames));
    FFL_TRY(ffl_check_stride(out, "output_stride", out_stride, span->output_room));
    *job = (transfer){span,
                      {in, (char *)span->input, in.rows > 1 ? (int64_t)in_stride : 0},
                      {out, span->output, out.rows > 1 ? (int64_t)out_stride : 0}};
    return FFTFLOW_OK;
}

static fftflow_status check_memory(const transfer *job, int64_t needed)
{
    const uintptr_t input = (uintptr_t)job->input.data;
    const uintptr_t output = (uintptr_t)job->output.data;
    const int64_t frames = (int64_t)job->span->input_frames;

    if (needed > 0 && (uint64_t)needed > job->span->output_room)
        return FFL_FAIL(FFTFLOW_ERROR_INVALID,
                        "the output has room for %" PRIu64 " frames, and needs %" PRId64,
                        job->span->output_room, needed);
    if (needed > 0 && frames > 0 &&
        output < input + (uint64_t)ffl_view_extent(job->input, frames) &&
        input < output + (uint64_t)ffl_view_extent(job->output, needed))
        return FFL_FAIL(FFTFLOW_ERROR_INVALID, "the span's output must not overlap its input");
    /* A kernel's misaligned access loses the GPU for the whole process. */
    if (job->span->on_device &&
        !(ffl_view_is_aligned(job->input) && ffl_view_is_aligned(job->output)))
        return FFL_FAIL(FFTFLOW_ERROR_INVALID, "device memory must be aligned for its samples");
    return FFTFLOW_OK;
}

static bool is_pinned(ffl_context *context, ffl_view view, int64_t frames)
{
    return frames > 0 && FFL_CALL(context, is_pinned, view.data, ffl_view_extent(view, frames));
}

/* Host memory that is not pinned, or not aligned, is copied through the chain's own. */
static void choose_routes(const fftflow_chain *chain, transfer *job, int64_t needed)
{
    ffl_context *context = chain->runtime.context;

    if (job->span->on_device) {
        job->reads_in_place = job->writes_in_place = true;
        return;
    }
    job->reads_in_place = ffl_view_is_aligned(job->input) &&
                          is_pinned(context, job->input, (int64_t)job->span->input_frames);
    job->writes_in_place = context->is_host && ffl_view_is_aligned(job->output);
    job->output_is_pinned =
        !ffl_chain_pool_settings(chain)->is_direct && is_pinned(context, job->output, needed);
}

/* A stream that is refused has been given no work, so the chain goes on. */
static fftflow_status follow_stream(fftflow_chain *chain, void *stream)
{
    const fftflow_status status = FFL_ON(chain->runtime.queue, follow_stream, stream);

    return status == FFTFLOW_ERROR_INVALID ? status : ffl_chain_latch(chain, status);
}

/* A span takes in updates only here, so that none makes the output longer than was counted. */
static fftflow_status count_span(fftflow_chain *chain, const fftflow_span *span, int64_t *frames)
{
    FFL_TRY(ffl_chain_latch(chain, ffl_scheduler_poll(chain->scheduler)));

    const ffl_extent input = {
        ffl_scheduler_input(chain->scheduler)->written + (int64_t)span->input_frames, span->last};
    *frames = ffl_scheduler_count(chain->scheduler, input).frames -
              ffl_scheduler_output(chain->scheduler)->written;
    return FFTFLOW_OK;
}

fftflow_status fftflow_chain_count_span(fftflow_chain *chain, const fftflow_span *span,
                                        uint64_t *output_frames)
{
    int64_t frames = 0;

    FFL_REQUIRE(output_frames);
    *output_frames = 0;
    FFL_REQUIRE(span);
    FFL_TRY(FFL_CHECK_RESERVED(fftflow_span, span));
    FFL_TRY(ffl_chain_check_idle(chain));
    if (fftflow_chain_count_output(chain, span->input_frames) == FFTFLOW_UNKNOWN)
        return FFL_FAIL(FFTFLOW_ERROR_INVALID, "the span has too many frames to count");
    FFL_TRY(count_span(chain, span, &frames));
    *output_frames = (uint64_t)ffl_max(0, frames);
    return FFTFLOW_OK;
}

fftflow_status fftflow_chain_process(fftflow_chain *chain, const fftflow_span *span,
                                     uint64_t *output_frames)
{
    transfer job;
    int64_t needed = 0;

    FFL_REQUIRE(output_frames);
    *output_frames = 0;
    FFL_REQUIRE(span);
    FFL_TRY(ffl_chain_check_idle(chain));
    FFL_TRY(check_span(chain, span, &job));
    if (span->on_device)
        FFL_TRY(follow_stream(chain, span->cuda_stream));
    FFL_TRY(count_span(chain, span, &needed));
    FFL_TRY(check_memory(&job, needed));
    choose_routes(chain, &job, needed);
    FFL_TRY(ffl_chain_latch(chain, run_transfer(chain, &job)));
    *output_frames = (uint64_t)job.written;
    return FFTFLOW_OK;
}
