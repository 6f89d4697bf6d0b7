# SPDX-License-Identifier: LGPL-2.1-or-later
"""Streams that come block by block."""

import contextlib
import math
import threading
from collections.abc import Iterator
from typing import Any, Self

import numpy as np

from . import _core
from ._engine import (
    Engine,
    Options,
    Source,
    Stats,
    check_length,
    make_layout,
    split_stft,
    takes_spectrum,
)
from ._frames import Frame, as_samples, is_interleaved, move_axis, warn_if_transposed
from ._graph import ArraySetting, Graph
from ._messages import report, warn
from ._places import HOST, Array, Place, dtype_name, locate
from ._tables import STAGES


def _own(setting: ArraySetting) -> ArraySetting:
    """A chain may read it later, when the caller has changed the original."""
    with setting.place.current():
        return setting._replace(values=setting.place.copy(setting.values))


def _usual_place(graph: Graph) -> Place:
    """Where the input will most likely be, before there is any."""
    return next((each.place for each in graph.arrays if each.place.backend), HOST)


class Chain:
    """A graph at work on a stream that comes block by block, in fixed memory.

    The keywords are those of `run`. A stream's first block settles its dtype and its device, and
    its channels unless they are given. With `live`, sizes are chosen for a short delay in place of
    throughput.
    """

    def __init__(
        self,
        graph: str,
        /,
        *,
        rate: float | None = None,
        channels: int | None = None,
        axis: int = -1,
        live: bool = False,
        **params: Any,
    ) -> None:
        self._rate, self._channels, self._axis, self._live = rate, channels, axis, bool(live)
        self._options = {name: params.pop(name) for name in params.keys() & Options.__annotations__}
        self._lock = threading.RLock()
        self._is_open = True
        self._engine: Engine | None = None
        self._source = Source()
        self._place = HOST
        self._no_frames: Array | None = None  # an empty block of the stream, once it has begun
        self._lent: list[object] = []  # by updates since the last block
        self._has_warned = False
        with self._using():
            self._graph = Graph(graph)
            is_spectrum = takes_spectrum(self._graph, None, self._options.get("spectrum"))
            self._stft = split_stft(self._graph, params) if is_spectrum else None
            self._graph.set_all(params)
            self._graph.arrays = [_own(each) for each in self._graph.arrays]
            self._check(self._graph)

    @contextlib.contextmanager
    def _using(self) -> Iterator[None]:
        with self._lock:
            if not self._is_open:
                raise ValueError("the chain is closed")
            try:
                yield
            finally:
                report()

    def _find_dtype(self, graph: Graph) -> str:
        """A dtype that the graph takes. It raises if there is none."""
        place, channels = _usual_place(graph), self._channels or 1
        with place.current():
            graph.bind(place, graph.arrays)
        rate = graph.settle_rate(self._rate)
        refusals = []
        for dtype in ("float32", "complex64"):
            try:
                _core.describe(graph.handle, Source().stream(dtype, channels, rate))
                return dtype
            except ValueError as refusal:
                refusals.append(refusal)
        raise refusals[0]

    def _check(self, graph: Graph) -> None:
        """Finds what faults it can before the first block."""
        if self._channels is not None and self._stft is None:
            self._find_dtype(graph)

    def _start(self, place: Place, x: Array) -> Engine:
        """Makes the engine suit a stream that begins with `x`."""
        graph, source = self._graph, Source()
        if self._stft is not None:
            source = Source.spectrum(x, self._stft, bool(self._options.get("iq")))
        lead = source.lead(x)
        if len(lead) > 1 or self._channels not in (None, math.prod(lead)):
            wanted = "one axis of" if self._channels is None else self._channels
            raise ValueError(f"a block must have {wanted} channels, not {lead or (1,)}")
        if self._channels is None and not source.stft:
            warn_if_transposed("block", x.shape, self._axis)
        if x.shape[-1] > 0 or self._channels:
            graph.warn_of_shapes(math.prod(lead))
        lent = graph.bind(place, graph.arrays)
        planar = source.stft is not None or not is_interleaved(place, x)
        rate = graph.settle_rate(self._rate)
        layout = make_layout(place, x, math.prod(lead), rate, planar, self._options, self._live)
        old = self._engine
        if old is None or old.layout != layout or not self._is_same(source):
            self._engine = old = None  # its memory may be needed
            self._engine = Engine(graph, source, layout)
        lent.clear()
        self._source, self._place = source, place
        assert self._engine
        return self._engine

    def _is_same(self, source: Source) -> bool:
        keys = [each.stft and _core.graph_key(each.stft.handle) for each in (source, self._source)]
        return keys[0] == keys[1]

    def _ready(self) -> Engine:
        """The engine, which before any block is one for the likeliest."""
        if self._engine:
            return self._engine
        channels, place = self._channels or 1, _usual_place(self._graph)
        if self._stft is None:
            dtype, shape = self._find_dtype(self._graph), [channels]
        else:
            size = self._stft.get("fft_size") or STAGES["stft"].params["fft_size"].initial
            bins = int(size) if self._options.get("iq") else int(size) // 2 + 1
            dtype, shape = "complex64", [channels, bins]
        with place.current():
            return self._start(place, place.empty((*shape, 0), dtype))

    def _feed(self, engine: Engine, place: Place, x: Array, last: bool) -> Array:
        y = engine.feed(place, x, self._source.lead(x), last, self._lent)
        self._lent = []
        if last and engine.ends_on_extra_frame() and not self._options.get("extra_frame"):
            y = y[..., :-1]
        if not self._has_warned and (faults := engine.faults()):
            self._has_warned = True
            warn(faults)
        return place.restore(y if engine.frame.is_spectrum else move_axis(place, y, -1, self._axis))

    def send(self, block: Any) -> Any:
        """Take the next block, of any length, and give the output that is complete so far."""
        with self._using():
            place, x = locate(block, "block")
            with place.current():
                x = as_samples(place, x)
                if self._stft is None:
                    takes_spectrum(self._graph, x, self._options.get("spectrum"))
                    x = move_axis(place, x, self._axis, -1)
                if self._no_frames is None:
                    self._start(place, x)
                    self._no_frames = place.empty((*x.shape[:-1], 0), dtype_name(x.dtype))
                self._check_block(place, x, self._no_frames)
                self._place = place
                return self._feed(self._ready(), place, x, last=False)

    def _check_block(self, place: Place, x: Array, first: Array) -> None:
        if not place.is_same(self._place):
            raise ValueError("the block is not on the device of the stream's first")
        if x.dtype != first.dtype or x.shape[:-1] != first.shape[:-1]:
            raise ValueError(
                f"each frame of this stream is {dtype_name(first.dtype)} of shape "
                f"{tuple(first.shape[:-1])}, not {dtype_name(x.dtype)} of {tuple(x.shape[:-1])}"
            )

    def finish(self, length: int | None = None) -> Any:
        """End the stream, and give the rest of the output. Call `reset` before another.

        For a stream of spectra, `length` is that of the signal behind them.
        """
        with self._using():
            engine = self._ready()
            if length is not None:
                _core.set_signal_frames(engine.handle, check_length(length))
            if self._no_frames is None:
                stream = self._source.stream(engine.layout.dtype, engine.layout.channels, 1)
                axes = Frame.of(stream).axes
                self._no_frames = self._place.empty((*axes, 0), engine.layout.dtype)
            place, x = self._place, self._no_frames
            with place.current():
                return self._feed(engine, place, x, last=True)

    def update(self, stage: int | str | None = None, /, **params: Any) -> None:
        """Change live parameters, from the next block on. Those left out stay as they are.

        `stage` is an index or a name, for where several stages have a parameter. None as a value
        restores the default.
        """
        with self._using():
            graph = self._graph.copy()
            for keyword, value in params.items():
                index = graph.owner(keyword) if stage is None else self._find(stage, keyword)
                if not graph.stages[index].params[keyword].is_live:
                    raise ValueError(f"{keyword} cannot be changed in a chain; make a new one")
                graph.set(index, keyword, value)
            held = {id(each) for each in self._graph.arrays}
            graph.arrays = [each if id(each) in held else _own(each) for each in graph.arrays]
            if self._engine is None:
                self._check(graph)
            else:
                self._apply(self._engine, graph)
            self._graph = graph

    def _apply(self, engine: Engine, graph: Graph) -> None:
        place = self._place
        graph.warn_of_shapes(engine.layout.channels)
        with place.current():
            lent = graph.bind(place, graph.arrays)
        graph.settle_rate(self._rate)
        _core.update(engine.handle, graph.handle)
        self._lent += lent

    def _find(self, stage: int | str, keyword: str) -> int:
        stages = self._graph.stages
        found = [i for i in self._graph.owners(keyword) if stage in (i, stages[i].name)]
        if len(found) != 1:
            raise TypeError(f"{len(found)} stages that match {stage!r} have {keyword!r}")
        return found[0]

    def reset(self) -> None:
        """Discard what the chain holds of this stream, and make ready for a new one."""
        with self._using():
            if self._engine:
                self._engine.restart()
            self._no_frames, self._has_warned = None, False

    @property
    def stats(self) -> Stats:
        """The delay, the memory, and counts over the work that is complete."""
        with self._using():
            return self._ready().stats

    @property
    def output_rate(self) -> float | None:
        """The sample rate of the output, or of the signal behind it. None without `rate`."""
        with self._using():
            return None if self._rate is None else self._ready().frame.rate

    def close(self) -> None:
        """Free the chain's memory now."""
        with self._lock:
            self._is_open, self._engine, self._lent = False, None, []
            self._graph, self._no_frames = Graph(""), np.empty(0)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
