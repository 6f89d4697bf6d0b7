/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "io/formats/chunks.h"

#include <string.h>

#include "base/error.h"
#include "base/util.h"
#include "io/bytes/endian.h"

#define MAX_HEADER_SIZE 24
#define FORM_TYPE 8       /* where it is */
#define EMPTY_ASF_DATA 50 /* what is written to a pipe */

typedef struct chunk_layout {
    const char *magic;   /* at `id_at` */
    const char *samples; /* the chunk that holds them */
    int first, id_at, size_at, header_size, alignment;
    bool is_big_endian, counts_header, has_guids;
    const char *form; /* the type, where two layouts share their magic */
} chunk_layout;

static const chunk_layout layouts[] = {
    {"FORM", "BODY", 12, 0, 4, 8, 2, true, .form = "8SVX"},
    {"FORM", "BODY", 12, 0, 4, 8, 2, true, .form = "16SV"},
    {"FORM", "SSND", 12, 0, 4, 8, 2, true},
    {"RIFF", "data", 12, 0, 4, 8, 2, false},
    {"RIFX", "data", 12, 0, 4, 8, 2, true},
    {"caff", "data", 8, 0, 4, 12, 1, true},
    {"riff", "data", 40, 0, 16, 24, 8, false, true},
    {"ftyp", "moov", 0, 4, 0, 8, 1, true, true},
    {"\x30\x26\xb2\x75", "\x36\x26\xb2\x75", 0, 0, 16, 24, 1, false, true, true},
};

bool ffl_is_chunk_id(const uint8_t *id)
{
    for (int i = 0; i < 4; i++) {
        if (id[i] < ' ' || id[i] > '~')
            return false;
    }
    return true;
}

/* With its header. */
static uint64_t whole_size(const chunk_layout *layout, const ffl_input *input)
{
    const uint8_t *field = input->ahead + layout->size_at;
    const int width = layout->id_at ? 4 : layout->header_size - layout->size_at;
    const uint64_t size = layout->is_big_endian ? ffl_get_be(field, width)
                          : width == 4          ? ffl_get_le32(field)
                                                : ffl_get_le64(field);

    /* In MP4, 0 runs to the end, and 1 says that 64 bits follow. */
    if (layout->id_at && size <= 1)
        return size == 1 && input->ahead_size >= 16 ? ffl_get_be(field + 8, 8) : UINT64_MAX;
    return layout->counts_header || size > INT64_MAX ? size : size + (uint64_t)layout->header_size;
}

static fftflow_status pass_chunks(const chunk_layout *layout, ffl_input *input, int64_t start,
                                  int64_t limit, ffl_chunks_extent *extent)
{
    int64_t *end = &extent->end;
    bool has_samples = false;

    for (*end = start + layout->first; *end < limit;) {
        FFL_TRY(ffl_input_peek_at(input, *end, MAX_HEADER_SIZE));
        if (input->ahead_size < (size_t)layout->header_size ||
            !(layout->has_guids || ffl_is_chunk_id(input->ahead + layout->id_at)))
            break;

        const size_t id = (size_t)layout->id_at;
        const bool is_samples = ffl_input_has(input, id, layout->samples);
        const bool holds_samples = is_samples || ffl_input_has(input, id, "mdat");
        const uint64_t size = whole_size(layout, input);
        const bool overruns = size > (uint64_t)(limit - *end);
        if (is_samples && !has_samples)
            extent->samples = *end;
        if (is_samples && !has_samples && !overruns && size > (uint64_t)layout->header_size)
            extent->samples_end = *end + (int64_t)size;
        if (size < (uint64_t)layout->header_size || (is_samples && has_samples) ||
            (*end > start && ffl_input_has(input, id, layout->magic)))
            break;
        if (size >= FFL_LEAST_PLACEHOLDER
                ? overruns && holds_samples
                : layout->has_guids && is_samples && size == EMPTY_ASF_DATA) {
            *end = limit;
            break;
        }
        if (overruns) {
            *end += holds_samples ? (int64_t)size : 0;
            break;
        }
        has_samples |= is_samples;
        *end += ffl_round_up((int64_t)size, layout->alignment);
    }
    return FFTFLOW_OK;
}

fftflow_status ffl_chunks_measure(ffl_input *input, int64_t start, int64_t limit,
                                  ffl_chunks_extent *extent)
{
    *extent = (ffl_chunks_extent){0};
    FFL_TRY(ffl_input_peek_at(input, start, MAX_HEADER_SIZE));
    for (size_t i = 0; i < FFL_COUNT(layouts); i++) {
        if (ffl_input_has(input, (size_t)layouts[i].id_at, layouts[i].magic) &&
            (!layouts[i].form || ffl_input_has(input, FORM_TYPE, layouts[i].form)))
            return pass_chunks(&layouts[i], input, start, limit, extent);
    }
    return FFTFLOW_OK;
}
