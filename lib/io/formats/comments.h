/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Vorbis comments: the tags of FLAC, Vorbis and Opus, as KEY=value. */
#ifndef FFL_IO_FORMATS_COMMENTS_H
#define FFL_IO_FORMATS_COMMENTS_H

#include "io/metadata.h"

/* The comment after `comment`, or the first for NULL; NULL after the last. */
const char *ffl_comment_next(const ffl_metadata *metadata, const char *comment);

/* Adds one, which also sets its tag if it is among ffl_tag_names and the first of its key. */
fftflow_status ffl_comments_add(ffl_metadata *metadata, const char *key, const char *value);

/* Adds those of a comment header, as far as they lie within `size` bytes. */
fftflow_status ffl_comments_parse(ffl_metadata *metadata, const uint8_t *header, size_t size);

/* The value of a comment that has `key`, which is in lower case; else NULL. */
const char *ffl_comment_value(const char *comment, const char *key);

/* The comment's place in ffl_tag_names, or -1. */
int ffl_comment_tag(const char *comment);

/* Whether a tag that starts so describes the old samples or their encoding, as a peak does. */
bool ffl_comment_is_outdated(const char *comment);

#endif
