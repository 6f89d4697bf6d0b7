/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Making a chain: describe it, choose a device, size it, see that it fits, and start it. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "engine/chain.h"

#define DEFAULT_SLOTS 3
#define MOST_STAGES 256
#define MOST_SLOT_FRAMES (1 << 30)
#define MOST_LINK_BYTES 0x1p46
#define CONVERSION_NANOSECONDS 0.7
/* Enough for a convolution to have run each of its kernels. */
#define WARM_UP_FRAMES 32768

static fftflow_status check_settings(const fftflow_chain_settings *settings, uint64_t stage_count)
{
    FFL_TRY(FFL_CHECK_RESERVED(fftflow_chain_settings, settings));
    FFL_TRY(ffl_stream_check(&settings->input));
    if (settings->precision && !ffl_format_is_float(settings->precision))
        return FFL_FAIL(FFTFLOW_ERROR_INVALID, "the precision must be f32 or f64");
    if ((unsigned)settings->pace > FFTFLOW_PACE_RESIDENT)
        return FFL_FAIL(FFTFLOW_ERROR_INVALID, "unknown pace %d", (int)settings->pace);
    if (settings->slots == 1 || settings->slots > FFL_MAX_SLOTS)
        return FFL_FAIL(FFTFLOW_ERROR_INVALID, "slots must be from 2 to %d, not %" PRIu64,
                        FFL_MAX_SLOTS, settings->slots);
    if (settings->slot_frames > MOST_SLOT_FRAMES)
        return FFL_FAIL(FFTFLOW_ERROR_INVALID, "slot_frames must be at most %d, not %" PRIu64,
                        MOST_SLOT_FRAMES, settings->slot_frames);
    if (stage_count > MOST_STAGES)
        return FFL_FAIL(FFTFLOW_ERROR_INVALID, "a chain has at most %d stages", MOST_STAGES);
    return FFTFLOW_OK;
}

static void set_stream(ffl_link *link, const fftflow_stream *stream)
{
    link->stream = *stream;
    if (stream->kind != FFTFLOW_SPECTRUM || stream->window != FFTFLOW_WINDOW_CUSTOM)
        link->stream.custom_window = NULL;
    fftflow_array_ref(link->stream.custom_window);
    link->signal_frames = -1;
}

static double frames_per_input_frame(const fftflow_chain *chain, const fftflow_stream *stream)
{
    const fftflow_stream *input = &chain->links->stream;

    return (input->kind == FFTFLOW_SPECTRUM ? (double)input->hop : 1) /
           (stream->kind == FFTFLOW_SPECTRUM ? (double)stream->hop : 1);
}

/* Settles the streams and the precision, and says what a frame of input takes. */
static fftflow_status describe(fftflow_chain *chain, const fftflow_chain_settings *settings,
                               fftflow_stage *const *stages, ffl_job_size *per_frame)
{
    const fftflow_format precision = settings->precision ? settings->precision : FFTFLOW_F32;
    double nanoseconds =
        2 * CONVERSION_NANOSECONDS * (double)ffl_stream_frame_values(&settings->input);

    chain->runtime.precision = precision;
    set_stream(chain->links, &settings->input);
    for (int64_t i = 0; i < chain->node_count; i++) {
        const fftflow_stream *in = &chain->links[i].stream;
        fftflow_stream out;

        FFL_TRY(fftflow_stage_describe(stages[i], in, &out));
        set_stream(&chain->links[i + 1], &out);

        const ffl_demand demand = stages[i]->type->demand(stages[i], in);
        nanoseconds += demand.cpu_nanoseconds * frames_per_input_frame(chain, in);
        if (demand.needs_f64)
            chain->runtime.precision = FFTFLOW_F64;
    }
    chain->info.input = chain->links->stream;
    chain->info.output = ffl_chain_last_link(chain)->stream;
    chain->info.output.format = settings->output_format ? settings->output_format : precision;
    FFL_TRY(ffl_stream_check(&chain->info.output));
    for (int64_t i = 0; i <= chain->node_count; i++)
        chain->links[i].stream.format = chain->runtime.precision;
    chain->in_frame_size = (int64_t)fftflow_stream_frame_size(&chain->info.input);
    chain->out_frame_size = (int64_t)fftflow_stream_frame_size(&chain->info.output);
    per_frame->cpu_seconds = nanoseconds * 1e-9 * ffl_format_size(chain->runtime.precision) / 4;
    per_frame->bytes =
        fmax((double)chain->in_frame_size,
             (double)chain->out_frame_size * frames_per_input_frame(chain, &chain->info.output));
    return FFTFLOW_OK;
}

static fftflow_status attach_device(fftflow_chain *chain, const fftflow_chain_settings *settings,
                                    ffl_job_size per_frame)
{
    const double frames =
        (double)settings->expected_frames * fmax(1, (double)settings->expected_streams);
    const bool is_known = settings->expected_frames && settings->expected_frames != FFTFLOW_UNKNOWN;
    const ffl_job_size job = {per_frame.cpu_seconds * frames, per_frame.bytes * frames};
    ffl_runtime *runtime = &chain->runtime;

    if (settings->device)
        chain->info.device = fftflow_device_ref(settings->device);
    else
        FFL_TRY(ffl_device_open(&settings->device_settings, is_known ? &job : NULL,
                                &chain->info.device));
    runtime->context = chain->info.device->context;
    runtime->arena = (ffl_arena){runtime->context, ffl_runtime_is_live(runtime)};
    runtime->workers = chain->info.device->workers;
    chain->is_direct = runtime->context->is_host || runtime->pace == FFTFLOW_PACE_CALLBACK;
    FFL_TRY(FFL_CALL(runtime->context, queue_new, NULL, &chain->upload));
    /* A callback must not wait for other threads. */
    return FFL_CALL(runtime->context, queue_new,
                    runtime->pace == FFTFLOW_PACE_CALLBACK ? NULL : runtime->workers,
                    &runtime->queue);
}

static fftflow_status create_nodes(fftflow_chain *chain, fftflow_stage *const *stages)
{
    for (int64_t i = 0; i < chain->node_count; i++) {
        const ffl_stage_type *type = stages[i]->type;
        ffl_node *node = calloc(1, type->node_size);

        if (!node)
            return FFL_OUT_OF_MEMORY();
        chain->nodes[i] = node;
        *node = (ffl_node){type, &chain->runtime, &chain->links[i], &chain->links[i + 1], 1};
        if (type->create)
            FFL_TRY(type->create(node, stages[i]));
    }
    chain->info.block_frames = chain->node_count ? (uint64_t)chain->nodes[0]->block_frames : 1;
    return FFTFLOW_OK;
}

static fftflow_status reserve_link(fftflow_chain *chain, ffl_link *link)
{
    const int64_t values = ffl_stream_frame_values(&link->stream);
    const int64_t frames = link->history + link->step_frames + link->lookahead;
    const bool is_signal = link->stream.kind == FFTFLOW_SIGNAL;

    if ((double)frames * (double)fftflow_stream_frame_size(&link->stream) > MOST_LINK_BYTES)
        return FFL_FAIL(FFTFLOW_ERROR_MEMORY, "slots of %" PRIu64 " frames fit in no memory",
                        chain->info.slot_frames);
    ffl_arena_reserve_ring(&chain->runtime.arena, &link->ring, is_signal ? values : 1,
                           is_signal ? frames : frames * values, chain->runtime.precision);
    return FFTFLOW_OK;
}

static fftflow_status reserve(fftflow_chain *chain)
{
    ffl_link *last = ffl_chain_last_link(chain);

    chain->links->step_frames = (int64_t)chain->info.slot_frames;
    for (int64_t i = 0; i < chain->node_count; i++) {
        ffl_node *node = chain->nodes[i];

        node->out->step_frames = node->in->step_frames;
        if (node->type->reserve)
            FFL_TRY(node->type->reserve(node));
        FFL_TRY(reserve_link(chain, node->in));
    }
    if (chain->runtime.pace == FFTFLOW_PACE_CALLBACK) {
        if (chain->info.input.kind != FFTFLOW_SIGNAL || last->stream.kind != FFTFLOW_SIGNAL)
            return FFL_FAIL(FFTFLOW_ERROR_INVALID, "a callback takes and gives a signal");
        last->history = chain->block_lag = ffl_find_block_lag(chain);
    }
    ffl_arena_reserve(&chain->runtime.arena, &chain->counters, sizeof(ffl_counters));
    return reserve_link(chain, last);
}

static fftflow_status take_memory(fftflow_chain *chain)
{
    const int64_t slots = (int64_t)chain->info.slots;
    int64_t bytes = chain->runtime.arena.bytes +
                    slots * (int64_t)chain->info.slot_frames * chain->in_frame_size +
                    2 * slots * ffl_chain_last_link(chain)->step_frames * chain->out_frame_size;

    for (int64_t i = 0; i < chain->node_count; i++)
        bytes += chain->nodes[i]->own_bytes;
    FFL_TRY(ffl_check_memory(chain->runtime.context, bytes));
    FFL_TRY(ffl_arena_commit(&chain->runtime.arena));
    return FFL_CALL(chain->runtime.context, allocate, FFL_PINNED, sizeof(ffl_counters),
                    (void **)&chain->published);
}

static fftflow_status make_slots(fftflow_chain *chain)
{
    ffl_context *context = chain->runtime.context;
    const bool is_callback = chain->runtime.pace == FFTFLOW_PACE_CALLBACK;
    const bool is_resident = chain->runtime.pace == FFTFLOW_PACE_RESIDENT;
    const ffl_pool_settings results = {
        .device = chain->info.device,
        .frame_size = chain->out_frame_size,
        .frames = ffl_chain_last_link(chain)->step_frames,
        .is_direct = chain->is_direct,
        .pins_lazily = chain->keeps_on_device,
        .spins = is_callback,
    };

    /* The host is done with a slot as soon as it has started it. */
    chain->slot_count = context->is_host ? 1 : (int64_t)chain->info.slots;
    for (int64_t i = 0; i < chain->slot_count; i++) {
        FFL_TRY(FFL_CALL(context, event_new, true, &chain->slots[i].uploaded));
        FFL_TRY(FFL_CALL(context, event_new, is_callback, &chain->slots[i].consumed));
        chain->next_slot = i;
        if (!is_resident)
            FFL_TRY(ffl_chain_claim_slot(chain, is_callback || !chain->keeps_on_device));
    }
    /* As many again as can be in flight, for the caller to hold. */
    FFL_TRY(ffl_pool_new(&results, is_resident ? 0 : 2 * (int64_t)chain->info.slots, &chain->pool));
    return is_callback ? ffl_pool_take(chain->pool, &chain->block_result) : FFTFLOW_OK;
}

/* A GPU loads each kernel when it first runs, which a callback has no time for. */
static fftflow_status warm_up(fftflow_chain *chain)
{
    const int64_t block = (int64_t)chain->info.block_frames;
    void *silence = calloc((size_t)block, (size_t)chain->in_frame_size);
    void *output = calloc((size_t)block, (size_t)chain->out_frame_size);
    const int64_t frames = ffl_min(WARM_UP_FRAMES, 4 * chain->links->history);
    fftflow_status status = silence && output ? FFTFLOW_OK : FFL_OUT_OF_MEMORY();

    for (int64_t done = 0; status == FFTFLOW_OK && done < frames; done += block)
        status = fftflow_chain_process_block(chain, silence, output);
    free(silence);
    free(output);
    chain->bytes_up = 0;
    chain->pool->bytes_down = 0;
    return status == FFTFLOW_OK ? fftflow_chain_reset(chain) : status;
}

static fftflow_status set_up(fftflow_chain *chain, const fftflow_chain_settings *settings,
                             fftflow_stage *const *stages)
{
    ffl_job_size per_frame;

    chain->runtime.pace = settings->pace;
    chain->runtime.listener = settings->listener;
    chain->keeps_on_device = settings->keep_on_device;
    chain->info.slots = settings->slots ? settings->slots : DEFAULT_SLOTS;
    FFL_TRY(describe(chain, settings, stages, &per_frame));
    chain->dithers = settings->dither && !ffl_format_is_float(chain->info.output.format);
    FFL_TRY(attach_device(chain, settings, per_frame));
    FFL_TRY(create_nodes(chain, stages));
    chain->info.slot_frames = (uint64_t)ffl_choose_slot_frames(chain, settings);
    FFL_TRY(ffl_chain_add_second(chain, settings->second_input));
    FFL_TRY(reserve(chain));
    FFL_TRY(take_memory(chain));
    for (int64_t i = 0; i < chain->node_count; i++) {
        if (chain->nodes[i]->type->start)
            FFL_TRY(chain->nodes[i]->type->start(chain->nodes[i]));
    }
    FFL_TRY(make_slots(chain));
    FFL_TRY(fftflow_chain_reset(chain));
    return chain->block_result && !chain->runtime.context->is_host ? warm_up(chain) : FFTFLOW_OK;
}

fftflow_status fftflow_chain_new(const fftflow_chain_settings *settings,
                                 fftflow_stage *const *stages, uint64_t stage_count,
                                 fftflow_chain **chain)
{
    *chain = NULL;
    FFL_TRY(check_settings(settings, stage_count));

    fftflow_chain *made = calloc(1, sizeof *made);
    if (!made)
        return FFL_OUT_OF_MEMORY();
    made->nodes = calloc(stage_count + 1, sizeof(ffl_node *));
    made->links = calloc(stage_count + 1, sizeof *made->links);
    if (made->nodes && made->links)
        made->node_count = (int64_t)stage_count;

    const fftflow_status status =
        made->nodes && made->links ? set_up(made, settings, stages) : FFL_OUT_OF_MEMORY();
    if (status == FFTFLOW_OK)
        *chain = made;
    else
        fftflow_chain_free(made);
    return status;
}
