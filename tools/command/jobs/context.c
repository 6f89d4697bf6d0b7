/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "jobs/context.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "report.h"

#define MANY_STREAMS 4
#define MOST_REMEMBERED 256
#define LENGTH_MARGIN 256

struct job_context {
    const struct args *args;
    fftflow_graph *graph;
    uint64_t expected_streams;

    /* One length for all chains keeps a file's result the same whichever chain it falls to. */
    uint64_t expected_frames;
    fftflow_device *device;

    /* The lock guards all below it. */
    pthread_mutex_t lock;
    char *printed[MOST_REMEMBERED];
    size_t printed_count;
};

/* A listener is called on the thread that uses the chain, so each worker counts its own. */
static _Thread_local unsigned warning_count;

static bool is_first_time(struct job_context *context, const char *message)
{
    bool is_new = true;

    pthread_mutex_lock(&context->lock);
    for (size_t i = 0; is_new && i < context->printed_count; i++)
        is_new = strcmp(context->printed[i], message) != 0;
    char *copy = is_new && context->printed_count < MOST_REMEMBERED ? strdup(message) : NULL;
    if (copy)
        context->printed[context->printed_count++] = copy;
    pthread_mutex_unlock(&context->lock);
    return is_new;
}

static void on_notice(void *context, fftflow_level level, const char *message)
{
    warning_count += level == FFTFLOW_WARNING;
    if (is_first_time(context, message))
        report_notice(level, message);
}

unsigned context_count_warnings(void)
{
    return warning_count;
}

struct job_context *context_new(const struct args *args, struct failure *failure)
{
    struct job_context *context = malloc(sizeof *context);
    const unsigned before = warning_count;

    if (!context) {
        failure_out_of_memory(failure);
        return NULL;
    }
    *context = (struct job_context){.args = args, .lock = PTHREAD_MUTEX_INITIALIZER};
    const fftflow_status status =
        args_make_graph(args, (fftflow_listener){on_notice, context}, &context->graph);

    if (failure_check(failure, status, NULL) &&
        (warning_count == before || !args_has(args, "strict") ||
         failure_set(failure, FFTFLOW_ERROR_DATA, "--strict allows no warning")))
        return context;
    context_free(context);
    return NULL;
}

void context_free(struct job_context *context)
{
    for (size_t i = 0; i < context->printed_count; i++)
        free(context->printed[i]);
    fftflow_graph_free(context->graph);
    fftflow_device_unref(context->device);
    free(context);
}

const struct args *context_args(const struct job_context *context)
{
    return context->args;
}

const fftflow_graph *context_graph(const struct job_context *context)
{
    return context->graph;
}

const fftflow_device_info *context_device(const struct job_context *context)
{
    return context->device ? fftflow_device_get_info(context->device) : NULL;
}

bool context_ends_with_process(const struct job_context *context)
{
    return context->device && !context_device(context)->shares_host_memory;
}

void context_expect_streams(struct job_context *context, uint64_t count)
{
    context->expected_streams = count;
}

static void explain(struct job_context *context, const fftflow_chain *chain)
{
    const size_t size = fftflow_chain_explain(chain, NULL, 0) + 1;
    char *text = malloc(size);

    if (!text) {
        report_warning("there is no memory to explain the graph");
        return;
    }
    fftflow_chain_explain(chain, text, size);
    if (is_first_time(context, text))
        report_text(text);
    free(text);
}

fftflow_status context_make_chain(struct job_context *context, const struct chain_request *request,
                                  fftflow_chain **chain, unsigned *warnings)
{
    const struct args *args = context->args;
    const fftflow_listener listener = {on_notice, context};
    const uint64_t frames = request->input->frames;
    const unsigned before = warning_count;

    if (!context->device)
        context->expected_frames = frames == FFTFLOW_UNKNOWN ? 0 : frames ? frames : 1;
    const fftflow_chain_settings settings = {
        .input = request->input->stream,
        .precision = request->precision,
        .output_format = request->output.format,
        .dither = args_has(args, "dither"),
        .device = context->device,
        .device_settings = args_device_settings(args, listener),
        .expected_frames = context->expected_frames,
        .expected_streams = context->expected_streams,
        /* Only a lone file's chain is sure to see no other. A header's length may be a guess. */
        .most_frames = context->expected_streams == 0 && context->expected_frames > 0
                           ? 2 * context->expected_frames + LENGTH_MARGIN
                           : 0,
        /* Files side by side keep the device busy, and fewer slots are quicker to pin. */
        .slots = context->expected_streams > MANY_STREAMS ? 2 : 0,
        .listener = listener,
    };
    const fftflow_status status = fftflow_chain_new_from_graph(&settings, request->graph, chain);

    *warnings = warning_count - before;
    if (status == FFTFLOW_OK && !context->device)
        context->device = fftflow_device_ref(fftflow_chain_get_info(*chain)->device);
    if (status == FFTFLOW_OK && args_has(args, "explain"))
        explain(context, *chain);
    return status;
}
