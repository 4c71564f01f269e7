"""Trains Fashion-MNIST on threads and under mpirun: example_test.py EXAMPLE"""

import array
import math
import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from mpirun import TRANSPORTS, mpirun

EXAMPLE = sys.argv[1]
STEPS = 10


def train(launcher, replicas, directory, steps=STEPS):
    """Returns the weights' bytes, after checking that they are the same on every rank."""
    subprocess.run([*launcher, EXAMPLE, "mpi" if launcher else str(replicas), directory, str(steps)], check=True)
    files = {(directory / f"rank-{rank}.safetensors").read_bytes() for rank in range(replicas)}
    weights = {data[8 + int.from_bytes(data[:8], "little") :] for data in files}
    assert len(weights) == 1
    return weights.pop()


def newest_step(directory):
    return max((int(path.stem.removeprefix("ckpt-")) for path in directory.glob("ckpt-*.safetensors")), default=0)


def test_replicas_match_one_process(scratch):
    alone = array.array("f", train([], 1, scratch / "alone"))
    for replicas in (2, 4):
        on_threads = train([], replicas, scratch / f"{replicas} threads")
        distance = math.dist(alone, array.array("f", on_threads)) / math.hypot(*alone)
        print(f"{replicas} replicas end {distance:.1e} from one process, relative to the weights' size")
        assert distance < 1e-5
        for transport in TRANSPORTS:
            assert train(mpirun(replicas, transport), replicas, scratch / f"{replicas} on {transport}") == on_threads


def interrupt_one_rank(launcher, directory, how):
    """Returns mpirun's status."""
    wanted = newest_step(directory) + 25
    with subprocess.Popen([*launcher, EXAMPLE, "mpi", directory, "100000"]) as job:
        try:
            while newest_step(directory) < wanted:
                assert job.poll() is None
                time.sleep(0.01)
            threads = Path(f"/proc/{job.pid}/task").iterdir()
            ranks = [int(pid) for thread in threads for pid in (thread / "children").read_text().split()]
            os.kill(max(ranks), how)
            return job.wait(timeout=60)
        finally:
            job.terminate()


def test_a_killed_rank_changes_nothing(directory, ranks, transport):
    launcher = mpirun(ranks, transport)
    assert interrupt_one_rank(launcher, directory, signal.SIGKILL) != 0
    assert interrupt_one_rank(launcher, directory, signal.SIGTERM) == 128 + signal.SIGTERM
    steps = newest_step(directory) + 5
    assert train(launcher, ranks, directory, steps) == train(launcher, ranks, directory / "unbroken", steps)


with tempfile.TemporaryDirectory() as temporary:
    test_replicas_match_one_process(Path(temporary))
    test_a_killed_rank_changes_nothing(Path(temporary) / "two", 2, "TCP")
    test_a_killed_rank_changes_nothing(Path(temporary) / "four", 4, "shared memory")
