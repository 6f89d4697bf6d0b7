/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Loudspeakers through headphones: a convolve node, whose matrix follows from the head's pose. */
#include <stdlib.h>

#include "stages/binaural/hrtf.h"
#include "stages/convolve/aligned.h"
#include "stages/convolve/convolve.h"

#define LEFT_AND_RIGHT 0x3

enum {
    BINAURAL_HRTF,
    BINAURAL_YAW,
    BINAURAL_PITCH,
    BINAURAL_ROLL,
    BINAURAL_GAIN,
    BINAURAL_CROSSFADE,
    BINAURAL_TAIL,
    BINAURAL_BLOCK_SIZE,
    BINAURAL_PARAM_COUNT,
};

#define ANGLE FFTFLOW_PARAM_REAL, .is_live = true, .minimum = -360, .maximum = 360

static const fftflow_param params[] = {
    [BINAURAL_HRTF] = {"hrtf", "FILE",
                       "The head's responses: a .sofa file, or HeSuVi's 14 channels",
                       FFTFLOW_PARAM_FILE},
    [BINAURAL_YAW] = {"yaw", "DEGREES", "How far the head is turned to the left", ANGLE},
    [BINAURAL_PITCH] = {"pitch", "DEGREES", "How far it then looks up", ANGLE},
    [BINAURAL_ROLL] = {"roll", "DEGREES", "How far it then leans to the right", ANGLE},
    [BINAURAL_GAIN] = {"gain", "DB", "The gain, in dB", FFTFLOW_PARAM_REAL, .is_live = true,
                       .minimum = -200, .maximum = 200},
    [BINAURAL_CROSSFADE] = {"crossfade", "MS", "How long a new pose takes to fade in, in ms",
                            FFTFLOW_PARAM_REAL, .is_live = true, .maximum = 60000, .initial = 10},
    [BINAURAL_TAIL] = {"tail", "MODE", "Whether the responses ring on past the end of the input",
                       FFTFLOW_PARAM_CHOICE, .maximum = TAIL_CUT, .choices = ffl_tail_names},
    [BINAURAL_BLOCK_SIZE] = {"block-size", "N",
                             "Frames filtered at a time, from 32, which is the latency; 0 chooses",
                             FFTFLOW_PARAM_INTEGER, .maximum = 1 << 20},
};

typedef struct binaural {
    ffl_convolve convolve;
    ffl_hrtf *hrtf; /* belongs to whoever is setting up or updating */
} binaural;

static fftflow_status binaural_describe(const fftflow_stage *stage, const fftflow_stream *in,
                                        fftflow_stream *out)
{
    ffl_speaker speakers[FFL_MOST_SPEAKERS];
    int64_t taps = 0;

    if (in->kind != FFTFLOW_SIGNAL)
        return FFL_FAIL(FFTFLOW_ERROR_DATA, "binaural takes a signal, not a spectrum");
    if (!stage->arrays[BINAURAL_HRTF])
        return FFL_FAIL(FFTFLOW_ERROR_INVALID,
                        "binaural needs hrtf: a .sofa file, or HeSuVi's 14 channels");
    FFL_TRY(ffl_hrtf_check(stage->arrays[BINAURAL_HRTF], in->rate, &taps));
    FFL_TRY(ffl_find_speakers(in, speakers));
    out->channels = FFL_EARS;
    out->channel_mask = LEFT_AND_RIGHT;
    return ffl_check_block_size(stage->numbers[BINAURAL_BLOCK_SIZE]);
}

static ffl_demand binaural_demand(const fftflow_stage *stage, const fftflow_stream *in)
{
    ffl_routing routing = {.inputs = (int64_t)in->channels,
                           .outputs = FFL_EARS,
                           .gives_iq = in->iq,
                           .paths = (int64_t)in->channels * FFL_EARS};

    if (ffl_hrtf_check(stage->arrays[BINAURAL_HRTF], in->rate, &routing.taps) != FFTFLOW_OK)
        return (ffl_demand){0};
    return ffl_routing_demand(&routing);
}

/* Single paths are each in one piece, so an update passes over them sooner than over a matrix. */
static fftflow_status set_paths(fftflow_stage *convolve, const ffl_pair *pairs, int64_t speakers)
{
    convolve->paths = calloc((size_t)speakers * FFL_EARS, sizeof *convolve->paths);
    if (!convolve->paths)
        return FFL_OUT_OF_MEMORY();
    convolve->path_room = speakers * FFL_EARS;
    for (int32_t ear = 0; ear < FFL_EARS; ear++) {
        for (int32_t i = 0; i < speakers; i++)
            convolve->paths[convolve->path_count++] =
                (ffl_path_setting){ear, i, fftflow_array_ref(pairs[i].ears[ear])};
    }
    return FFTFLOW_OK;
}

/* Free `*convolve` whatever the result. */
static fftflow_status make_convolve(binaural *self, const fftflow_stage *stage,
                                    fftflow_stage **convolve)
{
    const double *numbers = stage->numbers;
    const ffl_pose pose = {numbers[BINAURAL_YAW], numbers[BINAURAL_PITCH], numbers[BINAURAL_ROLL]};
    const ffl_pair *pairs = NULL;
    int64_t delay = 0;

    FFL_TRY(ffl_hrtf_get_pairs(self->hrtf, pose, &pairs, &delay));
    FFL_TRY(ffl_stage_new(&ffl_convolve_type, convolve));
    FFL_TRY(set_paths(*convolve, pairs, (int64_t)self->convolve.node.in->stream.channels));
    (*convolve)->numbers[CONVOLVE_OUTPUTS] = FFL_EARS;
    (*convolve)->numbers[CONVOLVE_REMOVE_DELAY] = (double)delay;
    (*convolve)->numbers[CONVOLVE_GAIN] = numbers[BINAURAL_GAIN];
    (*convolve)->numbers[CONVOLVE_CROSSFADE] = numbers[BINAURAL_CROSSFADE];
    (*convolve)->numbers[CONVOLVE_TAIL] = numbers[BINAURAL_TAIL];
    (*convolve)->numbers[CONVOLVE_BLOCK_SIZE] = numbers[BINAURAL_BLOCK_SIZE];
    return FFTFLOW_OK;
}

static fftflow_status pass_on(ffl_node *node, const fftflow_stage *stage,
                              fftflow_status (*to)(ffl_node *, const fftflow_stage *))
{
    fftflow_stage *convolve = NULL;
    fftflow_status status = make_convolve((binaural *)node, stage, &convolve);

    if (status == FFTFLOW_OK)
        status = to(node, convolve);
    fftflow_stage_free(convolve);
    return status;
}

static fftflow_status binaural_create(ffl_node *node, const fftflow_stage *stage)
{
    binaural *self = (binaural *)node;

    FFL_TRY(ffl_hrtf_new(stage->arrays[BINAURAL_HRTF], &node->in->stream, node->runtime->precision,
                         &node->runtime->listener, &self->hrtf));
    self->convolve.expects_updates = ffl_runtime_is_live(node->runtime);
    if (self->convolve.expects_updates)
        FFL_TRY(ffl_hrtf_prepare_all_poses(self->hrtf));
    return pass_on(node, stage, ffl_convolve_type.create);
}

static fftflow_status binaural_reserve(ffl_node *node)
{
    return ffl_convolve_type.reserve(node);
}

static fftflow_status binaural_start(ffl_node *node)
{
    return ffl_convolve_type.start(node);
}

static void binaural_destroy(ffl_node *node)
{
    ffl_convolve_type.destroy(node);
    ffl_hrtf_free(((binaural *)node)->hrtf);
}

static fftflow_status binaural_update(ffl_node *node, const fftflow_stage *stage)
{
    return pass_on(node, stage, ffl_convolve_type.update);
}

const ffl_stage_type ffl_binaural_type = {
    .info = {"binaural", "Play stereo or surround sound through headphones",
             "Each channel is heard from its loudspeaker's place, through the responses of a "
             "measured head. The speakers are those of the input's channel mask, or else the usual "
             "ones for its number of channels. The result is the plain sum, so it may need a gain "
             "below 0.",
             "hrtf=/usr/share/libmysofa/default.sofa gain=-12", FFL_SIGNALS, FFL_SIGNALS},
    .params = params,
    .param_count = BINAURAL_PARAM_COUNT,
    .node_size = sizeof(binaural),
    .describe = binaural_describe,
    .demand = binaural_demand,
    .create = binaural_create,
    .reserve = binaural_reserve,
    .start = binaural_start,
    .destroy = binaural_destroy,
    .count = ffl_convolve_count,
    .run = ffl_convolve_run,
    .run_ahead = ffl_convolve_run_ahead,
    .reset = ffl_convolve_reset,
    .update = binaural_update,
    .poll = ffl_convolve_poll,
};
