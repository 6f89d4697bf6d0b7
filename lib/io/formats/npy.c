/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "io/formats/npy.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/stream.h"
#include "io/encoder.h"
#include "io/formats/description.h"
#include "io/formats/plain.h"
#include "io/table/text.h"

#define SHAPE_TEXT_SIZE 100
#define MAX_ARRAY_RANK 3

static const char *shape_text(int rank, const int64_t shape[], char text[SHAPE_TEXT_SIZE])
{
    size_t used = 0;

    for (int i = 0; i < rank; i++)
        used += (size_t)snprintf(text + used, SHAPE_TEXT_SIZE - used, "%s%" PRId64 "%s",
                                 i ? ", " : "(", shape[i], i == rank - 1 ? ")" : "");
    return text;
}

/* The header of an array that has none of the stream's frames yet. */
static fftflow_status make_header(const fftflow_stream *stream, ffl_npy_header *header)
{
    fftflow_shape shape;

    FFL_TRY(fftflow_stream_get_shape(stream, &shape));
    if (shape.axis_count >= FFL_NPY_MAX_RANK)
        return FFL_FAIL(FFTFLOW_ERROR_INVALID, "a .npy has up to %d dimensions", FFL_NPY_MAX_RANK);
    *header = (ffl_npy_header){.encoding = {stream->format, shape.is_complex}, .rank = 1};
    for (uint64_t i = 0; i < shape.axis_count; i++)
        header->shape[header->rank++] = (int64_t)shape.axes[i].length;
    return FFTFLOW_OK;
}

static bool describes(const ffl_description *description, const ffl_npy_header *header)
{
    return ffl_stream_is_complex(&description->stream) == header->encoding.is_complex &&
           description->rank == header->rank &&
           memcmp(description->shape, header->shape, sizeof header->shape) == 0;
}

/* A spectrum is nothing without its description; anything else does without a stale one. */
static fftflow_status check_agreement(const fftflow_reader *reader, const ffl_npy_header *header,
                                      ffl_description *description)
{
    char found[SHAPE_TEXT_SIZE];
    char described[SHAPE_TEXT_SIZE];

    if (!description->is_present || describes(description, header))
        return FFTFLOW_OK;
    ffl_set_error("%s: the array is %s and shaped %s, but the .json beside it describes another, "
                  "shaped %s",
                  reader->input->name, header->encoding.is_complex ? "complex" : "real",
                  shape_text(header->rank, header->shape, found),
                  shape_text(description->rank, description->shape, described));
    if (header->rank > 2 && !reader->is_for_array)
        return FFTFLOW_ERROR_DATA;
    ffl_notify(&reader->settings.listener, FFTFLOW_WARNING, "%s, and is ignored",
               fftflow_last_error());
    description->is_present = false;
    return FFTFLOW_OK;
}

static fftflow_status take_spectrum(fftflow_reader *reader, const ffl_npy_header *header,
                                    const ffl_description *description)
{
    fftflow_stream *stream = &reader->info.stream;

    if (!description->is_present || description->stream.kind != FFTFLOW_SPECTRUM)
        return FFL_REFUSE(reader, "a signal is shaped (frames, channels), and a spectrum needs "
                                  "the .npy.json that was written beside it");
    *stream = description->stream;
    fftflow_array_ref(stream->custom_window);
    stream->format = header->encoding.format;
    stream->channels = (uint64_t)header->shape[header->rank - 2];
    stream->bins = (uint64_t)header->shape[header->rank - 1];
    reader->info.signal_frames = description->signal_frames;

    fftflow_stream rated = *stream;
    ffl_npy_header expected;
    rated.rate = 1; /* the file need not have one */
    if (make_header(&rated, &expected) != FFTFLOW_OK)
        return FFL_REFUSE(reader, "%s", fftflow_last_error());
    expected.shape[0] = header->shape[0];
    if (memcmp(expected.shape, header->shape, sizeof expected.shape) != 0)
        return FFL_REFUSE(reader,
                          "the array's shape is not that of the kind which its .json gives");
    return FFTFLOW_OK;
}

/* The same bytes, with the dimensions reversed, are in the other order: NumPy's a.T. */
static fftflow_status transpose(const fftflow_reader *reader, ffl_npy_header *header)
{
    const int64_t first = header->shape[0];

    if (header->rank > 2 && !reader->is_for_array)
        return FFL_REFUSE(reader, "--transpose is for a signal, which has at most 2 dimensions");
    if (header->rank == 1)
        return FFTFLOW_OK;
    if (first == 0)
        return FFL_REFUSE(reader, "the array has no rows, so transposed it has no channels");
    header->shape[0] = header->shape[header->rank - 1];
    header->shape[header->rank - 1] = first;
    header->is_column_major = !header->is_column_major;
    return FFTFLOW_OK;
}

static fftflow_status describe(fftflow_reader *reader, ffl_npy_header *header,
                               ffl_description *description)
{
    fftflow_stream *stream = &reader->info.stream;

    if (header->rank > MAX_ARRAY_RANK && (reader->is_for_array || !description->is_present))
        return FFL_REFUSE(reader, "the array has more than %d dimensions", MAX_ARRAY_RANK);
    if (header->rank > MAX_ARRAY_RANK && header->is_column_major)
        return FFL_REFUSE(reader, "an array of %d dimensions must be in C order", header->rank);
    FFL_TRY(check_agreement(reader, header, description));
    if (reader->settings.transpose)
        FFL_TRY(transpose(reader, header));

    const int64_t columns =
        ffl_max(1, header->shape[1]) * ffl_max(1, header->shape[2]) * ffl_max(1, header->shape[3]);
    if (description->is_present) {
        reader->info.channel_mask = reader->settings.transpose ? 0 : description->channel_mask;
        stream->rate = description->stream.rate;
        stream->centre_frequency = description->stream.centre_frequency;
    }
    if (columns > FFL_MAX_ROW_VALUES)
        return FFL_REFUSE(reader, "rows of %" PRId64 " values are over the limit", columns);
    if (!reader->is_for_array && header->rank > 2)
        return take_spectrum(reader, header, description);
    if (!reader->is_for_array && columns > FFTFLOW_MAX_CHANNELS)
        return FFL_REFUSE(reader,
                          "the array has %" PRId64 " channels, and the limit is %d: a signal is "
                          "shaped (frames, channels), so it may need transposing, with --transpose",
                          columns, FFTFLOW_MAX_CHANNELS);
    if (!reader->is_for_array && !description->is_present && !reader->settings.transpose &&
        ffl_seems_transposed(header->shape[0], columns))
        FFL_READER_NOTIFY(reader, FFTFLOW_WARNING,
                          "the array is shaped (%" PRId64 ", %" PRId64 ") and is read as %" PRId64
                          " channels: if each row is a channel, give --transpose",
                          header->shape[0], columns, columns);
    stream->channels = (uint64_t)columns;
    stream->iq = header->encoding.is_complex;
    reader->row_shape[0] = (uint64_t)header->shape[1];
    reader->row_shape[1] = (uint64_t)header->shape[2];
    return FFTFLOW_OK;
}

fftflow_status ffl_npy_open_decoder(fftflow_reader *reader, const char *path)
{
    ffl_npy_header header;
    ffl_description description;

    FFL_TRY(ffl_npy_read_header(reader->input, &header));
    reader->info.container = "NumPy";

    fftflow_status status = ffl_description_load(path, &description);
    if (status == FFTFLOW_OK)
        status = describe(reader, &header, &description);
    fftflow_array_unref(description.stream.custom_window);
    FFL_TRY(status);

    const ffl_plain_layout layout = {
        .encoding = header.encoding,
        .frames = header.shape[0],
        .is_column_major = header.is_column_major,
        .outer = header.shape[1],
    };
    FFL_TRY(ffl_plain_open_decoder(reader, &layout));
    if (reader->info.frames != (uint64_t)header.shape[0])
        reader->info.signal_frames = FFTFLOW_UNKNOWN;
    return FFTFLOW_OK;
}

typedef struct npy_state {
    ffl_npy_header header;
    uint64_t channel_mask;
    fftflow_metadata *metadata;
} npy_state;

static fftflow_status write_header(ffl_output *output, const ffl_npy_header *header)
{
    char bytes[FFL_NPY_HEADER_SIZE];

    ffl_npy_format_header(header, bytes);
    return ffl_output_write_at(output, 0, bytes, sizeof bytes);
}

static fftflow_status finish_npy(fftflow_writer *writer)
{
    npy_state *state = writer->state;
    ffl_description description = {
        .stream = writer->stream,
        .rank = state->header.rank,
        .signal_frames = writer->signal_frames,
        .channel_mask = state->channel_mask,
        .channel_names =
            ffl_metadata_channel_names(ffl_metadata_of(state->metadata), writer->stream.channels),
    };

    /* A caller that does not know the length may well say 0. */
    if (writer->frames > 0 && writer->signal_frames == 0)
        description.signal_frames = FFTFLOW_UNKNOWN;
    state->header.shape[0] = writer->frames;
    memcpy(description.shape, state->header.shape, sizeof description.shape);
    FFL_TRY(write_header(writer->output, &state->header));
    return writer->description ? ffl_description_write(writer->description, &description)
                               : FFTFLOW_OK;
}

static void free_npy(void *state)
{
    fftflow_metadata_unref(((npy_state *)state)->metadata);
    free(state);
}

static const ffl_encoder npy_encoder = {ffl_writer_put_little_endian, finish_npy, free_npy};

fftflow_status ffl_npy_open_encoder(fftflow_writer *writer, const char *path,
                                    const fftflow_write_settings *settings)
{
    const fftflow_stream *stream = &writer->stream;
    npy_state *state = ffl_writer_attach(writer, &npy_encoder, sizeof *state);

    if (!state)
        return FFL_OUT_OF_MEMORY();
    if (stream->iq && !ffl_format_is_float(stream->format))
        FFL_TRY(ffl_writer_grant(writer, settings, FFTFLOW_F32, "a complex .npy"));
    if (stream->format == FFTFLOW_S24)
        FFL_TRY(ffl_writer_grant(writer, settings, FFTFLOW_S32, ".npy"));
    state->channel_mask = settings->channel_mask;
    state->metadata = fftflow_metadata_ref((fftflow_metadata *)settings->metadata);
    FFL_TRY(make_header(stream, &state->header));
    if (writer->output->target)
        FFL_TRY(ffl_description_open_output(path, &writer->description));
    FFL_TRY(ffl_output_spool(writer->output));
    return write_header(writer->output, &state->header);
}

static fftflow_status write_array(ffl_output *output, const ffl_npy_header *header,
                                  const fftflow_array_info *array)
{
    FFL_TRY(write_header(output, header));
    return ffl_write_samples(output, array->data, ffl_array_values(array), array->format, false);
}

fftflow_status ffl_npy_save_array(ffl_output *output, const char *path,
                                  const fftflow_array_info *array)
{
    ffl_npy_header header = {.encoding = {array->format, array->is_complex}};
    ffl_description description = {.stream = {.rate = array->rate, .iq = array->is_complex}};
    ffl_output *beside = NULL;
    fftflow_status status = FFTFLOW_OK;

    for (int i = 0; i < MAX_ARRAY_RANK && (i == 0 || array->shape[i]); i++) {
        description.shape[i] = header.shape[i] = (int64_t)array->shape[i];
        description.rank = header.rank = i + 1;
    }
    FFL_TRY(write_array(output, &header, array));
    /* An old description must not outlive its array. */
    if (output->target && (array->rate > 0 || ffl_description_exists(path)))
        status = ffl_description_open_output(path, &beside);
    if (beside)
        status = ffl_description_write(beside, &description);
    if (status == FFTFLOW_OK)
        status = ffl_output_commit_pair(output, beside);
    ffl_output_close(beside);
    return status;
}
