"""Asks perf for the variables at random points of a kernel. Each must be offered by probefs too,
or be shown to be wrong by gdb's or llvm-dwarfdump's reading of the DWARF."""

import argparse
import random
import re
import sys
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from enum import Enum
from os import cpu_count
from pathlib import Path

from .oracle.entries import Entry, list_items, read_entries
from .tools import PROBEFS, Failure, Json, kernel_folder, markdown_table, read_json, run

MOST_SITES = 8


class Finding(Enum):
    SAME = "Offered here, with the same fetch"
    OWN_SITE = "Offered here, at the line's own site or view"
    MEMBERS = "Offered here member by member; perf cuts it to one word"
    BY_NAME = "An array or a large struct: here by name or member; perf gives its first word"
    NO_LOCATION = "Wrong in perf: it has no location at that address"
    COMPUTED = "Wrong in perf: it reads only the first step of a computed location"
    LATER_VIEW = "Wrong in perf: that location holds only after a later statement at that address"
    OTHER_SCOPE = "Wrong in perf: not in scope, or not yet set, at that line"
    UNREADABLE = "Wrong in perf: per-CPU or __init data, or a slot beyond the stack pointer"
    OTHER_SITE = "perf's site is not where the line begins, and there it cannot be had"
    DOUBTFUL = "Withheld here: the DWARF is ambiguous, or a slot that GCC misplaces cannot be checked"
    UNEXPLAINED = "Unexplained"


@dataclass(frozen=True)
class Offer:
    """One variable in one of perf's lines."""

    spec: str
    address: int
    name: str
    fetch: str


def choose_specs(image: Path, count: int, seed: int) -> list[str]:
    """Entries and lines in equal parts, of functions that have few enough sites for perf."""
    chance = random.Random(seed)
    names = [name for name in run(PROBEFS, "--ls", image, "func").split() if name.isidentifier()]
    chosen = chance.sample(names, 2 * count)
    specs: list[str] = []
    for name, answer in zip(chosen, read_json(image, [f"func/{n}/lines/json,%none" for n in chosen])):
        lines = Counter(site["relative_line"] for site in answer["sites"])
        if lines and max(lines.values()) <= MOST_SITES:
            specs.append(f"{name}:{chance.choice(sorted(lines))}" if len(specs) % 2 else name)
    return specs[:count]


def ask_perf(image: Path, symbols: dict[str, list[int]], spec: str) -> list[Offer]:
    wanted = "$vars" if ":" in spec else "$params"
    offers = []
    for line in run("perf", "probe", "-k", image, "-D", f"{spec} {wanted}", may_fail=True).splitlines():
        _, place, *fields = line.split()
        symbol, _, offset = place.partition("+")
        # Of a name that several symbols have, perf does not say which it means.
        if len(symbols.get(symbol, [])) == 1:
            address = symbols[symbol][0] + int(offset or 0)
            # A value of no size, such as an empty struct, comes with no type.
            pairs = (field.partition(":")[0].partition("=") for field in fields)
            offers += [Offer(spec, address, name, fetch) for name, _, fetch in pairs]
    return offers


def read_symbols(image: Path) -> dict[str, list[int]]:
    symbols: dict[str, list[int]] = {}
    for line in run("nm", "--defined-only", image).splitlines():
        address, _, name = line.split()
        symbols.setdefault(name, []).append(int(address, 16))
    return symbols


def ask_gdb(image: Path, addresses: set[int]) -> dict[int, str]:
    """What is in scope at each address, with where each variable is."""
    commands = [word for at in addresses for word in ("-ex", f"info scope *{at:#x}")]
    text = run("gdb-multiarch", "-nx", "-batch", *commands, image, may_fail=True)
    parts = re.split(r"^Scope for \*(0x\w+):", text, flags=re.MULTILINE)
    return {int(address, 16): scope for address, scope in zip(parts[1::2], parts[2::2])}


def gdb_location(scope: str, offer: Offer) -> tuple[str, bool] | None:
    """The location at the address, and whether it begins there. None if gdb lacks the name."""
    match = re.search(rf"^Symbol {offer.name} is (.*?)(?=^Symbol |\Z)", scope, re.M | re.S)
    if not match:
        return None
    if "multi-location" not in match[1]:
        return "" if "optimized out" in match[1] else match[1], False
    for start, end, text in re.findall(r"Range (\w+)-(\w+): (.*?)(?=  Range |\Z)", match[1], re.S):
        if int(start, 16) <= offer.address < int(end, 16):
            return text, int(start, 16) == offer.address
    return "", False


def plain(fetch: str) -> str:
    return fetch.replace("$stack", "%sp").replace("%lr", "%x30")


def judge(offer: Offer, answer: Json, scope: str) -> Finding:
    here = [site for site in answer["sites"] if int(site["address"], 16) == offer.address]
    rows = [
        row
        for site in here or answer["sites"]
        for row in site["variables"]
        if re.split(r"\W", row["expression"])[0] == offer.name
    ]
    given = [row for row in rows if row["fetch"]]
    if any(row["expression"] != offer.name or row["name"].endswith("_lo") for row in given):
        return Finding.MEMBERS
    if given:
        is_same = any(plain(row["fetch"]) == plain(offer.fetch) for row in given)
        return Finding.SAME if is_same else Finding.OWN_SITE

    notes = " ".join(row["note"] for row in rows)
    location = gdb_location(scope, offer)
    if re.search("an array|a struct", notes):
        return Finding.BY_NAME
    if location and not location[0]:
        return Finding.NO_LOCATION
    if location and re.search("DW_OP_(stack_value|piece)|piece", location[0]):
        return Finding.COMPUTED
    if not rows or "not set until" in notes:
        return Finding.OTHER_SCOPE
    if re.search("per-CPU|__init data|not on the stack|not yet stored", notes):
        return Finding.UNREADABLE
    if not here:
        return Finding.OTHER_SITE
    if re.search("does not tell which|cannot be checked", notes):
        return Finding.DOUBTFUL
    return Finding.LATER_VIEW if location and location[1] else Finding.UNEXPLAINED


def judge_by_entries(offer: Offer, entries: list[Entry]) -> Finding:
    """gdb finds a scope by its address, and so misses a copy that is entered outside its ranges."""
    locations: list[tuple[bool, str]] = []
    is_known = False
    for entry in entries:
        copy = entry.enclosing("inlined_subroutine", "subprogram")
        names = entry.attributes.get("abstract_origin", "") + entry.attributes.get("name", "")
        if not copy or copy.parent or f'"{offer.name}"' not in names:
            continue
        is_entered = f"{offer.address:#x}" in copy.attributes.get("entry_pc", "")
        if is_entered or any(low <= offer.address <= high for low, high in copy.ranges()):
            is_known = True
            text = entry.attributes.get("location", "")
            items = list(list_items(text)) or [(0, 1 << 64, text)] * bool(text)
            locations += [(low == offer.address, at) for low, high, at in items if low <= offer.address < high]
    if not locations:
        return Finding.NO_LOCATION if is_known else Finding.UNEXPLAINED
    if all(re.search("DW_OP_(stack_value|piece|implicit_pointer)", at) for _, at in locations):
        return Finding.COMPUTED
    return Finding.LATER_VIEW if all(begins for begins, _ in locations) else Finding.UNEXPLAINED


def compare(kernel: str, options: argparse.Namespace) -> Iterator[tuple[Offer, Finding]]:
    image = kernel_folder(kernel) / "vmlinux"
    specs = choose_specs(image, options.points, options.seed)
    symbols = read_symbols(image)
    with ThreadPoolExecutor(cpu_count()) as pool:
        offers = [o for some in pool.map(lambda s: ask_perf(image, symbols, s), specs) for o in some]
    answers = dict(zip(specs, read_json(image, [f"query/json/{spec}" for spec in specs])))
    scopes = ask_gdb(image, {offer.address for offer in offers})
    ours = sum(
        bool(row["fetch"]) for each in answers.values() for s in each["sites"] for row in s["variables"]
    )
    print(f"{kernel}: {len(specs)} points; perf gives {len(offers)} values, probefs {ours}")
    findings = [judge(offer, answers[offer.spec], scopes.get(offer.address, "")) for offer in offers]
    left = {o.spec.partition(":")[0] for o, f in zip(offers, findings) if f == Finding.UNEXPLAINED}
    selection = ["--show-children", *(f"--name={name}" for name in left)]
    entries = list(read_entries(image, *selection).values()) if left else []
    for offer, finding in zip(offers, findings):
        yield offer, judge_by_entries(offer, entries) if finding == Finding.UNEXPLAINED else finding


def main() -> int:
    parser = argparse.ArgumentParser(prog="compare", description=__doc__)
    parser.add_argument("kernels", nargs="+", metavar="KERNEL", help="see tests/lib/kernels.bash")
    parser.add_argument("--points", type=int, default=250, help="on each kernel (%(default)s)")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--verbose", action="store_true", help="list all that is not offered")
    options = parser.parse_args()
    counts = {kernel: Counter[Finding]() for kernel in options.kernels}
    try:
        for kernel in options.kernels:
            for offer, finding in compare(kernel, options):
                counts[kernel][finding] += 1
                if finding == Finding.UNEXPLAINED or (options.verbose and finding != Finding.SAME):
                    print(f"{kernel} {finding.name} {offer.spec} {offer.address:#x} "
                          f"{offer.name}={offer.fetch}", file=sys.stderr)  # fmt: skip
    except Failure as failure:
        print(f"compare: {failure}", file=sys.stderr)
        return 2
    rows = [[finding.value, *(each[finding] for each in counts.values())] for finding in Finding]
    print(markdown_table(["perf's values", *options.kernels], rows))
    return int(any(each[Finding.UNEXPLAINED] or not each[Finding.SAME] for each in counts.values()))
