/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The graph that a command line stands for: its text, or a verb's stages and their flags. */
#include <string.h>

#include "arguments/args.h"
#include "text.h"

static fftflow_status append_stage(fftflow_graph *graph, const char *type)
{
    fftflow_stage *stage = NULL;
    fftflow_status status = fftflow_stage_new(type, &stage);

    if (status == FFTFLOW_OK)
        status = fftflow_graph_append(graph, stage);
    fftflow_stage_free(stage);
    return status;
}

/* Someone who gives two filters may well expect both to be applied. */
static void warn_if_replaced(const struct args *args, const struct setting *given,
                             fftflow_listener listener)
{
    const char *name = given->flag.name;
    const char *last = args_text(args, name);
    char message[FLAG_TEXT_SIZE * 4] = "";

    if (given->flag.type != FLAG_FILE || strcmp(given->value, last) == 0)
        return;
    text_append(message, sizeof message, "--%s %s replaces --%s %s, which is not used", name, last,
                name, given->value);
    listener.notify(listener.user, FFTFLOW_WARNING, message);
}

fftflow_status args_make_graph(const struct args *args, fftflow_listener listener,
                               fftflow_graph **graph)
{
    if (args->graph)
        return fftflow_graph_parse(args->graph, &listener, graph);

    fftflow_status status = fftflow_graph_new(NULL, 0, graph);
    for (const char *const *type = args->verb->stages; *type && status == FFTFLOW_OK; type++)
        status = append_stage(*graph, *type);
    for (size_t i = 0; i < args->setting_count && status == FFTFLOW_OK; i++) {
        const struct setting *given = &args->settings[i];

        if (!given->flag.param)
            continue;
        warn_if_replaced(args, given, listener);
        status = fftflow_stage_set_text(fftflow_graph_get_stage(*graph, given->flag.stage),
                                        given->flag.name, given->value, &listener);
    }
    return status;
}
