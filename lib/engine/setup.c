/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Making a chain: fit its graph, choose a device, size it, see that it fits, and start it. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "engine/callback.h"
#include "engine/chain.h"
#include "engine/second_input.h"
#include "engine/sizing.h"

#define MOST_SLOT_FRAMES (1 << 30)
#define CONVERSION_NANOSECONDS 0.7

static fftflow_status check_settings(const fftflow_chain_settings *settings)
{
    FFL_REQUIRE(settings);
    FFL_TRY(FFL_CHECK_RESERVED(fftflow_chain_settings, settings));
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
    return FFTFLOW_OK;
}

static fftflow_status settle_streams(fftflow_chain_info *info,
                                     const fftflow_chain_settings *settings,
                                     const ffl_program *program)
{
    const fftflow_format precision = settings->precision ? settings->precision : FFTFLOW_F32;

    info->input = program->input;
    info->output = program->output;
    info->output.format = settings->output_format ? settings->output_format : precision;
    FFL_TRY(ffl_stream_check(&info->output));
    if ((settings->planar_input && info->input.kind != FFTFLOW_SIGNAL) ||
        (settings->planar_output && info->output.kind != FFTFLOW_SIGNAL))
        return FFL_FAIL(FFTFLOW_ERROR_INVALID, "only a signal can be planar, not a spectrum");
    return settings->pace == FFTFLOW_PACE_CALLBACK ? ffl_callback_check(program) : FFTFLOW_OK;
}

static fftflow_status open_device(fftflow_chain *chain, const fftflow_chain_settings *settings,
                                  double nanoseconds_a_frame)
{
    const fftflow_chain_info *info = &chain->info;
    const bool is_known = settings->expected_frames && settings->expected_frames != FFTFLOW_UNKNOWN;
    const double frames =
        (double)settings->expected_frames * fmax(1, (double)settings->expected_streams);
    const double converting =
        2 * CONVERSION_NANOSECONDS * (double)ffl_stream_frame_values(&info->input);
    const ffl_job_size job = {
        .cpu_seconds = frames * (nanoseconds_a_frame + converting) * 1e-9 *
                       ffl_format_size(chain->runtime.precision) / sizeof(float),
        .bytes = frames * fmax((double)fftflow_stream_frame_size(&info->input),
                               (double)fftflow_stream_frame_size(&info->output) *
                                   ffl_frames_per_frame(&info->output, &info->input)),
    };

    if (!settings->device)
        return ffl_device_open(&settings->device_settings, is_known ? &job : NULL,
                               &chain->info.device);
    chain->info.device = fftflow_device_ref(settings->device);
    return FFTFLOW_OK;
}

/* Only the host, or a chain that is made for it, expects to address the caller's memory. */
static ffl_order order_of(const ffl_runtime *runtime, const fftflow_stream *stream, bool is_planar)
{
    if (stream->format != runtime->precision ||
        !(runtime->context->is_host || runtime->pace == FFTFLOW_PACE_RESIDENT))
        return FFL_RING_ONLY;
    return is_planar || stream->channels == 1 ? FFL_PLANAR : FFL_INTERLEAVED;
}

static fftflow_status start_runtime(fftflow_chain *chain, const fftflow_chain_settings *settings,
                                    const ffl_program *program)
{
    const ffl_demand demand = ffl_program_demand(program);
    ffl_runtime *runtime = &chain->runtime;

    runtime->precision =
        demand.needs_f64 || settings->precision == FFTFLOW_F64 ? FFTFLOW_F64 : FFTFLOW_F32;
    runtime->pace = settings->pace;
    runtime->most_frames =
        settings->most_frames <= INT64_MAX / 2 ? (int64_t)settings->most_frames : 0;
    runtime->expected_frames =
        settings->expected_frames <= INT64_MAX / 2 ? (int64_t)settings->expected_frames : 0;
    runtime->expected_streams =
        settings->expected_streams <= INT64_MAX ? (int64_t)settings->expected_streams : 0;
    runtime->listener = settings->listener;
    FFL_TRY(open_device(chain, settings, demand.cpu_nanoseconds));
    runtime->context = chain->info.device->context;
    runtime->workers = chain->info.device->workers;
    runtime->input_order = order_of(runtime, &chain->info.input, settings->planar_input);
    runtime->output_order = order_of(runtime, &chain->info.output, settings->planar_output);
    runtime->arena = (ffl_arena){runtime->context, ffl_runtime_is_live(runtime)};
    ffl_arena_reserve(&runtime->arena, &runtime->counters, 2 * sizeof(ffl_counters));
    /* A callback must not wait for other threads. */
    return FFL_CALL(runtime->context, queue_new,
                    runtime->pace == FFTFLOW_PACE_CALLBACK ? NULL : runtime->workers,
                    &runtime->queue);
}

static fftflow_status reserve(fftflow_chain *chain, const fftflow_chain_settings *settings)
{
    const bool is_callback = settings->pace == FFTFLOW_PACE_CALLBACK;

    chain->info.slots = settings->slots ? settings->slots : FFL_DEFAULT_SLOTS;
    ffl_choose_sizes(chain->scheduler, &chain->runtime, settings, &chain->info);
    FFL_TRY(ffl_scheduler_reserve(chain->scheduler, (int64_t)chain->info.slot_frames));
    ffl_scheduler_reserve_output(
        chain->scheduler,
        is_callback ? ffl_callback_lag(chain->scheduler, (int64_t)chain->info.block_frames) : 0);
    return ffl_reserve_second_input(chain->scheduler, &chain->runtime, settings->second_input);
}

static fftflow_status take_memory(fftflow_chain *chain)
{
    const fftflow_chain_info *info = &chain->info;
    const uint64_t result_frames = (uint64_t)ffl_scheduler_output(chain->scheduler)->step_frames;
    fftflow_chain_stats needs = {
        .device_bytes =
            (uint64_t)chain->runtime.arena.bytes +
            info->slots * (info->slot_frames * fftflow_stream_frame_size(&info->input) +
                           2 * result_frames * fftflow_stream_frame_size(&info->output))};

    ffl_scheduler_add_stats(chain->scheduler, &needs);
    FFL_TRY(ffl_check_memory(chain->runtime.context, (int64_t)needs.device_bytes));
    return ffl_arena_commit(&chain->runtime.arena);
}

static fftflow_status make_ends(fftflow_chain *chain, const fftflow_chain_settings *settings)
{
    const fftflow_chain_info *info = &chain->info;
    const ffl_link *last = ffl_scheduler_output(chain->scheduler);
    const bool is_host = chain->runtime.context->is_host;
    const bool is_callback = settings->pace == FFTFLOW_PACE_CALLBACK;
    const ffl_slots_settings slots = {
        .runtime = &chain->runtime,
        /* The host is done with a slot as soon as it has started it. */
        .count = is_host ? 1 : (int64_t)info->slots,
        .frames = (int64_t)info->slot_frames,
        .layout = ffl_layout_of(&info->input, settings->planar_input),
        .second =
            settings->second_input ? ffl_layout_of(settings->second_input, false) : (ffl_layout){0},
        .is_direct = is_host || is_callback,
        .pins_lazily = settings->keep_on_device && !is_callback,
    };
    const ffl_results_settings results = {
        .runtime = &chain->runtime,
        .link = last,
        .pool = {.device = info->device,
                 .layout = ffl_layout_of(&info->output, settings->planar_output),
                 .frames = last->step_frames,
                 .is_direct = slots.is_direct,
                 .pins_lazily = settings->keep_on_device,
                 .spins = is_callback},
        .capacity = (int64_t)info->slots,
        .dithers = settings->dither && !ffl_format_is_float(info->output.format),
    };

    FFL_TRY(ffl_slots_new(&slots, &chain->slots));
    return ffl_results_new(&results, &chain->results);
}

static fftflow_status set_up(fftflow_chain *chain, const fftflow_chain_settings *settings,
                             const ffl_program *program)
{
    FFL_TRY(settle_streams(&chain->info, settings, program));
    FFL_TRY(start_runtime(chain, settings, program));
    FFL_TRY(ffl_scheduler_new(program, &chain->runtime, &chain->scheduler));
    /* The links hold the windows from here on. */
    chain->info.input.custom_window = ffl_scheduler_input(chain->scheduler)->stream.custom_window;
    chain->info.output.custom_window = ffl_scheduler_output(chain->scheduler)->stream.custom_window;
    FFL_TRY(reserve(chain, settings));
    FFL_TRY(take_memory(chain));
    FFL_TRY(ffl_scheduler_start(chain->scheduler));
    FFL_TRY(make_ends(chain, settings));
    FFL_TRY(fftflow_chain_reset(chain));
    if (settings->pace == FFTFLOW_PACE_CALLBACK && !chain->runtime.context->is_host)
        return ffl_callback_warm_up(chain);
    return FFTFLOW_OK;
}

static fftflow_status new_chain(const fftflow_chain_settings *settings, const fftflow_graph *graph,
                                bool fits, fftflow_chain **chain)
{
    ffl_program program;
    fftflow_chain *made = NULL;

    FFL_TRY(check_settings(settings));

    fftflow_status status = ffl_program_init(&program, graph, &settings->input, fits);
    if (status == FFTFLOW_OK) {
        made = calloc(1, sizeof *made);
        status = made ? set_up(made, settings, &program) : FFL_OUT_OF_MEMORY();
    }
    ffl_program_clear(&program);
    if (status == FFTFLOW_OK)
        *chain = made;
    else
        fftflow_chain_free(made);
    return status;
}

fftflow_status fftflow_chain_new_from_graph(const fftflow_chain_settings *settings,
                                            const fftflow_graph *graph, fftflow_chain **chain)
{
    FFL_REQUIRE(chain);
    *chain = NULL;
    return new_chain(settings, graph, true, chain);
}

fftflow_status fftflow_chain_new(const fftflow_chain_settings *settings,
                                 fftflow_stage *const *stages, uint64_t stage_count,
                                 fftflow_chain **chain)
{
    fftflow_graph *graph = NULL;

    FFL_REQUIRE(chain);
    *chain = NULL;
    FFL_TRY(fftflow_graph_new(stages, stage_count, &graph));

    const fftflow_status status = new_chain(settings, graph, false, chain);
    fftflow_graph_free(graph);
    return status;
}
