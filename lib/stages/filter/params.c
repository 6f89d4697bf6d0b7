/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "stages/filter/params.h"

#include <inttypes.h>
#include <math.h>

#include "base/array.h"
#include "design/correction.h"
#include "design/octaves.h"
#include "design/sampling.h"
#include "stages/convolve/params.h"

#define DEFAULT_WIDTH_SHARE 0.1
/* Its design takes 16 times as many values, twice over. */
#define MOST_MINIMUM_PHASE_TAPS (1 << 20)

enum {
    PHASE_LINEAR,
    PHASE_MINIMUM,
    PHASE_AUTO
};

static const char *const phase_names[] = {"linear", "minimum", "auto", NULL};

const fftflow_param ffl_filter_params[FILTER_PARAM_COUNT] = {
    [FILTER_LOWPASS] = {"lowpass", "HZ", "Pass the frequencies up to this; 0 leaves it unset",
                        FFTFLOW_PARAM_REAL, .maximum = 1e12},
    [FILTER_HIGHPASS] = {"highpass", "HZ", "Pass the frequencies from this on; 0 leaves it unset",
                         FFTFLOW_PARAM_REAL, .maximum = 1e12},
    [FILTER_STOP] = {"stop", "LO,HI", "Stop the frequencies between these; more pairs may follow",
                     FFTFLOW_PARAM_LIST},
    [FILTER_WIDTH] = {"width", "HZ",
                      "From a pass band to a stop band; 0 is a tenth of the lowest frequency named",
                      FFTFLOW_PARAM_REAL, .maximum = 1e12},
    [FILTER_ATTENUATION] = {"attenuation", "DB", "How far down the stop bands are",
                            FFTFLOW_PARAM_REAL, .minimum = 20, .maximum = 180, .initial = 100},
    [FILTER_PHASE] =
        {"phase", "KIND",
         "Keep the waveform's shape and timing (linear), or have the least latency (minimum); "
         "auto is minimum with invert, and else linear",
         FFTFLOW_PARAM_CHOICE, .maximum = PHASE_AUTO, .initial = PHASE_AUTO,
         .choices = phase_names},
    [FILTER_GAIN] = {"gain", "DB", "What to add at every frequency", FFTFLOW_PARAM_REAL,
                     .minimum = -200, .maximum = 200},
    [FILTER_CURVE] =
        {"curve", "FILE",
         "A frequency response to follow, or the target of invert: a table of Hz and dB, "
         "or Equalizer APO's settings",
         FFTFLOW_PARAM_FILE},
    [FILTER_TAPS] = {"taps", "N",
                     "The length for curve or invert; 0 takes what follows them to 0.1 dB",
                     FFTFLOW_PARAM_INTEGER, .maximum = FFL_MAX_CURVE_TAPS},
    [FILTER_INVERT] = {"invert", "FILE",
                       "A measured impulse response or frequency response to correct",
                       FFTFLOW_PARAM_FILE},
    [FILTER_SMOOTHING] = {"smoothing", "N", "Smooth what invert measures over 1/N of an octave",
                          FFTFLOW_PARAM_REAL, .minimum = 1, .maximum = 96, .initial = 6},
    [FILTER_BOOST] = {"boost", "DB", "The most that invert raises any frequency by",
                      FFTFLOW_PARAM_REAL, .maximum = 100, .initial = 10},
    [FILTER_BAND] = {"band", "LO,HI", "The frequencies that invert corrects; by default 20,20000",
                     FFTFLOW_PARAM_LIST},
};

static int64_t stop_edges(const fftflow_stage *stage)
{
    const fftflow_array *list = stage->arrays[FILTER_STOP];

    return list ? ffl_array_values(fftflow_array_get_info(list)) : 0;
}

static double stop_edge(const fftflow_stage *stage, int64_t index)
{
    return ffl_array_value(fftflow_array_get_info(stage->arrays[FILTER_STOP]), index);
}

/* What the named frequencies leave for a transition. */
typedef struct room {
    double nyquist;
    double lowest;
    double most_width;
} room;

/* `is_upper` says that the edge's transition lies above it. */
static fftflow_status add_edge(room *found, const char *name, double edge, bool is_upper)
{
    if (edge >= found->nyquist)
        return FFL_FAIL(FFTFLOW_ERROR_DATA,
                        "%s is %.10g Hz, but a signal at %.10g Hz holds only frequencies below "
                        "%.10g Hz, its Nyquist frequency",
                        name, edge, 2 * found->nyquist, found->nyquist);
    if (edge > 0) {
        found->lowest = fmin(found->lowest, edge);
        found->most_width = fmin(found->most_width, is_upper ? found->nyquist - edge : edge);
    }
    return FFTFLOW_OK;
}

static fftflow_status add_stop_edges(const fftflow_stage *stage, room *found)
{
    const int64_t edges = stop_edges(stage);

    if (edges % 2 != 0 || edges / 2 > FFL_MAX_STOP_BANDS)
        return FFL_FAIL(FFTFLOW_ERROR_INVALID,
                        "stop takes up to %d pairs of frequencies, as in 49,51, not %" PRId64
                        " number%s",
                        FFL_MAX_STOP_BANDS, edges, ffl_plural(edges));
    for (int64_t i = 0; i < edges; i += 2) {
        const double low = stop_edge(stage, i);
        const double high = stop_edge(stage, i + 1);

        if (!(low > 0 && low <= high))
            return FFL_FAIL(FFTFLOW_ERROR_INVALID,
                            "a stop band must rise from above 0 Hz, not go from %.10g to %.10g Hz",
                            low, high);
        FFL_TRY(add_edge(found, "the top of the stop band", high, true));
        FFL_TRY(add_edge(found, "the bottom of the stop band", low, false));
    }
    return FFTFLOW_OK;
}

/* A transition that would pass 0 Hz or the Nyquist frequency is narrowed to end there. */
static fftflow_status find_width(const fftflow_stage *stage, double rate, double *width)
{
    const double asked = stage->numbers[FILTER_WIDTH];
    room found = {rate / 2, INFINITY, INFINITY};

    FFL_TRY(add_edge(&found, "lowpass", stage->numbers[FILTER_LOWPASS], true));
    FFL_TRY(add_edge(&found, "highpass", stage->numbers[FILTER_HIGHPASS], false));
    FFL_TRY(add_stop_edges(stage, &found));
    if (isinf(found.lowest) && !ffl_filter_has_curve(stage))
        return FFL_FAIL(FFTFLOW_ERROR_INVALID,
                        "the filter has no band: set lowpass, highpass, stop, curve or invert");
    if (isinf(found.lowest))
        return FFTFLOW_OK;
    *width = fmin(asked > 0 ? asked : DEFAULT_WIDTH_SHARE * found.lowest, found.most_width);
    return FFTFLOW_OK;
}

double ffl_response_length(const ffl_response *response, double rate)
{
    return 2 * ceil(ffl_bands_radius(&response->bands) * rate);
}

static fftflow_status find_bands(const fftflow_stage *stage, double rate, ffl_response *response)
{
    const double lowpass = stage->numbers[FILTER_LOWPASS];
    const double highpass = stage->numbers[FILTER_HIGHPASS];
    double width = 0;

    FFL_TRY(find_width(stage, rate, &width));
    if (width == 0)
        return FFTFLOW_OK;
    if (lowpass > 0 && highpass > lowpass)
        return FFL_FAIL(FFTFLOW_ERROR_INVALID,
                        "highpass, %.10g Hz, is above lowpass, %.10g Hz, so nothing would pass; to "
                        "take out the band between them, use stop",
                        highpass, lowpass);
    response->bands = (ffl_bands){
        {highpass > 0 ? highpass - width / 2 : 0, lowpass > 0 ? lowpass + width / 2 : INFINITY},
        2,
        width,
        stage->numbers[FILTER_ATTENUATION]};
    for (int64_t i = 0; i < stop_edges(stage); i += 2)
        ffl_bands_stop(&response->bands, stop_edge(stage, i) - width / 2,
                       stop_edge(stage, i + 1) + width / 2);
    if (response->bands.count == 0)
        return FFL_FAIL(FFTFLOW_ERROR_INVALID,
                        "the stop bands cover all that the filter would pass");

    const double length = ffl_response_length(response, rate);
    const int limit = response->is_minimum_phase ? MOST_MINIMUM_PHASE_TAPS : FFL_MAX_TAPS;
    if (!(length <= limit))
        return FFL_FAIL(
            FFTFLOW_ERROR_INVALID,
            "a width of %.10g Hz at a rate of %.10g Hz needs %.10g taps, and the limit is "
            "%d; set a larger width, or resample first",
            width, rate, length, limit);
    return FFTFLOW_OK;
}

static fftflow_status find_corrected(const fftflow_stage *stage, double rate, double band[2])
{
    const fftflow_array_info *given = fftflow_array_get_info(stage->arrays[FILTER_BAND]);

    band[0] = ffl_lowest_frequency(rate);
    band[1] = 1000 * band[0];
    if (!given)
        return FFTFLOW_OK;
    for (int64_t i = 0; i < 2; i++)
        band[i] = ffl_array_values(given) == 2 ? ffl_array_value(given, i) : NAN;
    if (!(band[0] >= 0 && band[0] < band[1]))
        return FFL_FAIL(FFTFLOW_ERROR_INVALID,
                        "band takes a low frequency and a higher one, as in 20,500");
    return FFTFLOW_OK;
}

static bool is_set(const fftflow_stage *stage, int param)
{
    return stage->arrays[param] || stage->numbers[param] != ffl_filter_params[param].initial;
}

fftflow_status ffl_response_of(const fftflow_stage *stage, double rate, ffl_response *response)
{
    const double phase = stage->numbers[FILTER_PHASE];

    *response = (ffl_response){.is_minimum_phase = phase == PHASE_AUTO
                                                       ? stage->arrays[FILTER_INVERT] != NULL
                                                       : phase == PHASE_MINIMUM};
    for (int i = FILTER_SMOOTHING; i <= FILTER_BAND && !stage->arrays[FILTER_INVERT]; i++) {
        if (is_set(stage, i))
            return FFL_FAIL(FFTFLOW_ERROR_INVALID, "%s needs invert", ffl_filter_params[i].name);
    }
    FFL_TRY(find_bands(stage, rate, response));
    if (is_set(stage, FILTER_TAPS) && response->bands.count > 0)
        return FFL_FAIL(FFTFLOW_ERROR_INVALID,
                        "taps cannot go with lowpass, highpass or stop, whose length follows from "
                        "width and attenuation");
    return find_corrected(stage, rate, response->corrected);
}

static fftflow_status check_curve(const fftflow_array_info *array)
{
    ffl_curve curve = {0};
    const fftflow_status status = ffl_curve_init(&curve, array);

    ffl_curve_free(&curve);
    return status;
}

fftflow_status ffl_filter_check_curves(const fftflow_stage *stage)
{
    const fftflow_array_info *measured = fftflow_array_get_info(stage->arrays[FILTER_INVERT]);

    if (stage->arrays[FILTER_CURVE])
        FFL_TRY(check_curve(fftflow_array_get_info(stage->arrays[FILTER_CURVE])));
    if (!measured)
        return FFTFLOW_OK;
    if (ffl_has_curve_rows(measured))
        return check_curve(measured);
    if (measured->shape[2] > 0)
        return FFL_FAIL(FFTFLOW_ERROR_DATA,
                        "%s: invert takes a response for each channel, not a matrix",
                        measured->name);
    return ffl_check_impulse_response(measured);
}

int64_t ffl_filter_channels(const fftflow_stage *stage)
{
    const fftflow_array *measured = stage->arrays[FILTER_INVERT];

    return measured ? ffl_correction_channels(fftflow_array_get_info(measured)) : 1;
}

double ffl_filter_gain(const fftflow_stage *stage)
{
    return pow(10, stage->numbers[FILTER_GAIN] / 20);
}

static fftflow_status design_one(const fftflow_stage *stage, double rate, double design_rate,
                                 ffl_taps *taps)
{
    ffl_response response;

    FFL_TRY(ffl_response_of(stage, rate, &response));
    FFL_TRY(ffl_bands_design(&response.bands, design_rate, response.is_minimum_phase, taps));

    const double gain = ffl_filter_gain(stage);
    for (int64_t i = 0; i < taps->count; i++)
        taps->values[i] *= gain;
    return FFTFLOW_OK;
}

fftflow_status ffl_design_filters(const fftflow_stage *const *stages, int64_t count, double rate,
                                  double design_rate, ffl_taps *taps)
{
    fftflow_status status = design_one(stages[0], rate, design_rate, taps);

    for (int64_t i = 1; status == FFTFLOW_OK && i < count; i++) {
        ffl_taps next = {0};

        status = design_one(stages[i], rate, design_rate, &next);
        if (status == FFTFLOW_OK)
            status = ffl_taps_convolve(taps, &next);
        ffl_taps_free(&next);
    }
    return status;
}
