"""tests/install-tools uses what a machine has, and never lets apt remove a package.

Each case gets a machine of its own: a PATH of a few real programs, and an apt-get that only takes notes.
"""

import os
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

SCRIPT = Path(__file__).resolve().parents[1] / "install-tools"
# The compiler finds its own parts by the real PATH, and looks for headers in the machine's folder alone.
COMPILER = f'PATH={shlex.quote(os.environ["PATH"])} exec c++ -nostdinc -I"$ROOT/include" "$@"'
HEADERS = ["concepts", "boost/hana/tuple.hpp", "boost/crc.hpp", "protozero/varint.hpp", "nlohmann/json.hpp"]


class Machine:
    """It has everything that the examples and the tests need, and none of it from a Debian package."""

    def __init__(self, root):
        self.root = root
        for folder in ("bin", "modules"):
            (root / folder).mkdir()
        for name in ("bash", "cat", "dirname", "env", "nproc", "pkg-config"):
            (root / "bin" / name).symlink_to(shutil.which(name))
        for name in ("meson", "ninja", "python3"):
            self.add_program(name, "")
        self.add_program("c++", COMPILER)
        self.add_program("mpirun", "echo 'mpirun (Open MPI) 5.0.7'")
        self.add_program("dpkg-query", "exit 1")
        self.add_program("sudo", 'exec "$@"')
        self.add_apt_get()
        for header in HEADERS:
            self.write(f"include/{header}")
        for name in ("fmt", "catch2", "eigen3", "zlib", "libpng", "ompi-c"):
            self.add_module(name, "11.0")
        self.write("data/train-images-idx3-ubyte.gz")

    def write(self, name, text=""):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def add_program(self, name, body):
        self.write(f"bin/{name}", f"#!/bin/sh\n{body}\n").chmod(0o755)

    def add_apt_get(self, fails_to="nothing"):
        self.add_program("apt-get", f'echo "$*" >>"$ROOT/apt.log"; case " $* " in *" {fails_to} "*) exit 100; esac')

    def add_module(self, name, version, flags=""):
        self.write(f"modules/{name}.pc", f"Name: {name}\nDescription: -\nVersion: {version}\nCflags: {flags}\n")

    def remove(self, *names):
        for name in names:
            (self.root / name).unlink()

    def install(self, status=0):
        """Returns the packages that apt was asked for."""
        log = self.write("apt.log")
        variables = {"PATH": "bin", "PKG_CONFIG_LIBDIR": "modules", "FASHION_MNIST_DIR": "data", "ROOT": "", "HOME": ""}
        environment = {name: str(self.root / place) for name, place in variables.items()}
        command = [SCRIPT, "library", "example", "tests", "png", "mpi"]
        done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
        assert done.returncode == status, done.stderr
        self.errors = done.stderr
        calls = [line.split() for line in log.read_text().splitlines()]
        installs = [call[call.index("install") + 1 :] for call in calls if "update" not in call]
        assert len(calls) - len(installs) == (1 if installs else 0), calls
        assert all("--no-remove" in call for call in installs), calls
        return [word for call in installs for word in call if not word.startswith("-")]


def what_came_from_elsewhere_is_used(machine):
    assert machine.install() == []


def only_what_is_missing_is_installed(machine):
    machine.remove("bin/ninja", "include/protozero/varint.hpp", "modules/eigen3.pc")
    assert machine.install() == ["ninja-build", "libprotozero-dev", "libeigen3-dev"]


def headers_beside_fmt_are_found(machine):
    (machine.root / "prefix").mkdir()
    (machine.root / "include/boost").rename(machine.root / "prefix/boost")
    assert machine.install() == ["libboost-dev"]
    machine.add_module("fmt", "11.0", f"-I{machine.root}/prefix")
    assert machine.install() == []


def another_boost_is_found_once_there_is_a_compiler(machine):
    (machine.root / "bin/c++").rename(machine.root / "c++")
    move = shutil.which("mv")
    machine.add_program(
        "apt-get", f'echo "$*" >>"$ROOT/apt.log"; case $* in *g++) {move} "$ROOT/c++" "$ROOT/bin"; esac'
    )
    assert machine.install() == ["g++"]


def a_catch2_that_is_too_old_does_not_count(machine):
    machine.add_module("catch2", "2.12.1")
    assert machine.install() == ["catch2"]


def a_broken_source_does_not_stop_it(machine):
    machine.remove("modules/zlib.pc")
    machine.add_apt_get(fails_to="update")
    assert machine.install() == ["zlib1g-dev"]


def a_refusal_by_apt_is_reported(machine):
    machine.remove("include/boost/crc.hpp")
    machine.add_apt_get(fails_to="install")
    assert machine.install(status=1) == ["libboost-dev"]
    assert "Could not install libboost-dev. No package was removed." in machine.errors, machine.errors


def another_system_is_told_only_what_it_lacks(machine):
    machine.remove("bin/apt-get", "bin/dpkg-query", "modules/libpng.pc")
    assert machine.install() == []
    assert machine.errors.count("\n") == 1, machine.errors
    assert machine.errors.endswith("yourself: libpng-dev\n"), machine.errors


for case in (
    what_came_from_elsewhere_is_used,
    only_what_is_missing_is_installed,
    headers_beside_fmt_are_found,
    another_boost_is_found_once_there_is_a_compiler,
    a_catch2_that_is_too_old_does_not_count,
    a_broken_source_does_not_stop_it,
    a_refusal_by_apt_is_reported,
    another_system_is_told_only_what_it_lacks,
):
    with tempfile.TemporaryDirectory() as scratch:
        case(Machine(Path(scratch)))
