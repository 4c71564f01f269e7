"""Runs clang-tidy, with clang's warnings as errors, on all that a Meson build compiles: tidy.py BUILD

Most of the time goes into reading hookline's headers. So the programs are read as two units, those that use LibTorch
and the rest, with each program in a namespace of its own. Each folder's tests are one unit already. A peer
needs flags of its own, and the files in ALONE do not compile inside a namespace.
"""

import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(sys.argv[1]).resolve()
WARNINGS = "-std=c++20 -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion".split()

ALONE = (
    "hookline-implementation.cpp",
    "catch_main.cpp",
    "quiet_step_allocations.cpp",
    "limits_test.cpp",
    "simulated_cuda.cpp",
)

Unit = tuple[Path, list[str]]


def compiled_files() -> dict[Path, list[str]]:
    """Each source, with its include paths and macros."""
    return {
        (BUILD / entry["file"]).resolve(): [
            flag for flag in shlex.split(entry["command"]) if flag.startswith(("-I", "-isystem", "-idirafter", "-D"))
        ]
        for entry in json.loads((BUILD / "compile_commands.json").read_text())
    }


def includes_of(source: Path) -> list[str]:
    names = re.findall(r'(?m)^#include ([<"].+?[>"])', source.read_text())
    beside = {name: source.parent / name.strip('"') for name in names}
    return [f'#include "{path}"' if path.exists() else f"#include {name}" for name, path in beside.items()]


def joined(name: str, programs: dict[Path, list[str]]) -> Unit:
    lines = list(dict.fromkeys(line for source in programs for line in includes_of(source)))
    for number, source in enumerate(programs):
        lines += ["#undef LLVMFuzzerTestOneInput", f"#define LLVMFuzzerTestOneInput fuzzer{number}"]
        lines += [f"namespace program{number} {{", f'#include "{source}"', "}"]
    unit = BUILD / f"{name}.cpp"
    unit.write_text("".join(f"{line}\n" for line in lines))
    # In a namespace, main is an ordinary function and would have to return.
    return unit, [*dict.fromkeys(flag for flags in programs.values() for flag in flags), "-Wno-return-type"]


def is_clean(unit: Unit) -> bool:
    source, flags = unit
    command = ["clang-tidy-19", "--quiet", f"--config-file={ROOT / '.clang-tidy'}", str(source), "--"]
    run = subprocess.run([*command, *WARNINGS, *flags], cwd=BUILD, capture_output=True, text=True)
    print(f"clang-tidy {source.name}: {'clean' if run.returncode == 0 else run.stdout + run.stderr}", flush=True)
    return run.returncode == 0


files = compiled_files()
tests = {source: flags for source, flags in files.items() if "unity" in source.name or source.name in ALONE}
programs = {source: flags for source, flags in files.items() if source not in tests}
programs |= {fuzzer: [f"-I{ROOT / 'tests'}"] for fuzzer in ROOT.glob("tests/*/fuzz_*.cpp")}
with_torch = {source: flags for source, flags in programs.items() if "torch" in source.name}
peers = {source: flags for source, flags in programs.items() if source.name.startswith("peer_")}
others = {source: flags for source, flags in programs.items() if source not in with_torch | peers}

units = [joined("programs", others), joined("torch", with_torch), *tests.items(), *peers.items()]

with ThreadPoolExecutor(os.cpu_count()) as pool:
    verdicts = list(pool.map(is_clean, units))
sys.exit(0 if all(verdicts) else 1)
