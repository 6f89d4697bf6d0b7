/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <stdio.h>
#include <string.h>

#include "generate.h"
#include "verbs/registry.h"

/* Prints a text's first clause inside single quotes, less what a shell would take as syntax. */
static void print_hint(const char *text)
{
    for (; *text && !(strchr(";:.", text[0]) && text[1] == ' '); text++) {
        if (*text == '\'')
            fputs("'\\''", stdout);
        else if (!strchr("[]:\\$`", *text))
            putchar(*text);
    }
}

static void print_bash_values(const struct flag *flag)
{
    char choices[FLAG_TEXT_SIZE];

    if (flag->type == FLAG_SWITCH)
        return;
    printf("        --%s) ", flag->name);
    if (flag->type == FLAG_CHOICE) {
        flag_join_choices(flag, " ", choices);
        printf("offer=(-W '%s')", choices);
    } else {
        printf("offer=(%s)", flag->type == FLAG_FILE     ? "-f"
                             : flag->type == FLAG_FOLDER ? "-d"
                                                         : "-W ''");
    }
    puts(" ;;");
}

static void print_bash_verb(const struct verb *verb)
{
    struct flag each;

    printf("    %s)\n        [[ $word == -* ]] && offer=(-W '", verb->name);
    for (size_t i = 0; verb_get_flag(verb, i, &each, NULL); i++)
        printf("%s--%s", i ? " " : "", each.name);
    puts("')\n        case $before in");
    for (size_t i = 0; verb_get_flag(verb, i, &each, NULL); i++)
        print_bash_values(&each);
    puts("        esac\n        ;;");
}

void print_bash_completion(void)
{
    fputs("_fftflow() {\n"
          "    local word=$2 before=$3 offer=(-f)\n"
          "    [[ $before == = ]] && before=${COMP_WORDS[COMP_CWORD - 2]}\n"
          "    case ${COMP_WORDS[1]} in\n",
          stdout);
    for (const struct verb *const *verb = registry_list(); *verb; verb++)
        print_bash_verb(*verb);
    fputs("    esac\n    [[ $COMP_CWORD -eq 1 ]] && offer=(-W '--help --version", stdout);
    for (const struct verb *const *verb = registry_list(); *verb; verb++)
        printf(" %s", (*verb)->name);
    puts("')\n"
         "    [[ ${offer[0]} == -W ]] || compopt -o filenames 2>/dev/null\n"
         "    mapfile -t COMPREPLY < <(compgen \"${offer[@]}\" -- \"$word\")\n"
         "}\n"
         "complete -F _fftflow fftflow");
}

static void print_fish_flag(const struct verb *verb, const struct flag *flag)
{
    char choices[FLAG_TEXT_SIZE];

    printf("complete -c fftflow -n '__fish_seen_subcommand_from %s' -l %s", verb->name, flag->name);
    if (flag->type == FLAG_CHOICE) {
        flag_join_choices(flag, " ", choices);
        printf(" -x -a '%s'", choices);
    } else if (flag->type != FLAG_SWITCH) {
        fputs(flag->type == FLAG_FILE || flag->type == FLAG_FOLDER ? " -r" : " -x", stdout);
    }
    fputs(" -d '", stdout);
    print_hint(flag->help);
    puts("'");
}

void print_fish_completion(void)
{
    for (const struct verb *const *verb = registry_list(); *verb; verb++) {
        struct flag each;

        printf("complete -c fftflow -n __fish_use_subcommand -f -a %s -d '", (*verb)->name);
        print_hint((*verb)->summary);
        puts("'");
        for (size_t i = 0; verb_get_flag(*verb, i, &each, NULL); i++)
            print_fish_flag(*verb, &each);
    }
}

static void print_zsh_flag(const struct flag *flag)
{
    char choices[FLAG_TEXT_SIZE];

    printf("        '--%s[", flag->name);
    print_hint(flag->help);
    putchar(']');
    if (flag->type == FLAG_CHOICE) {
        flag_join_choices(flag, " ", choices);
        printf(":value:(%s)", choices);
    } else if (flag->type != FLAG_SWITCH) {
        printf(":value:%s", flag->type == FLAG_FILE     ? "_files"
                            : flag->type == FLAG_FOLDER ? "_files -/"
                                                        : " ");
    }
    puts("' \\");
}

void print_zsh_completion(void)
{
    puts("#compdef fftflow\nif (( CURRENT == 2 )); then\n    local verbs=(");
    for (const struct verb *const *verb = registry_list(); *verb; verb++) {
        printf("        '%s:", (*verb)->name);
        print_hint((*verb)->summary);
        puts("'");
    }
    puts("    )\n    _describe verb verbs\n    return\nfi\n"
         "shift words\n(( CURRENT-- ))\ncase $words[1] in");
    for (const struct verb *const *verb = registry_list(); *verb; verb++) {
        struct flag each;

        printf("%s)\n    _arguments \\\n", (*verb)->name);
        for (size_t i = 0; verb_get_flag(*verb, i, &each, NULL); i++)
            print_zsh_flag(&each);
        printf("        %s;;\n", (*verb)->operands != OPERANDS_NONE ? "'*:file:_files' " : "");
    }
    puts("esac");
}
