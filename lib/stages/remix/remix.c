/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Picks channels, and can take their mean. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/array.h"
#include "stages/node.h"

enum {
    SELECT,
    MONO
};

static const fftflow_param params[] = {
    [SELECT] = {"select", "LIST", "The channels to keep, in order and counting from 1, as in 1,3-5",
                FFTFLOW_PARAM_CHANNELS},
    [MONO] = {"mono", "BOOL", "Give the mean of those channels", FFTFLOW_PARAM_BOOLEAN,
              .maximum = 1},
};

typedef struct remix {
    ffl_node node;
    int64_t terms; /* of each output */
    int32_t *rows; /* of the input's ring, as ffl_remix_op has them */
    void *rows_on_device;
} remix;

static int64_t selected_count(const fftflow_stage *stage, const fftflow_stream *in)
{
    const fftflow_array *list = stage->arrays[SELECT];

    return list ? ffl_array_values(fftflow_array_get_info(list)) : (int64_t)in->channels;
}

/* Counting from 1. */
static double selected(const fftflow_stage *stage, int64_t index)
{
    const fftflow_array *list = stage->arrays[SELECT];

    return list ? ffl_array_value(fftflow_array_get_info(list), index) : (double)index + 1;
}

static fftflow_status remix_describe(const fftflow_stage *stage, const fftflow_stream *in,
                                     fftflow_stream *out)
{
    const int64_t count = selected_count(stage, in);

    if (in->kind != FFTFLOW_SIGNAL)
        return FFL_FAIL(FFTFLOW_ERROR_DATA, "remix takes a signal, not a spectrum");
    if (count < 1 || count > FFTFLOW_MAX_CHANNELS)
        return FFL_FAIL(FFTFLOW_ERROR_INVALID, "select must name 1 to %d channels, not %" PRId64,
                        FFTFLOW_MAX_CHANNELS, count);
    for (int64_t i = 0; stage->arrays[SELECT] && i < count; i++) {
        const double channel = selected(stage, i);

        if (!(channel >= 1 && channel <= (double)in->channels) || channel != floor(channel))
            return FFL_FAIL(FFTFLOW_ERROR_DATA,
                            "select names channel %g, but the input has %" PRIu64 " channel%s",
                            channel, in->channels, ffl_plural((int64_t)in->channels));
    }
    out->channels = stage->numbers[MONO] != 0 ? 1 : (uint64_t)count;
    return FFTFLOW_OK;
}

static uint64_t remix_origin(const fftflow_stage *stage, const fftflow_stream *in, uint64_t channel)
{
    if (stage->numbers[MONO] != 0 && selected_count(stage, in) > 1)
        return 0;
    return (uint64_t)selected(stage, (int64_t)channel - 1);
}

static ffl_demand remix_demand(const fftflow_stage *stage, const fftflow_stream *in)
{
    return (ffl_demand){0.3 * (double)selected_count(stage, in) * (in->iq ? 2 : 1)};
}

static int64_t table_bytes(const remix *self)
{
    return ffl_stream_frame_values(&self->node.out->stream) * self->terms *
           (int64_t)sizeof(int32_t);
}

static fftflow_status remix_create(ffl_node *node, const fftflow_stage *stage)
{
    remix *self = (remix *)node;
    const int64_t width = node->in->stream.iq ? 2 : 1;

    self->terms = stage->numbers[MONO] != 0 ? selected_count(stage, &node->in->stream) : 1;
    self->rows = malloc((size_t)table_bytes(self));
    if (!self->rows)
        return FFL_OUT_OF_MEMORY();
    for (int64_t row = 0; row < ffl_stream_frame_values(&node->out->stream); row++) {
        for (int64_t term = 0; term < self->terms; term++) {
            const int64_t channel = (int64_t)selected(stage, row / width + term) - 1;

            self->rows[row * self->terms + term] = (int32_t)(channel * width + row % width);
        }
    }
    return FFTFLOW_OK;
}

static fftflow_status remix_reserve(ffl_node *node)
{
    remix *self = (remix *)node;

    ffl_arena_reserve(&node->runtime->arena, &self->rows_on_device, table_bytes(self));
    return FFTFLOW_OK;
}

static fftflow_status remix_start(ffl_node *node)
{
    const remix *self = (const remix *)node;

    return ffl_upload(node->runtime->queue, self->rows_on_device, self->rows, table_bytes(self));
}

static void remix_destroy(ffl_node *node)
{
    free(((remix *)node)->rows);
}

static fftflow_status remix_run(ffl_node *node, int64_t *frames)
{
    const remix *self = (const remix *)node;

    if (*frames == 0)
        return FFTFLOW_OK;
    return FFL_RUN(node->runtime, FFL_OP_REMIX,
                   .remix = {.from = node->in->ring,
                             .to = node->out->ring,
                             .position = node->out->written,
                             .frames = *frames,
                             .rows = self->rows_on_device,
                             .terms = self->terms});
}

const ffl_stage_type ffl_remix_type = {
    .info =
        {"remix", "Pick channels, or mix them to mono",
         "A channel may be named twice, and a range may run backwards. With mono, the result is "
         "the mean of the selected channels, or of all.",
         "mono=true", FFL_SIGNALS, FFL_SIGNALS},
    .params = params,
    .param_count = FFL_COUNT(params),
    .node_size = sizeof(remix),
    .describe = remix_describe,
    .origin = remix_origin,
    .demand = remix_demand,
    .create = remix_create,
    .reserve = remix_reserve,
    .start = remix_start,
    .destroy = remix_destroy,
    .count = ffl_count_every_frame,
    .run = remix_run,
};
