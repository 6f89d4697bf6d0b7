# SPDX-License-Identifier: LGPL-2.1-or-later
"""Times one GPU library for gpu.py: gpu_peers.py cupy|torch quick|full REPEATS RESULTS.

The best number of channels a call depends on the GPU, so each peer is tried at several.
"""

import json
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict
from functools import cached_property, partial

import numpy as np

import reference
from gpu_libraries import (
    MEL_BANDS,
    MEL_HOP,
    MEL_SIZE,
    Array,
    CuPy,
    Library,
    Operation,
    Peer,
    Torch,
)
from results import Measurement
from wav import Samples
from workloads import WORKLOADS, Workload, make_filter, noise

CHANNELS_A_CALL = (1, 2, 4, 8, 16, 64)
RESIDENT_CASES = ("array", "stft")


class Trial:
    def __init__(self, library: Library, workload: Workload, repeats: int) -> None:
        self.library, self.workload, self.repeats = library, workload, repeats
        self.taps = np.ascontiguousarray(make_filter(workload).T)
        self.signal = library.pinned((workload.channels, workload.frames))
        self.signal[:] = noise(workload.channels, workload.frames, seed=2)

    @cached_property
    def convolution(self) -> reference.Convolution:
        return reference.Convolution(self.signal.T, self.taps.T)

    def error(self, case: str, result: Samples) -> float:
        signal, result = self.signal.T, result.swapaxes(0, 1)
        if case == "array":
            return self.convolution.error(result)
        if case == "stft":
            return reference.round_trip_error(signal, result)
        return reference.log_mel_error(signal, MEL_SIZE, MEL_HOP, MEL_BANDS, result)

    def groups(self, size: int) -> list[slice]:
        return [slice(first, first + size) for first in range(0, self.workload.channels, size)]

    def on_device(self, operation: Operation, signal: Array, size: int) -> list[Array]:
        results = [operation(signal[rows], rows) for rows in self.groups(size)]
        self.library.synchronize()
        return results

    def through(
        self, operation: Operation, staging: Array, result: Samples, size: int
    ) -> list[Array]:
        # All uploads are queued first, since some operations make the host wait.
        groups = self.groups(size)
        arrivals = [self.library.upload(self.signal[rows], staging[rows]) for rows in groups]
        in_flight = []
        for rows, arrival in zip(groups, arrivals, strict=True):
            self.library.wait(arrival)
            in_flight.append(self.library.download(operation(staging[rows], rows), result[rows]))
        self.library.synchronize()
        return in_flight

    def speed(self, job: Callable[[int], object], size: int) -> float:
        start = time.perf_counter()
        job(size)
        return self.signal.size / (time.perf_counter() - start) / 1e9

    def time_at_best_size(self, job: Callable[[int], object], measurement: Measurement) -> int:
        sizes = {min(size, self.workload.channels) for size in CHANNELS_A_CALL}
        best = max(sizes, key=lambda size: max(self.speed(job, size) for _ in range(3)))
        job(best)  # brings back its plans and its memory
        measurement.summarise([self.speed(job, best) for _ in range(self.repeats)])
        measurement.note = f"{best} channels a call"
        return best

    def resident(self, operation: Operation, measurement: Measurement) -> Samples:
        job = partial(self.on_device, operation, self.library.to_device(self.signal))
        size = self.time_at_best_size(job, measurement)
        return np.concatenate([self.library.to_host(each) for each in job(size)])

    def pinned(self, operation: Operation, measurement: Measurement) -> Samples:
        staging = self.library.to_device(self.signal)
        row_shape = operation(staging[:1], slice(0, 1)).shape[1:]
        result = self.library.pinned((self.workload.channels, *row_shape))
        job = partial(self.through, operation, staging, result)
        self.library.synchronize()
        size = self.time_at_best_size(job, measurement)
        # Nothing that is left from an earlier run may pass the check.
        staging[:] = 0
        result[:] = 0
        self.library.synchronize()
        job(size)
        return result

    def measure(self, peer: Peer, mode: Callable[[Operation, Measurement], Samples]) -> Measurement:
        measurement = Measurement(peer.name)
        try:
            result = mode(peer.prepare(self.taps, self.workload.frames), measurement)
            measurement.judge(self.error(peer.case, result))
        except Exception as fault:  # whatever a library raises, its other peers still run
            measurement.status = "absent" if isinstance(fault, ModuleNotFoundError) else "failed"
            measurement.note = f"{type(fault).__name__}: {fault}".splitlines()[0]
        return measurement

    def measure_all(self) -> Iterator[tuple[str, Measurement]]:
        for peer in self.library.peers():
            if peer.case in RESIDENT_CASES:
                yield f"{peer.case}-resident", self.measure(peer, self.resident)
            yield peer.case, self.measure(peer, self.pinned)


def main(name: str, size: str, repeats: str, path: str) -> None:
    library: Library = CuPy() if name == "cupy" else Torch()
    workload = WORKLOADS["array"].shrunk() if size == "quick" else WORKLOADS["array"]
    with open(path, "w") as results:
        for case, measurement in Trial(library, workload, int(repeats)).measure_all():
            print(json.dumps([case, asdict(measurement)]), file=results, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
