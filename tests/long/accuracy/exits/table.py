"""Keeps the truth about each call's exit in a file, for runs that build no logging kernel.

A row has the call, its result, the function with the exit, a digest of that function's source, and
relative lines: the exit, its guard, and the path of each invocation. Debian's updates change a
function now and then; its rows are then stale, and are not used.
"""

import hashlib

from ..kernel.statements import Function, SourceTree
from ..tools import ROOT, Failure
from .calls import Call, Exit

TABLE = ROOT / "tests/fixtures/exits/known-exits"
HEADING = "# Written by `tests/long/exits --write-table`. See tests/long/accuracy/exits/table.py.\n"
LEAST_FRESH = 0.8


def digest(function: Function) -> str:
    shape = [(each.line - function.line, each.words) for each in function.body.walk()]
    return hashlib.sha256(repr(shape).encode()).hexdigest()[:8]


def spell_row(call: Call, exit: Exit) -> str:
    function = exit.function
    guard = "-" if exit.guard is None else exit.guard - function.line
    paths = (",".join(str(line - function.line) for line in path) for path in call.paths[function])
    return (
        f"{call.name} {call.result} {function.file} {function.name} {digest(function)} "
        f"{exit.line - function.line} {guard} {' '.join(paths)}\n"
    )


def write_table(calls: list[Call]) -> None:
    TABLE.write_text(HEADING + "".join(spell_row(call, call.exit) for call in calls if call.exit))


def read_row(row: str, tree: SourceTree) -> Call | None:
    name, result, file, function_name, known_digest, exit, guard, *paths = row.split()
    for function in tree.functions(file).values():
        if function.name == function_name and digest(function) == known_digest:
            first = function.line
            lines = [[first + int(line) for line in path.split(",")] for path in paths]
            guard_line = None if guard == "-" else first + int(guard)
            return Call(name, result, {function: lines}, Exit(function, first + int(exit), guard_line))
    return None


def read_table(tree: SourceTree) -> list[Call]:
    rows = [row for row in TABLE.read_text().splitlines() if not row.startswith("#")]
    calls = [call for row in rows if (call := read_row(row, tree))]
    if len(calls) < LEAST_FRESH * len(rows):
        raise Failure(f"only {len(calls)} of {len(rows)} known exits fit the source: use --write-table")
    return calls
