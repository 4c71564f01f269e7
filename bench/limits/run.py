"""Time and memory for each item at a usual size and at ten times that, and the time of each refusal."""

import subprocess
import tempfile
from pathlib import Path
from xml.etree import ElementTree

from measure import built, cpu_seconds, figures, heading, row

TRIES = 3
# Less than this is lost among the allocator's own moves.
LEAST_BYTES = 256 << 10


def cost_of_an_item(program: Path, job: str, size: int) -> tuple[float, float]:
    """CPU seconds and bytes at the peak. Each try is a new process, so that none finds its memory ready."""
    tries = []
    for _ in range(TRIES):
        with tempfile.TemporaryDirectory() as directory:
            tries.append(figures(program, job, str(size), directory))
    return min(one["seconds"] for one in tries) / size, max(min(one["bytes"] for one in tries), LEAST_BYTES) / size


scaling = built("bench/limits/scaling")
for job, usual in figures(scaling).items():
    heading(f"{usual:,.0f} {job}, and ten times as many")
    seconds, memory = cost_of_an_item(scaling, job, int(usual))
    more_seconds, more_memory = cost_of_an_item(scaling, job, 10 * int(usual))
    row(
        f"CPU time for each: {seconds * 1e6:.3g} us, then {more_seconds * 1e6:.3g} us",
        more_seconds / seconds,
        "x",
        at_most=1.5,
    )
    row(f"peak memory for each: {memory:.3g} B, then {more_memory:.3g} B", more_memory / memory, "x", at_most=1.5)

heading("Refusals under a cap of 256 MiB: the CPU time of a process that makes the input and is refused")
limits = built("tests/structure/limits_test")
report = subprocess.run([limits, "[refusal]", "--reporter", "xml"], check=True, stdout=subprocess.PIPE).stdout
for case in ElementTree.fromstring(report).iter("TestCase"):
    row(case.attrib["name"], cpu_seconds(limits, case.attrib["name"]), "s", at_most=1)
