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

/* What a bin holds. Only FFTFLOW_VALUES_COMPLEX can be inverted. */
typedef enum fftflow_values {
    FFTFLOW_VALUES_COMPLEX,
    FFTFLOW_VALUES_MAGNITUDE,
    FFTFLOW_VALUES_POWER,
    FFTFLOW_VALUES_DB,
    /* These relate each channel to a reference, and are averages. */
    FFTFLOW_VALUES_CROSS,       /* complex: conj(reference) times the channel */
    FFTFLOW_VALUES_COHERENCE,   /* magnitude-squared, from 0 to 1 */
    FFTFLOW_VALUES_TRANSFER,    /* complex: the H1 estimate, from the reference to the channel */
    FFTFLOW_VALUES_CORRELATION, /* complex for IQ; `fft_size` lags about 0, and a `hop` of 1 */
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

/* What the bins of an averaged spectrum measure, as in scipy.signal.welch. */
typedef enum fftflow_scaling {
    FFTFLOW_SCALING_DENSITY,  /* power in each Hz */
    FFTFLOW_SCALING_SPECTRUM, /* the power of a tone */
    FFTFLOW_SCALING_NONE,     /* the squared magnitude of the bare transform */
} fftflow_scaling;

typedef struct fftflow_stream {
    fftflow_kind kind;
    fftflow_format format;
    uint64_t channels;
    double rate; /* of the signal, in Hz; fftflow_stream_get_shape() gives the time of a frame */
    bool iq;     /* each sample is a pair, I then Q, and its spectrum is two-sided */

    /* These describe a spectrum, and are zero for a signal. */
    bool mel; /* the bins are mel bands */
    fftflow_values values;
    fftflow_window window;
    uint64_t bins;
    uint64_t fft_size;
    uint64_t hop;
    double kaiser_beta;
    struct fftflow_array *custom_window; /* borrowed from whoever filled in the struct */
    /* Segments that each frame is the mean of: 0 in an STFT, and FFTFLOW_UNKNOWN for all. */
    uint64_t average;
    fftflow_scaling scaling; /* where `average` is set */
    bool centred;  /* its segments were an STFT's frames, so the first is centred on sample 0 */
    bool unpadded; /* an STFT's frame k starts at sample k * hop, and is not centred on it */
    /* The channel that values relate to, from 1. With 0 they have all pairs, and one more axis. */
    uint64_t reference;

    /* Of either kind: the frequency in Hz that 0 Hz stands for, as where a receiver was tuned. */
    double centre_frequency;
    /* The channels' speakers, as in WAVE_FORMAT_EXTENSIBLE; 0 where they are not known. */
    uint64_t channel_mask;
    /* A stage such as `envelope` has cut the tie to the frequencies of the recording. */
    bool is_detuned;

    uint64_t reserved[2];
} fftflow_stream;

/* A fraction in lowest terms, with a denominator above 0. */
typedef struct fftflow_ratio {
    int64_t num;
    int64_t den;
} fftflow_ratio;

#define FFTFLOW_MAX_AXES 4

/* One dimension of a frame. Its strings are static. */
typedef struct fftflow_axis {
    const char *name; /* "reference", "channel", "frequency", "band" or "lag" */
    const char *unit; /* "Hz", "s", or "" where it only counts */
    uint64_t length;
    double first; /* the coordinate of index 0; channels and bands count from 1 */
    double step;
    bool wraps; /* its upper half lies below `first`, as in numpy.fft.fftfreq */
    uint64_t reserved[2];
} fftflow_axis;

/*
 * The time base of a stream and the layout of a frame. Frame k stands for the time
 * start + k * period, in seconds from the signal's first sample: a spectrum's frame for its centre.
 */
typedef struct fftflow_shape {
    fftflow_ratio rate;   /* of the signal: the simplest fraction that rounds to the stream's */
    fftflow_ratio period; /* 0, as `start` is, where one frame stands for the whole stream */
    fftflow_ratio start;
    const char *quantity; /* what a value is, such as "amplitude" or "power spectral density" */
    const char *unit;     /* beside that of the signal, which is not known: "", "1/Hz", "dB", ... */
    bool is_complex;
    uint64_t axis_count;
    fftflow_axis axes[FFTFLOW_MAX_AXES]; /* the slowest first */
    uint64_t reserved[8];
} fftflow_shape;

/* Refuses a stream that is out of range or contradicts itself. */
FFTFLOW_API fftflow_status fftflow_stream_get_shape(const fftflow_stream *stream,
                                                    fftflow_shape *shape);

/* The coordinate of an index, in the axis's unit. */
FFTFLOW_API double fftflow_axis_at(const fftflow_axis *axis, uint64_t index);

/* sizeof one frame, for the caller's own memory. */
FFTFLOW_API size_t fftflow_stream_frame_size(const fftflow_stream *stream);

/* Names as flags, caps and files spell them; NULL for a value that the enum does not have. */
FFTFLOW_API const char *fftflow_format_name(fftflow_format format);
FFTFLOW_API const char *fftflow_values_name(fftflow_values values);
FFTFLOW_API const char *fftflow_window_name(fftflow_window window);
FFTFLOW_API const char *fftflow_scaling_name(fftflow_scaling scaling);

FFTFLOW_END_DECLS

#endif
