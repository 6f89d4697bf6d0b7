/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* fftflow-bench: times the public API on fixed workloads, and checks what it times. */
#ifndef BENCH_H
#define BENCH_H

#include <fftflow/fftflow.h>

#define RATE 48000
#define MOST_FIGURES 16

typedef enum job_kind {
    JOB_CONVOLVE,
    JOB_ROUND_TRIP, /* STFT and back */
    JOB_LOG_MEL,
    JOB_PSD,
    JOB_RESAMPLE, /* after any shift */
    JOB_BANDS,
    JOB_BANDS_PSD,
    JOB_ALL_PAIRS,
} job_kind;

typedef enum memory_kind {
    MEMORY_PINNED,
    MEMORY_ORDINARY,
    MEMORY_DEVICE,
} memory_kind;

typedef struct options {
    fftflow_device *device;
    double seconds; /* of paced input */
    int repeats;
    uint64_t slot_frames;
    fftflow_format precision;
} options;

typedef struct figure {
    const char *name;
    double value;
} figure;

typedef struct result {
    figure figures[MOST_FIGURES];
    int count;
    bool is_wrong;
} result;

typedef struct workload {
    const char *name;
    void (*measure)(const struct workload *work, const options *with, result *out);
    job_kind job;
    uint64_t channels;
    uint64_t frames;
    uint64_t taps;
    memory_kind memory;
    fftflow_format format; /* f32 by default */
    bool iq;
    bool is_matrix; /* square */
    uint64_t block;
    uint64_t rate; /* RATE by default */
    uint64_t new_rate;
    int64_t shift; /* in Hz */
    uint64_t bands;
} workload;

_Noreturn void give_up(const char *message);

/* Ends the program with the library's message unless `status` is FFTFLOW_OK. */
void require(fftflow_status status);
void *allocate(size_t size);

double seconds_now(void);
void sleep_until(double time);
void add_figure(result *out, const char *name, double value);

double bessel_i0(double x);

/* Sorts `values`. */
double quantile(double *values, size_t count, double share);

/* Uniform from -0.5 to 0.5, and a function of `index` alone. */
float noise(uint64_t index);

/* Input value `index` of any workload. */
float input_value(uint64_t index, fftflow_format format);

fftflow_chain *make_chain(const workload *work, const options *with, fftflow_pace pace);

/* Each of these fills in one stage or two. */
void resample_stages(const workload *work, fftflow_stage *stages[2]);
void sensor_stages(const workload *work, fftflow_stage *stages[2]);

double sensor_value(const workload *work, uint64_t frame, uint64_t column);
double resampled(const workload *work, uint64_t frame, uint64_t column);

/* Sums the error of one output frame's value in `column` against a direct float64 sum. */
typedef struct error_sum {
    double difference;
    double norm;
} error_sum;
void check_value(const workload *work, uint64_t frame, uint64_t column, double value,
                 error_sum *sum);
void add_error(const workload *work, error_sum sum, result *out);

void measure_throughput(const workload *work, const options *with, result *out);
void measure_latency(const workload *work, const options *with, result *out);
void measure_poses(const workload *work, const options *with, result *out);
void measure_design(const workload *work, const options *with, result *out);
void measure_copies(const workload *work, const options *with, result *out);

#endif
