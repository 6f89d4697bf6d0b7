/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <stdlib.h>
#include <string.h>

#include "base/stream.h"
#include "io/ascii.h"
#include "io/bytes/endian.h"
#include "io/encoder.h"
#include "io/formats/losses.h"
#include "io/formats/wav.h"
#include "io/formats/wav_chunks.h"

#define DS64_SIZE 28
#define MAX_FIXED_SIZE 128 /* of all that comes before the metadata */

typedef struct wav_state {
    bool always_rf64, is_b_format;
    int64_t rate;
    uint32_t mask;
    int64_t data_start;
} wav_state;

static uint8_t *put_id(uint8_t *at, const char *id)
{
    for (int i = 0; i < 4; i++)
        *at++ = (uint8_t)id[i];
    return at;
}

/* A size that does not fit, or is not known, is all ones. */
static uint8_t *put_size(uint8_t *at, uint64_t size)
{
    return ffl_put_le(at, size < UINT32_MAX ? size : UINT32_MAX, 4);
}

static uint8_t *put_chunk(uint8_t *at, const char *id, uint64_t size)
{
    return put_size(put_id(at, id), size);
}

static uint8_t *put_format(uint8_t *at, const fftflow_stream *stream, const wav_state *state)
{
    const uint64_t channels = (uint64_t)ffl_stream_frame_values(stream);
    const uint64_t frame_size = fftflow_stream_frame_size(stream);
    const uint64_t bits = 8 * frame_size / channels;
    const uint64_t tag = ffl_format_is_float(stream->format) ? FFL_WAVE_FLOAT : FFL_WAVE_PCM;
    const bool is_extensible = channels > 2 || state->mask != 0 || state->is_b_format;

    at = put_chunk(at, "fmt ", is_extensible ? 40 : tag == FFL_WAVE_FLOAT ? 18 : 16);
    at = ffl_put_le(at, is_extensible ? FFL_WAVE_EXTENSIBLE : tag, 2);
    at = ffl_put_le(at, channels, 2);
    at = ffl_put_le(at, (uint64_t)state->rate, 4);
    at = put_size(at, (uint64_t)state->rate * frame_size);
    at = ffl_put_le(at, frame_size, 2);
    at = ffl_put_le(at, bits, 2);
    if (!is_extensible)
        return tag == FFL_WAVE_FLOAT ? ffl_put_le(at, 0, 2) : at;
    at = ffl_put_le(at, 22, 2);
    at = ffl_put_le(at, bits, 2);
    at = ffl_put_le(at, state->mask, 4);
    at = ffl_put_le(at, tag, 4);
    return mempcpy(at, state->is_b_format ? FFL_WAVE_B_FORMAT_GUID : FFL_WAVE_PLAIN_GUID,
                   FFL_WAVE_GUID_SIZE);
}

/* All before the metadata, and the "data" chunk's header after it, once that has its place. */
static fftflow_status write_header(fftflow_writer *writer, uint64_t frames)
{
    const wav_state *state = writer->state;
    const bool is_known = frames != FFTFLOW_UNKNOWN;
    const uint64_t data_size =
        is_known ? frames * fftflow_stream_frame_size(&writer->stream) : frames;
    const uint64_t riff_size = is_known ? (uint64_t)writer->output->size - 8 : frames;
    const bool is_rf64 = is_known && (state->always_rf64 || riff_size >= UINT32_MAX);
    uint8_t bytes[MAX_FIXED_SIZE] = {0};
    uint8_t *at = put_chunk(bytes, is_rf64 ? "RF64" : "RIFF", is_rf64 ? UINT32_MAX : riff_size);

    at = put_id(at, "WAVE");
    /* The room for RF64's sizes is kept from the start, so the samples never move. */
    if (writer->output->is_seekable) {
        at = put_chunk(at, is_rf64 ? "ds64" : "JUNK", DS64_SIZE);
        if (is_rf64)
            ffl_put_le(ffl_put_le(ffl_put_le(at, riff_size, 8), data_size, 8), frames, 8);
        at += DS64_SIZE;
    }
    at = put_format(at, &writer->stream, state);
    if (ffl_format_is_float(writer->stream.format) && writer->output->is_seekable)
        at = put_size(put_chunk(at, "fact", 4), is_rf64 ? UINT32_MAX : frames);
    FFL_TRY(ffl_output_write_at(writer->output, 0, bytes, (size_t)(at - bytes)));
    if (!is_known)
        return FFTFLOW_OK;
    put_size(bytes, is_rf64 ? UINT32_MAX : data_size);
    return ffl_output_write_at(writer->output, state->data_start - 4, bytes, 4);
}

/* The tags go into a list of their own, unless the input has brought one. */
static fftflow_status add_tags(ffl_buffer *chunks, const ffl_metadata *metadata)
{
    ffl_buffer list = {0};

    for (const uint8_t *chunk = NULL; (chunk = ffl_wav_chunk_next(chunks, chunk));) {
        if (ffl_has_id(chunk, "LIST") && ffl_get_le32(chunk + 4) >= 4 &&
            ffl_has_id(chunk + FFL_CHUNK_HEADER_SIZE, "INFO"))
            return FFTFLOW_OK;
    }

    fftflow_status status = ffl_buffer_append(&list, "INFO", 4);
    for (int tag = 0; tag < FFL_TAG_COUNT && status == FFTFLOW_OK; tag++) {
        const char *text = metadata->tags[tag];
        if (text && ffl_tag_names[tag].riff[0])
            status = ffl_wav_chunk_append(&list, ffl_tag_names[tag].riff, text, strlen(text) + 1);
    }
    if (status == FFTFLOW_OK && list.size > 4)
        status = ffl_wav_chunk_append(chunks, "LIST", list.data, list.size);
    ffl_buffer_clear(&list);
    return status;
}

static fftflow_status write_metadata(fftflow_writer *writer, const ffl_metadata *metadata)
{
    ffl_buffer chunks = {0};
    fftflow_status status = ffl_wav_chunks_update(writer, metadata, &chunks);

    if (status == FFTFLOW_OK)
        status = add_tags(&chunks, metadata);
    if (status == FFTFLOW_OK && writer->stream.iq)
        status = ffl_wav_chunk_append(&chunks, "JUNK", FFL_WAVE_IQ_MARK, strlen(FFL_WAVE_IQ_MARK));
    if (status == FFTFLOW_OK && chunks.size > 0)
        status = ffl_output_write(writer->output, chunks.data, chunks.size);
    ffl_buffer_clear(&chunks);
    return status;
}

static unsigned riff_tags(void)
{
    unsigned tags = 0;

    for (int tag = 0; tag < FFL_TAG_COUNT; tag++)
        tags |= (unsigned)(ffl_tag_names[tag].riff[0] != 0) << tag;
    return tags;
}

static fftflow_status finish_wav(fftflow_writer *writer)
{
    /* On a pipe, the header keeps its placeholder, and padding would pass for a sample. */
    if (!writer->output->is_seekable)
        return FFTFLOW_OK;
    FFL_TRY(ffl_output_write(writer->output, "", (size_t)(writer->output->size % 2)));
    return write_header(writer, (uint64_t)writer->frames);
}

static const ffl_encoder wav_encoder = {ffl_writer_put_little_endian, finish_wav, free};

fftflow_status ffl_wav_open_encoder(fftflow_writer *writer, const char *extension,
                                    const fftflow_write_settings *settings)
{
    const ffl_metadata *metadata = ffl_metadata_to_keep(settings);
    wav_state *state = ffl_writer_attach(writer, &wav_encoder, sizeof *state);
    uint8_t data_header[FFL_CHUNK_HEADER_SIZE];

    if (!state)
        return FFL_OUT_OF_MEMORY();
    if (writer->stream.format == FFTFLOW_S8)
        FFL_TRY(ffl_writer_grant(writer, settings, FFTFLOW_U8, "WAV"));
    if (fftflow_stream_frame_size(&writer->stream) > UINT16_MAX)
        return FFL_REFUSE_OUTPUT(writer, "WAV cannot hold frames this large: use .npy");
    FFL_TRY(ffl_writer_whole_rate(writer, UINT32_MAX, &state->rate));
    state->always_rf64 = ffl_is_word(extension, "rf64");
    state->is_b_format =
        ffl_is_word(extension, "amb") || (metadata->is_b_format && !metadata->is_remixed);
    if (!writer->stream.iq && !state->is_b_format &&
        (uint64_t)__builtin_popcountll(settings->channel_mask) <= writer->stream.channels)
        state->mask = (uint32_t)settings->channel_mask;

    FFL_TRY(write_header(writer, FFTFLOW_UNKNOWN));
    FFL_TRY(write_metadata(writer, metadata));
    ffl_report_losses(writer, settings, FFL_KEEPS_WAV_CHUNKS | FFL_KEEPS_IQ | FFL_KEEPS_SPEAKERS,
                      riff_tags());
    put_chunk(data_header, "data", FFTFLOW_UNKNOWN);
    FFL_TRY(ffl_output_write(writer->output, data_header, sizeof data_header));
    state->data_start = writer->output->size;
    return FFTFLOW_OK;
}
