/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a file says beside its samples, on its way from a reader to a writer. */
#ifndef FFL_IO_METADATA_H
#define FFL_IO_METADATA_H

#include <fftflow/common.h>
#include <jansson.h>

/* A tag as RIFF names it and as libsndfile numbers it. */
typedef struct ffl_tag_name {
    char riff[5];
    int sndfile;
} ffl_tag_name;

#define FFL_TAG_COUNT 10
extern const ffl_tag_name ffl_tag_names[FFL_TAG_COUNT];

/* It owns everything, and any field may be NULL. */
typedef struct ffl_metadata {
    char *tags[FFL_TAG_COUNT];
    uint8_t *wav_chunks; /* whole RIFF chunks, each padded to an even size */
    size_t wav_chunks_size;
    json_t *sigmf;
    char **column_names; /* one for each channel, then NULL */
    /* For a table that had a time column. It starts at the sum of the two, since 1970 for dates. */
    char *time_name;
    double start_seconds, start_rest;
    double time_unit; /* in seconds */
    bool has_dates, has_zone;
} ffl_metadata;

void ffl_metadata_clear(ffl_metadata *metadata);

/* Takes `text` up to `size` bytes or its first NUL. */
fftflow_status ffl_metadata_set_tag(ffl_metadata *metadata, int tag, const char *text, size_t size);

#endif
