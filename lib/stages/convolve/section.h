/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A stretch of a filter's taps, convolved by overlap-save in partitions of one size. Job j turns
 * the input up to the end of block j into the block of output that starts at j * block + offset.
 *
 * The first section has no offset, and does each job when its input arrives. A later one has an
 * offset of two blocks, which leaves a whole block's time to do each job in, a slice at a time.
 */
#ifndef FFL_CONVOLVE_SECTION_H
#define FFL_CONVOLVE_SECTION_H

#include "stages/convolve/staging.h"

typedef struct ffl_section {
    int64_t block;
    int64_t offset;
    int64_t partitions;
    int64_t slices; /* of a job; one is due with each block of the first section */
    int64_t input_rows;
    int64_t output_rows;
    int64_t batch;      /* jobs done at once */
    int64_t batch_rows; /* outputs that a batch takes through `sums` at once */
    int64_t kernel_count;
    int64_t path_count;
    int64_t most_paths;

    ffl_plan *plan;
    ffl_blocks history;
    ffl_blocks kernels;
    ffl_blocks sums;
    void *paths;
    void *path_starts;

    int64_t oldest_block; /* in `history` */
    int64_t next_block;   /* to go into `history` */
    int64_t next_job;
    int64_t slices_done; /* of that job */
} ffl_section;

/* Where the work of a section comes from and goes. */
typedef struct ffl_section_io {
    const ffl_runtime *runtime;
    ffl_ring_source input;
    ffl_ring output;
    int64_t delay; /* the output is written this much early */
    int64_t begin; /* and not at all before this position */
    double scale;
    bool accumulates;
} ffl_section_io;

/*
 * Setting up, in section_load.c, once the first four fields are set. Tap 0 of the convolution is
 * `lead` before the filter's time zero. It can be loaded again with a filter of the same layout.
 */
fftflow_status ffl_section_reserve(ffl_section *section, const ffl_filter *filter, int64_t lead,
                                   int64_t step_frames, const ffl_runtime *runtime,
                                   ffl_arena *arena);
fftflow_status ffl_section_load(ffl_section *section, const ffl_filter *filter, int64_t lead,
                                const ffl_runtime *runtime, ffl_loader *loader);

/* Forgets the input, and makes `time` the start of the output that matters. */
void ffl_section_seek(ffl_section *section, int64_t time);

/* Completes the output before `time`, a whole number of the first section's blocks. */
fftflow_status ffl_section_advance(ffl_section *section, const ffl_section_io *io, int64_t time);

/* Does the first section's next job on a part-full block, and leaves it to be done again. */
fftflow_status ffl_section_preview(ffl_section *section, const ffl_section_io *io);

/* Does the share of later work that falls to `time`. */
fftflow_status ffl_section_work_ahead(ffl_section *section, const ffl_section_io *io, int64_t time);

/* How many calls of that it takes to fill `history` after a seek. */
int64_t ffl_section_catch_up_calls(const ffl_section *section);

#endif
