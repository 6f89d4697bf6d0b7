/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/error.h"
#include "io/formats/sofa.h"

fftflow_status ffl_sofa_load(const char *path, fftflow_array **array)
{
    *array = NULL;
    return FFL_FAIL(FFTFLOW_ERROR_DATA,
                    "%s: this fftflow was built without libmysofa, so it reads no SOFA files",
                    path);
}
