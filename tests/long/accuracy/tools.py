"""Running probefs, the test harness and other programs."""

import json
import os
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[3]
PROBEFS = Path(os.environ.get("PROBEFS", ROOT / "build/probefs"))
HARNESS = ROOT / "tests/lib"

Json = dict[str, Any]


class Failure(Exception):
    """The check could not be carried out."""


def run(*command: str | Path, may_fail: bool = False) -> str:
    """Returns what the command prints."""
    try:
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    except OSError as error:
        raise Failure(f"cannot run {command[0]}: {error.strerror}") from error
    if done.returncode and not may_fail:
        raise Failure(f"{command[0]} ended with status {done.returncode}:\n{done.stderr}")
    return done.stdout


def kernel_folder(name: str) -> Path:
    return Path(run(HARNESS / "kernel", name).strip())


def read_json(image: Path, paths: Sequence[str], options: str = "", may_fail: bool = False) -> Iterator[Json]:
    """The `json` files at those paths of an image's tree. With `may_fail`, those that there are."""
    text = run(PROBEFS, *(["-o", options] if options else []), "--cat", image, *paths, may_fail=may_fail)
    decoder = json.JSONDecoder()
    position = 0
    while position < len(text):
        document, end = decoder.raw_decode(text, position)
        position = end + 1
        yield document


def markdown_table(heading: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    def spell(cells: Sequence[object]) -> str:
        texts = (f"{cell:,}" if isinstance(cell, int) else str(cell) for cell in cells)
        return f"| {' | '.join(texts)} |"

    return "\n".join([spell(heading), "|---" * len(heading) + "|", *map(spell, rows)])


def percent(part: int, whole: int) -> str:
    return f"{100 * part / whole:.1f}%" if whole else "-"
