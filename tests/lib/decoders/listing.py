"""Reads a disassembler's listing."""

import dataclasses
import re
import subprocess

LINE = re.compile(r" *([0-9a-f]+):[ \t]+((?:[0-9a-f]{2,8} )*[0-9a-f]{2,8}) *(?:\t(.*))?$")
# Padding and data decode as anything.
NO_CODE = re.compile(r"\.|.*(\(bad\)|<unknown|UNDEFINED|UNPREDICTABLE|illegal|\?\?)|unimp|illtrap|fcnv|rex[.A-Z]*$|$")


@dataclasses.dataclass(slots=True)
class Instruction:
    address: int
    code: bytes  # as on a little-endian machine
    text: str
    previous: str  # the text of the one before

    @property
    def operation(self):
        """The text without the disassembler's comment."""
        return re.split(r" (?:#|//|@|;|!) ", self.text)[0]

    @property
    def mnemonic(self):
        return self.text.split()[0]

    def __str__(self):
        return f"{self.address:x} {self.code.hex()} {self.text}"


def all_instructions(objdump, image):
    held = Instruction(0, b"", "", "")
    with subprocess.Popen([objdump, "-dz", "-j", ".text", image], stdout=subprocess.PIPE, text=True) as run:
        for match in filter(None, map(LINE.match, run.stdout)):
            code = b"".join(bytes.fromhex(unit)[::-1] for unit in match[2].split())
            if match[3] is None:  # the rest of a long instruction
                held.code += code
            else:
                yield held
                held = Instruction(int(match[1], 16), code, " ".join(match[3].split()), held.text)
    if run.returncode:
        raise subprocess.CalledProcessError(run.returncode, run.args)
    yield held


def distinct_instructions(objdump, image):
    """The first of each encoding. In Thumb code the mnemonic also depends on an `it` before."""
    distinct = {}
    for each in all_instructions(objdump, image):
        if any(each.code) and not NO_CODE.match(each.text):
            distinct.setdefault((each.code, each.mnemonic), each)
    return list(distinct.values())
