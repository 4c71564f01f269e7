"""Each toolchain builds its programs with no warning and runs them, and resumes the checkpoint of every other.

    platforms_test.py EXCHANGE LIBRARY [--all | NAME...]

EXCHANGE and LIBRARY are exchange.cpp and hookline's implementation, as the suite has built them. With --all a missing
tool is a failure. Names pick some of the toolchains.
"""

import itertools
import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from toolchains import ROOT, TOOLCHAINS, Program, Toolchain

SEPARATELY = "-DHOOKLINE_SEPARATE_COMPILATION"
EXCHANGE = Program("tests/platforms/exchange.cpp", runs=False)
SUITE = Toolchain("the suite's compiler", needs=[], compiler=[])
SKIPPED = 77


def compile_with(toolchain, *arguments):
    command = [*toolchain.compiler, "-std=c++20", f"-I{ROOT / 'include'}", *arguments]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0 and not done.stderr, f"{toolchain.name}: {arguments}\n{done.stderr}"


def run(toolchain, program, *arguments, place, status=0):
    command = [*toolchain.launcher, program, *arguments]
    environment = os.environ | toolchain.environment
    done = subprocess.run(command, cwd=place, env=environment, capture_output=True, text=True, timeout=300)
    assert done.returncode == status, f"{toolchain.name}: {command} exited with {done.returncode}\n{done.stderr}"
    return done


def new_directory():
    return Path(tempfile.mkdtemp(dir=scratch))


def build_and_run(toolchain):
    """Returns its build of exchange.cpp."""
    library = suites_library
    if not toolchain.uses_suites_library:
        library = new_directory() / "hookline.o"
        source = ROOT / "include/hookline-implementation.cpp.in"
        compile_with(toolchain, SEPARATELY, "-x", "c++", "-c", source, "-o", library)
    for program in [*toolchain.programs, EXCHANGE]:
        place = new_directory()
        unit, built = place / "program.o", place / f"program{toolchain.suffix}"
        mode, linked = ([], []) if program.is_header_only else ([SEPARATELY], [library])
        compile_with(toolchain, *mode, *toolchain.language, "-c", ROOT / program.source, "-o", unit)
        compile_with(toolchain, unit, *linked, *toolchain.libraries, "-o", built)
        if program.runs:
            run(toolchain, built, place=place)
    return built


def each_resumes_the_others(builds):
    """The digest covers every number that the run drew, and its batches."""
    expected = run(*builds[0], "train", "1500", place=new_directory()).stdout
    for writer, program in builds:
        saved = new_directory()
        assert run(writer, program, "train", "700", place=saved).stdout != expected
        for reader, other in builds:
            place = shutil.copytree(saved, new_directory() / "copy")
            resumed = run(reader, other, "train", "1500", place=place)
            pair = f"from {writer.name} to {reader.name}:\n{resumed.stdout}{resumed.stderr}"
            assert "resuming at step 700" in resumed.stderr and "warning" not in resumed.stderr, pair
            assert resumed.stdout == expected, pair


def a_distribution_that_libraries_keep_differently_is_refused(builds):
    for (writer, program), (reader, other) in itertools.product(builds, builds):
        place = new_directory()
        run(writer, program, "save", place=place)
        if writer.standard_library == reader.standard_library:
            run(reader, other, "load", place=place)
        else:
            assert "another standard library" in run(reader, other, "load", place=place, status=1).stderr


suites_exchange, suites_library = (Path(path).resolve() for path in sys.argv[1:3])
names = [name for name in sys.argv[3:] if name != "--all"]
wanted = [toolchain for toolchain in TOOLCHAINS if not names or toolchain.name in names]
missing = [f"{toolchain.name} ({', '.join(toolchain.missing())})" for toolchain in wanted if toolchain.missing()]
assert not (missing and "--all" in sys.argv), f"missing: {missing}"
present = [toolchain for toolchain in wanted if not toolchain.missing()]

with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(os.cpu_count()) as pool:
    builds = [(SUITE, suites_exchange), *zip(present, pool.map(build_and_run, present), strict=True)]
    each_resumes_the_others(builds)
    a_distribution_that_libraries_keep_differently_is_refused(builds)

if missing:
    print(f"skipped in part, for want of {'; '.join(missing)}")
    sys.exit(SKIPPED)
print(f"{len(builds)} toolchains resume each other's checkpoints")
