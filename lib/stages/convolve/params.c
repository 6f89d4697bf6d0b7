/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "stages/convolve/params.h"

#include <inttypes.h>
#include <math.h>

#include "base/array.h"

#define MOST_RATE_RATIO 1024

static const char *const tail_names[] = {"keep", "cut", NULL};
static const char *const normalize_names[] = {"none", "peak", "energy", NULL};

const fftflow_param ffl_convolve_params[] = {
    [CONVOLVE_IR] = {"ir", "FILE", "The filter: an impulse response or a list of taps",
                     FFTFLOW_PARAM_FILE, .is_live = true, .allows_device = true},
    [CONVOLVE_TAPS] = {"taps", "LIST", "The filter as numbers, in place of a file",
                       FFTFLOW_PARAM_LIST, .is_live = true, .allows_device = true},
    [CONVOLVE_OUTPUTS] = {"outputs", "M",
                          "Take filter channel i*M+o from input i to output o; 0 goes by the "
                          "channel counts",
                          FFTFLOW_PARAM_INTEGER, .maximum = FFTFLOW_MAX_CHANNELS},
    [CONVOLVE_TAIL] = {"tail", "MODE", "Whether the filter rings on past the end of the input",
                       FFTFLOW_PARAM_CHOICE, .maximum = TAIL_CUT, .choices = tail_names},
    [CONVOLVE_REMOVE_DELAY] = {"remove-delay", "N",
                               "Leading frames to drop; auto drops those before the filter's peak, "
                               "or the centre of a symmetric one",
                               FFTFLOW_PARAM_INTEGER, .allows_auto = true, .maximum = FFL_MAX_TAPS},
    [CONVOLVE_GAIN] = {"gain", "DB", "The gain of the filtered signal, in dB", FFTFLOW_PARAM_REAL,
                       .is_live = true, .minimum = -200, .maximum = 200},
    [CONVOLVE_MIX] = {"mix", "SHARE", "The share of the filtered signal; the rest is the input",
                      FFTFLOW_PARAM_REAL, .is_live = true, .maximum = 1, .initial = 1},
    [CONVOLVE_NORMALIZE] = {"normalize", "MODE",
                            "Scale the filter so that its largest tap, or the energy of its "
                            "loudest output, is 1",
                            FFTFLOW_PARAM_CHOICE, .is_live = true, .maximum = NORMALIZE_ENERGY,
                            .choices = normalize_names},
    [CONVOLVE_BLOCK_SIZE] = {"block-size", "N",
                             "Frames filtered at a time, from 32, which is the latency; 0 chooses",
                             FFTFLOW_PARAM_INTEGER, .maximum = 1 << 20},
    [CONVOLVE_MAX_TAPS] = {"max-taps", "N", "Frames of input to keep for a later, longer filter",
                           FFTFLOW_PARAM_INTEGER, .maximum = FFL_MAX_TAPS},
    [CONVOLVE_CROSSFADE] = {"crossfade", "MS", "How long a new filter takes to fade in, in ms",
                            FFTFLOW_PARAM_REAL, .is_live = true, .maximum = 60000, .initial = 50},
    [CONVOLVE_BYPASS] = {"bypass", "BOOL",
                         "Pass the input as it is, with the same latency; needs no filter",
                         FFTFLOW_PARAM_BOOLEAN, .is_live = true, .maximum = 1},
};

/* Also raises routing->taps to this array's. */
static fftflow_status check_taps(const fftflow_array_info *taps, const fftflow_stream *in,
                                 ffl_routing *routing)
{
    const double ratio = taps->rate > 0 ? in->rate / taps->rate : 1;
    const double length = ceil((double)taps->shape[0] * ratio);

    if (taps->shape[0] == 0)
        return FFL_FAIL(FFTFLOW_ERROR_DATA, "%s: the filter is empty", taps->name);
    if (ratio > MOST_RATE_RATIO || ratio < 1.0 / MOST_RATE_RATIO)
        return FFL_FAIL(
            FFTFLOW_ERROR_DATA,
            "%s: the filter is at %.10g Hz and the stream at %.10g Hz, too far apart to "
            "resample",
            taps->name, taps->rate, in->rate);
    if (length > FFL_MAX_TAPS)
        return FFL_FAIL(FFTFLOW_ERROR_DATA, "%s: the filter has %.0f taps, and the limit is %d",
                        taps->name, length, FFL_MAX_TAPS);
    routing->gives_iq |= taps->is_complex;
    routing->taps = ffl_max(routing->taps, (int64_t)length);
    return FFTFLOW_OK;
}

static fftflow_status route_array(const fftflow_array_info *taps, ffl_routing *routing)
{
    const int64_t channels = ffl_array_columns(taps);
    const int64_t inputs = routing->inputs;

    if (taps->shape[2] && (int64_t)taps->shape[1] != inputs)
        return FFL_FAIL(FFTFLOW_ERROR_DATA,
                        "%s: the matrix has %" PRIu64 " inputs, but the input has %" PRId64
                        " channels",
                        taps->name, taps->shape[1], inputs);
    if (taps->shape[2] && !routing->outputs)
        routing->outputs = (int64_t)taps->shape[2];
    if (routing->outputs && channels != inputs * routing->outputs)
        return FFL_FAIL(FFTFLOW_ERROR_DATA,
                        "%s: the filter has %" PRId64 " channels, but %" PRId64
                        " inputs and %" PRId64 " outputs need %" PRId64,
                        taps->name, channels, inputs, routing->outputs, inputs * routing->outputs);
    routing->is_matrix = routing->outputs || (channels != 1 && channels != inputs);
    if (routing->outputs)
        return FFTFLOW_OK;
    if (routing->is_matrix && inputs != 1 && !(inputs == 2 && channels == 4))
        return FFL_FAIL(FFTFLOW_ERROR_DATA,
                        "%s: the filter has %" PRId64 " channels and the input has %" PRId64
                        ", which do not fit; for a matrix, set outputs",
                        taps->name, channels, inputs);
    routing->outputs = routing->is_matrix ? channels / inputs : inputs;
    return FFTFLOW_OK;
}

static fftflow_status route_paths(const fftflow_stage *stage, const fftflow_stream *in,
                                  ffl_routing *routing)
{
    for (const ffl_path_setting *path = stage->paths; path < stage->paths + stage->path_count;
         path++) {
        if (path->input >= routing->inputs || path->output >= routing->outputs)
            return FFL_FAIL(FFTFLOW_ERROR_INVALID,
                            "there is no path from input %d to output %d among %" PRId64
                            " inputs and %" PRId64 " outputs",
                            path->input, path->output, routing->inputs, routing->outputs);
        if (path->taps)
            FFL_TRY(check_taps(fftflow_array_get_info(path->taps), in, routing));
    }
    routing->paths += stage->path_count;
    return FFTFLOW_OK;
}

fftflow_status ffl_routing_find(const fftflow_stage *stage, const fftflow_stream *in,
                                ffl_routing *routing)
{
    fftflow_array *file = stage->arrays[CONVOLVE_IR];
    fftflow_array *list = stage->arrays[CONVOLVE_TAPS];

    *routing = (ffl_routing){file ? file : list, .inputs = (int64_t)in->channels,
                             .outputs = (int64_t)stage->numbers[CONVOLVE_OUTPUTS],
                             .gives_iq = in->iq, .taps = 1};
    if (file && list)
        return FFL_FAIL(FFTFLOW_ERROR_INVALID, "both ir and taps are set; give one filter");
    if (routing->array) {
        const fftflow_array_info *taps = fftflow_array_get_info(routing->array);
        FFL_TRY(check_taps(taps, in, routing));
        FFL_TRY(route_array(taps, routing));
        routing->paths = routing->outputs * (routing->is_matrix ? routing->inputs : 1);
    } else if (stage->path_count == 0 && stage->numbers[CONVOLVE_BYPASS] != 0) {
        routing->is_identity = true;
        routing->outputs = routing->outputs ? routing->outputs : routing->inputs;
        routing->is_matrix = routing->outputs != routing->inputs;
        routing->paths = routing->outputs;
    } else if (stage->path_count == 0) {
        return FFL_FAIL(FFTFLOW_ERROR_INVALID, "there is no filter: set ir or taps");
    } else if (routing->outputs == 0) {
        return FFL_FAIL(FFTFLOW_ERROR_INVALID, "a filter of single paths needs outputs to be set");
    }
    return stage->path_count ? route_paths(stage, in, routing) : FFTFLOW_OK;
}

int64_t ffl_routing_channel(const ffl_routing *routing, int64_t input, int64_t output)
{
    if (routing->is_identity)
        return input == output % routing->inputs ? 0 : -1;
    if (!routing->array)
        return -1;
    if (routing->is_matrix)
        return input * routing->outputs + output;
    if (input != output)
        return -1;
    return ffl_array_columns(fftflow_array_get_info(routing->array)) == 1 ? 0 : input;
}

fftflow_status ffl_convolve_check(const fftflow_stage *stage, const fftflow_stream *in,
                                  const fftflow_stream *out)
{
    const int64_t inputs = (int64_t)in->channels;
    const int64_t outputs = (int64_t)out->channels;
    const double block = stage->numbers[CONVOLVE_BLOCK_SIZE];
    const bool is_bypassed = stage->numbers[CONVOLVE_BYPASS] != 0;

    if (block > 0 && block < FFL_SHORTEST_BLOCK)
        return FFL_FAIL(FFTFLOW_ERROR_INVALID, "block-size must be 0 or at least %d, not %.0f",
                        FFL_SHORTEST_BLOCK, block);
    if (!is_bypassed && stage->numbers[CONVOLVE_MIX] == 1)
        return FFTFLOW_OK;
    if (in->iq != out->iq)
        return FFL_FAIL(FFTFLOW_ERROR_INVALID, "%s needs IQ input where the taps are complex",
                        is_bypassed ? "bypass" : "a mix below 1");
    if (inputs != 1 && inputs != outputs)
        return FFL_FAIL(FFTFLOW_ERROR_INVALID,
                        "%s needs mono input or equal channel counts, not %" PRId64
                        " in and %" PRId64 " out",
                        is_bypassed ? "bypass" : "a mix below 1", inputs, outputs);
    return FFTFLOW_OK;
}
