/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Telling kinds of file by their first bytes, and how to bring in those that we do not read. */
#ifndef FFL_IO_FORMATS_SIGNATURE_H
#define FFL_IO_FORMATS_SIGNATURE_H

#include "io/bytes/input.h"

typedef struct ffl_signature {
    const char *name;    /* "MP4", "gzip" */
    const char *demuxer; /* libavformat's name for it, or NULL */
    const char *advice;  /* how to convert it, or NULL for a kind of sound file */
} ffl_signature;

/*
 * Goes by the bytes that are ahead, at the input's start, and gives NULL for a kind that it does
 * not know. A signature so short that samples or text could match it needs one of its extensions
 * too, or a name with none. With no `extension` at all, only the others count.
 */
const ffl_signature *ffl_find_signature(const ffl_input *input, const char *extension);

#define FFL_MAT_HEAD_SIZE 168 /* up to the dimensions of the first variable */

/* Whether a MAT-file starts with a scalar, which libsndfile takes for the rate of what follows. */
bool ffl_is_mat_sound(const ffl_input *input);

#endif
