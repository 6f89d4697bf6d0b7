/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "io/formats/comments.h"

#include "base/error.h"
#include "base/util.h"
#include "io/ascii.h"
#include "io/bytes/endian.h"

const char *ffl_comment_next(const ffl_metadata *metadata, const char *comment)
{
    const char *first = (const char *)metadata->comments.data;
    const size_t at = comment ? (size_t)(comment - first) + strlen(comment) + 1 : 0;

    return at < metadata->comments.size ? first + at : NULL;
}

const char *ffl_comment_value(const char *comment, const char *key)
{
    return ffl_starts_with(comment, key) && comment[strlen(key)] == '=' ? comment + strlen(key) + 1
                                                                        : NULL;
}

int ffl_comment_tag(const char *comment)
{
    for (int tag = 0; tag < FFL_TAG_COUNT; tag++) {
        if (ffl_comment_value(comment, ffl_tag_names[tag].vorbis))
            return tag;
    }
    return -1;
}

bool ffl_comment_is_outdated(const char *comment)
{
    static const char *const starts[] = {
        "replaygain_", "r128_",    "mp3gain_",    "itunnorm",
        "itunsmpb",    "encoder=", "fftflow_iq=", "waveformatextensible_channel_mask=",
    };

    for (size_t i = 0; i < FFL_COUNT(starts); i++) {
        if (ffl_starts_with(comment, starts[i]))
            return true;
    }
    return false;
}

/* Ends the comment that has been appended from `start` on. */
static fftflow_status end_comment(ffl_metadata *metadata, size_t start)
{
    FFL_TRY(ffl_buffer_append(&metadata->comments, "", 1));

    const char *comment = (const char *)metadata->comments.data + start;
    const int tag = ffl_comment_tag(comment);
    if (tag < 0 || metadata->tags[tag])
        return FFTFLOW_OK;
    return ffl_metadata_set_tag(metadata, tag, strchr(comment, '=') + 1, strlen(comment));
}

fftflow_status ffl_comments_add(ffl_metadata *metadata, const char *key, const char *value)
{
    const size_t start = metadata->comments.size;

    FFL_TRY(ffl_buffer_append(&metadata->comments, key, strlen(key)));
    FFL_TRY(ffl_buffer_append(&metadata->comments, "=", 1));
    FFL_TRY(ffl_buffer_append(&metadata->comments, value, strlen(value)));
    return end_comment(metadata, start);
}

fftflow_status ffl_comments_parse(ffl_metadata *metadata, const uint8_t *header, size_t size)
{
    /* The encoder's name and the count come first. Every string has its length before it. */
    uint64_t at = size >= 4 ? (uint64_t)ffl_get_le32(header) + 8 : UINT32_MAX;

    for (uint32_t count = at <= size ? ffl_get_le32(header + at - 4) : 0;
         count > 0 && at + 4 <= size; count--) {
        const char *text = (const char *)header + at + 4;
        const size_t length = ffl_get_le32(header + at);
        const size_t start = metadata->comments.size;

        at += 4 + (uint64_t)length;
        if (at > size || !memchr(text, '=', strnlen(text, length)))
            continue;
        FFL_TRY(ffl_buffer_append(&metadata->comments, text, strnlen(text, length)));
        FFL_TRY(end_comment(metadata, start));
    }
    return FFTFLOW_OK;
}
