/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "io/formats/json.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/util.h"
#include "io/bytes/input.h"

#define MAX_DEPTH 64

/* Jansson recurses, and its own limit is too deep for a small thread's stack. */
static bool is_too_deep(const char *text, size_t size)
{
    int64_t depth = 0;
    bool in_string = false;

    for (size_t i = 0; i < size && depth <= MAX_DEPTH; i++) {
        if (text[i] == '"')
            in_string = !in_string;
        else if (in_string)
            i += text[i] == '\\';
        else
            depth += (text[i] == '[' || text[i] == '{') - (text[i] == ']' || text[i] == '}');
    }
    return depth > MAX_DEPTH;
}

static fftflow_status parse(ffl_input *input, int64_t max_size, json_t **object)
{
    json_error_t error;

    if (input->size <= max_size)
        FFL_TRY(ffl_input_peek(input, (size_t)max_size + 1));
    if (ffl_max(input->size, (int64_t)input->ahead_size) > max_size)
        return FFL_FAIL(FFTFLOW_ERROR_DATA, "%s: the file is over the limit of %" PRId64 " MiB",
                        input->name, max_size / FFL_MIB);
    if (input->ahead_size >= 3 && memcmp(input->ahead, "\xef\xbb\xbf", 3) == 0)
        FFL_TRY(ffl_input_skip(input, 3));

    const char *text = (const char *)input->ahead;
    if (is_too_deep(text, input->ahead_size))
        return FFL_FAIL(FFTFLOW_ERROR_DATA, "%s: the JSON is nested more than %d deep", input->name,
                        MAX_DEPTH);
    *object = json_loadb(text, input->ahead_size, 0, &error);
    if (!*object && (!error.text[0] || json_error_code(&error) == json_error_out_of_memory))
        return FFL_OUT_OF_MEMORY();
    if (!*object)
        return FFL_FAIL(FFTFLOW_ERROR_DATA, "%s: line %d: %s", input->name, error.line, error.text);
    if (json_is_object(*object))
        return FFTFLOW_OK;
    json_decref(*object);
    *object = NULL;
    return FFL_FAIL(FFTFLOW_ERROR_DATA, "%s: the JSON is not an object", input->name);
}

fftflow_status ffl_json_load(const char *path, int64_t max_size, json_t **object)
{
    ffl_input *input = NULL;

    *object = NULL;
    FFL_TRY(ffl_input_open(path, &input));

    const fftflow_status status = parse(input, max_size, object);
    ffl_input_close(input);
    return status;
}

fftflow_status ffl_json_write(ffl_output *output, const json_t *object)
{
    const size_t flags = JSON_INDENT(2) | JSON_PRESERVE_ORDER;
    const size_t size = json_dumpb(object, NULL, 0, flags);
    char *text = size ? malloc(size + 1) : NULL;

    if (!text || json_dumpb(object, text, size, flags) != size) {
        free(text);
        return FFL_OUT_OF_MEMORY();
    }
    text[size] = '\n';

    const fftflow_status status = ffl_output_write(output, text, size + 1);
    free(text);
    return status;
}

json_t *ffl_json_number(double value)
{
    return value == floor(value) && fabs(value) < 0x1p53 ? json_integer((json_int_t)value)
                                                         : json_real(value);
}
