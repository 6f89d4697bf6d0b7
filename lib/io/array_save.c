/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <fftflow/io.h>

#include "base/array.h"
#include "io/ascii.h"
#include "io/bytes/system.h"
#include "io/formats/npy.h"
#include "io/table/text.h"

static fftflow_status save(ffl_output *output, const char *path, const fftflow_array_info *array)
{
    const char *extension = ffl_path_extension(path);
    const char separator = ffl_text_separator(extension);

    if (ffl_is_word(extension, "npy"))
        return ffl_npy_save_array(output, path, array);
    if (!separator && output->target)
        return FFL_FAIL(FFTFLOW_ERROR_INVALID,
                        "%s: an array needs a name that ends in .npy, .csv, .tsv or .txt", path);
    FFL_TRY(ffl_text_save_array(output, (char)(separator ? separator : ','), array));
    return ffl_output_commit(output);
}

fftflow_status fftflow_array_save(const char *path, const fftflow_array *array)
{
    ffl_output *output = NULL;

    if (!path || !array)
        return FFL_FAIL(FFTFLOW_ERROR_INVALID, "saving needs a path and an array");
    FFL_TRY(ffl_array_require_host(array, "saving"));
    FFL_TRY(ffl_output_open(path, &output));

    const fftflow_status status = save(output, path, fftflow_array_get_info(array));
    ffl_output_close(output);
    return status;
}
