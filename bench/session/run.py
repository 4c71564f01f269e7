"""What the run loop adds to a step, beside virtual hooks and ensmallen's callbacks, and what long runs cost."""

from pathlib import Path

from measure import COMPILERS, NVCC, SEPARATELY, built, compiled, figures, heading, instructions, row

HERE = Path(__file__).parent


def instructions_a_step(program: Path, case: str) -> float:
    """Two runs of different lengths differ by their quiet steps alone."""
    short, long = (instructions(program, case, str(steps), "1000000000") for steps in (1_000_000, 2_000_000))
    return round((long - short) / 1_000_000, 1)


def count_instructions(program: Path) -> dict[str, float]:
    cases = "bare train own_loop with_summary with_lazy_output 4_hooks 32_hooks every_built_in virtual_hooks"
    cases += " looping_bare looping_train looping_own_loop"
    cost = {case: instructions_a_step(program, case) for case in cases.split()}
    unit = "instructions"
    row("quiet step through train, over the bare loop", cost["train"] - cost["bare"], unit, at_most=8)
    row("quiet step in the user's own loop", cost["own_loop"] - cost["bare"], unit, at_most=16)
    row("through train, if the step is an inlined loop", cost["looping_train"] - cost["looping_bare"], unit, at_most=8)
    looping_own = cost["looping_own_loop"] - cost["looping_bare"]
    row("in the user's own loop, if the step is an inlined loop", looping_own, unit, at_most=16)
    row("a skipped step.summary() call", cost["with_summary"] - cost["train"], unit, at_most=4)
    row("a skipped lazy output", cost["with_lazy_output"] - cost["train"], unit, at_most=4)
    row("32 periodic hooks, over 4", cost["32_hooks"] - cost["4_hooks"], unit, at_most=0)
    row("every other periodic built-in hook, over none", cost["every_built_in"] - cost["train"], unit, at_most=0)
    row("peer: six virtual hooks and a clock", cost["virtual_hooks"] - cost["bare"], unit)
    return cost


def time_steps(program: Path) -> None:
    time = figures(program)
    row("bare step", time["bare"], "ns")
    row("through train", time["train"] / time["bare"], "x bare", at_most=1.03)
    row("in the user's own loop", time["own_loop"] / time["bare"], "x bare", at_most=1.03)
    row("peer: six virtual hooks and a clock", time["virtual_hooks"] - time["bare"], "ns more")
    row("at the default cadences", time["default_cadences"] - time["bare"], "ns more")
    row("a step on which one hook is due", time["one_hook_due"] - time["bare"], "ns more")
    row("a step on which summaries and the counter are due", time["summaries_due"] - time["bare"], "ns more")


def time_ensmallen() -> None:
    time = figures(built("bench/session/peer_ensmallen"))
    row("six callbacks", time["callbacks"], "ns more")
    row("six callbacks, one of which reads a clock", time["with_clock"], "ns more")


def time_long_runs() -> None:
    seen = figures(built("bench/session/long_runs"))
    row("launch, one step and a save among 10 checkpoints", seen["launch among 10"], "ms")
    row("the same among 10,000", seen["launch among 10000"], "ms")
    row("the 20th restart", seen["restart 20"], "ms")
    row("the 1,000th restart", seen["restart 1000"], "ms")
    for resource, unit in (("memory", "MB"), ("files", "files")):
        growth = seen[f"{resource} at 1000000000"] - seen[f"{resource} at 100000000"]
        row(f"{resource} gained from step 10^8 to step 10^9", growth, unit, at_most=1 if unit == "MB" else 0)
    hidden = seen["step and prefetched load"] / seen["step alone"]
    row("a prefetched loader as slow as the step", hidden, "x step", at_most=1.1)


for mode, flags in {"header-only": [], "separate compilation": [SEPARATELY]}.items():
    costs = {}
    for compiler in (*COMPILERS, NVCC):
        heading(f"The run loop, {Path(compiler).name}, {mode}")
        quiet_step = compiled(HERE / "quiet_step.cpp", compiler, *flags)
        costs[compiler] = count_instructions(quiet_step)
        time_steps(quiet_step)
    excess = max(costs[NVCC][case] - cost for case, cost in costs["g++"].items())
    row("the most that any of these steps takes over g++'s", excess, "instructions", at_most=0)
heading("Peer: ensmallen's SGD")
time_ensmallen()
heading("Long runs")
time_long_runs()
