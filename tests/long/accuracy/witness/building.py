"""Compiles a program: its reporting twin for this machine, and the one to probe for a target."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from ..tools import ROOT, Failure, run
from .program import Program

RUNTIME = ROOT / "tests/fixtures/witness/runtime.c"
LANGUAGE = ["-std=gnu11", "-w", "-fwrapv", "-fno-strict-aliasing"]

# The values of one pass over a point, by path.
Pass = dict[str, int]


@dataclass(frozen=True)
class Target:
    triple: str
    # What uprobes call the DWARF registers, from 0 up.
    registers: list[str]
    flags: tuple[str, ...] = ()
    # Whether code that is position-independent runs with nothing to relocate it.
    has_pie: bool = True
    # How far behind a function's first byte its callers may enter it.
    local_entry: int = 0


def numbered(prefix: str, count: int) -> list[str]:
    return [f"{prefix}{number}" for number in range(count)]


TARGETS = {
    "x86_64": Target("x86_64-linux-gnu", "ax dx cx bx si di bp sp".split() + numbered("r", 16)[8:]),
    "i386": Target("i686-linux-gnu", "ax cx dx bx sp bp si di".split()),
    "arm": Target("arm-linux-gnueabihf", numbered("r", 11) + "fp ip sp lr".split(), ("-marm",)),
    "arm64": Target("aarch64-linux-gnu", numbered("x", 30) + ["lr", "sp"]),
    "s390x": Target("s390x-linux-gnu", numbered("r", 16)),
    "ppc64le": Target("powerpc64le-linux-gnu", numbered("gpr", 32), (), False, 8),
    "mipsel": Target("mipsel-linux-gnu", numbered("r", 32), ("-mno-abicalls", "-G0"), False),
    "riscv64": Target(
        "riscv64-linux-gnu",
        "zero ra sp gp tp t0 t1 t2 s0 s1".split()
        + numbered("a", 8)
        + numbered("s", 12)[2:]
        + numbered("t", 7)[3:],
        ("-mno-relax",),
    ),
}


def target_of(kernel: str) -> Target:
    architecture = kernel.split("-")[0]
    if architecture not in TARGETS:
        raise Failure(f"no target for '{kernel}'; there are: {', '.join(TARGETS)}")
    return TARGETS[architecture]


@dataclass
class Truth:
    """What the reporting twin printed."""

    program: Program
    source: Path
    checksum: int
    # For each round, the passes over each point, by its number.
    rounds: list[dict[int, list[Pass]]]


def find_truth(program: Program, folder: Path) -> Truth:
    source, twin = folder / f"{program.seed}.c", folder / f"{program.seed}-twin.c"
    source.write_text("\n".join(program.probed) + "\n")
    twin.write_text("\n".join(program.reporting) + "\n")
    checks = ["-fsanitize=undefined", "-fsanitize-undefined-trap-on-error"]
    run("gcc", *LANGUAGE, *checks, "-DREPORTING", "-o", twin.with_suffix(""), twin, RUNTIME)
    truth = Truth(program, source, 0, [])
    for first, *rest in map(str.split, run(twin.with_suffix("")).splitlines()):
        if first == "round":
            truth.rounds.append(defaultdict(list))
        elif first == "checksum":
            truth.checksum = int(rest[0])
        else:
            pairs = (word.split("=") for word in rest)
            truth.rounds[-1][int(first)].append({path: int(value) for path, value in pairs})
    return truth


@dataclass(frozen=True)
class Build:
    truth: Truth
    target: Target
    compiler: str
    level: str
    path: Path


def build(truth: Truth, target: Target, compiler: str, level: str, folder: Path) -> Build:
    """The seed also chooses between DWARF 4 and 5, and between a fixed address and PIE."""
    seed = truth.program.seed
    path = folder / f"{seed}-{compiler}-{level}"
    command = [f"{target.triple}-gcc"]
    if compiler != "gcc":
        command = [compiler, f"--target={target.triple}", "-fuse-ld=lld-19"]
    placement = ["-fno-pic", "-static", "-no-pie"]
    if target.has_pie and seed % 2:
        placement = ["-fpie", "-pie", "-Wl,--no-dynamic-linker"]
    command += [*LANGUAGE, *target.flags, *placement, f"-{level}", f"-gdwarf-{5 - seed // 2 % 2}"]
    command += ["-ffreestanding", "-fno-stack-protector", "-nostdlib", "-Wl,-e,start"]
    run(*command, f"-DCHECKSUM={truth.checksum}ull", "-o", path, truth.source, RUNTIME)
    return Build(truth, target, compiler, level, path)
