/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "core.h"

static int fill_module(PyObject *module)
{
    PyMethodDef *const groups[] = {core_chain_methods,  core_design_methods, core_file_methods,
                                   core_graph_methods,  core_memory_methods, core_message_methods,
                                   core_stream_methods, core_table_methods};

    for (size_t i = 0; i < sizeof groups / sizeof(PyMethodDef *); i++) {
        if (PyModule_AddFunctions(module, groups[i]) < 0)
            return -1;
    }
    if (PyModule_AddIntConstant(module, "MAX_CHANNELS", FFTFLOW_MAX_CHANNELS) < 0)
        return -1;
    return PyModule_AddStringConstant(module, "VERSION", fftflow_version());
}

PyMODINIT_FUNC PyInit__core(void);

PyMODINIT_FUNC PyInit__core(void)
{
    static PyModuleDef_Slot slots[] = {{Py_mod_exec, fill_module}, {0}};
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "fftflow._core", .m_slots = slots};

    return PyModuleDef_Init(&definition);
}
