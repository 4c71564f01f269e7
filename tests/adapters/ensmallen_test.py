"""ensmallen's own loop, killed at random and resumed, ends as an unbroken one does. Argument: the example."""

import subprocess
import sys
import tempfile
from pathlib import Path

from kills import kill_repeatedly
from safetensors.numpy import load_file

STEPS, SAVE_PERIOD = 10_000, 250

with tempfile.TemporaryDirectory() as scratch:
    unbroken, killed = Path(scratch, "unbroken"), Path(scratch, "killed")
    subprocess.run([sys.argv[1], unbroken, str(STEPS)], check=True)
    kills = kill_repeatedly([sys.argv[1], killed, str(STEPS)], killed, unbroken, STEPS, SAVE_PERIOD)
    subprocess.run([sys.argv[1], killed, str(STEPS)], check=True)

    expected, found = (load_file(run / f"ckpt-{STEPS}.safetensors") for run in (unbroken, killed))
    for name in ("weights", "velocity"):
        assert expected[name].shape == (20, 1) and expected[name].tobytes() == found[name].tobytes(), name
    assert expected["weights"].min() > 1, "every coordinate should have been found to count for the class"
    print(f"the same after {kills} kills")
