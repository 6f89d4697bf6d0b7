/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Tables and filters as people save or type them. */
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "files.h"

static const double table[] = {1.5, 2, -1.25, 1234.5, 3, 4};

/* Each is `table` at 2 Hz. */
static const char *const tables[] = {
    "time,x,y\n0,1.5,2\n0.5,-1.25,1234.5\n1,3,4\n",
    "\xef\xbb\xbfTime (s), x, y\r\n0, 1.5, 2\r\n0.5, -1.25, 1234.5\r\n1, 3, 4",
    "t;x;y\r0;1,5;2\r0,5;-1,25;1.234,5\r1;3;4\r",
    "time\tx\ty\n0\t+1.5\t2\n.5\t-125e-2\t1.2345E+03\n1\t3.\t4\n",
    "Time (ms)  x  y\n   0   1.5   2\n 500  -1.25\t1234.5\n1000   3   4  \n",
    "\"time\",\"x\",\"y\"\n\"0\",\"1.5\",\"2\"\n\"0.5\",\"-1.25\",\"1,234.5\"\n1,3,4\n",
    "time,x,y\n0,\"1,5\",2\n\"0,5\",\"-1,25\",\"1234,5\"\n1,3,4\n",
    "sep=;\nRun 7;;\nGain;20\n\n# note\ntime;x;y;\n0;1.5;2;\n;;\n\n0.5;-1.25;1234.5;\n% "
    "c\n1;3;4;\n",
    "time,x,y\nms,V,V\n0,1.5,2\n500,-1.25,1234.5\n1000,3,4\n",
    "# time x y\n0 1.5 2\n0.5 -1.25 1234.5 # a peak\n1 3 4\n",
    "x,y,timestamp\n1.5,2,1700000000000\n-1.25,1234.5,1700000000500\n3,4,1700000001000\n",
    ",time,x,y\n0,0,1.5,2\n1,0.5,-1.25,1234.5\n2,1,3,4\n",
    "time,1,2\n0,1.5,2\n0.5,\xe2\x88\x92"
    "1.25,1\xc2\xa0"
    "234.5\n1,\xef\xbc\x93,4\n",
    "0,1.5,2\n0.5,-1.25,1234.5\n1,3,4\n",
    "2024-02-29T23:59:59.5Z,1.5,2\n2024-03-01T01:00:00+01:00,-1.25,1234.5\n2024-03-01T00:00:00.5Z,"
    "3,4\n",
    "2023-12-31 23:59:59.5 1.5 2\n2024-01-01 00:00:00 -1.25 1234.5\n2024-01-01 00:00:00.5 3 4\n",
    "Date;Time;x;y\n2024-01-01;9:00:00;1,5;2\n2024-01-01;9:00:00,5;-1,25;1234,5\n2024-01-01;9:00:"
    "01;3;4\n",
};

static void assert_is_table(contents file)
{
    ck_assert_double_eq(file.info.stream.rate, 2);
    ck_assert_uint_eq(file.info.stream.channels, 2);
    ck_assert_uint_eq(file.frames, 3);
    ck_assert_mem_eq(file.data, table, sizeof table);
    ck_assert_str_eq(warnings, "");
}

START_TEST(every_form_gives_the_clean_table)
{
    const char *path = make_text("t.csv", tables[_i]);

    assert_is_table(read_file(path, NULL));
    assert_is_table(read_file(through_pipe(path, 1), NULL));
    assert_is_table(read_file(through_pipe(path, 5), &(fftflow_read_settings){.rate = 2}));
}
END_TEST

START_TEST(utf16_is_read_in_both_orders)
{
    const size_t length = strlen(tables[2]);
    uint8_t *bytes = lasting(2 * length + 2);

    bytes[_i] = 0xff;
    bytes[!_i] = 0xfe;
    for (size_t i = 0; i < length; i++)
        bytes[2 + 2 * i + (size_t)_i] = (uint8_t)tables[2][i];

    const char *path = make_file("t.csv", bytes, 2 * length + 2);
    assert_is_table(read_file(path, NULL));
    assert_is_table(read_file(through_pipe(path, 3), &(fftflow_read_settings){.rate = 2}));
}
END_TEST

static const char *const refusals[][2] = {
    {"x,y\n1,2\n3,4\n", "--rate"},
    {"", "empty"},
    {"time,x\n", "line 1"},
    {"time,x,y\n0,1,2\n1,,3\n", "line 3: column 2 is empty"},
    {"time,x,y\n0,1,2\n1,3\n", "line 3: it has 2 cells"},
    {"time,x\n0,1\n1,2,3\n", "line 3: it has 3 cells"},
    {"time,x\n0,1\n1,2.5.1\n", "line 3: \"2.5.1\""},
    {"time,x\n0,1.5x\n1,2\n2,3\n", "line 2: \"1.5x\""},
    {"time,x\n0,1\n#DIV/0!,2\n2,3\n", "line 3: \"#DIV/0!\""},
    {"time,x\n0,1\n1,(2)\n", "line 3: \"(2)\""},
    {"time,x\n0,1\n1,1e999\n", "line 3: \"1e999\""},
    {"time;x\n0;1,5\n1;2,5\n2;0.25\n", "line 4"},
    {"time,x\n0,1\n2,2\n1,3\n", "line 4: time runs backwards"},
    {"time,x,y,z\n0,err,err,err\n1,2,3,4\n", "line 2: \"err\""},
    {"time,x,y\n0,1\n1,2,3\n", "line 3: it has 3 cells"},
    {"time,x\n10:00:00,1\n10:00:01,\n10:00:02,3\n", "line 3: column 2 is empty"},
    {"time,x\n1,1\n1,2\n", "time stands still"},
    {"when,x\n01/02/2024 10:00,1\n01/02/2024 10:01,2\n", "line 2: \"01/02/2024 10:00\""},
    {"time,x\n2023-02-28,1\n2023-02-29,2\n", "line 3: \"2023-02-29\""},
};

START_TEST(a_bad_table_is_refused_by_line)
{
    ck_assert_fails(try_reading(make_text("bad.csv", refusals[_i][0]), NULL), FFTFLOW_ERROR_DATA,
                    refusals[_i][1]);
    ck_assert_contains(fftflow_last_error(), "bad.csv");
}
END_TEST

static const char *const doubts[][2] = {
    {"time,x\n0,1\n1,2\n2,3\n4,4\n", "uneven, from 1 s to 2 s (line 5)"},
    {"time,x\n0,1\n0.5,2\n", "gives 2 Hz"},
    {"x,note\n1,fine\n2,\n3,odd\n", "column 2, \"note\", holds no numbers"},
    {"x,y\n1,\n2,\n", "column 2, \"y\", is empty"},
    {"1,,2\n3,,4\n", "column 2 is empty"},
    {"1\n2\n\n3\n", "line 3 is empty"},
    {"1,5\n2,25\n", "line 1: \"1,5\" is taken as two numbers"},
    {"x;y\n1,200;3\n", "line 2: the mark in \"1,200\""},
};

START_TEST(a_doubt_is_told)
{
    read_file(make_text("t.csv", doubts[_i][0]), &(fftflow_read_settings){.rate = 1});
    ck_assert_contains(warnings, doubts[_i][1]);
}
END_TEST

START_TEST(a_long_table_streams_and_seeks)
{
    const char *path = test_temp_path("long.csv");
    FILE *file = fopen(path, "w");
    fftflow_reader *reader = NULL;
    double value = 0;
    uint64_t got = 0;

    /* The times are rounded, and the first decimal comma comes late. */
    fputs("time (us);x\r\n", file);
    for (int i = 0; i <= 48000; i++)
        fprintf(file, "%.0f;%d%s\r\n", i / 0.048, i, i == 48000 ? ",5" : "");
    fclose(file);

    const contents all = read_file(path, NULL);
    ck_assert(all.info.frames == 48001 && all.frames == 48001 && all.info.stream.rate == 48000);
    ck_assert_double_eq(sample(&all, 48000), 48000.5);
    ck_assert_str_eq(warnings, "");
    ck_assert_ok(fftflow_reader_open(path, NULL, &reader));
    for (int frame = 40000; frame >= 0; frame -= 20000) {
        ck_assert_ok(fftflow_reader_seek(reader, (uint64_t)frame));
        ck_assert_ok(fftflow_reader_read(reader, &value, 1, &got));
        ck_assert_double_eq(value, frame);
    }
    fftflow_reader_close(reader);
}
END_TEST

#define PLAIN_ROWS 30000

static const struct {
    const char *row;
    double value;
    const char *warning;
} late_rows[] = {
    {"-0", -0.0, ""},
    {"+7", 7, ""},
    {"1e2", 100, ""},
    {" 12 # twelve", 12, ""},
    {"2.5", 2.5, ""},
    {"\"8\"", 8, ""},
    {"# a remark\n4", 4, ""},
    {"100000000000000000000", 1e20, ""},
    {"5\r\r", 5, ""},
    {"\n6", 6, "line 30001 is empty"},
    {"9\r# a lone return", 9, ""},
    {"# a lone return\r3", 3, ""},
};

static const char *long_column(const char *late_row, bool has_returns)
{
    const char *path = test_temp_path("long.csv");
    FILE *file = fopen(path, "w");

    for (int i = 0; i < 2 * PLAIN_ROWS; i++) {
        if (i == PLAIN_ROWS)
            fprintf(file, "%s\n", late_row);
        else
            fprintf(file, "%d%s", i - 100, has_returns ? "\r\n" : "\n");
    }
    fclose(file);
    return path;
}

static const struct {
    const char *row;
    const char *error; /* or NULL where it holds 1.5, -2 and 3 */
} late_triples[] = {
    {" 1.5, -2 ,+3,", NULL},
    {"# a remark\n\"1.5\",-2d0,3 # another", NULL},
    {"1.5,-2", "line 5001: it has 2 cells"},
    {"1.5,-2,3,4", "line 5001: it has 4 cells"},
    {"1.5,-2,\n3", "line 5001: column 3 is empty"},
    {"1.5,--2,3", "line 5001: \"--2\""},
};

START_TEST(an_odd_row_is_noticed_among_plain_ones_of_decimals)
{
    const fftflow_read_settings settings = {.rate = 1};
    const size_t late = 5000;
    const char *path = test_temp_path("long.csv");
    FILE *file = fopen(path, "w");
    fftflow_array *array = NULL;

    for (size_t i = 0; i < 2 * late; i++) {
        if (i == late)
            fprintf(file, "%s\n", late_triples[_i].row);
        else
            fprintf(file, "%zu.5,-%zu.25,%zue1%s", i % 7, i, i, _i % 2 ? "\r\n" : "\n");
    }
    fclose(file);
    if (late_triples[_i].error) {
        ck_assert_fails(try_reading(path, &settings), FFTFLOW_ERROR_DATA, late_triples[_i].error);
        ck_assert_fails(fftflow_array_load(path, NULL, &array), FFTFLOW_ERROR_DATA,
                        late_triples[_i].error);
        return;
    }

    const contents all = read_file(path, &settings);
    ck_assert_uint_eq(all.frames, 2 * late);
    for (size_t i = 0; i < all.frames; i++) {
        const double plain[] = {(double)(i % 7) + 0.5, -(double)i - 0.25, 10 * (double)i};
        const double odd[] = {1.5, -2, 3};

        for (size_t column = 0; column < 3; column++) {
            if (sample(&all, 3 * i + column) != (i == late ? odd : plain)[column])
                ck_abort_msg("row %zu is misread", i);
        }
    }
    ck_assert_ok(fftflow_array_load(path, NULL, &array));
    ck_assert_uint_eq(fftflow_array_get_info(array)->shape[0], all.frames);
    ck_assert_mem_eq(fftflow_array_get_info(array)->data, all.data, all.frames * sizeof(double[3]));
    fftflow_array_unref(array);
}
END_TEST

START_TEST(an_odd_row_is_read_among_plain_ones)
{
    const fftflow_read_settings settings = {.rate = 1};
    const char *path = long_column(late_rows[_i].row, _i % 2);
    const contents all = read_file(_i % 3 ? path : through_pipe(path, 1001), &settings);

    ck_assert_uint_eq(all.frames, (uint64_t)2 * PLAIN_ROWS);
    ck_assert_uint_eq(all.info.frames, _i % 3 ? all.frames : FFTFLOW_UNKNOWN);
    for (size_t i = 0; i < all.frames; i++) {
        const double expected = i == PLAIN_ROWS ? late_rows[_i].value : (double)i - 100;

        if (sample(&all, i) != expected || !signbit(sample(&all, i)) != !signbit(expected))
            ck_abort_msg("row %zu is %g", i, sample(&all, i));
    }
    ck_assert_contains(warnings, late_rows[_i].warning);
    ck_assert_int_eq(!*warnings, !*late_rows[_i].warning);
    ck_assert_fails(try_reading(long_column("12x", _i % 2), &settings), FFTFLOW_ERROR_DATA,
                    "line 30001");
}
END_TEST

#define HEX_HEADER "% Coefficient Format: Hexadecimal\nNumerator:\n"

static const char *const filters[] = {
    "0.5\n-0.25\n0.125\n0.0625\n\n",
    "0.5, -0.25, 1.25e-1, 6.25E-02,\n",
    "0.5 -0.25 0.125 0.0625",
    "0,5\r\n-0,25\r\n0,125\r\n0,0625\r\n",
    "0,5 -0,25 0,125 0,0625\n",
    "# pairs\n0.5 -0.25 # first\n0.125 0.0625\n",
    "n,gain\n0,0.5\n1,-0.25\n2,0.125\n3,0.0625\n",
    "* From REW\n4 // Response length\n* Data start\n0.5\n-0.25\n0.125\n0.0625\n",
    "% Coefficient Format: Decimal\nFilter Length : 4\nNumerator:\n 0.5 \n-0.25\n 0.125\n 0.0625\n",
    "% Coefficient Format: Hexadecimal\nNumerator:\n3f000000\nbe800000\n3e000000\n3d800000\n",
    (HEX_HEADER "3fe0000000000000\nbfd0000000000000\n3fc0000000000000\n3fb0000000000000\n"),
    "fs,8000.0\nrestype,fir\nntaps,4\ntaps,0.5,-0.25,0.125,0.0625\ngain,1\n",
};

START_TEST(every_filter_file_gives_its_taps)
{
    const double taps[] = {0.5, -0.25, 0.125, 0.0625};
    const fftflow_array_info *array = load_array(make_text("taps.txt", filters[_i]));

    ck_assert(array->shape[0] == 4 && array->shape[1] == 0 && !array->is_complex);
    ck_assert_double_eq(array->rate, 0);
    ck_assert_mem_eq(array->data, taps, sizeof taps);
    ck_assert_str_eq(warnings, "");
}
END_TEST

static const char *const bad_arrays[][2] = {
    {"Filter 1: ON PK Fc 63 Hz\n", "line 1"},
    {"0.5x\n1\n2\n", "line 1: \"0.5x\""},
    {"O.5\n1\n2\n", "line 1: \"O.5\""},
    {"1\n2\nthree\n4\n", "line 3: \"three\""},
    {",0.5,0.25\n", "line 1: column 1 is empty"},
    {"1,2,3\n4,5,6\n7,8\n", "line 3: it has 2 cells, but line 1 has 3"},
    {"1 2 3\n4 5\n", "line 2: it has 2 cells"},
    {"Numerator:\n1\nDenominator:\n1\n0.5\n", "line 3: this is an IIR"},
    {"% Coefficient Format: Hexadecimal\nNumerator:\n7fff\n4000\n", "line 3"},
    {"restype,iir\nb,1,2\na,1,0.5\n", "only FIR"},
};

START_TEST(a_bad_array_is_refused_by_line)
{
    fftflow_array *array = NULL;

    ck_assert_fails(fftflow_array_load(make_text("bad.csv", bad_arrays[_i][0]), NULL, &array),
                    FFTFLOW_ERROR_DATA, bad_arrays[_i][1]);
}
END_TEST

START_TEST(columns_are_channels_unless_they_are_ragged)
{
    const fftflow_array_info *columns = load_array(make_text("a.txt", "# l r\n1 2\n3 4\n5 6\n"));

    ck_assert(columns->shape[0] == 3 && columns->shape[1] == 2);
    ck_assert_str_eq(warnings, "");

    const fftflow_array_info *list = load_array(make_text("b.txt", "1 2\n3 4\n5\n"));
    ck_assert(list->shape[0] == 5 && list->shape[1] == 0 && element(list, 4) == 5);
    ck_assert_contains(warnings, "line 3");
}
END_TEST

START_TEST(complex_numbers_are_read_in_every_spelling)
{
    const double values[] = {1, 0, 1, 2, -0.5, -1e-3, 0, 4, 3, -4, 5, 0};
    const fftflow_array_info *array =
        load_array(make_text("c.csv", "1,(1+2j),-0.5-1e-3i\n4j,3 - 4i,5\n"));

    ck_assert(array->is_complex && array->shape[0] == 2 && array->shape[1] == 3);
    ck_assert_mem_eq(array->data, values, sizeof values);
}
END_TEST

static const char *const rewritten[][2] = {
    {"Time (ms);=A1+1;a,\"b\";1-2\n10;1,5;-2;1e-7\n12;0,1;nan;1e20\n",
     "Time (ms),'=A1+1,\"a,\"\"b\"\"\",'1-2\n10,1.5,-2,1e-07\n12,0.1,nan,1e+20\n"},
    {"2024-12-31T23:59:59.75Z 1+2j\n2025-01-01T00:00:00Z 3-4j\n",
     "time,ch1\n2024-12-31T23:59:59.750000Z,1+2j\n2025-01-01T00:00:00.000000Z,3-4j\n"},
    {"t,\xc2\xb5V\n0,1\n1,2\n", "\xef\xbb\xbft,\xc2\xb5V\n0,1\n1,2\n"},
};

START_TEST(names_and_times_reach_the_output)
{
    const char *path = make_text("t.csv", rewritten[_i][0]);

    /* The second pass shows that the output reads as what was written. */
    for (int pass = 0; pass < 2; pass++) {
        const contents file = read_file(path, NULL);
        fftflow_reader *reader = NULL;

        ck_assert_ok(fftflow_reader_open(path, NULL, &reader));
        write_frames("t.csv", &(fftflow_write_settings){file.info.stream, .metadata_from = reader},
                     file.data, file.frames);
        fftflow_reader_close(reader);
        ck_assert_str_eq(file_bytes(path, NULL), rewritten[_i][1]);
    }
}
END_TEST

START_TEST(the_locale_changes_nothing)
{
    const char *definition = make_text(
        "comma",
        "LC_NUMERIC\ndecimal_point \",\"\nthousands_sep \".\"\ngrouping 3\nEND LC_NUMERIC\n");
    const double values[] = {1.2345678901234567e-200, 0.5};

    run_program("localedef -c -i %s %s >/dev/null 2>&1 || true", definition, test_temp_path("xx"));
    setenv("LOCPATH", test_temp_path(""), 1);
    if (!setlocale(LC_NUMERIC, "xx"))
        test_skip("no locale with a decimal comma can be made");
    ck_assert_str_eq(localeconv()->decimal_point, ",");
    assert_is_table(read_file(make_text("t.csv", tables[0]), NULL));

    const fftflow_write_settings settings = {{.format = FFTFLOW_F64, .channels = 1, .rate = 0.5}};
    ck_assert_mem_eq(load_array(write_frames("o.csv", &settings, values, 2))->data, values,
                     sizeof values);
    ck_assert_double_eq(load_array(write_frames("o.npy", &settings, values, 2))->rate, 0.5);
}
END_TEST

START_TEST(the_limits_hold)
{
    const size_t size = (size_t)65 << 20;
    char *text = memset(lasting(size), '1', size);

    ck_assert_fails(try_reading(make_file("line.csv", text, size), NULL), FFTFLOW_ERROR_DATA,
                    "line 1: it is over the limit of 64 MiB");
    for (size_t i = 0; i < FFTFLOW_MAX_CHANNELS; i++)
        text[2 * i + 1] = ',';
    ck_assert_fails(try_reading(make_file("wide.csv", text, 2 * FFTFLOW_MAX_CHANNELS + 1), NULL),
                    FFTFLOW_ERROR_DATA, "4097 channels");
    ck_assert_fails(try_reading(make_file("zero.csv", "1\n2\0\n", 5), NULL), FFTFLOW_ERROR_DATA,
                    "line 2: it holds a zero byte");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("text");

    add_test(suite, every_form_gives_the_clean_table, COUNT(tables));
    add_test(suite, utf16_is_read_in_both_orders, 2);
    add_test(suite, a_bad_table_is_refused_by_line, COUNT(refusals));
    add_test(suite, a_doubt_is_told, COUNT(doubts));
    add_test(suite, a_long_table_streams_and_seeks, 1);
    add_test(suite, an_odd_row_is_noticed_among_plain_ones_of_decimals, COUNT(late_triples));
    add_test(suite, an_odd_row_is_read_among_plain_ones, COUNT(late_rows));
    add_test(suite, every_filter_file_gives_its_taps, COUNT(filters));
    add_test(suite, a_bad_array_is_refused_by_line, COUNT(bad_arrays));
    add_test(suite, columns_are_channels_unless_they_are_ragged, 1);
    add_test(suite, complex_numbers_are_read_in_every_spelling, 1);
    add_test(suite, names_and_times_reach_the_output, COUNT(rewritten));
    add_test(suite, the_locale_changes_nothing, 1);
    add_test(suite, the_limits_hold, 1);
    return suite;
}
