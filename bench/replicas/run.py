"""A synchronised step beside MPI_Allreduce and PyTorch's Gloo, and the rate with a straggler."""

import subprocess
import sys
import tempfile
from pathlib import Path

from measure import ROOT, TOOLS, built, figures, heading, row

sys.path.append(str(ROOT / "tests" / "replicas"))
from mpirun import mpirun

SIZES = {4_000: "4 kB", 1_000_000: "1 MB", 100_000_000: "100 MB"}


def gloo_figures() -> dict[str, float]:
    command = [TOOLS / "torch/bin/python", Path(__file__).with_name("gloo.py")]
    with tempfile.TemporaryDirectory() as directory, subprocess.Popen([*command, "1", f"{directory}/store"]):
        return figures(*command, "0", f"{directory}/store")


def main() -> None:
    program = built("bench/replicas/replicas")
    on_threads = figures(program, "threads")
    transports = {name: figures(*mpirun(2, name), program, "steps") for name in ("shared memory", "TCP")}
    gloo = gloo_figures()
    for size, title in SIZES.items():
        for count in (1, 200):
            case = f"{size} {count}"
            heading(
                f"A step of 2 replicas with {title} of gradients in {'one tensor' if count == 1 else '200 tensors'}"
            )
            row("on threads", on_threads[f"hookline {case}"] * 1e6, "µs")
            row("PyTorch's all-reduce on Gloo, which is TCP", gloo[f"Gloo {case}"] * 1e6, "µs")
            for name, times in transports.items():
                ours, by_hand = times[f"hookline {case}"] * 1e6, times[f"MPI {case}"] * 1e6
                row(f"{name}: hand-packed MPI_Allreduce", by_hand, "µs")
                row(f"{name}: hookline", ours, "µs", at_most=round(max(1.1 * by_hand, by_hand + 2), 2))
                row(f"{name}: speed-up over Gloo", gloo[f"Gloo {case}"] * 1e6 / ours, "times", at_least=2)

    for name, rates in (("threads", on_threads), ("MPI", figures(*mpirun(4), program, "stragglers"))):
        heading(f"4 replicas on {name}, 3 aggregated, with steps that sleep for 10 ms")
        row("no straggler", rates["rate -1"], "steps/s")
        row("with a worker 5 times slower", rates["rate 3"] / rates["rate -1"], "of that", at_least=0.85)
        row("with the chief 5 times slower", rates["rate 0"] / rates["rate -1"], "of that", at_least=0.85)


main()
