"""Makes the calls on a booted kernel with `path/` of some functions armed, as a user would."""

import hashlib
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from ..exits.calls import COMMAND, PROGRAM, read_results
from ..kernel import guest
from ..kernel.statements import Function
from ..tools import HARNESS, Failure, Json, kernel_folder, run

COMPILERS = {
    "amd64": "x86_64-linux-gnu-gcc",
    "arm64": "aarch64-linux-gnu-gcc",
    "armhf": "arm-linux-gnueabihf-gcc",
    "i386": "i686-linux-gnu-gcc",
    "mipsel": "mipsel-linux-gnu-gcc",
    "ppc64el": "powerpc64le-linux-gnu-gcc",
    "riscv64": "riscv64-linux-gnu-gcc",
    "s390x": "s390x-linux-gnu-gcc",
}
DESCRIBE = 'source "$0" && describe_kernel "$1" && echo "$series $debian_arch"'
# A place that counts from _stext is the quickest for the kernel to look up.
OPTIONS = "anchor=text"
PROBES_PER_BOOT = 2500
# Some of its kernels have one page for the copies of all probed instructions.
PROBES_PER_BOOT_OF = {"s390x": 680}
MARK_POINTS = [f"func/__{kind}_sys_ioprio_get" for kind in ("x64", "do", "se")]
SCRIPT = f"""
echo 0 >$T/tracing_on
echo 60000 >$T/buffer_size_kb
/recorder define </definitions
echo 1 >$T/events/probe/enable || echo 'failed: the probes cannot be enabled'
echo 1 >$T/options/event-fork
sh -c 'echo $$ >$0/set_event_pid; echo 1 >$0/tracing_on; {COMMAND}' $T
echo 0 >$T/tracing_on
echo packed:
gzip -1 <$T/trace | base64
"""


@dataclass(frozen=True)
class Kernel:
    name: str
    series: str
    compiler: str
    image: Path
    probes_per_boot: int


@dataclass
class Seen:
    result: str
    told: list[Json] = field(default_factory=list)  # what --explain says between the call's marks


def source_name(name: str, series: str) -> str:
    """Debian updates the kernels of some architectures later than others, and lines move."""
    package = kernel_folder(name) / "dbg.deb"
    if not package.exists():
        return series
    version = run("dpkg-deb", "--field", package, "Version").strip()
    makefile = (kernel_folder(f"source-{series}") / "Makefile").read_text()
    newest = ".".join(re.findall(r"^(?:VERSION|PATCHLEVEL|SUBLEVEL) = (\d+)", makefile, re.MULTILINE))
    return series if version.startswith(f"{newest}-") else f"{series}@{version}"


def describe(name: str) -> Kernel:
    series, arch = run("bash", "-c", DESCRIBE, HARNESS / "kernels.bash", name).split()
    room = PROBES_PER_BOOT_OF.get(arch, PROBES_PER_BOOT)
    return Kernel(name, source_name(name, series), COMPILERS[arch], kernel_folder(name) / "vmlinux", room)


def definitions_of(probefs: Path, kernel: Kernel, specs: Sequence[str]) -> list[str]:
    text = run(probefs, "-o", OPTIONS, "--cat", kernel.image, *specs, may_fail=True)
    return [line.strip() for line in text.splitlines() if line.startswith(("p", "r"))]


def paths_of(function: Function, points: Sequence[str]) -> list[str]:
    return [f"func/{function.name}/{point}/kprobe" for point in points]


def function_of(definition: str) -> str:
    return re.split(r"__path_|_L\d", definition.split("/")[1])[0]


def digest(definitions: Sequence[str]) -> str:
    return hashlib.sha256("\n".join(definitions).encode()).hexdigest()[:8]


def batches(kernel: Kernel, definitions: Sequence[str]) -> Iterator[list[str]]:
    """All that is of one function stays together."""
    by_function: dict[str, list[str]] = {}
    for line in definitions:
        by_function.setdefault(function_of(line), []).append(line)
    batch: list[str] = []
    for lines in by_function.values():
        if batch and len(batch) + len(lines) > kernel.probes_per_boot:
            yield batch
            batch = []
        batch += lines
    yield batch


def compile_program(kernel: Kernel, sources: Path, folder: Path) -> Path:
    run(kernel.compiler, "-static", "-s", "-w", "-o", folder / sources.name, *sorted(sources.glob("*.c")))
    return folder / sources.name


def record(probefs: Path, kernel: Kernel, definitions: Sequence[str]) -> str:
    """What the program prints, and then the trace."""
    mark = definitions_of(probefs, kernel, [f"{point}/kprobe,%none,as=mark" for point in MARK_POINTS])[0]
    with TemporaryDirectory() as name:
        folder = Path(name)
        for sources in PROGRAM, guest.RECORDER:
            compile_program(kernel, sources, folder)
        (folder / "definitions").write_text("\n".join([mark, *definitions, ""]))
        output, trace = guest.boot(kernel.name, SCRIPT, list(folder.iterdir()))
    return output + trace.decode(errors="replace")


def explain(probefs: Path, kernel: Kernel, trace: Path, options: str) -> dict[str, Seen]:
    calls = {name: Seen(result) for name, result in read_results(trace.read_text()).items()}
    order = list(calls.values())
    marks = 0
    for line in run(probefs, "-o", options, "--explain", "--json", kernel.image, trace).splitlines():
        told = json.loads(line)
        if told["kind"] == "event" and told["name"] == "mark":
            marks += 1
        elif marks % 2:
            order[marks // 2].told.append(told)
    if marks != 2 * len(calls):
        raise Failure(f"the trace has {marks} marks for {len(calls)} calls")
    return calls
