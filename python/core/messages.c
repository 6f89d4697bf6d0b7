/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The library's failures and warnings, on their way to Python. */
#include "core.h"

/* Warnings wait here, each with its terminator, until the call that found them is over. */
static _Thread_local char waiting[8192];
static _Thread_local size_t waiting_size;

static PyObject *exception_for(fftflow_status status)
{
    switch (status) {
    case FFTFLOW_ERROR_INVALID:
    case FFTFLOW_ERROR_DATA:
        return PyExc_ValueError;
    case FFTFLOW_ERROR_IO:
        return PyExc_OSError;
    case FFTFLOW_ERROR_MEMORY:
        return PyExc_MemoryError;
    default:
        return PyExc_RuntimeError;
    }
}

static PyObject *decode(const char *text)
{
    return PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "backslashreplace");
}

PyObject *core_raise(fftflow_status status)
{
    const int number = errno;
    PyObject *message = decode(fftflow_last_error());

    /* From these two, OSError picks a subclass such as FileNotFoundError. */
    if (message && status == FFTFLOW_ERROR_IO)
        message = Py_BuildValue("iN", number, message);
    if (message)
        PyErr_SetObject(exception_for(status), message);
    Py_XDECREF(message);
    return NULL;
}

PyObject *core_none_or_raise(fftflow_status status)
{
    return status < FFTFLOW_OK ? core_raise(status) : Py_NewRef(Py_None);
}

static void keep_warning(void *user, fftflow_level level, const char *message)
{
    const size_t size = strlen(message) + 1;

    (void)user;
    if (level != FFTFLOW_WARNING || size > sizeof waiting - waiting_size)
        return;
    memcpy(waiting + waiting_size, message, size);
    waiting_size += size;
}

const fftflow_listener core_listener = {keep_warning};

static PyObject *take_warnings(PyObject *module, PyObject *nothing)
{
    const size_t size = waiting_size;
    PyObject *list = PyList_New(0);

    (void)module, (void)nothing;
    waiting_size = 0;
    for (size_t at = 0; list && at < size; at += strlen(waiting + at) + 1) {
        PyObject *message = decode(waiting + at);

        if (!message || PyList_Append(list, message) < 0)
            Py_CLEAR(list);
        Py_XDECREF(message);
    }
    return list;
}

PyMethodDef core_message_methods[] = {{"take_warnings", take_warnings, METH_NOARGS}, {0}};
