"""Times PyTorch on the same jobs, in the caller's CPU time: peers.py DIRECTORY [MORE PACKAGES].

A summary is only encoded and serialised, which leaves out what SummaryWriter's queue and file would add.
"""

import importlib
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

DIRECTORY = Path(sys.argv[1])
sys.path += sys.argv[2:]
torch = importlib.import_module("torch")
summary = importlib.import_module("torch.utils.tensorboard.summary")
projector = importlib.import_module("torch.utils.tensorboard._embedding")


def report(job: str, size: str, work: Callable[[], Any], items: int = 1) -> None:
    times: list[int] = []
    while len(times) < 2 or sum(times) < 3e7:
        start = time.thread_time_ns()
        try:
            made = work()
        except ImportError:  # Images need Pillow.
            return
        if hasattr(made, "SerializeToString"):
            made.SerializeToString()
        times.append(time.thread_time_ns() - start)
    print(f"{job}|{size}|peer", min(times) / items)


def time_jobs(size: str, rows: int, columns: int, points: int) -> None:
    matrix, average, triples = torch.rand(rows, columns), torch.rand(rows, columns), torch.rand(1, points, 3)
    text = "Step 12 took 3 µs, and the loss fell. " * (points // 39)
    jobs: dict[str, Callable[[], Any]] = {
        "image": lambda: summary.image("x", matrix, dataformats="HW"),
        "pr_curve": lambda: summary.pr_curve("x", (matrix > 0).numpy().ravel(), matrix.numpy().ravel()),
        "audio": lambda: summary.audio("x", triples.flatten()),
        "mesh": lambda: summary.mesh("x", triples, None, None, None),
        "generic": lambda: summary.tensor_proto("x", matrix),
        "text": lambda: summary.text("x", text),
        "embedding": lambda: projector.make_mat(matrix.numpy(), str(DIRECTORY)),
        "first_non_finite": lambda: bool(matrix.isfinite().all()),
        "nan_guard": lambda: bool(matrix.isfinite().all()),
        "save": lambda: torch.save(matrix, DIRECTORY / "state"),
        "load": lambda: torch.load(DIRECTORY / "state"),
        "early stopping's snapshot": matrix.clone,
        "moving_average": lambda: average.lerp_(matrix, 0.001),
    }
    for job, work in jobs.items():
        report(job, size, work)
    report("predict, a row", size, lambda: list(matrix), rows)


if __name__ == "__main__":
    torch.set_num_threads(1)
    time_jobs("small", 37, 53, 1003)
    time_jobs("large", 1531, 1021, 1_000_003)
