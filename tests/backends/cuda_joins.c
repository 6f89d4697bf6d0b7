/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What of the GPU's joins needs no GPU: their design, their compiling, and the cache. */
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "backends/cuda/joined/cache.h"
#include "backends/cuda/joined/convolution.h"
#include "backends/cuda/joined/frames.h"
#include "support/support.h"

/* Turing, Ada and Hopper. */
static const int shared_kibibytes[] = {64, 99, 227};

static ffl_cuda_context card_with(int kibibytes)
{
    return (ffl_cuda_context){.base.memory_bytes = 16384 * FFL_MIB,
                              .capability = kibibytes > 200 ? 90 : 75,
                              .processors = 40,
                              .most_shared_bytes = kibibytes * 1024};
}

static ffl_cuda_join design(ffl_cuda_context *card, ffl_join_spec spec)
{
    ffl_cuda_join join = {{&card->base, spec}};

    join.base.spec.pace = FFTFLOW_PACE_RESIDENT;
    join.base.spec.sharers = 1;
    ck_assert_msg(spec.taps ? ffl_design_convolution(&join) : ffl_design_frames(&join),
                  "kind %d of %ld has no design", (int)spec.kind, (long)(spec.taps + spec.size));
    for (const ffl_phase *phase = join.phases; phase < join.phases + FFL_MOST_PHASES; phase++) {
        ck_assert_int_le(phase->spec.shared_bytes, card->most_shared_bytes);
        ck_assert_int_le(phase->spec.threads, 1024);
        /* Only a tile of transforms may end in a short warp. */
        if (phase->layout.points > 0)
            ck_assert_int_eq(ffl_round_up(phase->spec.threads, 32), phase->layout.threads);
        else
            ck_assert_int_eq(phase->spec.threads % 32, 0);
    }
    ck_assert_int_le(ffl_frames_cluster(&join), card->capability == 90 ? FFL_MOST_CLUSTER : 0);

    const bool is_large = spec.kind == FFL_JOIN_MATRIX && join.base.filter_bytes > 192 * FFL_MIB;
    ck_assert_int_le(join.base.scratch_bytes, (is_large ? 512 : 400) * FFL_MIB);
    return join;
}

START_TEST(usual_shapes_fit_every_card)
{
    static const int64_t sizes[] = {64, 75, 400, 1024, 3125, 6000, 16384, 19683, 48000, 65536};
    ffl_cuda_context card = card_with(shared_kibibytes[_i / 4]);
    const ffl_order order = _i % 3 ? FFL_INTERLEAVED : FFL_PLANAR;
    ffl_join_spec spec = {.precision = _i & 1 ? FFTFLOW_F64 : FFTFLOW_F32,
                          .iq = _i & 2,
                          .channels = 3,
                          .outputs = 3,
                          .input = order,
                          .output = order};

    for (int i = 0; i < 2 * COUNT(sizes); i++) {
        spec.kind = i % 2 ? FFL_JOIN_ROUND_TRIP : FFL_JOIN_SPECTRA;
        spec.size = sizes[i / 2];
        spec.hop = spec.size / 3;
        design(&card, spec);
    }
    for (spec.taps = 1; spec.taps < 2000000; spec.taps *= 17) {
        spec.kind = spec.taps % 3 == 1 ? FFL_JOIN_PAIRS : FFL_JOIN_MATRIX;
        spec.filters = spec.kind == FFL_JOIN_PAIRS ? 3 : 9;

        const ffl_cuda_join join = design(&card, spec);
        ck_assert_int_ge(join.base.length - join.base.block, spec.taps - 1);
    }
}

/* Between them, these use every source. */
START_TEST(kernels_compile)
{
    static const ffl_join_spec specs[] = {
        {FFL_JOIN_MATRIX, FFTFLOW_F32, .channels = 2, .outputs = 2, .filters = 4, .taps = 20000},
        {FFL_JOIN_FEATURES, FFTFLOW_F32, .channels = 1, .size = 64, .hop = 16, .band_count = 8},
        {FFL_JOIN_ROUND_TRIP, FFTFLOW_F64, .channels = 1, .size = 64, .hop = 16, .has_gains = true},
        {FFL_JOIN_SIGNAL, FFTFLOW_F64, .iq = true, .channels = 1, .size = 8192, .hop = 4096},
        {FFL_JOIN_SPECTRA, FFTFLOW_F32, .channels = 1, .size = 60, .hop = 30, .detrends = true},
        {FFL_JOIN_MATRIX, FFTFLOW_F32, .channels = 190, .outputs = 190, .filters = 36100,
         .taps = 900},
        {FFL_JOIN_SPECTRA, FFTFLOW_F32, .channels = 3, .size = 50625, .hop = 4000},
        {FFL_JOIN_ROUND_TRIP, FFTFLOW_F64, .channels = 3, .size = 16875, .hop = 4000},
        {FFL_JOIN_MATRIX, FFTFLOW_F64, .channels = 60, .outputs = 64, .filters = 3840, .taps = 900},
    };
    const bool is_hopper = specs[_i].channels > 2;
    ffl_cuda_context card = card_with(is_hopper ? 227 : 64);
    const ffl_cuda_join join = design(&card, specs[_i]);

    if (is_hopper && specs[_i].taps)
        ck_assert_str_eq(join.phases[FFL_PRODUCTS].spec.file, "tensor_products.cu");
    else if (is_hopper)
        ck_assert_int_gt(ffl_frames_cluster(&join), 1);
    setenv("XDG_CACHE_HOME", test_temp_path("cache"), 1);
    for (const ffl_phase *phase = join.phases; phase < join.phases + FFL_MOST_PHASES; phase++) {
        char *code = NULL;

        if (!phase->spec.file)
            continue;
        ck_assert_ok(ffl_compile(&phase->spec, is_hopper ? 90 : (_i % 2 ? 75 : 80), &code));
        if (!code)
            test_skip("NVRTC is absent");
        ck_assert_mem_eq(code, "\177ELF", 4);
        free(code);
    }
}

START_TEST(the_cache_gives_back_only_what_is_whole)
{
    static const char text[] = "machine code";
    glob_t entries;

    setenv("XDG_CACHE_HOME", test_temp_path("new/folder"), 1);
    ck_assert_ptr_null(ffl_cache_read(7));
    ffl_cache_write(7, text, sizeof text);
    ck_assert_ptr_null(ffl_cache_read(8));

    char *kept = ffl_cache_read(7);
    ck_assert_str_eq(kept, text);
    free(kept);
    ck_assert_int_eq(glob(test_temp_path("new/folder/fftflow/*"), 0, NULL, &entries), 0);
    ck_assert_uint_eq(entries.gl_pathc, 1);
    ck_assert_int_eq(truncate(entries.gl_pathv[0], sizeof text), 0);
    ck_assert_ptr_null(ffl_cache_read(7));
    globfree(&entries);

    setenv("XDG_CACHE_HOME", "/dev/null/nowhere", 1);
    ffl_cache_write(7, text, sizeof text);
    ck_assert_ptr_null(ffl_cache_read(7));
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("cuda-joins");

    add_test(suite, usual_shapes_fit_every_card, 4 * COUNT(shared_kibibytes));
    add_test(suite, kernels_compile, 9);
    add_test(suite, the_cache_gives_back_only_what_is_whole, 1);
    return suite;
}
