/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Whole transforms. The device only transposes and transforms rows, back and forth between two
 * areas. A real signal takes the real route, and the host mirrors the half that this leaves out.
 */
#include "whole/transform.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "backends/arena.h"
#include "backends/cpu/cpu.h"
#include "base/array.h"
#include "stages/framing.h"

/* Pinning memory for one use costs about as much as this many transfers of it. */
#define PINNING_COST 10

typedef struct transform {
    const fftflow_transform_settings *settings;
    const fftflow_array_info *info;
    ffl_grid input;
    ffl_grid output;
    int axes[2]; /* that of a real transform is the last */
    int axis_count;
    int64_t signal_shape[3];
    bool takes_real_route;

    fftflow_device *device;
    ffl_queue *queue;
    ffl_plan *plans[2];
    void *staging;
    ffl_grid work; /* in one area */
    void *spare;   /* the other */
} transform;

static int last_axis(const transform *self)
{
    return self->axes[self->axis_count - 1];
}

static void choose_axes(transform *self)
{
    const fftflow_array_info *info = self->info;

    self->axis_count = self->settings->is_2d ? 2 : 1;
    if (self->settings->is_2d) {
        self->axes[0] = info->shape[2] ? 1 : 0;
        self->axes[1] = self->axes[0] + 1;
    } else {
        /* NumPy and MATLAB both go along a lone row. One frame of a sound is no such row. */
        self->axes[0] = info->shape[0] == 1 && info->shape[1] && !info->shape[2] && info->rate == 0;
    }
}

static fftflow_status check(const transform *self)
{
    const fftflow_transform_settings *settings = self->settings;
    const char *name = self->info->name;
    const int64_t bins = self->input.shape[last_axis(self)];

    FFL_TRY(FFL_CHECK_RESERVED(fftflow_transform_settings, settings));
    if (settings->precision && !ffl_format_is_float(settings->precision))
        return FFL_FAIL(FFTFLOW_ERROR_INVALID, "the precision must be f32 or f64");
    if (self->info->shape[0] == 0)
        return FFL_FAIL(FFTFLOW_ERROR_DATA, "%s: there is nothing to transform", name);
    if (settings->half && !settings->inverse && self->info->is_complex)
        return FFL_FAIL(FFTFLOW_ERROR_DATA,
                        "%s: the values are complex, so no half of their spectrum is redundant",
                        name);
    if (settings->length && !(settings->half && settings->inverse))
        return FFL_FAIL(FFTFLOW_ERROR_INVALID, "a length is only for the inverse of a half");
    if (settings->length && settings->length / 2 + 1 != (uint64_t)bins)
        return FFL_FAIL(FFTFLOW_ERROR_DATA,
                        "%s: a half of %" PRId64 " values comes from a length of %" PRId64
                        " or %" PRId64 ", not %" PRIu64,
                        name, bins, 2 * bins - 2, 2 * bins - 1, settings->length);
    return FFTFLOW_OK;
}

static fftflow_status describe(transform *self)
{
    const fftflow_transform_settings *settings = self->settings;
    const fftflow_array_info *info = self->info;

    self->input = (ffl_grid){(void *)info->data, info->format, info->is_complex};
    for (int i = 0; i < 3; i++)
        self->signal_shape[i] = self->input.shape[i] = ffl_max(1, (int64_t)info->shape[i]);
    choose_axes(self);
    FFL_TRY(check(self));

    int64_t *length = &self->signal_shape[last_axis(self)];
    if (settings->half && settings->inverse)
        *length = settings->length ? (int64_t)settings->length : ffl_max(1, 2 * *length - 2);
    self->output = self->input;
    self->output.data = NULL;
    self->output.format = settings->precision ? settings->precision : info->format;
    self->output.is_complex = !(settings->half && settings->inverse);
    if (settings->half)
        self->output.shape[last_axis(self)] = settings->inverse ? *length : *length / 2 + 1;

    self->takes_real_route =
        *length > 1 && (settings->inverse ? settings->half : !info->is_complex);
    self->work = self->input;
    self->work.data = NULL;
    self->work.format = self->output.format;
    self->work.is_complex = settings->inverse || !self->takes_real_route;
    for (int i = 0; i < self->axis_count; i++) {
        const int64_t size = self->signal_shape[self->axes[i]];

        if (size > INT32_MAX)
            return FFL_FAIL(FFTFLOW_ERROR_DATA,
                            "%s: a transform has at most %d points, not %" PRId64, info->name,
                            INT32_MAX, size);
        if (ffl_framing_demand(&(fftflow_stream){.fft_size = (uint64_t)size}).needs_f64)
            self->work.format = FFTFLOW_F64;
    }
    return FFTFLOW_OK;
}

/* What the data is at its largest: a spectrum. */
static ffl_grid widest(const transform *self)
{
    ffl_grid grid = self->work;

    grid.is_complex = true;
    grid.shape[last_axis(self)] =
        ffl_bin_count(self->signal_shape[last_axis(self)], !self->takes_real_route);
    return grid;
}

static ffl_plan_spec spec_of(const transform *self, int pass)
{
    const ffl_grid spectrum = widest(self);
    const int axis = self->axes[pass];

    return (ffl_plan_spec){
        .transform = self->settings->inverse ? FFL_TRANSFORM_SYNTHESISE : FFL_TRANSFORM_ANALYSE,
        .precision = self->work.format,
        .size = self->signal_shape[axis],
        .iq = !self->takes_real_route || axis != last_axis(self),
        .batch = ffl_grid_elements(&spectrum) / spectrum.shape[axis],
        .is_whole = true,
    };
}

ffl_job_size ffl_transform_job(const ffl_plan_spec *spec, const fftflow_device_settings *settings)
{
    const fftflow_stream rows = {
        .channels = (uint64_t)spec->batch, .iq = spec->iq, .fft_size = (uint64_t)spec->size};
    const double threads = settings->threads ? (double)settings->threads : ffl_core_count();
    const double bytes = ffl_format_size(spec->precision);
    /* One thread does each row, so a few long rows leave the others idle. */
    const double idleness = fmax(1, threads / (double)spec->batch);

    return (ffl_job_size){ffl_framing_demand(&rows).cpu_nanoseconds * 1e-9 * bytes / 4 * idleness,
                          PINNING_COST * bytes * (spec->iq ? 2 : 1) * (double)spec->size *
                              (double)spec->batch};
}

fftflow_status ffl_transform_device(fftflow_device *given, const fftflow_device_settings *settings,
                                    ffl_job_size job, fftflow_device **device)
{
    if (!given)
        return ffl_device_open(settings, &job, device);
    *device = fftflow_device_ref(given);
    return FFTFLOW_OK;
}

static fftflow_status open_device(transform *self)
{
    const fftflow_transform_settings *settings = self->settings;
    ffl_job_size job = {0};

    for (int pass = 0; pass < self->axis_count; pass++) {
        const ffl_plan_spec spec = spec_of(self, pass);
        const ffl_job_size part = ffl_transform_job(&spec, &settings->device_settings);

        job = (ffl_job_size){job.cpu_seconds + part.cpu_seconds, part.bytes};
    }
    return ffl_transform_device(settings->device, &settings->device_settings, job, &self->device);
}

static fftflow_status equip(transform *self)
{
    ffl_context *context = self->device->context;
    const ffl_grid spectrum = widest(self);
    const int64_t bytes = ffl_grid_bytes(&spectrum);

    /* Two work areas, and a third for the result on the host or for cuFFT's scratch on a GPU. */
    FFL_TRY(ffl_check_memory(context, 3 * bytes));
    FFL_TRY(FFL_CALL(context, queue_new, self->device->workers, &self->queue));
    FFL_TRY(FFL_CALL(context, allocate, FFL_ON_DEVICE, bytes, &self->work.data));
    FFL_TRY(FFL_CALL(context, allocate, FFL_ON_DEVICE, bytes, &self->spare));
    if (!context->is_host)
        FFL_TRY(FFL_CALL(context, allocate, FFL_PINNED, bytes, &self->staging));
    for (int pass = 0; pass < self->axis_count; pass++) {
        const ffl_plan_spec spec = spec_of(self, pass);

        if (spec.size > 1)
            FFL_TRY(FFL_CALL(context, plan_new, &spec, &self->plans[pass]));
    }
    return FFTFLOW_OK;
}

/* Runs an operation from the work area into the spare one, and swaps them. */
static fftflow_status run_across(transform *self, const ffl_op *op)
{
    void *written = self->spare;

    self->spare = self->work.data;
    self->work.data = written;
    return FFL_ON(self->queue, run, op);
}

static fftflow_status transpose(transform *self, int64_t rows, int64_t columns)
{
    const int64_t planes = ffl_grid_elements(&self->work) / rows / columns;

    if (rows == 1 || columns == 1)
        return FFTFLOW_OK;
    return run_across(self, &(ffl_op){FFL_OP_TRANSPOSE, self->work.format,
                                      .transpose = {self->work.data, self->spare,
                                                    self->work.is_complex, planes, rows, columns}});
}

static fftflow_status run_pass(transform *self, int pass)
{
    ffl_plan *plan = self->plans[pass];
    int64_t *length = &self->work.shape[self->axes[pass]];
    int64_t stride = 1;

    if (!plan)
        return FFTFLOW_OK;
    for (int axis = self->axes[pass] + 1; axis < 3; axis++)
        stride *= self->work.shape[axis];
    FFL_TRY(transpose(self, *length, stride));
    FFL_TRY(run_across(self, &(ffl_op){FFL_OP_WHOLE, self->work.format,
                                       .whole = {plan, self->work.data, self->spare}}));
    *length = ffl_bin_count(plan->spec.size, plan->spec.iq || self->settings->inverse);
    self->work.is_complex = plan->spec.iq || !self->settings->inverse;
    return transpose(self, stride, *length);
}

/* The work area as the host sees it. */
static ffl_grid staged(const transform *self)
{
    ffl_grid grid = self->work;

    grid.data = self->staging ? self->staging : grid.data;
    return grid;
}

static fftflow_status send_input(transform *self)
{
    const ffl_grid to = staged(self);
    const int64_t bad = ffl_grid_convert(self->device->workers, &self->input, &to, 1, NULL, false);

    if (bad > 0)
        ffl_notify(&self->settings->listener, FFTFLOW_WARNING,
                   "%s: %" PRId64 " values were not finite in %s, and were replaced",
                   self->info->name, bad, fftflow_format_name(to.format));
    if (!self->staging)
        return FFTFLOW_OK;
    return FFL_ON(self->queue, copy, self->work.data, self->staging, ffl_grid_bytes(&to));
}

static fftflow_status fetch_output(transform *self)
{
    const ffl_grid from = staged(self);
    bool mirrored[3] = {false};
    double scale = 1;

    if (self->staging)
        FFL_TRY(FFL_ON(self->queue, copy, self->staging, self->work.data, ffl_grid_bytes(&from)));
    FFL_TRY(ffl_queue_sync(self->queue));
    ffl_release(self->device->context, FFL_ON_DEVICE, self->spare);
    self->spare = NULL;
    self->output.data = ffl_cpu_allocate(ffl_grid_bytes(&self->output));
    if (!self->output.data)
        return FFL_OUT_OF_MEMORY();
    for (int pass = 0; pass < self->axis_count; pass++) {
        mirrored[self->axes[pass]] = true;
        scale /= self->settings->inverse ? (double)self->signal_shape[self->axes[pass]] : 1;
    }

    const int64_t bad =
        ffl_grid_convert(self->device->workers, &from, &self->output, scale, mirrored, true);
    if (bad > 0)
        ffl_notify(&self->settings->listener, FFTFLOW_WARNING,
                   "%s: %" PRId64 " values of the transform overflowed %s", self->info->name, bad,
                   fftflow_format_name(self->output.format));
    return FFTFLOW_OK;
}

static fftflow_status run(transform *self)
{
    FFL_TRY(describe(self));
    FFL_TRY(open_device(self));
    FFL_TRY(equip(self));
    FFL_TRY(send_input(self));
    /* The real transform comes first going forward, and last in the inverse. */
    for (int i = 0; i < self->axis_count; i++)
        FFL_TRY(run_pass(self, self->settings->inverse ? i : self->axis_count - 1 - i));
    return fetch_output(self);
}

static fftflow_status hand_over(const transform *self, fftflow_array **output)
{
    fftflow_array_info info = *self->info;

    info.format = self->output.format;
    info.is_complex = self->output.is_complex;
    for (int i = 0; i < 3; i++)
        info.shape[i] = info.shape[i] ? (uint64_t)self->output.shape[i] : 0;
    FFL_TRY(ffl_array_adopt(&info, self->output.data, output));
    if (self->settings->used_device)
        *self->settings->used_device = fftflow_device_ref(self->device);
    return FFTFLOW_OK;
}

static void release(transform *self)
{
    if (!self->device)
        return;
    ffl_queue_free(self->queue);
    ffl_plan_free(self->plans[0]);
    ffl_plan_free(self->plans[1]);
    ffl_release(self->device->context, FFL_PINNED, self->staging);
    ffl_release(self->device->context, FFL_ON_DEVICE, self->work.data);
    ffl_release(self->device->context, FFL_ON_DEVICE, self->spare);
    fftflow_device_unref(self->device);
}

fftflow_status fftflow_transform(const fftflow_transform_settings *settings,
                                 const fftflow_array *input, fftflow_array **output)
{
    static const fftflow_transform_settings defaults = {0};

    FFL_REQUIRE(output);
    *output = NULL;
    FFL_REQUIRE(input);
    FFL_TRY(ffl_array_require_host(input, "a transform"));

    transform self = {settings ? settings : &defaults, fftflow_array_get_info(input)};
    fftflow_status status = run(&self);
    if (status == FFTFLOW_OK)
        status = hand_over(&self, output);
    release(&self);
    return status;
}
