"""Stands in for ConanCenter's recipe of a library. It packages the folders in $SOURCES."""

import os

from conan import ConanFile
from conan.tools.files import copy


class StandIn(ConanFile):
    package_type = "header-library"

    def package(self):
        for source in os.environ["SOURCES"].split(os.pathsep):
            copy(self, "include/*", source, self.package_folder)

    def package_info(self):
        self.cpp_info.bindirs = []
        self.cpp_info.libdirs = []
        if self.name == "fmt":
            self.cpp_info.defines = ["FMT_HEADER_ONLY"]
