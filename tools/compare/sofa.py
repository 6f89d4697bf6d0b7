# SPDX-License-Identifier: LGPL-2.1-or-later
"""A head's responses, looked up by libmysofa itself, to check a binaural result with."""

import ctypes
import math
from pathlib import Path

import numpy as np

from wav import Samples

KEMAR = Path("/usr/share/libmysofa/MIT_KEMAR_normal_pinna.sofa")
RATE = 44100
DISTANCE = 1.4
LIBRARY = "libmysofa.so.1"


def is_present() -> bool:
    try:
        ctypes.CDLL(LIBRARY)
    except OSError:
        return False
    return KEMAR.exists()


def responses(directions: list[tuple[float, float] | None]) -> Samples:
    """(taps, speakers * 2), from each azimuth and elevation in degrees; None is no filter."""
    library = ctypes.CDLL(LIBRARY)
    library.mysofa_open_no_norm.restype = ctypes.c_void_p
    length, error, delay = ctypes.c_int(), ctypes.c_int(), ctypes.byref(ctypes.c_float())
    outputs = ctypes.byref(length), ctypes.byref(error)
    file = ctypes.c_void_p(
        library.mysofa_open_no_norm(bytes(KEMAR), ctypes.c_float(RATE), *outputs)
    )
    if not file:
        raise OSError(f"{KEMAR}: libmysofa's error {error.value}")
    taps = np.zeros((len(directions), 2, length.value), np.float32)
    for pair, direction in zip(taps, directions, strict=True):
        if direction is None:
            pair[:, 0] = 1
            continue
        azimuth, elevation = map(math.radians, direction)
        level = math.cos(elevation)
        point = level * math.cos(azimuth), level * math.sin(azimuth), math.sin(elevation)
        place = [ctypes.c_float(DISTANCE * each) for each in point]
        ears = [ctypes.c_void_p(ear.ctypes.data) for ear in pair]
        library.mysofa_getfilter_float_nointerp(file, *place, *ears, delay, delay)
    library.mysofa_close(file)
    return taps.reshape(-1, length.value).T
