/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Whole files, as interleaved frames in their own sample format. */
#include "core.h"

/* Between pieces of this size, Ctrl-C is heard. */
#define PIECE_BYTES (1 << 22)

/* It grows with what is read, since a header's length may be untrue. */
static PyObject *read_frames(fftflow_reader *reader)
{
    const size_t frame_size = fftflow_stream_frame_size(&fftflow_reader_get_info(reader)->stream);
    const size_t piece = PIECE_BYTES / frame_size + 1;
    PyObject *bytes = PyByteArray_FromStringAndSize(NULL, 0);
    fftflow_status status = FFTFLOW_OK;
    size_t size = 0;

    while (bytes && status == FFTFLOW_OK) {
        uint64_t frames = 0;

        if (PyErr_CheckSignals() < 0 ||
            PyByteArray_Resize(bytes, (Py_ssize_t)(size + piece * frame_size)) < 0)
            break;

        char *room = PyByteArray_AsString(bytes) + size;
        WITHOUT_GIL(status, fftflow_reader_read(reader, room, piece, &frames));
        size += frames * frame_size;
    }
    if (status < FFTFLOW_OK)
        core_raise(status);
    if (status != FFTFLOW_END || PyByteArray_Resize(bytes, (Py_ssize_t)size) < 0)
        Py_CLEAR(bytes);
    return bytes;
}

static PyObject *read_file(PyObject *module, PyObject *arguments)
{
    fftflow_read_settings settings = {.listener = core_listener};
    const char *path = NULL;
    Py_ssize_t channels = 0;
    Py_ssize_t skip_rows = 0;
    int transpose = 0;
    int iq = 0;
    fftflow_reader *reader = NULL;
    fftflow_status status = FFTFLOW_OK;

    (void)module;
    if (!PyArg_ParseTuple(arguments, "yzdnzznpp", &path, &settings.raw, &settings.rate, &channels,
                          &settings.columns, &settings.time_column, &skip_rows, &transpose, &iq))
        return NULL;
    if (channels < 0 || skip_rows < 0)
        return PyErr_Format(PyExc_ValueError, "channels and skip_rows cannot be negative");
    settings.channels = (uint64_t)channels;
    settings.skip_rows = (uint64_t)skip_rows;
    settings.transpose = transpose;
    settings.iq = iq;
    WITHOUT_GIL(status, fftflow_reader_open(path, &settings, &reader));
    if (status != FFTFLOW_OK)
        return core_raise(status);

    PyObject *bytes = read_frames(reader);
    PyObject *result =
        bytes
            ? Py_BuildValue("NN", bytes, core_from_stream(&fftflow_reader_get_info(reader)->stream))
            : NULL;
    fftflow_reader_close(reader);
    return result;
}

static PyObject *write_frames(fftflow_writer *writer, PyObject *samples)
{
    const size_t frame_size = fftflow_stream_frame_size(fftflow_writer_get_stream(writer));
    fftflow_status status = FFTFLOW_OK;
    Py_buffer buffer;

    if (PyObject_GetBuffer(samples, &buffer, PyBUF_C_CONTIGUOUS) < 0)
        return NULL;

    const uint64_t frames = (size_t)buffer.len / frame_size;
    if (frames > 0)
        WITHOUT_GIL(status, fftflow_writer_write(writer, buffer.buf, frames));
    if (status == FFTFLOW_OK)
        WITHOUT_GIL(status, fftflow_writer_commit(writer, frames));

    PyObject *result = core_none_or_raise(status);
    PyBuffer_Release(&buffer);
    return result;
}

/* The container chooses the format, so `samples_for` is called with its stream. */
static PyObject *write_file(PyObject *module, PyObject *arguments)
{
    fftflow_write_settings settings = {.listener = core_listener};
    const char *path = NULL;
    int is_required = 0;
    Py_ssize_t frames = 0;
    Py_ssize_t bitrate = 0;
    PyObject *samples_for = NULL;
    fftflow_writer *writer = NULL;
    fftflow_status status = FFTFLOW_OK;

    (void)module;
    if (!PyArg_ParseTuple(arguments, "yO&pznnO", &path, core_to_stream, &settings.stream,
                          &is_required, &settings.raw, &frames, &bitrate, &samples_for))
        return NULL;
    if (bitrate < 0)
        return PyErr_Format(PyExc_ValueError, "bitrate cannot be negative");
    settings.format_is_required = is_required;
    settings.expected_frames = (uint64_t)frames;
    settings.bitrate = (uint64_t)bitrate;
    WITHOUT_GIL(status, fftflow_writer_open(path, &settings, &writer));
    if (status != FFTFLOW_OK)
        return core_raise(status);

    PyObject *samples = PyObject_CallFunction(samples_for, "N",
                                              core_from_stream(fftflow_writer_get_stream(writer)));
    PyObject *result = samples ? write_frames(writer, samples) : NULL;
    Py_XDECREF(samples);
    fftflow_writer_close(writer);
    return result;
}

PyMethodDef core_file_methods[] = {
    {"read_file", read_file, METH_VARARGS},
    {"write_file", write_file, METH_VARARGS},
    {0},
};
