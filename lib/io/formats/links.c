/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "io/formats/links.h"

#include <inttypes.h>

#include "base/stream.h"
#include "io/bytes/system.h"

ffl_link *ffl_link_at(const ffl_links *links, size_t index)
{
    return index < links->all.size / sizeof(ffl_link) ? (ffl_link *)links->all.data + index : NULL;
}

fftflow_status ffl_links_open(fftflow_reader *reader, size_t index)
{
    ffl_links *links = reader->state;

    links->current = *ffl_link_at(links, index);
    links->offset = links->frame = 0;

    const fftflow_status status = links->codec->open(reader);
    links->is_open = status == FFTFLOW_OK;
    links->next = index + links->is_open;
    return status;
}

int64_t ffl_link_read_bytes(ffl_links *links, void *data, int64_t size)
{
    const int64_t position = links->current.start + links->offset;
    size_t got = 0;

    size = ffl_min(size, links->current.end - position);
    if (size <= 0)
        return 0;
    ffl_input_seek(links->input, position);
    if (ffl_input_read(links->input, data, (size_t)size, 1, &got) != FFTFLOW_OK)
        links->cause = errno ? errno : EIO;
    links->offset += (int64_t)got;
    return (int64_t)got;
}

int64_t ffl_link_seek_bytes(ffl_links *links, int64_t offset, int whence)
{
    const int64_t target =
        ffl_seek_target(offset, whence, links->offset, links->current.end - links->current.start);

    if (target >= 0)
        links->offset = target;
    return target;
}

fftflow_status ffl_links_check_input(const ffl_links *links)
{
    errno = links->cause;
    return errno ? FFL_FAIL_SYSTEM(links->input->name, "read") : FFTFLOW_OK;
}

fftflow_status ffl_links_check_format(const fftflow_reader *reader, fftflow_format format,
                                      int channels, int rate)
{
    const ffl_links *links = reader->state;
    const fftflow_stream *stream = &reader->info.stream;
    const int64_t wanted = ffl_stream_frame_values(stream);

    if (channels == wanted && rate == stream->rate && format == stream->format)
        return FFTFLOW_OK;
    return FFL_REFUSE(reader,
                      "the file joins unlike streams: %d channels of %s at %g Hz, and from byte "
                      "%" PRId64 ", %d of %s at %d Hz. Convert it with ffmpeg first",
                      (int)wanted, fftflow_format_name(stream->format), stream->rate,
                      links->current.start, channels, fftflow_format_name(format), rate);
}

fftflow_status ffl_links_read(fftflow_reader *reader, void *data, int64_t room, int64_t *frames)
{
    ffl_links *links = reader->state;
    const int64_t frame_size = (int64_t)fftflow_stream_frame_size(&reader->info.stream);

    for (*frames = 0; *frames < room && (links->is_open || ffl_link_at(links, links->next));) {
        if (!links->is_open)
            FFL_TRY(ffl_links_open(reader, links->next));

        uint8_t *to = (uint8_t *)data + *frames * frame_size;
        const int64_t left =
            links->current.frames < 0 ? INT64_MAX : links->current.frames - links->frame;
        const int64_t wanted = ffl_min(ffl_min(room - *frames, left), FFL_MIB);
        const int64_t got = wanted > 0 ? links->codec->read(reader, to, wanted) : 0;

        FFL_TRY(ffl_links_check_input(links));
        *frames += got;
        links->frame += got;
        if (got == 0) {
            FFL_TRY(links->codec->check_end(reader, reader->position + *frames));
            links->is_open = false;
        }
    }
    return FFTFLOW_OK;
}

fftflow_status ffl_links_seek(fftflow_reader *reader, int64_t frame)
{
    ffl_links *links = reader->state;
    const ffl_link *link = NULL;
    size_t index = 0;

    for (; (link = ffl_link_at(links, index)) && link->frames >= 0 && frame >= link->frames;
         index++)
        frame -= link->frames;
    if (!link) {
        links->is_open = false;
        links->next = index;
        return FFTFLOW_OK;
    }
    if (!links->is_open || links->next != index + 1)
        FFL_TRY(ffl_links_open(reader, index));
    if (frame != links->frame)
        FFL_TRY(links->codec->seek(reader, frame));
    links->frame = frame;
    return FFTFLOW_OK;
}
