# SPDX-License-Identifier: LGPL-2.1-or-later
"""fftflow against its peers on many shapes, in one process and on the same memory."""

import math
import statistics
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from functools import partial

import binding
import ours
import shapes
from results import Measurement, Ratio, Table, quotient, ranked
from setting import Setting
from shape_peers import Array, CuPy, Peer, SciPy, Torch
from shape_reference import Reference, Values, make_weights
from shapes import Shape
from timing import NoResult
from wav import RATE

INPUT_BYTES = {"cuda": 400_000_000, "cpu": 100_000_000}
QUICK_INPUT_BYTES = 1_000_000
# By f64 and by ours: the documented accuracy, and for a peer what is plainly right.
TOLERANCES = {(False, True): 1e-6, (True, True): 1e-13, (False, False): 1e-4, (True, False): 1e-10}
LEAST_RATIO = {"cuda": 1.5, "cpu": 2.0}
LEAST_MEAN = {("cuda", True): 3.0, ("cuda", False): 2.5}  # by back end and by planar


@contextmanager
def recorded(measurement: Measurement) -> Iterator[None]:
    try:
        yield
    except Exception as fault:  # whatever one contender raises, the others still run
        measurement.status = "failed"
        measurement.note = f"{type(fault).__name__}: {fault}".splitlines()[0]


def stages_of(shape: Shape, weights: Values) -> list[binding.Stage]:
    framing = {"fft-size": shape.length, "hop": shape.hop}
    by_kind: dict[str, list[binding.Stage]] = {
        "convolve": [("convolve", {"ir": weights})],
        "matrix": [("convolve", {"ir": weights})],
        "stft": [("stft", framing)],
        "mel": [("stft", framing), ("mel", {"mel": shape.bands, "values": "db"})],
        "mask": [("stft", framing), ("mask", {"mask": weights}), ("istft", {})],
        "psd": [("psd", framing)],
    }
    return by_kind[shape.kind]


class Heat:
    """One shape's race. The first peer owns the signal, and the memory that fftflow is given."""

    def __init__(self, shape: Shape, owner: Peer, repeats: int) -> None:
        self.shape, self.owner, self.repeats = shape, owner, repeats
        self.signal = self.new_array((shape.channels, shape.frames), shape.iq)
        self.weights = make_weights(shape)
        self.reference = Reference(shape, lambda at: owner.to_host(self.signal[at]), self.weights)

    def new_array(self, dimensions: tuple[int, ...], is_complex: bool) -> Array:
        values = self.owner.noise(math.prod(dimensions) << is_complex, self.shape.real_type)
        if is_complex:
            values = values.view(getattr(self.owner.xp, f"complex{128 if self.shape.f64 else 64}"))
        return values.reshape(dimensions)

    def speed(self, peer: Peer, job: Callable[[], object], before: Callable[[], object]) -> float:
        before()
        peer.synchronize()
        start = time.perf_counter()
        job()
        peer.synchronize()
        return self.shape.channels * self.shape.frames / (time.perf_counter() - start) / 1e9

    def speeds(
        self, peer: Peer, job: Callable[[], object], before: Callable[[], object] = lambda: None
    ) -> list[float]:
        """The first run only warms up."""
        return [self.speed(peer, job, before) for _ in range(self.repeats + 1)][1:]

    def judge(self, measurement: Measurement, peer: Peer, result: Array) -> None:
        if tuple(result.shape) != self.shape.result:
            raise ValueError(f"the result is {tuple(result.shape)}, not {self.shape.result}")
        error = self.reference.error(lambda at: peer.to_host(result[at]))
        measurement.judge(error, TOLERANCES[self.shape.f64, measurement.ours])

    def run_peer(self, peer: Peer) -> Measurement:
        measurement = Measurement(peer.name)
        with recorded(measurement):
            self.owner.synchronize()
            signal = self.signal if peer is self.owner else peer.xp.from_dlpack(self.signal)
            for way in peer.ways(self.shape, self.weights):
                speeds = self.speeds(peer, partial(way, signal))
                if statistics.median(speeds) > (measurement.median or 0):
                    measurement.summarise(speeds)
                    self.judge(measurement, peer, way(signal))
        return measurement

    def run_ours(self, device: binding.Device, backend: str) -> Measurement:
        shape, owner = self.shape, self.owner
        measurement = Measurement(f"fftflow {backend}", ours=True)
        number_format = binding.F64 if shape.f64 else binding.F32
        stream = binding.Stream(0, number_format, shape.channels, RATE, shape.iq)
        settings = binding.ChainSettings(stream, number_format, expected_frames=shape.frames)
        settings.pace = binding.PACE_RESIDENT if backend == "cuda" else 0
        channels, frames, *bins = shape.result
        # A spectrum is always (frames, channels, bins).
        gives_rows = shape.planar and not bins
        settings.planar_input, settings.planar_output = shape.planar, gives_rows
        is_complex = shape.kind == "stft" or (shape.iq and not bins)
        with recorded(measurement), device.chain(settings, stages_of(shape, self.weights)) as chain:
            signal = self.signal if shape.planar else owner.contiguous(self.signal.T)
            result = self.new_array(
                shape.result if gives_rows else (frames, channels, *bins), is_complex
            )
            span = binding.Span(
                owner.address(signal),
                shape.frames,
                owner.address(result),
                frames,
                last=True,
                on_device=backend == "cuda",
            )
            reset = partial(device.call, "chain_reset", chain)
            measurement.summarise(self.speeds(owner, partial(device.process, chain, span), reset))
            measurement.peak_mb = device.held_bytes(chain) / 1e6
            measurement.note = device.method(chain)
            self.judge(measurement, owner, result if gives_rows else result.swapaxes(0, 1))
        return measurement


def load_peers(setting: Setting, backend: str) -> list[Peer]:
    makers: dict[str, Callable[[], Peer]] = {"torch": partial(Torch, backend)}
    makers |= {"cupy": CuPy} if backend == "cuda" else {"scipy": SciPy}
    peers = []
    for name, make in makers.items():
        try:
            peers += [] if name in setting.skipped else [make()]
        except ModuleNotFoundError:
            continue
    return peers


def torch_on_gpu(setting: Setting) -> Torch:
    ours.need_backend(setting, "cuda")
    try:
        return Torch("cuda")
    except ModuleNotFoundError as fault:
        raise NoResult("absent", str(fault)) from fault


def nothing_to_compare(name: str, contender: str, reason: NoResult) -> Table:
    nothing = Measurement(contender, ours=True)
    reason.record(nothing)
    return Table(name, "nothing to compare", "Gsample/s", [nothing])


def race(setting: Setting, backend: str, chosen: Iterable[Shape]) -> Iterator[Table]:
    """A table for each shape, with the ratio to the best peer that was right."""
    try:
        ours.need_backend(setting, backend)
        if not (peers := load_peers(setting, backend)):
            raise NoResult("absent", "no peer is installed")
    except NoResult as reason:
        yield nothing_to_compare(f"shapes-{backend}", f"fftflow {backend}", reason)
        return
    device = binding.Device(setting.build / "lib/libfftflow.so", backend)
    for shape in chosen:
        heat = Heat(shape, peers[0], setting.repeats)
        us, others = heat.run_ours(device, backend), []
        for peer in peers:
            others.append(heat.run_peer(peer))
            peer.free_memory()
        table = Table(f"shape-{backend}", str(shape), "Gsample/s", [us, *others])
        table.shape = asdict(shape)
        for best in ranked(others)[-1:]:
            name = f"{us.name}, times as fast as {best.name}"
            table.ratios = [Ratio(name, quotient(us.value, best.value), LEAST_RATIO[backend])]
        yield table


def summary(tables: list[Table], backend: str, title: str) -> Table:
    """One shape without a ratio leaves the whole without one: no failure may flatter it."""

    def over(chosen: list[Table], combine: Callable[[list[float]], float]) -> float | None:
        values = [ratio.value for table in chosen for ratio in table.ratios if ratio.value]
        return combine(values) if values and len(values) == len(chosen) else None

    mean = statistics.geometric_mean
    ratios = [
        Ratio("the worst ratio", over(tables, min), LEAST_RATIO[backend]),
        Ratio("the geometric mean", over(tables, mean)),
    ]
    for planar in (True, False):
        chosen = [table for table in tables if table.shape.get("planar") == planar]
        name = f"  of {len(chosen)} {'planar' if planar else 'interleaved'}"
        ratios.append(Ratio(name, over(chosen, mean), LEAST_MEAN.get((backend, planar))))
    for kind in dict.fromkeys(table.shape.get("kind") for table in tables):
        chosen = [table for table in tables if table.shape.get("kind") == kind]
        ratios.append(Ratio(f"  of {len(chosen)} {kind}", over(chosen, mean)))
    return Table(f"shapes-{backend}", title, "", [], ratios)


def input_bytes(setting: Setting, backend: str) -> int:
    return QUICK_INPUT_BYTES if setting.quick else INPUT_BYTES[backend]


def drawn(backend: str, setting: Setting) -> Iterator[Table]:
    chosen = shapes.draw(
        setting.seed, setting.shape_count, input_bytes(setting, backend), setting.kinds
    )
    tables = []
    for table in race(setting, backend, chosen):
        tables.append(table)
        yield table
    yield summary(tables, backend, f"{setting.shape_count} shapes from the seed {setting.seed}")


def named(backend: str, setting: Setting) -> Iterator[Table]:
    size = input_bytes(setting, backend)
    sized = (shape.sized(size) for shape in shapes.NAMED)
    return race(setting, backend, (shape for shape in sized if shapes.fits(shape, size)))
