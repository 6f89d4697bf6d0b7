/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The stages' tables. _tables.py names the fields. */
#include "core.h"

/* Takes over both, and gives NULL if either is NULL. */
static PyObject *append(PyObject *list, PyObject *item)
{
    if (list && (!item || PyList_Append(list, item) < 0))
        Py_CLEAR(list);
    Py_XDECREF(item);
    return list;
}

static PyObject *list_choices(const fftflow_param *param)
{
    PyObject *list = PyList_New(0);

    for (int i = (int)param->minimum; list && param->choices && param->choices[i]; i++)
        list = append(list, PyUnicode_FromString(param->choices[i]));
    return list;
}

static PyObject *list_params(const char *type)
{
    PyObject *list = PyList_New(0);
    const fftflow_param *param = NULL;

    for (uint64_t i = 0; list && (param = fftflow_stage_param(type, i)); i++)
        list =
            append(list, Py_BuildValue("sssiNNNddN", param->name, param->placeholder, param->help,
                                       (int)param->type, PyBool_FromLong(param->allows_auto),
                                       PyBool_FromLong(param->is_live),
                                       PyBool_FromLong(param->allows_device), param->minimum,
                                       param->initial, list_choices(param)));
    return list;
}

static PyObject *stage_tables(PyObject *module, PyObject *nothing)
{
    PyObject *list = PyList_New(0);
    const fftflow_stage_info *type = NULL;

    (void)module, (void)nothing;
    for (uint64_t i = 0; list && (type = fftflow_stage_type(i)); i++)
        list = append(list, Py_BuildValue("sssIIN", type->name, type->summary, type->description,
                                          type->takes, type->gives, list_params(type->name)));
    return list;
}

PyMethodDef core_table_methods[] = {{"stage_tables", stage_tables, METH_NOARGS}, {0}};
