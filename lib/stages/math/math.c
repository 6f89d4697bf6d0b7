/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Complex arithmetic on each bin, with a constant or with the chain's second input. */
#include <math.h>

#include "stages/spectrum.h"

#define LARGEST 1e30

enum {
    OPERATION,
    OPERAND,
    REAL,
    IMAGINARY,
    EPSILON
};

static const char *const operation_names[] = {
    [FFL_ADD] = "add",
    [FFL_SUBTRACT] = "subtract",
    [FFL_MULTIPLY] = "multiply",
    [FFL_DIVIDE] = "divide",
    [FFL_MULTIPLY_CONJUGATE] = "multiply-conjugate",
    [FFL_SQUARED_DISTANCE] = "squared-distance",
    [FFL_CONJUGATE] = "conjugate",
    [FFL_SQUARE] = "square",
    [FFL_INVERSE] = "inverse",
    [FFL_EXP] = "exp",
    [FFL_LOG] = "log",
    [FFL_REAL_PART] = "real",
    [FFL_IMAGINARY_PART] = "imag",
    [FFL_MAGNITUDE] = "magnitude",
    [FFL_SQUARED_MAGNITUDE] = "squared-magnitude",
    [FFL_PHASE] = "phase",
    [FFL_WHITEN] = "whiten",
    NULL,
};

static const char *const operand_names[] = {"constant", "stream", NULL};

static const fftflow_param params[] = {
    [OPERATION] = {"operation", "NAME", "What to make of each bin", FFTFLOW_PARAM_CHOICE,
                   .maximum = FFL_WHITEN, .initial = FFL_MULTIPLY, .choices = operation_names},
    [OPERAND] = {"operand", "SOURCE", "Where an operation on two numbers gets its second",
                 FFTFLOW_PARAM_CHOICE, .maximum = 1, .choices = operand_names},
    [REAL] = {"real", "X", "The real part of the constant", FFTFLOW_PARAM_REAL, .is_live = true,
              .minimum = -LARGEST, .maximum = LARGEST, .initial = 1},
    [IMAGINARY] = {"imag", "Y", "The imaginary part of the constant", FFTFLOW_PARAM_REAL,
                   .is_live = true, .minimum = -LARGEST, .maximum = LARGEST},
    [EPSILON] = {"epsilon", "POWER", "What is added to the squared magnitude of a divisor",
                 FFTFLOW_PARAM_REAL, .is_live = true, .maximum = LARGEST, .initial = 1e-12},
};

typedef struct arithmetic {
    ffl_node node;
    ffl_operation operation;
    _Atomic double real;
    _Atomic double imaginary;
    _Atomic double floor;
} arithmetic;

static fftflow_status math_describe(const fftflow_stage *stage, const fftflow_stream *in,
                                    fftflow_stream *out)
{
    const int operation = (int)stage->numbers[OPERATION];

    (void)out;
    if (stage->numbers[OPERAND] != 0 && operation > FFL_LAST_BINARY)
        return FFL_FAIL(FFTFLOW_ERROR_INVALID, "the operation %s takes no second stream",
                        operation_names[operation]);
    return ffl_require_complex("math", in);
}

static ffl_demand math_demand(const fftflow_stage *stage, const fftflow_stream *in)
{
    const int operation = (int)stage->numbers[OPERATION];
    const bool is_slow = operation == FFL_EXP || operation == FFL_LOG || operation == FFL_PHASE;

    return ffl_demand_per_bin(in, is_slow ? 25 : 1.5);
}

static fftflow_status math_update(ffl_node *node, const fftflow_stage *stage)
{
    arithmetic *self = (arithmetic *)node;

    self->real = stage->numbers[REAL];
    self->imaginary = stage->numbers[IMAGINARY];
    self->floor = sqrt(stage->numbers[EPSILON]);
    return FFTFLOW_OK;
}

static fftflow_status math_create(ffl_node *node, const fftflow_stage *stage)
{
    ((arithmetic *)node)->operation = (ffl_operation)stage->numbers[OPERATION];
    node->reads_second = stage->numbers[OPERAND] != 0;
    return math_update(node, stage);
}

static fftflow_status math_run(ffl_node *node, int64_t *frames)
{
    const arithmetic *self = (const arithmetic *)node;
    const ffl_link *second = &node->runtime->second;
    const ffl_operand operand = {node->reads_second ? second->ring.data : NULL, *frames,
                                 (int64_t)second->stream.channels};

    if (*frames == 0)
        return FFTFLOW_OK;
    return FFL_RUN(node->runtime, FFL_OP_MATH,
                   .math = {.spectra = ffl_node_spectra(node, *frames),
                            .operation = self->operation,
                            .operand = operand,
                            .constant = {self->real, self->imaginary},
                            .floor = self->floor});
}

const ffl_stage_type ffl_math_type = {
    .info = {"math", "Do complex arithmetic on each bin",
             "The operand is a constant, or a second stream. A signal goes through the default "
             "STFT and its inverse, and keeps its length and timing.",
             "operation=multiply real=0.5", FFL_SIGNALS | FFL_SPECTRA, FFL_SIGNALS | FFL_SPECTRA},
    .params = params,
    .param_count = FFL_COUNT(params),
    .node_size = sizeof(arithmetic),
    .describe = math_describe,
    .demand = math_demand,
    .fft_size_for = ffl_default_fft_size,
    .create = math_create,
    .count = ffl_count_every_frame,
    .run = math_run,
    .update = math_update,
};
