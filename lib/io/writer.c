/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <inttypes.h>
#include <stdlib.h>

#include "base/stream.h"
#include "io/bytes/system.h"
#include "io/decoder.h"
#include "io/encoder.h"
#include "io/formats.h"
#include "io/formats/sigmf.h"

/* A spectrum and the description of an array have one centre frequency; SigMF has them all. */
static bool states_one_centre(const fftflow_writer *writer, const char *path)
{
    return writer->stream.centre_frequency != 0 && !writer->stream.is_detuned &&
           (writer->stream.kind == FFTFLOW_SPECTRUM ||
            (writer->description && !ffl_is_sigmf(path)));
}

/* Encoders see only `metadata`, which is fitted to their channels. */
static fftflow_status open_encoder(fftflow_writer *writer, const char *path,
                                   fftflow_write_settings settings)
{
    const ffl_metadata *given = settings.metadata_from && !settings.metadata
                                    ? &settings.metadata_from->metadata
                                    : ffl_metadata_of(settings.metadata);
    fftflow_metadata *fitted = NULL;

    FFL_TRY(ffl_metadata_remix(given, writer->stream.channels, settings.channel_origins, &fitted));
    settings.metadata = fitted;

    const fftflow_status status = ffl_open_encoder(writer, path, &settings);
    fftflow_metadata_unref(fitted);
    if (status == FFTFLOW_OK && settings.bitrate && !writer->is_lossy)
        FFL_WRITER_NOTIFY(writer, FFTFLOW_WARNING,
                          "--bitrate has no effect: it is for .mp3, .ogg and .opus");
    if (status == FFTFLOW_OK && given->centre_varies && states_one_centre(writer, path))
        FFL_WRITER_NOTIFY(writer, FFTFLOW_WARNING,
                          "the input's captures have different frequencies, and all are labelled "
                          "with that of the first");
    return status;
}

fftflow_status fftflow_writer_open(const char *path, const fftflow_write_settings *settings,
                                   fftflow_writer **writer)
{
    FFL_REQUIRE(writer);
    *writer = NULL;
    if (!path || !settings)
        return FFL_FAIL(FFTFLOW_ERROR_INVALID, "a writer needs a path and settings");
    FFL_TRY(FFL_CHECK_RESERVED(fftflow_write_settings, settings));

    fftflow_stream stream = settings->stream;
    if (stream.format == FFTFLOW_FORMAT_DEFAULT)
        stream.format = FFTFLOW_F32;
    if (ffl_stream_check(&stream) != FFTFLOW_OK)
        return FFL_FAIL(FFTFLOW_ERROR_INVALID, "%s: %s", path, fftflow_last_error());

    fftflow_writer *made = calloc(1, sizeof *made);
    if (!made)
        return FFL_OUT_OF_MEMORY();
    made->stream = stream;
    made->listener = settings->listener;
    fftflow_array_ref(stream.custom_window);

    const fftflow_status status = open_encoder(made, path, *settings);
    if (status != FFTFLOW_OK) {
        fftflow_writer_close(made);
        return status;
    }

    const size_t frame_size = fftflow_stream_frame_size(&made->stream);
    if (made->encoder->write == ffl_writer_put_little_endian &&
        settings->expected_frames < INT64_MAX / 2 / frame_size)
        ffl_output_expect(made->output, (int64_t)(settings->expected_frames * frame_size));
    *writer = made;
    return FFTFLOW_OK;
}

const fftflow_stream *fftflow_writer_get_stream(const fftflow_writer *writer)
{
    return writer ? &writer->stream : NULL;
}

static fftflow_status check_not_over(const fftflow_writer *writer)
{
    FFL_REQUIRE(writer);
    if (writer->is_over)
        return FFL_REFUSE_OUTPUT(writer, "the file was committed, or writing it has failed");
    return FFTFLOW_OK;
}

fftflow_status fftflow_writer_write(fftflow_writer *writer, const void *data, uint64_t frames)
{
    FFL_TRY(check_not_over(writer));
    if (frames == 0)
        return FFTFLOW_OK;
    if (!data || frames > INT64_MAX / fftflow_stream_frame_size(&writer->stream))
        return FFL_REFUSE_OUTPUT(writer, "there are no %" PRIu64 " frames to write", frames);

    const fftflow_status status = writer->encoder->write(writer, data, (int64_t)frames);
    writer->is_over = status != FFTFLOW_OK;
    writer->frames += (int64_t)frames;
    return status;
}

fftflow_status fftflow_writer_commit(fftflow_writer *writer, uint64_t signal_frames)
{
    FFL_TRY(check_not_over(writer));
    writer->is_over = true;
    writer->signal_frames = signal_frames;
    if (writer->encoder->finish)
        FFL_TRY(writer->encoder->finish(writer));
    return ffl_output_commit_pair(writer->output, writer->description);
}

void fftflow_writer_close(fftflow_writer *writer)
{
    const int saved_errno = errno;

    if (!writer)
        return;
    if (writer->state)
        writer->encoder->free(writer->state);
    ffl_output_close(writer->description);
    ffl_output_close(writer->output);
    fftflow_array_unref(writer->stream.custom_window);
    free(writer);
    errno = saved_errno;
}
