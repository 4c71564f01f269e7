"""The toolchains that platforms_test.py builds with, besides the suite's own."""

import os
import shutil
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TOOLS = Path(os.environ["HOOKLINE_TOOLS"])
WARNINGS = ["-Wall", "-Wextra", "-Wshadow", "-Wconversion", "-Werror"]
EIGEN = "/usr/include/eigen3"
OLDEST = TOOLS / "oldest"
MINGW = ROOT / "tests/tools/mingw-g++"
NVCC = TOOLS / "cuda/bin/nvcc"


@dataclass
class Program:
    source: str
    is_header_only: bool = False
    runs: bool = True  # It then gets no arguments and an empty directory, and must exit with 0.


TUTORIAL = Program("docs/examples/first_program.cpp")
EVERY_PART = Program("tests/platforms/every_part.cpp")


@dataclass
class Toolchain:
    name: str
    needs: list  # Programs on the PATH, and absolute paths.
    compiler: list  # With the flags that every command gets.
    libraries: list = field(default_factory=lambda: ["-lfmt", "-pthread"])
    programs: list = field(default_factory=lambda: [TUTORIAL])  # Besides exchange.cpp.
    standard_library: str = "libstdc++"
    language: list = field(default_factory=list)  # Flags that say what a source file is.
    uses_suites_library: bool = False  # Whether it links the implementation that the suite has compiled.
    suffix: str = ""
    launcher: list = field(default_factory=list)
    environment: dict = field(default_factory=dict)

    def missing(self):
        return [str(tool) for tool in self.needs if not (shutil.which(tool) or Path("/", tool).exists())]


TOOLCHAINS = [
    Toolchain(
        "nvcc",
        needs=[NVCC, EIGEN],
        compiler=[NVCC, "-Werror", "all-warnings", "-Xcompiler", ",".join(WARNINGS), "-isystem", EIGEN],
        libraries=["-lfmt", "--no-device-link"],  # That step cannot read the thin archives that Meson makes.
        programs=[
            Program("docs/examples/tour.cpp", is_header_only=True),
            EVERY_PART,
            Program("docs/examples/cuda_memory.cu", runs=False),
        ],
        language=["-x", "cu"],
        uses_suites_library=True,
    ),
    Toolchain(
        "g++ 11",
        needs=["g++-11", OLDEST],
        compiler=["g++-11", *WARNINGS, "-isystem", OLDEST / "include"],
        libraries=[f"-L{OLDEST / 'lib'}", f"-Wl,-rpath,{OLDEST / 'lib'}", "-lfmt", "-pthread"],
    ),
    Toolchain(
        "clang 16",
        needs=["clang++-16", EIGEN],
        compiler=["clang++-16", *WARNINGS, "-isystem", EIGEN],
        programs=[TUTORIAL, EVERY_PART],
    ),
    Toolchain(
        "libc++",
        needs=["clang++-19", TOOLS / "libcxx"],
        compiler=[ROOT / "tests/tools/clang-libcxx", *WARNINGS, "-DFMT_HEADER_ONLY"],
        libraries=["-pthread"],
        standard_library="libc++",
    ),
    Toolchain(
        "MinGW",
        needs=["x86_64-w64-mingw32-g++-posix", "ld.lld-19", "wine", TOOLS / "windows/include"],
        compiler=[MINGW, *WARNINGS, "-Wa,-mbig-obj", "-DFMT_HEADER_ONLY", "-isystem", TOOLS / "windows/include"],
        libraries=["-static"],
        suffix=".exe",
        launcher=[ROOT / "tests/tools/under-wine"],
    ),
]
