/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Filters in the syntax of programs, files that only pass for filters, and curves. */
#include <fftflow/stage.h>
#include <math.h>
#include <string.h>

#include "base/curve.h"
#include "files.h"
#include "io/array_load.h"

/* Gives the array's info, which lasts for the rest of the test, or NULL where it is refused. */
static const fftflow_array_info *load_filter(const char *path)
{
    fftflow_array *array = NULL;

    if (fftflow_filter_load(path, &(fftflow_read_settings){.listener = listener}, &array) !=
        FFTFLOW_OK)
        return NULL;

    fftflow_array_info *info = lasting(sizeof *info);
    *info = *fftflow_array_get_info(array);

    size_t size = (info->format == FFTFLOW_F32 ? sizeof(float) : sizeof(double))
                  << info->is_complex;
    for (int i = 0; i < 3 && info->shape[i]; i++)
        size *= info->shape[i];
    info->data = memcpy(lasting(size), info->data, size);
    fftflow_array_unref(array);
    return info;
}

static const struct {
    const char *text;
    uint64_t shape[3];
    const char *warning;
} lists[] = {
    {"const int BL = 4;\nconst float B[4] = {\n  -3.0f, 12.0F,\n  40, 5e0f,\n};\n", {4}},
    {"/* sampling frequency: 2000 Hz\n0 Hz - 400 Hz {1} */\n#define N 4\nstatic double h[N] =\n{ "
     "// 1\n-3, /* 2 */ 12,\n40,\n5\n};",
     {4}},
    {"std::vector<float> h{-3, 12, 40, 5};", {4}},
    {"int h[] = {-03, 12, 040.0, 005}; // 4", {4}},
    {"h = [-003 012 040 005]", {4}},
    {"[-3, 12, 40, 5]", {4}},
    {"[np.float64(-3.0), np.float64(12.0), np.float64(40.0), np.float64(5.0)]", {4}},
    {"taps = np.array([-3., 12.,\n       40., 5.])\n", {4}},
    {"[ -3.  12.\n  40.   5.]\n", {4}},
    {"{\"taps\": [-3, 12, 40, 5]}", {4}},
    {"h = [-3; 12; 40; 5]; % a column", {4}},
    {"[[-3, 12, 40, 5]]", {4}},
    {"h = [-3 12; 40 5];", {2, 2}},
    {"int h[2][2] = {{-3, 12},\n {40, 5}};", {2, 2}},
    {"[[[-3, 12]], [[40, 5]]]", {2, 1, 2}},
    {"; a low-pass [1]\nradix=10;\ncoefdata=\n-3,\n12,\n40,\n5;\n", {4}},
    {"Radix = 16; ; hex\nCoefficient_Width = 12;\nCoefData = ffd,00c,\n028,005\n;\n", {4}},
    {"radix=2;\ncoefficient_width=8;\ncoefdata=11111101 00001100 00101000 00000101;", {4}},
    {"b[4] = {-3, 12, 40, 5};\na[2] = {1, 0.5};\n", {4}, "line 2: only the first list"},
    {"-3, 12, 40,\n5\n", {4}, "line 2 has another count"},
    {"-3, 12,\n40, 5\n", {4}, "read as one list"},
    {"-3, 12,\n40, 5,\n", {2, 2}, "read as columns"},
    {"-3, 12\n40, 5\n", {2, 2}},
    {"-3; 12;\n40; 5\n", {4}, "semicolons, and are read as one list"},
    {"-3;12;40;\n5\n", {4}, "line 2 has another count"},
    {"-3\t12\t\n40\t5\n", {4}, "tabs, and are read as one list"},
    {"-3,\t12,\n40,\t5\n", {4}, "read as one list"},
    {"-3\t12\t\n40\t5\t\n", {2, 2}},
    {"#ifndef H\n#define H\nconst int *h = (int[]){-3, 12,\n40, 5};\n#endif\n", {4}},
    {"low-pass ---\n[-3, 12, # if wanted\n40, 5]", {4}},
    {"h = np.array([-3, 12, 40, 5], dtype=float)\ny = h * 2\n", {4}},
    {"{\"by\": \"a/b\", \"taps\": [-3, 12, 40, 5], \"gain\": -1}", {4}},
    {"h = [-3 12 40 5]';", {4}},
    {"Time (samples),h\n0,-3\n1,12\n2,40\n3,5\n", {4}},
    {"tap [1],gain\n1,-3\n2,12\n3,40\n4,5\n", {4}},
};

START_TEST(a_list_gives_its_taps)
{
    const double taps[] = {-3, 12, 40, 5};
    const fftflow_array_info *array = load_filter(make_text("taps.h", lists[_i].text));

    ck_assert_msg(array, "%s", fftflow_last_error());
    ck_assert_mem_eq(array->shape, lists[_i].shape, sizeof array->shape);
    ck_assert_mem_eq(array->data, taps, sizeof taps);
    ck_assert_double_eq(array->rate, 0);
    if (lists[_i].warning)
        ck_assert_contains(warnings, lists[_i].warning);
    else
        ck_assert_str_eq(warnings, "");
}
END_TEST

START_TEST(a_list_may_be_complex)
{
    const double taps[] = {1, 2, 0.5, -1, 3, 0};
    const fftflow_array_info *array = load_filter(
        make_text("c.txt", _i ? "[(1+2j), (0.5-1j), 3]" : "[1.  +2.j  0.5-1.j  3.  +0.j]"));

    ck_assert(array && array->is_complex && array->shape[0] == 3);
    ck_assert_mem_eq(array->data, taps, sizeof taps);
}
END_TEST

static const char *const refusals[][2] = {
    {"[1, 2,\n3", "line 1: this list is never closed"},
    {"[1, 2, ..., 9]", "\"...\" is not a decimal number"},
    {"[1,\n,2]", "line 2: a value is missing"},
    {"[[1, 2], [3]]", "a row has 1 values, but the first has 2"},
    {"[[1], 2]", "out of place"},
    {"[[[[1]]]]", "up to 3 dimensions"},
    {"h[] = {0x7fff, 1};", "\"0x7fff\""},
    {"radix=16;\ncoefdata=fd,0c;", "coefficient_width"},
    {"radix=16;\ncoefficient_width=4;\ncoefdata=fd;", "line 3: \"fd\""},
    {"radix=10;\ncoefdata=1,\n2,\n", "line 3: the coefficients must end"},
    {"Numerator:\n1\nNumerator:\n2\n", "line 3: this is a second filter"},
    {"h = [1 2 1]/4;", "line 1: the list is scaled"},
    {"h = [1 2 1]' ./ 4;", "scaled"},
    {"h = np.array(\n    [1, 2, 1],\n) / 4", "line 3: the list is scaled"},
    {"np.array([1, 2, 1], dtype=float) / 4", "scaled"},
    {"h = 0.25 * np.array([1, 2, 1])", "scaled"},
    {"h = [0.2] * 5", "scaled"},
    {"h = np.array([4, 8, 4]) // 4", "scaled"},
    {"int h[] = {7,\n-010, 7};", "line 2: \"-010\" is octal"},
    {"h = np.array([1., 2, 1])\nh /= h.sum()\n", "line 2: the list is scaled"},
    {"h =\n\n   1.0e-03 *\n\n    0.25    0.5    0.25\n", "line 3: this factor"},
    {"int h[] = {\n#ifdef A\n1, 2,\n#else\n3, 4,\n#endif\n};", "line 6: #if"},
    {"int h[][1] = {\n# if A\n{1},\n# endif\n{3}};", "line 4: #if"},
    {"20 1\n50 2\n200 0\n900 -1\n5000 -3\n20 2\n50 1\n200 0\n900 1\n5000 -2\n", "and levels"},
    {"1 20\n2 40\n0 80\n1 160\n3 315\n-2 630\n0 1250\n1 2500\n-4 5000\n", "and levels"},
    {"20,1,40,2,80,0,160,1,315,3,630,-2,1250,0,2500,1,5000,-4\n", "and levels"},
    {"frequency,raw\n0.02,0\n1,1.5\n20,-3\n", "frequency response"},
    {"* Freq(Hz) SPL(dB) Phase(degrees)\n20 75 0\n200 77 10\n2000 72 -5\n", "frequency response"},
    {"\"Sens Factor =-1.2dB\"\n10\t0.0\n1000\t0.7\n", "frequency response"},
    {"[[20, 0], [100, -3], [1000, 2]]", "frequency response"},
    {"raw,frequency\n0,20\n1.5,200\n", "frequency response"},
    {"f,gain_db\n0.1,0\n1,-3\n", "frequency response"},
    {"20000 -3\n1000 0\n100 1\n20 -6\n", "frequency response"},
    {"20 75\n30 77\n45 74\n80 70\n", "frequency response"},
    {"GraphicEQ: 20 -1.0; 100 -3.5\n", "equaliser's settings"},
    {"Preamp: -6 dB\nFilter 1: ON PK Fc 105 Hz Gain 5 dB Q 0.7\n",
     "line 2: these are an equaliser"},
};

START_TEST(what_is_no_filter_is_refused)
{
    ck_assert_ptr_null(load_filter(make_text("f.txt", refusals[_i][0])));
    ck_assert_contains(fftflow_last_error(), refusals[_i][1]);
    ck_assert_contains(fftflow_last_error(), "f.txt");
}
END_TEST

static const char *const doubts[][2] = {
    {"0.1 0.2 0.1 1 -1.1 0.3\n1 2 1 1 -1.3 0.6\n", "IIR"},
    {"0.1,0.2,0.1,1,-1.1,0.3\n", "IIR"},
    {"0.3 -0.6 0.3 1 0.37 0.19\n", "IIR"},
    {"b0,b1,b2,a1,a2\n0.1,0.2,0.1,-1.1,0.3\n1,2,1,-1.3,0.6\n", "IIR"},
    {"0.1 0.2 0.1\n1 -1.1 0.3\n", "IIR"},
    {"0 1\n.1 0\n.2 1\n.3 0\n.4 1\n.5 0\n.6 1\n.7 0\n", "first column rises"},
    {"9 8 7 6 5 4 3 2 1\n1 2 3 4 5 6 7 8 9\n", "if each row is a channel"},
    {"-3 20\n0 1000\n2 20000\n", "frequencies and levels"},
    {"20000 2 -25 1000 0 0 20 -3 40\n", "frequencies and levels"},
    {"0 10 20 30 40 50 60 70 80 90 100 110 120 130 140 150 160 170 180 190\n", NULL},
    {"3 0 -25 0 150 256 150 0 -25 0 3 0\n", NULL},
    {"1024 0 512 0 256 0 128 0 64 0 32 0 16 0 8 0 4 0 2 0\n", NULL},
    {"1 0\n9 1\n36 0\n84 2\n126 1\n126 0\n84 1\n36 0\n9 1\n1 0\n", NULL},
    {"0.1\n0.2\n0.5\n1\n0.5\n0.2\n", NULL},
    {"below 80 Hz,-3 dB\n0.5,1\n0.25,0\n", NULL},
    {"200 100\n100 50\n50 25\n25 12\n", NULL},
    {"100 3000\n2000 9000\n9000 3000\n", NULL},
};

START_TEST(a_doubtful_filter_gets_a_warning)
{
    ck_assert_ptr_nonnull(load_filter(make_text("f.txt", doubts[_i][0])));
    if (doubts[_i][1])
        ck_assert_contains(warnings, doubts[_i][1]);
    else
        ck_assert_str_eq(warnings, "");
}
END_TEST

START_TEST(integers_do_not_pass_for_floats)
{
    const int32_t integers[][2] = {{1 << 30, -(1 << 28)}, {300, 7}};
    const float floats[] = {32767, 1e-30F};

    ck_assert_ptr_nonnull(load_filter(make_file("floats.pcm", floats, sizeof floats)));
    ck_assert_str_eq(warnings, "");
    ck_assert_ptr_nonnull(load_filter(make_file("f.pcm", integers[_i], sizeof integers[_i])));
    ck_assert_contains(warnings, "no plausible floats");
}
END_TEST

START_TEST(only_a_filter_loses_its_unnamed_index_or_is_judged)
{
    const char *path = make_text("a.txt", "1\t0.5\n2\t0.25\n3\t-0.125\n");

    ck_assert_uint_eq(load_filter(path)->shape[1], 0);
    ck_assert_uint_eq(load_array(path)->shape[1], 2);
    ck_assert_uint_eq(load_array(make_text("b.txt", "20 75\n200 77\n"))->shape[1], 2);
    ck_assert_str_eq(warnings, "");
}
END_TEST

START_TEST(a_stage_takes_its_ir_as_a_filter)
{
    const char *path = make_text("room.txt", "20 75\n200 77\n2000 72\n");
    fftflow_stage *stage = NULL;

    ck_assert_ok(fftflow_stage_new("convolve", &stage));
    ck_assert_fails(fftflow_stage_set_text(stage, "ir", path, NULL), FFTFLOW_ERROR_DATA,
                    "frequency response");
    fftflow_stage_free(stage);
}
END_TEST

#define POINTS "20 -3 40\n1000 0 0\n20000 2 -25\n"

static const struct {
    const char *text, *message;
    double first_level; /* or 0 where it is refused */
} curves[] = {
    {"Sensitivity -12.34 dBFS\n" POINTS, NULL, -3},
    {"Sens Factor =-1.2dB\n" POINTS, NULL, -3},
    {"2 ears at 90 degrees\n" POINTS, NULL, -3},
    {"f phase gain_db\n" POINTS, NULL, 40},
    {"Hz Level(V) Level(dBV)\n" POINTS, NULL, 40},
    {"Microphone in dB\n" POINTS, "the curve is the column \"dB\"", 40},
    {"Hz,Magnitude (a.u.)\n20,1\n100,2\n", "is taken to be in dB", 1},
    {"20 6 ; bass\n100 3 ; mid\n1000 1\n", "line 1: this starts as a row does", 1},
    {"20 6 # bass\n100 3 # mid\n1000 0\n", NULL, 6},
    {"Frequency (MHz),dB\n2e-5,6\n1e-3,0\n", NULL, 6},
    {"20 6 dB\n100 3\n1000 0\n", "line 1: this starts as a row does", 3},
    {"Mine\n20Hz 6 dB\n100 3\n1000 0\n", "line 2: this starts as a row does", 3},
    {"Premap: -6 dB\nGraphicEQ: 20 1; 100 2\n", "line 1: this is no Preamp", 1},
    {"Preamp settings for 2 ears\nGraphicEQ: 20 1; 100 2\n", NULL, 1},
    {"Preamp -6 dB\nFilter 1: ON LP Fc 900 Hz\n", "line 1: this needs a colon"},
    {"Preamp -6 dB\n" POINTS, "line 1: this needs a colon"},
    {"Frequency (Hz),Magnitude (linear)\n20,1\n100,0.5\n", "is not in dB"},
    {"Frequency,Q,Gain\n100,0.7,3\n900,2,-4\n", "makes the rows filters"},
};

START_TEST(a_curve_has_its_levels_or_a_message)
{
    fftflow_array *array = NULL;
    const fftflow_status status =
        ffl_curve_load(make_text("c.txt", curves[_i].text),
                       &(fftflow_read_settings){.listener = listener}, &array);

    if (curves[_i].first_level == 0) {
        ck_assert_fails(status, FFTFLOW_ERROR_DATA, curves[_i].message);
        return;
    }
    ck_assert_ok(status);

    const ffl_curve_row *rows = fftflow_array_get_info(array)->data;
    ck_assert_double_eq(rows[0].decibels, curves[_i].first_level);
    ck_assert(curves[_i].message || fabs(rows[0].hz - 20) < 1e-9);
    if (curves[_i].message)
        ck_assert_contains(warnings, curves[_i].message);
    else
        ck_assert_str_eq(warnings, "");
    fftflow_array_unref(array);
}
END_TEST

static const struct {
    const char *name;
    uint64_t taps; /* or 0 where it is refused */
    const char *warning;
} shared_files[] = {
    {"faults/c-array.h", 6},
    {"faults/wrapped-list.txt", 6, "one list"},
    {"faults/python-list.txt", 5},
    {"faults/xilinx-dec.coe", 5},
    {"faults/audacity-indexed.txt", 4},
    {"faults/filter-s32.pcm", 4, "no plausible floats"},
    {"faults/iir-sections.txt", 2, "IIR"},
    {"faults/curve-autoeq.csv"},
    {"faults/curve-graphic.txt"},
    {"faults/curve-microphone.cal"},
    {"faults/curve-parametric.txt"},
    {"faults/curve-rew.txt"},
    {"taps/brutefir_directpath.txt", 4096},
};

START_TEST(the_shared_filters_are_told_apart)
{
    const fftflow_array_info *array = load_filter(test_data_path(shared_files[_i].name));

    ck_assert_uint_eq(array ? array->shape[0] : 0, shared_files[_i].taps);
    if (!array)
        ck_assert_contains(fftflow_last_error(), "not a filter's taps");
    if (shared_files[_i].warning)
        ck_assert_contains(warnings, shared_files[_i].warning);
    else
        ck_assert_str_eq(warnings, "");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("filters");

    add_test(suite, a_list_gives_its_taps, COUNT(lists));
    add_test(suite, a_list_may_be_complex, 2);
    add_test(suite, what_is_no_filter_is_refused, COUNT(refusals));
    add_test(suite, a_doubtful_filter_gets_a_warning, COUNT(doubts));
    add_test(suite, integers_do_not_pass_for_floats, 2);
    add_test(suite, only_a_filter_loses_its_unnamed_index_or_is_judged, 1);
    add_test(suite, a_stage_takes_its_ir_as_a_filter, 1);
    add_test(suite, a_curve_has_its_levels_or_a_message, COUNT(curves));
    add_test(suite, the_shared_filters_are_told_apart, COUNT(shared_files));
    return suite;
}
