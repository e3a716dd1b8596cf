"""Makes the calls on the logging kernel, and reads from its log which statements each ran."""

import struct
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from ..kernel import guest
from ..kernel.statements import Function, SourceTree, Statement
from ..kernel.target import Target
from ..tools import Failure
from . import logging_kernel
from .calls import COMMAND, PROGRAM, SUCCESS, Call, Exit, read_results
from .logging_kernel import ENTER, LEAVE, MARK

SCRIPT = f"{COMMAND}\necho packed:\ngzip -1 </proc/steps | base64\n"


class Step(NamedTuple):
    function: Function
    path: list[int]  # of its invocation
    position: int


def statement_at(function: Function, line: int) -> Statement:
    return function.actions_by_line[line][-1]


def makes_error(statement: Statement, errno: str) -> bool:
    words = ["", "", *statement.words]
    return any(
        word == errno and before not in ("==", "!=") and sign not in ("==", "!=")
        for before, sign, word in zip(words, words[1:], words[2:])
    )


def find_exit(steps: list[Step], errno: str) -> Exit | None:
    """The error is made by the last statement that names it. Its exit is the goto that led
    straight there, or else the next return or goto of that invocation."""
    for function, path, position in reversed(steps):
        if not makes_error(statement_at(function, path[position]), errno):
            continue
        kinds = [statement_at(function, line).kind for line in path]
        for index in range(max(position - 1, 0), len(path)):
            if kinds[index] in ("return", "goto"):
                tests = [line for line, kind in zip(path, kinds[:index]) if kind in ("if", "switch")]
                return Exit(function, path[index], tests[-1] if tests else None)
        return None
    return None


def read_call(name: str, result: str, words: list[int], tree: SourceTree, files: list[str]) -> Call:
    call = Call(name, result)
    stack: list[tuple[Function, list[int]]] = []
    steps = []
    for file_number, line, kind in map(logging_kernel.unpack, words):
        if kind == ENTER:
            function = tree.functions(files[file_number])[line]
            stack.append((function, []))
            call.paths.setdefault(function, []).append(stack[-1][1])
        elif kind == LEAVE:
            stack.pop()
        else:
            function, path = stack[-1]
            steps.append(Step(function, path, len(path)))
            path.append(line)
    if result != SUCCESS:
        call.exit = find_exit(steps, result)
    return call


def split_at_marks(log: bytes) -> Iterator[list[int]]:
    words: list[int] = []
    for (word,) in struct.iter_unpack("<I", log):
        _, is_start, kind = logging_kernel.unpack(word)
        if kind != MARK:
            words.append(word)
        elif not is_start:
            yield words
            words = []


def find_truth(jobs: int) -> list[Call]:
    lender = Target(logging_kernel.MACHINE)
    cache = logging_kernel.build(lender.source, jobs)
    with TemporaryDirectory() as folder:
        program = lender.compile(PROGRAM, Path(folder))
        output, log = guest.boot(lender.name, SCRIPT, [program], f"PROBEFS_CACHE={cache}")
    results, logs = read_results(output), list(split_at_marks(log))
    if len(results) != len(logs):
        raise Failure(f"the log has {len(logs)} calls, and the program named {len(results)}")
    files = logging_kernel.logged_files(lender.source)
    return [
        read_call(name, result, words, lender.source, files)
        for (name, result), words in zip(results.items(), logs)
    ]
