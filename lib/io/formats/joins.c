/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "io/formats/joins.h"

#include <string.h>

#include "base/error.h"
#include "base/util.h"
#include "io/bytes/endian.h"
#include "io/formats/chunks.h"

#define HEADER_SIZE 16 /* as much as is compared */
#define MAGIC_SIZE 4   /* and this much never differs */
#define AU_OFFSET 4    /* in its header */
#define AU_LENGTH 8

typedef struct header_kind {
    size_t at;
    const char *magic;
    const char *mask;       /* an x for each byte that a later header shares: never a size */
    bool has_parts;         /* or else only the first is read */
    const char *other_mask; /* that will do as well, or NULL */
} header_kind;

static const header_kind kinds[] = {
    {8, "AIF", "xxxx....xxx", true},
    {0, ".snd", "xxxxxx......xxx", true},
    {0, "caff", "xxxxxxxx", true},
    {0, "riff", "xxxxxxxx", true},
    {0, " paf", "xxxxxxxx"},
    {0, "fap ", "xxxxxxxx"},
    {0, "PVF1\n", "xxxxx.x"},
    /* IRCAM, in each byte order. Its magic alone is a likely sample, so the rate or the type must
       repeat. */
    {0, "\x64\xa3", "xxxxxxxx", false, "xxxx.....xx.xxxx"},
    {2, "\xa3\x64", "xxxxxxxx", false, "xxxx.....xx.xxxx"},
    {0, "MATLAB 5.0", "xxxxxxxx"},
    {0, "Creative Voice File", "xxxxxxxx"},
};

typedef struct first_header {
    const header_kind *kind; /* NULL for any other format */
    uint8_t bytes[HEADER_SIZE];
} first_header;

static fftflow_status read_first(ffl_input *input, bool has_parts, first_header *first)
{
    first->kind = NULL;
    FFL_TRY(ffl_input_peek_at(input, 0, FFL_KIB));
    for (size_t i = 0; i < FFL_COUNT(kinds) && input->ahead_size >= HEADER_SIZE; i++) {
        if (kinds[i].has_parts == has_parts && ffl_input_has(input, kinds[i].at, kinds[i].magic)) {
            first->kind = &kinds[i];
            memcpy(first->bytes, input->ahead, HEADER_SIZE);
        }
    }
    return FFTFLOW_OK;
}

static bool shares(const first_header *first, const uint8_t *bytes, const char *mask)
{
    for (size_t i = 0; mask[i]; i++) {
        if (mask[i] == 'x' && bytes[i] != first->bytes[i])
            return false;
    }
    return true;
}

static bool is_like(const first_header *first, const uint8_t *bytes)
{
    const header_kind *kind = first->kind;

    return shares(first, bytes, kind->mask) ||
           (kind->other_mask && shares(first, bytes, kind->other_mask));
}

/* Moves `*at` on to the next header, or to the end. */
static fftflow_status find_header(ffl_input *input, const first_header *first, int64_t *at)
{
    FFL_TRY(ffl_input_peek_at(input, *at, HEADER_SIZE));
    while (input->ahead_size >= HEADER_SIZE && !is_like(first, input->ahead)) {
        const uint8_t *found =
            memmem(input->ahead + 1, input->ahead_size - 1, first->bytes, MAGIC_SIZE);

        FFL_TRY(ffl_input_skip(input, found ? found - input->ahead
                                            : (int64_t)input->ahead_size - (MAGIC_SIZE - 1)));
        FFL_TRY(ffl_input_peek(input, HEADER_SIZE));
    }
    *at = input->ahead_size >= HEADER_SIZE ? input->position : input->size;
    return FFTFLOW_OK;
}

fftflow_status ffl_find_join(ffl_input *input, int64_t *start)
{
    first_header first;

    FFL_TRY(read_first(input, false, &first));
    *start = first.kind ? HEADER_SIZE : input->size;
    return first.kind ? find_header(input, &first, start) : FFTFLOW_OK;
}

/* Moves `*at` past its header, and past the samples too if their length holds. */
static fftflow_status pass_stated_length(ffl_input *input, const first_header *first, int64_t *at)
{
    ffl_chunks_extent chunks;

    FFL_TRY(ffl_chunks_measure(input, *at, input->size, &chunks));
    FFL_TRY(ffl_input_peek_at(input, *at, HEADER_SIZE));

    int64_t end = chunks.samples_end;
    if (ffl_input_has(input, 0, ".snd") && input->ahead_size >= HEADER_SIZE &&
        !ffl_input_has(input, AU_LENGTH, "\xff\xff\xff\xff"))
        end = *at + (int64_t)(ffl_get_be(input->ahead + AU_OFFSET, 4) +
                              ffl_get_be(input->ahead + AU_LENGTH, 4));
    /* In a pipe, SoX ends a CAF with a header that has the length, but not the samples. */
    if (ffl_input_has(input, 0, "caff") && chunks.samples) {
        FFL_TRY(ffl_input_peek_at(input, chunks.samples + FFL_CAF_SAMPLES, HEADER_SIZE));
        end = input->ahead_size >= HEADER_SIZE && is_like(first, input->ahead) ? 0 : end;
    }
    *at = ffl_max(*at + HEADER_SIZE, end <= input->size ? end : 0);
    return FFTFLOW_OK;
}

fftflow_status ffl_find_parts(ffl_input *input, ffl_buffer *ends)
{
    first_header first;

    FFL_TRY(read_first(input, true, &first));
    for (int64_t at = 0; first.kind && at < input->size;) {
        FFL_TRY(pass_stated_length(input, &first, &at));
        FFL_TRY(find_header(input, &first, &at));
        if (ends->size > 0 || at < input->size)
            FFL_TRY(ffl_buffer_append(ends, &at, sizeof at));
    }
    return FFTFLOW_OK;
}

const uint8_t *ffl_watch_for_join(ffl_join_watch *watch, const uint8_t *bytes, size_t size)
{
    const size_t taken = size < sizeof watch->last ? size : sizeof watch->last;
    uint8_t seam[2 * sizeof watch->last];

    memcpy(mempcpy(seam, watch->last, sizeof watch->last), bytes, taken);
    memcpy(watch->last, size > taken ? bytes + size - taken : seam + taken, sizeof watch->last);
    if (memmem(seam, sizeof watch->last + taken, watch->mark, FFL_MARK_SIZE))
        return bytes;
    return memmem(bytes, size, watch->mark, FFL_MARK_SIZE);
}
