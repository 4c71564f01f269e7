"""peers.py PEER DIRECTORY TENSORS FLOATS_EACH TRIES: times safetensors, torch.save or async_save."""

import os
import statistics
import sys
import time
import warnings
from collections.abc import Callable
from pathlib import Path

import torch  # type: ignore[import-not-found, unused-ignore]
from safetensors.torch import load_file, save_file
from torch.distributed.checkpoint import async_save  # type: ignore[import-not-found, unused-ignore]

peer, directory = sys.argv[1], Path(sys.argv[2])
tensors, floats, tries = (int(argument) for argument in sys.argv[3:])
state = {str(i): torch.arange(floats, dtype=torch.float32) for i in range(tensors)}
path = directory / "peer"


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def time_format(name: str, save: Callable[[], object], load: Callable[[], dict[str, torch.Tensor]]) -> None:
    def save_and_sync() -> None:
        save()
        with path.open("rb") as file:
            os.fsync(file.fileno())

    def load_in_place() -> None:
        for key, tensor in load().items():
            state[key].copy_(tensor)

    saves, loads = [], []
    for _ in range(tries):
        saves.append(seconds(save_and_sync))
        loads.append(seconds(load_in_place))
        path.unlink()
    print(f"{name} synced {min(saves)}\n{name} load {min(loads)}", flush=True)


def time_async_save() -> None:
    """The first stall is printed at once, since with many tensors the save may not finish in the time allowed."""
    warnings.simplefilter("ignore")
    stalls = []
    for attempt in range(tries + 1):
        start = time.perf_counter()
        pending = async_save(state, checkpoint_id=path, no_dist=True)
        stalls.append(time.perf_counter() - start)
        print(f"async_save {'stall' if attempt else 'first stall'} {min(stalls)}", flush=True)
        pending.result()


def feel_async_save() -> None:
    """As felt.hpp measures hookline. A running sum is bound by arithmetic, and LibTorch lets other threads run."""
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    sums = torch.empty(floats)

    def step() -> float:
        return seconds(lambda: [torch.cumsum(tensor, 0, out=sums)[0] for tensor in state.values()])

    def other_threads() -> float:
        return time.process_time() - time.thread_time()

    async_save(state, checkpoint_id=path, no_dist=True).result()
    found: dict[str, list[float]] = {"blocked": [], "lost": [], "cpu": []}
    quiet = step()
    for _ in range(tries):
        cpu_before, start = other_threads(), time.perf_counter()
        pending = async_save(state, checkpoint_id=path, no_dist=True)
        blocked, steps = time.perf_counter() - start, []
        while not pending.done():
            steps.append(step())
        found["cpu"].append(other_threads() - cpu_before + blocked)
        quiet_before, quiet = quiet, step()
        found["blocked"].append(blocked)
        found["lost"].append(blocked + sum(steps) - len(steps) * (quiet_before + quiet) / 2)
    for name, values in found.items():
        print(name, statistics.median_high(values))


if peer == "felt":
    feel_async_save()
elif peer == "safetensors":
    time_format(peer, lambda: save_file(state, path), lambda: load_file(path))
elif peer == "torch.save":
    time_format(peer, lambda: torch.save(state, path), lambda: torch.load(path))
else:
    time_async_save()
