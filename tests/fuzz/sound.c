/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Our own parsers around compressed sound. libsndfile's and FFmpeg's are left out. */
#include <ogg/ogg.h>
#include <stdlib.h>
#include <string.h>

#include "harness.h"
#include "io/formats/chunks.h"
#include "io/formats/flac.h"
#include "io/formats/joins.h"
#include "io/formats/libav/extent.h"
#include "io/formats/links.h"
#include "io/formats/mpeg.h"
#include "io/formats/ogg.h"
#include "io/formats/signature.h"
#include "io/formats/wav_chunks.h"

/* No mutation would get past a page's checksum. */
static void mend_ogg_checksums(uint8_t *bytes, size_t size)
{
    for (size_t at = 0; at + 27 <= size && !memcmp(bytes + at, "OggS", 4);) {
        ogg_page page = {bytes + at, 27 + bytes[at + 26]};

        for (size_t i = 27; i < (size_t)page.header_len && at + i < size; i++)
            page.body_len += page.header[i];
        at += (size_t)(page.header_len + page.body_len);
        if (at > size)
            break;
        page.body = page.header + page.header_len;
        ogg_page_checksum_set(&page);
    }
}

/* It gives the length that it has measured, or fails. */
static void read_mpeg(fftflow_reader *reader)
{
    static float samples[2 * 4096];
    fftflow_status status = ffl_mpeg_open_decoder(reader, 0, INT64_MAX);
    uint64_t frames = 0;

    if (status == FFTFLOW_OK) {
        while ((status = fftflow_reader_read(reader, samples, 4096, &frames)) == FFTFLOW_OK)
            continue;
        require(status != FFTFLOW_END || (uint64_t)reader->position == reader->info.frames);
        if (reader->decoder->seek(reader, reader->position / 2) == FFTFLOW_OK)
            fftflow_reader_read(reader, samples, 100, &frames);
    }
    if (reader->state)
        reader->decoder->free(reader->state);
}

static void check_links(ffl_buffer *links, int64_t size)
{
    const ffl_link *link = (const ffl_link *)links->data;
    int64_t end = 0;

    for (size_t i = 0; i < links->size / sizeof *link; i++) {
        require(link[i].start >= end && link[i].end > link[i].start && link[i].end <= size);
        end = link[i].end;
    }
    ffl_buffer_clear(links);
}

static void rewrite_metadata(ffl_metadata *metadata)
{
    const fftflow_writer writer = {.stream.rate = 48000, .output = &(ffl_output){.name = "out"}};
    ffl_buffer bytes = {0};

    metadata->rate = 44100;
    require(ffl_flac_make_blocks(&writer, metadata, 0, &bytes) == FFTFLOW_OK);
    require(ffl_wav_chunks_update(&writer, metadata, &bytes) == FFTFLOW_OK);
    ffl_buffer_clear(&bytes);
}

static void check_ends(ffl_buffer *ends, int64_t size)
{
    int64_t end = 0;

    for (size_t i = 0; i < ends->size / sizeof end; i++) {
        require(((const int64_t *)ends->data)[i] > end || size == 0);
        end = ((const int64_t *)ends->data)[i];
    }
    require(ends->size == 0 || end == size);
    ffl_buffer_clear(ends);
}

static void check_joins(fftflow_reader *reader)
{
    static const char *const demuxers[] = {"matroska", "avi", "flv", "voc", "mpegts", "mpeg"};
    ffl_input *input = reader->input;
    ffl_buffer ends = {0};
    int64_t end = 0;

    require(ffl_find_join(input, &end) == FFTFLOW_OK && end >= 0 && end <= input->size);
    require(ffl_find_parts(input, &ends) == FFTFLOW_OK);
    check_ends(&ends, input->size);
    for (size_t i = 0; i < sizeof demuxers / sizeof *demuxers; i++) {
        require(ffl_libav_find_parts(reader, demuxers[i], &ends) == FFTFLOW_OK);
        check_ends(&ends, input->size);
        require(ffl_libav_check_last_packet(reader, demuxers[i]) == FFTFLOW_OK);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    uint8_t *bytes = malloc(size + 1);
    fftflow_reader reader = {0};
    ffl_buffer links = {0};
    ffl_chunks_extent chunks;
    bool is_mpeg = false;

    mend_ogg_checksums(memcpy(bytes, data, size), size);
    require(ffl_input_open(put_file("in", bytes, size), &reader.input) == FFTFLOW_OK);
    free(bytes);
    require(ffl_mpeg_detect(reader.input, &is_mpeg) == FFTFLOW_OK);
    ffl_find_signature(reader.input, "");
    ffl_is_mat_sound(reader.input);
    require(ffl_chunks_measure(reader.input, 0, (int64_t)size, &chunks) == FFTFLOW_OK &&
            chunks.end >= 0);
    check_joins(&reader);
    require(ffl_flac_find_links(&reader, &links) == FFTFLOW_OK);
    check_links(&links, (int64_t)size);
    require(ffl_ogg_find_links(&reader, &links) == FFTFLOW_OK);
    check_links(&links, (int64_t)size);
    read_mpeg(&reader);
    rewrite_metadata(&reader.metadata);
    ffl_metadata_clear(&reader.metadata);
    ffl_input_close(reader.input);
    return 0;
}
