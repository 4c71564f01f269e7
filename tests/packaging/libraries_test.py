"""A project gets hookline's libraries from FetchContent, Meson's wraps, Conan or vcpkg, and none from the system.

Nothing is downloaded. Each tool is given local copies: the system's protozero, and conda-forge's other three.

Arguments: the checkout, its version, and the environment that has Conan, vcpkg and those libraries.
Any further arguments name the cases to run.
"""

import json
import os
import re
import shlex
import shutil
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

from commands import run

HERE = Path(__file__).resolve().parent
CHECKOUT, VERSION, TOOLS = Path(sys.argv[1]).resolve(), sys.argv[2], Path(sys.argv[3])
COMPILER = shlex.split(os.environ.get("CXX", "c++"))
FOLDERS = {"boost", "fmt", "nlohmann", "protozero"}
# Each library's file or folder, and a header that a program which uses it must have read.
HEADERS = {
    "fmt": ("fmt", "fmt/format.h"),
    "hana": ("boost/hana", "boost/hana/tuple.hpp"),
    "crc": ("boost/crc.hpp", "boost/crc.hpp"),
    "protozero": ("protozero", "protozero/varint.hpp"),
    "json": ("nlohmann", "nlohmann/json.hpp"),
}


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def copy_libraries(copies):
    """Lays each out as its repository is. No other part of Boost comes with Hana or CRC."""
    write(copies / "probe.cpp", "#include <protozero/varint.hpp>\n")
    read = run(*COMPILER, "-M", copies / "probe.cpp")
    with_protozero = Path(re.findall(r"(\S+)/protozero/varint.hpp", read)[0])
    for library, (name, _) in HEADERS.items():
        source = (with_protozero if library == "protozero" else TOOLS / "include") / name
        copy = copies / library / "include" / name
        copy.parent.mkdir(parents=True)
        (shutil.copytree if source.is_dir() else shutil.copy)(source, copy)
    shutil.copy(HERE / "stand_ins/fmt/CMakeLists.txt", copies / "fmt")


def hide_the_systems_libraries(mirrors):
    """Gives later builds the compiler's own include path, less the four libraries."""
    verbose = subprocess.run([*COMPILER, "-v", "-E", "-xc++", os.devnull], capture_output=True, text=True, check=True)
    flags = ["-nostdinc", "-nostdinc++"]
    for number, searched in enumerate(re.findall(r"^ (/\S+)$", verbose.stderr, re.MULTILINE)):
        mirror = mirrors / str(number)
        mirror.mkdir(parents=True)
        for entry in Path(searched).iterdir():
            if entry.name not in FOLDERS:
                (mirror / entry.name).symlink_to(entry)
        flags.append(f"-idirafter{mirror}")
    os.environ["CXXFLAGS"] = " ".join(flags)


def configure(build, *options, **how):
    return run("cmake", "-G", "Ninja", "-S", HERE / "small", "-B", build, f"-DVERSION={VERSION}", *options, **how)


def assert_works_with_libraries_from(place, build):
    run("ninja", "-C", build, "-j1", "trainer")
    read = [(build / line.strip()).resolve() for line in run("ninja", "-C", build, "-t", "deps").splitlines()]
    for _, header in HEADERS.values():
        assert any(path.match(header) for path in read), f"{header} was not read"
    theirs = [path for path in read if FOLDERS & set(path.parts)]
    assert not [path for path in theirs if not path.is_relative_to(place)], theirs

    run(build / "trainer", cwd=build)
    assert (build / "model.safetensors").read_bytes().endswith(struct.pack("<3f", 1, 2, 3))
    (events,) = (build / "logs").glob("events.out.tfevents.*")
    assert b"loss" in events.read_bytes()


def only_in(root):
    """The options with which CMake finds nothing outside a folder."""
    modes = [f"-DCMAKE_FIND_ROOT_PATH_MODE_{kind}=ONLY" for kind in ("INCLUDE", "PACKAGE")]
    return [f"-DCHECKOUT={CHECKOUT}", "-DFETCHCONTENT_FULLY_DISCONNECTED=ON", f"-DCMAKE_FIND_ROOT_PATH={root}", *modes]


def in_place_of_downloads(copies):
    names = {library: library if library == "fmt" else f"hookline_{library}" for library in HEADERS}
    return [f"-DFETCHCONTENT_SOURCE_DIR_{name.upper()}={copies / library}" for library, name in names.items()]


def fetch_content_fetches_all_four(root, copies):
    configure(root / "build", *only_in(root / "nothing"), *in_place_of_downloads(copies))
    assert_works_with_libraries_from(copies, root / "build")
    run("cmake", "--install", root / "build", "--prefix", root / "prefix")
    assert not (root / "prefix").exists()


def fetch_content_fetches_only_what_is_missing(root, copies):
    for library in ("hana", "json"):
        shutil.copytree(copies / library, root / "machine/usr", dirs_exist_ok=True)
    write(root / "machine/usr/share/fmt/fmt-config.cmake", "add_library(fmt::fmt INTERFACE IMPORTED)\n")
    write(root / "machine/usr/share/fmt/fmt-config-version.cmake", "set(PACKAGE_VERSION 7.1.3)\n")
    printed = configure(root / "build", *only_in(root / "machine"), *in_place_of_downloads(copies))
    assert re.findall(r"hookline: fetching (\S+),", printed) == ["fmt", "boost/crc.hpp", "protozero/varint.hpp"], (
        printed
    )


def with_downloads_off_the_packages_are_named(root, copies):
    errors = configure(root / "build", *only_in(root / "nothing"), fails=True)
    for package in ("libfmt-dev", "libboost-dev", "libprotozero-dev", "nlohmann-json3-dev"):
        assert package in errors, errors


def conan(root, copies):
    def command(*arguments, **variables):
        return run(TOOLS / "bin/conan", *arguments, cwd=root, CONAN_HOME=str(root / "home"), **variables)

    command("remote", "remove", "*")
    command("profile", "detect", CXX="")  # It cannot read a command such as "ccache c++".
    # Conan's package file for fmt accepts only this major version, which is not the least that hookline asks for.
    references = {
        "boost/1.88.0": ["hana", "crc"],
        "fmt/12.0.0": ["fmt"],
        "nlohmann_json/3.12.0": ["json"],
        "protozero/1.7.1": ["protozero"],
    }
    recipe = shutil.copytree(HERE / "stand_ins/conan", root / "stand_in")
    for reference, libraries in references.items():
        name, version = reference.split("/")
        sources = os.pathsep.join(str(copies / library) for library in libraries)
        command("export-pkg", recipe, f"--name={name}", f"--version={version}", "--no-remote", SOURCES=sources)

    command("create", CHECKOUT / "include", "--no-remote")
    write(root / "conanfile.txt", f"[requires]\nhookline/{VERSION}\n\n[generators]\nCMakeDeps\nCMakeToolchain\n")
    command("install", ".", "--output-folder=build", "--settings=compiler.cppstd=20", "--no-remote")
    unoptimised = ["-DCMAKE_BUILD_TYPE=Release", "-DCMAKE_CXX_FLAGS_RELEASE="]
    configure(root / "build", f"-DCMAKE_TOOLCHAIN_FILE={root}/build/conan_toolchain.cmake", *unoptimised)
    assert_works_with_libraries_from(root / "home", root / "build")


def vcpkg(root, copies):
    # It writes in its root, so it gets one of its own.
    home = root / "vcpkg"
    shutil.copytree(TOOLS / "share/vcpkg", home, ignore=shutil.ignore_patterns("ports", "versions"))
    (home / "ports").symlink_to(TOOLS / "share/vcpkg/ports")
    triplet = {"x86_64": "x64-linux", "aarch64": "arm64-linux"}[os.uname().machine]

    def install(*options):
        offline = ["--no-downloads", "--disable-metrics", "--binarysource=clear"]
        command = [TOOLS / "bin/vcpkg", "install", f"hookline:{triplet}", f"--overlay-ports={CHECKOUT}/include"]
        return run(*command, *offline, *options, cwd=root, VCPKG_ROOT=str(home), VCPKG_FORCE_SYSTEM_BINARIES="1")

    ports = {"boost-crc": "crc", "boost-hana": "hana", "fmt": "fmt", "nlohmann-json": "json", "protozero": "protozero"}
    # These are the names in vcpkg's own list of ports.
    plan = install("--dry-run")
    assert all(re.search(rf" {port}(\[\S*\])?:{triplet}", plan) for port in ports), plan

    for port, library in ports.items():
        shutil.copytree(HERE / "stand_ins/vcpkg", root / "ports" / port)
        (root / "ports" / port / "source").write_text(str(copies / library))
        write(root / "ports" / port / "vcpkg.json", json.dumps({"name": port, "version": "0"}))
    install(f"--overlay-ports={root}/ports")
    configure(root / "build", f"-DCMAKE_TOOLCHAIN_FILE={home}/scripts/buildsystems/vcpkg.cmake")
    assert_works_with_libraries_from(home / "installed", root / "build")


def wraps(root, copies):
    (root / "subprojects").mkdir()
    (root / "subprojects/hookline").symlink_to(CHECKOUT)
    shutil.copy(HERE / "small/trainer.cpp", root)
    options = "default_options: ['cpp_std=c++20', 'buildtype=plain']"
    program = "executable('trainer', 'trainer.cpp', dependencies: dependency('hookline', fallback: 'hookline'))"
    write(root / "meson.build", f"project('trainer', 'cpp', {options})\n{program}\n")
    wrapped = {"boost": ["hana", "crc"], "fmt": ["fmt"], "nlohmann_json": ["json"], "protozero": ["protozero"]}
    for name, libraries in wrapped.items():
        for library in libraries:
            shutil.copytree(copies / library, root / "subprojects" / name, dirs_exist_ok=True)
        dependency = "declare_dependency(include_directories: 'include', compile_args: '-DFMT_HEADER_ONLY')"
        build_file = f"project('{name}', version: '12')\nmeson.override_dependency('{name}', {dependency})\n"
        write(root / "subprojects" / name / "meson.build", build_file)
        write(root / f"subprojects/{name}.wrap", f"[wrap-file]\n[provide]\ndependency_names = {name}\n")
    run("meson", "setup", "build", "--wrap-mode=forcefallback", cwd=root)
    assert_works_with_libraries_from(root / "subprojects", root / "build")


CASES = (
    fetch_content_fetches_all_four,
    fetch_content_fetches_only_what_is_missing,
    with_downloads_off_the_packages_are_named,
    wraps,
    conan,
    vcpkg,
)

with tempfile.TemporaryDirectory() as folder:
    scratch = Path(folder).resolve()
    copy_libraries(scratch / "copies")
    hide_the_systems_libraries(scratch / "system")
    for case in CASES:
        if case.__name__ in sys.argv[4:] or not sys.argv[4:]:
            (scratch / case.__name__).mkdir()
            case(scratch / case.__name__, scratch / "copies")
            print(f"{case.__name__}: passed", flush=True)
