# SPDX-License-Identifier: LGPL-2.1-or-later
"""Writes fftflow/stages.py: a typed and documented function for each of the library's stages."""

import argparse
import importlib
import sys
import textwrap
import types
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from fftflow._tables import Param, Stage

HEADER = '''\
# SPDX-License-Identifier: LGPL-2.1-or-later
"""A function for each stage. This file is made from the library's tables."""

from os import PathLike
from typing import Any, Literal, Unpack

from ._engine import Options
from ._run import run_stage
'''
COMMON_HELP = {
    "rate": "The input's sample rate in Hz, where the result depends on it",
    "axis": "The axis of time in a signal. A spectrum is always (..., bins, frames)",
}
SPECTRUM_HELP = {"length": "For a spectrum, the length of the signal behind it"}
OPTIONS_HELP = {
    "**options": '`backend` ("auto", "cpu" or "cuda"), `device` and `threads` say where host '
    'arrays are worked on, and `precision` ("f32" or "f64") how. `extra_frame` keeps the frame '
    "that makes a spectrum's end invert well. `spectrum` says whether a complex array is one, and "
    "`iq` that it is two-sided"
}
FILES_ONLY = {"ir-each": "Or a list of paths", "routes": "A path"}
TYPES = {
    "INTEGER": "int",
    "REAL": "float",
    "BOOLEAN": "bool",
    "FILE": "str | PathLike[str] | Any",
    "LIST": "str | Any",
    "CHANNELS": "str | Any",
}


def load_tables(built: Path) -> types.ModuleType:
    """Imports fftflow._tables alone, since the rest of the package needs what is written here."""
    package = types.ModuleType("fftflow")
    package.__path__ = [str(built), str(Path(__file__).parent / "fftflow")]
    sys.modules["fftflow"] = package
    sys.dont_write_bytecode = True
    return importlib.import_module("fftflow._tables")


def annotation(tables: types.ModuleType, param: "Param") -> str:
    if param.kind == tables.Kind.CHOICE:
        return f"Literal[{', '.join(map(repr, param.choices))}]"
    return TYPES[tables.Kind(param.kind).name] + " | Literal['auto']" * param.allows_auto


def param_help(tables: types.ModuleType, param: "Param") -> str:
    if param.name in FILES_ONLY:
        return f"{param.help}. {FILES_ONLY[param.name]}"
    notes = {
        tables.Kind.FILE: ". A path, or an array with time as its last axis",
        tables.Kind.CHANNELS: ". They count from 1",
    }
    return f"{param.help}{notes.get(param.kind, '')}"


def docstring(stage: "Stage", helps: dict[str, str]) -> str:
    lines = [f"{stage.summary}.", "", *textwrap.wrap(stage.description, 92), "", "Args:"]
    for name, text in helps.items():
        lines += textwrap.wrap(
            f"{name}: {text}.", 92, initial_indent="    ", subsequent_indent=" " * 8
        )
    lines += ["", "Returns:", "    The same kind of array as `x`, on the same device.", '"""']
    text = "\n".join(lines).replace("\\", "\\\\")
    return textwrap.indent(f'"""{text}', "    ")


def function(tables: types.ModuleType, stage: "Stage") -> str:
    takes_spectra = stage.takes & tables.SPECTRA
    stft = tables.STAGES["stft"].params if takes_spectra else {}
    stft = {name: param for name, param in stft.items() if name not in stage.params}
    arguments = ["x: Any", "/", "*"]
    arguments += [f"{k}: {annotation(tables, p)} = {p.default!r}" for k, p in stage.params.items()]
    arguments += [f"{k}: {annotation(tables, p)} | None = None" for k, p in stft.items()]
    arguments += ["length: int | None = None"] if takes_spectra else []
    arguments += ["rate: float | None = None", "axis: int = -1", "**options: Unpack[Options]"]

    helps = {"x": "A NumPy, torch, CuPy or JAX array"}
    helps |= {name: param_help(tables, param) for name, param in stage.params.items()}
    helps |= {name: f"Of the STFT. {param_help(tables, param)}" for name, param in stft.items()}
    helps |= (SPECTRUM_HELP if takes_spectra else {}) | COMMON_HELP | OPTIONS_HELP

    own, before = (", ".join(f"{k!r}: {k}" for k in params) for params in (stage.params, stft))
    options = "{**options, 'length': length}" if takes_spectra else "options"
    return (
        f"def {tables.keyword_of(stage.name)}(\n"
        + "".join(f"    {argument},\n" for argument in arguments)
        + f") -> Any:\n{docstring(stage, helps)}\n"
        + f"    own: dict[str, Any] = {{{own}}}\n    before: dict[str, Any] = {{{before}}}\n"
        + f"    return run_stage({stage.name!r}, x, rate, axis, own, before, {options})\n"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("core", type=Path, help="the extension module")
    parser.add_argument("output", type=Path)
    arguments = parser.parse_args()

    tables = load_tables(arguments.core.parent)
    names = [tables.keyword_of(name) for name in tables.STAGES]
    functions = [function(tables, stage) for stage in tables.STAGES.values()]
    arguments.output.write_text("\n\n".join([f"{HEADER}\n__all__ = {names}\n", *functions]))


if __name__ == "__main__":
    main()
