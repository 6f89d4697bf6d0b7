# SPDX-License-Identifier: LGPL-2.1-or-later
"""Between Python's axes, with time last, and the library's frames."""

import math
from typing import NamedTuple

from . import _core
from ._messages import warn
from ._places import Array, Place, dtype_name

# The library's sample formats, by dtype.
FORMATS = {
    "uint8": "u8",
    "int8": "s8",
    "int16": "s16",
    "int32": "s32",
    "float32": "f32",
    "float64": "f64",
    "complex64": "f32",
    "complex128": "f64",
}


def as_samples(place: Place, x: Array) -> Array:
    """Gives it a dtype that is in FORMATS."""
    dtype = dtype_name(x.dtype)
    if dtype in FORMATS:
        return x
    if dtype.startswith("complex"):
        return place.convert(x, "complex64" if dtype == "complex32" else "complex128")
    return place.convert(x, "float32" if x.dtype.itemsize <= 2 else "float64")


def is_complex(x: Array) -> bool:
    return dtype_name(x.dtype).startswith("complex")


def move_axis(place: Place, x: Array, source: int, target: int) -> Array:
    if not (-x.ndim <= source < x.ndim and -x.ndim <= target < x.ndim):
        axis = target if source == -1 else source
        raise ValueError(f"there is no axis {axis} in an array of shape {tuple(x.shape)}")
    return x if (source - target) % x.ndim == 0 else place.xp.moveaxis(x, source, target)


def warn_if_transposed(name: str, shape: tuple[int, ...], axis: int | None = None) -> None:
    """Very many channels of very few frames are likely soundfile's (frames, channels).

    `axis` is given where the caller has that keyword. Any but its default says what is meant.
    """
    if axis not in (None, -1) or len(shape) < 2 or shape[-1] == 0:
        return
    channels, frames = shape[-2:]
    if channels >= 16 * max(frames, 2) ** 2:
        cure = f"{name}.T" if len(shape) == 2 else f"{name}.swapaxes(-1, -2)"
        if axis is not None:
            cure += f" or axis={len(shape) - 2}; axis={len(shape) - 1} says that it is meant"
        read = f"{name} of shape {tuple(shape)} is taken as {channels} channels of {frames} frames"
        warn([f"{read}. If it is (frames, channels), give {cure}"])


def is_interleaved(place: Place, x: Array) -> bool:
    """Whether a signal of several channels lies in memory frame by frame."""
    if x.ndim == 1:
        return False
    *strides, frame_stride = place.strides(x)
    dense = 1
    for length, stride in zip(x.shape[-2::-1], reversed(strides), strict=True):
        if length > 1 and stride != dense:
            return False
        dense *= length
    return dense > 1 and frame_stride == dense


def to_rows(place: Place, x: Array) -> Array:
    """As (channels, frames), with each row in one piece."""
    channels, frames = math.prod(x.shape[:-1]), x.shape[-1]
    rows = x if x.ndim == 2 else x.reshape(channels, frames)
    row_stride, stride = place.strides(rows)
    return rows if stride == 1 and (row_stride >= frames or channels == 1) else place.dense(rows)


def to_frames(place: Place, x: Array) -> Array:
    """As (frames, the values of a frame), in one piece."""
    frames = move_axis(place, x, -1, 0)
    return place.dense(frames).reshape(x.shape[-1], math.prod(x.shape[:-1]))


class Frame(NamedTuple):
    """What a frame of a stream holds."""

    axes: tuple[int, ...]
    format: str
    rate: float
    is_spectrum: bool
    is_complex: bool
    is_whole: bool  # it stands for the whole stream
    has_reference: bool
    extra_hop: int  # the hop of a spectrum that may end in an extra frame, else 0

    @classmethod
    def of(cls, stream: "_core._Stream") -> "Frame":
        return cls._make(_core.stream_frame(stream))

    @property
    def dtype(self) -> str:
        if self.format == "f64":
            return "complex128" if self.is_complex else "float64"
        return "complex64" if self.is_complex else "float32"

    @property
    def channel_axes(self) -> tuple[int, ...]:
        return self.axes[:-1] if self.is_spectrum else self.axes

    def shape_after(self, lead: tuple[int, ...]) -> tuple[int, ...]:
        """Its axes, for input whose channels had the axes `lead`."""
        count = len(self.channel_axes)
        if self.channel_axes == (math.prod(lead),):
            return lead + self.axes[count:]
        return lead[:-1] + self.axes
