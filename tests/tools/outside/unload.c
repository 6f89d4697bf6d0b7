/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A host that has FFTW of its own, and loads and unloads the library, as it would a plug-in. */
#include <dlfcn.h>
#include <fftflow/fftflow.h>
#include <fftw3.h>
#include <stdlib.h>

#define CALL(function, ...) ((__typeof__(function) *)dlsym(library, #function))(__VA_ARGS__)

int main(int argc, char **argv)
{
    static const float samples[4] = {1, 2, 3, 4};
    const fftflow_array_info info = {.data = samples, .format = FFTFLOW_F32, .shape = {4}};
    void *library = argc == 2 ? dlopen(argv[1], RTLD_NOW) : NULL;
    fftflow_array *signal = NULL, *spectrum = NULL;
    fftwf_complex bins[4];

    if (!library || CALL(fftflow_array_new, &info, &signal) != FFTFLOW_OK ||
        CALL(fftflow_transform, NULL, signal, &spectrum) != FFTFLOW_OK)
        return EXIT_FAILURE;
    CALL(fftflow_array_unref, spectrum);
    CALL(fftflow_array_unref, signal);
    dlclose(library);
    return fftwf_plan_dft_1d(4, bins, bins, FFTW_FORWARD, FFTW_ESTIMATE) ? EXIT_SUCCESS
                                                                         : EXIT_FAILURE;
}
