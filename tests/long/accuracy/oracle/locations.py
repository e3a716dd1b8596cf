"""Evaluates a variable's DWARF location on the noise machine."""

import operator
import re
from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from .entries import Entry, Moment, Undecided, first_number, list_items
from .entries import read_addresses, read_entries, read_frames, read_views
from .machine import Machine, as_signed

BINARY: dict[str, Callable[[int, int], int]] = {
    "plus": operator.add,
    "minus": operator.sub,
    "mul": operator.mul,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "shl": lambda value, count: value << min(count, 64),
    "shr": operator.rshift,
}
# What llvm-dwarfdump calls a register in a frame rule, where that is not its name in a probe.
FRAME_REGISTER = re.compile(r"(?:[RE](?=[SB]P)|W(?=SP))?([A-Z]+|reg)(\d*)\w*([+-]\d+)?")


@dataclass(frozen=True)
class Piece:
    size: int | None
    address: int | None = None
    value: int | None = None
    # For a pointer that was optimised out: the variable that it points into, and how far.
    target: tuple[Entry, int] | None = None


class Locations:
    def __init__(self, image: Path, machine: Machine, slot_correction: int = 0) -> None:
        self.slot_correction = slot_correction
        self.machine = machine
        self.entries = read_entries(image)
        self.addresses = read_addresses(image)
        self.frames = read_frames(image)
        has_views = any("GNU_locviews" in entry.attributes for entry in self.entries.values())
        self.views = read_views(image) if has_views else {}
        self.view_offsets = sorted(self.views)

    def expression(self, variable: Entry, at: Moment) -> str | None:
        text = variable.inherited("location")
        if text is None:
            constant = variable.inherited("const_value")
            if constant and constant.startswith("<"):
                return f"DW_OP_implicit_value 0 {' 0x'.join(constant.split())}"
            return constant and f"DW_OP_consts {constant}, DW_OP_stack_value"
        if text.startswith("DW_OP"):
            return text
        views = [(0, 0)] * text.count("[")
        if (offset := variable.number("GNU_locviews")) is not None:
            first = self.view_offsets.index(offset)
            views = [self.views[each] for each in self.view_offsets[first : first + len(views)]]
        for (start, end, expression), (start_view, end_view) in zip(list_items(text), views):
            if (start, start_view) <= at < (end, end_view):
                return expression
        return None

    def frame_address(self, address: int) -> int:
        index = bisect_right(self.frames, address, key=lambda frame: frame[0])
        rule = FRAME_REGISTER.fullmatch(self.frames[index - 1][1]) if index else None
        if not rule:
            raise Undecided("no frame rule")
        names = self.machine.registers
        if not rule[2] and rule[1].lower() not in names:
            raise Undecided(f"the frame rule {rule[0]}")
        number = int(rule[2]) if rule[2] else names.index(rule[1].lower())
        return self.machine.register(number) + int(rule[3] or 0)

    def frame_base(self, variable: Entry, address: int) -> int:
        host = variable.enclosing("subprogram")
        base = host.attributes.get("frame_base", "") if host else ""
        if base.startswith("DW_OP_reg"):
            return self.machine.register(first_number(base))
        return self.frame_address(address)

    def operate(self, name: str, operands: str, stack: list[int]) -> None:
        machine = self.machine
        if name.startswith("lit"):
            stack.append(int(name[3:]))
        elif re.fullmatch(r"const\d?[su]|addr|plus_uconst", name):
            stack.append(first_number(operands) + (stack.pop() if name == "plus_uconst" else 0))
        elif re.fullmatch(r"breg\d+", name):
            offset = re.findall(r"[+-]\d+", operands)[-1]
            stack.append(machine.register(int(name[4:])) + int(offset))
        elif name in BINARY:
            right = stack.pop()
            stack.append(BINARY[name](stack.pop(), right))
        elif name == "shra":
            count = stack.pop()
            stack.append(as_signed(stack.pop(), machine.word_bits) >> count)
        elif name in ("deref", "deref_size"):
            bits = 8 * first_number(operands) if operands else machine.word_bits
            stack.append(machine.load(stack.pop(), bits))
        elif name in ("convert", "GNU_convert"):
            if first_number(operands):
                kind = self.entries[first_number(operands.partition("->")[2] or operands)]
                bits = 8 * (kind.number("byte_size") or 0)
                if not bits:
                    raise Undecided("a conversion to less than a byte")
                value = stack.pop() % (1 << bits)
                stack.append(as_signed(value, bits) if is_signed(kind) else value)
                return
        else:
            raise Undecided(f"DW_OP_{name}")
        if not name.startswith("const"):
            stack[-1] = machine.word(stack[-1])

    def piece(self, variable: Entry, at: Moment, operations: list[str], size: int | None) -> Piece:
        stack: list[int] = []
        for operation in operations:
            name, _, operands = operation.removeprefix("DW_OP_").partition(" ")
            if re.fullmatch(r"reg\d+", name):
                return Piece(size, value=self.machine.register(int(name[3:])))
            if name == "stack_value":
                return Piece(size, value=stack[-1])
            if name == "implicit_value":
                data = bytes(int(word, 16) for word in operands.split()[1:])
                order = [bit for byte in data for bit in self.machine.in_memory_order(byte, 8)]
                return Piece(size, value=self.machine.from_memory_order(order))
            if name.endswith("implicit_pointer"):
                target, offset = operands.split()
                return Piece(size, target=(self.entries[int(target, 0)], int(offset, 0)))
            if name == "fbreg":
                slot = first_number(operands) + self.slot_correction
                stack.append(self.frame_base(variable, at[0]) + slot)
            elif name == "addrx":
                stack.append(self.addresses[first_number(operands)])
            else:
                self.operate(name, operands, stack)
        return Piece(size, address=stack[-1] if stack else None)

    def pieces(self, variable: Entry, at: Moment) -> list[Piece]:
        pieces = []
        operations: list[str] = []
        for operation in re.split(r", (?![^(]*\))", self.expression(variable, at) or ""):
            name, *operands = operation.split() or [""]
            if name in ("DW_OP_piece", "DW_OP_bit_piece"):
                size = int(operands[0], 0) * (8 if name == "DW_OP_piece" else 1)
                try:
                    pieces.append(self.piece(variable, at, operations, size))
                except Undecided:
                    pieces.append(Piece(size))
                operations = []
            elif name:
                operations.append(operation)
        return pieces or [self.piece(variable, at, operations, None)]


def is_signed(kind: Entry) -> bool:
    return (kind.inherited("encoding") or "").startswith("DW_ATE_signed")
