/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "jobs/context.h"

#include <stdlib.h>
#include <string.h>

#include "report.h"

#define MANY_STREAMS 4

/* A listener is called on the thread that makes the chain, so each lane counts its own. */
static _Thread_local unsigned warnings_heard;

static bool is_news(struct recipe *recipe, const char *message)
{
    bool is_new = true;

    pthread_mutex_lock(&recipe->lock);
    for (size_t i = 0; is_new && i < recipe->notice_count; i++)
        is_new = strcmp(recipe->notices[i], message) != 0;
    char *copy = is_new && recipe->notice_count < RECIPE_MAX_NOTICES ? strdup(message) : NULL;
    if (copy)
        recipe->notices[recipe->notice_count++] = copy;
    pthread_mutex_unlock(&recipe->lock);
    return is_new;
}

static void hear(void *recipe, fftflow_level level, const char *message)
{
    warnings_heard += level == FFTFLOW_WARNING;
    if (is_news(recipe, message))
        report_notice(level, message);
}

bool recipe_init(struct recipe *recipe, const struct call *call, struct failure *failure)
{
    const fftflow_listener listener = {hear, recipe};

    warnings_heard = 0;
    *recipe = (struct recipe){.call = call, .lock = PTHREAD_MUTEX_INITIALIZER};
    for (const char *const *type = call->verb->stages; *type; type++)
        if (!failure_check(failure,
                           fftflow_stage_new(*type, &recipe->stages[recipe->stage_count++]), NULL))
            return false;
    for (size_t i = 0; i < call->setting_count; i++) {
        const struct setting *given = &call->settings[i];

        if (given->flag.param &&
            !failure_check(failure,
                           fftflow_stage_set_text(recipe->stages[given->flag.stage],
                                                  given->flag.name, given->value, &listener),
                           NULL))
            return false;
    }
    if (warnings_heard > 0 && call_has(call, "strict"))
        return failure_set(failure, FFTFLOW_ERROR_DATA, "--strict allows no warning");
    return true;
}

void recipe_clear(struct recipe *recipe)
{
    for (size_t i = 0; i < recipe->stage_count; i++)
        fftflow_stage_free(recipe->stages[i]);
    for (size_t i = 0; i < recipe->notice_count; i++)
        free(recipe->notices[i]);
    fftflow_device_unref(recipe->device);
}

fftflow_format recipe_precision(const struct recipe *recipe, const fftflow_stream *input)
{
    return call_format(recipe->call, "precision",
                       input->kind == FFTFLOW_SPECTRUM ? input->format : FFTFLOW_F32);
}

fftflow_status recipe_plan(const struct recipe *recipe, const fftflow_file_info *input,
                           struct plan *plan, fftflow_stream *output)
{
    const struct call *call = recipe->call;
    fftflow_status status = FFTFLOW_OK;

    *plan = (struct plan){.count = recipe->stage_count};
    for (size_t i = 0; i < plan->count && status == FFTFLOW_OK; i++)
        status = fftflow_stage_copy(recipe->stages[i], &plan->stages[i]);
    if (status == FFTFLOW_OK && call->verb->fit)
        status = call->verb->fit(call, input, plan);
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

fftflow_status recipe_make_chain(struct recipe *recipe, const struct plan *plan,
                                 const fftflow_file_info *input, fftflow_format output_format,
                                 fftflow_chain **chain, unsigned *warnings)
{
    const struct call *call = recipe->call;
    const fftflow_listener listener = {hear, recipe};

    warnings_heard = 0;
    if (!recipe->device)
        recipe->expected_frames = input->frames == FFTFLOW_UNKNOWN ? 0
                                  : input->frames                  ? input->frames
                                                                   : 1;
    const fftflow_chain_settings settings = {
        .input = input->stream,
        .precision = recipe_precision(recipe, &input->stream),
        .output_format = output_format,
        .dither = call_has(call, "dither"),
        .device = recipe->device,
        .device_settings = call_device_settings(call, listener),
        .expected_frames = recipe->expected_frames,
        .expected_streams = recipe->expected_streams,
        /* Files side by side keep the device busy, and fewer slots are quicker to pin. */
        .slots = recipe->expected_streams > MANY_STREAMS ? 2 : 0,
        .listener = listener,
    };
    const fftflow_status status = fftflow_chain_new(&settings, plan->stages, plan->count, chain);

    if (status == FFTFLOW_OK && !recipe->device)
        recipe->device = fftflow_device_ref(fftflow_chain_get_info(*chain)->device);
    *warnings = warnings_heard;
    return status;
}
