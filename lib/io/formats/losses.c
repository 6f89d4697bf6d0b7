/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "io/formats/losses.h"

#include <stdio.h>

#include "io/formats/comments.h"
#include "io/formats/wav.h"
#include "io/formats/wav_chunks.h"

#define LIST_SIZE 400
#define MAX_ITEM_SIZE 80

static void add(char list[LIST_SIZE], const char *kind, const char *name, size_t length)
{
    const size_t used = strlen(list);

    snprintf(list + used, LIST_SIZE - used, "%s%s%.*s", used ? ", " : "", kind,
             (int)(length < MAX_ITEM_SIZE ? length : MAX_ITEM_SIZE), name);
}

static void list_chunks(const fftflow_writer *writer, const ffl_metadata *metadata, unsigned keeps,
                        char list[LIST_SIZE])
{
    for (const uint8_t *chunk = NULL; (chunk = ffl_wav_chunk_next(&metadata->wav_chunks, chunk));) {
        if (ffl_has_id(chunk, "chna") && !metadata->is_remixed)
            FFL_WRITER_NOTIFY(writer, FFTFLOW_WARNING,
                              "only WAV can keep the chunk chna, which says what each channel is");
        else if (!ffl_has_id(chunk, "id3 ") && !ffl_has_id(chunk, "ID3 ") &&
                 !ffl_has_id(chunk, "LIST"))
            add(list, "the chunk ", (const char *)chunk,
                strcspn((const char *)chunk, " ") < 4 ? 3 : 4);
        else if (!ffl_has_id(chunk, "LIST") && !(keeps & FFL_KEEPS_ID3))
            add(list, "the ID3 tag, but for its title, artist and the like", "", 0);
    }
}

static void list_tags(const ffl_metadata *metadata, unsigned keeps, unsigned kept_tags,
                      char list[LIST_SIZE])
{
    if (keeps & FFL_KEEPS_FLAC_BLOCKS)
        return;
    if (metadata->flac_blocks.size > 0)
        add(list, "the picture or cue sheet", "", 0);
    for (int tag = 0; tag < FFL_TAG_COUNT; tag++) {
        const char *name = ffl_tag_names[tag].vorbis;

        /* Nobody misses the name of the last program. */
        if (metadata->tags[tag] && !(kept_tags >> tag & 1) && strcmp(name, "software") != 0)
            add(list, "the tag ", name, strlen(name));
    }
    for (const char *comment = NULL; (comment = ffl_comment_next(metadata, comment));) {
        if (ffl_comment_tag(comment) < 0 && !ffl_comment_is_outdated(comment))
            add(list, "the tag ", comment, strcspn(comment, "="));
    }
}

void ffl_report_losses(const fftflow_writer *writer, const fftflow_write_settings *settings,
                       unsigned keeps, unsigned kept_tags)
{
    const ffl_metadata *metadata = ffl_metadata_to_keep(settings);
    char list[LIST_SIZE] = "";

    if (writer->stream.iq && !(keeps & FFL_KEEPS_IQ))
        FFL_WRITER_NOTIFY(writer, FFTFLOW_WARNING,
                          "this kind of file cannot say that its channels are I and Q: read it "
                          "with --iq, or write .wav or .sigmf-data");
    if (metadata->is_b_format && metadata->is_remixed)
        FFL_WRITER_NOTIFY(
            writer, FFTFLOW_INFO,
            "the input's mark of B-format is for other channels; only a name in .amb gives one");
    else if (metadata->is_b_format && !(keeps & FFL_KEEPS_WAV_CHUNKS))
        FFL_WRITER_NOTIFY(writer, FFTFLOW_WARNING,
                          "only .amb and .wav can keep the mark that the channels are B-format");
    if (settings->channel_mask && writer->stream.channels > 2 && !(keeps & FFL_KEEPS_SPEAKERS))
        add(list, "which speaker each channel is for", "", 0);
    if (!(keeps & FFL_KEEPS_WAV_CHUNKS))
        list_chunks(writer, metadata, keeps, list);
    if (metadata->sigmf && !(keeps & FFL_KEEPS_SIGMF))
        add(list, "SigMF's metadata", "", 0);
    if (metadata->unkept.size > 0)
        add(list, "", (const char *)metadata->unkept.data, metadata->unkept.size);
    list_tags(metadata, keeps, kept_tags, list);
    if (*list)
        FFL_WRITER_NOTIFY(writer, FFTFLOW_INFO, "not kept from the input: %s", list);
}
