"""Checkpoints beside plain file operations, safetensors, torch.save and async_save. Arguments pick parts by name."""

import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from measure import BUILD, ROOT, TOOLS, built, compiled, figures, heading, row
from release import unpacked_release

MB = 1e6


@dataclass(frozen=True)
class Case:
    title: str
    tensors: int
    floats_each: int
    tries: int
    peers_seconds: int  # How long each peer may take. With 0 they are not run.

    @property
    def size(self) -> int:
        return 4 * self.tensors * self.floats_each

    @property
    def arguments(self) -> list[str]:
        return [str(self.tensors), str(self.floats_each), str(self.tries)]


CASES = {
    "512MB": Case("512 MB in 200 tensors", 200, 640_000, tries=4, peers_seconds=30),
    "5GB": Case("5 GB in 2,000 tensors", 2_000, 640_000, tries=1, peers_seconds=60),
    "10k": Case("10,000 tensors of 1 kB", 10_000, 256, tries=4, peers_seconds=0),
    "100k": Case("100,000 tensors of 1 kB", 100_000, 256, tries=1, peers_seconds=30),
}


def scratch() -> tempfile.TemporaryDirectory[str]:
    """In the build directory, since /tmp may be memory."""
    return tempfile.TemporaryDirectory(dir=BUILD)


def time_peer(peer: str, case: Case) -> dict[str, float]:
    """The figures that a peer gave before its time ran out."""
    python = TOOLS / "torch/bin/python"
    if case.peers_seconds == 0 or not python.exists():
        return {}
    with scratch() as directory:
        script = [str(python), str(Path(__file__).with_name("peers.py")), peer, directory, *case.arguments]
        done = subprocess.run(
            ["timeout", str(case.peers_seconds), *script], stdout=subprocess.PIPE, text=True, check=False
        )
    if done.returncode != 0:
        print(f"  ({peer} {f'did not finish in {case.peers_seconds} s' if done.returncode == 124 else 'failed'})")
    return {name: float(value) for name, value in (line.rsplit(" ", 1) for line in done.stdout.splitlines())}


def show_case(program: Path, case: Case) -> None:
    heading(f"Checkpoints: {case.title}")
    if 3 * case.size > os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"):
        print("  (not run: it needs three times that much memory)")
        return
    with scratch() as directory:
        ours = figures(program, directory, *case.arguments)
    peers = time_peer("safetensors", case) | time_peer("torch.save", case) | time_peer("async_save", case)
    for name in ("stall", "first stall", "durable", "load"):
        row(f"hookline {name}", ours[name] * 1e3, "ms")
    row("plain write and fsync", ours["plain write"] * 1e3, "ms")
    row("plain read", ours["plain read"] * 1e3, "ms")
    for name, seconds in peers.items():
        row(name, seconds * 1e3, "ms")
    has_large_tensors = case.floats_each > 100_000
    units, unit = (case.size / 1e9, "ms/GB") if has_large_tensors else (case.tensors / 1e3, "µs/tensor")
    for name in ("stall", "durable", "load"):
        row(f"hookline {name}, by size", ours[name] * 1e3 / units, unit)

    def judged(name: str, value: float, unit: str, target: float) -> None:
        row(name, value, unit, at_most=target if case is CASES["512MB"] else None)

    if "async_save stall" in peers:
        judged("stall over async_save's", ours["stall"] / peers["async_save stall"], "x", 1)
    if "safetensors synced" in peers:
        judged("stall over a synced safetensors save", ours["stall"] / peers["safetensors synced"], "x", 0.1)
    judged("durable over a plain write and fsync", ours["durable"] / ours["plain write"], "x", 1.15)
    judged("verified load over a plain read", ours["load"] / ours["plain read"], "x", 1.5)
    judged("extra memory with the copy, over the state", ours["memory with the copy"] / case.size, "x", 1.05)
    judged("extra memory without the copy", ours["memory without the copy"] / MB, "MB", 64)
    judged("extra memory while loading", ours["memory while loading"] / MB, "MB", 64)


def show_crowd(program: Path) -> None:
    heading("Checkpoints: a directory of 10,000")
    with scratch() as directory:
        for name, seconds in figures(program, directory, "10000").items():
            row(name, seconds * 1e3, "ms")


def show_orders(program: Path) -> None:
    heading("Checkpoints: copying a 4096 x 4096 matrix of floats")
    for name, seconds in figures(program).items():
        row(f"stored {name}", seconds * 1e3, "ms")


def show_shards(_program: Path) -> None:
    heading("Checkpoints: loading 537 MB of floats in 32 tensors from 4 shards")
    with scratch() as directory:
        ours = figures(built("bench/checkpoint/shards"), directory)
    for kind in ("BF16", "F32"):
        row(f"load from {kind}", ours[f"{kind} load"] * 1e3, "ms")
        row(f"load from {kind}, over a plain read", ours[f"{kind} load"] / ours[f"{kind} read"], "x", at_most=1.5)
        row("peak memory beyond the model, mapped files included", ours[f"{kind} memory"], "tensors", at_most=1)


def show_checks(_program: Path) -> None:
    """The files are in memory, since a disk's own noise is larger than the target."""
    source = Path(__file__).with_name("launches.cpp")
    release = compiled(source, "g++", library=unpacked_release(BUILD)).rename(BUILD / "launches-0.1.1")
    programs = (release, compiled(source, "g++", library=ROOT))
    for tensors, floats_each in ((20, 1000), (200, 640_000), (10_000, 250), (100_000, 250)):
        heading(f"What a relaunch's checks add to release 0.1.1: {tensors:,} tensors of {floats_each:,} floats")
        tries: list[list[dict[str, float]]] = [[], []]
        for _ in range(2):
            for program, results in zip(programs, tries, strict=True):
                with tempfile.TemporaryDirectory(dir="/dev/shm") as directory:
                    results.append(figures(program, directory, str(tensors), str(floats_each)))
        for name in ("start", "save"):
            before, now = (1e3 * min(result[name] for result in results) for results in tries)
            row(
                f"a {name}, which took {before:.3g} ms", now - before, "ms more", at_most=round(max(5, before / 100), 1)
            )


def main() -> None:
    program = built("bench/checkpoint/saves")
    others = {"crowd": show_crowd, "orders": show_orders, "shards": show_shards, "checks": show_checks}
    for part in sys.argv[1:] or [*CASES, *others]:
        if part in CASES:
            show_case(program, CASES[part])
        else:
            others[part](program)


if __name__ == "__main__":
    main()
