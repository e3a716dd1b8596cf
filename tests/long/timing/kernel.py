"""A kernel's answers, against one call of perf probe on the same image."""

import itertools
import os
import random
import re
import shutil
import statistics
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from .running import Mount, mounted, timed
from .tables import against, heading, row

FIRST_ANSWER = "func/vfs_read/kprobe"
EVERY_ENTRY = "query/kprobe/*"
EVERY_PATH = "query/why/*%path"
DRGN_LOAD = """
import sys, time, drgn
start = time.perf_counter()
program = drgn.Program()
program.load_debug_info([sys.argv[1]])
program.function("vfs_read")
print(time.perf_counter() - start)
"""


@dataclass
class DebugInfo:
    """Where an image's .debug_info lies."""

    offset: int
    size: int
    size_field: int  # the file offset of the size, in the section's header

    @staticmethod
    def find(image: Path) -> "DebugInfo":
        with image.open("rb") as file:
            header = file.read(64)
            if header[:6] != b"\x7fELF\x02\x01":
                sys.exit("bench: needs a 64-bit little-endian vmlinux, as perf does on this host")
            table, count, names_index = struct.unpack_from("<Q12xHH", header, 40)
            file.seek(table)
            sections = list(struct.iter_unpack("<I20xQQ24x", file.read(64 * count)))
            file.seek(sections[names_index][1])
            names = file.read(sections[names_index][2])
        for index, (name, offset, size) in enumerate(sections):
            if names.startswith(b".debug_info\0", name):
                return DebugInfo(offset, size, table + 64 * index + 32)
        sys.exit(f"bench: {image} has no .debug_info")

    def read_once(self, image: Path) -> float:
        buffer = bytearray(1 << 18)
        with image.open("rb") as file:
            start = time.perf_counter()
            for position in range(self.offset, self.offset + self.size, len(buffer)):
                os.preadv(file.fileno(), [buffer], position)
            return time.perf_counter() - start

    def shorten(self, copy: Path, share: float) -> int:
        """Make a copy of the image end its DWARF after this share of it, at a unit's end."""
        size = 0
        with copy.open("r+b") as file:
            while size < self.size * share:
                size += 4 + int.from_bytes(os.pread(file.fileno(), 4, self.offset + size), "little")
            os.pwrite(file.fileno(), struct.pack("<Q", size), self.size_field)
        return size


class Bench:
    def __init__(self, image: Path, runs: int) -> None:
        self.image = image
        self.runs = runs
        self.debug_info = DebugInfo.find(image)
        self.choose_samples()
        self.perf()  # warms the page cache

    def perf(self) -> float:
        return timed(["perf", "probe", "-k", self.image, "-D", "vfs_read $params"])

    def choose_samples(self) -> None:
        """Seeded, and on a mount of their own, so that every timed read is a first one."""
        chance = random.Random(1)
        with mounted(self.image) as mount:
            self.functions = sorted(os.listdir(mount.path / "func"))
            chance.shuffle(self.functions)

            def existing(paths: Iterator[str], count: int) -> list[str]:
                return list(itertools.islice((p for p in paths if (mount.path / p).exists()), count))

            def one_line_each(names: Iterator[str]) -> Iterator[str]:
                for name in names:
                    if lines := sorted((mount.path / "func" / name).glob("line/*")):
                        yield f"func/{name}/line/{chance.choice(lines).name}/kprobe"

            self.entries = existing((f"func/{name}/kprobe" for name in self.functions), 6000)
            cache = (mount.path / "all/kprobe").read_text()
            out_of_line = set(re.findall(r"^p:probe/(\w+)", cache, re.MULTILINE))
            self.plain_entries = [f"func/{f}/kprobe" for f in self.functions if f in out_of_line][:6000]
            self.lines = existing(one_line_each(f for f in self.functions if f in out_of_line), 300)

    def median(self, measure: Callable[[], float]) -> float:
        return statistics.median(measure() for _ in range(self.runs))

    def on_fresh_mount(self, measure: Callable[[Mount], float], image: Path | None = None) -> float:
        with mounted(image or self.image) as mount:
            return measure(mount)

    def on_fresh_mounts(self, measure: Callable[[Mount], float], image: Path | None = None) -> float:
        return self.median(lambda: self.on_fresh_mount(measure, image))

    def time_row(self, work: str, measure: Callable[[], float], target: float | None = None) -> None:
        """Each run has a call of perf to itself, since a shared machine's speed drifts."""
        pairs = [(self.perf(), measure()) for _ in range(self.runs)]
        seconds = statistics.median(ours for _, ours in pairs)
        ratio = statistics.median(ours / unit for unit, ours in pairs)
        row(work, f"{seconds * 1000:.2f} ms", f"{ratio:.2g}x", against(ratio, target, "x"))

    def report_times(self) -> None:
        row("`perf probe -D 'vfs_read $params'`", f"{self.median(self.perf) * 1000:.2f} ms", "1x", "")
        work: list[tuple[str, float, Callable[[Mount], float]]] = [
            ("mount plus first answer", 0.12, lambda m: m.seconds + m.cat([FIRST_ANSWER])),
            ("one `cat` of 1,000 functions' `kprobe`", 0.3, lambda m: m.cat(self.entries[:1000])),
            ("`all/kprobe`", 0.25, lambda m: m.cat(["all/kprobe"])),
            ("`ls func/`, the first time", 0.2, lambda m: timed(["ls", m.path / "func"])),
            ("a line, first read, median", 0.003, lambda m: statistics.median(map(m.read, self.lines))),
        ]
        for name, target, measure in work:
            self.time_row(name, partial(self.on_fresh_mount, measure), target)
        drgn = [sys.executable, "-c", DRGN_LOAD, str(self.image)]
        self.time_row("drgn's load", lambda: float(subprocess.check_output(drgn)))
        floor = partial(self.debug_info.read_once, self.image)
        self.time_row("the floor: reading `.debug_info` once", floor)

    def report_memory(self, count: int) -> None:
        size = self.on_fresh_mounts(Mount.megabytes)
        row("anonymous memory after mount", f"{size:.0f} MB", "", against(size, 100, " MB"))
        files = ("vars", "why", "json", "return/vars", "source")
        paths = [f"func/{name}/{file}" for name in self.functions for file in files]
        read = 0
        with mounted(self.image) as mount:
            for path in paths:
                if read < count and (mount.path / path).exists():
                    mount.read(path)
                    read += 1
            size = mount.megabytes()
        row(f"... after reading {read:,} files", f"{size:.0f} MB", "", against(size, 400, " MB"))

    def report_largest(self) -> None:
        seconds = self.on_fresh_mounts(lambda m: m.cat([EVERY_ENTRY]))
        row(f"`{EVERY_ENTRY}`", f"{seconds:.1f} s", "", against(seconds, 5, " s"))
        size = self.on_fresh_mount(lambda m: m.peak_megabytes(EVERY_ENTRY))
        row("... anonymous memory at its peak", f"{size:.0f} MB", "", against(size, 300, " MB"))
        seconds = self.on_fresh_mounts(lambda m: m.cat([EVERY_PATH]))
        row("refusing `*%path`, which is too large", f"{seconds * 1000:.0f} ms", "", "")

    def readers_row(self, name: str, paths: list[str]) -> None:
        one = self.on_fresh_mounts(lambda m: m.cat(paths))
        two = self.on_fresh_mounts(lambda m: m.cat(paths[::2], paths[1::2]))
        row(name, f"{len(paths) / one:,.0f}", f"{len(paths) / two:,.0f}", f"{one / two:.2f}x")

    def report_readers(self) -> None:
        heading("Files a second", "One reader", "Two readers", "Gain")
        self.readers_row("functions with out-of-line code", self.plain_entries)
        self.readers_row("all functions", self.entries)

    def report_scaling(self) -> None:
        heading("`.debug_info`, cut short", "Mount", "Memory")
        with tempfile.TemporaryDirectory() as folder:
            copy = Path(shutil.copy(self.image, folder))
            for share in 0.1, 0.25, 0.5, 1:
                size = self.debug_info.shorten(copy, share)
                seconds = self.on_fresh_mounts(lambda m: m.seconds, copy)
                memory = self.on_fresh_mounts(Mount.megabytes, copy)
                row(f"{size / 1e6:.0f} MB", f"{seconds * 1000:.0f} ms", f"{memory:.0f} MB")


def report(image: Path, runs: int, files: int) -> None:
    bench = Bench(image, runs)
    heading("Work", "Measured", "Against perf", "Target")
    bench.report_times()
    bench.report_memory(files)
    bench.report_largest()
    bench.report_readers()
    bench.report_scaling()
