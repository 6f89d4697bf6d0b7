/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "io/ascii.h"
#include "io/bytes/endian.h"
#include "io/formats/comments.h"
#include "io/formats/flac.h"

#define MAX_BLOCK_SIZE 0xffffff
#define VENDOR "fftflow " FFL_VERSION
#define COUNT_AT (FFL_FLAC_BLOCK_HEADER_SIZE + 4 + sizeof VENDOR - 1)

/* `block` is the comment block so far. A key is written in upper case, as is the custom. */
static fftflow_status put_comment(const fftflow_writer *writer, ffl_buffer *block, const char *key,
                                  size_t key_length, const char *value)
{
    const size_t length = key_length + 1 + strlen(value);

    if (block->size + length > MAX_BLOCK_SIZE) {
        FFL_WRITER_NOTIFY(writer, FFTFLOW_WARNING,
                          "the tag %.*s is too long for FLAC, and is left out", (int)key_length,
                          key);
        return FFTFLOW_OK;
    }
    FFL_TRY(ffl_buffer_append(block, NULL, 4 + length));
    ffl_put_le(block->data + COUNT_AT, ffl_get_le32(block->data + COUNT_AT) + 1, 4);

    uint8_t *at = ffl_put_le(block->data + block->size - length - 4, length, 4);
    for (size_t i = 0; i < key_length; i++)
        *at++ = (uint8_t)(key[i] >= 'a' && key[i] <= 'z' ? key[i] - 'a' + 'A' : key[i]);
    *at++ = '=';
    memcpy(at, value, length - key_length - 1);
    return FFTFLOW_OK;
}

static fftflow_status put_tag(const fftflow_writer *writer, ffl_buffer *block, const char *key,
                              const char *value)
{
    return put_comment(writer, block, key, strlen(key), value);
}

/* Games give a loop in samples. */
static bool counts_frames(const char *comment, const char *value)
{
    return (ffl_starts_with(comment, "loop") || ffl_comment_value(comment, "time_reference")) &&
           *value && !value[strspn(value, FFL_DIGITS)];
}

static fftflow_status put_comments(const fftflow_writer *writer, const ffl_metadata *metadata,
                                   uint64_t mask, ffl_buffer *block)
{
    bool is_written[FFL_TAG_COUNT] = {false};
    char number[32];

    for (const char *comment = NULL; (comment = ffl_comment_next(metadata, comment));) {
        const char *value = strchr(comment, '=') + 1;
        const size_t key_length = (size_t)(value - 1 - comment);
        const int tag = ffl_comment_tag(comment);

        if (tag >= 0)
            is_written[tag] = true;
        if (counts_frames(comment, value) && metadata->rate != writer->stream.rate) {
            snprintf(number, sizeof number, "%" PRIu64,
                     ffl_metadata_move(metadata, writer->stream.rate, strtoull(value, NULL, 10)));
            value = number;
        }
        if (!ffl_comment_is_outdated(comment))
            FFL_TRY(put_comment(writer, block, comment, key_length, value));
    }
    for (int tag = 0; tag < FFL_TAG_COUNT; tag++) {
        if (metadata->tags[tag] && !is_written[tag])
            FFL_TRY(put_tag(writer, block, ffl_tag_names[tag].vorbis, metadata->tags[tag]));
    }
    snprintf(number, sizeof number, "0x%04" PRIX64, mask);
    if (mask)
        FFL_TRY(put_tag(writer, block, "WAVEFORMATEXTENSIBLE_CHANNEL_MASK", number));
    return writer->stream.iq ? put_tag(writer, block, "FFTFLOW_IQ", "1") : FFTFLOW_OK;
}

fftflow_status ffl_flac_make_blocks(const fftflow_writer *writer, const ffl_metadata *metadata,
                                    uint64_t mask, ffl_buffer *blocks)
{
    const ffl_buffer *kept = &metadata->flac_blocks;
    size_t last = 0;

    FFL_TRY(ffl_buffer_append(blocks, NULL, COUNT_AT + 4));
    memcpy(ffl_put_le(blocks->data + FFL_FLAC_BLOCK_HEADER_SIZE, sizeof VENDOR - 1, 4), VENDOR,
           sizeof VENDOR - 1);
    FFL_TRY(put_comments(writer, metadata, mask, blocks));
    blocks->data[0] = FFL_FLAC_COMMENTS;
    ffl_put_be(blocks->data + 1, blocks->size - FFL_FLAC_BLOCK_HEADER_SIZE, 3);

    for (size_t at = 0, size = 0; at < kept->size; at += size) {
        const uint8_t type = kept->data[at] & ~FFL_FLAC_LAST_BLOCK;

        size = FFL_FLAC_BLOCK_HEADER_SIZE + ffl_get_be(kept->data + at + 1, 3);
        if (type == FFL_FLAC_CUE_SHEET && metadata->rate != writer->stream.rate) {
            FFL_WRITER_NOTIFY(writer, FFTFLOW_INFO,
                              "the cue sheet is for another rate, and is left out");
            continue;
        }
        last = blocks->size;
        FFL_TRY(ffl_buffer_append(blocks, kept->data + at, size));
        blocks->data[last] = type;
    }
    blocks->data[last] |= FFL_FLAC_LAST_BLOCK;
    return FFTFLOW_OK;
}
