"""Check that no value of a kernel's BTF tree contradicts its DWARF tree.

Each out-of-line function's entry and return are read from both, and so are the members of each type
of struct that a parameter points to. A kernel without BTF gets it from pahole.
"""

import argparse
import json
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from .tools import PROBEFS, Failure, Json, kernel_folder, markdown_table, percent, run

PATHS_AT_ONCE = 10000
# DWARF may have a function start after the no-ops that its symbol starts with.
MOST_PADDING = 32

Sites = dict[int, Json]


@dataclass(frozen=True)
class Tree:
    image: Path
    options: str = "no_inlines"

    def command(self, *arguments: str | Path) -> str:
        """A path that names nothing is passed over."""
        done = subprocess.run([PROBEFS, "-o", self.options, *arguments], capture_output=True,
                              text=True, errors="replace")
        if done.returncode not in (0, 1):
            raise Failure(f"probefs ended with status {done.returncode} on {self.image}")
        return done.stdout

    def functions(self) -> list[str]:
        return [name.rstrip("/") for name in self.command("--ls", self.image, "func").split()]

    def points(self, paths: Sequence[str]) -> Iterator[Json]:
        """Those of the paths that name a point."""
        decoder = json.JSONDecoder()
        for first in range(0, len(paths), PATHS_AT_ONCE):
            text = self.command("--cat", self.image, *paths[first:first + PATHS_AT_ONCE])
            position = 0
            while position < len(text):
                point, end = decoder.raw_decode(text, position)
                position = end + 1
                yield point

    def sites(self, paths: Sequence[str]) -> Sites:
        """By the address that is probed."""
        return {int(site["address"], 16):
                {key: site[key] for key in ("function", "positions", "variables")}
                for point in self.points(paths) for site in point["sites"]}

    def members(self, subjects: Sequence[tuple[str, str]]) -> dict[str, list[str]]:
        """For each function and parameter: the fetch of each member, by its expression."""
        paths = [path for function, parameter in subjects
                 for path in (f"func/{function}/vars,{parameter}", "arch")]
        listings: list[list[str]] = [[]]
        for first in range(0, len(paths), PATHS_AT_ONCE):
            text = self.command("--cat", self.image, *paths[first:first + PATHS_AT_ONCE])
            for line in text.splitlines():
                if "\t" in line:
                    listings[-1].append(line)
                else:
                    listings.append([])
        return {f"{function}: {cells[0]}": cells[1:3]
                for (function, _), lines in zip(subjects, listings)
                for cells in (line.split("\t") for line in lines)}


@dataclass
class Tally:
    in_dwarf: int = 0
    agreed: int = 0
    renamed: int = 0
    only_in_btf: int = 0
    withheld: Counter[str] = field(default_factory=Counter)
    contradictions: list[str] = field(default_factory=list)


def reading(value: Json) -> str:
    """Two versions of one function may differ in qualifiers and typedefs, but not in structs."""
    tags = re.findall(r"\b(?:struct|union|enum) \w+", value["c_type"] or "")
    return " ".join([f"{value['fetch']}:{value['type']}", *tags])


def spelled(value: Json) -> str:
    return f"{value['name']}={reading(value)}"


def is_constant(value: Json) -> bool:
    """DWARF may know what every caller passes. Whether it is passed too cannot be judged."""
    return bool(value["fetch"].startswith("\\"))


def is_given(value: Json) -> bool:
    """Without a prototype, a result is the bare register, and says so."""
    return bool(value["fetch"]) and not (value["note"] or "").startswith("the whole result")


def variable_of(value: Json) -> str:
    return str(re.split(r"[.\[]", value["expression"])[0])


def differ_in_names_alone(ours: list[Json], theirs: list[Json]) -> bool:
    """BTF may have a function's names from a weak version of it, or from an inlined wrapper."""
    our_places = {value["name"]: value["fetch"] for value in ours}
    return (len(ours) == len(theirs) and all(map(is_given, ours)) and
            all(our_places.get(value["name"], value["fetch"]) == value["fetch"] for value in theirs)
            and list(map(reading, ours)) == list(map(reading, theirs)))


def is_stored(value: Json) -> bool:
    """In the frame, as after the prologue of code that is not optimised."""
    return bool(re.fullmatch(r"-\d+\(%\w+\)", value["fetch"]))


def judge_site(ours: Json | None, theirs: Json, tally: Tally) -> None:
    our_values = ours["variables"] if ours else []
    known = {value["name"]: value for value in theirs["variables"]}
    offered = {value["name"]: value for value in our_values}
    if differ_in_names_alone(our_values, theirs["variables"]):
        tally.renamed += len(offered.keys() - known.keys())
        offered = known
    variables = {variable_of(value) for value in known.values()}
    reasons = {variable_of(value): value["note"] for value in our_values}
    # The DWARF tree has no values for assembly, nor for what GCC folded into another function.
    is_described = not (theirs["positions"][0]["file"] or ".S").endswith(".S")
    for name, value in known.items():
        if is_given(value):
            tally.in_dwarf += 1
            if name not in offered or not is_given(offered[name]):
                reason = reasons.get(variable_of(value)) or (
                    "BTF does not describe the function" if ours else "there is no such site")
                tally.withheld[re.sub("'.*'", "NAME", reason)] += 1
    for name, value in offered.items():
        if not is_given(value):
            continue
        truth = known.get(name)
        if truth and is_given(truth) and spelled(truth) == spelled(value):
            tally.agreed += 1
        elif truth and is_given(truth) and is_stored(truth) and ours and ours["address"] != theirs["address"]:
            tally.only_in_btf += 1
        elif not is_described or (variable_of(value) in variables and
                                  (not truth or not is_given(truth) or is_constant(truth))):
            tally.only_in_btf += 1
        else:
            said = " ".join(spelled(one) for one in known.values()) or "nothing"
            tally.contradictions.append(f"{theirs['function']}: {spelled(value)}; DWARF: {said}")


def counterpart(ours: Sites, address: int, function: str) -> Json | None:
    before = (ours.get(address - padding) for padding in range(MOST_PADDING + 1))
    return ours.get(address) or next(
        (site for site in before if site and site["function"] == function), None)


def judge_sites(ours: Sites, theirs: Sites) -> Tally:
    tally = Tally()
    for address, site in theirs.items():
        judge_site(counterpart(ours, address, site["function"]), site, tally)
    return tally


def pointed_types(ours: Sites, theirs: Sites) -> list[tuple[str, str]]:
    """A function and its parameter, for each type of pointer."""
    copies = Counter(site["function"] for site in theirs.values())
    chosen = {value["c_type"]: (site["function"], value["name"])
              for address, site in theirs.items() if copies[site["function"]] == 1
              if (our_site := counterpart(ours, address, site["function"]))
              for value in site["variables"] if spelled(value) in map(spelled, our_site["variables"])
              if value["fetch"] and value["name"] == value["expression"]
              and (value["c_type"] or "").endswith("*")}
    return sorted(chosen.values())


def judge_members(btf: Tree, dwarf: Tree, subjects: Sequence[tuple[str, str]]) -> Tally:
    tally = Tally()
    ours = btf.members(subjects)
    for name, (c_type, fetch) in dwarf.members(subjects).items():
        our_fetch = ours.get(name, ["", "-"])[1]
        tally.in_dwarf += fetch != "-"
        if fetch == "-":
            tally.only_in_btf += our_fetch != "-"
        elif our_fetch == "-":
            tally.withheld["BTF has no one definition of the struct"] += 1
        elif our_fetch == fetch:
            tally.agreed += 1
        else:
            tally.contradictions.append(f"{name}={our_fetch}; DWARF: {fetch} ({c_type})")
    return tally


def without_dwarf(vmlinux: Path, folder: Path) -> Tree:
    """The copy is in a folder of its own, where its DWARF is not found again."""
    stripped = folder / "vmlinux"
    try:
        run("objcopy", "--strip-debug", vmlinux, stripped)
    except Failure:  # Neither knows every architecture.
        run("eu-strip", "--strip-debug", "-o", stripped, vmlinux)
    if " .BTF " in run("readelf", "-SW", stripped):
        return Tree(stripped)
    run("pahole", f"--btf_encode_detached={folder}/btf", vmlinux)
    return Tree(stripped, f"no_inlines,btf={folder}/btf")


def judge(btf: Tree, dwarf: Tree) -> dict[str, Tally]:
    functions = btf.functions()
    if not functions:
        raise Failure(run(PROBEFS, "-o", btf.options, "--ls", btf.image) or "no functions")
    if btf.command("--ls", btf.image, "file"):
        raise Failure(f"DWARF was found for {btf.image}, so its BTF is not used")
    entries = [f"func/{name}/json,%params" for name in functions]
    returns = [f"func/{name}/return/json" for name in functions]
    our_entries, their_entries = btf.sites(entries), dwarf.sites(entries)
    return {
        "parameters": judge_sites(our_entries, their_entries),
        "results": judge_sites(btf.sites(returns), dwarf.sites(returns)),
        "members": judge_members(btf, dwarf, pointed_types(our_entries, their_entries)),
    }


def report(kernel: str, tallies: dict[str, Tally]) -> None:
    print(markdown_table(
        [kernel, "DWARF gives", "BTF agrees", "share", "renamed", "BTF alone", "contradictions"],
        [[what, tally.in_dwarf, tally.agreed, percent(tally.agreed, tally.in_dwarf),
          tally.renamed, tally.only_in_btf, len(tally.contradictions)]
         for what, tally in tallies.items()]))
    for what, tally in tallies.items():
        for reason, count in tally.withheld.most_common():
            print(f"{what} withheld, {count}: {reason}")
        for contradiction in tally.contradictions:
            print(f"CONTRADICTION in {contradiction}")
    print(flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(prog="btf", description=__doc__)
    parser.add_argument("kernels", nargs="+", metavar="KERNEL",
                        help="a name that tests/lib/kernel knows, or a vmlinux with DWARF")
    parser.add_argument("--boot-image", action="store_true",
                        help="take the BTF and the symbols from a named kernel's boot image")
    arguments = parser.parse_args()
    is_sound = True
    try:
        for kernel in arguments.kernels:
            vmlinux = Path(kernel) if Path(kernel).is_file() else kernel_folder(kernel) / "vmlinux"
            with tempfile.TemporaryDirectory() as folder:
                btf = (Tree(Path(shutil.copy(vmlinux.with_name("image"), folder)))
                       if arguments.boot_image else without_dwarf(vmlinux, Path(folder)))
                tallies = judge(btf, Tree(vmlinux))
            report(kernel, tallies)
            is_sound &= bool(tallies["parameters"].agreed)
            is_sound &= not any(tally.contradictions for tally in tallies.values())
    except Failure as failure:
        print(f"btf: {failure}", file=sys.stderr)
        return 2
    return 0 if is_sound else 1
