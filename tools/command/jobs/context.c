/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "jobs/context.h"

#include <stdlib.h>
#include <string.h>

#include "report.h"

#define MANY_STREAMS 4

/* A listener is called on the thread that makes the chain, so each worker counts its own. */
static _Thread_local unsigned warning_count;

static bool is_first_time(struct job_context *context, const char *message)
{
    bool is_new = true;

    pthread_mutex_lock(&context->lock);
    for (size_t i = 0; is_new && i < context->notice_count; i++)
        is_new = strcmp(context->notices[i], message) != 0;
    char *copy = is_new && context->notice_count < CONTEXT_MAX_NOTICES ? strdup(message) : NULL;
    if (copy)
        context->notices[context->notice_count++] = copy;
    pthread_mutex_unlock(&context->lock);
    return is_new;
}

static void on_notice(void *context, fftflow_level level, const char *message)
{
    warning_count += level == FFTFLOW_WARNING;
    if (is_first_time(context, message))
        report_notice(level, message);
}

/* Someone who gives two filters may well expect both to be applied. */
static void warn_of_replaced_files(struct job_context *context)
{
    const struct args *args = context->args;

    for (size_t i = 0; i < args->setting_count; i++) {
        const struct setting *given = &args->settings[i];
        const char *last = args_text(args, given->flag.name);

        if (given->flag.param && given->flag.type == FLAG_FILE && strcmp(given->value, last) != 0) {
            report_warning("--%s %s replaces --%s %s, which is not used", given->flag.name, last,
                           given->flag.name, given->value);
            warning_count++;
        }
    }
}

bool context_init(struct job_context *context, const struct args *args, struct failure *failure)
{
    const fftflow_listener listener = {on_notice, context};

    warning_count = 0;
    *context = (struct job_context){.args = args, .lock = PTHREAD_MUTEX_INITIALIZER};
    for (const char *const *type = args->verb->stages; *type; type++)
        if (!failure_check(
                failure, fftflow_stage_new(*type, &context->stages[context->stage_count++]), NULL))
            return false;
    for (size_t i = 0; i < args->setting_count; i++) {
        const struct setting *given = &args->settings[i];

        if (given->flag.param &&
            !failure_check(failure,
                           fftflow_stage_set_text(context->stages[given->flag.stage],
                                                  given->flag.name, given->value, &listener),
                           NULL))
            return false;
    }
    warn_of_replaced_files(context);
    if (warning_count > 0 && args_has(args, "strict"))
        return failure_set(failure, FFTFLOW_ERROR_DATA, "--strict allows no warning");
    return true;
}

void context_clear(struct job_context *context)
{
    for (size_t i = 0; i < context->stage_count; i++)
        fftflow_stage_free(context->stages[i]);
    for (size_t i = 0; i < context->notice_count; i++)
        free(context->notices[i]);
    fftflow_device_unref(context->device);
}

fftflow_format context_precision(const struct job_context *context, const fftflow_file_info *input)
{
    const bool is_spectrum = input->stream.kind == FFTFLOW_SPECTRUM;

    /* A sensor's small changes on a large offset are lost in f32. */
    return args_format(context->args, "precision",
                       input->is_text ? FFTFLOW_F64 : is_spectrum ? input->stream.format : FFTFLOW_F32);
}

fftflow_status context_plan(const struct job_context *context, const fftflow_file_info *input,
                            struct plan *plan, fftflow_stream *output)
{
    const struct args *args = context->args;
    fftflow_status status = FFTFLOW_OK;

    *plan = (struct plan){.count = context->stage_count};
    for (size_t i = 0; i < plan->count && status == FFTFLOW_OK; i++)
        status = fftflow_stage_copy(context->stages[i], &plan->stages[i]);
    if (status == FFTFLOW_OK && args->verb->fit)
        status = args->verb->fit(args, input, plan);
    *output = input->stream;
    for (size_t i = 0; i < plan->count && status == FFTFLOW_OK; i++) {
        const fftflow_stream between = *output;

        status = fftflow_stage_describe(plan->stages[i], &between, output);
    }
    return status;
}

void plan_clear(struct plan *plan)
{
    for (size_t i = 0; i < VERB_MAX_STAGES; i++)
        fftflow_stage_free(plan->stages[i]);
    *plan = (struct plan){0};
}

fftflow_status context_make_chain(struct job_context *context, const struct plan *plan,
                                  const fftflow_file_info *input, fftflow_format output_format,
                                  fftflow_chain **chain, unsigned *warnings)
{
    const struct args *args = context->args;
    const fftflow_listener listener = {on_notice, context};

    warning_count = 0;
    if (!context->device)
        context->expected_frames = input->frames == FFTFLOW_UNKNOWN ? 0
                                   : input->frames                  ? input->frames
                                                                    : 1;
    const fftflow_chain_settings settings = {
        .input = input->stream,
        .precision = context_precision(context, input),
        .output_format = output_format,
        .dither = args_has(args, "dither"),
        .device = context->device,
        .device_settings = args_device_settings(args, listener),
        .expected_frames = context->expected_frames,
        .expected_streams = context->expected_streams,
        /* Files side by side keep the device busy, and fewer slots are quicker to pin. */
        .slots = context->expected_streams > MANY_STREAMS ? 2 : 0,
        .listener = listener,
    };
    const fftflow_status status = fftflow_chain_new(&settings, plan->stages, plan->count, chain);

    if (status == FFTFLOW_OK && !context->device)
        context->device = fftflow_device_ref(fftflow_chain_get_info(*chain)->device);
    *warnings = warning_count;
    return status;
}
