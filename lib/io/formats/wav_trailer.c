/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What follows the samples of a WAV file. */
#include <string.h>

#include "base/util.h"
#include "io/bytes/endian.h"
#include "io/formats/chunks.h"
#include "io/formats/id3.h"
#include "io/formats/plain.h"
#include "io/formats/wav.h"
#include "io/formats/wav_chunks.h"

static bool is_chain_of_chunks(const uint8_t *bytes, size_t size, bool is_all)
{
    size_t at = 0;

    while (at < size) {
        if (!ffl_wav_chunk_is_known(bytes + at, size - at))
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

/* Taggers append these outside any chunk. A few zeros are padding. */
static bool is_harmless_end(const ffl_input *input)
{
    static const uint8_t zeros[FFL_CHUNK_HEADER_SIZE];

    return ffl_input_has(input, 0, "TAG") || ffl_input_has(input, 0, "APETAGEX") ||
           ffl_id3_size(input->ahead, input->ahead_size) > 0 ||
           (input->ahead_size < sizeof zeros &&
            memcmp(input->ahead, zeros, input->ahead_size) == 0);
}

/* Some writers leave the padding out, and then a name starts at once. */
static fftflow_status pass_padding(ffl_input *input)
{
    FFL_TRY(ffl_input_peek(input, 4));

    const bool is_name = input->ahead_size >= 4 && (ffl_has_id(input->ahead, "data") ||
                                                    ffl_wav_chunk_is_known(input->ahead, 4));
    return ffl_input_skip(input, !is_name && !ffl_input_has(input, 0, "TAG"));
}

fftflow_status ffl_wav_find_more_samples(fftflow_reader *reader, bool is_odd, int64_t *size)
{
    ffl_input *input = reader->input;

    for (bool has_more = true;; is_odd = *size % 2) {
        FFL_TRY(ffl_reader_has_more(reader, &has_more));
        if (has_more && is_odd) {
            FFL_TRY(pass_padding(input));
            FFL_TRY(ffl_reader_has_more(reader, &has_more));
        }
        if (has_more)
            FFL_TRY(ffl_input_peek(input, FFL_CHUNK_HEADER_SIZE));
        if (is_harmless_end(input))
            return FFTFLOW_END;
        if (input->ahead_size < FFL_CHUNK_HEADER_SIZE || !ffl_is_chunk_id(input->ahead) ||
            ffl_has_id(input->ahead, "RIFF")) {
            FFL_TRY(ffl_reader_report_rest(reader));
            return FFTFLOW_END;
        }

        const int64_t start = input->position;
        const bool is_known = ffl_wav_chunk_is_known(input->ahead, 4);
        *size = ffl_get_le32(input->ahead + 4);
        if (ffl_has_id(input->ahead, "data"))
            return ffl_input_skip(input, FFL_CHUNK_HEADER_SIZE);
        if (!input->is_seekable && ffl_wav_chunk_is_kept(input->ahead))
            FFL_READER_NOTIFY(
                reader, FFTFLOW_INFO,
                "the chunk %.4s comes after the samples, too late to be kept from a pipe",
                (const char *)input->ahead);
        FFL_TRY(ffl_input_skip(input, FFL_CHUNK_HEADER_SIZE + *size));
        /* Samples can look like a name, but hardly like a size that fits as well. */
        if (input->position - start < FFL_CHUNK_HEADER_SIZE + *size && !is_known)
            ffl_reader_warn_unread(reader, input->position - start);
    }
}
