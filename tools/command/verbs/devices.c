/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "arguments/args.h"
#include "report.h"

#define GIB (1024.0 * 1024.0 * 1024.0)

static void print_device(const struct args *args, const fftflow_device_info *info)
{
    if (args_has(args, "json")) {
        report_json(json_pack(
            "{ss sI sb so sI sI}", "backend", info->backend, "device", (json_int_t)info->index,
            "usable", true, "name", report_json_text(info->name), "memory_bytes",
            (json_int_t)info->memory_bytes, "threads", (json_int_t)info->threads));
        return;
    }
    printf("%-4s %" PRIu64 "  %s, %.1f GiB", info->backend, info->index, info->name,
           (double)info->memory_bytes / GIB);
    if (info->shares_host_memory)
        printf(", %" PRIu64 " thread%s", info->threads, info->threads == 1 ? "" : "s");
    putchar('\n');
}

static void print_unusable(const struct args *args, const fftflow_device_settings *settings)
{
    if (args_has(args, "json"))
        report_json(json_pack("{ss sI sb so}", "backend", settings->backend, "device",
                              (json_int_t)settings->index, "usable", false, "error",
                              report_json_text(fftflow_last_error())));
    else
        printf("%-4s %" PRIu64 "  not usable: %s\n", settings->backend, settings->index,
               fftflow_last_error());
}

/* Gives whether any of them is usable. */
static bool list_devices(const struct args *args, const char *backend, uint64_t first,
                         bool only_first)
{
    bool found = false;

    for (uint64_t index = first, end = first + 1; index < end; index++) {
        const fftflow_device_settings settings = {.backend = backend, .index = index};
        fftflow_device *device = NULL;

        if (fftflow_device_open(&settings, &device) != FFTFLOW_OK) {
            print_unusable(args, &settings);
            continue;
        }
        print_device(args, fftflow_device_get_info(device));
        if (!only_first)
            end = fftflow_device_get_info(device)->count;
        found = true;
        fftflow_device_unref(device);
    }
    return found;
}

static exit_status run_devices(const struct args *args)
{
    const char *backend = args_text(args, "backend");
    const bool lists_all = !backend || strcmp(backend, "auto") == 0;
    bool found = false;

    if (lists_all || strcmp(backend, "cuda") == 0)
        found |= list_devices(args, "cuda", (uint64_t)args_number(args, "device", 0),
                              args_has(args, "device"));
    if (lists_all || strcmp(backend, "cpu") == 0)
        found |= list_devices(args, "cpu", 0, true);
    return found ? EXIT_DONE : EXIT_FAILED;
}

const struct verb devices_verb = {
    .name = "devices",
    .summary = "List the GPUs and the CPU",
    .description = "A device that cannot be used is listed with the reason. The exit status is 1 "
                   "where none of those asked for can.",
    .groups = {&device_flags, &message_flags},
    .examples =
        {
            {"See what this machine has", "fftflow devices"},
            {"Ask for a GPU in a script", "fftflow devices --backend cuda || echo none"},
        },
    .run = run_devices,
};
