"""The examples of release 0.1.1 compile unchanged, header-only: released_examples_test.py BUILD

Each gets the include paths and the macros with which this build compiles its successor.
"""

import json
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from release import unpacked_release

BUILD = Path(sys.argv[1])
commands = {
    Path(entry["file"]).name: shlex.split(entry["command"])
    for entry in json.loads((BUILD / "compile_commands.json").read_text())
    if "docs/examples" in entry["file"] or entry["file"].endswith("cuda_test.cpp")
}
# That example is now one file for nvcc, so it takes the flags of the CUDA adapter's test.
commands["cuda_memory.cpp"] = commands["cuda_test.cpp"]


def complaints(example):
    compiler, *flags = [word for word in commands[example.name] if word != "ccache"]
    kept = [flag for flag in flags if flag.startswith(("-I", "-isystem", "-idirafter", "-D", "-std"))]
    kept.remove("-DHOOKLINE_SEPARATE_COMPILATION")
    run = subprocess.run([compiler, *kept, "-fsyntax-only", example], cwd=BUILD, capture_output=True, text=True)
    return f"{example.name}:\n{run.stderr}" if run.returncode else ""


examples = list((unpacked_release(BUILD) / "docs/examples").glob("*.cpp"))
with ThreadPoolExecutor(2) as pool:
    failures = "".join(pool.map(complaints, examples))
assert examples and not failures, failures
print(len(examples), "released examples compile")
