/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Conjugate gradients, with circular division as the preconditioner. */
#include "whole/toeplitz.h"

#include <stdlib.h>
#include <string.h>

#include "base/array.h"

#define MOST_STEPS 64

typedef struct solver {
    const ffl_toeplitz_system *system;
    ffl_circle circle; /* long enough for the lags of the system alone */
    int64_t count;
    fftflow_array *matrix; /* these two are spectra on that circle */
    fftflow_array *preconditioner;
    fftflow_array *product;
    double *residual;
    double *direction;
} solver;

ffl_circle ffl_circle_of(fftflow_device *device, int64_t parts, int64_t least)
{
    int64_t size = INT64_MAX;

    /* The least even number whose factors are 2, 3 and 5. */
    for (int64_t fives = 2; fives < 5 * least; fives *= 5) {
        for (int64_t threes = fives; threes < 5 * least; threes *= 3)
            size = ffl_min(size, threes * ffl_ceil_pow2(ffl_ceil_div(least, threes)));
    }
    return (ffl_circle){device, parts, size, ffl_bin_count(size, parts == 2)};
}

void *ffl_circle_zeros(const ffl_circle *circle)
{
    return calloc((size_t)circle->bins, sizeof(fftflow_complex));
}

fftflow_status ffl_circle_transform(const ffl_circle *circle, void *data, bool inverse,
                                    fftflow_array **result)
{
    const fftflow_transform_settings settings = {
        .inverse = inverse, .half = circle->parts == 1, .device = circle->device};
    const fftflow_array_info info = {.format = FFTFLOW_F64,
                                     .is_complex = inverse || circle->parts == 2,
                                     .shape = {(uint64_t)(inverse ? circle->bins : circle->size)}};
    fftflow_array *input = NULL;

    fftflow_array_unref(*result);
    *result = NULL;
    if (!data)
        return FFL_OUT_OF_MEMORY();
    FFL_TRY(ffl_array_adopt(&info, data, &input));

    const fftflow_status status = fftflow_transform(&settings, input, result);
    fftflow_array_unref(input);
    return status;
}

/* Moves the lags of the powers, or of their reciprocals, onto the solver's own circle. */
static fftflow_status embed(const solver *self, bool inverts, fftflow_array **spectrum)
{
    const ffl_circle *whole = self->system->circle;
    const double *powers = self->system->powers;
    const int64_t before = self->count - whole->parts;
    fftflow_complex *bins = ffl_circle_zeros(whole);

    for (int64_t i = 0; bins && i < whole->bins; i++)
        bins[i].re = inverts ? 1 / powers[i] : powers[i];
    FFL_TRY(ffl_circle_transform(whole, bins, true, spectrum));

    const double *all = ffl_samples_of(*spectrum);
    double *lags = ffl_circle_zeros(&self->circle);
    if (lags) {
        memcpy(lags, all, (size_t)self->count * sizeof *lags);
        memcpy(lags + self->circle.size * whole->parts - before,
               all + whole->size * whole->parts - before, (size_t)before * sizeof *lags);
    }
    return ffl_circle_transform(&self->circle, lags, false, spectrum);
}

/* Into self->product. */
static fftflow_status multiply(solver *self, const fftflow_array *matrix, const double *vector)
{
    double *padded = ffl_circle_zeros(&self->circle);

    if (padded)
        memcpy(padded, vector, (size_t)self->count * sizeof *padded);
    FFL_TRY(ffl_circle_transform(&self->circle, padded, false, &self->product));

    const fftflow_complex *factors = ffl_bins_of(matrix);
    const fftflow_complex *spectrum = ffl_bins_of(self->product);
    fftflow_complex *bins = ffl_circle_zeros(&self->circle);
    for (int64_t i = 0; bins && i < self->circle.bins; i++)
        bins[i] = fftflow_cmul_real(spectrum[i], factors[i].re);
    return ffl_circle_transform(&self->circle, bins, true, &self->product);
}

static double dot_with_product(const solver *self, const double *vector)
{
    const double *product = ffl_samples_of(self->product);
    double sum = 0;

    for (int64_t i = 0; i < self->count; i++)
        sum += vector[i] * product[i];
    return sum;
}

/* to = keep * to + add * from */
static void blend(const solver *self, double keep, double *to, double add, const double *from)
{
    for (int64_t i = 0; i < self->count; i++)
        to[i] = keep * to[i] + add * from[i];
}

static fftflow_status solve(solver *self, double *solution)
{
    double last_energy = INFINITY;

    FFL_TRY(embed(self, false, &self->matrix));
    FFL_TRY(embed(self, true, &self->preconditioner));
    FFL_TRY(multiply(self, self->matrix, solution));
    blend(self, 0, self->residual, 1, self->system->wanted);
    blend(self, 1, self->residual, -1, ffl_samples_of(self->product));
    for (int step = 0; step < MOST_STEPS; step++) {
        FFL_TRY(multiply(self, self->preconditioner, self->residual));

        const double energy = dot_with_product(self, self->residual);
        if (!(energy > self->system->tolerance))
            break;
        blend(self, energy / last_energy, self->direction, 1, ffl_samples_of(self->product));
        last_energy = energy;
        FFL_TRY(multiply(self, self->matrix, self->direction));

        const double curvature = dot_with_product(self, self->direction);
        if (!(curvature > 0))
            break;
        blend(self, 1, solution, energy / curvature, self->direction);
        blend(self, 1, self->residual, -energy / curvature, ffl_samples_of(self->product));
    }
    return FFTFLOW_OK;
}

fftflow_status ffl_toeplitz_solve(const ffl_toeplitz_system *system, double *solution)
{
    const ffl_circle *whole = system->circle;
    solver self = {system, ffl_circle_of(whole->device, whole->parts, 2 * system->frames),
                   system->frames * whole->parts};

    self.residual = calloc((size_t)self.count, sizeof(double));
    self.direction = calloc((size_t)self.count, sizeof(double));

    const fftflow_status status =
        self.residual && self.direction ? solve(&self, solution) : FFL_OUT_OF_MEMORY();
    fftflow_array_unref(self.matrix);
    fftflow_array_unref(self.preconditioner);
    fftflow_array_unref(self.product);
    free(self.residual);
    free(self.direction);
    return status;
}
