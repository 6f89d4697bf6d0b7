# SPDX-License-Identifier: LGPL-2.1-or-later
"""The library's tables of stages and their parameters."""

import enum
import keyword
from typing import Any, NamedTuple

from . import _core

SIGNALS = 1
SPECTRA = 2
AUTO = -1


class Kind(enum.IntEnum):
    """As fftflow_param_type."""

    INTEGER = 0
    REAL = 1
    CHOICE = 2
    FILE = 3
    LIST = 4
    BOOLEAN = 5
    CHANNELS = 6


ARRAY_KINDS = frozenset((Kind.FILE, Kind.LIST, Kind.CHANNELS))


class Param(NamedTuple):
    name: str
    placeholder: str
    help: str
    kind: int
    allows_auto: bool
    is_live: bool
    allows_device: bool
    minimum: float
    initial: float
    choices: list[str]

    def value_of(self, number: float) -> float | str:
        """A number of the library's, as a caller writes it."""
        if self.kind == Kind.CHOICE:
            return self.choices[int(number - self.minimum)]
        if self.allows_auto and number == AUTO:
            return "auto"
        if self.kind == Kind.BOOLEAN:
            return bool(number)
        return number if self.kind == Kind.REAL else int(number)

    @property
    def default(self) -> float | str | None:
        return None if self.kind in ARRAY_KINDS else self.value_of(self.initial)


class Stage(NamedTuple):
    name: str
    summary: str
    description: str
    takes: int
    gives: int
    params: dict[str, Param]  # by keyword


def keyword_of(name: str) -> str:
    return name.replace("-", "_") + "_" * keyword.iskeyword(name)


def _stage(fields: tuple[Any, ...]) -> Stage:
    params = {keyword_of(param[0]): Param(*param) for param in fields[-1]}
    return Stage._make((*fields[:-1], params))


STAGES = {fields[0]: _stage(fields) for fields in _core.stage_tables()}
