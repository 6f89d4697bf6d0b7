/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The host's part of a whole transform: formats, scaling, and the half of a spectrum left out. */
#include <float.h>
#include <math.h>

#include "core/transform.h"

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

FFL_INLINE int64_t move(const conversion *job, int64_t from, int64_t to, double scale)
{
    const double most = job->to->format == FFTFLOW_F32 ? FLT_MAX : DBL_MAX;
    double value = 0;

    if (from >= 0)
        value = job->from->format == FFTFLOW_F32 ? ((const float *)job->from->data)[from]
                                                 : ((const double *)job->from->data)[from];
    /* Adding 0 keeps -0 out of the results. */
    value = value * scale + 0;

    const bool fits = fabs(value) <= most;
    if (!fits)
        value = isnan(value) || (isinf(value) && !job->saturates) ? 0 : copysign(most, value);
    if (job->to->format == FFTFLOW_F32)
        ((float *)job->to->data)[to] = (float)value;
    else
        ((double *)job->to->data)[to] = value;
    return !fits;
}

static int64_t convert_stretch(const conversion *job, stretch run)
{
    const int64_t from_parts = job->from->is_complex ? 2 : 1;
    const int64_t to_parts = job->to->is_complex ? 2 : 1;
    const double scale = job->scale;
    int64_t non_finite = 0;

    for (int64_t i = 0; i < run.count; i++) {
        const int64_t from = (run.from + i * run.step) * from_parts;
        const int64_t to = (run.to + i) * to_parts;

        non_finite += move(job, from, to, scale);
        if (to_parts == 2)
            non_finite +=
                move(job, from_parts == 2 ? from + 1 : -1, to + 1, run.conjugates ? -scale : scale);
    }
    return non_finite;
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
