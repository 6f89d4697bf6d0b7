/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "io/formats/npy_header.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/util.h"
#include "io/ascii.h"
#include "io/bytes/endian.h"

#define MAGIC "\x93NUMPY"
#define MAGIC_SIZE 6
#define MAX_HEADER_SIZE 65536
#define MAX_ELEMENTS 0x1p48

#define REFUSE(name, format, ...) FFL_FAIL(FFTFLOW_ERROR_DATA, "%s: " format, name, ##__VA_ARGS__)

static const struct {
    const char *code;
    ffl_encoding encoding;
} types[] = {
    {"u1", {FFTFLOW_U8}},
    {"i1", {FFTFLOW_S8}},
    {"i2", {FFTFLOW_S16}},
    {"i4", {FFTFLOW_S32}},
    {"f4", {FFTFLOW_F32}},
    {"f8", {FFTFLOW_F64}},
    {"c8", {FFTFLOW_F32, .is_complex = true}},
    {"c16", {FFTFLOW_F64, .is_complex = true}},
    {"u2", {FFTFLOW_S16, .storage = FFL_STORED_UNSIGNED}},
    {"u4", {FFTFLOW_S32, .storage = FFL_STORED_UNSIGNED}},
    {"f2", {FFTFLOW_F32, .storage = FFL_STORED_HALF}},
    {"b1", {FFTFLOW_F32, .storage = FFL_STORED_BOOL}},
    {"i8", {FFTFLOW_F64, .storage = FFL_STORED_INT64}},
    {"u8", {FFTFLOW_F64, .storage = FFL_STORED_UINT64}},
};

bool ffl_is_npy(const uint8_t *start, size_t size)
{
    return size >= MAGIC_SIZE && memcmp(start, MAGIC, MAGIC_SIZE) == 0;
}

static const char *skip_spaces(const char *at)
{
    return at + strspn(at, FFL_SPACES);
}

/* Where the value of `key` starts in a Python dictionary, or "". */
static const char *find_value(const char *text, const char *key)
{
    const char *at = strstr(text, key);

    if (!at || (at[strlen(key)] != '\'' && at[strlen(key)] != '"'))
        return "";
    at = skip_spaces(at + strlen(key) + 1);
    return *at == ':' ? skip_spaces(at + 1) : "";
}

static fftflow_status parse_type(const char *name, const char *at, ffl_encoding *encoding)
{
    if (*at == '[')
        return REFUSE(name, "the array holds records, not plain numbers");
    if (*at != '\'' && *at != '"')
        return REFUSE(name, "the .npy header gives no type");

    const char order = *++at;
    const char *code = at + (order && strchr("<>|=", order));
    const size_t length = strcspn(code, "'\"");
    for (size_t i = 0; i < FFL_COUNT(types); i++) {
        if (strlen(types[i].code) == length && strncmp(code, types[i].code, length) == 0) {
            *encoding = types[i].encoding;
            encoding->is_big_endian = order == '>' || (order != '<' && FFL_HOST_IS_BIG_ENDIAN);
            return FFTFLOW_OK;
        }
    }
    return REFUSE(name, "arrays of the type '%.*s' cannot be read: save it as float32 or float64",
                  (int)ffl_min((int64_t)strcspn(at, "'\""), 20), at);
}

static fftflow_status parse_shape(const char *name, const char *at, ffl_npy_header *header)
{
    double elements = 1;

    if (*at != '(')
        return REFUSE(name, "the .npy header gives no shape");
    for (at = skip_spaces(at + 1); *at != ')'; at = skip_spaces(at + (*at == ','))) {
        char *end = NULL;

        if (!ffl_is_digit(*at))
            return REFUSE(name, "the shape in the .npy header is damaged");
        if (header->rank == FFL_NPY_MAX_RANK)
            return REFUSE(name, "the array has more than %d dimensions", FFL_NPY_MAX_RANK);

        const int64_t size = strtoll(at, &end, 10);
        if (size == 0 && header->rank > 0)
            return REFUSE(name, "the array has no columns");
        elements *= (double)ffl_max(size, 1);
        header->shape[header->rank++] = size;
        at = skip_spaces(end + (*end == 'L')); /* as Python 2 wrote */
    }
    if (elements > MAX_ELEMENTS)
        return REFUSE(name, "the .npy header claims an impossible size, %.3g values", elements);
    if (header->rank == 0)
        header->shape[header->rank++] = 1;
    return FFTFLOW_OK;
}

static fftflow_status parse_dictionary(const char *name, const char *text, ffl_npy_header *header)
{
    const char *order = find_value(text, "fortran_order");

    FFL_TRY(parse_type(name, find_value(text, "descr"), &header->encoding));
    FFL_TRY(parse_shape(name, find_value(text, "shape"), header));
    if (!ffl_starts_with(order, "true") && !ffl_starts_with(order, "false"))
        return REFUSE(name, "the .npy header gives no order");
    header->is_column_major = ffl_starts_with(order, "true") && header->rank > 1;
    return FFTFLOW_OK;
}

fftflow_status ffl_npy_read_header(ffl_input *input, ffl_npy_header *header)
{
    *header = (ffl_npy_header){0};
    FFL_TRY(ffl_input_peek(input, 12));
    if (input->ahead_size < 12)
        return REFUSE(input->name, "the file ends within its .npy header");

    const int version = input->ahead[MAGIC_SIZE];
    const size_t start = version == 1 ? 10 : 12;
    const size_t size =
        version == 1 ? ffl_get_le16(input->ahead + 8) : ffl_get_le32(input->ahead + 8);
    if (version < 1 || version > 3)
        return REFUSE(input->name, "version %d of the .npy format is not known", version);
    if (size > MAX_HEADER_SIZE)
        return REFUSE(input->name, "the .npy header claims %zu bytes; the limit is %d", size,
                      MAX_HEADER_SIZE);
    FFL_TRY(ffl_input_peek(input, start + size));
    if (input->ahead_size < start + size)
        return REFUSE(input->name, "the file ends within its .npy header");

    char *text = strndup((const char *)input->ahead + start, size);
    if (!text)
        return FFL_OUT_OF_MEMORY();
    const fftflow_status status = parse_dictionary(input->name, text, header);
    free(text);
    return status == FFTFLOW_OK ? ffl_input_skip(input, (int64_t)(start + size)) : status;
}

void ffl_npy_format_header(const ffl_npy_header *header, char bytes[FFL_NPY_HEADER_SIZE])
{
    static const char start[10] = {'\x93', 'N', 'U', 'M', 'P', 'Y', 1, 0, FFL_NPY_HEADER_SIZE - 10,
                                   0};
    char shape[FFL_NPY_HEADER_SIZE] = "";
    size_t type = 0;
    size_t used = 0;

    while (types[type].encoding.format != header->encoding.format ||
           types[type].encoding.is_complex != header->encoding.is_complex)
        type++;
    for (int i = 0; i < header->rank; i++)
        used += (size_t)snprintf(shape + used, sizeof shape - used, "%s%" PRId64 "%s",
                                 i ? ", " : "", header->shape[i], header->rank == 1 ? "," : "");
    memcpy(bytes, start, sizeof start);
    used = sizeof start;
    used += (size_t)snprintf(bytes + used, FFL_NPY_HEADER_SIZE - used,
                             "{'descr': '%c%.3s', 'fortran_order': False, 'shape': (%.56s), }",
                             ffl_encoding_size(&header->encoding) == 1 ? '|' : '<',
                             types[type].code, shape);
    memset(bytes + used, ' ', FFL_NPY_HEADER_SIZE - used);
    bytes[FFL_NPY_HEADER_SIZE - 1] = '\n';
}
