/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "io/formats/sofa.h"

#include <math.h>
#include <mysofa.h>
#include <stdlib.h>

#include "base/array.h"
#include "base/util.h"
#include "io/bytes/system.h"

#define EARS 2
#define MOST_DELAY_SECONDS 1

typedef struct MYSOFA_HRTF sofa_file;

static fftflow_status refuse(const char *path, int error)
{
    if (error == MYSOFA_NO_MEMORY)
        return FFL_OUT_OF_MEMORY();
    if (error > 0 && error < MYSOFA_INVALID_FORMAT) {
        errno = error;
        return FFL_FAIL_SYSTEM(path, "open");
    }
    return FFL_FAIL(FFTFLOW_ERROR_DATA,
                    "%s: this is no SOFA file that libmysofa can read, or it is damaged (error %d)",
                    path, error);
}

static fftflow_status check_layout(const char *path, sofa_file *file)
{
    const int error = mysofa_check(file);
    const double responses = (double)file->M * EARS;
    const double delays = file->DataDelay.elements;

    if (error != MYSOFA_OK)
        return FFL_FAIL(FFTFLOW_ERROR_DATA,
                        "%s: only SOFA's SimpleFreeFieldHRIR, with two ears and a head that faces "
                        "the front, is read (libmysofa's error %d)",
                        path, error);
    if (file->M == 0 || file->N == 0 || file->DataIR.elements != responses * file->N ||
        file->SourcePosition.elements != 3.0 * file->M || file->DataSamplingRate.elements != 1 ||
        (delays != 0 && delays != EARS && delays != responses))
        return FFL_FAIL(FFTFLOW_ERROR_DATA, "%s: its arrays do not have the sizes that it states",
                        path);

    const double rate = file->DataSamplingRate.values[0];
    if (!(rate > 0) || !isfinite(rate))
        return FFL_FAIL(FFTFLOW_ERROR_DATA, "%s: it has a rate of %g Hz", path, rate);
    return FFTFLOW_OK;
}

/* In samples. A file has one for each response, one for each ear, or none. */
static double delay_of(const sofa_file *file, size_t response)
{
    const struct MYSOFA_ARRAY *delays = &file->DataDelay;

    return delays->elements ? round((double)delays->values[response % delays->elements]) : 0;
}

static fftflow_status read_responses(const char *path, const sofa_file *file, fftflow_array **array)
{
    const size_t responses = (size_t)file->M * EARS;
    fftflow_array_info info = {.format = FFTFLOW_F32,
                               .shape = {file->M, EARS, file->N},
                               .rate = file->DataSamplingRate.values[0],
                               .name = path};

    for (size_t i = 0; i < responses; i++) {
        const double delay = delay_of(file, i);

        if (!(delay >= 0 && delay <= fmin(MOST_DELAY_SECONDS * info.rate, INT32_MAX)))
            return FFL_FAIL(FFTFLOW_ERROR_DATA, "%s: measurement %zu has a delay of %g samples",
                            path, i / EARS + 1, delay);
        info.shape[2] = (uint64_t)ffl_max((int64_t)info.shape[2], file->N + (int64_t)delay);
    }
    for (size_t i = 0; i < file->DataIR.elements; i++) {
        if (!isfinite(file->DataIR.values[i]))
            return FFL_FAIL(FFTFLOW_ERROR_DATA,
                            "%s: measurement %zu has a tap that is not a finite number", path,
                            i / file->N / EARS + 1);
    }

    float *taps = calloc(responses, info.shape[2] * sizeof *taps);
    if (!taps)
        return FFL_OUT_OF_MEMORY();
    for (size_t i = 0; i < responses; i++)
        memcpy(taps + i * info.shape[2] + (size_t)delay_of(file, i),
               file->DataIR.values + i * file->N, file->N * sizeof *taps);
    return ffl_array_adopt(&info, taps, array);
}

static fftflow_status read_positions(const char *path, sofa_file *file, ffl_array_extras *extras)
{
    extras->positions = calloc(file->M, sizeof *extras->positions);
    if (!extras->positions)
        return FFL_OUT_OF_MEMORY();
    mysofa_tocartesian(file);
    for (size_t i = 0; i < file->M; i++) {
        double *position = extras->positions[i];

        for (size_t axis = 0; axis < 3; axis++)
            position[axis] = file->SourcePosition.values[3 * i + axis];

        const double distance = hypot(hypot(position[0], position[1]), position[2]);
        if (!(distance > 0) || !isfinite(distance))
            return FFL_FAIL(FFTFLOW_ERROR_DATA, "%s: measurement %zu has no direction", path,
                            i + 1);
    }
    return FFTFLOW_OK;
}

fftflow_status ffl_sofa_load(const char *path, fftflow_array **array)
{
    int error = MYSOFA_OK;
    sofa_file *file = mysofa_load(path, &error);
    fftflow_status status =
        file && error == MYSOFA_OK ? check_layout(path, file) : refuse(path, error);

    *array = NULL;
    if (status == FFTFLOW_OK)
        status = read_responses(path, file, array);
    if (status == FFTFLOW_OK)
        status = read_positions(path, file, ffl_array_get_extras(*array));
    if (status != FFTFLOW_OK) {
        fftflow_array_unref(*array);
        *array = NULL;
    }
    mysofa_free(file);
    return status;
}
