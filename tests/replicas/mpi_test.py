"""Replicas that are processes decide and fail together: mpi_test.py MPI_JOBS"""

import subprocess
import sys
import tempfile
from collections import defaultdict, namedtuple

from mpirun import TRANSPORTS, mpirun

Outcome = namedtuple("Outcome", "updates first_step exit_code weights matches_threads error")


def run(transport, *scenarios):
    """Returns mpirun's status, and each scenario's outcomes by rank."""
    with tempfile.TemporaryDirectory() as directory:
        command = [*mpirun(3, transport), sys.argv[1], directory, *scenarios]
        done = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)
    outcomes = defaultdict(dict)
    for line in done.stdout.splitlines():
        if "|" in line:
            scenario, rank, *numbers, matches_threads, error = line.split("|")
            outcomes[scenario][int(rank)] = Outcome(*map(int, numbers), matches_threads == "true", error)
    print(done.stdout, done.stderr)
    assert "misuse" not in done.stderr
    return done.returncode, outcomes


def test_ranks_act_together(transport):
    expected = {
        "small": (10, 0, ""),
        "large": (10, 0, ""),
        "uneven": (7, 0, ""),
        "signal": (4, 143, ""),
        "error": (3, 1, "a bad record"),
        "shape": (3, 1, "rank 2 has the gradient as F32[299999]"),
        "nan": (3, 1, "not finite at step 4 on rank 2"),
        "spare": (10, 0, ""),
        "waiter": (10, 0, ""),
        "tokens": (10, 0, ""),
    }
    status, outcomes = run(transport, *expected)
    assert status == 0
    for scenario, (updates, exit_code, error) in expected.items():
        ranks = outcomes[scenario].values()
        assert [(seen.updates, seen.exit_code) for seen in ranks] == [(updates, exit_code)] * 3, scenario
        assert all(error in seen.error for seen in ranks), scenario
        assert len({seen.weights for seen in ranks}) == 1, scenario
    assert outcomes["small"][0].matches_threads
    assert outcomes["large"][0].matches_threads
    assert outcomes["waiter"][1].first_step == 7


def test_a_missing_rank_is_named_and_the_job_ends(scenario, message):
    status, outcomes = run("shared memory", scenario)
    assert status != 0
    assert {seen.error for seen in outcomes[scenario].values()} == {message}


for name in TRANSPORTS:
    test_ranks_act_together(name)
test_a_missing_rank_is_named_and_the_job_ends("stall", "rank 2 did not answer within 1 s (timeout)")
test_a_missing_rank_is_named_and_the_job_ends("absent", "rank 0 did not answer within 1 s (max_wait)")
for early_end in ("exit", "return"):
    test_a_missing_rank_is_named_and_the_job_ends(early_end, "rank 2 has left, and the other replicas need it")
