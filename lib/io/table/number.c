/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "io/table/number.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/error.h"
#include "base/util.h"
#include "io/ascii.h"
#include "io/table/charconv.h"

/* Returns what follows the number and its blanks, or NULL. */
static const char *scan_finite(const char *text, const char *last, double *value)
{
    const char *end = ffl_scan_number(text + strspn(text, FFL_SPACES), last, '.', value);

    return end && isfinite(*value) ? end + strspn(end, FFL_SPACES) : NULL;
}

fftflow_status ffl_parse_number(const char *text, double *value)
{
    double number = 0;
    const char *end = scan_finite(text, text + strlen(text), &number);

    if (!end || *end)
        return FFL_FAIL(FFTFLOW_ERROR_INVALID, "\"%.60s\" is not a number", text);
    *value = number;
    return FFTFLOW_OK;
}

fftflow_status ffl_parse_number_list(const char *name, const char *text, fftflow_array **array)
{
    fftflow_array_info info = {.format = FFTFLOW_F64, .shape = {1}, .name = name};
    const char *last = text + strlen(text);

    *array = NULL;
    for (const char *at = text; *at; at++)
        info.shape[0] += *at == ',';

    double *values = malloc(info.shape[0] * sizeof *values);
    if (!values)
        return FFL_OUT_OF_MEMORY();
    for (uint64_t i = 0; i < info.shape[0]; i++) {
        const char *end = scan_finite(text, last, &values[i]);
        if (!end || (*end && *end != ',')) {
            free(values);
            return FFL_FAIL(FFTFLOW_ERROR_INVALID,
                            "%s: value %" PRIu64 ", \"%.*s\", is not a number", name, i + 1,
                            (int)ffl_min((int64_t)strcspn(text, ","), 60), text);
        }
        text = end + 1;
    }
    return ffl_array_adopt(&info, values, array);
}
