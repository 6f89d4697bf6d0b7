/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "io/formats/joins.h"

#include <string.h>

#include "base/error.h"
#include "base/util.h"
#include "io/formats/chunks.h"

#define AU_LENGTH 8 /* in its header */

static bool runs_to_end(const ffl_input *input)
{
    static const char *const magics[] = {" paf",     "fap ",       "PVF1\n",
                                         "\x64\xa3", "MATLAB 5.0", "Creative Voice File"};

    for (size_t i = 0; i < FFL_COUNT(magics); i++) {
        if (ffl_input_has(input, 0, magics[i]))
            return true;
    }
    return ffl_input_has(input, 2, "\xa3\x64"); /* IRCAM's other byte order */
}

/* From one `mark` to the next, or to the end. */
static fftflow_status pass_file(ffl_input *input, const uint8_t mark[FFL_MARK_SIZE])
{
    for (size_t passed = FFL_MARK_SIZE;; passed = input->ahead_size - (FFL_MARK_SIZE - 1)) {
        FFL_TRY(ffl_input_skip(input, (int64_t)passed));
        FFL_TRY(ffl_input_peek(input, FFL_MARK_SIZE));
        if (input->ahead_size < FFL_MARK_SIZE)
            return ffl_input_skip(input, (int64_t)input->ahead_size);

        const uint8_t *found = memmem(input->ahead, input->ahead_size, mark, FFL_MARK_SIZE);
        if (found)
            return ffl_input_skip(input, found - input->ahead);
    }
}

fftflow_status ffl_find_join(ffl_input *input, int64_t *start)
{
    uint8_t mark[FFL_MARK_SIZE];

    *start = input->size;
    FFL_TRY(ffl_input_peek_at(input, 0, FFL_KIB));
    if (input->ahead_size < FFL_MARK_SIZE || !runs_to_end(input))
        return FFTFLOW_OK;
    memcpy(mark, input->ahead, FFL_MARK_SIZE);
    FFL_TRY(pass_file(input, mark));
    *start = input->position;
    return FFTFLOW_OK;
}

fftflow_status ffl_find_piped_parts(ffl_input *input, ffl_buffer *ends)
{
    uint8_t mark[FFL_MARK_SIZE];
    bool lacks_length = false;

    FFL_TRY(ffl_chunks_lack_length(input, &lacks_length));
    FFL_TRY(ffl_input_peek_at(input, 0, FFL_KIB));
    lacks_length |=
        ffl_input_has(input, 0, ".snd") && ffl_input_has(input, AU_LENGTH, "\xff\xff\xff\xff");
    if (!lacks_length || input->ahead_size < FFL_MARK_SIZE)
        return FFTFLOW_OK;
    memcpy(mark, input->ahead, FFL_MARK_SIZE);
    while (input->ahead_size > 0) {
        FFL_TRY(pass_file(input, mark));
        if (ends->size > 0 || input->ahead_size > 0)
            FFL_TRY(ffl_buffer_append(ends, &input->position, sizeof input->position));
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
