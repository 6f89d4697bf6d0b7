/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "io/metadata.h"

#include <sndfile.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"

const ffl_tag_name ffl_tag_names[FFL_TAG_COUNT] = {
    {"INAM", SF_STR_TITLE},  {"ICOP", SF_STR_COPYRIGHT}, {"ISFT", SF_STR_SOFTWARE},
    {"IART", SF_STR_ARTIST}, {"ICMT", SF_STR_COMMENT},   {"ICRD", SF_STR_DATE},
    {"IPRD", SF_STR_ALBUM},  {"", SF_STR_LICENSE},       {"ITRK", SF_STR_TRACKNUMBER},
    {"IGNR", SF_STR_GENRE},
};

void ffl_metadata_clear(ffl_metadata *metadata)
{
    for (int i = 0; i < FFL_TAG_COUNT; i++)
        free(metadata->tags[i]);
    for (char **name = metadata->column_names; name && *name; name++)
        free(*name);
    free(metadata->column_names);
    free(metadata->time_name);
    free(metadata->wav_chunks);
    json_decref(metadata->sigmf);
    *metadata = (ffl_metadata){0};
}

fftflow_status ffl_metadata_set_tag(ffl_metadata *metadata, int tag, const char *text, size_t size)
{
    free(metadata->tags[tag]);
    metadata->tags[tag] = strndup(text, size);
    return metadata->tags[tag] ? FFTFLOW_OK : FFL_OUT_OF_MEMORY();
}
