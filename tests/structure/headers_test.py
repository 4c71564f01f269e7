"""Every header compiles alone: headers_test.py COMPILER [FLAGS...]

The adapters need libraries that may be missing, so each is instead the first include of its own tests.
"""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

INCLUDE = Path(__file__).resolve().parents[2] / "include"


def complaints(header):
    command = [*sys.argv[1:], "-std=c++20", "-fsyntax-only", "-Wall", "-Wextra", "-Werror", "-x", "c++", "-"]
    if header.name == "implementation.hpp":
        command.append("-DHOOKLINE_SEPARATE_COMPILATION")
    run = subprocess.run(command, input=f"#include <{header}>\n", capture_output=True, text=True)
    return f"{header}:\n{run.stderr}" if run.returncode else ""


headers = [path.relative_to(INCLUDE) for path in INCLUDE.rglob("*.hpp")]
headers = [path for path in headers if not {"adapters", "windows"} & {*path.parts} and "_macros" not in path.name]
with ThreadPoolExecutor(2) as pool:
    failures = "".join(pool.map(complaints, headers))
assert headers and not failures, failures
print(len(headers), "headers compile alone")
