"""The CPU time to compile the tutorial's program, in both compile modes, beside release 0.1.1."""

import re
import subprocess
from pathlib import Path

from measure import BUILD, COMPILERS, ROOT, SEPARATELY, cpu_seconds, heading, row
from release import unpacked_release

RELEASE = unpacked_release(BUILD)
TUTORIAL = (ROOT / "docs/examples/first_program.cpp").read_text()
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
WITH_32_HOOKS = TUTORIAL.replace("int main", HOOK + "int main").replace("bar{}", "bar{}" + MORE_HOOKS)

# The limit: the tutorial's own model, with the outside headers that hookline's public types are made of.
OUTSIDE_HEADERS = "algorithm atomic chrono filesystem functional map memory optional random span stop_token"
OUTSIDE_HEADERS += " fmt/core.h boost/hana/define_struct.hpp boost/hana/tuple.hpp"
WITHOUT_HOOKLINE = (
    "".join(f"#include <{header}>\n" for header in OUTSIDE_HEADERS.split())
    + re.sub(r"(?m)^.*(hookline|hl::).*$", "", TUTORIAL[: TUTORIAL.index("int main")])
    + "int main() { model m = make_model(); return sgd(m, 1) > accuracy(m); }"
)


def command(compiler: str, root: Path, *flags: str) -> list[str]:
    return [compiler, "-std=c++20", f"-I{root / 'include'}", *flags]


def precompiled_umbrella(compiler: str, *flags: str) -> tuple[str, str]:
    """Returns the flags that use it."""
    header = BUILD / f"precompiled-{compiler}.hpp"
    header.write_text("#include <hookline/hookline.hpp>\n")
    instantiate = ["-fpch-instantiate-templates"] if "clang" in compiler else []
    output = ["-x", "c++-header", str(header), "-o", f"{header}.gch"]
    subprocess.run([*command(compiler, ROOT, *flags), *instantiate, *output], check=True)
    return "-include", str(header)


def seconds_to_compile(build: list[str], source: str) -> float:
    return cpu_seconds(*build, "-c", "-x", "c++", "-", "-o", "/dev/null", given=source)


def compare(compiler: str, *flags: str) -> None:
    """The programs take turns, so that a busy moment does not fall on one of them."""
    header_only = command(compiler, ROOT, *flags)
    separate = [*header_only, SEPARATELY]
    precompiled = [*separate, *precompiled_umbrella(compiler, *flags, SEPARATELY)]
    programs: list[tuple[str, float | None, list[str], str]] = [
        ("release 0.1.1", None, command(compiler, RELEASE, *flags), TUTORIAL),
        ("header-only", 1.25, header_only, TUTORIAL),
        ("separate compilation", 0.2, separate, TUTORIAL),
        ("the same with 32 hooks", None, separate, WITH_32_HOOKS),
        ("the same with the umbrella precompiled", None, precompiled, TUTORIAL),
        ("limit: the model and the outside headers, with no hookline", None, header_only, WITHOUT_HOOKLINE),
    ]
    rounds = [[seconds_to_compile(build, source) for _, _, build, source in programs] for _ in range(3)]
    release, *ours = map(min, zip(*rounds, strict=True))
    row("release 0.1.1", release, "s")
    for (name, target, _, _), seconds in zip(programs[1:], ours, strict=True):
        row(name, seconds / release, "x release", at_most=target)
    row("once: implementation.hpp", seconds_to_compile(separate, "#include <hookline/implementation.hpp>"), "s")


for compiler in COMPILERS:
    for optimisation in ("-O2", "-O0 -g"):
        heading(f"Compile time, {compiler} {optimisation}")
        compare(compiler, *optimisation.split())
