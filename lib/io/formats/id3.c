/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "io/formats/id3.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/util.h"
#include "io/ascii.h"
#include "io/bytes/endian.h"
#include "io/formats/comments.h"

#define HAS_FOOTER 0x10
#define APE_FOOTER_SIZE 32
#define APE_HAS_HEADER 0x80
#define LYRICS_FOOTER_SIZE 15

/* ID3 keeps the top bit of each byte of a size clear. */
static int64_t get_syncsafe(const uint8_t *at)
{
    return (at[0] & 0x7f) << 21 | (at[1] & 0x7f) << 14 | (at[2] & 0x7f) << 7 | (at[3] & 0x7f);
}

int64_t ffl_id3_size(const uint8_t *bytes, size_t size)
{
    if (size < FFL_ID3_HEADER_SIZE || memcmp(bytes, "ID3", 3) != 0 || bytes[3] < 2 ||
        bytes[3] > 4 || ffl_get_le32(bytes + 6) & 0x80808080)
        return 0;
    return get_syncsafe(bytes + 6) + (bytes[5] & HAS_FOOTER ? 2 : 1) * (int64_t)FFL_ID3_HEADER_SIZE;
}

fftflow_status ffl_id3_skip(ffl_input *input, int64_t *position)
{
    for (int64_t size = 1; size > 0; *position += size) {
        FFL_TRY(ffl_input_peek_at(input, *position, FFL_ID3_HEADER_SIZE));
        size = ffl_id3_size(input->ahead, input->ahead_size);
    }
    return FFTFLOW_OK;
}

/* The size of the tag that ends where the `size` bytes before `end` do, or 0. */
static int64_t size_of_last_tag(const uint8_t *end, int64_t size)
{
    if (size >= APE_FOOTER_SIZE && memcmp(end - APE_FOOTER_SIZE, "APETAGEX", 8) == 0)
        return (int64_t)ffl_get_le32(end - 20) + (end[-9] & APE_HAS_HEADER ? APE_FOOTER_SIZE : 0);
    if (size >= LYRICS_FOOTER_SIZE && memcmp(end - 9, "LYRICS200", 9) == 0)
        return strtol((const char *)end - LYRICS_FOOTER_SIZE, NULL, 10) + LYRICS_FOOTER_SIZE;
    return size >= FFL_ID3V1_SIZE && memcmp(end - FFL_ID3V1_SIZE, "TAG", 3) == 0 ? FFL_ID3V1_SIZE
                                                                                 : 0;
}

fftflow_status ffl_trim_tags(ffl_input *input, int64_t start, int64_t *end)
{
    uint8_t tail[FFL_ID3V1_SIZE];

    while (*end > start) {
        const int64_t size = ffl_min(*end - start, sizeof tail);

        FFL_TRY(ffl_input_read_at(input, *end - size, tail, (size_t)size));

        const int64_t tag = size_of_last_tag(tail + size, size);
        if (tag <= 0 || tag > *end - start)
            break;
        *end -= tag;
    }
    return FFTFLOW_OK;
}

static bool is_outdated(const uint8_t *frame, size_t size)
{
    static const char ids[][5] = {"RVA2", "RVAD", "RGAD", "TLEN", "TSIZ", "MLLT", "ASPI", "SEEK"};
    const bool is_comment = memcmp(frame, "COMM", 4) == 0;
    char name[24] = "";
    size_t length = 0;

    for (size_t i = 0; i < FFL_COUNT(ids); i++) {
        if (memcmp(frame, ids[i], 4) == 0)
            return true;
    }
    if (!is_comment && memcmp(frame, "TXXX", 4) != 0)
        return false;
    /* The name follows the encoding and a comment's language. Its ASCII shows through UTF-16. */
    for (size_t at = FFL_ID3_HEADER_SIZE + (is_comment ? 4 : 1);
         at < size && length < sizeof name - 1; at++) {
        if (frame[at] > 0 && frame[at] < 0x80)
            name[length++] = (char)frame[at];
    }
    return ffl_comment_is_outdated(name);
}

void ffl_id3_drop_outdated(uint8_t *tag, size_t size)
{
    size_t end = (size_t)ffl_min(ffl_id3_size(tag, size), (int64_t)size);

    /* Version 2, and a tag with any flag, lay their frames out in other ways. */
    if (end == 0 || tag[3] < 3 || tag[5] != 0)
        return;
    for (size_t at = FFL_ID3_HEADER_SIZE; at + FFL_ID3_HEADER_SIZE <= end && tag[at] != 0;) {
        uint8_t *frame = tag + at;
        const size_t whole = FFL_ID3_HEADER_SIZE + (tag[3] == 4 ? (size_t)get_syncsafe(frame + 4)
                                                                : ffl_get_be(frame + 4, 4));
        if (whole > end - at)
            break;
        if (is_outdated(frame, whole)) {
            end -= whole;
            memmove(frame, frame + whole, end - at);
            memset(tag + end, 0, whole);
        } else {
            at += whole;
        }
    }
}
