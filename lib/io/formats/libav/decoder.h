/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The decoder for what libsndfile does not read, through the module that module.h describes. */
#ifndef FFL_IO_FORMATS_LIBAV_DECODER_H
#define FFL_IO_FORMATS_LIBAV_DECODER_H

#include "io/decoder.h"
#include "io/formats/signature.h"

/* `kind` has a demuxer. The length stays unknown: only decoding it all would give it exactly. */
fftflow_status ffl_libav_open_decoder(fftflow_reader *reader, const ffl_signature *kind);

#endif
