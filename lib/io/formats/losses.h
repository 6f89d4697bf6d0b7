/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Telling what a sound file or a recording has no place for. */
#ifndef FFL_IO_FORMATS_LOSSES_H
#define FFL_IO_FORMATS_LOSSES_H

#include "io/encoder.h"

/* What a format keeps of an ffl_metadata. */
enum {
    FFL_KEEPS_WAV_CHUNKS = 1 << 0, /* and the mark of B-format */
    FFL_KEEPS_ID3 = 1 << 1,
    FFL_KEEPS_FLAC_BLOCKS = 1 << 2, /* and every comment */
    FFL_KEEPS_SIGMF = 1 << 3,
    FFL_KEEPS_IQ = 1 << 4,
    FFL_KEEPS_SPEAKERS = 1 << 5,
};

/*
 * Warns of each loss that changes what the channels mean, and names the others in one notice.
 * `kept_tags` has a bit for each of ffl_tag_names.
 */
void ffl_report_losses(const fftflow_writer *writer, const fftflow_write_settings *settings,
                       unsigned keeps, unsigned kept_tags);

#endif
