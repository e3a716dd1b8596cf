"""Follows a path such as `p.next.row[2]` from a variable, by the DWARF's types."""

import re
from dataclasses import dataclass, replace

from .entries import Entry, Moment, Undecided
from .locations import Locations, Piece, is_signed
from .machine import as_signed


@dataclass(frozen=True)
class Object:
    locations: Locations
    at: Moment
    type: Entry
    pieces: list[Piece]
    whole_bits: int
    offset: int = 0
    width: int = 0

    def piece_at(self, bit: int) -> tuple[Piece, int]:
        for piece in self.pieces:
            if piece.size is None or bit < piece.size:
                return piece, bit
            bit -= piece.size
        return Piece(None), 0

    def bit(self, index: int) -> int:
        """A bit that is nowhere reads as 0; a probe that gives it will differ."""
        machine = self.locations.machine
        piece, index = self.piece_at(self.offset + index)
        if piece.address is not None:
            return machine.in_memory_order(machine.load(piece.address + index // 8, 8), 8)[index % 8]
        return machine.in_memory_order(piece.value or 0, piece.size or self.whole_bits)[index]

    def is_located(self) -> bool:
        ends = (self.offset, self.offset + self.bits() - 1)
        return any(piece != Piece(piece.size) for piece, _ in map(self.piece_at, ends))

    def bits(self) -> int:
        return self.width or size_in_bits(self.locations, self.type)

    def number(self) -> int:
        value = self.locations.machine.from_memory_order(list(map(self.bit, range(self.bits()))))
        return as_signed(value, self.bits()) if is_signed(self.type) else value

    def pointee(self) -> "Object":
        if not self.is_located():
            return Object(self.locations, self.at, self.type.type, [], 0)
        if target := self.piece_at(self.offset)[0].target:
            whole = variable_object(self.locations, target[0], self.at)
            return replace(whole, type=self.type.type, offset=8 * target[1])
        return Object(self.locations, self.at, self.type.type, [Piece(None, self.number())], 0)

    def element(self, index: int) -> "Object":
        first = self.pointee() if self.type.tag == "pointer_type" else None
        first = first or replace(self, type=self.type.type)
        return replace(first, offset=first.offset + index * first.bits())

    def member(self, name: str) -> "Object":
        record = self.pointee() if self.type.tag == "pointer_type" else self
        member = next((child for child in record.type.children if child.name == name), None)
        if not member:
            raise Undecided(f"no member {name}")
        width = member.number("bit_size") or 0
        offset = 8 * (member.number("data_member_location") or 0)
        offset += member.number("data_bit_offset") or 0
        if (from_top := member.number("bit_offset")) is not None:
            from_top = as_signed(from_top, 64)
            unit = 8 * (member.number("byte_size") or 0)
            offset += from_top if self.locations.machine.is_big_endian else unit - from_top - width
        return replace(record, type=member.type, offset=record.offset + offset, width=width)


def size_in_bits(locations: Locations, kind: Entry) -> int:
    if kind.tag == "array_type":
        bounds = kind.children[0]
        length = bounds.number("count") or (bounds.number("upper_bound") or 0) + 1
        return length * size_in_bits(locations, kind.type)
    return 8 * (kind.number("byte_size") or 0) or locations.machine.word_bits


def variable_object(locations: Locations, variable: Entry, at: Moment) -> Object:
    size = size_in_bits(locations, variable.type)
    return Object(locations, at, variable.type, locations.pieces(variable, at), size)


def follow(whole: Object, path: str) -> Object:
    for member, index in re.findall(r"\.(\w+)|\[(\d+)\]", path):
        whole = whole.member(member) if member else whole.element(int(index))
    return whole
