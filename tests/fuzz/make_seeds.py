#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Writes the fuzzers' first inputs: make_seeds.py FOLDER."""

import json
import struct
import sys
from collections.abc import Iterator
from pathlib import Path

SAMPLES = bytes(range(96))
ID3 = b"ID3\4\0\0\0\0\0\x21TXXX\0\0\0\x0c\0\0\0replaygain_TIT2\0\0\0\1\0\0\0"


def chunk(name: bytes, body: bytes) -> bytes:
    return name + struct.pack("<I", len(body)) + body + b"\0" * (len(body) % 2)


def wav_seeds() -> Iterator[bytes]:
    tags = chunk(b"LIST", b"INFO" + chunk(b"INAM", b"a title\0") + chunk(b"IART", b"odd"))
    for tag, width, bits in [(1, 1, 8), (1, 2, 16), (1, 3, 24), (1, 4, 24), (3, 4, 32), (3, 8, 64)]:
        fields = struct.pack("<HIIHH", 3, 8000, 24000 * width, 3 * width, bits)
        plain = chunk(b"fmt ", struct.pack("<H", tag) + fields)
        extension = struct.pack("<HHII12x", 22, bits, 7, tag)
        extensible = chunk(b"fmt ", b"\xfe\xff" + fields + extension)
        data = chunk(b"data", SAMPLES)
        endless = b"data\xff\xff\xff\xff" + SAMPLES
        sizes = chunk(b"ds64", struct.pack("<QQQI", 200, len(SAMPLES), 4, 0))
        yield chunk(b"RIFF", b"WAVE" + plain + data + tags)
        yield chunk(b"RIFF", b"WAVE" + chunk(b"bext", b"notes") + extensible + data)
        yield b"RIFF\xff\xff\xff\xffWAVE" + plain + endless + tags
        yield b"RF64\xff\xff\xff\xffWAVE" + sizes + extensible + endless
    yield chunk(b"RIFF", b"WAVE" + plain + (chunk(b"kiwi", bytes(10)) + data) * 3)
    for name, body in [
        (b"bext", bytes(346) + b"\2" + bytes(80)),
        (b"cue ", b"\1" + SAMPLES[:27]),
        (b"smpl", bytes(28) + b"\1\0\0\0" + SAMPLES[:28]),
        (b"LIST", b"adtl" + chunk(b"ltxt", SAMPLES[:20])),
        (b"iXML", b"<LOUDNESS>1</LOUDNESS><TRACK_LIST></TRACK_LIST><FILE_SAMPLE_RATE>8000<"),
        (b"axml", b'<a sampleRate="8000"/><loudnessMetadata></loudnessMetadata>'),
        (b"guan", b"GUANO|Version: 1.0\nSamplerate: 8000\n"),
        (b"id3 ", ID3),
        (b"JUNK", b"fftflow IQ"),
    ]:
        yield chunk(b"RIFF", b"WAVE" + plain + chunk(b"chna", b"") + chunk(name, body) + data)


def ogg_page(flags: int, packet: bytes) -> bytes:
    return b"OggS\0" + bytes([flags]) + bytes(20) + bytes([1, len(packet)]) + packet


def sound_seeds() -> Iterator[bytes]:
    texts = [b"TITLE=a", b"LOOPSTART=441", b"WAVEFORMATEXTENSIBLE_CHANNEL_MASK=0x3"]
    comments = struct.pack("<II", 0, 3) + b"".join(struct.pack("<I", len(t)) + t for t in texts)
    blocks = b"\4\0\0" + bytes([len(comments)]) + comments + b"\5\0\0\1a\x86\0\0\1a"
    flac = b"fLaC\0\0\0\x22" + bytes(34) + blocks + SAMPLES
    opus = ogg_page(2, b"OpusHead" + SAMPLES[:11]) + ogg_page(0, b"OpusTags" + comments)
    frame = b"\xff\xf3\x24\xc0" + bytes(44)
    index = frame[:13] + b"Xing" + struct.pack(">III", 3, 3, 192) + frame[29:]
    ape = b"APETAGEX" + struct.pack("<IIII8x", 2000, 32, 0, 0)
    yield ID3 + flac + ape + flac
    yield (opus + ogg_page(4, SAMPLES)) * 2
    yield ID3 + index + frame * 3 + ID3 + frame * 4 + b"TAG" + bytes(125)
    yield frame * 3 + b"000000LYRICS200"
    yield (b"FORM\0\0\0\0AIFFSSND\0\0\0\x60" + SAMPLES) * 2
    for length in 96, 0xFFFFFFFF:
        yield (b".snd" + struct.pack(">5I", 24, length, 3, 8000, 1) + SAMPLES) * 2
    yield b"\0\0\0\x08ftyp\0\0\0\x01mdat" + struct.pack(">Q", 16) + b"\0\0\0\0moov"
    yield b"caff\0\1\0\0data" + struct.pack(">Q", 96) + SAMPLES
    yield b"riff" + bytes(36) + b"data" + bytes(12) + struct.pack("<Q", 120) + SAMPLES
    yield b"FORM\0\0\0\x0e16SVBODY\0\0\0\x02\0\0"
    yield b"FLV\x01\x04\0\0\0\x09\0\0\0\0" + b"\x08\0\0\x02" + bytes(13)
    yield b"Creative Voice File\x1a" + bytes(6) + b"\x02\x02\0\0" + bytes(3)
    yield b"\x1a\x45\xdf\xa3\x81\0\x18\x53\x80\x67\xff\xe7\x81\0"
    yield b"RIFF\0\0\0\0AVI " + chunk(b"00wb", SAMPLES)


def npy(code: str, shape: tuple[int, ...], by_column: bool) -> bytes:
    header = repr({"descr": code, "fortran_order": by_column, "shape": shape}).encode() + b"\n"
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header + SAMPLES * 2


def npy_seeds() -> Iterator[bytes]:
    for code in ["|u1", "|b1", "<i2", ">u2", "<f2", ">f4", "<i8", "<c8", ">c16"]:
        for shape in [(), (5,), (4, 3), (2, 2, 3)]:
            yield b"\0" + npy(code, shape, code.startswith(">"))
    signal = {"format": "fftflow", "version": 1, "kind": "signal", "shape": [4, 3], "rate": 0.5}
    yield json.dumps(signal).encode() + b"\0" + npy("<f4", (4, 3), False)
    spectrum = signal | {
        "kind": "spectrum",
        "shape": [2, 2, 3],
        "iq": False,
        "mel": False,
        "values": "complex",
        "fft_size": 4,
        "hop": 2,
        "signal_frames": 3,
        "channel_mask": 3,
        "kaiser_beta": 8.6,
        "custom_window": [0, 0.5, 1, 0.5],
    }
    for window in ["custom", "kaiser"]:
        description = json.dumps(spectrum | {"window": window}).encode()
        yield description + b"\0" + npy("<c8", (2, 2, 3), False)
    psd = {"kind": "psd", "version": 2, "values": "db", "window": "hann", "scaling": "density"}
    for average in [0, 8]:
        description = json.dumps(spectrum | psd | {"average": average}).encode()
        yield description + b"\0" + npy("<f4", (2, 2, 3), False)
    pairs = {"kind": "csd", "values": "cross", "reference": 0, "shape": [2, 2, 2, 3]}
    description = json.dumps(spectrum | psd | pairs).encode()
    yield description + b"\0" + npy("<c8", (2, 2, 2, 3), False)


def sigmf_seeds() -> Iterator[bytes]:
    for datatype in ["cu8", "ri16_le", "cf32_be", "ru32_le"]:
        fields = {"core:datatype": datatype, "core:sample_rate": 2e6, "core:num_channels": 2}
        extras = {"core:dataset": "in.sigmf-data", "core:trailing_bytes": 3, "core:sha512": "0"}
        captures = [{"core:sample_start": 0, "core:header_bytes": 4}, {"core:sample_start": 9}]
        yield json.dumps({"global": fields}).encode()
        yield json.dumps({"global": fields | extras, "captures": captures}).encode()


def text_seeds() -> Iterator[bytes]:
    for text in [
        "Time (ms),x,y\n0,1.5,2\n10,-1e-3,nan\n20,3,4\n35,5,6\n",
        'Title;;\r\n"t";"=a ""b""";note\r\ns;V;-\r\n0,0;1.234,5;ok\r\n\r\n0,5;\u22122;\r\n',
        "Date\tTime\tv\n2024-02-29\t23:59:59.5\t1\n2024-03-01\t0:00:00\t2\n",
        "# time x\n2024-01-01T00:00:00+01:00  1\n2024-01-01T00:00:01Z  2\n",
        ",a,timestamp\n0,(1+2j),1700000000000\n1,3 - 4i,1700000000010\n",
        "# a list\n0.5 -0.25\n0.125 # the end\n",
        "1,5\r2,25\r",
        "* Impulse\n2 // Response length\n1E-3 // Sample interval\n* Data start\n1\n2\n",
        "% Coefficient Format: Hexadecimal\n% Filter Length : 1\nNumerator:\n3fe0000000000000\n",
        "restype,fir\nntaps,2\ntaps,(1+2j),0.5\n",
        "X,x,CH2,Start,Increment,\nSequence,Volt,Volt,-2e-3,1e-3\n0,1.5,2,\n1,3,4,\n2,1,1,\n",
        "x,t0 = 0, tInc = 2e-3\n1,,\n2,,\n",
        "Record Length,3,,0,1,\nSample Interval,1e-3,s,0.001,2,\n,,,0.002,3,\n",
        "Delta_X\t0,5\n***End_of_Header***\nX_Value\tx\tComment\n\t1\n\t2\tok\n"
        "Channels\t1\n***End_of_Header***\n\t3\n",
        "Sample Rate (kHz): 8\nLength processed: 3 samples\n1\t0.5\n2\t0.25\n3\t1\n",
        "time,seconds_elapsed,x\n1700000000000000001,0.1,1\n1700000000100000001,0.2,2\n",
        "/* taps */ float h[2][2] = {{1.f, -2}, // a row\n{3, 4e0}};\na = [1 2; 3 +4j]\n",
        "; taps\nradix=16;\ncoefficient_width=8;\ncoefdata=fd,\n0c;\n",
        "frequency,dB\n20,0\n200,-3\n",
        "Preamp: -6,5 dB\nFilter 1: ON LS 6dB Fc 1.000 Hz Gain 3 dB\nGraphicEQ: 20 0; 1kHz 3\n",
        "0.1, 0.2, 0.1, 1, -1.1, 0.3,\n1, 2, 1, 1, -1.3, 0.6,\n",
    ]:
        yield text.encode()
        yield text.encode() + b"\n"
        yield text.encode("utf-16")


def number_seeds() -> Iterator[bytes]:
    yield from [b"-0.5", b"1.2345678901234567890e-7", b"9007199254740993", b"4.9e-324", b"1, 2,3"]


def routes_seeds() -> Iterator[bytes]:
    for text in [
        "# in out file\n1 1 a.txt\n2 3 b.txt channel=2 gain=-6 delay=600\n",
        '1\t2\t"a.txt" gain=-1,5dB # a comment\r\n2 1 a.txt delay=3\r\n',
    ]:
        yield text.encode()
        yield text.encode("utf-16")


def main() -> None:
    binary = [wav_seeds, sound_seeds, npy_seeds]
    for make in [*binary, sigmf_seeds, text_seeds, number_seeds, routes_seeds]:
        folder = Path(sys.argv[1]) / make.__name__.removesuffix("_seeds")
        folder.mkdir(parents=True, exist_ok=True)
        for number, seed in enumerate(make()):
            (folder / f"seed-{number}").write_bytes(seed)


if __name__ == "__main__":
    main()
