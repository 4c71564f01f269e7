"""What every folder's run.py shares: building and running programs, counting instructions and judging targets."""

import os
import re
import resource
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ["HOOKLINE_BUILD"])
TOOLS = Path(os.environ["HOOKLINE_TOOLS"])
COMPILERS = ("g++", "clang++-19")
NVCC = str(TOOLS / "cuda/bin/nvcc")
SEPARATELY = "-DHOOKLINE_SEPARATE_COMPILATION"


def built(target: str) -> Path:
    """Builds a Meson target, such as bench/summary/scalars, and returns the program."""
    subprocess.run(["ninja", "--quiet", "-C", BUILD, target], check=True)
    return BUILD / target


def compiled(source: Path, compiler: str, *flags: str, library: Path = ROOT) -> Path:
    """Builds one file at plain -O2 outside Meson, for a figure that is given for each compiler.

    With SEPARATELY among the flags, it compiles and links hookline's implementation too.
    """
    sources = [source, ROOT / "include/hookline-implementation.cpp.in"] if SEPARATELY in flags else [source]
    language = ["-x", "cu"] if compiler == NVCC else ["-pthread", "-x", "c++"]
    program = BUILD / f"{source.stem}-{Path(compiler).name}"
    includes = [f"-I{library / 'include'}", f"-I{ROOT / 'bench'}", f"-I{ROOT / 'tests'}"]
    command = [
        compiler,
        "-std=c++20",
        "-O2",
        *includes,
        *language,
        *map(str, sources),
        "-o",
        str(program),
        "-lfmt",
        *flags,
    ]
    subprocess.run(command, check=True)
    return program


def figures(*command: str | Path) -> dict[str, float]:
    """Runs a program and reads its "name value" lines."""
    printed = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    return {name: float(value) for name, value in (line.rsplit(" ", 1) for line in printed.splitlines())}


def cpu_seconds(*command: str | Path, given: str = "") -> float:
    """The CPU time of a whole program, with this text as its input."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run(command, input=given, text=True, check=True, stdout=subprocess.DEVNULL)
    return float(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before)


def instructions(*command: str | Path) -> int:
    """The instructions that a whole program executes, by callgrind."""
    with tempfile.NamedTemporaryFile() as profile:
        valgrind = ["valgrind", "--tool=callgrind", f"--callgrind-out-file={profile.name}"]
        printed = subprocess.run([*valgrind, *command], check=True, capture_output=True, text=True).stderr
    return int(re.findall(r"Collected : (\d+)", printed)[0])


def heading(title: str) -> None:
    print(f"\n{title}", flush=True)


def row(name: str, value: float, unit: str, *, at_most: float | None = None, at_least: float | None = None) -> None:
    """Prints a figure, and whether it meets its target if it has one."""
    verdict = ""
    if at_most is not None:
        verdict = f"target <= {at_most:g}: {'met' if value <= at_most else 'MISSED'}"
    elif at_least is not None:
        verdict = f"target >= {at_least:g}: {'met' if value >= at_least else 'MISSED'}"
    print(f"  {name:<64} {value:>10.4g} {unit:<13} {verdict}".rstrip(), flush=True)
