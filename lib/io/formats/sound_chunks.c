/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "io/formats/sound_chunks.h"

#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "io/bytes/endian.h"
#include "io/formats/id3.h"
#include "io/formats/mpeg_tags.h"
#include "io/formats/speakers.h"

/* A layout is Core Audio's: a tag, a bitmap, a count, and that many descriptions of a channel. */
#define LAYOUT_SIZE 12
#define DESCRIPTION_SIZE 20
#define FIRST_UNNAMED_LABEL 400

enum {
    TAG_DESCRIPTIONS = 0,
    TAG_BITMAP = 1,
    TAG_DISCRETE = 147,
    TAG_UNKNOWN = 0xffff,
};

/* Of the first chunk with either name. `chunk` gets its size. */
static SF_CHUNK_ITERATOR *find_chunk(SNDFILE *file, const char *id, const char *other_id,
                                     SF_CHUNK_INFO *chunk)
{
    for (int i = 0; i < 2; i++) {
        *chunk = (SF_CHUNK_INFO){.id_size = 4};
        memcpy(chunk->id, i == 0 ? id : other_id, 4);

        SF_CHUNK_ITERATOR *found = sf_get_chunk_iterator(file, chunk);
        if (found && sf_get_chunk_size(found, chunk) == SF_ERR_NO_ERROR)
            return found;
    }
    return NULL;
}

fftflow_status ffl_sound_keep_id3(ffl_metadata *metadata, SNDFILE *file)
{
    SF_CHUNK_INFO chunk;
    SF_CHUNK_ITERATOR *found = find_chunk(file, "ID3 ", "id3 ", &chunk);

    if (!found || chunk.datalen == 0)
        return FFTFLOW_OK;
    if (chunk.datalen > FFL_MAX_METADATA_SIZE)
        return ffl_metadata_note_unkept(metadata, "an ID3 tag past the limit on metadata");
    if (!(chunk.data = calloc(1, chunk.datalen)))
        return FFL_OUT_OF_MEMORY();
    sf_get_chunk_data(found, &chunk);

    const int64_t size = ffl_id3_size(chunk.data, chunk.datalen);
    const fftflow_status status = size > 0 && size <= chunk.datalen
                                      ? ffl_mpeg_keep_id3(metadata, chunk.data, (size_t)size)
                                      : ffl_metadata_note_unkept(metadata, "a damaged ID3 tag");
    free(chunk.data);
    return status;
}

/* Those of 7.1 are not here: FFmpeg and Apple order their last four channels differently. */
static uint64_t mask_of_tag(uint64_t tag)
{
    static const uint16_t masks[][2] = {
        {108, 0x033}, {113, 0x007}, {115, 0x107}, {117, 0x037}, {121, 0x03f},
        {125, 0x13f}, {131, 0x103}, {132, 0x033}, {133, 0x00b}, {134, 0x10b},
        {135, 0x03b}, {136, 0x00f}, {137, 0x10f},
    };

    for (size_t i = 0; i < FFL_COUNT(masks); i++) {
        if (masks[i][0] == tag)
            return masks[i][1];
    }
    return 0;
}

/* The first labels count the bits of a mask from 1. Says whether any names a speaker. */
static bool read_descriptions(const uint8_t *descriptions, int channels, uint64_t *mask)
{
    bool is_stated = false;

    for (int i = 0; i < ffl_min(channels, FFL_MAX_SPEAKERS); i++) {
        const uint64_t label = ffl_get_be(descriptions + (size_t)i * DESCRIPTION_SIZE, 4);

        is_stated |= label > 0 && label < FIRST_UNNAMED_LABEL;
        if (label > 0 && label <= FFL_MAX_SPEAKERS && *mask >> (label - 1) == 0)
            *mask |= UINT64_C(1) << (label - 1);
    }
    return is_stated;
}

bool ffl_sound_find_layout(SNDFILE *file, int channels, uint64_t *mask)
{
    uint8_t bytes[LAYOUT_SIZE + FFL_MAX_SPEAKERS * DESCRIPTION_SIZE] = {0};
    SF_CHUNK_INFO chunk;
    SF_CHUNK_ITERATOR *found = find_chunk(file, "chan", "CHAN", &chunk);

    *mask = 0;
    if (!found)
        return false;
    chunk.data = bytes;
    chunk.datalen = (unsigned)ffl_min(chunk.datalen, sizeof bytes);
    sf_get_chunk_data(found, &chunk);

    const uint64_t tag = ffl_get_be(bytes, 2);
    bool is_stated = tag != TAG_DISCRETE && tag != TAG_UNKNOWN;
    if (tag == TAG_DESCRIPTIONS) {
        is_stated = read_descriptions(bytes + LAYOUT_SIZE, channels, mask);
    } else if (tag == TAG_BITMAP) {
        *mask = ffl_get_be(bytes + 4, 4);
        is_stated = *mask != 0;
    } else {
        *mask = mask_of_tag(tag);
    }
    if (__builtin_popcountll(*mask) != channels || *mask >> FFL_MAX_SPEAKERS)
        *mask = 0;
    return is_stated;
}
