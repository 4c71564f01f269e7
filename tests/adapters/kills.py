"""Kills a program as it trains, and compares what it saves."""

import random
import signal
import subprocess
import time


def latest_step(directory):
    return max((int(path.stem.removeprefix("ckpt-")) for path in directory.glob("ckpt-*.safetensors")), default=-1)


def kill_after_progress(command, directory, delay):
    before = latest_step(directory)
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as launch:
        while latest_step(directory) == before and launch.poll() is None:
            time.sleep(0.002)
        time.sleep(delay)
        launch.kill()
    assert launch.returncode in (0, -signal.SIGKILL), launch.returncode
    return launch.returncode != 0


def kill_repeatedly(command, directory, unbroken, steps, save_period):
    """Kills each launch within a period of its first save, timed by the unbroken run, and counts the kills."""
    before, last = ((unbroken / f"ckpt-{step}.safetensors").stat().st_mtime for step in (steps - save_period, steps))
    chance, kills = random.Random(1), 0
    while latest_step(directory) < steps - save_period:
        kills += kill_after_progress(command, directory, chance.uniform(0, last - before))
    assert kills >= 2, kills
    return kills


def assert_same(first, second):
    assert first.keys() == second.keys(), first.keys() ^ second.keys()
    for name, tensor in first.items():
        assert tensor.cpu().numpy().tobytes() == second[name].cpu().numpy().tobytes(), name
