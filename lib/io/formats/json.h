/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* JSON files, through Jansson. */
#ifndef FFL_IO_FORMATS_JSON_H
#define FFL_IO_FORMATS_JSON_H

#include <jansson.h>

#include "base/error.h"
#include "io/bytes/output.h"

/* Reads a file of at most `max_size` bytes that holds one object. */
fftflow_status ffl_json_load(const char *path, int64_t max_size, json_t **object);

fftflow_status ffl_json_write(ffl_output *output, const json_t *object);

/* An integer where `value` is whole, since 48000.0 upsets some readers. */
json_t *ffl_json_number(double value);

/* Takes `value`, which is NULL where memory ran out. */
static inline bool ffl_json_set(json_t *object, const char *key, json_t *value)
{
    return json_object_set_new(object, key, value) == 0;
}

#define FFL_JSON_REFUSE(path, key)                                                                 \
    FFL_FAIL(FFTFLOW_ERROR_DATA, "%s: \"%s\" is missing or has a wrong value", path, key)

#endif
