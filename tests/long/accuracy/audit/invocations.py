"""Sorts the hits of a trace into invocations, each seen from its entry to its return."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from ..kernel.guest import Hit
from .plan import Frame, Line, Plan


@dataclass(eq=False)
class Invocation:
    frame: Frame
    arguments: list[int]
    lines_before: int  # how many lines its caller had shown when it began
    result: int = 0
    lines: list[tuple[Line, list[int]]] = field(default_factory=list)
    callees: list["Invocation"] = field(default_factory=list)  # those that its own code called


def find_invocations(plan: Plan, hits: list[Hit]) -> Iterator[Invocation]:
    frames = list(filter(None, plan.frames.values()))
    entered = {frame.entry: frame for frame in frames}
    left = {frame.leave: frame for frame in frames}
    lines = {line.probe: line for line in plan.lines}
    stacks: dict[int, list[Invocation]] = defaultdict(list)
    for hit in hits:
        stack = stacks[hit.pid]
        if hit.probe in entered:
            stack.append(Invocation(entered[hit.probe], hit.values, len(stack[-1].lines) if stack else 0))
        elif not stack:
            continue
        elif hit.probe in lines:
            if stack[-1].frame is lines[hit.probe].host:
                stack[-1].lines.append((lines[hit.probe], hit.values))
        elif stack[-1].frame is not left[hit.probe]:
            stack.clear()  # a hit was missed, so none of these is whole
        else:
            invocation = stack.pop()
            (invocation.result,) = hit.values
            caller = plan.target.symbols.around(hit.caller).partition(".")[0]
            if stack and stack[-1].frame.function.name == caller:
                stack[-1].callees.append(invocation)
            yield invocation
