/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "help.h"

#include <string.h>

#include "verbs/registry.h"

#define LINE_WIDTH 80
#define HELP_COLUMN 26

const char help_introduction[] =
    "Streams audio and sensor data through FFTs on the GPU or the CPU, in memory that does not "
    "grow with the file. The path - is standard input or output. An output file appears only when "
    "it is whole, and may have the input's own path.";

const char help_exit_status[] =
    "The exit status is 0 for success, 1 for a failed job and 2 for a wrong call.";

const char *help_operands(const struct verb *verb, size_t index)
{
    static const char *const forms[][2] = {
        [OPERANDS_NONE] = {""},
        [OPERANDS_FILES] = {" FILE..."},
        [OPERANDS_IN_OUT] = {" IN OUT", " --out-dir DIR IN..."},
        [OPERANDS_OUT] = {" OUT"},
        [OPERANDS_GRAPH_IN_OUT] = {" GRAPH IN OUT", " GRAPH --out-dir DIR IN..."},
    };

    return index < 2 ? forms[verb->operands][index] : NULL;
}

/* Goes on from `column`, and starts each line at `indent`. */
static void print_wrapped(FILE *stream, const char *text, int column, int indent)
{
    for (bool is_first = true; *text; is_first = false) {
        const int length = (int)strcspn(text, " ");

        if (is_first ? indent > 0 && column >= indent : column + 1 + length > LINE_WIDTH) {
            fputc('\n', stream);
            column = 0;
        }
        const int gap = column <= indent ? indent - column : 1;
        column += fprintf(stream, "%*s%.*s", gap, "", length, text);
        text += length + strspn(text + length, " ");
    }
    fputc('\n', stream);
}

void help_print_overview(FILE *stream)
{
    fputs("Usage: fftflow VERB [options] IN OUT\n"
          "       fftflow VERB [options] --out-dir DIR IN...\n"
          "       fftflow run [options] GRAPH IN OUT\n"
          "       fftflow VERB --help\n"
          "       fftflow --version\n\n",
          stream);
    print_wrapped(stream, help_introduction, 0, 0);
    fputs("\nVerbs:\n", stream);
    for (const struct verb *const *verb = registry_list(); *verb; verb++)
        fprintf(stream, "  %-13s%s\n", (*verb)->name, (*verb)->summary);
    fputs("\nExamples:\n", stream);
    for (const struct verb *const *verb = registry_list(); *verb; verb++)
        fprintf(stream, "  %s\n", (*verb)->examples[0].command);
    fputc('\n', stream);
    print_wrapped(stream, help_exit_status, 0, 0);
}

static void print_flags(const struct verb *verb)
{
    const struct flag_group *group = NULL;
    const struct flag_group *previous = NULL;
    char text[FLAG_TEXT_SIZE];
    struct flag each;

    for (size_t i = 0; verb_get_flag(verb, i, &each, &group); i++) {
        if (i == 0 || group != previous)
            printf("\n%s:\n", group ? group->title : "Options");
        previous = group;
        flag_describe(&each, text);
        const int column = printf("  --%s %s", each.name, each.placeholder ? each.placeholder : "");
        print_wrapped(stdout, text, column, HELP_COLUMN);
    }
}

void help_print_verb(const struct verb *verb)
{
    for (size_t i = 0; help_operands(verb, i); i++)
        printf("%-6s fftflow %s [options]%s\n", i ? "" : "Usage:", verb->name,
               help_operands(verb, i));
    printf("\n%s.\n\n", verb->summary);
    print_wrapped(stdout, verb->description, 0, 0);
    print_flags(verb);
    puts("\nExamples:");
    for (const struct example *each = verb->examples; each->command; each++)
        printf("  # %s\n  %s\n", each->purpose, each->command);
}
