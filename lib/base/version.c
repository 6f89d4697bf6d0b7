/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <fftflow/common.h>

const char *fftflow_version(void)
{
    return FFL_VERSION;
}
