"""A kernel's text as it is after boot, and which of it the workload runs. QEMU tells both."""

import re
import socket
import sys
import tempfile
from bisect import bisect_right
from dataclasses import dataclass
from pathlib import Path

from survival.guest import Guest
from survival.tree import output_of

PROMPT = b"(qemu) "


class Symbols:
    """Those of the ordinary text."""

    def __init__(self, image: Path) -> None:
        rows = [row.split() for row in output_of("nm", "-n", "--defined-only", image).splitlines()]
        self.start, self.end = (
            next(int(row[0], 16) for row in rows if row[2] == name) for name in ("_stext", "_etext")
        )
        rows = [row for row in rows if row[1] in "TtWw" and not row[2].startswith(("$", ".L"))]
        self.addresses = [int(row[0], 16) for row in rows]
        self.names = [row[2] for row in rows]

    def index_at(self, address: int) -> int:
        return bisect_right(self.addresses, address) - 1


@dataclass
class Survey:
    start: int
    text: bytes
    executed: set[int]

    def bytes_at(self, address: int, size: int) -> bytes:
        return self.text[address - self.start : address - self.start + size]


def ask_monitor(path: Path, *commands: str) -> None:
    with socket.socket(socket.AF_UNIX) as monitor:
        monitor.connect(str(path))
        heard = b""
        for count, command in enumerate(["", *commands], 1):
            if command:
                monitor.sendall(command.encode() + b"\n")
            while heard.count(PROMPT) < count:
                if not (more := monitor.recv(1 << 16)):
                    raise ConnectionError("QEMU has closed its monitor")
                heard += more


def take_survey(guest: Guest, symbols: Symbols) -> Survey:
    """The guest must run at the addresses that it was linked for."""
    size = symbols.end - symbols.start
    with tempfile.TemporaryDirectory() as work:
        monitor, log, text = (Path(work, name) for name in ("monitor", "log", "text"))
        options = f"-monitor unix:{monitor},server,nowait -D {log} -dfilter {symbols.start:#x}+{size:#x}"
        # QEMU logs code when it translates it, and `nochain` makes it translate everything anew.
        steps = [["log in_asm,nochain"], ["log none", f'memsave {symbols.start:#x} {size} "{text}"']]
        with guest.booted(["rehearse; pause; workload >/dev/null; pause"], options) as console:
            for pauses, commands in enumerate(steps, 1):
                if not console.wait(pauses):
                    sys.exit(f"{console.text()}{guest.name} does not finish the workload")
                ask_monitor(monitor, *commands)
                console.resume()
        executed = {int(found, 16) for found in re.findall(rb"^0x(\w+):", log.read_bytes(), re.M)}
        survey = Survey(symbols.start, text.read_bytes(), executed)
    if len(survey.text) != size or not executed:
        sys.exit(f"QEMU does not show the text of {guest.name}")
    return survey
