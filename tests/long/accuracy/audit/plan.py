"""Chooses the probes of an audit: a function's lines, and the ABI's registers around its calls."""

import json
import re
from collections import Counter
from dataclasses import dataclass
from itertools import groupby

from ..kernel.guest import Probe, bits_of
from ..kernel.statements import Function, Unparsable
from ..kernel.tree import Site, Tree
from ..tools import Json
from .effects import calls_in
from .origins import Origins

# A function that is called more often adds time, and no new pairs.
MOST_CALLS = 200
NUMBER_FIELD = re.compile(r"(\w+)=(\S+:[sux]\d+)")


@dataclass(eq=False)
class Frame:
    """An out-of-line function, with probes on the registers of its arguments and result."""

    function: Function
    parameter_bits: list[int]  # of the first parameters, as long as each takes one register
    result_bits: int  # 0 if it has no result
    entry: Probe
    leave: Probe


@dataclass(eq=False)
class Line:
    host: Frame
    origins: Origins  # of the host, or of a function that is inlined straight into it
    site: Site
    variables: list[str]  # one for each fetch of the probe
    probe: Probe

    @property
    def call_line(self) -> int:
        """Of an inlined function: where the host calls it."""
        return int(self.site.description["positions"][-1]["line"])


def widths_of(site: Json) -> dict[str, int]:
    """Of the fields that hold a whole variable, or the result, as one number."""
    return {
        variable["name"]: bits_of(variable["type"])
        for variable in site["variables"]
        if variable["expression"] in (variable["name"], "$retval")
        and re.fullmatch(r"[sux]\d+", variable["type"] or "")
    }


class Plan:
    def __init__(self, tree: Tree, calls: Counter[str]) -> None:
        self.tree = tree
        self.target = tree.target
        self.calls = calls
        self.frames: dict[str, Frame | None] = {}
        self.audited: dict[Frame, Origins] = {}
        self.lines: list[Line] = []

    def is_function(self, name: str) -> bool:
        return (self.tree.root / "func" / name).exists()

    def own_site(self, name: str, point: str) -> Json | None:
        """The one site of a point that lies in the symbol of that name."""
        sites = json.loads(self.tree.read(f"func/{name}/{point}/json") or "{}").get("sites", [])
        own = [
            site
            for site in sites
            if site["given"] and not site["inlined"] and site["positions"]
            if self.target.symbols.around(int(site["address"], 16)) == name
        ]
        return own[0] if len(own) == 1 else None

    def definition_of(self, name: str) -> Function | None:
        heading = re.match(r"# \S+ at (\S+):(\d+)", self.tree.read(f"func/{name}/source"))
        if not heading or not (self.target.source.folder / heading[1]).is_file():
            return None
        function = self.target.source.functions(heading[1]).get(int(heading[2]))
        return function if function and function.name == name else None

    def make_frame(self, name: str) -> Frame | None:
        if not 0 < self.calls[name] <= MOST_CALLS or len(self.target.symbols.addresses[name]) > 1:
            return None
        function = self.definition_of(name)
        entry, leave = self.own_site(name, "."), self.own_site(name, "return")
        if not function or not entry or not leave:
            return None
        machine = self.target.machine
        word_bits = 8 * machine.word_size
        result_bits = min(widths_of(leave).get("ret", 0), word_bits)
        has_result = any(each.kind == "return" and each.words[2:] for each in function.body.walk())
        if has_result and not result_bits:
            return None  # a struct's address may be a hidden first argument
        widths, parameter_bits = widths_of(entry), []
        for words in function.parameters[: len(machine.argument_registers)]:
            bits = word_bits if "*" in words else widths.get(words[-1], 0)
            if not 0 < bits <= word_bits:
                break
            parameter_bits.append(bits)
        registers = machine.argument_registers[: len(parameter_bits)]
        # The kernel itself makes sure that a return probe's place is the function's entry.
        address = self.target.symbols.address_of(leave["place"])
        arguments = Probe(address, [f"%{register}:x{word_bits}" for register in registers])
        result = Probe(address, [f"%{machine.result_register}:x{word_bits}"], is_return=True)
        return Frame(function, parameter_bits, result_bits, arguments, result)

    def frame(self, name: str) -> Frame | None:
        if name not in self.frames:
            self.frames[name] = self.make_frame(name)
        return self.frames[name]

    def origins_in(self, function: Function | None) -> Origins | None:
        try:
            return Origins(function, self.is_function) if function else None
        except Unparsable:
            return None

    def add_lines(self, host: Frame, origins: Origins) -> None:
        nesting = list(dict.fromkeys([origins.function.name, host.function.name]))
        for site in self.tree.sites(origins.function, "lines"):
            symbol = self.target.symbols.around(site.address).partition(".")[0]
            names = (position["function"] for position in site.description["positions"])
            if symbol == host.function.name and [name for name, _ in groupby(names)] == nesting:
                plain = widths_of(site.description)
                matches = filter(None, map(NUMBER_FIELD.fullmatch, site.fields))
                fetches = {match[1]: match[2] for match in matches if match[1] in plain}
                probe = Probe(site.address, list(fetches.values()))
                self.lines.append(Line(host, origins, site, list(fetches), probe))

    def add(self, name: str) -> None:
        """Audits the function if it can be, with those of its own file that are inlined into it."""
        origins = self.origins_in(self.definition_of(name))
        if not origins or not (host := self.frame(name)):
            return
        self.audited[host] = origins
        self.add_lines(host, origins)
        neighbours = self.target.source.functions(host.function.file).values()
        helpers = {function.name: function for function in neighbours}
        words = [word for statement in host.function.body.walk() for word in statement.words]
        for callee in dict.fromkeys(callee for callee, _ in calls_in(words) if callee != name):
            self.frame(callee)
            if helper := self.origins_in(helpers.get(callee)):
                self.add_lines(host, helper)

    def probes(self) -> list[Probe]:
        """The last to be defined at an address fires first, and that must be the entry."""
        frames = list(filter(None, self.frames.values()))
        lines = [line.probe for line in self.lines]
        return [*lines, *(frame.leave for frame in frames), *(frame.entry for frame in frames)]
