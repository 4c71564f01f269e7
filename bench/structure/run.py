"""Compile time, beside including ensmallen."""

import subprocess

from measure import BUILD, COMPILERS, ROOT, TOOLS, cpu_seconds, heading, row

FIRST_PROGRAM = (ROOT / "docs/examples/first_program.cpp").read_text()
HOOK = """
template <int Number>
struct hook {
  using fetches = hl::keys<"loss">;
  hl::every_steps cadence{100 + Number};
  void after_run(auto& step, const auto& values) {
    if (values["loss"_k] > 9) step.request_stop();
  }
};
"""
MORE_HOOKS = "".join(f", hook<{number}>{{}}" for number in range(26))
WITH_32_HOOKS = FIRST_PROGRAM.replace("int main", HOOK + "int main").replace("bar{}", "bar{}" + MORE_HOOKS)
SUMMARIES_ONLY = """
#include <hookline/summary/summary.hpp>
int main() { hookline::event_file_writer{"logs"}.scalar("loss", 0.25, 1); }
"""


FLAGS = ("-std=c++20", "-O2", "-I", str(ROOT / "include"), "-idirafter", str(TOOLS / "ensmallen/include"))


def seconds_to_compile(compiler: str, source: str, *flags: str) -> float:
    return cpu_seconds(compiler, *FLAGS, *flags, "-c", "-x", "c++", "-", "-o", "/dev/null", given=source)


def precompiled_umbrella(compiler: str) -> tuple[str, str]:
    """Returns the flags that use it."""
    header = BUILD / f"precompiled-{compiler}.hpp"
    header.write_text("#include <hookline/hookline.hpp>\n")
    instantiate = ["-fpch-instantiate-templates"] if "clang" in compiler else []
    subprocess.run([compiler, *FLAGS, *instantiate, "-x", "c++-header", header, "-o", f"{header}.gch"], check=True)
    return "-include", str(header)


def compare(compiler: str) -> None:
    """The programs take turns, so that a busy moment does not fall on one of them."""
    programs: list[tuple[str, float | None, tuple[str, ...]]] = [
        ("peer", None, ("#include <ensmallen.hpp>",)),
        ("including the umbrella", 1, ("#include <hookline/hookline.hpp>",)),
        ("the first program", 2.5, (FIRST_PROGRAM,)),
        ("the first program with 32 hooks", 3.5, (WITH_32_HOOKS,)),
        ("the first program, with the umbrella precompiled", None, (FIRST_PROGRAM, *precompiled_umbrella(compiler))),
        ("a program that only writes summaries", None, (SUMMARIES_ONLY,)),
    ]
    rounds = [[seconds_to_compile(compiler, *build) for _, _, build in programs] for _ in range(3)]
    peer, *ours = map(min, zip(*rounds, strict=True))
    row("peer: including ensmallen.hpp", peer, "s")
    for (name, target, _), seconds in zip(programs[1:], ours, strict=True):
        row(name, seconds / peer, "x peer", at_most=target)


for compiler in COMPILERS:
    heading(f"Compile time, {compiler} -O2")
    compare(compiler)
