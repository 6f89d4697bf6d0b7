/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "io/formats/mpeg_tags.h"

#include <mpg123.h>
#include <sndfile.h>
#include <string.h>

#include "base/error.h"
#include "base/util.h"
#include "io/formats/id3.h"
#include "io/formats/wav_chunks.h"

/* The first value of a tag stays. */
static fftflow_status keep_text(ffl_metadata *metadata, int sndfile_tag, const mpg123_string *text)
{
    for (int tag = 0; tag < FFL_TAG_COUNT && text && text->fill > 1; tag++) {
        if (ffl_tag_names[tag].sndfile == sndfile_tag && !metadata->tags[tag])
            return ffl_metadata_set_tag(metadata, tag, text->p, text->fill);
    }
    return FFTFLOW_OK;
}

static fftflow_status keep_texts(ffl_metadata *metadata, const mpg123_id3v2 *tag)
{
    static const struct {
        char id[5];
        int sndfile_tag;
    } frames[] = {{"TIT2", SF_STR_TITLE}, {"TPE1", SF_STR_ARTIST},   {"TALB", SF_STR_ALBUM},
                  {"TYER", SF_STR_DATE},  {"TDRC", SF_STR_DATE},     {"TRCK", SF_STR_TRACKNUMBER},
                  {"TCON", SF_STR_GENRE}, {"TCOP", SF_STR_COPYRIGHT}};

    for (size_t i = 0; i < tag->texts; i++) {
        for (size_t frame = 0; frame < FFL_COUNT(frames); frame++) {
            if (memcmp(tag->text[i].id, frames[frame].id, 4) == 0)
                FFL_TRY(keep_text(metadata, frames[frame].sndfile_tag, &tag->text[i].text));
        }
    }
    return keep_text(metadata, SF_STR_COMMENT, tag->comment);
}

static fftflow_status parse_version_2(ffl_metadata *metadata, const uint8_t *bytes, size_t size)
{
    mpg123_handle *parser = mpg123_new(NULL, NULL);
    mpg123_id3v2 *tag = NULL;

    if (!parser)
        return FFL_OUT_OF_MEMORY();
    mpg123_param(parser, MPG123_FLAGS, MPG123_QUIET, 0);
    mpg123_open_feed(parser);
    mpg123_decode(parser, bytes, size, NULL, 0, NULL);
    mpg123_id3(parser, NULL, &tag);

    const fftflow_status status = tag ? keep_texts(metadata, tag) : FFTFLOW_OK;
    mpg123_delete(parser);
    return status;
}

static fftflow_status parse_version_1(ffl_metadata *metadata, const mpg123_id3v1 *tag)
{
    const struct {
        const char *text;
        size_t size;
        int sndfile_tag;
    } fields[] = {{tag->title, sizeof tag->title, SF_STR_TITLE},
                  {tag->artist, sizeof tag->artist, SF_STR_ARTIST},
                  {tag->album, sizeof tag->album, SF_STR_ALBUM},
                  {tag->year, sizeof tag->year, SF_STR_DATE},
                  {tag->comment, sizeof tag->comment, SF_STR_COMMENT}};
    fftflow_status status = FFTFLOW_OK;
    mpg123_string text = {0};

    for (size_t i = 0; i < FFL_COUNT(fields) && status == FFTFLOW_OK; i++) {
        mpg123_store_utf8(&text, mpg123_text_latin1, (const unsigned char *)fields[i].text,
                          strnlen(fields[i].text, fields[i].size));
        status = keep_text(metadata, fields[i].sndfile_tag, &text);
    }
    mpg123_free_string(&text);
    return status;
}

fftflow_status ffl_mpeg_keep_id3(ffl_metadata *metadata, const uint8_t *bytes, size_t size)
{
    FFL_TRY(ffl_wav_chunk_append(&metadata->wav_chunks, "id3 ", bytes, size));
    return parse_version_2(metadata, bytes, size);
}

fftflow_status ffl_mpeg_keep_tags(ffl_input *input, ffl_metadata *metadata)
{
    FFL_TRY(ffl_input_peek_at(input, 0, FFL_ID3_HEADER_SIZE));

    const size_t size = (size_t)ffl_id3_size(input->ahead, input->ahead_size);
    if (size > FFL_MAX_METADATA_SIZE)
        return ffl_metadata_note_unkept(metadata, "an ID3 tag past the limit on metadata");
    FFL_TRY(ffl_input_peek(input, size));
    if (size > 0 && size <= input->ahead_size)
        FFL_TRY(ffl_mpeg_keep_id3(metadata, input->ahead, size));
    FFL_TRY(ffl_input_peek_at(input, ffl_max(0, input->size - FFL_ID3V1_SIZE), FFL_ID3V1_SIZE));
    return input->ahead_size == FFL_ID3V1_SIZE && ffl_input_has(input, 0, "TAG")
               ? parse_version_1(metadata, (const mpg123_id3v1 *)input->ahead)
               : FFTFLOW_OK;
}
