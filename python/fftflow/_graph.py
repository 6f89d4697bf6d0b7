# SPDX-License-Identifier: LGPL-2.1-or-later
"""A graph's text, with keywords applied to its stages."""

import copy
import numbers
import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple, TypeGuard

import numpy as np

from . import _core
from ._frames import FORMATS, as_samples, is_complex, move_axis, warn_if_transposed
from ._places import HOST, Array, Place, dtype_name, locate
from ._tables import ARRAY_KINDS, AUTO, STAGES, Kind, Param, Stage

# Stands in where no stage's result depends on the rate. Fades and live blocks are timed by it.
NOMINAL_RATE = 48000.0

# These have no axis of time, and come as rows of a frequency and a level.
_IN_ROWS = ("curve", "points")

Settings = Callable[[str], object]


def _always(settings: Settings) -> bool:
    return True


# When a stage can do without the rate, unless it is given a frequency or a file that has a rate.
# A stage that is not listed always needs it.
_IGNORES_RATE: dict[str, Callable[[Settings], bool]] = {
    "channelize": _always,
    "convolve": _always,
    "correlate": _always,
    "csd": lambda get: get("scaling") != "density" or get("values") != "cross",
    "envelope": _always,
    "istft": _always,
    "mask": lambda get: get("points") is None,
    "math": _always,
    "mel": lambda get: get("mel") == 0,
    "psd": lambda get: get("scaling") != "density",
    "remix": _always,
    "resample": _always,
    "stft": _always,
}
_IMPLIES_RATE = {
    name: [p.name for p in stage.params.values() if p.placeholder == "HZ" or p.kind == Kind.FILE]
    for name, stage in STAGES.items()
}


class ArraySetting(NamedTuple):
    """An array that a parameter was given, with time as its last axis."""

    stage: int
    keyword: str
    param: Param
    place: Place
    values: Array


def _is_table(rows: int, columns: int) -> bool:
    """Whether it has the shape of a curve: Hz, dB and perhaps the phase."""
    return columns == 2 or (columns == 3 and rows > 3)


def _to_floats(keyword: str, param: Param, value: object) -> tuple[Place, Array]:
    place, values = locate(value, keyword)
    dtype = dtype_name(values.dtype)
    with place.current():
        if FORMATS.get(dtype, "f")[0] != "f":
            if param.kind == Kind.FILE and keyword not in _IN_ROWS:
                raise TypeError(f"{keyword} is {dtype}, which may or may not be PCM: give floats")
            values = place.convert(values, "float64")
        values = as_samples(place, values)
    if keyword == "invert" and values.ndim == 2 and _is_table(*values.shape):
        raise ValueError(
            f"invert takes impulse responses as (channels, taps), not {tuple(values.shape)}: give "
            "a curve of Hz and dB as a file, as from np.savetxt(), and (taps, channels) as .T"
        )
    if values.ndim == 2 and keyword in _IN_ROWS:
        return place, values.T
    if values.ndim > 1 and param.kind != Kind.FILE:
        raise ValueError(f"{keyword} must be a flat list, not of shape {tuple(values.shape)}")
    return place, values.reshape(1) if values.ndim == 0 else values


def _is_list_of_paths(value: object) -> TypeGuard[Iterable[str | os.PathLike[str]]]:
    return isinstance(value, list | tuple) and all(isinstance(v, str | os.PathLike) for v in value)


def _to_number(keyword: str, param: Param, value: Any) -> float:
    if param.kind == Kind.CHOICE:
        raise TypeError(f"{keyword} must be one of {param.choices}, not {type(value).__name__}")
    if not isinstance(value, int | float | numbers.Real):
        value = locate(value, keyword)[1]
        if value.ndim or is_complex(value):
            raise TypeError(f"{keyword} must be one real number")
    return float(value)


class Graph:
    def __init__(self, text: str) -> None:
        if not isinstance(text, str):
            raise TypeError(f"a graph is text, not {type(text).__name__}")
        self.handle = _core.parse_graph(os.fsencode(text))
        self.stages = [STAGES[name] for name in _core.stage_names(self.handle)]
        self.arrays: list[ArraySetting] = []

    def copy(self) -> "Graph":
        made = copy.copy(self)
        made.handle = _core.copy_graph(self.handle)
        made.arrays = list(self.arrays)
        return made

    def owners(self, keyword: str) -> list[int]:
        return [index for index, stage in enumerate(self.stages) if keyword in stage.params]

    def owner(self, keyword: str) -> int:
        owners = self.owners(keyword)
        if not owners:
            raise TypeError(f"no stage of the graph has a parameter {keyword!r}")
        if len(owners) > 1:
            names = " and ".join(self.stages[index].name for index in owners)
            raise TypeError(f"{keyword!r} is a parameter of several stages: {names}")
        return owners[0]

    def set(self, stage: int, keyword: str, value: object) -> None:
        """None is the default. An array takes effect when it is bound."""
        param = self.stages[stage].params[keyword]
        self.arrays = [old for old in self.arrays if (old.stage, old.keyword) != (stage, keyword)]
        if value is None:
            _core.set_param(self.handle, stage, param.name, None)
        elif isinstance(value, str | os.PathLike):
            _core.set_param(self.handle, stage, param.name, os.fsencode(value))
        elif param.placeholder == "FILES":
            if not _is_list_of_paths(value):
                raise ValueError(
                    f"{keyword} takes a list of paths; give arrays as ir, padded to one length"
                )
            _core.set_param(self.handle, stage, param.name, b",".join(map(os.fsencode, value)))
        elif param.kind in ARRAY_KINDS:
            place, values = _to_floats(keyword, param, value)
            self.arrays.append(ArraySetting(stage, keyword, param, place, values))
        else:
            _core.set_param(self.handle, stage, param.name, _to_number(keyword, param, value))

    def set_all(self, params: Mapping[str, object]) -> None:
        for keyword, value in params.items():
            self.set(self.owner(keyword), keyword, value)

    def bind(self, place: Place, arrays: Iterable[ArraySetting]) -> list[object]:
        """Sets arrays for input at `place`. Keep the result until a chain has taken the graph."""
        lent = []
        for stage, keyword, param, own_place, values in arrays:
            if values.ndim > 3:
                raise ValueError(f"{keyword} of shape {tuple(values.shape)} does not fit the input")
            if place.backend and param.allows_device and place.is_same(own_place):
                values = move_axis(place, values, -1, 0)
                if 0 in place.strides(values):
                    values = place.copy(values)
                lent.append(place.export(values))
                array = _core.new_array(lent[-1], keyword, is_complex(values), place.stream)
            else:
                values = np.ascontiguousarray(move_axis(HOST, own_place.to_host(values), -1, 0))
                array = _core.new_array(values, keyword, is_complex(values), None)
            _core.set_param(self.handle, stage, param.name, array)
        return lent

    def _in_time(self) -> list[ArraySetting]:
        return [each for each in self.arrays if each.keyword not in _IN_ROWS]

    def warn_of_shapes(self, channels: int) -> None:
        """A filter with as many channels as the input is meant so, however short it is."""
        for each in self._in_time():
            if each.keyword != "mask" and each.values.shape[-2:-1] != (channels,):
                warn_if_transposed(each.keyword, each.values.shape)

    def explain_shapes(self, error: ValueError) -> None:
        for each in self._in_time():
            if each.values.ndim > 1 and str(error).startswith(f"{each.keyword}: "):
                error.add_note(
                    f"{each.keyword} has the shape {tuple(each.values.shape)}, and its last axis "
                    "is taken for time. The message above puts time first."
                )

    def measures_arrays(self) -> bool:
        """Whether a stage takes one level or one delay from all the channels of its filter."""
        return any(
            _core.get_param(self.handle, index, param.name) != param.initial
            if keyword == "normalize"
            else param.allows_auto and _core.get_param(self.handle, index, param.name) == AUTO
            for index in {each.stage for each in self.arrays}
            for keyword, param in self.stages[index].params.items()
        )

    def _needs_rate(self, index: int, stage: Stage) -> bool:
        def get(keyword: str) -> object:
            param = stage.params[keyword]
            number = _core.get_param(self.handle, index, param.name)
            return number if number is None or param.kind in ARRAY_KINDS else param.value_of(number)

        return (
            stage.name not in _IGNORES_RATE
            or not _IGNORES_RATE[stage.name](get)
            or any(_core.get_param(self.handle, index, name) for name in _IMPLIES_RATE[stage.name])
        )

    def settle_rate(self, rate: float | None) -> float:
        """The input's rate, once the arrays are bound."""
        if rate is not None:
            return float(rate)
        for index, stage in enumerate(self.stages):
            if self._needs_rate(index, stage):
                raise TypeError(f"{stage.name} needs the input's sample rate: give rate=")
        return NOMINAL_RATE
