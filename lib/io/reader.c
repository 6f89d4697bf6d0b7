/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "io/reader.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/stream.h"
#include "io/bytes/system.h"
#include "io/formats.h"

#define MAX_READ_BYTES ((int64_t)1 << 46)

void *ffl_reader_attach(fftflow_reader *reader, const ffl_decoder *decoder, size_t state_size)
{
    reader->decoder = decoder;
    reader->state = calloc(1, state_size);
    return reader->state;
}

void ffl_reader_warn_truncated(const fftflow_reader *reader, int64_t promised, int64_t found)
{
    FFL_READER_NOTIFY(reader, FFTFLOW_WARNING,
                      "the file is cut short: its header gives %" PRId64
                      " frames, but it holds %" PRId64,
                      promised, found);
}

static fftflow_status settle_rate(fftflow_reader *reader)
{
    fftflow_stream *stream = &reader->info.stream;
    const double given = reader->settings.rate;

    if (stream->rate == 0)
        stream->rate = given;
    else if (given != 0 && fabs(given - stream->rate) > 1e-9 * given)
        FFL_READER_NOTIFY(reader, FFTFLOW_WARNING,
                          "the file's own rate, %.10g Hz, is used, and not %.10g Hz", stream->rate,
                          given);
    if (stream->rate == 0 && !reader->is_for_array)
        return FFL_REFUSE(reader, "the file does not say its sample rate: give it with --rate");
    return FFTFLOW_OK;
}

static fftflow_status check_stream(fftflow_reader *reader)
{
    const fftflow_stream *stream = &reader->info.stream;
    const uint64_t given = reader->settings.channels;

    FFL_TRY(settle_rate(reader));
    if (reader->is_for_array)
        return FFTFLOW_OK;
    if (ffl_stream_check(stream) != FFTFLOW_OK)
        return FFL_REFUSE(reader, "%s", fftflow_last_error());
    if (given != 0 && given != stream->channels)
        FFL_READER_NOTIFY(reader, FFTFLOW_WARNING,
                          "the file's own channel count, %" PRIu64 ", is used, and not %" PRIu64,
                          stream->channels, given);
    return FFTFLOW_OK;
}

static fftflow_status open_file(fftflow_reader *reader, const char *path)
{
    const fftflow_read_settings *settings = &reader->settings;

    FFL_TRY(FFL_CHECK_RESERVED(fftflow_read_settings, settings));
    if (!(settings->rate >= 0) || !isfinite(settings->rate))
        return FFL_FAIL(FFTFLOW_ERROR_INVALID, "the rate must be above 0 Hz, not %g",
                        settings->rate);
    if (settings->channels > FFTFLOW_MAX_CHANNELS)
        return FFL_FAIL(FFTFLOW_ERROR_INVALID, "channels must be from 1 to %d, not %" PRIu64,
                        FFTFLOW_MAX_CHANNELS, settings->channels);
    reader->info.frames = reader->info.signal_frames = FFTFLOW_UNKNOWN;
    FFL_TRY(ffl_open_decoder(reader, path));
    reader->settings.raw = NULL;
    reader->info.is_seekable = reader->input->is_seekable;
    return check_stream(reader);
}

fftflow_status ffl_reader_open(const char *path, const fftflow_read_settings *settings,
                               bool is_for_array, fftflow_reader **reader)
{
    *reader = NULL;
    if (!path)
        return FFL_FAIL(FFTFLOW_ERROR_INVALID, "no file to read was named");

    fftflow_reader *made = calloc(1, sizeof *made);
    if (!made)
        return FFL_OUT_OF_MEMORY();
    if (settings)
        made->settings = *settings;
    made->is_for_array = is_for_array;

    const fftflow_status status = open_file(made, path);
    if (status == FFTFLOW_OK)
        *reader = made;
    else
        fftflow_reader_close(made);
    return status;
}

fftflow_status fftflow_reader_open(const char *path, const fftflow_read_settings *settings,
                                   fftflow_reader **reader)
{
    return ffl_reader_open(path, settings, false, reader);
}

void fftflow_reader_close(fftflow_reader *reader)
{
    const int saved_errno = errno;

    if (!reader)
        return;
    if (reader->state)
        reader->decoder->free(reader->state);
    fftflow_array_unref(reader->info.stream.custom_window);
    fftflow_array_unref(reader->whole);
    ffl_metadata_clear(&reader->metadata);
    ffl_input_close(reader->input);
    free(reader);
    errno = saved_errno;
}

const fftflow_file_info *fftflow_reader_get_info(const fftflow_reader *reader)
{
    return &reader->info;
}

fftflow_status fftflow_reader_read(fftflow_reader *reader, void *data, uint64_t room,
                                   uint64_t *frames)
{
    const uint64_t most = MAX_READ_BYTES / fftflow_stream_frame_size(&reader->info.stream);
    int64_t got = 0;

    *frames = 0;
    if (!data || room == 0)
        return FFL_FAIL(FFTFLOW_ERROR_INVALID, "%s: there is no room to read into",
                        reader->input->name);
    FFL_TRY(reader->decoder->read(reader, data, (int64_t)(room < most ? room : most), &got));
    reader->position += got;
    *frames = (uint64_t)got;
    return got > 0 ? FFTFLOW_OK : FFTFLOW_END;
}

fftflow_status fftflow_reader_seek(fftflow_reader *reader, uint64_t frame)
{
    if (!reader->info.is_seekable)
        return FFL_FAIL(FFTFLOW_ERROR_INVALID, "%s: cannot seek in a pipe", reader->input->name);
    if (frame > reader->info.frames || frame > INT64_MAX)
        return FFL_FAIL(FFTFLOW_ERROR_INVALID, "%s: frame %" PRIu64 " is past the end",
                        reader->input->name, frame);
    FFL_TRY(reader->decoder->seek(reader, (int64_t)frame));
    reader->position = (int64_t)frame;
    return FFTFLOW_OK;
}
