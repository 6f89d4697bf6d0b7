/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The decoder for samples that lie side by side, which go straight into the caller's memory. */
#ifndef FFL_IO_FORMATS_PLAIN_H
#define FFL_IO_FORMATS_PLAIN_H

#include "io/decoder.h"
#include "io/encoding.h"
#include "io/formats/joins.h"

#define FFL_TO_THE_END (-1)
#define FFL_MAX_TRAILER_SIZE (1 << 20)

/*
 * Whether the samples end where `bytes` start, after an odd or even count of bytes. Unless `is_all`
 * says that the file ends with them, true means only that they may.
 */
typedef bool ffl_trailer_test(const uint8_t *bytes, size_t size, bool is_odd, bool is_all);

typedef struct ffl_plain_layout {
    ffl_encoding encoding;
    int64_t frames;               /* as the header says, or FFL_TO_THE_END */
    ffl_trailer_test *is_trailer; /* for samples that run to the end; may be NULL */
    ffl_join_watch joins;         /* has a mark wherever there is such a test */
    bool is_padded;               /* an odd count of bytes is sure to be followed by a zero */
    /* Reports what follows stated `frames`, from the input's position. NULL warns of any byte. */
    fftflow_status (*report_rest)(fftflow_reader *reader, const struct ffl_plain_layout *layout);
    int64_t spare_bytes; /* that the header counts with the samples, after the last whole frame */
    /* Looks at the first bytes, once there are any; may be NULL. */
    void (*check_start)(fftflow_reader *reader);
    /* The first index runs fastest, over (frames, outer, the rest of a frame). */
    bool is_column_major;
    int64_t outer;
} ffl_plain_layout;

/* The samples start at the input's position. The stream lacks only its format. */
fftflow_status ffl_plain_open_decoder(fftflow_reader *reader, const ffl_plain_layout *layout);

#endif
