/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef TESTS_SAFETY_CONTROLS_H
#define TESTS_SAFETY_CONTROLS_H

#include <dlfcn.h>
#include <stdlib.h>

#include "backends/test/controls.h"
#include "support/support.h"

/* Those of the test back end's module, which $TEST_MODULE names. */
static inline ffl_test_controls *find_controls(void)
{
    void *module = dlopen(getenv("TEST_MODULE"), RTLD_LAZY | RTLD_NODELETE);

    ck_assert_msg(module, "%s", dlerror());

    ffl_test_controls *controls = dlsym(module, "fftflow_test_controls");
    ck_assert_ptr_nonnull(controls);
    dlclose(module);
    return controls;
}

#endif
