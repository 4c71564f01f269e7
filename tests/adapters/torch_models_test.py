"""A DCGAN, and a model that grows and shrinks, end the same after kills. Argument: the example."""

import subprocess
import sys
import tempfile
from pathlib import Path

from kills import assert_same, kill_repeatedly
from safetensors.torch import load_file

EXAMPLE = Path(sys.argv[1]).resolve()


def check(root, model, steps, save_period):
    """Returns the lines that the unbroken run printed."""
    unbroken, killed = root / model / "unbroken", root / model / "killed"

    def command(directory):
        return [EXAMPLE, model, directory, str(steps)]

    printed = subprocess.run(command(unbroken), check=True, stdout=subprocess.PIPE, text=True).stdout
    kills = kill_repeatedly(command(killed), killed, unbroken, steps, save_period)
    subprocess.run(command(killed), check=True, stdout=subprocess.DEVNULL)
    for name in (f"ckpt-{steps}.safetensors", "result.safetensors"):
        assert_same(load_file(killed / name), load_file(unbroken / name))
    print(f"{model}: the same after {kills} kills")
    return printed.splitlines()


with tempfile.TemporaryDirectory() as scratch:
    check(Path(scratch), "dcgan", 150, 25)
    counts = [int(line.split()[0]) for line in check(Path(scratch), "bumps", 1500, 250) if line.endswith(" bumps")]
    changes = [after - before for before, after in zip(counts, counts[1:], strict=False)]
    assert min(changes) < 0 < max(changes), counts
