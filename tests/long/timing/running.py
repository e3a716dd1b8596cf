"""Running probefs, and seeing what that costs."""

import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
PROBEFS = os.environ.get("PROBEFS", str(ROOT / "build/probefs"))


@dataclass
class Cost:
    seconds: float
    cpu_seconds: float
    megabytes: float  # at the peak, with the pages of mapped files


def cost_of(*arguments: str | Path) -> Cost:
    """Of one run of probefs. `time` starts it, as a child's peak counts its parent's memory too."""
    with tempfile.NamedTemporaryFile("r") as peak:
        command: list[str | Path] = ["time", "-f", "%M", "-o", peak.name, PROBEFS, *arguments]
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        if status:
            sys.exit(f"bench: this failed: {command[5:]}")
        return Cost(seconds, usage.ru_utime + usage.ru_stime, int(peak.read()) * 1024 / 1e6)


def timed(*commands: Sequence[str | Path], cwd: Path | None = None) -> float:
    """Run the commands at the same time, and return the seconds until the last has ended."""
    start = time.perf_counter()
    for process in [subprocess.Popen(c, cwd=cwd, stdout=subprocess.DEVNULL) for c in commands]:
        if process.wait():
            sys.exit(f"bench: this failed: {str(process.args)[:200]}")
    return time.perf_counter() - start


@dataclass
class Mount:
    path: Path
    seconds: float  # that the mount command took

    @cached_property
    def daemon(self) -> Path:
        for process in Path("/proc").glob("[0-9]*"):
            try:
                if bytes(self.path) in (process / "cmdline").read_bytes().split(b"\0"):
                    return process
            except OSError:
                continue
        sys.exit("bench: the daemon has gone")

    def megabytes(self) -> float:
        """The daemon's anonymous memory."""
        status = (self.daemon / "status").read_text()
        return int(re.findall(r"RssAnon:\s*(\d+)", status)[0]) * 1024 / 1e6

    def peak_megabytes(self, path: str) -> float:
        """The most of that, in samples taken while a file is read."""
        peak = self.megabytes()
        reader = subprocess.Popen(["cat", path], cwd=self.path, stdout=subprocess.DEVNULL)
        while reader.poll() is None:
            peak = max(peak, self.megabytes())
            time.sleep(0.002)
        if reader.returncode:
            sys.exit(f"bench: {path} cannot be read")
        return peak

    def cat(self, *lists: Sequence[str]) -> float:
        """Seconds for one cat for each list of files, all at once."""
        return timed(*(["cat", *paths] for paths in lists), cwd=self.path)

    def read(self, path: str) -> float:
        start = time.perf_counter()
        with open(f"{self.path}/{path}", "rb", buffering=0) as file:
            file.read()
        return time.perf_counter() - start


@contextmanager
def mounted(image: Path) -> Iterator[Mount]:
    with tempfile.TemporaryDirectory() as folder:
        seconds = timed([PROBEFS, image, folder])
        try:
            yield Mount(Path(folder), seconds)
        finally:
            subprocess.run(["fusermount3", "-uz", folder], check=True)
