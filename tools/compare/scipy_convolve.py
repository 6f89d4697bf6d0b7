# SPDX-License-Identifier: LGPL-2.1-or-later
"""SciPy as a peer on files: scipy_convolve.py IR IN OUT.

It stays in float32 and uses every core, as someone who cared for its speed would have it.
"""

import os
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.typing import NDArray
from scipy import fft
from scipy.io import wavfile

Samples = NDArray[np.float32]


def convolve(signal: Samples, taps: Samples) -> Samples:
    """Overlap-save, with a block for each thread.

    scipy.signal.oaconvolve is slower: it is long to import, and its passes over whole arrays
    run on one core. It has no matrix either.
    """
    (frames, channels), overlap = signal.shape, len(taps) - 1
    matrix = taps.shape[1] != channels
    cores = len(os.sched_getaffinity(0))
    size = fft.next_fast_len(min(frames + 2 * overlap, (2 if matrix else 4) * len(taps)), real=True)
    spectra = fft.rfft(taps.T, size, workers=cores)
    result = np.empty((frames + overlap, channels), np.float32)

    def do_block(start: int) -> None:
        piece = signal[max(0, start - overlap) : start - overlap + size]
        block = np.zeros((channels, size), np.float32)
        block[:, max(0, overlap - start) :][:, : len(piece)] = piece.T
        bins = fft.rfft(block)
        if matrix:
            bins = sum(x * h for x, h in zip(bins, np.split(spectra, channels), strict=True))
        else:
            bins *= spectra
        target = result[start : start + size - overlap]
        target[:] = fft.irfft(bins, size)[:, overlap : overlap + len(target)].T

    with ThreadPoolExecutor(cores) as pool:
        list(pool.map(do_block, range(0, len(result), size - overlap)))
    return result


def main(ir: str, source: str, sink: str) -> None:
    rate, signal = wavfile.read(source, mmap=True)
    taps = wavfile.read(ir, mmap=True)[1]
    wavfile.write(
        sink, rate, convolve(signal.reshape(len(signal), -1), taps.reshape(len(taps), -1))
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
