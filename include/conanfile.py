"""The Conan 2 recipe. `conan create include` packages this checkout."""

import re
from pathlib import Path
from typing import Any

from conan import ConanFile
from conan.tools.files import copy

CMAKE_FOLDER = "share/cmake/hookline"


class Hookline(ConanFile):  # type: ignore[misc]  # Conan has no annotations.
    name = "hookline"
    description = "Hooks, exact-resume checkpoints and TensorBoard summaries for C++ training loops"
    license = "BSL-1.0"
    package_type = "header-library"
    implements = ("auto_header_only",)
    settings: Any = ("os", "arch", "compiler", "build_type")  # Conan replaces these names with their values.
    requires = ("boost/[>=1.74 <2]", "fmt/[>=8.1.1]", "nlohmann_json/[>=3.8 <4]", "protozero/[>=1.7 <2]")
    exports_sources = ("hookline/*", "hookline-*.in")
    no_copy_source = True

    def set_version(self) -> None:
        build_file = (Path(self.recipe_folder).parent / "meson.build").read_text(encoding="utf-8")
        self.version = re.findall(r"^  version: '(.+)',$", build_file, re.MULTILINE)[0]

    def export_sources(self) -> None:
        copy(self, "LICENSE", str(Path(self.recipe_folder).parent), self.export_sources_folder)

    def package(self) -> None:
        source, package = Path(self.source_folder), Path(self.package_folder)
        copy(self, "hookline/*", source, package / "include")
        copy(self, "LICENSE", source, package / "licenses")
        copy(self, "hookline-implementation.cpp.in", source, package / CMAKE_FOLDER)
        for name in ("hookline-config.cmake", "hookline-config-version.cmake"):
            text = (source / f"{name}.in").read_text(encoding="utf-8")
            text = text.replace("@hookline_version@", self.version).replace("@hookline_headers@", "../../../include")
            (package / CMAKE_FOLDER / name).write_text(text, encoding="utf-8")

    def package_info(self) -> None:
        self.cpp_info.bindirs = []
        self.cpp_info.libdirs = []

        # CMake reads hookline's own package file, since one that Conan wrote would lack hookline::compiled.
        self.cpp_info.set_property("cmake_find_mode", "none")
        self.cpp_info.builddirs = [CMAKE_FOLDER]

        # Other build systems get what that file would have given them.
        if self.settings.compiler == "msvc":
            self.cpp_info.cxxflags = ["/bigobj", "/utf-8", "/Zc:preprocessor"]
        elif self.settings.os == "Windows" and self.settings.compiler == "gcc":
            self.cpp_info.cxxflags = ["-Wa,-mbig-obj"]
        if self.settings.os == "Linux":
            self.cpp_info.system_libs = ["pthread"]
