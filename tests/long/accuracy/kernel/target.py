"""One of the harness's kernels: its machine, its source and its symbols."""

import bisect
import functools
import re
from dataclasses import dataclass
from pathlib import Path

from ..tools import HARNESS, Failure, kernel_folder, run
from .statements import SourceTree


@dataclass(frozen=True)
class Machine:
    """All are little-endian."""

    compiler: str
    word_size: int
    argument_registers: tuple[str, ...]
    result_register: str


MACHINES = {
    "amd64": Machine("x86_64-linux-gnu-gcc", 8, ("di", "si", "dx", "cx", "r8", "r9"), "ax"),
    "arm64": Machine("aarch64-linux-gnu-gcc", 8, tuple(f"x{number}" for number in range(8)), "x0"),
    "armhf": Machine("arm-linux-gnueabihf-gcc", 4, ("r0", "r1", "r2", "r3"), "r0"),
}
DESCRIBE = 'source "$0" && describe_kernel "$1" && echo "$series $debian_arch"'


class Symbols:
    """The symbols of code, as binutils reads them."""

    def __init__(self, image: Path) -> None:
        rows = re.findall(r"^(\w+) [tTW] ([^$.\n].*)$", run("nm", "-p", image), re.MULTILINE)
        self.sorted: list[tuple[int, str]] = sorted((int(row[0], 16), row[1]) for row in rows)
        self.addresses: dict[str, list[int]] = {}
        for address, name in self.sorted:
            self.addresses.setdefault(name, []).append(address)

    def address_of(self, place: str) -> int:
        """Of SYMBOL+OFFSET."""
        name, _, offset = place.partition("+")
        if len(set(self.addresses.get(name, ()))) != 1:
            raise Failure(f"{place} does not name one address")
        return self.addresses[name][0] + int(offset or "0", 0)

    def system_call(self, name: str) -> int:
        symbols = (f"{prefix}sys_{name}" for prefix in ("__x64_", "__arm64_", ""))
        return self.address_of(next(filter(self.addresses.__contains__, symbols)))

    def around(self, address: int) -> str:
        return self.sorted[bisect.bisect(self.sorted, (address + 1, "")) - 1][1]


@functools.cache
def source_of(series: str) -> SourceTree:
    return SourceTree(kernel_folder(f"source-{series}"))


class Target:
    def __init__(self, name: str) -> None:
        series, debian_arch = run("bash", "-c", DESCRIBE, HARNESS / "kernels.bash", name).split()
        if debian_arch not in MACHINES:
            raise Failure(f"{name} is not an x86_64, arm64 or arm kernel")
        self.name = name
        self.series = series
        self.machine = MACHINES[debian_arch]
        self.folder = kernel_folder(name)
        self.image = self.folder / "vmlinux"
        self.source = source_of(series)
        self.symbols = Symbols(self.image)
        self.check_source_version()

    def check_source_version(self) -> None:
        """The two are downloaded apart, and Debian may have moved on in between."""
        numbers = re.findall(r"^(?:VERSION|\w+LEVEL) = (\d+)", self.source.text("Makefile"), re.M)
        version = re.escape(".".join(numbers))
        if not re.search(rf"^# Linux/\S+ {version}\b", (self.folder / "config").read_text(), re.M):
            raise Failure(f"{self.folder} is not of {self.source.folder}: remove the older one")

    def compile(self, sources: Path, folder: Path) -> Path:
        """Makes a static program for the guest of a folder of C files."""
        program = folder / sources.name
        run(self.machine.compiler, "-static", "-s", "-w", "-o", program, *sorted(sources.glob("*.c")))
        return program
