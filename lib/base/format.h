/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Facts about sample formats. */
#ifndef FFL_BASE_FORMAT_H
#define FFL_BASE_FORMAT_H

#include <fftflow/stream.h>

#include "base/util.h"

FFL_INLINE int ffl_format_size(fftflow_format format)
{
    switch (format) {
    case FFTFLOW_U8:
    case FFTFLOW_S8:
        return 1;
    case FFTFLOW_S16:
        return 2;
    case FFTFLOW_S24:
        return 3;
    case FFTFLOW_S32:
    case FFTFLOW_F32:
        return 4;
    case FFTFLOW_F64:
        return 8;
    default:
        return 0;
    }
}

FFL_INLINE bool ffl_format_is_float(fftflow_format format)
{
    return format == FFTFLOW_F32 || format == FFTFLOW_F64;
}

/* What every byte of silence is. */
FFL_INLINE int ffl_silent_byte(fftflow_format format)
{
    return format == FFTFLOW_U8 ? 0x80 : 0;
}

#endif
