/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Bringing a filter from the device to the host, for the settings that go by its values. */
#ifndef FFL_CONVOLVE_DOWNLOAD_H
#define FFL_CONVOLVE_DOWNLOAD_H

#include "stages/node.h"

/* It waits for the array's CUDA stream. Any thread may call it. */
fftflow_status ffl_download_array(const ffl_runtime *runtime, const fftflow_array_info *array,
                                  fftflow_array **copy);

#endif
