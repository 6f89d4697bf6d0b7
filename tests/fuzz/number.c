/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Numbers are read as strtod() reads them, and written so that it gives them back. */
#include "io/table/number.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "harness.h"
#include "io/table/charconv.h"

static void check_writing(double value)
{
    char text[FFL_MAX_NUMBER_SIZE];

    *ffl_format_number(text, value, false) = '\0';
    require(isnan(value) || strtod(text, NULL) == value);
    *ffl_format_number(text, (float)value, true) = '\0';
    require(isnan(value) || (float)strtod(text, NULL) == (float)value);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = calloc(1, size + 1);
    fftflow_array *list = NULL;
    double value = 0;

    if (!text)
        return 0;
    memcpy(text, data, size);
    if (ffl_parse_number(text, &value) == FFTFLOW_OK && !strpbrk(text, "dD"))
        require(value == strtod(text, NULL));
    check_writing(value);
    check_writing(*(double *)memcpy(&value, data, size < sizeof value ? size : sizeof value));
    ffl_parse_number_list("list", text, &list);
    fftflow_array_unref(list);
    free(text);
    return 0;
}
