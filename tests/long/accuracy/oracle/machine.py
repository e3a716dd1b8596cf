"""
A machine whose registers and memory hold noise. Two ways to find a value agree on it only if they
read the same bits.
"""

import hashlib
import re
from dataclasses import dataclass

from .entries import Undecided

PROGRAM_COUNTERS = ("ip", "pc", "nip", "epc", "c0_epc")


def noise(*key: object) -> int:
    return int.from_bytes(hashlib.blake2b(repr(key).encode(), digest_size=8).digest(), "little")


def as_signed(value: int, bits: int) -> int:
    value %= 1 << bits
    return value - (1 << bits) if value >> (bits - 1) else value


@dataclass(frozen=True)
class Machine:
    word_bits: int
    is_big_endian: bool
    # What probes call the DWARF registers, from 0 up.
    registers: list[str]

    def word(self, value: int) -> int:
        return value % (1 << self.word_bits)

    def register(self, number: int) -> int:
        return self.word(noise("register", number))

    def load(self, address: int, bits: int) -> int:
        data = bytes(noise("byte", self.word(address + i)) & 0xFF for i in range(bits // 8))
        return int.from_bytes(data, "big" if self.is_big_endian else "little")

    def in_memory_order(self, value: int, width: int) -> list[int]:
        bits = [value >> index & 1 for index in range(width)]
        return bits[::-1] if self.is_big_endian else bits

    def from_memory_order(self, bits: list[int]) -> int:
        return int("".join(map(str, bits if self.is_big_endian else bits[::-1])), 2)

    def fetch(self, text: str, bits: int, probed: int, skip: int = 0) -> int:
        if load := re.fullmatch(r"([+-]\d+)\((.*)\)", text):
            pointer = self.fetch(load[2], self.word_bits, probed)
            return self.load(pointer + int(load[1]) + skip, bits)
        if text.startswith("@"):
            return self.load(int(text[1:], 0) + skip, bits)
        if text[1:] in PROGRAM_COUNTERS and text[1:] not in self.registers:
            return probed
        if text.startswith("\\"):
            return int(text[1:], 0) % (1 << bits)
        if text[1:] in self.registers:
            return self.register(self.registers.index(text[1:])) % (1 << bits)
        raise Undecided(f"the fetch {text}")

    def record(self, fetch: str, kind: str, element: int, probed: int) -> int:
        """What a probe would record of FETCH:TYPE. `probed` is the probe's address."""
        if bitfield := re.fullmatch(r"b(\d+)@(\d+)/(\d+)", kind):
            width, shift, container = map(int, bitfield.groups())
            return (self.fetch(fetch, container, probed) >> shift) % (1 << width)
        bits = int(kind[1:].partition("[")[0])
        value = self.fetch(fetch, bits, probed, element * bits // 8)
        return as_signed(value, bits) if kind.startswith("s") else value
