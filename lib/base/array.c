/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/array.h"

#include <inttypes.h>
#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/format.h"

#define MAX_ELEMENTS 0x1p48

struct fftflow_array {
    atomic_int references;
    fftflow_array_info info;
    void *data;
    ffl_array_extras extras;
    char name[];
};

int64_t ffl_array_columns(const fftflow_array_info *info)
{
    return ffl_max(1, (int64_t)info->shape[1]) * ffl_max(1, (int64_t)info->shape[2]);
}

int64_t ffl_array_values(const fftflow_array_info *info)
{
    return (int64_t)info->shape[0] * ffl_array_columns(info) * (info->is_complex ? 2 : 1);
}

static fftflow_status check_info(const fftflow_array_info *info)
{
    double elements = 1;

    FFL_TRY(FFL_CHECK_RESERVED(fftflow_array_info, info));
    if (!ffl_format_is_float(info->format))
        return FFL_FAIL(FFTFLOW_ERROR_INVALID, "an array must be f32 or f64");
    for (size_t i = 0; i < FFL_COUNT(info->shape); i++)
        elements *= fmax(1, (double)info->shape[i]);
    if (elements > MAX_ELEMENTS || (info->shape[2] && !info->shape[1]))
        return FFL_FAIL(FFTFLOW_ERROR_INVALID,
                        "an array cannot have the shape (%" PRIu64 ", %" PRIu64 ", %" PRIu64 ")",
                        info->shape[0], info->shape[1], info->shape[2]);
    if (!(info->rate >= 0) || !isfinite(info->rate))
        return FFL_FAIL(FFTFLOW_ERROR_INVALID, "an array cannot have the rate %g Hz", info->rate);
    return FFTFLOW_OK;
}

static fftflow_status check_place(const fftflow_array_info *info)
{
    if (!info->on_device &&
        (info->cuda_stream || info->strides[0] || info->strides[1] || info->strides[2]))
        return FFL_FAIL(FFTFLOW_ERROR_INVALID,
                        "only an array on the device has strides or a CUDA stream");
    /* A kernel's misaligned access loses the GPU for the whole process. */
    if (info->on_device && (uintptr_t)info->data % (size_t)ffl_format_size(info->format) != 0)
        return FFL_FAIL(FFTFLOW_ERROR_INVALID, "device memory must be aligned for its samples");
    return FFTFLOW_OK;
}

fftflow_status ffl_array_adopt(const fftflow_array_info *info, void *data, fftflow_array **array)
{
    const char *name = info->name ? info->name : "the array";
    const size_t name_size = strlen(name) + 1;
    const fftflow_status status = check_info(info);
    fftflow_array *made = status == FFTFLOW_OK ? malloc(sizeof *made + name_size) : NULL;

    *array = made;
    if (!made) {
        free(data);
        return status == FFTFLOW_OK ? FFL_OUT_OF_MEMORY() : status;
    }
    atomic_init(&made->references, 1);
    made->info = *info;
    made->data = data;
    made->extras = (ffl_array_extras){0};
    made->info.data = info->on_device ? info->data : data;
    made->info.name = memcpy(made->name, name, name_size);
    return FFTFLOW_OK;
}

fftflow_status fftflow_array_new(const fftflow_array_info *info, fftflow_array **array)
{
    FFL_REQUIRE(array);
    *array = NULL;
    FFL_REQUIRE(info);
    FFL_TRY(check_info(info));
    FFL_TRY(check_place(info));

    const size_t size = (size_t)(ffl_array_values(info) * ffl_format_size(info->format));
    if (size == 0)
        return ffl_array_adopt(info, NULL, array);
    if (!info->data)
        return FFL_FAIL(FFTFLOW_ERROR_INVALID, "the array has a shape but no data");
    if (info->on_device)
        return ffl_array_adopt(info, NULL, array);

    void *data = malloc(size);
    if (!data)
        return FFL_OUT_OF_MEMORY();
    return ffl_array_adopt(info, memcpy(data, info->data, size), array);
}

fftflow_array *fftflow_array_ref(fftflow_array *array)
{
    if (array)
        atomic_fetch_add(&array->references, 1);
    return array;
}

static bool was_last_reference(fftflow_array *array)
{
    return array && atomic_fetch_sub(&array->references, 1) == 1;
}

static void free_array(fftflow_array *array)
{
    free(array->extras.paths);
    free(array->extras.positions);
    free(array->data);
    free(array);
}

void fftflow_array_unref(fftflow_array *array)
{
    if (!was_last_reference(array))
        return;
    /* The taps of a path have no paths of their own. */
    for (int64_t i = 0; i < array->extras.path_count; i++) {
        if (was_last_reference(array->extras.paths[i].taps))
            free_array(array->extras.paths[i].taps);
    }
    free_array(array);
}

int ffl_compare_paths(const void *first, const void *second)
{
    const ffl_path_setting *a = first;
    const ffl_path_setting *b = second;

    return a->output != b->output ? a->output - b->output : a->input - b->input;
}

ffl_array_extras *ffl_array_get_extras(fftflow_array *array)
{
    return &array->extras;
}

const fftflow_array_info *fftflow_array_get_info(const fftflow_array *array)
{
    return array ? &array->info : NULL;
}

int64_t ffl_array_stride(const fftflow_array_info *info, int axis)
{
    int64_t stride = info->is_complex ? 2 : 1;

    if (info->strides[0] || info->strides[1] || info->strides[2])
        return stride * info->strides[axis];
    for (size_t i = (size_t)axis + 1; i < FFL_COUNT(info->shape); i++)
        stride *= ffl_max(1, (int64_t)info->shape[i]);
    return stride;
}

fftflow_status ffl_array_require_host(const fftflow_array *array, const char *user)
{
    if (array && array->info.on_device)
        return FFL_FAIL(FFTFLOW_ERROR_INVALID,
                        "%s takes an array in host memory, not on the device", user);
    return FFTFLOW_OK;
}

fftflow_status ffl_array_check_finite(const fftflow_array_info *info, const char *row_noun)
{
    const int64_t count = ffl_array_values(info);
    const int64_t columns = ffl_array_columns(info);

    for (int64_t i = 0; i < count; i++) {
        const int64_t element = info->is_complex ? i / 2 : i;
        if (!isfinite(ffl_array_value(info, i)))
            return FFL_FAIL(FFTFLOW_ERROR_DATA,
                            "%s: %s %" PRId64 " of channel %" PRId64 " is not a finite number",
                            info->name, row_noun, element / columns + 1, element % columns + 1);
    }
    return FFTFLOW_OK;
}
