#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Checks that includes and calls point the way that docs/architecture.md says."""

import re
import sys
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


def main():
    checks = [
        includes_that_point_up,
        calls_that_point_up,
        stages_that_know_a_back_end,
        users_of_private_headers,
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
