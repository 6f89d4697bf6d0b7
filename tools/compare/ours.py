# SPDX-License-Identifier: LGPL-2.1-or-later
"""How fftflow is run: the command on files, and fftflow-bench in memory."""

import json

from results import Measurement
from setting import Setting
from timing import Call, Command, Contender, NoResult, run
from workloads import Job


def need_backend(setting: Setting, backend: str) -> None:
    if backend == "cuda" and not setting.gpu:
        raise NoResult("absent", "no usable GPU")


def command(backend: str) -> Contender:
    def prepare(setting: Setting, job: Job) -> Call:
        need_backend(setting, backend)
        words = [str(setting.command), "convolve", "--quiet", "--backend", backend]
        words += ["--ir", job.ir.name]
        if job.workload.matrix:
            words += ["--outputs", str(job.workload.channels)]
        if job.workload.files > 1:
            return Call([*words, "--out-dir", job.out, *job.names])
        return Call([*words, job.names[0], job.out / job.names[0]])

    return Contender(f"fftflow {backend}", prepare, ours=True)


def bench(
    setting: Setting,
    backend: str,
    case: str,
    options: Command = (),
    key: str = "gsamples_per_second",
    extra_seconds: float = 0,
) -> Measurement:
    """One figure from fftflow-bench, which checks its own result."""
    measurement = Measurement(f"fftflow {backend}", ours=True)
    call: Command = [setting.bench, "--backend", backend, "--json", "--repeats", setting.repeats]
    try:
        need_backend(setting, backend)
        figures = json.loads(run([*call, *options, case], setting.limit + extra_seconds))
        measurement.median, measurement.spread = figures[key], figures.get("spread")
        measurement.runs = setting.repeats
        measurement.judge(figures["error"])
    except NoResult as reason:
        reason.record(measurement)
    except (KeyError, ValueError) as fault:
        NoResult("failed", f"cannot read fftflow-bench's report: {fault}").record(measurement)
    else:
        if share := figures.get("share_of_copy"):
            measurement.note = f"{share:.0%} of the two-way copy"
    return measurement
