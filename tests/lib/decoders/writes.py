"""Judges the registers that an instruction is said to write, a mask of DWARF numbers."""

import re

import capstone

from decoders.flows import X86_PREFIXES, of_family

ALL = 2**64 - 1


def numbered(*registers):
    """Each argument has the names of one register, and they come in DWARF's order."""
    return {name: number for number, names in enumerate(registers) for name in names.split()}


def x86_names(*stems):
    def names(stem):
        if stem[0] == "r":
            return f"{stem} {stem}d {stem}w {stem}b"
        return f"r{stem} e{stem} {stem} " + (f"{stem[0]}l {stem[0]}h" if stem[1] == "x" else f"{stem}l")

    return numbered(*map(names, stems))


X86_64_NAMES = x86_names(*"ax dx cx bx si di bp sp".split(), *(f"r{n}" for n in range(8, 16)))
I386_NAMES = x86_names(*"ax cx dx bx sp bp si di".split())
ARM_NAMES = numbered(*(f"r{n}" for n in range(9)), "r9 sb", "sl", "fp", "ip", "sp", "lr")
ARM64_NAMES = numbered(*(f"x{n} w{n}" for n in range(29)), "x29 w29 fp", "x30 w30 lr", "sp wsp")
MIPS_NAMES = numbered("", "at", "v0", "v1", *(f"a{n}" for n in range(4))) | {f"s{n}": 16 + n for n in range(8)}
RISCV_NAMES = numbered(*"zero ra sp gp tp t0 t1 t2 s0 s1 a0 a1 a2 a3 a4 a5 a6 a7".split(),
                       *(f"s{n}" for n in range(2, 12)), "t3", "t4", "t5", "t6")
del RISCV_NAMES["zero"]
LOONGARCH_NAMES = numbered("", "ra", "tp", "sp", *(f"a{n}" for n in range(8)), *(f"t{n}" for n in range(9)))
SPARC_NAMES = numbered(*(f"{bank}{n}" for bank in "go" for n in range(8)))
del SPARC_NAMES["g0"]
PLAIN_NAMES = {f"r{n}": n for n in range(32)}


def mask_of(numbers):
    return sum({1 << number for number in numbers})


class TextJudge:
    """Knows the result of the instructions that a pattern matches: its one group."""

    def __init__(self, pattern, names):
        self.pattern, self.names, self.judged = re.compile(pattern), names, 0

    def fault(self, instruction, flow, written):
        match = self.pattern.match(instruction.operation)
        if not match or match[1] not in self.names or flow != "next":
            return None
        self.judged += 1
        return None if written >> self.names[match[1]] & 1 else f"writes {match[1]}"


class CapstoneJudge:
    """
    `opaque` matches the instructions that may be said to write every register. `misread` matches
    those of which Capstone 4 takes a register that is only read for a written one.
    """

    def __init__(self, arch, mode, names, opaque, misread):
        self.decoder = capstone.Cs(arch, mode)
        self.decoder.detail = True
        self.names, self.opaque, self.misread = names, re.compile(opaque), re.compile(misread)
        self.judged = 0

    def mask(self, decoded, registers):
        names = map(decoded.reg_name, registers)
        return mask_of(self.names[name] for name in names if name in self.names)

    def spell(self, mask):
        first_names = {number: name for name, number in reversed(self.names.items())}
        return " ".join(name for number, name in sorted(first_names.items()) if mask >> number & 1)

    def fault(self, instruction, flow, written):
        decoded = next(self.decoder.disasm(instruction.code, instruction.address), None)
        text = X86_PREFIXES.sub("", instruction.operation)
        if not decoded or decoded.size != len(instruction.code) or flow == "trap":
            return None
        self.judged += 1
        read, known = (self.mask(decoded, registers) for registers in decoded.regs_access())
        if flow.startswith("call"):
            # By the time that it returns, the stack pointer is back.
            known &= ~(1 << self.names["sp"])
        elif flow == "return":
            # Capstone does not know that a far return pops.
            read |= 1 << self.names["sp"]
        if known & ~written and not self.misread.match(text):
            return f"writes {self.spell(known & ~written)}"
        if flow.startswith("call") or self.opaque.match(text):
            return None
        if written == ALL:
            return "need not write every register"
        named = mask_of(self.names[word] for word in re.findall(r"\w+", text) if word in self.names)
        unrelated = written & mask_of(self.names.values()) & ~(known | read | named)
        return f"has nothing to do with {self.spell(unrelated)}" if unrelated else None


X86_OPAQUE = (
    r"(in|out)s?[bwl]? |hlt|int |invlpg|wbinvd|swapgs|lar |lsl |ver[rw]|[ls]([gil]dt|tr)|rd(msr|pmc|tsc)|wrmsr"
    r"|syscall|encl|stgi|vm(m?call|gexit)"
)
X86_MISREAD = r"test|cltd|cqto"
ARM_OPAQUE = r"(ld|st)rex|[di]sb|dmb|csdb|pl[di]|wf[ei]|sev|cps|mrs|msr|[hs][vm]c|mcr|mrrc|(ld|st)[cf]|flt|v"
# `nop {0}` is no Thumb instruction, but pads Thumb code.
ARM_MISREAD = r"stmdb sp!|nop \{"
ARM64_OPAQUE = (
    r"(lda?|stl?)x[rp]|msr|(tlbi|[di]c|at) |[hs][vm]c|wf[ei]|sev|yield|[ept]sb|csdb|clearbhb"
    r"|(pac|aut)i[ab]sp|xpaclri|\S+ v\d"
)
ARM64_MISREAD = r"cmp|cmn|tst"

JUDGES = {
    "x86": lambda: CapstoneJudge(capstone.CS_ARCH_X86, capstone.CS_MODE_64, X86_64_NAMES, X86_OPAQUE, X86_MISREAD),
    "i386": lambda: CapstoneJudge(capstone.CS_ARCH_X86, capstone.CS_MODE_32, I386_NAMES, X86_OPAQUE, X86_MISREAD),
    "arm64": lambda: CapstoneJudge(capstone.CS_ARCH_ARM64, 0, ARM64_NAMES, ARM64_OPAQUE, ARM64_MISREAD),
    "arm-thumb": lambda: CapstoneJudge(capstone.CS_ARCH_ARM, capstone.CS_MODE_THUMB, ARM_NAMES, ARM_OPAQUE, ARM_MISREAD),
    "arm": lambda: CapstoneJudge(capstone.CS_ARCH_ARM, capstone.CS_MODE_ARM, ARM_NAMES, ARM_OPAQUE, ARM_MISREAD),
    "ppc": lambda: TextJudge(r"(?!st|cmp|t[wdl]|mt|dcb|icb|slb|msg|copy|paste|hash)\S+ (r\d+)(?:,|$)", PLAIN_NAMES),
    "s390": lambda: TextJudge(r"(?:l(?!ctl|ra|ptea)|a|s[^tecaiprsf]|sr[la]|[nox]g?r|ic|ii|r[inox]sbg|ms|ipm)\S* %(r\d+)", PLAIN_NAMES),
    "mips": lambda: TextJudge(r"(?!s[bhwd][lr]?e? |t|d?mt|ct|d?div|d?mult|madd|msub|wrpgpr)\S+ (\w+)(?:,|$)", MIPS_NAMES),
    "riscv": lambda: TextJudge(r"(?!s[bhwd] |[sh]fence|[sh]inval|hsv|cbo|csr[wsc] )\S+ (\w+)(?:,|$)", RISCV_NAMES),
    "loongarch": lambda: TextJudge(r"(?!st)\S+ \$(\w+),", LOONGARCH_NAMES),
    "sh": lambda: TextJudge(r"(?:mov|add|sub|ext|and|or|xor|neg)\S* .*,(r\d+)$", PLAIN_NAMES),
    "sparc": lambda: TextJudge(r"(?:ld|mov|add|sub|s[lr]|and|or|xor|sethi)\S* .*, %(\w+)$", SPARC_NAMES),
    "parisc": lambda: TextJudge(r"(?:ld|copy|add|sub|and|or|xor|extr|dep)\S* .*,(r[1-9]\d*)$", PLAIN_NAMES),
    "arc": lambda: TextJudge(r"(?:ld|mov|add|sub|and|or|xor)\S* (r\d+),", PLAIN_NAMES),
}


def judge_for(arch):
    return of_family(JUDGES, arch)()
