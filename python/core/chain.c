/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Chains, driven by spans. The package lets one thread at a time use each. */
#include "core.h"

typedef struct held_chain {
    fftflow_chain *chain;
    fftflow_graph *graph; /* its settings now */
    bool planar_input;
    bool planar_output;
    pid_t process;
} held_chain;

static void free_held(held_chain *held)
{
    /* After a fork, its threads and its GPU are the parent's. */
    if (held->process == getpid()) {
        PyThreadState *state = PyEval_SaveThread();
        fftflow_chain_free(held->chain);
        PyEval_RestoreThread(state);
    }
    fftflow_graph_free(held->graph);
    free(held);
}

static void free_chain(PyObject *capsule)
{
    free_held(PyCapsule_GetPointer(capsule, CHAIN_CAPSULE));
}

static int to_chain(PyObject *object, void *result)
{
    held_chain *held = PyCapsule_GetPointer(object, CHAIN_CAPSULE);

    if (held && held->process != getpid()) {
        PyErr_SetString(PyExc_RuntimeError, "a chain that was used before a fork cannot be used "
                                            "in the child; make it there");
        return 0;
    }
    *(held_chain **)result = held;
    return held != NULL;
}

static PyObject *make_chain(const fftflow_chain_settings *settings, const fftflow_graph *graph)
{
    held_chain *held = malloc(sizeof *held);

    if (!held)
        return PyErr_NoMemory();
    *held = (held_chain){NULL, NULL, settings->planar_input, settings->planar_output, getpid()};

    fftflow_status status = fftflow_graph_copy(graph, &held->graph);
    if (status == FFTFLOW_OK)
        WITHOUT_GIL(status, fftflow_chain_new_from_graph(settings, held->graph, &held->chain));

    PyObject *capsule =
        status == FFTFLOW_OK ? PyCapsule_New(held, CHAIN_CAPSULE, free_chain) : core_raise(status);
    if (!capsule)
        free_held(held);
    return capsule;
}

static PyObject *new_chain(PyObject *module, PyObject *arguments, PyObject *keywords)
{
    static char *names[] = {"graph",  "stream",  "output_format",   "precision",
                            "planar", "live",    "resident",        "backend",
                            "device", "threads", "expected_frames", NULL};
    fftflow_chain_settings settings = {.listener = core_listener};
    fftflow_graph *graph = NULL;
    fftflow_stream output;
    int planar = 0;
    int live = 0;
    int resident = 0;
    Py_ssize_t device = 0;
    Py_ssize_t threads = 0;
    Py_ssize_t frames = 0;

    (void)module;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "O&O&O&|O&pppznnn", names, core_to_graph,
                                     &graph, core_to_stream, &settings.input, core_to_format,
                                     &settings.output_format, core_to_format, &settings.precision,
                                     &planar, &live, &resident, &settings.device_settings.backend,
                                     &device, &threads, &frames))
        return NULL;
    if (device < 0 || threads < 0)
        return PyErr_Format(PyExc_ValueError, "device and threads cannot be negative");

    const fftflow_status status = fftflow_graph_describe(graph, &settings.input, &output);
    if (status != FFTFLOW_OK)
        return core_raise(status);
    settings.planar_input = planar && settings.input.kind == FFTFLOW_SIGNAL;
    settings.planar_output = planar && output.kind == FFTFLOW_SIGNAL;
    settings.pace = live ? FFTFLOW_PACE_LIVE : resident ? FFTFLOW_PACE_RESIDENT : FFTFLOW_PACE_BULK;
    /* Spans on the device use no slot, so these need be neither many nor pinned. */
    settings.slots = resident ? 2 : 0;
    settings.keep_on_device = resident;
    settings.device_settings.index = (uint64_t)device;
    settings.device_settings.threads = (uint64_t)threads;
    settings.expected_frames = (uint64_t)frames;
    return make_chain(&settings, graph);
}

static PyObject *update(PyObject *module, PyObject *arguments)
{
    held_chain *held = NULL;
    fftflow_graph *graph = NULL;
    fftflow_status status = FFTFLOW_OK;

    (void)module;
    if (!PyArg_ParseTuple(arguments, "O&O&", to_chain, &held, core_to_graph, &graph))
        return NULL;
    WITHOUT_GIL(status, core_update_stages(held->chain, held->graph, graph));
    return core_none_or_raise(status);
}

static PyObject *restart(PyObject *module, PyObject *object)
{
    held_chain *held = NULL;
    fftflow_status status = FFTFLOW_OK;

    (void)module;
    if (!to_chain(object, (void *)&held))
        return NULL;
    WITHOUT_GIL(status, fftflow_chain_restart(held->chain));
    return core_none_or_raise(status);
}

static PyObject *set_signal_frames(PyObject *module, PyObject *arguments)
{
    held_chain *held = NULL;
    Py_ssize_t frames = 0;

    (void)module;
    if (!PyArg_ParseTuple(arguments, "O&n", to_chain, &held, &frames))
        return NULL;
    return core_none_or_raise(fftflow_chain_set_signal_frames(held->chain, (uint64_t)frames));
}

static PyObject *count_signal(PyObject *module, PyObject *arguments)
{
    held_chain *held = NULL;
    Py_ssize_t frames = 0;

    (void)module;
    if (!PyArg_ParseTuple(arguments, "O&n", to_chain, &held, &frames))
        return NULL;
    return PyLong_FromUnsignedLongLong(fftflow_chain_count_signal(held->chain, (uint64_t)frames));
}

static PyObject *count_span(PyObject *module, PyObject *arguments)
{
    held_chain *held = NULL;
    Py_ssize_t frames = 0;
    int last = 0;
    uint64_t count = 0;
    fftflow_status status = FFTFLOW_OK;

    (void)module;
    if (!PyArg_ParseTuple(arguments, "O&np", to_chain, &held, &frames, &last))
        return NULL;

    const fftflow_span span = {.input_frames = (uint64_t)frames, .last = last};
    WITHOUT_GIL(status, fftflow_chain_count_span(held->chain, &span, &count));
    return status == FFTFLOW_OK ? PyLong_FromUnsignedLongLong(count) : core_raise(status);
}

/* Planar memory is (channels, frames), and any other (frames, the values of a frame). */
static bool measure(const core_memory *memory, const fftflow_stream *stream, bool is_planar,
                    uint64_t *frames, uint64_t *stride)
{
    const int64_t values = memory->shape[is_planar ? 0 : 1];

    *frames = (uint64_t)memory->shape[is_planar ? 1 : 0];
    if (memory->axes != 2 ||
        values * memory->element_size != (int64_t)fftflow_stream_frame_size(stream))
        return false;
    if (core_memory_is_dense(memory))
        return true;
    *stride = values > 1 ? (uint64_t)memory->strides[0] : 0;
    return is_planar && values == (int64_t)stream->channels &&
           (*frames == 1 || memory->strides[1] == 1) && memory->strides[0] > 0;
}

static PyObject *process_memory(const held_chain *held, fftflow_span *span, const core_memory *in,
                                const core_memory *out)
{
    const fftflow_chain_info *info = fftflow_chain_get_info(held->chain);
    const fftflow_device_info *device = fftflow_device_get_info(info->device);
    const bool is_cuda = span->on_device && strcmp(device->backend, "cuda") == 0;
    const int64_t gpu = is_cuda ? (int64_t)device->index : -1;
    uint64_t written = 0;
    fftflow_status status = FFTFLOW_OK;

    if (in->gpu != gpu || out->gpu != gpu)
        return PyErr_Format(PyExc_ValueError, "the array is not on the chain's device");
    if (!measure(in, &info->input, held->planar_input, &span->input_frames, &span->input_stride) ||
        !measure(out, &info->output, held->planar_output, &span->output_room, &span->output_stride))
        return PyErr_Format(PyExc_ValueError, "the array does not have the chain's layout");
    span->input = in->data;
    span->output = out->data;
    WITHOUT_GIL(status, fftflow_chain_process(held->chain, span, &written));
    return core_none_or_raise(status);
}

static PyObject *process(PyObject *module, PyObject *arguments)
{
    held_chain *held = NULL;
    PyObject *input = NULL;
    PyObject *output = NULL;
    PyObject *stream = NULL;
    PyObject *result = NULL;
    int last = 0;
    core_memory in;
    core_memory out;

    (void)module;
    if (!PyArg_ParseTuple(arguments, "O&OOpO", to_chain, &held, &input, &output, &last, &stream))
        return NULL;

    fftflow_span span = {.last = last, .on_device = stream != Py_None};
    span.cuda_stream = span.on_device ? PyLong_AsVoidPtr(stream) : NULL;
    if (PyErr_Occurred() || !core_memory_get(input, false, &in))
        return NULL;
    if (core_memory_get(output, true, &out)) {
        result = process_memory(held, &span, &in, &out);
        core_memory_release(&out);
    }
    core_memory_release(&in);
    return result;
}

/* The fields of Stats, in _engine.py. */
static PyObject *chain_stats(PyObject *module, PyObject *object)
{
    typedef unsigned long long count;
    held_chain *held = NULL;
    fftflow_chain_stats stats;

    (void)module;
    if (!to_chain(object, (void *)&held))
        return NULL;
    fftflow_chain_get_stats(held->chain, &stats);
    return Py_BuildValue(
        "sKKKKKdKKKK",
        fftflow_device_get_info(fftflow_chain_get_info(held->chain)->device)->backend,
        (count)stats.latency, (count)stats.tail, (count)stats.ringing, (count)stats.non_finite,
        (count)stats.clipped, stats.peak, (count)stats.bytes_up, (count)stats.bytes_down,
        (count)stats.device_bytes, (count)stats.pinned_bytes);
}

static PyObject *chain_output(PyObject *module, PyObject *object)
{
    held_chain *held = NULL;

    (void)module;
    if (!to_chain(object, (void *)&held))
        return NULL;
    return core_from_stream(&fftflow_chain_get_info(held->chain)->output);
}

PyMethodDef core_chain_methods[] = {
    {"new_chain", (PyCFunction)(void (*)(void))new_chain, METH_VARARGS | METH_KEYWORDS},
    {"update", update, METH_VARARGS},
    {"restart", restart, METH_O},
    {"set_signal_frames", set_signal_frames, METH_VARARGS},
    {"count_signal", count_signal, METH_VARARGS},
    {"count_span", count_span, METH_VARARGS},
    {"process", process, METH_VARARGS},
    {"chain_stats", chain_stats, METH_O},
    {"chain_output", chain_output, METH_O},
    {0},
};
