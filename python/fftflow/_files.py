# SPDX-License-Identifier: LGPL-2.1-or-later
"""Whole files, in every format that the library has."""

import math
import numbers
import os
from collections.abc import Iterable
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._engine import Stats
from ._frames import (
    FORMATS,
    Frame,
    as_samples,
    is_complex,
    move_axis,
    to_frames,
    warn_if_transposed,
)
from ._messages import reporting_on_files, warn
from ._places import HOST, dtype_name, locate

Path = str | bytes | os.PathLike[str]
SIZES = {"u8": 1, "s8": 1, "s16": 2, "s24": 3, "s32": 4, "f32": 4, "f64": 8}


def _frame_size(frame: Frame, sample_format: str) -> int:
    return math.prod(frame.axes) * SIZES[sample_format] * (2 if frame.is_complex else 1)


def _convert(frames: NDArray[Any], stream: "_core._Stream", to: str) -> NDArray[Any]:
    """From (frames, the values of a frame) to (frames, bytes) in another sample format."""
    frame = Frame.of(stream)
    if frame.format == to:
        return frames.view(np.uint8)
    precision = "f64" if {frame.format, to} & {"s32", "f64"} else "f32"
    chain = _core.new_chain(
        _core.parse_graph(b""), stream, to, precision, backend="cpu", expected_frames=len(frames)
    )
    converted = np.empty((len(frames), _frame_size(frame, to)), np.uint8)
    _core.process(chain, frames, converted, True, None)
    stats = Stats._make(_core.chain_stats(chain))
    if stats.non_finite:
        warn([f"{stats.non_finite} values were not finite, and were taken as zero"])
    if stats.clipped:
        warn([f"{stats.clipped} values were clipped to fit {to}; the peak is {stats.peak:.3g}"])
    return converted


def _name_columns(keyword: str, columns: object) -> str | None:
    if columns is None or isinstance(columns, str):
        return columns
    listed = list(columns) if isinstance(columns, Iterable) else [columns]
    if not listed or not all(isinstance(each, str | numbers.Integral) for each in listed):
        raise TypeError(f"{keyword} takes names, or numbers that count from 1, not {columns!r}")
    return ",".join(map(str, listed))


def read(
    path: Path,
    *,
    raw: str | None = None,
    rate: float | None = None,
    channels: int | None = None,
    columns: str | int | Iterable[str | int] | None = None,
    time_column: str | int | None = None,
    skip_rows: int = 0,
    transpose: bool = False,
    iq: bool = False,
) -> tuple[NDArray[Any], float]:
    """Read a sound file, table, .npy or SigMF recording, and give its values and its sample rate.

    They are (channels, frames), or (frames,) for one channel, and a spectrum is (..., bins,
    frames). They are float32 or complex64, unless the file holds more than that can. The keywords
    are the command's flags of those names, so columns count from 1. `columns` may be a list.
    """
    with reporting_on_files():
        data, stream = _core.read_file(
            os.fsencode(path),
            raw,
            rate or 0,
            channels or 0,
            _name_columns("columns", columns),
            _name_columns("time_column", time_column),
            skip_rows,
            transpose,
            iq,
        )
        held = Frame.of(stream)
        frame = held._replace(format="f64" if held.format in ("s32", "f64") else "f32")
        frames = np.frombuffer(data, np.uint8).reshape(-1, _frame_size(held, held.format))
        values = _convert(frames, stream, frame.format).view(frame.dtype)
        return move_axis(HOST, values.reshape(-1, *frame.shape_after(())), 0, -1), frame.rate


def write(
    path: Path,
    x: Any,
    rate: float,
    *,
    axis: int = -1,
    format: Literal["u8", "s8", "s16", "s24", "s32", "f32", "f64"] | None = None,
    raw: str | None = None,
    bitrate: int | None = None,
) -> None:
    """Write a signal as the path's extension says. A file that is there stays until all is written.

    Without `format`, the samples keep the array's if the container has it. `raw` is a format such
    as "s16le", to write with no header, and `bitrate` is in bits a second.
    """
    with reporting_on_files():
        place, x = locate(x, "x")
        warn_if_transposed("x", x.shape, axis)
        x = as_samples(HOST, move_axis(HOST, place.to_host(x), axis, -1))
        if x.ndim > 2:
            raise ValueError(f"a file has one axis of channels, not {x.shape[:-1]}")
        own, channels = FORMATS[dtype_name(x.dtype)], math.prod(x.shape[:-1])
        stream = _core.signal_stream(own, channels, rate, is_complex(x))
        _core.write_file(
            os.fsencode(path),
            _core.signal_stream(format or own, channels, rate, is_complex(x)),
            format is not None,
            raw,
            x.shape[-1],
            bitrate or 0,
            lambda granted: _convert(to_frames(HOST, x), stream, Frame.of(granted).format),
        )
