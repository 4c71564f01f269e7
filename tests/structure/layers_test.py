"""What may include what: the order of the folders, the system's headers, and what built-in hooks may use."""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2] / "include/hookline"
LAYERS = [
    {"support"},
    {"tensor"},
    {"state", "summary"},
    {"checkpoint"},
    {"session"},
    {"hooks", "debug", "replicas", "input"},
    {"training"},
    {"adapters"},
]
HEIGHT = {folder: height for height, layer in enumerate(LAYERS) for folder in layer}
LIBRARIES = ("hookline/", "boost/", "fmt/", "protozero/", "nlohmann/")
MACRO_GUARDS = {"support/os/hide_macros.hpp", "support/os/restore_macros.hpp"}
INTRINSICS = {"emmintrin.h", "arm_acle.h"}

sources = {path.relative_to(ROOT).as_posix(): path.read_text() for path in ROOT.rglob("*.[hi]pp")}
code = {name: re.sub(r'//.*|"(\\.|[^"\\\n])*"', "", text) for name, text in sources.items()}
includes = {name: set(re.findall(r'#include [<"](.+)[>"]', text)) for name, text in sources.items()}
ours = {
    source: {name.removeprefix("hookline/") for name in names if name.startswith("hookline/")}
    for source, names in includes.items()
}


def within(*folders):
    return {name for name in sources if name.startswith(tuple(f"{folder}/" for folder in folders))}


def reached_from(header, through_definitions=True):
    reached, waiting = set(), [header]
    while waiting:
        if (name := waiting.pop()) not in reached and (through_definitions or name.endswith(".hpp")):
            reached.add(name)
            waiting += ours[name]
    return reached


def is_system_header(name):
    return "." in name and not name.startswith(LIBRARIES) and name not in INTRINSICS


def a_folder_includes_only_those_below_it():
    for source in within(*HEIGHT):
        folder = source.split("/")[0]
        for name in ours[source]:
            other = name.split("/")[0]
            assert other == folder or HEIGHT[other] < HEIGHT[folder], f"{source} includes {name}"


def both_compile_modes_have_every_definition():
    library = sources.keys() - within("adapters")
    assert library - reached_from("hookline.hpp") == {"implementation.hpp"}, library - reached_from("hookline.hpp")
    definitions = {name for name in sources if name.endswith(".ipp")}
    definitions -= within("support/os/impl/posix", "support/os/impl/windows", "session/detail/impl/core")
    assert ours["implementation.hpp"] - MACRO_GUARDS == definitions | {"hookline.hpp"}
    for name in definitions:
        header = name.replace("impl/", "").replace(".ipp", ".hpp")
        trailer = f"#ifndef HOOKLINE_SEPARATE_COMPILATION\n#include <hookline/{name}>\n#endif\n"
        assert sources[header].endswith(trailer), f"{header} must end by including {name}"
        assert {source for source in sources if name in ours[source]} == {header, "implementation.hpp"}, name


def only_the_os_folder_calls_the_system():
    for source in sources.keys() - within("support/os/impl", "adapters"):
        assert not any(map(is_system_header, includes[source])), f"{source} includes a system header"
    for source in sources.keys() - within("support/os/impl"):
        calls = re.findall(r"(?<![\w>)])::\w+\(|\berrno\b", code[source])
        assert not calls, f"{source} has {calls}"


def posix_and_windows_have_the_same_parts():
    for name in within("support/os/impl/posix"):
        assert {name, name.replace("posix", "windows")} <= ours[name.replace("posix/", "")], name


def nothing_else_assumes_posix():
    """support/os/path.hpp says why. The words are macros of <windows.h>."""
    paths = r"\.(?:native|string)\(|filesystem::(?:exists|status|is_\w+|file_size|equivalent|\w*canonical|create_\w+)\("
    for source in sources.keys() - within("support/os/impl"):
        assert not (found := re.findall(paths, code[source])), f"{source} has {found}; use support/os/path.hpp"
    for source in sources:
        words = r"\b(?:near|far|small|hyper|interface|pascal|ERROR|DELETE|IN|OUT)\b"
        assert not (found := re.findall(words, code[source])), f"{source} has {found}, a macro on Windows"


def compiler_extensions_stay_behind_one_header():
    """The operating system's side may ask which system it is on, and `__m128i` belongs to the intrinsics."""
    standard = {"__has_include", "__FILE__", "__LINE__", "__VA_ARGS__", "__m128i", "__metadata__"}
    standard |= {"__cpp_lib_jthread", "__cpp_lib_to_chars"}
    systems = {"_WIN32", "__linux__", "__APPLE__"}
    for source in sources.keys() - {"support/compiler.hpp", "support/os/impl/windows/api.hpp", *MACRO_GUARDS}:
        found = set(re.findall(r"\b_[_A-Z]\w+|\b(?:gnu|clang|msvc)::\w+|#pragma (?!once)\w+|\basm\b", code[source]))
        found -= standard | (systems if source.startswith("support/os/") else set())
        assert not found, f"{source} has {found}, which belongs in support/compiler.hpp"


def separate_compilation_leaves_out_the_heavy_headers():
    for header in reached_from("hookline.hpp", through_definitions=False):
        heavy = {name for name in includes[header] if name.startswith(("protozero/", "nlohmann/", "boost/crc"))}
        assert not heavy and not includes[header] & INTRINSICS, f"{header} includes {heavy or 'intrinsics'}"


def keys_are_passed_on_as_text():
    """session/keys.hpp says why. A type that is deduced, in a parameter or a specialisation, has been named already."""
    for source, text in code.items():
        for line in text.splitlines():
            is_deduced = re.search(r"\(keys<Names...> /\*|^(struct|inline constexpr int) \w+<keys<", line)
            assert is_deduced or not re.search(r"\bkeys<(, )?(Names?|Metric)\b(?!\.text)", line), f"{source}: {line}"


def json_has_one_public_door():
    with_json = {source for source in sources if any(name.startswith("nlohmann/") for name in includes[source])}
    assert len(with_json) == 1, with_json
    for source in with_json:
        assert {name for name in includes[source] if name.startswith("nlohmann/")} == {"nlohmann/json.hpp"}
        assert "nlohmann::detail" not in code[source]
    assert not with_json & reached_from("summary/summary.hpp")


def private_names_of(files):
    """The names that these files declare directly in the namespace `detail`."""
    blocks = re.findall(
        r"(?ms)^namespace (?:hookline::)?detail \{$(.*?)^\} *$(?<=  )", "".join(code[name] for name in files)
    )
    lines = [line for block in blocks for line in block.splitlines() if re.match(r"[\w\[]", line)]
    declaration = (
        r"^(?:enum class|class|struct|concept|using) (?:\[\[.*?\]\] )?(\w+)|^(?!template).*?(?<!:)\b(\w+)(?:\(| =)"
    )
    return {found[1] or found[2] for line in lines if (found := re.search(declaration, line))}


def built_in_hooks_use_only_what_a_users_can():
    """They may share the plumbing in support/. The debuggers and the replicas also handle files and states."""
    manual = "".join(page.read_text() for page in (ROOT.parents[1] / "docs").glob("*.md"))
    for folder, closed in {
        "hooks": ("session", "checkpoint", "summary", "state", "tensor"),
        "input": ("session",),
        "debug": ("session",),
        "replicas": ("session",),
    }.items():
        private = private_names_of(within(*closed)) - private_names_of(within(folder, "support"))
        assert "scheduler" in private
        for source in within(folder):
            assert not [name for name in ours[source] if name.startswith(closed) and "/detail/" in name], source
            used = set(re.findall(r"detail::(\w+)", code[source])) & private
            assert not used, f"{source} uses {used}"
            for call in re.findall(r"(?:\bsession(?:\(\))?|(?<![.\w])step)\.(\w+)\(", code[source]):
                assert re.search(rf"[`.]{call}\(", manual), f"{source} calls {call}, which the manual lacks"


a_folder_includes_only_those_below_it()
both_compile_modes_have_every_definition()
only_the_os_folder_calls_the_system()
posix_and_windows_have_the_same_parts()
nothing_else_assumes_posix()
compiler_extensions_stay_behind_one_header()
separate_compilation_leaves_out_the_heavy_headers()
keys_are_passed_on_as_text()
json_has_one_public_door()
built_in_hooks_use_only_what_a_users_can()
