/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Everything in libfftflow but <fftflow/complex.h>, which stands alone. */
#ifndef FFTFLOW_FFTFLOW_H
#define FFTFLOW_FFTFLOW_H

#include <fftflow/array.h>
#include <fftflow/buffer.h>
#include <fftflow/chain.h>
#include <fftflow/common.h>
#include <fftflow/design.h>
#include <fftflow/device.h>
#include <fftflow/graph.h>
#include <fftflow/io.h>
#include <fftflow/stage.h>
#include <fftflow/stream.h>
#include <fftflow/transform.h>

#endif
