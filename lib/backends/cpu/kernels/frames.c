/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The transforms of the STFT and its inverse. */
#include <string.h>

#include "backends/cpu/kernels/kernels.h"
#include "backends/cpu/plan.h"

static void analyse_range(const void *data, int64_t first, int64_t end, int worker)
{
    const ffl_analyse_op *op = data;
    const ffl_cpu_plan *plan = (const ffl_cpu_plan *)op->plan;
    const int64_t size = plan->base.spec.size;
    const int64_t parts = plan->base.spec.iq ? 2 : 1;
    const int64_t channels = op->from.ring.rows / parts;
    const int64_t values = 2 * ffl_bin_count(size, plan->base.spec.iq);
    const real *window = op->window;
    real *restrict windowed = ffl_cpu_scratch(plan, worker, 0);
    real *spare = ffl_cpu_scratch(plan, worker, 1);

    for (int64_t item = first; item < end; item++) {
        const int64_t channel = item / op->frames;
        const int64_t frame = item % op->frames;

        for (int64_t part = 0; part < parts; part++) {
            const real *samples = VARIANT(view)(&op->from, channel * parts + part,
                                                op->position + frame * op->hop, size, spare);
            if (parts == 1) {
                for (int64_t i = 0; i < size; i++)
                    windowed[i] = samples[i] * window[i];
            } else {
                for (int64_t i = 0; i < size; i++)
                    windowed[2 * i + part] = samples[i] * window[i];
            }
        }
        ffl_fft_run(plan->forward, windowed, spare);
        memcpy((real *)op->spectra + (frame * channels + channel) * values, spare,
               (size_t)values * sizeof(real));
    }
}

void VARIANT(analyse)(const ffl_op *op, ffl_workers *workers)
{
    const ffl_analyse_op *own = &op->analyse;
    const int64_t channels = own->from.ring.rows / (own->plan->spec.iq ? 2 : 1);

    ffl_cpu_share(workers, channels * own->frames, own->plan->spec.size, analyse_range, own);
}

/* A stretch of a channel's output, counted from the operation's position, that one task owns. */
typedef struct stretch {
    int64_t channel;
    int64_t begin;
    int64_t end;
} stretch;

typedef struct synthesis {
    const ffl_synthesise_op *op;
    int64_t parts;
    int64_t stretch_frames;
    int64_t stretches; /* to a channel */
} synthesis;

static void clear(const ffl_synthesise_op *op, int64_t row, int64_t begin, int64_t end)
{
    while (begin < end) {
        const ring_run to = ring_run_at(&op->to, row, op->position + begin, end - begin);
        memset(to.samples, 0, (size_t)to.count * sizeof(real));
        begin += to.count;
    }
}

static const real *invert_frame(const synthesis *job, int64_t channel, int64_t frame, int worker)
{
    const ffl_cpu_plan *plan = (const ffl_cpu_plan *)job->op->plan;
    const int64_t size = plan->base.spec.size;
    const int64_t channels = job->op->to.rows / job->parts;
    const int64_t values = 2 * ffl_bin_count(size, plan->base.spec.iq);
    real *bins = ffl_cpu_scratch(plan, worker, 0);
    real *samples = ffl_cpu_scratch(plan, worker, 1);

    memcpy(bins, (const real *)job->op->spectra + (frame * channels + channel) * values,
           (size_t)values * sizeof(real));
    ffl_fft_run(plan->inverse, bins, samples);
    return samples;
}

static void add_frame(const synthesis *job, const stretch *own, int64_t frame, int worker)
{
    const ffl_synthesise_op *op = job->op;
    const real *restrict samples = invert_frame(job, own->channel, frame, worker);
    const real *restrict window = op->window;
    const int64_t start = frame * op->hop;
    const int64_t end = ffl_min(op->plan->spec.size, own->end - start);

    for (int64_t part = 0; part < job->parts; part++) {
        for (int64_t done = ffl_max(0, own->begin - start); done < end;) {
            const ring_run to = ring_run_at(&op->to, own->channel * job->parts + part,
                                            op->position + start + done, end - done);
            if (job->parts == 1) {
                for (int64_t i = 0; i < to.count; i++)
                    to.samples[i] += samples[done + i] * window[done + i];
            } else {
                for (int64_t i = 0; i < to.count; i++)
                    to.samples[i] += samples[2 * (done + i) + part] * window[done + i];
            }
            done += to.count;
        }
    }
}

static void synthesise_range(const void *data, int64_t first, int64_t end, int worker)
{
    const synthesis *job = data;
    const ffl_synthesise_op *op = job->op;
    const int64_t overhang = op->plan->spec.size - op->hop;

    for (int64_t item = first; item < end; item++) {
        const int64_t first_frame = item % job->stretches * job->stretch_frames;
        const int64_t end_frame = ffl_min(op->frames, first_frame + job->stretch_frames);
        const stretch own = {item / job->stretches, first_frame * op->hop,
                             end_frame * op->hop + (end_frame == op->frames ? overhang : 0)};

        for (int64_t part = 0; part < job->parts; part++)
            clear(op, own.channel * job->parts + part, ffl_max(own.begin, op->carried), own.end);
        /* Frames that reach in from the stretch before are inverted by both tasks. */
        for (int64_t frame = ffl_max(0, first_frame - ffl_ceil_div(overhang, op->hop));
             frame < end_frame; frame++)
            add_frame(job, &own, frame, worker);
    }
}

void VARIANT(synthesise)(const ffl_op *op, ffl_workers *workers)
{
    const ffl_synthesise_op *own = &op->synthesise;
    const int64_t size = own->plan->spec.size;
    synthesis job = {own, own->plan->spec.iq ? 2 : 1};
    const int64_t channels = own->to.rows / job.parts;
    const int64_t wanted = ffl_ceil_div((int64_t)2 * ffl_workers_size(workers), channels);

    job.stretch_frames = ffl_max(ffl_ceil_div(own->frames, wanted), 4 * size / own->hop);
    job.stretches = ffl_ceil_div(own->frames, job.stretch_frames);
    ffl_cpu_share(workers, channels * job.stretches,
                  ffl_min(job.stretch_frames, own->frames) * size, synthesise_range, &job);
}
