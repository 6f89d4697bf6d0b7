# SPDX-License-Identifier: LGPL-2.1-or-later
"""The library's warnings, as Python's."""

import re
import sys
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from types import FrameType

from . import _core

# The library names the command's flags. Of these, --out-raw is write()'s `raw`.
FLAG = re.compile(
    r"(?<= )--(?:out-)?(raw|rate|columns|time-column|skip-rows|transpose|iq|bitrate)(?![\w.-])"
)


class FftflowWarning(UserWarning):
    """The result may not be what was meant."""


def warn(messages: Iterable[str]) -> None:
    """Attributes each to the first caller outside the package."""
    for message in messages:
        frame: FrameType | None = sys._getframe()
        level = 1
        while frame and (
            frame.f_globals.get("__package__") == __package__
            or frame.f_globals.get("__name__") == "contextlib"
        ):
            frame, level = frame.f_back, level + 1
        warnings.warn(message, FftflowWarning, stacklevel=level)


def report() -> None:
    """Gives the warnings that this thread's calls have left."""
    warn(_core.take_warnings())


def _name_keywords(message: str) -> str:
    return FLAG.sub(lambda flag: f"`{flag[1].replace('-', '_')}`", message)


@contextmanager
def reporting_on_files() -> Iterator[None]:
    """Ends as report() does, and names keywords in place of the command's flags."""
    try:
        yield
    except ValueError as error:
        error.args = (_name_keywords(str(error)),)
        raise
    finally:
        warn(map(_name_keywords, _core.take_warnings()))
