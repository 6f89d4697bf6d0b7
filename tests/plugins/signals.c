/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "signals.h"

#include <math.h>

#include "support/reference.h"
#include "support/support.h"

double *convolved(const double *x, size_t frames, const double *h, size_t taps)
{
    double *y = g_new0(double, frames + taps - 1);

    reference_convolve_add(x, 1, frames, h, 1, taps, y, 1);
    return y;
}

gchar *taps_text(const double *h, size_t taps)
{
    GString *text = g_string_new(NULL);

    for (size_t i = 0; i < taps; i++)
        g_string_append_printf(text, "%s%.17g", i ? "," : "", h[i]);
    return g_string_free(text, FALSE);
}

const char *write_signal(const char *name, const double *values, size_t frames, size_t channels,
                         double rate)
{
    const char *path = test_temp_path(name);
    const fftflow_write_settings settings = {
        .stream = {.format = FFTFLOW_F32, .channels = channels, .rate = rate},
        .format_is_required = true};
    g_autofree float *samples = g_new(float, frames *channels + 1);
    fftflow_writer *writer = NULL;

    for (size_t i = 0; i < frames * channels; i++)
        samples[i] = (float)values[i];
    ck_assert_ok(fftflow_writer_open(path, &settings, &writer));
    ck_assert_ok(fftflow_writer_write(writer, samples, frames));
    ck_assert_ok(fftflow_writer_commit(writer, frames));
    fftflow_writer_close(writer);
    return path;
}

double *read_signal(const char *path, size_t frames, size_t channels)
{
    fftflow_array *array = NULL;

    ck_assert_ok(fftflow_array_load(path, NULL, &array));

    const fftflow_array_info *info = fftflow_array_get_info(array);
    ck_assert_uint_eq(info->shape[0], frames);
    ck_assert_uint_eq(MAX(info->shape[1], 1), channels);

    double *values = g_new(double, frames *channels);
    for (size_t i = 0; i < frames * channels; i++)
        values[i] = info->format == FFTFLOW_F32 ? ((const float *)info->data)[i]
                                                : ((const double *)info->data)[i];
    fftflow_array_unref(array);
    return values;
}

double complex *spectra_of(const double *x, size_t frames, size_t size, size_t hop, size_t count)
{
    const size_t bins = size / 2 + 1;
    double complex *spectra = g_new(double complex, count *bins);
    g_autofree double *windowed = g_new0(double, 2 * size);

    for (size_t frame = 0; frame < count; frame++) {
        for (size_t n = 0; n < size; n++) {
            const size_t at = frame * hop + n - size / 2; /* wraps before the start */
            const double hann = 0.5 - 0.5 * cos(2 * G_PI * (double)n / (double)size);

            windowed[2 * n] = at < frames ? hann * x[at] : 0;
        }
        for (size_t bin = 0; bin < bins; bin++)
            reference_dft_bin(windowed, size, bin, (double *)&spectra[frame * bins + bin]);
    }
    return spectra;
}
