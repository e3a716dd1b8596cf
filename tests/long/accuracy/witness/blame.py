"""
Says whose fault a wrong value is. It is the compiler's only if the oracle finds that the site is
where the line table puts the line, and that the fetch reads the very bits that the DWARF names at
that address and view. Whatever the oracle cannot follow is ours.
"""

import re

from ..oracle.entries import Entry, Moment, Undecided, read_rows
from ..oracle.locations import Locations
from ..oracle.machine import Machine
from ..oracle.objects import follow, variable_object
from .building import Build
from .matching import Mismatch
from .program import Kind, Point

FUNCTIONS = ("subprogram", "inlined_subroutine")


class Judge:
    def __init__(self, build: Build) -> None:
        header = build.path.read_bytes()[:6]
        self.build = build
        self.machine = Machine(32 * header[4], header[5] == 2, build.target.registers)
        self.readings = [Locations(build.path, self.machine)]
        # See resolver/value/misplaced_slots.h.
        if build.compiler == "gcc" and "-marm" in build.target.flags:
            self.readings.append(Locations(build.path, self.machine, 8))
        self.rows = read_rows(build.path, build.truth.source.name)
        self.entries = list(self.readings[0].entries.values())

    def starts_line(self, point: Point, at: Moment) -> bool:
        for entry in self.entries:
            if entry.tag in FUNCTIONS and entry.entry_moment() == at:
                is_entered = point.kind == Kind.ENTRY and entry.name == point.function
                if is_entered or entry.number("call_line") == point.line:
                    return True
        return any(row.at == at and row.line == point.line for row in self.rows)

    def copies_of(self, point: Point, name: str, at: Moment) -> list[Entry]:
        """The variable's entries in all copies of its function that have code at that address."""
        copies = []
        for entry in self.entries:
            if entry.name != name or entry.number("decl_line") != point.declarations.get(name):
                continue
            owner = entry.enclosing(*FUNCTIONS)
            is_static = (entry.inherited("location") or "").startswith("DW_OP_addr")
            if not owner or is_static or any(low <= at[0] <= high for low, high in owner.ranges()):
                copies.append(entry)
        return copies

    def check_fetch(self, mismatch: Mismatch, at: Moment) -> None:
        site, reading = mismatch.event.site, mismatch.reading
        ours = self.machine.record(
            reading.field.fetch, reading.field.type, reading.element, site.address
        )
        name = re.split(r"\W", reading.path)[0]
        for locations in self.readings:
            objects = [
                follow(variable_object(locations, variable, at), reading.path)
                for variable in self.copies_of(mismatch.event.request.point, name, at)
            ]
            if {reading.expected(each.number()) for each in objects if each.is_located()} == {ours}:
                return
        raise Undecided("the DWARF does not say that")

    def our_fault(self, mismatch: Mismatch) -> str | None:
        """Why it counts as ours, or None."""
        point, site = mismatch.event.request.point, mismatch.event.site
        at = (site.origin, site.view)
        if self.build.level == "O0":
            return "nothing is excused in unoptimised code"
        if point.kind == Kind.RETURN:
            return "nothing is excused at a return"
        if not self.starts_line(point, at):
            at = (at[0] - self.build.target.local_entry, at[1])
        if not self.starts_line(point, at):
            return "the line table does not put the line there"
        try:
            self.check_fetch(mismatch, at)
        except Undecided as doubt:
            return str(doubt)
        return None
