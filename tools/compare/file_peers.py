# SPDX-License-Identifier: LGPL-2.1-or-later
"""Other programs that convolve files, each at the best settings that were found for it.

What a peer needs first (its filters in its own form, FFTW's wisdom) is made outside its time.
"""

import shutil
import sys
from importlib.util import find_spec
from pathlib import Path

import wav
from setting import Setting
from timing import Call, Command, Contender, NoResult, run
from workloads import Job, Workload

PROCESSES_AT_ONCE = 16
BRUTEFIR_MAX_FILTERS = 256


def program(name: str) -> Path:
    if found := shutil.which(name):
        return Path(found)
    raise NoResult("absent")


def for_each_file(job: Job, command: Command) -> Command:
    """One process for each input, whose name replaces {}."""
    if job.workload.files == 1:
        return [str(word).replace("{}", job.names[0]) for word in command]
    names = job.folder / "names"
    names.write_text("\n".join(job.names) + "\n")
    return ["xargs", "-a", names, "-P", PROCESSES_AT_ONCE, "-I", "{}", *command]


def split_filter(job: Job) -> list[str]:
    """A mono WAV file for each path, so that a peer need not read them all to get one."""
    names = [f"ir-{index}.wav" for index in range(len(job.workload.paths))]
    if not (job.folder / names[-1]).exists():
        for name, taps in zip(names, job.taps.T, strict=True):
            wav.write(job.folder / name, len(taps), 1, [taps])
    return names


def brutefir_partition(workload: Workload) -> int:
    """Many channels are bound by the cache. Few gain from long partitions, if the file is long."""
    is_long = workload.frames >= 60 * wav.RATE
    best = 8192 if workload.channels > 8 else 65536 if is_long else 32768
    return min(best, 1 << (workload.taps - 1).bit_length())


def brutefir_config(job: Job, modules: Path, wisdom: Path, source: str, sink: Path) -> str:
    work = job.workload
    partition = brutefir_partition(work)
    ports = ",".join(map(str, range(work.channels)))
    samples = f'sample: "FLOAT_LE"; channels: {work.channels};'
    skip = f"skip: {wav.HEADER_BYTES};"
    lines = [
        f"sampling_rate: {wav.RATE}; filter_length: {partition},{-(-work.taps // partition)};",
        f'modules_path: "{modules}"; convolver_config: "{wisdom}";',
        "float_bits: 32; lock_memory: false; show_progress: false; overflow_warnings: false;",
        f'input {ports} {{ device: "file" {{ path: "{source}"; {skip} }}; {samples} }};',
        f'output {ports} {{ device: "file" {{ path: "{sink}"; }}; {samples} dither: false; }};',
    ]
    for index, (name, (i, o)) in enumerate(zip(split_filter(job), work.paths, strict=True)):
        lines.append(f'coeff {index} {{ filename: "{name}"; format: "FLOAT_LE"; {skip} }};')
        lines.append(f"filter {index} {{ from_inputs: {i}; to_outputs: {o}; coeff: {index}; }};")
    return "\n".join(lines) + "\n"


def find_brutefir() -> tuple[Path, Path]:
    """The program, and the folder of its modules."""
    found = program("brutefir")
    lib = found.resolve().parent.parent / "lib"
    modules = lib if (lib / "file.bfio").exists() else lib / "brutefir"
    # Debian's brutefir is a script around this, which would cost time and write in $HOME.
    unwrapped = modules / "brutefir.real"
    return unwrapped if unwrapped.exists() else found, modules


def brutefir(setting: Setting, job: Job) -> Call:
    path, modules = find_brutefir()
    if len(job.workload.paths) > BRUTEFIR_MAX_FILTERS:
        raise NoResult("unable", f"it stops at {BRUTEFIR_MAX_FILTERS} filters")
    words: Command = [path, "-nodefault", "-quiet"]

    wisdom = setting.scratch / f"wisdom-{brutefir_partition(job.workload)}"
    if not wisdom.exists():
        wav.write(job.folder / "brief.wav", 1, job.workload.channels, [job.taps[0]])
        config = brutefir_config(job, modules, wisdom, "brief.wav", job.folder / "brief.raw")
        (job.folder / "brief.conf").write_text(config)
        run([*words, "brief.conf"], setting.limit, job.folder)

    for name in job.names:
        # Each process rewrites its wisdom, so those that run at once cannot share a file.
        own = Path(shutil.copy(wisdom, job.folder / f"{name}.wisdom"))
        config = brutefir_config(job, modules, own, name, job.out / name)
        (job.folder / f"{name}.conf").write_text(config)
    return Call(
        for_each_file(job, [*words, "{}.conf"]),
        read=lambda output: wav.mapped(output, job.workload.channels),
        tail=False,
        note="computes no tail",
    )


def ffmpeg(setting: Setting, job: Job) -> Call:
    path = program("ffmpeg")
    if job.workload.matrix:
        raise NoResult("unable", "afir has no matrix")
    # Unity gain: FFmpeg 5 doubles the level, and the versions that have irnorm normalise it.
    has_irnorm = "irnorm" in run([path, "-h", "filter=afir"], setting.limit)
    unity = "irnorm=-1" if has_irnorm else "gtype=none:irgain=0.5"
    # The largest partitions and packets are the fastest. Without apad, the tail is cut.
    graph = f"[0]apad=pad_len={job.workload.taps - 1}[x];[x][1]afir={unity}:minp=32768:maxp=32768"
    words: Command = [path, "-v", "error", "-max_size", 262144, "-i", "{}", "-i", job.ir]
    return Call(for_each_file(job, [*words, "-lavfi", graph, "-c:a", "pcm_f32le", job.out / "{}"]))


def fconvolver(_: Setting, job: Job) -> Call:
    path = program("fconvolver")
    work = job.workload
    density = len(work.paths) / work.channels**2
    lines = [f"/convolver/new {work.channels} {work.channels} 8192 {work.taps} {density}"]
    for name, (i, o) in zip(split_filter(job), work.paths, strict=True):
        lines.append(f"/impulse/read {i + 1} {o + 1} 1 0 0 0 1 {name}")
    config = job.folder / "fconvolver.conf"
    config.write_text("\n".join(lines) + "\n")
    # -V, vector mode, halves its time. -M costs a second of planning, more than it saves.
    command: Command = [path, "-V", config, "{}", job.out / "{}"]
    if work.files > 1:
        # It refuses a good file about once in a thousand runs, and takes it at the next try.
        command = ["sh", "-c", '"$@" || "$@"', "sh", *command]
    return Call(
        for_each_file(job, command),
        read=lambda output: wav.read(output)[: work.frames],
        tail=False,
        note="tail not checked, as 1.1.0's is wrong",
    )


def scipy(_: Setting, job: Job) -> Call:
    if not find_spec("scipy"):
        raise NoResult("absent")
    script = Path(__file__).resolve().with_name("scipy_convolve.py")
    return Call(for_each_file(job, [sys.executable, script, job.ir, "{}", job.out / "{}"]))


PEERS = [
    Contender("fconvolver", fconvolver),
    Contender("brutefir", brutefir),
    Contender("ffmpeg", ffmpeg),
    Contender("scipy", scipy),
]
