/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "jobs/destination.h"

#include "file_types.h"

static const char *typed_name(const struct args *args, const char *output)
{
    return args_output_extension(args) ? args_output_extension(args) : output;
}

bool destination_is_table(const struct args *args, const char *output)
{
    return !args_has(args, "out-raw") && file_is_table(typed_name(args, output));
}

bool destination_has_units(const struct args *args, const char *output)
{
    return file_has_units(typed_name(args, output));
}

bool destination_spares_input(const char *output, const char *input, const char *unused,
                              struct failure *failure)
{
    if (!unused || !file_replaces(output, input))
        return true;
    return failure_set(failure, FFTFLOW_ERROR_DATA,
                       "%s: the result would replace its input, and lose %s; give it another name",
                       output, unused);
}
