"""Debugging entries, line rows and frames, as other tools print them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ..tools import run

DWARFDUMP = "llvm-dwarfdump-19"

# An address and a view.
Moment = tuple[int, int]


class Undecided(Exception):
    """The oracle cannot tell."""


@dataclass(eq=False)
class Entry:
    tag: str
    parent: "Entry | None"
    by_offset: dict[int, "Entry"]
    attributes: dict[str, str] = field(default_factory=dict)
    children: list["Entry"] = field(default_factory=list)

    def inherited(self, name: str) -> str | None:
        if name in self.attributes or "abstract_origin" not in self.attributes:
            return self.attributes.get(name)
        return self.by_offset[first_number(self.attributes["abstract_origin"])].inherited(name)

    def number(self, name: str) -> int | None:
        text = self.inherited(name)
        return None if text is None else first_number(text)

    @property
    def name(self) -> str:
        return (self.inherited("name") or "").strip('"')

    @property
    def type(self) -> "Entry":
        """Without typedefs and qualifiers."""
        kind = self.by_offset[self.number("type") or 0]
        return kind.type if kind.tag in ("typedef", "const_type", "volatile_type") else kind

    def ranges(self) -> list[tuple[int, int]]:
        own = self.attributes
        if "high_pc" in own:
            return [(first_number(own["low_pc"]), first_number(own["high_pc"]))]
        return [(start, end) for start, end, _ in list_items(own.get("ranges", ""))]

    def entry_moment(self) -> Moment | None:
        view = self.number("GNU_entry_view") or 0
        if "entry_pc" in self.attributes:
            return first_number(self.attributes["entry_pc"]), view
        return next(((start, view) for start, _ in self.ranges()), None)

    def enclosing(self, *tags: str) -> "Entry | None":
        return self if self.tag in tags else self.parent and self.parent.enclosing(*tags)


@dataclass(frozen=True)
class Row:
    at: Moment
    line: int
    is_statement: bool


def first_number(text: str) -> int:
    match = re.search(r"-?(0x[0-9a-f]+|\d+)", text)
    if not match:
        raise Undecided(f"no number in '{text}'")
    return int(match[0], 0)


def list_items(text: str) -> Iterator[tuple[int, int, str]]:
    for start, end, rest in re.findall(r"\[(0x\w+), +(0x\w+)\)(?:: (.*))?", text):
        yield int(start, 16), int(end, 16), rest


def read_entries(image: Path, *selection: str) -> dict[int, Entry]:
    by_offset: dict[int, Entry] = {}
    stack: list[Entry] = []
    for block in run(DWARFDUMP, "--debug-info", *selection, image).split("\n\n"):
        head = re.match(r"(0x\w+): ( *)DW_TAG_(\w+)", block)
        if not head:
            continue
        del stack[len(head[2]) // 2 :]
        entry = by_offset[int(head[1], 16)] = Entry(head[3], stack[-1] if stack else None, by_offset)
        for attribute in re.split(r"\n +DW_AT_", block)[1:]:
            name, _, value = attribute.partition("\t")
            entry.attributes[name] = value.strip()[1:-1]
        if entry.parent:
            entry.parent.children.append(entry)
        stack.append(entry)
    return by_offset


def read_rows(image: Path, source: str) -> list[Row]:
    text = run("readelf", "-W", "--debug-dump=decodedline", image)
    pattern = rf"^\S*\b{re.escape(source)} +(\d+) +(0x\w+) *(\d*) *(x?)$"
    rows = []
    first_views: dict[str, int] = {}
    for line, address, view, mark in re.findall(pattern, text, re.MULTILINE):
        # On riscv, readelf counts on where the assembler started again at a new address.
        first = first_views.setdefault(address, int(view or 0))
        rows.append(Row((int(address, 16), int(view or 0) - first), int(line), bool(mark)))
    return rows


def read_views(image: Path) -> dict[int, tuple[int, int]]:
    """GCC's pairs of location views, by their offset."""
    text = run("readelf", "-W", "--debug-dump=loc", image)
    pairs = re.findall(r"(\w{8}) v(\w+) v(\w+) location view pair", text)
    return {int(offset, 16): (int(start, 16), int(end, 16)) for offset, start, end in pairs}


def read_frames(image: Path) -> list[tuple[int, str]]:
    """The rule for the canonical frame address from each address on, as `REGISTER+OFFSET`."""
    text = run(DWARFDUMP, "--debug-frame", image)
    text = text.replace("=SP_64", "=reg29").replace("=FP_64", "=reg30")  # on mips
    rules = re.findall(r"^ +(0x\w+): CFA=([^:\n]+)", text, re.MULTILINE)
    return sorted({int(address, 16): rule for address, rule in rules}.items())


def read_addresses(image: Path) -> list[int]:
    """The first unit's table of addresses."""
    table = run(DWARFDUMP, "--debug-addr", image).partition("[")[2].partition("]")[0]
    return [int(word, 16) for word in table.split()]
