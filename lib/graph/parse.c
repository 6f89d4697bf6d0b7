/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* From text to a graph. */
#include <stdlib.h>
#include <string.h>

#include "graph/settings.h"
#include "graph/syntax.h"

/* Bytes that an error shows on each side of the start of the word. */
#define EXCERPT_REACH 60

typedef struct parser {
    const char *text;
    const char *at;
    const fftflow_listener *listener;
    /* The word that was read last, which an error marks. */
    const char *word_begin;
    const char *word_end;
    /* Each has room for the whole text. */
    char *name;
    char *value;
} parser;

static void skip_blanks(parser *self)
{
    self->at += strspn(self->at, FFL_BLANKS);
}

/* Copies `length` bytes as a string, and gives its end. */
static char *take(parser *self, size_t length, char *to)
{
    memcpy(to, self->at, length);
    to[length] = '\0';
    self->at += length;
    self->word_end = self->at;
    return to + length;
}

static void read_name(parser *self)
{
    self->word_begin = self->at;
    take(self, strcspn(self->at, FFL_ENDS_VALUE "="), self->name);
}

static fftflow_status read_value(parser *self)
{
    char *end = self->value;

    self->word_begin = self->at;
    while (*self->at == '"' || *self->at == '\'') {
        const char *closing = strchr(self->at + 1, *self->at);

        if (!closing) {
            self->word_begin = self->word_end = self->at;
            return FFL_FAIL(FFTFLOW_ERROR_INVALID, "this quote is never closed");
        }
        self->at++;
        end = take(self, (size_t)(closing - self->at), end);
        self->at++;
    }
    take(self, strcspn(self->at, FFL_ENDS_VALUE), end);
    return FFTFLOW_OK;
}

static fftflow_status refuse_bare_name(const parser *self, const fftflow_stage *stage)
{
    const fftflow_param *param = NULL;
    int index = 0;

    if (ffl_find_stage_type(self->name))
        return FFL_FAIL(FFTFLOW_ERROR_INVALID, "\"%s\" is a stage, and needs a \"!\" before it",
                        self->name);
    FFL_TRY(ffl_find_param(stage, self->name, &param, &index));
    return FFL_FAIL(FFTFLOW_ERROR_INVALID, "%s needs a value: %s=%s", param->name, param->name,
                    param->type == FFTFLOW_PARAM_BOOLEAN ? "true" : param->placeholder);
}

/* `given` has a bit for each parameter that has been set. */
static fftflow_status parse_setting(parser *self, fftflow_stage *stage, uint32_t *given)
{
    const fftflow_param *param = NULL;
    int index = 0;

    read_name(self);
    skip_blanks(self);
    if (*self->at != '=')
        return refuse_bare_name(self, stage);
    FFL_TRY(ffl_find_param(stage, self->name, &param, &index));
    if (*given & 1U << index)
        return FFL_FAIL(FFTFLOW_ERROR_INVALID, "%s is set twice", param->name);
    *given |= 1U << index;

    /* "hop = 160" has a value, and "hop= window=hann" has none. */
    const bool is_spaced = self->at++ != self->word_end;
    if (is_spaced)
        skip_blanks(self);
    if (strcspn(self->at, FFL_ENDS_VALUE) == 0)
        return FFL_FAIL(FFTFLOW_ERROR_INVALID, "%s needs a value after the \"=\"", param->name);
    FFL_TRY(read_value(self));
    return fftflow_stage_set_text(stage, param->name, self->value, self->listener);
}

static fftflow_status parse_stage(parser *self, fftflow_graph *graph)
{
    fftflow_stage *stage = NULL;
    uint32_t given = 0;

    skip_blanks(self);
    read_name(self);
    if (!*self->name)
        return FFL_FAIL(FFTFLOW_ERROR_INVALID, "the name of a stage is missing");

    fftflow_status status = fftflow_stage_new(self->name, &stage);
    for (skip_blanks(self); status == FFTFLOW_OK && *self->at && *self->at != '!';
         skip_blanks(self))
        status = parse_setting(self, stage, &given);
    if (status == FFTFLOW_OK)
        status = fftflow_graph_append(graph, stage);
    fftflow_stage_free(stage);
    return status;
}

static fftflow_status parse_graph(parser *self, fftflow_graph *graph)
{
    skip_blanks(self);
    if (!*self->at)
        return FFTFLOW_OK;
    FFL_TRY(parse_stage(self, graph));
    while (*self->at++ == '!')
        FFL_TRY(parse_stage(self, graph));
    return FFTFLOW_OK;
}

static bool continues_character(char byte)
{
    return (byte & 0xc0) == 0x80;
}

/* Adds two lines to the last error: the text around the word, and a mark under the word. */
static void mark_word(const parser *self)
{
    const char *word = self->word_begin;
    const char *begin = word - ffl_min(word - self->text, EXCERPT_REACH);
    const char *end = word + strnlen(word, EXCERPT_REACH);
    char line[2 * EXCERPT_REACH + 1] = "";
    char marks[sizeof line + 1] = "";
    size_t columns = 0;

    while (begin < word && continues_character(*begin))
        begin++;
    while (end > word && continues_character(*end))
        end--;
    for (const char *at = begin; at < end; at++) {
        line[at - begin] = (unsigned char)*at < ' ' ? ' ' : *at;
        if (!continues_character(*at) && at < self->word_end)
            marks[columns++] = at < word ? ' ' : '^';
    }
    if (!strchr(marks, '^'))
        marks[columns] = '^';
    ffl_set_error("%.700s\n  %s\n  %s", fftflow_last_error(), line, marks);
}

fftflow_status fftflow_graph_parse(const char *text, const fftflow_listener *listener,
                                   fftflow_graph **graph)
{
    FFL_TRY(fftflow_graph_new(NULL, 0, graph));

    const size_t size = text ? strlen(text) + 1 : 0;
    parser self = {text, text, listener, .name = malloc(size + 1), .value = malloc(size + 1)};
    fftflow_status status = self.name && self.value ? FFTFLOW_OK : FFL_OUT_OF_MEMORY();

    if (status == FFTFLOW_OK)
        status =
            text ? parse_graph(&self, *graph) : FFL_FAIL(FFTFLOW_ERROR_INVALID, "text is NULL");
    if (status == FFTFLOW_ERROR_INVALID && text)
        mark_word(&self);
    if (status != FFTFLOW_OK) {
        fftflow_graph_free(*graph);
        *graph = NULL;
    }
    free(self.name);
    free(self.value);
    return status;
}
