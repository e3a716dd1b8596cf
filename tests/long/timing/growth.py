"""What ten times the function costs, in generated kernels; and the largest function of Python."""

import hashlib
import os
import subprocess
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .running import PROBEFS, ROOT, Cost, cost_of
from .shapes import SHAPES, Shape
from .tables import heading, row

MOST_GROWTH = 15
FILES = ("source", "lines/json", "lines/kprobe", "one line", "path/kprobe")
LEVELS = ("-O0", "-O2")
IMAGES = ROOT / "build/bench"
PYTHON = Path("/usr/bin/python3d").resolve()


def image_of(shape: Shape, count: int, level: str) -> Path:
    """It is kept, since GCC takes far longer over such a function than probefs does."""
    text = shape.source(count)
    image = IMAGES / (hashlib.sha1(text.encode()).hexdigest() + level)
    if not image.exists():
        IMAGES.mkdir(parents=True, exist_ok=True)
        source, unfinished = image.with_suffix(".c"), image.with_suffix(".new")
        source.write_text(text)
        subprocess.run([ROOT / "tests/lib/build-kernel", unfinished, "x86_64", source, "--", level], check=True)
        unfinished.rename(image)
    return image


def costs_of_files(image: Path, function: str, kind: str, runs: int) -> Iterator[Cost]:
    """For each of FILES, the run that took the least CPU time."""
    folder = "func/" + function
    listing = subprocess.check_output([PROBEFS, "--ls", str(image), folder + "/line"], text=True)
    lines = sorted(int(name.rstrip("/")) for name in listing.split())
    for file in FILES:
        path = file.replace("one line", f"line/{lines[len(lines) // 2]}/kprobe").replace("kprobe", kind)
        costs = (cost_of("--cat", image, f"{folder}/{path}") for _ in range(runs))
        yield min(costs, key=lambda cost: cost.cpu_seconds)


def growth(small: Cost, large: Cost) -> str:
    time, memory = large.cpu_seconds / small.cpu_seconds, large.megabytes / small.megabytes
    return f"{time:.0f}x, {memory:.0f}x" + (", missed" if max(time, memory) > MOST_GROWTH else "")


def amount(cost: Cost) -> str:
    return f"{cost.cpu_seconds:.2f} s, {cost.megabytes:.0f} MB"


def report(runs: int) -> None:
    cases = [(shape, level) for shape in SHAPES for level in LEVELS]
    with ThreadPoolExecutor(os.cpu_count()) as compilers:
        images = [
            [compilers.submit(image_of, shape, count, level) for count in (shape.count // 10, shape.count)]
            for shape, level in cases
        ]
    columns = [file if " " in file else f"`{file}`" for file in FILES]
    heading("Time and memory, against a tenth", *columns, "The costliest")
    for (shape, level), pair in zip(cases, images):
        small, large = (list(costs_of_files(image.result(), "big", "kprobe", runs)) for image in pair)
        costliest = max(large, key=lambda cost: cost.cpu_seconds)
        row(f"{shape.count:,} {shape.name}, `{level}`", *map(growth, small, large), amount(costliest))
    heading(PYTHON.name, *(column.replace("kprobe", "uprobe") for column in columns))
    function = "_PyEval_EvalFrameDefault"
    row(f"`{function}`", *map(amount, costs_of_files(PYTHON, function, "uprobe", runs)))
