/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Fails each call to the test back end in turn, under a pipeline of every element. */
#include <dlfcn.h>
#include <glib/gstdio.h>

#include "backends/test/controls.h"
#include "rig.h"

#define FRAMES 500

/* Short blocks take far less memory, which every round has to fill. */
#define SHORT " low-latency=true "

/* Each gives back its input. A long line fails only every few calls, to stay quick. */
static const struct {
    const char *elements;
    gint64 stride;
} lines[] = {
    {"fftflowconvolve taps=1 block-size=64", 1},
    {"fftflowstft fft-size=64 ! fftflowistft", 1},
    {"fftflowdenoise reduction=0" SHORT, 1},
    {"fftflowspectrum bands=9 interval=4000000", 1},
    {"fftflowstft fft-size=512" SHORT "! fftflowmask points=0,0" SHORT "! fftflowistft" SHORT, 3},
    {"fftflowstft fft-size=512" SHORT "! tee name=t ! m.operand t. ! fftflowmath real=2" SHORT
     "! fftflowmath name=m operation=subtract" SHORT "! fftflowistft" SHORT,
     3},
};

static ffl_test_controls *find_controls(void)
{
    void *module = dlopen(g_getenv("FFTFLOW_TEST_MODULE"), RTLD_NOW);

    ck_assert_ptr_nonnull(module);
    return dlsym(module, "fftflow_test_controls");
}

START_TEST(a_failed_call_gives_an_error_or_does_no_harm)
{
    ffl_test_controls *controls = find_controls();
    g_autofree double *x = reference_noise(FRAMES, 1);
    const char *in = write_signal("in.wav", x, FRAMES, 1, RATE);
    const char *out = test_temp_path("out.wav");
    guint errors = 0;

    /* The last round, in which no call is left to fail, shows that the elements still work. */
    for (gint64 call = 1; call == 1 || controls->fail_in <= 0; call += lines[_i].stride) {
        Rig *rig = rig_new_pipeline("fftflowsrc location=%s ! %s ! fftflowsink location=%s", in,
                                    lines[_i].elements, out);

        controls->fail_in = call;

        g_autofree gchar *error = g_strdup(rig_play(rig));
        rig_free(rig);
        ck_assert_int_eq(controls->objects, 0);
        if (error) {
            ck_assert_msg(controls->fail_in <= 0 && strstr(error, "injected"), "%s", error);
            ck_assert_msg(!g_file_test(out, G_FILE_TEST_EXISTS), "a file is left after: %s", error);
            errors++;
        } else {
            g_autofree double *y = read_signal(out, FRAMES, 1);
            ck_assert_double_le(reference_error(y, x, FRAMES), F32_ERROR);
            g_unlink(out);
        }
    }
    controls->fail_in = 0;
    ck_assert_uint_gt(errors, 20);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = rig_suite("faults");

    rig_add(suite, a_failed_call_gives_an_error_or_does_no_harm, G_N_ELEMENTS(lines));
    return suite;
}
