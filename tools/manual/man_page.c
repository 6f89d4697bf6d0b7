/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <stdio.h>

#include "generate.h"
#include "help.h"
#include "verbs/registry.h"

static void print_escaped(const char *text)
{
    fputs("\\&", stdout);
    for (; *text; text++) {
        if (*text == '-')
            fputs("\\-", stdout);
        else if (*text == '\\')
            fputs("\\e", stdout);
        else
            putchar(*text);
    }
}

static void print_line(const char *before, const char *text, const char *after)
{
    fputs(before, stdout);
    print_escaped(text);
    puts(after);
}

static void print_flag(const struct flag *flag)
{
    char text[FLAG_TEXT_SIZE];

    fputs(".TP\n\\fB\\-\\-", stdout);
    print_escaped(flag->name);
    print_line("\\fR \\fI", flag->placeholder ? flag->placeholder : "", "\\fR");
    flag_describe(flag, text);
    print_line("", text, "");
}

static size_t count_verbs_with(const struct flag_group *group, const struct verb *const *end)
{
    size_t count = 0;

    for (const struct verb *const *each = registry_list(); *each && each != end; each++)
        for (size_t i = 0; (*each)->groups[i]; i++)
            count += (*each)->groups[i] == group;
    return count;
}

static bool is_shared(const struct flag_group *group)
{
    return group && count_verbs_with(group, NULL) > 1;
}

static void print_verb(const struct verb *verb)
{
    const struct flag_group *group = NULL;
    struct flag each;

    printf(".SS %s\n", verb->name);
    print_line("", verb->summary, ".");
    print_line("", verb->description, "");
    for (size_t i = 0; verb_get_flag(verb, i, &each, &group); i++)
        if (!is_shared(group))
            print_flag(&each);
}

static void print_shared_flags(void)
{
    for (const struct verb *const *each = registry_list(); *each; each++) {
        for (const struct flag_group *const *group = (*each)->groups; *group; group++) {
            if (!is_shared(*group) || count_verbs_with(*group, each) > 0)
                continue;
            printf(".SS %s\n", (*group)->title);
            for (const struct flag *listed = (*group)->flags; listed->name; listed++)
                print_flag(listed);
        }
    }
}

static void print_synopsis(void)
{
    for (const struct verb *const *verb = registry_list(); *verb; verb++) {
        for (size_t form = 0; help_operands(*verb, form); form++) {
            printf(".B fftflow %s\n", (*verb)->name);
            print_line("[\\fIoptions\\fR]", help_operands(*verb, form), "\n.br");
        }
    }
    puts(".B fftflow \\-\\-version");
}

static void print_examples(void)
{
    for (const struct verb *const *verb = registry_list(); *verb; verb++) {
        for (const struct example *each = (*verb)->examples; each->command; each++) {
            print_line(".TP\n", each->purpose, ":");
            print_line("\\fB", each->command, "\\fR");
        }
    }
}

void print_man_page(void)
{
    printf(".TH FFTFLOW 1 \"\" \"fftflow %s\" \"User Commands\"\n.nh\n.ad l\n", fftflow_version());
    puts(".SH NAME\nfftflow \\- FFT convolution and spectra on the GPU or the CPU\n.SH SYNOPSIS");
    print_synopsis();
    print_line(".SH DESCRIPTION\n", help_introduction, "\n.SH VERBS");
    for (const struct verb *const *verb = registry_list(); *verb; verb++)
        print_verb(*verb);
    puts(".SH OPTIONS");
    print_shared_flags();
    puts(".SH ENVIRONMENT\n.TP\n.B FFTFLOW_BACKEND\nThe default of \\fB\\-\\-backend\\fR.");
    print_line(".SH EXIT STATUS\n", help_exit_status, "\n.SH EXAMPLES");
    print_examples();
    puts(".SH SEE ALSO\n.BR gst\\-launch\\-1.0 (1)");
}
