#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Calls every public function with NULL for each pointer in turn, and good values beside it.

Usage: nulls.py LIBRARY
"""

import ctypes
import os
import re
import struct
import sys
import tempfile
from pathlib import Path

sys.dont_write_bytecode = True
from interface import read_headers  # noqa: E402

F32 = 6
FAILED = 1
# Where NULL is a documented way to say "none".
OPTIONAL = {("fftflow_stage_set_array", "array"), ("fftflow_stage_set_path", "taps")}


def memory(start=b""):
    return ctypes.create_string_buffer(start, 1 << 16)


def made(function, *arguments):
    handle = ctypes.c_void_p()
    assert function(*arguments, ctypes.byref(handle)) == 0, function.__name__
    return handle


def good_values(lib, folder):
    """A value for each type of pointer, by the name of what it points to."""
    none, one = ctypes.c_uint64(0), ctypes.c_uint64(1)
    stream = memory(struct.pack("iiQd", 0, F32, 1, 48000))
    samples = memory()
    array_info = memory(struct.pack("Pi?Q", ctypes.addressof(samples), F32, False, 4))
    taps = Path(folder, "taps.txt")
    taps.write_text("time,x\n0,1\n1,2\n2,3\n")
    device = made(lib.fftflow_device_open, None)
    graph = made(lib.fftflow_graph_parse, b"convolve taps=1", None)
    reader = made(lib.fftflow_reader_open, bytes(taps), None)
    return {
        "stream": stream,
        "chain_settings": stream,
        "write_settings": stream,
        "array_info": array_info,
        "samples": samples,
        "device": device,
        "graph": graph,
        "reader": reader,
        "array": made(lib.fftflow_array_new, array_info),
        "buffer": made(lib.fftflow_buffer_new, device, stream, one),
        "chain": made(lib.fftflow_chain_new, stream, None, none),
        "metadata": made(lib.fftflow_reader_get_metadata, reader),
        "stage": made(lib.fftflow_stage_new, b"convolve"),
        "writer": made(lib.fftflow_writer_open, bytes(Path(folder, "out.wav")), stream),
        "path": bytes(taps),
        "type": b"convolve",
        "name": b"gain",
    }


def good_value(values, kind, name):
    if "*" not in kind:
        return ctypes.c_double(1) if kind == "double" else ctypes.c_uint64(1)
    if kind.count("*") > 1:
        return memory()
    key = name if kind == "const char *" else re.sub(r"const |fftflow_| \*", "", kind)
    return values[key] if key in values else memory()


def must_be_refused(function, kind, name):
    is_object = re.search(r"fftflow_(array|buffer|chain|device|graph|reader|stage|writer) ", kind)
    return (function, name) not in OPTIONAL and (is_object or "**" in kind or name == "path")


def status_of_call(lib, values, function, parameters, null):
    """In a child, so that a crash can be reported and no call spoils the next."""
    if child := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    arguments = [None if each is null else good_value(values, *each) for each in parameters]
    os._exit(FAILED if getattr(lib, function)(*arguments) < 0 else 0)


def faults(lib, values, result, function, text):
    parameters = [re.fullmatch(r" ?(.*?) ?(\w+)", each).groups() for each in text.split(",")]
    for each in parameters:
        if "*" not in each[0]:
            continue
        status = status_of_call(lib, values, function, parameters, each)
        if status < 0:
            yield f"{function} crashes where {each[1]} is NULL"
        elif status != FAILED and "status" in result and must_be_refused(function, *each):
            yield f"{function} gives no error where {each[1]} is NULL"


def main(library):
    lib = ctypes.CDLL(library)
    functions = re.findall(r"FFTFLOW_API ([^(;]*?)(\w+)\(([^;]*\*[^;]*)\);", read_headers())
    failed = False
    # Threads do not survive a fork, and on one core a device has none.
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    print(f"1..{len(functions)}", flush=True)
    with tempfile.TemporaryDirectory(prefix="fftflow-test-") as folder:
        values = good_values(lib, folder)
        for number, function in enumerate(functions, 1):
            found = list(faults(lib, values, *function))
            print(f"{'not ok' if found else 'ok'} {number} - {function[1]}", flush=True)
            sys.stderr.writelines(f"{fault}\n" for fault in found)
            failed |= bool(found)
    return failed


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
