"""What step.trace and step.watch cost, and whether a real trace viewer finds the delays that were planted in a run."""

import shutil
import tempfile
from functools import cache
from pathlib import Path

from measure import COMPILERS, compiled, figures, heading, instructions, row
from trace_viewer import trace_viewer

HERE = Path(__file__).parent


def count_instructions(program: Path) -> None:
    @cache
    def a_step(case: str) -> float:
        short, long = (instructions(program, case, str(steps)) for steps in (20_000, 40_000))
        return round((long - short) / 20_000, 1)

    def a_probe(hook: str, length: str) -> float:
        return (a_step(f"{hook}, probed, {length}") - a_step(f"{hook}, plain, {length}")) / 4

    unit = "instructions"
    for call, hook in (("step.trace", "profiler"), ("step.watch", "debugger")):
        row(f"{call} with no {hook}", a_probe(f"no {hook}", "long"), unit, at_most=0)
        for length in ("short", "long"):
            row(f"{call} of a {length} part, with a {hook} that is not due", a_probe(hook, length), unit, at_most=3)
        idle = a_step(f"{hook}, plain, long") - a_step(f"no {hook}, plain, long")
        row(f"a {hook} that is not due, for a whole step", idle, unit)


def time_probes(program: Path) -> None:
    time = figures(program)
    row("one read of the clock", time["clock"], "ns")
    row("a recorded zone, over two reads of the clock", time["zone"] - 2 * time["clock"], "ns", at_most=20)
    row("run -f has_inf_or_nan over watched tensors of 1 MiB", time["search"], "GB/s")


def check_delays(program: Path) -> None:
    with tempfile.TemporaryDirectory() as directory:
        planted = figures(program, "delays", directory)
        with trace_viewer() as viewer:
            slices = [found for trace in Path(directory).iterdir() for found in viewer.slices(trace)]
    for name, length in planted.items():
        # Other load on the machine can only make a delay longer than was planted.
        shown = min(found["own_ms"] for found in slices if found["name"] == name)
        row(f"error in the {length:g} ms of '{name}'", 100 * abs(shown / length - 1), "%", at_most=5)


for compiler in COMPILERS:
    heading(f"Zones and watches, {compiler}")
    probes = compiled(HERE / "probes.cpp", compiler)
    count_instructions(probes)
    time_probes(probes)
heading("Planted delays, as Chromium's Performance panel reads them")
if shutil.which("chromium"):
    check_delays(probes)
else:
    print("  skipped: chromium is not installed")
