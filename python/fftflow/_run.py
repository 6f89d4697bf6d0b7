# SPDX-License-Identifier: LGPL-2.1-or-later
"""Running a graph on a whole array, which may be a batch."""

import math
from typing import Any, NamedTuple

from . import _cache, _core
from ._engine import (
    Engine,
    Options,
    Source,
    check_length,
    make_layout,
    split_stft,
    takes_spectrum,
)
from ._frames import Frame, as_samples, is_complex, is_interleaved, move_axis, warn_if_transposed
from ._graph import NOMINAL_RATE, ArraySetting, Graph
from ._messages import report, warn
from ._places import Array, Place, dtype_name, locate
from ._tables import SIGNALS, SPECTRA, STAGES

OPTIONS = frozenset(Options.__annotations__) | {"length"}
# Lengths up to the same power of two share a chain, and so do all below this.
LEAST_EXPECTED_SAMPLES = 4096


def _is_batched(setting: ArraySetting, lead: tuple[int, ...]) -> bool:
    """Whether an array has the input's batch axes, or 1 in their place, and then its channels'."""
    shape = setting.values.shape
    axes = len(lead) if lead[-1] > 1 else len(lead) - 1
    return len(shape) > len(lead) and all(shape[i] in (1, lead[i]) for i in range(axes))


def _warn_of_ambiguity(arrays: list[ArraySetting], lead: tuple[int, ...]) -> None:
    """A matrix would change its meaning with the size of the batch."""
    for each in arrays:
        shape = tuple(each.values.shape)
        if (
            each.keyword == "ir"
            and len(shape) == 3
            and len(lead) > 1
            and shape[0] == lead[-2] == lead[-1] > 1
            and shape[1] in (1, lead[-1])
        ):
            told = (
                f"ir of shape {shape} is taken as a filter for each of {shape[0]} items. If it is "
                f"one matrix, give ir[{', '.join(['None'] * (len(lead) - 1))}]. If not, give "
                "x[..., None, :] and ir[..., None, :], and take [..., 0, :] of the result"
            )
            warn([told])


def _pick(arrays: list[ArraySetting], lead: tuple[int, ...], item: int) -> list[ArraySetting]:
    """The arrays for one index of the first batch axis."""
    return [
        each._replace(values=each.values[item % each.values.shape[0]])
        if _is_batched(each, lead)
        else each
        for each in arrays
    ]


def _flatten(arrays: list[ArraySetting], lead: tuple[int, ...]) -> list[ArraySetting] | None:
    """The arrays for a batch that is taken as so many channels, if they can be."""
    flat = []
    for each in arrays:
        if _is_batched(each, lead):
            own, rest = tuple(each.values.shape[: len(lead)]), each.values.shape[len(lead) :]
            if own[-1] not in (1, lead[-1]):
                return None
            with each.place.current():
                spread = each.place.xp.broadcast_to(each.values, (*lead, *rest))
                each = each._replace(values=spread.reshape(math.prod(lead), *rest))
        flat.append(each)
    return flat


def _group(arrays: list[ArraySetting], channels: int, first: int) -> list[ArraySetting]:
    """The arrays for as many channels from `first` on as a chain can take."""
    return [
        each._replace(values=each.values[first : first + _core.MAX_CHANNELS])
        if each.values.ndim > 1 and each.values.shape[0] == channels
        else each
        for each in arrays
    ]


class Call(NamedTuple):
    """What stays the same for all parts of an input."""

    graph: Graph
    source: Source
    place: Place
    rate: float | None
    options: dict[str, Any]

    def take_engine(self, x: Array, channels: int) -> tuple[object, Engine]:
        """A chain that is ready for `x`, and its key in the cache."""
        graph, stft = self.graph, self.source.stft
        least = 1 if stft else max(1, LEAST_EXPECTED_SAMPLES // max(1, channels))
        layout = make_layout(
            self.place,
            x,
            channels,
            graph.settle_rate(self.rate),
            stft is not None or not is_interleaved(self.place, x),
            self.options,
            expected_frames=1 << (max(least, x.shape[-1]) - 1).bit_length(),
        )
        graph_key = _core.graph_key(graph.handle)
        source_key = stft and (_core.graph_key(stft.handle), self.source.iq)
        key = None if graph_key is None else (graph_key, source_key, layout)
        report()
        engine = _cache.take(key)
        if engine is None:
            engine = Engine(graph, self.source, layout)
            engine.setup_warnings = _core.take_warnings()
        else:
            if layout.resident:
                warn(f"in an earlier call, {fault}" for fault in engine.faults())
            _core.update(engine.handle, graph.handle)
            # These compare the new settings with those of another call.
            _core.take_warnings()
            engine.restart()
        warn(engine.setup_warnings)
        return key, engine

    def run_channels(self, x: Array, arrays: list[ArraySetting]) -> tuple[Array, Frame]:
        place, lead, length = self.place, self.source.lead(x), self.options.get("length")
        lent = self.graph.bind(place, arrays)
        key, engine = self.take_engine(x, math.prod(lead))
        if length is not None:
            _core.set_signal_frames(engine.handle, check_length(length))
        y = engine.feed(place, x, lead, True, lent)
        if engine.ends_on_extra_frame() and not self.options.get("extra_frame"):
            y = y[..., :-1]
        faults = [] if place.backend else engine.faults()
        if key is not None:
            _cache.keep(key, engine)
        warn(faults)
        return y, engine.frame

    def keeps_apart(self, x: Array, channels: int, arrays: list[ArraySetting]) -> bool:
        """Whether the graph takes that many channels, and gives as many, with no reference."""
        self.graph.bind(self.place, arrays)
        rate = self.graph.settle_rate(self.rate)
        try:
            stream = self.source.stream(dtype_name(x.dtype), channels, rate)
            frame = Frame.of(_core.describe(self.graph.handle, stream))
        except ValueError:
            return False
        return frame.channel_axes == (channels,) and not frame.has_reference

    def run_groups(self, x: Array, arrays: list[ArraySetting]) -> tuple[Array, Frame]:
        channels, most = math.prod(self.source.lead(x)), _core.MAX_CHANNELS
        if channels <= most or not self.keeps_apart(x, most, _group(arrays, channels, 0)):
            return self.run_channels(x, arrays)
        parts = [
            self.run_channels(x[first : first + most], _group(arrays, channels, first))
            for first in range(0, channels, most)
        ]
        return self.place.xp.concatenate([y for y, _ in parts]), parts[0][1]

    def run_batch(self, x: Array, arrays: list[ArraySetting]) -> tuple[Array, Frame]:
        """Items that the graph would mix, if they were channels, go through it one by one."""
        lead = self.source.lead(x)
        if len(lead) < 2:
            return self.run_groups(x, arrays)
        channels, most = math.prod(lead), _core.MAX_CHANNELS
        flat, first = _flatten(arrays, lead), arrays
        for axis in range(len(lead) - 1):
            first = _pick(first, lead[axis:], 0)
        if (
            flat is not None
            and not (
                any(_is_batched(each, lead) for each in arrays) and self.graph.measures_arrays()
            )
            and self.keeps_apart(x, lead[-1], first)
            and self.keeps_apart(x, min(channels, most), _group(flat, channels, 0))
        ):
            y, frame = self.run_groups(x.reshape(channels, *x.shape[len(lead) :]), flat)
            return y.reshape(*lead, *y.shape[1:]), frame
        parts = [self.run_batch(x[item], _pick(arrays, lead, item)) for item in range(lead[0])]
        return self.place.xp.stack([y for y, _ in parts]), parts[0][1]

    def run(self, x: Array, axis: int) -> Array:
        place, length = self.place, self.options.get("length")
        with place.current():
            if not self.source.stft:
                warn_if_transposed("x", x.shape, axis)
                x = move_axis(place, x, axis, -1)
            if 0 in x.shape[:-1]:
                raise ValueError(f"the input has no channels: its shape is {tuple(x.shape)}")
            if self.options.get("iq") and not is_complex(x):
                raise TypeError("IQ input must be complex: make it with i + 1j * q")
            lead = self.source.lead(x)
            _warn_of_ambiguity(self.graph.arrays, lead)
            self.graph.warn_of_shapes(lead[-1] if lead else 1)
            try:
                y, frame = self.run_batch(as_samples(place, x), self.graph.arrays)
            except ValueError as error:
                self.graph.explain_shapes(error)
                raise
            if frame.is_spectrum:
                return place.restore(y[..., 0] if frame.is_whole and y.shape[-1] == 1 else y)
            keeps_rate = frame.rate == (self.rate or NOMINAL_RATE)
            if length is not None and keeps_rate and y.shape[-1] < length:
                silence = place.zeros((*y.shape[:-1], length - y.shape[-1]), frame.dtype)
                y = place.xp.concatenate([y, silence], axis=-1)
            return place.restore(move_axis(place, y, -1, axis))


def _take_options(params: dict[str, Any]) -> dict[str, Any]:
    return {name: params.pop(name) for name in OPTIONS.intersection(params)}


def run(graph: str, x: Any, /, *, rate: float | None = None, axis: int = -1, **params: Any) -> Any:
    """Put a whole array through a graph, such as "resample to=16000 ! mel mel=80".

    Time is `axis` of a signal, and a spectrum is (..., bins, frames). The result is the same kind
    of array as `x`, on the same device. A keyword sets the parameter of that name, in the one
    stage that has it, and can give an array where the text would name a file. The options of the
    stages' own functions work here too.
    """
    try:
        place, x = locate(x, "x")
        parsed, options, source = Graph(graph), _take_options(params), Source()
        if takes_spectrum(parsed, x, options.get("spectrum")):
            source = Source.spectrum(x, split_stft(parsed, params), bool(options.get("iq")))
        parsed.set_all(params)
        return Call(parsed, source, place, rate, options).run(x, axis)
    finally:
        report()


_DEFAULTS = {
    name: {keyword: param.default for keyword, param in stage.params.items()}
    for name, stage in STAGES.items()
}


def run_stage(
    name: str,
    x: Any,
    rate: float | None,
    axis: int,
    own: dict[str, Any],
    stft: dict[str, Any],
    options: Any,
) -> Any:
    """What each stage's function does. `stft` is for the transform before a stage on spectra."""
    for keyword in options.keys() - OPTIONS:
        raise TypeError(f"{name}() got an unexpected keyword argument {keyword!r}")
    defaults = _DEFAULTS[name]
    own = {
        keyword: value
        for keyword, value in own.items()
        if type(value) is not type(defaults[keyword]) or value != defaults[keyword]
    }
    stft = {keyword: value for keyword, value in stft.items() if value is not None}
    try:
        place, x = locate(x, "x")
        graph, source, index = Graph(name), Source(), 0
        shared = {key: own[key] for key in own.keys() & STAGES["stft"].params.keys()}
        if takes_spectrum(graph, x, options.get("spectrum")):
            source = Source.spectrum(x, stft | shared, bool(options.get("iq")))
        elif stft and STAGES[name].takes & SPECTRA:
            inverse = " ! istft" if STAGES[name].gives & SIGNALS else ""
            graph, index = Graph(f"stft ! {name}{inverse}"), 1
            for keyword, value in (stft | shared).items():
                graph.set(0, keyword, value)
        for keyword, value in own.items():
            graph.set(index, keyword, value)
        return Call(graph, source, place, rate, options).run(x, axis)
    finally:
        report()
