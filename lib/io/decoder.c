/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "io/decoder.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define PIPE_PATIENCE 1000 /* ms */

void *ffl_reader_attach(fftflow_reader *reader, const ffl_decoder *decoder, size_t state_size)
{
    reader->decoder = decoder;
    reader->state = calloc(1, state_size);
    return reader->state;
}

void ffl_reader_warn_truncated(fftflow_reader *reader, int64_t promised, int64_t found)
{
    FFL_WARN_INCOMPLETE(
        reader, "the file is cut short: its header gives %" PRId64 " frames, but it holds %" PRId64,
        promised, found);
}

void ffl_reader_warn_unread(fftflow_reader *reader, int64_t size)
{
    char count[24] = "more";

    if (size >= 0)
        snprintf(count, sizeof count, "%" PRId64, size);
    FFL_WARN_INCOMPLETE(reader,
                        "%s bytes after the samples that its header gives were not read: the "
                        "header may be out of date, or files may have been joined",
                        count);
}

fftflow_status ffl_reader_has_more(fftflow_reader *reader, bool *has_more)
{
    ffl_input *input = reader->input;

    if (input->ahead_size == 0 && ffl_input_wait(input, PIPE_PATIENCE))
        FFL_TRY(ffl_input_peek(input, 1));
    *has_more = input->ahead_size > 0;
    return FFTFLOW_OK;
}

fftflow_status ffl_reader_report_rest(fftflow_reader *reader)
{
    const ffl_input *input = reader->input;
    bool has_more = false;

    FFL_TRY(ffl_reader_has_more(reader, &has_more));
    if (has_more)
        ffl_reader_warn_unread(reader, input->is_seekable ? input->size - input->position : -1);
    return FFTFLOW_OK;
}
