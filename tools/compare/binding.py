# SPDX-License-Identifier: LGPL-2.1-or-later
"""As much of libfftflow as it takes to run a chain on another library's memory.

A struct names the fields that are set here. The rest is zeros, and its size never changes.
"""

import ctypes
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from ctypes import Structure, byref, c_bool, c_char_p, c_double, c_int, c_uint64, c_void_p
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

F32, F64 = 6, 7
PACE_RESIDENT = 3

Stage = tuple[str, Mapping[str, str | int | NDArray[Any]]]


class Stream(Structure):
    _fields_ = (
        ("kind", c_int),
        ("format", c_int),
        ("channels", c_uint64),
        ("rate", c_double),
        ("iq", c_bool),
        ("rest", c_uint64 * 14),
    )


class DeviceSettings(Structure):
    _fields_ = (("backend", c_char_p), ("rest", c_uint64 * 12))


class ChainSettings(Structure):
    _fields_ = (
        ("input", Stream),
        ("precision", c_int),
        ("output_format", c_int),
        ("pace", c_int),
        ("device", c_void_p),
        ("device_settings", DeviceSettings),
        ("expected_frames", c_uint64),
        ("between", c_uint64 * 6),
        ("planar_input", c_bool),
        ("planar_output", c_bool),
        ("rest", c_uint64 * 15),
    )


class ArrayInfo(Structure):
    _fields_ = (
        ("data", c_void_p),
        ("format", c_int),
        ("is_complex", c_bool),
        ("shape", c_uint64 * 3),
        ("rest", c_uint64 * 10),
    )


class Span(Structure):
    _fields_ = (
        ("input", c_void_p),
        ("input_frames", c_uint64),
        ("output", c_void_p),
        ("output_room", c_uint64),
        ("last", c_bool),
        ("on_device", c_bool),
        ("rest", c_uint64 * 9),
    )


class Stats(Structure):
    _fields_ = (("before", c_uint64 * 8), ("device_bytes", c_uint64), ("rest", c_uint64 * 9))


class Device:
    """It stays open for as long as the process lives."""

    def __init__(self, library: Path, backend: str) -> None:
        self.library = ctypes.CDLL(str(library))
        self.library.fftflow_last_error.restype = c_char_p
        self.handle = c_void_p()
        self.call("device_open", byref(DeviceSettings(backend.encode())), byref(self.handle))

    def call(self, name: str, *arguments: object) -> None:
        if getattr(self.library, f"fftflow_{name}")(*arguments) != 0:
            raise RuntimeError(self.library.fftflow_last_error().decode())

    def set_array(self, stage: c_void_p, name: str, values: NDArray[Any]) -> None:
        packed, array = np.ascontiguousarray(values), c_void_p()
        info = ArrayInfo(packed.ctypes.data, F64 if packed.dtype == np.float64 else F32)
        info.shape[: packed.ndim] = packed.shape
        self.call("array_new", byref(info), byref(array))
        try:
            self.call("stage_set_array", stage, name.encode(), array)
        finally:
            self.library.fftflow_array_unref(array)

    @contextmanager
    def chain(self, settings: ChainSettings, stages: Sequence[Stage]) -> Iterator[c_void_p]:
        chain, handles = c_void_p(), [c_void_p() for _ in stages]
        with ExitStack() as cleanup:
            for handle, (kind, values) in zip(handles, stages, strict=True):
                self.call("stage_new", kind.encode(), byref(handle))
                cleanup.callback(self.library.fftflow_stage_free, handle)
                for name, value in values.items():
                    if isinstance(value, np.ndarray):
                        self.set_array(handle, name, value)
                    else:
                        words = name.encode(), str(value).encode()
                        self.call("stage_set_text", handle, *words, None)
            settings.device = self.handle
            listed = (c_void_p * len(handles))(*handles)
            self.call("chain_new", byref(settings), listed, c_uint64(len(handles)), byref(chain))
        try:
            yield chain
        finally:
            self.library.fftflow_chain_free(chain)

    def held_bytes(self, chain: c_void_p) -> int:
        stats = Stats()
        self.library.fftflow_chain_get_stats(chain, byref(stats))
        return int(stats.device_bytes)

    def method(self, chain: c_void_p) -> str:
        """What the planner chose for the stages."""
        text = ctypes.create_string_buffer(4096)
        self.library.fftflow_chain_explain(chain, text, ctypes.c_size_t(len(text)))
        lines = text.value.decode().splitlines()
        return "; ".join(line.strip() for line in lines if line.startswith("     "))

    def process(self, chain: c_void_p, span: Span) -> None:
        """Runs a whole stream, which must fill the output."""
        frames = c_uint64()
        self.call("chain_process", chain, byref(span), byref(frames))
        if frames.value != span.output_room:
            raise RuntimeError(f"the result has {frames.value} frames, not {span.output_room}")
