# SPDX-License-Identifier: LGPL-2.1-or-later
"""Where the GPU overtakes the CPU, on a grid of channels against taps. plot.py draws it."""

from collections.abc import Iterator
from dataclasses import asdict
from itertools import product

import ours
from results import Measurement, Ratio, Table, quotient
from setting import Setting
from timing import Race
from wav import RATE
from workloads import Workload, prepared

CHANNELS = (1, 8, 32, 128)
TAPS = (512, 16384, 524288)
BACKENDS = ("cpu", "cuda")
SAMPLES_IN_MEMORY = 1 << 25
RATIO = "cuda, times as fast as cpu"


def grid(setting: Setting) -> list[tuple[int, int]]:
    return list(product((1, 2), (64, 512)) if setting.quick else product(CHANNELS, TAPS))


def cell(name: str, job: Workload, unit: str, cpu: Measurement, cuda: Measurement) -> Table:
    slower, faster = (cpu, cuda) if unit == "seconds" else (cuda, cpu)
    ratio = Ratio(RATIO, quotient(slower.value, faster.value))
    return Table(name, str(job), unit, [cpu, cuda], [ratio], asdict(job))


def on_files(setting: Setting) -> Iterator[Table]:
    for channels, taps in grid(setting):
        workload = setting.sized(Workload(channels, 60 * RATE, taps))
        with prepared(workload, setting.scratch) as job:
            found = Race(setting, job, budget=0.8).run([ours.command(each) for each in BACKENDS])
        yield cell("crossover-files", workload, "seconds", *found)


def in_memory(setting: Setting) -> Iterator[Table]:
    for channels, taps in grid(setting):
        frames = max(SAMPLES_IN_MEMORY // channels, 2 * taps)
        workload = setting.sized(Workload(channels, frames, taps))
        options = ["--channels", str(channels), "--taps", str(taps)]
        options += ["--frames", str(workload.frames)]
        found = [ours.bench(setting, backend, "custom", options) for backend in BACKENDS]
        yield cell("crossover-memory", workload, "Gsample/s", *found)
