/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Graphs: setting them up, and telling which of them one chain can serve. */
#include "core.h"

static void free_graph(PyObject *capsule)
{
    fftflow_graph_free(PyCapsule_GetPointer(capsule, GRAPH_CAPSULE));
}

static PyObject *from_graph(fftflow_status status, fftflow_graph *graph)
{
    PyObject *capsule =
        status == FFTFLOW_OK ? PyCapsule_New(graph, GRAPH_CAPSULE, free_graph) : core_raise(status);

    if (!capsule)
        fftflow_graph_free(graph);
    return capsule;
}

int core_to_graph(PyObject *object, void *graph)
{
    *(fftflow_graph **)graph = PyCapsule_GetPointer(object, GRAPH_CAPSULE);
    return *(fftflow_graph **)graph != NULL;
}

static PyObject *parse_graph(PyObject *module, PyObject *arguments)
{
    const char *text = NULL;
    fftflow_graph *graph = NULL;
    fftflow_status status = FFTFLOW_OK;

    (void)module;
    if (!PyArg_ParseTuple(arguments, "y", &text))
        return NULL;
    WITHOUT_GIL(status, fftflow_graph_parse(text, &core_listener, &graph));
    return from_graph(status, graph);
}

static PyObject *copy_graph(PyObject *module, PyObject *object)
{
    fftflow_graph *graph = NULL;
    fftflow_graph *copy = NULL;

    (void)module;
    if (!core_to_graph(object, (void *)&graph))
        return NULL;

    const fftflow_status status = fftflow_graph_copy(graph, &copy);
    return from_graph(status, copy);
}

static PyObject *stage_names(PyObject *module, PyObject *object)
{
    fftflow_graph *graph = NULL;

    (void)module;
    if (!core_to_graph(object, (void *)&graph))
        return NULL;

    const uint64_t count = fftflow_graph_get_stage_count(graph);
    PyObject *names = PyTuple_New((Py_ssize_t)count);
    for (uint64_t i = 0; names && i < count; i++) {
        PyObject *name =
            PyUnicode_FromString(fftflow_stage_get_info(fftflow_graph_get_stage(graph, i))->name);

        if (!name || PyTuple_SetItem(names, (Py_ssize_t)i, name) < 0)
            Py_CLEAR(names);
    }
    return names;
}

static PyObject *set_param(PyObject *module, PyObject *arguments)
{
    fftflow_graph *graph = NULL;
    unsigned long long index = 0;
    const char *name = NULL;
    char *text = NULL;
    PyObject *value = NULL;
    fftflow_status status = FFTFLOW_OK;

    (void)module;
    if (!PyArg_ParseTuple(arguments, "O&KsO", core_to_graph, &graph, &index, &name, &value))
        return NULL;

    fftflow_stage *stage = fftflow_graph_get_stage(graph, index);
    if (PyFloat_Check(value))
        status = fftflow_stage_set_number(stage, name, PyFloat_AsDouble(value));
    else if (PyCapsule_IsValid(value, ARRAY_CAPSULE))
        status = fftflow_stage_set_array(stage, name, PyCapsule_GetPointer(value, ARRAY_CAPSULE));
    else if (value == Py_None || PyBytes_AsStringAndSize(value, &text, NULL) == 0)
        WITHOUT_GIL(status, fftflow_stage_set_text(stage, name, text, &core_listener));
    else
        return NULL;
    return core_none_or_raise(status);
}

/* One parameter of a stage. */
typedef struct setting {
    const fftflow_param *param;
    double number;
    fftflow_array *array;
} setting;

static bool takes_array(const fftflow_param *param)
{
    return param->type == FFTFLOW_PARAM_FILE || param->type == FFTFLOW_PARAM_LIST ||
           param->type == FFTFLOW_PARAM_CHANNELS;
}

static setting setting_of(const fftflow_stage *stage, const fftflow_param *param)
{
    setting found = {param};

    /* Neither can fail for a parameter of the stage's own table. */
    if (param && takes_array(param))
        (void)fftflow_stage_get_array(stage, param->name, &found.array);
    else if (param)
        (void)fftflow_stage_get_number(stage, param->name, &found.number);
    return found;
}

/* Its `param` is NULL past the last. */
static setting setting_at(const fftflow_stage *stage, uint64_t index)
{
    return setting_of(stage, fftflow_stage_param(fftflow_stage_get_info(stage)->name, index));
}

/* A number; or for an array, None if there is none and else its rate. */
static PyObject *get_param(PyObject *module, PyObject *arguments)
{
    fftflow_graph *graph = NULL;
    unsigned long long index = 0;
    const char *name = NULL;
    setting found;

    (void)module;
    if (!PyArg_ParseTuple(arguments, "O&Ks", core_to_graph, &graph, &index, &name))
        return NULL;

    const fftflow_stage *stage = fftflow_graph_get_stage(graph, index);
    for (uint64_t i = 0; stage && (found = setting_at(stage, i)).param; i++) {
        if (strcmp(found.param->name, name) != 0)
            continue;
        if (found.array)
            return PyFloat_FromDouble(fftflow_array_get_info(found.array)->rate);
        return takes_array(found.param) ? Py_NewRef(Py_None) : PyFloat_FromDouble(found.number);
    }
    return PyErr_Format(PyExc_KeyError, "%s", name);
}

static PyObject *describe(PyObject *module, PyObject *arguments)
{
    fftflow_graph *graph = NULL;
    fftflow_stream input;
    fftflow_stream output;

    (void)module;
    if (!PyArg_ParseTuple(arguments, "O&O&", core_to_graph, &graph, core_to_stream, &input))
        return NULL;

    const fftflow_status status = fftflow_graph_describe(graph, &input, &output);
    return status == FFTFLOW_OK ? core_from_stream(&output) : core_raise(status);
}

static size_t array_bytes(const fftflow_array_info *info)
{
    size_t bytes = info->format == FFTFLOW_F32 ? sizeof(float) : sizeof(double);

    for (size_t i = 0; i < CORE_MAX_AXES; i++)
        bytes *= i == 0 || info->shape[i] ? info->shape[i] : 1;
    return info->is_complex ? 2 * bytes : bytes;
}

typedef struct outline {
    double values[CORE_MAX_AXES + 4];
} outline;

/* All about an array but its values. */
static outline outline_of(const fftflow_array *array)
{
    const fftflow_array_info *info = fftflow_array_get_info(array);

    if (!info)
        return (outline){{0}};
    return (outline){{(double)info->shape[0], (double)info->shape[1], (double)info->shape[2],
                      info->format, info->is_complex, info->rate, info->on_device}};
}

/* Such a stage chooses by its arrays' values when it is made, and an update keeps the choice. */
static bool has_auto(const fftflow_stage *stage)
{
    setting each;

    for (uint64_t i = 0; (each = setting_at(stage, i)).param; i++) {
        if (each.param->allows_auto && each.number == FFTFLOW_AUTO)
            return true;
    }
    return false;
}

/* Routes and SOFA files have more to them than their arrays' values. */
static bool is_more_than_values(const fftflow_param *param, const fftflow_array_info *info)
{
    return info && (info->shape[0] == 0 || (strcmp(param->name, "hrtf") == 0 && info->shape[2]));
}

/* Gives false where the key would need what cannot be read, such as values on the device. */
static bool write_stage_key(FILE *key, const fftflow_stage *stage)
{
    const bool fixes_arrays = has_auto(stage);
    setting each;

    (void)fprintf(key, "%s!", fftflow_stage_get_info(stage)->name);
    for (uint64_t i = 0; (each = setting_at(stage, i)).param; i++) {
        const fftflow_array_info *info = fftflow_array_get_info(each.array);
        const outline shape = outline_of(each.array);

        if (is_more_than_values(each.param, info))
            return false;
        if (takes_array(each.param))
            (void)fwrite(&shape, sizeof shape, 1, key);
        else if (!each.param->is_live || each.param->type == FFTFLOW_PARAM_BOOLEAN)
            (void)fwrite(&each.number, sizeof each.number, 1, key);
        if (!info || (each.param->is_live && !fixes_arrays))
            continue;
        if (info->on_device)
            return false;
        (void)fwrite(info->data, array_bytes(info), 1, key);
    }
    return true;
}

/* Graphs with the same key differ only in what an update can change. */
static PyObject *graph_key(PyObject *module, PyObject *object)
{
    fftflow_graph *graph = NULL;
    char *bytes = NULL;
    size_t size = 0;
    bool is_known = true;

    (void)module;
    if (!core_to_graph(object, (void *)&graph))
        return NULL;

    FILE *key = open_memstream(&bytes, &size);
    if (!key)
        return PyErr_NoMemory();
    for (uint64_t i = 0; is_known && i < fftflow_graph_get_stage_count(graph); i++)
        is_known = write_stage_key(key, fftflow_graph_get_stage(graph, i));
    is_known &= !ferror(key);
    is_known &= fclose(key) == 0;

    PyObject *result =
        is_known ? PyBytes_FromStringAndSize(bytes, (Py_ssize_t)size) : Py_NewRef(Py_None);
    free(bytes);
    return result;
}

static bool have_same_values(const fftflow_array *a, const fftflow_array *b)
{
    const outline outlines[] = {outline_of(a), outline_of(b)};
    const fftflow_array_info *info = fftflow_array_get_info(a);

    if (a == b)
        return true;
    for (size_t i = 0; i < sizeof(outline) / sizeof(double); i++) {
        if (outlines[0].values[i] != outlines[1].values[i])
            return false;
    }
    return !info->on_device &&
           memcmp(info->data, fftflow_array_get_info(b)->data, array_bytes(info)) == 0;
}

/* An array with the same values is left in place, so that the chain does not load it again. */
static fftflow_status take_settings(fftflow_stage *stage, const fftflow_stage *from, bool *differs)
{
    fftflow_status status = FFTFLOW_OK;
    setting wanted;

    for (uint64_t i = 0; status == FFTFLOW_OK && (wanted = setting_at(from, i)).param; i++) {
        const setting held = setting_of(stage, wanted.param);

        if (wanted.number == held.number && have_same_values(wanted.array, held.array))
            continue;
        *differs = true;
        status = takes_array(wanted.param)
                     ? fftflow_stage_set_array(stage, wanted.param->name, wanted.array)
                     : fftflow_stage_set_number(stage, wanted.param->name, wanted.number);
    }
    return status;
}

fftflow_status core_update_stages(fftflow_chain *chain, fftflow_graph *current,
                                  const fftflow_graph *next)
{
    fftflow_status status = FFTFLOW_OK;

    for (uint64_t i = 0; status == FFTFLOW_OK && i < fftflow_graph_get_stage_count(next); i++) {
        fftflow_stage *stage = fftflow_graph_get_stage(current, i);
        fftflow_stage *changed = NULL;
        bool differs = false;

        status = fftflow_stage_copy(stage, &changed);
        if (status == FFTFLOW_OK)
            status = take_settings(changed, fftflow_graph_get_stage(next, i), &differs);
        if (status == FFTFLOW_OK && differs)
            status = fftflow_chain_update(chain, i, changed);
        if (status == FFTFLOW_OK && differs)
            status = take_settings(stage, changed, &differs);
        fftflow_stage_free(changed);
    }
    return status;
}

PyMethodDef core_graph_methods[] = {
    {"parse_graph", parse_graph, METH_VARARGS}, {"copy_graph", copy_graph, METH_O},
    {"stage_names", stage_names, METH_O},       {"set_param", set_param, METH_VARARGS},
    {"get_param", get_param, METH_VARARGS},     {"describe", describe, METH_VARARGS},
    {"graph_key", graph_key, METH_O},           {0},
};
