# SPDX-License-Identifier: LGPL-2.1-or-later
"""SOFA files against direct sums and FFmpeg, and then docs/headphones.md."""

import os
import re
import sys
from pathlib import Path

import numpy as np
from support import (
    FFTFLOW,
    SOURCE,
    Skip,
    Wav,
    assert_close,
    assert_says,
    convolved,
    fftflow,
    main,
    need_program,
    noise,
    reads_sofa,
    run,
    write_wav,
)

sys.path.insert(0, str(SOURCE / "tools/compare"))
import sofa

PLUGINS = Path(FFTFLOW).parents[1] / "plugins"
FRONT = [(30, 0), (-30, 0), (0, 0), None]
# Meson sets this, and FFmpeg 5.1's result then depends on its value.
os.environ.pop("MALLOC_PERTURB_", None)


def need_sofa():
    if not reads_sofa():
        raise Skip("libmysofa is absent")


def heard(signal, directions):
    taps = sofa.responses(directions).astype(float)
    return sum(
        convolved(signal[:, [i]], taps[:, 2 * i : 2 * i + 2]) for i in range(len(directions))
    )


def render(signal, *flags, **form):
    write_wav("in.wav", signal, **{"rate": sofa.RATE, **form})
    fftflow("binaural --hrtf", sofa.KEMAR, *flags, "in.wav out.wav")
    return Wav("out.wav").samples


def test_each_layout_is_the_sum_over_its_speakers():
    need_sofa()
    layouts = {
        0x3: FRONT[:2],
        0x3F: [*FRONT, (110, 0), (-110, 0)],
        0x60F: [*FRONT, (110, 0), (-110, 0)],
        0x63F: [*FRONT, (150, 0), (-150, 0), (90, 0), (-90, 0)],
        0x900: [(180, 0), (0, 90)],
    }
    for mask, directions in layouts.items():
        signal = noise(3000, len(directions))
        assert_close(render(signal, mask=mask), heard(signal, directions))


def test_a_turned_head_hears_from_the_other_way():
    need_sofa()
    signal = noise(2000, 1)
    poses = {
        "--yaw 61": (-60, 0),
        "--pitch 20": (0, -20),
        "--yaw -90 --roll 30": (90, -30),
        "--pitch -40 --roll 90": (40, 0),
    }
    for flags, direction in poses.items():
        assert_close(render(signal, flags), heard(signal, [direction]))


def test_another_rate_has_the_same_response():
    need_sofa()
    impulses = np.zeros((1000, 2))
    impulses[400] = 1
    hertz = np.geomspace(200, 16000, 50)

    def response(samples, rate):
        return np.exp(-2j * np.pi * np.outer(hertz, np.arange(len(samples)) - 400) / rate) @ samples

    expected = response(heard(impulses, [(0, 0), None]), sofa.RATE)
    for rate in (48000, 96000):
        assert_close(response(render(impulses, rate=rate, mask=0xC), rate), expected, 5e-3)


def test_sofalizer_gives_the_same():
    need_sofa()
    need_program("ffmpeg")
    ours = render(noise(8192, 8) / 8, "--yaw 20 --tail cut", mask=0x63F)
    graph = f"sofalizer=sofa={sofa.KEMAR}:normalize=0:gain=24:rotation=-20"
    run("ffmpeg", "-v", "error", "-i", "in.wav", "-af", graph, "-c:a", "pcm_f32le", "theirs.wav")
    assert_close(ours, Wav("theirs.wav").samples, 1e-5)


def test_files_of_one_batch_keep_their_own_speakers():
    responses = write_wav("hesuvi.wav", noise(50, 14, 1))
    signal = noise(500, 2)
    write_wav("backs.wav", signal, mask=0x30)
    write_wav("sides.wav", signal, mask=0x600)
    fftflow("binaural --hrtf hesuvi.wav --jobs 1 --out-dir out backs.wav sides.wav")
    for name, left, right in (("backs", [4, 5], [12, 11]), ("sides", [2, 3], [10, 9])):
        expected = convolved(signal[:, :1], responses[:, left])
        expected += convolved(signal[:, 1:], responses[:, right])
        result = Wav(f"out/{name}.wav")
        assert_close(result.samples, expected)
        assert result.mask == 0x3


def test_a_bad_sofa_file_is_named():
    need_sofa()
    write_wav("in.wav", noise(100, 2))
    Path("cut.sofa").write_bytes(sofa.KEMAR.read_bytes()[:5000])
    Path("page.sofa").write_text("<html>Not found</html>")
    for name, cause in (("cut", "damaged"), ("page", "no SOFA file"), ("absent", "cannot open")):
        refusal = fftflow(f"binaural --hrtf {name}.sofa in.wav out.wav", status=1)
        assert_says(refusal, f"{name}.sofa: ", cause)


def run_page(*titles):
    page = (SOURCE / "docs/headphones.md").read_text()
    environment = {
        **os.environ,
        "PATH": f"{Path(FFTFLOW).parent}:{os.environ['PATH']}",
        "GST_PLUGIN_PATH": str(PLUGINS),
        "GST_REGISTRY_1_0": "registry.bin",
    }
    for title in titles:
        section = page.split(f"## {title}\n")[1].split("\n## ")[0]
        for language, code in re.findall(r"^```(\w+)\n(.*?)^```", section, re.M | re.S):
            if language == "python":
                exec(code, {})
                continue
            code = code.replace("autoaudiosink", "wavenc ! filesink location=played.wav")
            result = run("bash", "-eo", "pipefail", "-c", code, env=environment)
            assert "warning" not in result.messages.lower(), result.messages


def test_the_manual_puts_each_speaker_on_its_side():
    need_sofa()
    run_page("Surround sound", "A room from HeSuVi", "Correcting the headphones")
    for name in ("ears.wav", "room.wav", "corrected.wav"):
        bursts = Wav(name).samples[:96000].reshape(8, -1, 2)
        left, right = np.sum(bursts**2, axis=1).T
        sides = np.where(left > 2 * right, "L", np.where(right > 2 * left, "R", "C"))
        assert "".join(sides) == "LRCCLRLR", (name, left / right)


def test_the_manuals_pipeline_plays_what_the_command_writes():
    need_sofa()
    need_program("gst-launch-1.0")
    # A program without the sanitizers cannot load a plugin that has them.
    if not (PLUGINS / "libgstfftflow.so").exists() or b"san.so" in run("ldd", FFTFLOW).stdout:
        raise Skip("there is no plugin for gst-launch")
    run_page("Surround sound", "Playing")
    assert_close(Wav("played.wav").samples, Wav("ears.wav").samples, 1e-3)


main(globals())
