/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "backends/test/controls.h"

#include <stdatomic.h>

#include "base/error.h"

ffl_test_controls fftflow_test_controls;

fftflow_status ffl_test_may_fail(fftflow_status status, const char *call)
{
    if (fftflow_test_controls.fail_in > 0 &&
        atomic_fetch_sub(&fftflow_test_controls.fail_in, 1) == 1)
        return FFL_FAIL(status, "injected failure in %s", call);
    return FFTFLOW_OK;
}

void ffl_test_count_object(int change)
{
    fftflow_test_controls.objects += change;
    fftflow_test_controls.made += change > 0;
}
