/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "stages/convolve/filter.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/array.h"
#include "stages/convolve/download.h"
#include "stages/convolve/resample.h"
#include "stages/convolve/scan.h"

/* A complex channel is its real part, its imaginary part, and that negated. */
#define COMPLEX_KERNELS 3
/* A tap stands out with this many times the mean power of its path, which noise does not reach. */
#define ARRIVAL_POWER 30
/* And it counts down to this share of the power of the whole filter's largest. */
#define FAINTEST_ARRIVAL 1e-8

/* An array of the filter. Part 0 is the whole filter's, and the rest are single paths'. */
typedef struct ffl_filter_part {
    fftflow_array *given; /* at its own rate */
    fftflow_array *array;
    ffl_scan *scans;
    int64_t pre_ring;
    int64_t delay;
    int64_t first_kernel;
    bool is_complex;
} ffl_filter_part;

typedef struct builder {
    ffl_filter *filter;
    const fftflow_stream *in;
    const ffl_runtime *runtime;
    bool told_of_resampling;
    double peak_squared;
    const ffl_filter_part *peak_part;
    int64_t peak_channel;
    double energy; /* of the output being routed */
    bool needs_values;
} builder;

/* The levels stay those of the filter as it came, so that normalising is the same at any rate. */
static fftflow_status resample_part(builder *build, ffl_filter_part *part,
                                    const fftflow_array_info *taps)
{
    const int64_t channels = ffl_array_columns(taps);

    FFL_TRY(ffl_resample_filter(taps, build->in->rate, &part->array, &part->pre_ring));

    ffl_scan *scans = calloc((size_t)channels, sizeof *scans);
    if (!scans)
        return FFL_OUT_OF_MEMORY();

    const fftflow_status status =
        ffl_scan_filter(fftflow_array_get_info(part->array), build->runtime->workers, scans);
    for (int64_t i = 0; i < channels; i++) {
        part->scans[i].length = scans[i].length;
        part->scans[i].peak_position = scans[i].peak_position;
    }
    free(scans);
    if (!build->told_of_resampling)
        ffl_notify(&build->runtime->listener, FFTFLOW_INFO,
                   "%s: resampled the filter from %.10g Hz to the stream's %.10g Hz", taps->name,
                   taps->rate, build->in->rate);
    build->told_of_resampling = true;
    return status;
}

static void add_kernels(ffl_filter *filter, ffl_filter_part *part)
{
    const fftflow_array_info *taps = fftflow_array_get_info(part->array);
    const int64_t channels = ffl_array_columns(taps);
    const int64_t outputs = ffl_max(1, (int64_t)taps->shape[2]);

    part->first_kernel = filter->kernel_count;
    part->is_complex = taps->is_complex;
    for (int64_t channel = 0; channel < channels; channel++) {
        for (int i = 0; i < (taps->is_complex ? COMPLEX_KERNELS : 1); i++) {
            const int64_t column = channel / outputs * ffl_array_stride(taps, 1) +
                                   channel % outputs * ffl_array_stride(taps, 2) + (i > 0);
            filter->kernels[filter->kernel_count++] = (ffl_kernel){
                .taps = (const char *)taps->data + column * ffl_format_size(taps->format),
                .format = taps->format,
                .stride = ffl_array_stride(taps, 0),
                .sign = i == 2 ? -1 : 1,
                .begin = part->delay - part->pre_ring,
                .end = part->delay + part->scans[channel].length - part->pre_ring,
            };
        }
    }
    filter->length =
        ffl_max(filter->length, part->delay + (int64_t)taps->shape[0] - part->pre_ring);
    filter->pre_ring = ffl_max(filter->pre_ring, part->pre_ring);
}

/* Every tap is taken to sound. */
static void leave_on_device(ffl_filter *filter, ffl_filter_part *part,
                            const fftflow_array_info *taps)
{
    filter->on_device = (ffl_filter_shape){(int64_t)taps->shape[0], ffl_array_columns(taps),
                                           taps->is_complex ? 2 : 1};
    filter->cuda_stream = taps->cuda_stream;
    for (int64_t i = 0; i < filter->on_device.channels; i++)
        part->scans[i].length = filter->on_device.taps;
}

static fftflow_status add_part(builder *build, ffl_filter_part *part, fftflow_array *array)
{
    if (!array)
        return FFTFLOW_OK;

    const fftflow_array_info *taps = fftflow_array_get_info(array);
    const bool resamples = ffl_is_at_another_rate(taps, build->in->rate);
    if (taps->on_device && (resamples || build->needs_values))
        FFL_TRY(ffl_download_array(build->runtime, taps, &part->given));
    else
        part->given = fftflow_array_ref(array);
    taps = fftflow_array_get_info(part->given);
    part->scans = calloc((size_t)ffl_array_columns(taps), sizeof *part->scans);
    if (!part->scans)
        return FFL_OUT_OF_MEMORY();
    if (taps->on_device)
        leave_on_device(build->filter, part, taps);
    else
        FFL_TRY(ffl_scan_filter(taps, build->runtime->workers, part->scans));
    if (resamples)
        FFL_TRY(resample_part(build, part, taps));
    else
        part->array = fftflow_array_ref(part->given);
    add_kernels(build->filter, part);
    return FFTFLOW_OK;
}

static void add_route(ffl_filter *filter, int64_t input, int64_t output, int64_t kernel)
{
    filter->routes[filter->route_count++] =
        (ffl_route){(int32_t)input, (int32_t)output, (int32_t)kernel};
}

/* Adds what a path gives to one row of its output. */
static void add_path(builder *build, const ffl_filter_part *part, int64_t channel, int64_t input,
                     int64_t row)
{
    if (channel < 0 || !part->scans || part->scans[channel].length == 0)
        return;

    const ffl_scan *scan = &part->scans[channel];
    const int64_t kernel = part->first_kernel + channel * (part->is_complex ? COMPLEX_KERNELS : 1);
    const int64_t is_q = build->filter->gives_iq ? row % 2 : 0;

    if (build->in->iq) {
        add_route(build->filter, 2 * input + is_q, row, kernel);
        if (part->is_complex)
            add_route(build->filter, 2 * input + 1 - is_q, row, kernel + (is_q ? 1 : 2));
    } else if (part->is_complex || !is_q) {
        add_route(build->filter, input, row, kernel + is_q);
    }
    build->energy += scan->energy;
    if (scan->peak_squared > build->peak_squared) {
        build->peak_squared = scan->peak_squared;
        build->peak_part = part;
        build->peak_channel = channel;
    }
}

static int64_t find_peak_position(const builder *build)
{
    const ffl_filter_part *part = build->peak_part;
    const fftflow_array_info *taps = fftflow_array_get_info(part->given);
    const double centre = ffl_scan_centre(taps, build->peak_channel);

    if (centre < 0)
        return ffl_max(0, part->scans[build->peak_channel].peak_position - part->pre_ring);
    /* A centre between two taps counts as the earlier, as in SciPy's mode="same". */
    return (int64_t)(centre * (part->array == part->given ? 1 : build->in->rate / taps->rate) +
                     0.499);
}

static int64_t find_latest_arrival(const builder *build)
{
    const ffl_filter *filter = build->filter;
    int64_t latest = 0;

    for (const ffl_filter_part *part = filter->parts; part < filter->parts + filter->part_count;
         part++) {
        const int64_t channels =
            part->array ? ffl_array_columns(fftflow_array_get_info(part->array)) : 0;

        for (const ffl_scan *scan = part->scans; scan && scan < part->scans + channels; scan++) {
            if (scan->peak_squared * (double)scan->length > ARRIVAL_POWER * scan->energy &&
                scan->peak_squared > FAINTEST_ARRIVAL * build->peak_squared)
                latest = ffl_max(latest, part->delay + scan->peak_position - part->pre_ring);
        }
    }
    return latest;
}

/* `*next` is the first single path that does not go to an earlier output. */
static void route_row(builder *build, const ffl_routing *routing, int64_t row, int64_t *next)
{
    const ffl_filter_part *parts = build->filter->parts;
    const int64_t output = build->filter->gives_iq ? row / 2 : row;
    const bool is_plain = !routing->is_matrix && routing->single_count == 0;

    while (*next < routing->single_count && routing->singles[*next].output < output)
        ++*next;

    int64_t single = *next;
    for (int64_t input = is_plain ? output : 0; input < (is_plain ? output + 1 : routing->inputs);
         input++) {
        if (single < routing->single_count && routing->singles[single].output == output &&
            routing->singles[single].input == input)
            add_path(build, &parts[1 + single++], 0, input, row);
        else
            add_path(build, &parts[0], ffl_routing_channel(routing, input, output), input, row);
    }
}

static fftflow_status route_and_normalize(builder *build, const fftflow_stage *stage,
                                          const ffl_routing *routing)
{
    const int mode = (int)stage->numbers[CONVOLVE_NORMALIZE];
    double most_energy = 0;
    int64_t next = 0;

    for (int64_t row = 0; row < build->filter->output_rows; row++) {
        build->energy = 0;
        route_row(build, routing, row, &next);
        most_energy = fmax(most_energy, build->energy);
    }
    build->filter->on_device.output_rows = build->filter->output_rows;
    build->filter->on_device.routes = build->filter->route_count;
    build->filter->latest_arrival = find_latest_arrival(build);
    if (build->peak_part)
        build->filter->peak_position = build->peak_part->delay + find_peak_position(build);
    if (build->runtime->precision == FFTFLOW_F32 && sqrt(build->peak_squared) > FLT_MAX)
        return FFL_FAIL(FFTFLOW_ERROR_DATA, "a tap of %g is too large for f32 arithmetic",
                        sqrt(build->peak_squared));
    if (mode == NORMALIZE_NONE || routing->is_identity || most_energy == 0)
        return FFTFLOW_OK;
    build->filter->scale = 1 / sqrt(mode == NORMALIZE_PEAK ? build->peak_squared : most_energy);
    ffl_notify(&build->runtime->listener, FFTFLOW_INFO, "normalized the filter's %s by %+.2f dB",
               ffl_convolve_params[CONVOLVE_NORMALIZE].choices[mode],
               20 * log10(build->filter->scale));
    return FFTFLOW_OK;
}

/* A unit impulse at the removed delay, so that the first real filter fades in from the input. */
static fftflow_status add_impulse(builder *build, ffl_filter_part *part, int64_t position)
{
    const fftflow_array_info info = {.format = FFTFLOW_F32, .shape = {(uint64_t)position + 1}};
    float *taps = calloc((size_t)position + 1, sizeof *taps);
    fftflow_array *impulse = NULL;

    if (!taps)
        return FFL_OUT_OF_MEMORY();
    taps[position] = 1;
    FFL_TRY(ffl_array_adopt(&info, taps, &impulse));

    const fftflow_status status = add_part(build, part, impulse);
    fftflow_array_unref(impulse);
    return status;
}

/* Routes for stereo would otherwise drop a film's speech with no word. */
static void warn_of_unused_inputs(const fftflow_array *routes, const ffl_routing *routing,
                                  const ffl_runtime *runtime)
{
    int32_t highest = 0;

    for (int64_t i = 0; i < routing->single_count; i++)
        highest = (int32_t)ffl_max(highest, routing->singles[i].input + 1);
    if (highest < routing->inputs)
        ffl_notify(&runtime->listener, FFTFLOW_WARNING,
                   "%s: the input has %" PRId64 " channels, and those after %d have no route",
                   fftflow_array_get_info(routes)->name, routing->inputs, highest);
}

fftflow_status ffl_filter_make(ffl_filter *filter, const fftflow_stage *stage,
                               const fftflow_stream *in, const ffl_runtime *runtime)
{
    const int64_t width = in->iq ? 2 : 1;
    builder build = {filter, in, runtime};
    ffl_routing routing;

    *filter = (ffl_filter){.length = 1, .scale = 1};
    FFL_TRY(ffl_routing_find(stage, in, &routing));

    const int64_t out_width = routing.gives_iq ? 2 : 1;
    filter->gives_iq = routing.gives_iq;
    filter->input_rows = routing.inputs * width;
    filter->output_rows = routing.outputs * out_width;
    filter->parts = calloc((size_t)(1 + routing.single_count), sizeof *filter->parts);
    filter->kernels = calloc((size_t)(routing.paths * (routing.gives_iq ? COMPLEX_KERNELS : 1)),
                             sizeof *filter->kernels);
    filter->routes = calloc((size_t)(routing.paths * width * out_width), sizeof *filter->routes);
    if (!filter->parts || !filter->kernels || !filter->routes)
        return FFL_OUT_OF_MEMORY();
    filter->part_count = 1 + routing.single_count;
    build.needs_values = routing.single_count > 0 ||
                         stage->numbers[CONVOLVE_NORMALIZE] != NORMALIZE_NONE ||
                         stage->numbers[CONVOLVE_REMOVE_DELAY] == FFTFLOW_AUTO;
    if (routing.is_identity)
        FFL_TRY(add_impulse(&build, &filter->parts[0],
                            ffl_max(0, (int64_t)stage->numbers[CONVOLVE_REMOVE_DELAY])));
    else
        FFL_TRY(add_part(&build, &filter->parts[0], routing.array));
    for (int64_t i = 0; i < routing.single_count; i++) {
        filter->parts[1 + i].delay = routing.singles[i].delay;
        FFL_TRY(add_part(&build, &filter->parts[1 + i], routing.singles[i].taps));
    }
    if (stage->arrays[CONVOLVE_ROUTES])
        warn_of_unused_inputs(stage->arrays[CONVOLVE_ROUTES], &routing, runtime);
    return route_and_normalize(&build, stage, &routing);
}

void ffl_filter_free(ffl_filter *filter)
{
    for (int64_t i = 0; i < filter->part_count; i++) {
        fftflow_array_unref(filter->parts[i].given);
        fftflow_array_unref(filter->parts[i].array);
        free(filter->parts[i].scans);
    }
    free(filter->parts);
    free(filter->kernels);
    free(filter->routes);
    *filter = (ffl_filter){0};
}

double ffl_filter_plain_gain(const ffl_filter *filter)
{
    const ffl_kernel *kernel = filter->kernels;

    if (filter->on_device.taps > 0 || filter->length != 1 || filter->kernel_count != 1 ||
        kernel->begin != 0 || kernel->end != 1 || filter->input_rows != filter->output_rows ||
        filter->route_count != filter->output_rows)
        return 0;
    for (int64_t row = 0; row < filter->route_count; row++) {
        if (filter->routes[row].input != row || filter->routes[row].output != row)
            return 0;
    }
    return filter->scale * kernel->sign *
           (kernel->format == FFTFLOW_F32 ? *(const float *)kernel->taps
                                          : *(const double *)kernel->taps);
}
