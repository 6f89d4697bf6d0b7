/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Walks the pages of an Ogg file (RFC 3533). */
#include <inttypes.h>
#include <pthread.h>
#include <string.h>

#include "base/util.h"
#include "io/bytes/endian.h"
#include "io/formats/comments.h"
#include "io/formats/id3.h"
#include "io/formats/links.h"

#define PAGE_HEADER_SIZE 27
#define MAX_SEGMENTS 255
#define FULL_SEGMENT 255 /* a shorter one ends its packet */
#define CHECKSUM_AT 22
#define FIRST_PAGE 2
#define LAST_PAGE 4
#define OPUS_FAMILY 18 /* in its header */
#define OPUS_SURROUND 1

typedef struct ogg_page {
    int64_t size; /* 0 where there is no whole page */
    size_t body;  /* where it starts in the page */
    int flags;
    uint32_t serial;
} ogg_page;

typedef struct ogg_walk {
    fftflow_reader *reader;
    int64_t position, end;
    int64_t lost; /* bytes that are in no page */
    bool is_cut_short, has_other_sound;
} ogg_walk;

static uint32_t crc_table[256];

static void fill_crc_table(void)
{
    for (uint32_t byte = 0; byte < FFL_COUNT(crc_table); byte++) {
        uint32_t crc = byte << 24;

        for (int bit = 0; bit < 8; bit++)
            crc = crc << 1 ^ (crc >> 31 ? 0x04c11db7 : 0);
        crc_table[byte] = crc;
    }
}

/* libsndfile passes over a damaged page in silence. */
static bool is_intact(const uint8_t *page, size_t size)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    uint32_t crc = 0;

    pthread_once(&once, fill_crc_table);
    for (size_t i = 0; i < size; i++)
        crc = crc << 8 ^ crc_table[crc >> 24 ^ (i - CHECKSUM_AT < 4 ? 0 : page[i])];
    return crc == ffl_get_le32(page + CHECKSUM_AT);
}

/* Leaves the page ahead in the input. */
static fftflow_status peek_page(const ogg_walk *walk, int64_t position, ogg_page *page)
{
    ffl_input *input = walk->reader->input;

    *page = (ogg_page){0};
    FFL_TRY(ffl_input_peek_at(input, position, PAGE_HEADER_SIZE + MAX_SEGMENTS));
    if (input->ahead_size < PAGE_HEADER_SIZE || memcmp(input->ahead, "OggS", 5) != 0)
        return FFTFLOW_OK;

    const size_t body = PAGE_HEADER_SIZE + (size_t)input->ahead[PAGE_HEADER_SIZE - 1];
    size_t size = body;
    for (size_t i = PAGE_HEADER_SIZE; i < body && i < input->ahead_size; i++)
        size += input->ahead[i];
    FFL_TRY(ffl_input_peek(input, size));
    if (size > input->ahead_size || position + (int64_t)size > walk->end ||
        !is_intact(input->ahead, size))
        return FFTFLOW_OK;
    *page = (ogg_page){(int64_t)size, body, input->ahead[5], ffl_get_le32(input->ahead + 14)};
    return FFTFLOW_OK;
}

static fftflow_status find_page(ogg_walk *walk, ogg_page *page)
{
    for (; walk->position < walk->end; walk->position++, walk->lost++) {
        FFL_TRY(peek_page(walk, walk->position, page));
        if (page->size)
            return FFTFLOW_OK;
    }
    *page = (ogg_page){0};
    return FFTFLOW_OK;
}

static bool starts_sound(const ffl_input *input, const ogg_page *page)
{
    return ffl_input_has(input, page->body, "\1vorbis") ||
           ffl_input_has(input, page->body, "OpusHead") ||
           ffl_input_has(input, page->body, "\177FLAC") ||
           ffl_input_has(input, page->body, "Speex");
}

/* Passes the first pages of a link's streams, and the rest of their pages. */
static fftflow_status pass_link(ogg_walk *walk, ogg_page *page, ffl_link *link)
{
    const ffl_input *input = walk->reader->input;
    const uint32_t serial = page->serial;
    bool has_begun = false;
    bool has_ended = false;
    int sounds = 0;

    *link = (ffl_link){.start = walk->position, .is_walked = true};
    link->has_no_speakers = ffl_input_has(input, page->body, "OpusHead") &&
                            (int64_t)page->body + OPUS_FAMILY < page->size &&
                            input->ahead[page->body + OPUS_FAMILY] > OPUS_SURROUND;
    while (page->size && !(has_begun && page->flags & FIRST_PAGE)) {
        has_begun = !(page->flags & FIRST_PAGE);
        has_ended |= page->serial == serial && page->flags & LAST_PAGE;
        sounds += !has_begun && starts_sound(input, page);
        link->end = walk->position += page->size;
        FFL_TRY(find_page(walk, page));
    }
    walk->is_cut_short |= !has_ended;
    walk->has_other_sound |= sounds > 1;
    return FFTFLOW_OK;
}

/* The comments are the first stream's second packet, which starts its second page. */
static fftflow_status gather_comments(const ogg_walk *walk, ffl_buffer *packet)
{
    const ffl_input *input = walk->reader->input;
    ogg_page page;

    FFL_TRY(peek_page(walk, 0, &page));

    const uint32_t serial = page.serial;
    for (int64_t at = page.size; page.size && at < FFL_MAX_METADATA_SIZE; at += page.size) {
        FFL_TRY(peek_page(walk, at, &page));

        const uint8_t *segment = input->ahead + page.body;
        for (size_t i = PAGE_HEADER_SIZE; i < page.body && page.serial == serial; i++) {
            FFL_TRY(ffl_buffer_append(packet, segment, input->ahead[i]));
            if (input->ahead[i] < FULL_SEGMENT)
                return FFTFLOW_OK;
            segment += FULL_SEGMENT;
        }
    }
    return FFTFLOW_OK;
}

static fftflow_status keep_comments(const ogg_walk *walk)
{
    static const char *const starts[] = {"\3vorbis", "OpusTags"};
    ffl_buffer packet = {0};
    fftflow_status status = gather_comments(walk, &packet);

    for (size_t i = 0; i < FFL_COUNT(starts) && status == FFTFLOW_OK; i++) {
        const size_t size = strlen(starts[i]);
        if (packet.size > size && memcmp(packet.data, starts[i], size) == 0)
            status =
                ffl_comments_parse(&walk->reader->metadata, packet.data + size, packet.size - size);
    }
    ffl_buffer_clear(&packet);
    return status;
}

fftflow_status ffl_ogg_find_links(fftflow_reader *reader, ffl_buffer *links)
{
    ogg_walk walk = {reader, 0, reader->input->size};
    ogg_page page;
    ffl_link link;

    FFL_TRY(peek_page(&walk, 0, &page));
    if (!page.size)
        return FFTFLOW_OK;
    FFL_TRY(ffl_trim_tags(reader->input, page.size, &walk.end));
    while (page.size) {
        FFL_TRY(pass_link(&walk, &page, &link));
        FFL_TRY(ffl_buffer_append(links, &link, sizeof link));
    }
    if (walk.is_cut_short)
        FFL_WARN_INCOMPLETE(reader, "the file is cut short or damaged: its stream has no end");
    else if (walk.lost > 0)
        FFL_WARN_INCOMPLETE(
            reader, "the file is damaged: %" PRId64 " bytes are in no whole page, and are not read",
            walk.lost);
    if (walk.has_other_sound)
        FFL_WARN_INCOMPLETE(reader,
                            "the file has several sound tracks, and only the first is read");
    return keep_comments(&walk);
}
