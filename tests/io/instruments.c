/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The tables of oscilloscopes, loggers and editors, and the settings that overrule the reader. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "files.h"

#define LVM_HEAD(point)                                                                            \
    "LabVIEW Measurement\t\nWriter_Version\t2\nDecimal_Separator\t" point "\nDate\t2023/05/06\n"   \
    "***End_of_Header***\t\n\t\n"
#define LVM_SEGMENT(step)                                                                          \
    "Channels\t2\t\t\nSamples\t4\t4\t\nDate\t2023/05/06\t2023/05/06\t\nX0\t0\t0\t\n"               \
    "Delta_X\t" step "\t" step "\t\n***End_of_Header***\t\t\t\n"
#define VALUES "0.5,7\n-1,8.5\n2,6\n0.25,9\n"
#define TIMED "0,0.5,7\n0.002,-1,8.5\n0.004,2,6\n0.006,0.25,9\n"
#define INDEXED "0,0.5,7,\n1,-1,8.5,\n2,2,6,\n3,0.25,9,\n"

static const double values[] = {0.5, 7, -1, 8.5, 2, 6, 0.25, 9};

/* Each is the first `channels` of `values`, at 500 Hz. */
static const struct {
    int channels;
    const char *first_name;
    const char *text;
} exports[] = {
    /* Rigol */
    {2, "CH1 (Volt)", "X,CH1,CH2,Start,Increment,\nSequence,Volt,Volt,-4e-03,2e-03\n" INDEXED},
    {2, "CH1 (V)",
     "X;CH1;CH2;Start;Increment\nSequence;V;V;0;0,002\n0;0,5;7\n1;-1;8,5\n2;2;6\n3;0,25;9\n"},
    {1, "CH2 (Volt)", "CH2,Start,Increment,\nVolt,0,2.000e-03\n\n0.5,\n-1,\n2,\n0.25,\n"},
    {2, "CH1 (Volt)", "X,CH1,CH2,\nSecond,Volt,Volt,\n" TIMED},
    {1, "CH1V", "CH1V,t0 =-4.0e-03, tInc = 2.000000e-03,\n0.5,,\n-1,,\n2,,\n0.25,,\n"},
    {2, "CH1V", "Time(s),CH1V,CH2V,t0 = 0, tInc = 2e-03\n" TIMED},
    {2, "CH 1 (V)", "X,CH 1 (V),CH 2 (V)\n" TIMED},
    {2, "CH2 (Volt)", ",CH2,CH4\nSecond,Volt,Volt\n" TIMED},
    /* Keysight */
    {2, NULL, "XInc:,2e-3,2e-3\nData:,,\n" TIMED},
    {1, "Reading", "Sample interval:,0.002\nReading #,Reading\n1,0.5\n2,-1\n3,2\n4,0.25\n"},
    {2, "1 (Volt)", "x-axis,1,2\nsecond,Volt,Volt\n" TIMED},
    {2, NULL,
     "Revision:,0,0\nPoints:,4,4\nCount:,1,1\nXInc:,2e-3,2e-3\nXOrg:,0,0\nYInc:,0.1,0.1\nYOrg:,0,"
     "0\nData:\n" TIMED},
    /* Siglent */
    {2, "Volt",
     "Record Length,Analog:4\nSample "
     "Interval,CH1:0.002,CH2:0.002\nSource,CH1,CH2\nSecond,Volt,Volt\n" TIMED},
    {1, "Value",
     "Sample Rate,500.0\nHorizontal Scale, "
     "0.001\nSecond,Value\n0,0.5\n0.002,-1\n0.004,2\n0.006,0.25\n"},
    {1, "CH1 (Volt)",
     "Record Length,4,,Source,CH1\nSample Interval,CH1:0.002,,Second,Volt\n"
     "Vertical Units,CH1:V,,0,0.5\nVertical Scale,2,,0.002,-1\n,,,0.004,2\n,,,0.006,0.25\n"},
    /* Tektronix */
    {2, "CH1",
     "Sample Interval,2e-3,,Sample Interval,2e-3\nTIME,CH1,,TIME,CH2\n"
     "0,0.5,,0,7\n0.002,-1,,0.002,8.5\n0.004,2,,0.004,6\n0.006,0.25,,0.006,9\n"},
    {1, NULL,
     "Record Length,4.0e+00,,0.000,0.5,\nSample "
     "Interval,2e-03,,0.002,-1,\n,,,0.004,2,\nSource,CH1,,0.006,0.25,\n"},
    {2, NULL,
     "\"Record Length\",4,\"Points\",0,0.5,,\"Record Length\",4,\"Points\",0,7\n"
     "\"Sample Interval\",2e-3,s,0.002,-1,,\"Sample Interval\",2e-3,s,0.002,8.5\n"
     ",,,0.004,2,,,,,0.004,6\n,,,0.006,0.25,,,,,0.006,9\n"},
    {2, "CH1",
     "Model,MDO3024\n\nSample Interval,0.002,0.002\nRecord "
     "Length,4,4\nLabel,,\nTIME,CH1,CH2\n" TIMED},
    /* LabVIEW, with one time column, one for each channel, none, and in two segments */
    {2, "a",
     LVM_HEAD(".") LVM_SEGMENT("0.002") "X_Value\ta\tb\tComment\n0\t0.5\t7\tfan "
                                        "on\n0.002\t-1\t8.5\n0.004\t2\t6\t12\n0.006\t0.25\t9\n"},
    {2, "a",
     LVM_HEAD(".")
         LVM_SEGMENT("0.002") "X_Value\ta\tX_Value\tb\tComment\n0\t0.5\t0\t7\n0.002\t-1\t0.002\t8."
                              "5\n0.004\t2\t0.004\t6\tlate\n0.006\t0.25\t0.006\t9\n"},
    {2, "a",
     LVM_HEAD(",") LVM_SEGMENT(
         "0,002000") "X_Value\ta\tb\tComment\n\t0,5\t7\n\t-1\t8,5\n\t2\t6\n\t0,25\t9\n"},
    {2, "a",
     LVM_HEAD(".")
         LVM_SEGMENT("0.002") "X_Value\ta\tb\tComment\n0\t0.5\t7\n0.002\t-1\t8.5\n\t\n" LVM_SEGMENT(
             "0.002") "X_Value\ta\tb\tComment\n0.004\t2\t6\n0.006\t0.25\t9\n"},
    {1, "a",
     LVM_HEAD(".") LVM_SEGMENT("1.000000") "X_Value\ta\tComment\n"
                                           "0\t0.5\n0.002\t-1\n0.004\t2\n0.006\t0.25\n"},
    {2, "Y[0]",
     "waveform\t[0]\t[1]\ndelta t\t0.002\t0.002\n\ntime\tY[0]\tY[1]\n"
     "2/3/2013 9:51:40.000\t0.5\t7\n2/3/2013 9:51:40.002\t-1\t8.5\n"
     "2/3/2013 9:51:40.004\t2\t6\n2/3/2013 9:51:40.006\t0.25\t9\n"},
    /* Sensor Logger, and other loggers */
    {1, "a",
     "// Update Rate: 500.0Hz\nPacketCounter\tSampleTimeFine\ta\n"
     "65534\t120\t0.5\n65535\t140\t-1\n0\t160\t2\n1\t180\t0.25\n"},
    {1, "a",
     "Time,Date,a\n0,2/3/2019,0.5\n0.002,2/3/2019,-1\n0.004,2/3/2019,2\n0.006,2/3/2019,0.25\n"},
    {2, "z",
     "time,seconds_elapsed,z,y\n1650000000000000000,0.1,0.5,7\n1650000000002000000,0.102,-1,8."
     "5\n1650000000004000000,0.104,2,6\n1650000000006000000,0.106,0.25,9\n"},
    {2, "a",
     "Time (s),Packet "
     "counter,a,b\n0,254,0.5,7\n0.002,255,-1,8.5\n0.004,256,2,6\n0.006,257,0.25,9\n"},
    {2, "a",
     "when,t_ms,a,b\n10:00:00.000,5,0.5,7\n10:00:00.002,7,-1,8.5\n10:00:00.004,9,2,6\n10:00:00.006,"
     "11,0.25,9\n"},
    {2, "a", "Zeitpunkt [s],a,b\n" TIMED},
    {2, "a", "# gain=2, fs = 0.5 kHz\na,b\n" VALUES},
    {2, NULL, "Sampling period (ms): 2\n" VALUES},
    {2, NULL, "Sample\u00a0Rate,500\n" VALUES},
    {1, "x", "Time\uff08ms\uff09,x\n0,0.5\n2,-1\n4,2\n6,0.25\n"},
    {2, NULL, "Sample rate,500\n" VALUES},
    {1, "a", "Time (samples),Time (s),a\n0,0,0.5\n1,0.002,-1\n2,0.004,2\n3,0.006,0.25\n"},
    /* Units that stand apart, or are not known */
    {2, NULL, "Sample Rate,0.5,kHz\n" VALUES},
    {2, NULL, "Sample Rate\t0,5\t[kHz]\n" VALUES},
    {2, "a", "\"Sample Interval\",\"2\",\"2\",\"ms\"\na,b\n" VALUES},
    {2, "a", "Sample Interval,2000\nUnit,us\na,b\n" VALUES},
    {2, "a", "Sample Rate,500,Channels,2\na,b\n" VALUES},
    {2, NULL, "Sample Rate: 500000 mHz\n" VALUES},
    {2, NULL, "Sample Rate: 0.0005 mhz\n" VALUES},
    {2, "a (V)", "X,a,b,Start,Increment\nSequence,V,V,0,2ms\n" INDEXED},
    {1, "a", "Horizontal Units,ms\nTIME,a\n0,0.5\n2,-1\n4,2\n6,0.25\n"},
    {2, "Volt", "Horizontal Units,us\nSample Interval,0.002\nSecond,Volt,Volt\n" TIMED},
    {2, "a", "Sample Rate: 500\nTime (samples),a,b\n" INDEXED},
    {2, "a", "GPS time of week,a,b\n" TIMED},
    {2, "a", "Time (UTC),a,b\n" TIMED},
    /* ROS, Campbell, SoX, and a clock that passes midnight */
    {1, "field.x",
     "%time,field.header.seq,field.header.stamp,field.x\n"
     "1700000000000000000,8,1699999999999000000,0.5\n1700000000002000000,9,1700000000001000000,-1\n"
     "1700000000004000000,10,1700000000003000000,2\n"
     "1700000000006000000,11,1700000000005000000,0.25\n"},
    {1, "Ux (m/s)",
     "TOA5,Mast,CR6\nTIMESTAMP,RECORD,Ux\nTS,RN,m/s\n\"\",\"\",Smp\n2024-05-06 07:00:00,31,0.5\n"
     "2024-05-06 07:00:00.002,32,-1\n2024-05-06 07:00:00.004,33,2\n"
     "2024-05-06 07:00:00.006,34,0.25\n"},
    {2, NULL,
     "; Sample Rate 500\r\n; Channels 2\r\n"
     " 0 0.5 7 \r\n 0.002 -1 8.5 \r\n 0.004 2 6 \r\n 0.006 0.25 9 \r\n"},
    {1, NULL, "; Sample Rate 500\n; Channels 1\n 0 0.5\n 0.002 -1\n 0.004 2\n 0.006 0.25\n"},
    {1, "a", "Time,a\n23:59:59.996,0.5\n23:59:59.998,-1\n00:00:00,2\n00:00:00.002,0.25\n"},
    /* Audacity: plain, indexed and timed */
    {1, NULL,
     "a.txt   1 channel (mono)\nSample Rate: 500 Hz. Sample values on linear scale.\nLength "
     "processed: 4 samples 0.00800 seconds.\n\n\n0.5\n-1\n2\n0.25\n"},
    {2, NULL,
     "Sample Rate: 500 Hz.  Sample values on linear scale. 2 channels "
     "(stereo).\n\n1\t0.5\t7\n2\t-1\t8.5\n3\t2\t6\n4\t0.25\t9\n"},
    {1, NULL, "Sample Rate: 500 Hz.\n0.00000\t0.5\n0.00200\t-1\n0.00400\t2\n0.00600\t0.25\n"},
};

static void assert_has_values(contents file, int channels)
{
    ck_assert_str_eq(warnings, "");
    ck_assert_double_eq(file.info.stream.rate, 500);
    ck_assert_uint_eq(file.info.stream.channels, channels);
    ck_assert_uint_eq(file.frames, 4);
    for (int i = 0; i < 4 * channels; i++)
        ck_assert_double_eq(sample(&file, (size_t)i), values[i / channels * 2 + i % channels]);
}

START_TEST(an_export_gives_its_channels_and_its_rate)
{
    const char *path = make_text("scope.csv", exports[_i].text);
    fftflow_reader *reader = NULL;

    assert_has_values(read_file(path, NULL), exports[_i].channels);
    assert_has_values(read_file(through_pipe(path, 4096), NULL), exports[_i].channels);
    assert_has_values(read_file(path, &(fftflow_read_settings){.rate = 500}), exports[_i].channels);
    ck_assert_ok(fftflow_reader_open(path, NULL, &reader));

    const fftflow_file_info *info = fftflow_reader_get_info(reader);
    ck_assert(info->is_text && !info->is_incomplete);
    ck_assert_pstr_eq(info->channel_names ? info->channel_names[0] : NULL, exports[_i].first_name);
    fftflow_reader_close(reader);
}
END_TEST

START_TEST(rows_without_values_at_either_end_are_left_out)
{
    const char *path = make_text("scope.csv", "x-axis,1,2\nsecond,Volt,Volt\n-0.002,,\n" TIMED
                                              "0.008,,\n0.01,,\n");
    const contents file = read_file(_i ? through_pipe(path, 4096) : path, NULL);

    ck_assert_contains(warnings, "line 3: the rows up to here have no values");
    ck_assert_contains(warnings, "line 8: the rows from here on have no values");
    *warnings = '\0';
    assert_has_values(file, 2);
}
END_TEST

static const struct {
    fftflow_read_settings settings;
    const char *text;
} chosen[] = {
    {{.columns = "B,2"}, "t,a,b,note\n0,7,0.5,x\n0.002,8.5,-1,y\n0.004,6,2,z\n0.006,9,0.25,w\n"},
    {{.columns = "ch1, \"ch2, rear\""}, "t,CH1 (V),\"ch2, rear\"\n" TIMED},
    {{.columns = "2-3", .time_column = "1"}, "x,y,z\n" TIMED},
    {{.time_column = "clock"}, "a,b,clock (ms)\n0.5,7,10\n-1,8.5,12\n2,6,14\n0.25,9,16\n"},
    {{.time_column = "none", .rate = 500}, "time,b\n" VALUES},
    {{.columns = "time,b", .rate = 500}, "time,b\n" VALUES},
    {{.skip_rows = 3}, "1,2,3\n4,5\n\ntime,a,b\n" TIMED},
    {{.transpose = true, .rate = 500}, "0.5 -1 2 0.25\n7 8.5 6 9\n"},
    {{.transpose = true, .columns = "a,b"},
     "Run 7\ntime;0;0,002;0,004;0,006\nb;7;8,5;6;9\na;0,5;-1;2;0,25\n"},
};

START_TEST(the_settings_have_the_last_word)
{
    const char *path = make_text("t.csv", chosen[_i].text);

    assert_has_values(read_file(path, &chosen[_i].settings), 2);
    assert_has_values(read_file(through_pipe(path, 4096), &chosen[_i].settings), 2);
}
END_TEST

static const struct {
    fftflow_read_settings settings;
    const char *text, *message;
} refusals[] = {
    {{.columns = "c"},
     "t,a,b\n" TIMED,
     "no column is named \"c\"; the names are \"t\", \"a\", \"b\""},
    {{.columns = "2-4"}, TIMED, "not among the columns, 1 to 3"},
    {{.columns = ""}, TIMED, "no column is named"},
    {{.columns = "2,2"}, TIMED, "column 2 is given twice"},
    {{.columns = "a"}, "t,a,a\n" TIMED, "several columns"},
    {{.columns = "1", .time_column = "1"}, TIMED, "cannot be both"},
    {{.time_column = "b"}, "a,b\n1,x\n2,y\n", "line 2: \"x\""},
    {{.skip_rows = 9}, TIMED, "the file has 4 lines"},
    {{.skip_rows = 2}, "\n\nt,a\n0,1\n1,oops\n", "line 5: \"oops\""},
    {{.transpose = true}, "1,2,3\n4,5\n", "line 2: it has 2 cells"},
    {{.transpose = true, .rate = 1}, "1,2,3\n4,5,6x\n", "transposed line 3"},
    {{0}, "Sample Rate: 500 Hz. Sample values on dB scale.\n-6\n-12\n", "lost their signs"},
    {{0}, "Sample Rate: 500 Hz.\nLeft and right channels on alternate lines.\n1\n2\n", "line 2"},
    {{0}, "Sample Rate: 500 Hz.\nOne row per channel.\n1,2,3\n", "--transpose"},
    {{0}, "Sample Rate: 44,100\n1\n2\n", "--rate"},
    {{0}, "Time,a\n12:59:58,1\n12:59:59,2\n01:00:00,3\n", "line 4: time runs backwards"},
    {{0}, "rate,5,6\nlevel,7,8\nslope,1,2\n", "line 1"},
};

START_TEST(what_cannot_be_done_is_refused)
{
    ck_assert_fails(try_reading(make_text("t.csv", refusals[_i].text), &refusals[_i].settings),
                    FFTFLOW_ERROR_DATA, refusals[_i].message);
}
END_TEST

static const struct {
    double rate;
    const char *text, *warning;
} doubts[] = {
    {1, "pos,a\n10,5\n20,3\n30,4\n40,1\n", "column 1, \"pos\", rises as a time or an index does"},
    {1, "0,512\n1,509\n2,515\n3,511\n", "column 1 rises"},
    {1, "index,a\n0,5\n1,3\n3,4\n", "numbers the rows, though not by ones"},
    {1, "1,2,3,4,5,6,7,8,9\n", "--transpose"},
    {1, "Sample rate: 500\n1\n2\n", "the header gives 500 Hz, but 1 Hz was given"},
    {0, "time,x\n45322.416666667,1\n45322.416678241,2\n", "a spreadsheet's days"},
    {0, "Sample rate: 50\nt,a,b\n" TIMED, "the time column gives 500 Hz"},
    {0, "Record Length,Analog:1400\nt,a,b\n" TIMED, "gives 1400 frames, but it holds 4"},
    {0, "Sample rate: 1000\nt,a\n0,1\n0.001,1\n0.003,1\n0.004,1\n", "uneven"},
    {0, "X_Value,a,X_Value,b\n0,1,0,1\n1,5,2,3\n2,1,4,1\n", "other times than the first"},
    {0, "Timestamp (ticks),a,b\n" INDEXED, "\"Timestamp (ticks)\", has no known unit"},
    {0, "time_samples,a,b\n" INDEXED, "no known unit"},
    {0, "Time/ks,a,b\n" INDEXED, "no known unit"},
    {0, "Time (0.1 ms),a,b\n" INDEXED, "no known unit"},
    {0, "Horizontal Units,div\nTIME,a,b\n" TIMED, "no known unit"},
    {1, "T (K),a\n280,5\n282,3\n284,4\n286,1\n", "is read as a channel"},
    {0, "Sample Rate,60,per minute\na,b\n" VALUES, "line 1: this unit is not applied"},
    {0, "Sample Interval,2\nX Units,ms\na,b\n" VALUES, "line 2: this unit is not applied"},
    {1, "5 6 ; first\n1 2\n3 1\n2 2\n", "line 1: this starts as a row does"},
};

START_TEST(a_doubt_is_told)
{
    read_file(make_text("t.csv", doubts[_i].text),
              &(fftflow_read_settings){.rate = doubts[_i].rate});
    ck_assert_contains(warnings, doubts[_i].warning);
}
END_TEST

START_TEST(rare_units_of_time_are_read)
{
    static const struct {
        const char *text;
        double seconds;
    } units[] = {
        {"Time (fs),a,b\n" INDEXED, 1e-15},
        {"Time [weeks],a,b\n" INDEXED, 604800},
        {"Time (years),a,b\n" INDEXED, 31557600},
        {"Time,a\n00:00,1\n08:00,2\n16:00,3\n00:00,4\n08:00,5\n16:00,6\n00:00,7\n", 28800},
    };

    for (int i = 0; i < COUNT(units); i++) {
        const double rate = read_file(make_text("t.csv", units[i].text), NULL).info.stream.rate;

        ck_assert_double_eq_tol(rate * units[i].seconds, 1, 1e-12);
    }
    ck_assert_str_eq(warnings, "");
}
END_TEST

static const struct {
    const char *names, *row, *late;
    double value;
} late_marks[] = {
    {"x\ty\n", "900\t950\n", "1,250\t2\n", 1.25},
    {"x,y\n", "900,950\n", "\"1,250\",2\n", 1250},
    {"x;y\n", "900;950\n", "1.250;2\n", 1.25},
};

START_TEST(an_ambiguous_mark_is_told_on_any_row)
{
    for (int rows = 1; rows < 4000; rows += 3000) {
        const char *path = test_temp_path("t.csv");
        FILE *file = fopen(path, "w");

        fputs(late_marks[_i].names, file);
        for (int i = 0; i < rows; i++)
            fputs(late_marks[_i].row, file);
        fputs(late_marks[_i].late, file);
        fclose(file);
        *warnings = '\0';

        const contents all = read_file(path, &(fftflow_read_settings){.rate = 1});
        ck_assert_double_eq(sample(&all, 2 * (size_t)rows), late_marks[_i].value);
        ck_assert_contains(warnings, rows == 1 ? "line 3: the mark" : "line 3003: the mark");
    }
}
END_TEST

static const struct {
    const char *header, *format;
    double start, rate;
    int rows;
    bool is_float;
} clocks[] = {
    {"", "%.9f", 0, 25600, 25600},
    {"", "%.6f", 0, 25600, 100},
    {"", "%.5f", 0, 44100, 5000},
    {"", "%.6e", -0.1, 51200, 9000},
    {"", "%.7e", -0.05, 5e6, 9000, true},
    {"", "%.3f", 1.7e9, 256, 900},
    {"", "%.6f", 12, 11025, 3000},
    {"", "%.4f", 0, 102.4, 2000},
    {"", "%.17g", 0, 1e3 / 3, 1000},
    {"", "%.1f", 0, 1 / 0.3, 4},
    {"Sample Rate: 192000 Hz\n", "%.5f", 0, 192000, 50},
    {"Delta_X,0.000039\n", "%.6f", 0, 25600, 1000},
};

START_TEST(a_rate_within_the_rounding_is_the_round_one)
{
    const char *path = test_temp_path("t.csv");
    FILE *file = fopen(path, "w");

    fprintf(file, "%stime,x\n", clocks[_i].header);
    for (int i = 0; i < clocks[_i].rows; i++) {
        const double time = clocks[_i].start + i / clocks[_i].rate;
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
        fprintf(file, clocks[_i].format, clocks[_i].is_float ? (double)(float)time : time);
        fputs(",1\n", file);
    }
    fclose(file);

    const double rate = read_file(path, NULL).info.stream.rate;
    ck_assert_double_eq_tol(rate, clocks[_i].rate, rate == round(rate) ? 1e-300 : 1e-13 * rate);
    ck_assert_str_eq(warnings, "");
}
END_TEST

/* The output has `factor` times the input's rate. */
static const struct {
    double factor;
    const char *input, *output;
} rewritten[] = {
    {1, "timestamp,x\n1700000000123456789,1\n1700000000123456889,2\n1700000000123456989,3\n"},
    {1, "time,x\n1700000000.123456789,1\n1700000000.123456889,2\n1700000000.123456989,3\n"},
    {1, "Time (us),x\n0,1\n21,2\n42,3\n62,4\n83,5\n"},
    {1, "time,count\n0,1\n0.5,2\n1,3\n"},
    {1, "t,p\n-0.3,101325.001\n-0.2,101325.002\n-0.1,3\n0,4\n0.1,5\n"},
    {4, "t_ms,x\n1700000000000,1\n1700000000001,2\n",
     "t_ms,x\n1700000000000,1\n1700000000000.25,2\n"},
    {0.1, "t,x\n2024-02-28T23:59:59,1\n2024-02-29T00:00:00,2\n",
     "t,x\n2024-02-28T23:59:59.000000,1\n2024-02-29T00:00:09.000000,2\n"},
    {1, "CH1,Start,Increment,\nVolt,-2e-3,1e-3\n1,\n2,\n3,\n",
     "Time (s),CH1 (Volt)\n-0.002,1\n-0.001,2\n0,3\n"},
};

START_TEST(times_keep_their_digits_at_any_rate)
{
    const char *path = make_text("in.csv", rewritten[_i].input);
    contents file = read_file(path, NULL);
    fftflow_reader *reader = NULL;

    file.info.stream.rate *= rewritten[_i].factor;
    ck_assert_ok(fftflow_reader_open(path, NULL, &reader));
    path = write_frames("out.csv",
                        &(fftflow_write_settings){file.info.stream, .metadata_from = reader},
                        file.data, file.frames);
    fftflow_reader_close(reader);
    ck_assert_str_eq(file_bytes(path, NULL),
                     rewritten[_i].output ? rewritten[_i].output : rewritten[_i].input);
    ck_assert_str_eq(warnings, "");
}
END_TEST

START_TEST(a_rising_temperature_beside_row_numbers_is_the_channel)
{
    const contents file = read_file(make_text("t.csv", "n,T\n0,20.5\n1,21\n2,23\n"),
                                    &(fftflow_read_settings){.rate = 1});

    ck_assert_uint_eq(file.info.stream.channels, 1);
    ck_assert_double_eq(sample(&file, 2), 23);
}
END_TEST

START_TEST(the_info_says_what_is_left_out)
{
    const char *path = make_text("t.csv", "Pump\nn,t,note,a\n0,0,on,1\n1,0.5,off,2\n");
    fftflow_reader *reader = NULL;

    ck_assert_ok(fftflow_reader_open(path, NULL, &reader));

    const fftflow_file_info *info = fftflow_reader_get_info(reader);
    ck_assert_str_eq(info->container, "table");
    ck_assert_str_eq(info->time_column, "t");
    ck_assert_str_eq(info->left_out, "line 1 is a title; column 3, \"note\", holds no numbers; "
                                     "column 1, \"n\", numbers the rows");
    ck_assert(info->is_incomplete);
    fftflow_reader_close(reader);
}
END_TEST

static const struct {
    const char *name;
    double rate;
    uint64_t channels, frames;
    double last;
} shared_files[] = {
    {"faults/keysight.csv", 1000, 2, 4, 0.8},
    {"faults/rigol-sequence.csv", 1000, 2, 4, 0.8},
    {"faults/rigol-x-second.csv", 1000, 1, 4, 0.75},
    {"faults/rigol-no-index.csv", 1000, 2, 4, 0.8},
    {"faults/tektronix-tds.csv", 1000, 1, 6, 0.5},
    {"faults/labview-multi-x.lvm", 1000, 2, 4, 0.8},
    {"faults/labview-comments.lvm", 1000, 3, 4, -4},
    {"faults/sensor-logger.csv", 100, 3, 4, -4},
    {"faults/audacity-header.txt", 8000, 1, 4, 0.0625},
    {"faults/nanoseconds.csv", 1e7, 1, 50, 4},
    {"faults/big-offset.csv", 100, 1, 4, 101325.002},
};

START_TEST(the_shared_exports_are_read)
{
    const contents file = read_file(test_data_path(shared_files[_i].name), NULL);

    ck_assert_double_eq(file.info.stream.rate, shared_files[_i].rate);
    ck_assert_uint_eq(file.info.stream.channels, shared_files[_i].channels);
    ck_assert_uint_eq(file.frames, shared_files[_i].frames);
    ck_assert_double_eq(sample(&file, file.frames * file.info.stream.channels - 1),
                        shared_files[_i].last);
    ck_assert_str_eq(warnings, "");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("instruments");

    add_test(suite, an_export_gives_its_channels_and_its_rate, COUNT(exports));
    add_test(suite, rows_without_values_at_either_end_are_left_out, 2);
    add_test(suite, the_settings_have_the_last_word, COUNT(chosen));
    add_test(suite, what_cannot_be_done_is_refused, COUNT(refusals));
    add_test(suite, a_doubt_is_told, COUNT(doubts));
    add_test(suite, rare_units_of_time_are_read, 1);
    add_test(suite, an_ambiguous_mark_is_told_on_any_row, COUNT(late_marks));
    add_test(suite, a_rate_within_the_rounding_is_the_round_one, COUNT(clocks));
    add_test(suite, times_keep_their_digits_at_any_rate, COUNT(rewritten));
    add_test(suite, a_rising_temperature_beside_row_numbers_is_the_channel, 1);
    add_test(suite, the_info_says_what_is_left_out, 1);
    add_test(suite, the_shared_exports_are_read, COUNT(shared_files));
    return suite;
}
