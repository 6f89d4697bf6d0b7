/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Chains in an application that uses CUDA itself. */
#include <cuda_runtime_api.h>

#include "lib/chains.h"

#define FRAMES 3000
#define TOO_MUCH ((size_t)1 << 50)
#define ck_assert_cuda(call) ck_assert_int_eq(call, cudaSuccess)

static fftflow_chain *convolving(values taps, fftflow_format precision)
{
    const fftflow_chain_settings settings = settings_for(1, precision);

    return chain_of(&settings, convolve_stage(taps, ""), NULL);
}

START_TEST(neither_takes_nor_clears_the_applications_error)
{
    const fftflow_format precision = _i ? FFTFLOW_F64 : FFTFLOW_F32;
    const values in = noise(FRAMES, 1, 1);
    const values taps = noise(100, 1, 2);
    const values expected = convolved(in, taps, 0);
    void *memory = NULL;

    ck_assert_int_eq(cudaMalloc(&memory, TOO_MUCH), cudaErrorMemoryAllocation);

    const values out = run_once(convolving(taps, precision), in);
    ck_assert_close(out, expected, tolerance(precision));
    ck_assert_int_eq(cudaGetLastError(), cudaErrorMemoryAllocation);
    free(in.data), free(taps.data), free(expected.data), free(out.data);
}

START_TEST(refuses_a_capturing_stream_and_goes_on)
{
    const values in = noise(FRAMES, 1, 1);
    const values taps = noise(100, 1, 2);
    const values expected = convolved(in, taps, 0);
    const values out = silence(expected.frames, 1);
    fftflow_chain *chain = convolving(taps, FFTFLOW_F32);
    fftflow_span span = {NULL, FRAMES, NULL, out.frames, .last = true, .on_device = true};
    cudaStream_t stream = NULL;
    cudaGraph_t graph = NULL;
    void *input = NULL;
    uint64_t frames = 0;

    ck_assert_cuda(cudaStreamCreate(&stream));
    ck_assert_cuda(cudaMalloc(&input, FRAMES * sizeof(double)));
    ck_assert_cuda(cudaMalloc(&span.output, out.frames * sizeof(double)));
    ck_assert_cuda(cudaMemcpy(input, in.data, FRAMES * sizeof(double), cudaMemcpyDefault));
    span.input = input;
    /* The default stream would wait for the one that is captured. */
    span.cuda_stream = _i ? NULL : stream;

    ck_assert_cuda(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    ck_assert_fails(fftflow_chain_process(chain, &span, &frames), FFTFLOW_ERROR_INVALID,
                    "capturing");
    ck_assert_cuda(cudaStreamEndCapture(stream, &graph));
    ck_assert_cuda(cudaGetLastError());

    ck_assert_ok(fftflow_chain_process(chain, &span, &frames));
    ck_assert_cuda(cudaMemcpy(out.data, span.output, frames * sizeof(double), cudaMemcpyDefault));
    ck_assert_close(out, expected, tolerance(FFTFLOW_F32));
    fftflow_chain_free(chain);
    ck_assert_cuda(cudaGraphDestroy(graph));
    ck_assert_cuda(cudaStreamDestroy(stream));
    ck_assert_cuda(cudaFree(input));
    ck_assert_cuda(cudaFree(span.output));
    free(in.data), free(taps.data), free(expected.data), free(out.data);
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("cuda-app");

    add_test(suite, neither_takes_nor_clears_the_applications_error, 2);
    add_test(suite, refuses_a_capturing_stream_and_goes_on, 2);
    return suite;
}
