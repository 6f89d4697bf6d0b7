/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The memory of Python's arrays, by DLPack or the buffer protocol. */
#include "core.h"

/* DLPack's DLTensor, with which a capsule named "dltensor" begins. */
typedef struct dlpack_tensor {
    void *data;
    int32_t device_type;
    int32_t device_id;
    int32_t axes;
    uint8_t type_code;
    uint8_t bits;
    uint16_t lanes;
    const int64_t *shape;
    const int64_t *strides; /* or NULL for C order */
    uint64_t byte_offset;
} dlpack_tensor;

enum {
    DLPACK_CUDA = 2,
    DLPACK_CUDA_MANAGED = 13
};

static bool check_axes(int axes)
{
    if (axes < 1 || axes > CORE_MAX_AXES)
        PyErr_Format(PyExc_ValueError, "an array must have 1 to %d axes here, not %d",
                     CORE_MAX_AXES, axes);
    return axes >= 1 && axes <= CORE_MAX_AXES;
}

/* The tensor stays the capsule's, which frees it. */
static bool get_tensor(PyObject *capsule, core_memory *memory)
{
    const dlpack_tensor *tensor = PyCapsule_GetPointer(capsule, "dltensor");
    int64_t dense = 1;

    if (!tensor || !check_axes(tensor->axes))
        return false;
    if (tensor->device_type != DLPACK_CUDA && tensor->device_type != DLPACK_CUDA_MANAGED) {
        PyErr_SetString(PyExc_ValueError, "the array is on a device that is not CUDA's");
        return false;
    }
    memory->data = tensor->data ? (char *)tensor->data + tensor->byte_offset : NULL;
    memory->axes = tensor->axes;
    memory->element_size = tensor->bits / 8 * (int64_t)tensor->lanes;
    memory->gpu = tensor->device_id;
    for (int i = memory->axes - 1; i >= 0; i--) {
        memory->shape[i] = tensor->shape[i];
        memory->strides[i] = tensor->strides ? tensor->strides[i] : dense;
        dense *= tensor->shape[i];
    }
    return true;
}

static bool get_buffer(PyObject *object, bool writes, core_memory *memory)
{
    Py_buffer *buffer = &memory->buffer;

    if (PyObject_GetBuffer(object, buffer, writes ? PyBUF_STRIDED : PyBUF_STRIDED_RO) < 0)
        return false;
    if (!check_axes(buffer->ndim)) {
        PyBuffer_Release(buffer);
        return false;
    }
    memory->data = buffer->buf;
    memory->axes = buffer->ndim;
    memory->element_size = buffer->itemsize;
    for (int i = 0; i < memory->axes; i++) {
        memory->shape[i] = buffer->shape[i];
        memory->strides[i] = buffer->strides[i] / buffer->itemsize;
    }
    return true;
}

bool core_memory_get(PyObject *object, bool writes, core_memory *memory)
{
    *memory = (core_memory){.gpu = -1};
    return PyCapsule_CheckExact(object) ? get_tensor(object, memory)
                                        : get_buffer(object, writes, memory);
}

void core_memory_release(core_memory *memory)
{
    PyBuffer_Release(&memory->buffer);
}

bool core_memory_is_dense(const core_memory *memory)
{
    int64_t dense = 1;
    bool matches = true;

    for (int i = memory->axes - 1; i >= 0; i--) {
        matches &= memory->shape[i] == 1 || memory->strides[i] == dense;
        dense *= memory->shape[i];
    }
    return matches || dense == 0;
}

static void free_array(PyObject *capsule)
{
    fftflow_array_unref(PyCapsule_GetPointer(capsule, ARRAY_CAPSULE));
}

static PyObject *make_array(const core_memory *memory, fftflow_array_info *info)
{
    const int64_t number_size = memory->element_size / (info->is_complex ? 2 : 1);
    const bool is_dense = core_memory_is_dense(memory);
    bool has_strides = false;
    fftflow_array *array = NULL;
    fftflow_status status = FFTFLOW_OK;

    info->data = memory->data;
    info->format = number_size == sizeof(float) ? FFTFLOW_F32 : FFTFLOW_F64;
    for (int i = 0; i < memory->axes; i++) {
        if (memory->shape[i] == 0)
            return PyErr_Format(PyExc_ValueError, "%s is empty", info->name);
        info->shape[i] = (uint64_t)memory->shape[i];
        info->strides[i] = is_dense ? 0 : memory->strides[i];
        has_strides |= info->strides[i] != 0;
    }
    if ((number_size != sizeof(float) && number_size != sizeof(double)) ||
        !(is_dense || has_strides) || (memory->gpu >= 0 && !info->on_device))
        return PyErr_Format(PyExc_ValueError, "%s cannot be read where it lies", info->name);
    if (info->on_device)
        status = fftflow_array_new(info, &array);
    else
        WITHOUT_GIL(status, fftflow_array_new(info, &array));
    if (status != FFTFLOW_OK)
        return core_raise(status);

    PyObject *capsule = PyCapsule_New(array, ARRAY_CAPSULE, free_array);
    if (!capsule)
        fftflow_array_unref(array);
    return capsule;
}

static PyObject *new_array(PyObject *module, PyObject *arguments)
{
    fftflow_array_info info = {0};
    PyObject *object = NULL;
    PyObject *stream = NULL;
    int is_complex = 0;
    core_memory memory;

    (void)module;
    if (!PyArg_ParseTuple(arguments, "OspO", &object, &info.name, &is_complex, &stream))
        return NULL;
    info.is_complex = is_complex;
    info.on_device = stream != Py_None;
    info.cuda_stream = info.on_device ? PyLong_AsVoidPtr(stream) : NULL;
    if (PyErr_Occurred() || !core_memory_get(object, false, &memory))
        return NULL;

    PyObject *array = make_array(&memory, &info);
    core_memory_release(&memory);
    return array;
}

PyMethodDef core_memory_methods[] = {{"new_array", new_array, METH_VARARGS}, {0}};
