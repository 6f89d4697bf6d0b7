/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "io/formats/joins.h"

#include <string.h>

#include "base/error.h"
#include "base/util.h"

#define MARK_SIZE 8 /* too many bytes for samples to match by chance */
#define PIECE_SIZE (256 * FFL_KIB)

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

fftflow_status ffl_find_join(ffl_input *input, int64_t *start)
{
    uint8_t mark[MARK_SIZE];

    *start = input->size;
    FFL_TRY(ffl_input_peek_at(input, 0, FFL_KIB));
    if (input->ahead_size < MARK_SIZE || !runs_to_end(input))
        return FFTFLOW_OK;
    memcpy(mark, input->ahead, MARK_SIZE);
    for (int64_t at = MARK_SIZE; at < input->size; at += PIECE_SIZE) {
        FFL_TRY(ffl_input_peek_at(input, at, PIECE_SIZE + MARK_SIZE));

        const uint8_t *found = memmem(input->ahead, input->ahead_size, mark, MARK_SIZE);
        if (found) {
            *start = at + (found - input->ahead);
            break;
        }
    }
    return FFTFLOW_OK;
}
