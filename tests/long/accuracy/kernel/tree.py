"""Reads sites from a mounted tree, in the order in which their definitions are given out."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from ..tools import Json, run
from .statements import Function
from .target import Target


@dataclass(eq=False)
class Site:
    address: int  # where its definition puts it
    place: str
    fields: list[str]  # each NAME=FETCH:TYPE
    description: Json

    @property
    def line(self) -> int:
        return int(self.description["positions"][0]["line"])


class Tree:
    def __init__(self, target: Target, root: Path) -> None:
        self.target = target
        self.root = root

    def read(self, path: str) -> str:
        """Empty if the file is absent."""
        try:
            return (self.root / path).read_text(errors="replace")
        except FileNotFoundError:
            return ""

    def folder_of(self, function: Function) -> str:
        folder = f"func/{function.name}"
        for namesake in (self.root / folder).glob("@*"):
            if f"/{function.file}".endswith("/" + namesake.name[1:].replace("%2F", "/")):
                return f"{folder}/{namesake.name}"
        return folder

    def has(self, function: Function) -> bool:
        return (self.root / self.folder_of(function)).exists()

    def sites(self, function: Function, point: str) -> list[Site]:
        """Those of a point below the function's folder: `.`, `lines` or `return`."""
        folder = f"{self.folder_of(function)}/{point}"
        definitions = [line for line in self.read(f"{folder}/kprobe").splitlines() if line.strip()]
        if not definitions:
            return []
        described = {
            site["definition"]: site for site in json.loads(self.read(f"{folder}/json"))["sites"]
        }
        sites = []
        for definition in definitions:
            if not definition.startswith("#"):
                _, place, *fields = definition.split()
                address = self.target.symbols.address_of(place)
                sites.append(Site(address, place, fields, described[definition.strip()]))
        return [site for site in sites if is_within(site, function)]


def is_within(site: Site, function: Function) -> bool:
    file = str(site.description["positions"][0]["file"])
    return f"/{file}".endswith(f"/{function.file}") and (
        function.line <= site.line <= function.last_line
    )


@contextmanager
def mounted(probefs: Path, target: Target) -> Iterator[Tree]:
    with TemporaryDirectory() as root:
        run(probefs, "-o", f"source={target.source.folder}", target.image, root)
        try:
            yield Tree(target, Path(root))
        finally:
            run("fusermount3", "-u", root)
