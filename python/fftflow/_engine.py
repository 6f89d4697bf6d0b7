# SPDX-License-Identifier: LGPL-2.1-or-later
"""One chain of the library's, fed with arrays."""

import math
import os
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple, TypedDict

from . import _core
from ._frames import FORMATS, Frame, is_complex, move_axis, to_frames, to_rows
from ._graph import Graph
from ._places import HOST, Array, Place, dtype_name
from ._tables import SIGNALS, SPECTRA, STAGES


class Options(TypedDict, total=False):
    backend: Literal["auto", "cpu", "cuda"] | None
    device: int | None
    threads: int
    precision: Literal["f32", "f64"] | None
    extra_frame: bool
    spectrum: bool | None
    iq: bool


class Stats(NamedTuple):
    """The fields of fftflow_chain_stats, and the back end. Times are in input samples."""

    backend: str
    latency: int
    tail: int
    ringing: int
    non_finite: int
    clipped: int
    peak: float
    bytes_up: int
    bytes_down: int
    device_bytes: int
    pinned_bytes: int


class Layout(NamedTuple):
    """All that makes a chain what it is, but for its graph and the STFT behind its input."""

    dtype: str
    channels: int
    rate: float
    planar: bool
    resident: bool
    backend: str | None
    device: int
    threads: int
    precision: str | None
    live: bool
    expected_frames: int


_default_backend: str | None = None


def _keep_to_the_cpu() -> None:
    global _default_backend
    _default_backend = os.environ.get("FFTFLOW_BACKEND") or "cpu"


# A forked worker cannot have its parent's GPU, and should not take a share of it unasked.
os.register_at_fork(after_in_child=_keep_to_the_cpu)


def choose_device(place: Place, options: Mapping[str, Any]) -> tuple[str | None, int]:
    backend, device = options.get("backend"), options.get("device")
    if place.backend is None:
        return backend or _default_backend, device or 0
    if backend not in (None, "auto", place.backend) or device not in (None, place.index):
        raise ValueError(f"the input is on GPU {place.index}, so the work is done there")
    return place.backend, place.index


def takes_spectrum(graph: Graph, x: Array | None, spectrum: bool | None) -> bool:
    """Whether the input is a spectrum. `x` is None where it is yet to come."""
    if spectrum is not None:
        return bool(spectrum)
    takes = graph.stages[0].takes if graph.stages else SIGNALS
    if takes == SIGNALS | SPECTRA and x is not None and x.ndim > 1 and is_complex(x):
        raise TypeError(
            f"{graph.stages[0].name} takes both spectra and IQ signals: "
            "say which this complex array is, with spectrum=True or spectrum=False"
        )
    return takes == SPECTRA


def split_stft(graph: Graph, params: dict[str, Any]) -> dict[str, Any]:
    """Takes from `params` what describes the STFT behind an input, and no stage of the graph."""
    own = [name for name in params if name in STAGES["stft"].params]
    return {name: params[name] if graph.owners(name) else params.pop(name) for name in own}


class Source(NamedTuple):
    """What the input is: a signal, or the spectrum that `stft` makes of one."""

    stft: Graph | None = None
    iq: bool = False

    @classmethod
    def spectrum(cls, x: Array, params: Mapping[str, Any], iq: bool) -> "Source":
        if x.ndim < 2 or not is_complex(x):
            raise ValueError(
                "a spectrum must be complex, and shaped (..., bins, frames), "
                f"not {dtype_name(x.dtype)} of shape {tuple(x.shape)}"
            )
        bins = x.shape[-2]
        size = params.get("fft_size") or (bins if iq else 2 * (bins - 1))
        stft = Graph("stft")
        stft.set_all({**params, "fft_size": size})
        stft.bind(HOST, stft.arrays)
        source = cls(stft, iq)
        if Frame.of(source.stream("complex64", 1, 1)).axes[-1] != bins:
            kind = "IQ" if iq else "real"
            raise ValueError(f"{bins} bins do not come from a {kind} signal and fft_size={size}")
        return source

    def lead(self, x: Array) -> tuple[int, ...]:
        """The axes of its channels."""
        return tuple(x.shape[: -2 if self.stft else -1])

    def stream(self, dtype: str, channels: int, rate: float) -> "_core._Stream":
        iq = self.iq if self.stft else dtype.startswith("complex")
        signal = _core.signal_stream(FORMATS[dtype], channels, rate, iq)
        return _core.describe(self.stft.handle, signal) if self.stft else signal


class Engine:
    def __init__(self, graph: Graph, source: Source, layout: Layout) -> None:
        output_format = "f64" if FORMATS[layout.dtype] == "f64" else "f32"
        self.layout = layout
        self.takes_rows = layout.planar and not source.stft
        self.handle = _core.new_chain(
            graph.handle,
            source.stream(layout.dtype, layout.channels, layout.rate),
            output_format,
            layout.precision or output_format,
            layout.planar,
            layout.live,
            layout.resident,
            layout.backend,
            layout.device,
            layout.threads,
            layout.expected_frames,
        )
        self.frame = Frame.of(_core.chain_output(self.handle))
        self.gives_rows = layout.planar and not self.frame.is_spectrum
        self.dtype = self.frame.dtype
        self.may_add_frame = self.frame.extra_hop > 0 and not source.stft
        self.setup_warnings: list[str] = []
        self.taken = self.given = 0

    @property
    def stats(self) -> Stats:
        return Stats._make(_core.chain_stats(self.handle))

    def faults(self) -> list[str]:
        """Warnings about the work that is complete."""
        stats = self.stats
        found = []
        if stats.non_finite:
            found.append(f"{stats.non_finite} input values were not finite, and were taken as zero")
        if stats.clipped:
            found.append(
                f"{stats.clipped} output values overflowed, or came of a filter or mask that is "
                "not finite"
            )
        return found

    def restart(self) -> None:
        _core.restart(self.handle)
        self.taken = self.given = 0

    def feed(
        self, place: Place, x: Array, lead: tuple[int, ...], last: bool, lent: list[object]
    ) -> Array:
        """Takes and gives arrays with time last. `lent` is what the graph's arrays borrow."""

        def work(source: object, target: object, stream: int | None) -> None:
            _core.process(self.handle, source, target, last, stream)

        frames = _core.count_span(self.handle, x.shape[-1], last)
        values = math.prod(self.frame.axes)
        given = to_rows(place, x) if self.takes_rows else to_frames(place, x)
        made = place.empty((values, frames) if self.gives_rows else (frames, values), self.dtype)
        made = place.fill(made, given, work, lent)
        self.taken += x.shape[-1]
        self.given += frames
        shape = self.frame.shape_after(lead)
        if self.gives_rows:
            return made if shape == (values,) else made.reshape(*shape, frames)
        return move_axis(place, made.reshape(frames, *shape), 0, -1)

    def ends_on_extra_frame(self) -> bool:
        """Whether the finished spectrum has one frame more than librosa's and torch's."""
        if not self.may_add_frame:
            return False
        return self.given == 2 + _core.count_signal(self.handle, self.taken) // self.frame.extra_hop


def make_layout(
    place: Place,
    x: Array,
    channels: int,
    rate: float,
    planar: bool,
    options: Mapping[str, Any],
    live: bool = False,
    expected_frames: int = 0,
) -> Layout:
    return Layout(
        dtype_name(x.dtype),
        channels,
        rate,
        planar,
        place.backend is not None,
        *choose_device(place, options),
        options.get("threads", 0),
        options.get("precision"),
        live,
        expected_frames,
    )


def check_length(length: int) -> int:
    if length < 0:
        raise ValueError(f"length must be 0 or more, not {length}")
    return length
