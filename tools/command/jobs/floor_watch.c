/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "jobs/floor_watch.h"

#include <inttypes.h>

#include "report.h"

/* In dB. What lies on a floor this low is silence. */
#define HARMLESS_FLOOR (-300)
#define ROUNDING 1e-3
/* Of a frame's levels. An offset alone raises fewer. */
#define RISEN_SHARE 0.05

void floor_watch_init(struct floor_watch *watch, const fftflow_graph *graph,
                      const fftflow_stream *output)
{
    const uint64_t stages = fftflow_graph_get_stage_count(graph);

    *watch = (struct floor_watch){HARMLESS_FLOOR, output->channels, output->bins,
                                  output->format == FFTFLOW_F32};
    if (output->kind == FFTFLOW_SPECTRUM && output->values == FFTFLOW_VALUES_DB && stages > 0 &&
        fftflow_stage_get_number(fftflow_graph_get_stage(graph, stages - 1), "db-floor",
                                 &watch->floor_db) == FFTFLOW_OK &&
        watch->floor_db > HARMLESS_FLOOR)
        watch->left = output->channels;
}

static bool rises(const struct floor_watch *watch, const void *data, uint64_t first)
{
    const double least = watch->floor_db + ROUNDING;
    uint64_t above = 0;

    for (uint64_t i = first; i < first + watch->bins; i++)
        above += watch->is_f32 ? ((const float *)data)[i] > (float)least
                               : ((const double *)data)[i] > least;
    return (double)above > RISEN_SHARE * (double)watch->bins;
}

void floor_watch_add(struct floor_watch *watch, const void *data, uint64_t frames)
{
    watch->has_frames |= frames > 0;
    for (uint64_t channel = 0; watch->left > 0 && channel < watch->channels; channel++) {
        for (uint64_t frame = 0; frame < frames && !watch->has_risen[channel]; frame++) {
            watch->has_risen[channel] =
                rises(watch, data, (frame * watch->channels + channel) * watch->bins);
            watch->left -= watch->has_risen[channel];
        }
    }
}

void floor_watch_tell(const struct floor_watch *watch, const char *output)
{
    uint64_t first = 0;

    if (watch->left == 0 || !watch->has_frames)
        return;
    while (watch->has_risen[first])
        first++;
    report_note("%s: nearly all levels are on the dB floor in %" PRIu64 " of its %" PRIu64
                " channels, first in channel %" PRIu64 "; if that is faint, as in physical "
                "units, set a lower db-floor, such as -300",
                output, watch->left, watch->channels, first + 1);
}
