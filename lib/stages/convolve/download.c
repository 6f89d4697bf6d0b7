/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "stages/convolve/download.h"

#include "base/array.h"

static fftflow_status import_all(ffl_queue *queue, const fftflow_array_info *array, void *to)
{
    const int64_t parts = array->is_complex ? 2 : 1;
    ffl_op op = {FFL_OP_IMPORT, array->format,
                 .imported = {array->data, array->format, to, .shape[3] = parts, .strides[3] = 1,
                              .length = parts, .scale = 1}};

    for (int axis = 0; axis < 3; axis++) {
        op.imported.shape[axis] = ffl_max(1, (int64_t)array->shape[axis]);
        op.imported.strides[axis] = ffl_array_stride(array, axis);
    }
    FFL_TRY(FFL_ON(queue, follow_stream, array->cuda_stream));
    FFL_TRY(FFL_ON(queue, run, &op));
    return ffl_queue_sync(queue);
}

fftflow_status ffl_download_array(const ffl_runtime *runtime, const fftflow_array_info *array,
                                  fftflow_array **copy)
{
    fftflow_array_info info = {NULL, array->format, array->is_complex, .rate = array->rate,
                               .name = array->name};
    ffl_queue *queue = NULL;
    void *pinned = NULL;

    FFL_TRY(FFL_CALL(runtime->context, allocate, FFL_PINNED,
                     ffl_array_values(array) * ffl_format_size(array->format), &pinned));
    info.data = pinned;
    memcpy(info.shape, array->shape, sizeof info.shape);

    fftflow_status status = FFL_CALL(runtime->context, queue_new, runtime->workers, &queue);
    if (status == FFTFLOW_OK)
        status = import_all(queue, array, pinned);
    if (status == FFTFLOW_OK)
        status = fftflow_array_new(&info, copy);
    ffl_queue_free(queue);
    ffl_release(runtime->context, FFL_PINNED, pinned);
    return status;
}
