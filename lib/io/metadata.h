/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a file says beside its samples, on its way from a reader to a writer. */
#ifndef FFL_IO_METADATA_H
#define FFL_IO_METADATA_H

#include <fftflow/io.h>
#include <jansson.h>

#include "io/bytes/buffer.h"

#define FFL_MAX_METADATA_SIZE (32 << 20)

/* A tag as RIFF names it, as libsndfile numbers it, and as Vorbis names it, in lower case. */
typedef struct ffl_tag_name {
    char riff[5];
    int sndfile;
    const char *vorbis;
} ffl_tag_name;

#define FFL_TAG_COUNT 10
extern const ffl_tag_name ffl_tag_names[FFL_TAG_COUNT];

/* It owns everything, and any field may be NULL. */
typedef struct ffl_metadata {
    double rate;             /* of the signal that it was read with, which its positions count in */
    uint64_t channels;       /* likewise */
    double centre_frequency; /* likewise */
    bool centre_varies;      /* likewise */
    bool is_remixed;         /* the channels that are written are not those, one for one */
    bool is_b_format;        /* the channels are Ambisonics, in Furse-Malham order */
    char *tags[FFL_TAG_COUNT];
    ffl_buffer comments;    /* other tags, as Vorbis has them: KEY=value, each with its NUL */
    ffl_buffer flac_blocks; /* whole metadata blocks: pictures and the cue sheet */
    ffl_buffer wav_chunks;  /* whole RIFF chunks, each padded to an even size */
    ffl_buffer unkept;      /* a list, for the user, of what the file has and this does not */
    json_t *sigmf;
    char **column_names; /* one for each channel, then NULL */
    /* For a table that had a time column. It starts at the sum of the two; dates, at 1970. */
    char *time_name;
    int64_t start_whole; /* in its unit, as the rest is */
    double start_rest;
    double time_unit; /* in seconds */
    bool has_whole_times;
    bool has_dates, has_zone;
} ffl_metadata;

void ffl_metadata_clear(ffl_metadata *metadata);

/* Makes a deep copy. */
fftflow_status ffl_metadata_share(const ffl_metadata *metadata, fftflow_metadata **shared);

/* Never NULL: it is empty where `shared` is NULL. */
const ffl_metadata *ffl_metadata_of(const fftflow_metadata *shared);

/* The names of the columns, or NULL unless there is one for each of `channels`. */
char *const *ffl_metadata_channel_names(const ffl_metadata *metadata, uint64_t channels);

/* Makes a copy for a stream of `channels`. `origins` is as a writer's `channel_origins`. */
fftflow_status ffl_metadata_remix(const ffl_metadata *metadata, uint64_t channels,
                                  const uint64_t *origins, fftflow_metadata **shared);

/* Adds to `unkept`, unless it is there. */
fftflow_status ffl_metadata_note_unkept(ffl_metadata *metadata, const char *what);

/* The frame at `rate` that is nearest in time to `position`, which is at the metadata's. */
uint64_t ffl_metadata_move(const ffl_metadata *metadata, double rate, uint64_t position);

/* How far the stream's centre frequency lies from the metadata's; 0 where the stream has none. */
double ffl_metadata_retuning(const ffl_metadata *metadata, const fftflow_stream *stream);

/* Takes `text` up to `size` bytes or its first NUL. */
fftflow_status ffl_metadata_set_tag(ffl_metadata *metadata, int tag, const char *text, size_t size);

#endif
