/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <inttypes.h>
#include <ogg/ogg.h>
#include <string.h>

#include "base/util.h"
#include "io/formats/comments.h"
#include "io/formats/id3.h"
#include "io/formats/links.h"
#include "io/formats/ogg.h"

#define PIECE (64 * FFL_KIB)
#define OPUS_FAMILY 18 /* in its header */
#define OPUS_SURROUND 1

typedef struct ogg_walk {
    fftflow_reader *reader;
    ogg_sync_state sync;
    ogg_stream_state first; /* the file's first stream, until its comments are read */
    ogg_page page;
    int64_t position, size; /* of the page; the size is 0 after the last */
    int64_t fed, end;
    int64_t lost; /* bytes that are in no page */
    bool is_cut_short, has_other_sound;
} ogg_walk;

static fftflow_status next_page(ogg_walk *walk)
{
    walk->position += walk->size;
    while ((walk->size = ogg_sync_pageseek(&walk->sync, &walk->page)) <= 0) {
        const int64_t count = walk->size < 0 ? 0 : ffl_min(walk->end - walk->fed, PIECE);
        char *room = ogg_sync_buffer(&walk->sync, count);

        if (walk->size == 0 && count == 0) {
            walk->lost += walk->end - walk->position;
            break;
        }
        if (!room)
            return FFL_OUT_OF_MEMORY();
        FFL_TRY(ffl_input_read_at(walk->reader->input, walk->fed, room, (size_t)count));
        ogg_sync_wrote(&walk->sync, count);
        walk->fed += count;
        walk->lost -= walk->size;
        walk->position -= walk->size;
    }
    return FFTFLOW_OK;
}

static bool starts_with(const unsigned char *bytes, long size, const char *text)
{
    return (size_t)size >= strlen(text) && memcmp(bytes, text, strlen(text)) == 0;
}

static bool starts_sound(const ogg_page *page)
{
    static const char *const names[] = {"\1vorbis", "OpusHead", "\177FLAC", "Speex"};

    for (size_t i = 0; i < FFL_COUNT(names); i++) {
        if (starts_with(page->body, page->body_len, names[i]))
            return true;
    }
    return false;
}

/* They are the second packet. libogg takes no page for a stream that has been cleared. */
static fftflow_status keep_comments(ogg_walk *walk)
{
    static const char *const starts[] = {"\3vorbis", "OpusTags"};
    fftflow_status status = FFTFLOW_OK;
    ogg_packet packet;

    if (walk->position > FFL_MAX_METADATA_SIZE || ogg_stream_pagein(&walk->first, &walk->page) != 0)
        return FFTFLOW_OK;
    do {
        if (ogg_stream_packetout(&walk->first, &packet) != 1)
            return FFTFLOW_OK;
    } while (packet.packetno == 0);
    for (size_t i = 0; i < FFL_COUNT(starts); i++) {
        if (starts_with(packet.packet, packet.bytes, starts[i]))
            status = ffl_comments_parse(&walk->reader->metadata, packet.packet + strlen(starts[i]),
                                        (size_t)packet.bytes - strlen(starts[i]));
    }
    ogg_stream_clear(&walk->first);
    return status;
}

/* Passes the first pages of a link's streams, and the rest of their pages. */
static fftflow_status pass_link(ogg_walk *walk, ffl_link *link)
{
    const ogg_page *page = &walk->page;
    const int serial = ogg_page_serialno(page);
    bool has_begun = false;
    bool has_ended = false;
    int sounds = 0;

    *link = (ffl_link){.start = walk->position, .is_checked = true};
    link->has_no_speakers = starts_with(page->body, page->body_len, "OpusHead") &&
                            page->body_len > OPUS_FAMILY && page->body[OPUS_FAMILY] > OPUS_SURROUND;
    while (walk->size && !(has_begun && ogg_page_bos(page))) {
        has_begun = !ogg_page_bos(page);
        has_ended |= ogg_page_serialno(page) == serial && ogg_page_eos(page);
        sounds += !has_begun && starts_sound(page);
        link->end = walk->position + walk->size;
        FFL_TRY(keep_comments(walk));
        FFL_TRY(next_page(walk));
    }
    walk->is_cut_short |= !has_ended;
    walk->has_other_sound |= sounds > 1;
    return FFTFLOW_OK;
}

static fftflow_status pass_links(ogg_walk *walk, ffl_buffer *links)
{
    ffl_link link;

    FFL_TRY(ffl_trim_tags(walk->reader->input, 0, &walk->end));
    FFL_TRY(next_page(walk));
    if (walk->size && ogg_stream_init(&walk->first, ogg_page_serialno(&walk->page)) != 0)
        return FFL_OUT_OF_MEMORY();
    while (walk->size) {
        FFL_TRY(pass_link(walk, &link));
        FFL_TRY(ffl_buffer_append(links, &link, sizeof link));
    }
    return FFTFLOW_OK;
}

fftflow_status ffl_ogg_find_links(fftflow_reader *reader, ffl_buffer *links)
{
    ogg_walk walk = {reader, .end = reader->input->size};

    FFL_TRY(ffl_input_peek_at(reader->input, 0, 4));
    if (!ffl_input_has(reader->input, 0, "OggS"))
        return FFTFLOW_OK;
    ogg_sync_init(&walk.sync);

    const fftflow_status status = pass_links(&walk, links);
    ogg_stream_clear(&walk.first);
    ogg_sync_clear(&walk.sync);
    FFL_TRY(status);
    if (walk.is_cut_short)
        FFL_WARN_INCOMPLETE(reader, "the file is cut short or damaged: its stream has no end");
    else if (walk.lost > 0)
        FFL_WARN_INCOMPLETE(
            reader, "the file is damaged: %" PRId64 " bytes are in no whole page, and are not read",
            walk.lost);
    if (walk.has_other_sound)
        FFL_WARN_INCOMPLETE(reader,
                            "the file has several sound tracks, and only the first is read");
    return FFTFLOW_OK;
}
