/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/stream.h"
#include "io/bytes/endian.h"
#include "io/formats/chunks.h"
#include "io/formats/mpeg.h"
#include "io/formats/plain.h"
#include "io/formats/sound.h"
#include "io/formats/wav.h"
#include "io/formats/wav_chunks.h"

#define MAX_HEADER_SIZE (64 * FFL_MIB) /* before the samples on a pipe */
#define FORM_TYPE 8                    /* where "WAVE" is */
#define MAX_CHUNKS 10000
#define MAX_DATA_SIZE ((int64_t)1 << 56)
#define ALIGNMENT_EVIDENCE (256 * FFL_KIB)
#define SOX_PLACEHOLDER 0x7ffff000
#define WRAP ((int64_t)1 << 32)

typedef struct wav_header {
    bool is_rf64;
    int64_t riff_end;
    uint64_t long_data_size; /* from ds64 */
    int64_t data_start;      /* 0 until it is found */
    int64_t data_size;       /* or FFL_TO_THE_END */
    bool is_padded;
    bool has_segments; /* the samples are in many chunks */

    bool has_format;
    bool is_extensible;
    int tag, channels, frame_size, bits, valid_bits;
    uint32_t rate, mask;
} wav_header;

bool ffl_is_wav(const uint8_t *start, size_t size)
{
    return size >= FFL_RIFF_HEADER_SIZE && ffl_has_id(start + 8, "WAVE") &&
           (ffl_has_id(start, "RIFF") || ffl_has_id(start, "RF64") || ffl_has_id(start, "BW64"));
}

/* Consumes nothing, so that libsndfile can still be given a pipe. FFTFLOW_END is "not there". */
static fftflow_status look_at(fftflow_reader *reader, int64_t position, void *data, int64_t size)
{
    ffl_input *input = reader->input;
    const int64_t end = position + size;

    if (input->is_seekable && end > (int64_t)input->ahead_size)
        return end > input->size ? FFTFLOW_END
                                 : ffl_input_read_at(input, position, data, (size_t)size);
    if (end > MAX_HEADER_SIZE)
        return FFL_REFUSE(reader, "the WAV header is over the limit of %d MiB",
                          (int)(MAX_HEADER_SIZE / FFL_MIB));
    FFL_TRY(ffl_input_peek(input, (size_t)end));
    if (end > (int64_t)input->ahead_size)
        return FFTFLOW_END;
    memcpy(data, input->ahead + position, (size_t)size);
    return FFTFLOW_OK;
}

static fftflow_status read_format(fftflow_reader *reader, wav_header *header, int64_t start,
                                  int64_t size)
{
    uint8_t bytes[40] = {0};

    FFL_TRY(look_at(reader, start, bytes, ffl_min(size, sizeof bytes)));
    header->has_format = true;
    header->is_extensible = ffl_get_le16(bytes) == FFL_WAVE_EXTENSIBLE;
    if (size < (header->is_extensible ? 40 : 16))
        return FFL_REFUSE(reader, "the WAV format chunk is too short");
    header->tag = ffl_get_le16(header->is_extensible ? bytes + 24 : bytes);
    header->channels = ffl_get_le16(bytes + 2);
    header->rate = ffl_get_le32(bytes + 4);
    header->frame_size = ffl_get_le16(bytes + 12);
    header->valid_bits = header->bits = ffl_get_le16(bytes + 14);
    if (header->is_extensible) {
        header->valid_bits = ffl_get_le16(bytes + 18) ? ffl_get_le16(bytes + 18) : header->bits;
        header->mask = ffl_get_le32(bytes + 20);
        reader->metadata.is_b_format =
            memcmp(bytes + 28, FFL_WAVE_B_FORMAT_GUID, FFL_WAVE_GUID_SIZE) == 0;
    }
    return FFTFLOW_OK;
}

static fftflow_status read_long_sizes(fftflow_reader *reader, wav_header *header, int64_t start)
{
    uint8_t bytes[16];

    FFL_TRY(look_at(reader, start, bytes, sizeof bytes));
    header->riff_end = ffl_get_le64(bytes) < MAX_DATA_SIZE ? (int64_t)ffl_get_le64(bytes) + 8 : 0;
    header->long_data_size = ffl_get_le64(bytes + 8);
    return FFTFLOW_OK;
}

static fftflow_status take_tags(ffl_metadata *metadata, const uint8_t *list, int64_t size)
{
    for (int64_t at = 4; at + FFL_CHUNK_HEADER_SIZE <= size && ffl_has_id(list, "INFO");) {
        const uint8_t *item = list + at;
        const int64_t length = ffl_min(ffl_get_le32(item + 4), size - at - FFL_CHUNK_HEADER_SIZE);

        for (int tag = 0; tag < FFL_TAG_COUNT; tag++) {
            if (ffl_has_id(item, ffl_tag_names[tag].riff))
                FFL_TRY(
                    ffl_metadata_set_tag(metadata, tag, (const char *)item + 8, (size_t)length));
        }
        at += FFL_CHUNK_HEADER_SIZE + length + length % 2;
    }
    return FFTFLOW_OK;
}

static fftflow_status keep_chunk(fftflow_reader *reader, int64_t position, int64_t size)
{
    ffl_metadata *metadata = &reader->metadata;
    const int64_t whole = FFL_CHUNK_HEADER_SIZE + size;
    const int64_t total = (int64_t)metadata->wav_chunks.size + whole + size % 2;
    uint8_t last = 0;

    FFL_TRY(look_at(reader, position + whole - 1, &last, 1));
    if (total > FFL_MAX_METADATA_SIZE) {
        FFL_READER_NOTIFY(reader, FFTFLOW_WARNING, "metadata past %d MiB is not kept",
                          (int)(FFL_MAX_METADATA_SIZE / FFL_MIB));
        return FFTFLOW_OK;
    }

    FFL_TRY(ffl_buffer_append(&metadata->wav_chunks, NULL, (size_t)(whole + size % 2)));

    uint8_t *chunk = metadata->wav_chunks.data + total - whole - size % 2;
    FFL_TRY(look_at(reader, position, chunk, whole));
    return ffl_has_id(chunk, "LIST") ? take_tags(metadata, chunk + FFL_CHUNK_HEADER_SIZE, size)
                                     : FFTFLOW_OK;
}

static fftflow_status read_junk(fftflow_reader *reader, int64_t start, int64_t size)
{
    char bytes[sizeof FFL_WAVE_IQ_MARK - 1];

    if (size != sizeof bytes)
        return FFTFLOW_OK;
    FFL_TRY(look_at(reader, start, bytes, size));
    reader->is_marked_iq |= memcmp(bytes, FFL_WAVE_IQ_MARK, sizeof bytes) == 0;
    return FFTFLOW_OK;
}

static fftflow_status note_unknown_chunk(fftflow_reader *reader, const uint8_t *id, int64_t end)
{
    char what[16];

    if (ffl_wav_chunk_is_known(id, 4) || !ffl_is_chunk_id(id) || ffl_has_id(id, "RIFF") ||
        (reader->input->is_seekable && end > reader->input->size))
        return FFTFLOW_OK;
    snprintf(what, sizeof what, "the chunk %.4s", (const char *)id);
    return ffl_metadata_note_unkept(&reader->metadata, what);
}

/* What programs write where they cannot go back. Some round it down to whole frames. */
static bool is_placeholder(int64_t size, int frame_size)
{
    static const int64_t placeholders[] = {
        0x7fff0000 /* GStreamer */, SOX_PLACEHOLDER,         0x7fffffff,
        0x80000000 /* arecord */,   0xffffffff /* FFmpeg */,
    };

    for (size_t i = 0; i < FFL_COUNT(placeholders); i++) {
        const int64_t slack = placeholders[i] % 2 ? 64 : 0; /* less a header */
        if (size <= placeholders[i] && size >= placeholders[i] - slack - ffl_max(frame_size - 1, 0))
            return true;
    }
    return false;
}

static fftflow_status find_data_size(fftflow_reader *reader, wav_header *header, int64_t size)
{
    const ffl_input *input = reader->input;
    const int64_t left = input->is_seekable ? input->size - header->data_start : 0;
    const bool is_long = header->is_rf64 && size == UINT32_MAX;

    if (is_long && header->long_data_size < INT64_MAX && header->long_data_size > MAX_DATA_SIZE)
        return FFL_REFUSE(reader, "the header claims an impossible size, %" PRIu64 " bytes",
                          header->long_data_size);
    if (is_long)
        size = header->long_data_size < INT64_MAX ? (int64_t)header->long_data_size : 0;

    /* A file that is really empty has a RIFF size that counts whatever follows. */
    const bool is_unfinished = size == 0 && (header->riff_end <= header->data_start + 8 ||
                                             header->riff_end >= INT32_MAX / 2);
    const bool is_borne_out = header->riff_end == input->size && size <= left;
    header->data_size = size;
    if (is_unfinished || (!is_long && !is_borne_out && is_placeholder(size, header->frame_size))) {
        header->data_size = FFL_TO_THE_END;
        header->is_padded = size == SOX_PLACEHOLDER;
    } else if (!header->is_rf64 && left - size >= WRAP &&
               header->riff_end % WRAP == input->size % WRAP) {
        header->data_size += (left - size) / WRAP * WRAP;
        header->riff_end = input->size;
    }
    return FFTFLOW_OK;
}

/* Gives the position of the next chunk, or FFTFLOW_END. */
static fftflow_status read_chunk(fftflow_reader *reader, wav_header *header, int64_t *position)
{
    const int64_t start = *position + FFL_CHUNK_HEADER_SIZE;
    uint8_t bytes[FFL_CHUNK_HEADER_SIZE];

    FFL_TRY(look_at(reader, *position, bytes, sizeof bytes));

    int64_t size = ffl_get_le32(bytes + 4);
    if (ffl_has_id(bytes, "data") && !header->data_start) {
        header->data_start = start;
        FFL_TRY(find_data_size(reader, header, size));
        size = header->data_size;
        if (size == FFL_TO_THE_END || !reader->input->is_seekable)
            return FFTFLOW_END;
    } else if (ffl_has_id(bytes, "data")) {
        header->has_segments = true;
    } else if (ffl_has_id(bytes, "JUNK")) {
        FFL_TRY(read_junk(reader, start, size));
    } else if (ffl_has_id(bytes, "fmt ") && !header->has_format) {
        FFL_TRY(read_format(reader, header, start, size));
    } else if (ffl_has_id(bytes, "ds64") && header->is_rf64) {
        FFL_TRY(read_long_sizes(reader, header, start));
    } else if (ffl_wav_chunk_is_kept(bytes) && !reader->is_for_array) {
        FFL_TRY(keep_chunk(reader, *position, size));
    } else {
        /* A pipe cannot be searched for the second chunk of samples that this one foretells. */
        header->has_segments |= ffl_has_id(bytes, "kiwi");
        FFL_TRY(note_unknown_chunk(reader, bytes, start + size));
    }
    *position = start + size;
    if (size % 2) {
        /* Some writers leave the padding out, and then a name starts at once. */
        FFL_TRY(look_at(reader, *position, bytes, 4));
        *position += !(ffl_has_id(bytes, "data") || ffl_has_id(bytes, "fmt ") ||
                       ffl_wav_chunk_is_kept(bytes));
    }
    return FFTFLOW_OK;
}

static fftflow_status read_header(fftflow_reader *reader, wav_header *header)
{
    int64_t position = FFL_RIFF_HEADER_SIZE;
    fftflow_status status = FFTFLOW_OK;

    header->is_rf64 = !ffl_has_id(reader->input->ahead, "RIFF");
    header->riff_end = (int64_t)ffl_get_le32(reader->input->ahead + 4) + 8;
    for (int count = 0; status == FFTFLOW_OK && count < MAX_CHUNKS; count++)
        status = read_chunk(reader, header, &position);
    if (status < 0)
        return status;
    if (!header->has_format || !header->data_start)
        return FFL_REFUSE(reader, "the WAV file is cut short or damaged: it has no \"%s\" chunk",
                          header->has_format ? "data" : "fmt ");
    if (header->channels == 0)
        return FFL_REFUSE(reader, "the WAV header gives no channels");
    return FFTFLOW_OK;
}

/*
 * 24 bits belong at the top of four bytes, but ALSA's tools and others put them at the bottom.
 * The first samples usually fit only one of the two.
 */
static fftflow_status find_alignment(fftflow_reader *reader, const wav_header *header,
                                     ffl_encoding *encoding)
{
    ffl_input *input = reader->input;
    const int64_t most = header->data_size == FFL_TO_THE_END ? INT64_MAX : header->data_size;
    bool fits_top = true;
    bool fits_bottom = true;

    FFL_TRY(ffl_input_peek(input, (size_t)ffl_min(most, ALIGNMENT_EVIDENCE)));

    const int64_t size = ffl_min(ffl_min(most, ALIGNMENT_EVIDENCE), (int64_t)input->ahead_size);
    for (int64_t at = 0; at + 4 <= size; at += 4) {
        const uint8_t *bytes = input->ahead + at;
        if (at > 0 && ffl_wav_is_trailer(bytes, input->ahead_size - (size_t)at, false, true))
            break;
        fits_top &= bytes[0] == 0;
        fits_bottom &= bytes[3] == 0 || (bytes[3] == 0xff && bytes[2] >= 0x80);
    }
    if (!fits_top && !fits_bottom && !header->is_extensible)
        return FFL_REFUSE(reader,
                          "the header gives 24 bits in 4 bytes, but the samples use all 32");
    if (fits_bottom && (!fits_top || !header->is_extensible)) {
        encoding->storage = FFL_STORED_LOW_24;
        FFL_READER_NOTIFY(reader, FFTFLOW_INFO, "reading 24 bits from the low end of 4 bytes");
    }
    return FFTFLOW_OK;
}

static fftflow_status find_encoding(fftflow_reader *reader, const wav_header *header,
                                    ffl_encoding *encoding)
{
    static const fftflow_format integers[] = {0, FFTFLOW_U8, FFTFLOW_S16, FFTFLOW_S24, FFTFLOW_S32};
    const int needed = (header->bits + 7) / 8;
    const int width = header->frame_size ? header->frame_size / header->channels : needed;
    const bool has_spare_byte = width == 4 && header->valid_bits == 24;

    if (header->frame_size % header->channels != 0 || (width != needed && !has_spare_byte))
        return FFL_REFUSE(reader,
                          "the WAV header contradicts itself: %d channels of %d bits do not make "
                          "frames of %d bytes",
                          header->channels, header->bits, header->frame_size);
    if (header->tag == FFL_WAVE_FLOAT && (width == 4 || width == 8)) {
        encoding->format = width == 4 ? FFTFLOW_F32 : FFTFLOW_F64;
        return FFTFLOW_OK;
    }
    if (header->tag == FFL_WAVE_FLOAT || width < 1 || width > 4)
        return FFL_REFUSE(reader, "%d-bit %s samples cannot be read", header->bits,
                          header->tag == FFL_WAVE_FLOAT ? "float" : "integer");
    encoding->format = integers[width];
    return has_spare_byte ? find_alignment(reader, header, encoding) : FFTFLOW_OK;
}

/* The input has just passed the samples. */
static fftflow_status report_what_follows(fftflow_reader *reader, bool is_odd)
{
    int64_t size = 0;
    const fftflow_status status = ffl_wav_find_more_samples(reader, is_odd, &size);

    if (status == FFTFLOW_OK)
        FFL_WARN_INCOMPLETE(reader, "more chunks of samples follow the first, and were not read%s",
                            reader->input->is_seekable ? "" : ": give a file, not a pipe");
    return status == FFTFLOW_END ? FFTFLOW_OK : status;
}

static fftflow_status report_rest(fftflow_reader *reader, const ffl_plain_layout *layout)
{
    const int64_t frame_size =
        ffl_stream_frame_values(&reader->info.stream) * ffl_encoding_size(&layout->encoding);

    return report_what_follows(reader, (layout->frames * frame_size + layout->spare_bytes) % 2);
}

static fftflow_status open_other_codec(fftflow_reader *reader, const wav_header *header)
{
    const bool is_mpeg = header->tag == FFL_WAVE_MPEG || header->tag == FFL_WAVE_MP3;
    const int64_t end =
        header->data_size == FFL_TO_THE_END ? INT64_MAX : header->data_start + header->data_size;
    const fftflow_status status = is_mpeg ? ffl_mpeg_open_decoder(reader, header->data_start, end)
                                          : ffl_sound_open_decoder(reader);

    reader->info.container = "WAV";
    if (status == FFTFLOW_END)
        return FFL_REFUSE(reader,
                          "this WAV file's codec cannot be read; convert it with ffmpeg: %s",
                          fftflow_last_error());
    if (status != FFTFLOW_OK || !is_mpeg || end >= reader->input->size)
        return status;
    ffl_input_seek(reader->input, end);
    return report_what_follows(reader, header->data_size % 2);
}

fftflow_status ffl_wav_open_decoder(fftflow_reader *reader)
{
    wav_header header = {0};
    ffl_plain_layout layout = {.frames = FFL_TO_THE_END, .report_rest = report_rest};

    FFL_TRY(read_header(reader, &header));
    if (header.tag != FFL_WAVE_PCM && header.tag != FFL_WAVE_FLOAT)
        return open_other_codec(reader, &header);
    FFL_TRY(look_at(reader, FORM_TYPE, layout.joins.mark, sizeof layout.joins.mark));
    FFL_TRY(ffl_input_skip(reader->input, header.data_start));
    FFL_TRY(find_encoding(reader, &header, &layout.encoding));
    reader->info.container = "WAV";
    reader->info.stream.channels = (uint64_t)header.channels;
    reader->info.stream.rate = header.rate;
    if (__builtin_popcount(header.mask) <= header.channels && header.mask < 1U << 31)
        reader->info.channel_mask = header.mask;
    layout.is_padded = header.is_padded;
    if (header.data_size == FFL_TO_THE_END) {
        layout.is_trailer = ffl_wav_is_trailer;
        return ffl_plain_open_decoder(reader, &layout);
    }
    if (header.has_segments)
        return ffl_wav_open_segments(reader, &layout.encoding, header.data_size);

    const int64_t frame_size = (int64_t)header.channels * ffl_encoding_size(&layout.encoding);
    layout.frames = header.data_size / frame_size;
    layout.spare_bytes = header.data_size % frame_size;
    return ffl_plain_open_decoder(reader, &layout);
}
