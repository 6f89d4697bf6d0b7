/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "io/reader.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/stream.h"
#include "io/bytes/system.h"
#include "io/formats.h"

#define MAX_READ_BYTES ((int64_t)1 << 46)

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

/* Pairs of real channels lie in memory as IQ does, so only the description changes. */
static fftflow_status pair_channels(fftflow_reader *reader)
{
    fftflow_stream *stream = &reader->info.stream;

    if (stream->iq || reader->is_for_array)
        return FFTFLOW_OK;
    if (stream->kind != FFTFLOW_SIGNAL)
        return FFL_REFUSE(reader, "--iq does not apply to the spectrum of a real signal");
    if (stream->channels % 2 != 0)
        return FFL_REFUSE(reader, "--iq takes channels in pairs, I then Q, but there %s %" PRIu64,
                          stream->channels == 1 ? "is" : "are", stream->channels);
    stream->iq = true;
    stream->channels /= 2;
    reader->info.channel_mask = 0;
    reader->info.channel_names = NULL;
    return FFTFLOW_OK;
}

static void warn_of_unused_settings(const fftflow_reader *reader)
{
    const fftflow_read_settings *settings = &reader->settings;
    const char *container = reader->info.container;

    if (reader->info.is_text)
        return;
    if (settings->columns || settings->time_column || settings->skip_rows)
        FFL_READER_NOTIFY(
            reader, FFTFLOW_WARNING,
            "this is not a table, so --columns, --time-column and --skip-rows are ignored");
    if (settings->transpose && !(container && strcmp(container, "NumPy") == 0))
        FFL_READER_NOTIFY(reader, FFTFLOW_WARNING,
                          "this is neither a table nor .npy, so --transpose is ignored");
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
    warn_of_unused_settings(reader);
    reader->settings.raw = reader->settings.columns = reader->settings.time_column = NULL;
    reader->info.is_seekable = reader->input->is_seekable;
    FFL_TRY(check_stream(reader));
    if (reader->settings.iq || (reader->is_marked_iq && reader->info.stream.channels % 2 == 0))
        FFL_TRY(pair_channels(reader));
    reader->info.stream.channel_mask = reader->info.channel_mask;
    reader->metadata.rate = reader->info.stream.rate;
    reader->metadata.centre_frequency = reader->info.stream.centre_frequency;
    reader->metadata.centre_varies = reader->info.centre_varies;
    reader->metadata.channels = reader->info.stream.channels;
    return FFTFLOW_OK;
}

fftflow_status ffl_reader_open(const char *path, const fftflow_read_settings *settings,
                               ffl_purpose purpose, fftflow_reader **reader)
{
    FFL_REQUIRE(reader);
    *reader = NULL;
    if (!path)
        return FFL_FAIL(FFTFLOW_ERROR_INVALID, "no file to read was named");

    fftflow_reader *made = calloc(1, sizeof *made);
    if (!made)
        return FFL_OUT_OF_MEMORY();
    if (settings)
        made->settings = *settings;
    made->is_for_array = purpose != FFL_FOR_STREAM;
    made->is_for_filter = purpose == FFL_FOR_FILTER || purpose == FFL_FOR_MEASUREMENT;
    made->is_for_curve = purpose == FFL_FOR_CURVE || purpose == FFL_FOR_MEASUREMENT;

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
    return ffl_reader_open(path, settings, FFL_FOR_STREAM, reader);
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
    return reader ? &reader->info : NULL;
}

fftflow_status fftflow_reader_get_metadata(const fftflow_reader *reader,
                                           fftflow_metadata **metadata)
{
    FFL_REQUIRE(metadata);
    *metadata = NULL;
    FFL_REQUIRE(reader);
    return ffl_metadata_share(&reader->metadata, metadata);
}

fftflow_status fftflow_reader_read(fftflow_reader *reader, void *data, uint64_t room,
                                   uint64_t *frames)
{
    FFL_REQUIRE(reader);
    FFL_REQUIRE(frames);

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
    FFL_REQUIRE(reader);
    if (!reader->info.is_seekable)
        return FFL_FAIL(FFTFLOW_ERROR_INVALID, "%s: cannot seek in a pipe", reader->input->name);
    if (frame > reader->info.frames || frame > INT64_MAX)
        return FFL_FAIL(FFTFLOW_ERROR_INVALID, "%s: frame %" PRIu64 " is past the end",
                        reader->input->name, frame);
    FFL_TRY(reader->decoder->seek(reader, (int64_t)frame));
    reader->position = (int64_t)frame;
    return FFTFLOW_OK;
}
