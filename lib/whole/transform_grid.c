/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The host's part of a whole transform: formats, scaling, and the half of a spectrum left out. */
#include <float.h>
#include <math.h>

#include "whole/transform.h"

#define TASK_ELEMENTS 32768

typedef struct conversion {
    const ffl_grid *from;
    const ffl_grid *to;
    double scale;
    const bool *mirrored;
    bool saturates;
    _Atomic int64_t non_finite;
} conversion;

/* A stretch of elements of the result, and where each comes from. */
typedef struct stretch {
    int64_t to;
    int64_t from;
    int64_t step;
    int64_t count;
    bool conjugates;
} stretch;

/* The formats are arguments from here on, so that each pair of them gets loops of its own. */
FFL_INLINE double load(const void *data, fftflow_format format, int64_t index)
{
    return format == FFTFLOW_F32 ? ((const float *)data)[index] : ((const double *)data)[index];
}

/* Returns whether the value did not fit. */
FFL_INLINE bool store(void *data, fftflow_format format, int64_t index, double value,
                      bool saturates)
{
    const double most = format == FFTFLOW_F32 ? FLT_MAX : DBL_MAX;
    const bool fits = fabs(value) <= most;

    if (!fits)
        value = isnan(value) || (isinf(value) && !saturates) ? 0 : copysign(most, value);
    /* Adding 0 keeps -0 out of the results. */
    if (format == FFTFLOW_F32)
        ((float *)data)[index] = (float)(value + 0);
    else
        ((double *)data)[index] = value + 0;
    return !fits;
}

FFL_INLINE int64_t move(const conversion *job, stretch run, fftflow_format from_format,
                        fftflow_format to_format)
{
    const ffl_grid from = *job->from;
    const ffl_grid to = *job->to;
    const double scale = job->scale;
    const double imaginary_scale = run.conjugates ? -scale : scale;
    const bool saturates = job->saturates;
    int64_t non_finite = 0;

    for (int64_t i = 0; i < run.count; i++) {
        const int64_t source = (run.from + i * run.step) << from.is_complex;
        const int64_t target = (run.to + i) << to.is_complex;
        const double real = load(from.data, from_format, source);
        const double imaginary = from.is_complex ? load(from.data, from_format, source + 1) : 0;

        non_finite += store(to.data, to_format, target, real * scale, saturates);
        if (to.is_complex)
            non_finite +=
                store(to.data, to_format, target + 1, imaginary * imaginary_scale, saturates);
    }
    return non_finite;
}

static int64_t convert_stretch(const conversion *job, stretch run)
{
    const bool to_f32 = job->to->format == FFTFLOW_F32;

    if (job->from->format == FFTFLOW_F32)
        return to_f32 ? move(job, run, FFTFLOW_F32, FFTFLOW_F32)
                      : move(job, run, FFTFLOW_F32, FFTFLOW_F64);
    return to_f32 ? move(job, run, FFTFLOW_F64, FFTFLOW_F32)
                  : move(job, run, FFTFLOW_F64, FFTFLOW_F64);
}

/* The longest stretch from `element` that stays within one line of the result. */
static stretch find_stretch(const conversion *job, int64_t element)
{
    const int64_t *whole = job->to->shape;
    const int64_t *kept = job->from->shape;
    const int line = whole[2] > 1 ? 2 : (whole[1] > 1 ? 1 : 0);
    int64_t at[3] = {element / whole[2] / whole[1], element / whole[2] % whole[1],
                     element % whole[2]};
    stretch run = {.to = element, .step = 1};

    run.conjugates = at[0] >= kept[0] || at[1] >= kept[1] || at[2] >= kept[2];
    run.count = (at[line] < kept[line] ? kept[line] : whole[line]) - at[line];
    if (run.conjugates && job->mirrored[line]) {
        run.step = -1;
        run.count = at[line] == 0 ? 1 : run.count;
    }
    for (int axis = 0; axis < 3; axis++) {
        if (run.conjugates && job->mirrored[axis] && at[axis] > 0)
            at[axis] = whole[axis] - at[axis];
        run.from = run.from * kept[axis] + at[axis];
    }
    return run;
}

static void convert_task(void *context, int64_t task, int worker)
{
    conversion *job = context;
    const int64_t end = ffl_min((task + 1) * TASK_ELEMENTS, ffl_grid_elements(job->to));
    const bool is_plain = ffl_grid_elements(job->from) == ffl_grid_elements(job->to);
    int64_t non_finite = 0;

    (void)worker;
    for (int64_t element = task * TASK_ELEMENTS; element < end;) {
        stretch run = is_plain ? (stretch){element, element, 1, end} : find_stretch(job, element);

        run.count = ffl_min(run.count, end - element);
        non_finite += convert_stretch(job, run);
        element += run.count;
    }
    job->non_finite += non_finite;
}

int64_t ffl_grid_convert(ffl_workers *workers, const ffl_grid *from, const ffl_grid *to,
                         double scale, const bool mirrored[3], bool saturates)
{
    conversion job = {from, to, scale, mirrored, saturates};

    ffl_workers_run(workers, ffl_ceil_div(ffl_grid_elements(to), TASK_ELEMENTS), convert_task,
                    &job);
    return job.non_finite;
}
