# SPDX-License-Identifier: LGPL-2.1-or-later
"""Measuring a system and designing filters, on the host. The results are NumPy's, in float64."""

from collections.abc import Callable
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _core
from ._frames import is_complex, warn_if_transposed
from ._graph import Graph
from ._messages import reporting_on_files
from ._places import HOST, dtype_name, locate

# As fftflow_response_kind.
Values = Literal["magnitude", "phase", "group-delay", "impulse", "decay"]


def _signal(x: object, name: str) -> NDArray[Any]:
    place, values = locate(x, name)
    if not dtype_name(values.dtype).startswith(("float", "complex")):
        raise TypeError(f"{name} is {values.dtype}, which may or may not be PCM: give floats")
    if values.ndim not in (1, 2):
        raise ValueError(f"{name} must be (frames) or (channels, frames), not {values.shape}")
    warn_if_transposed(name, values.shape)
    on_host = place.to_host(values)
    return np.asarray(on_host, np.result_type(on_host, np.float64))


def _array(x: NDArray[Any], name: str) -> "_core._Array":
    return _core.new_array(np.ascontiguousarray(x.T), name, is_complex(x), None)


def _columns(call: Callable[[], tuple[bytearray, int]], dtype: DTypeLike = float) -> NDArray[Any]:
    """The library's (rows, columns), as (columns, rows)."""
    with reporting_on_files():
        data, rows = call()
        return np.ascontiguousarray(np.frombuffer(data, dtype).reshape(rows, -1).T)


def design(*, rate: float | None = None, **params: object) -> NDArray[Any]:
    """The taps that `filter` uses with these keywords: (taps), or (channels, taps).

    `rate` is that of the signal to filter, and by default that of the file `invert`. In linear
    phase, tap `taps // 2` is at time zero.
    """

    def call() -> tuple[bytearray, int]:
        graph = Graph("filter")
        graph.set_all(params)
        graph.warn_of_shapes(1)
        graph.bind(HOST, graph.arrays)
        return _core.design(graph.handle, rate or 0)

    taps = _columns(call)
    return taps.reshape(-1) if len(taps) == 1 else taps


def sweep(
    *,
    rate: float,
    seconds: float = 10,
    from_: float | None = None,
    to: float | None = None,
    amplitude: float = 0.5,
) -> NDArray[Any]:
    """An exponential sine sweep for `deconvolve`, by default from 20 Hz to 20 kHz."""
    if not (rate and seconds and amplitude):
        raise ValueError("rate, seconds and amplitude must be above 0")
    return _columns(lambda: _core.sweep(rate, seconds, from_ or 0, to or 0, amplitude)).reshape(-1)


def deconvolve(
    recording: Any,
    reference: Any,
    *,
    rate: float | None = None,
    length: int | None = None,
    epsilon: float | None = None,
    trim: bool = False,
) -> NDArray[Any]:
    """The impulse response with which `convolve` turns `reference` into `recording`.

    `trim` leaves out the wait before it and the noise after it, and needs `rate`.
    """
    if trim and not rate:
        raise TypeError("trim needs the recording's sample rate: give rate=")
    heard, sent = _signal(recording, "recording"), _signal(reference, "reference")
    arrays = _array(heard, "recording"), _array(sent, "reference")
    found = _columns(
        lambda: _core.deconvolve(*arrays, rate or 0, length or 0, epsilon or 0, trim),
        np.result_type(heard, sent),
    )
    return found.reshape(*heard.shape[:-1], -1)


def response(
    ir: Any,
    *,
    rate: float,
    values: Values = "magnitude",
    smoothing: float = 0,
    remove_delay: float = 0,
) -> tuple[NDArray[Any], NDArray[Any]]:
    """Frequencies in Hz or times in seconds, and what the impulse response has at each.

    The magnitude and the decay are in dB, the phase in degrees, and the group delay in seconds.
    `smoothing` is N, for 1/N of an octave, and `remove_delay` is frames to take out of the phase.
    """
    kinds = get_args(Values)
    if values not in kinds:
        raise ValueError(f"values must be one of {kinds}, not {values!r}")
    taps = _signal(ir, "ir")
    array, kind = _array(taps, "ir"), kinds.index(values)
    table = _columns(lambda: _core.response(array, rate, kind, smoothing, remove_delay))
    return table[0], table[1:].reshape(*taps.shape[:-1], -1)
