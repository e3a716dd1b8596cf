"""The guest program's system calls, and what is known of the way that each takes."""

import re
from dataclasses import dataclass, field

from ..kernel.statements import Function
from ..tools import ROOT

PROGRAM = ROOT / "tests/fixtures/exits/calls"
COMMAND = f"/{PROGRAM.name} || echo failed: status $?"
SUCCESS = "ok"


@dataclass
class Exit:
    """The jump by which a call's error leaves the place that made it."""

    function: Function
    line: int
    guard: int | None  # the line of the last test before it


@dataclass
class Call:
    name: str
    result: str  # SUCCESS, or the name of an errno
    # For each invocation of a function, the first line of each statement, in the order run.
    paths: dict[Function, list[list[int]]] = field(default_factory=dict)
    exit: Exit | None = None


def read_results(output: str) -> dict[str, str]:
    """In the order of the calls."""
    return dict(re.findall(r"^call (\w+) (\w+)$", output, re.MULTILINE))
