# SPDX-License-Identifier: LGPL-2.1-or-later
"""Runs programs under a time limit, and times whole processes against each other."""

import contextlib
import json
import os
import signal
import subprocess
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import wav
from reference import Convolution
from results import Measurement, Status
from setting import Setting
from wav import Samples
from workloads import Job

Command = Sequence[str | int | float | Path]

# A peer that takes this many times as long as another peer, and some seconds, is cut off.
HOPELESS_FACTOR = 3
HOPELESS_SECONDS = 5.0


class NoResult(Exception):
    def __init__(self, status: Status, note: str = "") -> None:
        super().__init__(note)
        self.status = status

    def record(self, measurement: Measurement) -> None:
        measurement.status, measurement.note = self.status, str(self)


def run(command: Command, limit: float, folder: Path | None = None) -> str:
    """Gives the standard output. No process that the command starts outlives it."""
    try:
        process = subprocess.Popen(
            [str(word) for word in command],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            errors="replace",
            start_new_session=True,
        )
    except FileNotFoundError as error:
        raise NoResult("absent", f"no {Path(error.filename).name}") from error
    with process:
        try:
            output, messages = process.communicate(timeout=limit)
        except subprocess.TimeoutExpired as error:
            raise NoResult("cut off", f"after {limit:.3g} s") from error
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
    if process.returncode:
        last_line = messages.strip().rpartition("\n")[2]
        raise NoResult("failed", last_line or f"exit status {process.returncode}")
    return output


@dataclass(frozen=True)
class Call:
    """How a program does a job. It runs in the job's folder."""

    command: Command
    read: Callable[[Path], Samples] = wav.read
    tail: bool = True
    note: str = ""


@dataclass(frozen=True)
class Contender:
    name: str
    prepare: Callable[[Setting, Job], Call]  # not timed; may raise NoResult
    ours: bool = False


@dataclass
class Entry:
    call: Call
    measurement: Measurement
    seconds: list[float] = field(default_factory=list)


class Race:
    """Contenders take turns, so that a change in the machine's load falls on all alike.

    Each one's first run is checked, and is counted only if there is no time for another.
    """

    def __init__(self, setting: Setting, job: Job, budget: float = 6.0) -> None:
        self.setting, self.job = setting, job
        self.budget = budget  # the seconds within which a contender may repeat
        self.entries: list[Entry] = []
        self.references = {
            name: Convolution(wav.read(job.folder / name), job.taps)
            for name in {job.names[0], job.names[len(job.names) // 2], job.names[-1]}
        }

    def run(self, contenders: Sequence[Contender]) -> list[Measurement]:
        measurements = [self.enter(each) for each in contenders]
        for _ in range(self.setting.repeats):
            for entry in self.entries:
                spent = sum(entry.seconds[1:]) + entry.seconds[-1] if entry.seconds else 0
                if entry.measurement.status == "ok" and spent <= self.budget:
                    self.time(entry, self.setting.limit)
        for entry in self.entries:
            if entry.measurement.status in ("ok", "wrong"):
                entry.measurement.summarise(entry.seconds[1:] or entry.seconds)
        return measurements

    def enter(self, contender: Contender) -> Measurement:
        measurement = Measurement(contender.name, contender.ours)
        try:
            entry = Entry(contender.prepare(self.setting, self.job), measurement)
        except NoResult as reason:
            reason.record(measurement)
            return measurement
        measurement.note = entry.call.note
        self.time(entry, self.setting.limit if contender.ours else self.peer_limit())
        if measurement.status == "ok":
            self.check(entry)
        self.entries.append(entry)
        return measurement

    def peer_limit(self) -> float:
        limits = [
            max(HOPELESS_SECONDS, HOPELESS_FACTOR * entry.seconds[0])
            for entry in self.entries
            if entry.measurement.status == "ok" and not entry.measurement.ours
        ]
        return min([self.setting.limit, *limits])

    def time(self, entry: Entry, limit: float) -> None:
        self.job.clear_outputs()
        measurement = entry.measurement
        command = [self.setting.helper("measure"), *entry.call.command]
        try:
            usage = json.loads(run(command, limit, self.job.folder))
        except NoResult as reason:
            reason.record(measurement)
            measurement.median = limit if reason.status == "cut off" else None
            return
        entry.seconds.append(usage["seconds"])
        measurement.peak_mb = max(measurement.peak_mb or 0, usage["peak_bytes"] / 1e6)

    def check(self, entry: Entry) -> None:
        try:
            if missing := set(self.job.names) - set(os.listdir(self.job.out)):
                raise ValueError(f"{len(missing)} outputs are missing")
            for name, reference in self.references.items():
                error = reference.error(entry.call.read(self.job.out / name), entry.call.tail)
                entry.measurement.judge(max(error, entry.measurement.error or 0))
        except ValueError as fault:
            NoResult("wrong", str(fault)).record(entry.measurement)
