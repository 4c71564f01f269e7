"""A LibTorch network trains alike on any number of MPI ranks, and through kills: torch_test.py TORCH_TRAINER"""

import array
import json
import math
import signal
import subprocess
import sys
import tempfile
from collections import namedtuple
from pathlib import Path

from mpirun import mpirun

Outcome = namedtuple("Outcome", "step rate first_draw tensors")
STATISTICS = {"layers.1.running_mean", "layers.1.running_var"}


def read_tensors(path):
    data = path.read_bytes()
    start = 8 + int.from_bytes(data[:8], "little")
    header = json.loads(data[8:start])
    del header["__metadata__"]
    return {name: data[start:][slice(*entry["data_offsets"])] for name, entry in header.items()}


def launch(ranks, directory, *arguments):
    command = [*mpirun(ranks), sys.argv[1], directory, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)


def train(ranks, directory, network):
    """Returns each rank's outcome."""
    done = launch(ranks, directory, network)
    assert done.returncode == 0, done.stderr
    assert "differ" not in done.stderr, done.stderr
    lines = sorted(line.split("|") for line in done.stdout.splitlines() if "|" in line)
    assert len(lines) == ranks, done.stdout
    return [
        Outcome(int(step), float(rate), float(draw), read_tensors(directory / f"rank-{rank}.safetensors"))
        for rank, step, rate, draw in lines
    ]


def test_batch_norm_ends_with_equal_weights_and_survives_kills(scratch, ranks):
    unbroken = train(ranks, scratch / "unbroken", "batch-norm")
    chief = unbroken[0]
    print(f"{ranks} ranks stop early at step {chief.step}, at a rate of {chief.rate}")
    assert 70 < chief.step < 2000
    assert chief.rate < 0.03
    for other in unbroken[1:]:
        assert (other.step, other.rate) == (chief.step, chief.rate)
        assert {name for name in chief.tensors if other.tensors[name] != chief.tensors[name]} == STATISTICS

    broken = scratch / "broken"
    for where, step in (("step", 23), ("evaluation", 30), ("signal", 50), ("step", chief.step - 2)):
        status = launch(ranks, broken, "batch-norm", where, step).returncode
        assert status == 128 + (signal.SIGTERM if where == "signal" else signal.SIGKILL), (where, status)
    assert [seen.tensors for seen in train(ranks, broken, "batch-norm")] == [seen.tensors for seen in unbroken]
    final = f"ckpt-{chief.step}.safetensors"
    saved = read_tensors(broken / final)
    assert saved == read_tensors(scratch / "unbroken" / final)
    for name in STATISTICS:
        assert saved[f"model.{name}"] != saved[f"hookline/replicas/1/model.{name}"]
    return unbroken


def test_another_number_of_ranks_draws_new_numbers(directory, from_the_start):
    assert launch(2, directory, "batch-norm", "step", 40).returncode != 0
    draws = {seen.first_draw for seen in train(3, directory, "batch-norm")}
    assert len(draws) == 3
    assert not draws & {seen.first_draw for seen in from_the_start}


def test_uneven_parts_agree_with_one_process(scratch):
    def weights(seen):
        return array.array("d", b"".join(data for _, data in sorted(seen.tensors.items())))

    (alone,) = train(1, scratch / "1", "plain")
    assert alone.rate < 0.03
    for ranks in (2, 3):
        outcomes = train(ranks, scratch / str(ranks), "plain")
        for seen in outcomes:
            assert (seen.step, seen.rate, seen.tensors) == (alone.step, alone.rate, outcomes[0].tensors)
        distance = math.dist(weights(alone), weights(outcomes[0])) / math.hypot(*weights(alone))
        print(f"{ranks} ranks end {distance:.1e} from one process after {alone.step} steps")
        assert distance < 1e-11
        assert array.array("d", outcomes[0].tensors["unused"])[0] == 1


with tempfile.TemporaryDirectory() as temporary:
    test_uneven_parts_agree_with_one_process(Path(temporary))
    test_batch_norm_ends_with_equal_weights_and_survives_kills(Path(temporary) / "two", 2)
    on_three = test_batch_norm_ends_with_equal_weights_and_survives_kills(Path(temporary) / "three", 3)
    test_another_number_of_ranks_draws_new_numbers(Path(temporary) / "changed", on_three)
