/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "io/formats/libav/extent.h"

#include <string.h>

#include "base/util.h"
#include "io/bytes/endian.h"
#include "io/formats/chunks.h"
#include "io/formats/id3.h"

#define HEADER_SIZE 12 /* the most, of an element or a chunk */
#define MOST_PADDING 7
#define FLV_TAG_SIZE 11 /* before its body */
#define FLV_TYPE_BITS 0x1f
#define FLV_SOUND 8
#define FLV_VIDEO 9
#define FLV_SCRIPT 18
#define VOC_HEADER_SIZE 26
#define VOC_LAST_TYPE 9
#define TS_SYNC 0x47
#define TS_SIZE 188
#define PS_END_CODE 0xb9
#define PS_FIRST_STREAM 0xbb
#define PS_HEADER_SIZE 6
#define TAIL_SIZE (128 * FFL_KIB) /* holds the largest packet */

typedef struct framing {
    const char *demuxer;
    bool (*starts_file)(const ffl_input *input);
    /* How far it is to the next element, which may lie within this one; 0 if this is none. */
    int64_t (*step)(const ffl_input *input);
} framing;

static bool starts_matroska(const ffl_input *input)
{
    return ffl_input_has(input, 0, "\x1a\x45\xdf\xa3");
}

static int64_t step_matroska(const ffl_input *input)
{
    /* The header, the segment and its children; then a cluster's, and padding. */
    static const char *const ids[] = {"\x1a\x45\xdf\xa3",
                                      "\x18\x53\x80\x67",
                                      "\x11\x4d\x9b\x74",
                                      "\x15\x49\xa9\x66",
                                      "\x16\x54\xae\x6b",
                                      "\x1f\x43\xb6\x75",
                                      "\x1c\x53\xbb\x6b",
                                      "\x19\x41\xa4\x69",
                                      "\x10\x43\xa7\x70",
                                      "\x12\x54\xc3\x67",
                                      "\xe7",
                                      "\xa3",
                                      "\xa0",
                                      "\xa7",
                                      "\xab",
                                      "\xbf",
                                      "\xec"};
    size_t at = 0;

    for (size_t i = 0; i < FFL_COUNT(ids) && at == 0; i++)
        at = ffl_input_has(input, 0, ids[i]) ? strlen(ids[i]) : 0;
    if (at == 0 || at >= input->ahead_size || input->ahead[at] == 0)
        return 0;

    /* A size's leading zeros give its width. All ones, as a live stream has, is "unknown". */
    const int width = __builtin_clz(input->ahead[at]) - 23;
    const int64_t header_size = (int64_t)at + width;
    if (header_size > (int64_t)input->ahead_size)
        return header_size;

    const uint64_t unknown = (UINT64_C(1) << 7 * width) - 1;
    const uint64_t size = ffl_get_be(input->ahead + at, width) & unknown;
    return header_size + (size == unknown ? 0 : (int64_t)size);
}

static bool starts_avi(const ffl_input *input)
{
    return ffl_input_has(input, 0, "RIFF") && ffl_input_has(input, 8, "AVI ");
}

static bool has_no_size(const ffl_input *input)
{
    const uint32_t size = ffl_get_le32(input->ahead + 4);

    return size == 0 || size == UINT32_MAX;
}

fftflow_status ffl_libav_is_unfinished(ffl_input *input, int64_t start, bool *is_unfinished)
{
    FFL_TRY(ffl_input_peek_at(input, start, HEADER_SIZE));
    *is_unfinished = starts_avi(input) && has_no_size(input);
    return FFTFLOW_OK;
}

/* A large file goes on in RIFF chunks of the type AVIX. */
static int64_t step_avi(const ffl_input *input)
{
    const bool is_riff = ffl_input_has(input, 0, "RIFF");

    if (input->ahead_size < 8 || !ffl_is_chunk_id(input->ahead) ||
        (is_riff && !ffl_input_has(input, 8, "AVI")))
        return 0;

    const int64_t size = ffl_get_le32(input->ahead + 4);
    return has_no_size(input) && (is_riff || ffl_input_has(input, 0, "LIST")) ? HEADER_SIZE
                                                                              : 8 + size + size % 2;
}

static bool starts_flv(const ffl_input *input)
{
    return ffl_input_has(input, 0, "FLV\1");
}

/* The header and each tag are followed by a size of 4 bytes. */
static int64_t step_flv(const ffl_input *input)
{
    if (input->ahead_size < FLV_TAG_SIZE)
        return 0;
    if (starts_flv(input))
        return (int64_t)ffl_get_be(input->ahead + 5, 4) + 4;

    const int type = input->ahead[0] & FLV_TYPE_BITS;
    if (type != FLV_SOUND && type != FLV_VIDEO && type != FLV_SCRIPT)
        return 0;
    return FLV_TAG_SIZE + (int64_t)ffl_get_be(input->ahead + 1, 3) + 4;
}

static bool starts_voc(const ffl_input *input)
{
    return ffl_input_has(input, 0, "Creative Voi");
}

/* A block of type 0 is one byte, and ends a file. */
static int64_t step_voc(const ffl_input *input)
{
    if (starts_voc(input))
        return VOC_HEADER_SIZE;
    if (input->ahead_size > 0 && input->ahead[0] == 0)
        return ffl_input_has(input, 1, "Creative") ? 1 : 0;
    return input->ahead_size >= 4 && input->ahead[0] <= VOC_LAST_TYPE
               ? 4 + (int64_t)(ffl_get_le32(input->ahead) >> 8)
               : 0;
}

static const framing framings[] = {{"matroska", starts_matroska, step_matroska},
                                   {"avi", starts_avi, step_avi},
                                   {"flv", starts_flv, step_flv},
                                   {"voc", starts_voc, step_voc}};

static fftflow_status find_parts(fftflow_reader *reader, const framing *kind, ffl_buffer *ends)
{
    ffl_input *input = reader->input;
    int64_t end = input->size;
    int64_t at = 0;

    for (int64_t step = 1; step > 0 && at < input->size; at += step) {
        FFL_TRY(ffl_input_peek_at(input, at, HEADER_SIZE));
        if (at > 0 && kind->starts_file(input))
            FFL_TRY(ffl_buffer_append(ends, &at, sizeof at));
        step = kind->step(input);
    }
    FFL_TRY(ffl_trim_tags(input, at, &end));
    if (at > input->size + 1)
        FFL_WARN_INCOMPLETE(reader, "the file is cut short, or ends in bytes that are not its own");
    else if (end - at > MOST_PADDING)
        FFL_WARN_INCOMPLETE(
            reader,
            "the file is damaged at byte %lld, or the %lld bytes from there on were "
            "appended, and are not read",
            (long long)at, (long long)(end - at));
    return ffl_buffer_append(ends, &input->size, sizeof input->size);
}

fftflow_status ffl_libav_find_parts(fftflow_reader *reader, const char *demuxer, ffl_buffer *ends)
{
    for (size_t i = 0; i < FFL_COUNT(framings); i++) {
        if (strcmp(demuxer, framings[i].demuxer) == 0)
            return find_parts(reader, &framings[i], ends);
    }
    return FFTFLOW_OK;
}

/* A packet may have a time of 4 bytes before it, or a checksum of 16 after. */
static bool ends_transport_stream(const uint8_t *tail, int64_t size)
{
    static const int64_t extras[][2] = {{0, 0}, {4, 0}, {0, 16}};

    for (size_t i = 0; i < FFL_COUNT(extras); i++) {
        const int64_t last = size - TS_SIZE - extras[i][1];
        const int64_t before = last - TS_SIZE - extras[i][0] - extras[i][1];

        if (before >= 0 && tail[last] == TS_SYNC && tail[before] == TS_SYNC)
            return true;
    }
    return false;
}

/* Discs pad their sectors with zeros. */
static bool ends_program_stream(const uint8_t *tail, int64_t size)
{
    int64_t filled = size;

    while (filled > 0 && tail[filled - 1] == 0)
        filled--;
    for (int64_t at = size - 4; at >= 0; at--) {
        if (memcmp(tail + at, "\0\0\1", 3) != 0)
            continue;

        const bool has_size = tail[at + 3] >= PS_FIRST_STREAM && at + PS_HEADER_SIZE <= size;
        const int64_t end =
            has_size ? at + PS_HEADER_SIZE + (int64_t)ffl_get_be(tail + at + 4, 2) : at + 4;
        if ((has_size || tail[at + 3] == PS_END_CODE) && end >= filled && end <= size)
            return true;
    }
    return false;
}

fftflow_status ffl_libav_check_last_packet(fftflow_reader *reader, const char *demuxer)
{
    ffl_input *input = reader->input;
    const bool is_transport = strcmp(demuxer, "mpegts") == 0;

    if (!is_transport && strcmp(demuxer, "mpeg") != 0)
        return FFTFLOW_OK;
    FFL_TRY(ffl_input_peek_at(input, ffl_max(0, input->size - TAIL_SIZE), TAIL_SIZE));
    if (!(is_transport ? ends_transport_stream : ends_program_stream)(input->ahead,
                                                                      (int64_t)input->ahead_size))
        FFL_WARN_INCOMPLETE(reader,
                            "the file is cut short, or has bytes appended: what follows its "
                            "last whole packet is not read");
    return FFTFLOW_OK;
}
