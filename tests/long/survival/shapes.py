"""An instruction's form: what is left of it when all that a kernel treats alike is taken away.

That is its prefixes, its mnemonic, and the kinds of its operands. Registers keep their names only
if they are special, as the stack pointer is.
"""

import re
from collections.abc import Callable
from functools import cache

import capstone  # type: ignore[import]

NUMBER = re.compile(r"#?-?\b(0x[0-9a-f]+|[0-9]+)\b")
REPEATS = re.compile(r"\bR(, R)+\b")
X86_PREFIXES = b"\x26\x2e\x36\x3e\x64\x65\x66\x67\xf0\xf2\xf3"
X86_REGISTERS = r"r\d+[dwb]?|[re]?([abcd]x|[sd]il?|bpl?)|[abcd][lh]|[xyz]?mm\d+"
ARM_REGISTERS = r"r\d+|sb|sl|fp|ip"
ALWAYS = 0xE0

Shaper = Callable[[bytes], str]


def with_capstone(arch: int, mode: int, registers: str) -> Shaper:
    """`registers` matches the ordinary ones."""
    decoder = capstone.Cs(arch, mode)
    ordinary = re.compile(rf"(?<![\w$%])({registers})\b")

    @cache
    def shape(code: bytes) -> str:
        for _, size, mnemonic, operands in decoder.disasm_lite(code, 0, 1):
            operands = NUMBER.sub("N", ordinary.sub("R", operands))
            if "{" in operands:
                operands = REPEATS.sub("R", operands)
            if arch == capstone.CS_ARCH_X86:
                return shape_x86(code[:size], mnemonic, operands)
            return f"{mnemonic} {operands}".strip()
        return f"(unknown) {code[:4].hex()}"

    return shape


def shape_x86(code: bytes, mnemonic: str, operands: str) -> str:
    prefixes = code[: len(code) - len(code.lstrip(X86_PREFIXES))]
    operands = re.sub(r"\w+ ptr |\*N| [-+] N| \+ R", "", operands)
    # These are emulated, so their length matters.
    length = f"({len(code)} bytes)" if mnemonic.startswith(("j", "call")) else ""
    return " ".join(filter(None, [prefixes.hex(" "), mnemonic, operands, length]))


def arm_shaper() -> Shaper:
    shape = with_capstone(capstone.CS_ARCH_ARM, capstone.CS_MODE_ARM, ARM_REGISTERS)

    def without_condition(code: bytes) -> str:
        if code[3] >= ALWAYS:
            return shape(code)
        return shape(code[:3] + bytes([ALWAYS | code[3] & 0xF])) + " (conditional)"

    return without_condition


def shape_riscv(code: bytes) -> str:
    """Capstone 4 does not know it, so these are the fields that select the operation."""
    word = int.from_bytes(code, "little")
    target = {0: "zero", 1: "ra", 2: "sp", 4: "tp"}.get(word >> 7 & 31, "R")
    if word & 3 != 3:
        form = f"quadrant {word & 3} funct3 {word >> 13 & 7}"
        if word & 0xE003 == 0x8002:
            return f"{form} funct1 {word >> 12 & 1} {target}{', R' if word >> 2 & 31 else ''}"
        return form
    opcode = word & 0x7F
    has_target = opcode not in (0x23, 0x27, 0x63)
    funct3 = "" if opcode in (0x17, 0x37, 0x6F) else f" funct3 {word >> 12 & 7}"
    funct5 = f" funct5 {word >> 27}" if opcode == 0x2F else ""
    return f"opcode {opcode:#x}{funct3}{funct5}{' ' + target if has_target else ''}"


def shaper_for(arch: str, config: str) -> tuple[Shaper, int]:
    """For the tree's `arch`, of the kernels that tests boot; and the longest instruction's size."""
    cs = capstone
    if arch in ("x86_64", "i386"):
        mode = cs.CS_MODE_64 if arch == "x86_64" else cs.CS_MODE_32
        return with_capstone(cs.CS_ARCH_X86, mode, X86_REGISTERS), 15
    if arch == "arm" and "\nCONFIG_THUMB2_KERNEL=y" in config:
        return with_capstone(cs.CS_ARCH_ARM, cs.CS_MODE_THUMB, ARM_REGISTERS), 4
    if arch == "arm":
        return arm_shaper(), 4
    if arch == "arm64":
        ordinary = r"[xw](?!30)\d+|[xw]zr|[bhsdqv]\d+|eq|ne|hs|lo|mi|pl|vs|vc|hi|ls|ge|lt|gt|le"
        return with_capstone(cs.CS_ARCH_ARM64, 0, ordinary), 4
    if arch == "powerpc64":
        return with_capstone(cs.CS_ARCH_PPC, cs.CS_MODE_64, r"r(?!(1|2|13)\b)\d+|cr\d|[fv]\d+"), 4
    if arch == "s390x":
        return with_capstone(cs.CS_ARCH_SYSZ, 0, r"%r(?!15)\d+|%[afv]\d+"), 6
    if arch == "mips":
        return with_capstone(cs.CS_ARCH_MIPS, cs.CS_MODE_MIPS32, r"\$([atsv]\d|at|fp|zero)"), 4
    if arch == "riscv64":
        return shape_riscv, 4
    raise ValueError(f"the forms of {arch} are not known")
