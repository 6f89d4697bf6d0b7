/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <string.h>

#include "base/util.h"
#include "io/bytes/endian.h"
#include "io/formats/plain.h"
#include "io/formats/wav.h"

static bool starts_like_chunk(const uint8_t *bytes, size_t size)
{
    static const char ids[][5] = {"LIST", "cue ", "id3 ", "ID3 ", "JUNK", "PEAK", "bext",
                                  "iXML", "axml", "smpl", "acid", "levl", "_PMX"};

    for (size_t i = 0; i < FFL_COUNT(ids); i++) {
        if (bytes[0] == (uint8_t)ids[i][0] && memcmp(bytes, ids[i], size < 4 ? size : 4) == 0)
            return true;
    }
    return false;
}

static bool is_chain_of_chunks(const uint8_t *bytes, size_t size, bool is_all)
{
    size_t at = 0;

    while (at < size) {
        if (!starts_like_chunk(bytes + at, size - at))
            return false;
        if (size - at < FFL_CHUNK_HEADER_SIZE)
            return !is_all;

        const size_t length = ffl_get_le32(bytes + at + 4);
        if (length > FFL_MAX_TRAILER_SIZE)
            return false;
        at += FFL_CHUNK_HEADER_SIZE + length;
        at += length % 2 && at < size && bytes[at] == 0;
        if (at > FFL_MAX_TRAILER_SIZE)
            return false;
    }
    return at == size || !is_all;
}

bool ffl_wav_is_trailer(const uint8_t *bytes, size_t size, bool is_odd, bool is_all)
{
    /* Samples of an odd size should be followed by a zero, which not every writer gives. */
    const size_t pad = is_odd && size > 0 && bytes[0] == 0;

    /* This runs for each frame on a pipe, and nearly all have no letter or too large a size. */
    if (size > pad + FFL_CHUNK_HEADER_SIZE && (bytes[pad + 7] != 0 || bytes[pad] < 'A'))
        return false;
    return is_chain_of_chunks(bytes + pad, size - pad, is_all);
}
