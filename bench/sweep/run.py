"""Every feature through each interface and tensor type, ranked by its distance from the limit."""

import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path

from measure import COMPILERS, TOOLS, built, compiled, figures, heading

HERE = Path(__file__).parent
INTERFACES = ("alone", "session", "estimator")


def print_ranked(found: dict[str, float], peers: dict[str, float]) -> None:
    cases: dict[tuple[str, str], dict[str, float]] = defaultdict(dict)
    for name, time in found.items():
        job, given, interface = name.split("|")
        cases[job, given][interface] = time

    def slowest(times: dict[str, float]) -> float:
        return max(times.get(interface, 0) for interface in INTERFACES)

    titles = (*INTERFACES, "limit", "over limit", "PyTorch", "ahead by")
    print(f"  {'Microseconds of CPU':<60}" + "".join(f"{title:>11}" for title in titles))
    for (job, given), times in sorted(cases.items(), key=lambda case: case[1]["limit"] / slowest(case[1])):
        peer = peers.get(f"{job}|{given.split()[0]}|peer")
        cells = [f"{times[column] / 1e3:.5g}" if column in times else "" for column in (*INTERFACES, "limit")]
        cells.append(f"{slowest(times) / times['limit']:.1f}x")
        if peer:
            cells += [f"{peer / 1e3:.5g}", f"{peer / slowest(times):.1f}x"]
        print(f"  {job + ': ' + given:<60}" + "".join(f"{cell:>11}" for cell in cells), flush=True)


def main(directory: str) -> None:
    has_torch = (TOOLS / "torch/lib/libtorch_cpu.so").exists()
    peers = {}
    if has_torch:
        borrowed = next((TOOLS / "readers").glob("lib/python3.*/site-packages"))
        peers = figures(TOOLS / "torch/bin/python", HERE / "peers.py", directory, borrowed)
    eigen = subprocess.check_output(["pkg-config", "--cflags", "eigen3"], text=True).split()
    for compiler in COMPILERS:
        heading(f"Plain arrays and Eigen, with {compiler}")
        print_ranked(figures(compiled(HERE / "arrays.cpp", compiler, *eigen), directory), peers)
    if has_torch:
        heading("LibTorch")
        print_ranked(figures(built("bench/sweep/torch_tensors"), directory), peers)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(scratch)
