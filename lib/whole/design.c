/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <fftflow/design.h>
#include <math.h>

#include "stages/filter/design.h"

fftflow_status fftflow_design(const fftflow_stage *filter, double rate,
                              const fftflow_listener *listener, fftflow_array **taps)
{
    FFL_REQUIRE(taps);
    *taps = NULL;
    FFL_REQUIRE(filter);
    if (filter->type->params != ffl_filter_params)
        return FFL_FAIL(FFTFLOW_ERROR_INVALID, "only a filter stage can be designed, not %s",
                        filter->type->info.name);

    const fftflow_array_info *measured = fftflow_array_get_info(filter->arrays[FILTER_INVERT]);
    if (rate == 0 && measured && measured->rate == 0)
        return FFL_FAIL(FFTFLOW_ERROR_INVALID,
                        "%s has no sample rate: give that of the signal to filter with --rate",
                        measured->name);
    if (rate == 0 && measured)
        rate = measured->rate;
    if (!(rate > 0 && isfinite(rate)))
        return FFL_FAIL(FFTFLOW_ERROR_INVALID,
                        "a design needs the rate of the signal that it is for, above 0 Hz");
    return ffl_filter_design(filter, rate, listener, taps, &(int64_t){0});
}
