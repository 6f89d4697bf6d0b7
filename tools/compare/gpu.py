# SPDX-License-Identifier: LGPL-2.1-or-later
"""Throughput on the GPU, against CuPy and torch."""

import json
import sys
from collections.abc import Iterator
from dataclasses import asdict
from importlib.util import find_spec
from pathlib import Path

import ours
from results import Measurement, Ratio, Table, quotient, ranked
from setting import Setting
from timing import Command, NoResult, run
from workloads import WORKLOADS

LIBRARIES = ("cupy", "torch")
CASES = {
    "array": "convolution, pinned to pinned",
    "array-resident": "convolution, on the device",
    "stft": "STFT and back at 1024/256, pinned to pinned",
    "stft-resident": "STFT and back at 1024/256, on the device",
    "log-mel": "log-mel at 400/160 with 80 bands, pinned to pinned",
}
TARGETS = {"array-resident": 2.5, "stft-resident": 2.5}


def measure_library(setting: Setting, library: str) -> list[tuple[str, Measurement]]:
    """Cases and their measurements. A process of its own keeps a library's faults to itself."""
    script = Path(__file__).resolve().with_name("gpu_peers.py")
    found = setting.scratch / f"{library}.jsonl"
    found.write_text("")
    size = "quick" if setting.quick else "full"
    command: Command = [sys.executable, "-B", script, library, size, setting.repeats, found]
    whole = Measurement(library)
    try:
        if not find_spec(library):
            raise NoResult("absent")
        ours.need_backend(setting, "cuda")
        run(command, setting.limit)
    except NoResult as reason:
        reason.record(whole)
    lines = map(json.loads, found.read_text().splitlines())
    results = [(case, Measurement(**fields)) for case, fields in lines]
    return results if whole.status == "ok" else results + [(case, whole) for case in CASES]


def against_peers(setting: Setting) -> Iterator[Table]:
    workload = setting.sized(WORKLOADS["array"])
    libraries = [each for each in LIBRARIES if each not in setting.skipped]
    results = [each for library in libraries for each in measure_library(setting, library)]
    for case, title in CASES.items():
        us = ours.bench(setting, "cuda", case, ["--quick"] if setting.quick else [])
        peers = [measurement for name, measurement in results if name == case]
        table = Table(f"gpu-{case}", title, "Gsample/s", [us, *peers], shape=asdict(workload))
        for best in ranked(peers)[-1:]:
            name = f"{us.name}, times as fast as {best.name}"
            table.ratios.append(Ratio(name, quotient(us.value, best.value), TARGETS.get(case)))
        yield table
