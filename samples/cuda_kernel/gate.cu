/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A kernel of the application's own between an STFT and its inverse: a gate that silences the weak
 * bins. The spectrum never leaves the GPU, and one CUDA stream orders all the work.
 *
 *   gate IN OUT
 */
#include <cstdio>
#include <cstdlib>
#include <fftflow/complex.h>
#include <fftflow/fftflow.h>

constexpr float THRESHOLD = 0.5F;
constexpr int THREADS = 256;

static __global__ void gate(fftflow_complexf *bins, size_t count)
{
    const size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;

    if (i < count && fftflow_cabs(bins[i]) < THRESHOLD)
        bins[i] = fftflow_cmplxf(0, 0);
}

static void fail(const char *cause)
{
    fprintf(stderr, "gate: %s\n", cause);
    exit(EXIT_FAILURE);
}

static void check(fftflow_status status)
{
    if (status != FFTFLOW_OK)
        fail(fftflow_last_error());
}

static void check(cudaError_t error)
{
    if (error != cudaSuccess)
        fail(cudaGetErrorString(error));
}

static fftflow_chain *make_chain(fftflow_device *device, const char *type, fftflow_stream input)
{
    fftflow_chain_settings settings = {};
    fftflow_stage *stage = nullptr;
    fftflow_chain *chain = nullptr;

    settings.input = input;
    settings.device = device;
    settings.pace = FFTFLOW_PACE_RESIDENT;
    check(fftflow_stage_new(type, &stage));
    check(fftflow_chain_new(&settings, &stage, 1, &chain));
    fftflow_stage_free(stage);
    return chain;
}

/* Queues a whole stream through a chain, into new device memory. `frames` becomes the output's. */
static void *process(fftflow_chain *chain, const void *input, uint64_t *frames, cudaStream_t stream)
{
    const size_t frame_size = fftflow_stream_frame_size(&fftflow_chain_get_info(chain)->output);
    fftflow_span span = {};

    span.input = input;
    span.input_frames = *frames;
    span.output_room = fftflow_chain_count_output(chain, *frames);
    check(cudaMalloc(&span.output, span.output_room * frame_size));
    span.last = true;
    span.on_device = true;
    span.cuda_stream = stream;
    check(fftflow_chain_process(chain, &span, frames));
    return span.output;
}

static void save(const char *path, fftflow_stream signal, const void *data, uint64_t frames)
{
    const fftflow_write_settings settings = {signal, true};
    fftflow_writer *writer = nullptr;

    check(fftflow_writer_open(path, &settings, &writer));
    check(fftflow_writer_write(writer, data, frames));
    check(fftflow_writer_commit(writer, 0));
    fftflow_writer_close(writer);
}

static void run(fftflow_device *device, const fftflow_array_info *sound, const char *path)
{
    const fftflow_stream signal = {FFTFLOW_SIGNAL, sound->format,
                                   sound->shape[1] ? sound->shape[1] : 1, sound->rate,
                                   sound->is_complex};
    fftflow_chain *stft = make_chain(device, "stft", signal);
    const fftflow_stream spectrum = fftflow_chain_get_info(stft)->output;
    fftflow_chain *istft = make_chain(device, "istft", spectrum);
    uint64_t frames = sound->shape[0];
    const size_t size_in = frames * fftflow_stream_frame_size(&signal);
    const size_t size_out =
        frames * fftflow_stream_frame_size(&fftflow_chain_get_info(istft)->output);
    cudaStream_t stream = nullptr;
    void *samples = nullptr;
    void *result = nullptr;

    check(fftflow_chain_set_signal_frames(istft, frames));
    check(cudaStreamCreate(&stream));
    check(cudaMalloc(&samples, size_in));
    check(cudaMallocHost(&result, size_out));
    check(cudaMemcpyAsync(samples, sound->data, size_in, cudaMemcpyHostToDevice, stream));

    void *bins = process(stft, samples, &frames, stream);
    const size_t count = frames * spectrum.channels * spectrum.bins;
    gate<<<(count + THREADS - 1) / THREADS, THREADS, 0, stream>>>((fftflow_complexf *)bins, count);
    check(cudaGetLastError());
    void *gated = process(istft, bins, &frames, stream);

    check(cudaMemcpyAsync(result, gated, size_out, cudaMemcpyDeviceToHost, stream));
    check(cudaStreamSynchronize(stream));
    save(path, fftflow_chain_get_info(istft)->output, result, frames);

    fftflow_chain_free(istft);
    fftflow_chain_free(stft);
    check(cudaFree(gated));
    check(cudaFree(bins));
    check(cudaFree(samples));
    check(cudaStreamDestroy(stream));
    check(cudaFreeHost(result));
}

int main(int argc, char **argv)
{
    const fftflow_device_settings on_gpu = {"cuda"};
    fftflow_device *device = nullptr;
    fftflow_array *input = nullptr;

    if (argc != 3)
        fail("usage: gate IN OUT");
    check(fftflow_array_load(argv[1], nullptr, &input));
    check(fftflow_device_open(&on_gpu, &device));
    if (fftflow_array_get_info(input)->shape[0] == 0)
        fail("the input is empty");
    run(device, fftflow_array_get_info(input), argv[2]);
    fftflow_array_unref(input);
    fftflow_device_unref(device);
    return EXIT_SUCCESS;
}
