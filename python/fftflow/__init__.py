# SPDX-License-Identifier: LGPL-2.1-or-later
"""FFT convolution, STFT and resampling on the GPU or the CPU, for NumPy, torch, CuPy and JAX.

Each stage is a function, `run` does several at once, and a `Chain` takes a stream block by block.
"""

from ._cache import clear_cache as clear_cache
from ._chain import Chain as Chain
from ._core import VERSION
from ._design import deconvolve as deconvolve
from ._design import design as design
from ._design import response as response
from ._design import sweep as sweep
from ._engine import Stats as Stats
from ._files import read as read
from ._files import write as write
from ._messages import FftflowWarning as FftflowWarning
from ._run import run as run
from .stages import *  # noqa: F403

__version__ = VERSION
