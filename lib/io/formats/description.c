/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "io/formats/description.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/array.h"
#include "base/ratio.h"
#include "base/stream.h"
#include "io/bytes/system.h"
#include "io/formats/json.h"

#define ENDING ".json"
#define FORMAT_NAME "fftflow"
#define LATEST_VERSION 2
#define MAX_SIZE (512 * FFL_MIB) /* the longest custom window fits */

typedef enum array_kind {
    KIND_SIGNAL,
    KIND_SPECTRUM,
    KIND_PSD, /* from here on they are averages */
    KIND_CSD, /* and from here on of pairs */
    KIND_CORRELATION,
} array_kind;

static const char *const kind_names[] = {"signal", "spectrum", "psd", "csd", "correlation", NULL};

static array_kind kind_of(const fftflow_stream *stream)
{
    if (stream->kind == FFTFLOW_SIGNAL)
        return KIND_SIGNAL;
    if (ffl_stream_has_pairs(stream))
        return stream->values == FFTFLOW_VALUES_CORRELATION ? KIND_CORRELATION : KIND_CSD;
    return stream->average ? KIND_PSD : KIND_SPECTRUM;
}

/* The earliest that has all it takes, so that every reader which would get it right can open it. */
static int version_of(const fftflow_stream *stream)
{
    const array_kind kind = kind_of(stream);

    return kind == KIND_SIGNAL || (kind == KIND_SPECTRUM && !stream->unpadded) ? 1 : 2;
}

/* Leaves `value` as it is where the key is absent or null. */
static fftflow_status get_count(const char *path, const json_t *root, const char *key,
                                uint64_t *value)
{
    const json_t *field = json_object_get(root, key);

    if (!field || json_is_null(field))
        return FFTFLOW_OK;
    if (!json_is_integer(field) || json_integer_value(field) < 0)
        return FFL_JSON_REFUSE(path, key);
    *value = (uint64_t)json_integer_value(field);
    return FFTFLOW_OK;
}

static fftflow_status get_number(const char *path, const json_t *root, const char *key,
                                 double *value)
{
    const json_t *field = json_object_get(root, key);

    *value = json_number_value(field);
    return field && !json_is_number(field) ? FFL_JSON_REFUSE(path, key) : FFTFLOW_OK;
}

static fftflow_status get_unsigned(const char *path, const json_t *root, const char *key,
                                   double *value)
{
    FFL_TRY(get_number(path, root, key, value));
    return *value < 0 ? FFL_JSON_REFUSE(path, key) : FFTFLOW_OK;
}

static fftflow_status get_flag(const char *path, const json_t *root, const char *key, bool *value)
{
    const json_t *field = json_object_get(root, key);

    *value = json_is_true(field);
    return field && !json_is_boolean(field) ? FFL_JSON_REFUSE(path, key) : FFTFLOW_OK;
}

static fftflow_status get_choice(const char *path, const json_t *root, const char *key,
                                 const char *const names[], int *choice)
{
    const char *name = json_string_value(json_object_get(root, key));

    for (*choice = 0; name && names[*choice]; ++*choice) {
        if (strcmp(name, names[*choice]) == 0)
            return FFTFLOW_OK;
    }
    return FFL_JSON_REFUSE(path, key);
}

static fftflow_status get_shape(const char *path, const json_t *root, ffl_description *description)
{
    const json_t *shape = json_object_get(root, "shape");

    if (json_array_size(shape) < 1 || json_array_size(shape) > FFL_NPY_MAX_RANK)
        return FFL_JSON_REFUSE(path, "shape");
    description->rank = (int)json_array_size(shape);
    for (int i = 0; i < description->rank; i++) {
        const json_t *size = json_array_get(shape, (size_t)i);
        if (!json_is_integer(size))
            return FFL_JSON_REFUSE(path, "shape");
        description->shape[i] = json_integer_value(size);
    }
    return FFTFLOW_OK;
}

static fftflow_status get_window(const char *path, const json_t *root, fftflow_array **window)
{
    const json_t *list = json_object_get(root, "custom_window");
    const size_t count = json_array_size(list);
    const fftflow_array_info info = {.format = FFTFLOW_F64, .shape = {count}, .name = path};

    if (count == 0)
        return FFL_JSON_REFUSE(path, "custom_window");
    for (size_t i = 0; i < count; i++) {
        if (!json_is_number(json_array_get(list, i)))
            return FFL_JSON_REFUSE(path, "custom_window");
    }

    double *values = malloc(count * sizeof *values);
    if (!values)
        return FFL_OUT_OF_MEMORY();
    for (size_t i = 0; i < count; i++)
        values[i] = json_number_value(json_array_get(list, i));
    return ffl_array_adopt(&info, values, window);
}

static fftflow_status get_spectrum(const char *path, const json_t *root, fftflow_stream *stream)
{
    int values = 0;
    int window = 0;

    FFL_TRY(get_choice(path, root, "values", ffl_values_names, &values));
    FFL_TRY(get_choice(path, root, "window", ffl_window_names, &window));
    stream->values = (fftflow_values)values;
    stream->window = (fftflow_window)window;
    FFL_TRY(get_flag(path, root, "mel", &stream->mel));
    FFL_TRY(get_flag(path, root, "unpadded", &stream->unpadded));
    FFL_TRY(get_count(path, root, "fft_size", &stream->fft_size));
    FFL_TRY(get_count(path, root, "hop", &stream->hop));
    FFL_TRY(get_unsigned(path, root, "kaiser_beta", &stream->kaiser_beta));
    return window == FFTFLOW_WINDOW_CUSTOM ? get_window(path, root, &stream->custom_window)
                                           : FFTFLOW_OK;
}

static fftflow_status get_averaging(const char *path, const json_t *root, fftflow_stream *stream)
{
    int scaling = 0;

    FFL_TRY(get_choice(path, root, "scaling", ffl_scaling_names, &scaling));
    stream->scaling = (fftflow_scaling)scaling;
    FFL_TRY(get_flag(path, root, "centred", &stream->centred));
    FFL_TRY(get_count(path, root, "reference", &stream->reference));
    FFL_TRY(get_count(path, root, "average", &stream->average));
    if (stream->average == 0)
        stream->average = FFTFLOW_UNKNOWN;
    return FFTFLOW_OK;
}

static fftflow_status parse(const char *path, const json_t *root, ffl_description *description)
{
    const char *format = json_string_value(json_object_get(root, "format"));
    const json_int_t version = json_integer_value(json_object_get(root, "version"));
    fftflow_stream *stream = &description->stream;
    int kind = 0;

    if (!format || strcmp(format, FORMAT_NAME) != 0)
        return FFTFLOW_OK;
    if (version < 1)
        return FFL_JSON_REFUSE(path, "version");
    if (version > LATEST_VERSION)
        return FFL_FAIL(FFTFLOW_ERROR_DATA,
                        "%s: format version %lld needs a later fftflow; this one reads up to %d",
                        path, (long long)version, LATEST_VERSION);
    description->is_present = true;
    FFL_TRY(get_choice(path, root, "kind", kind_names, &kind));
    stream->kind = kind == KIND_SIGNAL ? FFTFLOW_SIGNAL : FFTFLOW_SPECTRUM;
    FFL_TRY(get_shape(path, root, description));
    FFL_TRY(get_unsigned(path, root, "rate", &stream->rate));
    FFL_TRY(get_number(path, root, "centre_frequency", &stream->centre_frequency));
    FFL_TRY(get_flag(path, root, "iq", &stream->iq));
    FFL_TRY(get_count(path, root, "channel_mask", &description->channel_mask));
    FFL_TRY(get_count(path, root, "signal_frames", &description->signal_frames));
    if (kind >= KIND_PSD)
        FFL_TRY(get_averaging(path, root, stream));
    return kind == KIND_SIGNAL ? FFTFLOW_OK : get_spectrum(path, root, stream);
}

bool ffl_description_exists(const char *array_path)
{
    char path[PATH_MAX + sizeof ENDING];

    snprintf(path, sizeof path, "%s" ENDING, array_path);
    return !ffl_path_is_standard(array_path) && access(path, F_OK) == 0;
}

fftflow_status ffl_description_load(const char *array_path, ffl_description *description)
{
    char *path = ffl_path_with_ending(array_path, 0, ENDING);
    json_t *root = NULL;
    fftflow_status status = FFTFLOW_OK;

    *description = (ffl_description){.signal_frames = FFTFLOW_UNKNOWN};
    if (!path)
        return FFL_OUT_OF_MEMORY();
    if (ffl_description_exists(array_path))
        status = ffl_json_load(path, MAX_SIZE, &root);
    if (root)
        status = parse(path, root, description);
    json_decref(root);
    free(path);
    return status;
}

fftflow_status ffl_description_open_output(const char *array_path, ffl_output **output)
{
    char *path = ffl_path_with_ending(array_path, 0, ENDING);
    const fftflow_status status = path ? ffl_output_open(path, output) : FFL_OUT_OF_MEMORY();

    free(path);
    return status;
}

static bool set_window(json_t *root, const fftflow_array *window)
{
    const fftflow_array_info *info = fftflow_array_get_info(window);
    json_t *list = json_array();
    bool ok = ffl_json_set(root, "custom_window", list);

    for (int64_t i = 0; ok && i < (int64_t)info->shape[0]; i++)
        ok = json_array_append_new(list, json_real(ffl_array_value(info, i))) == 0;
    return ok;
}

static bool set_spectrum(json_t *root, const ffl_description *description)
{
    const fftflow_stream *stream = &description->stream;
    const uint64_t length = description->signal_frames;

    return ffl_json_set(root, "signal_frames",
                        length > INT64_MAX ? json_null() : json_integer((json_int_t)length)) &&
           ffl_json_set(root, "values", json_string(fftflow_values_name(stream->values))) &&
           ffl_json_set(root, "mel", json_boolean(stream->mel)) &&
           (!stream->unpadded || ffl_json_set(root, "unpadded", json_true())) &&
           ffl_json_set(root, "fft_size", json_integer((json_int_t)stream->fft_size)) &&
           ffl_json_set(root, "hop", json_integer((json_int_t)stream->hop)) &&
           ffl_json_set(root, "window", json_string(fftflow_window_name(stream->window))) &&
           (stream->window != FFTFLOW_WINDOW_KAISER ||
            ffl_json_set(root, "kaiser_beta", ffl_json_number(stream->kaiser_beta))) &&
           (stream->window != FFTFLOW_WINDOW_CUSTOM || set_window(root, stream->custom_window));
}

static bool set_shape(json_t *root, const ffl_description *description)
{
    json_t *list = json_array();
    bool ok = ffl_json_set(root, "shape", list);

    for (int i = 0; ok && i < description->rank; i++)
        ok = json_array_append_new(list, json_integer(description->shape[i])) == 0;
    return ok;
}

static json_t *describe_axis(const fftflow_axis *axis)
{
    return json_pack("{ss ss sI so so sb}", "name", axis->name, "unit", axis->unit, "length",
                     (json_int_t)axis->length, "first", ffl_json_number(axis->first), "step",
                     ffl_json_number(axis->step), "wraps", axis->wraps);
}

/* JSON holds only UTF-8, so a name in another encoding becomes null. */
static bool set_channel_names(json_t *root, const ffl_description *description)
{
    json_t *list = json_array();
    bool ok = ffl_json_set(root, "channel_names", list);

    for (char *const *name = description->channel_names; ok && *name; name++) {
        json_t *text = json_string(*name);
        ok = json_array_append_new(list, text ? text : json_null()) == 0;
    }
    return ok;
}

static bool set_axes(json_t *root, const ffl_description *description)
{
    fftflow_shape shape;

    if (fftflow_stream_get_shape(&description->stream, &shape) != FFTFLOW_OK)
        return false;

    const fftflow_axis time = {"time", "s", (uint64_t)description->shape[0],
                               ffl_ratio_value(shape.start), ffl_ratio_value(shape.period)};
    json_t *list = json_array();
    bool ok =
        ffl_json_set(root, "axes", list) && json_array_append_new(list, describe_axis(&time)) == 0;

    for (uint64_t i = 0; ok && i < shape.axis_count; i++)
        ok = json_array_append_new(list, describe_axis(&shape.axes[i])) == 0;
    return ok && ffl_json_set(root, "quantity", json_string(shape.quantity)) &&
           ffl_json_set(root, "unit", json_string(shape.unit)) &&
           (!description->channel_names || set_channel_names(root, description));
}

static bool set_averaging(json_t *root, const fftflow_stream *stream)
{
    const uint64_t average = stream->average == FFTFLOW_UNKNOWN ? 0 : stream->average;

    return ffl_json_set(root, "average", json_integer((json_int_t)average)) &&
           (!ffl_stream_has_pairs(stream) ||
            ffl_json_set(root, "reference", json_integer((json_int_t)stream->reference))) &&
           ffl_json_set(root, "centred", json_boolean(stream->centred)) &&
           ffl_json_set(root, "scaling", json_string(fftflow_scaling_name(stream->scaling)));
}

fftflow_status ffl_description_write(ffl_output *output, const ffl_description *description)
{
    const fftflow_stream *stream = &description->stream;
    const json_int_t mask = (json_int_t)(description->channel_mask & UINT32_MAX);
    const array_kind kind = kind_of(stream);
    json_t *root = json_object();
    const bool ok =
        root && ffl_json_set(root, "format", json_string(FORMAT_NAME)) &&
        ffl_json_set(root, "version", json_integer(version_of(stream))) &&
        ffl_json_set(root, "kind", json_string(kind_names[kind])) && set_shape(root, description) &&
        (stream->rate == 0 || ffl_json_set(root, "rate", ffl_json_number(stream->rate))) &&
        (stream->centre_frequency == 0 ||
         ffl_json_set(root, "centre_frequency", ffl_json_number(stream->centre_frequency))) &&
        ffl_json_set(root, "iq", json_boolean(stream->iq)) &&
        (mask == 0 || ffl_json_set(root, "channel_mask", json_integer(mask))) &&
        (kind == KIND_SIGNAL || set_spectrum(root, description)) &&
        (kind < KIND_PSD || set_averaging(root, stream)) &&
        (version_of(stream) == 1 || set_axes(root, description));
    const fftflow_status status = ok ? ffl_json_write(output, root) : FFL_OUT_OF_MEMORY();

    json_decref(root);
    return status;
}
