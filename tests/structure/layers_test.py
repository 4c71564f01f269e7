"""A folder includes only the folders below it, and the umbrella reaches every header but the adapters."""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2] / "include/hookline"
LAYERS = [
    {"support"},
    {"tensor"},
    {"summary", "checkpoint"},
    {"session"},
    {"hooks", "debug", "replicas", "input"},
    {"training"},
    {"adapters"},
]
HEIGHT = {folder: height for height, layer in enumerate(LAYERS) for folder in layer}

includes = {
    path.relative_to(ROOT).as_posix(): re.findall(r'#include [<"](.+)[>"]', path.read_text())
    for path in ROOT.rglob("*.hpp")
}
ours = {
    header: [name.removeprefix("hookline/") for name in names if name.startswith("hookline/")]
    for header, names in includes.items()
}


def reached_from(header):
    reached, waiting = set(), [header]
    while waiting:
        if (name := waiting.pop()) not in reached:
            reached.add(name)
            waiting += ours[name]
    return reached


for header in ours.keys() - {"hookline.hpp"}:
    folder = header.split("/")[0]
    for name in ours[header]:
        other = name.split("/")[0]
        assert other == folder or HEIGHT[other] < HEIGHT[folder], f"{header} includes {name}"

assert reached_from("hookline.hpp") == {header for header in ours if not header.startswith("adapters/")}

with_json = {header for header, names in includes.items() if any(name.startswith("nlohmann/") for name in names)}
assert with_json == {"support/detail/json_parser.hpp"}
assert not with_json & reached_from("summary/summary.hpp")
