/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <getopt.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "gpu.h"

#define MINUTE ((uint64_t)60 * RATE)
#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* Those before "custom" run when none is named. */
static const workload workloads[] = {
    {"copy", measure_copies, JOB_CONVOLVE, 64, MINUTE},
    {"array", measure_throughput, JOB_CONVOLVE, 64, MINUTE, 65536},
    {"stft", measure_throughput, JOB_ROUND_TRIP, 64, MINUTE},
    {"array-s16", measure_throughput, JOB_CONVOLVE, 64, MINUTE, 65536, .format = FFTFLOW_S16},
    {"mono", measure_throughput, JOB_CONVOLVE, 1, 64 * MINUTE, 1025},
    {"stereo", measure_throughput, JOB_CONVOLVE, 2, 10 * MINUTE, 144000},
    {"wide", measure_throughput, JOB_CONVOLVE, 1024, MINUTE / 16, 4096},
    {"iq", measure_throughput, JOB_CONVOLVE, 1, 32 * MINUTE, 1025, .iq = true},
    {"log-mel", measure_throughput, JOB_LOG_MEL, 64, MINUTE},
    {"array-ordinary", measure_throughput, JOB_CONVOLVE, 64, MINUTE, 65536, MEMORY_ORDINARY},
    {"array-resident", measure_throughput, JOB_CONVOLVE, 64, MINUTE, 65536, MEMORY_DEVICE},
    {"stft-resident", measure_throughput, JOB_ROUND_TRIP, 64, MINUTE, 0, MEMORY_DEVICE},
    {"psd", measure_throughput, JOB_PSD, 64, MINUTE},
    {"psd-resident", measure_throughput, JOB_PSD, 64, MINUTE, 0, MEMORY_DEVICE},
    {"down-10-s16", measure_throughput, JOB_RESAMPLE, 1024, MINUTE / 8, .format = FFTFLOW_S16,
     .rate = 10000, .new_rate = 1000},
    {"down-10-resident", measure_throughput, JOB_RESAMPLE, 1024, MINUTE / 16, 0, MEMORY_DEVICE,
     .rate = 10000, .new_rate = 1000},
    {"to-16k-resident", measure_throughput, JOB_RESAMPLE, 64, MINUTE, 0, MEMORY_DEVICE,
     .new_rate = 16000},
    {"to-48k-resident", measure_throughput, JOB_RESAMPLE, 64, MINUTE, 0, MEMORY_DEVICE,
     .rate = 44100, .new_rate = 48000},
    {"tune-cu8", measure_throughput, JOB_RESAMPLE, 1, 128 * MINUTE, .format = FFTFLOW_U8,
     .iq = true, .rate = 2000000, .new_rate = 200000, .shift = -300000},
    {"bands-psd-cu8", measure_throughput, JOB_BANDS_PSD, 1, 128 * MINUTE, .format = FFTFLOW_U8,
     .iq = true, .rate = 2000000, .bands = 64},
    {"bands-64-resident", measure_throughput, JOB_BANDS, 1, 32 * MINUTE, 0, MEMORY_DEVICE,
     .iq = true, .bands = 64},
    {"bands-1k-resident", measure_throughput, JOB_BANDS, 1, 32 * MINUTE, 0, MEMORY_DEVICE,
     .iq = true, .bands = 1024},
    {"pairs-resident", measure_throughput, JOB_ALL_PAIRS, 64, MINUTE, 0, MEMORY_DEVICE},
    {"design", measure_design, .frames = 65536},
    {"custom", measure_throughput, JOB_CONVOLVE, 2, MINUTE, 4096},
    {"resample-custom", measure_throughput, JOB_RESAMPLE, 2, MINUTE, 0, MEMORY_DEVICE},
    {"matrix", measure_throughput, JOB_CONVOLVE, 32, MINUTE, 65536, .is_matrix = true},
    {"live-stereo", measure_latency, JOB_CONVOLVE, 2, 0, 480000, .block = 32},
    {"live-wide", measure_latency, JOB_CONVOLVE, 1024, 0, 480000, .block = 128},
    {"live-matrix", measure_latency, JOB_CONVOLVE, 128, 0, 96000, .is_matrix = true, .block = 128},
    {"live-true-stereo", measure_latency, JOB_CONVOLVE, 2, 0, 144000, .is_matrix = true,
     .block = 128},
    {"poses-head", measure_poses, .taps = 512, .block = 128},
    {"poses-room", measure_poses, .taps = 48000, .block = 128},
    {"poses-room-44k", measure_poses, .taps = 44100, .block = 128, .rate = 44100},
};

typedef struct call {
    options with;
    fftflow_device_settings device;
    workload custom;
    bool as_json;
    bool is_quick;
} call;

static _Noreturn void usage(FILE *to, int status)
{
    fputs("Usage: fftflow-bench [OPTION]... [WORKLOAD]...\n"
          "Times fftflow, checks the results, and measures the GPU's link in the same run.\n\n"
          "  --backend auto|cuda|cpu  --device N  --precision f32|f64\n"
          "  --json           one object a line, in place of the table\n"
          "  --repeats N      timed runs of each workload (9)\n"
          "  --seconds S      paced input for the live workloads (60)\n"
          "  --slot-frames N  in place of the library's choice\n"
          "  --quick          small sizes, to see that it works\n"
          "  --channels N  --taps N  --frames N   the shape of \"custom\"\n"
          "  --rate HZ  --to HZ   with the channels and frames, that of \"resample-custom\"\n\n"
          "Workloads; those before custom run by default:\n ",
          to);
    for (size_t i = 0; i < COUNT(workloads); i++)
        fprintf(to, " %s%s", workloads[i].name, i % 6 == 5 ? "\n " : "");
    fputc('\n', to);
    exit(status);
}

static double number(const char *text, double least)
{
    char *end = NULL;
    const double value = strtod(text, &end);

    if (end == text || *end || !(value >= least && value <= 1e9)) {
        fprintf(stderr, "fftflow-bench: \"%s\" is not a number from %g to 1e9\n", text, least);
        exit(2);
    }
    return value;
}

static void parse_options(int argc, char **argv, call *asked)
{
    static const struct option flags[] = {
        {"backend", required_argument, NULL, 'b'},
        {"device", required_argument, NULL, 'd'},
        {"precision", required_argument, NULL, 'p'},
        {"repeats", required_argument, NULL, 'r'},
        {"seconds", required_argument, NULL, 's'},
        {"slot-frames", required_argument, NULL, 'l'},
        {"channels", required_argument, NULL, 'c'},
        {"taps", required_argument, NULL, 't'},
        {"frames", required_argument, NULL, 'f'},
        {"rate", required_argument, NULL, 'R'},
        {"to", required_argument, NULL, 'T'},
        {"json", no_argument, NULL, 'j'},
        {"quick", no_argument, NULL, 'q'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };

    for (int flag; (flag = getopt_long(argc, argv, "", flags, NULL)) != -1;) {
        if (flag == 'b')
            asked->device.backend = optarg;
        else if (flag == 'd')
            asked->device.index = (uint64_t)number(optarg, 0);
        else if (flag == 'p' && (strcmp(optarg, "f32") == 0 || strcmp(optarg, "f64") == 0))
            asked->with.precision = strcmp(optarg, "f32") == 0 ? FFTFLOW_F32 : FFTFLOW_F64;
        else if (flag == 'r')
            asked->with.repeats = (int)number(optarg, 1);
        else if (flag == 's')
            asked->with.seconds = number(optarg, 0);
        else if (flag == 'l')
            asked->with.slot_frames = (uint64_t)number(optarg, 0);
        else if (flag == 'c')
            asked->custom.channels = (uint64_t)number(optarg, 1);
        else if (flag == 't')
            asked->custom.taps = (uint64_t)number(optarg, 1);
        else if (flag == 'f')
            asked->custom.frames = (uint64_t)number(optarg, 1);
        else if (flag == 'R')
            asked->custom.rate = (uint64_t)number(optarg, 1);
        else if (flag == 'T')
            asked->custom.new_rate = (uint64_t)number(optarg, 1);
        else if (flag == 'j')
            asked->as_json = true;
        else if (flag == 'q')
            asked->is_quick = true;
        else
            usage(flag == 'h' ? stdout : stderr, flag == 'h' ? EXIT_SUCCESS : 2);
    }
}

static const workload *find_workload(const char *name)
{
    for (size_t i = 0; i < COUNT(workloads); i++) {
        if (strcmp(workloads[i].name, name) == 0)
            return &workloads[i];
    }
    fprintf(stderr, "fftflow-bench: there is no workload \"%s\"\n", name);
    usage(stderr, 2);
}

static void print_result(const call *asked, const char *name, const result *found)
{
    const fftflow_device_info *device = fftflow_device_get_info(asked->with.device);

    if (asked->as_json)
        printf("{\"case\": \"%s\", \"backend\": \"%s\", \"device\": \"%s\", \"correct\": %s", name,
               device->backend, device->name, found->is_wrong ? "false" : "true");
    else
        printf("%-17s", name);
    for (const figure *next = found->figures; next < found->figures + found->count; next++) {
        if (!asked->as_json)
            printf(" %s %-8.3g", next->name, next->value);
        else if (isfinite(next->value))
            printf(", \"%s\": %.6g", next->name, next->value);
    }
    puts(asked->as_json ? "}" : (found->is_wrong ? " WRONG" : ""));
    fflush(stdout);
}

/* Returns whether the result was wrong. */
static bool run(const call *asked, const workload *named)
{
    workload work = strstr(named->name, "custom") ? asked->custom : *named;
    options with = asked->with;
    result found = {0};

    work.name = named->name;
    work.job = named->job;
    work.memory = named->memory;
    work.rate = work.rate ? work.rate : RATE;
    work.new_rate = work.new_rate ? work.new_rate : 44100;
    work.format = work.format ? work.format : FFTFLOW_F32;
    if (asked->is_quick) {
        work.channels = (work.channels + 15) / 16 + 1;
        work.frames = (uint64_t)fmin((double)work.frames, 20000);
        work.taps = (work.taps + 31) / 32;
        with.seconds = 0;
        with.repeats = 1;
    }
    work.measure(&work, &with, &found);
    print_result(asked, work.name, &found);
    return found.is_wrong;
}

int main(int argc, char **argv)
{
    const workload *custom = find_workload("custom");
    call asked = {.with = {.seconds = 60, .repeats = 9}, .custom = *custom};
    bool any_is_wrong = false;

    parse_options(argc, argv, &asked);
    for (int i = optind; i < argc; i++)
        find_workload(argv[i]);
    require(fftflow_device_open(&asked.device, &asked.with.device));
    gpu_choose(asked.with.device);

    const fftflow_device_info *device = fftflow_device_get_info(asked.with.device);
    if (!asked.as_json)
        printf("fftflow %s on %s, with %d threads\n", fftflow_version(), device->name,
               (int)device->threads);
    for (const workload *work = workloads; optind == argc && work < custom; work++)
        any_is_wrong |= run(&asked, work);
    for (int i = optind; i < argc; i++)
        any_is_wrong |= run(&asked, find_workload(argv[i]));
    fftflow_device_unref(asked.with.device);
    return any_is_wrong ? EXIT_FAILURE : EXIT_SUCCESS;
}
