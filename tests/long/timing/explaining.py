"""How fast --explain reads a real trace of some 200 functions' paths, which is repeated."""

import subprocess
import sys
import tempfile
from pathlib import Path

from accuracy.origins.recording import OPTIONS

from .running import PROBEFS, ROOT, cost_of
from .tables import heading, row

TARGET = 200_000
RUNS: list[tuple[int, list[str]]] = [(1, []), (100, []), (100, ["--json"])]
def record(kernel: str, folder: Path) -> list[str]:
    """Boots the kernel. What origins makes of the trace does not matter here."""
    command: list[str | Path] = [ROOT / "tests/long/origins", "--probefs", PROBEFS, "--keep", folder, kernel]
    subprocess.run(command, stdout=subprocess.DEVNULL, check=False)
    lines = [line for trace in sorted(folder.iterdir()) for line in trace.read_text().splitlines()]
    events = [line + "\n" for line in lines if "__path_" in line]
    if not events:
        sys.exit("bench: tests/long/origins has recorded no events")
    return events


def report(image: Path, kernel: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        events = record(kernel, Path(folder))
        trace = Path(folder, "repeated")
        heading("`--explain`", "Events a second", "Memory", "Target")
        for repeats, options in RUNS:
            trace.write_text("".join(events) * repeats)
            cost = cost_of("-o", OPTIONS, "--explain", *options, image, trace)
            count = len(events) * repeats
            speed = count / cost.seconds
            target = f"{TARGET:,}" + (", missed" if speed < TARGET else "")
            cells = f"{speed:,.0f}", f"{cost.megabytes:.0f} MB", target if repeats > 1 else ""
            row(" ".join([f"{count:,} events", *options]), *cells)
