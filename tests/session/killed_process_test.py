"""Kills a real trainer, built with -ffast-math, and starts it again: killed_process_test.py TRAINER KILLS"""

import os
import pty
import random
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from kill_and_resume import launch

TRAINER, KILLS = sys.argv[1], int(sys.argv[2])
UNDER_WINE = TRAINER.endswith(".exe")  # Wine turns SIGINT into Ctrl-C.
ENDLESS = 10**12


def command(directory, steps, *, saves=20, summaries=7, mode="train"):
    launcher = ["under-wine"] if UNDER_WINE else []
    return [*launcher, TRAINER, str(directory), str(steps), str(saves), str(summaries), mode]


def final_state(directory, steps, **options):
    launch(command(directory, steps, **options))
    return (directory / "final.safetensors").read_bytes()


def saved_steps(directory):
    return sorted(int(path.stem.removeprefix("ckpt-")) for path in directory.glob("ckpt-*.safetensors"))


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.001)


def interrupted_run(directory, count, stop_signal):
    """Returns how many signals left a save half done, after checking that the run ends as an unbroken one does."""
    rng = random.Random(count)
    inside_a_save = resumed_past_0 = 0
    for _ in range(count):
        newest = max(saved_steps(directory), default=0)
        status, resumed = launch(command(directory, ENDLESS), rng.uniform(0.005, 0.06), stop_signal, UNDER_WINE)
        assert status != 0
        assert resumed in (0, newest), f"resumed at {resumed}, and the newest checkpoint was {newest}"
        assert max(saved_steps(directory), default=0) >= newest
        resumed_past_0 += resumed > 0
        inside_a_save += any(path.suffix != ".safetensors" for path in directory.glob("*ckpt-*"))
    last = saved_steps(directory)[-1] + 13
    print(f"{stop_signal.name}: {count} sent, {resumed_past_0} resumed past 0, {inside_a_save} in a save, {last} steps")
    assert resumed_past_0 > count / 2
    assert final_state(directory, last) == final_state(directory / "unbroken", last, saves=ENDLESS, summaries=ENDLESS)
    return inside_a_save


def test_kills_change_nothing(directory):
    assert interrupted_run(directory, KILLS, signal.SIGKILL) > 0


def test_ctrl_c_changes_nothing(directory):
    assert interrupted_run(directory, 15, signal.SIGINT) == 0


def test_cadences_do_not_change_the_rounding(directory):
    for mode in ("train", "loop"):
        periods = ((ENDLESS, ENDLESS), (50, 1), (333, 3))
        states = {final_state(directory / f"{mode}-{a}", 1000, saves=a, summaries=b, mode=mode) for a, b in periods}
        assert len(states) == 1


def test_non_finite_values_are_still_seen(directory):
    for mode, culprit in (("nan-loss", "'loss'"), ("inf-loss", "'loss'"), ("nan-state", "'weights'")):
        run = subprocess.run(command(directory / mode, 100, saves=4, mode=mode), capture_output=True, text=True)
        assert run.returncode == 1 and culprit in run.stderr, run
        assert saved_steps(directory / mode) == [0, 4]


def test_a_second_ctrl_c_kills(directory):
    with subprocess.Popen(command(directory, 100, mode="hang"), stderr=subprocess.PIPE, text=True) as process:
        assert "starts afresh" in process.stderr.readline()
        assert "hanging" in process.stderr.readline()
        process.send_signal(signal.SIGINT)
        time.sleep(0.2)
        assert process.poll() is None
        wait_for(lambda: process.send_signal(signal.SIGINT) or process.poll() is not None)
    assert process.returncode == (128 + signal.SIGINT if UNDER_WINE else -signal.SIGINT)


def test_a_closed_output_does_not_prevent_a_save(directory):
    final_state(directory, 10)
    reader, writer = os.pipe()
    os.close(reader)
    assert subprocess.run(command(directory, 30), stdout=writer, stderr=writer).returncode == 0
    assert saved_steps(directory)[-1] == 30


def test_a_terminal_gets_one_line_redrawn_in_place(directory):
    screen, terminal = pty.openpty()
    assert subprocess.run(command(directory, 50), stderr=terminal).returncode == 0
    first_line, shown = os.read(screen, 1 << 16).decode().split("\n", 1)
    assert "starts afresh" in first_line
    assert "\r\x1b[Kstep 50/50 [################] 100%" in shown and shown.count("\n") == 1, repr(shown)


if UNDER_WINE:  # It redraws a terminal in its own way. tests/windows looks at the console itself.
    del test_a_terminal_gets_one_line_redrawn_in_place

for name, test in list(globals().items()):
    if name.startswith("test_"):
        with tempfile.TemporaryDirectory() as scratch:
            test(Path(scratch))
        print(name, "passed")
