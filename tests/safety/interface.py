#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Checks that each fact in interface.txt still holds. With --extend, adds the new ones.

Usage: interface.py LIBRARY DESCRIBE COMMAND [--extend]
"""

import re
import shutil
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
INCLUDE = SOURCE / "lib" / "include"
BASELINE = Path(__file__).with_suffix(".txt")
# Only the library makes these, so they may grow at their ends.
OPEN_ENDED = {
    "fftflow_chain_info",
    "fftflow_device_info",
    "fftflow_file_info",
    "fftflow_param",
    "fftflow_stage_info",
}
RANGE = re.compile(r"(.* takes) (\S+) to (\S+)")


def output_of(*words):
    return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True).stdout


def read_headers():
    text = "".join(path.read_text() for path in sorted(INCLUDE.glob("fftflow/*.h")))
    text = re.sub(r"/\*.*?\*/|^#(.*?[^\\])??$", "", text, flags=re.S | re.M)
    return " ".join(text.split())


def functions(headers, library):
    exported = output_of("nm", "--dynamic", "--defined-only", library).split()
    for result, name, parameters in re.findall(r"FFTFLOW_API ([^(;]*?)(\w+)\((.*?)\);", headers):
        types = [re.sub(r"(?<=[ *])\w+$", "", each.strip()) for each in parameters.split(",")]
        if name in exported:
            yield f"function {name}({', '.join(map(str.strip, types))}) gives {result.strip()}"


def layout_questions(headers):
    """Pairs of a fact's words and the C expression for its number."""
    for name, body in re.findall(r"typedef enum (\w+) \{(.*?)\}", headers):
        for value in re.findall(r"FFTFLOW_\w+", body):
            yield f"enum {name} {value} =", value
    for name, body in re.findall(r"typedef struct (\w+) \{(.*?)\}", headers):
        if name not in OPEN_ENDED:
            yield f"struct {name} has size", f"sizeof({name})"
        for field in map(str.strip, body.split(";")[:-1]):
            member = (re.search(r"\(\*(\w+)", field) or re.search(r"(\w+)(\[.*\])?$", field))[1]
            if member != "reserved":
                yield f"struct {name} has {field} at", f"offsetof({name}, {member})"


def layouts(headers):
    lines = [f'#include "{path}"' for path in INCLUDE.glob("fftflow/*.h")]
    lines += ["#include <stdio.h>", "int main(void) {"]
    lines += [f'printf("{words} %ld\\n", (long){c});' for words, c in layout_questions(headers)]
    with tempfile.TemporaryDirectory(prefix="fftflow-test-") as folder:
        source, program = Path(folder, "layouts.c"), Path(folder, "layouts")
        source.write_text("\n".join([*lines, "}"]))
        output_of("cc", f"-I{INCLUDE}", source, "-o", program)
        return output_of(program).splitlines()


def flags(command):
    for verb in re.findall(r"^  (\w+)  ", output_of(command, "--help"), flags=re.M):
        usage = output_of(command, verb, "--help")
        for flag, placeholder in re.findall(r"^  (--[\w-]+)( [A-Z0-9])?", usage, flags=re.M):
            yield f"verb {verb} has {flag}{' with a value' if placeholder else ''}"


def find_facts(library, describe, command):
    stages = [path.parent.name for path in SOURCE.glob("lib/stages/*/meson.build")]
    facts = output_of(describe, *stages).splitlines()
    facts += flags(command)
    if shutil.which("nm"):
        facts += functions(read_headers(), library)
    if shutil.which("cc") and struct.calcsize("P") == 8:
        facts += layouts(read_headers())
    return facts


def holds(fact, facts):
    """A range may widen, and everything else stays as it is."""
    old = RANGE.fullmatch(fact)
    if not old:
        return fact in facts
    return any(
        new[1] == old[1] and float(new[2]) <= float(old[2]) and float(new[3]) >= float(old[3])
        for new in filter(None, map(RANGE.fullmatch, facts))
    )


def main(library, describe, command, option=None):
    facts = find_facts(library, describe, command)
    baseline = BASELINE.read_text().splitlines()
    if option == "--extend":
        BASELINE.write_text("".join(f"{fact}\n" for fact in sorted({*baseline, *facts})))
        return 0

    kinds = sorted({fact.split()[0] for fact in baseline})
    print(f"1..{len(kinds)}")
    failed = False
    for number, kind in enumerate(kinds, 1):
        found = [fact for fact in facts if fact.split()[0] == kind]
        lost = [fact for fact in baseline if fact.split()[0] == kind and not holds(fact, found)]
        if not found and kind not in ("stage", "verb"):
            print(f"ok {number} - each {kind} stays # SKIP this build or machine cannot tell")
            continue
        print(f"{'not ok' if lost else 'ok'} {number} - each {kind} stays")
        sys.stderr.writelines(f"no longer true: {fact}\n" for fact in lost)
        failed |= bool(lost)
    return failed


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
