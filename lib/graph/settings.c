/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "graph/settings.h"

#include <fftflow/io.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/spelling.h"
#include "graph/channel_list.h"
#include "io/array_load.h"
#include "io/ascii.h"
#include "io/bytes/system.h"
#include "io/formats/sofa.h"
#include "io/routes.h"
#include "io/table/number.h"

static const char *param_name_at(const void *list, size_t index)
{
    const ffl_stage_type *type = list;

    return index < (size_t)type->param_count ? type->params[index].name : NULL;
}

fftflow_status ffl_find_param(const fftflow_stage *stage, const char *name,
                              const fftflow_param **param, int *index)
{
    char suggestion[FFL_ERROR_SIZE / 2];
    ffl_text text = ffl_text_start(suggestion, sizeof suggestion);

    FFL_REQUIRE(stage);
    FFL_REQUIRE(name);
    for (*index = 0; *index < stage->type->param_count; ++*index) {
        *param = &stage->type->params[*index];
        if (strcmp((*param)->name, name) == 0)
            return FFTFLOW_OK;
    }
    ffl_suggest(&text, name, param_name_at, stage->type);
    return FFL_FAIL(FFTFLOW_ERROR_INVALID, "%s has no parameter \"%.100s\"%s",
                    stage->type->info.name, name, suggestion);
}

static fftflow_status find_number(const fftflow_stage *stage, const char *name,
                                  const fftflow_param **param, int *index)
{
    FFL_TRY(ffl_find_param(stage, name, param, index));
    if (ffl_param_is_array(*param))
        return FFL_FAIL(FFTFLOW_ERROR_INVALID, "%s takes an array, not a number", name);
    return FFTFLOW_OK;
}

static fftflow_status find_array(const fftflow_stage *stage, const char *name, int *index)
{
    const fftflow_param *param = NULL;

    FFL_TRY(ffl_find_param(stage, name, &param, index));
    if (!ffl_param_is_array(param))
        return FFL_FAIL(FFTFLOW_ERROR_INVALID, "%s does not take an array", name);
    return FFTFLOW_OK;
}

fftflow_status fftflow_stage_get_number(const fftflow_stage *stage, const char *name, double *value)
{
    const fftflow_param *param = NULL;
    int index = 0;

    FFL_REQUIRE(value);
    FFL_TRY(find_number(stage, name, &param, &index));
    *value = stage->numbers[index];
    return FFTFLOW_OK;
}

fftflow_status fftflow_stage_get_array(const fftflow_stage *stage, const char *name,
                                       fftflow_array **array)
{
    int index = 0;

    FFL_REQUIRE(array);
    FFL_TRY(find_array(stage, name, &index));
    *array = stage->arrays[index];
    return FFTFLOW_OK;
}

fftflow_status fftflow_stage_set_number(fftflow_stage *stage, const char *name, double value)
{
    const fftflow_param *param = NULL;
    int index = 0;

    FFL_TRY(find_number(stage, name, &param, &index));
    if (!(value >= param->minimum && value <= param->maximum) &&
        !(param->allows_auto && value == FFTFLOW_AUTO))
        return FFL_FAIL(FFTFLOW_ERROR_INVALID, "%s must be %sfrom %.10g to %.10g, not %.10g", name,
                        param->allows_auto ? "auto or " : "", param->minimum, param->maximum,
                        value);
    if (param->type != FFTFLOW_PARAM_REAL && value != floor(value))
        return FFL_FAIL(FFTFLOW_ERROR_INVALID, "%s must be a whole number, not %.10g", name, value);
    stage->numbers[index] = value;
    return FFTFLOW_OK;
}

fftflow_status fftflow_stage_set_array(fftflow_stage *stage, const char *name, fftflow_array *array)
{
    int index = 0;

    FFL_TRY(find_array(stage, name, &index));
    if (!stage->type->params[index].allows_device)
        FFL_TRY(ffl_array_require_host(array, name));
    fftflow_array_ref(array);
    fftflow_array_unref(stage->arrays[index]);
    stage->arrays[index] = array;
    return FFTFLOW_OK;
}

static fftflow_status parse_choice(const fftflow_param *param, const char *text, double *value)
{
    char list[FFL_ERROR_SIZE / 2] = "";

    for (int i = (int)param->minimum; param->choices[i]; i++) {
        const size_t used = strlen(list);
        const char *separator = param->choices[i + 1] ? ", " : " or ";

        if (strcmp(param->choices[i], text) == 0) {
            *value = i;
            return FFTFLOW_OK;
        }
        snprintf(list + used, sizeof list - used, "%s%s", used ? separator : "", param->choices[i]);
    }
    return FFL_FAIL(FFTFLOW_ERROR_INVALID, "%s must be %s, not \"%s\"", param->name, list, text);
}

/* The spellings are those that gst-launch takes. */
static fftflow_status parse_boolean(const fftflow_param *param, const char *text, double *value)
{
    static const char *const words[] = {"false", "true", "no", "yes", "0", "1"};

    for (size_t i = 0; i < FFL_COUNT(words); i++) {
        if (strcasecmp(words[i], text) == 0) {
            *value = (double)(i % 2);
            return FFTFLOW_OK;
        }
    }
    return FFL_FAIL(FFTFLOW_ERROR_INVALID, "%s must be true or false, not \"%s\"", param->name,
                    text);
}

static fftflow_status parse_value(const fftflow_param *param, const char *text, double *value)
{
    if (param->type == FFTFLOW_PARAM_CHOICE)
        return parse_choice(param, text, value);
    if (param->type == FFTFLOW_PARAM_BOOLEAN)
        return parse_boolean(param, text, value);
    *value = FFTFLOW_AUTO;
    if ((param->allows_auto && strcmp(text, "auto") == 0) ||
        ffl_parse_number(text, value) == FFTFLOW_OK)
        return FFTFLOW_OK;
    return FFL_FAIL(FFTFLOW_ERROR_INVALID, "%s must be %sa number, not \"%s\"", param->name,
                    param->allows_auto ? "auto or " : "", text);
}

static fftflow_status load_hrtf(const char *path, const fftflow_read_settings *settings,
                                fftflow_array **array)
{
    return ffl_is_word(ffl_path_extension(path), "sofa")
               ? ffl_sofa_load(path, array)
               : fftflow_filter_load(path, settings, array);
}

/* A parameter of one of these names takes the same kind of file in every stage. */
static const struct {
    const char *name;
    fftflow_status (*load)(const char *, const fftflow_read_settings *, fftflow_array **);
} loaders[] = {
    {"ir", fftflow_filter_load}, {"ir-each", ffl_routes_load_each}, {"routes", ffl_routes_load},
    {"curve", ffl_curve_load},   {"invert", ffl_measurement_load},  {"hrtf", load_hrtf},
};

static fftflow_status parse_array(const fftflow_param *param, const char *text,
                                  const fftflow_listener *listener, fftflow_array **array)
{
    const fftflow_read_settings reading = {.listener =
                                               listener ? *listener : (fftflow_listener){0}};

    for (size_t i = 0; i < FFL_COUNT(loaders); i++) {
        if (strcmp(param->name, loaders[i].name) == 0)
            return loaders[i].load(text, &reading, array);
    }
    if (param->type == FFTFLOW_PARAM_FILE)
        return fftflow_array_load(text, &reading, array);
    if (param->type == FFTFLOW_PARAM_CHANNELS)
        return ffl_parse_channel_list(param->name, text, array);
    return ffl_parse_number_list(param->name, text, array);
}

fftflow_status fftflow_stage_set_text(fftflow_stage *stage, const char *name, const char *text,
                                      const fftflow_listener *listener)
{
    const fftflow_param *param = NULL;
    int index = 0;

    FFL_TRY(ffl_find_param(stage, name, &param, &index));
    if (!ffl_param_is_array(param)) {
        double value = param->initial;
        if (text)
            FFL_TRY(parse_value(param, text, &value));
        return fftflow_stage_set_number(stage, name, value);
    }

    fftflow_array *array = NULL;
    if (text)
        FFL_TRY(parse_array(param, text, listener, &array));
    fftflow_array_unref(stage->arrays[index]);
    stage->arrays[index] = array;
    return FFTFLOW_OK;
}

static int64_t path_order(const ffl_path_setting *path)
{
    return (int64_t)path->output * FFTFLOW_MAX_CHANNELS + path->input;
}

static fftflow_status insert_path(fftflow_stage *stage, ffl_path_setting path)
{
    int64_t low = 0;

    for (int64_t high = stage->path_count; low < high;) {
        const int64_t middle = (low + high) / 2;
        if (path_order(&stage->paths[middle]) < path_order(&path))
            low = middle + 1;
        else
            high = middle;
    }
    if (low == stage->path_count || path_order(&stage->paths[low]) != path_order(&path)) {
        if (stage->path_count == stage->path_room) {
            const int64_t room = 2 * stage->path_room + 4;
            ffl_path_setting *paths = realloc(stage->paths, (size_t)room * sizeof *paths);
            if (!paths)
                return FFL_OUT_OF_MEMORY();
            stage->paths = paths;
            stage->path_room = room;
        }
        memmove(&stage->paths[low + 1], &stage->paths[low],
                (size_t)(stage->path_count++ - low) * sizeof path);
        stage->paths[low].taps = NULL;
    }
    fftflow_array_ref(path.taps);
    fftflow_array_unref(stage->paths[low].taps);
    stage->paths[low] = path;
    return FFTFLOW_OK;
}

fftflow_status fftflow_stage_set_path(fftflow_stage *stage, uint64_t input, uint64_t output,
                                      fftflow_array *taps)
{
    const fftflow_array_info *info = taps ? fftflow_array_get_info(taps) : NULL;

    FFL_REQUIRE(stage);
    if (!stage->type->has_paths)
        return FFL_FAIL(FFTFLOW_ERROR_INVALID, "%s has no paths", stage->type->info.name);
    if (input >= FFTFLOW_MAX_CHANNELS || output >= FFTFLOW_MAX_CHANNELS)
        return FFL_FAIL(FFTFLOW_ERROR_INVALID,
                        "there is no path from input %" PRIu64 " to output %" PRIu64, input,
                        output);
    if (info && ffl_array_columns(info) != 1)
        return FFL_FAIL(FFTFLOW_ERROR_DATA, "%s: a path takes one channel, not %" PRId64,
                        info->name, ffl_array_columns(info));
    FFL_TRY(ffl_array_require_host(taps, "a path"));
    return insert_path(stage, (ffl_path_setting){(int32_t)output, (int32_t)input, taps});
}
