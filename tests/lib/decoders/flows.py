"""Where control goes from an instruction, going by its text.

Each table has rows of a pattern for the text's start, and the flows that are right for it. The
first row that matches counts, and all other instructions go on to the next.
"""

import re

ARM_IF = "(eq|ne|cs|cc|mi|pl|vs|vc|hi|ls|ge|lt|gt|le)"

X86 = [
    (r"l?call", "call"),
    (r"l?jmp", "jump"),
    (r"j|loop|xbegin", "jump?"),
    (r"[il]?ret|sysret|sysexit|rsm|uiret", "return"),
    (r"ud[012]|int3|int1|icebp", "trap"),
]
X86_PREFIXES = re.compile(r"^(([c-gs]s|notrack|bnd|rep[nz]*|lock|data16|addr(16|32)|rex[.A-Z]*) )+")

ARM = [
    (rf"blx?{ARM_IF}?(\.w)? ", "call"),
    (rf"b{ARM_IF}(\.[nw])? |cbn?z ", "jump?"),
    (r"b(\.[nw])? |tb[bh] ", "jump"),
    (r"bx lr|movs? pc, lr$|eret|rfe", "return"),
    (rf"bx{ARM_IF} lr|movs?{ARM_IF} pc, lr$", "return?"),
    (r"bxj? ", "jump"),
    (rf"(bxj?|tb[bh]){ARM_IF} ", "jump?"),
    (r"pop(\.w)? .*pc\}|ldr(\.w)? pc, \[sp", "return"),
    (rf"pop{ARM_IF}(\.w)? .*pc\}}", "return?"),
    (r"udf|bkpt", "trap"),
    (r"str|cmp|cmn|tst|teq|stm|push", "next"),
    # Whether any other write of the program counter returns is a matter of convention.
    (rf"(ldm..|ldm|[a-z]{{3}}s?){ARM_IF}(\.w)? (pc,|.*pc\}})", "jump? return?"),
    (r"(ldm..|ldm|[a-z]{3}s?)(\.w)? (pc,|.*pc\})", "jump return"),
]

ARM64 = [
    (r"bl |blr", "call"),
    (r"bc?\.|cbn?z |tbn?z ", "jump?"),
    (r"b |br |bra[ab]", "jump"),
    (r"e?ret|drps", "return"),
    (r"brk|udf", "trap"),
]

POWERPC_IF = "(lt|le|eq|ge|gt|ne|so|ns|c|dn?z[tf]?)"
POWERPC = [
    (r"bcl? 20,.*", "call next jump"),
    (rf"b{POWERPC_IF}?(lr|ctr|tar)?la?[-+]?( |$)", "call"),
    (r"blr$|h?rfid?$|rf[cdm]+i|rfscv|urfid", "return"),
    (rf"b{POWERPC_IF}lr", "return?"),
    (r"ba? |bctr$|btar$", "jump"),
    (rf"b{POWERPC_IF}(ctr|tar|a)?[-+]?( |$)", "jump?"),
    (r"trap|t[wd]ui? ", "trap"),
]

S390_IF = "(o|h|p|nle|l|m|nhe|lh|ne|nz|e|z|nlh|he|nl|nm|le|nh|np|no)"
S390 = [
    (r"mc 0,0", "trap"),
    (r"(basr|balr) %r\d+,%r0", "next"),
    (r"brasl? |basr? |balr? ", "call"),
    (r"br %r14", "return"),
    (rf"b{S390_IF}r %r14", "return?"),
    (r"jg |br ", "jump return"),  # by a copy of the return address
    (r"j |bi? ", "jump"),
    (rf"jg?{S390_IF} |bi?{S390_IF}r? |brct|bctg?r? |br?x|cl?g?[ri]j", "jump?"),
    (rf"cl?g?[ri]b{S390_IF}? ", "jump? return?"),
]

MIPS = [
    (r"jal|bal|b..zal", "call"),
    (r"jr(\.hb)? ra|eret", "return"),
    (r"j |jr|b ", "jump"),
    (r"break", "trap"),
    (r"b(eq|ne|[gl][et]|c[12])", "jump?"),
]

RISCV = [
    (r"jalr? ", "call"),
    (r"[sm]?ret", "return"),
    (r"jr? ", "jump"),
    (r"b(eq|ne|[gl][et])", "jump?"),
    (r"ebreak", "trap"),
]

LOONGARCH = [
    (r"bl |jirl \$ra", "call"),
    (r"ret|ertn", "return"),
    (r"b |jr ", "jump"),
    (r"bc?(eq|ne|[gl][et])", "jump?"),
    (r"break|syscall", "trap"),
]

SH = [
    (r"bsr|jsr", "call"),
    (r"rt[se]", "return"),
    (r"bra|jmp", "jump"),
    (r"b[tf]", "jump?"),
    (r"trapa", "trap"),
]

SPARC = [
    (r"call", "call"),
    (r"ret", "return"),
    (r"ba?[ ,]|jmp", "jump"),
    (r"b(?!n[ ,]|set|clr|tst|tog)|fb|c[wx]b", "jump?"),
    (r"ta ", "trap"),
]

PARISC = [
    (r"b,l(,n)? .*,r0$", "jump"),
    (r"b,l|be,l|bve,l|call", "call"),
    (r"bv(,n)? r0\((rp|r31)\)|bve(,n)? \(rp\)|ret", "return"),
    (r"(b|be|bv|bve|blr)(,n)? ", "jump"),
    (r"(cmpi?b|addi?b|movi?b|bb),", "jump?"),
    (r"break", "trap"),
]
# Such an instruction may skip the next, whatever that is.
PARISC_SKIP = re.compile(r"\w+(,[a-z]+)*,\*?([<>=]|tr|od|ev|n?[suz]v)")

ARC_IF = "(eq|ne|lt|le|gt|ge|lo|hs|hi|ls|p|n|c|nc|v|nv|pnz)"
ARC = [
    (rf"[bj]l{ARC_IF}?(_s)?(\.d)? |jli_s|ei_s", "call"),
    (r"j(_s)?(\.d)? \[blink\]|leave_s .*pcl", "return"),
    (rf"j{ARC_IF}(_s)?(\.d)? \[blink\]", "return?"),
    (r"[bj](_s)?(\.d)? |bih? ", "jump"),
    (rf"(b|j|br){ARC_IF}(_s)?[. ]|bbit", "jump?"),
    (r"trap_s|brk_s", "trap"),
]

# By the start of a name of build-kernel's.
TABLES = {
    start: [(re.compile(pattern), flows.split()) for pattern, flows in table]
    for start, table in {
        "x86": X86, "i386": X86, "arm64": ARM64, "arm": ARM, "ppc": POWERPC, "s390": S390,
        "mips": MIPS, "riscv": RISCV, "loongarch": LOONGARCH, "sh": SH, "sparc": SPARC,
        "parisc": PARISC, "arc": ARC,
    }.items()
}


def of_family(tables, arch):
    return next(table for start, table in tables.items() if arch.startswith(start))


def allowed(arch, instruction):
    """The flows that a decoder may give, in the words of tests/tools/decode."""
    text = X86_PREFIXES.sub("", instruction.operation)
    flows = next((flows for pattern, flows in of_family(TABLES, arch) if pattern.match(text)), ["next"])
    if arch.startswith("parisc") and PARISC_SKIP.match(instruction.previous):
        return flows + [f"{flow}?" for flow in flows]
    return flows
