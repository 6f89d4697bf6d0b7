/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the host hands to the kernels that are compiled at run time. NVRTC has no headers. */
#ifndef FFL_CUDA_KERNELS_ARGUMENTS_H
#define FFL_CUDA_KERNELS_ARGUMENTS_H

/* How samples make a transform's complex point n. */
enum {
    FFL_PACK_IQ,
    FFL_PACK_HALVES,     /* sample n, and that half the length later */
    FFL_PACK_NEIGHBOURS, /* samples 2n and 2n + 1 */
    FFL_PACK_ALONE,      /* sample n, and zero */
    FFL_PACK_ODD,        /* neighbours, in rows of an odd length */
};

/* What a kernel of frames gives. */
enum {
    FFL_GIVE_SPECTRA,
    FFL_GIVE_MAGNITUDE,
    FFL_GIVE_POWER,
    FFL_GIVE_DB,
};

/* Positions count from where the launch's first transform starts, and pointers are to there. */
typedef struct ffl_kernel_signal {
    void *samples;
    long long channel_stride;
    int samples_begin;
    int samples_end;
    void *ring;
    long long capacity;
    int begin; /* of the whole, samples included */
    int end;
    int wrap; /* from here on, the ring's positions are a capacity back */
} ffl_kernel_signal;

/* The same layout as ffl_counters and ffl_band. */
typedef struct ffl_kernel_counters {
    unsigned long long clipped;
    unsigned long long non_finite;
    unsigned long long peak_bits;
} ffl_kernel_counters;

typedef struct ffl_kernel_band {
    int first_bin;
    int bins;
    int first_weight;
} ffl_kernel_band;

/* A launch transforms `steps` blocks or frames, `hop` apart, of each of `channels`. */
typedef struct ffl_kernel_arguments {
    int channels;
    int steps;
    int hop;
    int counted;
    ffl_kernel_signal from;
    ffl_kernel_signal to;
    ffl_kernel_counters *counters;
    const void *twiddles;
    const void *twists;
    void *spectra;
    long long row_stride; /* spectra from one step to the next, where channels lie within steps */
    void *scratch;
    int zero; /* The assembler cannot know it, and so works out anew whatever it is added to. */

    /* Of a convolution. */
    const void *filters;
    long long filter_stride;
    double scale;
    int phase; /* results from position 0 of a decimated `to` up to the first transform's start */
    int keeps_spectra; /* a kernel that would go on to multiply stops after its transform */

    /* Of frames. */
    int packs;
    int reflects;
    long long origin; /* the position in the stream that the others count from */
    void *frames;     /* long ones, before they are added up */
    const void *window;
    const void *inverse_window;
    const void *column_twiddles;
    const void *gains;
    long long gain_channels;
    long long last_gain_row;
    const ffl_kernel_band *bands;
    const void *weights;
    double floor_db;
    int stretch;
    int carried;
} ffl_kernel_arguments;

#endif
