/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Equalizer APO's configuration, which REW and AutoEq write too. */
#ifndef FFL_IO_TABLE_EQUALISER_H
#define FFL_IO_TABLE_EQUALISER_H

#include "io/decoder.h"
#include "io/table/lines.h"

/*
 * Sets the reader's `whole` array to the rows of base/curve.h where the text is such settings, and
 * else leaves it NULL. `lines` is at its start, and is left anywhere.
 */
fftflow_status ffl_load_equaliser(fftflow_reader *reader, ffl_lines *lines);

#endif
