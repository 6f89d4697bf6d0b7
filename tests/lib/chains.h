/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Short ways to make and run chains. Any failure fails the test. */
#ifndef TESTS_LIB_CHAINS_H
#define TESTS_LIB_CHAINS_H

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "support/reference.h"
#include "support/support.h"

#define RATE 48000

/* Interleaved doubles, to free(). */
typedef struct values {
    double *data;
    size_t frames;
    size_t width;
} values;

values noise(size_t frames, size_t width, uint64_t seed);
values silence(size_t frames, size_t width);

/* The accuracy that docs/numerics.md promises. */
double tolerance(fftflow_format precision);

/* Compares the shapes too. */
#define ck_assert_close(actual, expected, limit)                                                   \
    do {                                                                                           \
        ck_assert_uint_eq((actual).frames, (expected).frames);                                     \
        ck_assert_uint_eq((actual).width, (expected).width);                                       \
        const double error_ =                                                                      \
            reference_error((actual).data, (expected).data, (actual).frames * (actual).width);     \
        ck_assert_msg(error_ <= (limit), "the error is %g, over %g", error_, (double)(limit));     \
    } while (0)

/* `settings` is names and values, with spaces between: "fft-size 64 hop 16". */
fftflow_stage *stage_of(const char *type, const char *settings);
fftflow_array *array_of(values table, double rate);
fftflow_stage *convolve_stage(values taps, const char *settings);

/* Takes and gives f64, whatever the precision. */
fftflow_chain_settings settings_for(size_t channels, fftflow_format precision);

/* The same for a round of a test: its bit 0 picks f64, and its bit 1 IQ. */
fftflow_chain_settings settings_of_round(size_t channels, int round);

/* Asserts that the graph cannot take the input, and that the message has this part. */
void assert_graph_refused(const fftflow_stream *input, const char *graph, const char *part);

/* Frees the stages. `second` may be NULL. */
fftflow_chain *chain_of(const fftflow_chain_settings *settings, fftflow_stage *first,
                        fftflow_stage *second);

fftflow_graph *graph_of(const char *text);
fftflow_chain *chain_of_text(const fftflow_chain_settings *settings, const char *text);

/* Appends to `out` what receive gives for now, and returns its last status. */
fftflow_status receive_all(fftflow_chain *chain, values *out);

/* Sends some frames of `in`, in pieces. With `collects`, each piece is a step of its own. */
void send_frames(fftflow_chain *chain, values in, size_t first, size_t end, size_t piece,
                 bool collects, values *out);
void finish_stream(fftflow_chain *chain, values *out);

/* The whole output for `in`. The chain is then reset. */
values run_in_pieces(fftflow_chain *chain, values in, size_t piece, bool collects);

/* The same in one piece. It frees the chain. */
values run_once(fftflow_chain *chain, values in);

/* The direct sum. With `outputs` the filter is a matrix; with 0 it pairs with the input, or is
 * mono. */
values convolved(values in, values taps, size_t outputs);

/* Frames of `whole`, borrowed. */
values part_of(values whole, size_t first, size_t frames);

/* A listener that keeps the latest message. */
typedef struct heard {
    char message[1024];
    fftflow_level level;
    int count;
} heard;
fftflow_listener listener_for(heard *log);

#endif
