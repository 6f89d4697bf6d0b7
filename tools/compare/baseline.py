# SPDX-License-Identifier: LGPL-2.1-or-later
"""The manual's figures from this build and from an earlier one, taken in turns."""

import json
import time
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import replace
from functools import partial

import numpy as np

import files
import ours
import wav
from resampling import one_core
from results import Measurement, Ratio, Table, quotient
from setting import Setting
from timing import Command, Contender, NoResult, Race, run
from wav import RATE
from workloads import WORKLOADS, noise, prepared

MOST_WORSE = 1.05
PINNED = ("array", "stft", "array-s16", "stereo", "mono", "wide", "iq", "log-mel")
IN_MEMORY = {"cuda": (*PINNED, "array-resident", "stft-resident"), "cpu": ("array", "stft")}
LIVE = ("live-stereo", "live-wide", "live-matrix")
LIVE_SECONDS = 2
PIPELINES = ("convolve-pinned", "convolve-ordinary", "stft-pinned", "stft-ordinary", "many-stereo")


def builds(setting: Setting) -> list[Setting]:
    return [setting, replace(setting, build=setting.baseline)] if setting.baseline else []


def table_of(name: str, unit: str, pair: list[Measurement], is_cost: bool) -> Table:
    now, before = replace(pair[0], name="this build"), replace(pair[1], name="baseline", ours=False)
    worse = quotient(now.value, before.value) if is_cost else quotient(before.value, now.value)
    ratio = Ratio("cost over that of the baseline", worse, at_most=MOST_WORSE)
    return Table(f"baseline-{name}", "against the baseline", unit, [now, before], [ratio])


def side_by_side(
    setting: Setting, name: str, unit: str, measure: Callable[[Setting], Measurement]
) -> Iterator[Table]:
    if pair := list(map(measure, builds(setting))):
        yield table_of(name, unit, pair, is_cost="/s" not in unit)


def in_memory(setting: Setting) -> Iterator[Table]:
    options = ["--quick"] if setting.quick else []
    for backend, cases in IN_MEMORY.items():
        for case in cases:
            measure = partial(ours.bench, backend=backend, case=case, options=options)
            yield from side_by_side(setting, f"{case}-{backend}", "Gsample/s", measure)


def live_blocks(setting: Setting) -> Iterator[Table]:
    options = ["--quick"] if setting.quick else ["--seconds", str(LIVE_SECONDS)]
    for case in LIVE:
        measure = partial(ours.bench, backend="cuda", case=case, options=options, key="median_us")
        yield from side_by_side(setting, case, "µs", measure)
    measure = partial(
        ours.bench, backend="cpu", case="live-true-stereo", options=options, key="cpu_seconds"
    )
    yield from side_by_side(setting, "live-true-stereo", "CPU seconds", measure)


def pipeline(case: str, setting: Setting) -> Measurement:
    measurement = Measurement(case, ours=True)
    program = setting.build / "plugins/fftflow-bench-pipeline"
    try:
        figures = json.loads(run([program, *["--quick"][: setting.quick], case], setting.limit))
        measurement.median = figures["gsamples_per_s"]
    except NoResult as reason:
        reason.record(measurement)
    return measurement


def pipelines(setting: Setting) -> Iterator[Table]:
    for case in PIPELINES:
        yield from side_by_side(setting, case, "Gsample/s", partial(pipeline, case))


def command_of(build: Setting, backend: str) -> Contender:
    usual = ours.command(backend)
    return replace(usual, prepare=lambda _, job: usual.prepare(build, job))


def on_files(setting: Setting) -> Iterator[Table]:
    for name, workload in WORKLOADS.items() if setting.baseline else ():
        with prepared(setting.sized(workload), setting.scratch) as job:
            # A race for each back end: CUDA starts sooner just after another process has used it.
            for backend in files.BACKENDS:
                pair = Race(setting, job, 3).run([command_of(b, backend) for b in builds(setting)])
                yield table_of(f"files-{name}-{backend}", "seconds", pair, is_cost=True)


def whole_process(words: Command, setting: Setting) -> Measurement:
    measurement, seconds = Measurement("", ours=True), []
    try:
        for _ in range(setting.repeats):
            start = time.perf_counter()
            run([setting.command, *words], setting.limit, setting.scratch)
            seconds.append(time.perf_counter() - start)
        measurement.summarise(seconds)
    except NoResult as reason:
        reason.record(measurement)
    return measurement


def other_work(setting: Setting) -> Iterator[Table]:
    if not setting.baseline:
        return
    side, folder = 40 if setting.quick else 2000, setting.scratch
    np.savetxt(folder / "square.csv", noise(side, side, seed=1), "%.6f", ",")
    np.savetxt(folder / "nine.csv", noise(side * 100, 9, seed=1), "%.6f", ",")
    np.savetxt(folder / "one.csv", 500 + 1000 * noise(side * 1000, 1, seed=1), "%d")
    jobs: dict[str, Command] = {"fft-2d": ["fft", "--2d", "square.csv", "out.npy"]}
    for name in ("nine", "one"):
        jobs[f"csv-{name}"] = ["convolve", "--taps", 1, "--rate", 1, f"{name}.csv", "out.npy"]
    for seconds in (1,) if setting.quick else (600, 60, 1):
        wav.write(folder / f"{seconds}.wav", seconds * RATE, 2, [noise(RATE, 2, seed=1)] * seconds)
        jobs[f"spectrogram-{seconds}"] = ["spectrogram", f"{seconds}.wav", "out.png"]
    for name, words in jobs.items():
        with one_core() if name.startswith("csv") else nullcontext():
            tables = list(side_by_side(setting, name, "seconds", partial(whole_process, words)))
        yield from tables
