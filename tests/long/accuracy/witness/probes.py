"""Asks probefs for the probes of a build."""

from dataclasses import dataclass

from ..tools import PROBEFS, Failure, Json, read_json, run
from .building import Build
from .program import Kind, Point

# Lines whose chains are asked for too, as one in so many.
CHAIN_STRIDE = 2


@dataclass(frozen=True)
class Field:
    name: str
    path: str
    fetch: str
    type: str


@dataclass
class Site:
    address: int
    # Where the DWARF puts it, before any move off an instruction that takes no probe.
    origin: int
    view: int
    definition: str
    fields: dict[str, Field]
    warnings: list[str]


@dataclass
class Request:
    point: Point
    arguments: str
    sites: list[Site]

    def path(self, form: str) -> str:
        return f"{self.point.folder}/{form}{self.arguments}"


def offset_in(place: str) -> int:
    return int(place.rpartition(":")[2], 16)


def site_from(site: Json) -> Site:
    fields = {
        each["name"]: Field(
            each["name"], each["expression"].replace("$retval", "ret"), each["fetch"], each["type"]
        )
        for each in site["variables"]
        if each["fetch"]
    }
    address = int(site["address"], 16)
    moved = offset_in(site["place"]) - offset_in(site["moved_from"] or site["place"])
    return Site(address, address - moved, site["view"], site["definition"], fields, site["warnings"])


def tree_options(build: Build) -> str:
    return f"target_path=/{build.path.name},machine=emulated"


def listed_points(build: Build) -> list[Point]:
    """Those that the tree has: a line may have no code, and a function no return of its own."""
    points = build.truth.program.points
    paths = [f"{point.folder}/json" for point in points]
    present = set()
    for function in {point.function for point in points}:
        for folder in (f"func/{function}", f"func/{function}/line"):
            names = run(PROBEFS, "--ls", build.path, folder, may_fail=True).split()
            present |= {f"{folder}/{name.rstrip('/')}/json" for name in names}
            present |= {f"{folder}/json"} if "json" in names else set()
    return [point for point, path in zip(points, paths) if path in present]


def find_requests(build: Build) -> list[Request]:
    requests = []
    for point in listed_points(build):
        requests.append(Request(point, "", []))
        if point.chains and (point.kind != Kind.STATEMENT or point.number % CHAIN_STRIDE == 0):
            requests.append(Request(point, "".join(f",+{chain}" for chain in point.chains), []))
    paths = [request.path("json") for request in requests]
    for request, answer in zip(requests, read_json(build.path, paths, tree_options(build))):
        request.sites = [site_from(site) for site in answer["sites"] if site["definition"]]
    requests = [request for request in requests if request.sites]

    paths = [request.path("uprobe") for request in requests]
    text = run(PROBEFS, "-o", tree_options(build), "--cat", build.path, *paths)
    given = [line.strip() for line in text.splitlines() if line.startswith(("p", "r"))]
    if given != [site.definition for request in requests for site in request.sites]:
        raise Failure(f"{build.path}: `uprobe` and `json` give different definitions")
    return requests


def round_definition(build: Build) -> str:
    text = run(PROBEFS, "-o", tree_options(build), "--cat", build.path, "func/next_round/uprobe")
    return text.strip()
