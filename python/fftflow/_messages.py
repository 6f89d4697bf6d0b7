# SPDX-License-Identifier: LGPL-2.1-or-later
"""The library's warnings, as Python's."""

import sys
import warnings
from collections.abc import Iterable
from types import FrameType

from . import _core


class FftflowWarning(UserWarning):
    """The result may not be what was meant."""


def warn(messages: Iterable[str]) -> None:
    """Attributes each to the first caller outside the package."""
    for message in messages:
        frame: FrameType | None = sys._getframe()
        level = 1
        while frame and frame.f_globals.get("__package__") == __package__:
            frame, level = frame.f_back, level + 1
        warnings.warn(message, FftflowWarning, stacklevel=level)


def report() -> None:
    """Gives the warnings that this thread's calls have left."""
    warn(_core.take_warnings())
