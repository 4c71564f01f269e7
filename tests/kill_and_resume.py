"""Stops a training program at random moments and starts it again."""

import os
import random
import re
import signal as signals
import subprocess
import tempfile
import time


def heed_ctrl_c():
    """A background job inherits an ignored SIGINT, and would miss one sent before it sets its own handler."""
    signals.signal(signals.SIGINT, signals.SIG_DFL)


def launch(command, stop_after=None, signal=signals.SIGKILL, starts_slowly=False):
    """Runs the program once, and returns its exit status and the step that it resumed from.

    For a program that starts slowly, the delay counts from its first output.
    """
    with tempfile.TemporaryFile("w+") as log:
        process = subprocess.Popen(command, stdout=log, stderr=log, preexec_fn=heed_ctrl_c)
        if stop_after is not None:
            while starts_slowly and os.fstat(log.fileno()).st_size == 0 and process.poll() is None:
                time.sleep(0.002)
            time.sleep(stop_after)
            process.send_signal(signal)
        try:
            status = process.wait(timeout=900)
        finally:
            process.kill()
        log.seek(0)
        printed = log.read()
    expected = (0,) if stop_after is None else (0, -signal, 128 + signal)
    assert status in expected, f"exit status {status}:\n{printed}"
    assert "damaged" not in printed, printed
    resumed = re.search(r"resuming at step (\d+)", printed)
    return status, int(resumed.group(1)) if resumed else 0


def run_with_kills(command, *, kills, longest_delay, seed, signal=signals.SIGKILL):
    """Signals so many launches after a random delay each, and lets one more run to the end.

    Returns the step that each launch resumed from, which is 0 for one that died before it could say.
    """
    rng = random.Random(seed)
    steps = [launch(command, rng.uniform(longest_delay / 4, longest_delay), signal)[1] for _ in range(kills)]
    return [*steps, launch(command)[1]]
