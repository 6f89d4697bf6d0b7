/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What flows into and out of a chain or a file. */
#ifndef FFTFLOW_STREAM_H
#define FFTFLOW_STREAM_H

#include <fftflow/common.h>

FFTFLOW_BEGIN_DECLS

#define FFTFLOW_MAX_CHANNELS 4096

/* How one number is stored, in the machine's byte order. Integers span -1 to 1. */
typedef enum fftflow_format {
    FFTFLOW_FORMAT_DEFAULT = 0, /* only where a field says what it stands for */
    FFTFLOW_U8,
    FFTFLOW_S8,
    FFTFLOW_S16,
    FFTFLOW_S24, /* packed in three bytes */
    FFTFLOW_S32,
    FFTFLOW_F32,
    FFTFLOW_F64,
} fftflow_format;

typedef enum fftflow_kind {
    FFTFLOW_SIGNAL,   /* a frame is one sample of each channel */
    FFTFLOW_SPECTRUM, /* a frame is (channels, bins), in FFTFLOW_F32 or FFTFLOW_F64 */
} fftflow_kind;

/* What a bin holds. Only complex values can be inverted. */
typedef enum fftflow_values {
    FFTFLOW_VALUES_COMPLEX,
    FFTFLOW_VALUES_MAGNITUDE,
    FFTFLOW_VALUES_POWER,
    FFTFLOW_VALUES_DB,
} fftflow_values;

/* The named windows are periodic. */
typedef enum fftflow_window {
    FFTFLOW_WINDOW_HANN,
    FFTFLOW_WINDOW_HAMMING,
    FFTFLOW_WINDOW_BLACKMAN,
    FFTFLOW_WINDOW_BLACKMAN_HARRIS,
    FFTFLOW_WINDOW_FLAT_TOP,
    FFTFLOW_WINDOW_KAISER,
    FFTFLOW_WINDOW_SQRT_HANN,
    FFTFLOW_WINDOW_RECTANGULAR,
    FFTFLOW_WINDOW_CUSTOM,
} fftflow_window;

typedef struct fftflow_stream {
    fftflow_kind kind;
    fftflow_format format;
    uint64_t channels;
    double rate; /* of the signal, in Hz; a spectrum has rate / hop frames a second */
    bool iq;     /* each sample is a pair, I then Q, and its spectrum is two-sided */

    /* The rest describes a spectrum, and is zero for a signal. */
    bool mel; /* the bins are mel bands */
    fftflow_values values;
    fftflow_window window;
    uint64_t bins;
    uint64_t fft_size;
    uint64_t hop;
    double kaiser_beta;
    struct fftflow_array *custom_window; /* borrowed from whoever filled in the struct */

    uint64_t reserved[8];
} fftflow_stream;

/* sizeof one frame, for the caller's own memory. */
FFTFLOW_API size_t fftflow_stream_frame_size(const fftflow_stream *stream);

/* Names as flags, caps and files spell them; NULL for a value that the enum does not have. */
FFTFLOW_API const char *fftflow_format_name(fftflow_format format);
FFTFLOW_API const char *fftflow_values_name(fftflow_values values);
FFTFLOW_API const char *fftflow_window_name(fftflow_window window);

FFTFLOW_END_DECLS

#endif
