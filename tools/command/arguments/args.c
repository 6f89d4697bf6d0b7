/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "arguments/args.h"

#include <stdlib.h>
#include <string.h>

#include "failure.h"
#include "report.h"

/* Takes `--name`, `--name=value` or `--name value`. Gives how many words that was, or 0. */
static int parse_flag(struct call *call, const char *word, const char *next)
{
    const size_t length = strcspn(word, "=");
    const char *attached = word[length] ? word + length + 1 : NULL;
    struct setting *made = &call->settings[call->setting_count];
    char name[64];

    snprintf(name, sizeof name, "%.*s", (int)length, word);
    if (name[1] != '-' || !verb_find_flag(call->verb, name + 2, &made->flag)) {
        report_error("%s has no option %s", call->verb->name, name);
        return 0;
    }
    if (made->flag.type == FLAG_SWITCH) {
        if (attached) {
            report_error("--%s takes no value", made->flag.name);
            return 0;
        }
        attached = "";
    } else if (!flag_accepts(&made->flag, attached ? attached : next)) {
        return 0;
    }
    made->value = attached ? attached : next;
    call->setting_count++;
    return attached ? 1 : 2;
}

static bool parse_words(struct call *call, int count, char *const *words)
{
    bool takes_flags = true;

    for (int i = 0, used = 0; i < count; i += used) {
        const char *word = words[i];

        used = 1;
        if (!takes_flags || word[0] != '-' || path_is_standard(word))
            call->paths[call->path_count++] = word;
        else if (strcmp(word, "--") == 0)
            takes_flags = false;
        else
            used = parse_flag(call, strcmp(word, "-h") == 0 ? "--help" : word,
                              i + 1 < count ? words[i + 1] : NULL);
        if (used == 0)
            return false;
    }
    return true;
}

static bool has_needed_flag(const struct call *call)
{
    const char *const *names = call->verb->needs_one_of;
    char list[FLAG_TEXT_SIZE] = "";

    for (size_t i = 0; names[i]; i++) {
        if (call_has(call, names[i]))
            return true;
        text_append(list, sizeof list, "%s--%s", i ? " or " : "", names[i]);
    }
    if (names[0])
        report_error("%s needs %s", call->verb->name, list);
    return !names[0];
}

static bool has_right_paths(const struct call *call)
{
    const char *name = call->verb->name;

    if (!call->verb->takes_files) {
        if (call->path_count > 0)
            report_error("%s takes no file, but got '%s'", name, call->paths[0]);
        return call->path_count == 0;
    }
    if (call_has(call, "out-dir")) {
        if (call->path_count == 0)
            report_error("--out-dir needs at least one input");
        return call->path_count > 0;
    }
    if (call->path_count != 2) {
        report_error("%s takes two paths, IN and OUT, but got %zu%s", name, call->path_count,
                     call->path_count > 2 ? "; many inputs need --out-dir" : "");
        return false;
    }
    if (call_has(call, "shard"))
        report_error("--shard needs --out-dir");
    return !call_has(call, "shard");
}

/* The stage would ignore it, and the user would get Hann. */
static bool has_window_for_beta(const struct call *call)
{
    if (!call_has(call, "kaiser-beta") || call_choice(call, "window", 0) == FFTFLOW_WINDOW_KAISER)
        return true;
    report_error("--kaiser-beta needs --window kaiser");
    return false;
}

static bool suits_verb(const struct call *call)
{
    struct failure failure = {0};

    if (!call->verb->check || call->verb->check(call, &failure))
        return true;
    report_error("%s", failure.message);
    return false;
}

exit_status call_parse(struct call *call, const struct verb *verb, int count, char *const *words)
{
    *call = (struct call){
        .verb = verb,
        .settings = calloc((size_t)count + 1, sizeof *call->settings),
        .paths = calloc((size_t)count + 1, sizeof *call->paths),
    };
    if (!call->settings || !call->paths) {
        report_error("out of memory");
        return EXIT_FAILED;
    }
    if (parse_words(call, count, words) &&
        (call_has(call, "help") || (has_needed_flag(call) && has_right_paths(call) &&
                                    has_window_for_beta(call) && suits_verb(call))))
        return EXIT_DONE;
    report_note("see 'fftflow %s --help'", verb->name);
    return EXIT_WRONG_CALL;
}

void call_clear(struct call *call)
{
    free(call->settings);
    free(call->paths);
}

const char *call_text(const struct call *call, const char *name)
{
    for (size_t i = call->setting_count; i-- > 0;)
        if (strcmp(call->settings[i].flag.name, name) == 0)
            return call->settings[i].value;
    return NULL;
}

bool call_has(const struct call *call, const char *name)
{
    return call_text(call, name) != NULL;
}

double call_number(const struct call *call, const char *name, double otherwise)
{
    const char *text = call_text(call, name);

    return text ? strtod(text, NULL) : otherwise;
}

size_t call_choice(const struct call *call, const char *name, size_t otherwise)
{
    const char *text = call_text(call, name);
    struct flag flag;

    if (text && verb_find_flag(call->verb, name, &flag))
        for (size_t i = 0; flag.choices[i]; i++)
            if (strcmp(text, flag.choices[i]) == 0)
                return i;
    return otherwise;
}

fftflow_read_settings call_read_settings(const struct call *call, fftflow_listener listener)
{
    return (fftflow_read_settings){
        .raw = call_text(call, "raw"),
        .rate = call_number(call, "rate", 0),
        .channels = (uint64_t)call_number(call, "channels", 0),
        .listener = listener,
    };
}

fftflow_device_settings call_device_settings(const struct call *call, fftflow_listener listener)
{
    return (fftflow_device_settings){
        .backend = call_text(call, "backend"),
        .index = (uint64_t)call_number(call, "device", 0),
        .listener = listener,
    };
}

fftflow_format call_format(const struct call *call, const char *name, fftflow_format otherwise)
{
    const char *text = call_text(call, name);

    for (fftflow_format format = FFTFLOW_U8; text && fftflow_format_name(format); format++)
        if (strcmp(text, fftflow_format_name(format)) == 0)
            return format;
    return otherwise;
}
