/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "io/table/equaliser.h"

#include <math.h>
#include <stdlib.h>

#include "base/array.h"
#include "base/curve.h"
#include "base/util.h"
#include "io/ascii.h"
#include "io/table/cells.h"
#include "io/table/sample.h"

#define MOST_FILTERS 256
#define LEAST_Q 1e-3
#define MOST_Q 1e4
#define BUTTERWORTH_Q M_SQRT1_2
#define DEFAULT_SLOPE 0.9

typedef struct parser {
    fftflow_reader *reader;
    ffl_lines *lines;
    char point; /* the decimal mark, or 0 where no number shows it */
    ffl_buffer line;
    ffl_cells words;
    ffl_buffer points;
    ffl_buffer filters;
    bool has_settings;
} parser;

static const struct filter_type {
    const char *name;
    ffl_curve_kind kind;
    double q;       /* by default, or 0 */
    bool is_corner; /* with a Q or a slope, Fc is where the shelf ends, and not its middle */
} types[] = {
    {"pk", FFL_CURVE_PEAK},
    {"peq", FFL_CURVE_PEAK},
    {"modal", FFL_CURVE_PEAK},
    {"ls", FFL_CURVE_LOW_SHELF, .is_corner = true},
    {"lsc", FFL_CURVE_LOW_SHELF},
    {"lsq", FFL_CURVE_LOW_SHELF},
    {"hs", FFL_CURVE_HIGH_SHELF, .is_corner = true},
    {"hsc", FFL_CURVE_HIGH_SHELF},
    {"hsq", FFL_CURVE_HIGH_SHELF},
    {"lp", FFL_CURVE_LOW_PASS, BUTTERWORTH_Q},
    {"lpq", FFL_CURVE_LOW_PASS, BUTTERWORTH_Q},
    {"hp", FFL_CURVE_HIGH_PASS, BUTTERWORTH_Q},
    {"hpq", FFL_CURVE_HIGH_PASS, BUTTERWORTH_Q},
    {"bp", FFL_CURVE_BAND_PASS, BUTTERWORTH_Q},
    {"no", FFL_CURVE_NOTCH, 30},
};

/* Leaving one of these out would change the sound. */
static const char *const other_commands[] = {
    "channel", "convolution",        "copy",     "delay", "eval", "if",
    "include", "loudnesscorrection", "vstplugin"};

#define REFUSE(self, ...) FFL_REFUSE_LINE((self)->lines, (self)->lines->number, __VA_ARGS__)
#define WARN(self, text)                                                                           \
    FFL_READER_NOTIFY((self)->reader, FFTFLOW_WARNING, FFL_LINE_FORMAT ": " text,                  \
                      FFL_LINE_ARGUMENTS((self)->lines, (self)->lines->number))

/* What follows the colon, where the line is that command, perhaps with a number; else NULL. */
static const char *after_command(const char *line, const char *command)
{
    line += strspn(line, " \t\"");
    if (!ffl_starts_with(line, command))
        return NULL;
    line += strlen(command);
    line += strspn(line, " \t" FFL_DIGITS);
    return *line == ':' ? line + 1 : NULL;
}

static bool is_word(ffl_cell cell, const char *word)
{
    return cell.size == strlen(word) && ffl_starts_with(cell.text, word);
}

/* Gives an empty cell past the last. */
static ffl_cell next_word(parser *self)
{
    ffl_cell cell;

    while (ffl_cells_next(&self->words, &cell)) {
        if (cell.size > 0)
            return cell;
    }
    return (ffl_cell){""};
}

static bool takes_word(parser *self, const char *word)
{
    const ffl_cells before = self->words;

    if (is_word(next_word(self), word))
        return true;
    self->words = before;
    return false;
}

/* Gives a copy with plain spaces, except where a no-break one groups a number's thousands. */
static fftflow_status next_line(parser *self, const char **line)
{
    FFL_TRY(ffl_lines_next(self->lines, line));
    self->line.size = 0;
    FFL_TRY(ffl_buffer_append(&self->line, *line, strlen(*line) + 1));

    char *copy = (char *)self->line.data;
    for (char *at = copy; (at = strstr(at, "\xc2\xa0")); at += 2) {
        if (at == copy || !ffl_is_digit(at[-1]) || strspn(at + 2, FFL_DIGITS) != 3)
            at[0] = at[1] = ' ';
    }
    *line = copy;
    return FFTFLOW_OK;
}

/* `text` is the rest of that copy. Its punctuation becomes blanks. */
static void start_words(parser *self, const char *text)
{
    char *at = (char *)self->line.data + (text - (const char *)self->line.data);

    at[strcspn(at, "#")] = '\0';
    for (; *at; at++) {
        if (*at == ';' || *at == '"' || (*at == ',' && !ffl_is_digit(at[1])))
            *at = ' ';
    }
    self->words = (ffl_cells){text, ' '};
}

/* Takes the unit off the cell's end, or else from the word after it. */
static bool takes_unit(parser *self, ffl_cell *cell, const char *unit)
{
    const size_t size = strlen(unit);

    if (cell->size <= size || !ffl_starts_with(cell->text + cell->size - size, unit))
        return takes_word(self, unit);
    cell->size -= size;
    return true;
}

/* `unit` may follow it, and may be NULL. */
static fftflow_status read_number(parser *self, const char *what, const char *unit, double *value)
{
    ffl_cell cell = next_word(self);
    const bool is_kilo = unit && strcmp(unit, "hz") == 0 && takes_unit(self, &cell, "khz");
    char shown[FFL_SHOWN_SIZE];
    double parts[2];

    if (unit && !is_kilo)
        takes_unit(self, &cell, unit);

    const ffl_mark mark = ffl_cell_mark(cell);
    const bool has_comma = memchr(cell.text, ',', cell.size);
    if (mark == FFL_MARK_EITHER && has_comma && !self->point)
        return REFUSE(self, "\"%s\" could be a fraction or thousands: write it without the comma",
                      ffl_cell_show(cell, shown));
    if (ffl_cell_number(
            cell,
            mark == FFL_MARK_COMMA || (mark == FFL_MARK_EITHER && self->point == ',') ? ',' : '.',
            parts) != 1 ||
        !isfinite(parts[0]))
        return REFUSE(self, "%s must be a number, not \"%s\"", what, ffl_cell_show(cell, shown));
    *value = parts[0] * (is_kilo ? 1000 : 1);
    return FFTFLOW_OK;
}

static fftflow_status read_gain(parser *self, double *decibels)
{
    FFL_TRY(read_number(self, "the gain", "db", decibels));
    if (fabs(*decibels) > FFL_CURVE_MOST_DECIBELS)
        return REFUSE(self, "the gain must be within %d dB, not %g", FFL_CURVE_MOST_DECIBELS,
                      *decibels);
    return FFTFLOW_OK;
}

static bool has_word(const parser *self)
{
    return self->words.at && self->words.at[strspn(self->words.at, " \t")];
}

static fftflow_status add_filter(parser *self, const ffl_curve_row *row)
{
    if (self->filters.size == MOST_FILTERS * sizeof *row)
        return REFUSE(self, "there may be at most %d filters", MOST_FILTERS);
    return ffl_buffer_append(&self->filters, row, sizeof *row);
}

static fftflow_status read_preamp(parser *self)
{
    ffl_curve_row row = {FFL_CURVE_GAIN};

    FFL_TRY(read_gain(self, &row.decibels));
    return has_word(self) ? REFUSE(self, "Preamp takes one gain") : add_filter(self, &row);
}

static fftflow_status read_points(parser *self)
{
    for (double before = 0; has_word(self);) {
        ffl_curve_row row = {FFL_CURVE_POINT};

        FFL_TRY(read_number(self, "a frequency", "hz", &row.hz));
        FFL_TRY(read_gain(self, &row.decibels));
        if (self->points.size > 0)
            before = ((const ffl_curve_row *)(self->points.data + self->points.size))[-1].hz;
        if (row.hz < before)
            return REFUSE(self, "the frequencies must rise, but %.10g Hz follows %.10g Hz", row.hz,
                          before);
        FFL_TRY(ffl_buffer_append(&self->points, &row, sizeof row));
    }
    return FFTFLOW_OK;
}

/* A slope is a share of 12 dB an octave, and is 0 where none was given. */
static void settle_shelf(const struct filter_type *type, double slope, ffl_curve_row *row)
{
    const double a = pow(10, row->decibels / 40);
    const bool is_corner = type->is_corner && (row->q > 0 || slope > 0);

    if (row->q > 0)
        slope = 1 / ((1 / (row->q * row->q) - 2) / (a + 1 / a) + 1);
    else if (slope == 0)
        slope = DEFAULT_SLOPE;
    row->q = 1 / sqrt((a + 1 / a) * (1 / slope - 1) + 2);
    if (is_corner)
        row->hz *= pow(10, (type->kind == FFL_CURVE_LOW_SHELF ? 1 : -1) * fabs(row->decibels) / 80 /
                               slope);
}

static fftflow_status read_values(parser *self, ffl_curve_row *row)
{
    char shown[FFL_SHOWN_SIZE];

    while (has_word(self)) {
        if (takes_word(self, "fc")) {
            FFL_TRY(read_number(self, "Fc", "hz", &row->hz));
        } else if (takes_word(self, "gain")) {
            FFL_TRY(read_gain(self, &row->decibels));
        } else if (takes_word(self, "q")) {
            FFL_TRY(read_number(self, "Q", NULL, &row->q));
            if (row->q <= 0)
                return REFUSE(self, "Q must be above 0");
        } else if (takes_word(self, "bw") && takes_word(self, "oct")) {
            FFL_TRY(read_number(self, "the bandwidth", NULL, &row->octaves));
        } else if (takes_word(self, "t60")) {
            break; /* REW's note on a modal filter */
        } else {
            return REFUSE(self, "\"%s\" is not Fc, Gain, Q or BW Oct",
                          ffl_cell_show(next_word(self), shown));
        }
    }
    return FFTFLOW_OK;
}

static fftflow_status read_biquad(parser *self, const struct filter_type *type)
{
    const bool is_shelf = type->kind == FFL_CURVE_LOW_SHELF || type->kind == FFL_CURVE_HIGH_SHELF;
    ffl_curve_row row = {type->kind, .decibels = type->q == 0 ? NAN : 0};
    double slope = 0;

    if (is_shelf && has_word(self) && ffl_starts_like_number(self->words.at))
        FFL_TRY(read_number(self, "the slope", "db", &slope));
    FFL_TRY(read_values(self, &row));
    if (isnan(row.decibels))
        return REFUSE(self, "this filter needs a Gain");
    if (is_shelf)
        settle_shelf(type, slope / 12, &row);
    if (row.q == 0 && row.octaves == 0)
        row.q = type->q;
    if (!(row.hz > 0 && isfinite(row.hz)))
        return REFUSE(self, "this filter needs an Fc above 0 Hz");
    if (!(row.q >= LEAST_Q && row.q <= MOST_Q) && !(row.q == 0 && row.octaves >= 1 / MOST_Q))
        return REFUSE(self, "this filter needs a Q from %g to %g, or a bandwidth or slope to match",
                      LEAST_Q, MOST_Q);
    return add_filter(self, &row);
}

static fftflow_status read_filter(parser *self)
{
    char shown[FFL_SHOWN_SIZE];

    if (takes_word(self, "off"))
        return FFTFLOW_OK;
    if (!takes_word(self, "on"))
        return REFUSE(self, "a filter must be ON or OFF");
    if (takes_word(self, "none"))
        return FFTFLOW_OK;
    if (takes_word(self, "ap")) {
        WARN(self, "an all-pass filter is left out, since a curve has no phase");
        return FFTFLOW_OK;
    }
    for (size_t i = 0; i < FFL_COUNT(types); i++) {
        if (takes_word(self, types[i].name))
            return read_biquad(self, &types[i]);
    }
    return REFUSE(self,
                  "the filter's type, \"%s\", is none of PK, LS, LSC, HS, HSC, LP, HP, BP or NO",
                  ffl_cell_show(next_word(self), shown));
}

/* As "Preamp -6" or "Premap: -6 dB": one word and a number, which is a command's or in dB. */
static bool is_mistyped_command(const char *line)
{
    line += strspn(line, " \t\"");

    const char *value = line + strcspn(line, " \t:=");
    value += strspn(value, " \t:=");

    const char *unit = value + strspn(value, FFL_DIGITS "+-., ");
    return ffl_starts_like_number(value) &&
           (ffl_starts_with(line, "preamp") || ffl_starts_with(line, "graphiceq") ||
            (ffl_starts_with(unit, "db") && ffl_line_is_empty(unit + 2) &&
             !after_command(line, "notes")));
}

static bool lacks_colon(const char *line)
{
    return ffl_starts_with(line + strspn(line, " \t\""), "preamp") && is_mistyped_command(line);
}

/* A title and notes may stand above the settings, as in REW's files. */
static fftflow_status read_other(parser *self, const char *line)
{
    const char *channels = after_command(line, "channel");

    if (channels && ffl_find_phrase(channels, "all"))
        return FFTFLOW_OK;
    for (size_t i = 0; i < FFL_COUNT(other_commands); i++) {
        if (after_command(line, other_commands[i]))
            return REFUSE(self, "a curve is one response for every channel, made of Preamp, Filter "
                                "and GraphicEQ lines alone");
    }
    if (lacks_colon(line))
        return REFUSE(self, "this needs a colon, as in \"Preamp: -6 dB\"");
    if (self->has_settings && after_command(line, "device"))
        return REFUSE(self, "this starts the settings of another device: give each a file");
    if (ffl_find_phrase(line, " fc ") && ffl_find_phrase(line, "on "))
        return REFUSE(self, "a filter's line must start as \"Filter 1:\" does");
    if (self->has_settings || is_mistyped_command(line))
        WARN(self, "this is no Preamp, Filter or GraphicEQ line, and is left out");
    return FFTFLOW_OK;
}

static fftflow_status read_line(parser *self, const char *line)
{
    const char *preamp = after_command(line, "preamp");
    const char *filter = after_command(line, "filter");
    const char *points = after_command(line, "graphiceq");
    const bool goes_on = self->points.size > 0 && ffl_starts_like_number(line);

    if (!preamp && !filter && !points && !goes_on)
        return read_other(self, line);
    if (points && self->points.size > 0)
        return REFUSE(self, "there may be only one GraphicEQ");
    self->has_settings = true;
    start_words(self, preamp ? preamp : filter ? filter : points ? points : line);
    return preamp ? read_preamp(self) : filter ? read_filter(self) : read_points(self);
}

/* Finds whether there are settings, and the decimal mark, which "Fc 1,000 Hz" does not show. */
static fftflow_status survey(parser *self, bool *is_equaliser)
{
    const char *line = NULL;
    fftflow_status status;

    while ((status = next_line(self, &line)) == FFTFLOW_OK &&
           (*is_equaliser || self->lines->number < FFL_SAMPLE_LINES)) {
        const char *filter = after_command(line, "filter");

        *is_equaliser |= lacks_colon(line);
        if (!after_command(line, "preamp") && !after_command(line, "graphiceq") &&
            !(filter && (ffl_find_phrase(filter, "on") || ffl_find_phrase(filter, "off"))))
            continue;
        *is_equaliser = true;
        start_words(self, strchr(line, ':') + 1);
        while (!self->point && has_word(self)) {
            const ffl_mark mark = ffl_cell_mark(next_word(self));

            self->point = (char)(mark == FFL_MARK_POINT ? '.' : mark == FFL_MARK_COMMA ? ',' : 0);
        }
    }
    return status < FFTFLOW_OK ? status : FFTFLOW_OK;
}

static fftflow_status load(parser *self)
{
    const ffl_curve_row level = {FFL_CURVE_GAIN};
    const char *line = NULL;
    bool is_equaliser = false;
    fftflow_status status;

    FFL_TRY(survey(self, &is_equaliser));
    if (!is_equaliser)
        return FFTFLOW_OK;
    FFL_TRY(ffl_lines_rewind(self->lines));
    while ((status = next_line(self, &line)) == FFTFLOW_OK) {
        if (ffl_line_has_content(line))
            FFL_TRY(read_line(self, line));
    }
    if (status != FFTFLOW_END)
        return status;
    if (self->filters.size > 0)
        FFL_TRY(ffl_buffer_append(&self->points, self->filters.data, self->filters.size));
    if (self->points.size == 0) {
        FFL_READER_NOTIFY(self->reader, FFTFLOW_WARNING, "no filter is on, so the curve is level");
        FFL_TRY(ffl_buffer_append(&self->points, &level, sizeof level));
    }

    fftflow_array_info info =
        ffl_curve_info((int64_t)(self->points.size / sizeof level), self->reader->input->name);
    info.data = self->points.data;
    return fftflow_array_new(&info, &self->reader->whole);
}

fftflow_status ffl_load_equaliser(fftflow_reader *reader, ffl_lines *lines)
{
    parser self = {reader, lines};
    const fftflow_status status = load(&self);

    ffl_buffer_clear(&self.line);
    ffl_buffer_clear(&self.points);
    ffl_buffer_clear(&self.filters);
    return status;
}
