/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a chain is made of, for people to read. */
#include <inttypes.h>

#include "engine/chain.h"
#include "graph/print.h"

static void explain_link(ffl_text *text, const fftflow_stream *stream)
{
    fftflow_shape shape;

    if (fftflow_stream_get_shape(stream, &shape) != FFTFLOW_OK)
        return;
    ffl_text_add(text, "%s (", stream->kind == FFTFLOW_SIGNAL ? "signal" : shape.quantity);
    for (uint64_t i = 0; i < shape.axis_count; i++)
        ffl_text_add(text, "%s%s %" PRIu64, i > 0 ? ", " : "", shape.axes[i].name,
                     shape.axes[i].length);
    ffl_text_add(text, ")%s%s%s", shape.is_complex ? ", complex" : "", *shape.unit ? ", " : "",
                 shape.unit);
    if (shape.period.num == 0) {
        ffl_text_add(text, ", one frame for the whole stream");
        return;
    }
    ffl_text_add(text, ", at ");
    ffl_print_number(text, (double)shape.period.den / (double)shape.period.num);
    ffl_text_add(text, stream->kind == FFTFLOW_SIGNAL ? " Hz" : " frames a second");
    if (shape.start.num != 0) {
        ffl_text_add(text, " from ");
        ffl_print_number(text, (double)shape.start.num / (double)shape.start.den);
        ffl_text_add(text, " s");
    }
}

static void explain_end(ffl_text *text, const char *name, ffl_layout layout)
{
    ffl_text_add(text, "%s: %s%s\n", name, fftflow_format_name(layout.format),
                 layout.rows > 1 ? ", planar" : "");
}

size_t fftflow_chain_explain(const fftflow_chain *chain, char *text, size_t room)
{
    ffl_text lines = ffl_text_start(text, room);
    const ffl_node *node = NULL;

    if (!chain)
        return 0;
    ffl_text_add(&lines, "on %s (%s), in %s, in steps of %" PRIu64 " frame%s\n",
                 chain->info.device->info.backend, chain->info.device->info.name,
                 fftflow_format_name(chain->runtime.precision), chain->info.slot_frames,
                 ffl_plural((int64_t)chain->info.slot_frames));
    explain_end(&lines, "input", ffl_chain_input_layout(chain));
    ffl_text_add(&lines, "  -> ");
    explain_link(&lines, &chain->info.input);
    for (int64_t i = 0; (node = ffl_scheduler_node(chain->scheduler, i)); i++) {
        ffl_text_add(&lines, "\n%s", ffl_scheduler_label(chain->scheduler, i));
        if (node->method[0])
            ffl_text_add(&lines, "\n     %s", node->method);
        ffl_text_add(&lines, "\n  -> ");
        explain_link(&lines, &node->out->stream);
    }
    ffl_text_add(&lines, "\n");
    explain_end(&lines, "output", ffl_chain_pool_settings(chain)->layout);
    return lines.length;
}
