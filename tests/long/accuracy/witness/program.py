"""A generated program: one text to probe, and a twin that reports its variables."""

from dataclasses import dataclass, field
from enum import Enum

from .c_types import Place, Scalar, Type


@dataclass(frozen=True)
class Variable:
    name: str
    type: Type
    line: int
    is_counter: bool = False

    @property
    def place(self) -> Place:
        return Place(self.name, self.type)


class Kind(Enum):
    ENTRY = "entry"
    STATEMENT = "statement"
    # These two have no one right number of events for a pass.
    LOOP_HEAD = "loop head"
    BRACE = "brace"
    RETURN = "return"


@dataclass
class Point:
    """A place in the source where the twin reports."""

    number: int
    kind: Kind
    function: str
    function_line: int
    line: int
    # The line that declares each name in scope.
    declarations: dict[str, int] = field(default_factory=dict)
    # What is asked for by name, beside the point's own variables.
    chains: list[str] = field(default_factory=list)

    @property
    def folder(self) -> str:
        below = {Kind.ENTRY: "", Kind.RETURN: "/return"}
        line = f"/line/{self.line - self.function_line}"
        return f"func/{self.function}{below.get(self.kind, line)}"


@dataclass
class Program:
    seed: int
    probed: list[str] = field(default_factory=list)
    reporting: list[str] = field(default_factory=list)
    points: list[Point] = field(default_factory=list)

    @property
    def next_line(self) -> int:
        return len(self.probed) + 1

    def add(self, text: str, reporting: str | None = None) -> None:
        self.probed.append(text)
        self.reporting.append(text if reporting is None else reporting)


def report(point: Point, places: list[Place]) -> str:
    """A C expression that prints the point's number and PATH=VALUE for each scalar."""
    formats, arguments = "", ""
    for place in places:
        if isinstance(place.type, Scalar):
            conversion, cast = ("lld", "s64") if place.type.is_signed else ("llu", "u64")
            formats += f" {place.path}=%{conversion}"
            arguments += f", ({cast}){place.text}"
    return f'__builtin_printf("{point.number}{formats}\\n"{arguments})'
