/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "io/bytes/endian.h"
#include "io/formats/comments.h"
#include "io/formats/flac.h"
#include "io/formats/id3.h"
#include "io/formats/links.h"

#define SIGNATURE_SIZE 8 /* with the header of STREAMINFO */
#define CRC_POLYNOMIAL 0x8005

static bool is_signature(const uint8_t *bytes)
{
    return memcmp(bytes, "fLaC", 4) == 0 && (ffl_get_be(bytes + 4, 4) & 0x7fffffff) == 34;
}

static fftflow_status keep_block(fftflow_reader *reader, size_t size)
{
    ffl_input *input = reader->input;
    ffl_metadata *metadata = &reader->metadata;
    const int type = input->ahead[0] & ~FFL_FLAC_LAST_BLOCK;

    if (type == FFL_FLAC_APPLICATION)
        return ffl_metadata_note_unkept(metadata, "an application's block");
    if (type < FFL_FLAC_COMMENTS || type > FFL_FLAC_PICTURE)
        return FFTFLOW_OK;
    if (metadata->comments.size + metadata->flac_blocks.size + size > FFL_MAX_METADATA_SIZE)
        return ffl_metadata_note_unkept(metadata, "a block past the limit on metadata");
    FFL_TRY(ffl_input_peek(input, size));
    if (input->ahead_size < size)
        return FFTFLOW_OK;
    if (type == FFL_FLAC_COMMENTS)
        return ffl_comments_parse(metadata, input->ahead + FFL_FLAC_BLOCK_HEADER_SIZE,
                                  size - FFL_FLAC_BLOCK_HEADER_SIZE);
    return ffl_buffer_append(&metadata->flac_blocks, input->ahead, size);
}

/* Moves `position` from a signature to the first frame. */
static fftflow_status pass_blocks(fftflow_reader *reader, int64_t *position, bool keeps)
{
    ffl_input *input = reader->input;

    *position += 4;
    for (bool is_last = false; !is_last;) {
        FFL_TRY(ffl_input_peek_at(input, *position, FFL_FLAC_BLOCK_HEADER_SIZE));
        if (input->ahead_size < FFL_FLAC_BLOCK_HEADER_SIZE)
            break;

        const size_t size = FFL_FLAC_BLOCK_HEADER_SIZE + ffl_get_be(input->ahead + 1, 3);
        is_last = input->ahead[0] & FFL_FLAC_LAST_BLOCK;
        if (keeps)
            FFL_TRY(keep_block(reader, size));
        *position += (int64_t)size;
    }
    return FFTFLOW_OK;
}

/* Frames do not give their size, so the next stream is found by its signature. */
static fftflow_status find_signature(ffl_input *input, int64_t *position)
{
    for (;;) {
        FFL_TRY(ffl_input_peek_at(input, *position, SIGNATURE_SIZE));
        if (input->ahead_size < SIGNATURE_SIZE) {
            *position = input->size;
            return FFTFLOW_OK;
        }

        const uint8_t *end = input->ahead + input->ahead_size - SIGNATURE_SIZE + 1;
        const uint8_t *at = input->ahead;
        while ((at = memchr(at, 'f', (size_t)(end - at))) && !is_signature(at))
            at++;
        *position += (at ? at : end) - input->ahead;
        if (at)
            return FFTFLOW_OK;
    }
}

static void heed_comments(fftflow_reader *reader)
{
    for (const char *comment = NULL; (comment = ffl_comment_next(&reader->metadata, comment));) {
        const char *mask = ffl_comment_value(comment, "waveformatextensible_channel_mask");

        if (mask) {
            reader->info.channel_mask = strtoull(mask, NULL, 16);
            reader->has_own_mask = true;
        }
        reader->is_marked_iq |= ffl_comment_value(comment, "fftflow_iq") != NULL;
    }
}

fftflow_status ffl_flac_find_links(fftflow_reader *reader, ffl_buffer *links)
{
    ffl_input *input = reader->input;
    int64_t position = 0;

    FFL_TRY(ffl_id3_skip(input, &position));
    if (input->ahead_size < SIGNATURE_SIZE || !is_signature(input->ahead))
        return FFTFLOW_OK;
    if (position > 0)
        FFL_TRY(ffl_metadata_note_unkept(&reader->metadata, "the ID3 tag"));
    while (position < input->size) {
        ffl_link link = {.start = position};

        FFL_TRY(pass_blocks(reader, &position, links->size == 0));
        FFL_TRY(find_signature(input, &position));
        link.end = position;
        FFL_TRY(ffl_trim_tags(input, link.start + FFL_FLAC_HEAD_SIZE, &link.end));
        FFL_TRY(ffl_buffer_append(links, &link, sizeof link));
    }
    heed_comments(reader);
    return FFTFLOW_OK;
}

/* Each frame ends with its CRC-16, which brings that of all frames so far back to 0. */
fftflow_status ffl_flac_check_frames(fftflow_reader *reader, const ffl_link *link, bool *are_whole)
{
    ffl_input *input = reader->input;
    int64_t position = link->start;
    uint16_t table[256];
    uint16_t crc = 0;

    for (unsigned byte = 0; byte < FFL_COUNT(table); byte++) {
        unsigned value = byte << 8;

        for (int bit = 0; bit < 8; bit++)
            value = value << 1 ^ (value & 0x8000 ? CRC_POLYNOMIAL : 0);
        table[byte] = (uint16_t)value;
    }
    FFL_TRY(pass_blocks(reader, &position, false));
    for (int64_t size = 1; size > 0 && position < link->end; position += size) {
        FFL_TRY(ffl_input_peek_at(input, position, 1));
        size = ffl_min((int64_t)input->ahead_size, link->end - position);
        for (int64_t i = 0; i < size; i++)
            crc = (uint16_t)(crc << 8 ^ table[crc >> 8 ^ input->ahead[i]]);
    }
    *are_whole = crc == 0;
    return FFTFLOW_OK;
}
