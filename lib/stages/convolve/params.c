/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "stages/convolve/params.h"

#include <inttypes.h>
#include <math.h>

#include "base/array.h"

#define MOST_RATE_RATIO 1024

const char *const ffl_tail_names[] = {"keep", "cut", NULL};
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
                       FFTFLOW_PARAM_CHOICE, .maximum = TAIL_CUT, .choices = ffl_tail_names},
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
    [CONVOLVE_IR_EACH] = {"ir-each", "FILES",
                          "The filter as a file for each channel, with commas between",
                          FFTFLOW_PARAM_FILE, .is_live = true},
    [CONVOLVE_ROUTES] = {"routes", "FILE",
                         "The filter as a line for each path: input, output and file, then any of "
                         "channel=N, gain=DB and delay=FRAMES",
                         FFTFLOW_PARAM_FILE, .is_live = true},
};

fftflow_status ffl_count_taps(const fftflow_array_info *taps, double rate, int64_t delay,
                              int64_t *count)
{
    const double ratio = taps->rate > 0 ? rate / taps->rate : 1;
    const double length = ceil((double)taps->shape[0] * ratio) + (double)delay;

    if (taps->shape[0] == 0)
        return FFL_FAIL(FFTFLOW_ERROR_DATA, "%s: the filter is empty", taps->name);
    if (ratio > MOST_RATE_RATIO || ratio < 1.0 / MOST_RATE_RATIO)
        return FFL_FAIL(
            FFTFLOW_ERROR_DATA,
            "%s: the filter is at %.10g Hz and the stream at %.10g Hz, too far apart to "
            "resample",
            taps->name, taps->rate, rate);
    if (length > FFL_MAX_TAPS)
        return FFL_FAIL(FFTFLOW_ERROR_DATA, "%s: the filter has %.0f taps, and the limit is %d",
                        taps->name, length, FFL_MAX_TAPS);
    *count = (int64_t)length;
    return FFTFLOW_OK;
}

/* Also raises routing->taps to this array's. */
static fftflow_status check_taps(const fftflow_array_info *taps, int64_t delay,
                                 const fftflow_stream *in, ffl_routing *routing)
{
    int64_t count = 0;

    FFL_TRY(ffl_count_taps(taps, in->rate, delay, &count));
    routing->gives_iq |= taps->is_complex;
    routing->taps = ffl_max(routing->taps, count);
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
            FFL_TRY(check_taps(fftflow_array_get_info(path->taps), 0, in, routing));
    }
    routing->paths += stage->path_count;
    return FFTFLOW_OK;
}

static fftflow_status check_route(const ffl_path_setting *path, const fftflow_stream *in,
                                  int64_t outputs, ffl_routing *routing)
{
    if (path->input >= routing->inputs)
        return FFL_FAIL(FFTFLOW_ERROR_DATA,
                        "there is no input %d, as the input has %" PRId64 " channel%s",
                        path->input + 1, routing->inputs, ffl_plural(routing->inputs));
    if (outputs && path->output >= outputs)
        return FFL_FAIL(FFTFLOW_ERROR_DATA, "there is no output %d, as outputs is %" PRId64,
                        path->output + 1, outputs);
    routing->outputs = ffl_max(routing->outputs, path->output + 1);
    return check_taps(fftflow_array_get_info(path->taps), path->delay, in, routing);
}

/* `index` is that of `routes` or `ir-each`. */
static fftflow_status route_files(const fftflow_stage *stage, int index, const fftflow_stream *in,
                                  ffl_routing *routing)
{
    const ffl_array_extras *list = ffl_array_get_extras(stage->arrays[index]);
    const char *name = fftflow_array_get_info(stage->arrays[index])->name;
    const int64_t outputs = routing->outputs;

    if (!list->paths || stage->path_count > 0)
        return FFL_FAIL(FFTFLOW_ERROR_INVALID, "%s takes its taps from files; give arrays as ir",
                        ffl_convolve_params[index].name);
    if (index == CONVOLVE_IR_EACH && list->path_count != routing->inputs)
        return FFL_FAIL(FFTFLOW_ERROR_DATA,
                        "ir-each names %" PRId64 " file%s, but the input has %" PRId64 " channel%s",
                        list->path_count, ffl_plural(list->path_count), routing->inputs,
                        ffl_plural(routing->inputs));
    routing->singles = list->paths;
    routing->single_count = routing->paths = list->path_count;
    for (const ffl_path_setting *path = list->paths; path < list->paths + list->path_count;
         path++) {
        const fftflow_status status = check_route(path, in, outputs, routing);

        if (status != FFTFLOW_OK && path->line > 0)
            ffl_set_error("%s: line %" PRId64 ": %s", name, path->line, fftflow_last_error());
        FFL_TRY(status);
    }
    return FFTFLOW_OK;
}

/* The parameter that gives the filter, or -1. */
static fftflow_status find_source(const fftflow_stage *stage, int *source)
{
    static const int sources[] = {CONVOLVE_IR, CONVOLVE_TAPS, CONVOLVE_IR_EACH, CONVOLVE_ROUTES};

    *source = -1;
    for (size_t i = 0; i < FFL_COUNT(sources); i++) {
        if (!stage->arrays[sources[i]])
            continue;
        if (*source >= 0)
            return FFL_FAIL(FFTFLOW_ERROR_INVALID, "both %s and %s are set; give one filter",
                            ffl_convolve_params[*source].name,
                            ffl_convolve_params[sources[i]].name);
        *source = sources[i];
    }
    return FFTFLOW_OK;
}

fftflow_status ffl_routing_find(const fftflow_stage *stage, const fftflow_stream *in,
                                ffl_routing *routing)
{
    int source = -1;

    *routing = (ffl_routing){.inputs = (int64_t)in->channels,
                             .outputs = (int64_t)stage->numbers[CONVOLVE_OUTPUTS],
                             .gives_iq = in->iq,
                             .taps = 1,
                             .singles = stage->paths,
                             .single_count = stage->path_count};
    FFL_TRY(find_source(stage, &source));
    if (source == CONVOLVE_IR_EACH || source == CONVOLVE_ROUTES)
        return route_files(stage, source, in, routing);
    routing->array = source >= 0 ? stage->arrays[source] : NULL;
    if (routing->array) {
        const fftflow_array_info *taps = fftflow_array_get_info(routing->array);
        FFL_TRY(check_taps(taps, 0, in, routing));
        FFL_TRY(route_array(taps, routing));
        routing->paths = routing->outputs * (routing->is_matrix ? routing->inputs : 1);
    } else if (stage->path_count == 0 && stage->numbers[CONVOLVE_BYPASS] != 0) {
        routing->is_identity = true;
        routing->outputs = routing->outputs ? routing->outputs : routing->inputs;
        routing->is_matrix = routing->outputs != routing->inputs;
        routing->paths = routing->outputs;
    } else if (stage->path_count == 0) {
        return FFL_FAIL(FFTFLOW_ERROR_INVALID,
                        "there is no filter: set ir, taps, ir-each or routes");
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

ffl_demand ffl_routing_demand(const ffl_routing *routing)
{
    const int64_t partitions = ffl_clamp(routing->taps / 16384, 2, 32);

    return (ffl_demand){(routing->gives_iq ? 2 : 1) *
                        (2.5 * (double)(routing->inputs + routing->outputs) +
                         0.25 * (double)(routing->paths * partitions))};
}

fftflow_status ffl_check_block_size(double block)
{
    if (block > 0 && block < FFL_SHORTEST_BLOCK)
        return FFL_FAIL(FFTFLOW_ERROR_INVALID, "block-size must be 0 or at least %d, not %.0f",
                        FFL_SHORTEST_BLOCK, block);
    return FFTFLOW_OK;
}

fftflow_status ffl_convolve_check(const fftflow_stage *stage, const fftflow_stream *in,
                                  const fftflow_stream *out)
{
    const int64_t inputs = (int64_t)in->channels;
    const int64_t outputs = (int64_t)out->channels;
    const bool is_bypassed = stage->numbers[CONVOLVE_BYPASS] != 0;

    FFL_TRY(ffl_check_block_size(stage->numbers[CONVOLVE_BLOCK_SIZE]));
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
