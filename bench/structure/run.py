"""Compile time, beside including ensmallen."""

import resource
import subprocess

from measure import BUILD, COMPILERS, ROOT, TOOLS, heading, row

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


def cpu_seconds(compiler: str, source: str, *flags: str) -> float:
    """The better of two tries."""

    def once() -> float:
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        command = [compiler, *FLAGS, *flags, "-c", "-x", "c++", "-", "-o", "/dev/null"]
        subprocess.run(command, input=source, text=True, check=True)
        return float(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before)

    return min(once(), once())


def precompiled_umbrella(compiler: str) -> tuple[str, str]:
    """Returns the flags that use it."""
    header = BUILD / f"precompiled-{compiler}.hpp"
    header.write_text("#include <hookline/hookline.hpp>\n")
    instantiate = ["-fpch-instantiate-templates"] if "clang" in compiler else []
    subprocess.run([compiler, *FLAGS, *instantiate, "-x", "c++-header", header, "-o", f"{header}.gch"], check=True)
    return "-include", str(header)


for compiler in COMPILERS:
    heading(f"Compile time, {compiler} -O2")
    peer = cpu_seconds(compiler, "#include <ensmallen.hpp>")
    row("peer: including ensmallen.hpp", peer, "s")
    row("including the umbrella", cpu_seconds(compiler, "#include <hookline/hookline.hpp>") / peer, "x peer", at_most=1)
    row("the first program", cpu_seconds(compiler, FIRST_PROGRAM) / peer, "x peer", at_most=2.5)
    row("the first program with 32 hooks", cpu_seconds(compiler, WITH_32_HOOKS) / peer, "x peer", at_most=3.5)
    with_header = cpu_seconds(compiler, FIRST_PROGRAM, *precompiled_umbrella(compiler))
    row("the first program, with the umbrella precompiled", with_header / peer, "x peer")
    row("a program that only writes summaries", cpu_seconds(compiler, SUMMARIES_ONLY) / peer, "x peer")
