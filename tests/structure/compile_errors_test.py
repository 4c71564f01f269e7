"""Each wiring mistake fails to compile, with a sentence of ours as the first error, and its corrected twin compiles.

compile_errors_test.py COMPILER [FLAGS...]
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

PRELUDE = """
#define HOOKLINE_SEPARATE_COMPILATION
#include <hookline/hookline.hpp>
#include <set>
namespace hl = hookline;
using namespace hl::literals;
inline float m = 0;
inline const auto outputs_loss = [](auto& step) { return step.outputs("loss"_k = 1.F); };
struct reports_accuracy {
  using reports = hl::keys<"accuracy">;
  void between_runs(auto& session) { session.report(hl::feeds("accuracy"_k = 1)); }
};
"""


def with_hook(members, step="outputs_loss", others=""):
    return f"struct hook {{ {members} }}; void run() {{ hl::monitored_session{{m, hook{{}}{others}}}.train({step}); }}"


def never_called(callback, signature):
    return with_hook(f"void {callback}({signature}) {{}}"), f"this hook's {callback} would never be called"


def with_member(kind, before=""):
    """A state whose member `culprit` lies in a nested struct."""
    inner = f"struct inner {{ BOOST_HANA_DEFINE_STRUCT(inner, (int, fine), ({kind}, culprit)); }};"
    outer = "struct outer { BOOST_HANA_DEFINE_STRUCT(outer, (inner, part)); };"
    return f"{before} {inner} {outer} void run(outer& state) {{ hl::monitored_session{{state}}.close(); }}"


def with_settings(settings):
    return f"struct shape {{}}; void run() {{ const hl::training_options options{{.settings = {settings}}}; }}"


def with_spec(hooks):
    members = "float make() const { return 0; } void train(float&, auto&, int) const {}"
    return f"struct spec {{ {members} {hooks} }}; void run() {{ hl::estimator{{spec{{}}}}.train(std::vector{{1}}); }}"


STATEFUL = "int state = 0; void begin() {}"
PERIODIC = "hl::every_steps cadence{5}; void after_run(auto&, const auto&) {}"
FEEDS = 'auto before_run(auto&) { return hl::feeds("rate"_k = 1); }'

# In each program, «wrong|right» is the mistake and its correction.
MISTAKES = [
    (with_hook("void «afterrun|after_run»(auto&, const auto&) {}"), "this hook has no callback"),
    never_called("begin", "«int|»"),
    never_called("after_create_session", "auto&«|, auto&»"),
    never_called("before_run", "«|auto&»"),
    never_called("after_run", "auto&«|, const auto&»"),
    never_called("between_runs", "«int|auto&»"),
    never_called("before_save", "«|auto&»"),
    never_called("after_save", "«|auto&»"),
    never_called("on_error", "auto&«|, std::exception_ptr»"),
    never_called("end", "«|auto&»"),
    (with_hook("«private|public»: void end(auto&) {}"), "this hook's end would never be called"),
    (with_hook("void begin() {}").replace("struct hook", "struct hook «final|»"), "a final hook"),
    (with_hook("«int|hl::every_steps» cadence{5}; void between_runs(auto&) {}"), "cadence would be ignored"),
    (
        "void run() { hl::monitored_training_session(m, {.save_checkpoint = «5|hl::every_steps{5}»}).close(); }",
        "a period is not a cadence",
    ),
    (
        "struct plain { «float w;|» }; void run(plain& state) { hl::monitored_training_session(state).close(); }",
        "this type cannot be saved",
    ),
    (with_hook(FEEDS, '[](auto& step) { m = step["rate"«|_k»]; }'), "a key is not a string"),
    (with_hook("void begin() {}", "[](«int|») {}"), "the step takes `auto& step`"),
    (with_hook("void begin() {}", "std::vector{1}, [](«|auto&, »int) {}"), "the step takes two arguments"),
    (with_hook("«bool|void» before_run(auto&) { «return true;|» }"), "before_run must return nothing"),
    (with_hook("«private|public»: int state = 0; public: void begin() {}"), "state cannot be checkpointed"),
    (
        with_hook('using fetches = hl::keys<"«lose|loss»">; void after_run(auto&, const auto&) {}'),
        "fetches a key that the step does not output",
        "lose",
    ),
    (
        with_hook('«|using fetches = hl::keys<"loss">;» void after_run(auto&, const auto& v) { m = v["loss"_k]; }'),
        "reads a key that it does not fetch",
    ),
    (with_hook(FEEDS, '[](auto& step) { m = step["«rat|rate»"_k]; }'), "reads a key that no hook feeds", "rat"),
    (with_hook(FEEDS, others=', hl::feed{[] { return hl::feeds("«rate|other»"_k = 1); }}'), "a key is fed twice"),
    (with_member("«int*|std::unique_ptr<int>»"), "a raw pointer cannot be saved", "culprit"),
    (with_member("std::vector<std::optional<«int*|int»>>"), "a raw pointer cannot be saved", "culprit"),
    (with_member("plain", "struct plain { «float w;|» };"), "BOOST_HANA_DEFINE_STRUCT", "culprit"),
    (with_member("closed", "class closed { «float w;|» };"), "specialise hookline::state_traits", "culprit"),
    (with_member("«std::shared_ptr|std::unique_ptr»<int>"), "a pointer that is shared", "culprit"),
    (
        with_member("«std::unique_ptr<base>|int»", "struct base { virtual ~base(); };"),
        "a pointer to a base class",
        "culprit",
    ),
    (with_member("«std::set|std::vector»<int>"), "a set cannot be saved", "culprit"),
    (
        with_member("matrix", "struct matrix : std::vector<float> { «int n_rows;|» };"),
        "a shape of its own",
        "culprit",
    ),
    (with_settings("«5|{}»"), "settings are pairs"),
    (with_settings('«{"batch", 64}|{{"batch", 64}}»'), "settings are pairs"),
    (with_settings('{{"shape", «shape{}|1»}}'), "cannot be written as text"),
    (with_spec("auto hooks(float&) «|const» { return std::tuple{}; }"), "hooks would never be called"),
    (with_spec("«private|public»: auto hooks(float&) const { return std::tuple{}; }"), "hooks would never be called"),
    (with_hook(PERIODIC + "bool fetches_now(std::string_view) «|const» { return true; }"), "fetches_now would be"),
    (with_hook(STATEFUL + '«private|public»: std::string state_name = "a";'), "state_name would be ignored"),
    (with_hook(STATEFUL + "std::string state_arguments«()|»;"), "state_arguments would be ignored"),
    (
        with_hook("void after_evaluation(auto&, const auto&) {} «private|public»: using watches = hl::keys<>;"),
        "watches would be ignored",
    ),
    (with_hook("«hl::every_steps cadence{5};|»" + FEEDS), "must run on every step"),
    (
        with_hook("void begin() {}", '[](auto& step) { return step.outputs("a"_k = 1, "«a|b»"_k = 2); }'),
        "a key is output twice",
    ),
    (
        with_hook(
            'using watches = hl::keys<"«acuracy|accuracy»">; void after_evaluation(auto&, const auto&) {}',
            others=", reports_accuracy{}",
        ),
        "watches a metric that no evaluation reports",
        "acuracy",
    ),
]

# A period is one value, so the compiler's own error stops a second.
BOTH_PERIODS = """void run() { const hl::training_options options{
  .save_checkpoint = hl::every_steps{2}«, .save_checkpoint = hl::every(hl::seconds{10})|»}; }"""


def choose(program, side):
    return re.sub("«(.*?)\\|(.*?)»", lambda choice: choice.group(side), program)


def errors_of(source, *flags):
    command = [*sys.argv[1:], "-std=c++20", "-fsyntax-only", *flags, "-x", "c++", "-"]
    printed = subprocess.run(command, input=source, capture_output=True, text=True).stderr
    return [line for line in printed.splitlines() if " error: " in line], printed


with tempfile.TemporaryDirectory() as scratch:
    prelude = Path(scratch) / "prelude.hpp"
    prelude.write_text(PRELUDE)
    subprocess.run([*sys.argv[1:], "-std=c++20", "-x", "c++-header", prelude, "-o", f"{prelude}.gch"], check=True)
    precompiled = ("-include", str(prelude))

    programs = [program for program, *_ in MISTAKES] + [BOTH_PERIODS]
    twins = "\n".join(f"namespace twin{i} {{ {choose(program, 2)} }}" for i, program in enumerate(programs))
    errors, printed = errors_of(twins, *precompiled)
    assert not errors, printed

    for program, sentence, *named_keys in MISTAKES:
        errors, printed = errors_of(choose(program, 1), *precompiled)
        assert errors and "hookline: " in errors[0] and sentence in errors[0], f"expected {sentence!r}:\n{printed}"
        assert all(f'"{key}"' in printed for key in named_keys), printed
        assert len(errors) == 1 or not ("culprit" in program or "settings" in program), printed

    errors, printed = errors_of(choose(BOTH_PERIODS, 1), *precompiled, "-Werror", "-Wno-unused")
    assert errors and re.search("used multiple times|overrides prior|declaration order", errors[0]), printed

errors, printed = errors_of("#include <hookline/hookline.hpp>", "-std=c++17")
assert len(errors) == 1 and "hookline needs C++20" in errors[0], printed

# Each of these stands in for a library that is too old.
for header, text, sentence in [
    ("fmt/core.h", "#define FMT_VERSION 80100", "fmt 8.1.1 or later"),
    ("boost/version.hpp", "#define BOOST_VERSION 107300", "Boost 1.74 or later"),
]:
    with tempfile.TemporaryDirectory() as scratch:
        (Path(scratch) / header).parent.mkdir()
        (Path(scratch) / header).write_text(text)
        errors, printed = errors_of("#include <hookline/hookline.hpp>", f"-I{scratch}")
        assert len(errors) == 1 and sentence in errors[0], printed

errors, printed = errors_of("#include <hookline/hookline.hpp>", "-U__clang__", "-U__GNUC__", "-D__GNUC__=10")
assert len(errors) == 1 and "hookline needs a newer compiler" in errors[0], printed
print(len(programs) + 1, "mistakes refused")
