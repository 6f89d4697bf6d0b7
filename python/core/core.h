/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The extension module fftflow._core. _core.pyi has the types of its functions. */
#ifndef FFL_PYTHON_CORE_H
#define FFL_PYTHON_CORE_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <errno.h>
#include <fftflow/fftflow.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The library's objects reach Python as capsules of these names. */
#define ARRAY_CAPSULE "fftflow.array"
#define CHAIN_CAPSULE "fftflow.chain"
#define GRAPH_CAPSULE "fftflow.graph"
#define STREAM_CAPSULE "fftflow.stream"

/* Sets `status` to what a call gives, and lets other threads run meanwhile. */
#define WITHOUT_GIL(status, call)                                                                  \
    do {                                                                                           \
        PyThreadState *state_ = PyEval_SaveThread();                                               \
        (status) = (call);                                                                         \
        PyEval_RestoreThread(state_);                                                              \
    } while (0)

/* messages.c */

/* Raises the thread's last error, and gives NULL. */
PyObject *core_raise(fftflow_status status);
PyObject *core_none_or_raise(fftflow_status status);

/* It keeps warnings for take_warnings() on the same thread, and needs no GIL. */
extern const fftflow_listener core_listener;

/* stream.c. The functions named core_to_* are converters for "O&". */
PyObject *core_from_stream(const fftflow_stream *stream);
int core_to_stream(PyObject *object, void *stream);
int core_to_format(PyObject *object, void *format);

/* graph.c */
int core_to_graph(PyObject *object, void *graph);

/* Brings a chain from `current` to `next`, which have the same stages. It needs no GIL. */
fftflow_status core_update_stages(fftflow_chain *chain, fftflow_graph *current,
                                  const fftflow_graph *next);

/* memory.c */

#define CORE_MAX_AXES 3

/* An array's memory, lent for as long as its object lives. */
typedef struct core_memory {
    char *data;
    int axes;
    int64_t shape[CORE_MAX_AXES];
    int64_t strides[CORE_MAX_AXES]; /* in elements */
    int64_t element_size;
    int64_t gpu; /* or -1 in host memory */
    Py_buffer buffer;
} core_memory;

/* Takes a DLPack capsule or a buffer. Release it after success. */
bool core_memory_get(PyObject *object, bool writes, core_memory *memory);
void core_memory_release(core_memory *memory);
bool core_memory_is_dense(const core_memory *memory);

extern PyMethodDef core_chain_methods[], core_design_methods[], core_file_methods[],
    core_graph_methods[], core_memory_methods[], core_message_methods[], core_stream_methods[],
    core_table_methods[];

#endif
