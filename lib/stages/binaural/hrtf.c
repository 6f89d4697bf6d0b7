/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "stages/binaural/hrtf.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "stages/convolve/params.h"
#include "stages/convolve/resample.h"

#define HESUVI_CHANNELS 14
/* Of the measurements from one direction, this makes the farthest win. Per metre. */
#define DISTANCE_WEIGHT 1e-5
/* Responses up to this long are resampled within a few milliseconds of a new pose. */
#define QUICK_TAPS 4096

/* HeSuVi's speakers, once around from the right. A file of 7 channels is one side, for both. */
static const struct {
    double azimuth;
    int channels[FFL_EARS];
} ring[] = {
    {-150, {12, 11}}, {-90, {10, 9}}, {-30, {8, 7}}, {0, {6, 13}},
    {30, {0, 1}},     {90, {2, 3}},   {150, {4, 5}},
};

/* How a speaker is heard: through shares of two measurements, and with no filter. */
typedef struct blend {
    int64_t measurements[2];
    double shares[2];
    double direct;
} blend;

struct ffl_hrtf {
    fftflow_array *array;
    double (*positions)[3]; /* NULL for HeSuVi */
    int64_t measurement_count;
    double rate;
    fftflow_format precision;
    ffl_speaker speakers[FFL_MOST_SPEAKERS];
    int64_t speaker_count;

    /* Each measurement that has been used, at the stream's rate and in that precision. */
    ffl_pair *pairs;
    int64_t taps;
    int64_t pre_ring;

    blend blends[FFL_MOST_SPEAKERS];
    ffl_pair heard[FFL_MOST_SPEAKERS]; /* of those */
};

/* The length, rate and name of one response. */
static fftflow_array_info response_info(fftflow_array *array)
{
    const fftflow_array_info *info = fftflow_array_get_info(array);

    return (fftflow_array_info){
        .format = FFTFLOW_F64,
        .shape = {info->shape[ffl_array_get_extras(array)->positions ? 2 : 0]},
        .rate = info->rate,
        .name = info->name};
}

fftflow_status ffl_hrtf_check(fftflow_array *array, double rate, int64_t *taps)
{
    const fftflow_array_info *info = fftflow_array_get_info(array);
    const fftflow_array_info response = response_info(array);
    const int64_t channels = ffl_array_columns(info);
    const bool is_hesuvi = !info->is_complex && info->shape[2] == 0 &&
                           (channels == HESUVI_CHANNELS || channels == HESUVI_CHANNELS / 2);

    if (!is_hesuvi && !ffl_array_get_extras(array)->positions)
        return FFL_FAIL(FFTFLOW_ERROR_DATA,
                        "%s: hrtf takes a .sofa file or HeSuVi's %d channels, but this has %" PRId64
                        "%s",
                        info->name, HESUVI_CHANNELS, channels,
                        info->is_complex ? " complex ones"
                        : info->shape[2] ? " as a matrix"
                                         : "");
    return ffl_count_taps(&response, rate, 0, taps);
}

static void tell_of_choices(const ffl_hrtf *self, const fftflow_stream *stream,
                            const fftflow_listener *listener)
{
    const fftflow_array_info *info = fftflow_array_get_info(self->array);
    char names[FFL_MOST_SPEAKERS * sizeof " LFE"];
    ffl_text text = ffl_text_start(names, sizeof names);

    for (int64_t i = 0; i < self->speaker_count; i++)
        ffl_text_add(&text, " %s", self->speakers[i].name);
    if (!stream->channel_mask && stream->channels > 2)
        ffl_notify(listener, FFTFLOW_INFO, "the input names no speakers, so they are taken as%s",
                   names);
    if (ffl_is_at_another_rate(info, self->rate))
        ffl_notify(listener, FFTFLOW_INFO,
                   "%s: resampled the responses from %.10g Hz to the stream's %.10g Hz", info->name,
                   info->rate, self->rate);
}

fftflow_status ffl_hrtf_new(fftflow_array *array, const fftflow_stream *stream,
                            fftflow_format precision, const fftflow_listener *listener,
                            ffl_hrtf **hrtf)
{
    const fftflow_array_info *info = fftflow_array_get_info(array);
    ffl_hrtf *self = calloc(1, sizeof *self);

    *hrtf = self;
    if (!self)
        return FFL_OUT_OF_MEMORY();
    self->array = fftflow_array_ref(array);
    self->positions = ffl_array_get_extras(array)->positions;
    self->measurement_count = (int64_t)(self->positions ? info->shape[0] : FFL_COUNT(ring));
    self->rate = stream->rate;
    self->precision = precision;
    self->speaker_count = (int64_t)stream->channels;
    self->pairs = calloc((size_t)self->measurement_count, sizeof *self->pairs);
    if (!self->pairs)
        return FFL_OUT_OF_MEMORY();
    FFL_TRY(ffl_find_speakers(stream, self->speakers));
    /* HeSuVi has a pair for each name, wherever that speaker stood. */
    if (self->positions)
        ffl_place_lone_surrounds(self->speakers, self->speaker_count);
    else
        FFL_TRY(ffl_array_check_finite(info, "tap"));
    tell_of_choices(self, stream, listener);
    return FFTFLOW_OK;
}

static void release(ffl_pair *pair)
{
    for (int ear = 0; ear < FFL_EARS; ear++)
        fftflow_array_unref(pair->ears[ear]);
    *pair = (ffl_pair){0};
}

void ffl_hrtf_free(ffl_hrtf *hrtf)
{
    if (!hrtf)
        return;
    for (int64_t i = 0; hrtf->pairs && i < hrtf->measurement_count; i++)
        release(&hrtf->pairs[i]);
    free(hrtf->pairs);
    for (int64_t i = 0; i < hrtf->speaker_count; i++)
        release(&hrtf->heard[i]);
    fftflow_array_unref(hrtf->array);
    free(hrtf);
}

/* Neighbours are not mixed: their delays differ, so their sum would have notches. */
static blend nearest_measurement(const ffl_hrtf *self, const double direction[3])
{
    int64_t best = 0;
    double best_score = -INFINITY;

    for (int64_t i = 0; i < self->measurement_count; i++) {
        const double *at = self->positions[i];
        const double distance = sqrt(at[0] * at[0] + at[1] * at[1] + at[2] * at[2]);
        const double cosine =
            (at[0] * direction[0] + at[1] * direction[1] + at[2] * direction[2]) / distance;
        const double score = cosine + DISTANCE_WEIGHT * distance;

        if (score > best_score) {
            best = i;
            best_score = score;
        }
    }
    return (blend){{best, best}, {1, 0}};
}

/* Seven speakers are too far apart to go by the nearest, so a sound is panned between two. */
static blend pan_on_ring(double azimuth)
{
    const int64_t count = (int64_t)FFL_COUNT(ring);
    int64_t from = count - 1;

    for (int64_t i = 0; i < count && ring[i].azimuth <= azimuth; i++)
        from = i;

    const int64_t to = (from + 1) % count;
    const double share = fmod(azimuth - ring[from].azimuth + 360, 360) /
                         fmod(ring[to].azimuth - ring[from].azimuth + 360, 360);
    return (blend){{from, to}, {1 - share, share}};
}

static blend find_blend(const ffl_hrtf *self, const ffl_speaker *speaker, ffl_pose pose)
{
    double direction[3];

    /* A measured head has little bass. HeSuVi's files are made to play it from the centre. */
    if (speaker->is_lfe)
        return self->positions ? (blend){.direct = 1} : pan_on_ring(0);
    ffl_speaker_direction(speaker, pose, direction);
    if (self->positions)
        return nearest_measurement(self, direction);
    return pan_on_ring(atan2(direction[1], direction[0]) * 180 / M_PI);
}

/* A column for each ear of each of these measurements. */
static fftflow_status gather(const ffl_hrtf *self, const int64_t *measurements, int64_t count,
                             fftflow_array **gathered)
{
    const fftflow_array_info *from = fftflow_array_get_info(self->array);
    fftflow_array_info info = response_info(self->array);
    const int64_t taps = (int64_t)info.shape[0];
    const int64_t columns = count * FFL_EARS;
    const int64_t stride = self->positions ? 1 : ffl_array_columns(from);
    double *values = calloc((size_t)(taps * columns), sizeof *values);

    if (!values)
        return FFL_OUT_OF_MEMORY();
    for (int64_t column = 0; column < columns; column++) {
        const int64_t measurement = measurements[column / FFL_EARS];
        const int64_t ear = column % FFL_EARS;
        const int64_t first = self->positions ? (measurement * FFL_EARS + ear) * taps
                                              : ring[measurement].channels[ear] % stride;

        for (int64_t tap = 0; tap < taps; tap++)
            values[tap * columns + column] = ffl_array_value(from, first + tap * stride);
    }
    info.shape[1] = (uint64_t)columns;
    return ffl_array_adopt(&info, values, gathered);
}

/* Takes `values`, even on failure. */
static fftflow_status adopt_response(const ffl_hrtf *self, void *values, fftflow_array **response)
{
    const fftflow_array_info info = {.format = self->precision,
                                     .shape = {(uint64_t)self->taps},
                                     .name = fftflow_array_get_info(self->array)->name};

    return ffl_array_adopt(&info, values, response);
}

static fftflow_status keep_pairs(ffl_hrtf *self, const int64_t *measurements, int64_t count,
                                 const fftflow_array_info *columns)
{
    const int64_t stride = count * FFL_EARS;

    self->taps = (int64_t)columns->shape[0];
    for (int64_t column = 0; column < stride; column++) {
        const double *from = (const double *)columns->data + column;
        fftflow_array **response =
            &self->pairs[measurements[column / FFL_EARS]].ears[column % FFL_EARS];

        if (*response)
            continue;

        void *values = malloc((size_t)(self->taps * ffl_format_size(self->precision)));
        if (!values)
            return FFL_OUT_OF_MEMORY();
        for (int64_t tap = 0; tap < self->taps; tap++) {
            if (self->precision == FFTFLOW_F32)
                ((float *)values)[tap] = (float)from[tap * stride];
            else
                ((double *)values)[tap] = from[tap * stride];
        }
        FFL_TRY(adopt_response(self, values, response));
    }
    return FFTFLOW_OK;
}

/* Several at once, since a resampler is slow to set up. */
static fftflow_status fetch_pairs(ffl_hrtf *self, const int64_t *measurements, int64_t count)
{
    fftflow_array *gathered = NULL;
    fftflow_array *resampled = NULL;

    FFL_TRY(gather(self, measurements, count, &gathered));

    const fftflow_array_info *info = fftflow_array_get_info(gathered);
    fftflow_status status = ffl_is_at_another_rate(info, self->rate)
                                ? ffl_resample_filter(info, self->rate, &resampled, &self->pre_ring)
                                : FFTFLOW_OK;
    if (status == FFTFLOW_OK)
        status = keep_pairs(self, measurements, count,
                            resampled ? fftflow_array_get_info(resampled) : info);
    fftflow_array_unref(resampled);
    fftflow_array_unref(gathered);
    return status;
}

static fftflow_status fetch_missing_pairs(ffl_hrtf *self, const blend *blends)
{
    int64_t missing[2 * FFL_MOST_SPEAKERS];
    int64_t count = 0;

    for (int64_t i = 0; i < 2 * self->speaker_count; i++) {
        int64_t place = 0;

        missing[count] = blends[i / 2].measurements[i % 2];
        while (missing[place] != missing[count])
            place++;
        count += place == count && !self->pairs[missing[count]].ears[FFL_EARS - 1];
    }
    return count > 0 ? fetch_pairs(self, missing, count) : FFTFLOW_OK;
}

fftflow_status ffl_hrtf_prepare_all_poses(ffl_hrtf *hrtf)
{
    const fftflow_array_info response = response_info(hrtf->array);
    int64_t group[FFL_MOST_SPEAKERS];

    if (response.shape[0] <= QUICK_TAPS || !ffl_is_at_another_rate(&response, hrtf->rate))
        return FFTFLOW_OK;
    for (int64_t first = 0; first < hrtf->measurement_count; first += FFL_MOST_SPEAKERS) {
        const int64_t count = ffl_min(FFL_MOST_SPEAKERS, hrtf->measurement_count - first);

        for (int64_t i = 0; i < count; i++)
            group[i] = first + i;
        FFL_TRY(fetch_pairs(hrtf, group, count));
    }
    return FFTFLOW_OK;
}

static fftflow_status mix_response(const ffl_hrtf *self, const blend *mix, int ear,
                                   fftflow_array **response)
{
    fftflow_array *first = self->pairs[mix->measurements[0]].ears[ear];
    const void *one = fftflow_array_get_info(first)->data;
    const void *other = fftflow_array_get_info(self->pairs[mix->measurements[1]].ears[ear])->data;
    const int64_t taps = self->taps;

    if (mix->shares[0] == 1) {
        *response = fftflow_array_ref(first);
        return FFTFLOW_OK;
    }

    void *values = malloc((size_t)(taps * ffl_format_size(self->precision)));
    if (!values)
        return FFL_OUT_OF_MEMORY();
    if (self->precision == FFTFLOW_F32) {
        const float shares[] = {(float)mix->shares[0], (float)mix->shares[1]};

        for (int64_t i = 0; i < taps; i++)
            ((float *)values)[i] =
                shares[0] * ((const float *)one)[i] + shares[1] * ((const float *)other)[i];
        ((float *)values)[self->pre_ring] += (float)mix->direct;
    } else {
        for (int64_t i = 0; i < taps; i++)
            ((double *)values)[i] = mix->shares[0] * ((const double *)one)[i] +
                                    mix->shares[1] * ((const double *)other)[i];
        ((double *)values)[self->pre_ring] += mix->direct;
    }
    return adopt_response(self, values, response);
}

static bool is_same_blend(const blend *a, const blend *b)
{
    return a->measurements[0] == b->measurements[0] && a->shares[0] == b->shares[0];
}

fftflow_status ffl_hrtf_get_pairs(ffl_hrtf *hrtf, ffl_pose pose, const ffl_pair **pairs,
                                  int64_t *delay)
{
    blend blends[FFL_MOST_SPEAKERS] = {0};

    for (int64_t i = 0; i < hrtf->speaker_count; i++)
        blends[i] = find_blend(hrtf, &hrtf->speakers[i], pose);
    FFL_TRY(fetch_missing_pairs(hrtf, blends));
    for (int64_t i = 0; i < hrtf->speaker_count; i++) {
        ffl_pair *heard = &hrtf->heard[i];

        if (!is_same_blend(&blends[i], &hrtf->blends[i]))
            release(heard);
        hrtf->blends[i] = blends[i];
        for (int ear = 0; ear < FFL_EARS; ear++) {
            if (!heard->ears[ear])
                FFL_TRY(mix_response(hrtf, &blends[i], ear, &heard->ears[ear]));
        }
    }
    *pairs = hrtf->heard;
    *delay = hrtf->pre_ring;
    return FFTFLOW_OK;
}
