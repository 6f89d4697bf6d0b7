/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A list of stages, known before there is a device, and its text form. */
#ifndef FFTFLOW_GRAPH_H
#define FFTFLOW_GRAPH_H

#include <fftflow/stage.h>

FFTFLOW_BEGIN_DECLS

/*
 * A graph holds settings and no stream, so one graph can make many chains, and be changed or freed
 * afterwards. Threads may share it while none of them changes it or its stages.
 *
 * Its stages fit themselves to their input: one that works on spectra gets an STFT before it when
 * it is given a signal, and the inverse after it if its values are still complex. Those are no part
 * of the graph, and an index never counts them.
 */
typedef struct fftflow_graph fftflow_graph;

/* Copies the stages. There may be none. */
FFTFLOW_API fftflow_status fftflow_graph_new(fftflow_stage *const *stages, uint64_t stage_count,
                                             fftflow_graph **graph);

/*
 * Reads text such as "resample to=16000 ! stft fft-size=400 hop=160". A value with spaces or "!"
 * goes in single or double quotes. Files that it names are loaded now, and `listener`, which may be
 * NULL, hears warnings about them. A fault in the text is FFTFLOW_ERROR_INVALID, and the last two
 * lines of its message are the text and a mark under the word.
 */
FFTFLOW_API fftflow_status fftflow_graph_parse(const char *text, const fftflow_listener *listener,
                                               fftflow_graph **graph);

FFTFLOW_API fftflow_status fftflow_graph_copy(const fftflow_graph *graph, fftflow_graph **copy);
FFTFLOW_API void fftflow_graph_free(fftflow_graph *graph);

/* Adds a copy of the stage at the end. */
FFTFLOW_API fftflow_status fftflow_graph_append(fftflow_graph *graph, const fftflow_stage *stage);

FFTFLOW_API uint64_t fftflow_graph_get_stage_count(const fftflow_graph *graph);

/* The stage belongs to the graph, and may be changed. NULL past the last. */
FFTFLOW_API fftflow_stage *fftflow_graph_get_stage(const fftflow_graph *graph, uint64_t index);

/*
 * Writes the text form, without the settings that are at their defaults. As snprintf() does, it
 * returns the length of the whole and writes what fits in `room`. The text parses to the same
 * graph, but that an array from memory stands as its name, and single paths are left out.
 */
FFTFLOW_API size_t fftflow_graph_print(const fftflow_graph *graph, char *text, size_t room);

/*
 * Says what the graph makes of `input`, or why it cannot take it, without touching a device.
 * `output` gets the format of `input`, or FFTFLOW_F32 where a spectrum is made from integers. Its
 * `custom_window` is borrowed from the graph or from `input`.
 */
FFTFLOW_API fftflow_status fftflow_graph_describe(const fftflow_graph *graph,
                                                  const fftflow_stream *input,
                                                  fftflow_stream *output);

/*
 * For each channel of the output, gives the channel of `input` that it comes from, counting from 1,
 * or 0 for a mix. `origins` has room for them all.
 */
FFTFLOW_API fftflow_status fftflow_graph_trace_channels(const fftflow_graph *graph,
                                                        const fftflow_stream *input,
                                                        uint64_t *origins);

FFTFLOW_END_DECLS

#endif
