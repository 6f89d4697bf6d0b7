# SPDX-License-Identifier: LGPL-2.1-or-later
"""Reads the levels back out of a spectrogram, by its own colour scale."""

import struct
import zlib
from pathlib import Path

import numpy as np


def decode(data):
    """The palette, and the index of each pixel."""
    assert data[:8] == b"\x89PNG\r\n\x1a\n"
    chunks, at = {}, 8
    while at < len(data):
        size, name = struct.unpack_from(">I4s", data, at)
        chunks[name] = chunks.get(name, b"") + data[at + 8 : at + 8 + size]
        at += size + 12
    width, height, depth, kind = struct.unpack_from(">IIBB", chunks[b"IHDR"])
    assert (depth, kind) == (8, 3) and b"IEND" in chunks
    rows = np.frombuffer(zlib.decompress(chunks[b"IDAT"]), "u1").reshape(height, width + 1)
    assert np.all(rows[:, 0] == 2), "each row is a difference from the one above"
    palette = np.frombuffer(chunks[b"PLTE"], "u1").reshape(-1, 3)
    return palette, np.cumsum(rows[:, 1:], axis=0, dtype="u1")


def runs(flags):
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False))
    return [slice(*pair) for pair in edges.reshape(-1, 2)]


class Picture:
    """`panels` are (rows from the bottom, columns), from 0 at the scale's foot to 1 at its top."""

    def __init__(self, source):
        palette, pixels = decode(source if isinstance(source, bytes) else Path(source).read_bytes())
        is_colour = np.ptp(palette, axis=1)[pixels] > 0
        self.ink = (palette[:, 0] < 128)[pixels] & ~is_colour
        self.across, bar = runs(is_colour.any(axis=0))
        self.down = runs(is_colour[:, self.across.start])
        scale = pixels[self.down[0].start : self.down[-1].stop, bar.start][::-1]
        self.colours = palette[scale]
        places = (np.arange(len(scale)) + 0.5) / len(scale)
        place_of = np.polyval(np.polyfit(scale.astype(float), places, 1), np.arange(256))
        self.panels = [place_of[pixels[rows, self.across]][::-1] for rows in self.down]

    def time_ticks(self):
        return np.flatnonzero(self.ink[self.down[-1].stop + 2, self.across])

    def frequency_ticks(self):
        return np.flatnonzero(self.ink[self.down[0], self.across.start - 3][::-1])
