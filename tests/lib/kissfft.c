/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The build without FFTW. The other suites need f64 throughout, so this one stands in for them. */
#include <dlfcn.h>

#include "chains.h"

static const char *const blocks[] = {"", "block-size 32", "block-size 441", "block-size 16384"};

START_TEST(convolves)
{
    const values in = noise(5000, 3, 1);
    const values taps = noise(4097, 3, 2);
    const values expected = convolved(in, taps, 0);
    const fftflow_format precision = _i == 0 ? FFTFLOW_F64 : FFTFLOW_F32;
    const fftflow_chain_settings settings = settings_for(3, precision);
    const values out = run_once(chain_of(&settings, convolve_stage(taps, blocks[_i]), NULL), in);

    ck_assert_close(out, expected, tolerance(precision));
    free(out.data), free(expected.data), free(taps.data), free(in.data);
}

static const char *const framings[] = {
    "fft-size 1024 window rectangular", "fft-size 405 hop 100 window rectangular",
    "fft-size 220 window rectangular", "fft-size 143 window rectangular"};

START_TEST(transforms_and_inverts)
{
    /* Our own transform does the first two, and in f64 too. */
    const size_t size = (size_t[]){1024, 405, 220, 143}[_i];
    const fftflow_format precision = _i == 0 ? FFTFLOW_F64 : FFTFLOW_F32;
    const values in = noise(40000, 1, 1);
    const values frame = silence(size, 2);
    const values expected = silence(size / 2 + 1, 2);
    const fftflow_chain_settings settings = settings_for(1, precision);
    const values spectrum = run_once(chain_of(&settings, stage_of("stft", framings[_i]), NULL), in);
    const values back =
        run_once(chain_of(&settings, stage_of("stft", framings[_i]), stage_of("istft", "")), in);

    for (size_t n = size / 2; n < size; n++)
        frame.data[2 * n] = in.data[n - size / 2];
    for (size_t bin = 0; bin < expected.frames; bin++)
        reference_dft_bin(frame.data, size, bin, expected.data + 2 * bin);
    ck_assert_double_le(reference_error(spectrum.data, expected.data, 2 * expected.frames),
                        tolerance(precision));
    ck_assert_close(back, in, tolerance(precision));
    free(back.data), free(spectrum.data), free(expected.data), free(frame.data), free(in.data);
}

START_TEST(has_no_fftw_and_says_that_it_lacks_f64)
{
    const fftflow_chain_settings settings = settings_for(1, FFTFLOW_F64);
    fftflow_stage *stage = stage_of("stft", "fft-size 1100");
    fftflow_chain *chain = NULL;

    ck_assert_ptr_null(dlsym(RTLD_DEFAULT, "fftwf_execute"));
    ck_assert_fails(fftflow_chain_new(&settings, &stage, 1, &chain), FFTFLOW_ERROR_INVALID,
                    "KISS FFT");
    fftflow_stage_free(stage);
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("kissfft");

    add_test(suite, convolves, COUNT(blocks));
    add_test(suite, transforms_and_inverts, COUNT(framings));
    add_test(suite, has_no_fftw_and_says_that_it_lacks_f64, 1);
    return suite;
}
