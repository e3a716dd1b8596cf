"""Definitions, read from a mounted tree."""

import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[3]
LIB = ROOT / "tests/lib"
PROBEFS = os.environ.get("PROBEFS", str(ROOT / "build/probefs"))


class Line(NamedTuple):
    point: str
    text: str

    @property
    def event(self) -> str:
        return self.text.split()[0][2:]

    @property
    def site(self) -> tuple[str, str]:
        return self.text[0], self.text.split()[1]


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


@contextmanager
def mounted(image: Path, options: list[str]) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        output_of(PROBEFS, *(f"-o{option}" for option in options), image, folder)
        try:
            yield Path(folder)
        finally:
            output_of("fusermount3", "-uz", folder)


def read_point(tree: Path, point: str, file: str = "kprobe") -> list[Line]:
    try:
        text = (tree / point / file).read_text()
    except FileNotFoundError:
        return []
    return [Line(point, line.strip()) for line in text.splitlines() if line.strip()[:1] not in "#"]
