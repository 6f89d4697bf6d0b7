/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "stages/convolve/section.h"

/* How much old input one call of ffl_section_work_ahead() transforms. */
#define CATCH_UP_FRAMES 8192

typedef struct range {
    int64_t first;
    int64_t count;
} range;

static fftflow_status transform_input(const ffl_section *self, const ffl_section_io *io, range rows,
                                      range blocks)
{
    const fftflow_format precision = io->runtime->precision;
    ffl_ring_source from = io->input;

    from.ring = ffl_ring_rows(from.ring, rows.first, rows.count, precision);
    return FFL_RUN(io->runtime, FFL_OP_BLOCK_FORWARD,
                   .block_forward = {.plan = self->plan,
                                     .from = from,
                                     .first_block = blocks.first,
                                     .blocks = blocks.count,
                                     .to = ffl_blocks_rows(self->history, rows.first, precision)});
}

static fftflow_status fill_history(ffl_section *self, const ffl_section_io *io, int64_t end_block)
{
    const range blocks = {self->next_block, end_block - self->next_block};

    if (blocks.count <= 0)
        return FFTFLOW_OK;
    self->next_block = end_block;
    return transform_input(self, io, (range){0, self->input_rows}, blocks);
}

/* `sums` starts at the first of `rows`, here and below. */
static ffl_multiply_op products(const ffl_section *self, range rows, range bins, ffl_blocks sums)
{
    return (ffl_multiply_op){.history = self->history,
                             .oldest_block = self->oldest_block,
                             .kernels = self->kernels,
                             .paths = self->paths,
                             .path_starts = (const int32_t *)self->path_starts + rows.first,
                             .most_paths = self->most_paths,
                             .outputs = rows.count,
                             .first_block = self->next_job,
                             .blocks = sums.capacity,
                             .first_bin = bins.first,
                             .bins = bins.count,
                             .sum = sums};
}

static ffl_block_inverse_op output(const ffl_section *self, const ffl_section_io *io, range rows,
                                   ffl_blocks sums)
{
    return (ffl_block_inverse_op){
        .plan = self->plan,
        .from = sums,
        .blocks = sums.capacity,
        .scale = io->scale / (double)self->block,
        .accumulate = io->accumulates,
        .to = ffl_ring_rows(io->output, rows.first, rows.count, io->runtime->precision),
        .position = self->next_job * self->block + self->offset - io->delay,
        .begin = io->begin};
}

static fftflow_status do_jobs(ffl_section *self, const ffl_section_io *io, int64_t jobs)
{
    const ffl_blocks sums = {self->sums.data, jobs, self->sums.stride};
    const range bins = {0, ffl_round_up(self->block, FFL_BIN_GROUP)};

    FFL_TRY(fill_history(self, io, self->next_job + jobs));
    for (int64_t row = 0; row < self->output_rows; row += self->batch_rows) {
        const range rows = {row, ffl_min(self->batch_rows, self->output_rows - row)};
        FFL_TRY(FFL_RUN(
            io->runtime, FFL_OP_MULTIPLY_INVERSE,
            .multiply_inverse = {products(self, rows, bins, sums), output(self, io, rows, sums)}));
    }
    self->next_job += jobs;
    return FFTFLOW_OK;
}

/*
 * The share of `items` that falls to `slices` of a phase. Rounding to nearest keeps a few large
 * items away from the phase's ends, where those of every section would meet.
 */
static range share(range slices, range phase, int64_t items)
{
    const int64_t before = ffl_clamp(slices.first - phase.first, 0, phase.count);
    const int64_t after = ffl_clamp(slices.first + slices.count - phase.first, 0, phase.count);
    const int64_t first = (before * items + phase.count / 2) / phase.count;

    return (range){first, (after * items + phase.count / 2) / phase.count - first};
}

/* Takes the next job up to slice `end`. Its three phases get a quarter, a half and a quarter. */
static fftflow_status do_slices(ffl_section *self, const ffl_section_io *io, int64_t end)
{
    const range slices = {self->slices_done, end - self->slices_done};
    const int64_t quarter = ffl_max(1, self->slices / 4);
    const range inputs = share(slices, (range){0, quarter}, self->input_rows);
    const range groups = share(slices, (range){quarter, ffl_max(1, self->slices - 2 * quarter)},
                               ffl_ceil_div(self->block, FFL_BIN_GROUP));
    const range bins = {groups.first * FFL_BIN_GROUP, groups.count * FFL_BIN_GROUP};
    const range outputs =
        share(slices, (range){self->slices - quarter, quarter}, self->output_rows);
    const ffl_blocks sums = {self->sums.data, 1, self->sums.stride};

    FFL_TRY(fill_history(self, io, self->next_job));
    if (inputs.count > 0)
        FFL_TRY(transform_input(self, io, inputs, (range){self->next_job, 1}));
    if (groups.count > 0)
        FFL_TRY(FFL_RUN(io->runtime, FFL_OP_MULTIPLY,
                        .multiply = products(self, (range){0, self->output_rows}, bins, sums)));
    if (outputs.count > 0)
        FFL_TRY(FFL_RUN(io->runtime, FFL_OP_BLOCK_INVERSE,
                        .block_inverse =
                            output(self, io, outputs,
                                   ffl_blocks_rows(sums, outputs.first, io->runtime->precision))));
    self->slices_done = end % self->slices;
    if (end == self->slices)
        self->next_block = ++self->next_job;
    return FFTFLOW_OK;
}

void ffl_section_seek(ffl_section *section, int64_t time)
{
    section->next_job = ffl_max(0, ffl_floor_div(time - section->offset, section->block));
    section->oldest_block = ffl_max(0, section->next_job - section->partitions + 1);
    section->next_block = section->oldest_block;
    section->slices_done = 0;
}

fftflow_status ffl_section_advance(ffl_section *section, const ffl_section_io *io, int64_t time)
{
    const int64_t due = time / section->block - (section->offset > 0);

    if (section->slices_done > 0 && section->next_job < due)
        FFL_TRY(do_slices(section, io, section->slices));
    while (section->next_job < due)
        FFL_TRY(do_jobs(section, io, ffl_min(section->batch, due - section->next_job)));
    return FFTFLOW_OK;
}

fftflow_status ffl_section_preview(ffl_section *section, const ffl_section_io *io)
{
    FFL_TRY(do_jobs(section, io, 1));
    section->next_block = --section->next_job;
    return FFTFLOW_OK;
}

static int64_t catch_up_blocks(const ffl_section *self)
{
    return ffl_max(1, CATCH_UP_FRAMES / self->block);
}

int64_t ffl_section_catch_up_calls(const ffl_section *section)
{
    return ffl_ceil_div(section->partitions, catch_up_blocks(section));
}

fftflow_status ffl_section_work_ahead(ffl_section *section, const ffl_section_io *io, int64_t time)
{
    const int64_t whole_blocks = time / section->block;
    const int64_t slices_due = time % section->block * section->slices / section->block + 1;

    if (section->offset > 0 && section->next_job == whole_blocks - 1)
        return slices_due > section->slices_done ? do_slices(section, io, slices_due) : FFTFLOW_OK;
    return fill_history(section, io,
                        ffl_min(ffl_min(whole_blocks, section->next_job),
                                section->next_block + catch_up_blocks(section)));
}
