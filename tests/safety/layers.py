#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Checks that includes and calls point the way that docs/architecture.md says."""

import re
import sys
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
# What each folder of lib/ may use, beside itself and the public headers' types.
MAY_USE = {
    "base": set(),
    "backends": {"base"},
    "io": {"base"},
    "design": {"base"},
    "stages": {"base", "backends", "design"},
    "graph": {"base", "backends", "io", "stages"},
    "engine": {"base", "backends", "stages", "graph"},
    "whole": {"base", "backends", "design", "stages", "graph", "engine"},
}
USERS = ["lib/picture", "plugins", "samples", "tools"]
INCLUDE = re.compile(r'^#include ["<](?:\.\./)*(?:lib/)?(\S+)[">]', re.M)
DEFINITION = re.compile(r"^(?!static)\w[\w *]*\b((?:ffl|fftflow)_\w+)\([^;{]*\)\n\{", re.M)
# A function, or a table of them, that other files can use.
SYMBOL = re.compile(r"^(?!static|typedef)\w[\w *]*?\b(\w+)(?:\([^;{]*\)\n\{|(?:\[\w*\])? =)", re.M)
# Each is linked on its own, so a name means one thing within it.
PROGRAMS = ["lib", "plugins", "tools/command", "tools/bench", "tools/manual"]


def sources(folder):
    for path in sorted((SOURCE / folder).rglob("*")):
        if path.suffix in (".c", ".h", ".cu", ".cuh", ".cpp"):
            yield path.relative_to(SOURCE), re.sub(r"/\*.*?\*/", "", path.read_text(), flags=re.S)


def includes_that_point_up():
    for layer, below in MAY_USE.items():
        for path, text in sources(f"lib/{layer}"):
            for header in INCLUDE.findall(text):
                if header.split("/")[0] in MAY_USE.keys() - below - {layer}:
                    yield f"{path} includes {header}"


def calls_that_point_up():
    homes = {
        name: layer
        for layer in MAY_USE
        for _, text in sources(f"lib/{layer}")
        for name in DEFINITION.findall(text)
    }
    assert homes["fftflow_chain_new"] == "engine" and homes["ffl_notify"] == "base"
    # A module has its own, which passes the message on to the library's.
    del homes["ffl_set_error"]
    for layer, below in MAY_USE.items():
        for path, text in sources(f"lib/{layer}"):
            for name in set(re.findall(r"\w+", text)) & homes.keys():
                if homes[name] not in {layer, *below}:
                    yield f"{path} uses {name}, of {homes[name]}"


def stages_that_know_a_back_end():
    for path, text in sources("lib/stages"):
        for header in INCLUDE.findall(text):
            if re.match(r"backends/\w+/", header):
                yield f"{path} includes {header}"


def users_of_private_headers():
    for folder in USERS:
        for path, text in sources(folder):
            for header in INCLUDE.findall(text):
                if (SOURCE / "lib" / header).is_file():
                    yield f"{path} includes {header}"


def uses_between_files(folder):
    """A file is taken together with its header."""
    texts = {path: re.sub(r'"(\\.|[^"\\\n])*"', "", text) for path, text in sources(folder)}
    homes = {}
    for path, text in texts.items():
        for name in SYMBOL.findall(text):
            # The library's other names are local: templates, and a kernel's helpers.
            if folder != "lib" or name.startswith(("ffl_", "fftflow_")):
                homes.setdefault(name, []).append(path.with_suffix(""))
    uses = {}
    for path, text in texts.items():
        # A header declares what others define, and only its inline functions use anything.
        if path.suffix in (".h", ".cuh"):
            text = "".join(re.findall(r"^\{$.*?^\}$", text, flags=re.M | re.S))
        for name in set(re.findall(r"(?<![\w.>])\w+", text)) & homes.keys():
            if len(homes[name]) == 1 and homes[name][0] != path.with_suffix(""):
                uses.setdefault(path.with_suffix(""), set()).add(homes[name][0])
    return uses


def includes_between_files(folder):
    files = dict(sources(folder))
    return {
        path: {
            other
            for header in INCLUDE.findall(text)
            for other in (Path(folder, header), path.parent / header)
            if other in files
        }
        for path, text in files.items()
    }


def circles(graph):
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        yield " uses ".join(map(str, reversed(error.args[1])))


def files_that_use_each_other_in_a_circle():
    assert Path("lib/engine/scheduler") in uses_between_files("lib")[Path("lib/engine/setup")]
    for folder in PROGRAMS:
        yield from circles(uses_between_files(folder))
        yield from circles(includes_between_files(folder))


def main():
    checks = [
        includes_that_point_up,
        calls_that_point_up,
        stages_that_know_a_back_end,
        users_of_private_headers,
        files_that_use_each_other_in_a_circle,
    ]
    print(f"1..{len(checks)}")
    failed = False
    for number, check in enumerate(checks, 1):
        faults = sorted(check())
        print(f"{'not ok' if faults else 'ok'} {number} - no {check.__name__.replace('_', ' ')}")
        sys.stderr.writelines(f"{fault}\n" for fault in faults)
        failed |= bool(faults)
    return failed


if __name__ == "__main__":
    sys.exit(main())
