/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Sweeps, deconvolution, designs and responses. Each gives a copy of an f64 array, and its rows. */
#include "core.h"

/* Takes over the array. */
static PyObject *from_array(fftflow_status status, fftflow_array *array)
{
    if (status != FFTFLOW_OK)
        return core_raise(status);

    const fftflow_array_info *info = fftflow_array_get_info(array);
    const size_t size = info->shape[0] * (info->shape[1] ? info->shape[1] : 1) * sizeof(double) *
                        (info->is_complex ? 2 : 1);
    PyObject *result = Py_BuildValue(
        "NK", PyByteArray_FromStringAndSize(info->data, (Py_ssize_t)size), info->shape[0]);

    fftflow_array_unref(array);
    return result;
}

/* A copy of a capsule's array, which has no rate, with one. */
static fftflow_status with_rate(const fftflow_array *array, double rate, fftflow_array **copy)
{
    fftflow_array_info info = *fftflow_array_get_info(array);

    info.rate = rate;
    return fftflow_array_new(&info, copy);
}

static int to_array(PyObject *object, void *array)
{
    *(fftflow_array **)array = PyCapsule_GetPointer(object, ARRAY_CAPSULE);
    return *(fftflow_array **)array != NULL;
}

static PyObject *design(PyObject *module, PyObject *arguments)
{
    fftflow_graph *graph = NULL;
    double rate = 0;
    fftflow_array *taps = NULL;
    fftflow_status status = FFTFLOW_OK;

    (void)module;
    if (!PyArg_ParseTuple(arguments, "O&d", core_to_graph, &graph, &rate))
        return NULL;
    WITHOUT_GIL(status,
                fftflow_design(fftflow_graph_get_stage(graph, 0), rate, &core_listener, &taps));
    return from_array(status, taps);
}

static PyObject *sweep(PyObject *module, PyObject *arguments)
{
    fftflow_sweep_settings settings = {0};
    fftflow_array *signal = NULL;
    fftflow_status status = FFTFLOW_OK;

    (void)module;
    if (!PyArg_ParseTuple(arguments, "ddddd", &settings.rate, &settings.seconds, &settings.from,
                          &settings.to, &settings.amplitude))
        return NULL;
    WITHOUT_GIL(status, fftflow_sweep(&settings, &signal));
    return from_array(status, signal);
}

static PyObject *deconvolve(PyObject *module, PyObject *arguments)
{
    fftflow_deconvolve_settings settings = {.precision = FFTFLOW_F64, .listener = core_listener};
    fftflow_array *recording = NULL;
    fftflow_array *reference = NULL;
    fftflow_array *timed = NULL;
    fftflow_array *response = NULL;
    double rate = 0;
    Py_ssize_t length = 0;
    int trims = 0;

    (void)module;
    if (!PyArg_ParseTuple(arguments, "O&O&dndp", to_array, &recording, to_array, &reference, &rate,
                          &length, &settings.epsilon, &trims))
        return NULL;
    if (length < 0)
        return PyErr_Format(PyExc_ValueError, "length cannot be negative");
    settings.length = (uint64_t)length;
    settings.trim = trims;
    /* A forked process could not start CUDA, and one measurement is too small for it. */
    settings.device_settings.backend = "cpu";

    fftflow_status status = with_rate(reference, rate, &timed);
    if (status == FFTFLOW_OK)
        WITHOUT_GIL(status, fftflow_deconvolve(&settings, recording, timed, &response));
    fftflow_array_unref(timed);
    return from_array(status, response);
}

static PyObject *response(PyObject *module, PyObject *arguments)
{
    fftflow_response_settings settings = {0};
    fftflow_array *ir = NULL;
    fftflow_array *timed = NULL;
    fftflow_array *table = NULL;
    double rate = 0;
    int kind = 0;

    (void)module;
    if (!PyArg_ParseTuple(arguments, "O&didd", to_array, &ir, &rate, &kind, &settings.smoothing,
                          &settings.delay))
        return NULL;
    settings.kind = (fftflow_response_kind)kind;

    fftflow_status status = with_rate(ir, rate, &timed);
    if (status == FFTFLOW_OK)
        WITHOUT_GIL(status, fftflow_response(&settings, timed, &table));
    fftflow_array_unref(timed);
    return from_array(status, table);
}

PyMethodDef core_design_methods[] = {
    {"design", design, METH_VARARGS},
    {"sweep", sweep, METH_VARARGS},
    {"deconvolve", deconvolve, METH_VARARGS},
    {"response", response, METH_VARARGS},
    {0},
};
