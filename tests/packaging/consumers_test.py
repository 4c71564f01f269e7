"""Four projects outside the checkout build and run the first program, from what is committed.

The one that uses pkg-config is header-only, and the others use separate compilation.

Arguments: the checkout and its version.
"""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from commands import run

HERE = Path(__file__).resolve().parent
CHECKOUT, VERSION = Path(sys.argv[1]).resolve(), sys.argv[2]
COMPILER = shlex.split(os.environ.get("CXX", "c++"))


class Release:
    """A clone, and what its `meson dist` archive installs."""

    def __init__(self, root):
        self.root, self.clone, self.prefix = root, root / "clone", root / "prefix"
        run("git", "clone", CHECKOUT, self.clone)
        self.revision = run("git", "rev-parse", "HEAD", cwd=self.clone)
        run("meson", "setup", root / "dist", self.clone)
        run("meson", "dist", "-C", root / "dist", "--no-tests", "--formats=gztar")
        run("tar", "-xf", root / f"dist/meson-dist/hookline-{VERSION}.tar.gz", cwd=root)
        unpacked = root / f"hookline-{VERSION}"
        run("meson", "setup", "build", f"--prefix={self.prefix}", cwd=unpacked)
        run("meson", "install", "-C", "build", cwd=unpacked)
        shutil.rmtree(unpacked)

    def consumer(self, name):
        project = self.root / name
        project.mkdir()
        if (HERE / name).is_dir():
            shutil.copytree(HERE / name, project, dirs_exist_ok=True)
        shutil.copy(self.clone / "docs/examples/first_program.cpp", project / "trainer.cpp")
        return project


def assert_trains(project, program):
    run(project / program, cwd=project)
    assert (project / "run/ckpt-10000.safetensors").exists()
    assert any((project / "logs").glob("events.out.tfevents.*"))
    print(f"{project.name}: trained", flush=True)


def build_with_cmake(project, *definitions):
    run("cmake", "-G", "Ninja", "-B", "build", *definitions, cwd=project)
    run("cmake", "--build", "build", cwd=project)
    assert_trains(project, "build/trainer")


def installs_only_headers_and_package_files(release):
    installed = {path.relative_to(release.prefix) for path in release.prefix.rglob("*") if path.is_file()}
    headers = {path.relative_to(release.clone) for path in (release.clone / "include").rglob("*.[hi]pp")}
    assert headers <= installed, headers - installed
    assert {str(path) for path in installed - headers} == {
        "share/cmake/hookline/hookline-config.cmake",
        "share/cmake/hookline/hookline-config-version.cmake",
        "share/cmake/hookline/hookline-implementation.cpp.in",
        "share/doc/hookline/LICENSE",
        "share/pkgconfig/hookline.pc",
    }, installed - headers


def the_vcpkg_port_has_this_version(release):
    stated = json.loads((release.clone / "include/vcpkg.json").read_text())["version"]
    assert stated == VERSION, f"include/vcpkg.json says {stated}, and meson.build says {VERSION}"


def an_older_standard_gets_one_error(release):
    for header in ("hookline.hpp", "adapters/torch.hpp"):
        command = [*COMPILER, "-std=c++17", "-fsyntax-only", f"-I{release.prefix}/include", "-xc++", "-"]
        source = f"#include <hookline/{header}>\n"
        printed = subprocess.run(command, input=source, capture_output=True, text=True, check=False).stderr
        errors = [line for line in printed.splitlines() if "error:" in line]
        assert len(errors) == 1, printed
        assert "hookline needs C++20" in errors[0], printed


def pkg_config(release):
    project = release.consumer("pkg_config")
    path = os.pathsep.join([f"{release.prefix}/share/pkgconfig", os.environ.get("PKG_CONFIG_PATH", "")])
    flags = run("pkg-config", "--cflags", "--libs", f"hookline = {VERSION}", PKG_CONFIG_PATH=path)
    run(*COMPILER, "-std=c++20", "trainer.cpp", "-o", "trainer", *shlex.split(flags), cwd=project)
    assert_trains(project, "trainer")


def find_package_in_a_moved_prefix(release):
    moved = release.prefix.rename(release.root / "moved prefix")
    build_with_cmake(release.consumer("find_package"), f"-DCMAKE_PREFIX_PATH={moved}", f"-DVERSION={VERSION}")


def fetch_content(release):
    project = release.consumer("fetch_content")
    build_with_cmake(project, f"-DURL={release.clone.as_uri()}", f"-DREVISION={release.revision}")


def wrap(release):
    project = release.consumer("wrap")
    (project / "subprojects").mkdir()
    (project / "subprojects/hookline.wrap").write_text(
        f"[wrap-git]\nurl = {release.clone.as_uri()}\nrevision = {release.revision}\n\n"
        "[provide]\ndependency_names = hookline, hookline-compiled\n"
    )
    run("meson", "setup", "build", "--force-fallback-for=hookline", cwd=project, CXXFLAGS="", CPPFLAGS="")
    run("ninja", "-C", "build", cwd=project)
    assert_trains(project, "build/trainer")

    built = json.loads(run("meson", "introspect", "build", "--targets", "--tests", "--installed", cwd=project))
    assert [target["name"] for target in built["targets"] if target["build_by_default"]] == ["trainer"]
    assert not built["tests"]
    assert not built["installed"]
    compilations = json.loads((project / "build/compile_commands.json").read_text())
    (ours,) = [one["command"] for one in compilations if one["file"].endswith("trainer.cpp")]
    assert "-DHOOKLINE_SEPARATE_COMPILATION" in shlex.split(ours), ours
    assert not [flag for flag in shlex.split(ours) if flag.startswith(("-W", "-O"))], ours


with tempfile.TemporaryDirectory() as scratch:
    made = Release(Path(scratch))
    installs_only_headers_and_package_files(made)
    the_vcpkg_port_has_this_version(made)
    an_older_standard_gets_one_error(made)
    with ThreadPoolExecutor(1) as second_core:
        from_git = [second_core.submit(consumer, made) for consumer in (fetch_content, wrap)]
        pkg_config(made)
        find_package_in_a_moved_prefix(made)
        for outcome in from_git:
            outcome.result()
