/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How a thread block does its transforms, for kernels/fft.cuh. None of it calls CUDA. */
#ifndef FFL_CUDA_JOINED_LAYOUT_H
#define FFL_CUDA_JOINED_LAYOUT_H

#include "backends/cuda/joined/kernel.h"

#define FFL_MOST_PASSES 4

typedef struct ffl_layout_request {
    fftflow_format precision;
    int64_t points;
    int64_t channels;
    /* The bytes of a sample, where the caller's channels are interleaved; or else 0. */
    int interleaved_bytes;
    /* The same of a point, where neighbouring transforms are columns that lie side by side. */
    int column_bytes;
    bool has_columns_after; /* and so do their bins */
    bool is_bin_major;      /* the same bin of neighbouring channels lies side by side */
    bool shuns_passes;      /* more than two cost it more than they do others */
    bool shapes_mirrors;    /* between two transforms, it works on bins k and points - k together */
    int extra_registers;    /* beyond those of a kernel that transforms one way */
    /*
     * A warp's access costs a request for each run of bytes in it. With runs of this length, the
     * requests for samples take as long as all the other work.
     */
    double even_run;
    double conversion; /* the time to unpack and pack the samples, over that of the work */
    int extra_bytes;   /* of shared memory, for each transform */
    int least_held;    /* the points that a thread must have room for */
    int tile_steps;    /* 0 leaves the choice */
    int cluster;       /* the thread blocks with neighbouring steps that run together, or 0 */
    int most_shared_bytes;
    bool is_estimate; /* only the tile and the slowness are wanted, which is quicker */
} ffl_layout_request;

typedef struct ffl_fft_layout {
    fftflow_format precision;
    int points;
    int passes;
    int radices[FFL_MOST_PASSES];
    int lanes; /* the threads that share a transform */
    int held;  /* the most points that one of them has */
    int tile_channels;
    int tile_steps;
    int cluster;
    /* Neighbouring threads have different transforms: in the first pass, and in the others. */
    bool first_across;
    bool rest_across;
    bool suits_interleaved; /* its tile has enough channels to address them where they lie */
    int first_pitch;        /* cells between the points of a first butterfly */
    int pitch;              /* cells between transforms */
    int threads;            /* in whole warps, as a processor counts them */
    int shared_bytes;
    int least_blocks;
    double sample_run; /* the bytes of samples that a warp has side by side, or as good as */
    double slowness;   /* the time that it takes, conversion included, over that of the work */
} ffl_fft_layout;

/* Fails where the size has a large factor, or a thread block cannot hold it. */
bool ffl_lay_out(const ffl_layout_request *request, ffl_fft_layout *layout);

/* Whether bins k and points - k are always in one warp, whose threads can trade them. */
bool ffl_layout_can_trade(const ffl_fft_layout *layout);

/* The share of a launch's threads that have a transform. */
double ffl_layout_busy_share(const ffl_fft_layout *layout, int64_t channels);

ffl_kernel_spec ffl_layout_spec(const ffl_fft_layout *layout, const char *file);

/* For `numbers` transforms of each channel, in slabs of about `slab` for all the channels. */
ffl_grid ffl_layout_grid(const ffl_fft_layout *layout, int64_t channels, int64_t numbers,
                         int64_t slab);

#endif
