/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "jobs/selection.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define READ_SIZE ((size_t)256 * 1024)

static uint64_t take_number(const char **text)
{
    char *end = NULL;

    if (!isdigit((unsigned char)**text))
        return 0;
    const uint64_t number = strtoull(*text, &end, 10);
    *text = end;
    return number;
}

bool selection_parse(const char *text, uint64_t most, uint32_t channels[FIGURE_MAX_PANELS],
                     uint64_t *count)
{
    for (*count = 0;; text++) {
        const uint64_t first = take_number(&text);
        uint64_t last = first;

        if (*text == '-') {
            text++;
            last = take_number(&text);
        }
        if (first < 1 || last < first || last > most || last - first >= FIGURE_MAX_PANELS - *count)
            return false;
        for (uint64_t channel = first; channel <= last; channel++)
            channels[(*count)++] = (uint32_t)channel - 1;
        if (*text != ',')
            return *text == '\0';
    }
}

bool selection_init(struct selection *selection, fftflow_reader *reader, const char *text,
                    const char *name, struct failure *failure)
{
    const fftflow_stream *whole = &fftflow_reader_get_info(reader)->stream;

    *selection = (struct selection){reader, *fftflow_reader_get_info(reader)};
    for (uint32_t i = 0; i < FIGURE_MAX_PANELS; i++)
        selection->channels[i] = i;
    if (!text)
        return true;
    if (!selection_parse(text, whole->channels, selection->channels,
                         &selection->info.stream.channels))
        return failure_set(failure, FFTFLOW_ERROR_DATA,
                           "%s: --select %s goes past its %" PRIu64 " channel%s", name, text,
                           whole->channels, whole->channels == 1 ? "" : "s");
    selection->room = READ_SIZE / fftflow_stream_frame_size(whole) + 1;
    selection->whole_frames = calloc(selection->room, fftflow_stream_frame_size(whole));
    return selection->whole_frames || failure_out_of_memory(failure);
}

void selection_clear(struct selection *selection)
{
    free(selection->whole_frames);
    selection->whole_frames = NULL;
}

fftflow_status selection_read(struct selection *selection, void *data, uint64_t room,
                              uint64_t *frames)
{
    if (!selection->whole_frames)
        return fftflow_reader_read(selection->reader, data, room, frames);

    const fftflow_stream *whole = &fftflow_reader_get_info(selection->reader)->stream;
    const size_t frame_size = fftflow_stream_frame_size(whole);
    const size_t size = frame_size / whole->channels;
    const fftflow_status status =
        fftflow_reader_read(selection->reader, selection->whole_frames,
                            room < selection->room ? room : selection->room, frames);
    const char *from = selection->whole_frames;
    char *to = data;

    for (uint64_t frame = 0; status == FFTFLOW_OK && frame < *frames; frame++, from += frame_size)
        for (uint64_t i = 0; i < selection->info.stream.channels; i++, to += size)
            memcpy(to, from + selection->channels[i] * size, size);
    return status;
}
