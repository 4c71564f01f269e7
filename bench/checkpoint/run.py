"""Checkpoints beside plain file operations, safetensors, torch.save and async_save. Arguments pick parts by name."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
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
    "5GB": Case("5 GB in 2,000 tensors", 2_000, 640_000, tries=2, peers_seconds=90),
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
    for name in ("stall", "first stall", "durable", "load", "cold load"):
        row(f"hookline {name}", ours[name] * 1e3, "ms")
    row("plain write and fsync", ours["plain write"] * 1e3, "ms")
    row("plain read", ours["plain read"] * 1e3, "ms")
    row("plain read, cold", ours["cold read"] * 1e3, "ms")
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
    limit = 1.1 if has_large_tensors else None
    row("durable over a plain write and fsync", ours["durable"] / ours["plain write"], "x", at_most=limit)
    row("cold load over a cold read", ours["cold load"] / ours["cold read"], "x", at_most=limit)
    judged("verified load over a plain read", ours["load"] / ours["plain read"], "x", 1.5)
    judged("extra memory with the copy, over the state", ours["memory with the copy"] / case.size, "x", 1.05)
    judged("extra memory without the copy", ours["memory without the copy"] / MB, "MB", 64)
    judged("extra memory while loading", ours["memory while loading"] / MB, "MB", 64)


def show_felt(case: Case, most_blocked: float) -> None:
    heading(f"What a save costs the step: {case.title}")
    peer = time_peer("felt", case)
    for name, seconds in peer.items():
        row(f"async_save: {name}", seconds * 1e3, "ms")
    felt = built("bench/checkpoint/felt")
    commands: dict[str, list[str | Path]] = {
        "arrays": [felt, "arrays"],
        "Eigen": [felt, "eigen"],
        "LibTorch": [built("bench/checkpoint/felt_torch")],
    }
    for kind, command in commands.items():
        with scratch() as directory:
            ours = figures(*command, Path(directory, "run"), str(case.tensors), str(case.tries))
        row(f"{kind}: a step", ours["fenced step"] * 1e3, "ms")
        for mode in ("fenced", "unfenced"):
            is_fenced = mode == "fenced"
            row(
                f"{kind}, {mode}: blocked",
                ours[f"{mode} blocked"] * 1e3,
                "ms",
                at_most=most_blocked if is_fenced else None,
            )
            for name, share in (("lost", 1 / 8 if is_fenced else None), ("cpu", 1 / 5)):
                target = round(peer[name] * share * 1e3) if share and peer else None
                row(f"{kind}, {mode}: {name}", ours[f"{mode} {name}"] * 1e3, "ms", at_most=target)


def show_frozen(_program: Path) -> None:
    heading("A save of 20 MB, alone and beside 5 GB that is frozen")
    with scratch() as directory:
        ours = figures(built("bench/checkpoint/felt"), "frozen", directory, "2000", "21")
    row("the first save, until it is durable", ours["first durable"] * 1e3, "ms")
    for name in ("blocked", "cpu", "durable"):
        alone = ours[f"alone {name}"]
        row(
            f"{name}, over the {alone * 1e3:.3g} ms of the 20 MB alone",
            ours[f"beside {name}"] / alone,
            "x",
            at_most=1.5,
        )


def show_paced(_program: Path) -> None:
    for megabytes, saves in ((1, 2), (50, 2), (512, 2), (5000, 1)):
        heading(f"A run under within_overhead{{0.01}}: {megabytes:,} MB")
        with scratch() as directory:
            ours = figures(built("bench/checkpoint/felt"), "paced", directory, str(megabytes), str(saves))
        row("slower than its own steps between saves", 100 * ours["slower"], "%", at_most=1.5)
        row("from one save to the next", ours["gap"], "s")
        row("the most work that a kill loses", ours["gap"] + ours["durable after"], "s")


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
    others: dict[str, Callable[[Path], None]] = {
        "felt": lambda _program: show_felt(replace(CASES["512MB"], tries=7), most_blocked=1),
        "felt-5GB": lambda _program: show_felt(CASES["5GB"], most_blocked=3),
        "frozen": show_frozen,
        "paced": show_paced,
        "crowd": show_crowd,
        "orders": show_orders,
        "shards": show_shards,
        "checks": show_checks,
    }
    for part in sys.argv[1:] or [*CASES, *others]:
        if part in CASES:
            show_case(program, CASES[part])
        else:
            others[part](program)


if __name__ == "__main__":
    main()
