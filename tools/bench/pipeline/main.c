/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <stdlib.h>

#include "../gpu.h"
#include "pipeline.h"

#define LIVE_SECONDS 180

static const Case cases[] = {
    {"convolve-pinned", measure_laps, 1, 64, 65536, TRUE},
    {"convolve-ordinary", measure_laps, 1, 64, 65536, FALSE},
    {"stft-pinned", measure_laps, 1, 64, 0, TRUE},
    {"stft-ordinary", measure_laps, 1, 64, 0, FALSE},
    {"many-stereo", measure_laps, 200, 2, 144000, FALSE},
    {"live", measure_live, 1, 8, 144000, FALSE},
};

/* In a build tree the plugin lies beside this program. */
static void load_neighbouring_plugin(void)
{
    g_autofree gchar *program = g_file_read_link("/proc/self/exe", NULL);
    g_autofree gchar *folder = g_path_get_dirname(program ? program : "");
    g_autofree gchar *path = g_build_filename(folder, "libgstfftflow.so", NULL);
    g_autoptr(GstPlugin) plugin =
        program && g_file_test(path, G_FILE_TEST_EXISTS) ? gst_plugin_load_file(path, NULL) : NULL;
}

static const Case *find_case(const char *name)
{
    g_autoptr(GString) usage =
        g_string_new("usage: fftflow-bench-pipeline [--quick] [--seconds N] [CASE]...\ncases:");

    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        if (g_str_equal(name, cases[i].name))
            return &cases[i];
        g_string_append_printf(usage, " %s", cases[i].name);
    }
    die(usage->str);
}

static void run_case(Case what, const Options *with)
{
    if (with->is_quick) {
        what.pipelines = MIN(what.pipelines, 8);
        what.channels = 2;
        what.taps /= 64;
    }
    what.measure(&what, with);
}

static void read_options(int *argc, char ***argv, Options *with)
{
    const GOptionEntry entries[] = {
        {"quick", 0, 0, G_OPTION_ARG_NONE, &with->is_quick, "Small jobs, to test the program"},
        {"seconds", 0, 0, G_OPTION_ARG_INT, &with->seconds,
         "How long the live case plays; by default " G_STRINGIFY(LIVE_SECONDS), "N"},
        {NULL},
    };
    g_autoptr(GOptionContext) context = g_option_context_new("[CASE...]");
    GError *error = NULL;

    g_option_context_set_summary(context, "Prints a line of JSON for each case. By default it runs "
                                          "all but the one called live.");
    g_option_context_add_main_entries(context, entries, NULL);
    if (!g_option_context_parse(context, argc, argv, &error))
        die(error->message);
    if (with->seconds < 1)
        die("--seconds must be at least 1");
}

int main(int argc, char **argv)
{
    Options with = {.seconds = LIVE_SECONDS};
    fftflow_device *device = NULL;

    read_options(&argc, &argv, &with);
    gst_init(NULL, NULL);
    load_neighbouring_plugin();

    /* Held open, so that no case pays for starting CUDA. */
    require(fftflow_device_open(NULL, &device));
    gpu_choose(device);
    with.device = device;

    for (int i = 1; i < argc; i++)
        run_case(*find_case(argv[i]), &with);
    for (gsize i = 0; argc == 1 && i < G_N_ELEMENTS(cases); i++)
        if (cases[i].measure != measure_live)
            run_case(cases[i], &with);
    fftflow_device_unref(device);
    return EXIT_SUCCESS;
}
