/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "io/metadata.h"

#include <inttypes.h>
#include <math.h>
#include <sndfile.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"

struct fftflow_metadata {
    atomic_int references;
    ffl_metadata contents;
};

const ffl_tag_name ffl_tag_names[FFL_TAG_COUNT] = {
    {"INAM", SF_STR_TITLE, "title"},
    {"ICOP", SF_STR_COPYRIGHT, "copyright"},
    {"ISFT", SF_STR_SOFTWARE, "software"},
    {"IART", SF_STR_ARTIST, "artist"},
    {"ICMT", SF_STR_COMMENT, "comment"},
    {"ICRD", SF_STR_DATE, "date"},
    {"IPRD", SF_STR_ALBUM, "album"},
    {"", SF_STR_LICENSE, "license"},
    {"ITRK", SF_STR_TRACKNUMBER, "tracknumber"},
    {"IGNR", SF_STR_GENRE, "genre"},
};

static void free_names(char **names)
{
    for (char **name = names; name && *name; name++)
        free(*name);
    free(names);
}

void ffl_metadata_clear(ffl_metadata *metadata)
{
    for (int i = 0; i < FFL_TAG_COUNT; i++)
        free(metadata->tags[i]);
    free_names(metadata->column_names);
    free(metadata->time_name);
    ffl_buffer_clear(&metadata->comments);
    ffl_buffer_clear(&metadata->flac_blocks);
    ffl_buffer_clear(&metadata->wav_chunks);
    ffl_buffer_clear(&metadata->unkept);
    json_decref(metadata->sigmf);
    *metadata = (ffl_metadata){0};
}

fftflow_status ffl_metadata_set_tag(ffl_metadata *metadata, int tag, const char *text, size_t size)
{
    free(metadata->tags[tag]);
    metadata->tags[tag] = strndup(text, size);
    return metadata->tags[tag] ? FFTFLOW_OK : FFL_OUT_OF_MEMORY();
}

fftflow_status ffl_metadata_note_unkept(ffl_metadata *metadata, const char *what)
{
    ffl_buffer *list = &metadata->unkept;

    if (list->size > FFL_ERROR_SIZE || (list->size > 0 && strstr((const char *)list->data, what)))
        return FFTFLOW_OK;
    FFL_TRY(ffl_buffer_append(list, ", ", list->size > 0 ? 2 : 0));
    return ffl_buffer_append(list, what, strlen(what));
}

uint64_t ffl_metadata_move(const ffl_metadata *metadata, double rate, uint64_t position)
{
    if (metadata->rate == rate || metadata->rate == 0)
        return position;
    return (uint64_t)fminl(roundl((long double)position * rate / metadata->rate), 0x1p62L);
}

double ffl_metadata_retuning(const ffl_metadata *metadata, const fftflow_stream *stream)
{
    return stream->centre_frequency == 0 || stream->is_detuned
               ? 0
               : stream->centre_frequency - metadata->centre_frequency;
}

/* Each of these makes a borrowed field its own copy, or else empty, and says whether it could. */

static bool own_text(char **text)
{
    return !*text || (*text = strdup(*text)) != NULL;
}

static bool own_buffer(ffl_buffer *buffer)
{
    const ffl_buffer borrowed = *buffer;

    *buffer = (ffl_buffer){0};
    return ffl_buffer_append(buffer, borrowed.data, borrowed.size) == FFTFLOW_OK;
}

static bool own_names(char ***names)
{
    char *const *borrowed = *names;
    size_t count = 0;

    if (!borrowed)
        return true;
    while (borrowed[count])
        count++;
    *names = calloc(count + 1, sizeof **names);
    for (size_t i = 0; *names && i < count; i++) {
        if (!((*names)[i] = strdup(borrowed[i])))
            return false;
    }
    return *names != NULL;
}

fftflow_status ffl_metadata_share(const ffl_metadata *metadata, fftflow_metadata **shared)
{
    fftflow_metadata *made = malloc(sizeof *made);

    *shared = NULL;
    if (!made)
        return FFL_OUT_OF_MEMORY();
    atomic_init(&made->references, 1);
    made->contents = *metadata;

    ffl_metadata *copy = &made->contents;
    bool is_whole = !copy->sigmf || (copy->sigmf = json_deep_copy(copy->sigmf)) != NULL;
    for (int i = 0; i < FFL_TAG_COUNT; i++)
        is_whole &= own_text(&copy->tags[i]);
    is_whole &= own_buffer(&copy->comments);
    is_whole &= own_buffer(&copy->flac_blocks);
    is_whole &= own_buffer(&copy->wav_chunks);
    is_whole &= own_buffer(&copy->unkept);
    is_whole &= own_names(&copy->column_names);
    is_whole &= own_text(&copy->time_name);
    if (!is_whole) {
        fftflow_metadata_unref(made);
        return FFL_OUT_OF_MEMORY();
    }
    *shared = made;
    return FFTFLOW_OK;
}

const ffl_metadata *ffl_metadata_of(const fftflow_metadata *shared)
{
    static const ffl_metadata none;

    return shared ? &shared->contents : &none;
}

char *const *ffl_metadata_channel_names(const ffl_metadata *metadata, uint64_t channels)
{
    uint64_t count = 0;

    while (metadata->column_names && metadata->column_names[count])
        count++;
    return count == channels ? metadata->column_names : NULL;
}

fftflow_status ffl_metadata_remix(const ffl_metadata *metadata, uint64_t channels,
                                  const uint64_t *origins, fftflow_metadata **shared)
{
    ffl_metadata view = *metadata;
    bool keeps_names = origins && ffl_metadata_channel_names(metadata, metadata->channels);

    view.is_remixed = channels != metadata->channels;
    for (uint64_t i = 0; origins && metadata->channels && i < channels; i++) {
        if (origins[i] > metadata->channels)
            return FFL_FAIL(FFTFLOW_ERROR_INVALID,
                            "channel_origins names channel %" PRIu64 ", but there are %" PRIu64,
                            origins[i], metadata->channels);
        view.is_remixed |= origins[i] != i + 1;
        keeps_names &= origins[i] != 0;
    }
    if (!view.is_remixed)
        return ffl_metadata_share(&view, shared);

    char **names = keeps_names ? calloc(channels + 1, sizeof *names) : NULL;
    if (keeps_names && !names)
        return FFL_OUT_OF_MEMORY();
    for (uint64_t i = 0; names && i < channels; i++)
        names[i] = metadata->column_names[origins[i] - 1];
    view.column_names = names;

    const fftflow_status status = ffl_metadata_share(&view, shared);
    free(names);
    return status;
}

fftflow_metadata *fftflow_metadata_ref(fftflow_metadata *metadata)
{
    if (metadata)
        metadata->references++;
    return metadata;
}

void fftflow_metadata_unref(fftflow_metadata *metadata)
{
    if (metadata && --metadata->references == 0) {
        ffl_metadata_clear(&metadata->contents);
        free(metadata);
    }
}
