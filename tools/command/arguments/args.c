/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "arguments/args.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "axis.h"
#include "failure.h"
#include "file_types.h"
#include "report.h"

/* Takes `--name`, `--name=value` or `--name value`. Gives how many words that was, or 0. */
static int parse_flag(struct args *args, const char *word, const char *next)
{
    const size_t length = strcspn(word, "=");
    const char *attached = word[length] ? word + length + 1 : NULL;
    struct setting *made = &args->settings[args->setting_count];
    char name[64];

    snprintf(name, sizeof name, "%.*s", (int)length, word);
    if (name[1] != '-' || !verb_find_flag(args->verb, name + 2, &made->flag)) {
        report_error("%s has no option %s", args->verb->name, name);
        return 0;
    }
    if (made->flag.type == FLAG_SWITCH && made->flag.param) {
        attached = attached ? attached : "true";
    } else if (made->flag.type == FLAG_SWITCH) {
        if (attached) {
            report_error("--%s takes no value", made->flag.name);
            return 0;
        }
        attached = "";
    } else if (!flag_accepts(&made->flag, attached ? attached : next)) {
        return 0;
    }
    made->value = attached ? attached : next;
    args->setting_count++;
    return attached ? 1 : 2;
}

static bool parse_words(struct args *args, int count, char *const *words)
{
    bool takes_flags = true;

    for (int i = 0, used = 0; i < count; i += used) {
        const char *word = words[i];

        used = 1;
        const bool is_operand = !takes_flags || word[0] != '-' || path_is_standard(word);

        if (is_operand && args->verb->operands == OPERANDS_GRAPH_IN_OUT && !args->graph)
            args->graph = word;
        else if (is_operand)
            args->paths[args->path_count++] = word;
        else if (strcmp(word, "--") == 0)
            takes_flags = false;
        else
            used = parse_flag(args, strcmp(word, "-h") == 0 ? "--help" : word,
                              i + 1 < count ? words[i + 1] : NULL);
        if (used == 0)
            return false;
    }
    return true;
}

static bool has_needed_flag(const struct args *args)
{
    const char *const *names = args->verb->needs_one_of;
    char list[FLAG_TEXT_SIZE] = "";

    for (size_t i = 0; names[i]; i++) {
        if (args_has(args, names[i]))
            return true;
        text_append(list, sizeof list, "%s--%s", i ? " or " : "", names[i]);
    }
    if (names[0])
        report_error("%s needs %s", args->verb->name, list);
    return !names[0];
}

/* gst-launch takes its pipeline without quotes, so people will try that here. */
static bool has_quoted_graph(const struct args *args)
{
    if (!args->graph) {
        report_error("%s needs a graph, such as 'resample to=16000 ! psd'", args->verb->name);
        return false;
    }
    const char *next = args->paths[0];
    const size_t name = next ? strspn(next, "abcdefghijklmnopqrstuvwxyz-") : 0;

    if (!next || (strcmp(next, "!") != 0 && next[name] != '=') || access(next, F_OK) == 0)
        return true;
    report_error("the graph must be one word, in quotes: '%s %s ...'", args->graph, next);
    return false;
}

static bool has_right_paths(const struct args *args)
{
    const char *name = args->verb->name;

    if (args->verb->operands == OPERANDS_FILES) {
        if (args->path_count == 0)
            report_error("%s needs a file", name);
        return args->path_count > 0;
    }
    if (args->verb->operands == OPERANDS_NONE) {
        if (args->path_count > 0)
            report_error("%s takes no file, but got '%s'", name, args->paths[0]);
        return args->path_count == 0;
    }
    if (args->verb->operands == OPERANDS_OUT) {
        if (args->path_count != 1)
            report_error("%s takes one path, OUT, but got %zu", name, args->path_count);
        return args->path_count == 1;
    }
    if (args->verb->operands == OPERANDS_GRAPH_IN_OUT && !has_quoted_graph(args))
        return false;
    if (args_has(args, "out-dir")) {
        const bool has_input = args->path_count > 0 || args_has(args, "files-from");

        if (!has_input)
            report_error("--out-dir needs at least one input, or --files-from");
        return has_input;
    }
    if (args->path_count != 2 && !(args->path_count == 1 && args_has(args, "explain"))) {
        report_error("%s takes %stwo paths, IN and OUT, but got %zu%s", name,
                     args->graph ? "a graph and then " : "", args->path_count,
                     args->path_count > 2 ? "; many inputs need --out-dir" : "");
        return false;
    }
    return true;
}

static bool check_needs(const struct args *args, const char *flag, const char *needed)
{
    if (!args_has(args, flag) || args_has(args, needed))
        return true;
    report_error("--%s needs --%s", flag, needed);
    return false;
}

/* Gives 0 for what is no bit rate. No codec goes below 1,000, so a smaller number is in kbit/s. */
static uint64_t parse_bitrate(const char *text)
{
    char *end = NULL;
    double rate = strtod(text, &end);

    if (*end && strcasecmp(end, "k") != 0 && strcasecmp(end, "kbps") != 0)
        return 0;
    if (*end || rate < 1000)
        rate *= 1000;
    return rate >= 1000 && rate <= 1e9 ? (uint64_t)llround(rate) : 0;
}

static bool flags_agree(const struct args *args)
{
    /* The stage would ignore it, and the user would get Hann. */
    if (args_has(args, "kaiser-beta") && args_choice(args, "window", 0) != FFTFLOW_WINDOW_KAISER)
        report_error("--kaiser-beta needs --window kaiser");
    else if (args_has(args, "bitrate") && args_bitrate(args) == 0)
        report_error("--bitrate must be such as 128k or 128000, not '%s'",
                     args_text(args, "bitrate"));
    else if (args_has(args, "out-type") && args_has(args, "out-raw"))
        report_error("--out-raw writes no container, so it cannot go with --out-type");
    else
        return check_needs(args, "shard", "out-dir") && check_needs(args, "files-from", "out-dir");
    return false;
}

static bool settle_output_type(struct args *args)
{
    const char *type = args_text(args, "out-type");
    const char *output = args_output_path(args);

    if (!type)
        return true;
    snprintf(args->output_extension, sizeof args->output_extension, ".%s%s", type,
             strcmp(type, "sigmf") == 0 ? "-data" : "");
    if (!output || path_has_extension(output, args->output_extension) ||
        (file_role_of(output) != FILE_SIGNAL && !file_is_picture(output)))
        return true;
    report_error("%s is named for another type than --out-type %s", output, type);
    return false;
}

static const char *find_picture_flag(const struct args *args)
{
    struct flag flag;

    for (const struct flag *each = picture_flags.flags; each->name; each++)
        if (args_has(args, each->name) && verb_find_flag(args->verb, each->name, &flag) &&
            !flag.param)
            return each->name;
    return NULL;
}

static bool suits_picture(const struct args *args)
{
    const char *given = find_picture_flag(args);

    if (!given)
        return true;
    if (!args_has_picture(args, args_output_path(args)))
        report_error("--%s is for a picture: name OUT .png or .svg, or give --out-type", given);
    else if (args_number(args, "fmin", -1e300) >= args_number(args, "fmax", 1e300))
        report_error("--fmin must be below --fmax");
    else if (args_choice(args, "axis", AXIS_LINEAR) == AXIS_LOG &&
             args_number(args, "fmin", 1) <= 0)
        report_error("--axis log needs an --fmin above 0");
    else
        return true;
    return false;
}

static bool passes_verb_check(const struct args *args)
{
    struct failure failure = {0};

    if (!args->verb->check || args->verb->check(args, &failure))
        return true;
    report_error("%s", failure.message);
    return false;
}

exit_status args_parse(struct args *args, const struct verb *verb, int count, char *const *words)
{
    *args = (struct args){
        .verb = verb,
        .settings = calloc((size_t)count + 1, sizeof *args->settings),
        .paths = calloc((size_t)count + 1, sizeof *args->paths),
    };
    if (!args->settings || !args->paths) {
        report_error("out of memory");
        return EXIT_FAILED;
    }
    if (parse_words(args, count, words) &&
        (args_has(args, "help") ||
         (has_needed_flag(args) && flags_agree(args) && has_right_paths(args) &&
          settle_output_type(args) && suits_picture(args) && passes_verb_check(args))))
        return EXIT_DONE;
    report_note("see 'fftflow %s --help'", verb->name);
    return EXIT_USAGE;
}

void args_clear(struct args *args)
{
    free(args->settings);
    free(args->paths);
}

const char *args_text(const struct args *args, const char *name)
{
    for (size_t i = args->setting_count; i-- > 0;)
        if (strcmp(args->settings[i].flag.name, name) == 0)
            return args->settings[i].value;
    return NULL;
}

bool args_has(const struct args *args, const char *name)
{
    return args_text(args, name) != NULL;
}

double args_number(const struct args *args, const char *name, double otherwise)
{
    const char *text = args_text(args, name);

    return text ? strtod(text, NULL) : otherwise;
}

size_t args_choice(const struct args *args, const char *name, size_t otherwise)
{
    const char *text = args_text(args, name);
    struct flag flag;

    if (text && verb_find_flag(args->verb, name, &flag))
        for (size_t i = 0; flag.choices[i]; i++)
            if (strcmp(text, flag.choices[i]) == 0)
                return i;
    return otherwise;
}

const char *args_output_path(const struct args *args)
{
    if (args->verb->operands == OPERANDS_OUT)
        return args->paths[0];
    if (args->verb->operands == OPERANDS_FILES || args->path_count != 2 ||
        args_has(args, "out-dir"))
        return NULL;
    return args->paths[1];
}

uint64_t args_bitrate(const struct args *args)
{
    return args_has(args, "bitrate") ? parse_bitrate(args_text(args, "bitrate")) : 0;
}

const char *args_output_extension(const struct args *args)
{
    return args->output_extension[0] ? args->output_extension : NULL;
}

const char *args_output_type(const struct args *args)
{
    return args->output_extension[0] ? args->output_extension + 1 : NULL;
}

bool args_has_picture(const struct args *args, const char *output)
{
    const char *name = args_output_extension(args) ? args_output_extension(args) : output;
    const char *usual = args->verb->extension;

    return (usual && file_is_picture(usual) && (!name || args->verb->sink)) ||
           (name && !args_has(args, "out-raw") && file_is_picture(name));
}

fftflow_read_settings args_read_settings(const struct args *args, fftflow_listener listener)
{
    return (fftflow_read_settings){
        .raw = args_text(args, "raw"),
        .rate = args_number(args, "rate", 0),
        .channels = (uint64_t)args_number(args, "channels", 0),
        .listener = listener,
        .columns = args_text(args, "columns"),
        .time_column = args_text(args, "time-column"),
        .skip_rows = (uint64_t)args_number(args, "skip-rows", 0),
        .transpose = args_has(args, "transpose"),
        .iq = args_has(args, "iq"),
    };
}

fftflow_device_settings args_device_settings(const struct args *args, fftflow_listener listener)
{
    return (fftflow_device_settings){
        .backend = args_text(args, "backend"),
        .index = (uint64_t)args_number(args, "device", 0),
        .listener = listener,
    };
}

fftflow_format args_format(const struct args *args, const char *name, fftflow_format otherwise)
{
    const char *text = args_text(args, name);

    for (fftflow_format format = FFTFLOW_U8; text && fftflow_format_name(format); format++)
        if (strcmp(text, fftflow_format_name(format)) == 0)
            return format;
    return otherwise;
}
