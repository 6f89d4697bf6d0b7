/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A span whose memory operations can address. A joined first node reads it where it lies, and a
 * joined last node writes it, which saves the passes of unpacking and packing.
 */
#ifndef FFL_ENGINE_IN_PLACE_H
#define FFL_ENGINE_IN_PLACE_H

#include "engine/chain.h"

/* Offers the nodes each side that suits them. A side with no data is not offered. */
void ffl_in_place_begin(fftflow_chain *chain, ffl_view input, ffl_view output, bool is_on_device);

/* As ffl_chain_compute(). */
fftflow_status ffl_in_place_compute(fftflow_chain *chain, const ffl_piece *piece);

/* Packs what the step has not put at `to` already. `is_last` says that the input is all taken. */
fftflow_status ffl_in_place_emit(fftflow_chain *chain, ffl_view to, bool is_last);

/* Unpacks what later steps will need of the input, and takes both sides back. */
fftflow_status ffl_in_place_end(fftflow_chain *chain, ffl_view input);

#endif
