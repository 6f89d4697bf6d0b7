/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Descriptions of streams. */
#include "core.h"

static void free_stream(PyObject *capsule)
{
    fftflow_stream *stream = PyCapsule_GetPointer(capsule, STREAM_CAPSULE);

    fftflow_array_unref(stream->custom_window);
    free(stream);
}

PyObject *core_from_stream(const fftflow_stream *stream)
{
    fftflow_stream *copy = malloc(sizeof *copy);

    if (!copy)
        return PyErr_NoMemory();

    PyObject *capsule = PyCapsule_New(copy, STREAM_CAPSULE, free_stream);
    if (!capsule) {
        free(copy);
        return NULL;
    }
    *copy = *stream;
    fftflow_array_ref(copy->custom_window);
    return capsule;
}

int core_to_stream(PyObject *object, void *stream)
{
    const fftflow_stream *held = PyCapsule_GetPointer(object, STREAM_CAPSULE);

    if (held)
        *(fftflow_stream *)stream = *held;
    return held != NULL;
}

int core_to_format(PyObject *object, void *format)
{
    const char *name = NULL;

    *(fftflow_format *)format = FFTFLOW_FORMAT_DEFAULT;
    if (object == Py_None)
        return 1;
    for (fftflow_format each = FFTFLOW_U8; (name = fftflow_format_name(each)); each++) {
        if (PyUnicode_Check(object) && PyUnicode_CompareWithASCIIString(object, name) == 0) {
            *(fftflow_format *)format = each;
            return 1;
        }
    }
    PyErr_Format(PyExc_ValueError, "%R is no sample format, as 's16', 'f32' and 'f64' are", object);
    return 0;
}

static PyObject *signal_stream(PyObject *module, PyObject *arguments)
{
    fftflow_stream stream = {0};
    Py_ssize_t channels = 0;
    int iq = 0;

    (void)module;
    if (!PyArg_ParseTuple(arguments, "O&ndp", core_to_format, &stream.format, &channels,
                          &stream.rate, &iq))
        return NULL;
    stream.channels = (uint64_t)channels;
    stream.iq = iq;
    return core_from_stream(&stream);
}

static PyObject *axis_lengths(const fftflow_shape *shape)
{
    PyObject *lengths = PyTuple_New((Py_ssize_t)shape->axis_count);

    for (uint64_t i = 0; lengths && i < shape->axis_count; i++) {
        PyObject *length = PyLong_FromUnsignedLongLong(shape->axes[i].length);

        if (!length || PyTuple_SetItem(lengths, (Py_ssize_t)i, length) < 0)
            Py_CLEAR(lengths);
    }
    return lengths;
}

/* The fields of Frame, in _frames.py. */
static PyObject *stream_frame(PyObject *module, PyObject *object)
{
    fftflow_stream stream;
    fftflow_shape shape;

    (void)module;
    if (!core_to_stream(object, &stream))
        return NULL;

    const fftflow_status status = fftflow_stream_get_shape(&stream, &shape);
    if (status != FFTFLOW_OK)
        return core_raise(status);

    const bool is_spectrum = stream.kind == FFTFLOW_SPECTRUM;
    const bool may_have_extra =
        is_spectrum && stream.values == FFTFLOW_VALUES_COMPLEX && !stream.unpadded;
    return Py_BuildValue("NsdNNNNn", axis_lengths(&shape), fftflow_format_name(stream.format),
                         stream.rate, PyBool_FromLong(is_spectrum),
                         PyBool_FromLong(shape.is_complex), PyBool_FromLong(shape.period.num == 0),
                         PyBool_FromLong(stream.reference > 0),
                         (Py_ssize_t)(may_have_extra ? stream.hop : 0));
}

PyMethodDef core_stream_methods[] = {
    {"signal_stream", signal_stream, METH_VARARGS},
    {"stream_frame", stream_frame, METH_O},
    {0},
};
