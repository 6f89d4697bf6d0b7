/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "spectra.h"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

fftflow_format precision_of(int round)
{
    return round % 2 ? FFTFLOW_F64 : FFTFLOW_F32;
}

fftflow_chain_settings spectrum_settings(size_t channels, size_t size, bool iq,
                                         fftflow_format precision)
{
    fftflow_chain_settings settings = settings_for(channels, precision);

    settings.input.kind = FFTFLOW_SPECTRUM;
    settings.input.iq = iq;
    settings.input.fft_size = size;
    settings.input.hop = (size + 3) / 4;
    settings.input.bins = iq ? size : size / 2 + 1;
    return settings;
}

values noise_for(const fftflow_stream *stream, size_t frames, uint64_t seed)
{
    return noise(frames, fftflow_stream_frame_size(stream) / sizeof(double), seed);
}

fftflow_array *shaped(const double *data, bool is_complex, size_t first, size_t second,
                      size_t third)
{
    const fftflow_array_info info = {
        data, FFTFLOW_F64, is_complex, {first, second, third}, .name = "table"};
    fftflow_array *array = NULL;

    ck_assert_ok(fftflow_array_new(&info, &array));
    return array;
}

values values_of(const fftflow_array *array)
{
    const fftflow_array_info *info = fftflow_array_get_info(array);
    const size_t columns =
        (info->shape[1] ? info->shape[1] : 1) * (info->shape[2] ? info->shape[2] : 1);
    const values table = silence(info->shape[0], columns << info->is_complex);

    for (size_t i = 0; i < table.frames * table.width; i++)
        table.data[i] = info->format == FFTFLOW_F32 ? ((const float *)info->data)[i]
                                                    : ((const double *)info->data)[i];
    return table;
}

fftflow_stage *with_array(fftflow_stage *stage, const char *name, fftflow_array *array)
{
    ck_assert_ok(fftflow_stage_set_array(stage, name, array));
    fftflow_array_unref(array);
    return stage;
}

fftflow_chain *there_and_back(const fftflow_chain_settings *settings, const char *framing,
                              fftflow_stage *stage)
{
    fftflow_stage *const stages[] = {stage_of("stft", framing), stage, stage_of("istft", "")};
    fftflow_chain *chain = NULL;

    ck_assert_ok(fftflow_chain_new(settings, stages, COUNT(stages), &chain));
    for (int i = 0; i < COUNT(stages); i++)
        fftflow_stage_free(stages[i]);
    return chain;
}

void assert_refused(const fftflow_chain_settings *settings, fftflow_stage *stage,
                    fftflow_status status, const char *part)
{
    fftflow_chain *chain = NULL;

    ck_assert_msg(fftflow_chain_new(settings, &stage, 1, &chain) == status, "not refused: %s",
                  part);
    ck_assert_contains(fftflow_last_error(), part);
    fftflow_stage_free(stage);
}

bool is_finite(values table)
{
    for (size_t i = 0; i < table.frames * table.width; i++) {
        if (!isfinite(table.data[i]))
            return false;
    }
    return true;
}

bool run_program(const char *const *arguments)
{
    pid_t child = 0;
    int status = 0;

    if (posix_spawnp(&child, arguments[0], NULL, NULL, (char *const *)arguments, environ) != 0)
        return false;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert_msg(status == 0, "%s failed", arguments[0]);
    return true;
}

const char *saved(const char *name, values signal, double rate)
{
    const char *path = test_temp_path(name);
    const fftflow_write_settings settings = {{FFTFLOW_SIGNAL, FFTFLOW_F64, signal.width, rate},
                                             true};
    fftflow_writer *writer = NULL;

    ck_assert_ok(fftflow_writer_open(path, &settings, &writer));
    ck_assert_ok(fftflow_writer_write(writer, signal.data, signal.frames));
    ck_assert_ok(fftflow_writer_commit(writer, 0));
    fftflow_writer_close(writer);
    return path;
}

values loaded(const char *path)
{
    fftflow_array *array = NULL;

    ck_assert_ok(fftflow_array_load(path, NULL, &array));

    const values table = values_of(array);
    fftflow_array_unref(array);
    return table;
}
