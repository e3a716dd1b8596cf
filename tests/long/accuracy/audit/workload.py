"""What the guest runs during an audit, and how often that calls each function of a kernel."""

import hashlib
import re
import shutil
from collections import Counter
from pathlib import Path

from ..exits.calls import PROGRAM
from ..kernel import guest
from ..kernel.target import Target
from ..tools import ROOT

SCRIPT = ROOT / "tests/fixtures/audit/workload.sh"
COMMAND = f"sh /{SCRIPT.name} >/dev/null 2>&1"


def files(target: Target, folder: Path) -> list[Path]:
    return [Path(shutil.copy(SCRIPT, folder)), target.compile(PROGRAM, folder)]


def count_calls(target: Target, folder: Path) -> Counter[str]:
    """By symbol. This takes a boot and owes nothing to probefs, so it is kept with the kernel."""
    recipe = b"".join(path.read_bytes() for path in [SCRIPT, *sorted(PROGRAM.iterdir())])
    kept = target.folder / f"calls-{hashlib.sha256(recipe).hexdigest()[:12]}"
    if not kept.exists():
        kept.write_text(guest.count_function_calls(target, COMMAND, files(target, folder)))
    counts: Counter[str] = Counter()
    for address, count in re.findall(r"^(\w+) (\d+)$", kept.read_text(), re.MULTILINE):
        counts[target.symbols.around(int(address, 16))] += int(count)
    return counts
