"""Writing batches of lines to a booted kernel, and finding the line that it does not survive."""

import lzma
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from survival.tree import LIB, Line, output_of

# Removing a probe waits for a grace period, which is most of the time unless that is expedited.
BOOT_ARGS = "rcupdate.rcu_expedited=1 oops=panic softlockup_panic=1 watchdog_thresh=5"
# The guest's clock counts instructions: a busy host is then no lockup, and sleeping is free.
QEMU_ARGS = "-icount shift=2,sleep=off"
# A guest that prints nothing for so long has hung.
SILENCE_S = 400
# For the workload, where they are not built in.
WORKLOAD_MODULES = ("loop", "crc32c_generic", "ext4")
# A batch that kills the guest is tried again in so many pieces.
PIECES = 8


@dataclass
class Outcome:
    refused: dict[Line, str] = field(default_factory=dict)
    taken: list[Line] = field(default_factory=list)
    fired: set[Line] = field(default_factory=set)
    troubles: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Plan:
    """Functions of tests/lib/sweep-guest: one for each line, and commands for after a batch."""

    verb: str
    then: str = ""

    def script(self, batch: list[Line]) -> str:
        lines = (f"{self.verb} {n} {shlex.quote(line.text)}\n" for n, line in enumerate(batch))
        return "".join(lines) + self.then + "\n"


def pieces(lines: list[Line], size: int) -> list[list[Line]]:
    return [lines[start : start + size] for start in range(0, len(lines), size)]


def content_of(module: Path) -> bytes:
    return lzma.decompress(module.read_bytes()) if module.suffix == ".xz" else module.read_bytes()


class Console:
    """That of a guest which is running."""

    def __init__(self, boot: subprocess.Popen[bytes], log: Path) -> None:
        self.boot = boot
        self.log = log

    def text(self) -> str:
        return self.log.read_text(errors="replace")

    def wait(self, pauses: int = 0) -> bool:
        """For the end, or for that many pauses; False if the guest has ended or hung."""
        size, heard = 0, time.monotonic()
        while self.boot.poll() is None and time.monotonic() - heard < SILENCE_S:
            if self.log.stat().st_size != size:
                size, heard = self.log.stat().st_size, time.monotonic()
                if pauses and self.text().count("@paused") >= pauses:
                    return True
            time.sleep(0.05)
        return False

    def resume(self) -> None:
        assert self.boot.stdin
        self.boot.stdin.write(b"\n")
        self.boot.stdin.flush()


class Guest:
    """A kernel that is booted as often as it takes, with some of its modules loaded."""

    def __init__(self, name: str, modules: list[str], boot_args: str = "") -> None:
        self.name = name
        self.boot_args = boot_args
        self.folder = Path(output_of(LIB / "kernel", name))
        self.all_modules = {
            path.name.partition(".")[0].replace("-", "_"): path
            for path in (self.folder / "root").rglob("*.ko*")
        }
        self.module_files: list[Path] = []
        for module in [known for known in WORKLOAD_MODULES if known in self.all_modules] + modules:
            self.add_module(module)

    def add_module(self, name: str) -> None:
        path = self.all_modules.get(name.replace("-", "_"))
        if not path:
            sys.exit(f"{self.name} has no module {name}")
        if needs := re.search(rb"\0depends=([^\0]+)", content_of(path)):
            for needed in needs[1].decode().split(","):
                self.add_module(needed)
        if path not in self.module_files:
            self.module_files.append(path)

    def modules_have(self, symbol: str) -> bool:
        return any(symbol.encode() + b"\0" in content_of(path) for path in self.module_files)

    @contextmanager
    def booted(self, scripts: list[str], qemu_args: str = "") -> Iterator[Console]:
        with tempfile.TemporaryDirectory() as work:
            folder, log = Path(work, "sweep"), Path(work, "log")
            folder.mkdir()
            log.touch()
            shutil.copy(LIB / "workload", folder)
            for number, module in enumerate(self.module_files):
                shutil.copy(module, folder / f"{number:04}-{module.name}")
            for number, script in enumerate(scripts):
                (folder / f"{number:06}.batch").write_text(script)
            settings = {
                "BOOT_ARGS": f"{BOOT_ARGS} {self.boot_args} {os.environ.get('BOOT_ARGS', '')}",
                "QEMU_ARGS": f"{QEMU_ARGS} {qemu_args} {os.environ.get('QEMU_ARGS', '')}",
                "BOOT_S": "0",
                "BOOT_LOG": str(log),
                "BOOT_INPUT": "/dev/stdin",
            }
            with subprocess.Popen(
                [LIB / "boot", self.name, LIB / "sweep-guest", folder],
                env=dict(os.environ) | settings,
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
            ) as boot:
                try:
                    yield Console(boot, log)
                finally:
                    boot.terminate()

    def write_in_one_boot(self, plan: Plan, batches: list[list[Line]], outcome: Outcome) -> int:
        """Returns how many of the batches the guest survived."""
        with self.booted([plan.script(batch) for batch in batches]) as console:
            console.wait()
            start, ready, text = console.text().partition("@ready\n")
        if not ready:
            sys.exit(f"{start}{self.name} does not boot")
        *reports, last_words = text.split("@survived\n")
        if "@rehearsing" in last_words and "@rehearsed" not in last_words:
            sys.exit(f"{last_words[:4000]}\n{self.name} dies of the workload, with no probe switched on")
        for batch, report in zip(batches, reports):
            record(batch, report, outcome)
        if len(reports) < len(batches):
            count = len(batches[len(reports)])
            print(f"{last_words[:4000]}\n{self.name}: died of {count} lines", file=sys.stderr)
        return len(reports)

    def write_batches(self, plan: Plan, batches: list[list[Line]], outcome: Outcome) -> None:
        while batches and (survived := self.write_in_one_boot(plan, batches, outcome)) < len(batches):
            fatal, *batches = batches[survived:]
            known = len(outcome.troubles)
            if len(fatal) == 1:
                outcome.troubles.append(f"the guest dies of {fatal[0].point}: {fatal[0].text}")
                continue
            self.write_batches(plan, pieces(fatal, -(-len(fatal) // PIECES)), outcome)
            if len(outcome.troubles) == known:
                points = " ".join(line.point for line in fatal[:PIECES])
                outcome.troubles.append(
                    f"the guest died of {len(fatal)} lines, but of no part of them: {points} ..."
                )

    def write(self, plan: Plan, lines: list[Line], per_batch: int, per_boot: int) -> Outcome:
        outcome = Outcome()
        for piece in pieces(lines, per_boot):
            self.write_batches(plan, pieces(piece, per_batch), outcome)
        return outcome


def record(batch: list[Line], report: str, outcome: Outcome) -> None:
    for result in report.splitlines():
        word, _, rest = result.partition(" ")
        if word == "@refused":
            number, _, reason = rest.partition(" ")
            outcome.refused[batch[int(number)]] = reason.strip()
        elif word == "@taken":
            outcome.taken.append(batch[int(rest)])
        elif word == "@fired":
            defined = [line for line in batch if line not in outcome.refused]
            outcome.fired.update(defined[int(number)] for number in rest.split())
